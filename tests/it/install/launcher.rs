//! The npm package's launcher is not noticed, on a Node.js with `execve` and on one without.

use super::*;
use crate::common::{PROOFMARK, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

const MAIN: &str = "node_modules/proofmark";
const NATIVE: &str = "node_modules/proofmark-linux-x64";

/// The two packages as npm lays them out, with a link to this program as the binary.
fn installed(program: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let launcher = fs::read(repo("packaging/npm/proofmark.cjs")).unwrap();
    sandbox.write(&format!("{MAIN}/bin/proofmark.cjs"), launcher);
    let optional = json!({ "proofmark-linux-x64": "https://release.test/native.tgz" });
    let manifest = json!({ "version": "1.0.0", "optionalDependencies": optional });
    sandbox.write(&format!("{MAIN}/package.json"), manifest.to_string());
    sandbox.write(&format!("{NATIVE}/package.json"), r#"{"version":"1.0.0"}"#);
    let bin = sandbox.dir().join(NATIVE).join("bin");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink(program, bin.join("proofmark")).unwrap();
    sandbox.write("older-node.cjs", "delete process.execve;");
    sandbox
}

fn launcher(sandbox: &Sandbox, has_execve: bool, args: &[&str]) -> Command {
    let mut node = command(sandbox, "node");
    if !has_execve {
        node.arg("--require=./older-node.cjs");
    }
    node.arg(format!("{MAIN}/bin/proofmark.cjs")).args(args);
    node
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn arguments_streams_and_the_way_it_ended_pass_through() {
    let sandbox = installed("/bin/sh");
    let input = sandbox.write("input", "in\n");
    for has_execve in [true, false] {
        let script = r#"cat; printf '[%s]' "$@" "$WORD" >&2; exit 42"#;
        let args = ["-c", script, "sh", "--help", "", "a b; $(c) * 工"];
        let mut sh = launcher(&sandbox, has_execve, &args);
        sh.stdin(fs::File::open(&input).unwrap()).env("WORD", "set");
        let ran = finish(&sandbox, &mut sh).exits(42);
        assert_eq!(ran.stdout, "in\n");
        assert_eq!(ran.stderr, "[--help][][a b; $(c) * 工][set]");

        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let script = format!("kill -{} $$", signal as i32);
            let ended = launcher(&sandbox, has_execve, &["-c", &script]).status();
            assert_eq!(ended.unwrap().signal(), Some(signal as i32));
        }
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_signal_to_the_launcher_ends_the_run_and_its_processes() {
    let sandbox = installed(PROOFMARK);
    sandbox.write(
        "proofmark.yaml",
        "scenarios: [{ name: s, steps: [{ run: [sleep, '4321'], expect: { exit: 0 } }] }]",
    );
    for (has_execve, signal, code) in [
        (true, Signal::SIGINT, Some(130)),
        (true, Signal::SIGKILL, None),
        (false, Signal::SIGINT, Some(130)),
        (false, Signal::SIGTERM, Some(130)),
    ] {
        let mut run = launcher(&sandbox, has_execve, &["run"]);
        let mut run = run.stdout(Stdio::null()).spawn().unwrap();
        eventually("the step starts", || {
            let running = sandbox.survivors();
            running.iter().any(|line| line.ends_with("sleep 4321 "))
        });
        kill(Pid::from_raw(run.id().try_into().unwrap()), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), code, "{signal}");
        eventually("all of it ends", || sandbox.survivors().is_empty());
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn without_its_own_binary_it_says_why_and_could_not_run() {
    let sandbox = installed(&repo("Cargo.toml"));
    let refused = |words: &str| {
        finish(&sandbox, &mut launcher(&sandbox, true, &["run"]))
            .exits(3)
            .says(words)
    };
    refused("cannot start");
    sandbox.write(&format!("{NATIVE}/package.json"), r#"{"version":"0.9.0"}"#);
    refused("proofmark is version 1.0.0, but proofmark-linux-x64 is 0.9.0");
    fs::remove_dir_all(sandbox.dir().join(NATIVE)).unwrap();
    refused("proofmark-linux-x64, which holds Proofmark's binary, is not installed")
        .says("https://release.test/native.tgz");
    let manifest = r#"{"optionalDependencies":{}}"#;
    sandbox.write(&format!("{MAIN}/package.json"), manifest);
    refused("no binary for linux-x64");
}
