//! The `signal`, `wait` and `processes` actions.

use super::definition::{About, DefaultCheck, Definition, Links, ServiceUse, Source, Wanted};
use crate::journal::replies::service::{Members, Waited};
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::values::{Period, ShortOr, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum SignalName {
    #[default]
    Int,
    Term,
    Kill,
    Hup,
    Quit,
    Usr1,
    Usr2,
    Stop,
    Cont,
    Winch,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Recipients {
    /// The command's own process alone, as `kill PID` does.
    #[default]
    Leader,
    /// Every process that it has started too. Ctrl-C reaches them all.
    Tree,
}

/// `name` is none for the default, which is INT.
pub(super) fn lacks_signal(name: Option<Template>, os: &str) -> Option<&'static str> {
    let is_kill = name.is_some_and(|name| name.literal().is_none_or(|name| name == "KILL"));
    (os == "windows" && !is_kill).then_some("Windows has no signal but KILL")
}

pub struct SignalAction;

impl Definition for SignalAction {
    type Request = Signal;
    type Reply = Members;
    const ABOUT: About = About {
        name: "signal",
        help: "Sends a signal to a service.",
        fields: &["pids", "commands"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: false,
        links: Links {
            spelled_out: true,
            ..Links::service(ServiceUse::Needs)
        },
    };

    fn unavailable(request: &Template, os: &str) -> Option<&'static str> {
        lacks_signal(request.field("name"), os)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub service: String,
    pub name: SignalName,
    #[serde(default)]
    pub to: Recipients,
}

pub struct WaitAction;

impl Definition for WaitAction {
    type Request = ShortOr<Wait>;
    type Reply = Waited;
    const ABOUT: About = About {
        name: "wait",
        help: "Waits for a service to exit, and gives its status and the processes that outlive it.",
        fields: &["exit", "survivors"],
        defaults: &[DefaultCheck::new(rules::DEFAULT_EXIT, "exit", Wanted::Zero)],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            earlier: Some("since"),
            spelled_out: true,
            ..Links::service(ServiceUse::AwaitsExit)
        },
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub service: String,
    /// The id of the step from whose start the exit is expected; by default the scenario's first.
    pub since: Option<String>,
    /// How long its children get to end after it; 2s by default.
    pub grace: Option<Period>,
}

impl From<Text> for Wait {
    fn from(service: Text) -> Self {
        Self {
            service: service.0,
            since: None,
            grace: None,
        }
    }
}

pub struct ProcessesAction;

impl Definition for ProcessesAction {
    type Request = String;
    type Reply = Members;
    const ABOUT: About = About {
        name: "processes",
        help: "Lists the living processes of a service.",
        fields: &["pids", "commands"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links {
            spelled_out: true,
            ..Links::service(ServiceUse::Needs)
        },
    };

    fn unavailable(_: &Template, os: &str) -> Option<&'static str> {
        (os == "macos").then_some("on macOS, Proofmark cannot list the processes of a tree")
    }
}
