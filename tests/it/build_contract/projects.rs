//! From `init --build` to evidence, on the two-module projects and their real tools.

use super::{findings, with_status};
use crate::common::builds::{column, run_in};
use crate::common::{Sandbox, files_below, repo};
use serde_json::Value;

/// `edit` is the file that holds the value "one". `known` are the scenarios or findings that must fail.
fn accept(name: &str, edit: &str, more: &[&str], known: &[&str]) -> Value {
    let (sandbox, root) = (Sandbox::new(), repo(&format!("projects/{name}")));
    for file in files_below(root.as_ref()) {
        let below = file.strip_prefix(&root).unwrap().to_str().unwrap();
        sandbox.write(below, std::fs::read(&file).unwrap());
    }
    sandbox
        .run(&["init", "--build"])
        .exits(0)
        .says("next: proofmark run");
    let edits = format!("edits=[{{path: {edit}, replace: one, with: two}}]");
    let args = [&["--set", &edits], more].concat();
    let ran = run_in(&sandbox, &args, |_| {}).exits(0);
    let evidence = ran.evidence();
    let waived = with_status(&evidence, "waived");
    let named = findings(&evidence, "waived").join(" ") + &waived.join(" ");
    assert_eq!(named, known.join(" "), "{}", ran.text());
    let all = column(&evidence["scenarios"], "name");
    assert_eq!(
        with_status(&evidence, "passed").len() + waived.len(),
        all.len(),
        "{}",
        ran.text()
    );
    let cleared = evidence["explorations"][0]["cleared"].as_array().unwrap();
    assert!(
        cleared.contains(&format!("spoil:{edit}").into()),
        "{cleared:?}"
    );
    evidence["tools"].clone()
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn cargo() {
    assert!(accept("cargo", "alpha/src/lib.rs", &[], &[])["rustc"]["version"].is_string());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn go_touches_a_program_that_is_up_to_date() {
    let tools = accept("go", "alpha/alpha.go", &[], &["nothing-to-do"]);
    assert_eq!(tools["go"]["version"], "1.26.3");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn cmake_with_ninja() {
    let tools = accept("cmake", "alpha/alpha.c", &[], &[]);
    assert!(tools["cmake"]["version"].is_string() && tools["ninja"]["version"].is_string());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn make_needs_no_jdk() {
    let tools = accept("make", "alpha/alpha.c", &["--set", "kill=true"], &[]);
    assert_eq!(Vec::from_iter(tools.as_object().unwrap().keys()), ["make"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn tsc_leaves_the_output_of_a_removed_source() {
    let known = "remove:beta/src/extra.ts";
    let record = "delete:alpha/dist";
    let waive =
        format!("waive={{{known}: tsc leaves its output, {record}: its record is elsewhere}}");
    let more = [
        "--set",
        &waive,
        "--set",
        "inputs=alpha/src/value.ts beta/src/extra.ts",
    ];
    accept("tsc", "alpha/src/value.ts", &more, &[record, known]);
}
