//! How `connect`, `closed`, `receive` and `rpc` are judged.

use super::arrival;
use super::judging::{Judging, Lint, Seen};
use crate::journal::Fault;
use crate::journal::replies::arrival::Arrival;
use crate::journal::replies::connection::{Answered, Connected, Ending};
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure, show};
use crate::suite::actions::asks_for;
use crate::suite::actions::connection::{ClosedAction, ConnectAction, ReceiveAction, RpcAction};
use crate::suite::plan::Step;
use crate::suite::template::Template;
use serde_json::{Value, json};

impl Judging for ConnectAction {
    fn result(_: Seen<'_>, reply: Connected, _: &Domains) -> Result<Value, Departure> {
        Ok(json!(reply))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the connection was still open after {}", humantime::format_duration(*.0))]
struct StillOpen(std::time::Duration);

impl Cause for StillOpen {
    fn code(&self) -> &str {
        "still-open"
    }
}

impl Judging for ClosedAction {
    fn result(_: Seen<'_>, reply: Ending, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({ "messages": reply.messages }))
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        match seen.reply::<Self>().map_err(OffPlan)?.closed {
            true => Ok(()),
            false => Err(StillOpen(seen.step.timeout).into()),
        }
    }

    fn checks_itself(_: &Step) -> bool {
        true
    }
}

impl Judging for ReceiveAction {
    // They cover `log` too.
    const LINTS: &'static [Lint] = arrival::LINTS;

    fn result(seen: Seen<'_>, reply: Arrival, _: &Domains) -> Result<Value, Departure> {
        let request = seen.request::<Self>()?;
        Ok(arrival::result(seen, &request.wanted, reply))
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let request = seen.request::<Self>().map_err(OffPlan)?;
        arrival::verify(seen, request.from, &request.wanted)
    }

    fn checks_itself(_: &Step) -> bool {
        true
    }
}

impl Judging for RpcAction {
    fn result(_: Seen<'_>, reply: Answered, _: &Domains) -> Result<Value, Departure> {
        let mut response = reply.response.unwrap_or_default();
        let error = ("error", response.remove("error").unwrap_or_default());
        let data = response.remove("result").map(|data| ("data", data));
        Ok(data.into_iter().chain([error]).collect())
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let response = Value::from(seen.reply::<Self>().map_err(OffPlan)?.response);
        let is_sound = response["jsonrpc"] == "2.0"
            && match (response.get("result"), response.get("error")) {
                (Some(_), None) => true,
                (None, Some(error)) => error["code"].is_i64() && error["message"].is_string(),
                _ => false,
            };
        match is_sound || seen.request::<Self>().map_err(OffPlan)?.notify {
            true => Ok(()),
            false => Err(Fault::broke(format!(
                "a JSON-RPC 2.0 response has `jsonrpc`, and either `result` or an `error` with a code and a message; this is {}",
                show(&response)
            ))
            .into()),
        }
    }

    fn awaits_answer(request: &Template) -> bool {
        !asks_for(request, "notify")
    }
}
