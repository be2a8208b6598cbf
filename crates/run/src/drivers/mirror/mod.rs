//! The `mirror` action. A file with the same size, time and mode in both folders is left alone, so
//! going back to a saved folder costs only what has changed since.

mod project;
mod python;
mod sources;

use super::copier::{Copier, link};
use super::disk::{CancelFlag, if_present, make_parent, unlink};
use super::originals::Original;
use super::{Drivers, Folders, Perform, Terms, file_error as error};
use crate::journal::Fault;
use crate::journal::replies::file::Mirrored;
use crate::suite::actions::files::Times;
use crate::suite::actions::trees::{Inner, Mirror, MirrorAction};
use crate::suite::real_paths::{place_of, resolved};
use crate::temp_folder::{open_to_owner, remove_tree};
use project::{LinkCopy, Project};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Deeper than any project, and far from the end of the stack.
const DEEPEST: usize = 200;

impl Perform for MirrorAction {
    async fn perform(drivers: &Drivers, request: Mirror, _: Terms<'_>) -> Result<Mirrored, Fault> {
        let host = &drivers.host;
        let (from, to) = (host.path(&*request.from), host.path(&*request.to));
        let folders = host.folders.clone();
        let job = move |cancel: &CancelFlag| {
            let original = mirror(&from, &to, &folders, &request, cancel)?;
            original.map(|original| original.guard(cancel)).transpose()
        };
        let guarded = host.disk.work(job).await?;
        let guard = guarded.as_ref().map(|guarded| guarded.guard);
        if let Some(guarded) = guarded {
            host.guard(guarded);
        }
        Ok(Mirrored { guard })
    }
}

/// Gives what must be guarded, if it has copied a project of the user's.
fn mirror(
    from: &Path,
    to: &Path,
    folders: &Folders,
    request: &Mirror,
    cancel: &CancelFlag,
) -> Result<Option<Original>, Fault> {
    let refused = |cause: &str| {
        let (from, to) = (from.display(), to.display());
        Fault::invalid(format!("cannot mirror {from} to {to}: {cause}"))
    };
    let work = (folders.work.canonicalize()).map_err(error::io("read", &folders.work))?;
    let from = (from.canonicalize().ok().filter(|from| from.is_dir()))
        .ok_or_else(|| refused("there is no such folder"))?;
    let plain = resolved(&folders.plain_work()).unwrap_or_else(|| work.clone());
    let is_ours = |to: &PathBuf| {
        [&work, &plain]
            .iter()
            .any(|it| to.starts_with(it) && to != *it)
    };
    let to = (resolved(to).filter(is_ours))
        .ok_or_else(|| refused("`to` must be below `work`, since files are removed from it"))?;
    if to.starts_with(&from) || from.starts_with(&to) {
        return Err(refused("one is inside the other"));
    }
    let rules = request.sources.as_ref();
    let times = request.times.unwrap_or(Times::Keep);
    let mut walk = Mirroring {
        project: rules.map(|rules| Project::new(rules, &from, &to, folders)),
        copier: Copier { times, cancel },
    };
    let commit = rules.and_then(|rules| rules.commit.as_ref());
    if let Some((project, commit)) = walk.project.as_mut().zip(commit) {
        for path in project.check_out(commit)? {
            // Where git cannot make links, it has written a file.
            if let Ok(text) = fs::read_link(to.join(&path)) {
                walk.link(&from.join(&path), &to.join(&path), text, 0)?;
            }
        }
    } else {
        for Inner(path) in request.paths.as_deref().unwrap_or(&[Inner::default()]) {
            let (source, target) = (from.join(path), to.join(path));
            if !place_of(&target).is_some_and(|place| place.starts_with(&to)) {
                return Err(refused(&format!("{} leads out of it", path.display())));
            }
            if look(&source).map_err(error::io("read", &source))?.is_some() {
                make_folders(&target).map_err(error::io("write", &target))?;
            }
            walk.entry(&source, &target, 0)?;
        }
    }
    let project = walk.project.filter(|_| !from.starts_with(&work));
    Ok(project.map(Project::into_original))
}

/// Makes the folders above `path`. A file that is in the way, left from an earlier copy, is removed.
fn make_folders(path: &Path) -> io::Result<()> {
    if let Some(file) = path.ancestors().skip(1).find(|folder| folder.is_file()) {
        fs::remove_file(file)?;
    }
    make_parent(path)
}

