//! `audit` and `matrix`, on bundles that the built binary made.

mod archives;
#[cfg(target_os = "linux")]
mod bombs;
mod editions;
mod forgery;
mod gate;
#[cfg(target_os = "linux")]
mod growth;
mod histories;
mod mcp;
mod policy;
mod signing;
mod slips;
mod untrusted;

use crate::common::{PROOFMARK, Ran, Sandbox, files_below, read_json, repo};
use proofmark_format::journal::sha256_hex;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SUITE: &str = r#"
name: demo
vars: { word: sound, note: "", stand_in: false, waive: {} }
matrix: { size: [small, large] }
requires: { tool: { command: 'PROOFMARK', version: ">=0.1" } }
include: [lib/steps.yaml]
subject: [{ name: app, path: app.bin, reference: "${{ vars.stand_in }}" }]
waive: "${{ vars.waive }}"
scenarios:
  - name: round-trip
    steps:
      - use: store
      - { file: kept.txt, expect: { text: "sound ${{ nonce }}" } }
  - name: answers
    steps:
      - run: ['PROOFMARK', --version]
        assert: result.stdout.startsWith('proofmark')
witnesses:
  - { name: wrong-word, set: { word: rotten }, fails: round-trip }
"#;

const LIBRARY: &str = r#"
groups:
  store:
    - write: { path: kept.txt, text: "${{ vars.word }} ${{ nonce }}" }
"#;

/// A project with the lanes `demo/small` and `demo/large`.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_suite(&SUITE.replace("PROOFMARK", PROOFMARK));
    sandbox.write("lib/steps.yaml", LIBRARY);
    sandbox.write("app.bin", "version 1");
    sandbox
}

/// Runs a command line whose words hold no spaces.
fn proofmark(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn audit(sandbox: &Sandbox, dir: &Path) -> Ran {
    sandbox.run(&["audit", text(dir)])
}

fn json(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.text()))
}

fn tool(sandbox: &Sandbox, program: &str, args: &[&str]) -> String {
    let mut command = Command::new(program);
    let output = command
        .args(args)
        .current_dir(sandbox.dir())
        .env("GIT_CONFIG_GLOBAL", sandbox.temp().join("none"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{program} {args:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Commits everything, and gives the commit's hash.
fn commit(sandbox: &Sandbox) -> String {
    tool(sandbox, "git", &["init", "-q"]);
    tool(sandbox, "git", &["add", "-A"]);
    tool(
        sandbox,
        "git",
        &[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "-q",
            "--allow-empty",
            "-m",
            "next",
        ],
    );
    tool(sandbox, "git", &["rev-parse", "HEAD"])
}

fn names(dir: &Path) -> Vec<String> {
    let name = |path: PathBuf| text(path.strip_prefix(dir).unwrap()).replace('\\', "/");
    files_below(dir).into_iter().map(name).collect()
}

/// A fresh copy of a folder, in place of the last one.
fn copy(sandbox: &Sandbox, from: &Path) -> PathBuf {
    let to = sandbox.temp().join("copy");
    let _ = fs::remove_dir_all(&to);
    for name in names(from) {
        fs::create_dir_all(to.join(&name).parent().unwrap()).unwrap();
        fs::copy(from.join(&name), to.join(&name)).unwrap();
    }
    to
}

fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(path);
    edit(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

#[track_caller]
fn replace(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{} lacks {from}", path.display());
    fs::write(path, text.replace(from, to)).unwrap();
}

/// Edits the journal's entries and numbers them again.
fn edit_journal(dir: &Path, edit: impl FnOnce(&mut Vec<Value>)) {
    let path = dir.join("journal.jsonl");
    let mut entries = fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    edit(&mut entries);
    let line = |(seq, mut entry): (usize, Value)| {
        entry["seq"] = seq.into();
        format!("{entry}\n")
    };
    fs::write(
        path,
        entries
            .into_iter()
            .enumerate()
            .map(line)
            .collect::<String>(),
    )
    .unwrap();
}

/// Makes the evidence list the files as they now are, as a forger would.
fn recompute(lane: &Path) {
    let path = lane.join("evidence.json");
    if fs::read(&path).is_ok_and(|bytes| serde_json::from_slice::<Value>(&bytes).is_ok()) {
        let listed = names(lane)
            .into_iter()
            .filter(|name| !name.starts_with("evidence.json"));
        let files =
            listed.map(|name| (name.clone(), sha256_hex(fs::read(lane.join(name)).unwrap())));
        edit_json(&path, |evidence| evidence["files"] = files.collect());
    }
}

/// Changes a fact of the run in both the journal and the evidence, so that the two agree.
fn restate(lane: &Path, pointer: &str, value: Value) {
    edit_journal(lane, |entries| {
        *entries[0]["event"]["begin"].pointer_mut(pointer).unwrap() = value.clone()
    });
    edit_json(&lane.join("evidence.json"), |evidence| {
        *evidence.pointer_mut(pointer).unwrap() = value
    });
    recompute(lane);
}
