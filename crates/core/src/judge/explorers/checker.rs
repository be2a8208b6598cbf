//! What the judge must know of every explorer: how its history gives findings and coverage.

use crate::evidence::{GraphEdge, UnitCoverage};
use crate::journal::replies::Done;
use crate::journal::{Anomaly, FailureKind, Fault};
use crate::judge::actions::{Judging, Lint, Seen};
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::Action;
use crate::suite::actions::explorer::Explorer;
use crate::suite::plan::Step;
use crate::suite::rules::Rulebook;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

pub trait Checking: Explorer {
    fn checker(request: Self::Request, rules: Rulebook) -> Box<dyn HistoryChecker>;
}

/// Reads one history in order. It takes observations from it, and never a conclusion.
pub trait HistoryChecker {
    /// Takes a record of the explorer's own type, and gives what the generator is told of it.
    fn note(&mut self, record: &Value) -> Result<Vec<String>, Departure>;

    /// Takes an action, and gives the kinds of finding that it shows, which the generator is told.
    ///
    /// `broken` has the rules that the service broke meanwhile. Those that are left in it fail the step.
    fn observe(
        &mut self,
        action: Observation<'_>,
        broken: &mut Vec<Anomaly>,
    ) -> Result<Vec<String>, Departure>;

    /// `why_left` gives the reason for a target that was not tried, where the checker knows none.
    fn conclude(self: Box<Self>, why_left: &dyn Fn(&str) -> &'static str) -> Conclusion;
}

/// An action that the generator performed.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub action: Action,
    pub request: &'a Value,
    /// With the fields that a step's `result` has.
    pub result: Result<&'a Value, &'a Fault>,
}

#[derive(Debug, Default)]
pub struct Conclusion {
    /// One for each name.
    pub findings: Vec<Finding>,
    /// A defect that has no name of its own. It fails the step.
    pub failure: Option<Failure>,
    pub coverage: Vec<UnitCoverage>,
    /// The findings that were looked for one by one, and are not there.
    pub cleared: BTreeSet<String>,
    /// Each target that is known, and whether it was tried.
    pub targets: BTreeMap<String, bool>,
    /// Why the history would show nothing, even if it had no finding.
    pub shortfall: Option<String>,
    /// How many trials could not be judged, since redaction hid what they sent.
    pub unverifiable: u64,
}

/// One defect of the subject.
#[derive(Debug, thiserror::Error)]
#[error("[{name}] {summary}")]
pub struct Finding {
    /// `KIND:TARGET`. Users waive it by this, so the same defect always gets the same name.
    pub name: String,
    pub summary: String,
    /// What was seen. It gives the failure its code.
    pub cause: Box<dyn Cause>,
    /// The shortest steps or commands that show it.
    pub reproduction: String,
    /// It fails the lane only if `fatal` names it.
    pub only_warns: bool,
    pub graph: Vec<GraphEdge>,
}

impl Cause for Finding {
    fn code(&self) -> &str {
        self.cause.code()
    }

    fn kind(&self) -> FailureKind {
        self.cause.kind()
    }

    fn detail(&self) -> Option<String> {
        let seen = self.cause.to_string();
        let (seen, steps) = (seen.trim_end(), &self.reproduction);
        Some(format!("{seen}\nTo see it again:\n{steps}"))
    }

    fn finding(&self) -> Option<&str> {
        Some(&self.name)
    }
}

/// The step itself has nothing to check: its history is judged just before its attempt.
impl<E: Checking> Judging for E {
    const LINTS: &'static [Lint] = &[];

    fn result(_: Seen<'_>, _: Done, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({}))
    }

    fn checks_itself(_: &Step) -> bool {
        true
    }
}
