//! How each kind of project is built.

mod go;
mod native;
mod node;
mod python;
mod workspace;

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
    pub bookkeeping: Vec<&'static str>,
    /// Caches of downloads, beside the suite's default ones.
    pub caches: Vec<&'static str>,
    /// Tools for the evidence to name, beside those that the suite finds in `command`.
    pub requires: Vec<&'static str>,
    pub rewrites: Rewrites,
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

fn in_shell(line: &str) -> Vec<String> {
    let shell = if cfg!(windows) { "cmd /c" } else { "sh -c" };
    [words(shell), vec![line.to_owned()]].concat()
}

fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// The program's name, with no folder or extension.
fn program_of(command: &[String]) -> &str {
    let stem = command.first().and_then(|it| Path::new(it).file_stem());
    stem.and_then(|stem| stem.to_str()).unwrap_or_default()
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
        let builds_a_package = command.iter().any(|it| it == "build" || it == "wheel");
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
            "python" | "python3" | "pip" | "pip3" | "uv" if builds_a_package => Self::Python,
            _ => return None,
        })
    }

    /// `given` is the user's command, or empty.
    fn recipe(self, project: &Project, given: &[String]) -> Recipe {
        let wrapper = |own: &str, on_windows: &str, installed: &str| match cfg!(windows) {
            false if project.has(own) => format!("./{own}"),
            true if project.has(on_windows) => format!("./{on_windows}"),
            _ => installed.to_owned(),
        };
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
            Self::Maven => {
                let maven = wrapper("mvnw", "mvnw.cmd", "mvn");
                Recipe {
                    leftovers: words("target/ !**/src/**/target/"),
                    caches: vec!["maven"],
                    ..plain("Maven", &format!("{maven} --batch-mode compile"))
                }
            }
            Self::Gradle => {
                let gradle = wrapper("gradlew", "gradlew.bat", "gradle");
                Recipe {
                    leftovers: words(".gradle/ build/ !**/src/**/build/"),
                    caches: vec!["gradle"],
                    ..plain("Gradle", &format!("{gradle} classes"))
                }
            }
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
    let mut tools = match given {
        [] => Tool::all_in(&here),
        _ => Vec::from_iter(Tool::run_by(given, &here)),
    };
    // Of several, one that this machine has.
    tools.sort_by_cached_key(|tool| !tool.recipe(&here, given).is_installed());
    let others = tools.iter().skip(1).map(|tool| tool.recipe(&here, given));
    let others = others.collect();
    let tool = tools.first().copied();
    let (project, mut recipe) = match tool {
        Some(tool) => match workspace::around(&here, tool, given) {
            Some(found) => found,
            None => {
                let mut recipe = tool.recipe(&here, given);
                if !given.is_empty() {
                    recipe.command = given.to_vec();
                }
                (here, recipe)
            }
        },
        None if given.is_empty() => return None,
        None => {
            let recipe = Recipe {
                kind: "a command",
                command: given.to_vec(),
                ..Recipe::default()
            };
            (here, recipe)
        }
    };
    // A Makefile or a script may call tools from `node_modules` too.
    if tool.is_none_or(|tool| tool == Tool::Make) && node::is_used(&project, given) {
        node::install(&project, given, &mut recipe);
    }
    Some(Choice {
        project,
        recipe,
        others,
    })
}

impl Recipe {
    fn is_installed(&self) -> bool {
        let commands = [&self.setup, &self.configure, &self.command];
        let mut programs = commands.into_iter().filter_map(|words| words.first());
        programs.all(|program| program.contains('/') || is_installed(program))
    }
}
