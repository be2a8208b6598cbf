//! Credentials that nobody declared are hidden by where they stand, and cost no verdict.

use super::{assert_hidden, assert_verifiable, journal};
use crate::common::Sandbox;
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

/// Answers each request with a cookie and a token of its own. Gives its address.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            let body =
                json!({ "access_token": format!("MadeUpBody{number}23456789"), "user": "ann" });
            let reply = format!(
                "HTTP/1.1 200 OK\r\nSet-Cookie: sid=MadeUpCookie{number}23; Path=/\r\n\
                 Set-Cookie: s=MadeUp-{number}-1234\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.to_string().len()
            );
            stream.write_all(reply.as_bytes()).unwrap();
        }
    });
    address
}

#[test]
fn those_in_a_var_are_hidden_whatever_their_characters() {
    let values = [
        "Authorization: Bearer 12|MadeUpA123456789abcdef",
        "Authorization: Bearer AAAAMadeUpB123456789%2Babc%3Ddef",
        "Authorization: Bearer 00D5g0000!MadeUpC123456789abcdef",
        "Authorization: BEARER  key_id:MadeUpD123456789abcdef",
        "mcp-remote --header Authorization:Bearer MadeUpE123456789abcdef --debug",
        "postgres://app:x@MadeUpF123456789@127.0.0.1/db",
        "postgres://app:abc/MadeUpG123456789@127.0.0.1/db",
        "postgres://me@example.com:MadeUpH123456789@127.0.0.1/db",
        "ghp_MadeUpI123456789MadeUp0123456789abcd",
        "AWS_SECRET_ACCESS_KEY=/MadeUpJ/abcdefghijKLMN0123456789abcd",
        "server --key MadeUpK1",
    ];
    let sandbox = Sandbox::with_suite(
        r#"vars: { said: [], db_password: x }
scenarios: [{ name: s, steps: [{ run: [echo, "${{ vars.said }}", "${{ vars.db_password }}"] }] }]
"#,
    );
    let said = format!("said={}", json!(values));
    let ran = sandbox.run(&["run", "--set", &said, "--set", "db_password=MadeUp pass"]);
    assert_hidden(&sandbox, &ran, &["MadeUp"]);
    assert_verifiable(&ran.exits(0));
}

#[test]
fn those_in_requests_replies_and_traffic_are_hidden() {
    let sandbox = Sandbox::with_suite(
        &r#"vars: { v: MadeUpA123456789 }
services: { w: { url: "http://HOST" } }
recorders: { tap: { service: w, protocol: http, actors: [ann] } }
scenarios:
  - name: s
    steps:
      - id: login
        http: { url: "http://HOST/", headers: { Authorization: "Basic TWFkZVVwOnBhc3N3b3Jk" } }
        expect: { json: { user: ann } }
      - http: { url: "http://HOST/", headers: { Authorization: "token ghp_MadeUpB123456789" } }
      - http: { url: "http://HOST/", headers: { X-API-Key: MadeUpC123456789, Cookie: a=MadeUpD123456789 } }
      - http: { url: "${{ services.w.url + '/?access_token=' + vars.v }}" }
      - http: { url: "http://ghp_MadeUpE123456789@HOST/" }
      - http: { url: "http://HOST/", headers: { Cookie: "${{ steps.login.headers['set-cookie'].split(';')[0] }}" } }
      - http: { url: "${{ recorders.tap.ann.url }}/?sig=MadeUpF123456789" }
      - value: { json: { login: { password: MadeUp pass } } }
"#
        .replace("HOST", &serve()),
    );
    let ran = sandbox.run(&["run"]).exits(0);
    assert_hidden(&sandbox, &ran, &["MadeUp", "TWFkZVVw"]);
    assert_verifiable(&ran);
}

