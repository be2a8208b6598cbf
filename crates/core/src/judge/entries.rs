//! Takes the journal's entries one by one, and holds their order against the plan.

use super::causes::Departure;
use super::state::{Judge, Progress};
use crate::journal::{Entry, Event, ScenarioStatus, Topic};
use serde_json::{Map, Value, json};

impl Judge {
    /// Takes the journal's next entry.
    pub fn observe(&mut self, entry: Entry) {
        let is_begin = matches!(entry.event, Event::Begin(_));
        if entry.seq != self.next_seq
            // Isolated scenarios may have run side by side.
            || entry.ms < self.now_ms && !matches!(entry.event, Event::Part(_))
            || self.end.is_some()
            || is_begin != (entry.seq == 0)
        {
            self.reject(Departure::OutOfOrder(entry.seq));
        }
        (self.next_seq, self.now_ms) = (entry.seq.saturating_add(1), entry.ms);
        match entry.event {
            Event::Begin(begin) => {
                self.take_context(begin.context.clone());
                self.begin = Some(*begin);
            }
            Event::Part(start) => {
                self.begin_part(start.part);
                self.take_context(start.context);
            }
            Event::Tool(tool) => {
                self.scope.set("tools", &tool.name, json!(tool));
                self.tools.insert(tool.name.clone(), tool);
            }
            Event::Enter { step } => self.enter(step),
            Event::Attempt(attempt) => {
                self.end_exploration(&attempt);
                self.attempt(attempt);
            }
            Event::Record(record) => self.follow(&record),
            Event::Anomaly(anomaly) => self.find(vec![anomaly]),
            Event::Note(note) => match self.domains.note(&self.plan, &note) {
                Ok(anomalies) if note.topic == Topic::Mcp => self.find_lasting(anomalies),
                Ok(anomalies) => self.find(anomalies),
                Err(departure) => self.reject(departure),
            },
            Event::Wire(traffic) => {
                let anomalies = self.domains.traffic(&self.plan, traffic);
                self.find(anomalies);
            }
            // `audit` holds it against the folder. No verdict depends on it.
            Event::Stored(_) => {}
            Event::End(end) => self.end = Some(end),
        }
    }

    fn take_context(&mut self, context: Map<String, Value>) {
        self.domains.recordings.begin(&self.plan, &context);
        self.scope.context = context;
    }

    fn enter(&mut self, index: usize) {
        let plan = self.plan.clone();
        let Some(step) = plan.steps.get(index) else {
            return self.reject(Departure::NoSuchStep(index));
        };
        let is_due = self.is_due(step);
        let is_settled = |phase: usize| {
            self.phase_status(phase) != ScenarioStatus::NotRun
                || !self.is_selected(phase)
                || self.is_blocked(phase)
        };
        // A teardown also follows an interrupt. What it passes over can never run, and so never pass.
        let is_next = step.phase >= self.phase
            && plan.phases[step.phase].part == self.parts.current
            && (plan.phases[step.phase].is_teardown() || (self.phase..step.phase).all(is_settled));
        if self.progress(index) != Progress::Waiting || !is_due || !is_next {
            return self.reject(Departure::OutOfTurn(index, step.label.clone()));
        }
        self.phase = step.phase;
        step.enter(&mut self.scope);
        self.phases[step.phase]
            .span_ms
            .get_or_insert((self.now_ms, self.now_ms));
        self.steps[index].progress = Progress::Running;
        self.domains.enter(&plan, step);
        self.recall_lasting(step);
    }
}
