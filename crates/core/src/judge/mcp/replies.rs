//! A step's reply, held to its revision's shapes and to what the server declared.

use serde_json::Value;

use crate::journal::Anomaly;
use crate::journal::replies::mcp::Observed;
use crate::protocol::{self, Misfits, capabilities};
use crate::suite::actions::mcp::{Request, Revision, Verb};
use crate::suite::rules::{self, Rule};

/// Leaves out what an older rule has already found fault with, since a suite may have waived that.
pub fn unless_reported(mut misfits: Misfits<'_>, rule: Rule, found: &[Anomaly]) -> Vec<Anomaly> {
    if found.iter().any(|anomaly| anomaly.rule == rule.name) {
        misfits.all.retain(|misfit| misfit.rule.is_some());
    }
    misfits.anomalies(rule)
}

/// Whether a call's result only says where the tool's own result is to be had.
pub fn is_deferred(request: &Request, result: &Value, revision: Revision) -> bool {
    match revision.has_handshake() {
        true => {
            let asked = request
                .params
                .as_ref()
                .and_then(|params| params.get("task"));
            revision == Revision::Nov2025 && asked.and(result.get("task")).is_some()
        }
        false => result["resultType"] == "task",
    }
}

fn frame_of(raw: &Value) -> Value {
    let text = raw.as_str();
    let parsed = text.and_then(|text| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| raw.clone())
}

/// The method and parameters of a `method` step, or of the request that a `raw` one awaits.
pub fn asked(request: &Request) -> Option<(String, Value)> {
    let Some(raw) = &request.raw else {
        let method = request.method.clone()?;
        return Some((method, request.params.clone().unwrap_or_default()));
    };
    let frame = frame_of(raw);
    let first = frame.get(0).unwrap_or(&frame);
    let method = first["method"].as_str()?.to_owned();
    Some((method, first["params"].clone()))
}

/// `declared` is the server's capabilities, and `found` what the rules for tools have found.
pub fn check(
    request: &Request,
    seen: &Observed,
    (revision, declared): (Revision, &Value),
    found: &[Anomaly],
) -> Vec<Anomaly> {
    let frame: Value;
    let verb = request.tool.is_none().then(|| request.verb());
    let (method, params, is_the_suites) = match verb {
        // Its parameters are ours, but for the arguments, which only the tool can judge.
        None => ("tools/call", None, false),
        Some(Ok(Verb::Call(method, params))) => (method, params, true),
        Some(Ok(Verb::List(listing))) => (listing.method(), None, false),
        Some(Ok(Verb::Notify(method))) => {
            let misfits = request.params.as_ref().filter(|_| seen.error().is_none());
            let misfits = misfits.map(|params| protocol::notification(revision, method, params));
            return Vec::from_iter(misfits.and_then(|misfits| misfits.of_the_suite()));
        }
        Some(Ok(Verb::Raw(raw))) => {
            frame = frame_of(raw);
            let method = frame["method"].as_str().unwrap_or_default();
            (method, frame.get("params").cloned(), false)
        }
        _ => return Vec::new(),
    };
    let params = params.unwrap_or_default();
    // Without `_meta`, a frame may be answered in an older revision than the session's.
    let is_of_this_revision = request.raw.is_none()
        || revision.has_handshake()
        || params["_meta"]["io.modelcontextprotocol/protocolVersion"] == revision.name();
    let mut anomalies = Vec::new();
    if let Some(error) = seen.error().filter(|_| is_of_this_revision) {
        anomalies = protocol::error(revision, method, error).anomalies(rules::ERROR_CODE);
        anomalies.extend(status(method, error, seen.status, revision));
    }
    let Some(result) = seen.result().filter(|_| is_of_this_revision) else {
        return anomalies;
    };
    // A list is made of pages, which the client has checked.
    if request.list.is_none() {
        let misfits = protocol::result(revision, method, &params, result);
        anomalies.extend(match &seen.tool {
            Some(tool) => unless_reported(misfits, rules::RESULT_SHAPE, found)
                .into_iter()
                .map(|anomaly| anomaly.of_tool(tool))
                .collect(),
            None => misfits.anomalies(rules::MESSAGE_SHAPE),
        });
    }
    let shown = capabilities::shown_by(method, result, revision);
    if let Some(name) = shown.filter(|name| !capabilities::declares(declared, name)) {
        let detail = format!("the server answers {method} without declaring `{name}`");
        anomalies.push(Anomaly::new(rules::UNDECLARED_CAPABILITY, detail));
    }
    // One that the server refused is what a negative test sends on purpose.
    if is_the_suites && params.is_object() && result["isError"] != true {
        anomalies.extend(protocol::request(revision, method, &params).of_the_suite());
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
