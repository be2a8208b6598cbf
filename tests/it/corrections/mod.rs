//! False passes and false alarms of earlier editions, each by its whole kind.

#[cfg(unix)]
mod crashes;
#[cfg(unix)]
mod endings;
mod given;
mod naming;
mod operators;
mod services;
mod unseen;

use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};

/// Runs a suite of one scenario, `s`. `top` and `steps` are YAML, the steps in flow style.
fn run(top: &str, steps: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with_suite(&format!(
        "{top}\nscenarios: [{{ name: s, steps: [{steps}] }}]"
    ));
    let ran = sandbox.run(&["run", "--witnesses"]);
    (sandbox, ran)
}

/// `passed`, `refused` for exit 2, `missed` for a witness, or the first failure's code.
fn outcome(top: &str, steps: &str) -> String {
    let (_sandbox, ran) = run(top, steps);
    match ran.code {
        Some(0) => return "passed".to_owned(),
        Some(2) => return format!("refused: {}", ran.stderr.lines().next().unwrap()),
        _ => {}
    }
    let evaluation = ran.has_no_evidence().exits(1).evaluation();
    evaluation["failures"][0]["code"]
        .as_str()
        .unwrap_or("missed")
        .to_owned()
}

/// Each case is steps, and how their outcome starts.
#[track_caller]
fn table(top: &str, cases: &[(&str, &str)]) {
    for (steps, expected) in cases {
        let found = outcome(top, steps);
        assert!(
            found.starts_with(expected),
            "{steps}\nexpected {expected}, found {found}"
        );
    }
}

/// The outcome of each list of steps, as `passed` or a failure's code, from one run of them all.
pub fn outcomes(top: &str, cases: &[&str]) -> Vec<String> {
    let scenarios = (cases.iter().enumerate())
        .map(|(n, steps)| format!("  - {{ name: s{n}, steps: [{steps}] }}\n"));
    let scenarios = String::from_iter(scenarios);
    let sandbox = Sandbox::with_suite(&format!(
        "{top}\nindependent: true\nscenarios:\n{scenarios}"
    ));
    let evaluation = sandbox.run(&["run"]).evaluation();
    let all = |key: &str| evaluation[key].as_array().unwrap().iter();
    let outcome = |scenario: &Value| {
        let failure = all("failures").find(|failure| failure["scenario"] == scenario["name"]);
        let said = failure.map_or(&scenario["status"], |failure| &failure["code"]);
        said.as_str().unwrap().to_owned()
    };
    all("scenarios").map(outcome).collect()
}

