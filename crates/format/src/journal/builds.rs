//! The history of the `rebuild` explorer. Paths start at the project's folder.
//!
//! These types are the stored format. They hold what was done and seen, and no verdict.

use super::replies::MaybeRedacted;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BuildRecord {
    /// Comes first, and only once.
    Surveyed(Box<BuildSurvey>),
    Tried(Box<BuildTrial>),
}

/// What the clean build read and wrote.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildSurvey {
    /// If not, every source counts as an input, and there are no steps.
    pub is_traced: bool,
    /// Whether Make or Ninja runs the steps.
    pub has_rules: bool,
    pub reads_repository: bool,
    /// Whether a build with nothing to do looks at several outputs, and not only at one record of them.
    pub looks_at_outputs: bool,
    pub inputs: BTreeSet<String>,
    /// Further ones whose names are not UTF-8, so that no trial can spell them.
    pub unspellable: BTreeSet<String>,
    /// The inputs that the suite's `inputs` leaves out.
    pub excluded: BTreeSet<String>,
    /// The inputs that define the build and are not expected to be tracked by it, such as makefiles.
    pub build_files: BTreeSet<String>,
    /// The inputs from which the tool's own rules lead to every target that the trace leads to.
    pub declared: BTreeSet<String>,
    pub steps: Vec<BuildStep>,
    /// The folders with inputs that the build lists.
    pub folders: BTreeSet<String>,
    /// Absent files that the build looked for, and that are to be added.
    pub probed: BTreeSet<String>,
    pub outputs: BTreeSet<String>,
    /// The outputs that differ all over between two clean builds, so that nothing compares them.
    pub uncompared: BTreeSet<String>,
}

/// One command of Make or Ninja, or all that a build does outside them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BuildStep {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialKind {
    /// What one of the suite's plain scenarios does.
    #[default]
    Scenario,
    /// Edits that are meant to build.
    Edit,
    /// An edit that is meant to fail.
    Spoil,
    Add,
    Remove,
    Rename,
    DeleteFolder,
    DeleteFile,
    Order,
    Commit,
    Variable,
    Flag,
    /// An edit that some output should not react to.
    Waste,
}

/// A build under test, and how it compares with a clean one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildTrial {
    pub kind: TrialKind,
    /// Names the build under test, as in `after SIGINT, the next build`.
    pub label: String,
    /// For each changed file, variable or the like, the shell command that changes it.
    pub changes: BTreeMap<String, String>,
    pub tested: BuildOutcome,
    /// The same build once more, if it failed.
    pub repeated: Option<BuildOutcome>,
    /// None if there was no clean build to compare it with.
    pub clean: Option<BuildOutcome>,
    /// How many files were compared. None unless both builds succeeded.
    pub compared: Option<MaybeRedacted<usize>>,
    pub changed: BTreeSet<String>,
    pub missing: BTreeSet<String>,
    pub extra: BTreeSet<String>,
    /// Of `changed`, the archives that have the right entries in another order.
    pub reordered: BTreeSet<String>,
    /// For an edit, the files of `changed` that hold its mark only after the clean build.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lost_marks: BTreeMap<String, BTreeSet<String>>,
    /// The first differences, in words.
    pub differences: Vec<String>,
    /// The files that the build under test wrote. Only given if they can explain something.
    pub rewritten: BTreeSet<String>,
    /// Whether the clean build ended otherwise than the first one, or the interrupt came in time.
    pub had_effect: bool,
    /// The command lines of both builds. The commands of `changes` go between the parts.
    pub tested_line: Vec<String>,
    pub clean_line: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildOutcome {
    pub succeeded: bool,
    /// The end of what it printed, if it failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub said: String,
    /// The status and output of the suite's `probe`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
}

impl BuildOutcome {
    /// The last line that it printed, which names the step that failed.
    pub fn last_words(&self) -> &str {
        self.said.lines().last().unwrap_or_default()
    }
}
