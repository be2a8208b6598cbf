//! Names that a suite gives: operators, a witness's code, and what `extends` and `--set` add.

use super::{observe, table};
use crate::common::Sandbox;
use crate::common::mcp::stdio;
use serde_json::json;

#[test]
fn an_operator_that_does_not_exist_is_refused_and_a_key_of_the_data_is_not() {
    let text = r##"{"$ref": "#", "$mine": 1, "$": 2, "rows": [{"a": 1}]}"##;
    let expects = |pattern: &str| observe(text, &format!("expect: {pattern}"));
    let refused = "refused: error: there is no operator";
    table(
        "",
        &[
            (&expects("{ text: { $contain: a } }"), refused),
            (
                &expects("{ json: { rows: { $some: { a: { $gt: 0 } } } } }"),
                refused,
            ),
            (&expects("{ json: { $ref: '#', $: 2 } }"), "passed"),
            (&expects("{ json: \"${{ {'$mine': 1} }}\" }"), "passed"),
        ],
    );
    let left_out = "{ if: os == 'other', value: a, expect: { value: { $contain: a } } }";
    Sandbox::with_suite(&format!(
        "scenarios: [{{ name: s, steps: [{left_out}, {}] }}]",
        expects("{ exists: true }")
    ))
    .run(&["check"])
    .exits(0)
    .says("there is no operator `$contain`");
}

#[test]
fn a_code_in_because_is_not_looked_for_in_the_words_of_another_failure() {
    let top = |because: &str| {
        format!(
            "vars: {{ word: a }}\nwitnesses: [{{ name: w, set: {{ word: b }}, fails: s, because: {because} }}]"
        )
    };
    let step = "{ name: as we expect after a restart, value: '${{ vars.word }}', assert: result.value == 'a' }";
    for (because, outcome) in [
        ("expect", "missed"),
        ("restart", "missed"),
        ("assert", "passed"),
        ("a restart", "passed"),
    ] {
        table(&top(because), &[(step, outcome)]);
    }
}

#[test]
fn a_waiver_may_name_what_fatal_turns_on_or_override_the_file() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&[
            "check",
            "reload",
            "--lane",
            "2025-06-18",
            "--set",
            "waive={tool-coverage: a tool of our own}",
        ])
        .exits(0);
    let scenarios = "scenarios: [{ name: s, steps: [{ value: 1, expect: { value: 1 } }] }]";
    sandbox.write(
        "proofmark.yaml",
        format!("fatal: [ignores-eof]\n{scenarios}"),
    );
    let evidence = sandbox
        .run(&["run", "--set", "waive={ignores-eof: known}"])
        .exits(0)
        .evidence();
    assert_eq!(evidence["waivers"][0]["rule"], "ignores-eof");
    sandbox.write(
        "proofmark.yaml",
        format!("fatal: [ignores-eof]\nwaive: {{ ignores-eof: a }}\n{scenarios}"),
    );
    sandbox
        .run(&["check"])
        .exits(2)
        .says("cannot also be fatal");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_file_that_extends_a_suite_adds_to_its_fatal_and_its_secrets() {
    let suite = |fatal: &str| {
        let vars = json!({ "command": stdio("exits-badly").command() });
        json!({ "extends": "mcp-contract", "vars": vars, "secrets": ["OURS?"], "fatal": [fatal] })
            .to_string()
    };
    for (own, set, exit) in [
        ("ignores-eof", "clean-exit", 1),
        ("clean-exit", "ignores-eof", 1),
        ("ignores-eof", "odd-uri", 0),
    ] {
        let set = format!("fatal=[{set}]");
        let only = ["--only", "discovery", "--only", "clean-exit"];
        Sandbox::with_suite(&suite(own))
            .run(&[&["run", "--set", &set], &only[..]].concat())
            .exits(exit)
            .says("clean-exit");
    }
}
