//! Each scenario has a flawed Makefile that it catches, by the name of the file.

use super::{commit, contract, findings, project, with_status};
use crate::common::builds::{column, succeed};
use crate::common::{Ran, Sandbox, files_below};
use std::collections::BTreeMap;
use std::process::Command;

/// Joins two files, slowly. It refuses a spoiled `a.txt`, once it has begun to write.
const SOUND: &str = "\
.DELETE_ON_ERROR:
out/all.txt: a.txt b.txt
\tmkdir -p out
\tcat a.txt > part.$$$$ && sleep 0.2 && ! grep -q @@@ a.txt && cat b.txt >> part.$$$$ && mv part.$$$$ $@
";
const IN_PLACE: &str = "\
.DELETE_ON_ERROR:
out/all.txt: a.txt b.txt
\tmkdir -p out
\tcat a.txt > $@ && sleep 0.5 && ! grep -q @@@ a.txt && cat b.txt >> $@
";
const VARS: [&str; 4] = [
    "command=make",
    "outputs=out",
    "inputs=a.txt b.txt",
    "tick_ms=1",
];

fn with_makefile(text: &str) -> Sandbox {
    project(&[
        ("Makefile", text),
        ("a.txt", "one\n"),
        ("b.txt", "two\n"),
        ("c.txt", "three\n"),
    ])
}

/// The sound build, with one more command.
fn and(command: &str) -> String {
    format!("{SOUND}\t{command}\n")
}

#[track_caller]
fn fails(sandbox: &Sandbox, more: &[&str], scenarios: &[&str]) -> Ran {
    let ran = contract(sandbox, &[&VARS, more].concat()).exits(1);
    let evaluation = ran.evaluation();
    let names = |scenario: &str| match scenario {
        "incremental" => findings(&evaluation, "failed"),
        other => vec![other.to_owned()],
    };
    let failed = with_status(&evaluation, "failed")
        .into_iter()
        .flat_map(names);
    assert_eq!(Vec::from_iter(failed), scenarios, "{}", ran.text());
    ran.has_no_evidence()
}

#[test]
fn a_sound_build_passes_every_scenario_each_witness_is_caught_and_the_project_is_not_written() {
    // By content, so that an older time does not fool it.
    let by_content = "\
.PHONY: all
all:
\t@mkdir -p out && sleep 0.1 && ! grep -q @@@ a.txt && cat a.txt b.txt > part.$$$$ && \
{ cmp -s part.$$$$ out/all.txt || mv part.$$$$ out/all.txt; }
";
    let sandbox = with_makefile(by_content);
    for text in ["first\n", "second\n", "third\n"] {
        sandbox.write("b.txt", text);
        commit(&sandbox);
    }
    let files = || {
        let own = files_below(&sandbox.dir()).into_iter();
        let own = own.filter(|file| !file.starts_with(sandbox.dir().join("proofmark-runs")));
        BTreeMap::from_iter(
            own.map(|file| (file.clone(), file.metadata().unwrap().modified().unwrap())),
        )
    };
    let before = files();
    let more = [
        "inputs=a.txt",
        "edits=[{path: a.txt, replace: one, with: 1}, {name: two files, changes: [{path: b.txt, text: 2}, {path: c.txt, remove: true}]}]",
        "history=2",
        "kill=true",
        "concurrent=true",
        "older_time=true",
        "elsewhere=true",
        "walk=3",
        "probe=cat out/all.txt",
        "--witnesses",
    ];
    let evidence = contract(&sandbox, &[&VARS[..], &more].concat())
        .exits(0)
        .evidence();
    assert_eq!(with_status(&evidence, "passed").len(), 19);
    assert_eq!(column(&evidence["witnesses"], "caught_by").len(), 15);
    assert!(evidence["tools"]["make"]["version"].is_string());
    assert_eq!(column(&evidence["subject"], "name"), ["out/all.txt"]);
    assert_eq!(files(), before);
}

#[test]
fn the_clean_build_must_make_its_outputs_keep_its_sources_and_repeat_itself() {
    let quick = |makefile: &str, more: &[&str], scenario: &str| {
        let only = format!("--only={scenario}");
        fails(
            &with_makefile(makefile),
            &[more, &[&only]].concat(),
            &[scenario],
        )
    };
    quick(SOUND, &["outputs=out doc"], "makes-outputs").says("doc is missing");
    quick(&and("echo >> c.txt"), &[], "keeps-sources").says("c.txt differs from line 2");
    quick(&and("date +%N >> $@"), &[], "same-bytes").says("out/all.txt differs from line 3");
    quick(
        &format!(".PHONY: out/all.txt\n{SOUND}"),
        &[],
        "nothing-to-do",
    )
    .says("out/all.txt was written again");
    contract(&with_makefile("all:\n\t@echo no compiler; false\n"), &VARS)
        .exits(1)
        .says("the clean build fails")
        .says("no compiler");
}

