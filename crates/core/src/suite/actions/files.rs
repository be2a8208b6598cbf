//! The `write`, `file`, `tree` and `copy` actions.

use super::definition::{About, Definition, Links, Objection, Source};
use crate::journal::json::read;
use crate::journal::replies::Done;
use crate::journal::replies::file::{Found, Tree};
use crate::suite::values::{Ignored, Moment, ShortOr, Text};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::sync::LazyLock;
use std::time::Duration;

pub struct WriteAction;

impl Definition for WriteAction {
    type Request = Write;
    type Reply = Done;
    const ABOUT: About = About {
        name: "write",
        help: "Writes a file.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Nothing,
        in_evidence: false,
        links: Links::changes(&["path"]),
    };

    fn check(request: &Value) -> Result<(), Objection> {
        read::<Write>(request)?.bytes()?;
        Ok(())
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// Relative to `work`. Missing folders are made.
    pub path: Text,
    pub text: Option<Text>,
    /// Any bytes, in place of `text`.
    pub base64: Option<Text>,
    /// Writes a file beside it and renames that, as editors do.
    #[serde(default)]
    pub atomic: bool,
    /// Sets or clears the executable bit. Windows has none.
    pub executable: Option<bool>,
    /// Its time of modification, in place of now.
    pub time: Option<Moment>,
}

#[derive(Debug, thiserror::Error)]
pub enum BadContent {
    #[error("give one of `text` and `base64`")]
    NotOne,
    #[error("`base64` is not valid: {0}")]
    Base64(#[from] base64::DecodeError),
}

impl Write {
    pub fn bytes(&self) -> Result<Vec<u8>, BadContent> {
        match (&self.text, &self.base64) {
            (Some(text), None) => Ok(text.as_bytes().to_vec()),
            (None, Some(digits)) => {
                Ok(STANDARD.decode(digits.split_whitespace().collect::<String>())?)
            }
            _ => Err(BadContent::NotOne),
        }
    }
}

/// The field that stands for all that is in a folder.
pub const CONTENTS: &str = "contents_sha256";

pub const EXECUTABLE: &str = "executable";
pub const MODE: &str = "mode";

/// Whether a path has what only a shell would expand, or a line break that came with a command's
/// output. `[id].tsx` and `A$1.class` are plain names.
pub fn looks_like_a_pattern(path: &str) -> bool {
    static SHELLS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"[*?]|\{[^{}]*,[^{}]*\}|\[(\w-\w)+\]|^~[/\\]|^\$[A-Z{]|\n").ok()
    });
    // That starts a long path on Windows.
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    SHELLS.as_ref().is_some_and(|marks| marks.is_match(path))
}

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
            EXECUTABLE,
            MODE,
        ],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::NONE,
    };
}

pub struct TreeAction;

impl Definition for TreeAction {
    type Request = ShortOr<TreeOptions>;
    type Reply = Tree;
    const ABOUT: About = About {
        name: "tree",
        help: "Lists the files below a folder, with their digests and times.",
        fields: &["files", "modified_ms", "digest"],
        defaults: &[],
        timeout: Duration::from_secs(120),
        source: Source::Subject,
        in_evidence: true,
        links: Links::NONE,
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TreeOptions {
    pub path: Text,
    #[serde(default)]
    pub ignore: Ignored,
}

impl From<Text> for TreeOptions {
    fn from(path: Text) -> Self {
        Self {
            path,
            ignore: Ignored::default(),
        }
    }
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
    #[serde(default)]
    pub times: Times,
    #[serde(default)]
    pub ignore: Ignored,
}

/// The time of modification that a copied file gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Times {
    /// So that build tools see it as an edit.
    #[default]
    Now,
    Keep,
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
