//! The `copy` action. It never writes to its own source, whatever links lead there.

use super::copier::Copier;
use super::disk::{CancelFlag, make_parent, unlink};
use super::twin::Twin;
use super::walk::{WalkEntry, WalkError, walk};
use super::{Drivers, Perform, Terms, file_error as error};
use crate::git::repository::Repository;
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::files::{Copy, CopyAction};
use crate::suite::real_paths::place_of;
use file_id::{FileId, get_file_id};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

impl Perform for CopyAction {
    async fn perform(drivers: &Drivers, request: Copy, _: Terms<'_>) -> Result<Done, Fault> {
        let host = &drivers.host;
        let (from, to) = (host.path(&*request.from), host.path(&*request.to));
        let (times, target) = (request.times, to.clone());
        let list = move |cancel: &CancelFlag| {
            let list = CopyList::of(from, &request, cancel)?;
            Ok((list.links_on_the_way(&target, cancel)?, list))
        };
        let (links, list) = host.disk.work(list).await?;
        for path in links.iter().chain([&to]) {
            host.writable(path)?;
        }
        // Outside the lane, a repository would outlive its objects.
        let store = (to.starts_with(&host.folders.root)).then(|| host.folders.git_objects());
        let work = move |cancel: &CancelFlag| {
            list.copy_to(&to, &Copier { times, cancel })?;
            store.map_or(Ok(()), |store| {
                list.detach_repositories(&to, &store, cancel)
            })
        };
        host.disk.change(work).await
    }
}

/// All that is to be copied, listed before anything is written.
struct CopyList {
    root: PathBuf,
    entries: Vec<WalkEntry>,
    /// What each file and folder is on disk, by whatever name it is reached.
    ids: HashSet<FileId>,
}

impl CopyList {
    fn of(mut root: PathBuf, request: &Copy, cancel: &CancelFlag) -> Result<Self, Fault> {
        if !root.exists() && root.iter().any(|part| part == "~") {
            let cause = "only a shell reads `~` as the home folder; write $HOME";
            return Err(Fault::io("copy", &root, cause));
        }
        // `from` itself is always followed, or later writes would go through to the user's folder.
        if root.is_symlink() {
            root = root.canonicalize().map_err(error::io("copy", &root))?;
        }
        let (mut entries, mut ids) = (Vec::new(), HashSet::new());
        for entry in walk(&root, request.links, cancel, |entry| {
            request.ignore.covers(&root, entry)
        }) {
            let entry = entry.map_err(|WalkError { path, cause }| {
                let hint = (path.is_symlink()).then_some("; `links: keep` copies a link as it is");
                Fault::io("copy", &path, format!("{cause}{}", hint.unwrap_or("")))
            })?;
            if entry.metadata.is_dir() || entry.metadata.is_file() {
                ids.insert(get_file_id(&entry.path).map_err(error::io("copy", &entry.path))?);
            } else if !entry.metadata.is_symlink() {
                return Err(Fault::io("copy", &entry.path, "it is not a regular file"));
            }
            entries.push(entry);
        }
        Ok(Self { root, entries, ids })
    }

    fn holds(&self, path: &Path) -> bool {
        get_file_id(path).is_ok_and(|id| self.ids.contains(&id))
    }

    /// Refuses a target that is part of the source, or would be made inside it.
    fn check_target(&self, entry: &WalkEntry, target: &Path) -> Result<(), Fault> {
        let is_the_source = match entry.metadata.is_symlink() {
            // A link replaces what is there, and does not write through it.
            true => !target.is_symlink() && self.holds(target) || is_same_name(&entry.path, target),
            false => self.holds(target),
        };
        let folder = target.ancestors().skip(1).find(|folder| folder.exists());
        if is_the_source || folder.is_some_and(|folder| self.holds(folder)) {
            let (root, target) = (self.root.display(), target.display());
            let message = format!("cannot copy {root} into itself: {target} leads back to it");
            return Err(Fault::invalid(message));
        }
        Ok(())
    }

    fn target(&self, entry: &WalkEntry, to: &Path) -> PathBuf {
        to.join(entry.below(&self.root)).components().collect()
    }

    /// The links below `to` that the copy would write through. It looks at every target first, so
    /// that a refused copy changes nothing.
    fn links_on_the_way(&self, to: &Path, cancel: &CancelFlag) -> Result<Vec<PathBuf>, Fault> {
        let (mut links, place) = (Vec::new(), place_of(to));
        for entry in &self.entries {
            cancel.check().map_err(Fault::could_not_run)?;
            self.check_target(entry, &self.target(entry, place.as_deref().unwrap_or(to)))?;
            let target = self.target(entry, to);
            if !entry.metadata.is_symlink() && target.is_symlink() && target.exists() {
                links.push(target);
            }
        }
        Ok(links)
    }

    /// The `.git` of a worktree or a submodule is a file that names the user's repository, and so
    /// is its copy. A repository of the copy's own takes its place.
    fn detach_repositories(
        &self,
        to: &Path,
        store: &Path,
        cancel: &CancelFlag,
    ) -> Result<(), Fault> {
        let is_git_file = |entry: &&WalkEntry| {
            entry.below(&self.root).ends_with(".git") && !entry.metadata.is_dir()
        };
        let found = |file: &Path| Repository::at(&file.parent()?.canonicalize().ok()?);
        for entry in self.entries.iter().filter(is_git_file) {
            let target = self.target(entry, to);
            let Some(original) = found(&entry.path) else {
                continue;
            };
            if found(&target).is_some_and(|copy| copy.own != original.own) {
                continue;
            }
            let detach = || {
                std::fs::remove_file(&target)?;
                let twin = Twin(target.parent().unwrap_or(to));
                twin.make(&original, &original.staged()?, store, &[], cancel)
            };
            detach().map_err(|cause| Fault::io("copy the repository of", &entry.path, cause))?;
        }
        Ok(())
    }

    fn copy_to(&self, to: &Path, copier: &Copier<'_>) -> Result<(), Fault> {
        for entry @ WalkEntry { path, metadata } in &self.entries {
            let (target, failed) = (self.target(entry, to), |error| {
                Fault::io("copy", path, error)
            });
            copier.cancel.check().map_err(failed)?;
            make_parent(&target).map_err(failed)?;
            // Again, since a link that has just been copied may lead there.
            self.check_target(entry, &target)?;
            // Writing through a link to nowhere could make a file in the source.
            if target.is_symlink() && (metadata.is_symlink() || !target.exists())
                || metadata.is_symlink() && target.is_file()
            {
                unlink(&target).map_err(failed)?;
            }
            copier.copy(path, metadata, &target).map_err(failed)?;
        }
        Ok(())
    }
}

fn is_same_name(a: &Path, b: &Path) -> bool {
    let folder = |path: &Path| get_file_id(path.parent()?).ok();
    a.file_name() == b.file_name() && folder(a) == folder(b)
}
