//! How `run` is judged.

use super::crash;
use super::judging::{Judging, Seen};
use crate::journal::Anomaly;
use crate::journal::replies::command::RunReply;
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::command::RunAction;
use serde::Deserialize;
use serde_json::{Value, json};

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

/// The keys of a request that the judge reads. Redaction may have made the others invalid.
#[derive(Default, Deserialize)]
#[serde(default)]
struct JudgedKeys {
    interrupt: Option<JudgedInterrupt>,
    may_crash: bool,
}

#[derive(Deserialize)]
struct JudgedInterrupt {
    #[serde(default)]
    optional: bool,
}

impl JudgedKeys {
    /// A bare command has none.
    fn of(seen: Seen<'_>) -> Self {
        Self::deserialize(seen.request).unwrap_or_default()
    }
}

impl Judging for RunAction {
    fn result(seen: Seen<'_>, reply: RunReply, _: &Domains) -> Result<Value, Departure> {
        Ok(match reply {
            RunReply::Ran(ran) => seen.with_json(ran.output.stdout.as_deref()),
            RunReply::LeftOut { ran } => json!({ "ran": ran }),
        })
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let is_a_proof = !seen.step.proves.is_empty();
        let must_be_interrupted = JudgedKeys::of(seen)
            .interrupt
            .is_some_and(|it| !it.optional);
        // Reading the reply again copies all its output.
        if !is_a_proof && !must_be_interrupted {
            return Ok(());
        }
        match seen.reply::<Self>().map_err(OffPlan)? {
            RunReply::LeftOut { .. } if is_a_proof => Err(ProofLeftOut.into()),
            RunReply::LeftOut { .. } => Err(NotInterrupted(Value::Null).into()),
            RunReply::Ran(ran) if must_be_interrupted && ran.interrupted != Some(true) => {
                Err(NotInterrupted(json!(ran.output.exit)).into())
            }
            RunReply::Ran(_) => Ok(()),
        }
    }

    fn rule_broken_despite_checks(seen: Seen<'_>, result: &Value, os: &str) -> Option<Anomaly> {
        crash::unexpected(seen, result, os).filter(|_| !JudgedKeys::of(seen).may_crash)
    }

    fn listing(result: &Value) -> Option<&Value> {
        result.get("outputs")
    }
}
