//! The built-in `reload` suite, on real JVMs.

use crate::common::builds::{only_a_jdk, run_in};
use crate::common::reference::built;
use crate::common::{Ran, Sandbox, read_json};
use proofmark_format::journal::sha256_file;
use serde_json::{Value, json};
use std::fs;

const SCENARIOS: [&str; 29] = [
    "discovery",
    "successful-reload",
    "mixed-batch",
    "failed-build-hold",
    "competing-owner",
    "recovery",
    "pause-resume",
    "stale-receipt",
    "unavailable-target",
    "malformed-input",
    "many-classes",
    "state-in-the-class",
    "kinds-of-edit",
    "failed-reloads",
    "near-misses",
    "gate-tour",
    "commands",
    "launch-options",
    "authentication",
    "mcp-targets",
    "mcp-arguments",
    "mcp-json-rpc",
    "mcp-odd-replies",
    "scan-receipts",
    "await-reload",
    "resources-and-prompt",
    "server-killed",
    "event-stream",
    "jvm-killed",
];

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| &row[key])
        .collect()
}

/// What stands at `pointer` in the result of each step whose name starts with `label`.
fn seen<'a>(evidence: &'a Value, label: &str, pointer: &str) -> Vec<&'a Value> {
    let steps = evidence["results"].as_array().unwrap().iter();
    steps
        .filter(|step| {
            step["label"]
                .as_str()
                .is_some_and(|it| it.starts_with(label))
        })
        .map(|step| step["result"].pointer(pointer).unwrap())
        .collect()
}

/// The lane met these statuses, so the reference did act as the release that it was given.
fn met_statuses(evidence: &Value, expected: &[(&str, &[&str])]) {
    for (label, statuses) in expected {
        assert_eq!(seen(evidence, label, "/data/status"), *statuses, "{label}");
    }
    let actions = seen(evidence, "changes collect by path", "/data/pendingActions");
    assert_eq!(actions, [1]);
}

fn reload(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let ran = sandbox.run(&[&["run", "reload"], args].concat());
    #[cfg(target_os = "linux")]
    assert_eq!(sandbox.survivors(), [""; 0]);
    ran
}

/// One lane on these two of the built jars, given by relative paths as a user would give them.
fn with_jars(sandbox: &Sandbox, [agent, mcp]: [&str; 2], args: &[&str]) -> Ran {
    sandbox.write("my agent.jar", fs::read(built().join(agent)).unwrap());
    sandbox.write("my mcp.jar", fs::read(built().join(mcp)).unwrap());
    let given = [
        "--lane",
        "2025-06-18",
        "--set",
        "agent=my agent.jar",
        "--set",
        "mcp=my mcp.jar",
    ];
    reload(sandbox, &[&given, args].concat())
}

const PAIR: [&str; 2] = ["agent.jar", "mcp.jar"];

/// Of the pair as the tests build it, without Proofmark.
fn digests() -> [Value; 2] {
    PAIR.map(|jar| json!(sha256_file(&built().join(jar)).unwrap()))
}

/// The README's first command.
#[test]
fn with_only_a_jdk_both_lanes_pass_on_the_reference_and_the_build_lanes_are_skipped() {
    let sandbox = Sandbox::new();
    let ran = run_in(&sandbox, &["reload", "build-safety"], only_a_jdk)
        .exits(0)
        .says("the subject was the reference")
        .says("install Maven")
        .says("install Gradle");
    let lanes = &ran.summary()["lanes"];
    assert_eq!(
        column(lanes, "lane"),
        ["2025-06-18", "2024-11-05", "maven", "gradle"]
    );
    assert_eq!(
        column(lanes, "status"),
        ["passed", "passed", "skipped", "skipped"]
    );
    for lane in [ran.lane(0), ran.lane(1)] {
        let evidence = read_json(&lane.join("evidence.json"));
        assert_eq!(column(&evidence["scenarios"], "name"), SCENARIOS);
        assert_eq!(column(&evidence["subject"], "reference"), [true, true]);
        assert_eq!(
            column(&evidence["subject"], "sha256"),
            digests().each_ref(),
            "the jars are not reproducible"
        );

        let metrics = &read_json(&lane.join("evaluation.json"))["metrics"];
        assert_eq!(
            metrics["tool_calls"].as_object().unwrap().len(),
            12,
            "{metrics}"
        );
        assert_eq!(
            metrics["false_completions"],
            json!({"count": 0, "claims": 76, "rate": 0.0})
        );
        assert_eq!(metrics["restarts"]["count"], 0);
        assert!(
            metrics["restarts"]["observations"].as_u64().unwrap() > 20,
            "{metrics}"
        );
    }
}

