//! What passed on an MCP connection besides a step's own request and reply, in the order in which
//! it passed. A plain call adds nothing to it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A stretch of one connection's events. Each event is journaled once: with the reply of the first
/// step to end after it, or in a note if no step gives a reply.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ProtocolLog {
    pub connection: String,
    /// Those from before the step began, while another step ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<ProtocolEvent>,
    pub events: Vec<ProtocolEvent>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProtocolEvent {
    /// The first of each connection. A service that is started again reuses their names.
    Connected,
    /// A request of ours that allows the server more than a reply, without its payload.
    Sent {
        id: Value,
        method: String,
        params: Value,
    },
    /// The reply to one of those, without its payload.
    Replied { id: Value, result: Value },
    Notification {
        method: String,
        params: Value,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stream: Option<HttpStream>,
    },
    /// From the server. One that came within a result has no `id`.
    Request {
        id: Option<Value>,
        method: String,
        params: Value,
    },
    /// The suite's answer to such a request, if it differs from the one before.
    Answered { method: String, result: Value },
    /// A result on the way to the step's own: a request for input, or the state of a task.
    Interim {
        session: String,
        method: String,
        params: Value,
        result: Value,
    },
    /// The replies that make up a list. Those of `tools/list` are in a session's note.
    Pages {
        session: String,
        method: String,
        pages: Vec<Value>,
    },
    /// The `Mcp-Session-Id` that came with the reply to `initialize`.
    Initialized { id: Option<String> },
    /// The server had forgotten the session when this method was sent.
    Expired { method: String },
    /// The successful HTTP response to a notification or an answer of ours.
    Accepted { status: u16, body: String },
    /// The HTTP response to GET, if it was no event stream.
    NoStream { status: u16, content_type: String },
    /// The type of a reply's body, if it was not that of JSON.
    OtherBody { content_type: String },
}

/// The stream on which a message came over Streamable HTTP. The other transports have only one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpStream {
    /// The response to the POST of the request with this id.
    Of(Value),
    /// The one that GET opened.
    Get,
}
