//! The names of the store's refs, as in `refs/proofmark/commits/8f/8f3c2a…/20261229T062826Z-100f4a95.41b7e05c9a36`.
//!
//! That is the commit's first two digits, which keep git's folders small; the commit; the run's
//! id; and the start of the commit's tree. A name only says where to look: what counts is in the files.

use crate::git::commits::{is_hash, trees};
use crate::git::refs::Refs;
use crate::requirements::short;
use serde::Serialize;
use std::collections::HashSet;

pub(super) const ROOT: &str = "refs/proofmark/commits";
/// Begins the id of an exception.
pub(super) const EXCEPTION: &str = "exception-";

/// A stored run or exception.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct StoreEntry {
    pub commit: String,
    pub id: String,
    /// Older evidence does not record it.
    #[serde(skip)]
    pub tree: Option<String>,
    /// The commit that holds its files.
    pub object: String,
}

impl StoreEntry {
    /// None if the parts, which come from a bundle or a remote, would not make a name of ours.
    pub(super) fn new(commit: &str, id: &str, tree: Option<&str>, object: &str) -> Option<Self> {
        let is_plain = id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let is_commit = is_hash(commit) && [40, 64].contains(&commit.len());
        (is_commit && is_plain && (1..=64).contains(&id.len()) && tree.is_none_or(is_hash)).then(
            || Self {
                commit: commit.to_owned(),
                id: id.to_owned(),
                tree: tree.map(|tree| short(tree).to_owned()),
                object: object.to_owned(),
            },
        )
    }

    fn parse(name: &str, object: &str) -> Option<Self> {
        let mut parts = name.rsplit('/');
        let (last, commit) = parts.next().zip(parts.next())?;
        let (id, tree) = last
            .split_once('.')
            .map_or((last, None), |(id, tree)| (id, Some(tree)));
        Self::new(commit, id, tree, object).filter(|entry| entry.name() == name)
    }

    /// The entries among some refs, and the names that are not ours.
    pub(super) fn of(refs: &Refs) -> (Vec<Self>, Vec<String>) {
        let (mut entries, mut others) = (Vec::new(), Vec::new());
        for (name, object) in refs {
            match Self::parse(name, object) {
                Some(entry) => entries.push(entry),
                None => others.push(name.clone()),
            }
        }
        (entries, others)
    }

    pub fn name(&self) -> String {
        let Self { commit, id, .. } = self;
        let tree = self.tree.as_ref().map(|tree| format!(".{tree}"));
        format!(
            "{ROOT}/{}/{commit}/{id}{}",
            &commit[..2],
            tree.unwrap_or_default()
        )
    }

    pub fn is_exception(&self) -> bool {
        self.id.starts_with(EXCEPTION)
    }

    /// For an entry that holds a single lane: the name of the entry of its whole run.
    pub(super) fn whole_run(&self) -> Option<String> {
        let (run, _) = self
            .id
            .rsplit_once('-')
            .filter(|(run, _)| run.contains('-'))?;
        let id = run.to_owned();
        Some(Self { id, ..self.clone() }.name())
    }

    /// When the run began, by its id, in seconds since 1970.
    pub(super) fn time(&self) -> Option<u64> {
        let time = jiff::civil::DateTime::strptime("%Y%m%dT%H%M%SZ", self.id.get(..16)?).ok()?;
        let time = jiff::tz::Offset::UTC.to_timestamp(time).ok()?;
        time.as_second().try_into().ok()
    }

    /// As reports name it.
    pub fn shown(&self) -> String {
        format!("store/{}/{}", short(&self.commit), self.id)
    }
}

pub(super) fn refs<'a>(entries: impl IntoIterator<Item = &'a StoreEntry>) -> Refs {
    let pair = |entry: &StoreEntry| (entry.name(), entry.object.clone());
    entries.into_iter().map(pair).collect()
}

/// Which entries a command is about.
#[derive(Clone, Copy)]
pub enum StoreQuery<'a> {
    All,
    /// The hashes may be abbreviated.
    Commits(&'a [String]),
    /// Those commits, and every other with the tree of one of them.
    Trees(&'a [String]),
}

impl StoreQuery<'_> {
    /// Ref patterns that match all of these entries. One commit's entries are found without reading the
    /// others.
    pub(super) fn patterns(self) -> Vec<String> {
        match self {
            Self::Commits([commit]) if is_hash(commit) && commit.len() > 2 => {
                vec![format!("{ROOT}/{}/{commit}*/*", &commit[..2])]
            }
            _ => vec![ROOT.to_owned()],
        }
    }

    pub(super) fn among(self, mut entries: Vec<StoreEntry>) -> Vec<StoreEntry> {
        let (Self::Commits(commits) | Self::Trees(commits)) = self else {
            return entries;
        };
        let lengths: HashSet<usize> = commits.iter().map(String::len).collect();
        let named: HashSet<&str> = commits.iter().map(String::as_str).collect();
        let is_named = |entry: &StoreEntry| {
            let mut starts = lengths
                .iter()
                .filter_map(|length| entry.commit.get(..*length));
            starts.any(|start| named.contains(start))
        };
        if let Self::Commits(_) = self {
            entries.retain(is_named);
            return entries;
        }
        let unmarked = entries.iter().filter(|entry| entry.tree.is_none());
        let known = trees(
            named
                .iter()
                .copied()
                .chain(unmarked.map(|entry| &*entry.commit)),
        );
        let tree_of = |entry: &StoreEntry| {
            let from_git = || Some(short(known.get(&entry.commit)?).to_owned());
            entry.tree.clone().or_else(from_git)
        };
        let from_git = commits
            .iter()
            .filter_map(|commit| Some(short(known.get(commit)?).to_owned()));
        let recorded = entries
            .iter()
            .filter(|entry| is_named(entry))
            .filter_map(tree_of);
        let wanted: HashSet<String> = from_git.chain(recorded).collect();
        entries.retain(|entry| {
            is_named(entry) || tree_of(entry).is_some_and(|tree| wanted.contains(&tree))
        });
        entries
    }
}
