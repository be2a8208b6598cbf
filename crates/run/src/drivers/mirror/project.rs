//! The one way to copy a user's project. No link and no repository in the copy leads back to it.

use super::python;
use super::sources::Selection;
use crate::drivers::Folders;
use crate::drivers::disk::CancelFlag;
use crate::drivers::host::cache_dir;
use crate::drivers::originals::Original;
use crate::drivers::twin::Twin;
use crate::git::repository::Repository;
use crate::journal::Fault;
use crate::suite::actions::trees::Sources;
use crate::suite::real_paths::resolved;
use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

pub(super) struct Project<'a> {
    rules: &'a Sources,
    root: &'a Path,
    copy: &'a Path,
    /// Where the copies' repositories keep their objects.
    objects: PathBuf,
    selection: Selection<'a>,
    /// Each place that is being copied, with its copy: the project, and what its links lead to.
    copies: HashMap<PathBuf, PathBuf>,
    /// The repository of the project's own folder, until that is entered.
    around: Option<Repository>,
    /// Each folder on the way here that has a repository, with that one's index.
    entered: Vec<(PathBuf, Repository, Vec<u8>)>,
    original: Original,
}

/// What the copy has in the place of a link.
pub(super) enum LinkCopy {
    /// A link with this text.
    Text(PathBuf),
    /// A copy of this takes its place.
    Copy(PathBuf),
    Nothing,
}

impl<'a> Project<'a> {
    pub fn new(rules: &'a Sources, root: &'a Path, copy: &'a Path, folders: &Folders) -> Self {
        let ours = [&folders.root, &cache_dir()].map(|folder| resolved(folder));
        let ours = ours.into_iter().chain(folders.run.as_deref().map(resolved));
        let around = Repository::of(root);
        let git = around.as_ref().map(|repository| &*repository.shared);
        Self {
            rules,
            root,
            copy,
            objects: folders.git_objects(),
            selection: Selection::new(rules, root, git),
            copies: [(root.to_owned(), copy.to_owned())].into(),
            around,
            entered: Vec::new(),
            original: Original {
                ours: ours.flatten().collect(),
                ..Original::default()
            },
        }
    }

    /// All that has been read for the copy.
    pub fn into_original(mut self) -> Original {
        self.original.places.extend(self.copies.into_keys());
        self.original.repositories.extend(self.around);
        self.original
    }

    fn below<'p>(&self, to: &'p Path) -> &'p Path {
        to.strip_prefix(self.copy).unwrap_or(to)
    }

    pub fn takes(&self, from: &Path, to: &Path, source: &Metadata) -> bool {
        to == self.copy
            || !self.original.ours.contains(from) && self.selection.takes(self.below(to), source)
    }

    pub fn enter(&mut self, from: &Path, to: &Path) -> Result<(), Fault> {
        let below = self.below(to);
        self.selection.enter(from, below);
        let repository = match to == self.copy {
            true => self.around.take(),
            false => Repository::at(from),
        };
        if let Some(repository) = repository {
            let staged = repository.staged();
            let staged = staged.map_err(|cause| Fault::io("list the files of", from, cause))?;
            self.selection.track(below, &staged);
            self.entered.push((to.to_owned(), repository, staged));
        }
        Ok(())
    }

    /// Once a folder is copied: if it is a repository or a virtual environment, it stops naming the original.
    pub fn leave(&mut self, from: &Path, to: &Path, cancel: &CancelFlag) -> Result<(), Fault> {
        self.selection.leave();
        if python::is_environment(to) {
            python::rehome([from, to], [self.root, self.copy])
                .map_err(|cause| Fault::io("copy the environment", from, cause))?;
            let programs = (from.join("bin"), to.join("bin"));
            self.original.programs.push(programs);
        }
        let Some((_, repository, staged)) = self.entered.pop_if(|(copy, ..)| copy == to) else {
            return Ok(());
        };
        // A folder in which nothing is tracked only happens to lie in that repository.
        let is_its_own = repository.top == from || !staged.is_empty();
        let below = self.below(to);
        if is_its_own && !self.selection.refuses(&below.join(".git"), true) {
            let except = self.rules.except.iter();
            let except = except.flat_map(|path| path.0.strip_prefix(below).map(Path::to_owned));
            let (store, unlisted) = (&self.objects, Vec::from_iter(except));
            (Twin(to).make(&repository, &staged, store, &unlisted, cancel))
                .map_err(|cause| Fault::io("copy the repository of", from, cause))?;
        }
        self.original.repositories.push(repository);
        Ok(())
    }

    /// Takes an earlier copy to a commit. Gives the links that git has written, from the copy's folder.
    pub fn check_out(&mut self, commit: &str) -> Result<Vec<PathBuf>, Fault> {
        let twin = Twin(self.copy);
        let Some(repository) = self.around.as_ref().filter(|_| twin.exists()) else {
            let root = self.root.display();
            return Err(Fault::invalid(format!(
                "cannot check out {commit}: the copy of {root} has no repository"
            )));
        };
        (twin.check_out(commit, &repository.prefix))
            .map_err(|cause| Fault::io(&format!("check out {commit} of"), self.root, cause))
    }

    /// A link to something that is copied leads to that copy. Any other is replaced by a copy.
    pub fn link(&mut self, from: &Path, to: &Path, text: PathBuf) -> Result<LinkCopy, Fault> {
        let folder = from.parent().unwrap_or(from);
        if self.stays_inside(folder, &text) {
            return Ok(LinkCopy::Text(text));
        }
        let Some(real) = resolved(&folder.join(text)) else {
            return Ok(LinkCopy::Nothing);
        };
        if let Some((copy, rest)) = self.copy_of(&real) {
            let up = self.below(to).iter().skip(1).map(|_| Path::new(".."));
            let parts = [Path::new(".")].into_iter().chain(up);
            let parts = parts.chain([self.below(copy), rest]);
            return Ok(LinkCopy::Text(parts.flat_map(Path::components).collect()));
        }
        if self.root.starts_with(&real) || self.copy.starts_with(&real) {
            return Err(Fault::invalid(format!(
                "the link {} leads to a folder around the project or its copy; name it in `ignore`",
                from.display()
            )));
        }
        // These links stay: /dev/null cannot be harmed, and Python finds its libraries by its real path.
        let is_interpreter = real.is_file() && folder.parent().is_some_and(python::is_environment);
        if is_interpreter || real == Path::new("/dev/null") {
            (self.original.places).extend(is_interpreter.then(|| real.clone()));
            return Ok(LinkCopy::Text(real));
        }
        self.copies.insert(real.clone(), to.to_owned());
        Ok(LinkCopy::Copy(real))
    }

    /// The copy of the nearest place around `real` that is copied, and the way from there.
    fn copy_of<'p>(&self, real: &'p Path) -> Option<(&Path, &'p Path)> {
        let mut places = real.ancestors();
        places.find_map(|place| Some((&**self.copies.get(place)?, real.strip_prefix(place).ok()?)))
    }

    /// Whether the link surely leads into the copy. After a name, which may be a link, `..` may not.
    fn stays_inside(&self, folder: &Path, text: &Path) -> bool {
        let parts = Vec::from_iter(text.components().filter(|part| *part != Component::CurDir));
        let is_up = |part: &&Component<'_>| **part == Component::ParentDir;
        let (climbs, names) = parts.split_at(parts.iter().take_while(is_up).count());
        let depth = self.copy_of(folder).map(|(_, rest)| rest.iter().count());
        (names.iter()).all(|part| matches!(part, Component::Normal(_)))
            && depth.is_some_and(|depth| climbs.len() <= depth)
    }
}
