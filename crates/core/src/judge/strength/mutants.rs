//! The ways in which one part of a reply is changed.

use serde::Serialize;
use serde_json::{Value, json};

/// Of one list, and of one part. The rest would say no more of the suite.
const ITEMS: usize = 3;
const FIELDS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mutation {
    Dropped,
    Altered,
    Emptied,
    Flipped,
    /// The reply before it was given again.
    Stale,
}

#[derive(Debug, Clone)]
pub enum Key {
    Name(String),
    Place(usize),
}

/// A scalar or a list within a part.
pub(super) struct Field<'a> {
    pub keys: Vec<Key>,
    pub value: &'a Value,
}

pub(super) fn fields(value: &Value) -> Vec<Field<'_>> {
    fn collect<'a>(value: &'a Value, keys: Vec<Key>, found: &mut Vec<Field<'a>>) {
        if found.len() >= FIELDS {
            return;
        }
        let below = |key| [&keys[..], &[key]].concat();
        if let Value::Object(map) = value {
            return map
                .iter()
                .for_each(|(name, inner)| collect(inner, below(Key::Name(name.clone())), found));
        }
        for (at, inner) in value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .take(ITEMS)
        {
            collect(inner, below(Key::Place(at)), found);
        }
        found.push(Field { keys, value });
    }
    let mut found = Vec::new();
    collect(value, Vec::new(), &mut found);
    found
}

fn get<'a>(whole: &'a mut Value, keys: &[Key]) -> Option<&'a mut Value> {
    keys.iter().try_fold(whole, |value, key| match key {
        Key::Name(name) => value.get_mut(name),
        Key::Place(at) => value.get_mut(at),
    })
}

impl Field<'_> {
    /// As in `json.rows[0].id`, for the part `json`.
    pub fn path(&self, part: &str) -> String {
        let keys = self.keys.iter().map(|key| match key {
            Key::Name(name) => format!(".{name}"),
            Key::Place(at) => format!("[{at}]"),
        });
        part.to_owned() + &String::from_iter(keys)
    }

    pub fn name(&self) -> &str {
        match self.keys.last() {
            Some(Key::Name(name)) => name,
            _ => "",
        }
    }

    pub fn is_in(&self, other: &Value) -> bool {
        let there = self.keys.iter().try_fold(other, |value, key| match key {
            Key::Name(name) => value.get(name),
            Key::Place(at) => value.get(at),
        });
        there == Some(self.value)
    }

    pub fn changes(&self) -> impl Iterator<Item = Mutation> {
        let own = match self.value {
            Value::Bool(_) => Mutation::Flipped,
            Value::Array(items) if !items.is_empty() => Mutation::Emptied,
            _ => Mutation::Altered,
        };
        [own]
            .into_iter()
            .chain((!self.name().is_empty()).then_some(Mutation::Dropped))
    }

    /// The whole part, with this field changed.
    pub fn changed(&self, whole: &Value, change: Mutation) -> Value {
        let mut whole = whole.clone();
        if change == Mutation::Dropped {
            let parent = get(&mut whole, &self.keys[..self.keys.len().saturating_sub(1)]);
            parent
                .and_then(Value::as_object_mut)
                .map(|fields| fields.shift_remove(self.name()));
        } else if let Some(value) = get(&mut whole, &self.keys) {
            *value = match &*value {
                Value::Bool(flag) => json!(!flag),
                // Out of its hundred, since any status from 200 to 299 is a success.
                Value::Number(number) => {
                    json!(number.as_i64().map_or(0, |number| number.wrapping_add(301)))
                }
                Value::Array(items) if items.is_empty() => json!(["altered"]),
                Value::Array(_) => json!([]),
                other if *other == "altered" => json!("changed"),
                _ => json!("altered"),
            };
        }
        whole
    }
}
