//! `proofmark init --build`: tries a build in a copy of the project, and writes a suite for it.

mod recipes;
mod sample;

use super::{Args, failure, next, with_env_files};
use crate::cli::{Error, Exit};
use crate::drivers::{Drivers, Terms, caches};
use crate::engine;
use crate::journal::redact::Redactor;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::RunReply;
use crate::journal::{Event, Fault, ending};
use crate::report::text;
use crate::suite::actions::command::RunAction;
use crate::suite::actions::trees::{CompareAction, MirrorAction};
use crate::suite::plan::Fields;
use crate::suite::rules::PROJECT_CHANGED;
use crate::suite::writing::{flow, scalar, string};
use recipes::Recipe;
use serde_json::json;
use std::path::Path;
use std::time::{Duration, SystemTime};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// The project's files before a build, and those that the build wrote.
struct Trial {
    sources: Vec<String>,
    written: Vec<String>,
}

/// The text of the suite, unless the trial was interrupted. `folder` is where it will lie.
pub(super) fn suite(args: &Args, cwd: &Path, folder: &Path) -> Result<Option<Draft>, Error> {
    let recipe = Recipe::of(cwd, &args.command).ok_or_else(|| {
        Error::Usage(
            "there is no Cargo.toml, go.mod, CMakeLists.txt, pom.xml, Gradle script, package.json with a \
             `build` script, or Makefile here; give the command, as in `proofmark init --build -- ./build.sh`"
                .to_owned(),
        )
    })?;
    let line = shell_words::join(&recipe.command);
    text::err(&text::inert(&format!(
        "trying `{line}` in a copy of the project"
    )));
    let limit = args.timeout.map_or(TIMEOUT, |limit| limit.0);
    let redactor = with_env_files(Redactor::default(), cwd);
    let failed = |fault| failure(&fault, &redactor);
    let tried = engine::scratch(crate::cli::clean_up, async |drivers| {
        try_out(drivers, cwd, &recipe, limit).await
    });
    let Some((trial, events)) = tried.map_err(failed)? else {
        return Ok(None);
    };
    let changed = events.iter().find_map(|event| match event {
        Event::Anomaly(anomaly) if anomaly.rule == PROJECT_CHANGED.name => Some(&anomaly.detail),
        _ => None,
    });
    if let Some(changes) = changed {
        return Err(Error::Failed(format!(
            "`{line}` ran in a copy, and yet {changes}"
        )));
    }
    let trial = trial.map_err(failed)?;
    let (outputs, ignore) = sample::outputs(&recipe, &trial.sources, &trial.written);
    let inputs = sample::inputs(&recipe.command, &trial.sources, &trial.written);
    if outputs.is_empty() || inputs.is_empty() {
        let lack = match outputs.is_empty() {
            true => "wrote no file that could be compared",
            false => "has no source file to disturb",
        };
        return Err(Error::Failed(format!(
            "`{line}` {lack}; give another command after `--`, or set the vars of `build-contract` yourself"
        )));
    }
    let project = match folder == cwd {
        true => scalar("${{ suite.dir }}"),
        false => string(&cwd.to_string_lossy()),
    };
    let lists = [
        ("setup", &recipe.setup, "runs once"),
        (
            "configure",
            &recipe.configure,
            "comes before each clean build",
        ),
        ("command", &recipe.command, ""),
        ("outputs", &outputs, ""),
        ("ignore", &ignore, "neither sources nor compared"),
        ("inputs", &inputs, "a sample; each is spoiled, then removed"),
    ];
    let mut text = format!("extends: build-contract\n\nvars:\n  project: {project}\n");
    for (key, list, comment) in lists.into_iter().filter(|(_, list, _)| !list.is_empty()) {
        let line = format!("  {key}: {} # {comment}", flow(&json!(list)));
        text += line.strip_suffix(" # ").unwrap_or(&line);
        text += "\n";
    }
    text += "  # An edit that still builds finds what a spoiled file cannot, such as a missed relink.\n";
    text += &format!(
        "  # edits: [{{ path: {}, replace: OLD, with: NEW }}]\n",
        string(&inputs[0])
    );
    text += "  # history: 5\n";
    text += &match recipe.known_failure {
        Some((scenario, reason)) => format!("  waive: {{ {scenario}: {} }}\n", string(reason)),
        None => "  # waive: { SCENARIO: REASON }\n".to_owned(),
    };
    Ok(Some(Draft {
        text,
        kind: recipe.kind,
        command: recipe.command,
        outputs,
        inputs,
    }))
}

