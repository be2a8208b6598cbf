//! The example suites against third-party servers, and the `memory-hub` suite.

use crate::common::mcp::{MODERN, Run, pinned, run_args, run_in};
use crate::common::{Sandbox, repo};
use serde_json::json;

fn example(name: &str, set: &str) -> Run {
    run_args(&[
        &repo(&format!("suites/examples/{name}.yaml")),
        "--set",
        set,
        "--witnesses",
    ])
}

fn npm_example(name: &str) -> Run {
    example(name, &format!("servers={}", pinned("MCP_SERVERS")))
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_notes_example_passes_and_catches_its_witness() {
    let suite = repo("suites/examples/notes/notes.yaml");
    let run = run_in(
        Sandbox::new(),
        &[&suite, "--witnesses"],
        &[("NOTES_TOKEN", "a-long-token")],
    );
    assert_eq!(run.passed()[0]["witnesses"][0]["caught_by"], "round-trip");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn server_everything_passes_on_each_transport() {
    let lanes = npm_example("server-everything").passed();
    let transports: Vec<_> = lanes
        .iter()
        .map(|lane| &lane["mcp"]["everything"]["sessions"][0]["transport"])
        .collect();
    assert_eq!(transports, ["http", "sse", "stdio"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn server_memory_passes_with_every_tool_called() {
    let lanes = npm_example("server-memory").passed();
    assert_eq!(
        lanes[0]["mcp"]["memory"]["coverage"]["called"]
            .as_array()
            .unwrap()
            .len(),
        9
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn server_memory_keeps_to_its_model() {
    let lanes = npm_example("server-memory-model").passed();
    let covered = &lanes[0]["models"][0];
    assert_eq!([&covered["states"], &covered["taken"]], [5, 32]);
    assert_eq!(lanes[0]["witnesses"][0]["caught_by"], "every-transition");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn server_filesystem_passes_and_catches_its_witness() {
    let lanes = npm_example("server-filesystem").passed();
    assert_eq!(lanes[0]["witnesses"][0]["caught_by"], "stays-in-its-folder");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_python_sdk_server_passes_in_both_eras() {
    assert_eq!(
        example("python-sdk", &format!("python={}", pinned("MCP_PYTHON")))
            .passed()
            .len(),
        4
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_rmcp_server_passes_without_a_handshake() {
    let lanes = example("rmcp", &format!("server={}", pinned("MCP_RMCP"))).passed();
    assert_eq!(
        lanes[0]["mcp"]["counter"]["sessions"][0]["revision"],
        MODERN
    );
}

fn hub(fault: &str) -> Run {
    let command = json!(["node", repo("fixtures/servers/hub.mjs"), fault]);
    run_args(&[
        "memory-hub",
        "--lane",
        "direct",
        "--set",
        &format!("command={command}"),
    ])
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn each_check_of_the_memory_hub_suite_can_fail() {
    let sessions = hub("none").passed()[0]["mcp"]["hub"]["sessions"].to_string();
    assert!(
        sessions.contains("codex-mcp-client") && sessions.contains("opencode"),
        "{sessions}"
    );
    let profiles = ["codex", "gemini", "copilot", "claude-code", "opencode"]
        .map(|name| format!("profile-{name}"));
    for tool in ["validate", "insert", "search", "retrieve", "ask"] {
        assert_eq!(
            hub(&format!("leaks-memory_{tool}")).unpassed(),
            [format!("no-leak-memory_{tool}")]
        );
    }
    assert_eq!(hub("drops-workspace").unpassed(), ["profile-copilot"]);
    assert_eq!(hub("renames-gemini").unpassed(), ["profile-gemini"]);
    assert_eq!(hub("any-role").unpassed(), ["refuses-tool-role"]);
    for fault in ["cites-another", "swaps-roles"] {
        assert_eq!(hub(fault).unpassed(), profiles, "{fault}");
    }
    let twice = hub("stores-twice").unpassed();
    assert_eq!(twice[..5], profiles);
    assert_eq!(twice[5..], ["no-leak-memory_insert"]);
    // The first conversation has no other beside it.
    assert_eq!(hub("ignores-tags").unpassed(), profiles[1..]);
    assert!(hub("thin-envelope").unpassed().starts_with(&profiles));
    assert_eq!(
        hub("finds-nothing").unpassed()[5..],
        ["no-leak-memory_search", "no-leak-memory_ask"]
    );
}
