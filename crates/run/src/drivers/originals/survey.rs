//! What an original looked like, to tell afterwards what has changed in it.

use super::Original;
use crate::drivers::disk::Patience;
use crate::journal::replies::file::Guard;
use crate::journal::sha256_hex;
use crate::own_output::is_own_output;
use crate::suite::user_files::is_litter;
use std::collections::{BTreeSet, HashMap};
use std::fs::Permissions;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What an editor's `git status` or `git fetch`, or `proofmark store`, rewrites in a repository.
/// What the index says is compared in another way.
const RESTLESS: [&str; 8] = [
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
    ours: BTreeSet<PathBuf>,
    before: Entries,
}

impl Survey {
    pub fn of(
        original: Original,
        guard: Guard,
        ours: BTreeSet<PathBuf>,
        patience: &Patience,
    ) -> io::Result<Self> {
        let mut survey = Self {
            original,
            guard,
            ours,
            before: Entries::new(),
        };
        survey.before = survey.look(patience)?;
        Ok(survey)
    }

    pub fn changes(mut self, patience: &Patience) -> io::Result<Vec<(PathBuf, Change)>> {
        let mut changes = Vec::new();
        for (path, (content, mode)) in self.look(patience)? {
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
        changes.retain(|(path, _)| !is_own_output(path));
        Ok(changes)
    }

    fn look(&self, patience: &Patience) -> io::Result<Entries> {
        let mut entries = Entries::new();
        let repositories = &self.original.repositories;
        let stores = BTreeSet::from_iter(repositories.iter().map(|one| &one.shared));
        let is_left_out = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_restless = || {
                name.ends_with(".lock")
                    || name.starts_with("sharedindex.")
                    || RESTLESS.iter().any(|own| path.ends_with(own))
            };
            is_litter(&name)
                || name == "proofmark-runs"
                || self.ours.contains(path)
                || is_restless() && stores.iter().any(|store| path.starts_with(store))
        };
        for root in self.original.places.iter().chain(stores.iter().copied()) {
            if entries.contains_key(root) {
                continue;
            }
            let walk = walkdir::WalkDir::new(root).into_iter();
            // What cannot be read on both occasions has not been seen to change.
            for entry in walk
                .filter_entry(|entry| !is_left_out(entry.path()))
                .flatten()
            {
                patience.check()?;
                let Ok(metadata) = entry.path().symlink_metadata() else {
                    continue;
                };
                let content = match metadata.is_dir() {
                    true => Content::Folder,
                    false => Content::File(metadata.len(), metadata.modified().ok()),
                };
                entries.insert(entry.into_path(), (content, Some(metadata.permissions())));
            }
        }
        for repository in repositories {
            let staged = Content::Staged(repository.staged().ok().map(sha256_hex));
            entries.insert(repository.own.join("index"), (staged, None));
        }
        Ok(entries)
    }
}
