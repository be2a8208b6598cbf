//! One exchange on a reload agent's socket.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct AgentReply {
    pub greeting: Value,
    /// Only a build signal is accepted or refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
    /// The report that `doctor`, `verify` or `reload` asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// The message of the event that answered; none for a command that has no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// The events that answered nothing, since the connection's last step.
    pub events: Vec<Value>,
}
