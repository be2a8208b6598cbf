//! Gates for mcp-server-git and mcp-server-time, made as the manual says.

use super::{printed, read};
use crate::common::builds::column;
use crate::common::mcp::pinned;
use crate::common::{Ran, Sandbox};
use serde_json::json;

/// With loopback alone, and nothing of this machine's user but PATH.
#[track_caller]
fn proofmark(sandbox: &Sandbox, line: &str) -> Ran {
    let words = shell_words::split(line).unwrap();
    let mut command = sandbox.offline(&Vec::from_iter(words.iter().map(String::as_str)));
    let path = format!("{}:{}", pinned("PATH"), pinned("MCP_PUBLISHED"));
    command
        .env_clear()
        .env("PATH", path)
        .env("HOME", sandbox.temp())
        .env("TMPDIR", sandbox.temp());
    sandbox.finish(command.output().unwrap())
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_manuals_gate_for_git_calls_every_tool_and_has_a_baseline_and_a_client() {
    let (sandbox, page) = (
        Sandbox::new(),
        std::fs::read_to_string(crate::common::repo("docs/first-gate.md")).unwrap(),
    );
    let mut last = None;
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(by_hand) = block.strip_prefix("yaml\n") {
            assert!(by_hand.lines().count() <= 10);
            sandbox.write("proofmark.yaml", read(&sandbox, "proofmark.yaml") + by_hand);
        }
        for line in block.strip_prefix("sh\n").into_iter().flat_map(str::lines) {
            // One run of each call is enough here: the gate's own run is the second.
            let once = if line.starts_with("proofmark call")
                && line.contains("--save")
                && last.is_some()
            {
                " --once"
            } else {
                ""
            };
            if let Some(words) = line.strip_prefix("proofmark ") {
                let ran = proofmark(&sandbox, &format!("{words}{once}")).exits(0);
                last = if ran.dir.is_some() || line.contains("--save") && last.is_none() {
                    Some(ran)
                } else {
                    last
                };
            }
        }
    }
    let evidence = last.unwrap().evidence();
    assert_eq!(evidence["lane"], "codex");
    assert_eq!(evidence["mcp"]["server"]["coverage"]["uncalled"], json!([]));
    assert!(
        column(&evidence["subject"], "name")
            .iter()
            .any(|file| file.ends_with("server.py"))
    );
    assert!(column(&evidence["scenarios"], "name").ends_with(&["surface", "real-client"]));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn between_two_releases_of_git_a_new_bound_breaks_and_dropped_titles_do_not() {
    let sandbox = Sandbox::new();
    proofmark(
        &sandbox,
        &format!("surface --file old.json -- '{}'", pinned("MCP_OLDER_GIT")),
    )
    .exits(0);
    let step = json!({ "id": "held", "mcp": { "service": "git", "surface": true, "baseline": "old.json" } });
    let suite = json!({
        "waive": { "breaking-change": "to be looked at here" },
        "services": { "git": { "command": ["mcp-server-git"], "mcp": {} } },
        "scenarios": [{ "name": "s", "steps": [step] }],
    });
    sandbox.write("proofmark.yaml", suite.to_string());
    let evidence = proofmark(&sandbox, "run").exits(0).evidence();
    let changes = crate::common::builds::result(&evidence, "held")["changes"]
        .as_array()
        .unwrap();
    let of = |class: &'static str| {
        changes
            .iter()
            .filter(move |change| change["class"] == class)
    };
    let breaking = json!({ "class": "breaking", "what": "tools.git_add.inputSchema.files", "how": "now has `minItems: 1`" });
    assert_eq!(
        Vec::from_iter(of("breaking").chain(of("undecided"))),
        [&breaking]
    );
    assert_eq!(
        of("wording")
            .filter(|change| change["what"].as_str().unwrap().ends_with(".title"))
            .count(),
        40
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_only_reads_gets_a_client_lane_whose_call_counts_as_coverage() {
    let sandbox = Sandbox::new();
    let script = "script=[{tool: convert_time, args: {source_timezone: UTC, time: \"12:00\", target_timezone: Asia/Tokyo}}, \
                  {tool: get_current_time, args: {timezone: UTC}}]";
    let line = format!(
        "run real-clients --lane codex --require codex --set command=mcp-server-time --set '{script}'"
    );
    let evidence = proofmark(&sandbox, &line).exits(0).evidence();
    assert_eq!(evidence["mcp"]["server"]["coverage"]["uncalled"], json!([]));
    assert!(printed(&proofmark(&sandbox, "strength --json"))["mutants"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_client_that_is_given_another_answer_than_a_direct_call_fails() {
    // The second copy to start is the client's.
    let server = format!(
        "echo >> \"$COUNT\"; [ $(wc -l < \"$COUNT\") != 2 ] || export GREETING=other; exec node '{}'",
        crate::common::repo("fixtures/servers/drifting.mjs")
    );
    let sandbox = Sandbox::new();
    let vars = [
        format!("command={}", json!(["sh", "-c", server])),
        "env={COUNT: \"{work}/count\"}".into(),
        "script=[{tool: stamp}]".into(),
    ];
    let vars = String::from_iter(vars.map(|var| format!(" --set {}", shell_words::quote(&var))));
    proofmark(
        &sandbox,
        &format!("run real-clients --lane codex --require codex{vars}"),
    )
    .exits(1)
    .says("gave the client another data than it gave two direct calls");
}