#[test]
fn those_in_commands_files_and_output_are_hidden_whether_the_lane_passes_or_fails() {
    for (code, status) in [(0, "exit 0"), (1, "exit 1")] {
        let sandbox = Sandbox::with_suite(
            r#"# Was: api_key=MadeUpA123456789
files: [say.sh]
services:
  quiet: { command: [sh, -c, 'cat "$0"; echo up; exec sleep 600', "${{ cwd }}/settings"], ready: { log: up } }
scenarios:
  - name: s
    steps:
      - run:
          command:
            - sh
            - "${{ suite.dir }}/say.sh"
            - --token
            - MadeUpB1
            - --password=MadeUpC1
            - -u
            - me:MadeUpD1
            - --passphrase
            - swordfish
          env: { SERVICE_KEY: MadeUpE1, DB_PASS: hunter, SAID: "${{ cwd }}/said" }
        expect: { stdout: { $contains: MadeUpB1 } }
"#,
        );
        let script = "CLIENT_SECRET=MadeUpF123456789; echo \"$*\"; env; cat \"$SAID\" >&2";
        sandbox.write("say.sh", format!("{script}; {status}"));
        sandbox.write("settings", "using password=MadeUpG123456789\n");
        sandbox.write("said", "> Authorization: Bearer MadeUpH123456789\n");
        let mut command = sandbox.command(&["run", "--keep"]);
        command
            .env("GITLAB_CI", "1")
            .env("CI_JOB_URL", "https://me:MadeUpI1@ci.test/1");
        let ran = sandbox.finish(command.output().unwrap()).exits(code);
        assert_hidden(&sandbox, &ran, &["MadeUp", "swordfish", "hunter"]);
        assert_eq!(ran.evaluation()["metrics"]["unverifiable"], 0);
    }
}

#[test]
fn what_only_looks_like_one_costs_no_verdict() {
    let sandbox = Sandbox::with_suite(
        r#"vars: { password: postgres }
scenarios:
  - name: s
    steps:
      - run: [echo, --password, "pw-${{ nonce }}", "--token=${{ nonce }}", "${{ vars.password }}"]
        assert: result.stdout.contains(nonce) && result.stdout.contains('postgres')
      - each: [ann1, bob2]
        run: [echo, "--password=of-${{ item }}-12"]
        assert: result.stdout.contains(item)
      - run: [cat, "${{ cwd }}/form"]
        expect: { json: { token: { $matches: "^[0-9a-f]{16}$" } } }
      - { id: port, run: [cat, "${{ cwd }}/port"] }
      - value: "${{ steps.port.stdout.split('secret=')[1].substring(0, 12) }}"
        assert: result.value.endsWith('c3d4')
      - value: { key: "user:12345", password: wrong, max_tokens: 100000 }
"#,
    );
    sandbox.write(
        "form",
        r#"{"token": "0a1b2c3d4e5f6071", "secret": "MadeUp0123456789"}"#,
    );
    sandbox.write("port", "secret=0000a1b2c3d4e5f6");
    let ran = sandbox.run(&["run"]).exits(0);
    assert_verifiable(&ran);
    assert!(
        journal(&ran).contains(r#"{"key":"user:12345","password":"wrong","max_tokens":100000}"#)
    );
}

#[test]
fn a_snapshot_of_a_credential_holds_none_and_passes() {
    let sandbox = Sandbox::with_suite(
        r#"scenarios: [{ name: s, steps: [{ run: [cat, "${{ cwd }}/said"], snapshot: said.json }] }]"#,
    );
    sandbox.write("said", "api_key=MadeUp0123456789");
    sandbox.run(&["run", "--update-snapshots"]).exits(0);
    let snapshot = std::fs::read_to_string(sandbox.dir().join("said.json")).unwrap();
    assert!(
        snapshot.contains("api_key=__REDACTED_API_KEY__"),
        "{snapshot}"
    );
    let ran = sandbox.run(&["run"]).exits(0);
    assert_hidden(&sandbox, &ran, &["MadeUp"]);
    assert_verifiable(&ran);
    sandbox.write("said", "other_key=MadeUp0123456789");
    sandbox.run(&["run"]).exits(1);
}

#[test]
fn a_step_that_computes_with_a_hidden_value_passes_and_is_marked() {
    let sandbox = Sandbox::with_suite(
        r#"scenarios:
  - name: s
    steps:
      - { id: said, run: [cat, "${{ cwd }}/said"] }
      - { value: "${{ size(steps.said.stdout) }}", expect: { value: 24 } }
"#,
    );
    sandbox.write("said", "api_key=MadeUp0123456789");
    let ran = sandbox.run(&["run"]).exits(0);
    assert_hidden(&sandbox, &ran, &["MadeUp"]);
    assert_eq!(ran.evidence()["metrics"]["unverifiable"], 1);
}
