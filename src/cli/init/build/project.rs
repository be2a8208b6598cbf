//! Reads the user's project. Paths start at its folder and have `/`.

use crate::git::repository::{Repository, Tracked};
use crate::suite::user_files::{decode_lines, read_file};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) struct Project {
    pub root: PathBuf,
    repository: Option<Repository>,
    tracked: BTreeSet<String>,
    submodules: Vec<String>,
    /// The highest untracked paths that git ignores. A folder ends in `/`.
    pub ignored: Vec<String>,
}

pub(super) fn with_slashes(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join("/")
}

/// Empty if the file cannot be read: the build will then say what is wrong with it.
pub(super) fn text_of(path: &Path) -> String {
    (read_file(path).ok())
        .and_then(|bytes| decode_lines(&bytes).ok())
        .unwrap_or_default()
}

impl Project {
    pub fn at(root: &Path) -> Self {
        let repository = Repository::of(root);
        let staged = (repository.as_ref()).and_then(|git| git.staged().ok());
        let staged = Vec::from_iter(Tracked::all(staged.as_deref().unwrap_or_default()));
        let name = |row: &Tracked<'_>| with_slashes(&row.path);
        let listing = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        let ignored = (repository.as_ref()).and_then(|git| git.ask(&listing).ok());
        let ignored = String::from_utf8_lossy(ignored.as_deref().unwrap_or_default());
        Self {
            root: root.to_owned(),
            tracked: staged.iter().map(name).collect(),
            submodules: (staged.iter().filter(|row| row.is_submodule()).map(name)).collect(),
            ignored: ignored.split_terminator('\0').map(str::to_owned).collect(),
            repository,
        }
    }

    /// Whether the copy will have it, as a fresh clone would.
    pub fn has(&self, name: &str) -> bool {
        let is_ignored = |path: &String| path.trim_end_matches('/') == name;
        self.root.join(name).exists() && !self.ignored.iter().any(is_ignored)
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn text(&self, name: &str) -> String {
        text_of(&self.root.join(name))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(name)).unwrap_or_default()
    }

    pub fn toml(&self, name: &str) -> serde_json::Value {
        toml::from_str::<toml::Table>(&self.text(name))
            .map_or_else(|_| Default::default(), |table| serde_json::json!(table))
    }

    /// Whether git tracks this file, or one in this folder.
    pub fn tracks(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.tracked.range(folder.clone()..).next();
        self.tracked.contains(path)
            || next.is_some_and(|file| file.starts_with(&folder))
            || (self.submodules.iter()).any(|module| Path::new(path).starts_with(module))
    }

    /// The files that are neither hidden nor ignored, in order.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.require_git(false).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| entry.file_name() != "node_modules");
        let files = walk.build().flatten().filter(|it| it.path().is_file());
        files.filter_map(|file| Some(with_slashes(file.path().strip_prefix(&self.root).ok()?)))
    }

    /// How far it lies below the top of its repository.
    fn depth(&self) -> Option<usize> {
        Some(self.repository.as_ref()?.prefix.matches('/').count())
    }

    /// The folders around it that may be the root of its workspace, the nearest first.
    pub fn folders_above(&self) -> impl Iterator<Item = &Path> {
        self.root
            .ancestors()
            .skip(1)
            .take(self.depth().unwrap_or(usize::MAX))
    }

    /// The whole checkout, if this is only a folder of it.
    pub fn whole_checkout(&self) -> Option<Self> {
        let depth = self.depth()?;
        let top = self.root.ancestors().nth(depth)?;
        (depth > 0 && !self.tracked.is_empty()).then(|| Self::at(top))
    }

    pub fn path_from(&self, above: &Self) -> String {
        with_slashes(self.root.strip_prefix(&above.root).unwrap_or(&self.root))
    }

    pub fn is_shallow(&self) -> bool {
        (self.repository.as_ref()).is_some_and(|git| git.shared.join("shallow").exists())
    }

    pub fn empty_submodule(&self) -> Option<&String> {
        let is_empty = |name: &&String| {
            let entries = std::fs::read_dir(self.root.join(name));
            !entries.is_ok_and(|mut entries| entries.next().is_some())
        };
        self.submodules.iter().find(is_empty)
    }
}
