//! The ways, beside a mismatch and a false assertion, in which a check does not hold.

use super::assertion::Assertion;
use crate::journal::{FailureKind, shorten};
use crate::judge::failure::Cause;
use crate::judge::quoting::{BRIEF, clip};
use crate::suite::cel;
use crate::suite::rules::Rule;
use crate::suite::template::{EvalError, Obstacle};
use std::fmt;

/// A field that should be null, and that says in words what is wrong.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct ReportedProblem {
    pub rule: Rule,
    pub text: String,
}

impl Cause for ReportedProblem {
    fn code(&self) -> &str {
        self.rule.name
    }
}

/// What `$without` found.
#[derive(Debug, thiserror::Error)]
#[error("{} is there, expected none of the keys {}", clip(first, 2 * BRIEF), clip(keys, BRIEF))]
pub struct BannedKeys {
    pub path: String,
    pub first: String,
    pub keys: String,
    pub found: String,
}

impl Cause for BannedKeys {
    fn code(&self) -> &str {
        "expect"
    }

    fn comparison(&self) -> Option<(String, String)> {
        Some((
            format!("none of {} at any depth", self.keys),
            self.found.clone(),
        ))
    }

    fn facts(&self) -> Vec<&str> {
        vec![&self.path, &self.found]
    }
}

/// An expression that has no value. That is neither a pass nor a defect that a check saw.
#[derive(Debug)]
pub struct NotEvaluated {
    pub purpose: Purpose,
    pub error: Box<EvalError>,
}

/// What the expression was for.
#[derive(Debug)]
pub enum Purpose {
    Expected,
    Assert(Assertion),
    /// The `when` of the claim of this name.
    Claim(String),
    Identity(String),
}

impl fmt::Display for NotEvaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = self.error.to_string();
        let error = shorten(&error);
        match &self.purpose {
            Purpose::Expected | Purpose::Assert(_) => match &self.error.obstacle {
                Obstacle::Cel(cel::Error::NoSuchKey(key)) | Obstacle::NoField(key)
                    if self.error.is_built_in && self.error.is_the_subjects() =>
                {
                    write!(
                        f,
                        "the result has no `{}`, expected that field",
                        clip(key, BRIEF)
                    )
                }
                _ if self.error.within.is_empty() && !self.error.is_built_in => {
                    write!(f, "cannot evaluate the check: {error}")
                }
                _ => write!(f, "cannot evaluate {error}"),
            },
            Purpose::Claim(name) => {
                write!(f, "cannot tell whether the reply claims `{name}`: {error}")
            }
            Purpose::Identity(key) => write!(f, "cannot read the identity `{key}`: {error}"),
        }
    }
}

impl Cause for NotEvaluated {
    fn code(&self) -> &str {
        "not-evaluated"
    }

    fn kind(&self) -> FailureKind {
        FailureKind::NotEvaluated
    }

    fn comparison(&self) -> Option<(String, String)> {
        match (&self.purpose, &self.error.obstacle) {
            (Purpose::Assert(assertion), Obstacle::NotBoolean(value)) => {
                Some(assertion.comparison(&shorten(value)))
            }
            (Purpose::Assert(assertion), _) => Some(assertion.comparison("an error")),
            _ => None,
        }
    }

    fn detail(&self) -> Option<String> {
        let is_guardable = matches!(self.purpose, Purpose::Claim(_)) && self.error.is_absence();
        is_guardable.then(|| {
            "if a reply may lack the field, test for it: `has(a.b) && a.b == ...`".to_owned()
        })
    }

    fn is_about(&self, field: &str) -> bool {
        matches!(&self.purpose, Purpose::Assert(assertion) if assertion.reads(field))
    }

    fn facts(&self) -> Vec<&str> {
        match &self.purpose {
            Purpose::Assert(assertion) => assertion.facts(),
            Purpose::Claim(name) | Purpose::Identity(name) => vec![name],
            Purpose::Expected => Vec::new(),
        }
    }

    fn is_the_subjects(&self) -> bool {
        self.error.is_the_subjects()
    }
}
