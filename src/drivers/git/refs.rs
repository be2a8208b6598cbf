//! Refs here and at a remote. Nothing in this file can move a ref: it is made, or it is deleted.

use super::run::{NoAnswer, ask, tell};
use std::collections::BTreeMap;

/// Objects by the names of their refs.
pub type Refs = BTreeMap<String, String>;

/// So that a command line stays within what Windows takes.
const PUSHED_AT_ONCE: usize = 100;

fn parse(listing: &str) -> Refs {
    let rows = listing.lines().filter_map(|line| line.split_once('\t'));
    rows.map(|(object, name)| (name.to_owned(), object.to_owned()))
        .collect()
}

/// In a pattern, `*` stops at a `/`.
pub fn local(patterns: &[String]) -> Result<Refs, NoAnswer> {
    let mut args = vec!["for-each-ref", "--format=%(objectname)%09%(refname)"];
    args.extend(patterns.iter().map(String::as_str));
    ask(&args).map(|listing| parse(&listing))
}

/// In a pattern, `*` goes past a `/`.
pub fn remote(remote: &str, pattern: &str) -> Result<Refs, NoAnswer> {
    ask(&["ls-remote", "--", remote, pattern]).map(|listing| parse(&listing))
}

fn update(verb: &str, refs: &Refs) -> Result<(), NoAnswer> {
    let lines = refs
        .iter()
        .map(|(name, object)| format!("{verb} {name} {object}\n"));
    tell(
        &["update-ref", "--no-deref", "--stdin"],
        String::from_iter(lines),
    )
    .map(drop)
}

/// Makes all of them, or none if one is there already.
pub fn create(refs: &Refs) -> Result<(), NoAnswer> {
    update("create", refs)
}

pub fn delete(refs: &Refs) -> Result<(), NoAnswer> {
    update("delete", refs)
}

/// Brings the objects, and writes no ref.
pub fn fetch(remote: &str, refs: &Refs) -> Result<(), NoAnswer> {
    // With nothing named, git would fetch the branches.
    if refs.is_empty() {
        return Ok(());
    }
    let args = [
        "fetch",
        "--quiet",
        "--stdin",
        "--no-tags",
        "--no-prune",
        "--no-filter",
        "--no-auto-gc",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--refmap=",
        "--",
        remote,
    ];
    let objects = refs.values().map(|object| format!("{object}\n"));
    tell(&args, String::from_iter(objects)).map(drop)
}

/// Each refspec is `OBJECT:NAME`, or `:NAME` to delete. Hooks are for the user's own commits.
pub fn push(remote: &str, refspecs: &[String]) -> Result<(), NoAnswer> {
    let mut outcome = Ok(());
    for refspecs in refspecs.chunks(PUSHED_AT_ONCE) {
        let mut args = vec!["push", "--quiet", "--no-verify", "--no-follow-tags"];
        args.extend(["--recurse-submodules=no", "--", remote]);
        args.extend(refspecs.iter().map(String::as_str));
        outcome = outcome.and(ask(&args).map(drop));
    }
    outcome
}
