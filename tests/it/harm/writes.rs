//! Proofmark's own writes.

use super::{made_by, run, run_harmlessly, suite};
use serde_json::json;

#[test]
fn no_step_follows_a_link_out_of_the_work_folder() {
    let sandbox = made_by("mkdir mine; echo mine > mine/a");
    let links = r#"ln -s "$0/mine" dir; ln -s "$0/mine/a" file; ln -s "$0/mine/new" ahead
        mkdir from to; echo x > from/a; ln -s "$0/mine/a" to/a"#;
    let links = json!({ "run": ["sh", "-c", links, "${{ cwd }}"] });
    let write = |path, atomic| json!({ "write": { "path": path, "text": "x", "atomic": atomic } });
    for step in [
        write("file", false),
        write("ahead", false),
        write("dir/a", true),
        write("absent/../dir/deep/b", false),
        write("dir/../beside", false),
        json!({ "edit": { "path": "file", "replace": "mine", "with": "x" } }),
        json!({ "touch": "file" }),
        json!({ "remove": "dir/a" }),
        json!({ "move": { "from": "dir/a", "to": "b" } }),
        json!({ "move": { "from": "from/a", "to": "dir/a" } }),
        json!({ "copy": { "from": "from", "to": "dir" } }),
        json!({ "copy": { "from": "from", "to": "to" } }),
    ] {
        sandbox.write("proofmark.yaml", suite(json!([links, step])));
        run_harmlessly(&sandbox, "$PM run")
            .exits(1)
            .says("out of the work folder");
    }
    let own = json!([links, write("file", true), { "remove": "dir" }, { "move": { "from": "ahead", "to": "b" } }]);
    sandbox.write("proofmark.yaml", suite(own));
    run_harmlessly(&sandbox, "$PM run").exits(0);
}

#[test]
fn a_file_that_cannot_be_written_whole_stays_as_it_was() {
    let sandbox = made_by("mkdir small");
    let step = json!({ "run": ["seq", "20000"], "snapshot": "small/snapshot" });
    sandbox.write("proofmark.yaml", suite(json!([step])));
    sandbox.write("passes.yaml", suite(json!([{ "run": ["true"] }])));
    let script = r#"$PM run passes.yaml > /dev/null
        mount -t tmpfs -o size=64k none small
        files="small/snapshot small/page small/suite.schema.json small/proofmark.1"
        for file in $files; do echo old > $file; done
        cat /dev/zero > small/rest || true
        $PM report --out small/page && exit 9
        $PM schema suite --out small && exit 9
        $PM man --out small && exit 9
        $PM run --update-snapshots > /dev/null && exit 9
        cat $files; ls -A small | wc -l"#;
    sandbox.write("full.sh", script);
    let ran = run(&sandbox, "unshare -rm bash -e full.sh").exits(0);
    assert_eq!(ran.stdout, "old\nold\nold\nold\n5\n");
    assert_eq!(
        ran.stderr.matches("No space left").count(),
        5,
        "{}",
        ran.stderr
    );
}

#[test]
fn the_default_report_is_not_written_through_a_link() {
    let sandbox = made_by("echo mine > notes; ln -s notes proofmark-report.html");
    sandbox.write("proofmark.yaml", suite(json!([{ "run": ["true"] }])));
    run_harmlessly(&sandbox, "$PM run; $PM report")
        .exits(2)
        .says("is a link");
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode_and_the_link_to_it_and_a_stream_stays_one() {
    let sandbox =
        made_by("mkdir out; echo old > real; chmod 640 real; ln -s ../real out/policy.schema.json");
    sandbox.write("proofmark.yaml", suite(json!([{ "run": ["true"] }])));
    let script = "$PM schema policy --out out; test -L out/policy.schema.json; stat -c %a real; head -c 1 real
        $PM run > /dev/null; echo first > log; $PM report --format json --out /dev/stdout >> log; head -c 7 log";
    assert_eq!(run(&sandbox, script).exits(0).stdout, "640\n{first\n{");
}
