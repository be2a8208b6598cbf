//! The `compare` action: which files differ between two folders.

mod archives;
mod explain;
mod masks;

use super::disk::{CancelFlag, if_present};
use super::files::require_folder;
use super::snapshot::key;
use super::walk::walk;
use super::{Drivers, Perform, Terms, file_error as error};
use crate::journal::Fault;
use crate::journal::redact::Redactor;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::file::Compared;
use crate::suite::actions::files::{LinkHandling, looks_like_a_pattern};
use crate::suite::actions::trees::{Compare, CompareAction, Inner, SLOWEST};
use crate::threads;
use masks::{Likeness, Place};
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// How many differences are described one by one.
const EXPLAINED: usize = 10;
const CHUNK: u64 = 256 << 10;

/// The files and links of a folder, by their paths from there.
type Listing = HashMap<OsString, Metadata>;

/// From the gravest to the slightest. A file is listed under the first that applies.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Mismatch {
    Bytes(Place),
    Mode,
    Time,
    Added,
    Removed,
    NotComparable,
    /// Only in what varies between honest builds.
    Masked,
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
            samples: (request.masks_from.as_ref())
                .map(|roots| roots.each_ref().map(|root| host.path(&**root))),
            request,
            redactor: host.redactor.borrow().clone(),
            wants_slowest: terms.read.names(SLOWEST),
        };
        host.disk.work(move |cancel| comparison.make(cancel)).await
    }
}

struct Comparison {
    /// The expected folder, then the actual one.
    roots: [PathBuf; 2],
    /// The folders of `masks_from`.
    samples: Option<[PathBuf; 2]>,
    request: Compare,
    redactor: Redactor,
    wants_slowest: bool,
}

fn name(path: &OsStr) -> String {
    key(Path::new(""), Path::new(path))
}

fn require_two_folders([first, second]: &[PathBuf; 2], if_one: &str) -> Result<(), Fault> {
    require_folder(first).and(require_folder(second))?;
    match file_id::get_file_id(first).ok() == file_id::get_file_id(second).ok() {
        true => Err(Fault::invalid(if_one)),
        false => Ok(()),
    }
}

impl Comparison {
    fn make(&self, cancel: &CancelFlag) -> Result<Compared, Fault> {
        require_two_folders(&self.roots, "`expected` and `actual` are one folder")?;
        if let Some(samples) = &self.samples {
            require_two_folders(samples, "`masks_from` names one folder twice")?;
        }
        // Among other paths, a pattern would match nothing and go unnoticed.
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
        let listings = threads::map(&self.roots, 2, |(), root| self.list(root, cancel));
        let mut listings = listings.map_err(Fault::could_not_run)?.into_iter();
        let mut next = || listings.next().unwrap_or_else(|| Ok(Listing::new()));
        let (expected, actual) = (next()?, next()?);

        let added = actual.iter();
        let added = Vec::from_iter(
            added.filter(|(path, _)| !self.request.allow_added && !expected.contains_key(*path)),
        );
        let mut changes = self.changes(&expected, &actual, cancel)?;
        changes.extend(added.iter().map(|(path, _)| (Mismatch::Added, *path)));
        changes.sort_by_key(|(change, path)| (change.max(&Mismatch::Time).clone(), *path));

        let names = |wanted: fn(&Mismatch) -> bool| {
            let matching = changes.iter().filter(|(change, _)| wanted(change));
            matching.map(|(_, path)| name(path)).collect()
        };
        let unmasked = changes.partition_point(|(change, _)| *change != Mismatch::Masked);
        let more = (unmasked > EXPLAINED).then(|| unmasked - EXPLAINED);
        let explained = changes.iter().take(unmasked.min(EXPLAINED));
        let slowest = (added.iter().filter(|_| self.wants_slowest))
            .max_by_key(|(path, file)| (writing_time(file), *path));
        Ok(Compared {
            files: MaybeRedacted::Plain(expected.len() + added.len()),
            added: names(|it| *it == Mismatch::Added),
            removed: names(|it| *it == Mismatch::Removed),
            changed: names(|it| matches!(it, Mismatch::Bytes(_) | Mismatch::Mode | Mismatch::Time)),
            masked: names(|it| *it == Mismatch::Masked),
            not_compared: names(|it| *it == Mismatch::NotComparable),
            differences: explained
                .map(|(change, path)| self.explain(change, path, cancel))
                .chain(more.map(|more| format!("and {more} more")))
                .collect(),
            slowest: slowest.map(|(path, _)| name(path)),
        })
    }

