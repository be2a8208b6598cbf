//! Conditions on a var that holds a value of the lane's, such as `suite.dir`.

use super::table;
use crate::common::Sandbox;

const COMMAND: &str = "command: [node, '${{ suite.dir }}/main.js']";

#[test]
fn mcp_contract_takes_the_folder_of_the_file_that_extends_it() {
    let baseline = "baseline: '${{ suite.dir }}/old.json'";
    let suite = format!("extends: mcp-contract\nvars: {{ {COMMAND}, {baseline} }}");
    Sandbox::with_suite(&suite).run(&["check"]).exits(0);
}

#[test]
fn a_condition_knows_the_length_of_such_a_list_and_that_such_a_text_is_not_empty() {
    let top = "vars: { list: [a, '${{ work }}'], text: '${{ work }}/a', bare: '${{ nonce }}' }";
    let fails_if = |condition: &str| {
        format!(
            "{{ file: a, expect: {{ exists: false }} }}, \
             {{ if: \"{condition}\", file: a, expect: {{ exists: true }} }}"
        )
    };
    let unknown = "refused: error: this must be known before the lane starts";
    for (condition, outcome) in [
        ("size(vars.list) == 2", "expect"),
        ("size(vars.list) == 1", "passed"),
        ("vars.text != ''", "expect"),
        ("vars.text == ''", "passed"),
        ("vars.text == '/a'", unknown),
        ("size(vars.text) == 2", unknown),
        ("vars.bare != ''", unknown),
        ("size(vars.list) == 2 && vars.list[1] == null", unknown),
    ] {
        table(top, &[(&fails_if(condition), outcome)]);
    }
}

#[test]
fn so_does_watch_contract() {
    let rest = "file: a, text: '{value}', broken: x, output: b";
    let suite = format!("extends: watch-contract\nvars: {{ {COMMAND}, {rest} }}");
    Sandbox::with_suite(&suite).run(&["check"]).exits(0);
}
