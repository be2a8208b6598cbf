//! What the judge knows so far, and what the engine may ask of it.

use super::anomalies::Anomalies;
use super::causes::{Departure, OffPlan};
use super::domains::Domains;
use super::failure::Failure;
use super::identity::Identity;
use super::lints::can_fail;
use super::parts::EarlierParts;
use super::verdict::{Counts, ScenarioVerdict};
use crate::journal::{Anomaly, Begin, End, FailureKind, ScenarioStatus, Tool};
use crate::suite::plan::{Plan, Role, Step};
use crate::suite::rules;
use crate::suite::template::Scope;
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Enough to show what went wrong, however much a subject floods.
const KEPT_FAILURES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Waiting,
    /// Entered, and due another attempt.
    Running,
    Passed,
    Failed,
    /// A `when` around it was false.
    LeftOut,
}

impl Progress {
    /// Whether the steps after it may go on.
    pub fn lets_go_on(self) -> bool {
        matches!(self, Self::Passed | Self::LeftOut)
    }
}

#[derive(Debug, Default)]
pub(super) struct StepState {
    pub progress: Progress,
    /// When the first attempt began and ended.
    pub first: Option<(u64, u64)>,
    pub claimed: bool,
    /// Why `until` wants another attempt.
    pub last_miss: Option<Failure>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct PhaseState {
    /// When its first step was entered, and its latest attempt ended.
    pub span_ms: Option<(u64, u64)>,
    pub passed_steps: usize,
    pub steps_left_out: usize,
    pub failed: bool,
    /// The step that failed, as the suite says that it does or may, and how.
    pub excused: Option<(usize, FailureKind)>,
    /// The services whose exit it has answered for.
    pub exits: BTreeSet<String>,
    /// Its `when` was false.
    pub is_left_out: bool,
    pub untried: Option<String>,
}

pub struct Judge {
    pub(super) plan: Arc<Plan>,
    pub(super) scope: Scope,
    pub(super) begin: Option<Begin>,
    pub(super) next_seq: u64,
    pub(super) now_ms: u64,
    pub(super) end: Option<End>,
    pub(super) steps: Vec<StepState>,
    pub(super) phases: Vec<PhaseState>,
    /// The phase of the latest step to be entered.
    pub(super) phase: usize,
    pub(super) failures: Vec<Failure>,
    /// How many failures were waived, or only warned of.
    pub(super) known_failures: usize,
    pub(super) anomalies: Anomalies,
    /// The lasting faults of services that so far have only been warned of.
    pub(super) lasting: Vec<Anomaly>,
    pub(super) domains: Domains,
    pub(super) parts: EarlierParts,
    pub(super) tools: BTreeMap<String, Tool>,
    pub(super) identity: Identity,
    pub(super) counts: Counts,
    pub(super) results: Vec<(usize, Box<RawValue>)>,
    /// Their size.
    pub(super) result_bytes: usize,
    /// What `--update-snapshots` is to write: each file and its text.
    pub(super) snapshots: Vec<(String, String)>,
    /// The latest list of several steps that had all passed. Each branch of a `parallel` asks again.
    joined: RefCell<Arc<[usize]>>,
}

impl Judge {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self {
            scope: Scope::default(),
            begin: None,
            next_seq: 0,
            now_ms: 0,
            end: None,
            steps: plan.steps.iter().map(|_| StepState::default()).collect(),
            phases: vec![PhaseState::default(); plan.phases.len()],
            phase: 0,
            failures: Vec::new(),
            known_failures: 0,
            anomalies: Anomalies::new(&plan),
            lasting: Vec::new(),
            domains: Domains::default(),
            parts: EarlierParts::default(),
            tools: BTreeMap::new(),
            identity: Identity::default(),
            counts: Counts::default(),
            results: Vec::new(),
            result_bytes: 0,
            snapshots: Vec::new(),
            joined: RefCell::default(),
            plan,
        }
    }

