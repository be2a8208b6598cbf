//! A lane without evidence is never a pass. This finds which other outcome it has.
//!
//! A passing rerun makes up for an interrupt or an error, but not for a failure. So a failure that
//! came before the interrupt or error must count, and one that they caused must not.

use super::earns_no_evidence;
use super::folder::{Flaw, Folder};
use super::lane::{Facts, Status};
use crate::evidence::{EVALUATION, EVIDENCE, Evaluation, Failure};
use crate::journal::{FailureKind, LaneStatus, file};
use std::collections::HashSet;

const UNFINISHED: &str = "the lane did not run to its end";

pub(super) type Standing = (Status, Option<String>);

/// What a lane without evidence has left behind.
pub struct Remains {
    /// Why its journal cannot be read, unless it is only cut short.
    pub damage: Option<Flaw>,
    pub has_end: bool,
    /// The teardowns that failed before the lane was stopped, by name.
    pub failed_teardowns: HashSet<String>,
    /// The indexes of the failures that stopping the lane caused.
    pub kills: HashSet<usize>,
    pub evaluation: Option<Result<Evaluation, Flaw>>,
    /// Its run finished, so a lane that passed cannot lack evidence.
    pub must_be_sealed: bool,
    /// The first witness that ran to its end and was missed.
    pub missed_witness: Option<String>,
}

/// Whether its run was killed before the first line of the journal was written.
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

impl Remains {
    pub(super) fn standing(mut self, facts: &mut Facts) -> Result<Standing, Flaw> {
        let damage = self.damage.take();
        // A kill may have cut the evaluation short.
        let stored = self.evaluation.take().and_then(Result::ok);
        let derived = &mut facts.evaluation;
        let has_no_fault = |status| matches!(status, LaneStatus::Passed | LaneStatus::Skipped);
        match stored {
            // The journal ends before a witness is missed or the disk fills, so only the evaluation
            // tells of those.
            Some(stored) if has_no_fault(derived.status) && !has_no_fault(stored.status) => {
                (derived.status, derived.reason, derived.witnesses) =
                    (stored.status, stored.reason, stored.witnesses);
            }
            // The failure may be in the lost part of the journal.
            Some(stored) if !self.has_end && stored.status == LaneStatus::Failed => {
                (derived.status, derived.reason, derived.failures) =
                    (stored.status, stored.reason, stored.failures);
            }
            Some(_) if derived.status == LaneStatus::Passed => {
                match earns_no_evidence(&facts.begin) {
                    Some(run) => {
                        let skipped = (Status::Skipped, Some(format!("{run} has no evidence")));
                        return damage.map_or(Ok(skipped), Err);
                    }
                    None if self.must_be_sealed => {
                        return Err(Flaw::Missing(EVIDENCE.to_owned()));
                    }
                    None => {
                        derived.status = LaneStatus::Interrupted;
                        derived.reason =
                            Some(format!("{UNFINISHED}: {EVIDENCE} is missing").into());
                    }
                }
            }
            None if has_no_fault(derived.status) => {
                (derived.status, derived.reason) =
                    (LaneStatus::Interrupted, Some(UNFINISHED.into()));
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
            (None, _) => Ok(((*status).into(), reason.as_deref().map(str::to_owned))),
        }
    }

    fn earlier_failure(&self, facts: &Facts) -> Option<String> {
        let plan = &facts.planned.plan;
        // A teardown that follows an interrupt finds the work half done, and proves nothing.
        let teardowns = plan.phases.iter().filter(|phase| phase.is_teardown());
        let late: HashSet<_> = teardowns
            .map(|phase| &phase.name)
            .filter(|name| !self.failed_teardowns.contains(*name))
            .collect();
        let is_real = |(index, failure): &(usize, &Failure)| {
            failure.kind != FailureKind::CouldNotRun
                && !self.kills.contains(index)
                && !(failure.scenario.as_ref()).is_some_and(|name| late.contains(name))
        };
        let mut failures = facts.evaluation.failures.iter().enumerate();
        let said = |(_, failure): (_, &Failure)| match &failure.scenario {
            Some(scenario) => format!("{scenario}: {}", failure.message),
            None => failure.message.to_string(),
        };
        (failures.find(is_real).map(said)).or_else(|| self.missed_witness.clone())
    }
}
