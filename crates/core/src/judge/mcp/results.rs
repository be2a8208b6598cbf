//! A tool's result, held against its revision and its output schema.

use serde_json::Value;

use crate::journal::Anomaly;
use crate::journal::json::parse;
use crate::judge::schemas::Compiled;
use crate::judge::schemas::validator::Validator;
use crate::suite::actions::mcp::Revision;
use crate::suite::plan::Plan;
use crate::suite::rules::{self, Rule};

/// The text blocks of a result's content.
pub fn texts(result: &Value) -> impl Iterator<Item = &str> {
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks
        .filter(|block| block["type"] == "text")
        .filter_map(|block| block["text"].as_str())
}

/// Null counts as absent until a revision allows any value.
pub fn structured(result: &Value, revision: Revision) -> Option<&Value> {
    let value = result.get("structuredContent");
    value.filter(|value| !value.is_null() || revision.structures_any_value())
}

/// Whether the suite turned on an opt-in rule. Each costs a parse or a validation.
pub fn is_on(plan: &Plan, rule: Rule) -> bool {
    plan.fatal.contains(rule.name)
}

pub fn check(
    result: &Value,
    revision: Revision,
    schema: Option<&Compiled>,
    plan: &Plan,
) -> Vec<Anomaly> {
    let wanted = |rule| is_on(plan, rule);
    let mut found =
        Vec::from_iter(shape(result, revision).map(|d| Anomaly::new(rules::RESULT_SHAPE, d)));
    let value = structured(result, revision);
    let due = value.is_some() || revision.has_structured_content();
    let failed = result["isError"] == true;

    if due && schema.is_some() && (!failed || wanted(rules::ERROR_OUTPUT_SCHEMA)) {
        let anomaly = conformity(value, schema.and_then(|it| it.as_deref().ok()));
        found.extend(anomaly.map(|anomaly| match failed {
            true => {
                let said = texts(result).collect::<Vec<_>>().join("\n");
                let detail = format!("it failed with {said:?}, and {}", anomaly.detail);
                Anomaly::new(rules::ERROR_OUTPUT_SCHEMA, detail)
            }
            false => anomaly,
        }));
    }
    if let (Some(value), Some(Ok(schema))) = (value, schema)
        && found.is_empty()
        && plan.rules.has(rules::SDK_REFUSES)
    {
        let fault = match failed.then(|| schema.fault(value)).flatten() {
            Some(fault) => Some(("holds an error result to the outputSchema too", fault)),
            None => (schema.format_fault(value)).map(|fault| ("checks `format`", fault)),
        };
        let detail = fault.map(|(what, fault)| format!("the TypeScript SDK {what}: {fault}"));
        found.extend(detail.map(|detail| Anomaly::new(rules::SDK_REFUSES, detail)));
    }
    if let Some(value) = value.filter(|_| wanted(rules::TEXT_MIRRORS_STRUCTURED)) {
        let mirrors = |text| parse(text, plan.rules.precision()).is_ok_and(|v| v == *value);
        if !texts(result).any(mirrors) {
            let detail = "no text block holds the same JSON as structuredContent";
            found.push(Anomaly::new(rules::TEXT_MIRRORS_STRUCTURED, detail));
        }
    }
    if due && wanted(rules::SCHEMA_REJECTS_MISSING) {
        let problem = match (schema, value) {
            (None, _) => Some("it declares no outputSchema, so nothing can be rejected"),
            (Some(Err(_)), _) => Some("its outputSchema is unusable, so nothing can be rejected"),
            (Some(Ok(schema)), Some(value)) if !rejects_missing(schema, value) => {
                Some("its outputSchema accepts this result whichever field is removed")
            }
            _ => None,
        };
        found.extend(problem.map(|detail| Anomaly::new(rules::SCHEMA_REJECTS_MISSING, detail)));
    }
    found
}

/// A schema that did not compile was reported with the tool list.
fn conformity(value: Option<&Value>, schema: Option<&Validator>) -> Option<Anomaly> {
    let Some(value) = value else {
        let detail = "the result has no structuredContent, though there is an outputSchema";
        return Some(Anomaly::new(rules::MISSING_STRUCTURED_CONTENT, detail));
    };
    let fault = schema?.fault(value)?;
    let detail = format!("the result breaks its outputSchema: {fault}");
    Some(Anomaly::new(rules::OUTPUT_SCHEMA, detail))
}

/// Tries each field, since a schema may require it in a branch and not at its root.
fn rejects_missing(schema: &Validator, value: &Value) -> bool {
    let Some(fields) = value.as_object() else {
        return false;
    };
    fields.keys().any(|removed| {
        let mut rest = fields.clone();
        rest.remove(removed);
        !schema.is_valid(&rest.into())
    })
}

fn shape(result: &Value, revision: Revision) -> Option<String> {
    if let Some(flag) = result.get("isError").filter(|flag| !flag.is_boolean()) {
        return Some(format!("`isError` is {flag}, not a boolean"));
    }
    let is_no_object = (result.get("structuredContent")).is_some_and(|it| !it.is_object());
    if is_no_object && !revision.structures_any_value() {
        let problem = "requires `structuredContent` to be an object";
        return Some(format!("{revision} {problem}"));
    }
    let Some(blocks) = result["content"].as_array() else {
        return Some("the result has no `content` array".to_owned());
    };
    blocks.iter().enumerate().find_map(|(index, block)| {
        let kind = &block["type"];
        let needs: &[&str] = match kind.as_str() {
            Some("text") => &["/text"],
            Some("image" | "audio") => &["/data", "/mimeType"],
            Some("resource") => &["/resource/uri"],
            Some("resource_link") => &["/uri", "/name"],
            _ => return Some(format!("content[{index}] has the unknown type {kind}")),
        };
        let lacks = (needs.iter()).find(|at| !block.pointer(at).is_some_and(Value::is_string))?;
        Some(format!("content[{index}] has no string at {lacks}"))
    })
}
