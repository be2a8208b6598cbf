//! What a command did.

use super::MaybeRedacted;
use super::trace::FileTrace;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    pub exit: MaybeRedacted<i32>,
    /// None if it is in `cut`, so that no check can read a part as the whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// The streams that were too long to keep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cut: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RunReply {
    Ran(Box<Ran>),
    /// Its `when` was false. There is no `exit`, so no check can take this for a command that ran.
    LeftOut {
        ran: bool,
    },
}

/// What a `run` step saw.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ran {
    #[serde(flatten)]
    pub output: Output,
    /// With `when`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran: Option<bool>,
    /// With `interrupt`: whether the event came, and the signal reached a process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interrupted: Option<bool>,
    /// With `outputs`.
    #[serde(flatten)]
    pub changes: Option<Changes>,
    /// With `trace`.
    #[serde(default, deserialize_with = "unless_redacted")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<FileTrace>,
}

/// Redaction turns a number that holds a secret by chance into text. The rest of the reply still counts.
fn unless_redacted<'de, D: Deserializer<'de>>(stored: D) -> Result<Option<FileTrace>, D::Error> {
    Ok(FileTrace::deserialize(serde_json::Value::deserialize(stored)?).ok())
}

/// What a command did to its outputs. Paths are relative to where it ran.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Changes {
    /// The files whose bytes differ from before.
    pub changed: Vec<String>,
    /// When each file was written, if that was meanwhile, in milliseconds since 1970.
    pub written: BTreeMap<String, MaybeRedacted<u64>>,
    /// The SHA-256 of each file.
    pub outputs: BTreeMap<String, String>,
    pub digest: String,
    pub digest_before: String,
}
