//! The parts of its variables that an expression can reach. Only those are handed to the
//! interpreter, so that reading one field of a large result does not copy the rest.

use super::numbers;
use cel::common::types::{CelBool, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

#[derive(Debug)]
pub enum Reads {
    Whole,
    /// The value is only ever asked for these keys.
    Keys(BTreeMap<String, Reads>),
}

impl Default for Reads {
    fn default() -> Self {
        Self::Keys(BTreeMap::new())
    }
}

impl Reads {
    pub(super) fn add(&mut self, path: &[String]) {
        match (&mut *self, path) {
            (Self::Whole, _) => {}
            (_, []) => *self = Self::Whole,
            (Self::Keys(keys), [key, rest @ ..]) => keys.entry(key.clone()).or_default().add(rest),
        }
    }

    /// What is read below a key; all of it, if the key was not foreseen.
    pub fn below(&self, key: &str) -> &Self {
        match self {
            Self::Keys(keys) => keys.get(key).unwrap_or(&Self::Whole),
            Self::Whole => self,
        }
    }

    pub(super) fn value<'v>(&self, value: &'v Value) -> Box<dyn Val + 'v> {
        match (self, value) {
            (Self::Keys(keys), Value::Object(map)) => self.map(
                (keys.keys())
                    .filter_map(|key| map.get_key_value(key))
                    .map(|(key, value)| (key.as_str(), value)),
            ),
            (_, Value::Object(map)) => {
                self.map(map.iter().map(|(key, value)| (key.as_str(), value)))
            }
            (_, Value::Array(items)) => {
                let items = items.iter().map(|item| Self::Whole.value(item));
                Box::new(CelList::from(items.collect::<Vec<_>>()))
            }
            (_, Value::String(text)) => Box::new(CelString::from(text.as_str())),
            (_, Value::Number(number)) => numbers::to_cel(number),
            (_, Value::Bool(flag)) => Box::new(CelBool::from(*flag)),
            (_, Value::Null) => Box::new(CelNull),
        }
    }

    pub(super) fn map<'v>(
        &self,
        pairs: impl Iterator<Item = (&'v str, &'v Value)>,
    ) -> Box<dyn Val + 'v> {
        let pairs = pairs.map(|(key, value)| (CelMapKey::from(key), self.below(key).value(value)));
        Box::new(CelMap::from(pairs.collect::<HashMap<_, _>>()))
    }
}
