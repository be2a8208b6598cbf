//! Kinds of path, caches, and what another system lacks.

use super::{node, suite};
use crate::common::builds::{column, passed};

const NOT_SYMBOLS: &str = "- { value: '${{ work }}', assert: \"!result.value.contains('&')\" }";

#[test]
fn a_lane_runs_once_for_each_kind_of_path_and_keeps_its_name_with_one() {
    let sandbox = suite("paths: [spaces, unicode]", NOT_SYMBOLS);
    let lanes = |args: &[&str]| serde_json::Value::from(passed(sandbox.run(args)));
    let both = lanes(&["run"]);
    assert_eq!(column(&both, "lane"), ["default@spaces", "default@unicode"]);
    assert_eq!(column(&both, "paths"), ["spaces", "unicode"]);
    let one = lanes(&["run", "--paths", "unicode"]);
    assert_eq!(
        (column(&one, "lane"), column(&one, "paths")),
        (vec!["default"], vec!["unicode"])
    );
}

#[test]
fn a_policy_asks_for_kinds_of_path_and_failing_below_one_is_no_flake() {
    let sandbox = suite("name: demo", NOT_SYMBOLS);
    sandbox.run(&["run"]).exits(0);
    let audit = |paths: &str| {
        sandbox.write(
            "policy.yaml",
            format!("require: [{{ suite: demo, paths: {paths} }}]\nwithout_commit: true"),
        );
        sandbox.run(&["audit", "proofmark-runs", "--policy", "policy.yaml"])
    };
    audit("spaces").exits(0);
    audit("[spaces, unicode]").exits(1).says("unicode");
    sandbox.run(&["run", "--paths", "unicode"]).exits(0);
    audit("[spaces, unicode]").exits(0);
    sandbox.run(&["run", "--paths", "symbols"]).exits(1);
    let matrix = sandbox.run(&["matrix", "proofmark-runs"]).says("symbols");
    assert!(!matrix.text().contains("flaky"), "{}", matrix.text());
}

#[test]
fn a_named_cache_outlives_the_lane_and_its_tool_finds_it() {
    let sandbox = suite(
        "caches: [npm, mine]\nvars: { seen: false }",
        r#"
        - { file: "${{ caches.mine }}/mark", expect: { exists: "${{ vars.seen }}" } }
        - touch: "${{ caches.mine }}/mark"
        - { run: [npm, config, get, cache], assert: result.stdout.trim() == caches.npm }"#,
    );
    for seen in ["seen=false", "seen=true"] {
        let mut command = sandbox.command(&["run", "--set", seen]);
        command.env("PROOFMARK_CACHE", sandbox.dir().join("cache"));
        sandbox.finish(command.output().unwrap()).exits(0);
    }
    assert!(sandbox.dir().join("cache/named/mine/mark").exists());
    suite("caches: [../up]", NOT_SYMBOLS)
        .run(&["check"])
        .exits(2)
        .says("../up");
}

#[test]
fn what_windows_lacks_is_refused_there_with_the_reason() {
    let service = node("");
    for (top, step, words) in [
        (
            &*service,
            "signal: { service: s, name: TERM }",
            "no signal but KILL",
        ),
        (
            "",
            "run: { command: [a], interrupt: { log: b } }",
            "no signal but KILL",
        ),
        ("", "run: { command: [a], pty: true }", "pseudo-terminal"),
        ("", "http: { url: 'http://a', unix: b }", "Unix socket"),
        (
            "connections: { c: { unix: a } }",
            "receive: { from: c }",
            "Unix socket",
        ),
        (
            "services: { s: { command: [a], pid: { file: b } } }",
            "log: s",
            "daemonises",
        ),
    ] {
        let sandbox = suite(top, &format!("- {step}\n  {NOT_SYMBOLS}"));
        sandbox.run(&["check", "--os", "linux"]).exits(0);
        sandbox
            .run(&["check", "--os", "windows"])
            .exits(2)
            .says(words);
    }
    suite(
        &service,
        "- signal: { service: s, name: KILL }\n  - wait: s",
    )
    .run(&["check", "--os", "windows"])
    .exits(0);
}
