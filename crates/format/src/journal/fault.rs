//! Why an action gave no result. A fault never satisfies an expectation.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// This machine could not do it: a missing program, a cold cache, a full disk.
    CouldNotRun,
    /// Nothing answered. `until` tries again.
    Unreachable,
    /// No answer in time, so the outcome is unknown. `until` tries again.
    TimedOut,
    /// The subject crashed or broke its protocol.
    Broke,
    /// The step's values make no sense once they are filled in.
    Invalid,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl ToString) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    pub fn could_not_run(message: impl ToString) -> Self {
        Self::new(FaultKind::CouldNotRun, message)
    }

    pub fn unreachable(message: impl ToString) -> Self {
        Self::new(FaultKind::Unreachable, message)
    }

    pub fn timed_out(message: impl ToString) -> Self {
        Self::new(FaultKind::TimedOut, message)
    }

    pub fn broke(message: impl ToString) -> Self {
        Self::new(FaultKind::Broke, message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(FaultKind::Invalid, message)
    }

    /// A file operation that failed, as in `Fault::io("write", path, error)`.
    pub fn io(verb: &str, path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::could_not_run(format!("cannot {verb} {}: {error}", path.display()))
    }
}
