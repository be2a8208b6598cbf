//! Snapshots, generated inputs and budgets.

use super::{read, suite};
use crate::common::Sandbox;
use serde_json::json;

const SNAPSHOTS: &str = r#"
vars: { word: one }
scenarios:
  - name: shots
    steps:
      - each: [a, b]
        value: { word: "${{ vars.word }}", rows: [{ id: "${{ sha256(nonce) }}" }], at: "${{ work }}/${{ item }}" }
        snapshot: { file: "shots/${{ item }}.json", mask: [rows.id] }
      - value: "took ${{ size(work) }} ms\nand ${{ vars.word }}"
        snapshot: { file: text.txt, mask_text: ['\d+'] }
"#;

#[test]
fn a_snapshot_must_exist_is_written_without_evidence_and_is_part_of_the_suite() {
    let sandbox = Sandbox::with_suite(SNAPSHOTS);
    sandbox
        .run(&["run", "--out", "failed"])
        .exits(1)
        .says("there is no snapshot shots/a.json");
    sandbox
        .run(&["run", "--update-snapshots"])
        .exits(0)
        .says("shots/b.json")
        .has_no_evidence();
    assert_eq!(read(&sandbox, "text.txt"), "took <masked> ms\nand one\n");
    let ran = sandbox.run(&["run"]).exits(0);
    assert!(ran.lane(0).join("suite/shots/a.json").is_file());
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
    sandbox
        .run(&["run", "--set", "word=two"])
        .exits(1)
        .says("-  \"word\": \"one\"")
        .says("+  \"word\": \"two\"");

    sandbox.write("text.txt", "\u{feff}took <masked> ms\r\nand one");
    sandbox.write(
        "shots/a.json",
        read(&sandbox, "shots/a.json").replace("\n", ""),
    );
    let again = sandbox.run(&["run"]).exits(0);
    assert_ne!(
        again.evidence()["suite"]["sha256"],
        ran.evidence()["suite"]["sha256"]
    );
    sandbox.write("text.txt", "");
    sandbox.run(&["run"]).exits(1).says("+and one");
}

#[test]
fn a_snapshot_that_an_editor_damaged_fails_with_the_cause() {
    let steps = json!([
        { "value": { "a": 1, "b": 2, "c": 3 }, "snapshot": "shot.json" },
        { "value": "caf\u{e9} one\ntwo", "snapshot": "shot.txt" },
    ]);
    let suite = json!({ "scenarios": [{ "name": "s", "steps": steps }] });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    sandbox.run(&["run", "--update-snapshots"]).exits(0);
    for (text, cause) in [
        (
            "caf\u{e9} one \ntwo",
            "a space was expected and the line's end was found",
        ),
        (
            "caf\u{e9}\u{a0}one\ntwo",
            "U+00A0 was expected and a space was found",
        ),
        (
            "cafe\u{301} one\ntwo",
            "U+0065 was expected and U+00E9 was found",
        ),
    ] {
        sandbox.write("shot.txt", text);
        sandbox.run(&["run"]).exits(1).says(cause);
    }
    sandbox.write("shot.json", r#"{"a": 1, "b": 2, "c": 3,}"#);
    sandbox.run(&["run"]).exits(1).says("shot.json is not JSON");
    sandbox.write("shot.json", r#"{"c": 3, "b": 5, "a": 1}"#);
    let said = sandbox.run(&["run"]).exits(1).says("-  \"b\": 5").text();
    assert!(!said.contains("-  \"c\""), "{said}");
}

#[test]
fn an_update_fails_on_a_snapshot_that_has_no_value() {
    let step =
        json!({ "value": {}, "snapshot": { "file": "a.json", "of": "result.value.absent" } });
    let suite = json!({ "scenarios": [{ "name": "s", "steps": [step] }] });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    sandbox
        .run(&["run", "--update-snapshots"])
        .exits(1)
        .says("absent");
    assert!(!sandbox.dir().join("a.json").exists());
}

#[test]
fn two_steps_that_disagree_write_no_snapshot() {
    let sandbox = Sandbox::with_suite(&SNAPSHOTS.replace("shots/${{ item }}", "one"));
    sandbox
        .run(&["run", "--update-snapshots"])
        .exits(1)
        .says("different texts");
    assert!(!sandbox.dir().join("text.txt").exists());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn generated_inputs_find_a_crash_a_loose_bound_and_a_bad_output_with_the_smallest_arguments() {
    let steps =
        json!([{ "use": "generated-inputs", "with": { "service": "s", "tool": "search" } }]);
    let sandbox = Sandbox::with_suite(&suite(steps).to_string());
    let run = |flaw: &str| sandbox.run(&["run", "--set", &format!("changes=limit {flaw}")]);
    run("").exits(0);
    let step = r#"- mcp: { service: "s", tool: "search", args: "#;
    run("dies")
        .exits(1)
        .says(&format!(r#"{step}{{"q":""}} }}"#));
    run("off-by-one")
        .exits(1)
        .says(&format!(r#"{step}{{"limit":10,"q":"q"}} }}"#))
        .says("assert: result.isError");
    run("bad-output")
        .exits(1)
        .says("output-schema")
        .says(&format!(r#"{step}{{"limit":9,"q":"q"}} }}"#));

    let refused = json!([{ "use": "generated-inputs", "with": { "service": "s", "tool": "search", "with": { "q": 1 } } }]);
    sandbox.write("proofmark.yaml", suite(refused).to_string());
    run("").exits(1).says("refuses everything");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_budget_holds_or_fails_by_its_number() {
    let calls = json!({ "service": "s", "tool": "stamp", "calls": 6, "at_once": 3, "ms": { "p50": 60000, "p95": "${{ vars.calls }}" } });
    let mut suite = suite(json!([
        { "use": "start-budget", "with": { "service": "s", "ms": "${{ vars.start }}" } },
        { "use": "call-budget", "with": calls },
        { "value": "${{ [0, 50, 75, 100].map(rank, percentile([40, 10, 30, 20], rank)) }}", "expect": { "value": [10, 20, 30, 40] } },
    ]));
    (suite["vars"]["start"], suite["vars"]["calls"]) = (json!(60000), json!(60000));
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let ran = sandbox.run(&["run"]).exits(0);
    assert_eq!(ran.evaluation()["metrics"]["tool_calls"]["stamp"], 7);
    sandbox
        .run(&["run", "--set", "start=-1"])
        .exits(1)
        .says("s starts within -1 ms");
    sandbox
        .run(&["run", "--set", "calls=-1"])
        .exits(1)
        .says("p95 of stamp is within -1 ms");
}
