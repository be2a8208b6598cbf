//! A step's reply, held to its revision's shapes and to what the server declared.

use serde_json::Value;

use crate::journal::Anomaly;
use crate::journal::replies::mcp::Observed;
use crate::protocol::{self, capabilities, session::SessionFacts};
use crate::suite::actions::mcp::{Call, Revision, Verb};
use crate::suite::rules::{self, Rulebook};

/// Whether a call's result only names a task, which will have the tool's own result.
pub fn is_deferred(call: &Call, result: &Value, revision: Revision) -> bool {
    match revision {
        Revision::Nov2025 => call.params().get("task").and(result.get("task")).is_some(),
        _ => !revision.has_handshake() && result["resultType"] == "task",
    }
}

/// A `raw` step's frame as JSON, if it is.
pub fn frame_of(raw: &Value) -> Value {
    let parsed = raw
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| raw.clone())
}

/// `found` is what the rules for tools have found.
pub fn check(
    verb: &Verb,
    seen: &Observed,
    session: &SessionFacts,
    rules: Rulebook,
    found: &[Anomaly],
) -> Vec<Anomaly> {
    let (revision, raw) = (session.revision, &mut Value::Null);
    let (method, params) = match verb {
        Verb::Call(call) => (&*call.method, call.params()),
        Verb::List(listing) => (listing.method(), &Value::Null),
        Verb::Notify(method, Some(params)) if seen.error().is_none() => {
            return Vec::from_iter(protocol::notification(revision, method, params).of_the_suite());
        }
        Verb::Raw { frame, .. } => {
            *raw = frame_of(frame);
            let named = &raw["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"];
            // Without `_meta`, a frame may be answered in an older revision than the session's.
            if !revision.has_handshake() && named != revision.name() {
                return Vec::new();
            }
            (raw["method"].as_str().unwrap_or_default(), &raw["params"])
        }
        _ => return Vec::new(),
    };
    let mut anomalies = Vec::new();
    if let Some(error) = seen.error() {
        anomalies = protocol::error(revision, method, error).anomalies(rules::ERROR_CODE);
        anomalies.extend(status(method, error, seen.status, revision));
    }
    let Some(result) = seen.result() else {
        return anomalies;
    };
    if matches!(verb, Verb::Call(_)) && rules.has(rules::PROTOCOL_LOG) {
        anomalies.extend(session.result(method, params, result));
    }
    let misfits = || protocol::result(revision, method, params, result);
    match (verb, &seen.tool) {
        // A list is judged by its pages.
        (Verb::List(_), _) => {}
        (_, Some(tool)) => {
            let new = misfits().beyond(rules::RESULT_SHAPE, found);
            anomalies.extend(new.into_iter().map(|anomaly| anomaly.of_tool(tool)));
        }
        _ => anomalies.extend(misfits().anomalies(rules::MESSAGE_SHAPE)),
    }
    let shown = capabilities::shown_by(method, result, revision);
    if let Some(name) = shown.filter(|name| !capabilities::declares(&session.server, name)) {
        let detail = format!("the server answers {method} without declaring `{name}`");
        anomalies.push(Anomaly::new(rules::UNDECLARED_CAPABILITY, detail));
    }
    // Only a tool can judge its arguments, and a negative test sends a bad request on purpose.
    let is_the_suites = matches!(verb, Verb::Call(call) if !call.is_tool);
    if is_the_suites && params.is_object() && result["isError"] != true {
        anomalies.extend(protocol::request(revision, method, params).of_the_suite());
    }
    anomalies
}

/// Without a handshake, some errors have an HTTP status of their own.
fn status(method: &str, error: &Value, got: Option<u16>, revision: Revision) -> Option<Anomaly> {
    let code = error["code"].as_i64()?;
    let wanted = match code {
        -32601 => 404,
        -32022..=-32020 => 400,
        _ => return None,
    };
    let got = got.filter(|got| *got != wanted && !revision.has_handshake())?;
    let detail = format!("error {code} for {method} came with HTTP {got}, not {wanted}");
    Some(Anomaly::new(rules::HTTP_STATUS, detail))
}
