//! The `edit`, `move`, `remove` and `touch` actions.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::Done;
use crate::suite::values::{Moment, ShortOr, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::num::NonZeroUsize;
use std::time::Duration;

const fn about(name: &'static str, help: &'static str, changes: &'static [&'static str]) -> About {
    About {
        name,
        help,
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(120),
        source: Source::Nothing,
        in_evidence: false,
        links: Links::changes(changes),
    }
}

pub struct EditAction;

impl Definition for EditAction {
    type Request = Edit;
    type Reply = Done;
    const ABOUT: About = about(
        "edit",
        "Replaces a text in a file, which must hold it exactly as often as said.",
        &["path"],
    );
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub path: Text,
    /// Plain text, not a regular expression.
    pub replace: Text,
    pub with: Text,
    /// How often it occurs; 1 by default.
    pub count: Option<NonZeroUsize>,
    /// Writes a file beside it and renames that, as editors do.
    #[serde(default)]
    pub atomic: bool,
}

pub struct MoveAction;

impl Definition for MoveAction {
    type Request = Move;
    type Reply = Done;
    const ABOUT: About = about(
        "move",
        "Renames a file or a folder, which keeps its time.",
        &["from", "to"],
    );
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    pub from: Text,
    /// Its new path. A file that is there is replaced, and missing folders are made.
    pub to: Text,
}

pub struct RemoveAction;

impl Definition for RemoveAction {
    type Request = ShortOr<Remove>;
    type Reply = Done;
    const ABOUT: About = about(
        "remove",
        "Removes a file, a link, or a folder with all that is in it.",
        &["", "path"],
    );
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    pub path: Text,
    /// Otherwise it must exist, so that a misspelt path does not pass.
    #[serde(default)]
    pub if_exists: bool,
}

impl From<Text> for Remove {
    fn from(path: Text) -> Self {
        Self {
            path,
            if_exists: false,
        }
    }
}

pub struct TouchAction;

impl Definition for TouchAction {
    type Request = ShortOr<Touch>;
    type Reply = Done;
    const ABOUT: About = about(
        "touch",
        "Sets a file's time, and makes the file if it is missing.",
        &["", "path"],
    );
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Touch {
    pub path: Text,
    /// Now by default.
    pub time: Option<Moment>,
    /// First waits until the file system's own clock is past this time.
    pub after: Option<Moment>,
}

impl From<Text> for Touch {
    fn from(path: Text) -> Self {
        Self {
            path,
            time: None,
            after: None,
        }
    }
}
