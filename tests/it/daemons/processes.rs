//! Signals, expected exits, interrupts, daemons, terminals and teardown.

use super::{fails, passes, refused, suite};
use crate::common::{Sandbox, eventually};
use serde_json::json;
use std::process::Stdio;

fn shell(script: &str) -> String {
    format!(
        "services: {{ s: {} }}\n",
        json!({ "command": ["sh", "-c", script], "ready": { "log": "up" } })
    )
}

#[test]
fn a_signal_to_the_leader_shows_the_worker_that_stop_would_hide() {
    let supervisor = shell("sleep 600 & trap 'exit 0' TERM; echo up; wait");
    let steps = |to: &str, wait: &str| {
        format!(
            r#"
        - {{ processes: s, until: 10s, expect: {{ commands: {{ $some: {{ $contains: (sleep 600) }} }} }} }}
        - signal: {{ service: s, name: TERM, to: {to} }}
        - {{ wait: {{ service: s, grace: 500ms }}, {wait} }}"#
        )
    };
    passes(&supervisor, &steps("tree", "expect: { survivors: [] }"));
    fails(
        "expect",
        &supervisor,
        &steps("leader", "expect: { survivors: [] }"),
    )
    .says("sleep 600");
    fails(
        "process-leak",
        &supervisor,
        &steps("leader", "expect: { exit: 0 }"),
    );
}

#[test]
fn an_exit_is_expected_only_where_the_suite_waits_for_it() {
    let quits = shell("echo up; until [ -e quit ]; do sleep 0.01; done; exit 7");
    passes(
        &quits,
        "- touch: quit\n  - { wait: s, expect: { exit: 7 } }\n  - remove: quit\n  - start: s",
    );
    fails("default-exit", &quits, "- touch: quit\n  - wait: s");
    fails("still-running", &quits, "- { wait: s, timeout: 200ms }");
    fails(
        "service-exit",
        &quits,
        r#"
        - touch: quit
        - { log: { service: s, match: never }, timeout: 1h }
        - { id: later, touch: other }
        - { wait: { service: s, since: later }, expect: { exit: 7 } }"#,
    );
}

#[test]
fn a_stopped_service_goes_on_and_can_be_ended() {
    passes(
        &shell("trap 'echo again' HUP; echo up; while :; do sleep 0.01; done"),
        r#"
        - signal: { service: s, name: STOP }
        - { id: hup, signal: { service: s, name: HUP } }
        - { log: { service: s, since: hup, match: again, silent: true }, holds: 200ms }
        - signal: { service: s, name: CONT }
        - log: { service: s, since: hup, match: again }
        - signal: { service: s, name: STOP }"#,
    );
}

#[test]
fn a_command_is_interrupted_at_an_event() {
    let run = |event: &str, script: &str| {
        format!(
            r#"
        - run: {{ command: [sh, -c, "trap 'echo bye; exit 9' INT; {script}"], interrupt: {event} }}
          expect: {{ exit: 9, stdout: {{ $contains: bye }} }}"#
        )
    };
    let forever = "echo half >half; echo half; while :; do sleep 0.01; done";
    passes("", &run("{ log: ^half }", forever));
    passes("", &run("{ file: half, after: 50ms, to: leader }", forever));
    fails(
        "not-interrupted",
        "",
        &run("{ log: ^half }", "echo bye; exit 9"),
    );
}

fn daemon(script: &str, stop: &str) -> String {
    let service = json!({ "command": ["sh", "-c", script], "pid": { "file": "pid" }, "stop": ["sh", "-c", stop], "timeout": "2s" });
    format!("services: {{ s: {service} }}")
}

const DETACH: &str = "setsid sleep 600 >/dev/null 2>&1 & echo $! >pid";

#[test]
fn a_daemon_is_known_by_its_pid_file_and_stopped_by_its_command() {
    passes(
        &daemon(DETACH, "kill $(cat pid)"),
        r#"
        - { file: pid, expect: { json: "${{ services.s.pid }}" } }
        - { stop: s, expect: { how: command } }
        - start: s"#,
    );
}

