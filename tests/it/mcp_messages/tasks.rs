//! A task is followed to its end, and its handle is never taken for a result.

use super::steps;
use crate::common::mcp::{MODERN, Odd, http, run, stdio};
use serde_json::{Value, json};

fn polled(quirks: &'static str) -> Odd {
    stdio(quirks).speaking(MODERN)
}

fn report() -> Value {
    json!([{"mcp": {"tool": "report"}, "expect": {"isError": false}}])
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_task_only_tool_is_called_as_a_task_and_its_real_result_is_judged() {
    let done = json!([{"mcp": {"tool": "report"}, "expect": {"data": {"done": true}}}]);
    for server in [
        stdio("full"),
        polled("full,polled"),
        http("full,polled").speaking(MODERN),
    ] {
        steps(server, done.clone()).passed();
    }
    steps(stdio("full,task-breaks-schema"), report()).failed_with("[output-schema]");
    for (server, code) in [(stdio("full"), -32601), (polled("full,polled"), -32021)] {
        let plain =
            json!({"mcp": {"tool": "report", "task": false}, "expect": {"error": {"code": code}}});
        steps(server, json!([plain])).passed();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_polled_task_that_ends_badly_fails_its_step() {
    for (quirks, said) in [
        ("full,polled,task-fails", "out of paper"),
        ("full,polled,task-errs", "out of ink"),
        ("full,polled,task-breaks-schema", "[output-schema]"),
        ("full,polled,task-gives-nothing", "/result is missing"),
        ("full,polled,task-timeless", "/ttlMs is missing"),
        ("full,polled,task-of-another", "\"another\" given"),
        (
            "full,polled,task-unasked,undeclared-extensions",
            "[result-type]",
        ),
    ] {
        steps(polled(quirks), report()).failed_with(said);
    }
    let forced = json!([{"mcp": {"tool": "report", "task": true}}]);
    steps(polled("full,polled,undeclared-extensions"), forced)
        .failed_with("[undeclared-capability]");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn only_the_tasks_own_error_is_the_steps() {
    let fails = json!([{"mcp": {"tool": "report"}, "assert": "result.error != null"}]);
    steps(
        http("full,polled,task-fails").speaking(MODERN),
        fails.clone(),
    )
    .passed();
    steps(polled("full,polled,task-lost"), fails.clone())
        .failed_with("is lost: tasks/get got error -32602");
    steps(polled("full,polled,task-gives-up"), fails).failed_with("too late");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_polled_task_gets_each_answer_once_and_can_be_cancelled() {
    let asked = json!([{"mcp": {"tool": "report"}, "expect": {"data": {"answers": 1}}}]);
    let mut suite = polled("full,polled,task-asks").suite(asked);
    suite["services"]["odd"]["mcp"]["answers"] =
        json!({"elicitation/create": {"action": "accept"}});
    run(&suite).passed();

    let cancel =
        json!([{"mcp": {"tool": "report", "cancel": "progress"}, "expect": {"cancelled": true}}]);
    let cancelled = steps(polled("full,polled,task-endless"), cancel);
    cancelled.passed();
    assert!(cancelled.everything().contains("cancelled task-0"));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_handle_that_the_suite_takes_must_be_followed_to_its_end() {
    let meta = json!({"io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}}});
    let send = |method, params| json!({"mcp": {"method": method, "params": params}});
    let make = send("tools/call", json!({"name": "report", "_meta": meta}));
    let get = send("tasks/get", json!({"taskId": "task-0", "_meta": meta}));
    steps(polled("full,polled"), json!([make, get])).failed_with("[unresolved-task]");
    let evidence = steps(polled("full,polled"), json!([make, get, get])).passed();
    assert_eq!(
        evidence[0]["mcp"]["odd"]["coverage"]["called"],
        json!(["report"])
    );
    steps(
        polled("full,polled,task-breaks-schema"),
        json!([make, get, get]),
    )
    .failed_with("[output-schema]");

    let params = json!({"name": "report", "task": {}});
    let raw = json!({"mcp": {"raw": {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": params}}});
    let result = send("tasks/result", json!({"taskId": "task-1"}));
    for make in [send("tools/call", params), raw] {
        steps(stdio("full"), json!([make])).failed_with("[unresolved-task]");
        steps(stdio("full"), json!([make, result])).passed();
    }
    let plain = json!([{"mcp": {"tool": "report", "task": false}}]);
    steps(stdio("full,runs-without-task,task-unasked"), plain).failed_with("[unresolved-task]");
}
