//! How a wait for a line or a message is judged, and its opposite, a silence.
//!
//! "No such message came" is also true of a misspelt pattern. So a silence needs a **control**: a
//! step that waits on the same source with the same `match`, and gets one.

use super::judging::{Lint, Seen};
use crate::journal::FailureKind;
use crate::journal::excerpt;
use crate::journal::json::read;
use crate::journal::replies::arrival::Arrival;
use crate::judge::causes::OffPlan;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::arrival::MatchFilter;
use crate::suite::actions::{Action, Source, asks_for};
use crate::suite::error::Problem;
use crate::suite::plan::{Plan, Repeat, Step};
use crate::suite::rules;
use serde_json::{Map, Value};

pub(super) const LINTS: &[Lint] = &[
    Lint {
        rule: rules::AWAITED_SILENCE,
        check: silences_have_controls,
    },
    Lint {
        rule: rules::PROOF_AFTER_CLAIM,
        check: proofs_wait_since_their_claims,
    },
];

#[derive(Debug, thiserror::Error)]
enum Unmet {
    #[error("nothing that matches {wanted} came from `{from}` {limit}")]
    NotSeen {
        wanted: String,
        from: String,
        limit: String,
        others: String,
    },
    #[error("`{from}` was not silent: {text}")]
    NotSilent { from: String, text: String },
    #[error("the silence of `{from}` shows nothing, since {cause}")]
    Ended { from: String, cause: String },
}

impl Cause for Unmet {
    fn code(&self) -> &str {
        match self {
            Self::NotSeen { .. } => "not-seen",
            Self::NotSilent { .. } => "not-silent",
            Self::Ended { .. } => "broke",
        }
    }

    fn kind(&self) -> FailureKind {
        match self {
            Self::Ended { .. } => FailureKind::Broke,
            _ => FailureKind::Assertion,
        }
    }

    fn detail(&self) -> Option<String> {
        let Self::NotSeen { others, .. } = self else {
            return None;
        };
        Some(others.clone())
    }
}

pub(super) fn result(seen: Seen<'_>, wanted: &MatchFilter, reply: Arrival) -> Value {
    let mut fields = Map::new();
    if let Some(text) = reply.text {
        fields.extend(seen.json_of(&text).map(|json| ("json".to_owned(), json)));
        fields.extend(reply.stream.map(|it| ("stream".to_owned(), it.into())));
        fields.insert("text".to_owned(), text.as_str().into());
        fields.extend(wanted.captures(&text));
    }
    fields.into()
}

pub(super) fn verify(seen: Seen<'_>, from: String, wanted: &MatchFilter) -> Result<(), Failure> {
    let reply: Arrival = read(seen.reply).map_err(|error| OffPlan(error.into()))?;
    let unmet = match (is_silence(seen.step), reply.text, reply.ended) {
        (true, None, None) => return Ok(()),
        (true, Some(text), _) => Unmet::NotSilent {
            from,
            text: excerpt(&text, 600),
        },
        (true, None, Some(cause)) => Unmet::Ended { from, cause },
        (false, Some(text), _) if wanted.accepts(&text) => return Ok(()),
        (false, _, ended) => {
            let within = || format!("within {}", humantime::format_duration(seen.step.timeout));
            let line = |text: &String| format!("\n  {}", excerpt(text, 300));
            let last = String::from_iter(reply.last.iter().map(line));
            let others = match last.is_empty() {
                true => "nothing else came either".to_owned(),
                false => format!("{} others came, the last of them:{last}", reply.passed_over),
            };
            Unmet::NotSeen {
                wanted: wanted.to_string(),
                from,
                limit: ended.map_or_else(within, |cause| format!("before {cause}")),
                others,
            }
        }
    };
    Err(unmet.into())
}

/// The service or connection that a step waits on; none for any other step, such as `log: NAME`.
pub(super) fn source(step: &Step) -> Option<String> {
    match step.action {
        Action::Log => step.request.known_text("service"),
        Action::Receive => step.request.known_text("from"),
        _ => None,
    }
}

fn is_silence(step: &Step) -> bool {
    asks_for(&step.request, "silent")
}

fn waits(plan: &Plan) -> impl Iterator<Item = &Step> {
    plan.steps.iter().filter(|step| source(step).is_some())
}

fn silences_have_controls(plan: &Plan) -> Result<(), Problem> {
    let pattern = |step: &Step| {
        let pattern = step.request.field("match")?;
        Some(match plan.rules.has(rules::SAME_PATTERN) {
            true => pattern.prefilled().spelling(),
            false => pattern.spelling(),
        })
    };
    for silence in waits(plan).filter(|step| is_silence(step)) {
        let is_its_control = |step: &Step| {
            (step.action, source(step)) == (silence.action, source(silence))
                && !is_silence(step)
                && plan.counts_for(step, silence)
                && pattern(silence).is_none_or(|own| pattern(step) == Some(own))
        };
        if silence.earlier.is_none() || !matches!(silence.repeat, Repeat::Holds(_)) {
            let problem = "a silence needs a window: where it opens, and how long it lasts";
            return Err(silence
                .span
                .problem(problem)
                .help("give it `since: ID`, and the step `holds: 1s`"));
        }
        if !waits(plan).any(is_its_control) {
            let problem = "this silence has no control, so a wrong `match` would pass it too";
            return Err(silence.span.problem(problem).help("add a step that provokes such a message, and one that waits for it with the same `match`, in this scenario or one that must pass"));
        }
    }
    Ok(())
}

fn proofs_wait_since_their_claims(plan: &Plan) -> Result<(), Problem> {
    let is_early = |proof: &&Step| {
        let since = proof.earlier.as_ref().map(|since| since.first);
        (proof.proves.iter()).any(|&claim| since.is_none_or(|since| since < claim))
    };
    match waits(plan).find(is_early) {
        Some(proof) => Err((proof
            .span
            .problem("this proof could be met by what came before its claim"))
        .help("give it `since`, with the id of the step that claims")),
        None => Ok(()),
    }
}

/// The waits for a service's output that could match a line from before the latest change.
pub fn stale_waits(plan: &Plan) -> Vec<Problem> {
    let (mut stale, mut has_changed) = (Vec::new(), false);
    for step in &plan.steps {
        let about = step.action.about();
        let is_polled_whole =
            matches!(step.repeat, Repeat::Until(_)) && !step.reads_earlier_steps();
        if step.action == Action::Log
            && has_changed
            && step.earlier.is_none()
            && (source(step).is_some() || is_polled_whole)
        {
            let problem = "this can match what was printed before the last change to a file";
            stale.push(step.span.problem(problem).help("give that step an `id`, and wait with `log: { service: NAME, since: ID, match: REGEX }`"));
        }
        has_changed = step.action != Action::Start
            && (has_changed || about.source == Source::Nothing && !about.links.changes.is_empty());
    }
    stale
}
