//! Where other versions of a tool are installed.

use super::probe::{above_bin, home_variable};
use crate::suite::probe::JDK_PROGRAMS;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

/// A path starts at the root, at `~`, or at a variable. A `*` stands for part of one name.
const JDKS: &[&str] = &[
    "/usr/lib/jvm/*",
    "/usr/java/*",
    "/opt/java/*",
    "/opt/*jdk*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "~/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "/opt/homebrew/opt/openjdk*",
    "~/.jdks/*",
    "$ProgramFiles/Java/*",
    "$ProgramFiles/Zulu/*",
    "$ProgramFiles/*/jdk*",
    "$RUNNER_TOOL_CACHE/Java_*/*/*",
];
const MAVENS: &[&str] = &["/usr/share/*maven*", "/opt/*maven*", "/opt/maven/*"];
const GRADLES: &[&str] = &[
    "/usr/share/gradle*",
    "/opt/gradle*",
    "/opt/gradle/*",
    "~/.gradle/wrapper/dists/*/*/*",
];
/// Each has a folder for every tool, and in that one for every version.
const MANAGERS: &[&str] = &[
    "$SDKMAN_DIR/candidates",
    "~/.sdkman/candidates",
    "$MISE_DATA_DIR/installs",
    "$XDG_DATA_HOME/mise/installs",
    "~/.local/share/mise/installs",
    "$LOCALAPPDATA/mise/installs",
    "$ASDF_DATA_DIR/installs",
    "~/.asdf/installs",
    "$RUNNER_TOOL_CACHE",
];

/// The folders that may have the tool in their `bin`, those that the user named first.
pub(super) fn homes(name: &str) -> Vec<PathBuf> {
    let (tool, program, usual) = match name {
        _ if JDK_PROGRAMS.contains(&name) => ("java", name, JDKS),
        "maven" | "mvn" => ("maven", "mvn", MAVENS),
        "gradle" => (name, name, GRADLES),
        _ => (name, name, &[][..]),
    };
    let mut homes = Vec::new();
    if let Some(variable) = home_variable(name) {
        let on_path = which::which_all(program).into_iter().flatten();
        homes.extend(on_path.filter_map(|program| above_bin(&program)));
        // As in JAVA_HOME_17_X64.
        let prefix = format!("{variable}_");
        let named = env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(&prefix));
        homes.extend(BTreeMap::from_iter(named).into_values().map(PathBuf::from));
    }
    for manager in MANAGERS {
        // Some keep the archive's own top folder, or one for each architecture.
        homes.extend(expand(&format!("{manager}/{tool}/*")));
        homes.extend(expand(&format!("{manager}/{tool}/*/*")));
    }
    homes.extend(usual.iter().flat_map(|pattern| expand(pattern)));
    homes
}

fn expand(pattern: &str) -> Vec<PathBuf> {
    let mut parts = pattern.split('/');
    let start = match parts.next().unwrap_or_default() {
        "" => Some(PathBuf::from("/")),
        "~" => env::home_dir(),
        variable => env::var_os(variable.trim_start_matches('$')).map(PathBuf::from),
    };
    let start = start.filter(|start| start.is_absolute());
    parts.fold(Vec::from_iter(start), |folders, part| {
        folders.iter().flat_map(|dir| below(dir, part)).collect()
    })
}

/// The last name first, which is mostly the newest version.
fn below(folder: &Path, part: &str) -> Vec<PathBuf> {
    if !part.contains('*') {
        return vec![folder.join(part)];
    }
    let (wanted, entries) = (WildMatch::new(part), folder.read_dir());
    let entries = entries.into_iter().flatten().flatten();
    let matching = entries.filter(|entry| wanted.matches(&entry.file_name().to_string_lossy()));
    let mut found = Vec::from_iter(matching.map(|entry| entry.path()));
    found.sort_by(|a, b| b.cmp(a));
    found
}
