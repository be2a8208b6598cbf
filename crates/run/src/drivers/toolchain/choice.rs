//! Chooses a lane's tools among those that are installed. `java`, `javac` and `jar` are of one JDK.

use super::installed;
use super::probe::{NoTool, find, home_variable, in_home, is_same_home};
use crate::drivers::host::variable;
use crate::journal::Tool;
use crate::suite::plan::Requirement;
use crate::suite::probe::{Choice, JDK_PROGRAMS};
use crate::suite::version::Range;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Lacking {
    #[error(transparent)]
    Missing(#[from] NoTool),
    #[error("{} is version {}", .0.path, .0.version)]
    Version(Tool),
    #[error("{0} is not of the lane's one JDK, which is {1}")]
    OtherJdk(String, String),
}

type Found = Result<Choice, Lacking>;

/// What became of each requirement, in their order.
pub fn choose(requires: &[Requirement]) -> Vec<Found> {
    let is_of_jdk = |required: &&Requirement| JDK_PROGRAMS.contains(&&*required.name);
    let of_jdk = Vec::from_iter(requires.iter().filter(is_of_jdk));
    let mut of_jdk = together(&of_jdk).into_iter();
    let next = |required: &Requirement| match is_of_jdk(&required) {
        true => of_jdk.next(),
        false => together(&[required]).pop(),
    };
    requires.iter().filter_map(next).collect()
}

/// Tools that must come from one folder.
fn together(group: &[&Requirement]) -> Vec<Found> {
    let named = group.iter().find(|it| it.probe.command.is_some());
    let Some(first) = named.or(group.first()) else {
        return Vec::new();
    };
    let usual = find(&first.name, &first.probe);
    let home = usual.as_ref().ok().map(|tool| PathBuf::from(&tool.home));
    let mut usual = Some(usual);
    let found = Vec::from_iter(group.iter().map(|required| {
        let own = usual.take_if(|_| required.name == first.name);
        let tool = own.map_or_else(|| beside(home.as_deref(), required), |own| Ok(own?))?;
        admit(tool, required, false)
    }));
    // If the tool is not found in the usual places, others are searched only when the suite pins
    // a version. Otherwise a tool that is kept off PATH counts as missing.
    let is_pinned = |required: &&Requirement| required.range.as_ref().is_some_and(Range::has_top);
    // The same goes for a tool that the user picked: whoever sets `MAVEN_HOME` to try an old Maven
    // must not get a pass from a newer one.
    let picked = home_variable(&first.name).and_then(variable);
    let is_unpicked = home.is_some() && picked.is_none();
    let may_search = named.is_none() && (is_unpicked || group.iter().any(is_pinned));
    if found.iter().all(Result::is_ok) || !may_search {
        return found;
    }
    let all_in = |home: &PathBuf| {
        let one = |it: &&Requirement| admit(in_home(home, &it.name, &it.probe)?, it, true);
        group.iter().map(one).collect::<Result<Vec<_>, _>>().ok()
    };
    match installed::homes(&first.name).iter().find_map(all_in) {
        Some(chosen) => chosen.into_iter().map(Ok).collect(),
        None => found,
    }
}

/// Another program of the JDK in `home`.
fn beside(home: Option<&Path>, required: &Requirement) -> Result<Tool, Lacking> {
    let (name, probe) = (&required.name, &required.probe);
    match (find(name, probe), home) {
        (Ok(tool), Some(home)) if is_same_home(home, tool.home.as_ref()) => Ok(tool),
        (_, Some(home)) if probe.command.is_none() => Ok(in_home(home, name, probe)?),
        (Ok(tool), Some(home)) => Err(Lacking::OtherJdk(tool.path, home.display().to_string())),
        (found, _) => Ok(found?),
    }
}

fn admit(tool: Tool, required: &Requirement, was_sought: bool) -> Found {
    match &required.range {
        Some(range) if !range.admits(&tool.version) => Err(Lacking::Version(tool)),
        range => Ok(Choice {
            needs_path: was_sought || is_off_path(&tool),
            range: range.clone(),
            tool,
        }),
    }
}

/// For a Maven or a Gradle that a home variable or `command` named. The JDK is always put first.
fn is_off_path(tool: &Tool) -> bool {
    let program = Path::new(&tool.path).file_name().unwrap_or_default();
    let on_path = || which::which(program).ok()?.canonicalize().ok();
    home_variable(&tool.name).is_some_and(|variable| variable != "JAVA_HOME")
        && on_path() != Path::new(&tool.path).canonicalize().ok()
}
