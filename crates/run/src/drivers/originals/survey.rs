//! What an original looked like, to tell afterwards what has changed in it.

use super::Original;
use crate::drivers::disk::CancelFlag;
use crate::drivers::walk::{WalkEntry, walk};
use crate::journal::replies::file::Guard;
use crate::journal::sha256_hex;
use crate::own_output::OutputFiles;
use crate::suite::actions::files::LinkHandling;
use crate::suite::user_files::is_litter;
use std::collections::{BTreeSet, HashMap};
use std::fs::Permissions;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

/// What an editor's `git status` or `git fetch`, or `proofmark store`, rewrites in a repository.
/// What the index says is compared in another way.
const VOLATILE: [&str; 8] = [
    "objects",
    "logs",
    "index",
    "FETCH_HEAD",
    "refs/remotes",
    "refs/proofmark",
    "fsmonitor--daemon",
    "lfs/tmp",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(super) enum Change {
    #[error("was made")]
    Made,
    #[error("was removed")]
    Removed,
    #[error("was written")]
    Written,
    #[error("got another mode")]
    Mode,
}

#[derive(PartialEq)]
enum Content {
    Folder,
    File(u64, Option<SystemTime>),
    /// The digest of an index's entries.
    Staged(Option<String>),
}

type Entries = HashMap<PathBuf, (Content, Option<Permissions>)>;

pub(super) struct Survey {
    original: Original,
    guard: Guard,
    before: Entries,
}

impl Survey {
    pub fn of(original: Original, guard: Guard, cancel: &CancelFlag) -> io::Result<Self> {
        let mut survey = Self {
            original,
            guard,
            before: Entries::new(),
        };
        survey.before = survey.look(cancel)?;
        Ok(survey)
    }

    pub fn changes(mut self, cancel: &CancelFlag) -> io::Result<Vec<(PathBuf, Change)>> {
        let mut changes = Vec::new();
        for (path, (content, mode)) in self.look(cancel)? {
            let change = match self.before.remove(&path) {
                None => Some(Change::Made),
                Some((old, _)) if old != content => Some(Change::Written),
                Some((_, old)) => (old != mode).then_some(Change::Mode),
            };
            changes.extend(change.map(|change| (path, change)));
        }
        changes.extend(self.before.into_keys().map(|path| (path, Change::Removed)));
        // Landlock lets a mode be changed, and nothing else: the rest was the user's own doing.
        changes.retain(|(_, change)| self.guard == Guard::Comparison || *change == Change::Mode);
        let output = OutputFiles::find();
        changes.retain(|(path, _)| !output.contains(path));
        Ok(changes)
    }

    fn look(&self, cancel: &CancelFlag) -> io::Result<Entries> {
        let mut entries = Entries::new();
        let repositories = &self.original.repositories;
        let stores = BTreeSet::from_iter(repositories.iter().map(|one| &one.shared));
        let is_left_out = |entry: &walkdir::DirEntry| {
            let path = entry.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_volatile = || {
                name.ends_with(".lock")
                    || name.starts_with("sharedindex.")
                    || VOLATILE.iter().any(|own| path.ends_with(own))
            };
            is_litter(&name)
                || name == "proofmark-runs"
                || self.original.ours.contains(path)
                || is_volatile() && stores.iter().any(|store| path.starts_with(store))
        };
        for root in self.original.places.iter().chain(stores.iter().copied()) {
            if entries.contains_key(root) {
                continue;
            }
            for entry in walk(root, LinkHandling::Keep, cancel, is_left_out) {
                cancel.check()?;
                // What cannot be read on both occasions has not been seen to change.
                let Ok(WalkEntry { path, metadata }) = entry else {
                    continue;
                };
                let content = match metadata.is_dir() {
                    true => Content::Folder,
                    false => Content::File(metadata.len(), metadata.modified().ok()),
                };
                entries.insert(path, (content, Some(metadata.permissions())));
            }
        }
        // Under Landlock only modes are compared, so reading each index would be wasted.
        for repository in (repositories.iter()).filter(|_| self.guard == Guard::Comparison) {
            let staged = Content::Staged(repository.staged().ok().map(sha256_hex));
            entries.insert(repository.own.join("index"), (staged, None));
        }
        Ok(entries)
    }
}
