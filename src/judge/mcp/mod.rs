//! All that follows from what the MCP driver journalled: a step's result fields, broken rules, and
//! which tools were called.

mod fields;
mod portability;
mod results;
pub mod schemas;
mod spelling;
mod tools;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};

pub use self::fields::result;
pub(super) use self::results::texts;
use self::tools::Catalog;
use crate::journal::{Anomaly, Note};
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::mcp as rule;

/// Says whether the suite turned on an opt-in rule.
type On<'a> = &'a dyn Fn(&str) -> bool;

/// A broken rule. The suite's waivers decide what it costs.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Breach {
    pub rule: &'static str,
    pub detail: String,
}

impl Breach {
    fn new(rule: &'static str, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { rule, detail }
    }

    fn of_tool(self, name: &str) -> Self {
        Self::new(self.rule, format!("tool {name:?}: {}", self.detail))
    }

    fn at(self, service: &str) -> Anomaly {
        Anomaly::new(self.rule, service, self.detail)
    }
}

struct Session {
    revision: Revision,
    declares_tools: bool,
    catalog: Catalog,
}

#[derive(Default)]
struct Service {
    open: BTreeMap<String, Session>,
    /// Each distinct session, for the evidence.
    sessions: Vec<Value>,
    /// Every tool that any session listed, as last defined.
    advertised: BTreeMap<String, Value>,
    /// Tools that gave a result. A call refused with a JSON-RPC error never reached its tool.
    answered: BTreeSet<String>,
    /// Those whose result was not an error. SDKs turn any exception into an error result.
    succeeded: BTreeSet<String>,
    /// A list fetched again says nothing new.
    reported: HashSet<Breach>,
}

impl Service {
    fn open(&mut self, key: &str, opened: &Value) -> Vec<Breach> {
        let (facts, revision) = (fields::facts(opened), fields::revision(opened));
        let kept = [
            "revision",
            "transport",
            "serverInfo",
            "clientInfo",
            "bridge",
        ]
        .into_iter();
        let kept = kept
            .filter(|key| !facts[key].is_null())
            .map(|key| (key, facts[key].clone()));
        let kept = Value::from_iter(kept);
        if !self.sessions.contains(&kept) {
            self.sessions.push(kept);
        }
        let session = Session {
            revision,
            declares_tools: !facts["capabilities"]["tools"].is_null(),
            catalog: Catalog::default(),
        };
        self.open.insert(key.to_owned(), session);
        handshake(&facts, revision, opened["pinned"].as_str())
    }

    fn result(&mut self, tool: &str, result: &Value, seen: &Value, on: On<'_>) -> Vec<Breach> {
        let failed = result["isError"] == true;
        self.answered.insert(tool.to_owned());
        self.succeeded.extend((!failed).then(|| tool.to_owned()));
        let session = seen["session"].as_str().and_then(|key| self.open.get(key));
        let listed = session.and_then(|session| session.catalog.outputs.get(tool));
        if listed.is_none() && failed {
            return Vec::new();
        }
        let schema = listed.and_then(Option::as_ref);
        let mut breaches = results::check(result, fields::revision(seen), schema, on);
        if listed.is_none() {
            let detail = "it succeeded but is not in the tool list, so no schema applies";
            breaches.push(Breach::new(rule::UNLISTED_TOOL, detail));
        }
        breaches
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
    cache: schemas::Cache,
}

impl Mcp {
    /// Takes in a driver's note: a session that opened, or its tools.
    pub fn note(&mut self, note: &Note, _on: On<'_>) -> Vec<Anomaly> {
        let Some(key) = note.data["session"]
            .as_str()
            .filter(|_| note.topic == "mcp")
        else {
            return Vec::new();
        };
        let service = self.services.entry(note.service.clone()).or_default();
        let opened = note.data.get("opened");
        let mut breaches = opened
            .map(|opened| service.open(key, opened))
            .unwrap_or_default();
        if let (Some(pages), Some(session)) =
            (note.data["tools"].as_array(), service.open.get_mut(key))
        {
            let mut reader = tools::Reader {
                service: &note.service,
                revision: session.revision,
                declared: session.declares_tools,
                cache: &mut self.cache,
                breaches: &mut breaches,
            };
            session.catalog = reader.read(pages);
            service.advertised.append(&mut session.catalog.definitions);
        }
        breaches.retain(|breach| service.reported.insert(breach.clone()));
        breaches
            .into_iter()
            .map(|breach| breach.at(&note.service))
            .collect()
    }

    /// Holds what a step saw against the rules.
    pub fn call(&mut self, request: &Value, seen: &Value, on: On<'_>) -> Vec<Anomaly> {
        let Some(tool) = seen["tool"].as_str() else {
            return Vec::new();
        };
        let name = request["service"].as_str().unwrap_or_default();
        let service = self.services.entry(name.to_owned()).or_default();
        let mut breaches = spelling::check(tool, &request["args"], &service.advertised);
        breaches.retain(|breach| service.reported.insert(breach.clone()));
        if let Some(result) = seen["reply"].get("result") {
            let found = service.result(tool, result, seen, on);
            breaches.extend(found.into_iter().map(|breach| breach.of_tool(tool)));
        }
        breaches.into_iter().map(|breach| breach.at(name)).collect()
    }

    /// What is known only once the lane has ended.
    pub fn finish(&self, on: On<'_>) -> Vec<Anomaly> {
        let mut gaps = Vec::new();
        if on(rule::TOOL_COVERAGE) {
            gaps.extend(self.gaps(rule::TOOL_COVERAGE, "called", |service| &service.answered));
        }
        if on(rule::TOOL_SUCCESS) {
            gaps.extend(self.gaps(rule::TOOL_SUCCESS, "succeeded", |service| {
                &service.succeeded
            }));
        }
        gaps
    }

    /// The advertised tools that are not among `reached`.
    fn gaps(
        &self,
        rule: &'static str,
        verb: &str,
        reached: fn(&Service) -> &BTreeSet<String>,
    ) -> Vec<Anomaly> {
        let gap = |service, detail: &str| Anomaly::new(rule, service, detail);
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

fn handshake(facts: &Value, revision: Revision, pinned: Option<&str>) -> Vec<Breach> {
    let mut breaches = Vec::new();
    if let Some(pinned) = pinned.filter(|pinned| *pinned != revision.name()) {
        let detail = format!("the suite pins {pinned}, and the server chose {revision}");
        breaches.push(Breach::new(rule::REVISION_MISMATCH, detail));
    }
    let info = &facts["serverInfo"];
    if revision.has_handshake() && !(info["name"].is_string() && info["version"].is_string()) {
        let detail = format!("serverInfo is {info}; it needs a name and a version");
        breaches.push(Breach::new(rule::HANDSHAKE, detail));
    }
    if !facts["capabilities"].is_object() {
        let detail = format!("capabilities is {}, not an object", facts["capabilities"]);
        breaches.push(Breach::new(rule::HANDSHAKE, detail));
    }
    breaches
}
