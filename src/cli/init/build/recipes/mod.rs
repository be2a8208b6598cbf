//! How each kind of project is built.

mod go;
mod native;
mod node;
mod python;
mod workspace;

use super::outputs::pattern_for;
use super::project::Project;
use std::collections::BTreeMap;
use std::path::Path;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Cargo,
    Go,
    Maven,
    Gradle,
    CMake,
    Meson,
    Autotools,
    Node,
    Python,
    Ninja,
    Make,
}

/// When `nothing-to-do` is waived, should a second build write outputs again.
#[derive(Clone, Copy, Default)]
pub(super) enum Rewrites {
    /// The tool is meant to skip what is up to date, so this is a fault of the project.
    AreFaults,
    /// Only if it writes them all: it then builds from scratch.
    #[default]
    AllAreExpected,
    /// The tool is known for it, for this reason.
    AreExpected(&'static str),
}

#[derive(Clone, Default)]
pub(super) struct Recipe {
    pub kind: &'static str,
    pub setup: Vec<String>,
    pub configure: Vec<String>,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Patterns for what is copied although git ignores it, if not the suite's default.
    pub keep: Option<Vec<String>>,
    /// Patterns for the folders that an earlier build may have left.
    pub leftovers: Vec<String>,
    /// Patterns for what the build writes that is no product.
    pub bookkeeping: Vec<String>,
    /// Caches of downloads, beside the suite's default ones.
    pub caches: Vec<&'static str>,
    /// Tools for the evidence to name, beside those that the suite finds in `command`.
    pub requires: Vec<&'static str>,
    pub rewrites: Rewrites,
    /// Commands to try if `command` fails.
    pub alternatives: Vec<Vec<String>>,
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

fn in_shell(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { "cmd /c" } else { "sh -c" };
    [words(shell), vec![line.to_owned()]].concat()
}

fn in_folder(folder: &str, command: &[String]) -> Vec<String> {
    let (folder, line) = (shell_words::quote(folder), shell_words::join(command));
    match command {
        [] => Vec::new(),
        _ => in_shell(&format!("cd {folder} && {line}")),
    }
}

fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// The program's name, with no folder or extension.
fn program_of(command: &[String]) -> &str {
    let stem = command.first().and_then(|it| Path::new(it).file_stem());
    stem.and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// Prefers the project's wrapper to the installed tool, and the first goal to the second. Classes
/// have the same bytes in each build, which a jar has only if the project sees to it.
fn jvm(project: &Project, [installed, unix, windows]: [&str; 3], goals: [&str; 2]) -> Recipe {
    let wrapper = if cfg!(windows) { windows } else { unix };
    let mut programs = Vec::from_iter(project.has(wrapper).then(|| format!("./{wrapper}")));
    if programs.is_empty() || is_installed(installed) {
        programs.push(installed.to_owned());
    }
    let with_goal = |goal| {
        programs
            .iter()
            .map(move |program| words(&format!("{program} {goal}")))
    };
    let mut commands = goals.into_iter().flat_map(with_goal);
    Recipe {
        command: commands.next().unwrap_or_default(),
        alternatives: commands.collect(),
        ..Recipe::default()
    }
}

impl Tool {
    /// Those that the project has files for, the likeliest first.
    fn all_in(project: &Project) -> Vec<Self> {
        let has_gradle = project.has_any(&GRADLE_SETTINGS)
            || project.has_any(&["build.gradle", "build.gradle.kts"]);
        let is_configured = native::has_configure(project);
        // Any other Makefile beside one of these tools only calls that tool.
        let compiles = native::makefile_compiles(project);
        let found = [
            (project.has("Cargo.toml"), Self::Cargo),
            (project.has_any(&["go.mod", "go.work"]), Self::Go),
            (compiles && is_configured, Self::Autotools),
            (compiles && !is_configured, Self::Make),
            (project.has("CMakeLists.txt"), Self::CMake),
            (project.has("meson.build"), Self::Meson),
            (!compiles && is_configured, Self::Autotools),
            (project.has("pom.xml"), Self::Maven),
            (has_gradle, Self::Gradle),
            (node::has_build_script(project), Self::Node),
            (python::is_package(project), Self::Python),
            (project.has("build.ninja"), Self::Ninja),
            (!compiles && project.has_any(&MAKEFILES), Self::Make),
        ];
        (found
            .into_iter()
            .filter_map(|(is_here, tool)| is_here.then_some(tool)))
        .collect()
    }

    fn run_by(command: &[String], project: &Project) -> Option<Self> {
        let is_generated = !project.has("build.ninja");
        Some(match program_of(command) {
            "cargo" => Self::Cargo,
            "go" => Self::Go,
            "mvn" | "mvnw" => Self::Maven,
            "gradle" | "gradlew" => Self::Gradle,
            "cmake" => Self::CMake,
            "meson" => Self::Meson,
            "ninja" if is_generated && project.has("CMakeLists.txt") => Self::CMake,
            "ninja" if is_generated && project.has("meson.build") => Self::Meson,
            "ninja" => Self::Ninja,
            "make" | "gmake" if native::has_configure(project) => Self::Autotools,
            "make" | "gmake" => Self::Make,
            "npm" | "npx" | "pnpm" | "yarn" => Self::Node,
            _ if python::builds_package(command) => Self::Python,
            _ => return None,
        })
    }

    /// `given` is the user's command, or empty.
    fn recipe(self, project: &Project, given: &[String]) -> Recipe {
        let plain = |kind, command: &str| Recipe {
            kind,
            command: words(command),
            rewrites: Rewrites::AreFaults,
            ..Recipe::default()
        };
        match self {
            Self::Cargo => {
                let manifest = project.toml("Cargo.toml");
                // Rust's incremental mode, which a debug build has, promises no equal bytes.
                let mut recipe = plain("Cargo", "cargo build --release");
                let lists = |key| !manifest["workspace"][key].is_null();
                if lists("members") && !lists("default-members") {
                    recipe.command.push("--workspace".to_owned());
                }
                recipe.leftovers = words("/target/");
                recipe
            }
            Self::Maven => Recipe {
                kind: "Maven",
                leftovers: words("target/ !**/src/**/target/"),
                caches: vec!["maven"],
                rewrites: Rewrites::AreExpected("Maven writes some outputs anew in every build"),
                ..jvm(
                    project,
                    ["mvn", "mvnw", "mvnw.cmd"],
                    ["--batch-mode compile", "--batch-mode package -DskipTests"],
                )
            },
            Self::Gradle => Recipe {
                kind: "Gradle",
                leftovers: words(".gradle/ build/ !**/src/**/build/"),
                caches: vec!["gradle"],
                rewrites: Rewrites::AreFaults,
                ..jvm(
                    project,
                    ["gradle", "gradlew", "gradlew.bat"],
                    ["classes", "assemble"],
                )
            },
            Self::Go => go::recipe(project, given),
            Self::CMake => native::cmake(project, given),
            Self::Meson => native::meson(project, given),
            Self::Autotools => native::autotools(project),
            Self::Node => node::recipe(project, given),
            Self::Python => python::recipe(project, given),
            Self::Ninja => plain("Ninja", "ninja"),
            Self::Make => plain("Make", "make"),
        }
    }
}

pub(super) struct Choice {
    /// The folder that is copied: the user's, or the root of the workspace around it.
    pub project: Project,
    pub recipe: Recipe,
    /// Other ways to build that the project has.
    pub others: Vec<Recipe>,
}

/// By the command, if there is one, or else by the project's files.
pub(super) fn choose(cwd: &Path, given: &[String]) -> Option<Choice> {
    let here = Project::at(cwd);
    let tools = match given {
        [] => Vec::from_iter(Tool::all_in(&here).into_iter().map(Some)),
        _ => vec![Tool::run_by(given, &here)],
    };
    let mut found = Vec::from_iter(
        tools
            .into_iter()
            .map(|tool| (tool, recipe_for(tool, &here, given))),
    );
    // Of several, one that this machine has.
    found.sort_by_cached_key(|(_, recipe)| !recipe.is_installed());
    let mut found = found.into_iter();
    let (tool, recipe) = found.next()?;
    Some(
        match tool.and_then(|tool| workspace::around(&here, tool, given)) {
            Some((project, recipe)) => Choice {
                project,
                recipe,
                others: Vec::new(),
            },
            None => Choice {
                project: here,
                recipe,
                others: found.map(|(_, recipe)| recipe).collect(),
            },
        },
    )
}

fn recipe_for(tool: Option<Tool>, project: &Project, given: &[String]) -> Recipe {
    let mut recipe = match tool {
        Some(tool) => tool.recipe(project, given),
        None => Recipe {
            kind: "a command",
            ..Recipe::default()
        },
    };
    if !given.is_empty() {
        recipe.command = given.to_vec();
        recipe.alternatives.clear();
    }
    // A Makefile or a script may call any of the project's other tools.
    if tool.is_none_or(|tool| tool == Tool::Make) {
        for other in Tool::all_in(project) {
            let theirs = other.recipe(project, &recipe.command);
            recipe.caches.extend(theirs.caches);
            if other == Tool::Go && is_installed("go") {
                recipe.setup = theirs.setup;
            }
        }
        if node::is_used(project, given) {
            node::install(project, given, &mut recipe);
        }
        recipe.caches.sort_unstable();
        recipe.caches.dedup();
    }
    recipe
}

impl Recipe {
    /// Makes the command start in a folder below the project's.
    fn start_command_in(&mut self, folder: &str) {
        // The suite now sees only the shell.
        self.requires.extend(match program_of(&self.command) {
            "cargo" => ["cargo", "rustc"].as_slice(),
            "go" => &["go"],
            "make" => &["make"],
            "cmake" => &["cmake"],
            "ninja" => &["ninja"],
            "npm" | "npx" | "node" => &["node"],
            "mvn" | "mvnw" | "gradle" | "gradlew" => &["java"],
            _ => &[],
        });
        self.command = in_folder(folder, &self.command);
    }

    /// The same build, for a copy that starts above it.
    pub fn below(&self, folder: &str) -> Self {
        let moved = |pattern: &String| match pattern.starts_with('/') {
            true => pattern_for(folder) + pattern,
            false => pattern.clone(),
        };
        let mut recipe = Self {
            setup: in_folder(folder, &self.setup),
            configure: in_folder(folder, &self.configure),
            leftovers: self.leftovers.iter().map(moved).collect(),
            bookkeeping: self.bookkeeping.iter().map(moved).collect(),
            ..self.clone()
        };
        recipe.start_command_in(folder);
        recipe
    }

    fn is_installed(&self) -> bool {
        let commands = [&self.setup, &self.configure, &self.command];
        let mut programs = commands.into_iter().filter_map(|words| words.first());
        programs.all(|program| program.contains('/') || is_installed(program))
    }
}
