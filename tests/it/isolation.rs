//! `isolate: scenario`.

use crate::common::{Ran, Sandbox, files_below, mcp};
use serde_json::{Value, json};

fn statuses(ran: &Ran) -> Vec<String> {
    let scenarios = ran.evaluation()["scenarios"].take();
    let all = scenarios.as_array().unwrap().iter();
    all.map(|one| one["status"].as_str().unwrap().to_owned())
        .collect()
}

/// Each scenario fails if it finds what another has left.
const OWN_FOLDERS: &str = r#"
isolate: scenario
vars: { word: new }
setup:
  - { file: mark, expect: { exists: false } }
  - { id: made, write: { path: mark, text: "${{ vars.word }} ${{ nonce }}" } }
scenarios:
  - name: "s${{ item }}"
    each: [1, 2, 3]
    steps:
      - { file: mark, expect: { text: "new ${{ nonce }}" } }
      - write: { path: mark, text: used }
teardown: [{ remove: mark }]
witnesses: [{ name: old, set: { word: old }, fails: s3 }]
"#;

#[test]
fn each_scenario_has_its_own_folder_and_setup_and_the_lane_one_evidence() {
    let sandbox = Sandbox::with_suite(OWN_FOLDERS);
    let ran = sandbox.run(&["run", "--witnesses", "--jobs", "2"]).exits(0);
    assert_eq!(statuses(&ran), ["passed"; 3]);
    let witness = crate::common::read_json(&ran.lane(0).join("witnesses/old/evaluation.json"));
    assert_eq!(witness["scenarios"].as_array().unwrap().len(), 1);
    for command in ["audit", "strength", "report"] {
        sandbox.run(&[command, "proofmark-runs"]).exits(0);
    }
    assert_eq!(files_below(&sandbox.temp()), [] as [std::path::PathBuf; 0]);
    let alone = sandbox
        .run(&["run", "--only", "s2"])
        .exits(0)
        .has_no_evidence();
    assert_eq!(statuses(&alone), ["not_run", "passed", "not_run"]);
    Sandbox::with_suite(&OWN_FOLDERS.replace("isolate: scenario", ""))
        .run(&["run"])
        .exits(1);
}

#[test]
fn a_failure_stops_no_other_scenario_and_only_its_folder_is_kept() {
    let suite = OWN_FOLDERS.replace("text: \"new ", "text: \"${{ item == 2 ? 'odd' : 'new' }} ");
    let sandbox = Sandbox::with_suite(&suite.replace("teardown: [{ remove: mark }]", ""));
    let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
    assert_eq!(statuses(&ran), ["passed", "failed", "passed"]);
    let work = std::path::PathBuf::from(ran.evaluation()["work"].as_str().unwrap());
    assert_eq!(files_below(&sandbox.temp()), [work.join("mark")]);
    sandbox
        .run(&["audit", "proofmark-runs"])
        .exits(1)
        .says("failed");
}

#[test]
fn a_setup_that_fails_is_not_tried_again() {
    let suite = OWN_FOLDERS.replace("exists: false", "exists: true");
    let sandbox = Sandbox::with_suite(&suite);
    let ran = sandbox.run(&["run", "--jobs", "1"]).exits(1);
    assert_eq!(statuses(&ran), ["not_run"; 3]);
    assert_eq!(ran.evaluation()["failures"][0]["scenario"], "setup");
}

#[test]
fn a_scenario_cannot_read_another_and_all_must_have_one_subject() {
    let suite = "isolate: scenario\nscenarios:\n  - { name: a, steps: [{ id: x, file: a, expect: { exists: false } }] }\n";
    let reads =
        "  - { name: b, steps: [{ value: '${{ steps.x.exists }}', expect: { value: false } }] }";
    Sandbox::with_suite(&format!("{suite}{reads}"))
        .run(&["check"])
        .exits(2)
        .says("sees only its own steps");
    let made = format!("{OWN_FOLDERS}subject: [{{ name: made, path: '${{{{ work }}}}/made' }}]");
    let with = |text: &str| {
        made.replace(
            "setup:",
            &format!("setup:\n  - write: {{ path: made, text: '{text}' }}"),
        )
    };
    Sandbox::with_suite(&with("same")).run(&["run"]).exits(0);
    let sandbox = Sandbox::with_suite(&with("${{ nonce }}"));
    let ran = sandbox.run(&["run"]).exits(1);
    assert_eq!(ran.evaluation()["failures"][0]["code"], "subject-changed");
}

/// Each waits for the other's file, so they pass only side by side.
#[cfg(unix)]
#[test]
fn scenarios_run_side_by_side_unless_the_suite_names_something_shared() {
    let suite = r#"
isolate: scenario
scenarios:
  - name: "${{ item[0] }}"
    each: [[a, b], [b, a]]
    steps:
      - run: [touch, "${{ cwd }}/${{ item[0] }}"]
      - { file: "${{ cwd }}/${{ item[1] }}", expect: { exists: true }, until: 30s }
"#;
    let sandbox = Sandbox::with_suite(suite);
    sandbox.run(&["run", "--jobs", "2"]).exits(0);
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
    let named = suite
        .replace("run: [touch, ", "touch: ")
        .replace("}}\"]\n", "}}\"\n")
        .replace("30s", "300ms");
    let sandbox = Sandbox::with_suite(&named);
    let ran = sandbox.run(&["run", "--jobs", "2"]).exits(1);
    assert_eq!(statuses(&ran), ["failed", "passed"]);
}

