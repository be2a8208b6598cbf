//! The `write`, `file` and `copy` actions.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::Done;
use crate::journal::replies::file::Found;
use crate::suite::values::Text;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

pub struct WriteAction;

impl Definition for WriteAction {
    type Request = Write;
    type Reply = Done;
    const ABOUT: About = About {
        name: "write",
        help: "Writes a text file.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Nothing,
        in_evidence: false,
        links: Links::changes(&["path"]),
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// Relative to `work`. Missing folders are made.
    pub path: Text,
    pub text: Text,
}

/// The field that stands for all that is in a folder.
pub const CONTENTS: &str = "contents_sha256";

pub struct FileAction;

impl Definition for FileAction {
    type Request = Text;
    type Reply = Found;
    const ABOUT: About = About {
        name: "file",
        help: "Reads a file, if it exists.",
        fields: &[
            "exists",
            "sha256",
            "text",
            "json",
            "size",
            "modified_ms",
            CONTENTS,
        ],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::NONE,
    };
}

pub struct CopyAction;

impl Definition for CopyAction {
    type Request = Copy;
    type Reply = Done;
    const ABOUT: About = About {
        name: "copy",
        help: "Copies a file or a folder.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(120),
        source: Source::Nothing,
        in_evidence: false,
        links: Links::changes(&["to"]),
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Copy {
    /// A file or a folder; relative to `work`.
    pub from: Text,
    /// The copy's own path. A folder is merged into one that exists.
    pub to: Text,
    #[serde(default)]
    pub links: LinkHandling,
}

/// What becomes of a symbolic link.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkHandling {
    /// What it leads to is copied.
    #[default]
    Follow,
    /// The copy is a link with the same text.
    Keep,
}
