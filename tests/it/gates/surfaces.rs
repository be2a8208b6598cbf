//! `proofmark surface`, a baseline, and the classes in `diff`.

use super::{on, printed, read, server, suite};
use crate::common::Sandbox;
use crate::common::builds::column;
use serde_json::json;

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_breaking_change_fails_and_the_others_are_listed_apart() {
    let sandbox = Sandbox::new();
    on(
        &sandbox,
        &["surface", "--file", "mcp.lock.json"],
        &server(""),
    )
    .exits(0)
    .says("tools: 2");
    let lock = read(&sandbox, "mcp.lock.json");
    assert_eq!(
        on(&sandbox, &["surface"], &server("")).exits(0).stdout,
        lock
    );
    sandbox.write(
        "mcp.lock.json",
        format!("\u{feff}{}", lock.replace('\n', "\r\n")),
    );
    let contract = |changes, more: &[&str]| {
        let command = format!("command={}", json!(server(changes)));
        let args = [
            "run",
            "mcp-contract",
            "--only",
            "baseline",
            "--set",
            "baseline=mcp.lock.json",
            "--set",
            &command,
        ];
        sandbox.run(&[&args, more].concat())
    };
    assert!(!contract("", &[]).exits(0).text().contains("-change"));
    contract("renamed", &[])
        .exits(1)
        .says("breaking: tools.search.inputSchema.query is now required");
    contract("no-prompt", &[])
        .exits(1)
        .says("breaking: prompts.review is gone");
    let benign = contract("limit reworded", &[])
        .exits(0)
        .says("compatible: tools.search.inputSchema.limit is new");
    assert_eq!(
        column(&benign.evaluation()["warnings"], "rule"),
        ["compatible-change", "wording-change"]
    );
    contract("reworded", &["--set", "fatal=wording-change"])
        .exits(1)
        .says("Words to find");
    for (text, words) in [
        ("{", "mcp.lock.json"),
        ("{}", "is not from"),
        (r#"{"capabilities": {}}"#, "has no `tools`"),
    ] {
        sandbox.write("mcp.lock.json", text);
        contract("", &[]).exits(1).says(words);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn diff_classes_each_change_worst_first_and_sees_prompts() {
    let steps = json!([{ "mcp": { "service": "s", "surface": true } }]);
    let sandbox = Sandbox::with_suite(&suite(steps).to_string());
    sandbox.run(&["run", "--out", "old"]).exits(0);
    sandbox
        .run(&[
            "run",
            "--out",
            "new",
            "--set",
            "changes=reworded limit no-prompt",
        ])
        .exits(0);
    let diff = printed(&sandbox.run(&["diff", "old", "new", "--json"]).exits(0));
    assert_eq!(
        column(&diff["surface"], "class"),
        ["breaking", "compatible", "wording"]
    );
    assert_eq!(diff["surface"][0]["what"], "prompts.review");
    sandbox
        .run(&["diff", "old", "new", "--exit-code"])
        .exits(1)
        .says("breaking");
}
