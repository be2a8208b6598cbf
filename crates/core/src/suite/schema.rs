//! The JSON Schemas of the files that users write, made from their types.

use super::file::{LIBRARY_KEYS, SuiteFile};
use schemars::{JsonSchema, Schema, json_schema};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Marks the part of a schema in which `${{ }}` may stand for any value.
pub const DYNAMIC: &str = "x-expressions";

pub(super) fn dynamic(schema: Schema) -> Schema {
    json_schema!({ DYNAMIC: true, "anyOf": [schema] })
}

pub fn of<T: JsonSchema>() -> Value {
    schemars::schema_for!(T).to_value()
}

pub(super) static SUITE: LazyLock<Value> = LazyLock::new(of::<SuiteFile>);

pub(super) static LIBRARY: LazyLock<Value> = LazyLock::new(|| {
    let mut schema = SUITE.clone();
    if let Some(keys) = schema["properties"].as_object_mut() {
        keys.retain(|key, _| LIBRARY_KEYS.contains(&&**key));
    }
    schema
});

/// The suite's schema for editors, in which any value may also be an expression.
pub fn for_editors() -> Value {
    fn widen(schema: &mut Value, is_value: bool) {
        let Some(keywords) = schema.as_object_mut() else {
            return;
        };
        for (keyword, inner) in keywords.iter_mut() {
            match (keyword.as_str(), inner) {
                ("properties" | "$defs", Value::Object(map)) => map
                    .values_mut()
                    .for_each(|inner| widen(inner, keyword != "$defs")),
                ("anyOf" | "oneOf", Value::Array(all)) => {
                    all.iter_mut().for_each(|inner| widen(inner, false))
                }
                ("items" | "additionalProperties", inner) => widen(inner, true),
                _ => {}
            }
        }
        if is_value {
            let description = keywords
                .get("description")
                .cloned()
                .unwrap_or_else(|| "".into());
            let expression = json!({ "type": "string", "pattern": "\\$\\{\\{" });
            *schema = json!({ "description": description, "anyOf": [schema.take(), expression] });
        }
    }
    let mut schema = SUITE.clone();
    widen(&mut schema, false);
    schema["anyOf"] = json!([{ "required": ["scenarios"] }, { "required": ["extends"] }]);
    schema
}