    fn list(&self, root: &Path, cancel: &CancelFlag) -> Result<Listing, Fault> {
        let (whole, mut listing) = ([Inner::default()], Listing::new());
        for Inner(path) in self.request.paths.as_deref().unwrap_or(&whole) {
            let start = root.join(path);
            // What cannot be read on either side must not pass for absent on both.
            let found = if_present(fs::symlink_metadata(&start));
            if found.map_err(error::io("read", &start))?.is_none() {
                continue;
            }
            let ignore = &self.request.ignore;
            for entry in walk(&start, LinkHandling::Keep, cancel, |it| {
                ignore.covers(root, it)
            }) {
                let entry = entry?;
                if !entry.metadata.is_dir() {
                    listing.insert(entry.below(root).into(), entry.metadata);
                }
            }
        }
        Ok(listing)
    }

    /// What became of each expected file, if anything.
    fn changes<'a>(
        &self,
        expected: &'a Listing,
        actual: &Listing,
        cancel: &CancelFlag,
    ) -> Result<Vec<(Mismatch, &'a OsString)>, Fault> {
        let any_bytes: HashSet<&String> = self.request.any_bytes.iter().collect();
        // Masking holds four files in memory, so the threads take turns at it.
        let turn = Mutex::new(());
        let change = |buffers: &mut [Vec<u8>; 2], &(path, old): &(&'a OsString, &Metadata)| {
            let Some(new) = actual.get(path) else {
                return Ok(Some((Mismatch::Removed, path)));
            };
            let files = self.roots.each_ref().map(|root| root.join(path));
            let is_same = !any_bytes.is_empty() && any_bytes.contains(&name(path))
                || is_same(&files, [old, new], buffers, cancel)
                    .map_err(error::io("compare", &files[1]))?;
            let bytes = match &self.samples {
                _ if is_same => None,
                Some(samples) if old.file_type() == new.file_type() => {
                    let _turn = turn.lock();
                    let samples = samples.each_ref().map(|root| root.join(path));
                    let likeness = masks::compare_files(&files, &samples, old.is_symlink(), cancel);
                    Some(match likeness.map_err(error::io("compare", &files[1]))? {
                        Likeness::Masked => Mismatch::Masked,
                        Likeness::Differs(place) => Mismatch::Bytes(place),
                        Likeness::NotComparable => Mismatch::NotComparable,
                    })
                }
                _ => Some(Mismatch::Bytes(Place::Anywhere)),
            };
            let is_rewritten = self.request.times && old.modified().ok() != new.modified().ok();
            let changes = [
                bytes,
                (is_executable(old) != is_executable(new)).then_some(Mismatch::Mode),
                (is_rewritten && old.is_file()).then_some(Mismatch::Time),
            ];
            Ok(changes
                .into_iter()
                .flatten()
                .min()
                .map(|change| (change, path)))
        };
        let changes = threads::map(&Vec::from_iter(expected), threads::cores(), change);
        let changes = changes.map_err(Fault::could_not_run)?.into_iter();
        changes.filter_map(Result::transpose).collect()
    }

    fn explain(&self, change: &Mismatch, path: &OsStr, cancel: &CancelFlag) -> String {
        let how = match change {
            Mismatch::Added => "is there, and should not be".to_owned(),
            Mismatch::Removed => "is missing".to_owned(),
            Mismatch::Mode => "differs in its executable bit".to_owned(),
            Mismatch::Time => "was written again, with the same bytes".to_owned(),
            Mismatch::NotComparable => {
                "was not compared: what varies in it between builds cannot be masked".to_owned()
            }
            Mismatch::Masked => "differs only in what varies between builds".to_owned(),
            Mismatch::Bytes(place) => {
                let files = self.roots.each_ref().map(|root| root.join(path));
                explain::difference(&files, place, &self.redactor, cancel)
            }
        };
        format!("{} {how}", name(path))
    }
}

fn is_same(
    [first, second]: &[PathBuf; 2],
    [old, new]: [&Metadata; 2],
    [left, right]: &mut [Vec<u8>; 2],
    cancel: &CancelFlag,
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
    let (mut first, mut second) = (cancel.open(first)?, cancel.open(second)?);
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

/// How long a file took to write. None where the file system keeps no creation time.
fn writing_time(file: &Metadata) -> Option<std::time::Duration> {
    let (made, written) = (file.created().ok()?, file.modified().ok()?);
    written.duration_since(made).ok()
}
