//! All that follows from what the MCP driver journaled: a step's result fields, broken rules, and
//! which tools were called.

pub mod baseline;
mod fields;
mod portability;
mod recorded;
mod replies;
mod results;
mod spelling;
mod tasks;
mod tools;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use self::fields::Facts;
pub use self::fields::{McpResult, result};
pub use self::recorded::Recorded;
use self::results::is_on;
pub(super) use self::results::texts;
use self::tasks::{TaskOutcome, Tasks};
use self::tools::Catalog;
use crate::journal::json::{WrongShape, read};
use crate::journal::replies::mcp::{Observed, Opened, SessionNote};
use crate::journal::replies::mcp_log::{ProtocolEvent, ProtocolLog};
use crate::journal::{Anomaly, Note, Topic};
use crate::judge::surface::Surface;
use crate::protocol::{self, conversation::Conversation, session::SessionFacts};
use crate::suite::actions::mcp::{Call, Listing, Request, Revision, Verb};
use crate::suite::plan::Plan;
use crate::suite::rules::{self, Rule, Rulebook};

struct Session {
    facts: SessionFacts,
    catalog: Catalog,
}

#[derive(Default)]
struct Service {
    /// The latest session of each name.
    open: BTreeMap<String, Session>,
    /// The names of those that have not ended.
    live: BTreeSet<String>,
    /// Each distinct session, for the evidence.
    sessions: Vec<Value>,
    /// Every tool that any session listed, as last defined.
    advertised: BTreeMap<String, Value>,
    /// Tools that gave a result. A call refused with a JSON-RPC error never reached its tool.
    answered: BTreeSet<String>,
    /// Those whose result was not an error. SDKs turn any exception into an error result.
    succeeded: BTreeSet<String>,
    /// Without its tools, which `advertised` has.
    surface: Surface,
    /// So that a list which is fetched again is not reported again.
    reported: HashSet<Anomaly>,
    tasks: Tasks,
}

impl Service {
    fn open(&mut self, key: &str, opened: &Opened, rules: Rulebook) -> Vec<Anomaly> {
        let (facts, revision) = (Facts::of(opened), fields::revision(Some(&opened.revision)));
        let summary = facts.summary();
        if !self.sessions.contains(&summary) {
            self.sessions.push(summary);
        }
        let session = Session {
            facts: SessionFacts {
                revision,
                server: facts.capabilities.clone(),
                client: opened.client_capabilities.clone().into(),
            },
            catalog: Catalog::default(),
        };
        self.open.insert(key.to_owned(), session);
        let hello = Surface::of_hello(&opened.hello);
        self.surface.capabilities = hello.capabilities;
        self.surface.instructions = hello.instructions;
        self.live.insert(key.to_owned());
        let mut anomalies = handshake(&facts, revision, opened.pinned.as_deref());
        if rules.has(rules::WHOLE_SHAPES) {
            let method = match revision.has_handshake() {
                true => "initialize",
                false => "server/discover",
            };
            let misfits = protocol::result(revision, method, &Value::Null, &opened.hello);
            anomalies.extend(misfits.beyond(rules::HANDSHAKE, &anomalies));
        }
        anomalies
    }

    fn result(&mut self, tool: &str, result: &Value, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let failed = result["isError"] == true;
        if !failed && !self.succeeded.contains(tool) {
            self.succeeded.insert(tool.to_owned());
        }
        let session = seen.session.as_ref().and_then(|key| self.open.get(key));
        let listed = session.and_then(|session| session.catalog.outputs.get(tool));
        if listed.is_none() && failed {
            return Vec::new();
        }
        let revision = fields::revision(seen.revision.as_deref());
        let mut anomalies = results::check(result, revision, listed.and_then(Option::as_ref), plan);
        let is_undeclared = session.is_some_and(|session| session.facts.server["tools"].is_null());
        if listed.is_none() && is_undeclared && plan.rules.has(rules::WHOLE_SHAPES) {
            let detail = "it succeeded, but the server does not declare the `tools` capability";
            anomalies.push(Anomaly::new(rules::TOOL_LIST, detail));
        } else if listed.is_none() {
            let detail = "it succeeded but is not in the tool list, so no schema applies";
            anomalies.push(Anomaly::new(rules::UNLISTED_TOOL, detail));
        }
        Vec::from_iter(anomalies.into_iter().map(|anomaly| anomaly.of_tool(tool)))
    }

