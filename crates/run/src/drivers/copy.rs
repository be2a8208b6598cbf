//! The `copy` action. It never writes to its own source, whatever links lead there.

use super::disk::Patience;
use super::files::make_parent;
use super::twin::Twin;
use super::{Drivers, Perform, Terms};
use crate::git::repository::Repository;
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::files::{Copy, CopyAction, LinkHandling, Times};
use crate::suite::real_paths::place_of;
use crate::suite::user_files::walk_cause;
use crate::temp_folder::open_to_owner;
use file_id::{FileId, get_file_id};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// How much is copied between two looks at the clock.
const CHUNK: u64 = 8 << 20;

impl Perform for CopyAction {
    async fn perform(drivers: &Drivers, request: Copy, _: Terms<'_>) -> Result<Done, Fault> {
        let host = &drivers.host;
        let (from, to) = (host.path(&*request.from), host.path(&*request.to));
        let (times, target) = (request.times, to.clone());
        let list = move |patience: &Patience| {
            let source = Source::list(from, &request, patience)?;
            let links = source.links_on_the_way(&target, patience)?;
            Ok((source, links))
        };
        let (source, links) = host.disk.work(list).await?;
        for path in links.iter().chain([&to]) {
            host.writable(path)?;
        }
        // Outside the lane, a repository would outlive its objects.
        let store = (to.starts_with(&host.folders.root)).then(|| host.folders.git_objects());
        let work = move |patience: &Patience| {
            source.copy_to(&to, times, patience)?;
            store.map_or(Ok(()), |store| {
                source.part_repositories(&to, &store, patience)
            })
        };
        host.disk.work(work).await.map(|()| Done {})
    }
}

/// All that is to be copied, listed before anything is written.
struct Source {
    root: PathBuf,
    entries: Vec<DirEntry>,
    /// What each file and folder is on disk, by whatever name it is reached.
    ids: HashSet<FileId>,
}

impl Source {
    fn list(root: PathBuf, request: &Copy, patience: &Patience) -> Result<Self, Fault> {
        if !root.exists() && root.iter().any(|part| part == "~") {
            let cause = "only a shell reads `~` as the home folder; write $HOME";
            return Err(Fault::io("copy", &root, cause));
        }
        let follows = request.links == LinkHandling::Follow;
        let (mut entries, mut ids) = (Vec::new(), HashSet::new());
        // `from` itself is always followed, or later writes would go through to the user's folder.
        let root = match root.is_symlink() {
            true => root
                .canonicalize()
                .map_err(|error| Fault::io("copy", &root, error))?,
            false => root,
        };
        let walk = WalkDir::new(&root).follow_links(follows).into_iter();
        for entry in walk.filter_entry(|entry| !request.ignore.covers(&root, entry)) {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(&root).to_owned();
                let hint = if path.is_symlink() {
                    "; `links: keep` copies a link as it is"
                } else {
                    ""
                };
                Fault::io("copy", &path, format!("{}{hint}", walk_cause(error)))
            })?;
            let unreadable = |error| Fault::io("copy", entry.path(), error);
            patience.check().map_err(unreadable)?;
            match entry.file_type() {
                kind if kind.is_symlink() => {}
                kind if kind.is_dir() || kind.is_file() => {
                    ids.insert(get_file_id(entry.path()).map_err(unreadable)?);
                }
                _ => return Err(Fault::io("copy", entry.path(), "it is not a regular file")),
            }
            entries.push(entry);
        }
        Ok(Self { root, entries, ids })
    }

    fn holds(&self, path: &Path) -> bool {
        get_file_id(path).is_ok_and(|id| self.ids.contains(&id))
    }

    /// Refuses a target that is part of the source, or would be made inside it.
    fn spare(&self, entry: &DirEntry, target: &Path) -> Result<(), Fault> {
        let is_the_source = match entry.file_type().is_symlink() {
            // A link replaces what is there, and does not write through it.
            true => {
                !target.is_symlink() && self.holds(target) || is_same_name(entry.path(), target)
            }
            false => self.holds(target),
        };
        let folder = target.ancestors().skip(1).find(|folder| folder.exists());
        match is_the_source || folder.is_some_and(|folder| self.holds(folder)) {
            true => Err(Fault::invalid(format!(
                "cannot copy {} into itself: {} leads back to it",
                self.root.display(),
                target.display()
            ))),
            false => Ok(()),
        }
    }

    fn target(&self, entry: &DirEntry, to: &Path) -> PathBuf {
        match entry.path().strip_prefix(&self.root) {
            Ok(below) if entry.depth() > 0 => to.join(below),
            _ => to.to_owned(),
        }
    }

    /// The links below `to` that the copy would write through. It looks at every target first, so
    /// that a refused copy changes nothing.
    fn links_on_the_way(&self, to: &Path, patience: &Patience) -> Result<Vec<PathBuf>, Fault> {
        let (mut links, place) = (Vec::new(), place_of(to));
        for entry in &self.entries {
            patience.check().map_err(Fault::could_not_run)?;
            self.spare(entry, &self.target(entry, place.as_deref().unwrap_or(to)))?;
            let target = self.target(entry, to);
            if !entry.file_type().is_symlink() && target.is_symlink() && target.exists() {
                links.push(target);
            }
        }
        Ok(links)
    }

    /// The `.git` of a worktree or a submodule is a file that names the user's repository, and so
    /// is its copy. A repository of the copy's own takes its place.
    fn part_repositories(&self, to: &Path, store: &Path, patience: &Patience) -> Result<(), Fault> {
        let named = self
            .entries
            .iter()
            .filter(|entry| entry.file_name() == ".git");
        for entry in named.filter(|entry| entry.depth() > 0 && !entry.file_type().is_dir()) {
            let target = self.target(entry, to);
            let found = |file: &Path| Repository::at(&file.parent()?.canonicalize().ok()?);
            let Some(original) = found(entry.path()) else {
                continue;
            };
            if found(&target).is_some_and(|copy| copy.own != original.own) {
                continue;
            }
            let part = || {
                fs::remove_file(&target)?;
                let twin = Twin(target.parent().unwrap_or(to));
                twin.make(&original, &original.staged()?, store, &[], patience)
            };
            part().map_err(|cause| Fault::io("copy the repository of", entry.path(), cause))?;
        }
        Ok(())
    }

    fn copy_to(&self, to: &Path, times: Times, patience: &Patience) -> Result<(), Fault> {
        for entry in &self.entries {
            let (target, failed) = (self.target(entry, to), |error| {
                Fault::io("copy", entry.path(), error)
            });
            patience
                .check()
                .and_then(|()| make_parent(&target))
                .map_err(failed)?;
            // Again, since a link that has just been copied may lead there.
            self.spare(entry, &target)?;
            copy_entry(entry, &target, times, patience).map_err(failed)?;
        }
        Ok(())
    }
}

