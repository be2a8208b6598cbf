//! Python packages, which are built as wheels.

use super::{Recipe, Rewrites, is_installed, program_of, words};
use crate::cli::init::build::project::Project;

/// Where `setup` installs the build backend, so that no build has to.
const BACKEND_FOLDER: &str = ".build-backend";
/// These need no program from their packages, so they work from any folder.
const PURE_BACKENDS: [&str; 5] = ["setuptools", "hatchling", "flit_core", "poetry", "pdm"];

pub(super) fn is_package(project: &Project) -> bool {
    let file = project.toml("pyproject.toml");
    project.has("setup.py") || file["build-system"].is_object() || file["project"].is_object()
}

pub(super) fn builds_package(command: &[String]) -> bool {
    let has = |word: &str| command.iter().any(|it| it == word);
    let is_packager = match program_of(command) {
        "python" | "python3" => has("-m") || has("setup.py"),
        program => ["pip", "pip3", "uv", "poetry", "hatch", "flit", "pdm"].contains(&program),
    };
    is_packager && !has("run") && ["build", "wheel", "bdist_wheel"].into_iter().any(has)
}

pub(super) fn recipe(project: &Project, given: &[String]) -> Recipe {
    let mut recipe = Recipe {
        kind: "a Python package",
        // The first day that a zip file can tell. Without it, a wheel holds the time of its build.
        env: [("SOURCE_DATE_EPOCH".into(), "315532800".into())].into(),
        leftovers: words("*.egg-info/"),
        bookkeeping: words("/build/ /dist/.gitignore"),
        caches: vec!["pip", "uv"],
        rewrites: Rewrites::AreExpected("a wheel is packed anew in every build"),
        ..Recipe::default()
    };
    let untracked = ["build", "dist"]
        .into_iter()
        .filter(|it| !project.tracks(it));
    recipe
        .leftovers
        .extend(untracked.map(|it| format!("/{it}/")));
    if !given.is_empty() {
        // `setup.py build` has no other product.
        if given.ends_with(&words("setup.py build")) {
            recipe.bookkeeping.clear();
        }
        return recipe;
    }
    let file = project.toml("pyproject.toml");
    if project.has("uv.lock") && is_installed("uv") {
        recipe.command = words("uv build --wheel");
        if file["tool"]["uv"]["workspace"].is_object() {
            recipe.command.push("--all-packages".to_owned());
        }
        recipe.requires.push("uv");
        return recipe;
    }
    let python = if cfg!(windows) { "python" } else { "python3" };
    let pip = format!("{python} -m pip --disable-pip-version-check");
    recipe.requires.push(python);
    recipe.command = words(&format!("{pip} wheel --no-deps --wheel-dir dist ."));
    let system = &file["build-system"];
    let backend = system["build-backend"].as_str().unwrap_or("setuptools");
    if PURE_BACKENDS.iter().any(|it| backend.starts_with(it)) {
        let needs = system["requires"].as_array().into_iter().flatten();
        recipe.setup = words(&format!("{pip} install --target {BACKEND_FOLDER}"));
        recipe
            .setup
            .extend(needs.filter_map(|it| Some(it.as_str()?.to_owned())));
        if !system["requires"].is_array() {
            recipe.setup.extend(words("setuptools wheel"));
        }
        recipe
            .env
            .insert("PYTHONPATH".into(), BACKEND_FOLDER.into());
        recipe.command.push("--no-build-isolation".to_owned());
    }
    recipe
}
