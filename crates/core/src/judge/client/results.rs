//! What a server answered to a call, and whether a client passed that on to the model.

use serde_json::Value;

use super::traffic::Rpc;
use crate::journal::json::{parse, same};
use crate::journal::numbers::Precision;
use crate::suite::clients::script::json_within;

/// Clients cut a result that is longer than this many characters, or may.
const LONG: usize = 8000;
/// How much of a long result's start must still be there.
const KEPT: usize = 400;

pub enum Answer<'a> {
    Silence,
    /// A JSON-RPC error's message, or the text of a result with `isError`.
    Error(String),
    Success(&'a Value),
}

impl<'a> Answer<'a> {
    pub fn of(rpc: &'a Rpc) -> Self {
        let Some(reply) = &rpc.reply else {
            return Self::Silence;
        };
        match reply.get("result") {
            Some(result) if result["isError"] == true => Self::Error(texts(result).join("\n")),
            Some(result) => Self::Success(result),
            None => Self::Error(reply["error"]["message"].as_str().unwrap_or("").into()),
        }
    }

    /// The result as text, with its structured content last, for later calls to take values from.
    pub fn text(&self) -> String {
        match self {
            Self::Silence => String::new(),
            Self::Error(text) => text.clone(),
            Self::Success(result) => {
                let structured = result.get("structuredContent").map(Value::to_string);
                let parts = texts(result).into_iter().chain(structured.as_deref());
                parts.collect::<Vec<_>>().join("\n")
            }
        }
    }

    /// Whether `told` carries this outcome. Clients pass on the text, the structured content or
    /// both, in words of their own and sometimes laid out anew.
    pub fn is_within(&self, told: &str, precision: Precision) -> bool {
        let carries = |told, text: &str| carries(told, text, precision);
        match self {
            Self::Silence => false,
            Self::Error(text) => text.lines().all(|line| carries(told, line)),
            Self::Success(result) => {
                let texts = texts(result);
                let structured = result.get("structuredContent");
                let by_text = texts.iter().all(|text| carries(told, text));
                match structured.map(|value| carries(told, &value.to_string())) {
                    Some(by_structure) => by_structure || (by_text && !texts.is_empty()),
                    None => by_text,
                }
            }
        }
    }
}

/// A result's structured content, else its text as JSON, else its text.
pub fn data(result: &Value, precision: Precision) -> Value {
    result.get("structuredContent").cloned().unwrap_or_else(|| {
        let text = texts(result).join("\n");
        parse(&text, precision).unwrap_or(Value::String(text))
    })
}

fn texts(result: &Value) -> Vec<&str> {
    crate::judge::mcp::texts(result).collect()
}

fn carries(told: &str, text: &str, precision: Precision) -> bool {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let (squeezed, wanted) = (squeeze(told), squeeze(text));
    // As a JSON string, for a client that quotes the whole reply.
    let quoted = Value::from(text).to_string();
    if squeezed.contains(&wanted) || told.contains(&quoted[1..quoted.len() - 1]) {
        return true;
    }
    let parsed = parse(text, precision);
    if parsed.is_ok_and(|value| json_within(told).any(|found| same(&found, &value, precision))) {
        return true;
    }
    text.len() > LONG && squeezed.contains(&wanted[..wanted.floor_char_boundary(KEPT)])
}
