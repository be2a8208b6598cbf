//! Pushes entries. An existing entry is never replaced, and a refused one does not stop the others.

use super::error::StoreError;
use super::names::{self, StoreEntry};
use super::reading::are_alike;
use super::remote::{here, keep, there};
use super::stand_in;
use super::unsent::{self, RemoteMarks};
use super::writing::PendingEntry;
use crate::git::NoAnswer;
use crate::git::refs::{self, Refs};
use crate::temp_folder::stop_if_abandoned;
use std::collections::HashSet;

#[derive(Default)]
pub struct Pushed {
    /// The remote has them now, or had them already.
    pub stored: Vec<StoreEntry>,
    /// Their names are taken by other files, which stay.
    pub clashes: Vec<StoreEntry>,
    /// They are in this repository alone.
    pub unsent: Vec<StoreEntry>,
    /// The stand-ins that the remote took for the failed lanes of `unsent`.
    pub stand_ins: Vec<StoreEntry>,
    /// The stand-ins that it took for this clone's other failures of the same commit or tree.
    pub told: Vec<StoreEntry>,
    /// Why `unsent` was not sent.
    pub cause: Option<StoreError>,
    /// Whether the push counts as failed. It does not if all of `unsent` is left over from earlier
    /// pushes, and the remote knows of their failures.
    pub has_failed: bool,
}

struct Push<'a> {
    remote: &'a str,
    pushed: Pushed,
    cause: Option<NoAnswer>,
    is_unreachable: bool,
}

impl Push<'_> {
    /// Pushes the entries, and returns the refs that the remote then has under their names.
    fn offer(&mut self, entries: &[StoreEntry]) -> Refs {
        let all = names::refs(entries);
        if self.is_unreachable {
            return Refs::new();
        }
        // Git moves no ref to a commit without parents unless it is forced to.
        let Err(cause) = refs::push(self.remote, &all) else {
            return all;
        };
        self.cause = Some(cause);
        // After a refusal, the remote's refs show whether the name clashed or another job pushed the
        // same run.
        let Ok(mut there) = there(self.remote) else {
            self.is_unreachable = true;
            return Refs::new();
        };
        // A remote refuses a whole push if one run in it is too large, so try each run alone.
        for entry in entries.iter().filter(|_| entries.len() > 1) {
            let own = names::refs([entry]);
            match (!there.contains_key(&entry.name())).then(|| refs::push(self.remote, &own)) {
                Some(Ok(())) => there.extend(own),
                Some(Err(cause)) => self.cause = Some(cause),
                None => {}
            }
        }
        there
    }

    /// Gives whether none of them is left unsent.
    fn send(&mut self, entries: Vec<StoreEntry>) -> bool {
        let (there, unsent) = (self.offer(&entries), self.pushed.unsent.len());
        for entry in entries {
            let Some(object) = there.get(&entry.name()).cloned() else {
                self.pushed.unsent.push(entry);
                continue;
            };
            let theirs = StoreEntry {
                object,
                ..entry.clone()
            };
            let is_alike = || {
                refs::fetch(self.remote, &names::refs([&theirs])).is_ok()
                    && are_alike(&entry.object, &theirs.object)
            };
            match theirs == entry || is_alike() {
                true => self.pushed.stored.push(theirs),
                false => self.pushed.clashes.push(entry),
            }
        }
        self.pushed.unsent.len() == unsent
    }

    /// Sends a stand-in for each failure in `others` that the remote lacks, since the whole runs were
    /// meant for another remote. The stand-ins are not kept here, where they would count twice.
    fn send_failures_among(&mut self, mut others: Vec<StoreEntry>) -> Result<(), StoreError> {
        if others.is_empty() {
            return Ok(());
        }
        // If it cannot be reached, the push will say so.
        let known = there(self.remote).unwrap_or_default();
        let own = names::refs(&others);
        let is_covered = |run: String| known.contains_key(&run) || own.contains_key(&run);
        others.retain(|entry| {
            !known.contains_key(&entry.name()) && !entry.whole_run().is_some_and(is_covered)
        });
        let mut stand_ins = stand_in::for_failures_of(others)
            .map_err(|cause| StoreError::EarlierFailures(cause.to_string()))?;
        stand_ins.retain(|entry| !known.contains_key(&entry.name()));
        let (there, count) = (self.offer(&stand_ins), stand_ins.len());
        stand_ins.retain(|entry| there.contains_key(&entry.name()));
        // If a failure could not be sent, send no pass either.
        self.is_unreachable |= stand_ins.len() < count;
        self.pushed.told = stand_ins;
        Ok(())
    }

    /// Gives whether the remote now knows of each failure in the runs that it lacks.
    fn send_stand_ins(&mut self) -> bool {
        if self.is_unreachable || self.pushed.unsent.is_empty() {
            return self.pushed.unsent.is_empty();
        }
        let Ok(mut stand_ins) = stand_in::for_failures_of(self.pushed.unsent.clone()) else {
            return false;
        };
        let (there, count) = (self.offer(&stand_ins), stand_ins.len());
        stand_ins.retain(|entry| there.contains_key(&entry.name()));
        self.pushed.stand_ins = stand_ins;
        self.pushed.stand_ins.len() == count
    }
}

