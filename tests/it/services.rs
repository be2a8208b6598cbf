//! Finding, awaiting, stopping and losing services. `proofmark gateway` serves as a real listener.
#![cfg(target_os = "linux")]

use crate::common::{PROOFMARK, Ran, Sandbox};
use std::net::TcpListener;

const ANSWERS: &str = "http: { url: 'http://127.0.0.1:${{ services.s.port }}/v1/models' }";

/// A service that listens on a port of the system's choosing, and then runs `publish` with `$port`.
fn publishing(publish: &str, keys: &str) -> String {
    let script = format!(
        "\"$0\" gateway | while read -r line; do port=$(echo \"$line\" | grep -oP '127.0.0.1:\\K\\d+') && {{ {publish}; }}; done"
    );
    format!("{{ command: [sh, -c, {script:?}, '{PROOFMARK}'], {keys} }}")
}

fn run(setup: &str, service: &str, steps: &[&str]) -> Ran {
    let steps: String = steps
        .iter()
        .map(|step| format!("      - {step}\n"))
        .collect();
    let sandbox = Sandbox::with_suite(&format!(
        "setup: [{setup}]\nservices:\n  s: {service}\nscenarios:\n  - name: only\n    steps:\n{steps}"
    ));
    let ran = sandbox.run(&["run"]);
    assert_eq!(sandbox.survivors(), [""; 0]);
    if ran.code == Some(0) {
        ran
    } else {
        ran.has_no_evidence()
    }
}

fn stranger() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn a_port_is_found_in_a_file_a_registry_or_the_log() {
    let ways = [
        ("echo $port >p", "port: { file: p }"),
        (
            r#"echo '{"d": {"bind": "127.0.0.1:'$port'"}}' >r.json"#,
            "port: { registry: r.json, field: d.bind }",
        ),
        (
            "echo listening on $port >&2",
            r"port: { log: 'on (\d+)' }, ready: { http: 'http://127.0.0.1:{port}/v1/models' }",
        ),
    ];
    for (publish, keys) in ways {
        run("", &publishing(publish, keys), &[ANSWERS]).exits(0);
    }
}

#[test]
fn a_stale_empty_half_written_or_foreign_port_is_never_trusted() {
    let (_listener, other) = stranger();
    let stale = format!("{{ write: {{ path: p, text: {other} }} }}");
    let slowly = format!(
        "sleep 0.1; : >p; sleep 0.1; echo {other} >p; sleep 0.1; printf %.2s $port >p; sleep 0.1; echo $port >p"
    );
    run(
        &stale,
        &publishing(&slowly, "port: { file: p }"),
        &[ANSWERS],
    )
    .exits(0);
    run(
        &stale,
        &publishing(":", "port: { file: p }, timeout: 500ms"),
        &[ANSWERS],
    )
    .exits(1)
    .says("is stale");
    let half = r#"{ write: { path: r, text: '{"port": 8' } }"#;
    run(
        half,
        "{ url: 'http://127.0.0.1:{port}', port: { registry: r }, timeout: 200ms }",
        &[ANSWERS],
    )
    .exits(1)
    .says("not whole JSON");
}

#[test]
fn a_port_that_was_taken_in_the_meantime_is_refused() {
    let (_listener, port) = stranger();
    let service = format!("{{ command: [sleep, 601], ready: {{ tcp: {port} }} }}");
    run("", &service, &["run: ['true']"])
        .exits(3)
        .says(&format!("port {port}, meant for `s`, is taken"));
}

#[test]
fn a_restart_within_a_scenario_gives_a_new_process_and_port() {
    let steps = [
        "{ id: before, value: '${{ services.s.pid }}', identity: { pid: result.value } }",
        "{ stop: s, expect: { how: terminated } }",
        "start: s",
        "{ value: '${{ services.s.pid }}', identity: { pid: result.value }, assert: result.value != steps.before.value }",
        ANSWERS,
    ];
    run(
        "",
        &publishing("echo $port >p", "port: { file: p }"),
        &steps,
    )
    .exits(0);
}

