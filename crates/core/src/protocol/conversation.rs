//! The rules that depend on what was said before, on one connection.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::methods::SUBSCRIPTION;
use super::{capabilities, messages};
use crate::journal::replies::mcp_log::{HttpStream, ProtocolEvent};
use crate::journal::{Anomaly, excerpt};
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule};

const LISTEN: &str = "subscriptions/listen";
const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
/// Ids beyond this many are checked, but not remembered.
const MAX_SERVERS_IDS: usize = 100_000;

/// Ids are kept as digests, since one may be as long as a message.
fn digest(id: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    id.to_string().hash(&mut hasher);
    hasher.finish()
}

/// What a request of ours allows the server to say, until its reply.
struct OpenRequest {
    /// Our capabilities, if the request opens the session.
    greeting: Option<Value>,
    token: Option<String>,
    is_task: bool,
    wants_logs: bool,
}

/// Whether the rules here must know of this request.
pub fn allows_more(method: &str, params: &Value) -> bool {
    let is_permit = |key: &String| key == "progressToken" || key == LOG_LEVEL;
    matches!(method, "initialize" | "server/discover" | LISTEN)
        || (params["_meta"].as_object()).is_some_and(|meta| meta.keys().any(is_permit))
}

/// A request's parameters or a result, with only the fields that a rule on a later message reads.
pub fn without_payload(message: &Value) -> Value {
    #[rustfmt::skip]
    const READ: [&str; 7] =
        ["_meta", "task", "notifications", "capabilities", "resultType", "supportedVersions", "protocolVersion"];
    let kept = READ.map(|key| Some((key, message.get(key)?.clone())));
    kept.into_iter().flatten().collect()
}

/// Messages are in order only within one stream.
fn is_on_the_stream_of(id: &Value, stream: Option<&HttpStream>) -> bool {
    stream.is_none_or(|stream| matches!(stream, HttpStream::Of(own) if own == id))
}

struct Progress {
    request: Value,
    latest: f64,
    has_ended: bool,
}

struct Subscription {
    filter: Value,
    is_acknowledged: bool,
}

/// The keys of its maps are ids and tokens as JSON text.
#[derive(Default)]
pub struct Conversation {
    /// None until the server has introduced itself.
    revision: Option<Revision>,
    client: Value,
    server: Value,
    open: HashMap<String, OpenRequest>,
    progress: HashMap<String, Progress>,
    subscriptions: HashMap<String, Subscription>,
    servers_ids: HashSet<u64>,
    /// Over HTTP without a session, each request may meet a new server that counts from the start.
    is_sessionless: bool,
}

impl Conversation {
    /// Takes the connection's next event, and gives the rules that it breaks.
    pub fn follow(&mut self, event: &ProtocolEvent) -> Vec<Anomaly> {
        let broken = |rule, detail: String| vec![Anomaly::new(rule, detail)];
        match event {
            ProtocolEvent::Connected => *self = Self::default(),
            ProtocolEvent::Sent { id, method, params } => self.sent(id, method, params),
            ProtocolEvent::Replied { id, result } => self.replied(id, result),
            ProtocolEvent::Notification {
                method,
                params,
                stream,
            } => {
                return self.notified(method, params, stream.as_ref());
            }
            ProtocolEvent::Request {
                id: Some(id),
                method,
                params,
            } => {
                return self.requested(id, method, params);
            }
            ProtocolEvent::Answered { method, result } if let Some(revision) = self.revision => {
                let misfits = messages::result(revision, method, &Value::Null, result);
                return Vec::from_iter(misfits.of_the_suite());
            }
            ProtocolEvent::Initialized { id } => {
                self.is_sessionless = id.is_none();
                if let Some(id) = id
                    && !id.bytes().all(|byte| byte.is_ascii_graphic())
                {
                    let detail = format!("the session id {id:?} is not all visible ASCII");
                    return broken(rules::SESSION_ID, detail);
                }
            }
            ProtocolEvent::Expired { method } => {
                let detail = format!("{method} got HTTP 404, so a new session was opened");
                return broken(rules::SESSION_EXPIRED, detail);
            }
            ProtocolEvent::Accepted { status: 202, body } if !body.is_empty() => {
                let body = excerpt(body, 200);
                let detail = format!("a notification or response got 202 with the body {body:?}");
                return broken(rules::ACCEPTED_BODY, detail);
            }
            ProtocolEvent::Accepted { status, .. } if *status != 202 => {
                let detail = format!("a notification or response got HTTP {status}, not 202");
                return broken(rules::NOT_ACCEPTED, detail);
            }
            // 2024-11-05 has no such transport, and any request may lack a token or meet a limit.
            ProtocolEvent::NoStream {
                status,
                content_type,
            } if self.revision > Some(Revision::Nov2024)
                && ![401, 403, 405, 429].contains(status) =>
            {
                let detail = format!(
                    "GET got HTTP {status} of type {content_type:?}, and so no event stream"
                );
                return broken(rules::GET_STREAM, detail);
            }
            ProtocolEvent::OtherBody { content_type } => {
                let detail = format!(
                    "a reply of type {content_type:?}, not application/json or text/event-stream"
                );
                return broken(rules::CONTENT_TYPE, detail);
            }
            _ => {}
        }
        Vec::new()
    }

