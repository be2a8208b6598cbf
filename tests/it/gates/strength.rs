//! `proofmark strength`.

use super::{printed, read, suite};
use crate::common::Sandbox;
use crate::common::builds::column;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Reads a JSON file twice, with other contents each time.
fn reading(checks: [&str; 2], rest: &str) -> Sandbox {
    let reply = |n| json!({ "saved": n == 1, "rows": [format!("row {n}")], "created_at": n, "title": "kiln", "again": "kiln" });
    let step = |n: usize| {
        let text = Value::from(reply(n + 1).to_string());
        format!(
            "      - write: {{ path: a, text: {text} }}\n      - {{ id: r{n}, file: a, {} }}\n",
            checks[n]
        )
    };
    let sandbox = Sandbox::with_suite(&format!(
        "scenarios:\n  - name: s\n    steps:\n{}{}{rest}",
        step(0),
        step(1)
    ));
    sandbox.run(&["run"]).exits(0);
    sandbox
}

fn measure(sandbox: &Sandbox) -> Value {
    printed(&sandbox.run(&["strength", "--json"]).exits(0))
}

fn survivors(report: &Value, step: &str) -> BTreeSet<String> {
    let all = report["survivors"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["step"] == step);
    all.map(|one| format!("{} {}", one["path"], one["change"]).replace('"', ""))
        .collect()
}

const TITLE: &str = "expect: { exists: true, json: { title: kiln } }";

#[test]
fn what_no_check_reads_survives_but_for_a_time_and_a_repeat() {
    let sandbox = reading([TITLE; 2], "");
    let report = measure(&sandbox);
    let unread = [
        "json.rows dropped",
        "json.rows emptied",
        "json.rows[0] altered",
        "json.saved dropped",
        "json.saved flipped",
    ];
    assert_eq!(Vec::from_iter(survivors(&report, "r0")), unread);
    assert!(survivors(&report, "r1").contains("json.saved stale"));
    assert_eq!(
        (&report["mutants"], &report["caught"]),
        (&json!(17), &json!(6))
    );
    assert_eq!(report["survivors"][0]["line"], 5);
    sandbox
        .run(&["strength", "--min", "36%"])
        .exits(1)
        .says("35% (6 of 17)")
        .says("{ json: { saved: true } }");
    sandbox.run(&["strength", "--min", "0.35"]).exits(0);
    sandbox.run(&["report", "proofmark-runs"]).exits(0);
    assert!(read(&sandbox, "proofmark-report.html").contains("catch 35% (6 of 17)"));
    for (least, exit) in [("35", 0), ("90%", 1)] {
        sandbox.write(
            "policy.yaml",
            format!("without_commit: true\nrequire: [{{ suite: proofmark, strength: {least} }}]"),
        );
        sandbox
            .run(&["audit", "proofmark-runs", "--policy", "policy.yaml"])
            .exits(exit);
    }
}

#[test]
fn each_suggested_expect_passes_and_catches_its_survivor() {
    let report = measure(&reading([TITLE; 2], ""));
    for survivor in report["survivors"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["step"] == "r1")
    {
        let check = format!("expect: {}", survivor["expect"].as_str().unwrap());
        let name = format!("{} {}", survivor["path"], survivor["change"]).replace('"', "");
        assert!(
            !survivors(&measure(&reading([TITLE, &check], "")), "r1").contains(&name),
            "{survivor}"
        );
    }
}

#[test]
fn a_later_check_catches_a_change_and_a_later_request_does_not() {
    let later = r#"      - write: { path: "${{ steps.r0.json.rows[0] }}", text: x }
      - { id: passed_on, value: "${{ !steps.r0.json.saved }}" }
      - { value: "${{ steps.passed_on.value }}", expect: { value: false } }
"#;
    let left = survivors(&measure(&reading([TITLE; 2], later)), "r0");
    assert_eq!(
        Vec::from_iter(left),
        [
            "json.rows dropped",
            "json.rows emptied",
            "json.rows[0] altered"
        ]
    );
    let named = measure(&reading([TITLE; 2], "varies: [rows, json.saved]\n"));
    assert_eq!(named["mutants"], named["caught"]);
}

#[test]
fn the_score_of_a_lane_that_failed_is_said_to_be_of_a_part() {
    let words = "only the steps that passed count";
    let sandbox = reading([TITLE; 2], "");
    assert!(!sandbox.run(&["strength"]).exits(0).text().contains(words));
    let failing = read(&sandbox, "proofmark.yaml") + "      - { value: 1, expect: { value: 2 } }\n";
    sandbox.write("proofmark.yaml", failing);
    sandbox.run(&["run", "--out", "failed"]).exits(1);
    sandbox.run(&["strength", "failed"]).exits(0).says(words);
    sandbox.run(&["strength", "failed", "--min", "1%"]).exits(1);
}

#[test]
fn a_file_that_is_gone_has_no_text() {
    let report = measure(&reading(["expect: { json: { title: kiln } }"; 2], ""));
    assert!(!survivors(&report, "r0").contains("exists flipped"));
    assert_eq!(report["caught"], 6);
    let unread = measure(&reading([TITLE; 2], "      - { id: unread, file: a }\n"));
    assert!(survivors(&unread, "unread").contains("exists flipped"));
}

#[test]
fn a_suggested_expect_holds_in_the_next_run_too() {
    let reply = r#"{"hash": "${{ sha256(nonce) }}", "hashes": ["${{ sha256(work) }}"], "listens": ${{ ports.a }},
        "rows": [{"key": "${{ sha256(nonce + work) }}", "n": 1}], "url": "http://localhost:${{ ports.a }}/(${{ nonce }})"}"#;
    let run = |expect: &str| {
        let sandbox = Sandbox::with_suite(&format!(
            "scenarios:\n  - name: s\n    steps:\n      - write: {{ path: a, text: {} }}\n      - {{ id: r, file: a, expect: {expect} }}\n",
            Value::from(reply)
        ));
        sandbox.run(&["run"]).exits(0);
        measure(&sandbox)
    };
    let report = run("{ exists: true }");
    let all = report["survivors"].as_array().unwrap().iter();
    let changed = Vec::from_iter(all.filter(|one| one["change"] != "dropped"));
    let paths = Vec::from_iter(changed.iter().map(|one| one["path"].as_str().unwrap()));
    assert_eq!(
        paths.join(" "),
        "json.hash json.hashes[0] json.hashes json.rows[0].key json.rows[0].n json.rows json.url"
    );
    for survivor in changed {
        let name = format!("{} {}", survivor["path"], survivor["change"]).replace('"', "");
        let left = survivors(&run(survivor["expect"].as_str().unwrap()), "r");
        assert!(!left.contains(&name), "{survivor}");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_rule_catches_what_breaks_an_output_schema_and_each_tool_has_its_score() {
    let steps = json!([{ "id": "found", "mcp": { "service": "s", "tool": "search", "args": { "q": "a" } } }]);
    let sandbox = Sandbox::with_suite(&suite(steps).to_string());
    sandbox.run(&["run"]).exits(0);
    let report = measure(&sandbox);
    let left = [
        "data.drawn altered",
        "data.drawn dropped",
        "data.hits emptied",
        "data.hits[0] altered",
    ];
    assert_eq!(Vec::from_iter(survivors(&report, "found")), left);
    assert_eq!(report["lanes"][0]["tools"]["search"]["caught"], 2);
    assert_eq!(column(&report["survivors"], "tool")[0], "search");
}
