//! Says when a tool's home variable and PATH lead to different versions, and which one counts.

use super::choice::choose;
use super::probe::{home_variable, in_home, on_path};
use crate::drivers::host;
use crate::suite::plan::Requirement;
use crate::suite::probe::{JDK_PROGRAMS, Probe};
use std::collections::{BTreeMap, BTreeSet};

/// The warning when no suite is at hand, as in `doctor`.
pub fn disagreement(name: &str) -> Option<String> {
    let (facts, variable) = (facts(name)?, home_variable(name)?);
    Some(format!(
        "{facts}; a lane looks in {variable} first, then for a version that its suite pins"
    ))
}

/// The same warning, with the versions that lanes with these requirements will use.
pub fn disagreement_for(name: &str, lanes: &[&[Requirement]]) -> Option<String> {
    let facts = facts(name)?;
    // Most lanes ask the same, and each choice may start programs.
    let asked = lanes.iter().map(|requires| deciding(name, requires));
    let asked = BTreeMap::from_iter(asked.map(|group| (format!("{group:?}"), group)));
    let chosen = asked.values().filter_map(|group| {
        let tool = choose(group).into_iter().next()?.ok()?.tool;
        Some(format!("{} at {}", tool.version, tool.home))
    });
    Some(match Vec::from_iter(BTreeSet::from_iter(chosen)) {
        chosen if chosen.is_empty() => facts,
        chosen => format!("{facts}; this run takes {}", chosen.join(" and ")),
    })
}

/// The requirements that decide on this tool. A build with none takes any version.
fn deciding(name: &str, requires: &[Requirement]) -> Vec<Requirement> {
    let is_jdk = |name: &str| JDK_PROGRAMS.contains(&name);
    let decides = |own: &&Requirement| own.name == name || is_jdk(&own.name) && is_jdk(name);
    let mut group = Vec::from_iter(requires.iter().filter(decides).cloned());
    if group.is_empty() {
        group.push(Requirement {
            name: name.to_owned(),
            range: None,
            probe: Probe::default(),
            optional: true,
        });
    }
    group
}

fn facts(name: &str) -> Option<String> {
    let variable = home_variable(name)?;
    let home = host::variable(variable)?;
    let on_path = on_path(name)?;
    let (version, path) = (&on_path.version, &on_path.path);
    let said = format!("{variable} is {}", home.display());
    match in_home(home.as_ref(), name, &Probe::default()) {
        Ok(own) if own.version == *version => None,
        Ok(own) => Some(format!(
            "{said}, with {name} {}, but PATH has {version} at {path}",
            own.version
        )),
        Err(_) => Some(format!(
            "{said}, which has no {name} that works; PATH has {version} at {path}"
        )),
    }
}
