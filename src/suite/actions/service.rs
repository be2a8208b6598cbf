//! A service as a suite describes it, and the `start`, `send`, `log` and `stop` actions.

use super::definition::{About, Definition, Links, Objection, ServiceUse, Source};
use super::mcp;
use crate::journal::json::read;
use crate::journal::replies::service::{Line, Printed, Started, Stopped};
use crate::suite::values::{Argv, Env, Period, Text};
use schemars::JsonSchema;
use schemars::{Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServiceSpec {
    /// Without one, the service is already running: it is polled, never started or stopped.
    pub command: Option<Argv>,
    pub cwd: Option<Text>,
    #[serde(default)]
    pub env: Env,
    /// Where it answers HTTP. `{port}` stands for a port that is found by `port`.
    pub url: Option<String>,
    pub port: Option<PortSource>,
    pub ready: Option<Ready>,
    #[schemars(with = "Option<mcp::Options>")]
    pub mcp: Option<Value>,
    /// `manual` leaves it to a `start` step.
    pub start: Option<StartMode>,
    /// How long it may take to be ready.
    pub timeout: Option<Period>,
    /// Only lanes in which this is true have the service.
    pub r#if: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StartMode {
    Auto,
    Manual,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a port, or a map with `file`, `registry` or `log`"
)]
pub enum PortSource {
    Fixed(u16),
    Found(FoundPort),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FoundPort {
    /// A file whose first line is the port.
    pub file: Option<String>,
    /// A JSON file that holds the port, or an address with one.
    pub registry: Option<String>,
    /// The dotted key in `registry`; `port` by default.
    pub field: Option<String>,
    /// A regular expression whose first group finds the port in the service's output.
    pub log: Option<String>,
}

/// All that is given must hold at once.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ready {
    /// A URL that gives 2xx.
    pub http: Option<String>,
    /// Text that the service prints.
    pub log: Option<String>,
    /// A port, or `host:port`, that accepts a connection.
    pub tcp: Option<Text>,
    /// A file that exists.
    pub file: Option<String>,
}

pub struct StartAction;

impl Definition for StartAction {
    type Request = Start;
    type Reply = Started;
    const ABOUT: About = About {
        name: "start",
        help: "Starts a service and waits until it is ready.",
        fields: &["pid", "port", "url"],
        defaults: &[],
        timeout: Duration::from_secs(60),
        source: Source::Subject,
        in_evidence: false,
        links: Links::service(ServiceUse::Starts),
    };

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<String>()
    }

    fn check(request: &Value) -> Result<(), Objection> {
        read::<String>(request)?;
        Ok(())
    }
}

/// What the planner makes of `start: NAME`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Start {
    pub service: String,
    pub spec: ServiceSpec,
    /// Whether some step uses `send` on it.
    pub stdin: bool,
}

pub struct SendAction;

impl Definition for SendAction {
    type Request = Send;
    type Reply = Line;
    const ABOUT: About = About {
        name: "send",
        help: "Writes a line to a service and reads its answer.",
        fields: &["text", "json"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            spelled_out: true,
            ..Links::service(ServiceUse::WritesLines)
        },
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Send {
    pub service: String,
    /// Written to the service's standard input, with a line feed.
    pub line: Text,
    /// The answer is the next line of output that matches this regular expression.
    #[serde(rename = "match")]
    pub pattern: Option<Text>,
}

pub struct LogAction;

impl Definition for LogAction {
    type Request = String;
    type Reply = Printed;
    const ABOUT: About = About {
        name: "log",
        help: "Reads what a service has printed since it started.",
        fields: &["stdout", "stderr"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::service(ServiceUse::Needs),
    };
}

pub struct StopAction;

impl Definition for StopAction {
    type Request = Stop;
    type Reply = Stopped;
    const ABOUT: About = About {
        name: "stop",
        help: "Stops a service: closes its input, then terminates it, then kills it.",
        fields: &["exit", "how"],
        defaults: &[],
        timeout: Duration::from_secs(60),
        source: Source::Subject,
        in_evidence: true,
        links: Links::service(ServiceUse::Needs),
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a service's name, or a map with `service`")]
pub enum Stop {
    Service(String),
    Full(StopOptions),
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopOptions {
    pub service: String,
    /// Kills it at once, as a crash would.
    #[serde(default)]
    pub kill: bool,
}

impl Stop {
    pub fn service(&self) -> &str {
        match self {
            Self::Service(service) | Self::Full(StopOptions { service, .. }) => service,
        }
    }
}
