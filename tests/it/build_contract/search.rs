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

/// Twenty parts make one page. The last also makes another, which is all that a faulty script knows.
fn script_of_parts(declared: &str) -> Sandbox {
    let script = format!(
        "mkdir -p out\n\
         join() {{ to=$1; declared=$2; shift 2; [ -e $to ] && [ -z \"$(find parts $declared -prune -newer $to)\" ] ||\n\
         {{ cat \"$@\" > new && mv new $to; }} }}\n\
         join out/last parts/29.txt parts/29.txt && join out/page '{declared}' parts/*\n"
    );
    let sandbox = project(&[("build.sh", &script)]);
    for part in 10..30 {
        sandbox.write(&format!("parts/{part}.txt"), "part\n");
    }
    sandbox
}

#[test]
fn an_edge_that_a_script_misses_is_not_hidden_by_the_other_inputs_of_that_output() {
    let vars = [
        "command=[sh, build.sh]",
        "outputs=out",
        "tick_ms=1",
        "--only=spoil:*",
    ];
    contract(&script_of_parts("parts/*"), &vars).exits(0);
    let faulty = script_of_parts("parts/1* parts/2[0-8]*");
    let ran = contract(&faulty, &vars).exits(1);
    assert_eq!(
        findings(&ran.evaluation(), "failed"),
        ["spoil:parts/29.txt"]
    );
}

/// `made TARGET INPUTS COMMAND` runs the command if the target is missing or older.
const MADE: &str = "mkdir -p out\n\
    made() { [ -e $1 ] && [ -z \"$(find build.sh $2 -prune -newer $1)\" ] || { sh -c \"$3\" > new && mv new $1; }; }\n";

#[track_caller]
fn script_shows(sandbox: &Sandbox, script: &str, only: &str, name: &str) {
    sandbox.write("build.sh", format!("{MADE}{script}"));
    let vars = ["command=[sh, build.sh]", "outputs=out", "tick_ms=1", only];
    let ran = contract(sandbox, &vars).exits(1);
    assert_eq!(findings(&ran.evaluation(), "failed"), [name]);
}

#[test]
fn a_value_that_a_script_inlines_is_not_hidden_by_an_edit_of_its_user() {
    let sandbox = script_of_parts("");
    sandbox.write("data/limit.json", "{ \"limit\": 3000 }\n");
    let script = "made out/table data/limit.json 'cat data/limit.json'\n\
        made out/page 'parts parts/*' 'cat parts/*; grep -o limit.:.[0-9]* data/limit.json'\n";
    script_shows(&sandbox, script, "--only=spoil:*", "spoil:data/limit.json");
}

#[test]
fn a_script_must_notice_a_file_that_hides_one_of_its_inputs() {
    let sandbox = project(&[
        ("theme/a.txt", "a\n"),
        ("theme/b.txt", "b\n"),
        ("own/b.txt", "c\n"),
    ]);
    let script = "made out/page 'theme/a.txt own/b.txt' 'for n in a b; do cat own/$n.txt || cat theme/$n.txt; done'\n";
    script_shows(&sandbox, script, "--only=add:*", "add:own/a.txt");
}

#[test]
fn a_script_that_looks_at_its_outputs_must_look_at_each() {
    let sandbox = project(&[("a.txt", "a\n")]);
    let script =
        "for n in a b c; do made out/$n.css a.txt \"cp a.txt out/$n.css.map; cat a.txt\"; done\n";
    script_shows(&sandbox, script, "--only=delete:*", "delete:out/a.css.map");
}

#[test]
fn a_table_of_an_unknown_format_is_changed_until_it_shows() {
    let rule = "\n\tmkdir -p out; grep ^id table.def > $@; true\n";
    let sandbox = with_makefile(&format!(
        "all: out/1 out/2\nout/1: table.def\nout/1 out/2:{rule}"
    ));
    for table in ["id 100\n", "id(none)\n"] {
        sandbox.write("table.def", table);
        finds(&sandbox, &[], "failed", &["spoil:table.def"]);
    }
}

#[test]
fn a_missed_relink_is_named_by_the_output_and_not_by_its_temporary_file() {
    let recipe = "\n\tmkdir -p out; cat $(from) > $@.tmp\n\tmv $@.tmp $@\n";
    let makefile = format!(
        "all: out/lib out/app\nout/lib: from = a.txt b.txt\nout/app: from = out/lib\n\
        out/lib: a.txt b.txt{recipe}out/app: | out/lib{recipe}"
    );
    finds(
        &with_makefile(&makefile),
        &[],
        "failed",
        &["relink:out/app"],
    );
}

#[test]
fn a_misspelt_finding_in_only_is_no_failure_of_the_commit() {
    let misspelt = [&VARS[..], &["--only=spoil:a.text"]].concat();
    contract(&with_makefile(SOUND), &misspelt)
        .exits(3)
        .says("did you mean `spoil:a.txt`?");
}

#[test]
fn one_clean_build_confirms_every_edit_whose_mark_an_output_lacks() {
    let makefile =
        "out/all: a.txt\n\tmkdir -p out; cat a.txt b.txt pages/x.page pages/y.page > $@\n";
    let names = ["spoil:b.txt", "spoil:pages/x.page", "spoil:pages/y.page"];
    finds(&with_makefile(makefile), &[], "failed", &names).says("3 marked");
}

#[test]
fn an_input_whose_name_is_not_utf8_is_named_as_untried() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = with_makefile(&format!("{SOUND}\tcat caf*.in >> $@\n"));
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.in");
    std::fs::write(sandbox.dir().join(name), "x\n").unwrap();
    finds(&sandbox, &[], "passed", &[]).says("since the name is not UTF-8");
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
    let makefile = "all: out/version out/a\nout/a: a.txt\n\tcp a.txt $@\n\
        out/version: out/head\n\tgit describe --always --dirty > $@\n\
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
