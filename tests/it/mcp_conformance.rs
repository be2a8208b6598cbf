//! The official conformance suite, in client mode: every scenario that needs no OAuth.

use crate::common::mcp::{finish, pinned};
use crate::common::{Sandbox, repo};
use serde_json::Value;
use std::process::Command;

fn runner() -> Command {
    let mut command = Command::new("node");
    command.arg(format!(
        "{}/@modelcontextprotocol/conformance/dist/index.js",
        pinned("MCP_SERVERS")
    ));
    command.env("NO_COLOR", "1");
    command
}

/// Each scenario with each revision that it applies to, as the runner lists them.
fn scenarios() -> Vec<(String, String)> {
    let (_, listing) = finish(runner().args(["list", "--client"]));
    let rows = listing.lines().filter_map(|line| {
        line.trim()
            .strip_prefix("- ")?
            .strip_suffix(']')?
            .split_once(" [")
    });
    let rows = rows.filter(|(name, _)| !name.starts_with("auth/"));
    rows.flat_map(|(name, revisions)| {
        revisions
            .split(',')
            .map(|r| (name.to_owned(), r.to_owned()))
    })
    .collect()
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn every_scenario_without_oauth_passes() {
    let scenarios = scenarios();
    assert_eq!(scenarios.len(), 15, "{scenarios:?}");
    let adapter = repo("fixtures/servers/conformance/adapter.mjs");
    let client = shell_words::join(["node", &adapter, env!("CARGO_BIN_EXE_proofmark")]);
    for (scenario, revision) in scenarios {
        let sandbox = Sandbox::new();
        let mut command = runner();
        command.args([
            "client",
            "--command",
            &client,
            "--scenario",
            &scenario,
            "--spec-version",
            &revision,
        ]);
        let (exit, output) = finish(
            command
                .args(["-o", "results"])
                .current_dir(sandbox.dir())
                .env("TMPDIR", sandbox.temp()),
        );
        assert_eq!(exit, 0, "{scenario} {revision}: {output}");

        // The runner also exits 0 for a scenario that it skipped, or in which nothing was checked.
        let mut files = walkdir::WalkDir::new(sandbox.dir()).into_iter().flatten();
        let file = files
            .find(|entry| entry.file_name() == "checks.json")
            .unwrap();
        let checks: Vec<Value> =
            serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        let count = |status| {
            checks
                .iter()
                .filter(|check| check["status"] == status)
                .count()
        };
        println!(
            "{scenario} {revision}: {} succeeded, {} skipped",
            count("SUCCESS"),
            count("SKIPPED")
        );
        assert!(count("SUCCESS") > 0, "{scenario} {revision}: {checks:?}");
        assert_eq!(
            count("FAILURE") + count("WARNING"),
            0,
            "{scenario} {revision}: {checks:?}"
        );
    }
}
