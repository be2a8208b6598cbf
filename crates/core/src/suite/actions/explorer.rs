//! What an explorer must say of itself, beyond what every action does.
//!
//! An explorer is an action that looks at the subject and then chooses its own trials. Its
//! generator is in `drivers::explorers`, its records in `journal::history`, and its checker in
//! `judge::explorers`.

use super::definition::Definition;
use crate::journal::replies::Done;
use crate::journal::{Shard, sha256_hex};
use crate::suite::template::Template;
use crate::suite::values::{Period, Text};
use serde::Serialize;
use wildmatch::WildMatch;

/// It has no reply, since all that it sees goes into its history.
pub trait Explorer: Definition<Reply = Done> {
    /// What it records beside the actions that it performs.
    type Record: Serialize;

    /// The kinds of finding that this request can give. A finding is named `KIND:TARGET`.
    fn kinds(request: &Template) -> Vec<&'static str>;

    /// Whether `--shard` splits its trials, so that its lane runs in every shard.
    fn splits(_request: &Template) -> bool {
        false
    }

    /// The target that all others lie below, if there is one and it is known before the run.
    fn root_target(_request: &Template) -> Option<String> {
        None
    }

    fn options(request: &Self::Request) -> ExplorerOptions;
}

/// The keys that every explorer's request has.
#[derive(Debug, Clone)]
pub struct ExplorerOptions {
    pub seed: Text,
    /// No trial begins after this time.
    pub budget: Option<Period>,
    /// A rule that this service breaks goes to the checker, and does not end the search.
    pub service: Option<String>,
}

/// A fixed seed, so that a run gives the same trials every time.
pub fn default_seed() -> Text {
    Text("1".to_owned())
}

/// Findings as `waive`, `fatal`, `--only` and `fails` name them: `KIND:TARGET`, with `*` and `?`.
#[derive(Debug, Clone, Copy)]
pub struct FindingPattern<'a> {
    pub kind: &'a str,
    pub target: &'a str,
}

impl<'a> FindingPattern<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (kind, target) = text.split_once(':')?;
        Some(Self { kind, target })
    }

    pub fn has_kind(self, kind: &str) -> bool {
        WildMatch::new(self.kind).matches(kind)
    }

    pub fn has_target(self, target: &str) -> bool {
        WildMatch::new(self.target).matches(target)
    }

    /// Whether it has this target or one above it, as `search` is above `search/limit`.
    pub fn covers(self, target: &str) -> bool {
        let mut above = target.match_indices('/').map(|(end, _)| &target[..end]);
        self.has_target(target) || above.any(|above| self.has_target(above))
    }

    /// Whether it can have this target or one below it.
    pub fn may_reach(self, root: &str) -> bool {
        let is_below = (self.target.strip_prefix(root)).is_some_and(|rest| rest.starts_with('/'));
        let head = self.target.split_once(['*', '?']);
        self.target == root || is_below || head.is_some_and(|(head, _)| root.starts_with(head))
    }
}

/// Whether the pattern names this finding.
pub fn names_finding(pattern: &str, finding: &str) -> bool {
    let both = FindingPattern::parse(pattern).zip(finding.split_once(':'));
    both.is_some_and(|(pattern, (kind, target))| {
        pattern.has_kind(kind) && pattern.has_target(target)
    })
}

/// The part of an exploration that this run is to do.
#[derive(Debug, Clone, Default)]
pub struct Narrowing {
    /// The patterns of `--only` that it is narrowed to; none if it is not narrowed.
    pub only: Option<Vec<String>>,
    pub shard: Option<Shard>,
}

impl Narrowing {
    pub fn wants(&self, target: &str) -> bool {
        self.has_pattern(|pattern| pattern.covers(target))
    }

    pub fn wants_kind(&self, kind: &str) -> bool {
        self.has_pattern(|pattern| pattern.has_kind(kind))
    }

    fn has_pattern(&self, fits: impl Fn(FindingPattern<'_>) -> bool) -> bool {
        let fits = |text: &String| FindingPattern::parse(text).is_some_and(&fits);
        self.only.as_ref().is_none_or(|all| all.iter().any(fits))
    }

    /// Whether the target falls to this shard. Stored evidence is held to this, so it must not change.
    pub fn is_in_shard(&self, target: &str) -> bool {
        self.shard.is_none_or(|Shard { index, count }| {
            let number = u32::from_str_radix(&sha256_hex(target)[..8], 16).unwrap_or_default();
            number.checked_rem(count) == index.checked_sub(1)
        })
    }

    /// Its scenario runs only for the findings of another step.
    pub fn wants_nothing(&self) -> bool {
        self.only.as_ref().is_some_and(Vec::is_empty)
    }
}
