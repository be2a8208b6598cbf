//! How `run` is judged.

use super::crash;
use super::judging::{Judging, Lint, Seen};
use crate::journal::Anomaly;
use crate::journal::replies::command::RunReply;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::command::RunAction;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
#[error("the command ended before the event that was to interrupt it, with status {0}")]
struct NotInterrupted(Value);

impl Cause for NotInterrupted {
    fn code(&self) -> &str {
        "not-interrupted"
    }
}

#[derive(Debug, thiserror::Error)]
#[error("this step is to prove a claim, but its `when` is false, so it observed nothing")]
struct ProofLeftOut;

impl Cause for ProofLeftOut {
    fn code(&self) -> &str {
        "proof-left-out"
    }
}

impl Judging for RunAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: RunReply, _: &Domains) -> Result<Value, Departure> {
        Ok(match reply {
            RunReply::Ran(ran) => seen.with_json(ran.output.stdout.as_deref()),
            RunReply::LeftOut { ran } => serde_json::json!({ "ran": ran }),
        })
    }

    fn verify(seen: Seen<'_>, result: &Value, _: &Domains) -> Result<(), Failure> {
        if result["ran"] == false && !seen.step.proves.is_empty() {
            return Err(ProofLeftOut.into());
        }
        let interrupt = &seen.request["interrupt"];
        match interrupt.is_null() || interrupt["optional"] == true || result["interrupted"] == true
        {
            true => Ok(()),
            false => Err(NotInterrupted(result["exit"].clone()).into()),
        }
    }

    fn overlooked(seen: Seen<'_>, result: &Value, os: &str) -> Option<Anomaly> {
        crash::unexpected(seen, result, os)
    }

    fn listing(result: &Value) -> Option<&Value> {
        result.get("outputs")
    }
}
