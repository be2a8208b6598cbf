//! A plan as a whole, and what it is made from.

use super::step::Step;
use crate::evidence::Covered;
use crate::journal::{Paths, PlanOptions};
use crate::suite::Span;
use crate::suite::actions::wire::RecorderSpec;
use crate::suite::cel::Program;
use crate::suite::probe::Probe;
use crate::suite::rules::{Kind, Rulebook};
use crate::suite::version::Range;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range as Indices;
use std::sync::Arc;

/// What a plan depends on, beside the suite.
#[derive(Debug, Clone, Copy)]
pub struct Inputs<'a> {
    pub vars: &'a Map<String, Value>,
    pub matrix: &'a Map<String, Value>,
    /// `linux`, `macos` or `windows`.
    pub os: &'a str,
    pub rules: Rulebook,
    pub options: &'a PlanOptions,
    /// The witness whose changes are in `vars`.
    pub witness: Option<&'a Witness>,
}

impl<'a> Inputs<'a> {
    /// For a lane's own run, under today's rules.
    pub fn new(vars: &'a Map<String, Value>, matrix: &'a Map<String, Value>, os: &'a str) -> Self {
        Self {
            vars,
            matrix,
            os,
            rules: Rulebook::TODAY,
            options: &PlanOptions::NONE,
            witness: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    pub rules: Rulebook,
    pub steps: Vec<Step>,
    /// `setup`, each scenario with its teardown, the closing look at the subject, and the teardown.
    pub phases: Vec<Phase>,
    /// With `isolate: scenario`, the phases of each scenario; else none.
    pub parts: Vec<IsolatedPart>,
    pub independent: bool,
    pub requires: Vec<Requirement>,
    /// The hints of the `needs` that these vars leave unmet. Such a plan can be shown, but not run.
    pub unmet: Vec<String>,
    /// The secrets that the lane's expressions read.
    pub secrets: BTreeSet<String>,
    /// Redaction has changed a file of the suite.
    pub has_placeholder: bool,
    pub ports: BTreeSet<String>,
    pub recorders: BTreeMap<String, RecorderSpec>,
    /// The kinds of path that the suite asks for.
    pub paths: Vec<Paths>,
    pub caches: BTreeSet<String>,
    /// The reason for each rule and scenario that is waived.
    pub waive: BTreeMap<String, String>,
    pub fatal: BTreeSet<String>,
    pub varies: Vec<String>,
    pub witnesses: Vec<Witness>,
    /// Each tour and walk.
    pub covered: Vec<Covered>,
    /// Each distinct expression, where it first stands. Most are folded away and in no step.
    pub expressions: Vec<(Arc<Program>, Span)>,
    /// Each `each` that is empty, on a step that has or holds checks.
    pub dropped_checks: Vec<Span>,
}

impl Plan {
    /// What a broken rule costs here, before waivers; none if this plan's edition lacks the rule.
    pub fn kind_of(&self, rule: &str) -> Option<Kind> {
        let kind = self.rules.kind(rule)?;
        Some(if self.fatal.contains(rule) {
            Kind::Fatal
        } else {
            kind
        })
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &Phase> {
        self.phases.iter().filter(|phase| phase.is_scenario())
    }

    /// Whether `step` has passed in each lane that passes and in which `other` counts. Only then can
    /// `other` lean on it.
    pub fn counts_for(&self, step: &Step, other: &Step) -> bool {
        (step.phase == other.phase || self.phases[step.phase].is_binding())
            && (step.condition.is_none() || step.condition == other.condition)
    }

    /// Whether `--only` lets this phase run. Those around an isolated scenario run with it.
    pub fn is_chosen(&self, phase: usize, only: &[String]) -> bool {
        let phase = &self.phases[self.phases[phase]
            .part
            .map_or(phase, |part| self.parts[part].scenario)];
        let matches = |glob: &String| self.selects(phase, glob);
        !phase.is_scenario() || only.is_empty() || only.iter().any(matches)
    }

    /// What the vars lack, as in `needs --set url=URL`.
    pub fn lack(&self) -> Option<String> {
        (!self.unmet.is_empty()).then(|| format!("needs {}", self.unmet.join("; and ")))
    }
}

/// An isolated scenario with its own `setup` and teardown. It shares nothing with the other parts.
#[derive(Debug)]
pub struct IsolatedPart {
    pub phases: Indices<usize>,
    pub scenario: usize,
}

/// What a scenario says of the requirement that it checks.
#[derive(Debug, Clone, Default)]
pub struct Basis {
    pub level: Option<crate::journal::Level>,
    pub spec: Option<String>,
    pub fix: Option<String>,
}

impl Phase {
    /// Whether the lane can pass although this fails.
    pub fn may_fail(&self) -> bool {
        self.is_waived || self.only_warns
    }

    /// Whether a lane that passes has passed all of this. Only then can another phase lean on it.
    pub fn is_binding(&self) -> bool {
        !self.may_fail() && !self.has_condition
    }
}

#[derive(Debug)]
pub struct Phase {
    pub name: String,
    /// Where a scenario's name stands.
    pub span: Span,
    pub role: Role,
    /// Its place among the plan's `parts`.
    pub part: Option<usize>,
    /// Whether it is a known failure, or the teardown of one.
    pub is_waived: bool,
    /// Whether its `level` makes a failure a warning; also in its teardown.
    pub only_warns: bool,
    pub basis: Basis,
    /// The steps of earlier phases without which it cannot run.
    pub needs: BTreeSet<usize>,
    /// Its first step works out its `when`. If that is false, the others are left out.
    pub has_condition: bool,
    pub flow: Vec<Flow>,
    pub steps: Indices<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `setup`, or the closing look at the subject.
    Frame,
    Scenario,
    /// One entry of a `teardown`: of the scenario with this index, or of the lane.
    Teardown(Option<usize>),
}

impl Phase {
    pub fn is_scenario(&self) -> bool {
        self.role == Role::Scenario
    }

    pub fn is_teardown(&self) -> bool {
        matches!(self.role, Role::Teardown(_))
    }
}

#[derive(Debug)]
pub enum Flow {
    Step(usize),
    Parallel(Vec<Vec<Flow>>),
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
    /// It names a finding, and not a scenario.
    pub fails_by_finding: bool,
    pub because: Option<String>,
    pub by_crash: bool,
    /// The only scenarios that its run has beside `fails`; none for all.
    pub after: Option<Vec<String>>,
}

impl Witness {
    pub fn runs(&self, scenario: &str) -> bool {
        self.fails == scenario
            || self
                .after
                .as_ref()
                .is_none_or(|names| names.iter().any(|name| name == scenario))
    }

    /// The lane's vars, with this witness's changes.
    pub fn vars(&self, lane: &Map<String, Value>) -> Map<String, Value> {
        lane.iter()
            .chain(&self.set)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }
}
