//! The `build` action: one run of javac, Maven or Gradle.

use super::definition::{About, DefaultCheck, Definition, Links, Source, Wanted};
use crate::journal::replies::build::Built;
use crate::suite::rules;
use crate::suite::values::{Argv, Env, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use std::time::Duration;

pub struct BuildAction;

impl Definition for BuildAction {
    type Request = Request;
    type Reply = Built;
    const ABOUT: About = About {
        name: "build",
        help: "Runs javac, Maven or Gradle, and reports which outputs changed.",
        fields: &[
            "exit",
            "stdout",
            "stderr",
            "outputs",
            "changed",
            "written",
            "digest",
            "digest_before",
            "versions",
        ],
        defaults: &[DefaultCheck::new(rules::DEFAULT_EXIT, "exit", Wanted::Zero)],
        // A first build downloads its plugins.
        timeout: Duration::from_secs(600),
        source: Source::Subject,
        in_evidence: true,
        links: Links::changes(&["dir", "output"]),
    };
}

/// One build.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Keys")]
#[schemars(with = "Keys")]
pub struct Request {
    pub tool: Tool,
    pub dir: PathBuf,
    pub args: Vec<String>,
    pub env: Env,
    /// None for the tool's usual folders.
    pub outputs: Option<Vec<PathBuf>>,
    pub wrapper: Vec<String>,
}

#[derive(Debug)]
pub enum Tool {
    Javac(Javac),
    Maven,
    Gradle { daemon: bool },
}

#[derive(Debug)]
pub struct Javac {
    pub sources: Vec<PathBuf>,
    pub output: PathBuf,
    pub classpath: Vec<PathBuf>,
    pub cache: bool,
}

/// Runs a build tool. Paths other than `dir` are relative to `dir`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Build")]
struct Keys {
    /// A `mvnw` or `gradlew` in `dir` is preferred to the installed tool.
    tool: Name,
    /// The project folder; relative to `work`, which is the default.
    dir: Option<Text>,
    /// Goals, tasks and options.
    #[serde(default)]
    args: Argv,
    #[serde(default)]
    env: Env,
    /// Files and folders to digest. By default `output`, or every `target` or `build` folder.
    outputs: Option<Argv>,
    /// A command that is given the tool's command line as its last arguments.
    #[serde(default)]
    wrapper: Argv,
    /// Whether Gradle keeps a daemon between the lane's builds, as it does by default.
    daemon: Option<bool>,
    /// For javac: `.java` files, or folders of them, in UTF-8.
    sources: Option<Argv>,
    /// For javac: the class folder, which is also first on the classpath.
    output: Option<Text>,
    /// For javac: one jar, folder or `folder/*` an entry.
    classpath: Option<Argv>,
    /// For javac, on a fixture: take the classes that this JDK made of the same sources in an earlier run.
    #[serde(default)]
    cache: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "BuildTool")]
enum Name {
    Javac,
    Maven,
    Gradle,
}

impl TryFrom<Keys> for Request {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        let paths = |list: Argv| list.0.into_iter().map(PathBuf::from).collect::<Vec<_>>();
        let for_javac = keys.sources.is_some() || keys.output.is_some() || keys.classpath.is_some();
        let reads_only_sources = matches!(keys.tool, Name::Javac)
            && keys.classpath.is_none()
            && keys.env.is_empty()
            && keys.args.0.is_empty()
            && keys.wrapper.0.is_empty();
        if keys.cache && !reads_only_sources {
            return Err("`cache` is for javac without `classpath`, `args`, `env` or `wrapper`");
        }
        let tool = match keys.tool {
            Name::Javac => {
                let sources = keys.sources.map(paths).filter(|list| !list.is_empty());
                let output = keys.output.filter(|output| !output.is_empty());
                Tool::Javac(Javac {
                    sources: sources.ok_or("javac needs `sources`, as in `sources: [src]`")?,
                    output: output
                        .ok_or("javac needs `output`, as in `output: classes`")?
                        .0
                        .into(),
                    classpath: keys.classpath.map(paths).unwrap_or_default(),
                    cache: keys.cache,
                })
            }
            _ if for_javac => return Err("`sources`, `output` and `classpath` are for javac only"),
            Name::Maven => Tool::Maven,
            Name::Gradle => Tool::Gradle {
                daemon: keys.daemon.unwrap_or(true),
            },
        };
        let outputs = keys.outputs.map(paths);
        if outputs.as_ref().is_some_and(Vec::is_empty) {
            return Err("`outputs` is empty, so nothing could ever be seen to change");
        }
        Ok(Self {
            tool,
            dir: keys.dir.unwrap_or_default().0.into(),
            args: keys.args.0,
            env: keys.env,
            outputs,
            wrapper: keys.wrapper.0,
        })
    }
}
