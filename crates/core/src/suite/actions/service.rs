//! A service as a suite describes it, and the `start`, `send`, `log` and `stop` actions.

use super::arrival::{MatchFilter, group_names};
use super::command::lacks_pty;
use super::definition::{
    About, ConnectionUse, Definition, Links, Objection, ServiceUse, Source, asks_for,
};
use super::http::lacks_unix_sockets;
use super::mcp;
use crate::journal::json::read;
use crate::journal::replies::service::{Line, Logged, Started, Stopped};
use crate::suite::template::Template;
use crate::suite::values::{Argv, Env, Period, ShortOr, Text};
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
    /// For a command that daemonises: where the id of the process that stays is written.
    pub pid: Option<PidFile>,
    /// A command that stops it, in place of a signal.
    pub stop: Option<Argv>,
    /// Runs it on a pseudo-terminal. All that it prints is then `stdout`.
    #[serde(default)]
    pub pty: bool,
    /// `open` is for a program that ends when its input does.
    pub stdin: Option<Stdin>,
    /// `manual` leaves it to a `start` step.
    pub start: Option<StartMode>,
    /// How long it may take to be ready.
    pub timeout: Option<Period>,
    /// Only lanes in which this is true have the service.
    pub r#if: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PidFile {
    /// Relative to `work`.
    pub file: String,
    /// The dotted key, if the file is JSON; otherwise its first line is the id.
    pub field: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stdin {
    Open,
    Closed,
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
    /// A Unix socket that accepts a connection.
    pub unix: Option<Text>,
    /// A file that the service makes or changes.
    pub file: Option<String>,
}

pub struct StartAction;

impl Definition for StartAction {
    type Request = Start;
    type Reply = Started;
    const ABOUT: About = About {
        name: "start",
        help: "Starts a service and waits until it is ready. It may get more arguments and variables.",
        fields: &["pid", "port", "url"],
        defaults: &[],
        timeout: Duration::from_secs(60),
        source: Source::Subject,
        in_evidence: false,
        links: Links::service(ServiceUse::Starts),
    };

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<ShortOr<StartOptions>>()
    }

    fn check(request: &Value) -> Result<(), Objection> {
        read::<ShortOr<StartOptions>>(request)?;
        Ok(())
    }

    fn unavailable(request: &Template, os: &str) -> Option<&'static str> {
        let spec = request.field("spec")?;
        let daemon = (os != "linux" && asks_for(&spec, "pid"))
            .then_some("only on Linux can Proofmark own a process that daemonises");
        daemon
            .or(lacks_pty(&spec, os))
            .or_else(|| lacks_unix_sockets(&spec.field("ready")?, os))
    }
}

/// A `start` step as a suite writes it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StartOptions {
    pub service: String,
    /// Appended to the service's `command`, for this start alone.
    #[serde(default)]
    pub args: Argv,
    /// Added to the service's `env`, for this start alone. A variable that both name has this value.
    #[serde(default)]
    pub env: Env,
}

/// What the planner makes of a `start` step.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Start {
    pub service: String,
    pub spec: ServiceSpec,
    /// Whether some step uses `send` on it.
    pub stdin: bool,
    #[serde(default)]
    args: Argv,
    #[serde(default)]
    env: Env,
}

#[derive(Debug, thiserror::Error)]
#[error("the service `{0}` has no `command`, so its start can take no `args` or `env`")]
pub struct NoCommand(String);

impl Start {
    /// Copies `args` and `env` from the request as it is `written` to the one that is `planned`.
    pub fn plan_additions(planned: &mut Template, written: &Template) -> Result<(), NoCommand> {
        let has_command = (planned.field("spec")).is_some_and(|spec| asks_for(&spec, "command"));
        for key in ["args", "env"] {
            match (written.field(key), &mut *planned) {
                (Some(value), Template::Map(pairs)) if has_command => {
                    pairs.push((key.to_owned(), value));
                }
                (Some(_), _) => {
                    return Err(NoCommand(planned.known_text("service").unwrap_or_default()));
                }
                (None, _) => {}
            }
        }
        Ok(())
    }

    /// The service as this start runs it.
    pub fn into_spec(mut self) -> Result<ServiceSpec, NoCommand> {
        match &mut self.spec.command {
            Some(Argv(command)) if !command.is_empty() => command.extend(self.args.0),
            _ if self.args.0.is_empty() && self.env.is_empty() => {}
            // The first argument would be run as the program.
            _ => return Err(NoCommand(self.service)),
        }
        self.spec.env.extend(self.env);
        Ok(self.spec)
    }
}

pub struct SendAction;

impl Definition for SendAction {
    type Request = Send;
    type Reply = Line;
    const ABOUT: About = About {
        name: "send",
        help: "Writes a line to a service and reads its answer, or sends a message on a connection.",
        fields: &["text", "json"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            spelled_out: true,
            connection: Some(ConnectionUse::Needs("to")),
            ..Links::service(ServiceUse::WritesLines)
        },
    };
}

#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Send {
    Line(SendLine),
    Message(SendMessage),
}

impl<'de> Deserialize<'de> for Send {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let request = Value::deserialize(deserializer)?;
        let send = match request.get("to") {
            Some(_) => read(&request).map(Self::Message),
            None => read(&request).map(Self::Line),
        };
        match send.map_err(serde::de::Error::custom)? {
            Self::Message(message) if message.text.is_some() == message.json.is_some() => {
                Err(serde::de::Error::custom("give one of `text` and `json`"))
            }
            send => Ok(send),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendLine {
    pub service: String,
    /// Written to the service's standard input, with a line feed.
    pub line: Text,
    /// The answer is the next line of output that matches this regular expression.
    #[serde(rename = "match")]
    pub pattern: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendMessage {
    /// A connection. The step waits for no answer; `receive` does.
    pub to: String,
    pub text: Option<Text>,
    pub json: Option<Value>,
}

pub struct LogAction;

impl Definition for LogAction {
    type Request = ShortOr<AwaitLine>;
    type Reply = Logged;
    const ABOUT: About = About {
        name: "log",
        help: "Reads what a service has printed since it started, or waits for a line that matches.",
        fields: &["stdout", "stderr"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            earlier: Some("since"),
            known: &["silent"],
            ..Links::service(ServiceUse::Needs)
        },
    };

    fn more_fields(request: &Template) -> Vec<String> {
        let of_a_line = ["text", "json", "stream"]
            .map(str::to_owned)
            .into_iter()
            .chain(group_names(request));
        of_a_line
            .filter(|_| request.field("service").is_some())
            .collect()
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AwaitLine {
    pub service: String,
    /// The id of a step. Only what was printed after its start counts.
    pub since: Option<String>,
    /// Each named group is a field of the result.
    #[serde(default, rename = "match")]
    pub wanted: MatchFilter,
    /// No such line may come. Needs `since`, `holds` and a control.
    #[serde(default)]
    pub silent: bool,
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
    /// Passes if it has ended already, as a `teardown` needs.
    #[serde(default)]
    pub if_running: bool,
    /// What starts next is a new subject: its `identity` is not counted as a restart.
    #[serde(default)]
    pub forget: bool,
}

impl Stop {
    pub fn service(&self) -> &str {
        match self {
            Self::Service(service) | Self::Full(StopOptions { service, .. }) => service,
        }
    }
}