    fn call(&mut self, tool: &str, call: &Call, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let args = call.params().get("arguments").filter(|_| call.is_tool);
        let mut anomalies = spelling::check(tool, args, &self.advertised);
        anomalies.retain(|anomaly| self.reported.insert(anomaly.clone()));
        let Some(result) = seen.result() else {
            return anomalies;
        };
        let is_only_promised =
            plan.rules.has(rules::UNRESOLVED_TASK) && protocol::tasks::handle(result).is_some();
        if !is_only_promised && !self.answered.contains(tool) {
            self.answered.insert(tool.to_owned());
        }
        let revision = fields::revision(seen.revision.as_deref());
        if !(plan.rules.has(rules::WHOLE_SHAPES) && replies::is_deferred(call, result, revision)) {
            anomalies.extend(self.result(tool, result, seen, plan));
        }
        anomalies
    }

    /// A step in an open session, or one of its `calls`.
    fn step(&mut self, verb: &Verb, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let mut anomalies = match (verb, &seen.tool) {
            (Verb::Call(call), Some(tool)) => self.call(tool, call, seen, plan),
            _ => Vec::new(),
        };
        let session = seen.session.as_ref().and_then(|key| self.open.get(key));
        if let Some(session) = session.filter(|_| plan.rules.has(rules::WHOLE_SHAPES)) {
            let found = replies::check(verb, seen, &session.facts, plan.rules, &anomalies);
            anomalies.extend(found);
        }
        let follows_tasks = plan.rules.has(rules::UNRESOLVED_TASK);
        match follows_tasks.then(|| self.tasks.step(verb, seen)).flatten() {
            Some(TaskOutcome::Dropped(anomaly)) => anomalies.push(anomaly),
            // The result of a task counts as its tool's, whichever step fetched it.
            Some(TaskOutcome::Finished(tool, result)) => {
                anomalies.extend(self.result(&tool, result, seen, plan));
                self.answered.insert(tool);
            }
            None => {}
        }
        let inner = seen.calls.iter().flatten();
        match verb {
            Verb::List(_) => self.listed(seen),
            Verb::Surface { .. } => inner.for_each(|list| self.listed(list)),
            Verb::Calls { each, .. } => {
                for (verb, seen) in each.iter().zip(inner) {
                    anomalies.extend(self.step(verb, seen, plan));
                }
            }
            _ => {}
        }
        anomalies
    }

    fn listed(&mut self, seen: &Observed) {
        for listing in Listing::ALL {
            if let Some(Value::Array(items)) = seen.result().map(|list| &list[listing.field()])
                && listing != Listing::Tools
            {
                self.surface.set(listing, items.clone());
            }
        }
    }
}

/// The MCP services of a lane, as far as the journal has been read.
#[derive(Default)]
pub struct Mcp {
    services: BTreeMap<String, Service>,
    /// By service and connection.
    conversations: HashMap<(String, String), Conversation>,
    cache: super::schemas::Cache,
    /// The tasks that isolated scenarios did not follow to their end.
    left_open: Vec<Anomaly>,
    /// Attempts by tool, whether or not they got a reply.
    pub tool_calls: BTreeMap<String, u64>,
}

impl Mcp {
    pub fn note(&mut self, note: &Note, rules: Rulebook) -> Result<Vec<Anomaly>, WrongShape> {
        let found = match note.topic {
            Topic::Mcp => self.session(&note.service, &read(&note.data)?, rules),
            Topic::McpLog => self.log(&note.service, &read(&note.data)?),
        };
        Ok(at(&note.service, found))
    }

