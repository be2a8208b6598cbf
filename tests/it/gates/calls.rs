//! `proofmark call`.

use super::{on, printed, read, server};
use crate::common::{Sandbox, files_below};
use serde_json::json;

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_call_prints_the_reply_under_the_usual_rules_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let call =
        |words: &[&str], changes| on(&sandbox, &[&["call"], words].concat(), &server(changes));
    let found = call(&["search", "q=${{ 1 }} é", "--json"], "").exits(0);
    assert_eq!(printed(&found)["data"]["hits"], json!(["${{ 1 }} é"]));
    call(&["stamp"], "").exits(0).says("stamped");
    call(&["--resource", "doc://a", "--env", "GREETING=a=b"], "")
        .exits(0)
        .says("a=b");
    call(&["--prompt", "review", "of=7"], "")
        .exits(0)
        .says("review 7");
    call(&["search", "q=7"], "")
        .exits(1)
        .says("bad arguments")
        .says("--fails");
    call(&["search", "q=7", "--fails"], "").exits(0);
    call(
        &["search", "--args", r#"{"q": "", "limit": 9}"#],
        "bad-output",
    )
    .exits(1)
    .says("output-schema");
    call(&["search", "q="], "dies").exits(1).says("status 7");
    call(&["search", "node"], "")
        .exits(2)
        .says("comes after `--`");
    sandbox
        .run(&["call", "search"])
        .exits(2)
        .says("proofmark init");
    assert!(files_below(sandbox.dir().parent().unwrap()).is_empty());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_saved_call_holds_what_is_steady_and_keeps_the_file_as_it_was_saved() {
    let sandbox = Sandbox::new();
    on(&sandbox, &["init"], &server("")).exits(0);
    let first =
        format!("\u{feff}# mine\n{}", read(&sandbox, "proofmark.yaml")).replace('\n', "\r\n");
    sandbox.write("proofmark.yaml", &first);
    for words in [
        &["search", "q=a {nonce}", "--save", "finds"][..],
        &["search", "q=7", "--fails", "--save", "finds"],
        &["stamp", "--save", "stamps"],
        &["--resource", "doc://a", "--save", "others"],
        &["--prompt", "review", "of=it", "--save", "others"],
    ] {
        sandbox
            .run(&[&["call"], words].concat())
            .exits(0)
            .says("added to");
    }
    let text = read(&sandbox, "proofmark.yaml");
    let added = text.strip_prefix(&first).unwrap();
    assert!(
        added.contains("expect: { data: { hits: [\"a ${{ nonce }}\"] } }\r\n"),
        "{added}"
    );
    assert!(added.contains(r"^stamped \\(.*\\) at .*$"), "{added}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    let ran = sandbox.run(&["run"]).exits(0);
    assert_eq!(ran.evidence()["scenarios"].as_array().unwrap().len(), 4);
    assert!(!ran.text().contains("never called"));

    sandbox
        .run(&["call", "search", "q=7", "--save", "finds"])
        .exits(1);
    assert_eq!(read(&sandbox, "proofmark.yaml"), text);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_run_names_the_tools_that_nothing_called_and_an_audit_a_missing_subject() {
    let steps = json!([{ "mcp": { "service": "s", "tool": "stamp" } }]);
    let sandbox = Sandbox::with_suite(&super::suite(steps).to_string());
    sandbox
        .run(&["run"])
        .exits(0)
        .says("1 advertised but never called: search");
    sandbox
        .run(&["audit", "proofmark-runs"])
        .exits(0)
        .says("names no `subject`");
    // A suite in JSON stays JSON.
    sandbox
        .run(&["call", "search", "q=a", "--save", "checks"])
        .exits(0);
    serde_json::from_str::<serde_json::Value>(&read(&sandbox, "proofmark.yaml")).unwrap();
    assert!(
        !sandbox
            .run(&["run"])
            .exits(0)
            .text()
            .contains("never called")
    );
}
