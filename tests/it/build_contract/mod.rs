//! `build-contract`, `init --build`, and the toolchain that a lane names.
#![cfg(unix)]

mod flaws;
#[cfg(target_os = "linux")]
mod graphs;
mod projects;
#[cfg(target_os = "linux")]
mod search;
mod setting_up;
mod toolchains;
mod trees;

use crate::common::builds::{run_in, succeed};
use crate::common::{Ran, Sandbox};
use serde_json::Value;
use std::process::Command;

/// A sandbox with these files.
fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox
}

/// Runs the contract. An argument is a flag, or else a var.
#[track_caller]
fn contract(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let args = args.iter().flat_map(|arg| match arg.starts_with("--") {
        true => vec![*arg],
        false => vec!["--set", arg],
    });
    let args = Vec::from_iter(["build-contract"].into_iter().chain(args));
    run_in(sandbox, &args, |_| {})
}

/// The names of the scenarios with this status.
fn with_status<'a>(lane: &'a Value, status: &str) -> Vec<&'a str> {
    let scenarios = lane["scenarios"].as_array().unwrap().iter();
    let matching = scenarios.filter(|scenario| scenario["status"] == status);
    matching.map(|one| one["name"].as_str().unwrap()).collect()
}

/// The names of the findings with this status.
fn findings(lane: &Value, status: &str) -> Vec<String> {
    let explorations = lane["explorations"].as_array().into_iter().flatten();
    let all = explorations.flat_map(|one| one["findings"].as_array().unwrap());
    let matching = all.filter(|finding| finding["status"] == status);
    (matching.map(|one| one["name"].as_str().unwrap().to_owned())).collect()
}

fn commit(sandbox: &Sandbox) {
    let who = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    for words in [
        &["init", "-q"][..],
        &["add", "-A"],
        &["commit", "-qm", "next"],
    ] {
        succeed(
            Command::new("git")
                .args(who)
                .args(words)
                .current_dir(sandbox.dir()),
        );
    }
}
