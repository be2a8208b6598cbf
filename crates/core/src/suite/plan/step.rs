//! One planned step, and its checks.

use super::matcher::Matcher;
use crate::suite::Span;
use crate::suite::actions::{Action, DefaultCheck, ServiceUse, Source};
use crate::suite::cel::Reads;
use crate::suite::model::Turn;
use crate::suite::template::{ELAPSED, Provenance, Scope, Template};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug)]
pub struct Step {
    pub index: usize,
    pub action: Action,
    pub id: Option<String>,
    /// For people: its `name`, or its action and target.
    pub label: String,
    /// Where its action's key stands.
    pub span: Span,
    /// Where its request stands.
    pub request_span: Span,
    /// Where the step begins.
    pub node_span: Span,
    /// The `use` step in the scenario that led here, if this step is in a group.
    pub via: Option<Span>,
    pub turn: Option<Arc<Turn>>,
    pub phase: usize,
    /// The steps of the same phase that must have passed first. All branches of a `parallel` share them.
    pub after: Arc<[usize]>,
    /// The start of its service must have passed too, if that is in another branch.
    pub shared_start: Option<usize>,
    /// The branches of `parallel` that it is in, the outermost first.
    pub branches: Vec<Branch>,
    /// The step that works out the innermost `when` which can leave this one out.
    pub condition: Option<usize>,
    /// If it works out such a `when`, the steps within that.
    pub governs: Option<std::ops::Range<usize>>,
    pub request: Template,
    /// False with `check: false`.
    pub has_defaults: bool,
    pub checks: Vec<Check>,
    /// Shown if a check fails.
    pub hint: Option<Template>,
    pub repeat: Repeat,
    pub timeout: Duration,
    pub claim: Option<Claim>,
    /// The steps whose claims this one proves.
    pub proves: Vec<usize>,
    pub identity: Vec<(String, Template)>,
    /// The earlier step that the request names: `since` for `wire`, `before` for `client`.
    pub earlier: Option<Named>,
    /// The fields of its result that some check is about, its own or a later step's.
    pub checked: Fields,
    /// The fields of its result that anything reads.
    pub read: Fields,
    /// The last step that needs its result.
    pub last_reader: Option<usize>,
    /// A later step waits for output `since` this one.
    pub is_marked: bool,
    /// The services whose exit is expected from its start on, since a `wait` follows.
    pub expects_exit: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Branch {
    /// Numbers the plan's `parallel` steps.
    pub parallel: usize,
    pub number: usize,
}

/// The fields of a result that hold the JSON of its text.
pub const PARSED_FIELDS: [&str; 2] = ["json", "data"];

/// Some of the fields of a result.
#[derive(Debug, Clone, Default)]
pub struct Fields {
    /// The result is used as one value, as in `result == steps.before`.
    pub whole: bool,
    pub named: Vec<&'static str>,
    /// How much is read of `json` or `data`, which are parsed from a text.
    pub(super) parsed: Option<Box<Reads>>,
}

impl Fields {
    pub fn includes(&self, field: &str) -> bool {
        self.whole || self.named.contains(&field)
    }

    /// Unlike [`Self::includes`], not just as part of the whole.
    pub fn names(&self, field: &str) -> bool {
        self.named.contains(&field)
    }

    /// None if nothing reads `json` or `data`.
    pub fn of_parsed(&self) -> Option<&Reads> {
        if self.whole {
            Some(&Reads::Whole)
        } else {
            self.parsed.as_deref()
        }
    }

    /// None stands for the whole result.
    pub(super) fn add(&mut self, action: Action, field: Option<&str>) {
        self.whole |= field.is_none();
        let known = action
            .about()
            .fields
            .iter()
            .chain([&ELAPSED])
            .find(|known| Some(**known) == field);
        self.named
            .extend(known.filter(|known| !self.named.contains(known)));
    }
}

impl Step {
    /// Whether it is sure to have ended before `later` begins.
    pub fn precedes(&self, later: &Self) -> bool {
        self.index < later.index && !self.is_beside(&later.branches)
    }

    /// Whether it runs at the same time as the steps of these branches.
    pub(super) fn is_beside(&self, branches: &[Branch]) -> bool {
        let mut pairs = self.branches.iter().zip(branches);
        pairs.any(|(own, other)| own.parallel == other.parallel && own.number != other.number)
    }

    /// Where the values in its result come from.
    pub(super) fn provenance(&self) -> Provenance {
        match self.action.about().source {
            Source::Subject | Source::Traffic => Provenance::OBSERVED,
            Source::Request => self.request.provenance(),
            Source::Nothing => Provenance::default(),
        }
    }

    /// Makes its result known to later steps.
    pub fn keep(&self, scope: &mut Scope, request: &Value, result: Value) {
        if self.action.about().links.service == Some(ServiceUse::Starts) {
            let service = request.get("service").and_then(Value::as_str);
            scope.set("services", service.unwrap_or_default(), result.clone());
        }
        if let Some(reader) = self.last_reader {
            scope.keep(self.index, result, reader);
        }
    }

    /// Outside `parallel`, every step with a lower index has ended when this one begins.
    pub fn enter(&self, scope: &mut Scope) {
        if self.branches.is_empty() {
            scope.forget_before(self.index);
        }
    }
}

/// What an id stands for: a step, or the steps of a group.
#[derive(Debug, Clone)]
pub struct Named {
    pub first: usize,
    pub result: Template,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Once,
    Until(Duration),
    Holds(Duration),
}

#[derive(Debug)]
pub struct Claim {
    pub name: String,
    pub when: Option<Template>,
}

#[derive(Debug)]
pub enum Check {
    Default(&'static DefaultCheck),
    Expect(Matcher),
    Assert(Template, Span),
    Snapshot(Box<Snapshot>),
}

#[derive(Debug)]
pub struct Snapshot {
    /// From the suite's folder.
    pub file: String,
    /// None if there is no such file.
    pub stored: Option<Arc<str>>,
    pub of: Template,
    pub mask: Vec<String>,
    pub mask_text: Vec<String>,
    /// This run writes it, and so does not check it.
    pub is_updated: bool,
    pub span: Span,
}
