//! What the search finds with nothing listed, and what its pass says.

use super::{commit, contract, findings, project};
use crate::common::builds::{column, run_in};
use crate::common::{Ran, Sandbox};
use serde_json::json;

const VARS: [&str; 3] = ["command=make", "outputs=out", "tick_ms=1"];
const SOUND: &str = "out/all: a.txt b.txt\n\tmkdir -p out; cat a.txt b.txt > $@\n";
const FORGETS_B: &str = "out/all: a.txt\n\tmkdir -p out; cat a.txt b.txt > $@\n";

fn with_makefile(text: &str) -> Sandbox {
    project(&[
        ("Makefile", text),
        ("a.txt", "one\n"),
        ("b.txt", "two\n"),
        ("notes.md", "unread\n"),
        ("pages/x.page", "x\n"),
        ("pages/y.page", "y\n"),
        (".gitignore", "out\n"),
    ])
}

#[track_caller]
fn finds(sandbox: &Sandbox, more: &[&str], status: &str, names: &[&str]) -> Ran {
    let ran = contract(
        sandbox,
        &[&VARS[..], &["--only=incremental"], more].concat(),
    );
    assert_eq!(findings(&ran.evaluation(), status), names, "{}", ran.text());
    ran.exits(i32::from(status == "failed"))
}

#[test]
fn a_pass_says_what_was_read_and_names_what_was_left() {
    let sandbox = with_makefile(SOUND);
    let ran = contract(&sandbox, &VARS).exits(0);
    let evidence = ran.says("read 3 files; tried 3").evidence();
    assert_eq!(
        evidence["explorations"][0]["coverage"][0]["methods"]["declared"],
        2
    );
    assert_eq!(column(&evidence["subject"], "name"), ["out/all"]);
    finds(&sandbox, &["inputs=a.*"], "passed", &[])
        .says("left 2 files untried, as given by the suite: Makefile, b.txt");
    contract(
        &sandbox,
        &[&VARS[..], &["budget=1ms", "--only=incremental"]].concat(),
    )
    .exits(1)
    .says("no input was tried")
    .says("beyond the budget");
}

#[test]
fn a_header_that_several_outputs_lack_is_one_finding_and_the_report_draws_it() {
    let makefile = "all: out/1 out/2 out/3\nout/1: b.txt\nout/1 out/2 out/3: a.txt\n\tmkdir -p out; cat a.txt b.txt > $@\n";
    let sandbox = with_makefile(makefile);
    finds(&sandbox, &[], "failed", &["spoil:b.txt"]).says("gets out/2, out/3 wrong");
    sandbox.run(&["report", "proofmark-runs", "--out", "page.html"]);
    let page = std::fs::read_to_string(sandbox.dir().join("page.html")).unwrap();
    assert_eq!(page.matches("<line class=\"broken\"").count(), 2);
    assert!(page.contains("<progress value=\"3\" max=\"3\""));
}

#[test]
fn a_source_that_is_added_or_removed_is_found_where_a_folder_is_listed() {
    let rule = "\n\tmkdir -p out; cat pages/*.page > $@\n";
    let fixed_list = with_makefile(&format!("out/all: pages/x.page pages/y.page{rule}"));
    let ran = contract(&fixed_list, &[&VARS[..], &["--only=add:*"]].concat()).exits(1);
    ran.says("[add:pages/*.page]");
    let wildcard = with_makefile(&format!("out/all: $(wildcard pages/*.page){rule}"));
    finds(&wildcard, &[], "failed", &["remove:pages/x.page"]);
    let sound = with_makefile(&format!("out/all: pages $(wildcard pages/*.page){rule}"));
    finds(&sound, &[], "warned", &[]);
}

#[test]
fn a_step_that_fails_in_every_rebuild_is_one_finding() {
    let sandbox = with_makefile(&format!("{SOUND}\tln -s all out/link\n"));
    finds(&sandbox, &[], "failed", &["spoil:a.txt"]).says("fails, but a clean build succeeds");
}

#[test]
fn a_file_that_a_rule_looks_for_is_added() {
    let makefile = "out/all: a.txt\n\tmkdir -p out; cat a.txt > $@; test ! -e local.txt || cat local.txt >> $@\n";
    finds(&with_makefile(makefile), &[], "failed", &["add:local.txt"]);
}

#[test]
fn an_output_must_come_back_and_a_failed_step_must_fail_again() {
    let stamped = "done: a.txt\n\tmkdir -p out; cp a.txt out/all; touch done\n";
    finds(&with_makefile(stamped), &[], "failed", &["delete:out"]);
    let careless = "out/all: a.txt\n\tmkdir -p out; cp a.txt $@; ! grep -q @@@ a.txt\n";
    finds(&with_makefile(careless), &[], "failed", &["spoil:a.txt"]).says("finished work");
}

#[test]
fn a_stale_commit_fails_and_what_make_does_not_track_only_warns() {
    let sandbox = with_makefile(&format!("{SOUND}\tgit rev-parse HEAD >> $@\n"));
    commit(&sandbox);
    finds(&sandbox, &[], "failed", &["commit:HEAD"]);
    let variable = with_makefile(&format!("MODE ?= slow\n{SOUND}\techo $(MODE) >> $@\n"));
    let only = [&VARS[..], &["--only=variable:*"]].concat();
    let ran = contract(&variable, &only).exits(0);
    assert_eq!(findings(&ran.evaluation(), "warned"), ["variable:MODE"]);
    let needless = "all: out/a out/b\nout/a: b.txt\nout/%: %.txt\n\tmkdir -p out; cp $< $@\n";
    finds(&with_makefile(needless), &[], "warned", &["waste:b.txt"]);
}

