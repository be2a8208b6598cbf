//! The ways in which the undamaged files of a bundle can contradict each other.

use crate::evidence::SUMMARY;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Contradiction {
    #[error("this is the run of the witness `{0}`, not a lane")]
    IsAWitness(String),
    #[error("it is {0}, which earns no evidence")]
    EarnsNoEvidence(&'static str),
    #[error("the suite cannot run with these vars: it {0}")]
    UnusableVars(String),
    #[error("the journal does not support the evidence: {0}")]
    NotAPass(String),
    #[error("the journal in {within} is not of this lane's witness `{name}`")]
    OtherWitness { within: String, name: String },
    #[error("the witness `{name}` was not caught: {reason}")]
    MissedWitness { name: String, reason: String },
    #[error(
        "the journal does not support {file}: `{field}` is {stored} there, and the journal gives {derived}"
    )]
    OtherFact {
        file: String,
        field: String,
        stored: String,
        derived: String,
    },

    #[error("the stored suite is not the one that {0} was made with")]
    OtherSuite(String),
    #[error("the stored suite is invalid: {0}")]
    InvalidSuite(String),
    #[error("the stored suite has no lane `{0}`")]
    NoSuchLane(String),
    #[error("the journal's vars are not those of the stored suite")]
    OtherVars,
    #[error("the journal has a route in place of a whole scenario")]
    Route,

    #[error("{SUMMARY} lists the {status} lane {title}, whose folder is missing")]
    ListedLaneIsMissing { status: &'static str, title: String },
    #[error("{SUMMARY} does not list the lane {0}")]
    UnlistedLane(String),
    #[error("{SUMMARY} is not of the run that {0} is of")]
    OtherRun(String),
    #[error("{SUMMARY} does not give the outcome that {0} has")]
    OtherOutcome(String),
    #[error("{SUMMARY} says {0}, which none of its lanes does")]
    OutcomeOfNoLane(&'static str),
}
