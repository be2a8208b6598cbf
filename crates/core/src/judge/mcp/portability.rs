//! Legal tool definitions that some clients or model APIs reject or mangle.

use serde_json::Value;

use crate::journal::Anomaly;
use crate::judge::schemas::patterns;
use crate::protocol::providers;
use crate::suite::actions::mcp::schema::{Subschema, subschemas};
use crate::suite::rules;

/// The shortest limit on a function's name among model APIs.
const MODEL_NAME_LIMIT: usize = 64;
const PROTOCOL_NAME_LIMIT: usize = 128;
/// Of names, descriptions and input schemas: about 25,000 tokens, which every request carries.
const HEAVY_LIST: usize = 100_000;
/// Clients that use Gemini's `parameters` take these out, since they are so common.
const REMOVED_FOR_GEMINI: [&str; 3] = ["$schema", "additionalProperties", "x-mcp-header"];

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
        let allowed = "letters, digits, `_`, `-` or `.`";
        let detail = format!("a name should be up to {PROTOCOL_NAME_LIMIT} {allowed}");
        add(rules::ODD_TOOL_NAME, detail);
    }
    for keyword in ["allOf", "anyOf", "oneOf", "not"] {
        if input_schema.get(keyword).is_some() {
            let detail = format!("inputSchema has `{keyword}` at its root");
            add(rules::ROOT_COMBINATOR, detail);
        }
    }
    let all = subschemas(input_schema);
    let is_boolean = |sub: &&Subschema<'_>| sub.keyword == "properties" && sub.schema.is_boolean();
    if let Some(sub) = all.iter().find(is_boolean) {
        let detail = format!(
            "inputSchema#{} is `{}`, not an object",
            sub.pointer, sub.schema
        );
        add(rules::BOOLEAN_SCHEMA, detail);
    }
    if let Some(sub) = all.iter().find(|sub| sub.schema["$ref"].is_string()) {
        let (place, target) = (&sub.pointer, &sub.schema["$ref"]);
        let detail = format!("inputSchema#{place} is behind $ref {target}");
        add(rules::REF_PARAMETER, detail);
    }
    found
}

/// What model APIs and SDKs refuse in a tool that is otherwise sound. `known` are its findings so
/// far, none of which is said a second time.
pub fn refusals(name: &str, tool: &Value, known: &[Anomaly]) -> Vec<Anomaly> {
    let is_known = |rule: rules::Rule| known.iter().any(|anomaly| anomaly.rule == rule.name);
    let input = &tool["inputSchema"];
    let objections = [
        ("OpenAI", providers::openai_schema(input)),
        ("Anthropic", providers::anthropic_schema(input)),
        // The prefix that a client adds is `long-tool-name`'s concern.
        (
            "OpenAI and Anthropic",
            providers::tool_name(name, 128, "_-"),
        ),
    ];
    let mut found = Vec::from_iter(objections.into_iter().find_map(|(provider, checked)| {
        let objection = checked.err().filter(|objection| match objection.rule {
            "schema-root" => !is_known(rules::ROOT_COMBINATOR),
            "tool-name" => !is_known(rules::ODD_TOOL_NAME),
            _ => true,
        })?;
        let detail = format!("for {provider}, {}", objection.problem);
        Some(Anomaly::new(rules::PROVIDER_REFUSES, detail))
    }));
    if !is_known(rules::ROOT_COMBINATOR)
        && !is_known(rules::REF_PARAMETER)
        && let Err(objection) = providers::gemini_schema(input, &REMOVED_FOR_GEMINI)
    {
        let detail = format!("Gemini's {}", objection.problem);
        found.push(Anomaly::new(rules::OPENAPI_SCHEMA, detail));
    }
    if let Some(bad) = patterns::refused_by_javascript(&tool["outputSchema"]) {
        let detail = format!("the TypeScript SDK cannot compile the outputSchema's pattern {bad}");
        found.push(Anomaly::new(rules::SDK_REFUSES, detail));
    }
    found
}

pub fn weight<'a>(tools: impl ExactSizeIterator<Item = &'a Value>) -> Option<Anomaly> {
    let count = tools.len();
    let parts = tools.flat_map(|tool| ["name", "description", "inputSchema"].map(|key| &tool[key]));
    let bytes: usize = parts.map(|part| part.to_string().len()).sum();
    let tokens = bytes / 4000 * 1000;
    let mut detail = format!("{count} tools take about {tokens} tokens of a model's context");
    if count > providers::MAX_OPENAI_TOOLS {
        detail += &format!(", and OpenAI takes at most {}", providers::MAX_OPENAI_TOOLS);
    }
    (bytes > HEAVY_LIST || count > providers::MAX_OPENAI_TOOLS)
        .then(|| Anomaly::new(rules::HEAVY_TOOL_LIST, detail))
}