#[test]
fn a_service_that_dies_fails_the_wait_at_once_with_its_last_words() {
    let early =
        "{ command: [sh, -c, 'echo no config >&2; exit 7'], ready: { log: never }, timeout: 1h }";
    run("", early, &["run: ['true']"])
        .exits(1)
        .says("exited with status 7 before it was ready")
        .says("no config");
    let late =
        "{ command: [sh, -c, 'until [ -e go ]; do sleep 0.01; done; echo out of memory; exit 9'] }";
    let steps = [
        "write: { path: go, text: x }",
        "{ file: never, until: 1h, expect: { exists: true } }",
    ];
    run("", late, &steps)
        .exits(1)
        .says("exited with status 9 while the lane needed it")
        .says("out of memory");
}

#[test]
fn a_service_that_ignores_sigterm_is_killed() {
    let service = "{ command: [sh, -c, \"trap '' TERM; echo up; sleep 601\"], ready: { log: up } }";
    run("", service, &["{ stop: s, expect: { how: killed } }"]).exits(0);
}

#[test]
fn send_takes_only_an_answer_that_comes_after_the_question() {
    let service = "{ command: [sh, -c, 'echo {} old; while read -r n; do echo noise; echo {\\\"n\\\": $n}; done'], ready: { log: old } }";
    let send = "{ send: { service: s, line: 5, match: '^\\{' }, expect: { json: { n: 5 } } }";
    run(
        "",
        service,
        &[send, "{ log: s, expect: { stdout: { $contains: noise } } }"],
    )
    .exits(0);
}

#[test]
fn a_stop_excuses_a_restart_of_that_service_alone() {
    // `a` gives a new session each time, as if it had restarted itself. `b` reads `a`'s process id.
    let lane = |read: &str, between: &str| {
        Sandbox::with_suite(&format!(
            r#"services:
  a: {{ command: [sh, -c, 'n=0; while read -r _; do n=$((n+1)); echo "$$-$n"; done; exec sleep 600'] }}
  b: {{ command: [sh, -c, 'cat; exec sleep 600'] }}
  outside: {{ url: "${{{{ services.web.url }}}}" }}
scenarios: [{{ name: s, steps: [{read}, {between}, {read}] }}]
"#
        ).replace("  outside:", &format!("  web: {{ command: ['{PROOFMARK}', gateway, --port, '${{{{ ports.web }}}}'], url: 'http://127.0.0.1:${{{{ ports.web }}}}' }}\n  outside:")))
    };
    let asked = "{ send: { service: a, line: x }, assert: result.text != '', identity: { session: result.text } }";
    let relayed = "{ send: { service: b, line: '${{ services.a.pid }}' }, assert: result.text != '', identity: { pid: result.text } }";
    let by_port = "{ http: { url: '${{ services.web.url }}/v1/models' }, identity: { started: 'string(services.a.pid) + \"x\"' } }";
    let untied = "{ value: 'x${{ services.a.pid }}', assert: result.value != '', identity: { n: result.value } }";
    let (restart_a, restart_b) = ("{ stop: a }, { start: a }", "{ stop: b }, { start: b }");

    for read in [asked, relayed, untied] {
        lane(read, restart_a).run(&["run"]).exits(0);
    }
    let forget_a = "{ stop: { service: a, forget: true } }, { start: a }";
    for (between, count) in [(restart_a, 1), (forget_a, 0)] {
        let sandbox = lane(asked, between);
        let evaluation = sandbox.run(&["run"]).exits(0).evaluation();
        assert_eq!(evaluation["metrics"]["restarts"]["count"], count);
    }
    for (read, between) in [
        (asked, restart_b),
        (
            asked,
            "{ stop: { service: b, forget: true } }, { start: b }",
        ),
        (asked, "{ stop: outside }"),
        (by_port, restart_a),
    ] {
        lane(read, between)
            .run(&["run"])
            .exits(1)
            .says("a restart, with lost state")
            .has_no_evidence();
    }
}

#[test]
fn every_secret_that_is_missing_is_named_at_once() {
    let suite = r#"
secrets: [ABSENT_ONE, ABSENT_TWO]
scenarios: [{ name: s, steps: [{ run: [git, "${{ secrets.ABSENT_ONE }}", "${{ secrets.ABSENT_TWO }}"] }] }]"#;
    Sandbox::with_suite(suite)
        .run(&["run"])
        .exits(3)
        .says("ABSENT_ONE, ABSENT_TWO");
}
