//! Rules that need more than one call to show, and the steps that probes are made of.

#[cfg(target_os = "linux")]
mod floods;
mod log;
mod tasks;

use crate::common::mcp::{MODERN, Odd, Run, echo, http, run, stdio};
use serde_json::{Value, json};

fn steps(server: Odd, steps: Value) -> Run {
    run(&server.suite(steps))
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn errors_and_pages_are_held_to_the_stateless_revision() {
    let missing = json!({"mcp": {"resource": "odd://none"}, "assert": "result.error != null"});
    let unknown = json!({"mcp": {"method": "odd/none"}, "expect": {"error": {"code": -32601}}});
    let pages = json!({"mcp": {"list": "resources"}});
    for (server, step, rule) in [
        (stdio("full,old-code"), missing, "[error-code]"),
        (http("always-200"), unknown, "[http-status]"),
        (stdio("full,two-scopes"), pages, "[cache-hints]"),
    ] {
        steps(server.speaking(MODERN), json!([step])).failed_with(rule);
        steps(server, json!([step])).passed();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_log_or_an_input_is_allowed_by_the_request_that_it_is_for() {
    let meta = json!({"io.modelcontextprotocol/logLevel": "info"});
    let params = json!({"name": "echo", "arguments": {"text": "a"}, "_meta": meta});
    let logged = json!({"mcp": {"method": "tools/call", "params": params}, "assert": "size(result.notifications) == 2"});
    for server in [stdio("notifies-first"), http("notifies-first")] {
        steps(server.speaking(MODERN), json!([logged])).passed();
        steps(server.speaking(MODERN), json!([logged, echo()])).failed_with("[unasked-log]");
    }
    // A step's own answers declare nothing.
    let answers = json!({"elicitation/create": {"action": "decline"}});
    let ask = json!([{"mcp": {"tool": "ask", "answers": answers}}]);
    steps(stdio("").speaking(MODERN), ask).failed_with("did not declare `elicitation`");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn what_the_suite_sends_is_warned_of_unless_the_server_refuses_it() {
    let level =
        |level| json!([{"mcp": {"method": "logging/setLevel", "params": {"level": level}}}]);
    assert_eq!(
        steps(stdio(""), level("loud")).warnings(),
        ["client-message"]
    );
    assert_eq!(steps(stdio(""), level("info")).warnings(), [""; 0]);
    let refused = json!([{"mcp": {"method": "tools/call", "params": {}}, "expect": {"error": {"code": -32602}}}]);
    assert_eq!(steps(stdio(""), refused).warnings(), [""; 0]);

    let mut suite = stdio("").suite(json!([{"mcp": {"tool": "ask"}}]));
    suite["services"]["odd"]["mcp"]["answers"] = json!({"elicitation/create": {"action": "yes"}});
    assert_eq!(run(&suite).warnings(), ["client-message"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_outlives_its_input_is_warned_of() {
    let run = steps(stdio("ignores-eof"), json!([echo()]));
    run.passed();
    assert_eq!(run.warnings(), ["ignores-eof"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_stale_list_is_fetched_again_before_a_call() {
    // With no subscription, only `ttlMs: 0` tells the client that `echo` may have changed.
    let calls = json!([echo(), {"mcp": {"tool": "grow"}}, echo()]);
    steps(stdio("grow-tightens").speaking(MODERN), calls.clone()).failed_with("[output-schema]");
    steps(stdio("grow-tightens,long-ttl").speaking(MODERN), calls).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn several_calls_fail_if_one_would_unless_errors_are_allowed() {
    let calls = json!([{"tool": "echo", "args": {"text": "a"}}, {"tool": "fail"}]);
    steps(stdio(""), json!([{"mcp": {"calls": calls}}])).failed_with("isError");
    let each = json!({"data": [{"data": {"text": "a"}}, {"isError": true, "text": "disk full"}]});
    let allowed =
        json!([{"mcp": {"calls": calls, "allowErrors": true, "together": true}, "expect": each}]);
    let evidence = steps(stdio(""), allowed.clone()).passed();
    assert_eq!(
        evidence[0]["mcp"]["odd"]["coverage"]["called"],
        json!(["echo", "fail"])
    );
    steps(stdio("breaks-schema"), allowed).failed_with("[output-schema]");

    let unchecked = steps(
        stdio(""),
        json!([{"mcp": {"calls": calls, "allowErrors": true}}]),
    );
    assert_eq!(unchecked.exit, 2, "{}", unchecked.output);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_result_is_checked_to_the_stated_depth() {
    let deepest = format!("size(result.data.tree{}) == 1", "[0]".repeat(40));
    let call =
        json!({"mcp": {"tool": "echo", "args": {"text": "a"}}, "assert": deepest, "holds": "10ms"});
    steps(stdio("deep"), json!([call])).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn what_a_server_says_through_a_recorder_is_held_to_the_shapes_too() {
    let through = |server: Odd| {
        let post = |id: u32, method: &str, params: Value| {
            let headers =
                json!({"mcp-protocol-version": MODERN, "mcp-method": method, "mcp-name": "echo"});
            let mut message =
                json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
            message["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}});
            json!({"http": {"url": "http://127.0.0.1:${{ recorders.wire.client.port }}/mcp", "headers": headers, "json": message}})
        };
        let call = post(
            1,
            "tools/call",
            json!({"name": "echo", "arguments": {"text": "a"}}),
        );
        let mut suite = server.speaking(MODERN).suite(json!([call]));
        suite["recorders"] =
            json!({"wire": {"service": "odd", "protocol": "http", "actors": ["client"]}});
        run(&suite)
    };
    through(http("wrapped-image")).passed();
    through(http("data-url")).failed_with("[result-shape] wire");
}
