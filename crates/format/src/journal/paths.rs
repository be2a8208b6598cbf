//! The kinds of path that a lane's work folder can have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How awkward the path of `work` is.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Paths {
    #[default]
    Spaces,
    /// Spaces, accents and Chinese characters
    Unicode,
    /// Spaces and characters that mean something to a shell
    Symbols,
}

impl Paths {
    const ALL: [Self; 3] = [Self::Spaces, Self::Unicode, Self::Symbols];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spaces => "spaces",
            Self::Unicode => "unicode",
            Self::Symbols => "symbols",
        }
    }

    /// The name of the work folder. An audit tells the kind by it, so it never changes.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Spaces => "work folder",
            Self::Unicode => "work földer 工作",
            Self::Symbols => "work (a&b) $x %y% 'z' #1+[2]",
        }
    }

    pub fn of_work(path: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|kind| path.ends_with(kind.folder()))
    }

    /// A lane's name in a run of several kinds, as in `default@symbols`.
    pub fn mark(self, lane: &str) -> String {
        format!("{lane}@{}", self.name())
    }

    /// The reverse of [`Self::mark`].
    pub fn unmark(lane: &str) -> Option<(&str, Self)> {
        let (lane, name) = lane.rsplit_once('@')?;
        Some((
            lane,
            Self::ALL.into_iter().find(|kind| kind.name() == name)?,
        ))
    }
}
