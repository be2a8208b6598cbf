//! What each domain remembers of the lane. The core passes events on, and knows none by name.

use super::causes::Departure;
use super::explorers::Explorations;
use super::mcp::baseline::Baselines;
use super::mcp::{Mcp, Recorded};
use super::recordings::Recordings;
use super::silences::Silences;
use super::stored_results::StoredWording;
use super::verdict::DomainFacts;
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Anomaly, Note, Traffic};
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::{SAME_PATTERN, WHOLE_SHAPES};
use serde_json::Value;
use std::collections::HashSet;

#[derive(Default)]
pub struct Domains {
    pub mcp: Mcp,
    pub explorations: Explorations,
    pub baselines: Baselines,
    pub recordings: Recordings,
    recorded: Recorded,
    pub silences: Silences,
    pub wording: StoredWording,
    /// The paths of real files that look like patterns.
    pub odd_names: HashSet<String>,
    /// The files under test, as they were first hashed.
    pub subject: Option<Vec<SubjectFile>>,
}

impl Domains {
    /// Takes over what outlasts an isolated scenario. False if that had other files under test.
    pub fn absorb(&mut self, part: Self) -> bool {
        self.mcp.absorb(part.mcp);
        self.silences.absorb(part.silences);
        self.baselines.absorb(part.baselines);
        self.explorations.absorb(part.explorations);
        part.subject
            .is_none_or(|files| *self.subject.get_or_insert_with(|| files.clone()) == files)
    }

    pub fn enter(&mut self, plan: &Plan, step: &Step) {
        self.recordings.enter(plan, step);
    }

    pub fn passed(&mut self, plan: &Plan, step: &Step, request: &Value) {
        if plan.rules.has(SAME_PATTERN) {
            self.silences.passed(step, request);
        }
    }

    pub fn traffic(&mut self, plan: &Plan, traffic: Traffic) -> Vec<Anomaly> {
        let found = plan
            .rules
            .has(WHOLE_SHAPES)
            .then(|| self.recorded.add(&traffic));
        let found = found.flatten().into_iter().flatten();
        let found = found.map(|anomaly| anomaly.at(&traffic.recorder)).collect();
        self.recordings.add(traffic);
        found
    }

    pub fn note(&mut self, plan: &Plan, note: &Note) -> Result<Vec<Anomaly>, Departure> {
        Ok(self.mcp.note(note, plan.rules)?)
    }

    /// What is known only once every scenario has run.
    pub fn finish(&self, plan: &Plan) -> Vec<Anomaly> {
        self.mcp.finish(plan)
    }

    pub fn into_facts(self) -> DomainFacts {
        DomainFacts {
            subject: self.subject.unwrap_or_default(),
            mcp: self.mcp.summary(),
            surfaces: self.mcp.surfaces(),
            tool_calls: self.mcp.tool_calls,
        }
    }
}
