//! Where a suite's files come from, and the set of them that a lane stores and hashes.

use super::built_in;
use super::user_files::{decode_lines, is_generated, read_file, walk_cause};
use crate::journal::{redact::MARK, sha256_hex};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const MAX_TOTAL: usize = 64 << 20;

/// Where a suite that `extends` a built-in one finds it. A lane stores it there, so that an audit
/// reads the text that ran, and not that of a later release.
pub const BUILT_IN: &str = "proofmark-built-in/";

/// Files by `/`-separated path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The names of the built-in suites.
pub fn built_in_names() -> Vec<String> {
    built_in::names("suites").map(str::to_owned).collect()
}

/// `path`, which is relative to the folder `base`, without `.` or inner `..`.
pub fn join(base: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in base.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A place to read a suite from. Paths are relative to the folder of its main file.
#[derive(Debug, Clone)]
pub enum Origin {
    /// An absolute folder.
    Disk(PathBuf),
    /// A tree, and the main file's folder in it.
    Memory(Files, String),
}

impl Origin {
    pub fn built_in() -> Self {
        let mut files = Files::new();
        let for_suites = built_in::folders()
            .iter()
            .filter(|(name, _)| *name != "clients");
        let mut folders: Vec<_> = for_suites.map(|(prefix, dir)| (prefix, dir)).collect();
        while let Some((prefix, dir)) = folders.pop() {
            folders.extend(dir.dirs().map(|dir| (prefix, dir)));
            for file in dir.files() {
                files.insert(
                    join(prefix, &file.path().to_string_lossy()),
                    file.contents().to_vec(),
                );
            }
        }
        Self::Memory(files, "suites".to_owned())
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Disk(dir) => match path.strip_prefix(BUILT_IN) {
                Some(path) => built_in::read("suites", path)
                    .map(<[u8]>::to_vec)
                    .ok_or(ErrorKind::NotFound.into()),
                None => read_file(&dir.join(path)),
            },
            Self::Memory(files, dir) => files
                .get(&join(dir, path))
                .cloned()
                .ok_or(ErrorKind::NotFound.into()),
        }
    }

    /// The file at `path`, or every file below it.
    pub fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let mut found = Vec::new();
        match self {
            Self::Disk(dir) => {
                let root = dir.join(path);
                for entry in walkdir::WalkDir::new(&root) {
                    let entry = entry.map_err(walk_cause)?;
                    let below = entry
                        .path()
                        .strip_prefix(&root)
                        .unwrap_or(entry.path())
                        .to_string_lossy();
                    if !entry.path().is_dir() && !below.split(['/', '\\']).any(is_generated) {
                        if entry
                            .path()
                            .strip_prefix(&root)
                            .is_ok_and(|below| below.to_str().is_none())
                        {
                            let name = crate::journal::json::spell(entry.file_name());
                            return Err(io::Error::other(format!(
                                "the name of {name} is not UTF-8"
                            )));
                        }
                        found.push(join(path, &below));
                    }
                }
            }
            Self::Memory(files, dir) => {
                let root = join(dir, path);
                let below = files.keys().filter_map(|name| name.strip_prefix(&root));
                let below = below
                    .filter(|rest| root.is_empty() || rest.is_empty() || rest.starts_with('/'));
                found.extend(below.map(|rest| join(path, rest)));
            }
        }
        if found.is_empty() {
            Err(io::Error::other("there is no file there"))
        } else {
            Ok(found)
        }
    }

    fn folder_names(&self) -> Vec<String> {
        match self {
            Self::Disk(dir) => dir
                .iter()
                .skip(1)
                .map(|name| name.to_string_lossy().into_owned())
                .collect(),
            Self::Memory(_, dir) => dir
                .split('/')
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
        }
    }
}

/// The main file and all that it refers to.
#[derive(Debug, Clone)]
pub struct Sources {
    pub origin: Origin,
    pub main: String,
    files: Files,
    size: usize,
}

impl Sources {
    pub fn new(origin: Origin, main: &str) -> Self {
        Self {
            origin,
            main: main.to_owned(),
            files: Files::new(),
            size: 0,
        }
    }

    /// With these bytes in place of the main file's own.
    pub fn with_main(mut self, bytes: Vec<u8>) -> Self {
        self.files.insert(self.main.clone(), bytes);
        self
    }

    /// Reads a file and makes it part of the suite.
    pub fn add(&mut self, path: &str) -> io::Result<&[u8]> {
        if !self.files.contains_key(path) {
            let bytes = self.origin.read(path)?;
            self.size += bytes.len();
            if self.size > MAX_TOTAL {
                return Err(io::Error::other(format!(
                    "the suite's files exceed {} MiB in all",
                    MAX_TOTAL >> 20
                )));
            }
            self.files.insert(path.to_owned(), bytes);
        }
        Ok(self.get(path).unwrap_or_default())
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    /// Whether redaction has changed one of the files.
    pub fn has_placeholder(&self) -> bool {
        (self.files.values()).any(|bytes| String::from_utf8_lossy(bytes).contains(MARK))
    }

    /// The files as one tree that holds them all, and the main file's path in it.
    pub fn tree(&self) -> (Files, String) {
        let climb = |path: &String| path.split('/').take_while(|part| *part == "..").count();
        let depth = self.files.keys().map(climb).max().unwrap_or(0);
        let names = self.origin.folder_names();
        let dir = names[names.len().saturating_sub(depth)..].join("/");
        let files = self
            .files
            .iter()
            .map(|(path, bytes)| (join(&dir, path), bytes.clone()));
        (files.collect(), join(&dir, &self.main))
    }

    /// A lone file's SHA-256, else that of a list of paths and digests. How text was saved is ignored.
    pub fn digest(&self) -> String {
        let digest =
            |bytes: &[u8]| decode_lines(bytes).map_or_else(|_| sha256_hex(bytes), sha256_hex);
        let main = digest(self.get(&self.main).unwrap_or_default());
        let others = self.files.iter().filter(|(path, _)| **path != self.main);
        let others: String = others
            .map(|(path, bytes)| format!("{}  {path}\n", digest(bytes)))
            .collect();
        if others.is_empty() {
            main
        } else {
            sha256_hex(format!("{main}\n{others}"))
        }
    }
}

/// Writes a tree below `root`.
pub fn write_tree(files: &Files, root: &Path) -> io::Result<()> {
    for (name, bytes) in files {
        let path = root.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(root))?;
        std::fs::write(path, bytes)?;
    }
    Ok(())
}
