//! The verdict on a `client` step, from what the gateway, the recorder and the direct queries saw.

mod diagnosis;
mod results;
#[cfg(test)]
mod tests;
mod traffic;

use serde_json::{Value, json};

use super::steady::Steady;
use crate::journal::Traffic;
use crate::journal::json::same;
use crate::journal::numbers::Precision;
use crate::journal::replies::client::ClientRun;
use crate::protocol::META;
use crate::suite::actions::client::{Request, mentions};
use diagnosis::{Blame, Case, Ending, Party};
use traffic::{Rpc, Wire};

/// The step's result. Its `problem` is null only if every condition held. Suites check that text
/// and the evidence holds it, so unlike a failure's words it can change only with an edition.
pub fn result(
    request: &Request,
    run: &ClientRun,
    traffic: &[&Traffic],
    before: Option<&Value>,
    precision: Precision,
) -> Value {
    let wire = traffic::decode(traffic, precision);
    let blame = judge(request, run, &wire, before).err();
    let (client_info, revision) = identity(&wire);
    let calls = wire.requests_of("tools/call").enumerate();
    let calls = calls.map(|(index, rpc)| {
        let mut returned = run.turns.iter().filter_map(|turn| turn.returned.as_ref());
        let reply = rpc.reply.as_ref();
        json!({
            "tool": rpc.params["name"], "args": rpc.params["arguments"],
            "data": reply.map(|reply| results::data(&reply["result"], precision)),
            "told": returned.find(|returned| returned.index == index).map(|returned| &returned.text),
        })
    });
    json!({
        "problem": blame.as_ref().map(Blame::to_string),
        "party": blame.map(|blame| blame.party.to_string()),
        "client": {
            "name": request.name, "title": run.title, "version": run.version,
            "replaced_by": run.replaced_by,
        },
        "clientInfo": client_info,
        "revision": revision,
        "format": run.turns.iter().rev().find_map(|turn| turn.format.as_ref()),
        "calls": calls.collect::<Vec<_>>(),
        "exit": run.exit, "stdout": run.stdout, "stderr": run.stderr,
    })
}

/// Whether a direct query after the step found what the client claims to have done.
pub fn proof(request: &Request, found: &Value, is_log: bool) -> Result<(), Blame> {
    let marker = &request.marker;
    // Servers log to their standard error.
    let is_found = answers_with(found, marker) || is_log && mentions(&found["stderr"], marker);
    let blame = match (is_found, request.is_off()) {
        (true, false) | (false, true) => return Ok(()),
        (false, false) => Party::Server.because(format!(
            "it accepted the client's calls, but a direct query does not find the marker `{marker}`"
        )),
        (true, true) => Party::ClientBehaviour.because(format!(
            "with the integration off, the marker `{marker}` was stored all the same"
        )),
    };
    Err(blame)
}

/// Whether a client that only read was given what two direct calls agree on. `run` is its result.
pub fn agreement(call: &Value, run: &Value, direct: [&Value; 2]) -> Result<(), Blame> {
    let [before, after] = direct.map(|result| result.get("data").unwrap_or(&result["text"]));
    let (tool, steady) = (&call["tool"], Steady::of(before, after));
    let given = same_call(call, &run["calls"]).map_or(&Value::Null, |own| &own["data"]);
    match steady.miss(given, "data") {
        None => Ok(()),
        Some(path) => Err(Party::Server.because(format!(
            "{tool} gave the client another {path} than it gave two direct calls: {}",
            crate::journal::excerpt(&given.to_string(), 400)
        ))),
    }
}

/// The last of `calls` with the tool and arguments of this one.
pub fn same_call<'a>(call: &Value, calls: &'a Value) -> Option<&'a Value> {
    let args = |of: &Value| of["args"].as_object().cloned().unwrap_or_default();
    let is_same = |own: &&Value| {
        own["tool"] == call["tool"] && same(&args(own).into(), &args(call).into(), Precision::Exact)
    };
    calls.as_array()?.iter().rfind(is_same)
}

/// Each tool that answered the client, and whether with success.
pub fn answered(traffic: &[&Traffic], precision: Precision) -> Vec<(String, bool)> {
    let wire = traffic::decode(traffic, precision);
    let outcome = |rpc: &Rpc| {
        let has_succeeded = rpc.reply.as_ref()?.get("result")?["isError"] != true;
        Some((rpc.params["name"].as_str()?.to_owned(), has_succeeded))
    };
    wire.requests_of("tools/call").filter_map(outcome).collect()
}

/// Whether the marker is in a query's answer. What arrives beside it does not count: a server can
/// announce a write, or log one, and still lose it.
fn answers_with(result: &Value, marker: &str) -> bool {
    const ANSWER: [&str; 5] = ["data", "content", "text", "json", "stdout"];
    ANSWER.iter().any(|field| mentions(&result[field], marker))
}

fn judge(
    request: &Request,
    run: &ClientRun,
    wire: &Wire,
    before: Option<&Value>,
) -> Result<(), Blame> {
    let (step, marker) = (&request.before, &request.marker);
    match before {
        Some(found) if request.only_reads() || !mentions(found, marker) => {}
        Some(_) => {
            return Err(Party::Server.because(format!(
                "step `{step}` found the marker `{marker}` before the client ran: \
                 the store is not fresh, or the query echoes what it is asked"
            )));
        }
        None => {
            let problem =
                format!("step `{step}` did not run, so the marker is not known to be new");
            return Err(Party::Server.because(problem));
        }
    }
    if let Some(error) = &run.gateway_error {
        return Err(Party::Gateway.because(error));
    }
    if let Some(error) = &run.start_error {
        return Err(Party::ClientSetup.because(error));
    }
    let case = Case {
        script: &request.script,
        prefix: run.prefixes_tools.then_some(request.server.as_str()),
        off: request.is_off(),
        turns: &run.turns,
        wire,
        ending: match run.exit {
            _ if run.timed_out => Ending::TimedOut,
            Some(status) => Ending::Exit(status.into()),
            None => Ending::Killed,
        },
    };
    case.diagnose()
}

/// The `clientInfo` and revision under which the calls were made.
fn identity(wire: &Wire) -> (Value, Value) {
    let in_call = |rpc: &Rpc| {
        // From 2026-07-28 there is no handshake, and each request says who sends it.
        let meta = |key: &str| rpc.params["_meta"].get(format!("{META}{key}")).cloned();
        let revision = meta("protocolVersion").filter(|_| rpc.method == "tools/call")?;
        Some((meta("clientInfo").unwrap_or_default(), revision))
    };
    let in_handshake = |rpc: &Rpc| {
        let reply = rpc.reply.as_ref().filter(|_| rpc.method == "initialize")?;
        let revision = reply.get("result")?["protocolVersion"].clone();
        Some((rpc.params["clientInfo"].clone(), revision))
    };
    let mut requests = wire.requests.iter().rev();
    let found = requests.find_map(|rpc| in_call(rpc).or_else(|| in_handshake(rpc)));
    found.unwrap_or_default()
}