#[test]
fn a_missing_dependency_is_named_with_two_commands_that_show_it() {
    let makefile = SOUND.replace(": a.txt b.txt", ": a.txt");
    let ran = fails(
        &with_makefile(&makefile),
        &[],
        &["remove:b.txt", "spoil:b.txt"],
    )
    .says("after spoil:b.txt")
    .says("out/all.txt differs from line 2");
    let outputs = ["incremental: ", "clean:       "].map(|label| {
        let text = ran.text();
        let line = text
            .lines()
            .filter(|line| line.contains("echo"))
            .find_map(|line| line.trim().strip_prefix(label));
        let fresh = with_makefile(&makefile);
        succeed(
            Command::new("sh")
                .args(["-c", line.unwrap()])
                .current_dir(fresh.dir()),
        );
        std::fs::read_to_string(fresh.dir().join("out/all.txt")).unwrap()
    });
    assert_eq!(
        outputs,
        ["one\ntwo\n", "one\n@@@ spoiled by Proofmark (((\n"]
    );
}

#[test]
fn a_half_written_target_is_found_after_a_failure_an_interrupt_and_a_kill() {
    let careless = IN_PLACE.replace(".DELETE_ON_ERROR:\n", "");
    fails(
        &with_makefile(&careless),
        &["--only=spoil:a.txt"],
        &["spoil:a.txt"],
    )
    .says("the next build takes for finished work");
    let precious = format!(".PRECIOUS: out/all.txt\n{IN_PLACE}");
    fails(
        &with_makefile(&precious),
        &["--only=interrupt"],
        &["interrupt"],
    )
    .says("out/all.txt differs");
    // Make itself removes the target on an interrupt, but cannot on a kill.
    let both = ["kill=true", "--only=interrupt", "--only=kill"];
    fails(&with_makefile(IN_PLACE), &both, &["kill"]).says("out/all.txt differs");
}

#[test]
fn only_a_file_with_a_random_name_may_stay_after_an_interrupt() {
    let through = |name: &str| {
        format!(
            "out/all.txt: a.txt b.txt\n\tmkdir -p out; t={name}; cat $^ > $$t; sleep 0.5; mv $$t $@\n"
        )
    };
    // As `ar` does.
    let random = with_makefile(&through("$$(mktemp out/stXXXXXX)"));
    contract(&random, &[&VARS[..], &["--only=interrupt"]].concat()).exits(0);
    let counted = with_makefile(&through("out/part-$$(ls out | wc -l)"));
    fails(&counted, &["--only=interrupt"], &["interrupt"]).says("out/part-0 is there");
}

#[test]
fn a_stale_output_is_named_and_can_be_waived() {
    let each = "all: $(patsubst %,out/%,$(wildcard *.txt))\nout/%: %\n\tmkdir -p out && cp $< $*.new && mv $*.new $@\n";
    let sandbox = with_makefile(each);
    fails(&sandbox, &["inputs=b.txt"], &["remove:b.txt"])
        .says("out/b.txt is there, and should not be");
    let waived = ["inputs=b.txt", "waive={remove:b.txt: it removes nothing}"];
    let evidence = contract(&sandbox, &[&VARS[..], &waived].concat())
        .exits(0)
        .evidence();
    assert_eq!(findings(&evidence, "waived"), ["remove:b.txt"]);
}

#[test]
fn a_build_that_remembers_a_failure_does_not_recover() {
    let sulky = SOUND.replace(
        "\tmkdir",
        "\t! grep -q @@@ a.txt || touch broken\n\ttest ! -e broken\n\tmkdir",
    );
    fails(
        &with_makefile(&sulky),
        &["--only=*:a.txt"],
        &["spoil:a.txt"],
    )
    .says("after undoing spoil:a.txt, the incremental build fails");
}

#[test]
fn the_search_an_edit_the_history_and_a_walk_find_a_missed_relink() {
    let no_relink = "\
.DELETE_ON_ERROR:
out/all.tar: | part
\tmkdir -p out && tar --mtime=@0 -cf new.tar part && mv new.tar $@
part: a.txt
\t! grep -q @@@ $< && cp $< part.new && mv part.new $@
";
    let sandbox = with_makefile(no_relink);
    commit(&sandbox);
    sandbox.write("a.txt", "four\n");
    commit(&sandbox);
    let more = [
        "inputs=a.txt",
        "edits=[{path: a.txt, replace: four, with: five}]",
        "history=5",
        "walk=1",
    ];
    fails(
        &sandbox,
        &more,
        &["relink:out/all.tar", "edit:1", "history", "walk"],
    )
    .says("out/all.tar differs in its entry part")
    .says("after commit 1 of 5")
    .says("git checkout ");
}

