//! Drafts an `expect` from the results of two runs of one step.

use crate::journal::redact::MARK;
use crate::judge::steady::Steady;
use regex::Regex;
use serde_json::{Map, Value, json};

/// Of a longer text or list, only the start is held. A snapshot suits the whole.
const LONGEST_TEXT: usize = 400;
const LONGEST_LIST: usize = 10;

pub(super) fn of(first: &Value, second: &Value) -> Value {
    let steady = |field: &str| pattern(&Steady::of(&first[field], &second[field]));
    let mut expect = Map::new();
    if first["error"].is_object() {
        return json!({ "error": steady("error").unwrap_or_else(|| json!({})) });
    }
    if first["isError"] == true {
        expect.insert("isError".to_owned(), true.into());
    }
    // The text of a tool with data mostly says the same again.
    let fields = ["data", "text"].into_iter();
    let mut given = fields.filter(|field| first.get(field).is_some_and(|value| *value != ""));
    let kinds = || {
        let blocks = first["content"].as_array().into_iter().flatten();
        (
            "content",
            blocks
                .map(|block| json!({ "type": block["type"] }))
                .collect(),
        )
    };
    let (field, wanted) = given
        .find_map(|field| Some((field, steady(field)?)))
        .unwrap_or_else(kinds);
    expect.insert(field.to_owned(), wanted);
    expect.into()
}

/// None if it would hold nothing.
fn pattern(steady: &Steady) -> Option<Value> {
    match steady {
        Steady::Nothing => None,
        // It would stand in the suite as a text that no later run gives.
        Steady::Exactly(Value::String(text)) if text.contains(MARK) || text.contains("{ports.") => {
            pattern(&Steady::Text(vec![text.clone()]))
        }
        Steady::Exactly(Value::String(text)) if text.len() > LONGEST_TEXT => {
            Some(json!({ "$contains": &text[..text.floor_char_boundary(LONGEST_TEXT / 2)] }))
        }
        Steady::Exactly(value) => Some(value.clone()),
        Steady::Text(parts) => {
            let varying =
                Regex::new(&format!(r"{MARK}\w+?__|\{{(work|nonce|ports\.\w+)\}}")).ok()?;
            let text = varying.replace_all(&parts.join("\0"), "\0").into_owned();
            if text.trim_matches('\0').is_empty() {
                return None;
            }
            let start = &text[..text.floor_char_boundary(LONGEST_TEXT)];
            let parts = Vec::from_iter(start.split('\0').map(regex::escape));
            let end = if start.len() == text.len() { "$" } else { "" };
            Some(json!({ "$matches": format!("(?s)^{}{end}", parts.join(".*")) }))
        }
        Steady::Map(fields) => {
            // A key with `$` could read as an operator, and one with an expression is refused.
            let fields = fields.iter().filter(|(key, _)| {
                !key.starts_with('$') && !key.contains('{') && !key.contains(MARK)
            });
            let fields = Map::from_iter(
                fields.filter_map(|(key, inner)| Some((key.clone(), pattern(inner)?))),
            );
            (!fields.is_empty()).then(|| fields.into())
        }
        Steady::List(items) => {
            let each: Option<Vec<Value>> = items.iter().map(pattern).collect();
            let whole = each
                .filter(|_| items.len() <= LONGEST_LIST)
                .map(Value::from);
            whole.or_else(|| Some(json!({ "$some": items.iter().find_map(pattern)? })))
        }
    }
}
