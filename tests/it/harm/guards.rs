//! A subject that holds the original's absolute paths.

use super::{made_by, run, run_harmlessly, suite};
use crate::common::Sandbox;
use serde_json::json;

/// A project below the top of a repository, and a suite that copies it and runs a script there,
/// whose `$0` is the original.
fn subject(script: &str) -> Sandbox {
    let sandbox = made_by(
        "mkdir -p all/p beside linked; echo mine | tee all/p/a all/p/b > linked/c; ln -s ../../linked all/p/link
        cd all; git init -q; git add -A; git commit -qm 1",
    );
    let project = sandbox.dir().join("all/p");
    let steps = json!([
        { "mirror": { "from": project, "to": "copy", "sources": {} } },
        { "run": { "command": ["sh", "-c", script, project], "cwd": "copy" } },
    ]);
    sandbox.write("proofmark.yaml", suite(steps));
    sandbox
}

/// Succeeds if it can write to its copy and beside the project, and nowhere else.
const TRIES_ALL: &str = r#"echo ok > a && mkdir d && mv a d/ && touch "$0/../../beside/own" && rm "$0/../../beside/own" &&
    cd "$0" && ! (echo x > a || rm b || mkdir new || mv a c || truncate -s0 a || echo x > link/c || git tag v || touch ../up)"#;

#[test]
fn the_kernel_refuses_its_writes_and_the_journal_says_how() {
    for guard in ["mounts", "landlock"] {
        let sandbox = subject(TRIES_ALL);
        let ran = run_harmlessly(&sandbox, &format!("PROOFMARK_GUARD={guard} $PM run")).exits(0);
        let journal = std::fs::read_to_string(ran.lane(0).join("journal.jsonl")).unwrap();
        assert!(
            journal.contains(&format!(r#"{{"guard":"{guard}"}}"#)),
            "{journal}"
        );
    }
}

#[test]
fn a_user_who_is_not_root_is_confined_too() {
    let sandbox = subject(&format!("{TRIES_ALL} && ! chmod 600 a"));
    // In this namespace the test's own user has another number, and no right beyond its files.
    run_harmlessly(&sandbox, "unshare --map-user=7 --map-group=7 $PM run").exits(0);
}

#[test]
fn the_lanes_own_folders_may_lie_in_the_repository() {
    for guard in ["mounts", "landlock", "comparison"] {
        let sandbox = subject(r#"touch "$TMPDIR/x" "$0/cache/x" && rm "$0/cache/x""#);
        let places = r#"TMPDIR="$PWD/all/tmp" PROOFMARK_CACHE="$PWD/all/p/cache""#;
        let script = format!(
            "mkdir all/tmp; {places} PROOFMARK_GUARD={guard} $PM run --out all/p/runs > all/p/run.log"
        );
        run(&sandbox, &script).exits(0);
    }
}

#[test]
fn what_could_not_be_refused_fails_the_lane_by_name() {
    let script = r#"cd "$0"; echo x > a; git add a; rm b; touch new; echo x > link/c; git tag v"#;
    let mut ran = run(&subject(script), "PROOFMARK_GUARD=comparison $PM run").exits(1);
    for words in [
        "project-changed",
        "p/a was written",
        "p/b was removed",
        "p/new was made",
        "linked/c was written",
        ".git/index was written",
        "refs/tags/v was made",
    ] {
        ran = ran.says(words);
    }
    ran.has_no_evidence();
    run(
        &subject(r#"chmod +x "$0/a""#),
        "PROOFMARK_GUARD=landlock $PM run",
    )
    .exits(1)
    .says("p/a got another mode");
}

#[test]
fn a_look_at_the_repository_is_no_change() {
    let sandbox = subject(r#"cd "$0"; git status"#);
    run(
        &sandbox,
        "touch all/p/a; PROOFMARK_GUARD=comparison $PM run",
    )
    .exits(0);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn init_does_not_build_in_a_folder_that_cmake_has_configured() {
    let sandbox = made_by(
        r#"printf 'cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nadd_custom_target(a ALL touch "${CMAKE_BINARY_DIR}/made" VERBATIM)\n' > CMakeLists.txt
        cmake -G 'Unix Makefiles' -B out"#,
    );
    let init = "$PM init --build -- make -C out a/fast";
    run_harmlessly(&sandbox, init)
        .exits(1)
        .says("may not write to the original");
    run(&sandbox, &format!("PROOFMARK_GUARD=comparison {init}"))
        .exits(1)
        .says("out/made was made");
    assert!(!sandbox.dir().join("proofmark.yaml").exists());
}
