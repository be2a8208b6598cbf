//! The `fuzz` explorer, which calls one MCP tool with arguments made from its schema.

use super::definition::{About, Definition, Links, ServiceUse, Source};
use super::explorer::{Explorer, ExplorerOptions, default_seed};
use crate::journal::history::FuzzRecord;
use crate::journal::replies::Done;
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::values::{Period, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::num::NonZeroU16;
use std::time::Duration;

pub const CRASH: &str = "crash";
pub const HANG: &str = "hang";
pub const ACCEPTS_INVALID: &str = "accepts-invalid";

const DEFAULT_CASES: u16 = 40;

pub struct FuzzAction;

impl Definition for FuzzAction {
    type Request = Fuzz;
    type Reply = Done;
    const ABOUT: About = About {
        name: "fuzz",
        help: "Calls an MCP tool with valid and invalid arguments made from its schema. `timeout` is for each call.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: false,
        links: Links::service(ServiceUse::Needs),
    };
}

impl Explorer for FuzzAction {
    type Record = FuzzRecord;

    /// The name of a rule is a kind too.
    fn kinds(_: &Template) -> Vec<&'static str> {
        let rules = rules::TABLE.iter().filter(|rule| rule.is_adjustable());
        let own = [CRASH, HANG, ACCEPTS_INVALID].into_iter();
        own.chain(rules.map(|rule| rule.name)).collect()
    }

    fn root_target(request: &Template) -> Option<String> {
        request.known_text("tool")
    }

    fn options(request: &Fuzz) -> ExplorerOptions {
        ExplorerOptions {
            seed: request.seed.clone(),
            budget: request.budget,
            service: Some(request.service.clone()),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fuzz {
    /// A service that has `mcp:` options.
    pub service: String,
    /// Every case really reaches this tool. No other is called.
    pub tool: String,
    /// Arguments that every case has as they are.
    #[serde(default)]
    pub with: Map<String, Value>,
    /// At most so many cases; 40 by default.
    cases: Option<NonZeroU16>,
    /// The same seed gives the same cases.
    #[serde(default = "default_seed")]
    pub seed: Text,
    /// No case begins after this time.
    pub budget: Option<Period>,
}

impl Fuzz {
    pub fn most_cases(&self) -> usize {
        self.cases.map_or(DEFAULT_CASES, NonZeroU16::get).into()
    }

    /// The tool, then the keys down to the one place where a case differs from the plainest.
    /// Users waive findings by this name, so it must not change.
    pub fn target(&self, mut plainest: &Value, mut case: &Value) -> String {
        let mut target = self.tool.clone();
        while let (Value::Object(old), Value::Object(new)) = (plainest, case) {
            let added = new.keys().filter(|key| !old.contains_key(*key));
            let mut changed =
                (old.keys().chain(added)).filter(|key| old.get(*key) != new.get(*key));
            let (Some(key), None) = (changed.next(), changed.next()) else {
                break;
            };
            target = format!("{target}/{key}");
            (plainest, case) = (&plainest[key], &case[key]);
        }
        target
    }
}
