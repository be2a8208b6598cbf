//! The one way in which drivers read a folder and all that is below it.

use super::disk::CancelFlag;
use crate::journal::Fault;
use crate::suite::actions::files::LinkHandling;
use crate::suite::user_files::walk_cause;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct WalkEntry {
    pub path: PathBuf,
    /// For a link that is followed, that of its target.
    pub metadata: Metadata,
}

impl WalkEntry {
    /// Its path from `root`; empty for `root` itself.
    pub fn below(&self, root: &Path) -> &Path {
        self.path.strip_prefix(root).unwrap_or(&self.path)
    }
}

pub struct WalkError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl WalkError {
    pub fn new(root: &Path, error: walkdir::Error) -> Self {
        let path = error.path().unwrap_or(root).to_owned();
        let cause = walk_cause(error);
        Self { path, cause }
    }
}

impl From<WalkError> for Fault {
    fn from(error: WalkError) -> Self {
        Self::io("read", &error.path, error.cause)
    }
}

/// `root` and all below it, sorted by name, each folder before its contents. What `skips` is true of
/// is left out with its contents. A `root` that is a link is always followed, if it leads anywhere.
pub fn walk(
    root: &Path,
    links: LinkHandling,
    cancel: &CancelFlag,
    skips: impl Fn(&DirEntry) -> bool,
) -> impl Iterator<Item = Result<WalkEntry, WalkError>> {
    let root_exists = root.exists();
    let entries = WalkDir::new(root)
        .follow_links(links == LinkHandling::Follow)
        .follow_root_links(root_exists)
        .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    let entries = entries.into_iter().filter_entry(move |entry| !skips(entry));
    entries.map(move |entry| {
        let entry = entry.map_err(|error| WalkError::new(root, error))?;
        let is_followed = links == LinkHandling::Follow || entry.depth() == 0 && root_exists;
        let path = entry.into_path();
        let metadata = match is_followed {
            true => fs::metadata(&path),
            false => fs::symlink_metadata(&path),
        };
        match cancel.check().and(metadata) {
            Ok(metadata) => Ok(WalkEntry { path, metadata }),
            Err(cause) => Err(WalkError { path, cause }),
        }
    })
}
