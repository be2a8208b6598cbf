//! Which of the files that a build writes become `outputs`, and when `nothing-to-do` is waived.

use super::{builds_in_a_clone, folder_with, init, line, proofmark, repository_with, shell};
use serde_json::json;

#[test]
fn any_command_and_any_name_will_do() {
    let script = "mkdir -p 'the site' && cat 'my pages'/* > new && mv new 'the site/${{ all }}.txt'; echo x > build.log";
    let sandbox = repository_with(&[("build.sh", script), ("my pages/é: #1.md", "a")]);
    let found = init(&sandbox, "", "-- sh build.sh");
    assert_eq!(found["outputs"], json!(["the site"]));
    assert!(!found["suite"].as_str().unwrap().contains("inputs"));
    builds_in_a_clone(&sandbox, "");
    proofmark(&sandbox, "", "init --build")
        .exits(2)
        .says("overwrites nothing");
}

#[test]
fn products_are_told_from_bookkeeping() {
    for (written, outputs, ignore) in [
        (
            ".next/BUILD_ID .next/server/a.js .next/cache/x public/sw.js",
            ".next public",
            r#""/.next/cache/""#,
        ),
        (".site/index.html", ".site", ""),
        (".state .tool/x out/a", "out", ""),
        ("src/a.o src/a.d app yarn.lock", "app", r#"["*.d", "*.o"]"#),
        ("src/a.o", "src/a.o", ""),
        ("src/a.txt out/a", "out", ""),
        ("dist/committed out/a", "dist out", ""),
        (
            "t[1]/.rustc_info.json t[1]/wasm/release/a t[1]/wasm/release/deps/a",
            "t[1]",
            r#""/t\\[1\\]/**/deps/""#,
        ),
    ] {
        let script = r#"for f; do mkdir -p "$(dirname "$f")"; echo new > "$f"; done"#;
        let sandbox =
            repository_with(&[("b.sh", script), ("src/a.txt", ""), ("dist/committed", "")]);
        let found = init(&sandbox, "", &format!("-- sh b.sh {written}"));
        assert_eq!(line(&found["outputs"]), outputs);
        assert!(found["suite"].as_str().unwrap().contains(ignore), "{found}");
    }
}

#[test]
fn a_folder_that_is_built_already_shows_its_outputs() {
    let makefile = "app: a.o\n\tcp a.o app\na.o: a.c\n\tcp a.c a.o\n";
    let sandbox = folder_with(&[("Makefile", makefile), ("a.c", "")]);
    shell(
        &sandbox,
        "touch -t 200101010000 a.c; touch -t 200201010000 a.o; touch app",
    );
    assert_eq!(init(&sandbox, "", "")["outputs"], json!(["app"]));
}

#[test]
fn only_a_script_that_builds_from_scratch_is_waived() {
    for (command, is_waived) in [
        ("sh all.sh", true),
        // `nothing-to-do` passes for it, so a waiver would be stale.
        ("sh keeping-times.sh", false),
        ("sh some.sh", false),
        ("sh none.sh", false),
        ("make", false),
    ] {
        let sandbox = folder_with(&[
            ("a", ""),
            ("all.sh", "cp a b; cp a c"),
            ("keeping-times.sh", "rm -f b; cp -p a b"),
            ("some.sh", "cp a b; [ -e c ] || cp a c"),
            ("none.sh", "[ -e b ] || cp a b"),
            ("Makefile", "all:\n\tcp a b\n"),
        ]);
        let found = init(&sandbox, "", &format!("-- {command}"));
        assert_eq!(
            found["waive"]["nothing-to-do"].is_string(),
            is_waived,
            "{command}"
        );
    }
}

#[test]
fn a_suite_in_another_folder_finds_the_project_in_any_clone() {
    let sandbox = repository_with(&[("Makefile", "b: a\n\tcp a b\n"), ("a", ""), ("ci/x", "")]);
    let found = init(&sandbox, "", "--file ci/proofmark.yaml");
    assert!(
        found["suite"]
            .as_str()
            .unwrap()
            .contains(r#""${{ suite.dir }}/..""#)
    );
    builds_in_a_clone(&sandbox, "ci");
}
