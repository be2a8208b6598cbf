//! A keeper that is killed or stopped proves nothing about its tree.

use super::*;

#[test]
fn a_lost_keeper_leaves_no_evidence_and_no_survivor() {
    for signal in ["KILL", "STOP", "TERM", "HUP"] {
        let daemon = shell(
            r#"setsid -f sh -c 'sleep 601 & sleep 602' >/dev/null 2>&1; echo $PPID >"$0/keeper""#,
        );
        let later = shell(&format!(r#"kill -{signal} "$(cat "$0/keeper")""#));
        let at_once = shell(&format!(
            "setsid -f sleep 603; kill -{signal} $PPID; sleep 604"
        ));
        for lane in [json!([daemon, later]), json!([at_once])] {
            let sandbox = suite(
                json!({ "waive": { "process-leak": "it starts a daemon" } }),
                lane,
            );
            sandbox
                .run(&["run"])
                .exits(3)
                .says("was killed or stopped")
                .has_no_evidence();
            assert_eq!(sandbox.survivors(), [""; 0], "{signal}");
            sandbox
                .run(&["audit", "proofmark-runs"])
                .exits(1)
                .says("was killed or stopped");
        }
    }
}

#[test]
fn another_lane_keeps_its_processes() {
    let script = r#"if [ $1 = lost ]; then until [ -e "$0/up" ]; do sleep 0.05; done; kill -KILL $PPID; sleep 601
        else touch "$0/up"; until ls "$0"/proofmark-runs/*/*-lost/evaluation.json; do sleep 0.05; done; fi"#;
    let step = json!([{ "run": ["sh", "-c", script, "${{ cwd }}", "${{ matrix.kind }}"] }]);
    let sandbox = suite(json!({ "matrix": { "kind": ["lost", "sound"] } }), step);
    let lanes = sandbox.run(&["run", "--jobs", "2"]).exits(3).summary()["lanes"].take();
    assert_eq!(
        [&lanes[0]["status"], &lanes[1]["status"]],
        ["error", "passed"]
    );
}

#[test]
fn a_version_probe_that_stops_its_keeper_does_not_hang() {
    let probe =
        json!({ "tool": { "command": "sh", "args": ["-c", "echo 1.0; kill -STOP $PPID"] } });
    let sandbox = suite(json!({ "requires": probe }), json!([shell("true")]));
    // The keeper may have reported the exit already, but never that the tree is gone.
    sandbox.run(&["run"]).exits(3).says("was killed or stopped");
}

#[test]
fn three_hundred_branches_run_with_1024_open_files() {
    let script = r#"echo out; echo err >&2; touch "$0/up-$1"; [ "$(ulimit -n)" = 1024 ] && flock -s "$0/gate" true"#;
    let branch = json!({ "each": "${{ range(300) }}", "run": ["sh", "-c", script, "${{ cwd }}", "${{ item }}"] });
    let sandbox = steps(json!([{ "parallel": [branch] }]));
    let gate = std::fs::File::create(sandbox.dir().join("gate")).unwrap();
    gate.lock().unwrap();
    let mut command = super::script(&sandbox, r#"ulimit -n 1024; exec "$0" run"#);
    let mut run = command
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let are_up = || (0..300).all(|number| sandbox.dir().join(format!("up-{number}")).exists());
    crate::common::eventually("all run at once", || {
        are_up() || run.try_wait().unwrap().is_some()
    });
    drop(gate);
    sandbox.finish(run.wait_with_output().unwrap()).exits(0);
}
