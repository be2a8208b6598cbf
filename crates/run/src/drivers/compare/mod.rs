//! The `compare` action: which files differ between two folders.

mod archives;
mod explain;

use super::disk::Patience;
use super::snapshot::key;
use super::{Drivers, Perform, Terms, file_error as error};
use crate::journal::Fault;
use crate::journal::redact::Redactor;
use crate::journal::replies::Figure;
use crate::journal::replies::file::Compared;
use crate::suite::actions::files::looks_like_a_pattern;
use crate::suite::actions::trees::{Compare, CompareAction, Inner, SLOWEST};
use crate::threads;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// How many files get words of their own.
const EXPLAINED: usize = 10;
const CHUNK: u64 = 256 << 10;

/// The files and links of a folder, by their paths from there.
type Listing = HashMap<OsString, Metadata>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Disparity {
    Bytes,
    Mode,
    Time,
    Added,
    Removed,
}

impl Perform for CompareAction {
    async fn perform(
        drivers: &Drivers,
        request: Compare,
        terms: Terms<'_>,
    ) -> Result<Compared, Fault> {
        let host = &drivers.host;
        let comparison = Comparison {
            roots: [&request.expected, &request.actual].map(|root| host.path(&**root)),
            request,
            redactor: host.redactor.borrow().clone(),
            wants_slowest: terms.read.names(SLOWEST),
        };
        host.disk
            .work(move |patience| comparison.make(patience))
            .await
    }
}

struct Comparison {
    /// The expected folder, then the actual one.
    roots: [PathBuf; 2],
    request: Compare,
    redactor: Redactor,
    wants_slowest: bool,
}

fn name(path: &OsStr) -> String {
    key(Path::new(""), Path::new(path))
}

impl Comparison {
    fn make(&self, patience: &Patience) -> Result<Compared, Fault> {
        let [first, second] = &self.roots;
        if let Some(root) = self.roots.iter().find(|root| !root.is_dir()) {
            let root = root.display();
            return Err(Fault::unreachable(format!("there is no folder {root}")));
        }
        if file_id::get_file_id(first).ok() == file_id::get_file_id(second).ok() {
            return Err(Fault::invalid("`expected` and `actual` are one folder"));
        }
        // Among other paths, such a one would be left out unnoticed.
        let is_unexpanded = |Inner(path): &&Inner| {
            looks_like_a_pattern(&path.to_string_lossy())
                && (self.roots.iter()).all(|root| fs::symlink_metadata(root.join(path)).is_err())
        };
        if let Some(Inner(path)) = self.request.paths.iter().flatten().find(is_unexpanded) {
            return Err(Fault::invalid(format!(
                "`paths` takes names, not patterns, and neither folder has {}",
                path.display()
            )));
        }
        let listings = threads::map(&self.roots, 2, |(), root| self.list(root, patience));
        let mut listings = listings.map_err(Fault::could_not_run)?.into_iter();
        let mut next = || listings.next().unwrap_or_else(|| Ok(Listing::new()));
        let (expected, actual) = (next()?, next()?);

        let added = actual.iter();
        let added = Vec::from_iter(
            added.filter(|(path, _)| !self.request.allow_added && !expected.contains_key(*path)),
        );
        let mut changes = self.changes(&expected, &actual, patience)?;
        changes.extend(added.iter().map(|(path, _)| (Disparity::Added, *path)));
        changes.sort_by_key(|(change, path)| (*change.max(&Disparity::Time), *path));

        let names = |wanted: &[Disparity]| {
            let matching = changes.iter().filter(|(change, _)| wanted.contains(change));
            matching.map(|(_, path)| name(path)).collect()
        };
        let more = (changes.len() > EXPLAINED).then(|| changes.len() - EXPLAINED);
        let explained = changes.iter().take(EXPLAINED);
        let slowest = (added.iter().filter(|_| self.wants_slowest))
            .max_by_key(|(path, file)| (writing_time(file), *path));
        Ok(Compared {
            files: Figure::Plain(expected.len() + added.len()),
            added: names(&[Disparity::Added]),
            removed: names(&[Disparity::Removed]),
            changed: names(&[Disparity::Bytes, Disparity::Mode, Disparity::Time]),
            differences: explained
                .map(|(change, path)| self.explain(*change, path, patience))
                .chain(more.map(|more| format!("and {more} more")))
                .collect(),
            slowest: slowest.map(|(path, _)| name(path)),
        })
    }

