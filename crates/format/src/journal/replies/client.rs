//! What the driver of a `client` step saw.

use serde::{Deserialize, Serialize};

use crate::journal::gateway::Turn;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClientRun {
    pub title: String,
    /// Unknown when another program has replaced the client.
    pub version: Option<String>,
    /// The command that replaced the client's own, before its placeholders were filled.
    pub replaced_by: Option<Vec<String>>,
    pub prefixes_tools: bool,
    /// Why the client could not be started.
    pub start_error: Option<String>,
    /// Why the gateway could not be used.
    pub gateway_error: Option<String>,
    pub exit: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
    pub turns: Vec<Turn>,
}
