//! `when`, `check: false`, `let` and `returns`.

use crate::common::{Ran, Sandbox};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Runs the suite, and audits what it leaves.
fn run(suite: &str, exit: i32) -> Ran {
    run_in(&Sandbox::with_suite(suite), exit)
}

fn failed(suite: &str) -> Value {
    run_in(&Sandbox::with_suite(suite), 1)
        .has_no_evidence()
        .evaluation()
}

fn run_in(sandbox: &Sandbox, exit: i32) -> Ran {
    let ran = sandbox.run(&["run"]).exits(exit);
    if exit < 2 {
        let audit = sandbox
            .run(&["audit", "proofmark-runs", "--json"])
            .exits(exit);
        assert!(!audit.text().contains("\"invalid\": 1"), "{}", audit.text());
    }
    ran
}

fn steps(steps: &str) -> String {
    format!("scenarios: [{{ name: a, steps: [{{ id: no, value: false }}, {steps}] }}]")
}

const HOLDS: &str = "{ file: nothing, expect: { exists: false } }";

#[test]
fn a_false_when_leaves_out_any_kind_of_step_and_its_result() {
    let suite = r#"
groups:
  twice:
    - { id: first, file: one, expect: { exists: false } }
    - { id: second, when: steps.first.exists, touch: wrong }
scenarios:
  - name: a
    steps:
      - { id: no, value: false }
      - { id: action, when: steps.no.value, touch: wrong }
      - { id: block, when: steps.no.value, steps: [{ id: inner, touch: wrong }] }
      - { id: both, when: steps.no.value, parallel: [{ touch: wrong }, { touch: wrong }] }
      - { id: used, when: steps.no.value, use: twice }
      - { id: partly, when: "!steps.no.value", use: twice }
      - { id: rows, each: [1, 2, 3], when: steps.no.value || item != 2, value: "${{ item }}" }
      - parallel: [{ when: steps.no.value, touch: wrong }, { id: right, when: "!steps.no.value", touch: right }]
      - value: "${{ [has(steps.action), has(steps.block), has(steps.inner), has(steps.both), has(steps.used), has(steps.right)] }}"
        expect: { value: [false, false, false, false, false, true] }
      - { value: "${{ [keys(steps.partly), has(steps.partly.second), steps.rows.map(row, row.value)] }}", expect: { value: [[first], false, [1, 3]] } }
      - { tree: ., assert: "keys(result.files) == ['right']" }
"#;
    run(suite, 0);
}

#[test]
fn what_when_left_out_shows_nothing() {
    let left_out = "{ id: gone, when: steps.no.value, file: a, expect: { exists: true } }";
    let evaluation = failed(&steps(left_out));
    assert_eq!(evaluation["scenarios"][0]["status"], "not_applicable");
    let says = "the checks under `when steps.no.value`";
    run(&steps(&format!("{left_out}, {HOLDS}")), 0).says(says);
    let reads_it = "{ value: '${{ steps.gone.exists }}', expect: { value: false } }";
    run(&steps(&format!("{left_out}, {reads_it}")), 1).says("`when` left out");
    let claim = "{ touch: a, claim: made }";
    let proof = "{ when: steps.no.value, file: a, expect: { exists: true }, proves: made }";
    let evaluation = failed(&steps(&format!("{claim}, {proof}, {HOLDS}")));
    assert_eq!(evaluation["failures"][0]["code"], "false-completion");
    run(
        &steps(&format!("{{ when: \"'yes'\", touch: a }}, {HOLDS}")),
        1,
    )
    .says("must be true or false");
    // A later check stands in for the default one only if it is sure to be made.
    let compare = "{ touch: x/a }, { touch: y/b }, { id: c, compare: { expected: x, actual: y } }";
    let later = "value: '${{ steps.c.same }}', expect: { value: false }";
    run(&steps(&format!("{compare}, {{ {later} }}")), 0);
    run(
        &steps(&format!("{compare}, {{ when: steps.no.value, {later} }}")),
        1,
    );
}

