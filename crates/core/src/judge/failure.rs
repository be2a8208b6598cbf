//! A failure is a code and its facts. Its words are made when it is shown, and `audit` does not
//! compare them, so they can be improved in any release.

use crate::evidence::Words;
use crate::journal::{FailureKind, excerpt};
use crate::suite::model::Turn;
use crate::suite::{Place, Span};
use serde_json::Value;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

const SHOWN: usize = 600;

/// A value as a failure quotes it.
pub fn show(value: &Value) -> String {
    excerpt(&value.to_string(), SHOWN)
}

/// What went wrong. `Display` gives the first line.
pub trait Cause: fmt::Display + fmt::Debug + Send + Sync + 'static {
    /// Stands in stored files and in a witness's `because`, so it never changes.
    /// docs/troubleshooting.md lists them.
    fn code(&self) -> &str;

    fn kind(&self) -> FailureKind {
        FailureKind::Assertion
    }

    /// What was expected, and what was there.
    fn comparison(&self) -> Option<(String, String)> {
        None
    }

    fn detail(&self) -> Option<String> {
        None
    }

    /// What any wording of it must quote: the names and values that tell it from another failure
    /// with the same code.
    fn facts(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Its name, if it is an explorer's finding.
    fn finding(&self) -> Option<&str> {
        None
    }

    /// For a cause of the kind `NotEvaluated`: whether the subject's reply is to blame.
    fn is_the_subjects(&self) -> bool {
        false
    }
}

/// A cause, and where in the lane it was met. It is boxed, since it is the error of every check.
#[derive(Debug)]
pub struct Failure(Box<Circumstances>);

#[derive(Debug)]
pub struct Circumstances {
    pub cause: Box<dyn Cause>,
    /// The cause's kind, as the lane's edition has it.
    pub kind: FailureKind,
    /// The scenario, or `setup`; none for a failure of the lane as a whole.
    pub scenario: Option<String>,
    /// The step's label.
    pub step: Option<String>,
    /// For how long `until` tried.
    pub waited: Option<Duration>,
    /// More of the result, such as the end of a command's output.
    pub context: Option<String>,
    /// The step's `hint`.
    pub hint: Option<String>,
    /// The move of a tour or walk.
    pub turn: Option<Arc<Turn>>,
    /// The check or step, then the `use` that led to it.
    pub spans: Vec<Span>,
    /// The same, once the lane is concluded.
    pub places: Vec<Place>,
}

impl<C: Cause> From<C> for Failure {
    fn from(cause: C) -> Self {
        Self(Box::new(Circumstances {
            kind: cause.kind(),
            cause: Box::new(cause),
            scenario: None,
            step: None,
            waited: None,
            context: None,
            hint: None,
            turn: None,
            spans: Vec::new(),
            places: Vec::new(),
        }))
    }
}

impl std::ops::Deref for Failure {
    type Target = Circumstances;

    fn deref(&self) -> &Circumstances {
        &self.0
    }
}

impl std::ops::DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut Circumstances {
        &mut self.0
    }
}

impl Failure {
    /// Points it at a check, unless it points at a part of that check already.
    pub fn at(mut self, span: Span) -> Self {
        if self.spans.is_empty() {
            self.spans.push(span);
        }
        self
    }

    pub fn message(&self) -> String {
        match self.waited {
            Some(limit) => format!(
                "after {}, {}",
                humantime::format_duration(limit),
                self.cause
            ),
            None => self.cause.to_string(),
        }
    }

    pub fn detail(&self) -> Option<String> {
        let own = self.cause.detail().or_else(|| self.context.clone());
        let parts = own
            .into_iter()
            .chain(self.hint.clone())
            .chain(self.turn.as_ref().map(ToString::to_string));
        parts.reduce(|own, turn| format!("{own}\n{turn}"))
    }

    /// Everything that it says, on lines of its own.
    pub fn text(&self) -> String {
        let (expected, actual) = self.cause.comparison().unzip();
        Words {
            message: &self.message(),
            expected: expected.as_deref(),
            actual: actual.as_deref(),
            detail: self.detail().as_deref(),
        }
        .to_string()
    }

    /// Its scenario and its first line.
    pub fn headline(&self) -> String {
        let message = self.message();
        let line = message.lines().next().unwrap_or("");
        match &self.scenario {
            Some(scenario) => format!("{scenario}: {line}"),
            None => line.to_owned(),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.kind, &self.scenario, &self.step, &self.spans)
            == (other.kind, &other.scenario, &other.step, &other.spans)
            && self.text() == other.text()
    }
}
