//! How each kind of project is built.

use crate::suite::user_files::{decode_lines, read_file};
use std::collections::BTreeSet;
use std::path::Path;

/// Go's packages that cost most to compile; each clean build would otherwise do so again.
const GO_PACKAGES: [&str; 12] = [
    "context",
    "crypto/tls",
    "database/sql",
    "encoding/json",
    "flag",
    "fmt",
    "log",
    "net/http",
    "os",
    "regexp",
    "text/template",
    "time",
];

#[derive(Default)]
pub(super) struct Recipe {
    pub kind: &'static str,
    pub setup: Vec<String>,
    pub configure: Vec<String>,
    pub command: Vec<String>,
    /// Patterns for the folders that an earlier build may have left.
    pub built: Vec<&'static str>,
    /// Patterns for the tool's own records, which are no outputs.
    pub records: Vec<&'static str>,
    /// A cache of downloads that only this kind needs.
    pub cache: Option<&'static str>,
    /// A scenario that the tool is known to fail, and why.
    pub known_failure: Option<(&'static str, &'static str)>,
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

fn text(path: &Path) -> String {
    (read_file(path).ok())
        .and_then(|bytes| decode_lines(&bytes).ok())
        .unwrap_or_default()
}

impl Recipe {
    /// By the command, if there is one, or else by the project's files.
    pub fn of(dir: &Path, command: &[String]) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| dir.join(name).is_file());
        let Some(program) = command.first() else {
            let package =
                serde_json::from_str::<serde_json::Value>(&text(&dir.join("package.json")));
            let gradle = [
                "settings.gradle",
                "settings.gradle.kts",
                "build.gradle",
                "build.gradle.kts",
            ];
            let kinds = [
                (has(&["Cargo.toml"]), "cargo"),
                (has(&["go.mod", "go.work"]), "go"),
                (has(&["CMakeLists.txt"]), "cmake"),
                (has(&["pom.xml"]), "mvn"),
                (has(&gradle), "gradle"),
                (
                    package.is_ok_and(|package| package["scripts"]["build"].is_string()),
                    "npm",
                ),
                (has(&["Makefile", "makefile", "GNUmakefile"]), "make"),
            ];
            let (_, tool) = kinds.into_iter().find(|(is_here, _)| *is_here)?;
            return Some(Self::for_tool(dir, tool));
        };
        let tool = Path::new(program).file_stem().unwrap_or_default();
        let usual = Self::for_tool(dir, &tool.to_string_lossy());
        Some(Self {
            command: command.to_vec(),
            ..usual
        })
    }

    fn for_tool(dir: &Path, tool: &str) -> Self {
        let has = |name: &str| dir.join(name).exists();
        let script = |own: &str, on_windows: &str, installed: &str| match cfg!(windows) {
            false if has(own) => format!("./{own}"),
            true if has(on_windows) => format!("./{on_windows}"),
            _ => installed.to_owned(),
        };
        match tool {
            "cargo" => Self {
                kind: "Cargo",
                // Rust's incremental mode, which a debug build has, promises no equal bytes.
                command: words("cargo build --release"),
                built: vec!["/target/"],
                records: vec![
                    "/target/*",
                    "!/target/*/",
                    "/target/*/*/",
                    "/target/*/.*",
                    "/target/*/*.d",
                ],
                ..Self::default()
            },
            "go" => Self {
                kind: "Go",
                setup: [words("go build runtime"), go_packages(dir)].concat(),
                command: words(if has("go.mod") {
                    "go build -o bin/ ./..."
                } else {
                    "go build -o bin/ work"
                }),
                known_failure: Some((
                    "nothing-to-do",
                    "go build gives a program that is up to date a new time",
                )),
                ..Self::default()
            },
            "cmake" | "ninja" if has("CMakeLists.txt") => Self {
                kind: "CMake",
                configure: match which::which("ninja") {
                    Ok(_) => words("cmake -B build -G Ninja"),
                    Err(_) => words("cmake -B build"),
                },
                command: words("cmake --build build"),
                built: vec!["/build/"],
                records: vec![
                    "CMakeFiles/",
                    "CMakeCache.txt",
                    ".ninja_*",
                    "/build/**/*.ninja",
                    "/build/**/*.cmake",
                    "/build/**/Makefile",
                    "/build/compile_commands.json",
                ],
                ..Self::default()
            },
            "mvn" | "mvnw" => Self {
                kind: "Maven",
                command: words(&format!(
                    "{} --batch-mode compile",
                    script("mvnw", "mvnw.cmd", "mvn")
                )),
                built: vec!["target/", "!**/src/**/target/"],
                records: vec!["**/target/maven-status/"],
                cache: Some("maven"),
                ..Self::default()
            },
            "gradle" | "gradlew" => Self {
                kind: "Gradle",
                command: words(&format!(
                    "{} classes",
                    script("gradlew", "gradlew.bat", "gradle")
                )),
                built: vec![".gradle/", "build/", "!**/src/**/build/"],
                records: vec![
                    ".gradle/",
                    ".kotlin/",
                    "**/build/tmp/",
                    "**/build/reports/",
                    "**/build/kotlin/",
                ],
                cache: Some("gradle"),
                ..Self::default()
            },
            "npm" | "npx" => Self {
                kind: "npm",
                setup: match (has("node_modules"), has("package-lock.json")) {
                    (false, true) => words("npm ci"),
                    (false, false) if text(&dir.join("package.json")).contains("ependencies\"") => {
                        words("npm install")
                    }
                    _ => Vec::new(),
                },
                command: words("npm run build"),
                ..Self::default()
            },
            "make" => Self {
                kind: "Make",
                command: words("make"),
                ..Self::default()
            },
            _ => Self {
                kind: "a command",
                ..Self::default()
            },
        }
    }
}

/// Those of [`GO_PACKAGES`] that a source imports.
fn go_packages(dir: &Path) -> Vec<String> {
    let files = ignore::Walk::new(dir).flatten();
    let files = files.filter(|file| file.path().extension().is_some_and(|end| end == "go"));
    let mut imported = BTreeSet::new();
    for file in files {
        let source = text(file.path());
        imported.extend(
            GO_PACKAGES
                .into_iter()
                .filter(|name| source.contains(&format!("\"{name}\""))),
        );
    }
    imported.into_iter().map(str::to_owned).collect()
}