    pub(super) fn reject(&mut self, departure: Departure) {
        self.fail(None, OffPlan(departure).into());
    }

    pub(super) fn fail(&mut self, step: Option<usize>, mut failure: Failure) {
        if failure.kind == FailureKind::NotEvaluated && !self.plan.rules.has(rules::NOT_EVALUATED) {
            failure.kind = FailureKind::Assertion;
        }
        let plan = self.plan.clone();
        if let Some(step) = step.map(|index| &plan.steps[index]) {
            self.steps[step.index].progress = Progress::Failed;
            failure = self.place(step, failure);
            if self.plan.phases[step.phase].may_fail() && is_the_subjects(&failure) {
                return self.excuse(step.index, &failure);
            }
            self.phases[step.phase].failed = true;
        } else if let Some(part) = self.part().filter(|_| failure.kind != FailureKind::Journal) {
            // Nothing else ran in an isolated scenario's folder or on its services.
            let scenario = part.scenario;
            failure.scenario = Some(plan.phases[scenario].name.clone());
            self.phases[scenario].failed = true;
        }
        let is_repeated = || {
            self.failures
                .last()
                .is_some_and(|last| last.is_same_as(&failure))
        };
        if (step.is_some() || self.failures.len() < KEPT_FAILURES) && !is_repeated() {
            self.failures.push(failure);
        }
    }

    /// Notes the failure of a step in a known failure, or in a scenario that only warns.
    fn excuse(&mut self, step: usize, failure: &Failure) {
        let step = &self.plan.steps[step];
        let phase = &self.plan.phases[step.phase];
        let scenario = match phase.role {
            Role::Teardown(Some(scenario)) => &self.plan.phases[scenario],
            _ => phase,
        };
        let anomaly = match self.plan.rules.has(rules::SCENARIO_FIELD) {
            true => Anomaly::of_scenario(&scenario.name, &step.label, failure.text()),
            false => Anomaly::new(&scenario.name, failure.text()).at(&step.label),
        };
        match phase.is_waived {
            true => self.anomalies.excuse(anomaly),
            false => self.anomalies.warn(anomaly),
        }
        self.phases[step.phase].excused = Some((step.index, failure.kind));
        self.known_failures += 1;
    }

    pub(super) fn place(&self, step: &Step, failure: Failure) -> Failure {
        let mut failure = failure.at(step.span);
        failure.scenario = Some(self.plan.phases[step.phase].name.clone());
        failure.step = Some(step.label.clone());
        failure.spans.extend(step.via);
        failure.turn.clone_from(&step.turn);
        // A crash or a broken rule comes with no result.
        failure.hint = failure
            .hint
            .take()
            .or_else(|| super::actions::hint(step, &self.scope, None));
        failure
    }

