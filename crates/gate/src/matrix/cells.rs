//! The columns and cells of a matrix.

use crate::git::commits::Description;
use crate::journal::Paths;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Passed,
    Failed,
    /// It both passed and failed on this commit.
    Flaky,
    /// It is flaky, and an exception covers each of its failures.
    Excused,
    /// It passed, but not on the terms asked for, or its files are damaged.
    Refused,
    Skipped,
    /// Observed only on another commit or on none, in a dirty tree or too long ago.
    Stale,
    Missing,
    /// In a range: only another commit's suite has this lane.
    NotRequired,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Excused => "excused",
            Self::Refused => "refused",
            Self::Skipped => "skipped",
            Self::Stale => "stale",
            Self::Missing => "missing",
            Self::NotRequired => "not required",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Column {
    /// Null for runs outside a repository.
    pub commit: Option<String>,
    /// Empty if git does not know the commit here.
    #[serde(flatten)]
    pub description: Description,
    pub met: bool,
    /// In the same order for every commit.
    pub lanes: Vec<Cell>,
    pub problems: Vec<String>,
    /// Lanes of this commit that the policy does not ask for, and that failed.
    pub other_failures: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Cell {
    pub suite: String,
    pub lane: String,
    pub os: Option<String>,
    pub arch: Option<String>,
    pub paths: Option<Paths>,
    /// Version ranges by tool.
    pub tools: BTreeMap<String, String>,
    /// The values that the policy asks of vars.
    pub vars: BTreeMap<String, serde_json::Value>,
    pub status: State,
    pub reason: Option<String>,
    /// How many runs of it passed on this commit, and how many failed.
    pub passes: usize,
    pub failures: usize,
    /// The median time of those that passed, in seconds.
    pub elapsed: Option<f64>,
    /// The commit that it ran on, if that is another one with the same tree.
    pub same_tree_as: Option<String>,
    /// The folder of the lane that decided it.
    #[serde(serialize_with = "crate::journal::json::optional_path")]
    pub dir: Option<PathBuf>,
}

impl Cell {
    pub fn has_passed(&self) -> bool {
        matches!(self.status, State::Passed | State::Excused)
    }

    /// Where the lane is asked for, as in `linux, java 17`.
    pub fn place(&self) -> String {
        let tools = self
            .tools
            .iter()
            .map(|(name, range)| format!("{name} {range}"));
        let vars = self
            .vars
            .iter()
            .map(|(key, value)| format!("{key}={}", crate::journal::json::stringify(value)));
        let parts: Vec<String> = self
            .os
            .iter()
            .chain(&self.arch)
            .cloned()
            .chain(self.paths.map(|kind| format!("paths: {}", kind.name())))
            .chain(tools)
            .chain(vars)
            .collect();
        if parts.is_empty() {
            "anywhere".to_owned()
        } else {
            parts.join(", ")
        }
    }
}
