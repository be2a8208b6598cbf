//! What `init` says when a build does not work in the copy.

use super::{builds_in_a_clone, folder_with, init, line, proofmark, repository_with, shell};
use crate::common::files_below;

#[test]
fn it_says_why_it_cannot_and_writes_nothing() {
    for (recipe, exit, words) in [
        (None, 2, "init --build -- ./build.sh"),
        (Some("@echo no compiler; false"), 1, "no compiler"),
        (Some("@true"), 1, "wrote no file"),
        (Some("@echo a > only.log"), 1, "wrote no file"),
        (Some("no-such-compiler a.c"), 1, "is not installed"),
        (
            Some("@echo set TMPDIR first; false"),
            1,
            "a home of its own",
        ),
        (
            Some("@echo set CARGO_MANIFEST_DIR first; false"),
            1,
            "--env CARGO_MANIFEST_DIR=VALUE",
        ),
    ] {
        let sandbox = folder_with(&[("a.c", "")]);
        recipe.map(|line| sandbox.write("Makefile", format!("all:\n\t{line}\n")));
        proofmark(&sandbox, "", "init --build")
            .exits(exit)
            .says(words);
        assert!(!sandbox.dir().join("proofmark.yaml").exists());
    }
}

#[test]
fn a_build_that_fails_only_below_spaces_gets_its_suite() {
    let sandbox = folder_with(&[("Makefile", "b: a\n\tcat $(CURDIR)/a > b\n"), ("a", "")]);
    let found = init(&sandbox, "", "");
    assert_eq!(line(&found["outputs"]), "b");
    assert!(line(&found["warnings"]).contains("a path with no spaces"));
}

#[test]
fn a_shallow_clone_and_an_empty_submodule_are_named() {
    let makefile = "b:\n\tgit describe --tags > b\n";
    let sandbox = repository_with(&[("Makefile", makefile)]);
    shell(
        &sandbox,
        r#"git tag v1; git commit -qm next --allow-empty; git clone -q --depth 1 "file://$PWD" ci"#,
    );
    proofmark(&sandbox, "ci", "init --build")
        .exits(1)
        .says("git fetch --unshallow");
    shell(
        &sandbox,
        "git submodule -q add ./ci ci; git commit -qm module; git clone -q . other",
    );
    proofmark(&sandbox, "other", "init --build -- cp ci/Makefile b")
        .exits(1)
        .says("The submodule ci is empty");
}

#[test]
fn an_ignored_file_that_the_build_needs_is_named_and_its_text_stays_out() {
    let secret = "mAde9Up7Qx2Lr8Vt4Zk";
    // The first names the file when it fails, and the second does not.
    for check in ["cat .env > /dev/null", "test -s .env"] {
        let makefile = format!("b: a\n\t@{check}\n\tcp a b\n");
        let sandbox = repository_with(&[
            ("Makefile", &makefile),
            ("a", "1"),
            (".gitignore", ".env\nnotes\nb\n"),
        ]);
        sandbox.write(".env", format!("API_TOKEN={secret}\n"));
        sandbox.write("notes", "");
        let found = init(&sandbox, "", "");
        assert!(
            line(&found["warnings"]).starts_with("the build needs .env, which git ignores"),
            "{found}"
        );
        assert!(
            found["suite"]
                .as_str()
                .unwrap()
                .contains(r#"keep: [node_modules/, "/.env"]"#),
            "{found}"
        );
        proofmark(&sandbox, "", "run --set tick_ms=1").exits(0);
        let files = files_below(&sandbox.dir()).into_iter();
        let holds_it = |file: &std::path::PathBuf| {
            String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(secret)
        };
        assert_eq!(
            Vec::from_iter(files.filter(holds_it)),
            [sandbox.dir().join(".env")]
        );
    }
}

#[test]
fn an_ignored_file_that_the_build_can_do_without_is_not_kept() {
    let sandbox = repository_with(&[("Makefile", "b:\n\ttouch b\n"), (".gitignore", ".env")]);
    sandbox.write(".env", "A=1");
    let found = init(&sandbox, "", "");
    assert!(line(&found["warnings"]).contains("the copy is built without it"));
    assert!(!found["suite"].as_str().unwrap().contains("keep"));
}

#[test]
fn a_variable_is_passed_on_unless_it_is_a_credential() {
    let sandbox = repository_with(&[("Makefile", "b: a\n\tcp $(FROM) b\n"), ("a", "")]);
    for (variable, words) in [
        ("NPM_TOKEN=MadeUpA1b2", "has a credential"),
        ("FROM", "NAME=VALUE"),
    ] {
        let ran = proofmark(&sandbox, "", &format!("init --build --env {variable}"));
        assert!(!ran.exits(2).says(words).text().contains("MadeUp"));
    }
    init(&sandbox, "", "--env FROM=a");
    builds_in_a_clone(&sandbox, "");
}

#[test]
fn another_command_of_the_tool_is_tried_and_named() {
    let wrapper = "#!/bin/sh\n[ $1 = assemble ] && mkdir -p build && touch build/app";
    let sandbox = folder_with(&[("gradlew", wrapper), ("settings.gradle", "")]);
    let mut command = sandbox.command(&["init", "--build"]);
    // With no Gradle on it.
    command.env("PATH", "/usr/bin:/bin");
    let ran = sandbox.finish(command.output().unwrap()).exits(0);
    ran.says("`./gradlew classes` does not work in a copy, so the suite runs `./gradlew assemble`");
}

#[test]
fn a_folder_that_needs_its_neighbour_gets_the_whole_repository() {
    let sandbox = repository_with(&[("app/Makefile", "b: ../lib/a\n\tcp $< b\n"), ("lib/a", "")]);
    let found = init(&sandbox, "app", "");
    assert_eq!(
        [line(&found["command"]), line(&found["outputs"])],
        ["sh -c cd app && make", "app/b"]
    );
    builds_in_a_clone(&sandbox, "app");
}

#[test]
fn a_build_that_needs_its_own_leftovers_gets_no_suite() {
    let sandbox = repository_with(&[
        ("Makefile", "out/b: a\n\tcp a out/b\n"),
        ("a", ""),
        (".gitignore", "out"),
    ]);
    shell(&sandbox, "mkdir out; make");
    proofmark(&sandbox, "", "init --build")
        .exits(1)
        .says("out/b");
}
