//! The one way to copy a user's project. No link and no repository in the copy leads back to it.

use super::python;
use super::sources::Selection;
use crate::drivers::disk::Patience;
use crate::drivers::originals::Original;
use crate::drivers::twin::Twin;
use crate::git::repository::Repository;
use crate::journal::Fault;
use crate::suite::actions::trees::Sources;
use crate::suite::real_paths::resolved;
use std::collections::{BTreeSet, HashMap};
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

/// Folders of Proofmark's own, by their real paths.
pub(super) struct Ours {
    /// Where the copies' repositories keep their objects.
    pub objects: PathBuf,
    /// Those that may lie inside a project, and are no part of it.
    pub folders: BTreeSet<PathBuf>,
}

pub(super) struct Project<'a> {
    rules: &'a Sources,
    root: &'a Path,
    copy: &'a Path,
    ours: &'a Ours,
    selection: Selection<'a>,
    /// Each place that is being copied, with its copy: the project, and what its links lead to.
    copies: HashMap<PathBuf, PathBuf>,
    /// The repository of the project's own folder, until that is entered.
    around: Option<Repository>,
    /// Each folder on the way here that has a repository, with that one's index.
    entered: Vec<(PathBuf, Repository, Vec<u8>)>,
    original: Original,
}

/// What becomes of a link.
pub(super) enum LinkFate {
    Text(PathBuf),
    /// A copy of this takes its place.
    Copy(PathBuf),
    Nothing,
}

impl<'a> Project<'a> {
    pub fn new(rules: &'a Sources, root: &'a Path, copy: &'a Path, ours: &'a Ours) -> Self {
        let around = Repository::of(root);
        let git = around.as_ref().map(|repository| &*repository.shared);
        Self {
            rules,
            root,
            copy,
            ours,
            selection: Selection::new(rules, root, git),
            copies: [(root.to_owned(), copy.to_owned())].into(),
            around,
            entered: Vec::new(),
            original: Original::default(),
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
            || !self.ours.folders.contains(from) && self.selection.takes(self.below(to), source)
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

    /// Cuts the ties that the folder has as a whole, as a repository or a virtual environment.
    pub fn leave(&mut self, from: &Path, to: &Path, patience: &Patience) -> Result<(), Fault> {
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
            let (store, unlisted) = (&self.ours.objects, Vec::from_iter(except));
            (Twin(to).make(&repository, &staged, store, &unlisted, patience))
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
        (twin.check_out(repository, commit))
            .map_err(|cause| Fault::io(&format!("check out {commit} of"), self.root, cause))
    }

    /// A link to something that is copied leads to that copy. Any other is replaced by a copy.
    pub fn link(&mut self, from: &Path, to: &Path, text: PathBuf) -> Result<LinkFate, Fault> {
        let folder = from.parent().unwrap_or(from);
        if self.stays_inside(folder, &text) {
            return Ok(LinkFate::Text(text));
        }
        let Some(real) = resolved(&folder.join(text)) else {
            return Ok(LinkFate::Nothing);
        };
        if let Some((copy, rest)) = self.copy_of(&real) {
            let up = self.below(to).iter().skip(1).map(|_| Path::new(".."));
            let parts = [Path::new(".")].into_iter().chain(up);
            let parts = parts.chain([self.below(copy), rest]);
            return Ok(LinkFate::Text(parts.flat_map(Path::components).collect()));
        }
        if self.root.starts_with(&real) || self.copy.starts_with(&real) {
            return Err(Fault::invalid(format!(
                "the link {} leads to a folder around the project or its copy; name it in `ignore`",
                from.display()
            )));
        }
        // A device holds nobody's work, and Python finds its libraries from where it really is.
        let is_interpreter = real.is_file() && folder.parent().is_some_and(python::is_environment);
        if is_interpreter || real == Path::new("/dev/null") {
            self.original
                .places
                .extend(is_interpreter.then(|| real.clone()));
            return Ok(LinkFate::Text(real));
        }
        self.copies.insert(real.clone(), to.to_owned());
        Ok(LinkFate::Copy(real))
    }

    /// The copy of the nearest place around `real` that is copied, and the way from there.
    fn copy_of<'p>(&self, real: &'p Path) -> Option<(&Path, &'p Path)> {
        let mut places = real.ancestors();
        places.find_map(|place| Some((&**self.copies.get(place)?, real.strip_prefix(place).ok()?)))
    }

    /// A `..` after a name could climb from wherever that name leads.
    fn stays_inside(&self, folder: &Path, text: &Path) -> bool {
        let parts = Vec::from_iter(text.components().filter(|part| *part != Component::CurDir));
        let climbs = parts
            .iter()
            .take_while(|part| **part == Component::ParentDir);
        let (climbs, names) = parts.split_at(climbs.count());
        let depth = self.copy_of(folder).map(|(_, rest)| rest.iter().count());
        names
            .iter()
            .all(|part| matches!(part, Component::Normal(_)))
            && depth.is_some_and(|depth| climbs.len() <= depth)
    }
}
