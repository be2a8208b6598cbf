//! The judge: plan and journal in, verdicts out. It does no I/O and reads no clock, so the run and
//! a later audit reach the same verdict. Whatever the journal does not show did not pass.

mod assess;
mod attempts;
pub mod checks;
pub mod client;
mod conclude;
mod findings;
mod identity;
pub mod mcp;
mod verdict;
mod wire;

pub use conclude::catches;
pub use verdict::*;
pub use wire::refuse_uncontrolled;

use crate::journal::{Anomaly, Begin, End, Entry, Event, Tool, Traffic};
use crate::suite::plan::Plan;
use crate::suite::rules::Level;
use crate::suite::template::{Scope, stringify};
use findings::Findings;
use serde_json::{Value, json};
use std::collections::BTreeMap;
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
}

#[derive(Debug, Clone, Default)]
struct StepState {
    progress: Progress,
    /// How much traffic the journal held when the step was entered.
    traffic_before: Option<usize>,
    /// When the first attempt began and ended.
    first: Option<(u64, u64)>,
    claimed: bool,
}

#[derive(Debug, Clone, Default)]
struct PhaseState {
    /// When its first step was entered, and its latest attempt ended.
    span_ms: Option<(u64, u64)>,
    passed_steps: usize,
    failed: bool,
}

pub struct Judge {
    plan: Arc<Plan>,
    scope: Scope,
    begin: Option<Begin>,
    next_seq: u64,
    now_ms: u64,
    end: Option<End>,
    steps: Vec<StepState>,
    phases: Vec<PhaseState>,
    /// The phase of the latest step to be entered.
    phase: usize,
    failures: Vec<Failure>,
    findings: Findings,
    traffic: Vec<Traffic>,
    /// Each recorder's actors that no step has been pointed at, with the port to look for.
    unused_endpoints: Vec<((String, String), String)>,
    mcp: mcp::Mcp,
    tools: BTreeMap<String, Tool>,
    subject: Option<Value>,
    identity: identity::Identity,
    metrics: Metrics,
    results: Vec<StepResult>,
}

