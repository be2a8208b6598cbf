//! Takes out of a schema the keywords that say something to a reader, and nothing to a validator.

use serde_json::{Map, Value};

const WORDING: [&str; 6] = [
    "title",
    "description",
    "examples",
    "default",
    "$comment",
    "deprecated",
];
/// Their keys are names, so a property that is called `title` stays.
const BY_NAME: [&str; 5] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
];
/// They hold data, not schemas.
const DATA: [&str; 4] = ["const", "enum", "required", "dependentRequired"];

/// Gives the bare schema. What it took out goes into `words`, by its path.
pub(super) fn split(schema: &Value, path: &str, words: &mut Map<String, Value>) -> Value {
    let fields = match schema {
        Value::Object(fields) => fields,
        Value::Array(all) => {
            let all = all.iter().enumerate();
            return all
                .map(|(at, one)| split(one, &format!("{path}[{at}]"), words))
                .collect();
        }
        other => return other.clone(),
    };
    let mut bare = Map::new();
    for (key, value) in fields {
        let below = format!("{path}.{key}");
        let kept = match value {
            _ if WORDING.contains(&&**key) => {
                words.insert(below, value.clone());
                continue;
            }
            Value::Object(named) if BY_NAME.contains(&&**key) => {
                let within = if key == "properties" { path } else { &below };
                let one = |(name, one)| (name, split(one, &format!("{within}.{name}"), words));
                named.iter().map(one).collect()
            }
            // The order of these says nothing.
            Value::Array(all) if ["required", "enum", "type"].contains(&&**key) => {
                let mut all = all.clone();
                all.sort_by_cached_key(Value::to_string);
                all.into()
            }
            _ if DATA.contains(&&**key) => value.clone(),
            _ => split(value, &below, words),
        };
        bare.insert(key.clone(), kept);
    }
    bare.into()
}
