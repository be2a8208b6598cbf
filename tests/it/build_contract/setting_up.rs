//! What `extends` and the vars make of slips and odd projects.

use super::{contract, project};
use crate::common::Sandbox;

#[test]
fn a_slip_in_a_file_that_extends_is_named_with_its_place() {
    for (text, words) in [
        ("extends: build-contrat", "did you mean `build-contract`"),
        ("extends: ../x", "no built-in suite"),
        ("extends: reload", "proofmark copy reload"),
        (
            "extends: build-contract\nvars: { input: [a] }",
            "did you mean `inputs`",
        ),
        (
            "extends: build-contract\nvars: { command: make }",
            "`command` takes a list",
        ),
        (
            "extends: build-contract\nscenario: []",
            "did you mean `scenarios`",
        ),
    ] {
        Sandbox::with_suite(text)
            .run(&["run"])
            .exits(2)
            .says(words)
            .says("proofmark.yaml:");
    }
}

#[test]
fn a_slip_in_the_vars_is_named() {
    let sandbox = project(&[("a", ""), ("dir/b", ""), ("c", ""), (".gitignore", "/c")]);
    for (var, exit, words) in [
        ("inputs=../a", 2, "inside the project"),
        ("outputs=/tmp", 2, "inside the project"),
        ("edits=[{path: ../a, text: x}]", 2, "inside the project"),
        ("edits=[{path: a, replace: x}]", 2, "each of `edits`"),
        ("edits=[a]", 2, "each of `edits`"),
        ("inputs=z", 1, "z is missing"),
        ("inputs=dir/*.c", 1, "dir/*.c is missing"),
        ("inputs=c", 1, "ignored"),
        ("outputs=uot", 1, "It made no file in uot"),
    ] {
        let vars = [
            "command=cp a out",
            "outputs=out",
            "inputs=a",
            "tick_ms=1",
            var,
        ];
        contract(&sandbox, &vars)
            .exits(exit)
            .says(words)
            .has_no_evidence();
    }
    contract(&sandbox, &[]).exits(2).says("--set command=");
}
