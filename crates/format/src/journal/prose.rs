//! Our own sentences in stored files. Any release may reword them, so `audit` never compares them.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::fmt;

/// Marks a [`Prose`] in a schema.
const KEYWORD: &str = "x-prose";

/// Text that we worded. A stored field of any other type is a fact. There is no conversion back to
/// a `String`, so a sentence does not slip into a fact's field.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Prose(pub String);

impl<T: Into<String>> From<T> for Prose {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl std::ops::Deref for Prose {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl JsonSchema for Prose {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Prose".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", KEYWORD: true })
    }
}

/// Where the JSON of one type has [`Prose`].
pub struct ProseFields(Value);

impl ProseFields {
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|all| all.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>();
        Self(schema.to_value())
    }

    /// Leaves only the facts. What is no text stays, so that a wrong shape is still noticed.
    pub fn remove_from(&self, value: &mut Value) {
        keep_facts(value, &self.0);
    }
}

/// Gives false if the value itself is prose.
fn keep_facts(value: &mut Value, schema: &Value) -> bool {
    match value {
        _ if !schema.is_object() => {}
        Value::String(_) | Value::Null if schema[KEYWORD] == true => return false,
        Value::Array(items) => items.retain_mut(|item| keep_facts(item, &schema["items"])),
        Value::Object(fields) => fields.retain(|key, field| {
            let named = schema["properties"].get(key);
            keep_facts(field, named.unwrap_or(&schema["additionalProperties"]))
        }),
        _ => {}
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use std::collections::BTreeMap;

    #[derive(JsonSchema, Serialize)]
    struct Inner {
        code: String,
        message: Option<Prose>,
    }

    #[derive(JsonSchema, Serialize)]
    struct Outer {
        lines: Vec<Prose>,
        first: Option<Inner>,
        named: BTreeMap<String, Inner>,
        data: Value,
    }

    #[test]
    fn prose_is_found_by_its_type_and_not_by_its_name() {
        let inner = |message| json!({ "code": "c", "message": message });
        let mut file = json!({
            "lines": ["a"], "first": inner(json!("b")), "data": inner(json!("c")), "message": "d",
            "named": { "absent": inner(Value::Null), "misshapen": inner(json!(1)) },
        });
        ProseFields::of::<Outer>().remove_from(&mut file);
        let facts = json!({
            "lines": [], "first": { "code": "c" }, "data": inner(json!("c")), "message": "d",
            "named": { "absent": { "code": "c" }, "misshapen": inner(json!(1)) },
        });
        assert_eq!(file, facts);
    }
}