    pub fn begin(&self) -> Option<&Begin> {
        self.begin.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn step(&self, index: usize) -> Option<&Step> {
        self.plan.steps.get(index)
    }

    pub(super) fn only(&self) -> &[String] {
        self.begin.as_ref().map_or(&[], |begin| &begin.only)
    }

    pub fn progress(&self, step: usize) -> Progress {
        self.steps
            .get(step)
            .map_or(Progress::Failed, |state| state.progress)
    }

    /// Whether all that the step waits for has passed.
    pub fn is_due(&self, step: &Step) -> bool {
        let has_passed = |before: &usize| self.progress(*before).lets_go_on();
        let is_joined =
            Arc::ptr_eq(&self.joined.borrow(), &step.after) || step.after.iter().all(has_passed);
        if is_joined && step.after.len() > 1 {
            self.joined.replace(step.after.clone());
        }
        is_joined
            && step.shared_start.iter().all(has_passed)
            && !self.phases[step.phase].is_left_out
    }

    /// Whether the phase needs a step that has not passed, after a failure.
    pub(super) fn is_blocked(&self, phase: usize) -> bool {
        // A scenario that does not apply has left its service as it was, and its readers have a `when`.
        let is_spared = |step: &Step| self.phases[step.phase].is_left_out;
        let is_lacking =
            |&step: &usize| !self.progress(step).lets_go_on() && !is_spared(&self.plan.steps[step]);
        let mut needs = self.plan.phases[phase].needs.iter();
        self.failure_count() > 0 && needs.any(is_lacking)
    }

    /// Whether the lane should run this phase, now that those before it have ended.
    pub fn is_wanted(&self, phase: usize) -> bool {
        (self.plan.phases[phase].is_teardown() || self.may_go_on())
            && self.is_selected(phase)
            && !self.is_blocked(phase)
    }

    /// The phases after the latest that has begun.
    pub fn phases_left(&self) -> std::ops::Range<usize> {
        self.phase + 1..self.own_phases().end
    }

    /// Whether `--only` lets the phase run. A scenario's teardown runs if that scenario began.
    pub(super) fn is_selected(&self, phase: usize) -> bool {
        if let Role::Teardown(Some(scenario)) = self.plan.phases[phase].role {
            return self.phases[scenario].span_ms.is_some() && !self.phases[scenario].is_left_out;
        }
        self.plan.is_chosen(phase, self.only())
    }

    pub fn phase_status(&self, phase: usize) -> ScenarioStatus {
        match &self.phases[phase] {
            state if state.failed => ScenarioStatus::Failed,
            state if state.excused.is_some() => match self.plan.phases[phase].is_waived {
                true => ScenarioStatus::Waived,
                false => ScenarioStatus::Warned,
            },
            state if state.is_left_out => ScenarioStatus::NotApplicable,
            state
                if state.passed_steps + state.steps_left_out
                    < self.plan.phases[phase].steps.len() =>
            {
                ScenarioStatus::NotRun
            }
            state if state.steps_left_out > 0 && self.has_checked_nothing(phase) => {
                ScenarioStatus::NotApplicable
            }
            _ => ScenarioStatus::Passed,
        }
    }

    fn has_checked_nothing(&self, phase: usize) -> bool {
        let has_checked = |step: &Step| {
            self.progress(step.index) == Progress::Passed && can_fail(&self.plan, step)
        };
        let phase = &self.plan.phases[phase];
        phase.is_scenario() && !self.plan.steps[phase.steps.clone()].iter().any(has_checked)
    }

    pub fn scenario(&self, phase: usize) -> ScenarioVerdict {
        let (start, end) = self.phases[phase].span_ms.unwrap_or_default();
        let name = self.plan.phases[phase].name.clone();
        ScenarioVerdict {
            name,
            level: self.plan.phases[phase].basis.level,
            status: self.phase_status(phase),
            untried: self.phases[phase].untried.clone(),
            elapsed_ms: end.saturating_sub(start),
        }
    }

    /// Whether the lane should go on to another phase.
    fn may_go_on(&self) -> bool {
        self.failures.is_empty() || (self.plan.independent && !self.has_failed_setup())
    }

    pub fn has_failed_setup(&self) -> bool {
        (self.phases.get(self.own_phases().start)).is_some_and(|setup| setup.failed)
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// With those that are waived.
    pub fn failure_count(&self) -> usize {
        self.failures.len() + self.known_failures
    }

    /// What expressions can read by now, redacted.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }
}

/// A waiver excuses what the subject did, not a slip of the suite or a machine that cannot run it.
fn is_the_subjects(failure: &Failure) -> bool {
    match failure.kind {
        FailureKind::Assertion | FailureKind::Rule | FailureKind::Broke | FailureKind::TimedOut => {
            true
        }
        FailureKind::NotEvaluated => failure.cause.is_the_subjects(),
        FailureKind::CouldNotRun | FailureKind::Invalid | FailureKind::Journal => false,
    }
}