#[cfg(unix)]
#[test]
fn a_wait_or_a_control_that_is_left_out_excuses_nothing() {
    let service =
        "services: { s: { command: [sh, -c, 'until [ -e go ]; do sleep 0.01; done; exit 3'] } }\n";
    let ends = "{ touch: go }";
    let wait = "wait: s, expect: { exit: 3 }";
    let outlasts = "{ file: never, expect: { exists: true }, until: 20s }";
    run(
        &(service.to_owned() + &steps(&format!("{ends}, {{ {wait} }}"))),
        0,
    );
    let left_out = steps(&format!(
        "{ends}, {{ when: steps.no.value, {wait} }}, {outlasts}"
    ));
    run(&(service.to_owned() + &left_out), 1).says("service-exit");
    let control = "{ when: steps.no.value, log: { service: s, match: x } }";
    let silence = "{ log: { service: s, match: x, silent: true, since: no }, holds: 10ms }";
    run(
        &(service.to_owned() + &steps(&format!("{control}, {silence}"))),
        2,
    );
}

#[test]
fn check_false_switches_off_the_defaults_and_counts_as_no_check() {
    let fails = format!(
        "id: it, run: ['{}', --no-such-option]",
        crate::common::PROOFMARK
    );
    run(&steps(&format!("{{ {fails} }}")), 1);
    run(&steps(&format!("{{ {fails}, check: false }}")), 2).says("checks nothing");
    run(&steps(&format!("{{ {fails}, check: false }}, {HOLDS}")), 0);
    run(
        &steps(&format!(
            "{{ {fails}, check: false, expect: {{ stdout: x }} }}"
        )),
        1,
    );
    let empty = "{ each: [x, y], steps: [{ touch: '${{ item }}/a' }, { remove: '${{ item }}/a' }] }, { id: c, compare: { expected: x, actual: y }, check: false }";
    run(&steps(&format!("{empty}, {HOLDS}")), 0);
    let trusts_it = "{ value: '${{ steps.c.same }}', expect: { value: true } }";
    run(&steps(&format!("{empty}, {trusts_it}")), 1);
    run(&steps("{ steps: [], check: false }"), 2).says("`check` has no meaning");
}

#[test]
fn a_let_is_read_by_its_name_and_a_group_gives_what_it_returns() {
    let suite = r#"
vars: { word: hello }
let: { line: "${{ loud }} ${{ nonce }}", loud: "${{ vars.word.upperAscii() }}", version: 3.10 }
setup: [{ let: { folder: "${{ work }}/out" } }]
groups:
  store:
    args: { name: }
    let: { file: "${{ folder }}/${{ args.name }}" }
    steps:
      - write: { path: "${{ file }}", text: "${{ line }}" }
      - { id: read, file: "${{ file }}" }
    returns: { text: "${{ steps.read.text }}", at: "${{ file }}" }
  measure:
    steps: [{ id: stored, use: store, with: { name: b } }]
    returns: "${{ size(steps.stored.text) }}"
scenarios:
  - name: "a-${{ loud }}"
    let: { own: a }
    steps:
      - { id: stored, use: store, with: { name: "${{ own }}" } }
      - let: { said: "${{ steps.stored.text }}" }
      - { id: size, use: measure }
      - { value: ["${{ said }}", "${{ steps.size }}", "${{ version }}"], expect: { value: ["HELLO ${{ nonce }}", "${{ size(line) }}", "3.10"] } }
    teardown: [{ remove: "${{ folder }}/${{ own }}" }]
"#;
    let sandbox = Sandbox::with_suite(suite);
    let evidence = run_in(&sandbox, 0).evidence();
    assert_eq!(evidence["vars"], json!({ "word": "hello" }));
    assert_eq!(evidence["scenarios"][0]["name"], "a-HELLO");
    sandbox
        .run(&["run", "--set", "loud=x"])
        .exits(2)
        .says("no such var");
}

