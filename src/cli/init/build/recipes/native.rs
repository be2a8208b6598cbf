//! CMake, Meson and autotools, which generate the build that then runs.

use super::{MAKEFILES, Recipe, Rewrites, in_shell, is_installed, program_of, words};
use crate::cli::init::build::project::Project;

/// The word after one of these flags.
fn value_of<'a>(flags: &[&str], command: &'a [String]) -> Option<&'a str> {
    let mut rest = command
        .iter()
        .skip_while(|word| !flags.contains(&word.as_str()));
    let value = rest.nth(1).filter(|value| !value.starts_with('-'));
    value.map(|value| value.trim_start_matches("./").trim_end_matches('/'))
}

/// Builds with `command` in the folder that the user names, or else in one that holds no source.
fn out_of_tree(
    project: &Project,
    given: &[String],
    commands: impl FnOnce(&str) -> [Vec<&str>; 2],
) -> Recipe {
    let usual = if project.tracks("build") {
        "_build"
    } else {
        "build"
    };
    let folder = value_of(&["--build", "-C"], given).unwrap_or(usual);
    let [configure, command] =
        commands(folder).map(|it| it.into_iter().map(str::to_owned).collect());
    Recipe {
        configure,
        command,
        leftovers: Vec::from_iter((folder != ".").then(|| format!("/{folder}/"))),
        rewrites: Rewrites::AreFaults,
        ..Recipe::default()
    }
}

pub(super) fn cmake(project: &Project, given: &[String]) -> Recipe {
    let mut recipe = out_of_tree(project, given, |folder| {
        [
            vec!["cmake", "-B", folder],
            vec!["cmake", "--build", folder],
        ]
    });
    if let Some(preset) = value_of(&["--preset"], given) {
        let presets = project.json("CMakePresets.json");
        let mut builds = presets["buildPresets"].as_array().into_iter().flatten();
        let build = builds.find(|it| it["name"] == preset);
        let preset = build
            .and_then(|it| it["configurePreset"].as_str())
            .unwrap_or(preset);
        recipe.configure = [words("cmake --preset"), vec![preset.to_owned()]].concat();
    } else if is_installed("ninja") {
        recipe.configure.extend(words("-G Ninja"));
    }
    if program_of(given) == "cmake" && !given.iter().any(|word| word == "--build") {
        // A script or a workflow, which configures by itself.
        recipe.configure.clear();
    }
    Recipe {
        kind: "CMake",
        ..recipe
    }
}

pub(super) fn meson(project: &Project, given: &[String]) -> Recipe {
    Recipe {
        kind: "Meson",
        requires: vec!["meson"],
        ..out_of_tree(project, given, |folder| {
            [vec!["meson", "setup", folder], vec!["ninja", "-C", folder]]
        })
    }
}

fn has_configure_source(project: &Project) -> bool {
    project.has_any(&["configure.ac", "configure.in"])
}

pub(super) fn has_configure(project: &Project) -> bool {
    has_configure_source(project)
        || project.has("configure") && project.root.join("configure").is_file()
}

/// Whether the project has a Makefile of its own that runs a compiler.
pub(super) fn makefile_compiles(project: &Project) -> bool {
    let own = MAKEFILES.iter().find(|name| project.has(name));
    let text = own.map(|name| project.text(name)).unwrap_or_default();
    let signs = ["$(CC)", "${CC}", "$(CXX)", "${CXX}", "%.o", ".c.o:"];
    signs.iter().any(|sign| text.contains(sign)) && !text.contains("CMAKE generated file")
}

/// `./configure` runs once, since no Makefile is meant to watch all that it reads.
pub(super) fn autotools(project: &Project) -> Recipe {
    // A clone's times are arbitrary, so automake's rules would ask for the very version that wrote it.
    let may_look_stale =
        project.has("Makefile.am") && project.tracks("configure") && is_installed("autoreconf");
    let generate = if project.has("configure") && !may_look_stale {
        None
    } else if project.has("autogen.sh") {
        Some("NOCONFIGURE=1 ./autogen.sh")
    } else {
        Some("autoreconf --force --install")
    };
    Recipe {
        kind: "autotools",
        setup: generate.map_or_else(
            || words("./configure"),
            |generate| in_shell(&format!("{generate} && ./configure")),
        ),
        command: words("make"),
        rewrites: Rewrites::AreFaults,
        ..Recipe::default()
    }
}
