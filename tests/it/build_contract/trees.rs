//! The `mirror` and `compare` actions, and the keys that `build-contract` builds on.

use super::project;
use crate::common::builds::{result, run_in, write};
use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};
use std::os::unix::fs::symlink;

fn run(sandbox: &Sandbox, steps: Value) -> Ran {
    let suite = json!({ "secrets": ["KEY"], "scenarios": [{ "name": "s", "steps": steps }] });
    sandbox.write("proofmark.yaml", suite.to_string());
    run_in(sandbox, &[], |command| {
        command.env("KEY", "the-made-up-key-of-this-test");
    })
}

fn save(path: &str, text: &str) -> Value {
    json!({ "write": { "path": path, "text": text } })
}

#[test]
fn a_mirror_is_equal_whatever_was_there_and_compare_names_each_difference() {
    let compare = json!({ "expected": "a", "actual": "b", "times": true });
    let steps = json!([
        save("a/same", "1"), save("a/edited", "1"), save("a/lost", "1"), save("a/kind/x", "1"), save("a/mode", "1"),
        { "mirror": { "from": "a", "to": "b" } },
        save("b/edited", "2"), { "remove": "b/lost" }, { "remove": "b/kind" }, save("b/kind", "1"), save("b/new/x", "1"),
        { "run": ["chmod", "+x", "b/mode"] },
        { "id": "apart", "compare": compare, "expect": { "same": false } },
        { "mirror": { "from": "a", "to": "b", "paths": ["kind/x", "new"] } },
        { "compare": compare, "expect": { "added": [], "removed": ["lost"] } },
        { "mirror": { "from": "a", "to": "b" } },
        { "compare": compare },
    ]);
    let sandbox = Sandbox::new();
    let evidence = run(&sandbox, steps).exits(0).evidence();
    let apart = result(&evidence, "apart");
    assert_eq!(apart["added"], json!(["kind", "new/x"]));
    assert_eq!(apart["removed"], json!(["kind/x", "lost"]));
    assert_eq!(apart["changed"], json!(["edited", "mode"]));
}

#[test]
fn compare_fails_on_a_difference_and_on_nothing_and_shows_no_part_of_a_secret() {
    let long = |end| format!("${{{{ secrets.KEY }}}}{}{end}", "-".repeat(15));
    let compare = |paths| json!({ "compare": { "expected": "a", "actual": "b", "paths": paths }, "hint": "saw ${{ result.files }}" });
    let steps = |last| json!([save("a/x", &long(1)), save("b/x", &long(2)), last]);
    let sandbox = Sandbox::new();
    let ran = run(&sandbox, steps(compare(["x"])))
        .exits(1)
        .says("x differs from line 1")
        .says("saw 1");
    assert!(!ran.text().contains("of-this-test"), "{}", ran.text());
    run(&sandbox, steps(compare(["y"])))
        .exits(1)
        .says("neither folder has a file");
    run(
        &sandbox,
        steps(json!({ "compare": { "expected": "a", "actual": "./a" } })),
    )
    .says("one folder")
    .has_no_evidence();
}

#[test]
fn a_mirror_removes_nothing_outside_the_work_folder() {
    let sandbox = project(&[("mine/file", "mine")]);
    let mine = sandbox.dir().join("mine");
    for (request, words) in [
        (json!({ "from": "a", "to": mine }), "must be below `work`"),
        (
            json!({ "from": "a", "to": "b/link" }),
            "must be below `work`",
        ),
        (
            json!({ "from": "a", "to": "b", "paths": ["link/file"] }),
            "leads out of it",
        ),
        (
            json!({ "from": "a", "to": "b", "paths": ["../x"] }),
            "no `..`",
        ),
        (json!({ "from": "a", "to": "a/b" }), "inside the other"),
        (json!({ "from": "nowhere", "to": "b" }), "no such folder"),
    ] {
        let steps = json!([save("a/x", ""), save("b/x", ""), { "run": ["ln", "-s", mine, "b/link"] }, { "mirror": request }]);
        run(&sandbox, steps).says(words).has_no_evidence();
        assert!(mine.join("file").exists());
    }
}

