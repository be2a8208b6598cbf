//! Follows a step through its attempts: `until` and `holds`, claims and identity.

use super::identity::Sighting;
use super::{Failure, FailureKind, Judge, Progress, StepResult, findings};
use crate::journal::json::is_too_deep;
use crate::journal::redact::MARK;
use crate::journal::{Attempt, FaultKind, Outcome, sha256_hex};
use crate::suite::plan::{Repeat, Step};
use crate::suite::rules::Level;
use crate::suite::template::stringify;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

/// A larger result is in the evidence by digest only.
const LARGEST_RESULT: usize = 64 << 10;

enum Miss {
    /// `until` may try again.
    NotYet(Box<Failure>),
    Final(Box<Failure>),
}

impl Judge {
    pub(super) fn attempt(&mut self, attempt: Attempt) {
        let plan = self.plan.clone();
        let step = plan
            .steps
            .get(attempt.step)
            .filter(|step| step.action.name == attempt.action && attempt.started_ms <= self.now_ms);
        let Some(step) = step.filter(|step| {
            matches!(
                self.progress(step.index),
                Progress::Running | Progress::Failed
            )
        }) else {
            return self.reject(format!(
                "step {} has an attempt that was not due",
                attempt.step
            ));
        };
        if let Some((_, end)) = &mut self.phases[step.phase].span_ms {
            *end = self.now_ms;
        }
        if let Some(tool) = attempt
            .request
            .get("tool")
            .filter(|_| step.action.name == "mcp")
        {
            *self
                .metrics
                .tool_calls
                .entry(stringify(tool).into_owned())
                .or_default() += 1;
        }
        let outcome = self.weigh(step, &attempt);
        // An anomaly may have failed the step meanwhile, and that is the cause to show.
        if self.progress(step.index) == Progress::Failed {
            return;
        }
        let (began, first_ended) = *self.steps[step.index]
            .first
            .get_or_insert((attempt.started_ms, self.now_ms));
        let millis = |length: std::time::Duration| length.as_millis() as u64;
        match (outcome, step.repeat) {
            (Ok(_), Repeat::Holds(window))
                if attempt.started_ms < first_ended.saturating_add(millis(window)) => {}
            (Ok(result), _) => self.pass(step, &attempt.request, result),
            (Err(Miss::NotYet(_)), Repeat::Until(limit))
                if self.now_ms < began.saturating_add(millis(limit)) => {}
            (Err(Miss::NotYet(mut failure)), Repeat::Until(limit)) => {
                failure.message = format!(
                    "after {}, {}",
                    humantime::format_duration(limit),
                    failure.message
                );
                self.fail(Some(step.index), *failure);
            }
            (Err(Miss::NotYet(failure) | Miss::Final(failure)), _) => {
                self.fail(Some(step.index), *failure)
            }
        }
    }

    fn weigh(&mut self, step: &Step, attempt: &Attempt) -> Result<Value, Miss> {
        let request = &attempt.request;
        let reply = match &attempt.outcome {
            Outcome::Reply(reply) => reply,
            Outcome::Fault(fault) => {
                let failure = Box::new(Failure::new(fault.kind.into(), &fault.message));
                let may_pass_later =
                    matches!(fault.kind, FaultKind::Unreachable | FaultKind::TimedOut);
                return Err(if may_pass_later {
                    Miss::NotYet(failure)
                } else {
                    Miss::Final(failure)
                });
            }
        };
        let forged = |cause: &str| {
            Miss::Final(Box::new(Failure::new(
                FailureKind::Journal,
                format!("the journal does not follow the plan: {cause}"),
            )))
        };
        if attempt.unredacted_passed.is_some() {
            if self.plan.secrets.is_empty() && !format!("{request}{reply}").contains(MARK) {
                return Err(forged(
                    "a verdict is put down to redaction where nothing was redacted",
                ));
            }
            self.metrics.unverifiable += 1;
        } else if step.request.render(&self.scope, None).ok().as_deref() != Some(request) {
            return Err(forged("the recorded request is not the planned one"));
        }
        self.note_request(step, request, reply);

        let result = self.result(step, request, reply, &self.scope);
        let outcome = match (
            attempt.unredacted_passed,
            self.assess(step, request, &result, &self.scope),
        ) {
            (Some(true), _) => Ok(()),
            (Some(false), Ok(())) => Err(Box::new(Failure::assertion(
                "a check failed on a value that is redacted here",
            ))),
            (_, outcome) => outcome,
        };
        if let Some(claim) = &step.claim {
            // A reply that lacks the claiming field makes no claim.
            let says_so = |when: &crate::suite::template::Template| {
                when.render(&self.scope, Some(&result))
                    .is_ok_and(|value| *value == true)
            };
            self.steps[step.index].claimed |= claim.when.as_ref().map_or(outcome.is_ok(), says_so);
        }
        match (self.identify(step, request, &result), outcome) {
            (Err(Miss::Final(mut restart)), outcome) => {
                restart.detail = outcome.err().map(|failure| failure.text());
                Err(Miss::Final(restart))
            }
            (_, Err(failure)) => Err(Miss::NotYet(failure)),
            (identified, Ok(())) => identified.map(|()| result),
        }
    }