#[test]
fn given_jars_pass_as_an_old_release_over_protocol_2_and_get_only_the_witness_that_needs_no_help() {
    let sandbox = Sandbox::new();
    let vars = [
        "protocol=2",
        "release=1.7.2",
        "fault=times-only",
        "watcher=polls",
    ];
    let mut args = vars.map(|var| ["--set", var]).concat();
    args.push("--witnesses");
    let evidence = with_jars(&sandbox, PAIR, &args).exits(0).evidence();
    met_statuses(
        &evidence,
        &[
            ("the receipt of shape.Outer$Default", &["unverified"]),
            (
                "the receipt of shape.Plain is applied or mismatch",
                &["mismatch"],
            ),
            ("corrupt bytes are not applied", &["not_observed"; 3]),
            ("the receipt of shape.Twice", &["unverified"]),
            ("a reload that fails is refused", &["restart_required"]),
            ("a wait for corrupt bytes", &["unavailable"]),
        ],
    );
    assert_eq!(column(&evidence["subject"], "sha256"), digests().each_ref());
    assert_eq!(column(&evidence["subject"], "reference"), [false, false]);
    assert_eq!(column(&evidence["witnesses"], "name"), ["no-hold"]);
    assert_eq!(
        column(&evidence["witnesses"], "caught_by"),
        ["failed-build-hold"]
    );
    let protocols = column(&evidence["results"], "result")
        .into_iter()
        .filter_map(|result| result["greeting"]["version"].as_u64());
    assert_eq!(protocols.min(), Some(2));

    // No receipt could be of other bytes, and no answer to another request, without a failure.
    let strength = sandbox.run(&["strength", "--json"]).exits(0).text();
    let strength: Value = serde_json::from_str(&strength).unwrap();
    assert!(strength["caught"].as_u64().unwrap() > 5000);
    for survivor in strength["survivors"].as_array().unwrap() {
        let is_of = |path: &str| survivor["path"] == path && survivor["change"] == "altered";
        let of_receipt = is_of("data.className") || is_of("data.expectedSha256");
        assert!(!of_receipt && !is_of("json.id"), "{survivor}");
    }
}

#[test]
fn a_receipt_without_a_reload_is_a_false_completion() {
    let sandbox = Sandbox::new();
    let ran = with_jars(
        &sandbox,
        PAIR,
        &["--set", "fault=applied-without-redefining"],
    );
    let evaluation = ran.exits(1).has_no_evidence().evaluation();
    let mut statuses = ["not_run"; SCENARIOS.len()];
    statuses[..2].copy_from_slice(&["passed", "failed"]);
    assert_eq!(column(&evaluation["scenarios"], "status"), statuses);
    assert_eq!(
        evaluation["metrics"]["false_completions"],
        json!({"count": 1, "claims": 1, "rate": 1.0})
    );
}

#[test]
fn an_old_agent_is_refused_by_capability() {
    with_jars(&Sandbox::new(), PAIR, &["--set", "fault=too-old"])
        .exits(1)
        .says("lack the DOCTOR capability")
        .says("1.3.0-reference");
}

#[test]
fn a_misspelt_fault_or_release_is_not_a_pass() {
    with_jars(&Sandbox::new(), PAIR, &["--set", "fault=hold-ignord"])
        .exits(1)
        .says("no fault named \"hold-ignord\"");
    with_jars(&Sandbox::new(), PAIR, &["--set", "release=1.7"])
        .exits(1)
        .says("\"1.7\" is no release");
}

#[test]
fn a_missing_jar_is_named() {
    let sandbox = Sandbox::new();
    reload(&sandbox, &["--set", "agent=no such agent.jar"])
        .exits(3)
        .says("no such agent.jar")
        .has_no_evidence();
}

#[test]
fn a_jar_of_the_wrong_kind_gets_the_complaint_of_the_jvm() {
    let sandbox = Sandbox::new();
    with_jars(&sandbox, ["mcp.jar"; 2], &[])
        .exits(1)
        .says("Premain-Class")
        .has_no_evidence();
    with_jars(&sandbox, ["agent.jar"; 2], &[])
        .exits(1)
        .says("no main manifest attribute")
        .has_no_evidence();
}

#[test]
fn without_a_jdk_it_cannot_run() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["run", "reload"]);
    let output = command
        .env_remove("JAVA_HOME")
        .env("PATH", sandbox.dir())
        .output()
        .unwrap();
    sandbox
        .finish(output)
        .exits(3)
        .says("JDK")
        .has_no_evidence();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_official_sdk_agrees_and_the_newest_release_passes() {
    let sdk = format!(
        "sdk={}",
        std::env::var("MCP_SDK").expect("MCP_SDK is not set: run scripts/test")
    );
    let sandbox = Sandbox::new();
    let args = ["--lane", "sdk", "--set", &sdk, "--set", "release=1.11.0"];
    let evidence = reload(&sandbox, &args).exits(0).evidence();
    assert_eq!(column(&evidence["scenarios"], "name"), SCENARIOS);
    met_statuses(
        &evidence,
        &[
            ("the receipt of shape.Outer$Default", &["applied"]),
            (
                "corrupt bytes are not applied",
                &["not_observed", "mismatch", "mismatch"],
            ),
            ("the receipt of shape.Twice", &["failed"]),
            (
                "beside a port, a port file that is missing",
                &["unavailable"],
            ),
            ("a wait for corrupt bytes", &["timeout"]),
        ],
    );
}

#[test]
#[ignore = "takes a minute: scripts/test"]
fn every_witness_is_caught_and_every_scenario_has_one() {
    let sandbox = Sandbox::new();
    // More at once than there are cores, since they spend their time waiting.
    let args = ["--lane", "2025-06-18", "--witnesses", "--jobs", "5"];
    let evidence = reload(&sandbox, &args).exits(0).evidence();
    let caught_by = column(&evidence["witnesses"], "caught_by");
    assert_eq!(caught_by.len(), 59);
    for scenario in SCENARIOS {
        assert!(
            caught_by.contains(&&json!(scenario)),
            "no witness for {scenario}"
        );
    }
}
