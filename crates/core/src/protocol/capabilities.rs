//! Which capability each side must have declared before a message is sent.

use serde_json::{Map, Value, json};

use crate::suite::actions::mcp::Revision;

pub const CLIENT_CREDENTIALS: &str = "io.modelcontextprotocol/oauth-client-credentials";

/// Declares an extension, unless the suite has given it settings of its own.
pub fn extend(capabilities: &mut Map<String, Value>, extension: &str) {
    if let Value::Object(all) = capabilities.entry("extensions").or_insert(json!({})) {
        all.entry(extension).or_insert(json!({}));
    }
}

/// Whether `capabilities` has one such as `tools` or `resources.subscribe`.
pub fn declares(capabilities: &Value, name: &str) -> bool {
    let found = name.split('.').fold(capabilities, |at, key| &at[key]);
    !matches!(found, Value::Null | Value::Bool(false))
}

/// The server's capability that this result shows it to have. An empty list shows none: servers
/// give one to clients that ask for everything.
pub fn shown_by(method: &str, result: &Value, revision: Revision) -> Option<&'static str> {
    let (name, items) = match method {
        "resources/list" => ("resources", &result["resources"]),
        "resources/templates/list" => ("resources", &result["resourceTemplates"]),
        "resources/read" => ("resources", &result["contents"]),
        "prompts/list" => ("prompts", &result["prompts"]),
        "prompts/get" => ("prompts", &result["messages"]),
        "completion/complete" if revision >= Revision::Mar2025 => {
            ("completions", &result["completion"]["values"])
        }
        _ => return None,
    };
    items.get(0).map(|_| name)
}

/// The server's capability behind a notification.
pub fn behind(method: &str) -> Option<&'static str> {
    Some(match method {
        "notifications/message" => "logging",
        "notifications/tools/list_changed" => "tools.listChanged",
        "notifications/prompts/list_changed" => "prompts.listChanged",
        "notifications/resources/list_changed" => "resources.listChanged",
        "notifications/resources/updated" => "resources",
        _ => return None,
    })
}

/// The capability that a server's request needs and the client has not declared.
pub fn lacking(client: &Value, method: &str, params: &Value) -> Option<&'static str> {
    let uses_tools = !params["tools"].is_null() || !params["toolChoice"].is_null();
    let needed = match method {
        "roots/list" => "roots",
        "sampling/createMessage" if uses_tools => "sampling.tools",
        "sampling/createMessage" => "sampling",
        "elicitation/create" if params["mode"] == "url" => "elicitation.url",
        // A client that names no mode has forms.
        "elicitation/create" if declares(client, "elicitation.url") => "elicitation.form",
        "elicitation/create" => "elicitation",
        _ => return None,
    };
    (!declares(client, needed)).then_some(needed)
}
