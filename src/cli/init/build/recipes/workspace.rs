//! A member of a workspace does not build alone, so the whole workspace is copied.

use super::{GRADLE_SETTINGS, Recipe, Tool, go, node, words};
use crate::cli::init::build::project::Project;
use std::path::Path;
use wildmatch::WildMatch;

fn names(pattern: &str, member: &str) -> bool {
    WildMatch::new(pattern.trim_start_matches("./").trim_end_matches('/')).matches(member)
}

/// The files of which a workspace's root has one.
fn root_files(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Cargo => &["Cargo.toml"],
        Tool::Go => &["go.work"],
        Tool::Maven => &["pom.xml"],
        Tool::Gradle => &GRADLE_SETTINGS,
        Tool::Node => &["package.json", "pnpm-workspace.yaml"],
        _ => &[],
    }
}

fn has_member(root: &Project, tool: Tool, member: &str) -> bool {
    match tool {
        // Cargo takes the nearest workspace that does not exclude it, and fails if it is not listed.
        Tool::Cargo => {
            let workspace = &root.toml("Cargo.toml")["workspace"];
            let excluded = workspace["exclude"].as_array().into_iter().flatten();
            let mut excluded = excluded.filter_map(|it| it.as_str());
            workspace.is_object()
                && !excluded.any(|it| Path::new(member).starts_with(it.trim_start_matches("./")))
        }
        Tool::Go => go::used_folders(root).iter().any(|it| names(it, member)),
        Tool::Maven => root
            .text("pom.xml")
            .contains(&format!("<module>{member}</module>")),
        Tool::Gradle => true,
        Tool::Node => node::members(root).iter().any(|it| names(it, member)),
        _ => false,
    }
}

fn root_around(here: &Project, tool: Tool) -> Option<Project> {
    let is_root = match tool {
        Tool::Cargo => here.toml("Cargo.toml")["workspace"].is_object(),
        Tool::Go | Tool::Gradle => here.has_any(root_files(tool)),
        _ => false,
    };
    let has_file = |folder: &&Path| root_files(tool).iter().any(|it| folder.join(it).is_file());
    let above = here.folders_above().filter(|_| !is_root).filter(has_file);
    let root = above
        .map(Project::at)
        .find(|root| has_member(root, tool, &here.path_from(root)))?;
    // Maven's modules nest.
    let outer = (tool == Tool::Maven).then(|| root_around(&root, tool));
    Some(outer.flatten().unwrap_or(root))
}

/// The workspace that `here` is a member of, and how that member is built from its root.
pub(super) fn around(here: &Project, tool: Tool, given: &[String]) -> Option<(Project, Recipe)> {
    let root = root_around(here, tool)?;
    let (mut recipe, member) = (tool.recipe(&root, given), here.path_from(&root));
    let then = |line: &str, last: String| [words(line), vec![last]].concat();
    // They would build the whole workspace.
    recipe.alternatives.clear();
    match tool {
        _ if !given.is_empty() => {
            recipe.command = given.to_vec();
            recipe.start_command_in(&member);
        }
        Tool::Cargo => {
            let manifest = format!("{member}/Cargo.toml");
            recipe.command = then("cargo build --release --manifest-path", manifest);
        }
        Tool::Maven => recipe
            .command
            .extend(then("--also-make --projects", member)),
        Tool::Gradle => recipe.command.extend(then("--project-dir", member)),
        Tool::Node => {
            recipe.command = node::member_command(&root, &member).unwrap_or(recipe.command);
        }
        _ => {}
    }
    Some((root, recipe))
}