#[test]
fn a_daemon_that_dies_or_is_not_ours_fails() {
    fails(
        "service-exit",
        &daemon(DETACH, "true"),
        r#"
        - run: [sh, -c, "kill $(cat pid)"]
        - { log: { service: s, match: never }, timeout: 1h }"#,
    );
    let stranger = format!("sleep 600 & echo {} >pid", std::process::id());
    fails("timed-out", &daemon(&stranger, "true"), "- run: ['true']")
        .says("not one that this start left running");
}

#[test]
fn a_stop_command_that_fails_is_no_stop() {
    suite(
        &daemon(DETACH, "echo cannot >&2; exit 1"),
        "- stop: s\n  - run: ['true']",
    )
    .run(&["run"])
    .exits(1)
    .says("cannot");
}

#[test]
fn a_pseudo_terminal_is_a_terminal() {
    let top = r#"services: { s: { command: [sh, -c, "test -t 0 && test -t 1 && echo up; read key; echo got $key; exec sleep 600"], pty: true, ready: { log: up } } }"#;
    passes(
        top,
        r#"
        - { send: { service: s, line: r, match: ^got }, expect: { text: got r } }
        - { run: { command: [sh, -c, "test -t 1 && echo yes >/dev/tty"], pty: true }, expect: { stdout: { $contains: "yes" } } }
        - { run: [test, -t, "1"], expect: { exit: 1 } }"#,
    );
}

const TEARDOWN: &str = r#"
teardown:
  - run: ["false"]
  - touch: "${{ cwd }}/lane"
scenarios:
  - name: only
    steps: [{ touch: "${{ cwd }}/begun" }, { run: STEP }]
    teardown: [{ touch: "${{ cwd }}/scenario" }]
"#;

#[test]
fn every_teardown_step_runs_and_one_that_fails_fails_the_lane() {
    for (step, failures) in [("['true']", 1), ("['false']", 2)] {
        let sandbox = Sandbox::with_suite(&TEARDOWN.replace("STEP", step));
        let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
        assert_eq!(
            ran.evaluation()["failures"].as_array().unwrap().len(),
            failures
        );
        assert!(sandbox.dir().join("scenario").exists() && sandbox.dir().join("lane").exists());
    }
}

#[test]
fn teardown_runs_after_an_interrupt() {
    let sandbox = Sandbox::with_suite(&TEARDOWN.replace("STEP", "[sleep, '600']"));
    let child = sandbox
        .command(&["run"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the scenario begins", || {
        sandbox.dir().join("begun").exists()
    });
    crate::common::builds::succeed(
        std::process::Command::new("kill").args(["-INT", &child.id().to_string()]),
    );
    sandbox
        .finish(child.wait_with_output().unwrap())
        .exits(130)
        .has_no_evidence();
    assert!(sandbox.dir().join("scenario").exists() && sandbox.dir().join("lane").exists());
    assert_eq!(sandbox.survivors(), [""; 0]);
}

#[test]
fn an_interrupt_while_commands_start_leaves_none_of_them() {
    // The first branch to run sends the signal, while the others are still starting.
    let interrupts = "{ run: [sh, -c, 'until [ -s \"$0\" ]; do :; done; kill -INT $(cat \"$0\")', '${{ cwd }}/pid'] }";
    let sleepers = ", { run: [sleep, '600'] }".repeat(60);
    let sandbox = Sandbox::with_suite(&format!(
        "scenarios: [{{ name: only, steps: [{{ parallel: [{interrupts}{sleepers}] }}] }}]"
    ));
    let child = sandbox
        .command(&["run"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    std::fs::write(sandbox.dir().join("pid"), child.id().to_string()).unwrap();
    sandbox.finish(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(sandbox.survivors(), [""; 0]);
}

#[test]
fn a_check_in_teardown_is_not_the_scenarios() {
    refused(
        "",
        "- touch: a\n  teardown: [{ file: a, expect: { size: 0 } }]",
    )
    .says("checks nothing");
}
