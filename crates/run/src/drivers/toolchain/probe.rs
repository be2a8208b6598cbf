//! Finds one tool and reads its version.

use crate::drivers::host::variable;
use crate::drivers::process;
use crate::journal::Tool;
use crate::suite::probe::{JDK_PROGRAMS, Probe};
use crate::suite::version;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use which::which;

/// A cold Gradle on a busy machine is the slowest tool to state its version.
const PROBE_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
struct Known {
    program: &'static str,
    home_variable: &'static str,
    /// A jar in `lib` whose name states the version, which saves starting a JVM to ask.
    jar: &'static str,
    /// What precedes the version in the tool's own words.
    label: &'static str,
    hint: &'static str,
}

const MAVEN: Known = Known {
    program: "mvn",
    home_variable: "MAVEN_HOME",
    jar: "maven-core-",
    label: "Apache Maven ",
    hint: "install Maven (https://maven.apache.org) and put `mvn` on PATH, or set MAVEN_HOME",
};
const GRADLE: Known = Known {
    program: "gradle",
    home_variable: "GRADLE_HOME",
    jar: "gradle-launcher-",
    label: "\nGradle ",
    hint: "install Gradle (https://gradle.org/install) and put it on PATH, or set GRADLE_HOME",
};

fn known(name: &str) -> Option<Known> {
    match name {
        "maven" | "mvn" => Some(MAVEN),
        "gradle" => Some(GRADLE),
        _ => Some(Known {
            program: JDK_PROGRAMS.into_iter().find(|program| *program == name)?,
            home_variable: "JAVA_HOME",
            jar: "",
            label: "",
            hint: "install a JDK (https://adoptium.net) and set JAVA_HOME, or put its `bin` on PATH",
        }),
    }
}

/// The variable that names a tool's folder, such as `JAVA_HOME`.
pub fn home_variable(name: &str) -> Option<&'static str> {
    known(name).map(|known| known.home_variable)
}

/// How to get a tool.
pub fn hint(name: &str, probe: &Probe) -> String {
    let usual = known(name).map_or("install it and put it on PATH", |known| known.hint);
    probe.hint.as_deref().unwrap_or(usual).to_owned()
}