    /// A session has opened, or listed its tools.
    fn session(&mut self, name: &str, note: &SessionNote, rules: Rulebook) -> Vec<Anomaly> {
        let service = self.services.entry(name.to_owned()).or_default();
        let mut anomalies = match &note.opened {
            Some(opened) => service.open(&note.session, opened, rules),
            None => Vec::new(),
        };
        if let (Some(pages), Some(session)) = (&note.tools, service.open.get_mut(&note.session)) {
            if rules.has(rules::PROTOCOL_LOG) {
                anomalies.extend(session.facts.pages(Listing::Tools, pages));
            }
            let mut reader = tools::ToolListReader {
                service: name,
                revision: session.facts.revision,
                declared: !session.facts.server["tools"].is_null(),
                rules,
                known: &service.advertised,
                cache: &mut self.cache,
                anomalies: &mut anomalies,
            };
            session.catalog = reader.read(pages);
            service.advertised.append(&mut session.catalog.definitions);
        }
        anomalies.retain(|anomaly| service.reported.insert(anomaly.clone()));
        anomalies
    }

    /// Gives the first anomaly of each rule.
    fn log(&mut self, name: &str, log: &ProtocolLog) -> Vec<Anomaly> {
        let key = (name.to_owned(), log.connection.clone());
        let conversation = self.conversations.entry(key).or_default();
        let facts = |session| Some(&self.services.get(name)?.open.get(session)?.facts);
        let found = log
            .earlier
            .iter()
            .chain(&log.events)
            .filter_map(|event| match event {
                ProtocolEvent::Interim {
                    session,
                    method,
                    params,
                    result,
                } => Some(facts(session)?.interim(method, params, result)),
                ProtocolEvent::Pages {
                    session,
                    method,
                    pages,
                } => {
                    let listing = Listing::ALL
                        .into_iter()
                        .find(|one| one.method() == method)?;
                    Some(facts(session)?.pages(listing, pages))
                }
                event => Some(conversation.follow(event)),
            });
        let mut rules = HashSet::new();
        Vec::from_iter(
            found
                .flatten()
                .filter(|anomaly| rules.insert(anomaly.rule.clone())),
        )
    }

    /// Gives the rules that a step's reply breaks. A reply with a `log` must be given only once.
    pub fn step(&mut self, request: &Request, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let (name, session) = (&request.service, &request.session);
        let mut found = (seen.log.as_ref()).map_or(Vec::new(), |log| self.log(name, log));
        if seen.tool.is_some() || seen.session.is_some() {
            let service = self.services.entry(name.clone()).or_default();
            found.extend(service.step(&request.verb, seen, plan));
        } else if matches!(request.verb, Verb::Close | Verb::Connect(_)) {
            // A `connect` that was refused leaves no session open either.
            let service = self.services.get_mut(name);
            let was_live = service.is_some_and(|service| service.live.remove(session));
            if !was_live && matches!(request.verb, Verb::Close) {
                let detail =
                    format!("`close` ended nothing, since the session `{session}` is not open");
                found.push(Anomaly::new(rules::NO_SESSION, detail));
            }
        }
        at(name, found)
    }

    /// A call that another client made, and that the tool answered.
    pub fn credit(&mut self, name: &str, tool: &str, has_succeeded: bool) {
        let service = self.services.entry(name.to_owned()).or_default();
        service.answered.insert(tool.to_owned());
        if has_succeeded {
            service.succeeded.insert(tool.to_owned());
        }
    }

    /// Takes over what an isolated scenario has shown. Of two definitions the first stays, since
    /// reports mask the values of the lane's first scenario.
    pub fn absorb(&mut self, later: Self) {
        for (tool, count) in later.tool_calls {
            *self.tool_calls.entry(tool).or_default() += count;
        }
        for (name, mut theirs) in later.services {
            self.left_open
                .extend(theirs.tasks.left_open().map(|anomaly| anomaly.at(&name)));
            let ours = self.services.entry(name).or_default();
            theirs
                .sessions
                .retain(|session| !ours.sessions.contains(session));
            ours.sessions.extend(theirs.sessions);
            theirs.advertised.append(&mut ours.advertised);
            ours.advertised = theirs.advertised;
            ours.answered.extend(theirs.answered);
            ours.succeeded.extend(theirs.succeeded);
            ours.surface.fill_from(theirs.surface);
        }
    }

