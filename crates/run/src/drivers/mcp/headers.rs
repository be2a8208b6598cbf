//! The HTTP headers that name a request's revision, and in 2026-07-28 repeat parts of its body.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::suite::actions::mcp::{Revision, schema::Mirrored};

pub type Headers = Vec<(String, String)>;

pub const VERSION: &str = "mcp-protocol-version";

pub fn version(revision: Option<Revision>) -> Option<(String, String)> {
    let revision = revision.filter(|revision| revision.has_version_header())?;
    Some((VERSION.to_owned(), revision.to_string()))
}

/// `Mcp-Method`, `Mcp-Name` where the method has one, and a header for each mirrored argument.
pub fn derived(method: &str, params: &Value, mirrored: &[Mirrored]) -> Headers {
    let mut headers = vec![("mcp-method".to_owned(), encode(method))];
    let name = match method {
        "tools/call" | "prompts/get" => params["name"].as_str(),
        "resources/read" => params["uri"].as_str(),
        "tasks/get" | "tasks/update" | "tasks/cancel" => params["taskId"].as_str(),
        _ => None,
    };
    headers.extend(name.map(|name| ("mcp-name".to_owned(), encode(name))));
    for Mirrored { header, path } in mirrored {
        let text = match path.iter().fold(&params["arguments"], |at, key| &at[key]) {
            Value::String(text) => encode(text),
            value @ (Value::Number(_) | Value::Bool(_)) => value.to_string(),
            _ => continue,
        };
        headers.push((format!("mcp-param-{header}"), text));
    }
    headers
}

/// Wraps a value that would not survive as a plain header, or that looks wrapped already.
fn encode(value: &str) -> String {
    let plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    if plain {
        value.to_owned()
    } else {
        format!("=?base64?{}?=", STANDARD.encode(value))
    }
}

#[cfg(test)]
mod tests {
    use super::encode;

    #[test]
    fn only_unsafe_values_are_wrapped() {
        assert_eq!(encode("eu west"), "eu west");
        assert_eq!(encode(" a"), "=?base64?IGE=?=");
        assert_eq!(encode("a\r\n"), "=?base64?YQ0K?=");
        assert_eq!(encode("é"), "=?base64?w6k=?=");
        assert_eq!(encode("=?base64??="), "=?base64?PT9iYXNlNjQ/Pz0=?=");
    }
}
