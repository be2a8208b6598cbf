//! Audits every lane that a test's run seals, so that "sealed, then invalid" cannot hide.
//!
//! It looks for evidence in the sandbox rather than in a command's output, so it does not matter
//! how the binary was started.

use super::Sandbox;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// Each `RUN/LANE` that was seen finished. Tests are then free to forge it, and copies of it.
static SEEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Fails the test unless the lanes that were sealed since the last look pass `audit`.
#[track_caller]
pub fn audit_new_lanes(sandbox: &Sandbox) {
    let entries = walkdir::WalkDir::new(sandbox.root.path())
        .into_iter()
        .flatten();
    let lanes: Vec<_> = entries
        .map(|entry| entry.into_path())
        .filter(|path| is_in_a_run_since(path, sandbox.made) && is_newly_sealed(path))
        .collect();
    if lanes.is_empty() {
        return;
    }
    let mut audit = sandbox.command(&["audit", "--json"]);
    let audit = audit.args(&lanes).output().unwrap();
    // Not the exit status: that also fails for the shards that a test leaves out.
    let found: Value = serde_json::from_slice(&audit.stdout).unwrap_or_default();
    let found = found["lanes"].as_array().into_iter().flatten();
    assert!(
        found.filter(|lane| lane["status"] == "passed").count() == lanes.len(),
        "sealed, then invalid: {lanes:?}\n{}",
        String::from_utf8_lossy(&[audit.stdout, audit.stderr].concat())
    );
}

/// A run's folder is named after its start, as in `20261225T155826Z-6d39ad81`. That tells it from
/// stored evidence that a test has copied in.
fn is_in_a_run_since(path: &Path, since: SystemTime) -> bool {
    let since = humantime::format_rfc3339_seconds(since).to_string();
    let since = since.replace([':', '-'], "");
    let run = path.parent().and_then(Path::file_name);
    let started = run.and_then(|name| name.to_str()?.split_once('-'));
    started.is_some_and(|(time, _)| time.ends_with('Z') && time >= since.as_str())
}

fn is_newly_sealed(lane: &Path) -> bool {
    let run = lane.parent().unwrap();
    // In this order, since a run that is still going may seal the lane at any moment.
    let has_ended = run.join("summary.json").exists();
    let is_sealed = lane.join("evidence.json").exists();
    let name = Path::new(run.file_name().unwrap()).join(lane.file_name().unwrap());
    let is_new = (has_ended || is_sealed) && SEEN.lock().unwrap().insert(name);
    is_new && is_sealed
}

mod tests {
    use super::*;
    use crate::common::files_below;
    use std::process::Output;

    /// A run whose evidence was spoilt before the helper saw it.
    fn spoilt(sandbox: &Sandbox) -> Output {
        sandbox.write(
            "proofmark.yaml",
            "scenarios: [{ name: s, steps: [{ value: sound, expect: { value: sound } }] }]",
        );
        let mut run = sandbox.command(&["run", "--out", "any/folder"]);
        let output = run.output().unwrap();
        let files = files_below(&sandbox.dir());
        let journal = files.iter().find(|file| file.ends_with("journal.jsonl"));
        std::fs::write(journal.unwrap(), "").unwrap();
        output
    }

    #[test]
    #[should_panic(expected = "sealed, then invalid")]
    fn invalid_evidence_fails_the_test_as_the_run_ends() {
        let sandbox = Sandbox::new();
        sandbox.finish(spoilt(&sandbox));
        panic!("the run was let through");
    }

    #[test]
    #[should_panic(expected = "sealed, then invalid")]
    fn invalid_evidence_fails_a_test_that_never_looks_at_the_run() {
        spoilt(&Sandbox::new());
    }
}
