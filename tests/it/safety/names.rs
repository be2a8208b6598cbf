//! Odd names stay distinct, and git is neither silenced nor fooled.

use super::*;

fn trivial(top: Value) -> Sandbox {
    suite(top, json!([{ "value": 1, "expect": { "value": 1 } }]))
}

#[test]
fn subject_files_whose_names_are_not_utf8_stay_distinct() {
    let sandbox = trivial(json!({ "subject": ["dist"] }));
    run_script(
        &sandbox,
        r"mkdir dist; echo A >$'dist/x\xe8'; echo B >$'dist/x\xe9'",
    )
    .exits(0);
    let subject = sandbox.run(&["run"]).exits(0).evidence()["subject"].take();
    assert_eq!(
        [&subject[0]["name"], &subject[1]["name"]],
        [r"dist/x\xe8", r"dist/x\xe9"]
    );
    let audit = r#""$0" audit proofmark-runs --subject dist"#;
    run_script(&sandbox, audit).exits(0);
    for byte in ["e8", "e9"] {
        let changed = format!(
            r"f=$'dist/x\x{byte}'; cp $f keep; echo C >$f; {audit}; code=$?; cp keep $f; exit $code"
        );
        run_script(&sandbox, &changed).exits(1);
    }
    sandbox.write(r"dist/x\xe9", "a name that only looks so");
    sandbox
        .run(&["run"])
        .exits(3)
        .says("two files have this name");
}

#[test]
fn a_dangling_link_in_a_subject_is_named() {
    let sandbox = trivial(json!({ "subject": ["dist"] }));
    run_script(
        &sandbox,
        r#"mkdir dist; touch dist/a; ln -s gone dist/stale; "$0" run"#,
    )
    .exits(3)
    .says("stale: it is a link to nothing");
}

#[test]
fn json_is_printed_below_a_folder_whose_name_is_not_utf8() {
    let sandbox = trivial(json!({}));
    run_script(&sandbox, r#""$0" run --out $'caf\xe9' >/dev/null"#).exits(0);
    for command in ["audit", "matrix", "report"] {
        let printed = run_script(&sandbox, &format!(r#""$0" {command} --json $'caf\xe9'"#)).stdout;
        assert!(
            serde_json::from_str::<Value>(&printed).is_ok(),
            "{command}: {printed}"
        );
    }
}

#[test]
fn a_folder_that_a_suite_cannot_spell_is_refused() {
    let sandbox = steps(
        json!([{ "file": "${{ suite.dir }}/proofmark.yaml", "expect": { "exists": false } }]),
    );
    run_script(
        &sandbox,
        r#"mkdir $'caf\xe9'; mv proofmark.yaml caf*; cd caf*; "$0" run"#,
    )
    .exits(3)
    .says(r"caf\xe9 is not UTF-8");
}

const COMMIT: &str = "git init -q . && git add . && git -c user.name=a -c user.email=a@example.test commit -qm first";

#[test]
fn gits_own_refusal_is_shown_with_its_fix() {
    let sandbox = trivial(json!({}));
    run_script(&sandbox, COMMIT).exits(0);
    // Git's own switch for the case of a checkout that belongs to another user.
    let stranger =
        "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1";
    for (command, code) in [("run", 0), ("audit proofmark-runs --commit HEAD", 2)] {
        let ran = run_script(&sandbox, &format!(r#"{stranger} "$0" {command}"#));
        ran.exits(code)
            .says("dubious ownership")
            .says("--add safe.directory");
    }
    run_script(&sandbox, r#"touch $'caf\xe9'; "$0" run"#)
        .exits(0)
        .says(r"caf\xe9 is changed or untracked");
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_still_makes_the_tree_dirty() {
    for (mark, change, is_dirty) in [
        ("assume-unchanged", "true", false),
        ("assume-unchanged", "echo new >../app", true),
        ("assume-unchanged", "rm ../app", true),
        ("skip-worktree", "echo new >../app", true),
        ("skip-worktree", "rm ../app", false),
    ] {
        let sandbox = trivial(json!({}));
        sandbox.write("app", "old\n");
        sandbox.write("below/kept", "");
        let set_up = format!(
            "{COMMIT} && git update-index --{mark} app && cp .git/index ../index && cd below && {change}"
        );
        let ran = run_script(
            &sandbox,
            &format!(r#"{set_up} && "$0" run ../proofmark.yaml --out "$TMPDIR/out""#),
        )
        .exits(0);
        assert_eq!(
            ran.evidence()["commit"]["dirty"],
            is_dirty,
            "{mark}: {change}"
        );
        run_script(&sandbox, "cmp .git/index ../index").exits(0);
    }
}

#[test]
fn merged_junit_cases_have_distinct_names() {
    let sandbox = trivial(json!({ "name": "s" }));
    let lane = sandbox.run(&["run"]).exits(0).lane(0);
    let classes = || {
        let xml = sandbox
            .run(&["report", ".", "--format", "junit"])
            .exits(0)
            .stdout;
        let named = xml.split("classname=\"").skip(1);
        named
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(Vec::from_iter(classes()), ["s/default"]);
    sandbox.run(&["run"]).exits(0);
    run_script(&sandbox, &format!("cp -r '{}' copy", lane.display())).exits(0);
    assert_eq!(classes().len(), 3);
    assert!(
        classes()
            .iter()
            .all(|name| name.starts_with("s/default [linux-"))
    );
}
