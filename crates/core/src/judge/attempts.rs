//! Follows a step through its attempts: `until` and `holds`, claims and identity.

use super::actions::{self, Effects, Judging, Seen};
use super::causes::{Departure, OffPlan, StepFailure};
use super::checks::{NotEvaluated, Purpose, snapshots};
use super::failure::{Failure, show};
use super::identity::Restart;
use super::state::{Judge, Progress};
use super::{sent, stored_results};
use crate::journal::json::stringify;
use crate::journal::redact::MARK;
use crate::journal::{Attempt, Fault, FaultKind, Outcome};
use crate::suite::actions::with_action;
use crate::suite::plan::{Check, Repeat, Step};
use crate::suite::rules;
use crate::suite::template::{ELAPSED, Obstacle, Scope};
use serde_json::Value;

/// Why an attempt did not pass.
enum Setback {
    /// `until` may try again.
    NotYet(Failure),
    Final(Failure),
}

impl From<Departure> for Setback {
    fn from(departure: Departure) -> Self {
        Self::Final(OffPlan(departure).into())
    }
}

/// An attempt that got a reply.
#[derive(Clone, Copy)]
pub struct Replied<'a> {
    pub request: &'a Value,
    pub reply: &'a Value,
    /// When it began and ended.
    pub span_ms: (u64, u64),
}

/// An attempt that passes.
struct Passing {
    result: Value,
    /// What `--update-snapshots` is to write: each file and its text.
    snapshots: Vec<(String, String)>,
}

/// What a reply would give, if it were journaled now.
pub struct Preview {
    pub result: Value,
    pub passes: bool,
}

impl Judge {
    /// Judges a reply without taking it in. The engine asks this of data before its redaction.
    pub fn try_out(&self, step: &Step, replied: Replied<'_>, scope: &Scope) -> Preview {
        let Replied {
            request,
            reply,
            span_ms,
        } = replied;
        let seen = Seen {
            plan: &self.plan,
            step,
            scope,
            request,
            reply,
        };
        let result = actions::result(seen, &self.domains).ok();
        let result = result.map(|result| self.with_elapsed(step, span_ms, result));
        let passes = result.as_ref().is_some_and(|result| {
            let failure = actions::assess(seen, result, &self.domains).err();
            failure.is_none_or(|failure| {
                failure.cause.code() == snapshots::CODE && redacted_snapshot(step).is_some()
            })
        });
        Preview {
            result: result.unwrap_or_default(),
            passes,
        }
    }

    /// The time counts from the step's first attempt, so that it covers a wait by `until`.
    pub(super) fn with_elapsed(
        &self,
        step: &Step,
        (started, ended): (u64, u64),
        mut result: Value,
    ) -> Value {
        if let Some(fields) = result
            .as_object_mut()
            .filter(|_| step.read.names(ELAPSED) && self.plan.rules.has(rules::ELAPSED_TIME))
        {
            let began = self.steps[step.index]
                .first
                .map_or(started, |(began, _)| began);
            fields.insert(ELAPSED.to_owned(), ended.saturating_sub(began).into());
        }
        result
    }

    pub(super) fn attempt(&mut self, attempt: Attempt) {
        let plan = self.plan.clone();
        let is_due = |step: &&Step| {
            step.action.name() == attempt.action
                && attempt.started_ms <= self.now_ms
                && (step.phase == self.phase || self.progress(step.index) == Progress::Failed)
                && matches!(
                    self.progress(step.index),
                    Progress::Running | Progress::Failed
                )
        };
        let Some(step) = plan.steps.get(attempt.step).filter(is_due) else {
            return self.reject(Departure::NotDue(attempt.step));
        };
        if let Some((_, end)) = &mut self.phases[step.phase].span_ms {
            *end = self.now_ms;
        }
        with_action!(step.action, A => A::count(&attempt.request, &mut self.domains));
        let outcome = self.assess(step, &attempt);
        // An anomaly may have failed the step meanwhile, and that is the cause to show.
        if self.progress(step.index) == Progress::Failed {
            let is_its = |failure: &&mut Failure| failure.spans.contains(&step.span);
            if let Some(failure) = self.failures.last_mut().filter(is_its) {
                failure.sent = failure
                    .sent
                    .take()
                    .or_else(|| sent::line(step, &attempt.request));
            }
            return;
        }
        let state = &mut self.steps[step.index];
        state.last_miss = None;
        let (began, first_ended) = *state.first.get_or_insert((attempt.started_ms, self.now_ms));
        let after =
            |ms: u64, length: std::time::Duration| ms.saturating_add(length.as_millis() as u64);
        match (outcome, step.repeat) {
            // `holds` is done with an attempt that began a whole window after the first one ended.
            (Ok(_), Repeat::Holds(window)) if attempt.started_ms < after(first_ended, window) => {}
            (Ok(passing), _) => self.pass(step, &attempt.request, passing),
            (Err(Setback::NotYet(failure)), Repeat::Until(limit))
                if self.now_ms < after(began, limit) =>
            {
                state.last_miss = Some(failure);
            }
            (Err(Setback::NotYet(mut failure)), Repeat::Until(limit)) => {
                failure.waited = Some(limit);
                self.fail_attempt(step, &attempt, failure);
            }
            (Err(Setback::NotYet(failure) | Setback::Final(failure)), _) => {
                self.fail_attempt(step, &attempt, failure)
            }
        }
    }

