//! The words for an outcome. They stand in stored files, so none is ever renamed or removed.

use super::fault::FaultKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LaneStatus {
    Passed,
    Failed,
    Skipped,
    Error,
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScenarioStatus {
    Passed,
    Failed,
    NotRun,
    /// It failed, and the suite's `waive` names it.
    Waived,
    /// Its `when` was false.
    NotApplicable,
    /// It failed, and its `level` makes that a warning.
    Warned,
}

/// How binding a scenario's requirement is. Only `must` fails the lane; the others warn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Must,
    Should,
    /// Required, but so widely broken that clients cope.
    Tolerated,
    /// Required by nothing, as is surviving input that no sound client sends.
    Robustness,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
            Self::Tolerated => "tolerated",
            Self::Robustness => "robustness",
        }
    }
}

impl ScenarioStatus {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::NotRun => "not run",
            Self::Waived => "waived",
            Self::NotApplicable => "not applicable",
            Self::Warned => "warned",
        }
    }
}

impl LaneStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Error => "error",
            Self::Interrupted => "interrupted",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// A check saw the wrong thing.
    Assertion,
    /// An expression had no value, so the check that it is in shows nothing either way.
    NotEvaluated,
    /// A named rule was broken.
    Rule,
    /// The subject crashed, could not be reached or broke its protocol.
    Broke,
    TimedOut,
    CouldNotRun,
    /// The step's own values made no sense.
    Invalid,
    /// The journal is not one that this plan could have produced.
    Journal,
}

impl From<FaultKind> for FailureKind {
    fn from(kind: FaultKind) -> Self {
        match kind {
            FaultKind::CouldNotRun => Self::CouldNotRun,
            FaultKind::Unreachable | FaultKind::Broke => Self::Broke,
            FaultKind::TimedOut => Self::TimedOut,
            FaultKind::Invalid => Self::Invalid,
        }
    }
}
