//! What a recorder saw pass between an actor and a service.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The actor opened a connection, whether or not it then sent anything.
    Connect,
    /// An HTTP request or a line, from the actor.
    Request,
    /// An HTTP body, one server-sent event or a line, from the service.
    Response,
    /// The service was down or exited, or the actor spoke something else; `text` says which.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub recorder: String,
    pub actor: String,
    pub direction: Direction,
    /// Numbers the recorder's connections from 1.
    pub connection: u64,
    /// Wall-clock time, to compare with the times of files.
    pub unix_ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    /// The body, the event's data or the line without its ending.
    #[serde(default)]
    pub text: String,
}
