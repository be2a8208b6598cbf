//! Reads the entries that this repository has.

use super::error::StoreError;
use super::names::{StoreEntry, StoreQuery};
use super::packing;
use crate::bundle::folder::{Flaw, Folder};
use crate::git::objects::Reader;
use crate::git::refs;
use crate::search::Search;
use crate::temp_folder::TempFolder;
use crate::unpack::{UnpackBudget, Unpacker};
use std::path::Path;

pub struct Store {
    pub entries: Vec<StoreEntry>,
    git: Option<Reader>,
}

impl Store {
    pub fn open(wanted: StoreQuery<'_>) -> Result<Self, StoreError> {
        // Git's reader starts while the refs are listed.
        let git = Reader::start().ok();
        let (entries, _) = StoreEntry::of(&refs::local(&wanted.patterns())?);
        let entries = wanted.among(entries);
        Ok(Self { entries, git })
    }

    /// Objects that this repository has, whether or not a ref leads to them.
    pub(super) fn of(entries: Vec<StoreEntry>) -> Self {
        Self { entries, git: None }
    }

    /// Adds every entry to a search. One that cannot be read is a problem, since it may hide a failure.
    pub fn search(&mut self, search: &mut Search) {
        for entry in &self.entries {
            let (lanes, runs) = (search.lanes.len(), search.runs.len());
            let problems = search.problems.len();
            search.unpack(entry.shown().as_ref(), true, |to| {
                unpack(&mut self.git, &entry.object, to)
            });
            let found = (search.lanes.len(), search.runs.len(), search.problems.len());
            if found == (lanes, runs, problems) && !entry.is_exception() {
                search
                    .problems
                    .push(format!("{} holds no run", entry.shown()));
            }
        }
    }

    /// Writes each entry into a new folder below `out`, named by its id. Gives what went wrong.
    pub fn write_to(&mut self, out: &Path) -> Vec<String> {
        let mut problems = Vec::new();
        for entry in &self.entries {
            let dir = out.join(&entry.id);
            let made = std::fs::create_dir_all(out).and_then(|()| std::fs::create_dir(&dir));
            let made = made.map_err(|error| {
                Flaw::Unpacking(format!("it to {}", dir.display()), error.to_string())
            });
            let written = made.and_then(|()| {
                let (marker, text) = crate::git::RUN_MARKER;
                let mut allowance = UnpackBudget::default();
                let mut to = Unpacker::new(dir, &mut allowance);
                to.file(marker, text.len() as u64, &mut text.as_bytes())?;
                unpack(&mut self.git, &entry.object, &mut to)
            });
            problems.extend(
                written
                    .err()
                    .map(|flaw| format!("{}: {flaw}", entry.shown())),
            );
        }
        problems
    }
}

fn unpack(git: &mut Option<Reader>, object: &str, to: &mut Unpacker<'_>) -> Result<(), Flaw> {
    let started = git.take().map_or_else(Reader::start, Ok);
    let mut reader = started.map_err(|error| Flaw::unreadable("it", error))?;
    packing::unpack(&mut reader, object, to)?;
    *git = Some(reader);
    Ok(())
}

/// Whether two objects hold the same files. Two releases may pack one run in two ways.
pub(super) fn are_alike(one: &str, other: &str) -> bool {
    let digests = |object| {
        let temp = TempFolder::create("proofmark-unpacked-").ok()?;
        let mut allowance = UnpackBudget::default();
        unpack(
            &mut None,
            object,
            &mut Unpacker::new(temp.path().to_owned(), &mut allowance),
        )
        .ok()?;
        let mut folder = Folder::list(temp.path()).ok()?;
        let names = Vec::from_iter(folder.all_names().map(str::to_owned)).into_iter();
        let digests = names.map(|name| Some((folder.digest(&name).ok()?.to_owned(), name)));
        digests.collect::<Option<Vec<_>>>()
    };
    one == other || digests(one).is_some_and(|own| digests(other) == Some(own))
}