#[test]
fn a_number_in_an_included_makefile_warns_as_a_flag() {
    let sandbox = with_makefile(&format!(
        "include config.mk\n{SOUND}\techo $(LIMIT) >> $@\n"
    ));
    sandbox.write("config.mk", "LIMIT = 64\n");
    finds(&sandbox, &[], "warned", &["flag:config.mk"]);
}

#[test]
fn a_build_that_only_counts_its_sources_misses_a_rename() {
    let makefile = "out/all: out/count $(wildcard pages/*.page)\n\tgrep -H . pages/*.page > $@\n\
        out/count: always\n\tmkdir -p out; n=$$(ls pages | wc -l); echo $$n | cmp -s - $@ || echo $$n > $@\n\
        always:\n";
    finds(
        &with_makefile(makefile),
        &[],
        "failed",
        &["rename:pages/x.page"],
    );
}

#[test]
fn a_version_that_follows_only_commits_misses_an_edit_that_is_in_none() {
    let makefile = "out/all: out/head\n\tgit describe --always --dirty > $@; echo done > out/b\n\
        out/head: always\n\tmkdir -p out; git rev-parse HEAD | cmp -s - $@ || git rev-parse HEAD > $@\n\
        always:\n";
    let sandbox = with_makefile(makefile);
    commit(&sandbox);
    let ran = contract(&sandbox, &[&VARS[..], &["--only=commit:*"]].concat()).exits(1);
    assert_eq!(
        findings(&ran.evaluation(), "failed"),
        ["commit:uncommitted"]
    );
}

#[test]
fn a_date_is_masked_where_it_stands() {
    let dated = |makefile: &str| with_makefile(&format!("{makefile}\tdate +%s%N >> $@\n"));
    finds(&dated(SOUND), &[], "warned", &[]);
    finds(&dated(FORGETS_B), &[], "failed", &["spoil:b.txt"]);
}

#[test]
fn a_build_that_fails_only_below_spaces_is_explored_below_a_plain_path() {
    let sandbox = with_makefile(&FORGETS_B.replace("cat a.txt", "cat $(CURDIR)/a.txt"));
    let sets = VARS.iter().flat_map(|var| ["--set", var]);
    let args = Vec::from_iter(["build-contract"].into_iter().chain(sets));
    // The sandbox's own temporary folder has a space.
    let plain = tempfile::tempdir().unwrap();
    let ran = run_in(&sandbox, &args, |command| {
        command.env("TMPDIR", plain.path());
    });
    (ran.exits(1))
        .says("below a path with spaces, the build fails")
        .says("[spoil:b.txt]");
}

#[test]
fn without_a_tracer_every_source_is_screened() {
    for (makefile, exit, names) in [(SOUND, 0, &[][..]), (FORGETS_B, 1, &["spoil:b.txt"])] {
        let sets = VARS.iter().flat_map(|var| ["--set", var]);
        let args = Vec::from_iter(
            ["build-contract", "--only=incremental"]
                .into_iter()
                .chain(sets),
        );
        let sandbox = with_makefile(makefile);
        let ran = run_in(&sandbox, &args, |command| {
            command.env("PROOFMARK_TRACER", "none");
        });
        let ran = ran
            .exits(exit)
            .says("no trace, so took 7 files for inputs; tried 7");
        assert_eq!(findings(&ran.evaluation(), "failed"), names);
    }
}

#[test]
fn shards_split_the_inputs_and_a_policy_can_ask_for_one_of_them() {
    let sandbox = with_makefile(SOUND);
    commit(&sandbox);
    let shard = |part: &str| {
        let ran = contract(
            &sandbox,
            &[&VARS[..], &[&format!("--shard={part}")]].concat(),
        );
        let evidence = ran.exits(0).evidence();
        evidence["explorations"][0]["coverage"][0]["tried"]
            .as_u64()
            .unwrap()
    };
    let first = shard("1/2");
    (sandbox.run(&["audit", "proofmark-runs"]).exits(1)).says("shard 2/2 is missing");
    assert!((1..3).contains(&first) && first + shard("2/2") == 3);
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);

    contract(&sandbox, &[&VARS[..], &["--out=whole"]].concat()).exits(0);
    for (name, exit) in [("spoil:a.txt", 0), ("spoil:notes.md", 1)] {
        let policy = json!({ "require": [{ "suite": "build-contract", "scenarios": [name] }] });
        sandbox.write("../policy.yaml", policy.to_string());
        (sandbox.run(&["audit", "whole", "--commit=HEAD", "--policy=../policy.yaml"])).exits(exit);
    }
}

#[test]
fn a_shallow_clone_is_no_failure_of_the_commit() {
    let sandbox = with_makefile(SOUND);
    commit(&sandbox);
    let head = std::fs::read_to_string(sandbox.dir().join(".git/HEAD")).unwrap();
    let branch = sandbox
        .dir()
        .join(".git")
        .join(head.trim().trim_start_matches("ref: "));
    sandbox.write(".git/shallow", std::fs::read(branch).unwrap());
    let history = [&VARS[..], &["history=1", "--only=history"]].concat();
    contract(&sandbox, &history).exits(3).says("shallow clone");
}
