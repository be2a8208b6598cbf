//! What a build did to its outputs. Paths are relative to the project.

use super::Figure;
use super::command::Output;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Built {
    #[serde(flatten)]
    pub output: Output,
    /// The files whose bytes differ from before.
    pub changed: Vec<String>,
    /// When each file was written, if that was during the build, in milliseconds since 1970.
    pub written: BTreeMap<String, Figure<u64>>,
    /// The SHA-256 of each file.
    pub outputs: BTreeMap<String, String>,
    pub digest: String,
    pub digest_before: String,
    pub versions: Versions,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Versions {
    pub tool: String,
    pub jdk: String,
}
