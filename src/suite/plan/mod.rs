//! The plan: one lane as a fixed list of steps, made before anything starts and again in `audit`.

mod action;
mod checks;
mod lanes;
mod links;
mod names;
mod steps;
mod top;

pub use checks::{Check, Matcher, Pattern};
pub use lanes::Lane;

use super::Span;
use super::actions::Action;
use super::schema::{Probe, RecorderSpec};
use super::template::Template;
use super::version::Range;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const MAX_STEPS: usize = 200_000;

/// What a plan depends on, beside the suite.
#[derive(Debug, Clone, Copy)]
pub struct Inputs<'a> {
    pub vars: &'a Map<String, Value>,
    pub matrix: &'a Map<String, Value>,
    /// `linux`, `macos` or `windows`.
    pub os: &'a str,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// `setup`, each scenario, and the closing look at the subject.
    pub phases: Vec<Phase>,
    pub independent: bool,
    pub requires: Vec<Requirement>,
    /// The hints of the `needs` that these vars leave unmet. Such a plan can be shown, but not run.
    pub unmet: Vec<String>,
    /// The secrets that the lane's expressions read.
    pub secrets: BTreeSet<String>,
    pub ports: BTreeSet<String>,
    pub recorders: BTreeMap<String, RecorderSpec>,
    pub waive: BTreeMap<String, String>,
    pub fatal: BTreeSet<String>,
    pub witnesses: Vec<Witness>,
}

impl Plan {
    pub fn scenarios(&self) -> impl Iterator<Item = &Phase> {
        self.phases.iter().filter(|phase| phase.is_scenario)
    }

    /// What the vars lack, as in `needs --set url=URL`.
    pub fn lack(&self) -> Option<String> {
        (!self.unmet.is_empty()).then(|| format!("needs {}", self.unmet.join("; and ")))
    }
}

#[derive(Debug)]
pub struct Phase {
    pub name: String,
    pub is_scenario: bool,
    pub flow: Vec<Flow>,
    pub steps: std::ops::Range<usize>,
}

#[derive(Debug)]
pub enum Flow {
    Step(usize),
    Parallel(Vec<Vec<Flow>>),
}

#[derive(Debug)]
pub struct Step {
    pub index: usize,
    pub action: &'static Action,
    pub id: Option<String>,
    /// For people: its `name`, or its action and target.
    pub label: String,
    pub span: Span,
    /// The `use` step in the scenario that led here, if this step is in a group.
    pub via: Option<Span>,
    pub phase: usize,
    /// The steps of the same phase that must have passed first.
    pub after: Vec<usize>,
    pub request: Template,
    pub checks: Vec<Check>,
    pub repeat: Repeat,
    pub timeout: Duration,
    pub claim: Option<Claim>,
    /// The steps whose claims this one proves.
    pub proves: Vec<usize>,
    pub identity: Vec<(String, Template)>,
    /// The earlier step that the request names: `since` for `wire`, `before` for `client`.
    pub earlier: Option<Named>,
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

#[derive(Debug, Clone)]
pub struct Requirement {
    pub name: String,
    pub range: Option<Range>,
    pub probe: Probe,
    pub optional: bool,
}

impl Requirement {
    /// A tool that is only looked for has its version recorded by the driver that runs it.
    pub fn is_only_looked_for(&self) -> bool {
        self.probe.args.as_ref().is_some_and(Vec::is_empty)
    }
}

#[derive(Debug, Clone)]
pub struct Witness {
    pub name: String,
    pub set: Map<String, Value>,
    pub fails: String,
    pub because: Option<String>,
    pub by_crash: bool,
}

impl Witness {
    /// The lane's vars, with this witness's changes.
    pub fn vars(&self, lane: &Map<String, Value>) -> Map<String, Value> {
        lane.iter()
            .chain(&self.set)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }
}
