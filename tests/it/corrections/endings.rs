//! How a service becomes ready and how it ends, and who answers for that.

use super::table;
use crate::common::Sandbox;
use crate::common::builds::column;
use crate::common::mcp::stdio;
use serde_json::{Value, json};

const THERE: &str = "{ value: 1, expect: { value: 1 } }";

fn service(script: &str, more: &str) -> String {
    format!("services: {{ s: {{ command: [sh, -c, {script:?}], ready: {{ log: up }}, {more} }} }}")
}

#[test]
fn a_crash_on_a_stop_command_or_on_termination_fails_the_lane() {
    let on_command = |end: &str| {
        let script = format!("echo up; until [ -e stop ]; do sleep .02; done; {end}");
        service(&script, "stop: [touch, stop]")
    };
    let on_signal = |end: &str| {
        service(
            &format!("trap '{end}' TERM; echo up; while :; do sleep .02; done"),
            "",
        )
    };
    for (top, outcome) in [
        (on_command("exit 7"), "service-exit"),
        (on_command("exit 1"), "service-exit"),
        (on_command("exit 0"), "passed"),
        (on_command("kill $$"), "passed"),
        (on_signal("exit 7"), "service-exit"),
        (on_signal("ulimit -c 0; kill -SEGV $$"), "service-exit"),
        (on_signal("exit 143"), "passed"),
        (on_signal("exit 1"), "passed"),
    ] {
        table(
            &top,
            &[
                (THERE, outcome),
                (&format!("{{ stop: s }}, {THERE}"), outcome),
            ],
        );
    }
    table(
        &on_command("exit 7"),
        &[("{ stop: s, expect: { exit: 7 } }", "passed")],
    );
}

#[test]
fn a_file_from_before_the_start_makes_no_service_ready() {
    let top = |script: &str, timeout: &str| {
        format!(
            "setup: [{{ write: {{ path: up, text: old, time: -1h }} }}]\nservices: {{ s: {{ command: [sh, -c, '{script}'], ready: {{ file: up }}, timeout: {timeout} }} }}"
        )
    };
    table(&top("exec sleep 600", "200ms"), &[(THERE, "timed-out")]);
    let is_new = "{ file: new, expect: { exists: true } }";
    let again = format!(
        "{is_new}, {{ stop: s }}, {{ remove: new }}, {{ touch: {{ path: up, time: -1h }} }}, {{ start: s }}, {is_new}"
    );
    table(
        &top("sleep .1; touch new up; exec sleep 600", "60s"),
        &[(&again, "passed")],
    );
}

#[test]
fn a_socket_that_another_program_answers_on_makes_no_service_ready() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("s");
    let _other = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let service = json!({ "command": ["sleep", "600"], "ready": { "unix": socket } });
    Sandbox::with_suite(&format!(
        "services: {{ s: {service} }}\nscenarios: [{{ name: s, steps: [{THERE}] }}]"
    ))
    .run(&["run"])
    .exits(3)
    .says("taken by another process");
}

#[test]
fn a_service_that_was_never_started_may_be_stopped_if_it_is_running() {
    let stop = "{ stop: { service: s, if_running: true }, expect: { how: absent } }";
    table(
        &service("echo up; exec sleep 600", "start: manual"),
        &[
            (
                &format!("{stop}, {{ start: s }}, {{ stop: s, expect: {{ how: terminated }} }}"),
                "passed",
            ),
            (
                &format!("{{ stop: s }}, {THERE}"),
                "refused: error: the service `s` has not been started",
            ),
        ],
    );
}

/// The codes of the lane's failures, where a scenario that only warns has these steps.
fn failures(service: &Value, warned: Value, then: Value) -> Vec<String> {
    let scenarios = json!([
        { "name": "first", "steps": [{ "value": 1, "expect": { "value": 1 } }] },
        { "name": "advised", "level": "should", "steps": warned },
        { "name": "last", "steps": [then, { "value": 1, "expect": { "value": 1 } }] },
    ]);
    let suite = json!({ "services": { "s": service }, "scenarios": scenarios });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let evaluation = sandbox.run(&["run"]).evaluation();
    column(&evaluation["failures"], "code")
        .into_iter()
        .map(|code| code.to_string())
        .collect()
}

#[test]
fn a_scenario_that_only_warns_answers_for_a_crash_only_if_it_can_have_caused_it() {
    let script = "echo up; until [ -e crash ]; do sleep .02; done; exit 7";
    let service = json!({ "command": ["sh", "-c", script], "ready": { "log": "up" } });
    let nothing = json!({ "value": 1 });
    let until_noticed =
        r#"until grep -q '"anomaly"' "$0"/proofmark-runs/*/*/journal.jsonl; do sleep .02; done"#;
    let meanwhile = json!([
        { "run": ["touch", "crash"] },
        { "run": ["sh", "-c", until_noticed, "${{ suite.dir }}"] },
    ]);
    assert_eq!(
        failures(&service, meanwhile, nothing.clone()),
        ["service-exit"]
    );
    // The crash ends this sleep.
    let by_an_edit = json!([{ "touch": "crash" }, { "sleep": "50s" }, { "run": ["true"] }]);
    assert_eq!(failures(&service, by_an_edit, nothing), [""; 0]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_fault_of_the_tool_list_is_not_used_up_by_a_scenario_that_only_warns() {
    let service = json!({ "command": stdio("duplicate-tool").command(), "mcp": {} });
    let call = json!({ "mcp": { "service": "s", "tool": "echo", "args": { "text": "a" } } });
    assert_eq!(
        failures(&service, json!([call]), call.clone()),
        ["duplicate-tool"]
    );
    assert_eq!(
        failures(&service, json!([call]), json!({ "value": 1 })),
        [""; 0]
    );
}

#[test]
fn a_service_that_an_interrupt_kills_gives_no_failure() {
    let step = "{ run: [sh, -c, 'touch \"$0/begun\"; exec sleep 600', '${{ suite.dir }}'] }";
    let top = service("echo up; exec sleep 600", "");
    let sandbox = Sandbox::with_suite(&format!(
        "{top}\nscenarios: [{{ name: a, steps: [{step}] }}]"
    ));
    let mut command = sandbox.command(&["run"]);
    let piped = std::process::Stdio::piped;
    let child = command.stdout(piped()).stderr(piped()).spawn().unwrap();
    crate::common::eventually("the step begins", || sandbox.dir().join("begun").exists());
    let pid = nix::unistd::Pid::from_raw(child.id() as i32);
    nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGTERM).unwrap();
    let ran = sandbox.finish(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(ran.evaluation()["failures"], json!([]));
}
