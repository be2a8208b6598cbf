//! How the copy differs from the user's own folder, and what to say when that breaks the build.

use super::outputs::pattern_for;
use super::project::Project;
use super::recipes::{Choice, Recipe};
use super::trial::{Built, Failure};
use crate::drivers::process::base_environment;
use std::path::Path;

/// Another recipe to try, and what to tell the user if it works.
pub(super) struct Fallback {
    pub recipe: Recipe,
    /// What to copy, if not the folder that was tried first.
    pub project: Option<Project>,
    /// Ends the words "trying ...".
    pub label: String,
    pub warning: String,
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".env" || name.starts_with(".env.")
}

/// Whether the text has this name as a whole word or as a part of a path.
fn mentions(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    text.split(|c| !is_in_name(c))
        .any(|word| word.trim_end_matches('.') == name)
}

/// The ignored files that a failed build may have missed: those that it names, and then files of variables.
fn missed_files<'a>(project: &'a Project, said: &str) -> [Vec<&'a str>; 2] {
    let ignored = || project.ignored.iter().map(String::as_str);
    let is_named = |path: &&str| {
        let name = path
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or(path);
        // A folder is named as `build` is in any message, so it must be the start of a path.
        name != "node_modules"
            && mentions(said, name)
            && (!path.ends_with('/') || said.contains(&format!("{name}/")))
    };
    let named = Vec::from_iter(ignored().filter(is_named));
    let env_files = Vec::from_iter(ignored().filter(|path| is_env_file(path)));
    let is_new = env_files != named;
    [named, if is_new { env_files } else { Vec::new() }]
}

/// What to try after a failure, the likeliest first.
pub(super) fn fallbacks(choice: &Choice, failure: &Failure) -> Vec<Fallback> {
    let Choice {
        project,
        recipe,
        others,
    } = choice;
    let mut fallbacks = match failure {
        Failure::Exit { command, said, .. } => {
            let mut found = with_ignored_files(project, recipe, command, said);
            found.extend(in_whole_checkout(project, recipe, said));
            found
        }
        _ => Vec::new(),
    };
    let alternatives = recipe.alternatives.iter().map(|command| Recipe {
        command: command.clone(),
        ..recipe.clone()
    });
    fallbacks.extend(alternatives.chain(others.iter().cloned()).map(|other| {
        let [first, line] = [recipe, &other].map(|it| shell_words::join(&it.command));
        Fallback {
            label: format!("`{line}`"),
            warning: format!("`{first}` does not work in a copy, so the suite runs `{line}`; to see why, give it after `--`"),
            recipe: other, project: None,
        }
    }));
    fallbacks
}

/// A folder of a repository may need the ones beside it.
fn in_whole_checkout(project: &Project, recipe: &Recipe, said: &str) -> Option<Fallback> {
    let signs = [
        "../",
        "No such file",
        "no such file",
        "not exist",
        "not an existing",
        "ENOENT",
    ];
    let misses_a_file = signs.iter().any(|sign| said.contains(sign));
    let whole = misses_a_file.then(|| project.whole_checkout())??;
    Some(Fallback {
        recipe: recipe.below(&project.path_from(&whole)),
        project: Some(whole),
        label: "in a copy of the whole repository".to_owned(),
        warning:
            "the build needs files from outside this folder, so `project` is the whole repository"
                .to_owned(),
    })
}

impl Fallback {
    /// Whether it worked only with what an earlier build left, which `run` will not copy.
    pub fn keeps_an_output(&self, built: &Built) -> bool {
        let mut kept = self.recipe.keep.iter().flatten();
        let is_output = |kept: &String| {
            (built.outputs.paths.iter())
                .any(|output| Path::new(kept).starts_with(pattern_for(output)))
        };
        kept.any(is_output)
    }
}

fn with_ignored_files(
    project: &Project,
    recipe: &Recipe,
    failed: &[String],
    said: &str,
) -> Vec<Fallback> {
    let mut fallbacks = Vec::new();
    for files in missed_files(project, said)
        .iter()
        .filter(|it| !it.is_empty())
    {
        let mut recipe = recipe.clone();
        let keep = recipe
            .keep
            .get_or_insert_with(|| vec!["node_modules/".to_owned()]);
        keep.extend(files.iter().map(|file| pattern_for(file)));
        let warning = format!(
            "the build needs {}, which git ignores. The suite names it in `keep` and holds none of its text. \
             A fresh clone lacks it, so have CI write it before `proofmark run`",
            files.join(" or ")
        );
        fallbacks.push(Fallback {
            recipe,
            project: None,
            label: format!("with {}", files.join(", ")),
            warning,
        });
    }
    if recipe.keep.is_some() && project.root.join("node_modules").is_dir() {
        let how = if failed == recipe.setup {
            "fails"
        } else {
            "is not enough for the build"
        };
        fallbacks.push(Fallback { project: None, label: "with your node_modules".to_owned(), warning: format!(
                "`{}` {how}, so the suite copies your node_modules. In a fresh clone, install the packages before `proofmark run`",
                shell_words::join(&recipe.setup)
            ),
            recipe: Recipe { setup: Vec::new(), keep: None, ..recipe.clone() },
        });
    }
    fallbacks
}

/// A build that works without its file of variables may still build something else.
pub(super) fn unused_env_file(project: &Project, recipe: &Recipe) -> Option<String> {
    let is_kept = |path: &str| {
        recipe
            .keep
            .iter()
            .flatten()
            .any(|it| *it == pattern_for(path))
    };
    let file = (project.ignored.iter()).find(|path| is_env_file(path) && !is_kept(path))?;
    Some(format!(
        "git ignores {file}, so the copy is built without it; if the build should read it, name it in `keep`"
    ))
}

/// What most likely broke a command that printed this.
pub(super) fn advice(project: &Project, said: &str) -> String {
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let given = base_environment(Path::new(""), Path::new(""));
    let is_own_variable =
        |name: &String| name.len() > 3 && !given.contains_key(name) && mentions(said, name);
    let mut variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    if let Some(name) = project.empty_submodule() {
        format!("The submodule {name} is empty; run `git submodule update --init --recursive`.")
    } else if project.is_shallow() && says(&["git ", "fatal:", "shallow"]) {
        "This is a shallow clone, which may lack the tags or commits that the build asks for; run `git fetch --unshallow --tags`.".to_owned()
    } else if let Some(name) = variables.find(is_own_variable) {
        format!("The copy does not get your variable {name}; give it with `--env {name}=VALUE`.")
    } else if says(&[
        ": not found",
        "command not found",
        "Error 127",
        "No module named",
        "Cannot find module",
        "is not recognized",
    ]) {
        "Something that it needs is not installed, or only in your home folder or an ignored one, which the copy lacks.".to_owned()
    } else {
        "The copy has a home of its own, lacks your variables and what git ignores, and may not write to the original. \
         `env`, `keep` and `setup` of `build-contract` give it more.".to_owned()
    }
}
