//! Lets a lane count for each commit that has the very tree that it ran on, as a squash has.

use crate::bundle::lane::Lane;
use crate::git::commits::trees;
use std::collections::{HashMap, HashSet};

/// With no `commits`, it uses the lanes' own. A failure counts for the other commit just as a pass
/// does.
pub fn link(lanes: &mut [Lane], commits: &[String]) {
    let clean = lanes
        .iter()
        .flat_map(|lane| &lane.facts)
        .filter(|facts| !facts.is_dirty());
    let recorded = clean.filter_map(|facts| {
        Some((
            facts.begin.commit.as_ref()?.sha.clone(),
            facts.begin.tree.clone(),
        ))
    });
    let recorded: Vec<(String, Option<String>)> = recorded.collect();
    let ran_on = Vec::from_iter(recorded.iter().map(|(sha, _)| sha.clone()));
    let mut tree_of = trees(ran_on.iter().chain(commits).map(String::as_str));
    // Prefer git's answer. The recorded tree serves for a commit that no clone has, such as a pull
    // request's merge.
    for (sha, tree) in recorded {
        if let Some(tree) = tree {
            tree_of.entry(sha).or_insert(tree);
        }
    }
    let mut by_tree: HashMap<&String, Vec<String>> = HashMap::new();
    let (asked, mut seen) = (
        if commits.is_empty() { &ran_on } else { commits },
        HashSet::new(),
    );
    for sha in asked.iter().filter(|sha| seen.insert(*sha)) {
        // An abbreviated hash that git does not know stands for the commit of a lane.
        let recorded = || ran_on.iter().find(|own| own.starts_with(sha));
        if let Some(tree) = tree_of.get(sha).or_else(|| tree_of.get(recorded()?)) {
            by_tree.entry(tree).or_default().push(sha.clone());
        }
    }
    for facts in lanes.iter_mut().flat_map(|lane| &mut lane.facts) {
        let commit = facts.begin.commit.as_ref().filter(|commit| !commit.dirty);
        let same = commit.and_then(|commit| by_tree.get(tree_of.get(&commit.sha)?));
        facts.stands_for = same.cloned().unwrap_or_default();
    }
}
