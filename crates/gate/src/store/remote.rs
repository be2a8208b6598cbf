//! The entries here and at a remote, and fetching them. One that is here already is never replaced.

use super::error::StoreError;
use super::names::{self, ROOT, StoreEntry, StoreQuery};
use crate::git::refs::{self, Refs};

pub(super) fn here() -> Result<Refs, StoreError> {
    Ok(refs::local(&StoreQuery::All.patterns())?)
}

pub(super) fn there(remote: &str) -> Result<Refs, StoreError> {
    refs::remote(remote, &format!("{ROOT}/*")).map_err(StoreError::of_remote("reach", remote))
}

/// Makes the refs that are lacking. Another process in this clone may be making them too.
pub(super) fn keep(wanted: &Refs) -> Result<(), StoreError> {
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
pub struct Fetched {
    pub new: Vec<StoreEntry>,
    /// How many were here already.
    pub known: usize,
    /// The remote has other files under their names. Ours stay.
    pub clashes: Vec<StoreEntry>,
    /// Refs below the store's prefix that we did not make.
    pub foreign: Vec<String>,
}

pub fn fetch(remote: &str, wanted: StoreQuery<'_>) -> Result<Fetched, StoreError> {
    let here = here()?;
    let (entries, foreign) = StoreEntry::of(&there(remote)?);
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
