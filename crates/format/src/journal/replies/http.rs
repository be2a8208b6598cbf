//! The response to an HTTP request.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    /// By lower-case name.
    pub headers: Map<String, Value>,
    pub text: String,
}
