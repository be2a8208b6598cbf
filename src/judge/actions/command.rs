//! How `run` is judged.

use super::judging::{Judging, Lint, Seen};
use crate::journal::replies::command::Ran;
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

impl Judging for RunAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Ran, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(reply.output.stdout.as_deref()))
    }

    fn verify(seen: Seen<'_>, result: &Value, _: &Domains) -> Result<(), Failure> {
        match seen.request["interrupt"].is_null() || result["interrupted"] == true {
            true => Ok(()),
            false => Err(NotInterrupted(result["exit"].clone()).into()),
        }
    }

    fn listing(result: &Value) -> Option<&Value> {
        result.get("outputs")
    }
}