#[test]
fn the_sources_of_a_project_are_what_git_would_keep_and_no_link_leads_back() {
    let sandbox = project(&[
        ("p/.gitignore", "\u{feff}*.o\r\ndist/\r\nnode_modules/\r\n"),
        ("p/.git/HEAD", ""),
        ("p/a.o", ""),
        ("p/out/x", ""),
        ("p/src/.gitignore", "!kept.o\n"),
        ("p/src/kept.o", "own"),
        ("p/node_modules/m/dist/x", ""),
    ]);
    let dir = sandbox.dir();
    write(dir.join("outside/file"), "own");
    for (text, link) in [
        (dir.join("p/src"), "p/absolute"),
        ("../outside".into(), "p/out-of-it"),
        (dir.join("p/src/kept.o"), "outside/back"),
        (dir.join("outside/not yet"), "p/to-nothing"),
    ] {
        symlink(text, dir.join(link)).unwrap();
    }
    let sources = json!({ "except": ["out"], "keep": ["node_modules/"] });
    let steps = json!([
        { "mirror": { "from": dir.join("p"), "to": "copy", "sources": sources } },
        save("copy/absolute/kept.o", "1"), save("copy/out-of-it/file", "2"), save("copy/out-of-it/back", "3"),
        save("copy/to-nothing", "4"),
        { "file": "copy/src/kept.o", "expect": { "text": "3" } },
        { "tree": "copy", "assert": "keys(result.files) == ['.gitignore', 'absolute', 'node_modules/m/dist/x', \
            'out-of-it/back', 'out-of-it/file', 'out-of-it/not yet', 'src/.gitignore', 'src/kept.o', 'to-nothing']" },
    ]);
    run(&sandbox, steps).exits(0);
    for file in ["p/src/kept.o", "outside/file"] {
        assert_eq!(std::fs::read_to_string(dir.join(file)).unwrap(), "own");
    }
    assert!(!dir.join("outside/not yet").exists());
}

#[test]
fn a_command_that_is_left_out_does_not_pass_for_one_that_ran() {
    let (sandbox, left_out) = (
        Sandbox::new(),
        json!({ "command": ["true"], "when": false }),
    );
    run(&sandbox, json!([{ "run": left_out }]))
        .exits(1)
        .says("exit");
    run(
        &sandbox,
        json!([{ "run": left_out, "assert": "!result.ran || result.exit == 1" }]),
    )
    .exits(0);
}

#[test]
fn a_file_that_is_written_after_a_touch_is_later_than_its_after() {
    let steps = json!([
        { "touch": { "path": "mark", "time": "+300ms" } },
        { "id": "mark", "file": "mark" },
        { "touch": { "path": "now", "after": "${{ steps.mark.modified_ms }}" } },
        save("next", ""),
        { "file": "next", "assert": "result.modified_ms > steps.mark.modified_ms" },
    ]);
    run(&Sandbox::new(), steps).exits(0);
}

#[test]
fn a_path_that_cannot_be_read_in_either_folder_is_not_the_same() {
    let compare =
        |path| json!({ "compare": { "expected": "a", "actual": "b", "paths": ["x", path] } });
    let steps = |last| {
        let circle = |link| json!({ "run": ["ln", "-s", "circle", link] });
        json!([
            save("a/x", "1"),
            save("b/x", "1"),
            circle("a/circle"),
            circle("b/circle"),
            last
        ])
    };
    let sandbox = Sandbox::new();
    run(&sandbox, steps(compare("absent"))).exits(0);
    run(&sandbox, steps(compare("x/below-a-file"))).exits(0);
    run(&sandbox, steps(compare("circle/y")))
        .exits(3)
        .says("cannot read");
}
