//! The lane's verdict, once the journal has ended, and whether a witness was caught.

use super::{
    Failure, FailureKind, Judge, LaneStatus, Progress, ScenarioStatus, SubjectFile, Verdict,
    findings, has_reference,
};
use crate::journal::Halt;
use crate::suite::Suite;
use crate::suite::actions::parse;
use crate::suite::plan::Witness;
use crate::suite::rules::Level;

impl Judge {
    /// `suite` only turns spans into places.
    pub fn conclude(mut self, suite: &Suite) -> Verdict {
        let plan = self.plan.clone();
        let halt = self
            .end
            .as_ref()
            .map_or(Some(Halt::Interrupted), |end| end.halt.clone());
        let unproven = self.count_claims();
        if halt.is_none() && self.failures.is_empty() {
            self.require_the_whole_plan(&unproven);
        }
        let subject = self
            .subject
            .as_ref()
            .map_or(Ok(Vec::new()), parse)
            .unwrap_or_else(|cause| {
                self.reject(format!("the subject is unreadable: {cause}"));
                Vec::new()
            });
        for failure in &mut self.failures {
            failure.places = failure
                .spans
                .iter()
                .map(|span| suite.place(*span))
                .collect();
        }
        let first = self
            .failures
            .iter()
            .find(|failure| failure.kind != FailureKind::CouldNotRun);
        let (status, reason) = match (halt, first, self.failures.first()) {
            (Some(Halt::Interrupted), ..) => (
                LaneStatus::Interrupted,
                Some("the lane did not run to its end".to_owned()),
            ),
            (Some(Halt::Skipped(reason)), None, _) => (LaneStatus::Skipped, Some(reason)),
            (Some(Halt::Error(reason)), ..) => (LaneStatus::Error, Some(reason)),
            (_, Some(failure), _) => (LaneStatus::Failed, Some(headline(failure))),
            (_, None, Some(failure)) => (LaneStatus::Error, Some(headline(failure))),
            (None, None, None) => (LaneStatus::Passed, None),
        };
        // Parallel steps end in any order.
        self.results.sort_by_key(|result| result.step);
        let scenarios = (0..plan.phases.len()).filter(|&phase| plan.phases[phase].is_scenario);
        Verdict {
            status,
            reason,
            scenarios: scenarios.map(|phase| self.scenario(phase)).collect(),
            mcp: self.mcp.summary(),
            failures: self.failures,
            warnings: self.findings.warnings,
            waivers: self.findings.waivers,
            metrics: self.metrics,
            tools: self.tools,
            subject,
            identity: self.identity.into_values(),
            results: self.results,
            finished: self.end.map(|end| end.finished),
            elapsed_ms: self.now_ms,
        }
    }

    /// Gives the steps whose claim lacks a proof, or has one that did not pass.
    fn count_claims(&mut self) -> Vec<usize> {
        let mut proofs: Vec<Option<bool>> = vec![None; self.steps.len()];
        for step in &self.plan.steps {
            for &claim in &step.proves {
                *proofs[claim].get_or_insert(true) &= self.progress(step.index) == Progress::Passed;
            }
        }
        let claimed: Vec<usize> = (0..self.steps.len())
            .filter(|&index| self.steps[index].claimed)
            .collect();
        let unproven: Vec<usize> = claimed
            .iter()
            .copied()
            .filter(|&index| proofs[index] != Some(true))
            .collect();
        self.metrics.false_completions = super::FalseCompletions {
            count: unproven.len() as u64,
            claims: claimed.len() as u64,
            rate: (!claimed.is_empty()).then(|| unproven.len() as f64 / claimed.len() as f64),
        };
        unproven
    }

    /// The last conditions of a lane in which nothing has failed.
    fn require_the_whole_plan(&mut self, unproven: &[usize]) {
        let plan = self.plan.clone();
        let is_missing = |&phase: &usize| {
            self.is_selected(phase) && self.phase_status(phase) != ScenarioStatus::Passed
        };
        if let Some(phase) = (0..plan.phases.len()).find(is_missing) {
            self.reject(format!(
                "`{}` did not run to its end",
                plan.phases[phase].name
            ));
        }
        for required in plan
            .requires
            .iter()
            .filter(|required| !required.is_only_looked_for())
        {
            let admits = |tool: &crate::journal::Tool| {
                required
                    .range
                    .as_ref()
                    .is_none_or(|range| range.admits(&tool.version))
            };
            if !self.tools.get(&required.name).is_some_and(admits) {
                self.reject(format!(
                    "it records no `{}` of the required version",
                    required.name
                ));
            }
        }
        // With `--only`, a proof or a tool's only call may be in a scenario that was left out.
        if self.only().is_empty() {
            for &index in unproven {
                let name = plan.steps[index]
                    .claim
                    .as_ref()
                    .map_or("", |claim| &claim.name);
                self.fail(
                    Some(index),
                    Failure::assertion(format!(
                        "a false completion: the reply claims `{name}`, and nothing proves it"
                    )),
                );
            }
            self.find(
                self.mcp
                    .finish(&|rule| findings::level(&plan, rule) != Level::Off),
            );
        }
    }
}

fn headline(failure: &Failure) -> String {
    let message = failure.message.lines().next().unwrap_or("");
    failure
        .scenario
        .as_ref()
        .map_or(message.to_owned(), |scenario| {
            format!("{scenario}: {message}")
        })
}

/// The failure that caught a witness, or why its run does not count. `lane` is the lane's subject.
pub fn catches<'a>(
    witness: &Witness,
    lane: &[SubjectFile],
    verdict: &'a Verdict,
) -> Result<&'a Failure, String> {
    let named = &witness.fails;
    let reason = verdict.reason.as_deref().unwrap_or("");
    if !verdict.subject.is_empty() && has_reference(&verdict.subject) != has_reference(lane) {
        return Err("of it and its lane, only one ran on the reference subject".to_owned());
    }
    if verdict.status == LaneStatus::Passed {
        return Err(format!(
            "the sabotaged run passed, so `{named}` cannot see this fault"
        ));
    }
    if verdict.status != LaneStatus::Failed
        || verdict
            .failures
            .iter()
            .any(|failure| failure.kind == FailureKind::Journal)
    {
        return Err(format!("its run gave no verdict: {reason}"));
    }
    let failure = verdict
        .failures
        .iter()
        .find(|failure| failure.scenario.as_ref() == Some(named));
    let failure = failure.ok_or_else(|| {
        let detail = verdict
            .failures
            .first()
            .and_then(|first| first.detail.as_deref());
        format!(
            "it failed elsewhere than in `{named}`: {reason}\n{}",
            detail.unwrap_or("")
        )
        .trim_end()
        .to_owned()
    })?;
    let counts = match failure.kind {
        FailureKind::Assertion | FailureKind::Rule => true,
        FailureKind::Broke | FailureKind::TimedOut => witness.by_crash,
        FailureKind::CouldNotRun | FailureKind::Invalid | FailureKind::Journal => false,
    };
    if !counts {
        return Err(format!(
            "`{named}` failed, but not on an assertion: {}",
            failure.message
        ));
    }
    let said = format!(
        "{}\n{}",
        failure.step.as_deref().unwrap_or(""),
        failure.text()
    );
    match &witness.because {
        Some(because) if !said.contains(because) => Err(format!(
            "`{named}` failed, but not because of `{because}`: {said}"
        )),
        _ => Ok(failure),
    }
}
