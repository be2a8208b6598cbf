//! The ways in which a check does not hold.

use crate::journal::{FailureKind, shorten};
use crate::judge::failure::Cause;
use crate::suite::actions::Wanted;
use crate::suite::rules::Rule;
use crate::suite::template::{EvalError, Obstacle};
use std::fmt;

/// Values are as [`crate::judge::failure::show`] gives them; an absent one is `None`.
#[derive(Debug, thiserror::Error)]
pub enum Miss {
    #[error("result.{field} is not as expected by default")]
    Default {
        rule: Rule,
        field: &'static str,
        wanted: Wanted,
        actual: Option<String>,
    },
    /// A field that should be null says in words what is wrong.
    #[error("{text}")]
    Problem { rule: Rule, text: String },
    #[error("{path} is not as expected")]
    Differs {
        path: String,
        expected: Expected,
        actual: Option<String>,
    },
    #[error("{path} holds keys that must not appear")]
    BannedKeys {
        path: String,
        keys: String,
        found: String,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Expected {
    #[error("{0}")]
    Value(String),
    #[error("a map")]
    Map,
    #[error("a list of {0}")]
    ListOf(usize),
    #[error("a list with some element like {0}")]
    Some(String),
    #[error("a list that is not empty")]
    NotEmpty,
    #[error("exactly {0}")]
    Exactly(String),
    #[error("something that contains {0}")]
    Containing(String),
    #[error("text that matches {0}")]
    Matching(String),
    #[error("a map or a list, and keys to look for")]
    Collection,
    #[error("a map or a list that is not empty, for `$without` to look through")]
    Contents,
}

impl Cause for Miss {
    fn code(&self) -> &str {
        match self {
            Self::Default { rule, .. } | Self::Problem { rule, .. } => rule.name,
            Self::Differs { .. } | Self::BannedKeys { .. } => "expect",
        }
    }

    fn comparison(&self) -> Option<(String, String)> {
        let found = |actual: &Option<String>| {
            (actual.clone()).unwrap_or_else(|| "nothing: the field is missing".to_owned())
        };
        Some(match self {
            Self::Problem { .. } => return None,
            Self::Default { wanted, actual, .. } => {
                let expected = match wanted {
                    Wanted::Zero => "0",
                    Wanted::False => "false",
                    Wanted::True => "true",
                    Wanted::Null => "none",
                    Wanted::Success => "2xx",
                };
                (expected.to_owned(), found(actual))
            }
            Self::Differs {
                expected, actual, ..
            } => (expected.to_string(), found(actual)),
            Self::BannedKeys { keys, found, .. } => {
                (format!("none of {keys} at any depth"), found.clone())
            }
        })
    }

    fn facts(&self) -> Vec<&str> {
        match self {
            Self::Default { field, actual, .. } => {
                [*field].into_iter().chain(actual.as_deref()).collect()
            }
            Self::Problem { .. } => Vec::new(),
            Self::Differs { path, actual, .. } => {
                [&**path].into_iter().chain(actual.as_deref()).collect()
            }
            Self::BannedKeys { path, found, .. } => vec![path, found],
        }
    }
}

/// Each name that an assertion reads, with its value if it has one.
#[derive(Debug, Default)]
pub struct Operands(pub Vec<(String, Option<String>)>);

impl Operands {
    fn facts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(_, value)| value.as_deref())
    }

    fn beside(&self, outcome: &str) -> (String, String) {
        let operands = (self.0.iter())
            .map(|(name, value)| format!("{name} = {}", value.as_deref().unwrap_or("nothing")));
        let operands = operands.collect::<Vec<_>>().join("\n");
        ("true".to_owned(), format!("{outcome}, where {operands}"))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the assertion `{source_text}` does not hold")]
pub struct FalseAssertion {
    pub source_text: String,
    pub operands: Operands,
}

impl Cause for FalseAssertion {
    fn code(&self) -> &str {
        "assert"
    }

    fn comparison(&self) -> Option<(String, String)> {
        Some(self.operands.beside("false"))
    }

    fn facts(&self) -> Vec<&str> {
        self.operands.facts().chain([&*self.source_text]).collect()
    }
}

/// An expression that has no value. That is neither a pass nor a defect that a check saw.
#[derive(Debug)]
pub struct NotEvaluated {
    pub reading: Reading,
    pub error: Box<EvalError>,
}

/// What the expression was for.
#[derive(Debug)]
pub enum Reading {
    Expected,
    Assert(Operands),
    /// The `when` of the claim of this name.
    Claim(String),
    Identity(String),
}

impl fmt::Display for NotEvaluated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = self.error.to_string();
        let error = shorten(&error);
        match &self.reading {
            Reading::Expected | Reading::Assert(_) => write!(f, "cannot evaluate {error}"),
            Reading::Claim(name) => {
                write!(f, "cannot tell whether the reply claims `{name}`: {error}")
            }
            Reading::Identity(key) => write!(f, "cannot read the identity `{key}`: {error}"),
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
        match (&self.reading, &self.error.obstacle) {
            (Reading::Assert(operands), Obstacle::NotBoolean(value)) => {
                Some(operands.beside(&shorten(value)))
            }
            (Reading::Assert(operands), _) => Some(operands.beside("an error")),
            _ => None,
        }
    }

    fn detail(&self) -> Option<String> {
        let is_guardable = matches!(self.reading, Reading::Claim(_)) && self.error.is_absence();
        is_guardable.then(|| {
            "if a reply may lack the field, test for it: `has(a.b) && a.b == ...`".to_owned()
        })
    }

    fn facts(&self) -> Vec<&str> {
        match &self.reading {
            Reading::Assert(operands) => operands.facts().collect(),
            Reading::Claim(name) | Reading::Identity(name) => vec![name],
            Reading::Expected => Vec::new(),
        }
    }

    fn is_the_subjects(&self) -> bool {
        self.error.is_the_subjects()
    }
}
