//! Deletes entries, here and at the remote. All that is of one tree goes together, so that pruning
//! cannot take a failure away and leave the pass beside it.

use super::error::StoreError;
use super::names::{StoreEntry, StoreQuery};
use super::remote::{here, there};
use super::unsent;
use crate::git::commits::trees;
use crate::git::refs::{self, Refs};
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy)]
pub enum PruneChoice<'a> {
    Commits(&'a [String]),
    /// The commits that have had no run for this long, unless they are tagged.
    OlderThan(Duration),
}

pub struct Pruning {
    pub entries: Vec<StoreEntry>,
    here: Refs,
    there: Refs,
}

/// The commits that tags here and at the remote lead to.
fn tagged(remote: &str) -> Result<Vec<String>, StoreError> {
    let there =
        refs::remote(remote, "refs/tags/*").map_err(StoreError::of_remote("reach", remote))?;
    let known = trees(there.values().map(String::as_str));
    if let Some((name, _)) = there
        .iter()
        .find(|(_, object)| !known.contains_key(*object))
    {
        return Err(StoreError::UnknownTag(
            name.trim_start_matches("refs/tags/")
                .trim_end_matches("^{}")
                .to_owned(),
        ));
    }
    let here = crate::git::ask(&["rev-list", "--no-walk", "--tags"])?;
    Ok(there
        .into_values()
        .chain(here.lines().map(str::to_owned))
        .collect())
}

impl Pruning {
    pub fn plan(
        remote: &str,
        choice: PruneChoice<'_>,
        now: SystemTime,
    ) -> Result<Self, StoreError> {
        let (here, there) = (here()?, there(remote)?);
        let (mut entries, _) =
            StoreEntry::of(&here.clone().into_iter().chain(there.clone()).collect());
        match choice {
            PruneChoice::Commits(commits) => entries = StoreQuery::Trees(commits).among(entries),
            PruneChoice::OlderThan(age) => {
                let is_old = |time| {
                    now.duration_since(UNIX_EPOCH + Duration::from_secs(time))
                        .is_ok_and(|own| own > age)
                };
                let runs = entries.iter().filter(|entry| !entry.is_exception());
                let recent = runs.filter(|entry| !entry.time().is_some_and(is_old));
                let mut kept = tagged(remote)?;
                kept.extend(recent.map(|entry| entry.commit.clone()));
                let kept = StoreQuery::Trees(&kept).among(entries.clone());
                let kept: HashSet<String> = kept.iter().map(StoreEntry::name).collect();
                entries.retain(|entry| !kept.contains(&entry.name()));
            }
        }
        Ok(Self {
            entries,
            here,
            there,
        })
    }

    pub fn carry_out(mut self, remote: &str) -> Result<(), StoreError> {
        let names: HashSet<String> = self.entries.iter().map(StoreEntry::name).collect();
        let mut groups: BTreeMap<&String, Vec<String>> = BTreeMap::new();
        for entry in self
            .entries
            .iter()
            .filter(|entry| self.there.contains_key(&entry.name()))
        {
            let group = entry.tree.as_ref().unwrap_or(&entry.commit);
            groups.entry(group).or_default().push(entry.name());
        }
        refs::delete_at(remote, groups.into_values())
            .map_err(StoreError::of_remote("push to", remote))?;
        self.here.retain(|name, _| names.contains(name));
        let marks = unsent::marks()?.into_iter();
        self.here
            .extend(marks.filter(|(mark, _)| names.contains(&unsent::marked(mark))));
        Ok(refs::delete(&self.here)?)
    }
}
