//! `run --repeat`, `--fail-fast`, `--timeout` and `--rerun-failed`.
#![cfg(target_os = "linux")]

use crate::common::{Ran, Sandbox};
use std::fs;

/// A lane runs the shell script that has its name.
fn with_lanes(scripts: &[(&str, &str)]) -> Sandbox {
    let lanes = Vec::from_iter(scripts.iter().map(|(name, _)| *name)).join(", ");
    let sandbox = Sandbox::with_suite(&format!(
        r#"
name: demo
vars: {{ note: plain }}
matrix: {{ script: [{lanes}] }}
scenarios:
  - name: runs
    steps:
      - run: [sh, -c, 'cd "$0" && . "./$1.sh"', "${{{{ suite.dir }}}}", "${{{{ matrix.script }}}}"]
        timeout: 10m
        expect: {{ exit: 0 }}
"#
    ));
    for (name, script) in scripts {
        sandbox.write(&format!("{name}.sh"), script);
    }
    sandbox
}

fn run(sandbox: &Sandbox, options: &str) -> Ran {
    let ran = sandbox.run(&Vec::from_iter(
        ["run"].into_iter().chain(options.split_whitespace()),
    ));
    assert_eq!(sandbox.survivors(), [""; 0]);
    ran
}

/// Each lane of the run, as `NAME:STATUS`. Only one that passed may have evidence.
fn lanes(ran: &Ran) -> String {
    let summary = ran.summary();
    let lanes = summary["lanes"].as_array().unwrap().iter().enumerate();
    let lanes = lanes.map(|(index, lane)| {
        assert_eq!(
            ran.lane(index).join("evidence.json").exists(),
            lane["status"] == "passed"
        );
        format!("{}:{}", lane["lane"], lane["status"]).replace('"', "")
    });
    Vec::from_iter(lanes).join(" ")
}

const SECOND_TIME_FAILS: &str = "echo x >> count; [ $(wc -l < count) != 2 ]";
/// Fails if another copy of it is running.
const ALONE: &str = "mkdir lock && sleep 0.1 && rmdir lock";
const HANGS: &str = "touch hanging; exec sleep 600";

#[test]
fn repeats_never_overlap_and_one_failure_among_them_makes_the_lane_flaky() {
    let sandbox = with_lanes(&[("sound", ALONE), ("flaky", SECOND_TIME_FAILS)]);
    let ran = run(&sandbox, "--repeat 3 --jobs 6").exits(1);
    let ran = ran
        .says("demo/flaky: 2 passed, 1 failed; it is flaky")
        .says("demo/sound: 3 passed\n");
    let round = |status| format!("sound:passed flaky:{status}");
    assert_eq!(
        lanes(&ran),
        ["passed", "failed", "passed"].map(round).join(" ")
    );
    let junit = fs::read_to_string(ran.dir.unwrap().join("junit.xml")).unwrap();
    assert!(junit.contains("demo/flaky [2]") && junit.contains("demo/sound [3]"));
    sandbox
        .run(&["matrix"])
        .exits(1)
        .says("flaky")
        .says("1 of 3 runs failed");

    run(&sandbox, "--repeat 2 --out sound").exits(0);
    sandbox.run(&["audit", "sound"]).exits(0).says("4 passed");
    run(&sandbox, "--repeat 0").exits(2);
}

#[test]
fn fail_fast_stops_running_lanes_waiting_lanes_and_later_rounds() {
    let fails = "until [ -e hanging ]; do sleep 0.01; done; false";
    let sandbox = with_lanes(&[("hangs", HANGS), ("fails", fails), ("waits", "touch began")]);
    let ran = run(&sandbox, "--fail-fast --jobs 2 --repeat 5")
        .exits(1)
        .says("--fail-fast stopped");
    assert_eq!(
        lanes(&ran),
        "hangs:interrupted fails:failed waits:interrupted"
    );
    assert_eq!(
        [&ran.summary()["status"], &ran.summary()["stopped"]],
        ["failed", "fail_fast"]
    );
    assert!(!sandbox.dir().join("began").exists());
    let audit = sandbox.run(&["audit", "proofmark-runs"]).exits(1);
    assert!(!audit.says("2 interrupted").stdout.contains("problem"));

    let sandbox = with_lanes(&[("flaky", SECOND_TIME_FAILS)]);
    assert_eq!(
        lanes(&run(&sandbox, "--fail-fast --repeat 9").exits(1)),
        "flaky:passed flaky:failed"
    );
}