fn is_same_name(a: &Path, b: &Path) -> bool {
    let folder = |path: &Path| get_file_id(path.parent()?).ok();
    a.file_name() == b.file_name() && folder(a) == folder(b)
}

fn copy_entry(
    entry: &DirEntry,
    target: &Path,
    times: Times,
    patience: &Patience,
) -> io::Result<()> {
    let (from, kind) = (entry.path(), entry.file_type());
    // Writing through a link to nowhere could make a file in the source.
    if target.is_symlink() && (kind.is_symlink() || !target.exists())
        || kind.is_symlink() && target.is_file()
    {
        fs::remove_file(target).or_else(|_| fs::remove_dir(target))?;
    }
    if kind.is_symlink() {
        link(&fs::read_link(from)?, target, from.is_dir())
    } else if kind.is_file() {
        copy_file(from, target, times, patience)
    } else if target.is_dir() {
        Ok(())
    } else {
        fs::create_dir(target)?;
        // A read-only folder could not be filled, nor built in.
        fs::set_permissions(target, open_to_owner(fs::metadata(from)?.permissions()))
    }
}

pub(super) fn copy_file(
    from: &Path,
    to: &Path,
    times: Times,
    patience: &Patience,
) -> io::Result<()> {
    if fs::metadata(to).is_ok_and(|there| !there.is_file()) {
        return Err(io::Error::other(format!(
            "{} exists, and is not a regular file",
            to.display()
        )));
    }
    let source = File::open(from)?;
    let mut copy = match File::create(to) {
        // The copy of a read-only file is read-only too, and the next copy must replace it.
        Err(error)
            if error.kind() == ErrorKind::PermissionDenied && fs::remove_file(to).is_ok() =>
        {
            File::create(to)
        }
        other => other,
    }?;
    let metadata = source.metadata()?;
    copy.set_permissions(metadata.permissions())?;
    while io::copy(&mut (&source).take(CHUNK), &mut copy)? > 0 {
        patience.check()?;
    }
    copy.set_modified(if times == Times::Keep {
        metadata.modified()?
    } else {
        std::time::SystemTime::now()
    })
}

/// Windows must be told whether a link leads to a folder.
pub(super) fn link(text: &Path, to: &Path, is_folder: bool) -> io::Result<()> {
    #[cfg(unix)]
    let (to_folder, to_file) = (std::os::unix::fs::symlink, std::os::unix::fs::symlink);
    #[cfg(windows)]
    use std::os::windows::fs::{symlink_dir as to_folder, symlink_file as to_file};
    match is_folder {
        true => to_folder(text, to),
        false => to_file(text, to),
    }
}