    fn fail_attempt(&mut self, step: &Step, attempt: &Attempt, mut failure: Failure) {
        failure.sent = sent::line(step, &attempt.request);
        if let Outcome::Reply(reply) = &attempt.outcome {
            failure = sent::name_the_subject(failure, step, &attempt.request, reply);
        }
        self.fail(Some(step.index), failure);
    }

    fn assess(&mut self, step: &Step, attempt: &Attempt) -> Result<Passing, Setback> {
        let request = &attempt.request;
        let reply = match &attempt.outcome {
            Outcome::Reply(reply) => reply,
            Outcome::Fault(fault)
                if matches!(fault.kind, FaultKind::Unreachable | FaultKind::TimedOut) =>
            {
                return Err(Setback::NotYet(fault.clone().into()));
            }
            Outcome::Fault(fault) => return Err(Setback::Final(fault.clone().into())),
            Outcome::Changed(_) => return Err(Departure::NotDue(step.index).into()),
        };
        if attempt.unredacted_passed.is_some() {
            if !self.may_be_redacted(request, reply) {
                return Err(Departure::NothingRedacted.into());
            }
            self.counts.unverifiable += 1;
        } else if step.request.render(&self.scope, None).ok().as_deref() != Some(request) {
            return Err(Departure::OtherRequest.into());
        }

        let seen = Seen {
            plan: &self.plan,
            step,
            scope: &self.scope,
            request,
            reply,
        };
        let mut effects = Effects {
            domains: &mut self.domains,
            anomalies: Vec::new(),
            stopped: None,
            forget: false,
        };
        let result = actions::take_in(seen, &mut effects)?;
        let Effects {
            mut anomalies,
            stopped,
            forget,
            ..
        } = effects;
        let result = self.with_elapsed(step, (attempt.started_ms, self.now_ms), result);
        let result = self.domains.wording.restore(step, result);
        let checked = match (
            attempt.unredacted_passed,
            actions::assess(seen, &result, &self.domains),
        ) {
            (Some(true), _) if self.plan.rules.has(rules::STORABLE_SNAPSHOT) => {
                let snapshot = redacted_snapshot(step).map_or(&[][..], std::slice::from_ref);
                seen.checker(&result).check(snapshot)
            }
            (Some(true), _) => Ok(()),
            (Some(false), Ok(())) => Err(StepFailure::RedactedCheck.into()),
            (_, checked) => checked,
        };
        let checked = checked.and_then(|()| self.updated_snapshots(step, &result));
        if checked.is_ok() || matches!(step.repeat, Repeat::Until(_)) {
            let os = self.begin().map_or("", |begin| &begin.platform.os);
            anomalies.extend(
                with_action!(step.action, A => A::rule_broken_despite_checks(seen, &result, os)),
            );
        }
        self.find(anomalies);
        if let Some(service) = stopped {
            self.identity.release(&service, forget);
        }
        let claimed = self.read_claim(step, &result, checked.is_ok());
        match (
            self.read_identity(step, request, &result),
            checked.and_then(|snapshots| claimed.map(|()| snapshots)),
        ) {
            (Err(Setback::Final(mut restart)), checked) => {
                restart.context = checked.err().map(|failure| failure.text());
                Err(Setback::Final(restart))
            }
            (_, Err(failure)) => Err(Setback::NotYet(failure)),
            (identified, Ok(snapshots)) => identified.map(|()| Passing { result, snapshots }),
        }
    }

    fn updated_snapshots(
        &self,
        step: &Step,
        result: &Value,
    ) -> Result<Vec<(String, String)>, Failure> {
        let updated = step.checks.iter().filter_map(|check| match check {
            Check::Snapshot(snapshot) if snapshot.is_updated => Some(snapshot),
            _ => None,
        });
        updated
            .map(
                |snapshot| match snapshots::text(snapshot, &self.scope, result, self.plan.rules) {
                    Ok(text) => Ok((snapshot.file.clone(), text)),
                    Err(mut failure) => {
                        failure.hint = actions::hint(step, &self.scope, Some(result));
                        Err(failure.at(snapshot.span))
                    }
                },
            )
            .collect()
    }

