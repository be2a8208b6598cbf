//! The digests of the files under test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Subject {
    pub files: Vec<SubjectFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SubjectFile {
    pub name: String,
    pub sha256: String,
    /// A stand-in that proves the suite, not a release under test.
    pub reference: bool,
}

pub fn has_reference(subject: &[SubjectFile]) -> bool {
    subject.iter().any(|file| file.reference)
}
