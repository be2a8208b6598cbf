//! Scenarios that are waived by name.

use super::not_passed;
use crate::common::Sandbox;
use crate::common::builds::column;

const SUITE: &str = r#"
name: demo
vars: { n: 1 }
scenarios:
  - { name: flawed, steps: [{ id: made, value: "${{ vars.n }}", expect: { value: 2 } }] }
  - { name: sound, steps: [{ value: 1, expect: { value: 1 } }] }
"#;
const DEPENDENT: &str = "  - { name: dependent, steps: [{ value: '${{ steps.made.value }}', assert: result.value > 0 }] }\n";
const WAIVE: [&str; 3] = ["run", "--set", "waive={flawed: loses a save}"];

#[test]
fn a_known_failure_runs_shows_everywhere_and_needs_a_policys_leave() {
    let sandbox = Sandbox::with_suite(SUITE);
    sandbox.run(&["run", "--out", "failed"]).exits(1);
    let ran = sandbox.run(&WAIVE).exits(0).says("loses a save");
    let evidence = ran.evidence();
    assert_eq!(not_passed(&evidence), ["flawed: waived"]);
    assert_eq!(column(&evidence["waivers"], "rule"), ["flawed"]);
    assert_eq!(evidence["waivers"][0]["count"], 1);
    for format in ["markdown", "html", "junit"] {
        sandbox
            .run(&[
                "report",
                "proofmark-runs",
                "--format",
                format,
                "--out",
                "report",
            ])
            .exits(0);
        assert!(
            std::fs::read_to_string(sandbox.dir().join("report"))
                .unwrap()
                .contains("loses a save"),
            "{format}"
        );
    }
    for (leave, code) in [
        ("", 1),
        (", waivers: [sound]", 1),
        (", waivers: [flawed]", 0),
    ] {
        sandbox.write(
            "policy.yaml",
            format!("require: [{{ suite: demo{leave} }}]\nwithout_commit: true"),
        );
        sandbox
            .run(&["audit", "proofmark-runs", "--policy", "policy.yaml"])
            .exits(code);
    }
}

#[test]
fn a_waiver_warns_once_its_scenario_passes() {
    let sandbox = Sandbox::with_suite(&format!("{SUITE}waive: {{ flawed: loses a save }}"));
    let evidence = sandbox.run(&["run", "--set", "n=2"]).exits(0).evidence();
    assert_eq!(column(&evidence["warnings"], "rule"), ["stale-waiver"]);
    assert_eq!(not_passed(&evidence), [""; 0]);
}

#[test]
fn a_scenario_that_needs_a_failed_step_is_not_run_and_no_pass() {
    let sandbox = Sandbox::with_suite(&format!("{SUITE}{DEPENDENT}"));
    let evaluation = sandbox.run(&WAIVE).exits(1).has_no_evidence().evaluation();
    assert_eq!(
        not_passed(&evaluation),
        ["flawed: waived", "dependent: not_run"]
    );
    assert_eq!(column(&evaluation["failures"], "code"), ["not-run"]);
    let both = sandbox
        .run(&["run", "--set", "waive={flawed: a, dependent: b}"])
        .exits(0);
    assert_eq!(
        not_passed(&both.evidence()),
        ["flawed: waived", "dependent: not_run"]
    );
}

#[test]
fn known_failures_alone_show_nothing() {
    let sandbox = Sandbox::with_suite(&SUITE.replace("value: 1 }", "value: 3 }"));
    sandbox
        .run(&["run", "--set", "waive={flawed: a, sound: b}"])
        .exits(1)
        .has_no_evidence();
}

#[test]
fn a_waiver_needs_a_scenario_and_a_reason() {
    let sandbox = Sandbox::with_suite(SUITE);
    sandbox
        .run(&["run", "--set", "waive={flawd: a}"])
        .exits(2)
        .says("flawed");
    sandbox
        .run(&["run", "--set", "waive={flawed: ''}"])
        .exits(2)
        .says("reason");
}

#[test]
fn a_waiver_does_not_cover_a_broken_rule_or_a_witness() {
    let leak = "  - { name: leaks, steps: [{ run: [node, -e, \"child_process.spawn(process.execPath, ['-e', 'setInterval(() => {}, 9)'], { stdio: 'ignore' }).unref()\"] }] }\n";
    Sandbox::with_suite(&format!("{SUITE}{leak}"))
        .run(&["run", "--set", "waive={flawed: a, leaks: b}"])
        .exits(1)
        .says("process-leak");
    let witness = "witnesses: [{ name: w, set: { n: 3 }, fails: flawed }]";
    let sandbox = Sandbox::with_suite(&format!("{SUITE}{witness}"));
    let ran = sandbox.run(&[&WAIVE[..], &["--witnesses"]].concat());
    assert_eq!(ran.exits(0).evidence()["witnesses"], serde_json::json!([]));
}
