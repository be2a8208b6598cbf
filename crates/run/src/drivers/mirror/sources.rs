//! Which files of a user's project are its sources: what git tracks, and what it would not ignore.

use crate::git::repository::Tracked;
use crate::suite::actions::trees::Sources;
use ignore::gitignore::Gitignore;
use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// What holds for the entries of one folder.
enum FolderRule {
    Kept,
    /// It is entered only for the tracked files in it.
    Ignored,
    Gitignore(Gitignore),
}

/// Paths start at the project's folder.
pub(super) struct Selection<'a> {
    rules: &'a Sources,
    root: &'a Path,
    /// Each folder on the way here, the nearest last.
    way: Vec<FolderRule>,
    tracked: HashSet<PathBuf>,
    above_tracked: HashSet<PathBuf>,
}

/// As git does, this passes over a line that it cannot read.
fn rules_in(folder: &Path, file: &Path) -> FolderRule {
    let mut builder = ignore::gitignore::GitignoreBuilder::new(folder);
    builder.add(file);
    FolderRule::Gitignore(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}

impl<'a> Selection<'a> {
    /// `git` is the folder that the worktrees of its repository share.
    pub fn new(rules: &'a Sources, root: &'a Path, git: Option<&Path>) -> Self {
        let mut way = Vec::new();
        if let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) {
            let above = root.ancestors().skip(1);
            let above = above.take_while(|folder| folder.starts_with(top));
            way.extend(above.map(|folder| rules_in(folder, &folder.join(".gitignore"))));
            way.extend(git.map(|git| rules_in(top, &git.join("info/exclude"))));
            way.reverse();
        }
        Self {
            rules,
            root,
            way,
            tracked: HashSet::new(),
            above_tracked: HashSet::new(),
        }
    }

    /// Learns the index of the repository at `folder`.
    pub fn track(&mut self, folder: &Path, staged: &[u8]) {
        for file in Tracked::all(staged).map(|tracked| folder.join(tracked.path)) {
            for above in file.ancestors().skip(1) {
                if !self.above_tracked.insert(above.to_owned()) {
                    break;
                }
            }
            self.tracked.insert(file);
        }
    }

    /// Whether the suite leaves it out, whatever git says.
    pub fn refuses(&self, path: &Path, is_dir: bool) -> bool {
        let is_excepted = self.rules.except.iter().any(|except| except.0 == path);
        is_excepted || self.rules.ignore.matches(path, is_dir)
    }

    pub fn takes(&self, path: &Path, source: &Metadata) -> bool {
        let is_dir = source.is_dir();
        // It may be a file or a link that leads to the original's repository.
        if path.ends_with(".git") || self.refuses(path, is_dir) {
            return false;
        }
        // A link to a folder is kept as that folder would be.
        self.is_kept(path, is_dir || source.is_symlink())
            || self.above_tracked.contains(path)
            || !self.is_ignored(path, is_dir)
    }

    fn is_kept(&self, path: &Path, is_dir: bool) -> bool {
        matches!(self.way.last(), Some(FolderRule::Kept)) || self.rules.keep.matches(path, is_dir)
    }

    fn is_ignored(&self, path: &Path, is_dir: bool) -> bool {
        let whole = self.root.join(path);
        let verdict = self.way.iter().rev().find_map(|folder| match folder {
            FolderRule::Kept => Some(false),
            FolderRule::Ignored => Some(true),
            FolderRule::Gitignore(rules) => {
                let matched = rules.matched(&whole, is_dir);
                (!matched.is_none()).then(|| matched.is_ignore())
            }
        });
        verdict == Some(true) && !self.tracked.contains(path)
    }

    /// `from` is where the folder really is.
    pub fn enter(&mut self, from: &Path, path: &Path) {
        let is_root = path.as_os_str().is_empty();
        self.way.push(if !is_root && self.is_kept(path, true) {
            FolderRule::Kept
        } else if !is_root && self.is_ignored(path, true) {
            FolderRule::Ignored
        } else {
            rules_in(&self.root.join(path), &from.join(".gitignore"))
        });
    }

    pub fn leave(&mut self) {
        self.way.pop();
    }
}