    fn list(&self, root: &Path, patience: &Patience) -> Result<Listing, Fault> {
        let (whole, mut listing) = ([Inner::default()], Listing::new());
        for Inner(path) in self.request.paths.as_deref().unwrap_or(&whole) {
            let start = root.join(path);
            // What cannot be read on either side must not pass for absent on both.
            match fs::symlink_metadata(&start) {
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => continue,
                found => found.map_err(error::io("read", &start))?,
            };
            // A link to nowhere has nothing to follow.
            let walk = WalkDir::new(&start).follow_root_links(start.exists());
            let ignore = &self.request.ignore;
            for entry in walk
                .into_iter()
                .filter_entry(|entry| !ignore.covers(root, entry))
            {
                let entry = entry.map_err(error::walk(&start))?;
                let is_named = entry.depth() == 0 && start.exists();
                if entry.file_type().is_dir() || is_named && start.is_dir() {
                    continue;
                }
                let look = if is_named {
                    fs::metadata
                } else {
                    fs::symlink_metadata
                };
                let file = patience
                    .check()
                    .and_then(|()| look(entry.path().to_owned()));
                let below = entry.path().strip_prefix(root).unwrap_or(entry.path());
                listing.insert(below.into(), file.map_err(error::io("read", entry.path()))?);
            }
        }
        Ok(listing)
    }

    /// What became of each expected file, if anything.
    fn changes<'a>(
        &self,
        expected: &'a Listing,
        actual: &Listing,
        patience: &Patience,
    ) -> Result<Vec<(Disparity, &'a OsString)>, Fault> {
        let any_bytes: HashSet<&String> = self.request.any_bytes.iter().collect();
        let change = |buffers: &mut [Vec<u8>; 2], &(path, old): &(&'a OsString, &Metadata)| {
            let Some(new) = actual.get(path) else {
                return Ok(Some((Disparity::Removed, path)));
            };
            let files = self.roots.each_ref().map(|root| root.join(path));
            let is_same = !any_bytes.is_empty() && any_bytes.contains(&name(path))
                || is_same(&files, [old, new], buffers, patience)
                    .map_err(error::io("compare", &files[1]))?;
            let is_rewritten = self.request.times && old.modified().ok() != new.modified().ok();
            let changes = [
                (!is_same, Disparity::Bytes),
                (is_executable(old) != is_executable(new), Disparity::Mode),
                (is_rewritten && old.is_file(), Disparity::Time),
            ];
            let found = changes.into_iter().find(|(applies, _)| *applies);
            Ok(found.map(|(_, change)| (change, path)))
        };
        let changes = threads::map(&Vec::from_iter(expected), threads::cores(), change);
        let changes = changes.map_err(Fault::could_not_run)?.into_iter();
        changes.filter_map(Result::transpose).collect()
    }

    fn explain(&self, change: Disparity, path: &OsStr, patience: &Patience) -> String {
        let how = match change {
            Disparity::Added => "is there, and should not be".to_owned(),
            Disparity::Removed => "is missing".to_owned(),
            Disparity::Mode => "differs in its executable bit".to_owned(),
            Disparity::Time => "was written again, with the same bytes".to_owned(),
            Disparity::Bytes => {
                let files = self.roots.each_ref().map(|root| root.join(path));
                explain::difference(&files, &self.redactor, patience)
            }
        };
        format!("{} {how}", name(path))
    }
}

fn is_same(
    [first, second]: &[PathBuf; 2],
    [old, new]: [&Metadata; 2],
    [left, right]: &mut [Vec<u8>; 2],
    patience: &Patience,
) -> io::Result<bool> {
    if old.file_type() != new.file_type() || old.len() != new.len() {
        return Ok(false);
    }
    if old.is_symlink() {
        return Ok(fs::read_link(first)? == fs::read_link(second)?);
    }
    // Opening a pipe or a device could block for ever.
    if !old.is_file() {
        return Ok(true);
    }
    let (mut first, mut second) = (patience.open(first)?, patience.open(second)?);
    let mut rest = old.len();
    while rest > 0 {
        let length = rest.min(CHUNK);
        for (file, buffer) in [(&mut first, &mut *left), (&mut second, &mut *right)] {
            buffer.resize(length as usize, 0);
            file.read_exact(buffer)?;
        }
        if left != right {
            return Ok(false);
        }
        rest -= length;
    }
    Ok(true)
}

fn is_executable(file: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0;
    #[cfg(windows)]
    return file.is_dir();
}

/// None where the file system keeps no time of making.
fn writing_time(file: &Metadata) -> Option<std::time::Duration> {
    let (made, written) = (file.created().ok()?, file.modified().ok()?);
    written.duration_since(made).ok()
}
