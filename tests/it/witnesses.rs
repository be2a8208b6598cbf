//! A lane's witnesses share `--jobs`. No test here is timed: runs show that they overlap by meeting.
#![cfg(unix)]

use crate::common::Sandbox;
use serde_json::json;

/// Four witnesses in each of two lanes. Each run does `script`, with a folder of the test's as `$0`
/// and its own nonce as `$1`.
fn suite(script: &str, more: &serde_json::Value) -> Sandbox {
    let witness = |name: &str| json!({ "name": name, "set": { "sound": false }, "fails": "s", "because": "expect" });
    let sandbox = Sandbox::new();
    let suite = json!({
        "vars": { "sound": true },
        "matrix": { "lane": ["one", "two"] },
        "scenarios": [{ "name": "s", "steps": [
            { "run": ["sh", "-c", script, "${{ cwd }}", "${{ nonce }}", "${{ vars.sound }}"], "timeout": "60s" },
            more,
            { "value": "${{ vars.sound }}", "expect": { "value": true } },
        ] }],
        "witnesses": (["d", "c", "b", "a"].map(witness)),
    });
    sandbox.write("proofmark.yaml", suite.to_string());
    sandbox
}

/// Fails if more than `limit` runs are in it at once.
fn crowded(limit: usize) -> String {
    format!(
        r#"touch "$0/in-$1"; sleep 0.1; n=$(ls "$0" | grep -c ^in-); rm "$0/in-$1"; [ "$n" -le {limit} ]"#
    )
}

#[test]
fn the_witnesses_of_one_lane_run_at_once_and_are_reported_in_order() {
    let meet = r#"$2 && exit; touch "$0/in-$1"; until [ "$(ls "$0" | grep -c ^in-)" -ge 4 ]; do sleep 0.01; done"#;
    let sandbox = suite(meet, &json!({ "value": 1 }));
    let ran = sandbox
        .run(&["run", "--witnesses", "--lane", "one", "--jobs", "4"])
        .exits(0);
    let stored = ran.evidence()["witnesses"].take();
    let stored = stored
        .as_array()
        .unwrap()
        .iter()
        .map(|witness| witness["name"].as_str().unwrap());
    assert_eq!(stored.collect::<String>(), "dcba");
    let shown = ran.stdout.split("witness ").skip(1).map(|rest| &rest[..1]);
    assert_eq!(shown.collect::<String>(), "dcba");
}

#[test]
fn lanes_and_witnesses_together_keep_to_the_limit() {
    for jobs in [1, 3] {
        let sandbox = suite(&crowded(jobs), &json!({ "value": 1 }));
        sandbox
            .run(&["run", "--witnesses", "--jobs", &jobs.to_string()])
            .exits(0);
    }
}

#[test]
fn witnesses_that_write_outside_their_work_folder_take_turns() {
    let shared = json!({ "write": { "path": "${{ cwd }}/shared", "text": "x" } });
    let sandbox = suite(&crowded(1), &shared);
    sandbox
        .run(&["run", "--witnesses", "--lane", "one", "--jobs", "4"])
        .exits(0);
}
