//! The lane's verdict, once the journal has ended.

use super::causes::{Departure, StepFailure, Unshown};
use super::state::{Judge, Progress};
use super::verdict::Verdict;
use crate::journal::{Anomaly, FailureKind, Halt, LaneStatus, ScenarioStatus};
use crate::suite::Suite;
use crate::suite::plan::Phase;
use crate::suite::rules::STALE_WAIVER;

impl Judge {
    /// `suite` is needed only to give each failure its file and line.
    pub fn conclude(mut self, suite: &Suite) -> Verdict {
        self.join_parts();
        let plan = self.plan.clone();
        let halt = self
            .end
            .as_ref()
            .map_or(Some(Halt::Interrupted), |end| end.halt.clone());
        self.end_open_explorations();
        let unproven = self.count_claims();
        if halt.is_none() && self.failures.is_empty() {
            self.require_the_whole_plan(&unproven);
        }
        let mut undecided = Vec::new();
        for step in &plan.steps {
            let miss = self.steps[step.index].last_miss.take();
            undecided.extend(miss.map(|miss| self.place(step, miss)));
        }
        for failure in self.failures.iter_mut().chain(&mut undecided) {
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
            (_, Some(failure), _) => {
                let more = match self.failures.len() - 1 {
                    0 => String::new(),
                    more => format!("; and {more} more"),
                };
                (LaneStatus::Failed, Some(failure.headline() + &more))
            }
            (_, None, Some(failure)) => (LaneStatus::Error, Some(failure.headline())),
            (None, None, None) => (LaneStatus::Passed, None),
        };
        // Parallel steps end in any order.
        self.results.sort_by_key(|(step, _)| *step);
        let scenarios = (0..plan.phases.len()).filter(|&phase| plan.phases[phase].is_scenario());
        Verdict {
            status,
            reason,
            scenarios: scenarios.map(|phase| self.scenario(phase)).collect(),
            explorations: std::mem::take(&mut self.domains.explorations.ended),
            suite_digest: std::mem::take(&mut self.domains.baselines)
                .suite_digest(suite, plan.rules),
            domains: self.domains.into_facts(),
            failures: self.failures,
            undecided,
            warnings: self.anomalies.warnings,
            waived: self.anomalies.waived,
            counts: self.counts,
            tools: self.tools,
            identity: self.identity.into_values(),
            results: self.results,
            snapshots: self.snapshots,
            checkout_changed: self.end.as_ref().is_some_and(|end| end.checkout_changed),
            finished: self.end.map(|end| end.finished),
            elapsed_ms: self.now_ms,
            plan,
        }
    }

    /// Gives the steps whose claim lacks a proof, or has one that did not pass.
    fn count_claims(&mut self) -> Vec<usize> {
        let mut proofs: Vec<Option<bool>> = vec![None; self.steps.len()];
        for step in self
            .plan
            .steps
            .iter()
            .filter(|step| self.progress(step.index) != Progress::LeftOut)
        {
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
        (self.counts.claims, self.counts.unproven_claims) =
            (claimed.len() as u64, unproven.len() as u64);
        unproven
    }

    /// Fails a lane in which no scenario passed, and warns of each waived scenario that passed.
    fn review_waivers(&mut self) {
        let plan = self.plan.clone();
        let scenarios = plan
            .phases
            .iter()
            .enumerate()
            .filter(|(_, phase)| phase.is_scenario());
        let passed: Vec<&Phase> = scenarios
            .filter(|(index, _)| self.phase_status(*index) == ScenarioStatus::Passed)
            .map(|(_, phase)| phase)
            .collect();
        let is_left_out = |phase| self.phase_status(phase) == ScenarioStatus::NotApplicable;
        let is_excused = self.known_failures > 0 || (0..self.phases.len()).any(is_left_out);
        if passed.is_empty() && is_excused && self.only().is_empty() {
            self.fail(None, Unshown::Nothing.into());
        }
        for phase in passed.into_iter().filter(|phase| phase.is_waived) {
            if self
                .anomalies
                .waived
                .get(&phase.name)
                .is_some_and(|waived| waived.count == 0)
            {
                let detail = "it is waived as a known failure, but passed; remove the waiver unless it fails only at times";
                self.find(vec![Anomaly::new(STALE_WAIVER, detail).at(&phase.name)]);
            }
        }
    }

    /// The final checks, for a lane in which nothing has failed so far.
    fn require_the_whole_plan(&mut self, unproven: &[usize]) {
        let plan = self.plan.clone();
        let unfinished = |&phase: &usize| {
            self.is_selected(phase) && self.phase_status(phase) == ScenarioStatus::NotRun
        };
        let may_be_skipped = |phase: &Phase| phase.may_fail() || phase.is_teardown();
        let mut missing = (0..plan.phases.len()).filter(unfinished);
        if let Some(index) =
            missing.find(|&phase| !(self.is_blocked(phase) && may_be_skipped(&plan.phases[phase])))
        {
            let name = plan.phases[index].name.clone();
            match self.is_blocked(index) {
                true => self.fail(None, Unshown::NotRun(name).into()),
                false => self.reject(Departure::Unfinished(name)),
            }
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
                self.reject(Departure::NoTool(required.name.clone()));
            }
        }
        // With `--only`, a proof, a control or a tool's only call may be in a scenario that was left out.
        if self.only().is_empty() {
            for &index in unproven {
                let name = plan.steps[index]
                    .claim
                    .as_ref()
                    .map_or("", |claim| &claim.name);
                self.fail(
                    Some(index),
                    StepFailure::FalseCompletion(name.to_owned()).into(),
                );
            }
            for (index, unheard) in self.domains.silences.uncontrolled() {
                // A scenario that has failed already may not have come as far as its control.
                if self.phase_status(plan.steps[index].phase) == ScenarioStatus::Passed {
                    self.fail(Some(index), unheard.into());
                }
            }
            self.find(self.domains.finish(&plan));
        }
        self.review_waivers();
        self.review_finding_names();
    }
}
