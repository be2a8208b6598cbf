//! Legal tool definitions that some clients or model APIs reject or mangle.

use serde_json::Value;

use crate::journal::Anomaly;
use crate::suite::actions::mcp::schema::subschemas;
use crate::suite::rules;

/// The shortest limit on a function's name among model APIs.
const MODEL_NAME_LIMIT: usize = 64;
const PROTOCOL_NAME_LIMIT: usize = 128;

pub fn findings(service: &str, name: &str, input_schema: &Value) -> Vec<Anomaly> {
    let mut found = Vec::new();
    let mut add = |rule, detail: String| found.push(Anomaly::new(rule, detail));

    let prefixed = format!("mcp__{service}__{name}");
    let length = prefixed.chars().count();
    if length > MODEL_NAME_LIMIT {
        let detail =
            format!("as {prefixed}, its name has {length} characters, over {MODEL_NAME_LIMIT}");
        add(rules::LONG_TOOL_NAME, detail);
    }
    let usual = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if name.len() > PROTOCOL_NAME_LIMIT || !name.chars().all(usual) {
        let detail = format!(
            "a name should be up to {PROTOCOL_NAME_LIMIT} letters, digits, `_`, `-` or `.`"
        );
        add(rules::ODD_TOOL_NAME, detail);
    }
    for keyword in ["allOf", "anyOf", "oneOf", "not"] {
        if input_schema.get(keyword).is_some() {
            add(
                rules::ROOT_COMBINATOR,
                format!("inputSchema has `{keyword}` at its root"),
            );
        }
    }
    let all = subschemas(input_schema);
    if let Some(sub) = all
        .iter()
        .find(|s| s.keyword == "properties" && s.schema.is_boolean())
    {
        let detail = format!(
            "inputSchema#{} is `{}`, not an object",
            sub.pointer, sub.schema
        );
        add(rules::BOOLEAN_SCHEMA, detail);
    }
    if let Some(sub) = all.iter().find(|s| s.schema["$ref"].is_string()) {
        let detail = format!(
            "inputSchema#{} is behind $ref {}",
            sub.pointer, sub.schema["$ref"]
        );
        add(rules::REF_PARAMETER, detail);
    }
    found
}
