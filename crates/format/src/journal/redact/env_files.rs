//! The credentials in a project's `.env` files, which its programs read without being told to.

use super::names::is_among;
use super::places::{self, Credential};
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

const LARGEST: u64 = 1 << 20;
const TEMPLATES: &str = "example examples sample template tpl dist schema";
/// Folders that tools fetch or generate. They are large, and hold none of the user's settings.
const GENERATED: &str = "node_modules target vendor venv __pycache__ site-packages proofmark-runs";

/// How many entries of a tree are looked at, the shallowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// For a folder that a program only starts in, which may be the user's home.
    Near = 5_000,
    /// For a tree that is about to be copied, which takes far longer than this.
    Whole = 1_000_000,
}

/// The credentials in and below `folder`, and above it up to the root of its repository. The result is
/// cached for all lanes.
pub fn around(folder: &Path, reach: Reach) -> Arc<[Credential]> {
    type Searched = BTreeMap<(PathBuf, Reach), Arc<[Credential]>>;
    static SEARCHED: Mutex<Searched> = Mutex::new(BTreeMap::new());
    let search = || {
        let mut files = below(folder, reach as usize, true);
        let top = folder.ancestors().position(|it| it.join(".git").exists());
        for above in folder.ancestors().skip(1).take(top.unwrap_or(0)) {
            files.extend(below(above, Reach::Near as usize, false));
        }
        let is_small = |file: &&PathBuf| {
            (file.metadata()).is_ok_and(|facts| facts.is_file() && facts.len() <= LARGEST)
        };
        let texts = (files.iter().filter(is_small)).filter_map(|file| std::fs::read(file).ok());
        // A byte order mark decides the encoding, since PowerShell writes UTF-16.
        let texts = texts.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        // A key that is commented out still leaks when the file is printed.
        let all = texts.flat_map(|text| variables(&format!("\n{text}").replace("\n#", "\n")));
        all.flat_map(|(name, value)| places::in_variable(&name, &value))
            .collect()
    };
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (folder.components().collect(), reach);
    searched.entry(key).or_insert_with(search).clone()
}

fn is_env_file(name: &str) -> bool {
    let is_one = name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars";
    is_one
        && !name
            .split(['.', '-', '_'])
            .any(|it| is_among(it, TEMPLATES))
}

fn below(root: &Path, mut allowance: usize, descends: bool) -> Vec<PathBuf> {
    if is_env_file(&root.file_name().unwrap_or_default().to_string_lossy()) && root.is_file() {
        return vec![root.to_owned()];
    }
    // `.env` is also tried by name, in case the folder is too large to list.
    let mut files = vec![root.join(".env")];
    let mut folders = VecDeque::from([root.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| allowance > 0) {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut entries = Vec::from_iter(entries.take(allowance));
        allowance = allowance.saturating_sub(entries.len() + 1);
        entries.sort_by_cached_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(is_env_file(&name).then(|| entry.path()));
            } else if descends && !is_tools_own(&name) {
                folders.push_back(entry.path());
            }
        }
    }
    files
}

fn is_tools_own(folder: &str) -> bool {
    is_among(folder, GENERATED)
        || folder.starts_with('.') && !is_among(folder, ".devcontainer .config .docker .vscode")
}

/// The names and values in such a file.
pub fn variables(text: &str) -> Vec<(String, String)> {
    let (mut rest, mut found) = (text, Vec::new());
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let assigned = line.split_once('=').map(|(name, value)| {
            let name = name.trim().trim_start_matches("export ").trim_start();
            (name, value.trim_start())
        });
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let Some((name, value)) = assigned.filter(|(name, _)| name.chars().all(is_in_name)) else {
            rest = next;
            continue;
        };
        let (value, after) = quoted(&rest[line.len() - value.len()..]).unwrap_or_else(|| {
            let uncommented = value.split(" #").next().unwrap_or_default();
            (uncommented.trim_end().to_owned(), next)
        });
        found.extend((!name.is_empty()).then(|| (name.to_owned(), value)));
        rest = after;
    }
    found
}

/// A value in quotes, which may go over lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let (mut chars, mut value) = (text[1..].chars(), String::new());
    loop {
        match chars.next()? {
            c if c == quote => return Some((value, chars.as_str())),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}