/// As [`table`], for cases that can share a lane.
#[track_caller]
fn together(top: &str, cases: &[(impl AsRef<str>, &str)]) {
    let steps = Vec::from_iter(cases.iter().map(|(steps, _)| steps.as_ref()));
    let found = outcomes(top, &steps);
    assert_eq!(found.len(), cases.len());
    let wrong = (cases.iter().zip(&found)).filter(|((_, expected), found)| expected != found);
    let wrong = Vec::from_iter(wrong.map(|((steps, expected), found)| {
        format!("{}\nexpected {expected}, found {found}", steps.as_ref())
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A step that observes this text, and so this JSON, as the step `seen`.
fn observe(text: &str, keys: &str) -> String {
    format!("{{ write: {{ path: f, text: '{text}' }} }}, {{ id: seen, file: f, {keys} }}")
}

#[test]
fn an_expression_with_no_value_is_its_own_outcome() {
    let checks = "expect: { exists: true }";
    for keys in [
        "assert: result.json.gone == 1",
        "assert: '!(result.json.gone == 1)'",
        "assert: result.json.n",
        "assert: result.json.n + 'a' == 1",
        "expect: { json: { n: '${{ result.json.gone }}' } }",
        "expect: { json: { list: { $some: '${{ result.json.gone }}' } } }",
        "expect: { text: { $matches: '${{ result.json.bad }}' } }",
        "expect: { text: { $contains: '${{ result.json.empty }}' } }",
        "expect: { text: { $matches: '${{ result.json.empty }}' } }",
        "expect: { json: { $without: '${{ result.json.none }}' } }",
        &format!("{checks}, claim: {{ name: c, when: result.json.gone }}"),
        &format!("{checks}, claim: {{ name: c, when: result.json.n }}"),
        &format!("{checks}, claim: {{ name: c, when: result.json.bad > 1 }}, until: 50ms"),
        &format!("{checks}, identity: {{ pid: result.json.gone }}"),
    ] {
        let text = r#"{"n": 1, "list": [1], "bad": "(", "empty": "", "none": []}"#;
        let (_sandbox, ran) = run("", &observe(text, keys));
        let failure = ran.has_no_evidence().exits(1).evaluation()["failures"][0].take();
        assert_eq!(
            [&failure["kind"], &failure["code"]],
            ["not_evaluated", "not-evaluated"],
            "{keys}"
        );
    }
    let guarded = format!(
        "{checks}, claim: {{ name: c, when: 'has(result.json.done) && result.json.done' }}"
    );
    table("", &[(&observe("{}", &guarded), "passed")]);
}

#[test]
fn a_condition_with_no_value_refuses_the_suite() {
    let step = "{ value: 1, expect: { value: 1 } }";
    let refused = "refused";
    table(
        "vars: { n: 1 }",
        &[
            (
                &format!("{step}, {{ if: vars.n + 'a' == 1, value: 1 }}"),
                refused,
            ),
            (&format!("{step}, {{ if: vars.n, value: 1 }}"), refused),
        ],
    );
    table(
        "vars: { n: 1 }\nneeds: [{ assert: vars.n.a, hint: h }]",
        &[(step, refused)],
    );
    // `has` finds a field missing, and does not hide an error in making the value.
    let group = "groups: { g: [{ file: f, assert: '!has(args.n)' }] }";
    let with = |n: &str| {
        observe("{}", "expect: { exists: true }")
            + &format!(", {{ use: g, with: {{ n: '${{{{ {n} }}}}' }} }}")
    };
    table(
        group,
        &[
            (&with("steps.seen.json.gone"), "passed"),
            (&with("steps.seen.text + 1"), "not-evaluated"),
        ],
    );
}

#[test]
fn check_finds_an_unknown_function_wherever_it_stands() {
    let unknown = "refused: error: there is no function";
    table(
        "",
        &[
            (
                "{ file: f, assert: 'result.exists || result.text.strip() == 1' }",
                unknown,
            ),
            (
                "{ file: f, expect: { exists: false }, claim: { name: c, when: 'len(result) > 9' } }",
                unknown,
            ),
            (
                "{ file: f, expect: { exists: false }, identity: { a: 'str(result)' } }",
                unknown,
            ),
            (
                "{ if: 'true || ready()', file: f, expect: { exists: false } }",
                unknown,
            ),
            (
                "{ file: '${{ work.toUpperCase() }}', expect: { exists: false } }",
                unknown,
            ),
        ],
    );
}

#[test]
fn check_warns_of_checks_that_a_lane_leaves_out() {
    let warnings = |step: &str| {
        let (sandbox, ran) = run(
            "vars: { rows: [] }",
            &format!("{{ value: 1, expect: {{ value: 1 }} }}, {step}"),
        );
        ran.exits(0);
        let check = sandbox.run(&["check", "--json"]).exits(0);
        let lane = serde_json::from_str::<Value>(&check.stdout).unwrap()["lanes"][0].take();
        assert_eq!(
            lane["warnings"].as_array().unwrap().len(),
            check.stderr.lines().count()
        );
        check.stderr
    };
    let each = "each: '${{ vars.rows }}'";
    for step in [
        "run: [x]",
        "file: f, expect: { exists: true }",
        "steps: [{ file: f, assert: result.exists }]",
    ] {
        assert!(
            warnings(&format!("{{ {each}, {step} }}")).contains("[empty-each]"),
            "{step}"
        );
    }
    assert_eq!(
        warnings(&format!("{{ {each}, write: {{ path: f, text: t }} }}")),
        ""
    );
    assert!(
        warnings("{ if: false, file: f, assert: 'result.text.isBlank()' }")
            .contains("[unknown-function]")
    );
}

#[test]
fn a_witness_is_caught_by_the_subjects_fault_and_not_by_the_suites_own() {
    let witness = |set: &str| {
        format!(
            "vars: {{ said: '{{\"n\": 5}}', least: 1, pattern: n, key: n }}\n\
             witnesses: [{{ name: w, set: {{ {set} }}, fails: s }}]"
        )
    };
    let said = "${{ vars.said }}";
    let compares = observe(said, "assert: 'result.json.n + 1 > vars.least'");
    let relays = observe(said, "expect: { exists: true }")
        + ", { value: '${{ steps.seen.json }}', assert: 'result.value.n > vars.least' }";
    for steps in [&compares, &relays] {
        for (set, expected) in [
            ("said: '{}'", "passed"),
            ("said: 'no JSON'", "passed"),
            (
                "said: '{\"n\": {\"a\": 1, \"b\": 2, \"c\": 3, \"d\": 4}}'",
                "passed",
            ),
            ("least: 9", "passed"),
            ("least: oops", "missed"),
        ] {
            // Without JSON the relay has no request, which is a fault and no check.
            let expected = if steps == &relays && set.contains("no JSON") {
                "missed"
            } else {
                expected
            };
            table(&witness(set), &[(steps, expected)]);
        }
    }
    for (set, keys) in [
        (
            "pattern: '('",
            "expect: { text: { $matches: '${{ vars.pattern + nonce.substring(0, 0) }}' } }",
        ),
        ("key: m", "assert: 'result.json[vars.key] == 5'"),
        (
            "least: oops",
            "expect: { json: { n: '${{ size(result.json) + vars.least + 3 }}' } }",
        ),
        (
            "least: oops",
            "expect: { exists: true }, identity: { a: 'result.size + vars.least' }",
        ),
    ] {
        table(&witness(set), &[(&observe(said, keys), "missed")]);
    }
}

#[test]
fn because_takes_a_code_or_any_of_the_words() {
    let steps = observe(
        "${{ vars.said }}",
        "name: the look, assert: result.json.n == 5",
    );
    for (said, because, expected) in [
        ("{\"n\": 6}", "assert", "passed"),
        ("{\"n\": 6}", "the look", "passed"),
        ("{\"n\": 6}", "does not hold", "passed"),
        ("{\"n\": 6}", "not-evaluated", "missed"),
        ("{}", "not-evaluated", "passed"),
        ("{}", "result.json.n", "passed"),
        ("{}", "expect-ation", "missed"),
    ] {
        let top = format!(
            "vars: {{ said: '{{\"n\": 5}}' }}\n\
             witnesses: [{{ name: w, set: {{ said: '{said}' }}, fails: s, because: '{because}' }}]"
        );
        table(&top, &[(&steps, expected)]);
    }
}

#[test]
fn a_proof_rests_on_an_observation_after_its_claim() {
    let before = "{ id: old, file: f, expect: { exists: false } }";
    let claim = "{ id: c, write: { path: f, text: x }, claim: c }";
    let (nothing, beside) = (
        "refused: error: this proof checks nothing",
        "refused: error: this proof runs beside",
    );
    let proof = "{ file: f, expect: { text: x }, proves: c }";
    let look = "{ id: new, file: f, expect: { exists: true } }";
    let relay = |id: &str| {
        format!(
            "{{ id: v, value: '${{{{ steps.{id} }}}}' }}, {{ value: '${{{{ steps.v.value }}}}', assert: 'has(result.value.exists)', proves: c }}"
        )
    };
    for (steps, expected) in [
        (format!("{claim}, {proof}"), "passed"),
        (
            format!("{{ parallel: [{{ steps: [{claim}, {proof}] }}, {{ value: 1 }}] }}"),
            "passed",
        ),
        (
            format!("{{ parallel: [{claim}, {{ value: 1 }}] }}, {proof}"),
            "passed",
        ),
        (format!("{claim}, {look}, {}", relay("new")), "passed"),
        (
            format!("{claim}, {look}, {{ value: 1, assert: steps.new.exists, proves: c }}"),
            "passed",
        ),
        (format!("{{ parallel: [{claim}, {proof}] }}"), beside),
        (
            format!("{{ parallel: [{{ steps: [{claim}] }}, {{ parallel: [{proof}] }}] }}"),
            beside,
        ),
        (
            format!("{claim}, {{ value: 1, expect: {{ value: 1 }}, proves: c }}"),
            nothing,
        ),
        (
            format!(
                "{claim}, {{ value: '${{{{ nonce }}}}', assert: result.value == nonce, proves: c }}"
            ),
            nothing,
        ),
        (format!("{claim}, {}", relay("old")), nothing),
        (
            format!("{claim}, {{ file: f, assert: '!steps.old.exists', proves: c }}"),
            nothing,
        ),
        (
            format!("{{ parallel: [{claim}, {look}] }}, {}", relay("new")),
            nothing,
        ),
        (
            "{ id: c, file: f, expect: { exists: false }, claim: c }, ".to_owned() + &relay("c"),
            nothing,
        ),
        (
            format!("{claim}, {{ agent: {{ port: 1, doctor: {{}} }}, proves: c }}"),
            nothing,
        ),
    ] {
        table("", &[(&format!("{before}, {steps}"), expected)]);
    }
}

#[test]
fn integers_are_exact_in_every_check_and_when_passed_on() {
    let (long, next) = ("25000000000000000001", "25000000000000000002");
    let text = format!(
        r#"{{"a": {long}, "b": {next}, "text": "{long}", "double": 9007199254740992.0, "odd": 9007199254740993}}"#
    );
    for (keys, expected) in [
        (
            format!("expect: {{ json: {{ a: {long}, text: '{long}' }} }}"),
            "passed",
        ),
        (format!("expect: {{ json: {{ text: {long} }} }}"), "expect"),
        (format!("expect: {{ json: {{ a: {next} }} }}"), "expect"),
        (
            format!("expect: {{ json: {{ a: {{ $exactly: {next} }} }} }}"),
            "expect",
        ),
        (
            "expect: { json: { a: '${{ result.json.b }}' } }".to_owned(),
            "expect",
        ),
        (
            "expect: { json: { double: 9007199254740993 } }".to_owned(),
            "expect",
        ),
        (
            "assert: 'result.json.a != result.json.b && result.json.a < result.json.b'".to_owned(),
            "passed",
        ),
        (
            "assert: '[result.json.a] != [result.json.b] && !(result.json.a in [result.json.b])'"
                .to_owned(),
            "passed",
        ),
        (
            "assert: result.json.double == result.json.odd".to_owned(),
            "assert",
        ),
        (
            "assert: result.json.double >= 9007199254740993".to_owned(),
            "assert",
        ),
        (
            "assert: result.json.a + 1 == result.json.a".to_owned(),
            "not-evaluated",
        ),
    ] {
        table("", &[(&observe(&text, &keys), expected)]);
    }
    let again = format!(
        ", {{ write: {{ path: g, text: '${{{{ steps.seen.json.a }}}}' }} }}, {{ file: g, expect: {{ text: '{long}' }} }}"
    );
    table(
        "",
        &[(
            &(observe(&text, "expect: { exists: true }") + &again),
            "passed",
        )],
    );
}

#[test]
fn a_file_is_utf_8_unless_it_says_otherwise() {
    for (bytes, text) in [
        (&b"a\0b\0"[..], json!("a\0b\0")),
        (b"\0a\0b", json!("\0a\0b")),
        (b"\xff\xfea\0b\0", json!("ab")),
        (b"\xef\xbb\xbfab", json!("ab")),
        (b"caf\xe9", Value::Null),
    ] {
        let sandbox = Sandbox::with_suite(
            "scenarios: [{ name: s, steps: [{ file: '${{ cwd }}/f', expect: { exists: true } }] }]",
        );
        sandbox.write("f", bytes);
        assert_eq!(
            sandbox.run(&["run"]).exits(0).evidence()["results"][0]["result"]["text"],
            text
        );
    }
}

#[test]
fn a_folder_that_is_compared_stands_for_all_that_is_in_it() {
    let around = |path: &str, text: &str| {
        format!(
            "{{ write: {{ path: out/in/a, text: one }} }}, {{ id: before, file: out, expect: {{ exists: true }} }}, \
             {{ write: {{ path: {path}, text: {text} }} }}, {{ file: out, assert: result == steps.before }}"
        )
    };
    table(
        "",
        &[
            (&around("out/in/a", "one"), "passed"),
            (&around("elsewhere", "two"), "passed"),
            (&around("out/in/a", "two"), "assert"),
            (&around("out/in/b", "''"), "assert"),
        ],
    );
}

#[test]
fn a_name_may_read_the_known_fields_of_a_row_that_has_run_time_ones() {
    let suite = r#"
scenarios:
  - name: "case-${{ item.name }}"
    if: item.name != 'b'
    each:
      - { name: a, wait: 1s, files: ["${{ work }}/a", "${{ work }}/b"] }
      - { name: b, wait: 1s, files: ["${{ work }}/c"] }
    steps: [{ each: "${{ item.files }}", file: "${{ item }}", expect: { exists: false } }]
"#;
    let sandbox = Sandbox::with_suite(suite);
    let evidence = sandbox.run(&["run"]).exits(0).evidence();
    assert_eq!(evidence["scenarios"].as_array().unwrap().len(), 1);
    assert_eq!(evidence["results"][1]["scenario"], "case-a");
    sandbox.write(
        "proofmark.yaml",
        suite.replace("item.name }}", "item.files[0] }}"),
    );
    sandbox.run(&["run"]).exits(2).says("must be known before");
}

#[test]
fn an_empty_pattern_from_the_suite_itself_matches_any_text() {
    let matching =
        |pattern| format!("{{ value: a, expect: {{ value: {{ $matches: '{pattern}' }} }} }}");
    table(
        "vars: { version: '${{ \"\" }}' }",
        &[
            (&matching(""), "passed"),
            (&matching("${{ vars.version }}"), "passed"),
        ],
    );
}
