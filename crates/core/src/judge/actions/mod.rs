//! How each action is judged, and the calls by which the core reaches that.

mod agent;
mod arrival;
mod client;
mod command;
mod compare;
mod connection;
mod crash;
mod files;
mod judging;
mod listings;
mod mcp;
mod plain;
mod process;
mod service;
mod subject;
mod unseen;
mod wire;

pub use arrival::stale_waits;
pub use judging::{Effects, Judging, Lint, Seen};
pub use subject::SubjectChanged;

use super::causes::Departure;
use super::domains::Domains;
use super::failure::Failure;
use crate::journal::json::{read, stringify};
use crate::journal::{ending, excerpt};
use crate::suite::actions::with_action;
use crate::suite::plan::Step;
use crate::suite::rules::SAW_NOTHING;
use crate::suite::template::Scope;
use serde_json::Value;

/// An attempt's result, without changing what the judge remembers.
pub fn result(seen: Seen<'_>, domains: &Domains) -> Result<Value, Departure> {
    with_action!(seen.step.action, A => A::result(seen, read(seen.reply)?, domains))
}

/// An attempt's result, after its effects.
pub fn take_in(seen: Seen<'_>, effects: &mut Effects<'_>) -> Result<Value, Departure> {
    fn of<A: Judging>(seen: Seen<'_>, effects: &mut Effects<'_>) -> Result<Value, Departure> {
        let reply = read(seen.reply)?;
        if A::ACTS {
            effects.domains.recordings.hand_out(seen.request);
        }
        A::remember(seen, &reply, effects)?;
        unseen::remember(seen, effects.domains);
        A::result(seen, reply, effects.domains)
    }
    with_action!(seen.step.action, A => of::<A>(seen, effects))
}

/// Applies every check of the step to one result.
pub fn assess(seen: Seen<'_>, result: &Value, domains: &Domains) -> Result<(), Failure> {
    check(seen, result, domains).map_err(|mut failure| {
        let own = with_action!(seen.step.action, A => A::explanation(result));
        failure.context = own.or(failure.context.take());
        failure.hint = hint(seen.step, seen.scope, Some(result));
        failure
    })
}

/// A hint that has no value must not hide the failure.
pub fn hint(step: &Step, scope: &Scope, result: Option<&Value>) -> Option<String> {
    let hint = step.hint.as_ref()?.render(scope, result).ok()?;
    Some(stringify(&hint).trim_end().to_owned())
}

fn check(seen: Seen<'_>, result: &Value, domains: &Domains) -> Result<(), Failure> {
    with_action!(seen.step.action, A => A::verify(seen, result, domains))?;
    for claim in seen
        .step
        .proves
        .iter()
        .map(|&claim| &seen.plan.steps[claim])
    {
        if let Some(check) = with_action!(claim.action, A => A::PROOF_CHECK) {
            check(claim, seen, result)?;
        }
    }
    seen.checker(result)
        .check(&seen.step.checks)
        .map_err(|mut failure| {
            failure.context =
                listings::mismatch(seen, result).or_else(|| context(result, &failure));
            failure
        })?;
    match seen.plan.rules.has(SAW_NOTHING) {
        true => unseen::check(seen, result, domains),
        false => Ok(()),
    }
}

/// The words of the result that most likely explain a failure, unless it is about those.
fn context(result: &Value, failure: &Failure) -> Option<String> {
    let texts = ["stderr", "stdout", "text"]
        .into_iter()
        .filter_map(|key| Some((key, result.get(key)?.as_str()?.trim())));
    let blocks = texts
        .filter(|(key, text)| !text.is_empty() && !failure.cause.is_about(key))
        .map(|(key, text)| {
            let last = ending(text).into_iter();
            let last = last.map(|line| format!("\n  {}", excerpt(line, 600)));
            format!("{key}:{}", last.collect::<String>())
        });
    let cut = result
        .get("cut")
        .map(|cut| format!("too long to keep, and so missing from the result: {cut}"));
    Some(blocks.chain(cut).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}
