//! What the recorders saw, and which part of it belongs to a step.

use crate::journal::Traffic;
use crate::journal::json::stringify;
use crate::suite::plan::{Plan, Step};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Recordings {
    traffic: Vec<Traffic>,
    /// How much traffic there was when each step was entered, by its index.
    marks: BTreeMap<usize, usize>,
    /// The endpoints that no request has mentioned yet.
    unused: Vec<ActorPort>,
}

struct ActorPort {
    recorder: String,
    actor: String,
    port: String,
}

impl Recordings {
    pub fn begin(&mut self, plan: &Plan, context: &Map<String, Value>) {
        let endpoints = context.get("recorders").unwrap_or(&Value::Null);
        for (recorder, spec) in &plan.recorders {
            self.unused
                .extend(spec.actors.iter().map(|actor| ActorPort {
                    port: stringify(&endpoints[recorder][actor]["port"]).into_owned(),
                    recorder: recorder.clone(),
                    actor: actor.clone(),
                }));
        }
    }

    pub fn enter(&mut self, plan: &Plan, step: &Step) {
        if !plan.recorders.is_empty() {
            self.marks.insert(step.index, self.traffic.len());
        }
    }

    pub fn add(&mut self, traffic: Traffic) {
        self.traffic.push(traffic);
    }

    /// A request that was carried out hands out each endpoint that it names, by port or by actor.
    pub fn hand_out(&mut self, request: &Value) {
        if self.unused.is_empty() {
            return;
        }
        let text = request.to_string();
        let is_named = |endpoint: &ActorPort| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
            request["recorder"] == endpoint.recorder && request["actor"] == endpoint.actor
                || words.any(|word| word == endpoint.port)
        };
        self.unused.retain(|endpoint| !is_named(endpoint));
    }

    /// Whether anything was ever told where this actor's endpoint is.
    pub fn was_handed_out(&self, recorder: &str, actor: &str) -> bool {
        !(self.unused.iter()).any(|unused| unused.recorder == recorder && unused.actor == actor)
    }

    /// An actor's traffic since the step `from` began, or else the next step that did.
    pub fn since(&self, from: usize, recorder: &str, actor: &str) -> Vec<&Traffic> {
        let mark = self.marks.range(from..).next().map_or(0, |(_, mark)| *mark);
        let since = self.traffic.iter().skip(mark);
        since
            .filter(|traffic| traffic.recorder == recorder && traffic.actor == actor)
            .collect()
    }
}
