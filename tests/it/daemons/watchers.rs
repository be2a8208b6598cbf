//! `watch-contract` can fail: each scenario has a flawed watcher that it alone catches.

use super::not_passed;
use crate::common::builds::{column, run_in};
use crate::common::{Ran, Sandbox, repo};
use serde_json::json;

fn contract(flaw: &str, more: &[&str]) -> Ran {
    let sandbox = Sandbox::new();
    let source = sandbox.write("src/a.txt", "the user's own");
    let command = format!(
        "command={}",
        json!(["node", repo("fixtures/watchers/watcher.mjs"), flaw])
    );
    let vars = [
        &command,
        "file=src/a.txt",
        "text={value}",
        "broken=!{value}",
        "output=out.txt",
        "within=5s",
        "last_good=true",
        "same_process=true",
        "latency_ms=5000",
    ];
    let vars = vars.into_iter().flat_map(|var| ["--set", var]);
    let args: Vec<_> = ["watch-contract"]
        .into_iter()
        .chain(vars)
        .chain(more.iter().copied())
        .collect();
    let ran = run_in(&sandbox, &args, |_| {});
    assert_eq!(std::fs::read_to_string(source).unwrap(), "the user's own");
    if ran.code == Some(0) {
        assert_eq!(
            column(&ran.evidence()["scenarios"], "status"),
            ["passed"; 11]
        );
        assert_eq!(
            column(&ran.evidence()["witnesses"], "caught_by"),
            column(&ran.evidence()["scenarios"], "name")
        );
    } else {
        let (_, scenarios) = FLAWS
            .iter()
            .find(|(name, _)| *name == flaw)
            .unwrap_or_else(|| panic!("{}", ran.text()));
        let failed: Vec<_> = scenarios
            .iter()
            .map(|name| format!("{name}: failed"))
            .collect();
        assert_eq!(
            not_passed(&ran.evaluation()),
            failed,
            "{flaw}: {}",
            ran.text()
        );
    }
    ran
}

/// The two opt-in scenarios that break the source also fail a watcher that does not recover.
const FLAWS: [(&str, &[&str]); 11] = [
    ("misses-shorter", &["edit-goes-live"]),
    (
        "dies-on-error",
        &[
            "recovers-from-broken-edit",
            "last-good-output",
            "same-process",
        ],
    ),
    (
        "stuck-after-error",
        &["recovers-from-broken-edit", "same-process"],
    ),
    ("watches-the-inode", &["save-by-rename"]),
    ("whole-seconds", &["two-saves-in-one-second"]),
    ("newer-only", &["older-time"]),
    ("remembers-contents", &["revert"]),
    ("loses-the-folder", &["folder-made-again"]),
    ("leaves-a-worker", &["terminate-leaves-nothing"]),
    ("clears-on-error", &["last-good-output"]),
    ("replaces-its-worker", &["same-process"]),
];

#[test]
fn the_sound_watcher_passes_each_witness_is_caught_and_so_is_each_flaw() {
    // Side by side, since they spend their time waiting.
    std::thread::scope(|scope| {
        for (flaw, _) in FLAWS {
            scope.spawn(move || contract(flaw, &[]).exits(1));
        }
        contract("none", &["--witnesses", "--jobs", "6"]).exits(0);
    });
}

#[test]
#[cfg(unix)]
fn a_watcher_that_does_nothing_fails_although_the_source_shows_the_value() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.txt", "");
    std::os::unix::fs::symlink("src", sandbox.dir().join("public")).unwrap();
    for place in [
        "output=public/a.txt",
        "output=./src/a.txt",
        "probe=cat src/a.txt",
    ] {
        let vars = [
            "command=sleep 600",
            "file=src/a.txt",
            "text={value}",
            "broken=x",
            place,
        ];
        let vars = vars.into_iter().flat_map(|var| ["--set", var]);
        let args = Vec::from_iter(["watch-contract"].into_iter().chain(vars));
        run_in(&sandbox, &args, |_| {})
            .exits(1)
            .says("not live before the watcher starts");
    }
}
