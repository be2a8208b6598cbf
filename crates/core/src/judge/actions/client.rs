//! How a `client` step and its proof are judged. `judge::client` follows the calls.

use super::judging::{Effects, Judging, Lint, ProofCheck, Seen};
use crate::journal::excerpt;
use crate::journal::json::read;
use crate::journal::replies::client::ClientRun;
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::checks::{NotEvaluated, Purpose};
use crate::judge::client;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::Action;
use crate::suite::actions::client::{ClientAction, Request};
use crate::suite::error::Problem;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules;
use crate::suite::template::Template;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
#[error("the proof of a client must repeat the query of its `before` step")]
struct OtherQuery;

impl Cause for OtherQuery {
    fn code(&self) -> &str {
        "other-query"
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "with no `marker`, the direct calls must have the tool and arguments of a call in the script"
)]
struct OtherCall;

impl Cause for OtherCall {
    fn code(&self) -> &str {
        "other-query"
    }
}

/// Where the clients' events have a message.
const SAID: [&str; 6] = [
    "/error/message",
    "/error",
    "/result",
    "/message",
    "/item/text",
    "/part/text",
];

impl Judging for ClientAction {
    const LINTS: &'static [Lint] = &[Lint {
        rule: rules::CLIENT_PROOF,
        check: proofs_repeat_the_query,
    }];
    const PROOF_CHECK: Option<ProofCheck> = Some(check_proof);

    fn result(seen: Seen<'_>, reply: ClientRun, domains: &Domains) -> Result<Value, Departure> {
        let request = seen.request::<Self>()?;
        let traffic =
            (domains.recordings).since(seen.step.index, &request.recorder, &request.actor);
        let before = seen.earlier_result();
        Ok(client::result(
            &request,
            &reply,
            &traffic,
            before.as_deref(),
            seen.precision(),
        ))
    }

    fn remember(seen: Seen<'_>, _: &ClientRun, effects: &mut Effects<'_>) -> Result<(), Departure> {
        let (request, domains) = (seen.request::<Self>()?, &mut *effects.domains);
        let traffic =
            (domains.recordings).since(seen.step.index, &request.recorder, &request.actor);
        let recorder = seen.plan.recorders.get(&request.recorder);
        if let Some(recorder) = recorder.filter(|_| seen.plan.rules.has(rules::CLIENT_COVERAGE)) {
            for (tool, has_succeeded) in client::answered(&traffic, seen.precision()) {
                domains.mcp.credit(&recorder.service, &tool, has_succeeded);
            }
        }
        Ok(())
    }

    /// Clients print events as long lines of JSON, of which only their words for people help.
    fn explanation(result: &Value) -> Option<String> {
        let streams = ["stdout", "stderr"].map(|stream| result[stream].as_str());
        let words = |line: &str| match serde_json::from_str::<Value>(line) {
            Ok(event) => (SAID.iter()).find_map(|at| Some(event.pointer(at)?.as_str()?.to_owned())),
            Err(_) => Some(line.to_owned()),
        };
        let lines = streams.into_iter().flatten().flat_map(str::lines);
        let mut said = Vec::from_iter(lines.filter_map(words));
        said.retain(|line| line.contains(char::is_alphanumeric));
        let shown = |line: &String| format!("\n  {}", excerpt(&line.replace('\n', " "), 160));
        let last = String::from_iter(said[said.len().saturating_sub(4)..].iter().map(shown));
        Some(format!("the client's output is in the lane's logs{last}"))
    }
}

fn check_proof<'a>(claim: &'a Step, proof: Seen<'a>, result: &Value) -> Result<(), Failure> {
    let query = |step: &'a Step| step.request.render(proof.scope, None);
    let before = (claim.earlier.as_ref()).and_then(|before| proof.plan.steps.get(before.first));
    if before.is_none_or(|before| query(before) != query(proof.step)) {
        return Err(OtherQuery.into());
    }
    let request = query(claim).map_err(|error| NotEvaluated {
        purpose: Purpose::Expected,
        error,
    })?;
    let typed: Request = read(&request).map_err(|error| OffPlan(error.into()))?;
    if !typed.only_reads() {
        let is_log = proof.step.action == Action::Log;
        return Ok(client::proof(&typed, result, is_log)?);
    }
    client::same_call(proof.request, &request["script"]).ok_or(OtherCall)?;
    let [run, before] = [Some(claim), before].map(|step| {
        step.and_then(|step| proof.scope.result(step.index))
            .unwrap_or(&Value::Null)
    });
    Ok(client::agreement(proof.request, run, [before, result])?)
}

fn proofs_repeat_the_query(plan: &Plan) -> Result<(), Problem> {
    for proof in &plan.steps {
        let claims = proof.proves.iter().map(|&claim| &plan.steps[claim]);
        for client in claims.filter(|claim| claim.action == Action::Client) {
            let before = match client.earlier.as_ref().map(|named| &named.result) {
                Some(Template::Step(index, _)) => plan.steps.get(*index),
                _ => None,
            };
            let is_repeated = before.is_some_and(|before| before.action == proof.action);
            if !(is_repeated && proof.action.about().in_evidence) {
                let problem = proof.span.problem(OtherQuery);
                return Err(problem.help("use the same action and request in both"));
            }
        }
    }
    Ok(())
}
