//! What `connect`, `rpc` and `closed` saw.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Connected {
    /// Why it was refused; none if it is open.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answered {
    /// The whole response; none for a notification.
    pub response: Option<Map<String, Value>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ending {
    /// Whether the other side has closed it.
    pub closed: bool,
    pub messages: Vec<String>,
}