#[test]
fn each_other_option_has_a_build_that_it_catches() {
    let opt_in = |makefile: &str, var: &str, glob: &str, scenario: &str| {
        fails(
            &with_makefile(makefile),
            &[var, &format!("--only={glob}")],
            &[scenario],
        )
        .says("out/all.txt");
    };
    let appends = "out/all.txt: a.txt b.txt\n\tmkdir -p out && sleep 1 && cat $^ >> $@\n";
    opt_in(appends, "concurrent=true", "concurrent", "concurrent");
    opt_in(&and("pwd >> $@"), "elsewhere=true", "other-*", "other-path");
    opt_in(
        &and("date -d @0 +%H >> $@"),
        "elsewhere=true",
        "other-*",
        "other-time-zone",
    );
    opt_in(
        &and("echo $$LANG >> $@"),
        "elsewhere=true",
        "other-*",
        "other-locale",
    );
    fails(
        &with_makefile(SOUND),
        &["older_time=true", "--only=older-time"],
        &["older-time"],
    );
}

#[test]
fn a_probe_stands_in_only_for_the_files_that_two_clean_builds_give_differently() {
    let stamped = and("{ cat $@; date +%N; } > out/stamped.txt");
    let probe = [
        "probe=head -n 2 out/stamped.txt",
        "--only=same-bytes",
        "--only=spoil:*",
    ];
    let sandbox = with_makefile(&stamped);
    let ran = contract(&sandbox, &[&VARS[..], &probe].concat()).exits(0);
    assert_eq!(with_status(&ran.evaluation(), "passed").len(), 2);
    let stale = and("test -e out/stamped.txt || { cat $@; date +%N; } > out/stamped.txt");
    fails(
        &with_makefile(&stale),
        &probe,
        &["spoil:a.txt", "spoil:b.txt"],
    )
    .says("makes the probe print something else");
    let stale_beside = format!("{stamped}\ttest -e out/copy.txt || cp b.txt out/copy.txt\n");
    fails(&with_makefile(&stale_beside), &probe, &["spoil:b.txt"]).says("out/copy.txt differs");
}

#[test]
fn neither_a_cache_nor_an_earlier_build_makes_the_clean_build_a_copy() {
    let only = ["--only=spoil:b.txt", "--only=keeps-sources"];
    for folder in ["$$HOME", "$$TMPDIR"] {
        let cached = format!(
            "out/all.txt: a.txt b.txt\n\tmkdir -p out; test -e \"{folder}/c\" || cat $^ > \"{folder}/c\"; cp \"{folder}/c\" $@\n"
        );
        fails(&with_makefile(&cached), &only, &["spoil:b.txt"]);
    }
    let sandbox = with_makefile(
        "out/all.txt: a.o\n\tmkdir -p out; cp $< $@\na.o: a.txt\n\tcat a.txt b.txt > $@\n",
    );
    succeed(Command::new("make").current_dir(sandbox.dir()));
    fails(&sandbox, &only, &["keeps-sources", "spoil:b.txt"]).says("a.o was written again");
    sandbox.write(".gitignore", "*.o\n");
    fails(&sandbox, &only, &["spoil:b.txt"]);
}

#[test]
fn a_build_that_tells_time_in_whole_seconds_passes_and_an_idle_input_warns() {
    let script = "\
mkdir -p out
time_of() { stat -c %Y \"$1\" 2>/dev/null || echo 0; }
test -e a.txt || exit 1
[ \"$(time_of a.txt)\" -le \"$(time_of out/a.txt)\" ] || { cp a.txt new && mv new out/a.txt; }
";
    let sandbox = project(&[("build.sh", script), ("a.txt", "one"), ("notes.txt", "")]);
    let vars = [
        "command=sh build.sh",
        "outputs=out",
        "inputs=a.txt notes.txt",
    ];
    let ran = contract(&sandbox, &vars)
        .exits(0)
        .says("`spoil:notes.txt` changes no output");
    assert_eq!(with_status(&ran.evidence(), "warned"), ["not-in-vain"]);
}

#[test]
fn a_build_that_no_input_reaches_gets_no_evidence() {
    let hides_its_error =
        "out/all.txt: a.txt b.txt\n\tmkdir -p out; absent-compiler $^ | cat > $@\n";
    let only = ["--only=spoil:*", "--only=inputs-matter"];
    fails(&with_makefile(hides_its_error), &only, &["inputs-matter"])
        .says("reads none of `inputs`");
}
