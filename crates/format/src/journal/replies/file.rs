//! What lies at a path.

use super::MaybeRedacted;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Found {
    pub exists: bool,
    /// This and the next two are there for every regular file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<MaybeRedacted<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified_ms: Option<MaybeRedacted<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// None unless the file is text, of a size that a check can hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// For a folder or a special file, if the suite reads it: a digest of all that is in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contents_sha256: Option<String>,
    /// If the suite names this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<bool>,
    /// In octal, as in `600`; likewise, and not on Windows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
}

/// The files below a folder, by their paths from there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree {
    /// The SHA-256 of each.
    pub files: BTreeMap<String, String>,
    pub modified_ms: BTreeMap<String, MaybeRedacted<u64>>,
    /// Of all names and contents.
    pub digest: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mirrored {
    /// For the copy of a user's project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
}

/// How a project that was copied is kept from harm, from the weakest way to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// It is compared with itself afterwards.
    Comparison,
    Landlock,
    /// Commands see it on a read-only mount.
    Mounts,
}

/// How one folder differs from another. Paths start at those folders.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compared {
    /// How many files either has.
    pub files: MaybeRedacted<usize>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
    /// Files that differ only in what varies between the folders of `masks_from`.
    #[serde(default)]
    pub masked: Vec<String>,
    /// Files that differ, and vary too much between those folders to tell whether that matters.
    #[serde(default)]
    pub not_compared: Vec<String>,
    /// The first files that are neither the same nor masked, in words.
    pub differences: Vec<String>,
    /// If the suite names it: the added file with the longest time from its making to its last write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest: Option<String>,
}
