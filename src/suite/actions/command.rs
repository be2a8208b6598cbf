//! The `run` action.

use super::definition::{About, DefaultCheck, Definition, Links, Source, Wanted};
use crate::journal::replies::command::Output;
use crate::suite::rules;
use crate::suite::values::{Argv, Env, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

pub struct RunAction;

impl Definition for RunAction {
    type Request = Run;
    type Reply = Output;
    const ABOUT: About = About {
        name: "run",
        help: "Runs a command to its end.",
        fields: &["exit", "stdout", "stderr", "json"],
        defaults: &[DefaultCheck::new(rules::DEFAULT_EXIT, "exit", Wanted::Zero)],
        timeout: Duration::from_secs(120),
        source: Source::Subject,
        in_evidence: true,
        links: Links::changes(&["cwd"]),
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an argv list, or a map with `command`")]
pub enum Run {
    Argv(Argv),
    Full(RunOptions),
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
}
