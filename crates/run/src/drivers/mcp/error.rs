//! Why a step got no answer to report.

use crate::journal::Fault;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The suite asked for something that cannot be sent.
    #[error("{0}")]
    Misuse(String),
    #[error("the server closed its stdout")]
    Closed,
    /// The server left the protocol so far that the exchange cannot go on.
    #[error("{0}")]
    Protocol(String),
    #[error("no session could be opened: {0}")]
    Refused(String),
    #[error("the server answered `server/discover` only after we had given up; pin its `revision`")]
    LateProbe,
    #[error("the server agreed to {0:?}, a revision that does not exist")]
    Invented(String),
    #[error("the SDK client: {0}")]
    Sdk(String),
    #[error("the `bridge` command ended before it had connected")]
    NoBridge,
    #[error(transparent)]
    Host(#[from] Fault),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        Self::Host(crate::drivers::http::unanswered(error, None))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Host(fault) => fault,
            Error::NoBridge => Self::could_not_run(error.to_string()),
            Error::Misuse(_) => Self::invalid(error.to_string()),
            _ => Self::broke(error.to_string()),
        }
    }
}
