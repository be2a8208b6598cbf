//! The causes of failure that belong to no action.

use super::failure::Cause;
use crate::journal::json::WrongShape;
use crate::journal::{Anomaly, FailureKind, Fault, FaultKind};
use crate::suite::rules::SERVICE_EXIT;

impl Cause for Fault {
    fn code(&self) -> &str {
        match self.kind {
            FaultKind::CouldNotRun => "could-not-run",
            FaultKind::Unreachable => "unreachable",
            FaultKind::TimedOut => "timed-out",
            FaultKind::Broke => "broke",
            FaultKind::Invalid => "invalid-request",
        }
    }

    fn kind(&self) -> FailureKind {
        self.kind.into()
    }

    fn facts(&self) -> Vec<&str> {
        vec![&self.message]
    }
}

#[derive(Debug, thiserror::Error)]
#[error("[{}] {}: {}", .0.rule, .0.service, .0.detail)]
pub struct BrokenRule(pub Anomaly);

impl Cause for BrokenRule {
    fn code(&self) -> &str {
        &self.0.rule
    }

    fn kind(&self) -> FailureKind {
        match self.0.rule == SERVICE_EXIT.name {
            true => FailureKind::Broke,
            false => FailureKind::Rule,
        }
    }

    fn facts(&self) -> Vec<&str> {
        vec![&self.0.rule, &self.0.service]
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StepFailure {
    #[error("a false completion: the reply claims `{0}`, and nothing proves it")]
    FalseCompletion(String),
    #[error("a check failed on a value that is redacted here, so what was found cannot be shown")]
    RedactedCheck,
}

impl Cause for StepFailure {
    fn code(&self) -> &str {
        match self {
            Self::FalseCompletion(_) => "false-completion",
            Self::RedactedCheck => "redacted-check",
        }
    }

    fn facts(&self) -> Vec<&str> {
        match self {
            Self::FalseCompletion(claim) => vec![claim],
            Self::RedactedCheck => Vec::new(),
        }
    }
}

/// The journal is not one that this plan could have produced.
#[derive(Debug, thiserror::Error)]
#[error("the journal does not follow the plan: {0}")]
pub struct OffPlan(#[from] pub Departure);

#[derive(Debug, thiserror::Error)]
pub enum Departure {
    #[error("entry {0} is out of order, or one before it is missing")]
    OutOfOrder(u64),
    #[error("step {0} is not in the plan")]
    NoSuchStep(usize),
    #[error("step {0} ({1}) begins out of turn")]
    OutOfTurn(usize, String),
    #[error("step {0} has an attempt that was not due")]
    NotDue(usize),
    #[error("a verdict is put down to redaction where nothing was redacted")]
    NothingRedacted,
    #[error("the recorded request is not the planned one")]
    OtherRequest,
    #[error("its record is malformed: {0}")]
    Malformed(#[from] WrongShape),
    #[error("it passes the reference subject off as a release")]
    HiddenReference,
    #[error("`{0}` did not run to its end")]
    Unfinished(String),
    #[error("it records no `{0}` of the required version")]
    NoTool(String),
}

impl Cause for OffPlan {
    fn code(&self) -> &str {
        "journal"
    }

    fn kind(&self) -> FailureKind {
        FailureKind::Journal
    }
}

/// Why a lane with waived scenarios cannot pass.
#[derive(Debug, thiserror::Error)]
pub enum Unshown {
    #[error(
        "`{0}` did not run, since it needs a step of a waived scenario that failed; waive it too"
    )]
    NotRun(String),
    #[error("every scenario is a known failure or not applicable, so nothing has passed")]
    Nothing,
}

impl Cause for Unshown {
    fn code(&self) -> &str {
        "not-run"
    }
}
