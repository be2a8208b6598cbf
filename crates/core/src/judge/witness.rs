//! Whether a witness was caught: its run must fail in the named scenario, for a defect that a check saw.

use super::codes::is_code;
use super::failure::Failure;
use super::verdict::Verdict;
use crate::editions;
use crate::journal::replies::subject::{SubjectFile, has_reference};
use crate::journal::{FailureKind, LaneStatus};
use crate::suite::actions::explorer::names_finding;
use crate::suite::plan::Witness;
use crate::suite::rules::{self, Rulebook};

/// Why a witness's run does not count.
#[derive(Debug, thiserror::Error)]
pub enum Missed<'a> {
    #[error("of it and its lane, only one ran on the reference subject")]
    OtherSubject,
    #[error("the sabotaged run passed, so `{0}` cannot see this fault")]
    Passed(&'a str),
    #[error("its run gave no verdict: {0}")]
    NoVerdict(&'a str),
    #[error("it failed elsewhere than in `{0}`: {1}")]
    Elsewhere(&'a str, String),
    #[error("`{0}` failed, but not on an assertion: {message}", message = .1.message())]
    NoAssertion(&'a str, &'a Failure),
    #[error(
        "`{0}` failed on the suite's own values, and no check saw a defect: {message}",
        message = .1.message()
    )]
    OwnError(&'a str, &'a Failure),
    #[error(
        "`{scenario}` failed, but not because of `{because}`: {}\nits code is `{}`",
        said(failure),
        failure.cause.code()
    )]
    OtherCause {
        scenario: &'a str,
        because: &'a str,
        failure: &'a Failure,
    },
}

/// The failure that caught a witness. `lane` is the subject of the lane's own run.
pub fn catches<'a>(
    witness: &'a Witness,
    lane: &[SubjectFile],
    verdict: &'a Verdict,
) -> Result<&'a Failure, Missed<'a>> {
    let (scenario, rules) = (witness.fails.as_str(), verdict.plan.rules);
    let reason = verdict.reason.as_deref().unwrap_or("");
    let subject = &verdict.domains.subject;
    if !subject.is_empty() && has_reference(subject) != has_reference(lane) {
        return Err(Missed::OtherSubject);
    }
    if verdict.status == LaneStatus::Passed {
        return Err(Missed::Passed(scenario));
    }
    let mut failures = verdict.failures.iter();
    if verdict.status != LaneStatus::Failed
        || failures
            .clone()
            .any(|failure| failure.kind == FailureKind::Journal)
    {
        return Err(Missed::NoVerdict(reason));
    }
    let is_found = |failure: &Failure| {
        (failure.cause.finding()).is_some_and(|name| names_finding(scenario, name))
    };
    let Some(failure) =
        failures.find(|failure| failure.scenario.as_deref() == Some(scenario) || is_found(failure))
    else {
        let detail = verdict.failures.first().and_then(Failure::detail);
        let said = format!("{reason}\n{}", detail.unwrap_or_default());
        return Err(Missed::Elsewhere(scenario, said.trim_end().to_owned()));
    };
    match failure.kind {
        FailureKind::Assertion | FailureKind::Rule => {}
        FailureKind::Broke | FailureKind::TimedOut if witness.by_crash || is_found(failure) => {}
        FailureKind::NotEvaluated
            if failure.cause.is_the_subjects() || !rules.has(rules::WITNESS_OWN_ERROR) => {}
        FailureKind::NotEvaluated => return Err(Missed::OwnError(scenario, failure)),
        _ => return Err(Missed::NoAssertion(scenario, failure)),
    }
    match &witness.because {
        Some(because) if !is_because(because, failure, &said(failure), rules) => {
            Err(Missed::OtherCause {
                scenario,
                because,
                failure,
            })
        }
        _ => Ok(failure),
    }
}

fn said(failure: &Failure) -> String {
    format!(
        "{}\n{}",
        failure.step.as_deref().unwrap_or(""),
        failure.text()
    )
}

/// A `because` that is a code matches that code alone. Any other must be a part of `words`, or of a
/// value that the words may show only in part.
pub fn is_because(because: &str, failure: &Failure, words: &str, rules: Rulebook) -> bool {
    let code = failure.cause.code();
    match rules.has(rules::BECAUSE_CODE) {
        true if is_code(because, rules) => code == because,
        true => {
            let mut texts = failure.cause.facts().into_iter().chain([words]);
            code == because || texts.any(|text| text.contains(because))
        }
        false => editions::two::is_because(because, code, words, rules),
    }
}
