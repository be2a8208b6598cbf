//! What a build did to its outputs. Paths are relative to the project.

use super::command::{Changes, Output};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Built {
    #[serde(flatten)]
    pub output: Output,
    #[serde(flatten)]
    pub changes: Changes,
    pub versions: Versions,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Versions {
    pub tool: String,
    pub jdk: String,
}
