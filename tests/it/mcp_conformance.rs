//! The official conformance suite, in client mode. The counts come from its `checks.json` files,
//! since the runner also exits 0 for a scenario that it skipped, or in which nothing was checked.

use crate::common::mcp::{finish, pinned};
use crate::common::{Sandbox, repo};
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::Command;

/// Extensions that Proofmark's client does not have. No revision requires them.
const LACKING: [&str; 5] = [
    "auth/client-credentials-jwt",
    "auth/dpop",
    "auth/dpop-nonce",
    "auth/enterprise-managed-authorization",
    "auth/wif-jwt-bearer",
];

/// It allows 200 ms of lateness, and `--requirements` starts every client at once.
const TIMED: &str = "sse-retry";

/// Each scenario's checks.
fn run(selection: &[&str]) -> BTreeMap<String, Vec<Value>> {
    let sandbox = Sandbox::new();
    let adapter = repo("fixtures/servers/conformance/adapter.mjs");
    let client = shell_words::join(["node", &adapter, env!("CARGO_BIN_EXE_proofmark")]);
    let runner = format!(
        "{}/@modelcontextprotocol/conformance/dist/index.js",
        pinned("MCP_SERVERS")
    );
    let (_, output) = finish(
        Command::new("node")
            .args([&runner, "client", "--command", &client, "-o", "results"])
            .args(selection)
            .current_dir(sandbox.dir())
            .env("TMPDIR", sandbox.temp()),
    );
    println!("{output}");
    let results = sandbox.dir().join("results");
    let files = walkdir::WalkDir::new(&results).into_iter().flatten();
    let files = files.filter(|entry| entry.file_name() == "checks.json");
    let read = |file: walkdir::DirEntry| {
        let folder = file
            .path()
            .parent()
            .unwrap()
            .strip_prefix(&results)
            .unwrap();
        let folder = folder.to_str().unwrap();
        let name = &folder[..folder.len() - "-2026-01-02T03-04-05-678Z".len()];
        (
            name.to_owned(),
            serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap(),
        )
    };
    files.map(read).collect()
}

fn assert_passed(scenario: &str, checks: &[Value]) {
    let count = |status| {
        checks
            .iter()
            .filter(|check| check["status"] == status)
            .count()
    };
    assert!(count("SUCCESS") > 0, "{scenario}: {checks:#?}");
    assert_eq!(
        count("FAILURE") + count("WARNING"),
        0,
        "{scenario}: {checks:#?}"
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_requirements_of_both_revisions_are_met() {
    // Each count has the two scenarios that are not scored and that we pass.
    for (revision, passed, with_oauth) in [("2025-11-25", 20, 15), ("2026-07-28", 34, 26)] {
        let mut scenarios = run(&["--requirements", revision]);
        scenarios.retain(|name, _| !LACKING.contains(&name.as_str()));
        if scenarios.contains_key(TIMED) {
            scenarios.extend(run(&["--scenario", TIMED, "--spec-version", revision]));
        }
        for (name, checks) in &scenarios {
            assert_passed(&format!("{name} {revision}"), checks);
        }
        let names = scenarios.keys().filter(|name| name.starts_with("auth/"));
        assert_eq!((scenarios.len(), names.count()), (passed, with_oauth));
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_scenarios_of_older_revisions_pass() {
    for (scenario, revision) in [
        ("initialize", "2025-06-18"),
        ("tools_call", "2025-06-18"),
        ("auth/2025-03-26-oauth-metadata-backcompat", "2025-03-26"),
        ("auth/2025-03-26-oauth-endpoint-fallback", "2025-03-26"),
    ] {
        let results = run(&["--scenario", scenario, "--spec-version", revision]);
        assert_passed(scenario, &results[scenario]);
    }
}
