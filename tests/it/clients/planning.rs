//! What `check` says of a `client` step.

use serde_json::{Value, json};

use crate::common::Sandbox;

#[test]
fn a_client_step_that_could_pass_on_its_own_word_is_rejected() {
    let check = |change: &dyn Fn(&mut Value)| {
        let mut steps = json!([
            {"id": "before", "mcp": {"service": "s", "tool": "list"}},
            {"claim": "c", "client": {
                "name": "claude", "recorder": "tap", "actor": "a", "before": "before", "marker": "the-marker",
                "script": [{"tool": "add", "args": {"text": "the-marker"}}],
            }},
            {"proves": "c", "mcp": {"service": "s", "tool": "list"}},
        ]);
        change(&mut steps);
        let suite = json!({
            "services": {"s": {"command": ["server"], "mcp": {}}},
            "recorders": {"tap": {"service": "s", "protocol": "stdio", "actors": ["a"]}},
            "scenarios": [{"name": "s", "steps": steps}],
        });
        Sandbox::with_suite(&format!("{suite:#}")).run(&["check", "proofmark.yaml"])
    };
    check(&|_| {}).exits(0);
    let unproven = json!({"mcp": {"service": "s", "tool": "list"}, "expect": {"text": ""}});
    check(&|steps| steps[2] = unproven.clone())
        .exits(2)
        .says("no later step proves it");
    check(&|steps| steps[0] = json!({"id": "before", "value": 1}))
        .exits(2)
        .says("must repeat the query");
    for (key, value, words) in [
        ("before", json!("later"), "no earlier step"),
        ("marker", json!("short"), "at least 8 characters"),
        (
            "marker",
            json!("another-marker"),
            "no call in `script` has the `marker`",
        ),
        ("name", json!("clod"), "not a built-in client"),
        ("file", json!("mine.yaml"), "listed under `files`"),
        (
            "command",
            json!("run {promt}"),
            "unknown placeholder `{promt}`",
        ),
        ("command", json!("run 'open"), "missing closing quote"),
        ("server", json!("a.b"), "`server` is a letter"),
    ] {
        check(&|steps| steps[1]["client"][key] = value.clone())
            .exits(2)
            .says(words);
    }
}
