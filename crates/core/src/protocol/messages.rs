//! Holds one message to its revision's shapes.

use serde_json::Value;

use super::shape::{Misfit, misfits};
use super::{methods, tasks};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule};

/// Where a message departs from its shape.
#[derive(Debug)]
pub struct Misfits<'a> {
    pub all: Vec<Misfit>,
    /// As in "the result of", which the method follows.
    part: &'static str,
    method: &'a str,
}

/// `asked` is the request's parameters.
pub fn result<'a>(
    revision: Revision,
    method: &'a str,
    asked: &Value,
    result: &Value,
) -> Misfits<'a> {
    let shape = methods::result(method, asked, result, revision);
    let all = match result.is_object() {
        true => misfits(shape, result, revision),
        // That is a fault of the envelope, and was reported as one.
        false => Vec::new(),
    };
    let part = "the result of";
    Misfits { all, part, method }
}

/// What the extension for tasks adds to a result's shape.
pub(super) fn task<'a>(revision: Revision, method: &'a str, result: &Value) -> Misfits<'a> {
    let all = match method {
        "tasks/get" => misfits(tasks::POLLED, result, revision),
        _ if result["resultType"] == "task" => misfits(tasks::CREATED, result, revision),
        _ => Vec::new(),
    };
    let part = "the result of";
    Misfits { all, part, method }
}

pub fn error<'a>(revision: Revision, method: &'a str, error: &Value) -> Misfits<'a> {
    let code = error["code"].as_i64().unwrap_or_default();
    let mut all = misfits(methods::error(code, revision), error, revision);
    for misfit in &mut all {
        misfit.rule.get_or_insert(rules::ERROR_CODE);
        misfit.problem += &format!(" (error {code})");
    }
    let part = "the error for";
    Misfits { all, part, method }
}

pub fn request<'a>(revision: Revision, method: &'a str, params: &Value) -> Misfits<'a> {
    let all = misfits(methods::request(method), params, revision);
    let part = "the request";
    Misfits { all, part, method }
}

pub fn notification<'a>(revision: Revision, method: &'a str, params: &Value) -> Misfits<'a> {
    let all = misfits(methods::notification(method, revision), params, revision);
    let part = "the parameters of";
    Misfits { all, part, method }
}

impl Misfits<'_> {
    /// One anomaly for each rule, with its first place and a count of the others. `rule` is that
    /// of the message as a whole.
    pub fn anomalies(&self, rule: Rule) -> Vec<Anomaly> {
        let mut found: Vec<Anomaly> = Vec::new();
        let rule_of = |misfit: &Misfit| misfit.rule.unwrap_or(rule);
        for first in &self.all {
            let broken = rule_of(first);
            if found.iter().all(|anomaly| anomaly.rule != broken.name) {
                let count = self.all.iter().filter(|m| rule_of(m) == broken).count();
                found.push(Anomaly::new(broken, self.words(first, count - 1)));
            }
        }
        found
    }

    /// The same, but a `rule` that is among `found` is not reported a second time.
    pub fn beyond(mut self, rule: Rule, found: &[Anomaly]) -> Vec<Anomaly> {
        if found.iter().any(|anomaly| anomaly.rule == rule.name) {
            self.all.retain(|misfit| misfit.rule.is_some());
        }
        self.anomalies(rule)
    }

    /// For a message that the suite wrote, which can only be warned of.
    pub fn of_the_suite(&self) -> Option<Anomaly> {
        let first = self.all.first()?;
        let words = self.words(first, self.all.len() - 1);
        Some(Anomaly::new(rules::CLIENT_MESSAGE, words))
    }

    fn words(&self, first: &Misfit, others: usize) -> String {
        let (Self { part, method, .. }, Misfit { place, problem, .. }) = (self, first);
        let words = match place.is_empty() {
            true => format!("{part} {method} {problem}"),
            false => format!("in {part} {method}, {place} {problem}"),
        };
        match others {
            0 => words,
            _ => format!("{words}; and {others} more"),
        }
    }
}
