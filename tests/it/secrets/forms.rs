//! The forms in which tools print credentials. `redact::tests` has the whole table.

use super::{assert_hidden, assert_verifiable, journal};
use crate::common::Sandbox;
use serde_json::json;

const PRINTED: &str = r#"app:MadeUpA1@tcp(localhost:3306)/db
<server><password>MadeUpB</password></server>
<add key="ClearTextPassword" value="MadeUpC" />
machine repo.example login ci password MadeUpD
    [db_password] => MadeUpE1
headers=[(b'x-api-key', b'MadeUpF1')]
map[Authorization:[Basic MadeUpG1]]
{"env":[{"name":"DB_PASSWORD","value":"swordfish"}]}
- name: API_TOKEN
  value: MadeUpH1
mysql -uroot -pMadeUpI app
docker login -u ci -p MadeUpJ registry.example
jarsigner -storepass MadeUpK1 app.jar
{"password": "correct horse battery staple"}
mkdir -p out2024; password is required
"#;

#[test]
fn what_tools_print_is_hidden_and_costs_no_verdict() {
    let sandbox = Sandbox::with_suite(
        r#"scenarios:
  - name: s
    steps:
      - { run: [cat, "${{ cwd }}/said"], expect: { stdout: { $contains: required } } }
      - { run: [echo, mysql, -phunter], expect: { stdout: { $contains: mysql } } }
      - { run: [echo, '{"password": "open sesame"}'], expect: { json: { password: "open sesame" } } }
"#,
    );
    sandbox.write("said", PRINTED);
    let ran = sandbox.run(&["run"]).exits(0);
    let secrets = ["MadeUp", "swordfish", "battery", "hunter", "sesame"];
    assert_hidden(&sandbox, &ran, &secrets);
    assert_verifiable(&ran);
    assert!(journal(&ran).contains("mkdir -p out2024; password is required"));
}

#[test]
fn a_made_up_password_that_is_said_back_costs_no_verdict() {
    let sandbox = Sandbox::with_suite(
        r#"scenarios:
  - name: s
    steps:
      - { id: made, run: [cat, "${{ cwd }}/made"] }
      - run: [echo, "${{ steps.made.stdout.replace('!', ':') }}"]
      - run: [echo, "${{ steps.made.stdout.replace('!', ':') }}"]
"#,
    );
    sandbox.write("made", r#"{"password"! "aaaaaaaaaaaaaaaa"}"#);
    assert_verifiable(&sandbox.run(&["run"]).exits(0));
}

#[test]
fn an_example_in_a_list_of_tools_does_not_stop_the_seal() {
    let sandbox = Sandbox::with_suite(
        r#"services: { s: { command: [sh, "${{ cwd }}/server.sh", "${{ cwd }}"], mcp: { transport: stdio } } }
scenarios: [{ name: s, steps: [{ mcp: { service: s, list: tools } }] }]
"#,
    );
    let examples = json!([{ "password": "correct horse" }, { "password": "Winter2026x" }]);
    let tool =
        json!({ "name": "login", "inputSchema": { "type": "object", "examples": examples } });
    let result = json!({
        "protocolVersion": "2025-06-18", "capabilities": { "tools": {} },
        "serverInfo": { "name": "s", "version": "1" }, "tools": [tool],
    });
    sandbox.write("result", result.to_string());
    sandbox.write(
        "server.sh",
        r#"while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
  case $line in
    *'"initialize"'* | *tools/list*) echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$(cat "$1/result")}" ;;
    *'"id"'*) echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no\"}}" ;;
  esac
done"#,
    );
    let ran = sandbox.run(&["run"]).exits(0);
    assert_verifiable(&ran);
    assert!(journal(&ran).contains("correct horse"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_store_gets_no_log_that_a_kill_left_uncleaned() {
    use crate::common::{builds::succeed, eventually, files_below};
    use std::process::{Command, Stdio};

    let sandbox = Sandbox::with_suite(
        r#"scenarios: [{ name: s, steps: [{ run: [sh, -c, 'cat "$0"; exec sleep 600', "${{ cwd }}/said"] }] }]"#,
    );
    sandbox.write("said", "api_key=MadeUp0123456789\n");
    let git = |words: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=T", "-c", "user.email=t@example.com"]);
        succeed(git.args(words.split(' ')).current_dir(sandbox.dir()));
    };
    for words in [
        "init -q",
        "add -A",
        "commit -qm one --no-gpg-sign",
        "init -q --bare .git/remote",
        "remote add origin .git/remote",
    ] {
        git(words);
    }
    let holds_it = |folder: &str| {
        let folder = sandbox.dir().join(folder);
        let read = |file| std::fs::read_to_string(file).unwrap_or_default();
        folder.exists() && (files_below(&folder).into_iter()).any(|it| read(it).contains("MadeUp"))
    };
    let mut command = sandbox.command(&["run"]);
    let mut run = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the log is written", || holds_it("proofmark-runs"));
    run.kill().unwrap();
    run.wait().unwrap();
    eventually("the subject is gone", || sandbox.survivors().is_empty());
    for words in ["store push", "store get --out got"] {
        let mut command = sandbox.command(&Vec::from_iter(words.split(' ')));
        succeed(&mut command);
    }
    let stored = files_below(&sandbox.dir().join("got"));
    assert!(stored.iter().any(|file| file.ends_with("journal.jsonl")));
    assert!(!holds_it("got"));
}
