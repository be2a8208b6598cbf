//! The corrections that need a server.

use super::table;
use crate::common::mcp::stdio;
use serde_json::json;

fn server(quirks: &'static str) -> String {
    format!(
        "services: {{ m: {} }}",
        json!({ "command": stdio(quirks).command(), "mcp": {} })
    )
}

const LIST: &str = "{ mcp: { service: m, list: tools } }";

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_default_check_reads_a_real_answer() {
    let raw = |tool: &str, keys: &str| {
        let frame = json!({ "jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": { "name": tool, "arguments": { "text": "a" } } });
        format!("{{ mcp: {{ service: m, raw: {frame} }}, {keys} }}")
    };
    let close = "{ mcp: { service: m, close: true } }";
    let nothing = "refused: error: the scenario `s` checks nothing";
    table(
        &server(""),
        &[
            (
                &raw(
                    "echo",
                    "assert: 'has(result.data.content) && result.text != \"\"'",
                ),
                "passed",
            ),
            (&raw("fail", "expect: { isError: true }"), "passed"),
            (&raw("fail", "expect: { isError: false }"), "expect"),
            (&raw("fail", "name: by default"), "default-is-error"),
            (&format!("{LIST}, {close}"), "passed"),
            (&format!("{close}, {LIST}"), "no-session"),
            (&format!("{LIST}, {close}, {close}"), "no-session"),
            (
                &format!("{LIST}, {{ mcp: {{ service: m, session: other, close: true }} }}"),
                "no-session",
            ),
            (
                &format!("{LIST}, {{ stop: m }}, {{ start: m }}, {close}"),
                "no-session",
            ),
            (close, nothing),
            ("{ mcp: { service: m, raw: x, reply: false } }", nothing),
            ("{ agent: { port: 1, scan: {} } }", nothing),
        ],
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_stop_does_not_hide_a_bad_exit() {
    let stop = |keys: &str| format!("{LIST}, {{ id: end, {keys} }}");
    let top = server("exits-badly");
    table(
        &top,
        &[
            (&stop("stop: m"), "service-exit"),
            (&stop("stop: m, expect: { how: closed }"), "service-exit"),
            (&stop("stop: m, assert: has(result.exit)"), "service-exit"),
            (&stop("stop: m, expect: { exit: 0 }"), "expect"),
            (&stop("stop: m, expect: { exit: 3 }"), "passed"),
            (&stop("stop: m, assert: result.exit > 0"), "passed"),
            (&stop("stop: { service: m, kill: true }"), "passed"),
            (
                &(stop("stop: m") + ", { value: '${{ steps.end.exit }}', expect: { value: 3 } }"),
                "passed",
            ),
        ],
    );
    table(
        &(top + "\nwaive: { service-exit: known }"),
        &[(&stop("stop: m"), "passed")],
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn every_branch_waits_for_a_service_that_one_of_them_starts() {
    let check = "{ value: 1, expect: { value: 1 } }";
    let setup = |first: &str| {
        format!(
            "{}\nsetup: [{{ parallel: [{{ steps: [{first}, {LIST}] }}, {LIST}, {{ parallel: [{LIST}] }}] }}]",
            server("")
        )
    };
    table(&setup(check), &[(check, "passed")]);
    // The start never comes, and nobody waits for ever.
    table(
        &setup("{ value: 1, until: 50ms, expect: { value: 2 } }"),
        &[(check, "expect")],
    );
}
