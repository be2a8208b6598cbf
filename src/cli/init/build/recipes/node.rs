//! Projects with a `package.json`, installed by npm, pnpm or Yarn.

use super::{Recipe, Rewrites, program_of, words};
use crate::cli::init::build::project::Project;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    /// Version 1.
    YarnClassic,
    Yarn,
}

impl Manager {
    /// The one that the project names, or whose files it has, or else the one that the user runs.
    fn of(project: &Project, given: &[String]) -> Self {
        let package = project.json("package.json");
        let named = package["packageManager"].as_str().unwrap_or_default();
        let by_files = [
            ("pnpm-lock.yaml", "pnpm"),
            ("pnpm-workspace.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("package-lock.json", "npm"),
        ];
        let by_files = by_files.into_iter().filter(|(file, _)| project.has(file));
        let locked = Vec::from_iter(by_files.map(|(_, name)| name));
        let name = match named.split_once('@') {
            Some((name, _)) => name,
            None if locked.contains(&program_of(given)) => program_of(given),
            None => locked.first().copied().unwrap_or(program_of(given)),
        };
        let is_modern = project.has(".yarnrc.yml")
            || project.text("yarn.lock").contains("\n__metadata:")
            || !named.is_empty() && !named.starts_with("yarn@1.");
        match name {
            "pnpm" => Self::Pnpm,
            "yarn" if is_modern => Self::Yarn,
            "yarn" => Self::YarnClassic,
            _ => Self::Npm,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::YarnClassic | Self::Yarn => "yarn",
        }
    }

    fn install(self, project: &Project) -> &'static str {
        let is_locked = project.has_any(match self {
            Self::Npm => &["package-lock.json", "npm-shrinkwrap.json"],
            Self::Pnpm => &["pnpm-lock.yaml"],
            Self::YarnClassic | Self::Yarn => &["yarn.lock"],
        });
        match (self, is_locked) {
            (Self::Npm, true) => "npm ci --prefer-offline --no-audit",
            (Self::Npm, false) => "npm install --prefer-offline --no-audit",
            (Self::Pnpm, true) => "pnpm install --prefer-offline --frozen-lockfile",
            (Self::Pnpm, false) => "pnpm install --prefer-offline",
            (Self::YarnClassic, true) => "yarn install --prefer-offline --frozen-lockfile",
            (Self::YarnClassic, false) => "yarn install --prefer-offline",
            (Self::Yarn, _) => "yarn install",
        }
    }

    fn build_every_member(self) -> &'static str {
        match self {
            Self::Npm => "npm run build --workspaces --if-present",
            Self::Pnpm => "pnpm --recursive run build",
            Self::YarnClassic => "yarn workspaces run build",
            Self::Yarn => "yarn workspaces foreach --all --topological-dev run build",
        }
    }
}

/// The patterns for the folders of a workspace's members; none if it is no workspace.
pub(super) fn members(project: &Project) -> Vec<String> {
    let listed = &project.json("package.json")["workspaces"];
    let listed = listed.as_array().or(listed["packages"].as_array());
    let listed = listed.into_iter().flatten().filter_map(Value::as_str);
    let pnpm = project.text("pnpm-workspace.yaml");
    let items = pnpm
        .lines()
        .filter_map(|line| line.trim().strip_prefix("- "));
    let items = items.filter_map(|item| item.split(" #").next());
    let items = items.map(|item| item.trim().trim_matches(['"', '\'']));
    listed.chain(items).map(str::to_owned).collect()
}

/// The project's own `package.json`, and in a workspace each one below it.
fn packages(project: &Project) -> Vec<Value> {
    let below = (!members(project).is_empty()).then(|| project.files());
    let below = below.into_iter().flatten();
    let below = below.filter(|file| file.ends_with("/package.json"));
    let files = ["package.json".to_owned()].into_iter().chain(below);
    files.map(|file| project.json(&file)).collect()
}

fn builds(package: &Value) -> bool {
    package["scripts"]["build"].is_string()
}

pub(super) fn has_build_script(project: &Project) -> bool {
    packages(project).iter().any(builds)
}

/// Whether a command that is no package manager may need the project's packages.
pub(super) fn is_used(project: &Project, given: &[String]) -> bool {
    let makefile = project.text("Makefile");
    project.root.join("node_modules").is_dir()
        || program_of(given) == "node"
        || ["node_modules", "npx "]
            .iter()
            .any(|it| makefile.contains(it))
}

/// Installs the packages in `setup`, as a fresh clone needs, and leaves the user's own uncopied.
pub(super) fn install(project: &Project, given: &[String], recipe: &mut Recipe) {
    let (manager, packages) = (Manager::of(project, given), packages(project));
    if manager != Manager::Npm {
        recipe.requires.extend([manager.name(), "node"]);
    }
    if manager == Manager::Pnpm {
        recipe.caches.push("pnpm");
    }
    let depends = |package: &Value| {
        let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
        (kinds.iter()).any(|kind| package[kind].as_object().is_some_and(|it| !it.is_empty()))
    };
    // Yarn runs no script before an install, and a workspace's members must be linked.
    let is_needed = packages.iter().any(depends) || packages.len() > 1 || manager == Manager::Yarn;
    if !is_needed || project.tracks("node_modules") {
        return;
    }
    recipe.setup = words(manager.install(project));
    recipe.keep = Some(Vec::new());
    // Such a script often builds, and then no build after it would be a clean one.
    let builds_on_install = |package: &Value| {
        let script = |name: &str| package["scripts"][name].as_str().unwrap_or_default();
        !script("prepare").is_empty()
            || !script("prepublish").is_empty()
            || script("postinstall").contains("build")
    };
    if packages.iter().any(builds_on_install) {
        recipe.setup.extend(words(match manager {
            Manager::Yarn => "--mode=skip-build",
            _ => "--ignore-scripts",
        }));
    }
}

pub(super) fn recipe(project: &Project, given: &[String]) -> Recipe {
    let manager = Manager::of(project, given);
    let mut recipe = Recipe {
        kind: match manager {
            Manager::YarnClassic | Manager::Yarn => "Yarn",
            _ => manager.name(),
        },
        command: match builds(&project.json("package.json")) {
            true => words(&format!("{} run build", manager.name())),
            false => words(manager.build_every_member()),
        },
        rewrites: Rewrites::AreExpected("the script writes its outputs anew in every build"),
        ..Recipe::default()
    };
    install(project, given, &mut recipe);
    recipe
}

/// Builds one member of a pnpm workspace, and the members that it needs. The others cannot.
pub(super) fn member_command(project: &Project, member: &str) -> Option<Vec<String>> {
    let filter = vec![format!("{{./{member}}}...")];
    (Manager::of(project, &[]) == Manager::Pnpm)
        .then(|| [words("pnpm --filter"), filter, words("run build")].concat())
}
