//! A connection as a suite describes it, and the `connect`, `disconnect`, `closed`, `receive` and `rpc` actions.

use super::arrival::{MatchFilter, group_names};
use super::definition::{
    self, About, ConnectionUse, DefaultCheck, Definition, Links, Objection, Source,
};
use super::http::lacks_unix_sockets;
use super::service::StartMode;
use crate::journal::json::read;
use crate::journal::replies::Done;
use crate::journal::replies::arrival::Arrival;
use crate::journal::replies::connection::{Answered, Connected, Ending};
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::values::{Env, Text};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::time::Duration;

const NO_ERROR: &[DefaultCheck] = &[DefaultCheck::new(
    rules::DEFAULT_ERROR,
    "error",
    definition::Wanted::Null,
)];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionSpec {
    /// A `ws://` or `wss://` URL.
    pub websocket: Option<Text>,
    /// A port of this machine, or `host:port`.
    pub tcp: Option<Text>,
    /// The path of a Unix socket. Beside `websocket`, the way to reach its URL.
    pub unix: Option<Text>,
    /// The service whose standard input and output it is.
    pub service: Option<String>,
    /// How a stream is cut into messages; `lines` by default. A WebSocket has its own.
    pub framing: Option<Framing>,
    /// The WebSocket subprotocol to ask for.
    pub protocol: Option<Text>,
    /// For the WebSocket's handshake.
    #[serde(default)]
    pub headers: Env,
    /// The result to give each JSON-RPC request that the other side makes, by its method.
    #[serde(default)]
    pub answers: Map<String, Value>,
    /// `manual` leaves it to a `connect` step.
    pub start: Option<StartMode>,
    /// Only lanes in which this is true have the connection.
    pub r#if: Option<Text>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    #[default]
    Lines,
    /// Headers and a body, as in LSP and DAP.
    ContentLength,
}

/// What is wrong with a connection that has the keys for which `has` is true.
pub fn misfit(has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let ways = [has("websocket") || has("unix"), has("tcp"), has("service")];
    if ways.into_iter().filter(|is_given| *is_given).count() != 1 {
        Some("a connection needs one of `websocket`, `tcp`, `unix` and `service`")
    } else if has("websocket") && has("framing") {
        Some("a WebSocket frames its own messages, so it takes no `framing`")
    } else if !has("websocket") && (has("protocol") || has("headers")) {
        Some("`protocol` and `headers` are for a WebSocket")
    } else {
        None
    }
}

const fn on(key: &'static str) -> Links {
    Links {
        connection: Some(ConnectionUse::Needs(key)),
        spelled_out: true,
        ..Links::NONE
    }
}

pub struct ConnectAction;

impl Definition for ConnectAction {
    type Request = Connect;
    type Reply = Connected;
    const ABOUT: About = About {
        name: "connect",
        help: "Opens a connection, or opens it anew.",
        fields: &["error"],
        defaults: NO_ERROR,
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: false,
        links: Links {
            connection: Some(ConnectionUse::Opens),
            ..Links::NONE
        },
    };

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<String>()
    }

    fn check(request: &Value) -> Result<(), Objection> {
        read::<String>(request)?;
        Ok(())
    }

    fn unavailable(request: &Template, os: &str) -> Option<&'static str> {
        lacks_unix_sockets(&request.field("spec")?, os)
    }
}

/// What the planner makes of `connect: NAME`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Connect {
    pub name: String,
    pub spec: ConnectionSpec,
}

pub struct DisconnectAction;

impl Definition for DisconnectAction {
    type Request = String;
    type Reply = Done;
    const ABOUT: About = About {
        name: "disconnect",
        help: "Closes a connection. For a service's pipes, that closes its input.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Nothing,
        in_evidence: false,
        links: on("name"),
    };
}

pub struct ClosedAction;

impl Definition for ClosedAction {
    type Request = String;
    type Reply = Ending;
    const ABOUT: About = About {
        name: "closed",
        help: "Waits for the other side to close a connection, and gives the messages that no step took.",
        fields: &["messages"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: on("name"),
    };
}

pub struct ReceiveAction;

impl Definition for ReceiveAction {
    type Request = Receive;
    type Reply = Arrival;
    const ABOUT: About = About {
        name: "receive",
        help: "Waits for a message that matches, and takes it.",
        fields: &["text", "json"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            earlier: Some("since"),
            known: &["silent"],
            ..on("from")
        },
    };

    fn more_fields(request: &Template) -> Vec<String> {
        group_names(request)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receive {
    pub from: String,
    /// The id of a step. Only what came after its start counts.
    pub since: Option<String>,
    #[serde(default, rename = "match")]
    pub wanted: MatchFilter,
    /// No such message may come. Needs `since`, `holds` and a control.
    #[serde(default)]
    pub silent: bool,
}

pub struct RpcAction;

impl Definition for RpcAction {
    type Request = Rpc;
    type Reply = Answered;
    const ABOUT: About = About {
        name: "rpc",
        help: "Makes a JSON-RPC request on a connection, and waits for its response.",
        fields: &["data", "error"],
        defaults: NO_ERROR,
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            known: &["notify"],
            ..on("to")
        },
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rpc {
    pub to: String,
    pub method: Text,
    pub params: Option<Value>,
    /// Sends a notification, which has no response.
    #[serde(default)]
    pub notify: bool,
}
