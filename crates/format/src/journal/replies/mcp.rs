//! What the MCP client saw. Revisions are text here, since redaction may have changed them.

use super::mcp_log::{ProtocolEvent, ProtocolLog};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// What one `mcp` step saw.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Observed {
    /// The server's reply without its envelope: `result` or `error`. None if none was awaited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Map<String, Value>>,
    /// Over HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// For a `connect` that the server granted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened: Option<Opened>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cancelled: bool,
    /// The tool that was called, unless the call was a `raw` frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// This and `requests` have those of the step that are not in its `log`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notifications: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Value>,
    /// What each of a step's `calls` saw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<Observed>>,
    /// For `surface`: what the baseline file held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<Cases>,
    /// None if the step leaves no session open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<ProtocolLog>,
}

/// What `generate` made of a tool's input schema.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cases {
    pub schema: Value,
    pub args: Vec<Value>,
}

impl Observed {
    /// Adds the server's own messages among these events to `notifications` and `requests`.
    pub fn add_messages(&mut self, events: impl IntoIterator<Item = ProtocolEvent>) {
        for event in events {
            let (list, method, params) = match event {
                ProtocolEvent::Notification { method, params, .. } => {
                    (&mut self.notifications, method, params)
                }
                ProtocolEvent::Request { method, params, .. } => {
                    (&mut self.requests, method, params)
                }
                _ => continue,
            };
            list.push(json!({"method": method, "params": params}));
        }
    }

    /// The first error among its `calls`.
    pub fn refusal(&self) -> Option<&Value> {
        self.calls.iter().flatten().find_map(Self::error)
    }

    pub fn result(&self) -> Option<&Value> {
        self.reply.as_ref()?.get("result")
    }

    pub fn error(&self) -> Option<&Value> {
        self.reply.as_ref()?.get("error")
    }
}

/// What was negotiated for a session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub transport: String,
    /// The revision that the suite required.
    pub pinned: Option<String>,
    pub revision: String,
    pub client_info: Value,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub client_capabilities: Map<String, Value>,
    /// The versions that a bridge reported, if requests go through one.
    pub bridge: Option<Value>,
    /// The result of `initialize` or `server/discover`, as it came.
    pub hello: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<LoggedIn>,
    /// The tools that it listed then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Value>>,
}

/// How the client got its token. Nothing here is secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedIn {
    pub issuer: String,
    /// Where the resource's metadata was: `challenge`, `well-known` or `none`.
    pub metadata: String,
    /// `given`, `metadata-document` or `dynamic`.
    pub registration: String,
    pub grant: String,
    pub scope: Vec<String>,
}

/// The `data` of a note: a session opened, or listed its tools.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionNote {
    pub session: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened: Option<Opened>,
    /// The reply to each page of `tools/list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Value>>,
}
