//! The `run` action.

use super::definition::{
    About, DefaultCheck, Definition, Links, Objection, Source, Wanted, asks_for,
};
use super::process::{Recipients, SignalName, lacks_signal};
use crate::journal::json::read;
use crate::journal::replies::command::RunReply;
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::values::{Argv, Env, Period, Text, UserRegex};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;
use std::time::Duration;

pub struct RunAction;

impl Definition for RunAction {
    type Request = Run;
    type Reply = RunReply;
    const ABOUT: About = About {
        name: "run",
        help: "Runs a command to its end.",
        fields: &["exit", "stdout", "stderr", "json"],
        defaults: &[DefaultCheck {
            unless: Some("interrupt"),
            ..DefaultCheck::new(rules::DEFAULT_EXIT, "exit", Wanted::Zero)
        }],
        timeout: Duration::from_secs(120),
        source: Source::Subject,
        in_evidence: true,
        links: Links::changes(&["cwd"]),
    };

    fn check(request: &Value) -> Result<(), Objection> {
        // Read by itself, since an untagged enum forgets what was wrong.
        match request.is_object() {
            true => drop(read::<RunOptions>(request)?),
            false => drop(read::<Run>(request)?),
        }
        Ok(())
    }

    fn more_fields(request: &Template) -> Vec<String> {
        let changes = ["changed", "written", "outputs", "digest", "digest_before"].into_iter();
        changes
            .filter(|_| asks_for(request, "outputs"))
            .chain(request.field("when").map(|_| "ran"))
            .chain(request.field("interrupt").map(|_| "interrupted"))
            .chain(request.field("trace").map(|_| "trace"))
            .map(str::to_owned)
            .collect()
    }

    fn unavailable(request: &Template, os: &str) -> Option<&'static str> {
        lacks_pty(request, os)
            .or_else(|| lacks_signal(request.field("interrupt")?.field("name"), os))
    }
}

pub(super) fn lacks_pty(request: &Template, os: &str) -> Option<&'static str> {
    (os == "windows" && asks_for(request, "pty"))
        .then_some("on Windows, Proofmark has no pseudo-terminal")
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an argv list, or a map with `command`")]
pub enum Run {
    Argv(Argv),
    Full(Box<RunOptions>),
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunOptions {
    pub command: Argv,
    /// Where it starts; relative to `work`.
    pub cwd: Option<Text>,
    #[serde(default)]
    pub env: Env,
    /// Written to its standard input, which is then closed.
    pub stdin: Option<Text>,
    /// Runs it on a pseudo-terminal. All that it prints is then `stdout`.
    #[serde(default)]
    pub pty: bool,
    /// Files and folders, relative to `cwd`, whose changes the result reports.
    pub outputs: Option<Vec<PathBuf>>,
    /// A folder, relative to `work`. The result says which process touched which path below it.
    pub trace: Option<Text>,
    pub interrupt: Option<Interruption>,
    /// If this is false, nothing is started, and the result has only `ran: false`.
    pub when: Option<bool>,
    /// A crash is then a status like any other, as befits a tool that is given nonsense.
    #[serde(default)]
    pub may_crash: bool,
}

/// Signals the command once all that is given has happened. The step fails if it ends sooner.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Interruption {
    /// It has printed a line that matches.
    pub log: Option<UserRegex>,
    /// This file exists; relative to `work`.
    pub file: Option<Text>,
    /// This long after the others.
    pub after: Option<Period>,
    /// INT by default.
    #[serde(default)]
    pub name: SignalName,
    /// The whole tree by default, as with Ctrl-C.
    pub to: Option<Recipients>,
    /// The command may end sooner; `interrupted` then says so.
    #[serde(default)]
    pub optional: bool,
}
