//! The tool definitions that model APIs refuse. The gateway refuses them too, and the judge warns
//! of them in a server's list.

use serde_json::Value;

use crate::suite::actions::mcp::schema::subschemas;

/// The most tools that one request may offer.
pub const MAX_OPENAI_TOOLS: usize = 128;
pub const MAX_GEMINI_TOOLS: usize = 512;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Objection {
    /// The gateway's name for it.
    pub rule: &'static str,
    pub problem: String,
}

pub type Checked = Result<(), Objection>;

fn refuse_as(rule: &'static str, problem: impl Into<String>) -> Checked {
    let problem = problem.into();
    Err(Objection { rule, problem })
}

/// Whether a name has 1 to `longest` letters, digits or characters of `extra`.
fn is_spelt(name: &str, longest: usize, extra: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || extra.contains(c);
    (1..=longest).contains(&name.len()) && name.chars().all(is_allowed)
}

pub fn tool_name(name: &str, longest: usize, extra: &str) -> Checked {
    if is_spelt(name, longest, extra) {
        return Ok(());
    }
    let length = name.chars().count();
    let problem = format!(
        "a name has 1 to {longest} letters, digits or any of `{extra}`; this has {length} characters"
    );
    refuse_as("tool-name", problem)
}

pub fn gemini_name(name: &str) -> Checked {
    tool_name(name, 128, "_.:-")?;
    match name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        true => Ok(()),
        false => refuse_as("tool-name", "a name starts with a letter or `_`"),
    }
}

/// The root of a tool's schema must be an object, with none of the `banned` keywords.
fn schema_root(schema: &Value, banned: &[&str]) -> Checked {
    let refuse = |problem: String| refuse_as("schema-root", problem);
    match banned.iter().find(|key| schema.get(key).is_some()) {
        Some(key) => refuse(format!("`{key}` is not allowed at the root of the schema")),
        None if schema["type"] != "object" => refuse("the schema must have `type: object`".into()),
        None => Ok(()),
    }
}

/// A function's parameters may be left out.
pub fn openai_schema(schema: &Value) -> Checked {
    if schema.is_null() || schema.as_object().is_some_and(|keys| keys.is_empty()) {
        return Ok(());
    }
    schema_root(schema, &["oneOf", "anyOf", "allOf", "enum", "not"])?;
    let is_bare = |schema: &Value| schema["type"] == "array" && schema.get("items").is_none();
    // A condition describes no parameter.
    let mut all = subschemas(schema).into_iter();
    match all.find(|sub| is_bare(sub.schema) && !matches!(sub.keyword, "if" | "not")) {
        Some(sub) => refuse_as(
            "array-items",
            format!("the array at `{}` has no `items`", sub.pointer),
        ),
        None => Ok(()),
    }
}

pub fn anthropic_schema(schema: &Value) -> Checked {
    schema_root(schema, &["oneOf", "anyOf", "allOf"])?;
    let mut keys = schema["properties"].as_object().into_iter().flatten();
    if let Some((key, _)) = keys.find(|(key, _)| !is_spelt(key, 64, "_.-")) {
        let problem =
            format!("the parameter `{key}` must have 1 to 64 letters, digits or any of `_.-`");
        return refuse_as("parameter-name", problem);
    }
    jsonschema::draft202012::meta::validate(schema).or_else(|error| {
        let problem = format!("the schema is not valid JSON Schema 2020-12: {error}");
        refuse_as("schema-invalid", problem)
    })
}

/// The fields of the OpenAPI subset that Gemini reads in `parameters`, in either spelling.
#[rustfmt::skip]
const OPENAPI_FIELDS: [&str; 30] = [
    "type", "format", "title", "description", "nullable", "enum", "example", "default", "pattern",
    "items", "properties", "required", "minimum", "maximum", "anyOf", "any_of",
    "minItems", "min_items", "maxItems", "max_items", "minLength", "min_length", "maxLength", "max_length",
    "minProperties", "min_properties", "maxProperties", "max_properties",
    "propertyOrdering", "property_ordering",
];

/// For Gemini's `parameters`, once a client has taken out the keywords in `removed`.
pub fn gemini_schema(schema: &Value, removed: &[&str]) -> Checked {
    for sub in subschemas(schema) {
        let mut keys = sub.schema.as_object().into_iter().flat_map(|it| it.keys());
        let is_unknown = |key: &&String| {
            !OPENAPI_FIELDS.contains(&key.as_str()) && !removed.contains(&key.as_str())
        };
        let mut choices = sub.schema["enum"].as_array().into_iter().flatten();
        let problem = match keys.find(is_unknown) {
            Some(key) => format!("has no field `{key}`"),
            None if sub.schema["type"].is_array() => "takes one `type`, not a list".to_owned(),
            None if !choices.all(Value::is_string) => "takes only strings in `enum`".to_owned(),
            None => continue,
        };
        let problem = format!("`parameters` {problem} (at `{}`)", sub.pointer);
        return refuse_as("schema-invalid", problem);
    }
    Ok(())
}
