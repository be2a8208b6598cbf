//! What today's judge would object to in evidence of an older edition. It fails no audit.

use super::folder::Folder;
use super::replay::{Replay, Replayed, Replayer};
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Anomaly, FailureKind};
use crate::judge::{self, Failure, Missed};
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

/// A lane whose evidence holds by its own edition.
pub(super) struct Accepted<'a> {
    pub witnesses: &'a [Witness],
    pub subject: &'a [SubjectFile],
    pub warnings: &'a [Anomaly],
}

pub(super) fn of(
    lane: &Accepted<'_>,
    folder: &mut Folder,
    replayer: &mut Replayer,
) -> Vec<Advisory> {
    let mut again = |witness| {
        replayer.replay(
            folder,
            Replay {
                witness,
                rules: Rulebook::today_on,
            },
        )
    };
    let today = match again(None) {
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
        .filter(|warning| !lane.warnings.contains(warning));
    advisories.extend(warnings.map(|warning| {
        Advisory::new(
            &warning.rule,
            format!("{}: {}", warning.service, warning.detail),
        )
    }));
    for witness in lane.witnesses {
        let missed = |code, reason: &dyn std::fmt::Display| {
            Advisory::new(
                code,
                format!("the witness `{}` is not caught: {reason}", witness.name),
            )
        };
        advisories.extend(match again(Some(witness)) {
            Err(flaw) => Some(missed("plan", &flaw)),
            Ok(run) => match judge::catches(witness, lane.subject, &run.verdict) {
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

/// The run went on where today's would have stopped or tried again, so its journal then departs
/// from the plan. That, and whatever follows in a lane that stops at a failure, is no objection.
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
