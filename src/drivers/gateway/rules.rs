//! What providers refuse. Each format applies the rules of its own provider.

use std::collections::HashSet;

use serde_json::Value;

use super::conversation::{Offer, Refusal, list};

type Checked = Result<(), Refusal>;

pub fn required_text(body: &Value, key: &str) -> Result<String, Refusal> {
    match body[key].as_str() {
        Some(text) if !text.is_empty() => Ok(text.to_owned()),
        _ => Err(Refusal::new(
            "required-field",
            format!("`{key}` is required"),
        )),
    }
}

pub fn required_list<'a>(body: &'a Value, key: &str) -> Result<&'a [Value], Refusal> {
    match list(&body[key]) {
        [] => {
            let problem = format!("`{key}` must be a list that is not empty");
            Err(Refusal::new("required-field", problem))
        }
        items => Ok(items),
    }
}

/// Whether a name has 1 to `longest` letters, digits or characters of `extra`.
pub fn spelled(name: &str, longest: usize, extra: &str) -> bool {
    (1..=longest).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

pub fn tool_name(name: &str, longest: usize, extra: &str) -> Checked {
    if spelled(name, longest, extra) {
        return Ok(());
    }
    let length = name.chars().count();
    let problem = format!(
        "a name has 1 to {longest} letters, digits or any of `{extra}`; this has {length} characters"
    );
    Err(Refusal::of_tool("tool-name", name, problem))
}

pub fn tool_count(tools: &[Offer], most: usize) -> Checked {
    if tools.len() <= most {
        return Ok(());
    }
    let problem = format!("{} tools were offered; the limit is {most}", tools.len());
    Err(Refusal::new("tool-count", problem))
}

pub fn unique_names(tools: &[Offer]) -> Checked {
    let mut seen = HashSet::new();
    match tools.iter().find(|tool| !seen.insert(&tool.name)) {
        Some(tool) => Err(Refusal::of_tool(
            "tool-repeated",
            &tool.name,
            "offered twice",
        )),
        None => Ok(()),
    }
}

/// The root of a tool's schema must be an object, with none of the `banned` keywords.
pub fn schema_root(tool: &str, schema: &Value, banned: &[&str]) -> Checked {
    let problem = match banned.iter().find(|key| schema.get(key).is_some()) {
        Some(key) => format!("`{key}` is not allowed at the root of the schema"),
        None if schema["type"] != "object" => "the schema must have `type: object`".into(),
        None => return Ok(()),
    };
    Err(Refusal::of_tool("schema-root", tool, problem))
}

/// OpenAI's rules for a function's parameters, which may be left out.
pub fn openai_parameters(tool: &str, schema: &Value) -> Checked {
    if schema.is_null() || schema.as_object().is_some_and(|keys| keys.is_empty()) {
        return Ok(());
    }
    schema_root(tool, schema, &["oneOf", "anyOf", "allOf", "enum", "not"])?;
    let bare = |schema: &Value| schema["type"] == "array" && schema.get("items").is_none();
    match find_schema(schema, &bare) {
        Some(at) => {
            let problem = format!("the array at `{at}` has no `items`");
            Err(Refusal::of_tool("array-items", tool, problem))
        }
        None => Ok(()),
    }
}

/// The pointer of the first schema, at any depth, that `wanted` accepts.
pub fn find_schema(schema: &Value, wanted: &dyn Fn(&Value) -> bool) -> Option<String> {
    if wanted(schema) {
        return Some(String::new());
    }
    let below = |at: String, child: &Value| find_schema(child, wanted).map(|rest| at + &rest);
    schema
        .as_object()?
        .iter()
        .find_map(|(key, value)| match (key.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(children)) => children
                .iter()
                .find_map(|(name, child)| below(format!("/{key}/{name}"), child)),
            ("anyOf" | "oneOf" | "allOf", Value::Array(children)) => children
                .iter()
                .enumerate()
                .find_map(|(at, child)| below(format!("/{key}/{at}"), child)),
            ("items" | "additionalProperties", child) => below(format!("/{key}"), child),
            _ => None,
        })
}

/// Checks that each tool call in a history has one result, and each result a call.
#[derive(Default)]
pub struct Pairing<'a> {
    open: Vec<&'a str>,
}

impl<'a> Pairing<'a> {
    pub fn call(&mut self, id: &'a str) {
        self.open.push(id);
    }

    pub fn result(&mut self, id: &str) -> Checked {
        let at = self
            .open
            .iter()
            .position(|open| *open == id)
            .ok_or_else(|| {
                Refusal::new(
                    "tool-pairing",
                    format!("the result for `{id}` follows no such call"),
                )
            })?;
        self.open.remove(at);
        Ok(())
    }

    /// Called wherever the provider wants every call so far to be answered.
    pub fn settled(&self) -> Checked {
        match self.open.first() {
            Some(id) => Err(Refusal::new(
                "tool-pairing",
                format!("the call `{id}` has no result"),
            )),
            None => Ok(()),
        }
    }
}
