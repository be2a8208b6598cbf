//! A server that asks without end and reads nothing costs only so much memory.

use crate::common::Sandbox;
use serde_json::json;

#[test]
fn answers_that_a_server_never_reads_are_dropped() {
    // 600 MB of answers, to too few requests to be a flood by their count. The server then reads
    // the peak memory of Proofmark, its keeper's parent.
    let script = r#"yes '{"jsonrpc":"2.0","id":1,"method":"roots/list"}' | head -n 1200
        yes '{"jsonrpc":"2.0","method":"n"}' | head -n 5000
        grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status >&2
        wc -l >&2"#;
    let roots = json!({"roots": [{"uri": "file:///", "name": "x".repeat(500_000)}]});
    let opening = r#"read line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"s","version":"1"}}}'"#;
    let suite = json!({
        "waive": {"flood": "on purpose", "request-id": "it has one id"},
        "services": {"s": {
            "command": ["sh", "-c", format!("{opening}\n{script}")],
            "mcp": {"revision": "2025-11-25", "answers": {"roots/list": roots}},
        }},
        "scenarios": [{"name": "a", "steps": [
            {"mcp": {"service": "s", "connect": {}}},
            {"log": {"service": "s", "match": r"VmHWM:\s+(?<kib>\d+)"}, "timeout": "5m", "assert": "int(result.kib) < 300000"},
        ]}],
    });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let ran = sandbox.run(&["run"]).exits(0);
    let waivers = ran.evaluation()["waivers"].to_string();
    assert!(
        waivers.contains("64 MiB of messages lie unread"),
        "{waivers}"
    );
}
