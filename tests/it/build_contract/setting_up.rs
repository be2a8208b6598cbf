//! What `init --build`, `extends` and the vars make of slips and odd projects.

use super::{contract, project};
use crate::common::{Sandbox, files_below};
use serde_json::{Value, json};

const SCRIPT: &str = "mkdir -p 'the site' && cat 'my pages'/* > new && mv new 'the site/${{ all }}.txt'; echo x > build.log";

#[test]
fn init_takes_any_command_and_finds_what_it_reads_and_writes() {
    let files = [
        ("build.sh", SCRIPT),
        ("my pages/é: #1.md", "a"),
        ("README.md", ""),
    ];
    let sandbox = project(&files);
    let ran = sandbox
        .run(&["init", "--build", "--json", "--", "sh", "build.sh"])
        .exits(0);
    let found: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(found["outputs"], json!(["the site"]));
    assert_eq!(found["inputs"], json!(["my pages/é: #1.md"]));
    assert_eq!(files_below(&sandbox.dir()).len(), files.len() + 1);
    sandbox
        .run(&["run", "--only", "spoil:*", "--set", "tick_ms=1"])
        .exits(0);
    sandbox
        .run(&["init", "--build"])
        .exits(2)
        .says("overwrites nothing");
}

#[test]
fn init_says_why_it_cannot_and_writes_nothing() {
    for (makefile, exit, words) in [
        (None, 2, "init --build -- ./build.sh"),
        (Some("all:\n\t@echo no compiler; false\n"), 1, "no compiler"),
        (Some("all:\n"), 1, "wrote no file"),
    ] {
        let sandbox = project(&[("a.c", "")]);
        makefile.map(|text| sandbox.write("Makefile", text));
        sandbox.run(&["init", "--build"]).exits(exit).says(words);
        assert!(!sandbox.dir().join("proofmark.yaml").exists());
    }
}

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
        ("inputs=dir", 1, "dir is missing or is a folder"),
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
