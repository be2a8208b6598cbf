//! The parts of its variables that an expression can reach. Only those are handed to the
//! interpreter, so that reading one field of a large result does not copy the rest.

mod lazy;
mod pruned;

use super::{allowance, numbers};
use cel::common::types::{CelBool, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use lazy::Lazy;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

#[derive(Debug, Clone)]
pub enum Reads {
    Whole,
    /// The value is only ever asked for these keys.
    Keys(BTreeMap<String, Reads>),
    /// Only as in `size(rows)`.
    Size,
    /// Only so, and as in `rows[i]`.
    Indexed,
}

impl Default for Reads {
    fn default() -> Self {
        Self::Keys(BTreeMap::new())
    }
}

impl Reads {
    /// Adds that `how` is read of what lies at `path`.
    pub fn add(&mut self, path: &[String], how: &Self) {
        match (&mut *self, path, how) {
            (Self::Keys(keys), [key, rest @ ..], _) => {
                keys.entry(key.clone()).or_default().add(rest, how)
            }
            (Self::Keys(keys), [], _) if keys.is_empty() => *self = how.clone(),
            (Self::Keys(_), [], Self::Keys(more)) => {
                more.iter()
                    .for_each(|(key, how)| self.add(std::slice::from_ref(key), how));
            }
            (Self::Size | Self::Indexed, [], Self::Size) => {}
            (Self::Size | Self::Indexed, [], Self::Indexed) => *self = Self::Indexed,
            _ => *self = Self::Whole,
        }
    }

    /// Whether a change at this path, or to what is below it, could be seen.
    pub fn reaches<'k>(&self, mut path: impl Iterator<Item = &'k str>) -> bool {
        match (self, path.next()) {
            (Self::Keys(keys), Some(key)) => keys.get(key).is_some_and(|below| below.reaches(path)),
            _ => true,
        }
    }

    /// What is read below a key; all of it, if the key was not foreseen.
    pub fn below(&self, key: &str) -> &Self {
        match self {
            Self::Keys(keys) => keys.get(key).unwrap_or(&Self::Whole),
            _ => &Self::Whole,
        }
    }

    pub(super) fn value<'v>(&self, value: &'v Value) -> Box<dyn Val + 'v> {
        match (self, value) {
            // The evaluation is refused anyway, so it does not matter what stands here.
            (_, Value::Array(_) | Value::Object(_)) if allowance::check(0).is_err() => {
                Box::new(CelNull)
            }
            (Self::Size | Self::Indexed, Value::Array(_) | Value::Object(_)) => {
                Box::new(Lazy(value))
            }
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
