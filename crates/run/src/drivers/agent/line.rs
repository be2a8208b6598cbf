//! What an agent writes: its port file, and one JSON event a line. No I/O happens here.

use crate::suite::actions::agent::is_hash;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Text that breaks the agent's protocol.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}: {quoted:?}")]
pub struct Malformed {
    problem: String,
    quoted: String,
}

impl Malformed {
    fn new(problem: impl Into<String>, text: &str) -> Self {
        let (problem, quoted) = (problem.into(), text.to_owned());
        Self { problem, quoted }
    }
}

/// One line of the stream.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub level: String,
    pub message: String,
    pub timestamp: String,
    /// The greeting's `version` and `agent`, and whatever a later release adds.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// The answer to a command that carried a request token.
#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Build {
        accepted: bool,
        state: String,
        owner: Option<String>,
    },
    Doctor(Map<String, Value>),
    Verify(Map<String, Value>),
    Reload(ReloadState),
}

/// The agent's answer to pause, resume or status, under the protocol's own field names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReloadState {
    pub action: String,
    pub paused: bool,
    pub pending_classes: u32,
    pub pending_actions: u32,
    pub build_hold: String,
}

/// Parses a line, with or without its LF or CRLF.
pub fn parse_event(line: &[u8]) -> Result<Event, Malformed> {
    serde_json::from_slice(line).map_err(|error| {
        let text = String::from_utf8_lossy(line);
        Malformed::new(format!("not an event ({error})"), text.trim_end())
    })
}

/// The request token and the reply in an event, or `None` for any other kind of event.
///
/// The token comes apart from the rest because a damaged reply matters only to whoever asked.
pub fn parse_reply(event: &Event) -> Option<(&str, Result<Reply, Malformed>)> {
    if event.level != "INFO" {
        return None;
    }
    let (verb, rest) = event.message.split_once(' ')?;
    let (token, body) = rest.split_once(' ').unwrap_or((rest, ""));
    let reply = match verb {
        "BUILD_ACK" => build(true, body),
        "BUILD_REJECTED" => build(false, body),
        "DOCTOR_RESULT" => report(token, body).map(Reply::Doctor),
        "VERIFY_RESULT" => report(token, body).map(Reply::Verify),
        "RELOAD_STATE" => reload_state(body).map(Reply::Reload),
        _ => return None,
    };
    let malformed = || Malformed::new(format!("a malformed {verb}"), &event.message);
    Some((token, reply.ok_or_else(malformed)))
}

fn build(accepted: bool, body: &str) -> Option<Reply> {
    let state = (body.split(' ').next()).filter(|it| ["started", "ok", "failed"].contains(it))?;
    let owner = field(body, "owner").map(str::to_owned);
    Some(Reply::Build {
        accepted,
        state: state.to_owned(),
        owner,
    })
}

fn report(token: &str, body: &str) -> Option<Map<String, Value>> {
    let report: Map<String, Value> = serde_json::from_str(body).ok()?;
    (report.get("requestId")?.as_str()? == token).then_some(report)
}

fn reload_state(body: &str) -> Option<ReloadState> {
    Some(ReloadState {
        action: body.split(' ').next()?.to_owned(),
        paused: field(body, "paused")?.parse().ok()?,
        pending_classes: field(body, "pendingClasses")?.parse().ok()?,
        pending_actions: field(body, "pendingActions")?.parse().ok()?,
        build_hold: field(body, "buildHold")?.to_owned(),
    })
}

fn field<'a>(body: &'a str, name: &str) -> Option<&'a str> {
    body.split(' ')
        .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// Where an agent listens on loopback. Protocol 2 has a token, protocol 1 has none.
#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub port: u16,
    pub token: Option<String>,
}

/// Parses a port file. There is no error to quote, as the file may hold a token.
pub fn parse_port_file(text: &str) -> Option<Endpoint> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let port = lines.next()?.parse().ok().filter(|port| *port != 0)?;
    let token = match lines.next() {
        None => None,
        Some(line) => Some(line.strip_prefix("token=").filter(|it| is_hash(it))?),
    };
    let token = token.map(str::to_owned);
    Some(Endpoint { port, token })
}
