//! Why a template has no value, and whose values are to blame.

use crate::suite::cel;
use std::fmt;

/// Where a value comes from. It can be both, or neither.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Provenance {
    /// From something that a step observed.
    pub observed: bool,
    /// From a var that this run's witness set.
    pub sabotaged: bool,
}

impl Provenance {
    pub const OBSERVED: Self = Self {
        observed: true,
        sabotaged: false,
    };
    pub const SABOTAGED: Self = Self {
        observed: false,
        sabotaged: true,
    };
}

impl FromIterator<Self> for Provenance {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |a, b| Self {
            observed: a.observed || b.observed,
            sabotaged: a.sabotaged || b.sabotaged,
        })
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error(transparent)]
    Cel(cel::Error),
    #[error("it reads a step that has not passed")]
    StepNotPassed,
    #[error("it reads a step that `when` left out; `has(steps.ID)` tells whether that ran")]
    LeftOut,
    #[error("`{0}` is not known yet")]
    NotKnownYet(String),
    #[error("there is no result yet")]
    NoResult,
    #[error("the result has no `{0}`")]
    NoField(String),
    #[error("`{0}` is null, which is no text")]
    NullInText(String),
    #[error("it is null")]
    Null,
    #[error("it is empty")]
    Empty,
    #[error("it gives {0}, which is neither true nor false")]
    NotBoolean(String),
    #[error(transparent)]
    Regex(regex::Error),
    #[error("it gives nothing to look for")]
    NothingToFind,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EvalError {
    /// The expressions that were being evaluated, the outermost first. One can lead to another
    /// through a var or a group's argument.
    pub within: Vec<String>,
    /// One of them is from a built-in suite, and so is left out.
    pub is_built_in: bool,
    pub obstacle: Obstacle,
    /// Of the values that the failing part reads, not of the whole expression.
    pub provenance: Provenance,
}

impl EvalError {
    pub fn new(obstacle: Obstacle, provenance: Provenance) -> Box<Self> {
        Box::new(Self {
            within: Vec::new(),
            is_built_in: false,
            obstacle,
            provenance,
        })
    }

    pub fn within(mut self: Box<Self>, expression: &str) -> Box<Self> {
        self.within.insert(0, expression.to_owned());
        self
    }

    /// Whether something that it reads is not there, which is what `has` asks.
    pub fn is_absence(&self) -> bool {
        match &self.obstacle {
            Obstacle::Cel(error) => error.is_absence(),
            Obstacle::LeftOut
            | Obstacle::NotKnownYet(_)
            | Obstacle::NoField(_)
            | Obstacle::NullInText(_) => true,
            _ => false,
        }
    }

    /// Whether it shows a defect of the subject: what was observed has the wrong shape, and the
    /// witness's own values had no part in the error.
    pub fn is_the_subjects(&self) -> bool {
        self.provenance == Provenance::OBSERVED
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for expression in &self.within {
            write!(f, "`{expression}`: ")?;
        }
        if self.is_built_in {
            f.write_str("an expression of the built-in suite: ")?;
        }
        self.obstacle.fmt(f)
    }
}

impl std::error::Error for EvalError {}