#[derive(Debug, thiserror::Error)]
pub enum NoTool {
    #[error("`{0}` is not on PATH")]
    NotOnPath(String),
    #[error("`{0}` is neither in {1} ({home}) nor on PATH", home = .2.display())]
    NotInHome(String, &'static str, PathBuf),
    #[error("{home} has no `{0}`", home = .1.display())]
    NotThere(String, PathBuf),
    #[error("`{command}` {cause}")]
    NoVersion { command: String, cause: BadProbe },
}

#[derive(Debug, thiserror::Error)]
pub enum BadProbe {
    #[error("failed: {0}")]
    Io(#[from] std::io::Error),
    #[error("did not answer")]
    Silent,
    #[error("{0}: {1}")]
    Exit(process::Exit, String),
    #[error("printed no version")]
    NoVersion,
}

fn program<'a>(name: &'a str, probe: &'a Probe) -> &'a str {
    let usual = known(name).map_or(name, |known| known.program);
    probe.command.as_deref().unwrap_or(usual)
}

/// Looks in the tool's home variable, then on PATH.
pub fn find(name: &str, probe: &Probe) -> Result<Tool, NoTool> {
    let program = program(name, probe);
    let named = home_variable(name).filter(|_| probe.command.is_none());
    let home = named.and_then(|named| Some((named, PathBuf::from(variable(named)?))));
    let in_home = (home.as_ref()).and_then(|(_, home)| which(home.join("bin").join(program)).ok());
    match (in_home.or_else(|| which(program).ok()), home) {
        (Some(path), _) => at(path, name, probe),
        (None, Some((named, home))) => Err(NoTool::NotInHome(program.to_owned(), named, home)),
        (None, None) => Err(NoTool::NotOnPath(program.to_owned())),
    }
}

pub fn on_path(name: &str) -> Option<Tool> {
    let probe = &Probe::default();
    at(which(program(name, probe)).ok()?, name, probe).ok()
}

/// Looks in the `bin` of this folder alone.
pub fn in_home(home: &Path, name: &str, probe: &Probe) -> Result<Tool, NoTool> {
    let program = program(name, probe);
    let missing = |_| NoTool::NotThere(program.to_owned(), home.to_owned());
    let path = which(home.join("bin").join(program)).map_err(missing)?;
    at(path, name, probe)
}

fn at(path: PathBuf, name: &str, probe: &Probe) -> Result<Tool, NoTool> {
    let path = std::path::absolute(&path).unwrap_or(path);
    let home = home_of(&path, name);
    let known = known(name).filter(|_| probe.command.is_none() || JDK_PROGRAMS.contains(&name));
    let version = match known.and_then(|known| stated_version(&home, known)) {
        Some(version) if probe.args.is_none() => version,
        _ if probe.args.as_ref().is_some_and(Vec::is_empty) => String::new(),
        _ => ask(&path, name, probe, known)?,
    };
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    Ok(Tool {
        name: name.to_owned(),
        version,
        path: text(path),
        home: text(home),
    })
}

/// JDK 8 runs from a `jre` inside it.
fn whole_jdk(home: &Path) -> &Path {
    let around = home.parent().filter(|_| home.ends_with("jre"));
    (around.filter(|jdk| jdk.join("release").is_file())).unwrap_or(home)
}

pub fn is_same_home(a: &Path, b: &Path) -> bool {
    let id = |home| file_id::get_file_id(whole_jdk(home)).ok();
    id(a).is_some_and(|a| Some(a) == id(b))
}

pub fn jdk_version(home: &Path) -> Option<String> {
    let release = std::fs::read_to_string(whole_jdk(home).join("release")).ok()?;
    let version = (release.lines()).find_map(|line| line.strip_prefix("JAVA_VERSION="))?;
    Some(version.trim_matches('"').to_owned())
}

/// The folder above the `bin` in which the program really lies.
pub(super) fn above_bin(program: &Path) -> Option<PathBuf> {
    // On Windows a canonical path starts with `\\?\`, which tools do not take.
    let real = program.canonicalize().ok().filter(|_| cfg!(unix));
    Some(
        real.as_deref()
            .unwrap_or(program)
            .parent()?
            .parent()?
            .to_owned(),
    )
}

fn home_of(program: &Path, name: &str) -> PathBuf {
    let home = above_bin(program).unwrap_or(program.to_owned());
    if !JDK_PROGRAMS.contains(&name) || jdk_version(&home).is_some() {
        return whole_jdk(&home).to_owned();
    }
    // A launcher such as macOS's /usr/bin/java lives outside its JDK, so ask the JVM.
    let java = match name {
        "java" => program.to_owned(),
        _ => program.with_file_name("java"),
    };
    let args = ["-XshowSettings:properties", "-version"].map(str::to_owned);
    let settings = output(&java, &args).unwrap_or_default();
    let stated = (settings.lines()).find_map(|line| line.trim().strip_prefix("java.home = "));
    stated.map_or(home, |stated| whole_jdk(stated.as_ref()).to_owned())
}

fn stated_version(home: &Path, known: Known) -> Option<String> {
    if known.jar.is_empty() {
        return jdk_version(home);
    }
    let mut jars = home.join("lib").read_dir().ok()?.flatten();
    jars.find_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let stated = name.strip_prefix(known.jar)?.strip_suffix(".jar")?;
        (version::find(stated) == Some(stated) && !stated.ends_with('x')).then(|| stated.to_owned())
    })
}

fn ask(path: &Path, name: &str, probe: &Probe, known: Option<Known>) -> Result<String, NoTool> {
    let usual = match name {
        "java" | "javac" => "-version",
        "go" => "version",
        _ => "--version",
    };
    let args = probe.args.clone().unwrap_or_else(|| vec![usual.to_owned()]);
    let no_version = |cause| NoTool::NoVersion {
        command: format!("{} {}", path.display(), args.join(" ")),
        cause,
    };
    let text = output(path, &args).map_err(no_version)?;
    let label = known.map_or("", |known| known.label);
    let after_label = text.split_once(label).map_or(&*text, |(_, rest)| rest);
    // The JVM echoes JAVA_TOOL_OPTIONS first, numbers and all.
    let mut lines = (after_label.lines()).filter(|line| !line.contains("Picked up "));
    let found = lines.find_map(version::find).map(str::to_owned);
    found.ok_or_else(|| no_version(BadProbe::NoVersion))
}

/// Runs a short probe with an empty home and none of the user's keys.
pub fn output(program: &Path, args: &[String]) -> Result<String, BadProbe> {
    let scratch = tempfile::tempdir()?;
    let log = scratch.path().join("output");
    let env = process::base_environment(scratch.path(), scratch.path());
    let stdout = std::fs::File::create(&log)?;
    let stderr = stdout.try_clone()?;
    let set_up = |command: &mut std::process::Command| {
        command.args(args).env_clear().envs(env);
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    };
    let exit = process::probe(program, set_up, PROBE_LIMIT)?;
    let exit = exit.ok_or(BadProbe::Silent)?;
    let text = String::from_utf8_lossy(&std::fs::read(&log)?).into_owned();
    match exit.code() == 0 {
        true => Ok(text),
        false => Err(BadProbe::Exit(exit, text.trim().to_owned())),
    }
}