fn look(path: &Path) -> io::Result<Option<Metadata>> {
    if_present(fs::symlink_metadata(path))
}

fn remove(path: &Path, there: Option<&Metadata>) -> io::Result<()> {
    match there {
        None => Ok(()),
        Some(there) if there.is_dir() => remove_tree(path),
        Some(_) => unlink(path),
    }
}

fn names(folder: &Path) -> io::Result<BTreeSet<OsString>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name()))
        .collect()
}

struct Mirroring<'a> {
    project: Option<Project<'a>>,
    copier: Copier<'a>,
}

impl Mirroring<'_> {
    fn entry(&mut self, from: &Path, to: &Path, depth: usize) -> Result<(), Fault> {
        let failed = |error| Fault::io("mirror", from, error);
        self.copier.cancel.check().map_err(failed)?;
        if depth > DEEPEST {
            return Err(Fault::io("mirror", from, "its folders nest too deeply"));
        }
        let (source, there) = (look(from).map_err(failed)?, look(to).map_err(failed)?);
        let clear = || remove(to, there.as_ref());
        let is_wanted = |source: &Metadata| {
            (self.project.as_ref()).is_none_or(|project| project.takes(from, to, source))
        };
        let Some(source) = source.filter(is_wanted) else {
            return clear().map_err(failed);
        };
        if source.is_symlink() {
            return self.link(from, to, fs::read_link(from).map_err(failed)?, depth);
        }
        if !there.as_ref().is_some_and(|there| can_stay(&source, there)) {
            // Removed first, since it may be a hard link to another file.
            clear().map_err(failed)?;
            // A socket or a pipe is of no use without its process.
            if source.is_dir() || source.is_file() {
                self.copier.copy(from, &source, to).map_err(failed)?;
            }
        }
        match source.is_dir() {
            true => self.folder(from, to, &source, depth),
            false => Ok(()),
        }
    }

    /// `text` is what the link at `from` says.
    fn link(&mut self, from: &Path, to: &Path, text: PathBuf, depth: usize) -> Result<(), Fault> {
        let fate = match &mut self.project {
            None => LinkCopy::Text(text),
            Some(project) => project.link(from, to, text)?,
        };
        let clear = || remove(to, look(to)?.as_ref());
        match fate {
            LinkCopy::Copy(real) => return self.entry(&real, to, depth + 1),
            LinkCopy::Nothing => clear(),
            LinkCopy::Text(text) if fs::read_link(to).is_ok_and(|old| old == text) => Ok(()),
            LinkCopy::Text(text) => clear().and_then(|()| link(&text, to, from.is_dir())),
        }
        .map_err(error::io("mirror", from))
    }

    fn folder(
        &mut self,
        from: &Path,
        to: &Path,
        source: &Metadata,
        depth: usize,
    ) -> Result<(), Fault> {
        // The folder may be left from an earlier copy, with another mode.
        fs::set_permissions(to, open_to_owner(source.permissions()))
            .map_err(error::io("write", to))?;
        if let Some(project) = &mut self.project {
            project.enter(from, to)?;
        }
        let may_be_closed = self.project.is_some() && depth > 0;
        let theirs = match names(from) {
            // Such as a container's volume. The subject could not read the original either.
            Err(error) if may_be_closed && error.kind() == ErrorKind::PermissionDenied => {
                BTreeSet::new()
            }
            listed => listed.map_err(error::io("read", from))?,
        };
        for name in theirs.union(&names(to).map_err(error::io("read", to))?) {
            self.entry(&from.join(name), &to.join(name), depth + 1)?;
        }
        if let Some(project) = &mut self.project {
            project.leave(from, to, self.copier.cancel)?;
        }
        let time = filetime::FileTime::from_last_modification_time(source);
        match self.copier.times {
            Times::Keep => filetime::set_file_mtime(to, time).map_err(error::io("write", to)),
            Times::Now => Ok(()),
        }
    }
}

/// Whether what is `there` already needs no new copy of `source`.
fn can_stay(source: &Metadata, there: &Metadata) -> bool {
    let file = |it: &Metadata| {
        let time = it.modified().ok().filter(|_| it.is_file());
        time.map(|time| (time, it.len(), it.permissions()))
    };
    source.is_dir() && there.is_dir() || file(source).is_some() && file(source) == file(there)
}
