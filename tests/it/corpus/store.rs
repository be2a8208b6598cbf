//! What a release kept in git is still fetched, read and judged as it was.

use super::contents::assert_neutral;
use super::{Corpus, corpora, printed};
use crate::common::{Sandbox, files_below};
use proofmark_format::journal::sha256_hex;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

/// What the release said to one command.
#[derive(Deserialize)]
pub struct Answer {
    exit: i32,
    /// Its JSON, without the words.
    facts: Value,
}

fn git(dir: &Path, args: &[&str]) -> String {
    let output = Command::new("git").args(args).current_dir(dir).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Each corpus that has a store, with a new clone that has fetched it.
fn clones() -> Vec<(Corpus, Sandbox)> {
    let clone = |corpus: Corpus| {
        let (dir, clone) = (corpus.sandbox.dir(), Sandbox::new());
        git(&dir, &["clone", "--mirror", "store.bundle", "remote.git"]);
        let into = clone.dir().display().to_string();
        git(&dir, &["clone", "--branch=main", "remote.git", &into]);
        clone.run(&["store", "fetch"]).exits(0);
        (corpus, clone)
    };
    let stored = corpora().filter(|corpus| !corpus.expected.store.is_empty());
    let clones: Vec<_> = stored.map(clone).collect();
    assert!(!clones.is_empty());
    clones
}

/// Today's answer, with only the keys that the release's has.
fn narrowed(today: &Value, released: &Value) -> Value {
    match (today, released) {
        (Value::Object(today), Value::Object(released)) => (released.iter())
            .filter_map(|(key, then)| Some((key, narrowed(today.get(key)?, then))))
            .collect(),
        (Value::Array(today), Value::Array(released)) if today.len() == released.len() => {
            let pairs = today.iter().zip(released);
            pairs.map(|(now, then)| narrowed(now, then)).collect()
        }
        _ => today.clone(),
    }
}

#[test]
fn each_question_about_the_store_gets_the_answer_of_the_release() {
    for (corpus, clone) in clones() {
        for (question, answer) in &corpus.expected.store {
            let args = Vec::from_iter(question.split(' ').chain(["--json"]));
            let ran = clone.run(&args);
            let facts = narrowed(&printed(&ran), &answer.facts);
            assert_eq!(facts, answer.facts, "{question}");
            ran.exits(answer.exit);
        }
    }
}

/// As scripts/freeze-corpus makes it: of the lanes' files by their paths, and then the summary.
fn digest(run: &Path) -> String {
    let mut files = files_below(run);
    files.retain(|file| file.parent() != Some(run));
    files.sort_by_key(|file| file.to_string_lossy().replace('\\', "/"));
    files.push(run.join("summary.json"));
    let bytes = files.iter().flat_map(|file| fs::read(file).unwrap());
    sha256_hex(Vec::from_iter(bytes))
}

#[test]
fn stored_and_packed_runs_come_back_byte_for_byte_and_can_be_pushed_again() {
    for (corpus, clone) in clones() {
        let objects = git(&clone.dir(), &["rev-list", "--objects", "--all"]);
        assert!(objects.contains(" packed/") && objects.contains(" files/"));

        let out = clone.temp().join("runs");
        let path = out.to_str().unwrap();
        let get = ["store", "get", "--commit", "pruned..main", "--out", path];
        clone.run(&get).exits(0);
        let files = files_below(&out);
        let summaries = files.iter().filter(|file| file.ends_with("summary.json"));
        let runs = summaries.filter_map(|summary| summary.parent());
        let name = |run: &Path| run.file_name().unwrap().to_string_lossy().into_owned();
        let digests = BTreeMap::from_iter(runs.map(|run| (name(run), digest(run))));
        assert_eq!(digests, corpus.expected.pushed);
        assert_neutral(&out);

        // Today's packing must not take a run that the release stored for another.
        let remote = || git(&clone.dir(), &["ls-remote"]);
        let before = remote();
        clone.run(&["store", "push", path]).exits(0);
        assert_eq!(remote(), before);
    }
}
