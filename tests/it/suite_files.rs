//! Suite files as people really write and save them: the same result, or the cause and the fix.

use crate::common::Sandbox;
use serde_json::json;

const SUITE: &str = r#"# Café
name: saved
vars: { version: 3.10, answer: no, switch: on, day: 2026-01-02, code: 007, word: "déjà vu" }
data: { rows: rows.json }
scenarios:
  - name: spelling
    steps:
      - write: &file { path: 3.10, text: 1.50 }
      - write: { <<: *file, path: other }
      - { file: "3.10", expect: { text: "1.50" } }
      - { file: other, expect: { text: "1.50" } }
      - value: ["${{ vars }}", "${{ data.rows }}"]
        expect:
          value:
            - { version: "3.10", answer: "no", switch: "on", day: "2026-01-02", code: "007", word: déjà vu }
            - [{ é: 1.5 }]
"#;
const ROWS: &str = "[\n\t{\"é\": 1.50}\n]\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

#[test]
fn however_it_is_saved_a_suite_passes_with_the_same_digest() {
    let savers: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    let digests = savers.map(|save| {
        let sandbox = Sandbox::new();
        sandbox.write("proofmark.yaml", save(SUITE));
        sandbox.write("rows.json", save(ROWS));
        sandbox.run(&["run"]).exits(0).evidence()["suite"]["sha256"].take()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]));
}

#[test]
fn blanks_markers_and_json_change_nothing() {
    let sandbox = Sandbox::with_suite(&format!("---\n{}...\n", SUITE.replace('\n', "  \n\n")));
    sandbox.write("rows.json", ROWS);
    sandbox.run(&["run"]).exits(0);
    let suite = json!({ "scenarios": [{ "name": "é", "steps": [{ "file": "f", "expect": { "exists": false } }] }] });
    sandbox.write(
        "Suite.JSON",
        serde_json::to_string_pretty(&suite)
            .unwrap()
            .replace("  ", "\t"),
    );
    assert_eq!(
        sandbox.run(&["run", "Suite.JSON"]).exits(0).evidence()["scenarios"][0]["name"],
        "é"
    );
}

#[test]
fn json_escapes_of_an_emoji_are_the_emoji() {
    let value = proofmark_core::suite::yaml::to_value("x", r#"["\ud83d\uDE00", "\\ud83d\\ude00"]"#);
    assert_eq!(value.unwrap(), json!(["😀", r"\ud83d\ude00"]));
}

#[track_caller]
fn refused(suite: impl AsRef<[u8]>, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("proofmark.yaml", suite);
    let ran = words
        .iter()
        .fold(sandbox.run(&["run"]).exits(2), |ran, words| ran.says(words));
    assert!(
        !sandbox.dir().join("proofmark-runs").exists(),
        "{}",
        ran.text()
    );
}

fn step(step: &str) -> String {
    format!("scenarios:\n  - name: s\n    steps:\n      - {step}\n")
}

#[test]
fn a_line_in_another_encoding_is_named() {
    refused(b"name: caf\xe9\n", &["line 1 is not UTF-8"]);
}

#[test]
fn utf_16_needs_its_byte_order_mark() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        for text in [&*step("run: [x]"), SUITE] {
            refused(
                &utf16(text, unit)[2..],
                &["UTF-16 without a byte order mark"],
            );
        }
    }
}

#[test]
fn a_secret_in_a_file_of_the_suite_is_hidden_in_utf_16_with_or_without_its_mark() {
    let (declared, undeclared) = ("tülip-7Qx2-harbour", "maple-9Zk4-lantern");
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        for mark in [0, 2] {
            let look = step("{ file: f, expect: { exists: false } }");
            let sandbox = Sandbox::with_suite(&format!("secrets: [KEY]\nfiles: [data]\n{look}"));
            let texts = [
                format!("it is {declared}"),
                format!("API_TOKEN={undeclared}"),
            ];
            for (name, text) in ["data/a", "data/b"].iter().zip(texts) {
                sandbox.write(name, &utf16(&text, unit)[mark..]);
            }
            let output = sandbox.command(&["run"]).env("KEY", declared).output();
            let lane = sandbox.finish(output.unwrap()).exits(0).lane(0);
            for name in ["suite/data/a", "suite/data/b"] {
                let stored = std::fs::read_to_string(lane.join(name)).unwrap();
                assert!(stored.contains("__REDACTED_"), "{name}: {stored}");
            }
        }
    }
}

#[test]
fn past_a_limit_comes_a_refusal() {
    refused("#".repeat(17 << 20), &["larger than 16 MiB"]);
    refused(
        format!("vars: {{ a: {}{} }}", "[".repeat(100), "]".repeat(100)),
        &["64 levels"],
    );
    let doubling: String = (1..40)
        .map(|level| format!("  a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1))
        .collect();
    refused(
        format!("vars:\n  a0: &a0 [x]\n{doubling}"),
        &["anchors are expanded"],
    );
    refused(
        "matrix: { a: '${{ range(40) }}', b: '${{ range(40) }}' }\n".to_owned() + &step("run: [a]"),
        &["more than 1024 lanes"],
    );
    refused(
        step("{ run: [a], assert: 'range(9999).all(a, range(9999).all(b, result.exit == 0))' }"),
        &["would take more than"],
    );
    refused(
        step(&format!(
            "{{ run: [a], assert: '{}1{}' }}",
            "[".repeat(500),
            "]".repeat(500)
        )),
        &["not valid CEL"],
    );
    refused(
        step("{ each: '${{ range(500) }}', steps: [{ each: '${{ range(500) }}', steps: [] }] }"),
        &["more than 200000 steps"],
    );
    refused(
        "groups: { g: [{ use: g }] }\n".to_owned() + &step("use: g"),
        &["uses itself"],
    );
}

#[test]
fn ten_thousand_steps_are_within_the_limits() {
    let steps: String = (0..10_000)
        .map(|number| format!("      - {{ value: {number}, expect: {{ value: {number} }} }}\n"))
        .collect();
    Sandbox::with_suite(&format!("scenarios:\n  - name: long\n    steps:\n{steps}"))
        .run(&["run"])
        .exits(0);
}
