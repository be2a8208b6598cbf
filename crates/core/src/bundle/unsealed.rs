//! A lane without evidence is never a pass. This finds which other outcome it has.
//!
//! A rerun makes up for an interrupt or an error. So neither may hide a failure that came before it,
//! and what they broke themselves is no failure.

use super::earns_no_evidence;
use super::ending::Ending;
use super::folder::{Flaw, Folder};
use super::lane::{Facts, Status};
use crate::evidence::{EVALUATION, EVIDENCE, Evaluation, Failure};
use crate::journal::{FailureKind, LaneStatus, file};
use crate::suite::rules::STOPPED_LANE;
use std::collections::HashSet;

const UNFINISHED: &str = "the lane did not run to its end";

pub(super) type Standing = (Status, Option<String>);

/// What there is of a lane beside its facts.
pub(super) struct Remains<'a> {
    pub ending: &'a Ending,
    pub evaluation: Option<Result<Evaluation, Flaw>>,
    /// Its run came to its end.
    pub has_summary: bool,
    /// Why the first witness that ran to its end and was missed does not count.
    pub missed_witness: Option<String>,
}

/// Whether its run was killed before the first line of the journal was whole.
pub(super) fn never_began(folder: &Folder) -> bool {
    let is_blank = |journal| {
        file::read(journal)
            .next()
            .is_none_or(|first| first.is_err_and(|bad| matches!(bad.cause, file::BadLine::Cut)))
    };
    !folder.has(EVIDENCE)
        && !folder.has(EVALUATION)
        && folder.reader(file::NAME).is_ok_and(is_blank)
}

impl Remains<'_> {
    pub fn standing(mut self, facts: &mut Facts) -> Result<Standing, Flaw> {
        let is_strict = facts.planned.plan.rules.has(STOPPED_LANE);
        let mut damage = (self.ending.unreadable.clone()).filter(|_| !self.ending.is_torn);
        let stored = self.evaluation.take().transpose().unwrap_or_else(|flaw| {
            damage = damage.take().or((!is_strict).then_some(flaw));
            None
        });
        let derived = &mut facts.evaluation;
        let has_no_fault = |status| matches!(status, LaneStatus::Passed | LaneStatus::Skipped);
        match stored {
            // A missed witness or a full disk comes after the journal's end.
            Some(stored) if has_no_fault(derived.status) && !has_no_fault(stored.status) => {
                (derived.status, derived.reason, derived.witnesses) =
                    (stored.status, stored.reason, stored.witnesses);
            }
            // The failure may be in the part of the journal that is lost.
            Some(stored) if !self.ending.has_end && stored.status == LaneStatus::Failed => {
                (derived.status, derived.reason, derived.failures) =
                    (stored.status, stored.reason, stored.failures);
            }
            Some(_) if derived.status == LaneStatus::Passed => {
                match earns_no_evidence(&facts.begin) {
                    Some(run) => {
                        let skipped = (Status::Skipped, Some(format!("{run} has no evidence")));
                        return damage.map_or(Ok(skipped), Err);
                    }
                    None if self.has_summary || !is_strict => {
                        return Err(Flaw::Missing(EVIDENCE.to_owned()));
                    }
                    None => {
                        derived.status = LaneStatus::Interrupted;
                        derived.reason = Some(format!("{UNFINISHED}: {EVIDENCE} is missing"));
                    }
                }
            }
            None if has_no_fault(derived.status) => {
                (derived.status, derived.reason) =
                    (LaneStatus::Interrupted, Some(UNFINISHED.to_owned()));
            }
            _ => {}
        }
        let Evaluation { status, reason, .. } = &facts.evaluation;
        let is_stopped = matches!(status, LaneStatus::Interrupted | LaneStatus::Error);
        let failure = is_stopped.then(|| self.earlier_failure(facts)).flatten();
        match (failure, damage) {
            (Some(failure), _) => {
                let ending = reason.as_deref().unwrap_or_default();
                Ok((
                    Status::Failed,
                    Some(format!("{failure}; after that, {ending}")),
                ))
            }
            (None, Some(flaw)) if *status != LaneStatus::Failed => Err(flaw),
            (None, _) => Ok(((*status).into(), reason.clone())),
        }
    }

    fn earlier_failure(&self, facts: &Facts) -> Option<String> {
        let plan = &facts.planned.plan;
        // A teardown that follows an interrupt finds the work half done, and proves nothing.
        let teardowns = plan.phases.iter().filter(|phase| phase.is_teardown());
        let came_before = |name: &&String| {
            plan.rules.has(STOPPED_LANE) && self.ending.failed_teardowns.contains(*name)
        };
        let late: HashSet<_> = teardowns
            .map(|phase| &phase.name)
            .filter(|name| !came_before(name))
            .collect();
        let is_real = |failure: &&Failure| {
            failure.kind != FailureKind::CouldNotRun
                && !failure
                    .scenario
                    .as_ref()
                    .is_some_and(|name| late.contains(name))
        };
        let failures = self.ending.without_kills(&facts.evaluation.failures);
        let said = |Failure {
                        scenario, message, ..
                    }: &Failure| match scenario {
            Some(scenario) => format!("{scenario}: {message}"),
            None => message.clone(),
        };
        failures
            .iter()
            .find(is_real)
            .map(said)
            .or_else(|| self.missed_witness.clone())
    }
}
