//! `compare` with `masks_from`, and what it says of a link.
#![cfg(unix)]

use crate::common::builds::{result, run_in};
use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};

/// Each build takes its folder, the time that it writes, and its source.
const BUILDS: &str = r#"
build() {
    mkdir $1; echo fixed > $1/same; ln -s page $1/link
    printf 'built %s\nby us\n' "$2" > $1/dated
    printf 'built %s\n%s\n' "$2" $3 > $1/page
    echo "$1 $2" | cksum | cut -d' ' -f1 > $1/sum
    tar -czf $1/all.tgz -C $1 dated
}
build one   '2031-12-31 23:59:01' old
build two   '2031-12-31 23:59:02' old
build clean '2031-12-31 23:59:58' edited
build stale '2032-01-01 00:00:07' old
"#;

fn compare(sandbox: &Sandbox, paths: Value, expect: Option<Value>) -> Ran {
    let request = json!({ "expected": "clean", "actual": "stale", "paths": paths, "masks_from": ["one", "two"] });
    let mut step = json!({ "id": "it", "compare": request });
    if let Some(expect) = expect {
        step["expect"] = expect;
    }
    let suite = json!({ "scenarios": [{ "name": "s", "steps": [{ "run": ["sh", "-ec", BUILDS] }, step] }] });
    sandbox.write("proofmark.yaml", suite.to_string());
    run_in(sandbox, &[], |_| {})
}

#[test]
fn each_file_is_the_same_or_masked_or_changed_or_not_compared() {
    let sandbox = Sandbox::new();
    let ran = compare(&sandbox, json!(["."]), Some(json!({ "same": false })));
    let evidence = ran.exits(0).evidence();
    let found = result(&evidence, "it");
    assert_eq!(found["masked"], json!(["all.tgz", "dated"]));
    assert_eq!(found["changed"], json!(["page"]));
    assert_eq!(found["not_compared"], json!(["sum"]));
}

#[test]
fn only_what_is_masked_passes() {
    let sandbox = Sandbox::new();
    compare(&sandbox, json!(["dated", "same"]), None).exits(0);
    compare(&sandbox, json!(["dated", "sum"]), None)
        .exits(1)
        .says("sum was not compared");
    compare(&sandbox, json!(["link"]), None)
        .exits(1)
        .says("link leads to page, which differs from line 2");
}
