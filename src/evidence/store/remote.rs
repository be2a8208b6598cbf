//! Pushes and fetches entries. An entry that is here or there already is never replaced.

use super::error::StoreError;
use super::names::{self, Entry, ROOT, Wanted};
use crate::drivers::git::refs::{self, Refs};

/// Marks, in this clone alone, the entries that a push could not send.
const UNSENT: &str = "refs/proofmark/unsent";

pub(super) fn here() -> Result<Refs, StoreError> {
    Ok(refs::local(&Wanted::All.patterns())?)
}

pub(super) fn there(remote: &str) -> Result<Refs, StoreError> {
    refs::remote(remote, &format!("{ROOT}/*")).map_err(StoreError::of_remote("reach", remote))
}

/// Makes the refs that are lacking. Another process in this clone may be making them too.
fn keep(wanted: &Refs) -> Result<(), StoreError> {
    if refs::create(wanted).is_ok() {
        return Ok(());
    }
    for (name, object) in wanted {
        let own = Refs::from([(name.clone(), object.clone())]);
        if let Err(cause) = refs::create(&own)
            && refs::local(std::slice::from_ref(name))? != own
        {
            return Err(cause.into());
        }
    }
    Ok(())
}

#[derive(Default)]
pub struct Pushed {
    /// The remote has them now, or had them already.
    pub stored: Vec<Entry>,
    /// Their names are taken by other files, which stay.
    pub clashes: Vec<Entry>,
    /// Why the others are in this repository alone.
    pub failure: Option<StoreError>,
}

pub fn push(remote: &str, entries: Vec<Entry>) -> Result<Pushed, StoreError> {
    let (here, mut pushed) = (here()?, Pushed::default());
    let (mut taken, mut offered) = (here.clone(), Vec::<Entry>::new());
    for entry in entries {
        match *taken
            .entry(entry.name())
            .or_insert_with(|| entry.object.clone())
            == entry.object
        {
            true => offered.extend((!offered.contains(&entry)).then_some(entry)),
            false => pushed.clashes.push(entry),
        }
    }
    // A failure that could not be pushed must not be left behind by a later pass that can.
    let marks = refs::local(&[UNSENT.to_owned()])?;
    let mark = |entry: &Entry| (entry.name().replacen(ROOT, UNSENT, 1), entry.object.clone());
    let is_waiting = |entry: &Entry| marks.contains_key(&mark(entry).0) && !offered.contains(entry);
    offered.extend(Vec::from_iter(
        Entry::of(&here).0.into_iter().filter(is_waiting),
    ));
    // Git moves no ref to a commit without parents unless it is forced to.
    let outcome = refs::push(remote, &names::refs(&offered));
    // After a refusal, what the remote has tells a clash from a job that pushed the same run.
    let there = match outcome {
        Ok(()) => names::refs(&offered),
        Err(_) => there(remote).unwrap_or_default(),
    };
    let mut unsent = Vec::new();
    for entry in offered {
        match there.get(&entry.name()) {
            Some(object) if *object == entry.object => pushed.stored.push(entry),
            Some(_) => pushed.clashes.push(entry),
            None => unsent.push(entry),
        }
    }
    let mut new = names::refs(pushed.stored.iter().chain(&unsent));
    new.retain(|name, _| !here.contains_key(name));
    new.extend(unsent.iter().map(mark));
    keep(&new)?;
    let settled = pushed.stored.iter().chain(&pushed.clashes).map(mark);
    // A mark that stays only has the entry offered once more.
    let _ = refs::delete(
        &settled
            .filter(|(name, _)| marks.contains_key(name))
            .collect(),
    );
    let failure = outcome.err().filter(|_| !unsent.is_empty());
    pushed.failure = failure.map(StoreError::of_remote("push to", remote));
    Ok(pushed)
}

#[derive(Default)]
pub struct Fetched {
    pub new: Vec<Entry>,
    /// How many were here already.
    pub known: usize,
    /// The remote has other files under their names. Ours stay.
    pub clashes: Vec<Entry>,
    /// Refs in the store's place that are no entries.
    pub foreign: Vec<String>,
}

pub fn fetch(remote: &str, wanted: Wanted<'_>) -> Result<Fetched, StoreError> {
    let here = here()?;
    let (entries, foreign) = Entry::of(&there(remote)?);
    let mut fetched = Fetched {
        foreign,
        ..Fetched::default()
    };
    for entry in wanted.among(entries) {
        match here.get(&entry.name()) {
            None => fetched.new.push(entry),
            Some(object) if *object == entry.object => fetched.known += 1,
            Some(_) => fetched.clashes.push(entry),
        }
    }
    let new = names::refs(&fetched.new);
    refs::fetch(remote, &new).map_err(StoreError::of_remote("fetch from", remote))?;
    keep(&new)?;
    Ok(fetched)
}
