//! How a `client` step and its proof are judged. `judge::client` follows the calls.

use super::judging::{Judging, Lint, ProofCheck, Seen};
use crate::journal::json::read;
use crate::journal::replies::client::ClientRun;
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::checks::{NotEvaluated, Reading};
use crate::judge::client;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::Action;
use crate::suite::actions::client::ClientAction;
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
}

fn check_proof<'a>(claim: &'a Step, proof: Seen<'a>, result: &Value) -> Result<(), Failure> {
    let query = |step: &'a Step| step.request.render(proof.scope, None);
    let before = (claim.earlier.as_ref()).and_then(|before| proof.plan.steps.get(before.first));
    if before.is_none_or(|before| query(before) != query(proof.step)) {
        return Err(OtherQuery.into());
    }
    let request = query(claim).map_err(|error| NotEvaluated {
        reading: Reading::Expected,
        error,
    })?;
    let request = read(&request).map_err(|error| OffPlan(error.into()))?;
    Ok(client::proof(&request, result)?)
}

fn proofs_repeat_the_query(plan: &Plan) -> Result<(), Problem> {
    for proof in &plan.steps {
        let claims = proof.proves.iter().map(|&claim| &plan.steps[claim]);
        for client in claims.filter(|claim| claim.action == Action::Client) {
            let before = client
                .earlier
                .as_ref()
                .and_then(|named| match named.result {
                    Template::Step(index, _) => plan.steps.get(index),
                    _ => None,
                });
            if !before.is_some_and(|before| {
                before.action == proof.action && proof.action.about().in_evidence
            }) {
                return Err(proof
                    .span
                    .problem(OtherQuery)
                    .help("use the same action and request in both"));
            }
        }
    }
    Ok(())
}
