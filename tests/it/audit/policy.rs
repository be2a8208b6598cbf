//! The keys of a policy that tests/transcripts/policy.txt cannot show, both met and not met.

use super::*;
use serde_json::json;

/// Audits `proofmark-runs` against one rule for the suite `demo`. `matrix` must agree.
fn gate(sandbox: &Sandbox, keys: &str) -> Ran {
    sandbox.write(
        "policy.yaml",
        format!("require: [{{ suite: demo, {keys} }}]\nwithout_commit: true"),
    );
    let ran = proofmark(sandbox, "audit proofmark-runs --policy policy.yaml");
    assert_eq!(
        proofmark(sandbox, "matrix --policy policy.yaml").code,
        ran.code,
        "{keys}"
    );
    ran
}

pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let crlf = format!("\u{feff}{}", text.replace('\n', " \r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| crlf.encode_utf16().flat_map(unit).collect();
    vec![
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        crlf.clone().into_bytes(),
    ]
}

#[test]
fn only_the_platform_of_the_run_is_observed() {
    let sandbox = project();
    proofmark(&sandbox, "run --lane small").exits(0);
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    gate(
        &sandbox,
        &format!("lanes: small, os: {os}, arch: [{arch}], tools: {{ tool: '>=0.1' }}"),
    )
    .exits(0);
    gate(&sandbox, "lanes: small, os: [linux, macos, windows]")
        .exits(1)
        .says("2 missing");
}

#[test]
fn evidence_from_wine_audits_but_is_not_windows() {
    let sandbox = project();
    // The plan differs by system, so an audit must plan for the system of the run.
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "  - name: answers",
        &format!(
            "  - name: answers\n    if: os == 'windows' || os == '{}'",
            std::env::consts::OS
        ),
    );
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    restate(&lane, "/platform/os", json!("wine"));
    gate(&sandbox, "lanes: small, os: wine").exits(0);
    gate(&sandbox, "lanes: small, os: windows")
        .exits(1)
        .says("it ran on wine");
    restate(&lane, "/platform/os", json!("windows"));
    gate(&sandbox, "lanes: small, os: windows").exits(0);
    restate(&lane, "/platform/os", json!("freebsd"));
    audit(&sandbox, &lane)
        .exits(1)
        .says("does not follow the plan");
}

#[test]
fn a_suite_weakened_by_an_edit_or_a_var_is_refused() {
    let sandbox = project();
    let digest = proofmark(&sandbox, "run --set note=hello")
        .exits(0)
        .evidence()["suite"]["sha256"]
        .clone();
    gate(&sandbox, "").exits(0);
    gate(&sandbox, &format!("sha256: {digest}"))
        .exits(1)
        .says("its var `note` was set");
    gate(&sandbox, "free_vars: [word]")
        .exits(1)
        .says("its var `note` was set");
    gate(
        &sandbox,
        &format!("sha256: {digest}, vars: {{ note: hello, stand_in: false }}"),
    )
    .exits(0);
    gate(&sandbox, "vars: { note: bye }")
        .exits(1)
        .says("its var `note` is \"hello\"");
    gate(&sandbox, "vars: { nope: 1 }")
        .exits(1)
        .says("no var `nope`");
    let pinned = format!("sha256: [{digest}], free_vars: [note]");
    gate(&sandbox, &pinned).exits(0);

    fs::remove_dir_all(sandbox.dir().join("proofmark-runs")).unwrap();
    replace(
        &sandbox.dir().join("lib/steps.yaml"),
        "${{ vars.word }}",
        "sound",
    );
    proofmark(&sandbox, "run").exits(0);
    gate(&sandbox, &pinned)
        .exits(1)
        .says("which the policy does not list");
}

#[test]
fn verdicts_on_redacted_data_are_counted_and_bounded() {
    let sandbox = Sandbox::with_suite(
        "name: demo\nsecrets: [TOKEN]\nscenarios:\n  - name: s\n    steps:\n      - write: { path: t, text: '${{ secrets.TOKEN }}' }\n      - { file: t, assert: size(result.text) == 11 }\n",
    );
    sandbox
        .finish(
            sandbox
                .command(&["run"])
                .env("TOKEN", "hunter2-xyz")
                .output()
                .unwrap(),
        )
        .exits(0);
    let ran = proofmark(&sandbox, "audit proofmark-runs --json").exits(0);
    assert_eq!(json(&ran)["unverifiable"], 1);
    gate(&sandbox, "")
        .exits(1)
        .says("1 of its verdicts rest on redacted data");
    gate(&sandbox, "unverifiable: 1")
        .exits(0)
        .says("cannot be judged again: 1");
}

#[test]
fn old_evidence_is_stale() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    sandbox.write(
        "policy.yaml",
        "max_age: 30d\nwithout_commit: true\nrequire: [{ suite: demo, lanes: small }]",
    );
    let day = std::time::Duration::from_secs(86_400);
    let now = std::time::SystemTime::now();
    for (started, code, words) in [
        (now - day * 29, 0, "1 passed"),
        (now - day * 31, 1, "1 stale"),
        (now + day, 1, "not in the past"),
    ] {
        restate(
            &lane,
            "/started",
            humantime::format_rfc3339_millis(started).to_string().into(),
        );
        proofmark(&sandbox, "audit proofmark-runs --policy policy.yaml")
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_policy_means_the_same_however_it_was_saved() {
    let sandbox = project();
    proofmark(&sandbox, "run --lane small").exits(0);
    let yaml =
        "# Règles\nwithout_commit: true\nrequire:\n  - suite: demo\n    lanes: [small, 3.10, no]\n";
    let as_json = r#"{"without_commit": true, "require": [{"suite": "demo", "lanes": ["small", "3.10", "no"]}]}"#;
    for bytes in [yaml, as_json].into_iter().flat_map(as_people_save) {
        sandbox.write("policy", bytes);
        let matrix = json(&proofmark(&sandbox, "matrix --policy policy --json").exits(1));
        let cells = matrix["commits"][0]["lanes"].as_array().unwrap().iter();
        let cells: Vec<Value> = cells
            .map(|cell| json!([cell["lane"], cell["status"]]))
            .collect();
        assert_eq!(
            json!(cells),
            json!([["3.10", "missing"], ["no", "missing"], ["small", "passed"]])
        );
    }
}

#[test]
fn our_own_policy_asks_for_lanes_that_the_built_in_suites_have() {
    let sandbox = project();
    let matrix = json(
        &sandbox
            .run(&[
                "matrix",
                "lib",
                "--json",
                "--policy",
                &repo(".github/release-policy.yaml"),
            ])
            .exits(1),
    );
    let cells = matrix["commits"][0]["lanes"].as_array().unwrap();
    assert_eq!(cells.len(), 24);
    let listed = json(&proofmark(&sandbox, "list --json"));
    for cell in cells {
        let suite = listed["suites"]
            .as_array()
            .unwrap()
            .iter()
            .find(|suite| suite["name"] == cell["suite"])
            .unwrap();
        assert!(
            suite["lanes"].as_array().unwrap().contains(&cell["lane"]),
            "{cell}"
        );
    }
}