    fn sent(&mut self, id: &Value, method: &str, params: &Value) {
        let meta = &params["_meta"];
        let token = meta.get("progressToken").map(Value::to_string);
        if let Some(token) = &token {
            let progress = Progress {
                request: id.clone(),
                latest: f64::NEG_INFINITY,
                has_ended: false,
            };
            self.progress.insert(token.clone(), progress);
        }
        if method == LISTEN {
            let subscription = Subscription {
                filter: params["notifications"].clone(),
                is_acknowledged: false,
            };
            self.subscriptions.insert(id.to_string(), subscription);
        }
        // Once a session is open, `server/discover` only asks.
        let is_greeting =
            method == "initialize" || method == "server/discover" && self.revision.is_none();
        let request = OpenRequest {
            greeting: is_greeting.then(|| params["capabilities"].clone()),
            token,
            is_task: params.get("task").is_some(),
            wants_logs: meta.get(LOG_LEVEL).is_some(),
        };
        self.open.insert(id.to_string(), request);
    }

    fn replied(&mut self, id: &Value, result: &Value) {
        let Some(asked) = self.open.remove(&id.to_string()) else {
            return;
        };
        // A task outlives the request that made it, and keeps its token.
        let goes_on = asked.is_task || result["resultType"] == "task";
        if let Some(progress) = asked.token.and_then(|token| self.progress.get_mut(&token)) {
            progress.has_ended = !goes_on && progress.request == *id;
        }
        let named = match result["supportedVersions"].as_array() {
            Some(all) => all.iter().find(|name| *name == Revision::NEWEST.name()),
            None => result.get("protocolVersion"),
        };
        let revision = named.and_then(Value::as_str).and_then(Revision::parse);
        if let (Some(client), Some(_)) = (asked.greeting, revision) {
            (self.revision, self.client) = (revision, client);
            self.server = result["capabilities"].clone();
            self.servers_ids.clear();
        }
    }

    fn requested(&mut self, id: &Value, method: &str, params: &Value) -> Vec<Anomaly> {
        let revision = self.revision.unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        if !revision.has_handshake() {
            let detail = format!("the server sent a {method} request; {revision} has none");
            return vec![Anomaly::new(rules::SERVER_REQUEST, detail)];
        }
        let mut found = messages::request(revision, method, params).anomalies(rules::MESSAGE_SHAPE);
        let key = digest(id);
        let is_new = !self.servers_ids.contains(&key) || self.is_sessionless;
        if self.servers_ids.len() < MAX_SERVERS_IDS {
            self.servers_ids.insert(key);
        }
        let problem = match id.as_f64() {
            Some(number) if number.fract() != 0.0 => Some("is not an integer"),
            _ => (!is_new).then_some("it has used before"),
        };
        found.extend(problem.map(|problem| {
            let detail = format!("the server's {method} has the id {id}, which {problem}");
            Anomaly::new(rules::REQUEST_ID, detail)
        }));
        let lacking = capabilities::lacking(&self.client, method, params);
        if let Some(name) = lacking.filter(|_| self.revision.is_some()) {
            let detail =
                format!("the server sent {method}, but the client did not declare `{name}`");
            found.push(Anomaly::new(unnegotiated(revision), detail));
        }
        found
    }