    /// Notes whether the reply claims a completion. Without `when`, one that passes does.
    fn read_claim(&mut self, step: &Step, result: &Value, passes: bool) -> Result<(), Failure> {
        let Some(claim) = &step.claim else {
            return Ok(());
        };
        let claims =
            (claim.when.as_ref()).map_or(Ok(passes), |when| when.test(&self.scope, result));
        match claims {
            Ok(claims) => self.steps[step.index].claimed |= claims,
            Err(error) if self.plan.rules.has(rules::NOT_EVALUATED) => {
                let purpose = Purpose::Claim(claim.name.clone());
                return Err(NotEvaluated { purpose, error }.into());
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// Compares the step's `identity` with what was last read.
    fn read_identity(
        &mut self,
        step: &Step,
        request: &Value,
        result: &Value,
    ) -> Result<(), Setback> {
        let mut values = Vec::new();
        for (key, template) in &step.identity {
            let value =
                (template.render(&self.scope, Some(result))).and_then(|value| match &*value {
                    Value::Null => Err(template.unusable(Obstacle::Null)),
                    // Two instances that give no id would pass for one.
                    value if value == "" && self.plan.rules.has(rules::SAW_NOTHING) => {
                        Err(template.unusable(Obstacle::Empty))
                    }
                    // One source gives a PID as a number, another as text.
                    value => Ok(Value::from(stringify(value))),
                });
            let unreadable = |error| {
                Setback::NotYet(
                    NotEvaluated {
                        purpose: Purpose::Identity(key.clone()),
                        error,
                    }
                    .into(),
                )
            };
            values.push((key, value.map_err(unreadable)?));
        }
        if values.is_empty() {
            return Ok(());
        }
        let services = self.scope.context.get("services").unwrap_or(&Value::Null);
        // A scenario that only warns must leave a restart for the others to see.
        let settles =
            !(self.plan.phases[step.phase].only_warns && self.plan.rules.has(rules::OWN_FAILURES));
        let reading = self.identity.read(&values, request, services, settles);
        self.counts.identity_readings += 1;
        self.counts.restarts += u64::from(reading.restarted);
        match reading.unasked.is_empty() {
            true => Ok(()),
            false => Err(Setback::Final(Restart(reading.unasked).into())),
        }
    }

    /// Leaves out the steps, or else the scenario, that a false `when` stands on.
    fn leave_out(&mut self, when: &Step) {
        let phase = &mut self.phases[when.phase];
        let Some(governed) = when.governs.clone() else {
            let untried = actions::hint(when, &self.scope, None).filter(|text| !text.is_empty());
            phase.untried = untried.map(|text| crate::journal::excerpt(&text, 1000).to_string());
            phase.is_left_out = true;
            return;
        };
        let has_checks = (self.plan.steps[governed.clone()].iter())
            .any(|step| super::lints::can_fail(&self.plan, step));
        for step in self.plan.steps[governed]
            .iter()
            .filter(|step| step.condition.is_some())
        {
            self.steps[step.index].progress = Progress::LeftOut;
            phase.steps_left_out += 1;
        }
        // A `when` that can never be true must not go unseen.
        if has_checks && !when.request.is_built_in() {
            let said = phase.untried.get_or_insert_default();
            if said.len() < 1000 && !said.contains(&when.label) {
                let head = if said.is_empty() {
                    "the checks under "
                } else {
                    ", "
                };
                *said += &format!("{head}`{}`", when.label);
            }
        }
    }

    fn pass(&mut self, step: &Step, request: &Value, Passing { result, snapshots }: Passing) {
        let phase = &self.plan.phases[step.phase];
        if step.governs.is_some() || phase.has_condition && step.index == phase.steps.start {
            let Value::Bool(applies) = result["value"] else {
                let problem = format!(
                    "`when` must be true or false, but is {}",
                    show(&result["value"])
                );
                return self.fail(Some(step.index), Fault::invalid(problem).into());
            };
            if !applies {
                self.leave_out(step);
            }
        }
        self.steps[step.index].progress = Progress::Passed;
        self.phases[step.phase].passed_steps += 1;
        if step.action.about().in_evidence {
            let stored = stored_results::form(&result, &mut self.result_bytes, self.plan.rules);
            self.results
                .extend(stored.map(|stored| (step.index, stored)));
        }
        self.snapshots.extend(snapshots);
        self.domains.passed(&self.plan, step, request);
        step.keep(&mut self.scope, request, result);
    }
}

/// A snapshot with a redacted secret in it can be compared only with the redacted result. So
/// `try_out` ignores it, and the judge always checks it. It is a step's last check.
fn redacted_snapshot(step: &Step) -> Option<&Check> {
    step.checks.last().filter(|check| match check {
        Check::Snapshot(snapshot) => {
            (snapshot.stored.as_ref()).is_some_and(|text| text.contains(MARK))
        }
        _ => false,
    })
}