#[test]
fn a_let_is_private_and_a_bad_one_is_refused_with_its_place() {
    let reads =
        |name: &str| format!("{{ value: '${{{{ {name} }}}}', assert: result.value == nonce }}");
    let group = format!(
        "groups: {{ g: {{ let: {{ inner: 1 }}, steps: [{}] }} }}\n",
        reads("outer")
    );
    for (head, own, words) in [
        (
            &*group,
            "{ let: { outer: 1 } }, { use: g }".to_owned(),
            "unknown name `outer`",
        ),
        (
            "",
            format!("{{ steps: [{{ let: {{ x: 1 }} }}] }}, {}", reads("x")),
            "unknown name `x`",
        ),
        ("let: { total: 1 }\n", reads("totl"), "did you mean `total`"),
        ("let: { x: 1 }\n", reads("let.x"), "by its name alone"),
        (
            "let: { x: '${{ y }}', y: '${{ x }}' }\n",
            reads("x"),
            "reads itself",
        ),
        (
            "let: { x: '${{ steps.no.value }}' }\n",
            reads("x"),
            "no earlier step",
        ),
        (
            "let: { work: 1 }\n",
            HOLDS.to_owned(),
            "already has a meaning",
        ),
        (
            "let: { my-name: 1 }\n",
            HOLDS.to_owned(),
            "cannot read the name",
        ),
        (
            "",
            "{ let: { x: 1 } }, { let: { x: 2 } }".to_owned(),
            "already has the name",
        ),
        (
            "",
            "{ let: { x: 1 }, when: steps.no.value }".to_owned(),
            "`when` has no meaning",
        ),
    ] {
        run(&(head.to_owned() + &steps(&own)), 2)
            .says(words)
            .says("proofmark.yaml:");
    }
}

#[cfg(unix)]
#[test]
fn a_let_keeps_what_was_there_at_its_place() {
    let restarts = "{ let: { before: '${{ services.s.pid }}' } }, { stop: s }, { start: s }";
    let same = "{ value: '${{ services.s.pid }}', assert: result.value == before }";
    let suite = steps(&format!("{restarts}, {same}"));
    run(
        &format!("services: {{ s: {{ command: [cat], stdin: open }} }}\n{suite}"),
        1,
    );
}

/// Steps that each touch a file, and the files that must then exist.
fn tree(depth: u32) -> impl Strategy<Value = (Value, Vec<u16>)> {
    let leaf = any::<u16>().prop_map(|n| (json!({ "touch": format!("f{n}") }), vec![n]));
    leaf.prop_recursive(depth, 24, 4, |inner| {
        let key = prop::sample::select(&["steps", "parallel"][..]);
        (
            prop::collection::vec(inner, 0..4),
            key,
            any::<Option<bool>>(),
        )
            .prop_map(|(all, key, when)| {
                let (steps, files): (Vec<_>, Vec<_>) = all.into_iter().unzip();
                let mut step = json!({ key: steps });
                if let Some(when) = when {
                    step["when"] = format!("steps.no.value != {when}").into();
                }
                (
                    step,
                    if when == Some(false) {
                        Vec::new()
                    } else {
                        files.concat()
                    },
                )
            })
    })
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn exactly_the_steps_whose_conditions_all_hold_are_run((step, files) in tree(4)) {
        let mut names = Vec::from_iter(files.iter().map(|n| format!("f{n}")).chain(["end".to_owned()]));
        names.sort();
        names.dedup();
        let check = json!({ "tree": ".", "assert": format!("keys(result.files).sort() == {names:?}") });
        run(&steps(&format!("{step}, {{ touch: end }}, {check}")), 0);
    }
}

#[test]
fn a_let_or_what_a_group_returns_is_held_to_what_a_check_is() {
    let empty = "{ write: { path: a.json, text: '[]' } }, { id: a, file: a.json }";
    let all = "'${{ steps.a.json.all(n, n > 1) }}'";
    let groups = format!("groups: {{ g: {{ steps: [], returns: {{ good: {all} }} }} }}\n");
    for (exit, own) in [
        (1, format!("{{ let: {{ good: {all} }} }}, {{ file: a.json, assert: good }}")),
        (1, "{ id: g, use: g }, { file: a.json, assert: steps.g.good }".to_owned()),
        (0, "{ let: { like: { $contains: '${{ steps.a.text }}' } } }, { value: 'x[]', expect: { value: '${{ like }}' } }".to_owned()),
        (1, "{ let: { like: { $contains: '${{ steps.a.text }}' } } }, { value: x, expect: { value: '${{ like }}' } }".to_owned()),
        (2, "{ tree: ., assert: \"!('*.json' in result.files)\" }".to_owned()),
    ] {
        run(&(groups.clone() + &steps(&format!("{empty}, {own}"))), exit);
    }
}