    /// What a request means for the lane beyond its own step.
    fn note_request(&mut self, step: &Step, request: &Value, reply: &Value) {
        match step.action.name {
            "mcp" => {
                let plan = &self.plan;
                let found = self.mcp.call(request, reply, &|rule| {
                    findings::level(plan, rule) != Level::Off
                });
                self.find(found);
            }
            // A service that is not ours has no exit: nothing was stopped.
            "stop" if !reply["exit"].is_null() => self
                .identity
                .release(&stringify(request.get("service").unwrap_or(request))),
            _ => {}
        }
        if !self.unused_endpoints.is_empty()
            && !["wire", "value", "coverage"].contains(&step.action.name)
        {
            let text = request.to_string();
            let names = |(recorder, actor): &(String, String)| {
                request["recorder"] == *recorder && request["actor"] == *actor
            };
            let holds_port = |port: &str| {
                text.split(|c: char| !c.is_ascii_alphanumeric())
                    .any(|word| word == port)
            };
            self.unused_endpoints
                .retain(|(endpoint, port)| !names(endpoint) && !holds_port(port));
        }
    }

    /// Compares the step's `identity` with what was last observed.
    fn identify(&mut self, step: &Step, request: &Value, result: &Value) -> Result<(), Miss> {
        let mut observed = Vec::new();
        for (key, template) in &step.identity {
            let value =
                template
                    .render(&self.scope, Some(result))
                    .and_then(|value| match &*value {
                        Value::Null => Err("it is null".to_owned()),
                        // One source gives a PID as a number, another as text.
                        value => Ok(Value::from(stringify(value))),
                    });
            let unreadable = |cause| {
                Miss::NotYet(Box::new(Failure::assertion(format!(
                    "cannot read the identity `{key}`: {cause}"
                ))))
            };
            observed.push((key, value.map_err(unreadable)?));
        }
        if observed.is_empty() {
            return Ok(());
        }
        let services = self.scope.context.get("services").unwrap_or(&Value::Null);
        let Sighting {
            restarted,
            unasked: changes,
        } = self.identity.observe(&observed, request, services);
        self.metrics.restarts.observations += 1;
        self.metrics.restarts.count += u64::from(restarted);
        match changes.is_empty() {
            true => Ok(()),
            false => Err(Miss::Final(Box::new(Failure::assertion(format!(
                "a restart, with lost state: {}",
                changes.join(", ")
            ))))),
        }
    }

    fn pass(&mut self, step: &Step, request: &Value, result: Value) {
        self.steps[step.index].progress = Progress::Passed;
        self.phases[step.phase].passed_steps += 1;
        if step.action.name == "subject" {
            self.subject = Some(result["files"].clone());
        }
        if let Some(result) = step.action.observes.then(|| compact(&result)).flatten() {
            self.results.push(StepResult {
                scenario: self.plan.phases[step.phase].name.clone(),
                step: step.index,
                id: step.id.clone(),
                action: step.action.name.to_owned(),
                label: step.label.clone(),
                result,
            });
        }
        self.scope.keep(step, request, result);
    }
}

fn compact(result: &Value) -> Option<Box<RawValue>> {
    match to_raw_value(result).ok()? {
        raw if raw.get().len() <= LARGEST_RESULT && !is_too_deep(result) => Some(raw),
        raw => {
            to_raw_value(&json!({ "sha256": sha256_hex(raw.get()), "bytes": raw.get().len() })).ok()
        }
    }
}
