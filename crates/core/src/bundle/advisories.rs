//! What today's judge would object to in evidence of an older edition. It fails no audit.

use super::folder::Folder;
use super::lane::Facts;
use super::replay::{Replay, Replayed, Replayer};
use super::witnesses::caught;
use crate::journal::FailureKind;
use crate::judge::{Failure, Missed};
use crate::suite::plan::Witness;
use crate::suite::rules::{self, Rulebook};
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Advisory {
    /// The name of a rule or lint, or a failure's code.
    pub code: String,
    pub message: String,
}

impl Advisory {
    fn new(code: &str, message: impl ToString) -> Self {
        Self {
            code: code.to_owned(),
            message: message.to_string(),
        }
    }
}

/// For a lane whose evidence holds by its own edition. `witnesses` are those that it ran.
pub(super) fn of(
    lane: &Facts,
    witnesses: &[Witness],
    folder: &mut Folder,
    replayer: &mut Replayer,
) -> Vec<Advisory> {
    let rules = Rulebook::today_on;
    let mut again = |folder: &mut _, witness| replayer.replay(folder, Replay { witness, rules });
    let today = match again(folder, None) {
        Ok(today) => today,
        Err(flaw) => return vec![Advisory::new("plan", flaw)],
    };
    let lints = today.planned.objections.iter();
    let mut advisories: Vec<_> = lints
        .map(|(rule, error)| Advisory::new(rule.name, error))
        .collect();
    advisories.extend(
        objections(&today).map(|failure| Advisory::new(failure.cause.code(), failure.headline())),
    );
    // Such as a request that would now hold other digits.
    if let Some(departure) = today
        .verdict
        .failures
        .first()
        .filter(|_| advisories.is_empty())
    {
        let message = format!("it would now run otherwise: {}", departure.headline());
        advisories.push(Advisory::new(departure.cause.code(), message));
    }
    let warnings = today
        .verdict
        .warnings
        .iter()
        .filter(|warning| !lane.evaluation.warnings.contains(warning));
    advisories.extend(warnings.map(|warning| {
        Advisory::new(
            &warning.rule,
            format!("{}: {}", warning.service, warning.detail),
        )
    }));
    for witness in witnesses {
        let missed = |code, reason: &dyn std::fmt::Display| {
            Advisory::new(
                code,
                format!("the witness `{}` is not caught: {reason}", witness.name),
            )
        };
        advisories.extend(match again(folder, Some(witness)) {
            Err(flaw) => Some(missed("plan", &flaw)),
            Ok(run) => match caught(folder, witness, lane, &run.verdict) {
                // Today's judge would have ended that run earlier, so the journal cannot tell.
                Ok(_) | Err(Missed::NoVerdict(_)) => None,
                Err(reason @ Missed::OwnError(..)) => {
                    Some(missed(rules::WITNESS_OWN_ERROR.name, &reason))
                }
                Err(reason) => Some(missed("witness", &reason)),
            },
        });
    }
    advisories
}

/// The failures that today's judge finds. The old run went on where today's would have stopped or
/// tried again, so failures of the journal's order are left out, as is all after a stopping failure.
fn objections(today: &Replayed) -> impl Iterator<Item = &Failure> {
    let verdict = &today.verdict;
    let failures = verdict
        .failures
        .iter()
        .filter(|failure| failure.kind != FailureKind::Journal);
    let limit = if verdict.plan.independent {
        usize::MAX
    } else {
        1
    };
    verdict.undecided.iter().chain(failures).take(limit)
}
