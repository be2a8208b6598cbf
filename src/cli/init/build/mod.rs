//! `proofmark init --build`: tries a build in a copy of the project, and writes a suite for it.

mod conditions;
mod draft;
mod outputs;
mod project;
mod recipes;
mod trial;

use super::{Args, failure, with_env_files};
use crate::cli::{Error, Exit};
use crate::engine;
use crate::journal::redact::Redactor;
use crate::journal::redact::places::{self, Author};
use crate::journal::{Event, Fault, FaultKind};
use crate::report::text;

use crate::suite::rules::PROJECT_CHANGED;
use draft::{Draft, Working};
use project::Project;
use recipes::{Choice, Recipe};
use serde_json::json;
use std::path::Path;
use std::time::Duration;
use trial::{Built, Failure, Place};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Why no further trial is made.
enum Stop {
    Interrupted,
    Fault(Fault),
}

/// Tries the build, and gives the text of its suite to `save`. `folder` is where that will lie.
pub(super) fn init(
    args: &Args,
    cwd: &Path,
    folder: &Path,
    save: impl FnOnce(&str) -> Result<(), Error>,
) -> Result<Exit, Error> {
    let env = variables(args)?;
    let mut choice = recipes::choose(cwd, &args.command).ok_or_else(|| {
        Error::Usage(
            "found no build for Cargo, Go, Make, Ninja, CMake, Meson, autotools, Maven, Gradle or Python here, and no \
             package.json with a `build` script; give the command, as in `proofmark init --build -- ./build.sh`"
                .to_owned(),
        )
    })?;
    for recipe in choice.others.iter_mut().chain([&mut choice.recipe]) {
        recipe.env.extend(env.clone());
    }
    let Choice {
        project,
        recipe,
        others,
    } = &choice;
    let place = match project.root == cwd {
        true => "the project".to_owned(),
        false => format!("the workspace at {}", project.root.display()),
    };
    let line = shell_words::join(&recipe.command);
    text::err(&text::inert(&format!(
        "trying `{line}` in a copy of {place}"
    )));
    for other in others {
        let (kind, line) = (other.kind, shell_words::join(&other.command));
        text::err(&format!(
            "to check its other build ({kind}), give `-- {line}`"
        ));
    }
    let limit = args.timeout.map_or(TIMEOUT, |limit| limit.0);
    match working_recipe(&choice, limit) {
        Ok(found) => {
            let draft = Draft::new(found, folder);
            save(&draft.text).map(|()| draft.conclude(args))
        }
        Err(Stop::Interrupted) => Ok(Exit::Interrupted),
        Err(Stop::Fault(fault)) => Err(failure(&fault, &with_env_files(Redactor::default(), cwd))),
    }
}

/// Those of `--env`. They and the command go into the suite, so neither may hold a credential.
fn variables(args: &Args) -> Result<Vec<(String, String)>, Error> {
    let refuse = |what: String| {
        Error::Usage(format!(
            "{what}, which would be written into the suite; let a script read it from a file"
        ))
    };
    if let Some(found) = places::in_value("", &json!(args.command), Author::User).first() {
        return Err(refuse(format!(
            "the command has a credential after `{}`",
            found.label
        )));
    }
    let read = |given: &String| match given.split_once('=') {
        Some((name, value)) if !places::in_variable(name, value).is_empty() => {
            Err(refuse(format!("`--env {name}` has a credential")))
        }
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Error::Usage(
            "with --build, give each --env as NAME=VALUE".to_owned(),
        )),
    };
    args.env.iter().map(read).collect()
}

/// Tries the recipe as `run` will, and then with fewer of the copy's own conditions.
fn working_recipe(choice: &Choice, limit: Duration) -> Result<Working, Stop> {
    let (project, recipe) = (&choice.project, &choice.recipe);
    let working = |project: &Project, recipe: &Recipe, built, warning: Option<&str>| {
        let unused = conditions::unused_env_file(project, recipe);
        Ok(Working {
            root: project.root.clone(),
            recipe: recipe.clone(),
            built,
            warnings: warning
                .map(str::to_owned)
                .into_iter()
                .chain(unused)
                .collect(),
        })
    };
    if let Ok(built) = attempt(project, recipe, Place::WithSpaces, limit)? {
        return working(project, recipe, built, None);
    }
    text::err("that did not work; trying below a path with no spaces");
    let failure = match attempt(project, recipe, Place::Plain, limit)? {
        Ok(built) => {
            let warning = "the build works only below a path with no spaces, which `proofmark run` will report";
            return working(project, recipe, built, Some(warning));
        }
        Err(failure) => failure,
    };
    for fallback in conditions::fallbacks(choice, &failure) {
        text::err(&text::inert(&format!(
            "that did not work; trying {}",
            fallback.label
        )));
        let project = fallback.project.as_ref().unwrap_or(project);
        match attempt(project, &fallback.recipe, Place::Plain, limit) {
            Ok(Ok(built)) if !fallback.keeps_an_output(&built) => {
                return working(project, &fallback.recipe, built, Some(&fallback.warning));
            }
            Ok(_) => {}
            // The first failure says more than a missing tool of another build.
            Err(Stop::Fault(fault)) if fault.kind == FaultKind::CouldNotRun => {}
            Err(stop) => return Err(stop),
        }
    }
    Err(Stop::Fault(match failure {
        Failure::Exit {
            command,
            exit,
            said,
        } => Fault::broke(format!(
            "`{}` exits with {exit} in a copy of the project:\n{said}\n{}",
            shell_words::join(command),
            conditions::advice(project, &said)
        )),
        Failure::NoProduct(outputs) if !outputs.products.is_empty() => {
            let warning = "only `configure` writes an output, so little can be checked";
            let rewritten = 0;
            return working(project, recipe, Built { outputs, rewritten }, Some(warning));
        }
        Failure::NoProduct(_) => Fault::broke(format!(
            "`{}` wrote no file that could be compared; give another command after `--`, or set the vars of `build-contract` yourself",
            shell_words::join(&recipe.command)
        )),
        Failure::Fault(fault) => fault,
    }))
}

fn attempt(
    project: &Project,
    recipe: &Recipe,
    place: Place,
    limit: Duration,
) -> Result<Result<Built, Failure>, Stop> {
    let tried = engine::scratch(crate::cli::clean_up, async |drivers| {
        trial::try_out(drivers, project, recipe, place, limit).await
    });
    let (built, events) = tried.map_err(Stop::Fault)?.ok_or(Stop::Interrupted)?;
    let changed = events.iter().find_map(|event| match event {
        Event::Anomaly(anomaly) if anomaly.rule == PROJECT_CHANGED.name => Some(&anomaly.detail),
        _ => None,
    });
    match (changed, built) {
        (Some(changes), _) => {
            let line = shell_words::join(&recipe.command);
            Err(Stop::Fault(Fault::broke(format!(
                "`{line}` ran in a copy, and yet {changes}"
            ))))
        }
        (None, Err(Failure::Fault(fault))) => Err(Stop::Fault(fault)),
        (None, built) => Ok(built),
    }
}
