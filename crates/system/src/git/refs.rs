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
    if refs.is_empty() {
        return Ok(());
    }
    let lines = (refs.iter()).map(|(name, object)| format!("{verb} {name} {object}\n"));
    let args = ["update-ref", "--no-deref", "--stdin"];
    tell(&args, String::from_iter(lines)).map(drop)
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

/// It runs no hook, since those are meant for the user's own commits.
fn push_some(remote: &str, option: &str, refspecs: &[String]) -> Result<(), NoAnswer> {
    // A mirror would refuse to push single refs. A URL has no such setting.
    let name = Some(remote).filter(|name| !name.contains(['/', '\\', ':', '=']));
    let setting = format!("remote.{}.mirror=false", name.unwrap_or("origin"));
    let mut args = vec![
        "-c",
        &setting,
        "push",
        "--quiet",
        "--no-verify",
        "--no-follow-tags",
    ];
    args.extend(["--recurse-submodules=no", option, "--", remote]);
    args.extend(refspecs.iter().map(String::as_str));
    ask(&args).map(drop)
}

/// Pushes as many of them as the remote takes.
pub fn push(remote: &str, refs: &Refs) -> Result<(), NoAnswer> {
    let refspecs = Vec::from_iter(refs.iter().map(|(name, object)| format!("{object}:{name}")));
    let batches = refspecs.chunks(PUSHED_AT_ONCE);
    let outcomes = Vec::from_iter(batches.map(|batch| push_some(remote, "--no-atomic", batch)));
    outcomes.into_iter().collect()
}

/// Deletes each group of names at the remote, whole or not at all.
pub fn delete_at(
    remote: &str,
    groups: impl IntoIterator<Item = Vec<String>>,
) -> Result<(), NoAnswer> {
    let (mut groups, mut batch) = (groups.into_iter().peekable(), Vec::new());
    while let Some(group) = groups.next() {
        batch.extend(group.iter().map(|name| format!(":{name}")));
        if batch.len() >= PUSHED_AT_ONCE || groups.peek().is_none() {
            push_some(remote, "--atomic", &std::mem::take(&mut batch))?;
        }
    }
    Ok(())
}