impl Judge {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self {
            scope: Scope::default(),
            begin: None,
            next_seq: 0,
            now_ms: 0,
            end: None,
            steps: vec![StepState::default(); plan.steps.len()],
            phases: vec![PhaseState::default(); plan.phases.len()],
            phase: 0,
            failures: Vec::new(),
            findings: Findings::new(&plan),
            traffic: Vec::new(),
            unused_endpoints: Vec::new(),
            mcp: mcp::Mcp::default(),
            tools: BTreeMap::new(),
            subject: None,
            identity: identity::Identity::default(),
            metrics: Metrics::default(),
            results: Vec::new(),
            plan,
        }
    }

    /// Takes the journal's next entry.
    pub fn observe(&mut self, entry: Entry) {
        let is_begin = matches!(entry.event, Event::Begin(_));
        if entry.seq != self.next_seq
            || entry.ms < self.now_ms
            || self.end.is_some()
            || is_begin != (entry.seq == 0)
        {
            self.reject(format!(
                "entry {} is out of order, or one before it is missing",
                entry.seq
            ));
        }
        (self.next_seq, self.now_ms) = (entry.seq.saturating_add(1), entry.ms);
        match entry.event {
            Event::Begin(begin) => self.open(*begin),
            Event::Tool(tool) => {
                self.scope.set("tools", &tool.name, json!(tool));
                self.tools.insert(tool.name.clone(), tool);
            }
            Event::Enter { step } => self.enter(step),
            Event::Attempt(attempt) => self.attempt(attempt),
            Event::Anomaly(anomaly) => self.find(vec![anomaly]),
            Event::Note(note) => {
                let plan = &self.plan;
                let found = self
                    .mcp
                    .note(&note, &|rule| findings::level(plan, rule) != Level::Off);
                self.find(found);
            }
            Event::Wire(traffic) => self.traffic.push(traffic),
            Event::End(end) => self.end = Some(end),
        }
    }

    fn open(&mut self, begin: Begin) {
        self.scope.context = begin.context.clone();
        self.begin = Some(begin);
        for (recorder, spec) in &self.plan.recorders {
            for actor in &spec.actors {
                let endpoint = self
                    .scope
                    .context
                    .get("recorders")
                    .map_or(&Value::Null, |all| &all[recorder][actor]["port"]);
                self.unused_endpoints.push((
                    (recorder.clone(), actor.clone()),
                    stringify(endpoint).into_owned(),
                ));
            }
        }
    }

    fn enter(&mut self, index: usize) {
        let plan = self.plan.clone();
        let Some(step) = plan.steps.get(index) else {
            return self.reject(format!("step {index} is not in the plan"));
        };
        let is_due = step
            .after
            .iter()
            .all(|&before| self.steps[before].progress == Progress::Passed);
        let is_settled = |phase: usize| {
            self.phase_status(phase) != ScenarioStatus::NotRun || !self.is_selected(phase)
        };
        let is_next = step.phase >= self.phase && (self.phase..step.phase).all(is_settled);
        if self.steps[index].progress != Progress::Waiting || !is_due || !is_next {
            return self.reject(format!("step {index} ({}) begins out of turn", step.label));
        }
        self.phase = step.phase;
        self.phases[step.phase]
            .span_ms
            .get_or_insert((self.now_ms, self.now_ms));
        self.steps[index] = StepState {
            progress: Progress::Running,
            traffic_before: Some(self.traffic.len()),
            ..StepState::default()
        };
    }

    /// An anomaly counts against the scenario that is under way, else against the lane.
    fn find(&mut self, anomalies: Vec<Anomaly>) {
        for anomaly in anomalies {
            let Some(failure) = self.findings.add(&self.plan, anomaly) else {
                continue;
            };
            let phase = self
                .plan
                .phases
                .get(self.phase)
                .map_or(0..0, |phase| phase.steps.clone());
            let running = phase
                .into_iter()
                .find(|&index| self.steps[index].progress == Progress::Running);
            self.fail(running, failure);
        }
    }

    fn reject(&mut self, cause: String) {
        self.fail(
            None,
            Failure::new(
                FailureKind::Journal,
                format!("the journal does not follow the plan: {cause}"),
            ),
        );
    }

    fn fail(&mut self, step: Option<usize>, mut failure: Failure) {
        if let Some(step) = step.map(|index| &self.plan.steps[index]) {
            self.steps[step.index].progress = Progress::Failed;
            self.phases[step.phase].failed = true;
            failure.scenario = Some(self.plan.phases[step.phase].name.clone());
            failure.step = Some(step.label.clone());
            if failure.spans.is_empty() {
                failure.spans.push(step.span);
            }
            failure.spans.extend(step.via);
        }
        if (step.is_some() || self.failures.len() < KEPT_FAILURES)
            && self.failures.last() != Some(&failure)
        {
            self.failures.push(failure);
        }
    }

    pub fn begin(&self) -> Option<&Begin> {
        self.begin.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub fn step(&self, index: usize) -> Option<&crate::suite::plan::Step> {
        self.plan.steps.get(index)
    }

    fn only(&self) -> &[String] {
        self.begin.as_ref().map_or(&[], |begin| &begin.only)
    }

    pub fn progress(&self, step: usize) -> Progress {
        self.steps
            .get(step)
            .map_or(Progress::Failed, |state| state.progress)
    }

    /// Whether `--only` lets the phase run.
    pub fn is_selected(&self, phase: usize) -> bool {
        let phase = &self.plan.phases[phase];
        let matches = |glob: &String| wildmatch::WildMatch::new(glob).matches(&phase.name);
        !phase.is_scenario || self.only().is_empty() || self.only().iter().any(matches)
    }

    pub fn phase_status(&self, phase: usize) -> ScenarioStatus {
        match &self.phases[phase] {
            state if state.failed => ScenarioStatus::Failed,
            state if state.passed_steps == self.plan.phases[phase].steps.len() => {
                ScenarioStatus::Passed
            }
            _ => ScenarioStatus::NotRun,
        }
    }

    pub fn scenario(&self, phase: usize) -> Scenario {
        let (start, end) = self.phases[phase].span_ms.unwrap_or_default();
        let name = self.plan.phases[phase].name.clone();
        Scenario {
            name,
            status: self.phase_status(phase),
            elapsed: end.saturating_sub(start) as f64 / 1000.0,
        }
    }

    /// Whether the lane should go on to another phase.
    pub fn may_go_on(&self) -> bool {
        let setup_failed = self.phases.first().is_some_and(|setup| setup.failed);
        self.failures.is_empty() || (self.plan.independent && !setup_failed)
    }

    pub fn failure_count(&self) -> usize {
        self.failures.len()
    }

    /// What expressions can read by now, redacted.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }
}
