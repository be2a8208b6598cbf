//! All that follows from what the MCP driver journalled: a step's result fields, broken rules, and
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

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};

use self::fields::Facts;
pub use self::fields::result;
pub use self::recorded::Recorded;
use self::results::is_on;
pub(super) use self::results::texts;
use self::tasks::{News, Tasks};
use self::tools::Catalog;
use crate::journal::Anomaly;
use crate::journal::replies::mcp::{Observed, Opened, SessionNote};
use crate::judge::surface::Surface;
use crate::protocol;
use crate::suite::actions::mcp::{Listing, Request, Revision};
use crate::suite::plan::Plan;
use crate::suite::rules::{self, Rule, Rulebook};

struct Session {
    revision: Revision,
    capabilities: Value,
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
    /// A list fetched again says nothing new.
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
            revision,
            capabilities: facts.capabilities.clone(),
            catalog: Catalog::default(),
        };
        self.open.insert(key.to_owned(), session);
        let Surface {
            capabilities,
            instructions,
            ..
        } = Surface::of_hello(&opened.hello);
        (self.surface.capabilities, self.surface.instructions) = (capabilities, instructions);
        self.live.insert(key.to_owned());
        let mut anomalies = handshake(&facts, revision, opened.pinned.as_deref());
        if rules.has(rules::WHOLE_SHAPES) {
            let method = if revision.has_handshake() {
                "initialize"
            } else {
                "server/discover"
            };
            let misfits = protocol::result(revision, method, &Value::Null, &opened.hello);
            anomalies.extend(replies::unless_reported(
                misfits,
                rules::HANDSHAKE,
                &anomalies,
            ));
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
        let (schema, revision) = (
            listed.and_then(Option::as_ref),
            fields::revision(seen.revision.as_deref()),
        );
        let mut anomalies = results::check(result, revision, schema, plan);
        let is_undeclared = session.is_some_and(|session| session.capabilities["tools"].is_null());
        if listed.is_none() && is_undeclared && plan.rules.has(rules::WHOLE_SHAPES) {
            let detail = "it succeeded, but the server does not declare the `tools` capability";
            anomalies.push(Anomaly::new(rules::TOOL_LIST, detail));
        } else if listed.is_none() {
            let detail = "it succeeded but is not in the tool list, so no schema applies";
            anomalies.push(Anomaly::new(rules::UNLISTED_TOOL, detail));
        }
        anomalies
    }

    fn call(
        &mut self,
        tool: &str,
        request: &Request,
        seen: &Observed,
        plan: &Plan,
    ) -> Vec<Anomaly> {
        let args = request.args.as_ref().unwrap_or(&Value::Null);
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
        if !(plan.rules.has(rules::WHOLE_SHAPES) && replies::is_deferred(request, result, revision))
        {
            let found = self.result(tool, result, seen, plan);
            anomalies.extend(found.into_iter().map(|anomaly| anomaly.of_tool(tool)));
        }
        anomalies
    }

    /// The result of a task counts as its tool's, whichever step fetched it.
    fn task(&mut self, request: &Request, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        match self.tasks.step(request, seen) {
            Some(News::Dropped(anomaly)) => vec![anomaly],
            Some(News::Finished(tool, result)) => {
                let found = self.result(&tool, result, seen, plan).into_iter();
                let found = found.map(|anomaly| anomaly.of_tool(&tool)).collect();
                self.answered.insert(tool);
                found
            }
            None => Vec::new(),
        }
    }

    /// A step in an open session.
    fn step(&mut self, request: &Request, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let mut anomalies = match &seen.tool {
            Some(tool) => self.call(tool, request, seen, plan),
            None => Vec::new(),
        };
        let session = seen.session.as_ref().and_then(|key| self.open.get(key));
        if let Some(session) = session.filter(|_| plan.rules.has(rules::WHOLE_SHAPES)) {
            let agreed = (session.revision, &session.capabilities);
            anomalies.extend(replies::check(request, seen, agreed, &anomalies));
        }
        if plan.rules.has(rules::UNRESOLVED_TASK) {
            anomalies.extend(self.task(request, seen, plan));
        }
        let lists = seen
            .calls
            .iter()
            .flatten()
            .filter(|_| request.surface)
            .chain(request.list.map(|_| seen));
        for list in lists.filter_map(Observed::result) {
            for listing in Listing::ALL
                .into_iter()
                .filter(|listing| *listing != Listing::Tools)
            {
                (list[listing.field()].as_array().into_iter())
                    .for_each(|items| self.surface.set(listing, items.clone()));
            }
        }
        for (call, seen) in request
            .calls
            .iter()
            .flatten()
            .zip(seen.calls.iter().flatten())
        {
            anomalies.extend(self.step(&call.within(request), seen, plan));
        }
        anomalies
    }

    fn coverage(&self) -> (Vec<&str>, Vec<&str>) {
        let names = self.advertised.keys().map(String::as_str);
        names.partition(|name| self.answered.contains(*name))
    }
}

