//! The `rebuild` explorer, which holds an incremental build to a clean one.

use super::definition::{About, Definition, Links, Source};
use super::explorer::{Explorer, ExplorerOptions, default_seed};
use super::trees::Inner;
use crate::journal::builds::BuildRecord;
use crate::journal::replies::Done;
use crate::suite::template::Template;
use crate::suite::values::{Argv, Env, Period, Text, UserRegex};
use schemars::JsonSchema;
use serde::Deserialize;
use std::num::NonZeroU32;
use std::time::Duration;

pub const SPOIL: &str = "spoil";
pub const RELINK: &str = "relink";
pub const LEFTOVER: &str = "leftover";
pub const ADD: &str = "add";
pub const REMOVE: &str = "remove";
pub const RENAME: &str = "rename";
pub const DELETE: &str = "delete";
pub const ORDER: &str = "order";
pub const COMMIT: &str = "commit";
pub const VARIABLE: &str = "variable";
pub const FLAG: &str = "flag";
pub const WASTE: &str = "waste";

/// The target of `commit` if the stale output tells whether the sources have been edited.
pub const UNCOMMITTED: &str = "uncommitted";

/// What a trial shows if its builds differ, and it does not tell which of its changes is the cause.
pub const UNEXPLAINED: &str = "unexplained";

pub struct RebuildAction;

impl Definition for RebuildAction {
    type Request = Rebuild;
    type Reply = Done;
    const ABOUT: About = About {
        name: "rebuild",
        help: "Changes a copy of a project, builds it again, and compares that with a clean build. `timeout` is for each build.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(1800),
        source: Source::Subject,
        in_evidence: false,
        links: Links::NONE,
    };
}

impl Explorer for RebuildAction {
    type Record = BuildRecord;

    fn kinds(request: &Template) -> Vec<&'static str> {
        let all = [
            SPOIL, RELINK, LEFTOVER, ADD, REMOVE, RENAME, DELETE, ORDER, COMMIT, VARIABLE, FLAG,
            WASTE,
        ];
        Vec::from_iter(all.into_iter().filter(|_| Self::splits(request)))
    }

    fn splits(request: &Template) -> bool {
        (request.field("try")).is_none_or(|it| it.known().is_some_and(|it| it.is_null()))
    }

    fn options(request: &Rebuild) -> ExplorerOptions {
        ExplorerOptions {
            seed: request.seed.clone(),
            budget: request.budget,
            service: None,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rebuild {
    /// Steps with the same `build` share its copy and its first clean builds.
    pub build: BuildSpec,
    /// One fixed experiment, in place of the search through every input.
    #[serde(rename = "try")]
    pub experiment: Option<Experiment>,
    #[serde(default = "default_seed")]
    pub seed: Text,
    /// No trial of the search begins after this time.
    pub budget: Option<Period>,
    /// For witnesses: a change is kept from the build under test, or an output is taken from it.
    #[serde(default)]
    pub sabotage: bool,
}

/// The vars of `build-contract` that have these names.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuildSpec {
    pub project: Text,
    pub command: Argv,
    pub outputs: Vec<Inner>,
    #[serde(default)]
    pub inputs: Vec<Text>,
    #[serde(default)]
    pub setup: Argv,
    #[serde(default)]
    pub configure: Argv,
    #[serde(default)]
    pub probe: Argv,
    #[serde(default)]
    pub env: Env,
    #[serde(default)]
    pub ignore: Vec<Text>,
    #[serde(default)]
    pub keep: Vec<Text>,
    #[serde(default)]
    pub edits: Vec<OwnEdit>,
    /// These files of the clean build are copied to `made`; by default, its outputs.
    #[serde(default)]
    pub subject: Vec<Inner>,
    pub temporary: Option<UserRegex>,
    pub tick_ms: Option<NonZeroU32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnEdit {
    pub name: Text,
    pub changes: Vec<OwnChange>,
}

/// With neither `text` nor `replace`, the file is removed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnChange {
    pub path: Inner,
    pub text: Option<Text>,
    pub replace: Option<Text>,
    pub with: Option<Text>,
    pub remove: Option<bool>,
    pub name: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    CleanBuild,
    MakesOutputs,
    KeepsSources,
    SameBytes,
    NothingToDo,
    PathWithSpaces,
    /// The entry of `edits` with this name.
    Edit(Text),
    /// So many commits.
    History(u32),
    Interrupt,
    Kill,
    Concurrent,
    OlderTime,
    OtherPath,
    OtherTimeZone,
    OtherLocale,
    /// So many moves.
    Walk(u32),
    InputsMatter,
    NotInVain,
}
