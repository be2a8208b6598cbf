//! The `mirror` and `compare` actions, which work on whole folders.

use super::definition::{About, Definition, Links, Source};
use super::files::Times;
use crate::journal::replies::file::{Compared, Mirrored};
use crate::suite::values::{Ignored, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(600);

/// A path that stays inside the folder that it starts from. It is empty for that folder itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(with = "Text")]
pub struct Inner(pub PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` must be a relative path with no `..`")]
pub struct NotInner(Text);

impl TryFrom<Text> for Inner {
    type Error = NotInner;

    fn try_from(text: Text) -> Result<Self, NotInner> {
        let parts = Path::new(&*text).components();
        let parts = parts.filter(|part| *part != Component::CurDir);
        let plain = parts.map(|part| matches!(part, Component::Normal(_)).then_some(part));
        let path: Option<PathBuf> = plain.collect();
        path.map(Self).ok_or(NotInner(text))
    }
}

pub struct MirrorAction;

impl Definition for MirrorAction {
    type Request = Mirror;
    type Reply = Mirrored;
    const ABOUT: About = About {
        name: "mirror",
        help: "Makes one folder equal to another, and touches only what differs.",
        fields: &[],
        defaults: &[],
        timeout: TIMEOUT,
        source: Source::Nothing,
        in_evidence: false,
        links: Links::NONE,
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mirror {
    pub from: Text,
    /// Below `work`. Whatever `from` lacks is removed from it.
    pub to: Text,
    /// Only these files and folders.
    pub paths: Option<Vec<Inner>>,
    /// `keep` by default.
    pub times: Option<Times>,
    /// For a folder of the user's: only its sources are taken, nothing leads back to it, and no command may write to it.
    pub sources: Option<Sources>,
}

/// What git would ignore is no source, unless it is tracked.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Sources {
    /// Patterns for more that is left out.
    pub ignore: Ignored,
    /// Paths that are left out.
    pub except: Vec<Inner>,
    /// Patterns for what is taken although git would ignore it.
    pub keep: Ignored,
    /// Takes `to`, an earlier copy of `from`, to this commit. Files that git does not track stay.
    pub commit: Option<Text>,
}

pub const SAME: &str = "same";
pub const NOT_COMPARED: &str = "not_compared";
pub const SLOWEST: &str = "slowest";

pub struct CompareAction;

impl Definition for CompareAction {
    type Request = Compare;
    type Reply = Compared;
    const ABOUT: About = About {
        name: "compare",
        help: "Compares the files of two folders, and says how they differ.",
        fields: &[
            SAME,
            "files",
            "added",
            "removed",
            "changed",
            "masked",
            NOT_COMPARED,
            "differences",
            SLOWEST,
        ],
        defaults: &[],
        timeout: TIMEOUT,
        source: Source::Subject,
        in_evidence: true,
        links: Links::NONE,
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    pub expected: Text,
    pub actual: Text,
    /// Only these files and folders.
    pub paths: Option<Vec<Inner>>,
    #[serde(default)]
    pub ignore: Ignored,
    /// Files that must be in both, with any bytes.
    #[serde(default)]
    pub any_bytes: Vec<String>,
    /// Two folders from builds of the same sources. What differs between their copies of a file, such as a date, is ignored in it.
    pub masks_from: Option<[Text; 2]>,
    /// A file with the same bytes and another time counts as changed.
    #[serde(default)]
    pub times: bool,
    /// Files that only `actual` has do not count.
    #[serde(default)]
    pub allow_added: bool,
}
