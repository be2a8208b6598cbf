//! `proofmark init --build`: from a project to a suite that works in a fresh clone.

mod conditions;
mod outputs;
mod tools;

use crate::common::builds::succeed;
use crate::common::{Ran, Sandbox};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

/// A file that starts with `#!` can be run.
fn folder_with(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        let path = sandbox.write(name, text);
        if text.starts_with("#!") {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
    sandbox
}

#[track_caller]
fn shell(sandbox: &Sandbox, script: &str) {
    let git = r#"git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }"#;
    let mut shell = Command::new("bash");
    shell.args(["-ec", &format!("{git}\n{script}")]);
    succeed(shell.env("PATH", path()).current_dir(sandbox.dir()));
}

fn repository_with(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = folder_with(files);
    shell(&sandbox, "git init -q; git add -A; git commit -qm first");
    sandbox
}

fn path() -> String {
    let paths = ["PATH", "MORE_BUILDS"].into_iter().flat_map(std::env::var);
    Vec::from_iter(paths).join(":")
}

/// Runs a line such as `init --build` in a folder of the project.
#[track_caller]
fn proofmark(sandbox: &Sandbox, folder: &str, line: &str) -> Ran {
    let mut command = sandbox.command(&Vec::from_iter(line.split_whitespace()));
    // The sandbox's own has a space in its name.
    let temp = tempfile::tempdir().unwrap();
    command.env("TMPDIR", temp.path()).env("PATH", path());
    command.current_dir(sandbox.dir().join(folder));
    sandbox.finish(command.output().unwrap())
}

/// What `init` reports. It must write nothing but the suite, and no path of this machine into that.
#[track_caller]
fn init(sandbox: &Sandbox, folder: &str, more: &str) -> Value {
    let files = || crate::common::files_below(&sandbox.dir()).len();
    let before = files();
    let ran = proofmark(sandbox, folder, &format!("init --build --json {more}")).exits(0);
    assert_eq!(files(), before + 1);
    let mut found: Value = serde_json::from_str(&ran.stdout).unwrap();
    let file = sandbox
        .dir()
        .join(folder)
        .join(found["file"].as_str().unwrap());
    let suite = std::fs::read_to_string(file).unwrap();
    assert!(!suite.contains("proofmark test"), "{suite}");
    found["suite"] = suite.into();
    found
}

/// Leaves only what a fresh clone would have, and shows that the suite builds there.
#[track_caller]
fn builds_in_a_clone(sandbox: &Sandbox, folder: &str) {
    shell(
        sandbox,
        "git add -A; git commit -qm suite; git clean -qxdff",
    );
    let line = "run --set tick_ms=1 --only makes-outputs --only keeps-sources --only same-bytes --only nothing-to-do";
    proofmark(sandbox, folder, line).exits(0);
}

fn line(words: &Value) -> String {
    let words = words.as_array().unwrap().iter();
    Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" ")
}