/// The other local runs with the commit or the tree of a run in `going`.
fn beside(going: &[&StoreEntry], here: &Refs) -> Vec<StoreEntry> {
    let runs = || going.iter().filter(|entry| !entry.is_exception());
    let commits = HashSet::<_>::from_iter(runs().map(|entry| &entry.commit));
    let trees = HashSet::<_>::from_iter(runs().flat_map(|entry| &entry.tree));
    let going = names::refs(going.iter().copied());
    let mut others = StoreEntry::of(here).0;
    others.retain(|entry| {
        (commits.contains(&entry.commit) || entry.tree.iter().any(|tree| trees.contains(tree)))
            && !entry.is_exception()
            && !going.contains_key(&entry.name())
            && !entry
                .whole_run()
                .is_some_and(|run| going.contains_key(&run))
    });
    others
}

pub fn push(remote: &str, offers: Vec<PendingEntry>) -> Result<Pushed, StoreError> {
    let (here, mut marks, remote_marks) = (here()?, unsent::marks()?, RemoteMarks::of(remote)?);
    let mut sending = Push {
        remote,
        pushed: Pushed::default(),
        cause: None,
        is_unreachable: false,
    };
    let (mut taken, mut named) = (here.clone(), HashSet::new());
    let (mut given, mut new_failures) = (Vec::new(), Vec::new());
    for PendingEntry {
        mut entry,
        has_failure,
    } in offers
    {
        let first = taken
            .entry(entry.name())
            .or_insert_with(|| entry.object.clone());
        if !are_alike(first, &entry.object) {
            sending.pushed.clashes.push(entry);
        } else if named.insert(entry.name()) {
            entry.object.clone_from(first);
            new_failures
                .extend((has_failure && !here.contains_key(&entry.name())).then(|| entry.clone()));
            given.push(entry);
        }
    }
    // Retry what earlier pushes left unsent, so that a later pass does not arrive without an earlier
    // failure.
    let owed: HashSet<String> = marks.keys().map(|mark| unsent::marked(mark)).collect();
    let mut waiting = StoreEntry::of(&here).0;
    waiting.retain(|entry| owed.contains(&entry.name()) && !named.contains(&entry.name()));
    // An interrupt removes unpacked files, so entries that were made meanwhile may be incomplete.
    stop_if_abandoned();
    // Mark each failure as unsent before the push, which may hang until it is killed.
    let (mut early, early_marks) = (
        names::refs(&new_failures),
        Refs::from_iter(new_failures.iter().map(|entry| remote_marks.mark(entry))),
    );
    keep(
        &early
            .clone()
            .into_iter()
            .chain(early_marks.clone())
            .collect(),
    )?;
    marks.extend(early_marks);

    sending.send_failures_among(beside(&Vec::from_iter(waiting.iter().chain(&given)), &here))?;
    let has_own = !given.is_empty();
    let (sent_waiting, sent_given) = (sending.send(waiting), sending.send(given));
    let knows_failures = sending.send_stand_ins();
    let Push {
        mut pushed, cause, ..
    } = sending;
    pushed.has_failed = !(sent_given && knows_failures && (has_own || sent_waiting));
    pushed.cause = cause
        .filter(|_| !pushed.unsent.is_empty())
        .map(StoreError::of_remote("push to", remote));

    let mut kept = names::refs(
        pushed
            .stored
            .iter()
            .chain(&pushed.unsent)
            .chain(&pushed.stand_ins),
    );
    let withdrawn = early.extract_if(.., |name, object| kept.get(name) != Some(object));
    refs::delete(&withdrawn.collect())?;
    kept.retain(|name, _| !here.contains_key(name) && !early.contains_key(name));
    // Only this push's own entries are marked for this remote.
    let own = pushed
        .unsent
        .iter()
        .filter(|entry| named.contains(&entry.name()));
    kept.extend(
        own.map(|entry| remote_marks.mark(entry))
            .filter(|(name, _)| !marks.contains_key(name)),
    );
    keep(&kept)?;
    let settled = pushed
        .stored
        .iter()
        .chain(&pushed.clashes)
        .flat_map(|entry| remote_marks.settled_by(entry));
    // If a mark cannot be deleted, its entry is merely pushed again.
    let _ = refs::delete(
        &settled
            .filter_map(|name| marks.remove_entry(&name))
            .collect(),
    );
    Ok(pushed)
}
