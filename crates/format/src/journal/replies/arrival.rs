//! What a wait for a line of a log, or for a message, came to.

use super::MaybeRedacted;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Arrival {
    /// The first that matched; none if none came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// For a line: `stdout` or `stderr`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    /// How many came that did not match.
    pub passed_over: MaybeRedacted<usize>,
    /// The last few of those, if none matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub last: Vec<String>,
    /// Why no more can come, if that is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<String>,
}
