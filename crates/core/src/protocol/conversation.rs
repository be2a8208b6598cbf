//! The rules that depend on what was said before, on one connection.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::methods::SUBSCRIPTION;
use super::{META, capabilities, messages};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule};

/// Later ids are still held against these.
const MAX_SERVERS_IDS: usize = 100_000;

/// An id may be as long as a message.
fn digest(id: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    id.to_string().hash(&mut hasher);
    hasher.finish()
}

/// The way by which a message came. Only within one is there an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel<'a> {
    /// stdout, or the one stream of HTTP+SSE.
    Only,
    /// The answer to the POST of the request with this id.
    Of(&'a Value),
    /// The stream that a GET opened.
    Listener,
}

/// What a request of ours allows the server to say.
#[derive(Debug, Default)]
pub struct Asked {
    /// Our capabilities, if the request opens the session.
    greeting: Option<Value>,
    token: Option<String>,
    is_task: bool,
    wants_logs: bool,
    filter: Option<Value>,
}

impl Asked {
    pub fn by(method: &str, params: &Value) -> Self {
        let meta = &params["_meta"];
        let is_greeting = matches!(method, "initialize" | "server/discover");
        Self {
            greeting: is_greeting.then(|| params["capabilities"].clone()),
            token: meta.get("progressToken").map(Value::to_string),
            is_task: params.get("task").is_some(),
            wants_logs: meta.is_object() && meta.get(format!("{META}logLevel")).is_some(),
            filter: (method == "subscriptions/listen").then(|| params["notifications"].clone()),
        }
    }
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

/// Ids and tokens are keys by their JSON.
#[derive(Default)]
pub struct Conversation {
    /// None until the server has introduced itself.
    revision: Option<Revision>,
    client: Value,
    server: Value,
    /// The requests that allow something, until their replies.
    open: HashMap<String, Asked>,
    progress: HashMap<String, Progress>,
    subscriptions: HashMap<String, Subscription>,
    servers_ids: HashSet<u64>,
    /// Over HTTP without a session, each request may meet a new server that counts from the start.
    pub is_sessionless: bool,
}

impl Conversation {
    pub fn sent(&mut self, id: &Value, mut asked: Asked) {
        if let Some(token) = &asked.token {
            let progress = Progress {
                request: id.clone(),
                latest: f64::NEG_INFINITY,
                has_ended: false,
            };
            self.progress.insert(token.clone(), progress);
        }
        if let Some(filter) = asked.filter.take() {
            let subscription = Subscription {
                filter,
                is_acknowledged: false,
            };
            self.subscriptions.insert(id.to_string(), subscription);
        }
        if asked.greeting.is_some() || asked.token.is_some() || asked.wants_logs {
            self.open.insert(id.to_string(), asked);
        }
    }

    pub fn replied(&mut self, id: &Value, result: Option<&Value>) {
        let asked = (!self.open.is_empty()).then(|| self.open.remove(&id.to_string()));
        let Some(asked) = asked.flatten() else { return };
        let result = result.unwrap_or(&Value::Null);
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

    pub fn requested(&mut self, id: &Value, method: &str, params: &Value) -> Vec<Anomaly> {
        let revision = self.revision.unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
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

    pub fn notified(&mut self, method: &str, params: &Value, channel: Channel<'_>) -> Vec<Anomaly> {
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
            "notifications/progress" => (rules::PROGRESS, self.progressed(params, channel)),
            "notifications/cancelled" => (rules::CANCELLATION, self.cancelled(params, revision)),
            _ if revision.has_handshake() => return found,
            "notifications/message" => (rules::UNASKED_LOG, self.logged(channel)),
            _ => (rules::SUBSCRIPTION, self.announced(method, params, channel)),
        };
        found.extend(problem.map(|problem| Anomaly::new(rule, format!("{method} {problem}"))));
        found
    }

    fn progressed(&mut self, params: &Value, channel: Channel<'_>) -> Option<String> {
        let (token, now) = (params.get("progressToken")?, params["progress"].as_f64()?);
        let Some(progress) = self.progress.get_mut(&token.to_string()) else {
            return Some(format!("names the token {token}, which no request gave"));
        };
        let is_in_order = channel == Channel::Only || channel == Channel::Of(&progress.request);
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

    /// We answer a server's request at once, so its cancellation may fairly cross our answer.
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

    fn logged(&self, channel: Channel<'_>) -> Option<String> {
        let is_wanted = match channel {
            Channel::Of(id) => (self.open.get(&id.to_string())).is_some_and(|a| a.wants_logs),
            _ => self.open.values().any(|asked| asked.wants_logs),
        };
        (!is_wanted).then(|| "came for no open request that has a `logLevel`".to_owned())
    }

    fn announced(&mut self, method: &str, params: &Value, channel: Channel<'_>) -> Option<String> {
        let key = match method.strip_prefix("notifications/")? {
            "subscriptions/acknowledged" => None,
            "tools/list_changed" => Some("toolsListChanged"),
            "prompts/list_changed" => Some("promptsListChanged"),
            "resources/list_changed" => Some("resourcesListChanged"),
            "resources/updated" => Some("resourceSubscriptions"),
            _ => return None,
        };
        let id = &params["_meta"][SUBSCRIPTION];
        let is_on_its_stream = channel == Channel::Only || channel == Channel::Of(id);
        let problem = match (self.subscriptions.get_mut(&id.to_string()), key) {
            (None, _) => "names no subscription in its `_meta`",
            _ if !is_on_its_stream => "came on another stream than its subscription's",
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