#[derive(serde::Serialize)]
pub(super) struct Draft {
    #[serde(skip)]
    pub text: String,
    kind: &'static str,
    command: Vec<String>,
    outputs: Vec<String>,
    inputs: Vec<String>,
}

impl Draft {
    pub fn conclude(&self, args: &Args) -> Exit {
        if args.json {
            let mut facts = json!(self);
            facts["file"] = args.file.to_string_lossy().into();
            text::json(&facts);
        } else {
            let (outputs, inputs) = (self.outputs.join(", "), self.inputs.join(", "));
            text::out(&format!("wrote {}: {}", args.file.display(), self.kind));
            text::out(&text::inert(&format!("outputs: {outputs}")));
            text::out(&text::inert(&format!("inputs: {inputs}")));
            next(&args.file);
        }
        Exit::Passed
    }
}

async fn try_out(
    drivers: &Drivers,
    cwd: &Path,
    recipe: &Recipe,
    limit: Duration,
) -> Result<Trial, Fault> {
    let (host, read) = (&drivers.host, &Fields::default());
    let terms = Terms::alone(limit, read);
    let names = ["cargo", "go", "npm", "yarn"]
        .into_iter()
        .chain(recipe.cache);
    caches::open(host, &names.map(str::to_owned).collect(), None)?;
    let mirror = async |request| drivers.perform::<MirrorAction>(&request, terms).await;
    let compare = async |expected: &Path| {
        let request = json!({
            "expected": expected.to_string_lossy(), "actual": "my project", "times": true, "ignore": ["node_modules/", ".git"]
        });
        drivers.perform::<CompareAction>(&request, terms).await
    };
    let left_out = [&recipe.built[..], &["proofmark-runs/"]].concat();
    let sources = json!({ "ignore": left_out, "keep": ["node_modules/"] });
    mirror(json!({ "from": cwd.to_string_lossy(), "to": "my project", "sources": sources }))
        .await?;
    let mut sources = compare(&host.folders.temp).await?.added;
    // What a link leads to is listed in its own right, if it is in the copy.
    sources.retain(|file| !host.path("my project").join(file).is_symlink());
    run(drivers, &recipe.setup, terms).await?;
    // So that a project which is built already shows what its build writes.
    let now = filetime::FileTime::from_system_time(SystemTime::now());
    for file in sample::inputs_among(&recipe.command, &sources) {
        let path = host.path("my project").join(file);
        filetime::set_file_mtime(&path, now).map_err(|error| Fault::io("touch", &path, error))?;
    }
    mirror(json!({ "from": "my project", "to": "before" })).await?;
    run(drivers, &recipe.configure, terms).await?;
    run(drivers, &recipe.command, terms).await?;
    let seen = compare("before".as_ref()).await?;
    Ok(Trial {
        sources,
        written: [seen.added, seen.changed].concat(),
    })
}

async fn run(drivers: &Drivers, command: &[String], terms: Terms<'_>) -> Result<(), Fault> {
    let request = json!({ "command": command, "cwd": "my project", "when": !command.is_empty() });
    match drivers.perform::<RunAction>(&request, terms).await? {
        RunReply::Ran(ran) if ran.output.exit != MaybeRedacted::Plain(0) => {
            let streams = [&ran.output.stdout, &ran.output.stderr]
                .into_iter()
                .flatten();
            let said = Vec::from_iter(streams.flat_map(|text| ending(text)));
            Err(Fault::broke(format!(
                "`{}` exits with {} in a copy of the project that lacks what git ignores, and may not write to the original:\n{}\n\
                 If it needs an ignored file, name that in `keep` of `build-contract`. A member of a workspace is built from the workspace's root.",
                shell_words::join(command),
                ran.output.exit,
                said.join("\n")
            )))
        }
        _ => Ok(()),
    }
}
