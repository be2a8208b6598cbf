//! What a failure shows of a request and of a built-in suite. `transcripts/failures.txt` has its words.

use crate::common::{Ran, Sandbox};
use std::fs::read_to_string;

/// The terminal's text, and that of the JUnit and evaluation files.
fn all_said(ran: &Ran) -> String {
    let junit = ran.dir.as_ref().unwrap().join("junit.xml");
    ran.text() + &read_to_string(junit).unwrap() + &ran.evaluation().to_string()
}

#[test]
fn it_shows_the_command_and_the_end_of_the_output_but_no_part_of_a_secret() {
    let sandbox = Sandbox::with_suite(
        r#"
secrets: [KEY]
independent: true
scenarios:
  - name: cut-${{ item }}
    each: [20, 80, 260, 280]
    steps:
      - run: [sh, -c, 'echo "$0$1$0$0"; echo "total: ZERO"', "${{ range(item).map(n, '-').join('') }}", "${{ secrets.KEY }}", "${{ range(400).map(n, '-').join('') }}", "${{ 'SENT' + 'VALUE' }}"]
        expect: { stdout: { $contains: 'total: 33' } }
"#,
    );
    let mut command = sandbox.command(&["run"]);
    let output = command
        .env("KEY", "qzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqzqz")
        .output();
    let ran = sandbox.finish(output.unwrap()).exits(1);
    let ran = ran
        .says("sent:     sh -c ")
        .says(" SENTVALUE\n")
        .says(r#"has "total: ZERO\n" at line 2"#);
    assert!(!all_said(&ran).contains("qz"), "{}", all_said(&ran));
}

#[test]
fn a_witness_is_not_caught_by_words_that_are_only_in_the_request() {
    let suite = "
vars: { code: 0 }
scenarios: [{ name: s, steps: [{ run: [sh, -c, 'exit $0', '${{ vars.code }}', unrelated] }] }]
witnesses: [{ name: w, set: { code: 1 }, fails: s, because: unrelated }]";
    let sandbox = Sandbox::with_suite(suite);
    sandbox
        .run(&["run", "--witnesses"])
        .exits(1)
        .says("but not because of `unrelated`");
}

#[test]
fn a_built_in_suite_shows_neither_its_yaml_nor_its_cel() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "a");
    let vars = "{ command: ['true'], outputs: [out], inputs: [in] }";
    sandbox.write("own.yaml", format!("extends: build-contract\nvars: {vars}"));
    let line = "setup: the clean build makes no output. It made no file in out that is not ignored";
    let set = [
        "--set",
        "command=['true']",
        "--set",
        "outputs=out",
        "--set",
        "inputs=in",
    ];
    for (out, suite) in [
        ("a", vec!["own.yaml"]),
        ("b", [&["build-contract"], &set[..]].concat()),
    ] {
        let mut command = sandbox.command(&[&["run", "--out", out], &suite[..]].concat());
        let output = command.env("GITHUB_ACTIONS", "true").output().unwrap();
        let ran = sandbox
            .finish(output)
            .exits(1)
            .says(&format!("error: {line}\n"));
        let ran =
            ran.says("title=build-contract/default%3A setup::the clean build makes no output");
        assert!(
            !ran.text().contains("size(") && !ran.text().contains("-->"),
            "{}",
            ran.text()
        );
        assert!(
            all_said(&ran).contains("<failure message=\"setup: the clean build makes no output")
        );
        for reader in ["audit", "matrix"] {
            sandbox.run(&[reader, out]).exits(1).says(line);
        }
    }
}

#[test]
fn of_a_built_in_group_the_users_own_line_is_shown() {
    let sandbox = Sandbox::with_suite(
        "
include: [proofmark-built-in/lib/tool-checks.yaml]
services: { s: { command: [sh, -c, 'read line; exit 3'], mcp: { transport: stdio } } }
scenarios: [{ name: s, steps: [{ use: call-budget, with: { service: s, tool: t, ms: { p50: 1 } } }] }]",
    );
    let ran = sandbox.run(&["run"]).exits(1).says("--> proofmark.yaml:4:");
    assert!(!ran.text().contains("tool-checks.yaml"), "{}", ran.text());
}

#[test]
fn a_failure_counts_the_others_names_a_missing_file_and_shows_what_a_start_added() {
    let suite = r#"
independent: true
services: { s: { command: [sh, -c], env: { MODE: declared }, ready: { log: ready }, start: manual } }
scenarios:
  - { name: a, steps: [{ each: ["0", "3"], run: [sh, -c, "exit ${{ item }}"] }] }
  - { name: b, steps: [{ file: nope, expect: { text: x } }] }
  - { name: c, steps: [{ start: { service: s, args: ["false"], env: { MODE: given } } }, { run: ["true"] }] }
"#;
    let sandbox = crate::common::Sandbox::with_suite(suite);
    let ran = sandbox
        .run(&["run"])
        .exits(1)
        .says("there is no file \"nope\"");
    ran.says(r#"sh -c false  (env: {"MODE":"given"})"#);
    sandbox
        .run(&["audit", "proofmark-runs"])
        .says("(failed step: run sh); and 2 more");
    let named = "waive: { process-leak: known }\nscenarios: [{ name: process-leak, steps: [{ run: ['false'] }] }]";
    crate::common::Sandbox::with_suite(named)
        .run(&["run"])
        .exits(2)
        .says("is also a rule");
}
