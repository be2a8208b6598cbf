//! No run changes the user's files, whatever its subject does and however it ends.
#![cfg(target_os = "linux")]

mod copies;
mod guards;
mod shapes;
mod writes;

use crate::common::builds::succeed;
use crate::common::{PROOFMARK, Ran, Sandbox};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

fn suite(steps: Value) -> String {
    json!({ "scenarios": [{ "name": "s", "steps": steps }] }).to_string()
}

/// A shell in the sandbox, in which `$PM` is the binary and git can commit and add submodules.
fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-ec", script]).current_dir(sandbox.dir());
    command.env("PM", PROOFMARK).env("TMPDIR", sandbox.temp());
    command.env("GIT_CONFIG_COUNT", "3");
    let settings = [
        ("user.name", "test"),
        ("user.email", "test@example.com"),
        ("protocol.file.allow", "always"),
    ];
    for (number, (key, value)) in settings.into_iter().enumerate() {
        command.env(format!("GIT_CONFIG_KEY_{number}"), key);
        command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
    command.env_remove("GITHUB_ACTIONS");
    command.env_remove("GITHUB_STEP_SUMMARY");
    command
}

/// A sandbox in which this script has run.
#[track_caller]
fn made_by(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    succeed(&mut shell(&sandbox, script));
    sandbox
}

#[track_caller]
fn run(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.finish(shell(sandbox, script).output().unwrap())
}

/// The mode, time and bytes of all below a folder, but for what Proofmark is asked to write.
fn state(root: &Path) -> BTreeMap<PathBuf, String> {
    let walk = walkdir::WalkDir::new(root).into_iter();
    let entries = walk.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || name != "proofmark-runs" && name != "proofmark.yaml"
    });
    let describe = |entry: walkdir::DirEntry| {
        let (path, facts) = (
            entry.path().to_owned(),
            entry.path().symlink_metadata().unwrap(),
        );
        let content = match facts.is_file() {
            true => {
                let digest = proofmark_format::journal::sha256_hex(std::fs::read(&path).unwrap());
                format!("{:?} {digest}", facts.modified().unwrap())
            }
            false => format!("{:?}", std::fs::read_link(&path).ok()),
        };
        (path, format!("{:o} {content}", facts.mode()))
    };
    entries.map(Result::unwrap).map(describe).collect()
}

/// Does something, which must leave all in the sandbox's folder as it is.
#[track_caller]
fn harmless<T>(sandbox: &Sandbox, what: &str, act: impl FnOnce() -> T) -> T {
    let before = state(&sandbox.dir());
    let outcome = act();
    let after = state(&sandbox.dir());
    let paths = before.keys().chain(after.keys());
    let changed = Vec::from_iter(paths.filter(|path| before.get(*path) != after.get(*path)));
    assert!(changed.is_empty(), "{what}\nchanged {changed:#?}");
    outcome
}

#[track_caller]
fn run_harmlessly(sandbox: &Sandbox, script: &str) -> Ran {
    harmless(sandbox, script, || run(sandbox, script))
}