#[cfg(unix)]
#[test]
fn what_a_scenario_leaves_running_fails_that_scenario() {
    let suite = r#"
isolate: scenario
services: { s: { command: [sh, -c, 'echo up; cat'], stdin: open, ready: { log: up } } }
scenarios:
  - { name: leaks, steps: [{ run: [sh, -c, 'sleep 60 >/dev/null 2>&1 &'] }] }
  - name: "tidy-${{ item }}"
    each: [1, 2]
    steps: [{ run: ["true"], identity: { pid: services.s.pid } }]
"#;
    let sandbox = Sandbox::with_suite(suite);
    let ran = sandbox.run(&["run"]).exits(1).says("process-leak");
    assert_eq!(statuses(&ran), ["failed", "passed", "passed"]);
    assert!(ran.lane(0).join("logs/2-tidy-1").is_dir());
}

#[test]
fn a_journal_with_a_part_lost_repeated_or_mislabelled_is_refused() {
    let sandbox = Sandbox::with_suite(OWN_FOLDERS);
    let lane = sandbox.run(&["run"]).exits(0).lane(0);
    let text = std::fs::read_to_string(lane.join("journal.jsonl")).unwrap();
    let entries = Vec::from_iter(
        text.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let starts =
        Vec::from_iter((0..entries.len()).filter(|&at| entries[at]["event"]["part"].is_object()));
    let (second, third) = (starts[1], starts[2]);
    for (exit, forged) in [
        (0, entries.clone()),
        (1, [&entries[..second], &entries[third..]].concat()),
        (1, [&entries[..third], &entries[second..]].concat()),
        (1, [&entries[..second], &entries[second + 1..]].concat()),
    ] {
        let lines = forged.into_iter().zip(0..).map(|(mut entry, seq)| {
            entry["seq"] = seq.into();
            format!("{entry}\n")
        });
        let journal = String::from_iter(lines);
        let mut evidence = crate::common::read_json(&lane.join("evidence.json"));
        evidence["files"]["journal.jsonl"] = proofmark_format::journal::sha256_hex(&journal).into();
        std::fs::write(lane.join("journal.jsonl"), journal).unwrap();
        std::fs::write(lane.join("evidence.json"), evidence.to_string()).unwrap();
        sandbox.run(&["audit", lane.to_str().unwrap()]).exits(exit);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_scenarios_together_cover_a_servers_tools_and_hide_their_secrets() {
    let call = json!([{ "mcp": { "service": "s", "tool": "echo", "args": { "text": "${{ secrets.KEY }}" } } }]);
    let suite = json!({
        "isolate": "scenario",
        "secrets": ["KEY"],
        "services": { "s": { "command": mcp::stdio("").command(), "mcp": {} } },
        "scenarios": [
            { "name": "a", "steps": call },
            { "name": "b", "steps": call },
            { "name": "c", "steps": [{ "mcp": { "service": "s", "list": "tools" } }] },
        ],
    });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let mut command = sandbox.command(&["run", "--keep"]);
    let ran = sandbox.finish(command.env("KEY", "k3y-of-the-user").output().unwrap());
    let evidence = ran.exits(0).evidence();
    assert_eq!(evidence["metrics"]["tool_calls"], json!({ "echo": 2 }));
    assert_eq!(evidence["mcp"]["s"]["coverage"]["called"], json!(["echo"]));
    for file in [sandbox.dir(), sandbox.temp()]
        .iter()
        .flat_map(|dir| files_below(dir))
    {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("k3y-of"),
            "{file:?}"
        );
    }
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_token_that_one_scenario_sends_is_hidden_in_the_setup_and_the_logs_of_all() {
    let suite = r#"
isolate: scenario
setup: [{ run: ["true"] }, { id: issued, run: [cat, "${{ cwd }}/first"] }]
scenarios:
  - { name: a, steps: [{ run: [sh, -c, 'cat "$0/second" >&2', "${{ cwd }}"] }] }
  - name: b
    steps:
      - { id: own, run: [cat, "${{ cwd }}/second"] }
      - run: { command: ["true"], env: { API_TOKEN: "${{ steps.issued.stdout }}", API_KEY: "${{ steps.own.stdout }}" } }
"#;
    for jobs in ["1", "2"] {
        let sandbox = Sandbox::with_suite(suite);
        sandbox.write("first", "k7Qm2Zp9Xw4Lr8Tn5Vb");
        sandbox.write("second", "h3Jd8Fs1Ny6Ce2Wq9Ux");
        let lane = sandbox.run(&["run", "--jobs", jobs]).exits(0).lane(0);
        for file in files_below(&lane) {
            let text = std::fs::read_to_string(&file).unwrap();
            assert!(!text.contains("k7Qm2Zp9"), "{file:?}");
            assert!(
                !file.starts_with(lane.join("logs")) || !text.contains("h3Jd8Fs1"),
                "{file:?}"
            );
        }
    }
}