    fn notified(
        &mut self,
        method: &str,
        params: &Value,
        stream: Option<&HttpStream>,
    ) -> Vec<Anomaly> {
        let revision = self.revision.unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        let mut found =
            messages::notification(revision, method, params).anomalies(rules::MESSAGE_SHAPE);
        if self.revision.is_none() {
            return found;
        }
        let undeclared = capabilities::behind(method);
        if let Some(name) = undeclared.filter(|name| !capabilities::declares(&self.server, name)) {
            let rule = match name {
                "logging" => rules::UNDECLARED_CAPABILITY,
                _ => unnegotiated(revision),
            };
            let detail = format!("the server sent {method} without declaring `{name}`");
            found.push(Anomaly::new(rule, detail));
        }
        let (rule, problem) = match method {
            "notifications/progress" => (rules::PROGRESS, self.progressed(params, stream)),
            "notifications/cancelled" => (rules::CANCELLATION, self.cancelled(params, revision)),
            _ if revision.has_handshake() => return found,
            "notifications/message" => (rules::UNASKED_LOG, self.logged(stream)),
            _ => (rules::SUBSCRIPTION, self.announced(method, params, stream)),
        };
        found.extend(problem.map(|problem| Anomaly::new(rule, format!("{method} {problem}"))));
        found
    }

    fn progressed(&mut self, params: &Value, stream: Option<&HttpStream>) -> Option<String> {
        let (token, now) = (params.get("progressToken")?, params["progress"].as_f64()?);
        let Some(progress) = self.progress.get_mut(&token.to_string()) else {
            return Some(format!("names the token {token}, which no request gave"));
        };
        let is_in_order = is_on_the_stream_of(&progress.request, stream);
        let before = std::mem::replace(&mut progress.latest, now);
        if is_in_order && progress.has_ended {
            Some(format!("for {token} came after the reply"))
        } else if now <= before {
            Some(format!("for {token} went from {before} to {now}"))
        } else {
            let is_stateless = self.revision.is_some_and(|r| !r.has_handshake());
            (is_stateless && !is_in_order)
                .then(|| format!("for {token} came on the stream of another request"))
        }
    }

    /// A request that we have answered may still be cancelled, since the two messages can cross.
    fn cancelled(&self, params: &Value, revision: Revision) -> Option<String> {
        let id = params.get("requestId")?;
        let may_be_its_own =
            self.servers_ids.contains(&digest(id)) || self.servers_ids.len() == MAX_SERVERS_IDS;
        let id = id.to_string();
        let (is_known, wanted) = match revision.has_handshake() {
            true => (may_be_its_own, "request of the server's"),
            false => (self.subscriptions.contains_key(&id), "subscription"),
        };
        (!is_known).then(|| format!("names {id}, which is no {wanted}"))
    }

    fn logged(&self, stream: Option<&HttpStream>) -> Option<String> {
        let is_wanted = match stream {
            Some(HttpStream::Of(id)) => {
                (self.open.get(&id.to_string())).is_some_and(|a| a.wants_logs)
            }
            _ => self.open.values().any(|asked| asked.wants_logs),
        };
        (!is_wanted).then(|| "came for no open request that has a `logLevel`".to_owned())
    }

    fn announced(
        &mut self,
        method: &str,
        params: &Value,
        stream: Option<&HttpStream>,
    ) -> Option<String> {
        let key = match method.strip_prefix("notifications/")? {
            "subscriptions/acknowledged" => None,
            "tools/list_changed" => Some("toolsListChanged"),
            "prompts/list_changed" => Some("promptsListChanged"),
            "resources/list_changed" => Some("resourcesListChanged"),
            "resources/updated" => Some("resourceSubscriptions"),
            _ => return None,
        };
        let id = &params["_meta"][SUBSCRIPTION];
        let problem = match (self.subscriptions.get_mut(&id.to_string()), key) {
            (None, _) => "names no subscription in its `_meta`",
            _ if !is_on_the_stream_of(id, stream) => {
                "came on another stream than its subscription's"
            }
            (Some(subscription), None) => {
                subscription.is_acknowledged = true;
                return None;
            }
            (Some(subscription), _) if !subscription.is_acknowledged => {
                "came before the subscription was acknowledged"
            }
            (Some(Subscription { filter, .. }), Some(key)) => {
                match filter[key] == true || filter[key].get(0).is_some() {
                    true => return None,
                    false => "is of a kind that the subscription did not ask for",
                }
            }
        };
        Some(problem.to_owned())
    }
}

/// Keeping to what was negotiated was a SHOULD at first.
fn unnegotiated(revision: Revision) -> Rule {
    match revision >= Revision::Jun2025 {
        true => rules::UNDECLARED_CAPABILITY,
        false => rules::UNNEGOTIATED,
    }
}