#[test]
fn a_run_that_is_out_of_time_is_no_pass() {
    let sandbox = with_lanes(&[("hangs", HANGS), ("waits", "true")]);
    let ran = run(&sandbox, "--timeout 1s --jobs 1")
        .exits(3)
        .says("the run timed out");
    assert_eq!(lanes(&ran), "hangs:interrupted waits:interrupted");
    assert_eq!(ran.summary()["stopped"], "timeout");

    // Nor are the rounds that passed before the time ran out.
    let ran = run(&sandbox, "--lane waits --repeat 1000000 --timeout 1s").exits(3);
    assert!(lanes(&ran).ends_with("waits:interrupted"));
    let ran = run(&sandbox, "--lane waits --timeout 1h").exits(0);
    assert!(ran.summary().get("stopped").is_none());
    for limit in ["10", "0s", "soon"] {
        run(&sandbox, &format!("--timeout {limit}"))
            .exits(2)
            .says("like 90s or 20m");
    }
}

#[test]
fn a_rerun_takes_the_lanes_that_did_not_pass_and_the_failure_still_stands() {
    let sandbox = with_lanes(&[
        ("sound", "true"),
        ("first", "[ -e a ]"),
        ("second", "[ -e b ]"),
    ]);
    run(&sandbox, "--rerun-failed")
        .exits(2)
        .says("there is no run in proofmark-runs");
    let first = run(&sandbox, "--set note=mine").exits(1).dir.unwrap();
    run(&sandbox, "--rerun-failed")
        .exits(2)
        .says("ran with --set note=mine");
    run(&sandbox, "--rerun-failed --set note=other").exits(2);
    let again = "--rerun-failed --set note=mine";
    run(&sandbox, &format!("{again} --lane first"))
        .exits(2)
        .says("demo/second did not pass");

    sandbox.write("a", "");
    assert_eq!(
        lanes(&run(&sandbox, again).exits(1)),
        "first:passed second:failed"
    );
    sandbox.write("b", "");
    assert_eq!(lanes(&run(&sandbox, again).exits(0)), "second:passed");
    run(&sandbox, again).exits(3).says("which is not a pass");
    sandbox.run(&["matrix"]).exits(1).says("2 flaky");

    let from = first.strip_prefix(sandbox.dir()).unwrap().display();
    assert_eq!(
        lanes(&run(&sandbox, &format!("{again} --from {from}")).exits(0)),
        "first:passed second:passed"
    );
}

#[test]
fn a_rerun_keeps_the_witnesses_and_takes_what_a_killed_run_never_began() {
    let sandbox = with_lanes(&[("first", "[ -e a ]"), ("second", "true")]);
    let ran = run(&sandbox, "--witnesses").exits(1);
    run(&sandbox, "--rerun-failed")
        .exits(2)
        .says("ran with --witnesses");
    fs::remove_dir_all(ran.lane(1)).unwrap();
    run(&sandbox, "--rerun-failed --witnesses")
        .exits(2)
        .says("cannot tell which lanes failed");
    fs::remove_file(ran.dir.unwrap().join("summary.json")).unwrap();
    assert_eq!(
        lanes(&run(&sandbox, "--rerun-failed --witnesses").exits(1)),
        "first:failed second:passed"
    );
}

/// In each suite, `fails` waits for the other lane to have failed, which is then in a step that never ends.
#[test]
fn a_failure_or_a_missed_witness_before_the_stop_is_not_made_up_for_by_a_rerun() {
    let in_teardown = r#"
scenarios:
  - { name: runs, steps: [{ run: [sh, -c, 'cd "$0"; . ./$1.sh', "${{ suite.dir }}", "${{ matrix.script }}"] }] }
teardown:
  - run: [sh, -c, 'cd "$0"; [ -e calm ] || [ $1 = fails ] || . ./hang.sh', "${{ suite.dir }}", "${{ matrix.script }}"]
"#;
    let in_a_witness = r#"
vars: { act: "" }
scenarios:
  - { name: runs, steps: [{ run: [sh, -c, 'cd "$0"; . ./$1.sh', "${{ suite.dir }}", "${{ vars.act == '' ? matrix.script : vars.act }}"] }] }
witnesses:
  - { name: missed, set: { act: sound }, fails: runs }
  - { name: endless, set: { act: hang }, fails: runs }
"#;
    for (suite, script, options) in [
        (in_teardown, "[ -e calm ]", ""),
        (in_a_witness, "true", "--witnesses"),
    ] {
        let sandbox = Sandbox::with_suite(&format!(
            "name: demo\nmatrix: {{ script: [slow, fails] }}{suite}"
        ));
        sandbox.write("slow.sh", script);
        sandbox.write(
            "fails.sh",
            "until [ -e hanging ]; do sleep 0.01; done; false",
        );
        sandbox.write("hang.sh", HANGS);
        sandbox.write("sound.sh", "true");
        // With two jobs, one of which `fails` holds, the witnesses take turns.
        run(&sandbox, &format!("--fail-fast --jobs 2 {options}")).exits(1);
        sandbox.write("calm", "");
        run(&sandbox, "--lane slow").exits(0);
        sandbox.run(&["matrix"]).exits(1).says("1 failed, 1 flaky");
    }
}