/// The MCP services of a lane, as far as the journal has been read.
#[derive(Default)]
pub struct Mcp {
    services: BTreeMap<String, Service>,
    cache: super::schemas::Cache,
    /// The tasks that isolated scenarios did not follow to their end.
    left_open: Vec<Anomaly>,
    /// Attempts by tool, whether or not they got a reply.
    pub tool_calls: BTreeMap<String, u64>,
}

impl Mcp {
    /// Takes in a driver's note: a session that opened, or its tools.
    pub fn note(&mut self, name: &str, note: &SessionNote, rules: Rulebook) -> Vec<Anomaly> {
        let service = self.services.entry(name.to_owned()).or_default();
        let opened = note
            .opened
            .as_ref()
            .map(|opened| service.open(&note.session, opened, rules));
        let mut anomalies = opened.unwrap_or_default();
        if let (Some(pages), Some(session)) = (&note.tools, service.open.get_mut(&note.session)) {
            let mut reader = tools::Reader {
                service: name,
                revision: session.revision,
                declared: !session.capabilities["tools"].is_null(),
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
            .into_iter()
            .map(|anomaly| anomaly.at(name))
            .collect()
    }

    /// Holds what a step saw against the rules.
    pub fn step(&mut self, request: &Request, seen: &Observed, plan: &Plan) -> Vec<Anomaly> {
        let (name, session) = (&request.service, &request.session);
        let anomalies = match (&seen.tool, &seen.session) {
            (Some(_), _) | (_, Some(_)) => {
                let service = self.services.entry(name.clone()).or_default();
                service.step(request, seen, plan)
            }
            (None, None) if request.calls.is_some() || request.login.is_some() => Vec::new(),
            // The step left no session open: it is a `close`, or a `connect` that was refused.
            (None, None) => {
                let was_live = self
                    .services
                    .get_mut(name)
                    .is_some_and(|service| service.live.remove(session));
                let detail =
                    format!("`close` ended nothing, since the session `{session}` is not open");
                Vec::from_iter(
                    (request.close && !was_live).then(|| Anomaly::new(rules::NO_SESSION, detail)),
                )
            }
        };
        anomalies
            .into_iter()
            .map(|anomaly| anomaly.at(name))
            .collect()
    }

    /// A call that another client made, and that the tool answered.
    pub fn credit(&mut self, name: &str, tool: &str, has_succeeded: bool) {
        let service = self.services.entry(name.to_owned()).or_default();
        service.answered.insert(tool.to_owned());
        service
            .succeeded
            .extend(has_succeeded.then(|| tool.to_owned()));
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
        if is_on(plan, rules::TOOL_COVERAGE) {
            gaps.extend(self.gaps(rules::TOOL_COVERAGE, "called", |service| &service.answered));
        }
        if is_on(plan, rules::TOOL_SUCCESS) {
            gaps.extend(self.gaps(rules::TOOL_SUCCESS, "succeeded", |service| {
                &service.succeeded
            }));
        }
        gaps
    }

    /// The advertised tools that are not among `reached`.
    fn gaps(
        &self,
        rule: Rule,
        verb: &str,
        reached: fn(&Service) -> &BTreeSet<String>,
    ) -> Vec<Anomaly> {
        let gap = |service, detail: &str| Anomaly::new(rule, detail).at(service);
        if self
            .services
            .values()
            .all(|service| service.advertised.is_empty())
        {
            return vec![gap(
                "mcp",
                "no server advertised a tool, so nothing was covered",
            )];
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
            let (called, uncalled) = service.coverage();
            let coverage = json!({"called": called, "uncalled": uncalled});
            (name, json!({"sessions": service.sessions, "tools": service.advertised, "coverage": coverage}))
        });
        services.collect()
    }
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
