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
    let value = proofmark::suite::yaml::to_value("x", r#"["\ud83d\uDE00", "\\ud83d\\ude00"]"#);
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
fn a_slip_of_the_keyboard_is_named_with_its_place_and_fix() {
    refused(
        "scenarios:\n\t- name: s\n",
        &["proofmark.yaml:2:1", "tab", "spaces"],
    );
    refused(
        step("run: [“echo”, hi]"),
        &["proofmark.yaml:4:15", "smart quotes", "straight"],
    );
    refused(
        "// the suite\n{\n  \"name\": \"n\"\n}",
        &["proofmark.yaml:1:1", "JavaScript comment", "with #"],
    );
    refused(
        "vars: { café: 1 }\nscenarios: [{ name: s, steps: [{ value: \"${{ vars['cafe\u{301}'] }}\" }] }]",
        &[
            "did you mean `café`?",
            "an accent as a character of its own",
        ],
    );
    refused(
        step("{ value: 1, expect: {value:1} }"),
        &["`value:1` is read as one key", "a space after the colon"],
    );
    refused(
        step("http: { url: 'http://127.0.0.1:1', expect: { status: 200 } }"),
        &["unknown key `expect`", "as far as the step's action"],
    );
    refused(
        step("{ run: [a], expect: { title: x } }"),
        &["has no `title`", "under `json`"],
    );
    refused(
        step("{ value: '${{ [1].length }}', expect: { value: 1 } }"),
        &["CEL has `size(x)`"],
    );
    refused(
        step("run: [a]\n        run: [b]"),
        &[":5:9", "duplicate key `run`"],
    );
    refused(
        step("run: [a]\n        until: 5"),
        &[":5:16", "no unit", "`5s`"],
    );
    refused(
        step("run: echo 'a b'"),
        &[":4:14", "not a shell line", r#"["echo", "a b"]"#],
    );
    refused(step("run: [echo, ${{ nonce }}]"), &[":4:", "needs quotes"]);
    refused(
        step("write: { path: ${{ work }}/a, text: b }"),
        &[":4:", "needs quotes"],
    );
    refused(step("run: [\"C:\\Users\\me\"]"), &[":4:", "single quotes"]);
    refused(
        step("run: [a]\n        expct: { exit: 0 }"),
        &[":5:9", "unknown key `expct`", "did you mean `expect`?"],
    );
    refused(step("Run: [a]"), &["did you mean `run`?"]);
    refused(
        step("run: [a]\n        expect: { exti: 0 }"),
        &[":5:19", "did you mean `exit`?"],
    );
    refused(step("http: { uri: x }"), &["did you mean `url`?"]);
    refused(step("run: ['${{ noncee }}']"), &["did you mean `nonce`?"]);
    refused(step("run: ['${{ nonce']"), &["no closing"]);
    refused(
        step("{ run: [a], assert: result.exit = 0 }"),
        &["not valid CEL"],
    );
    refused(
        step("mcp: { service: nobody, tool: t }"),
        &["no service `nobody`"],
    );
    refused(step("{ run: [a], file: b }"), &["already has the action"]);
    refused("name:\u{a0}x\nvars: {}\n", &[":1:1", "no-break space"]);
    refused("```yaml\nname: x\n```\n", &["Markdown fence"]);
    refused(b"name: caf\xe9\n", &["line 1 is not UTF-8"]);
    refused(
        step("run: [a]") + "---\nname: two\n",
        &["second YAML document"],
    );
    refused(
        "waive: { proces-leak: why }\n".to_owned() + &step("run: [a]"),
        &["did you mean `process-leak`?"],
    );
}

#[test]
fn a_suite_that_could_pass_without_checking_is_refused() {
    refused("", &["empty"]);
    refused("name: x\n", &["`scenarios` is missing"]);
    refused("scenarios: []\n", &["no scenario"]);
    refused("scenarios: [{ name: s, steps: [] }]\n", &["checks nothing"]);
    refused(
        "scenarios: [{ name: s, each: [], steps: [{ run: [a] }] }]\n",
        &["`each` is empty"],
    );
    refused(
        "matrix: { a: [] }\n".to_owned() + &step("run: [a]"),
        &["no lane"],
    );
    refused(step("write: { path: a, text: b }"), &["checks nothing"]);
    refused(step("{ run: [a], if: false }"), &["checks nothing"]);
    refused(step("{ file: a, assert: 'true' }"), &["cannot fail"]);
    refused(step("{ file: a, until: 1s }"), &["need a check"]);
    refused(
        step("{ run: [a], claim: done }"),
        &["no later step proves it"],
    );
    for empty in ["expect: {}", "expect:", "assert: []"] {
        refused(
            step(&format!("run: [a]\n        {empty}")),
            &["checks nothing"],
        );
    }
    refused(
        step("run: ['${{ steps.later.stdout }}']\n      - { id: later, run: [a] }"),
        &["no earlier step has the id `later`"],
    );
    refused(
        step("parallel: [{ id: a, run: [a] }, { run: ['${{ steps.a.stdout }}'] }]"),
        &["no earlier step"],
    );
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