    pub fn surfaces(&self) -> BTreeMap<String, Surface> {
        let all = self.services.iter();
        all.map(|(name, service)| (name.clone(), service.surface.clone()))
            .collect()
    }

    /// A service's sessions end when it is stopped.
    pub fn end_sessions(&mut self, name: &str) {
        if let Some(service) = self.services.get_mut(name) {
            service.live.clear();
        }
    }

    /// What is known only once the lane has ended.
    pub fn finish(&self, plan: &Plan) -> Vec<Anomaly> {
        let mut gaps = self.left_open.clone();
        for (name, service) in &self.services {
            gaps.extend(service.tasks.left_open().map(|anomaly| anomaly.at(name)));
        }
        gaps.extend(self.gaps(plan, rules::TOOL_COVERAGE, "called", |it| &it.answered));
        gaps.extend(self.gaps(plan, rules::TOOL_SUCCESS, "succeeded", |it| &it.succeeded));
        gaps
    }

    /// The advertised tools that are not among `reached`.
    fn gaps(
        &self,
        plan: &Plan,
        rule: Rule,
        verb: &str,
        reached: fn(&Service) -> &BTreeSet<String>,
    ) -> Vec<Anomaly> {
        let gap = |service, detail: &str| Anomaly::new(rule, detail).at(service);
        if !is_on(plan, rule) {
            return Vec::new();
        }
        if self.services.values().all(|it| it.advertised.is_empty()) {
            let detail = "no server advertised a tool, so nothing was covered";
            return vec![gap("mcp", detail)];
        }
        let gaps = self.services.iter().filter_map(|(name, service)| {
            let lacking =
                (service.advertised.keys()).filter(|tool| !reached(service).contains(*tool));
            let lacking: Vec<&str> = lacking.map(String::as_str).collect();
            let detail = format!("advertised but never {verb}: {}", lacking.join(", "));
            (!lacking.is_empty()).then(|| gap(name, &detail))
        });
        gaps.collect()
    }

    /// For the evidence, by service: its sessions, its tools as defined, and their coverage.
    pub fn summary(&self) -> Value {
        let services = self.services.iter().map(|(name, service)| {
            let (called, uncalled): (Vec<_>, Vec<_>) = service.advertised.keys().partition(|name| service.answered.contains(*name));
            let coverage = json!({"called": called, "uncalled": uncalled});
            (name, json!({"sessions": service.sessions, "tools": service.advertised, "coverage": coverage}))
        });
        services.collect()
    }
}

fn at(service: &str, anomalies: Vec<Anomaly>) -> Vec<Anomaly> {
    Vec::from_iter(anomalies.into_iter().map(|anomaly| anomaly.at(service)))
}

fn handshake(facts: &Facts<'_>, revision: Revision, pinned: Option<&str>) -> Vec<Anomaly> {
    let mut anomalies = Vec::new();
    if let Some(pinned) = pinned.filter(|pinned| *pinned != revision.name()) {
        let detail = format!("the suite pins {pinned}, and the server chose {revision}");
        anomalies.push(Anomaly::new(rules::REVISION_MISMATCH, detail));
    }
    let info = facts.server_info;
    if revision.has_handshake() && !(info["name"].is_string() && info["version"].is_string()) {
        let detail = format!("serverInfo is {info}; it needs a name and a version");
        anomalies.push(Anomaly::new(rules::HANDSHAKE, detail));
    }
    if !facts.capabilities.is_object() {
        let detail = format!("capabilities is {}, not an object", facts.capabilities);
        anomalies.push(Anomaly::new(rules::HANDSHAKE, detail));
    }
    anomalies
}
