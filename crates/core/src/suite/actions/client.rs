//! The `client` action.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::definition::{About, DefaultCheck, Definition, Links, Objection, Source, Wanted};
use crate::journal::json::read;
use crate::journal::replies::client::ClientRun;
use crate::suite::clients::command::Command;
use crate::suite::clients::script::{self, Call};
use crate::suite::probe::Probe;
use crate::suite::source::{self, Sources};
use crate::suite::template::Template;
use crate::suite::values::Text;
use crate::suite::{clients, rules};

/// A shorter marker could be in a reply by chance.
const SHORTEST_MARKER: usize = 8;

pub struct ClientAction;

impl Definition for ClientAction {
    type Request = Request;
    type Reply = ClientRun;
    const ABOUT: About = About {
        name: "client",
        help: "Has a real agent CLI make scripted tool calls, with the gateway as its model.",
        fields: &[
            "problem",
            "party",
            "client",
            "clientInfo",
            "revision",
            "format",
            "calls",
            "exit",
            "stdout",
            "stderr",
        ],
        defaults: &[DefaultCheck::new(
            rules::DEFAULT_PROBLEM,
            "problem",
            Wanted::Null,
        )],
        timeout: Duration::from_secs(120),
        source: Source::Traffic,
        in_evidence: true,
        links: Links {
            recorder: true,
            earlier: Some("before"),
            spelled_out: true,
            ..Links::NONE
        },
    };

    fn check(request: &Value) -> Result<(), Objection> {
        Ok(read::<Request>(request)?.validate()?)
    }

    fn program(request: &Template, suite: &Sources) -> Result<Option<(String, Probe)>, Objection> {
        let read = |path: &str| suite.get(&source::join("", path)).map(<[u8]>::to_vec);
        Ok(clients::requirement(
            &request.known().unwrap_or_default(),
            &read,
        )?)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// claude, codex, copilot, opencode, gemini, qwen, droid or openclaw; with `file`, any name.
    pub name: String,
    /// A client file of your own, relative to the suite, in place of the built-in one.
    #[serde(default)]
    pub file: String,
    /// The recorder in front of the MCP server.
    pub recorder: String,
    /// The recorder's actor that this client is.
    pub actor: String,
    /// The tool calls that the gateway asks for.
    pub script: Vec<Call>,
    /// A value unique to this run, which the script stores. It must be missing from the result of
    /// the `before` step, and present in that of the step that `proves` this one. Without
    /// one, the script only reads, and those two steps make one of its calls directly.
    #[serde(default)]
    pub marker: Text,
    /// The id of the step that queried the server before the client ran.
    pub before: String,
    /// What the client is told. The gateway plays the script whatever it says.
    #[serde(default = "default_prompt")]
    pub prompt: Text,
    /// The server's name in the client's configuration, and so part of each tool's name.
    #[serde(default = "default_server")]
    pub server: String,
    /// Replaces the client's command line. Empty keeps it.
    #[serde(default)]
    pub command: Command,
    /// The URL of a running `proofmark gateway`. Empty starts one for this step.
    #[serde(default)]
    pub gateway: String,
    /// With `off`, the server is configured but switched off, and the client must leave it alone.
    #[serde(default)]
    pub integration: Integration,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Integration {
    #[default]
    On,
    Off,
}

fn default_prompt() -> Text {
    Text("Use the MCP server's tools to carry out this acceptance test.".into())
}

pub fn default_server() -> String {
    "subject".into()
}

#[derive(Debug, thiserror::Error)]
pub enum BadRequest {
    #[error(transparent)]
    Script(#[from] script::ScriptError),
    #[error("`marker` needs at least {SHORTEST_MARKER} characters; build it from `nonce`")]
    ShortMarker,
    #[error(
        "no call in `script` has the `marker` in its `args`, so finding it afterwards would prove \
         nothing about the calls. Repeat its value there; only the vars of `real-clients` take a \
         quoted \"{{marker}}\""
    )]
    UnusedMarker,
    #[error("`integration: off` needs a `marker`, which must then not be stored")]
    OffWithoutMarker,
    #[error("`server` is a letter, then letters, digits, `-` and `_`")]
    ServerName,
}

impl Request {
    /// Finds what the types alone let through.
    pub fn validate(&self) -> Result<(), BadRequest> {
        script::validate(&self.script)?;
        if self.only_reads() && self.is_off() {
            return Err(BadRequest::OffWithoutMarker);
        }
        if !self.only_reads() && self.marker.chars().count() < SHORTEST_MARKER {
            return Err(BadRequest::ShortMarker);
        }
        let mut values = self.script.iter().flat_map(|call| call.args.values());
        if !self.only_reads() && !values.any(|value| mentions(value, &self.marker)) {
            return Err(BadRequest::UnusedMarker);
        }
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !self.server.starts_with(|c: char| c.is_ascii_alphabetic())
            || !self.server.chars().all(plain)
        {
            return Err(BadRequest::ServerName);
        }
        Ok(())
    }

    pub fn only_reads(&self) -> bool {
        self.marker.is_empty()
    }

    pub fn is_off(&self) -> bool {
        self.integration == Integration::Off
    }
}

/// Whether any string or key in `value` contains the marker.
pub fn mentions(value: &Value, marker: &str) -> bool {
    match value {
        Value::String(text) => text.contains(marker),
        Value::Array(items) => items.iter().any(|item| mentions(item, marker)),
        Value::Object(map) => map
            .iter()
            .any(|(key, item)| key.contains(marker) || mentions(item, marker)),
        _ => false,
    }
}
