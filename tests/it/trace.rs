//! `run --trace`.

use crate::common::Sandbox;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn each_line_names_its_lane_and_standard_output_stays_json() {
    let sandbox = Sandbox::with_suite(
        r#"
name: t
matrix: { word: [one, two] }
scenarios:
  - name: s
    steps:
      - run: [printf, '%s\n::error::\033[2J', "${{ matrix.word }}"]
      - { file: nothing, holds: 120ms, expect: { exists: false } }
"#,
    );
    assert!(!sandbox.run(&["run"]).exits(0).text().contains("printf"));
    let ran = sandbox
        .run(&["run", "--trace", "--json", "--jobs", "2"])
        .exits(0);
    assert_eq!(
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["status"],
        "passed"
    );
    assert!(
        !ran.stderr.contains('\x1b') && !ran.stderr.contains("\n::"),
        "{}",
        ran.stderr
    );
    for word in ["one", "two"] {
        let own = ran
            .stderr
            .lines()
            .filter(|line| line.starts_with(&format!("t/{word} ")));
        let own = Vec::from_iter(own.filter_map(|line| Some(line.split_once("s s #")?.1)));
        let [command, output, question, answer] = own[..] else {
            panic!("{}", ran.stderr)
        };
        assert!(
            command.starts_with("0 > printf ") && command.ends_with(word),
            "{command}"
        );
        assert!(
            output.starts_with("0 < ") && output.contains(&format!(r#""stdout":"{word}\n"#)),
            "{output}"
        );
        assert_eq!(
            [question, answer],
            [r#"1 > file "nothing""#, r#"1 < {"exists":false}"#]
        );
    }
}

#[test]
fn a_request_is_shown_before_its_reply_comes() {
    let sandbox = Sandbox::with_suite(
        "scenarios: [{ name: s, steps: [{ run: [sh, -c, 'until [ -e \"$0\" ]; do sleep 0.01; done', '${{ cwd }}/go'] }] }]",
    );
    let mut command = sandbox.command(&["run", "--trace"]);
    let mut child = (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()).unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("#0 > sh -c 'until"));
    sandbox.write("go", "");
    assert!(lines.next().unwrap().unwrap().contains(r#""exit":0"#));
    assert!(child.wait().unwrap().success());
}

#[test]
fn no_secret_is_traced_whether_declared_found_or_issued() {
    let sandbox = Sandbox::with_suite(
        r#"
secrets: [KEY]
scenarios:
  - name: s
    steps:
      - run: [echo, "${{ range(960).map(n, '-').join('') }}${{ secrets.KEY }}${{ range(2000).map(n, '-').join('') }}"]
      - run: [sh, -c, 'printf %s "$0" | base64', "${{ secrets.KEY }}"]
      - run: { command: [sh, -c, 'echo "$DB_PASS"'], env: { DB_PASS: qzqz8spelled4out } }
      - run: [cat, "${{ cwd }}/found"]
      - { id: login, run: [cat, "${{ cwd }}/issued"] }
      - run: [echo, "Authorization: Bearer ${{ steps.login.json.it }}"]
"#,
    );
    sandbox.write("found", r#"{"password": "qzqz7found3here"}"#);
    sandbox.write("issued", r#"{"it": "qzqz5issued9later"}"#);
    let mut command = sandbox.command(&["run", "--trace"]);
    let output = command
        .env("KEY", "qzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqz")
        .output();
    let ran = sandbox.finish(output.unwrap()).exits(0).says("#5 < ");
    for part in ["qz", "cXpx", "exposed"] {
        assert!(!ran.text().contains(part), "{part} in {}", ran.text());
    }
}

#[test]
fn it_says_so_when_a_value_that_it_showed_turns_out_to_be_a_credential() {
    let sandbox = Sandbox::with_suite(
        "scenarios: [{ name: s, steps: [{ file: '${{ cwd }}/bare' }, { run: [cat, '${{ cwd }}/named'] }] }]",
    );
    sandbox.write("bare", "qzqz7found3here");
    sandbox.write("named", r#"{"password": "qzqz7found3here"}"#);
    let ran = sandbox.run(&["run", "--trace"]).says("treat it as exposed");
    assert_eq!(ran.text().matches("qzqz7").count(), 1, "{}", ran.text());
}
