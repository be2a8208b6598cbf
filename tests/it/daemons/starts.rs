//! `start` with more arguments and variables, for each kind of service.

use crate::common::mcp::{http, stdio};
use crate::common::{Sandbox, files_below, repo};
use serde_json::json;

/// It prints its arguments and two variables, in one line.
const TELLER: &str = r#"[sh, -c, 'echo "said $* $A $B"; exec cat', sh, own]"#;

fn sandbox(service: &str, steps: &[&str]) -> Sandbox {
    let steps = String::from_iter(steps.iter().map(|step| format!("      - {step}\n")));
    Sandbox::with_suite(&format!(
        "secrets: [KEY]\nservices:\n  s: {{ start: manual, {service} }}\nscenarios:\n  - name: only\n    steps:\n{steps}"
    ))
}

#[test]
fn args_and_env_hold_for_one_start() {
    let service = format!("command: {TELLER}, env: {{ A: a, B: b }}, stdin: open");
    let steps = [
        r#"start: { service: s, args: [3.10, ["${{ nonce }}"]], env: { B: "${{ work }}" } }"#,
        r#"{ log: { service: s, match: said }, expect: { text: "said own 3.10 ${{ nonce }} a ${{ work }}" } }"#,
        "stop: s",
        r#"start: { service: s, args: "${{ [nonce, 2] }}", env: "${{ {'A': nonce} }}" }"#,
        r#"{ log: { service: s, match: said }, expect: { text: "said own ${{ nonce }} 2 ${{ nonce }} b" } }"#,
        "stop: s",
        "start: s",
        "{ log: { service: s, match: said }, expect: { text: said own a b } }",
    ];
    sandbox(&service, &steps).run(&["run"]).exits(0);
}

#[test]
fn secrets_in_a_start_reach_the_service_and_no_file() {
    let (declared, written) = ("tulip-7Qx2-harbour", "maple-9Zk4-lantern");
    let service = r#"command: [sh, -c, 'echo "said ${#A} $A $API_TOKEN"; exec cat'], stdin: open"#;
    let start = format!(
        r#"start: {{ service: s, env: {{ A: "${{{{ secrets.KEY }}}}", API_TOKEN: {written} }} }}"#
    );
    let sandbox = sandbox(service, &[&start, "log: { service: s, match: said 18 }"]);
    let output = sandbox.command(&["run"]).env("KEY", declared).output();
    let ran = sandbox.finish(output.unwrap()).exits(0);
    for file in files_below(&ran.lane(0)) {
        let text = std::fs::read_to_string(&file).unwrap();
        assert!(
            !text.contains(declared) && !text.contains(written),
            "{file:?}"
        );
    }
}

#[test]
fn a_daemon_gets_both_and_its_stop_command_the_variables() {
    let service = r#"command: [sh, -c, 'sleep "$0" >/dev/null 2>&1 & echo $! >"$FILE"'], pid: { file: p },
       stop: [sh, -c, 'test $# = 0 && kill $(cat "$FILE")', sh]"#;
    let steps = [
        "start: { service: s, args: [602], env: { FILE: p } }",
        "{ processes: s, expect: { commands: [{ $contains: sleep 602 }] }, until: 10s }",
        "{ stop: s, expect: { how: command } }",
    ];
    sandbox(service, &steps).run(&["run"]).exits(0);
}

#[test]
fn a_start_that_cannot_take_them_is_refused() {
    let (more, elsewhere) = (
        "start: { service: s, args: ['true'] }",
        "url: 'http://127.0.0.1:1'",
    );
    for (service, step, exit, words) in [
        (elsewhere, more, 2, "`s` has no `command`"),
        (
            elsewhere,
            "start: { service: s, env: { A: b } }",
            2,
            "`s` has no `command`",
        ),
        (
            r#"command: "${{ nonce == '' ? ['true'] : [] }}""#,
            more,
            1,
            "`s` has no `command`",
        ),
        (
            "command: [cat]",
            "start: { service: s, arg: [x] }",
            2,
            "`args`",
        ),
        (
            "command: [cat]",
            "start: { service: s, args: x }",
            2,
            "list",
        ),
        ("command: [cat]", "start: { args: [x] }", 2, "`service`"),
    ] {
        let sandbox = sandbox(service, &[step, "{ file: f, expect: { exists: false } }"]);
        sandbox.run(&["run"]).exits(exit).says(words);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_mcp_server_gets_them_over_stdio_and_http() {
    for odd in [stdio(""), http("")] {
        let speaks =
            |revision| json!({ "mcp": { "connect": {} }, "expect": { "revision": revision } });
        let suite = odd.suite(json!([
            speaks("2025-11-25"),
            { "stop": "odd" },
            { "start": { "service": "odd", "args": ["--revisions", "2025-03-26"] } },
            speaks("2025-03-26"),
        ]));
        Sandbox::with_suite(&suite.to_string())
            .run(&["run"])
            .exits(0);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_recorders_copy_of_a_stdio_server_gets_them() {
    let server = repo("fixtures/servers/odd/server.mjs");
    let sandbox = Sandbox::with_suite(&format!(
        r#"
services:
  odd: {{ command: [sh, -c, 'exec node "$SERVER" "$@"', sh], mcp: {{}}, start: manual }}
  shimmed: {{ command: "${{{{ recorders.tap.a.command }}}}", mcp: {{}}, start: manual }}
recorders: {{ tap: {{ service: odd, protocol: stdio, actors: [a] }} }}
scenarios:
  - name: only
    steps:
      - start: {{ service: odd, args: [--revisions, 2025-03-26], env: {{ SERVER: '{server}' }} }}
      - start: shimmed
      - {{ mcp: {{ service: shimmed, connect: {{}} }}, expect: {{ revision: 2025-03-26 }} }}
"#
    ));
    sandbox.run(&["run"]).exits(0);
}
