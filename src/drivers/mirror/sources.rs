//! What `mirror` takes of a user's project, so that the copy is unbuilt and leads nowhere else.

use crate::journal::Fault;
use crate::suite::actions::trees::{Inner, Sources};
use ignore::gitignore::Gitignore;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

pub(super) struct Project<'a> {
    rules: &'a Sources,
    root: &'a Path,
    copy: &'a Path,
    /// The `.gitignore` of each folder on the way here, the nearest last. None in a kept folder.
    gitignores: Vec<Option<Gitignore>>,
    /// Each place that is being copied, with its copy: the project, and what its links lead to.
    copies: Vec<(PathBuf, PathBuf)>,
}

/// What becomes of a link.
pub(super) enum LinkFate {
    Text(PathBuf),
    /// A copy of this takes its place.
    Copy(PathBuf),
    Nothing,
}

/// As git does, this passes over a line that it cannot read.
fn gitignore(folder: &Path, file: &Path) -> Option<Gitignore> {
    let mut builder = ignore::gitignore::GitignoreBuilder::new(folder);
    builder.add(file);
    Some(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}

impl<'a> Project<'a> {
    pub fn new(rules: &'a Sources, root: &'a Path, copy: &'a Path) -> Self {
        let mut gitignores = Vec::new();
        if let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) {
            let above = root.ancestors().skip(1);
            let above = above.take_while(|folder| folder.starts_with(top));
            gitignores.extend(above.map(|folder| gitignore(folder, &folder.join(".gitignore"))));
            gitignores.push(gitignore(top, &top.join(".git/info/exclude")));
            gitignores.reverse();
        }
        Self {
            rules,
            root,
            copy,
            gitignores,
            copies: vec![(root.to_owned(), copy.to_owned())],
        }
    }

    fn below<'p>(&self, to: &'p Path) -> &'p Path {
        to.strip_prefix(self.copy).unwrap_or(to)
    }

    /// Whether the file or folder that would be copied to `to` is a source.
    pub fn takes(&self, to: &Path, source: &Metadata) -> bool {
        let (below, is_dir) = (self.below(to), source.is_dir());
        if below.as_os_str().is_empty() {
            return true;
        }
        let rules = self.rules;
        if rules.ignore.matches(below, is_dir) || rules.except.contains(&Inner(below.to_owned())) {
            return false;
        }
        // A link to a folder is kept as that folder would be.
        if self.is_kept(below, is_dir || source.is_symlink()) {
            return true;
        }
        let path = self.root.join(below);
        let nearest_first = self.gitignores.iter().rev().flatten();
        let mut verdicts = nearest_first.map(|rules| rules.matched(&path, is_dir));
        let verdict = verdicts.find(|verdict| !verdict.is_none());
        !below.ends_with(".git") && verdict.is_none_or(|verdict| verdict.is_whitelist())
    }

    fn is_kept(&self, below: &Path, is_dir: bool) -> bool {
        matches!(self.gitignores.last(), Some(None)) || self.rules.keep.matches(below, is_dir)
    }

    pub fn enter(&mut self, from: &Path, to: &Path) {
        let below = self.below(to);
        let own = match self.is_kept(below, true) {
            true => None,
            false => gitignore(&self.root.join(below), &from.join(".gitignore")),
        };
        self.gitignores.push(own);
    }

    pub fn leave(&mut self) {
        self.gitignores.pop();
    }

    /// A link to something that is copied leads to that copy. Any other is replaced by a copy.
    pub fn link(&mut self, from: &Path, to: &Path, text: PathBuf) -> Result<LinkFate, Fault> {
        let folder = from.parent().unwrap_or(from);
        let own = (self.copies.iter()).find_map(|(place, _)| folder.strip_prefix(place).ok());
        let climbs = (text.components()).filter(|part| *part == Component::ParentDir);
        if text.is_relative() && own.is_some_and(|own| climbs.count() <= own.iter().count()) {
            return Ok(LinkFate::Text(text));
        }
        let Some(real) = from
            .canonicalize()
            .ok()
            .or(super::resolved(&folder.join(text)))
        else {
            return Ok(LinkFate::Nothing);
        };
        let copied = (self.copies.iter())
            .find_map(|(place, copy)| Some(copy.join(real.strip_prefix(place).ok()?)));
        if let Some(copied) = copied {
            let up = self.below(to).iter().skip(1).map(|_| Path::new(".."));
            let parts = [Path::new(".")].into_iter().chain(up);
            return Ok(LinkFate::Text(parts.chain([self.below(&copied)]).collect()));
        }
        if self.root.starts_with(&real) || self.copy.starts_with(&real) {
            return Err(Fault::invalid(format!(
                "the link {} leads to a folder around the project or its copy; name it in `ignore`",
                from.display()
            )));
        }
        self.copies.push((real.clone(), to.to_owned()));
        Ok(LinkFate::Copy(real))
    }
}
