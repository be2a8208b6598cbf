//! A failure is a code and its facts. Its words are made when it is shown, and `audit` does not
//! compare them, so they can be improved in any release.

use super::quoting::{BRIEF, FULL, clip};
use crate::evidence::Words;
use crate::journal::{FailureKind, excerpt};
use crate::suite::actions::Action;
use crate::suite::model::Turn;
use crate::suite::{Place, Span};
use serde_json::Value;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The start of a value, as every edition has quoted it.
pub fn show(value: &Value) -> String {
    excerpt(&value.to_string(), FULL)
}

/// What went wrong. `Display` gives the first line, which names the thing, what was found and what
/// was wanted.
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

    /// Whether it shows this field of the result itself.
    fn is_about(&self, _field: &str) -> bool {
        false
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
    /// The line that shows the step's request.
    pub sent: Option<String>,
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
            sent: None,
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

    pub fn map_cause<C: Cause>(mut self, wrap: impl FnOnce(Box<dyn Cause>) -> C) -> Self {
        self.0.cause = Box::new(wrap(self.0.cause));
        self
    }

    /// Its first line makes sense alone. A step's name says what should have been, so it comes last.
    pub fn message(&self) -> String {
        let waited =
            (self.waited).map(|limit| format!("after {}, ", humantime::format_duration(limit)));
        let mut message = waited.unwrap_or_default() + &self.cause.to_string();
        let line = message
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end_matches(':');
        // A step with no name has its action and target as its label, which may add nothing.
        let adds = |label: &&str| match label.split_once(' ') {
            Some((action, target)) => action != "value" && !line.contains(&format!("`{target}`")),
            None => Action::ALL.iter().all(|action| action.name() != *label),
        };
        if let Some(label) = self.step.as_deref().filter(adds) {
            message.insert_str(
                line.len(),
                &format!(" (failed step: {})", clip(label, 2 * BRIEF)),
            );
        }
        message
    }

    pub fn detail(&self) -> Option<String> {
        self.detail_after(self.sent.clone())
    }

    fn detail_after(&self, first: Option<String>) -> Option<String> {
        let turn = self.turn.as_ref().map(ToString::to_string);
        let parts = [
            first,
            self.cause.detail(),
            self.context.clone(),
            self.hint.clone(),
            turn,
        ];
        (parts.into_iter().flatten()).reduce(|above, part| format!("{above}\n{part}"))
    }

    /// All that it says of the result. The request is left out, since a witness's `because` that
    /// quoted it would match any failure of the step.
    pub fn text(&self) -> String {
        let (expected, actual) = self.cause.comparison().unzip();
        Words {
            message: &self.message(),
            expected: expected.as_deref(),
            actual: actual.as_deref(),
            detail: self.detail_after(None).as_deref(),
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
