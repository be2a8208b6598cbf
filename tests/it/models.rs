//! Tours and walks of a model, and scenarios that apply only `when` something was seen.

use crate::common::Sandbox;
use crate::common::builds::column;
use serde_json::json;

/// A counter from 0 to 3 in a file. With `flaw`, going down from that number does nothing.
const COUNTER: &str = r#"
name: counter
vars: { flaw: 9, seed: a }
setup: [{ write: { path: n, text: "0" } }]
models:
  counter:
    state: { n: 0 }
    moves:
      up:
        each: [1, 2]
        if: state.n + item <= 3
        steps: [{ id: n, file: n }, { write: { path: n, text: "${{ string(steps.n.json + item) }}" } }]
        next: { n: "${{ state.n + item }}" }
      down:
        if: state.n > 0
        steps:
          - { id: n, file: n }
          - write: { path: n, text: "${{ string(steps.n.json - (steps.n.json == vars.flaw ? 0 : 1)) }}" }
        next: { n: "${{ state.n - 1 }}" }
    always: [{ file: n, expect: { json: "${{ state.n }}" } }]
scenarios:
  - { name: moves, tour: counter }
"#;

fn changed(old: &str, new: &str) -> Sandbox {
    assert!(COUNTER.contains(old), "{old}");
    Sandbox::with_suite(&COUNTER.replace(old, new))
}

#[test]
fn a_tour_takes_every_transition_and_the_evidence_counts_them() {
    let evidence = Sandbox::with_suite(COUNTER)
        .run(&["run"])
        .exits(0)
        .evidence();
    let covered = &evidence["models"][0];
    assert_eq!(
        [
            &covered["states"],
            &covered["transitions"],
            &covered["taken"]
        ],
        [4, 8, 8]
    );
    assert!(covered["moves"].as_u64().unwrap() <= 12, "{covered}");
}

#[test]
fn a_flaw_in_any_transition_is_found_and_its_command_replays_it() {
    for (flaw, route) in [(1, "up:1,down"), (2, "up:2,down"), (3, "up:1,up:2,down")] {
        let sandbox = Sandbox::with_suite(COUNTER);
        let ran = sandbox
            .run(&["run", "--set", &format!("flaw={flaw}")])
            .exits(1)
            .has_no_evidence();
        let ran = ran
            .says(&format!("state:    {{\"n\":{flaw}}}"))
            .says(&format!("shortest: {route}\n"));
        assert_eq!(ran.evaluation()["failures"][0]["route"], route);
        let text = ran.text();
        let command = text
            .lines()
            .find_map(|line| line.split_once("replay:   proofmark "))
            .unwrap()
            .1;
        let words = shell_words::split(command).unwrap();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let last = route.split(',').count();
        sandbox
            .run(&words)
            .exits(1)
            .says(&format!("move:     down, number {last}"));
    }
}

#[test]
fn a_route_gives_no_evidence_and_a_wrong_one_is_refused() {
    let sandbox = Sandbox::with_suite(COUNTER);
    let route = |moves| sandbox.run(&["run", "--only", "moves", "--route", moves]);
    route("up:2,down").exits(0).has_no_evidence();
    route("down")
        .exits(2)
        .says("no move `down` in the state {\"n\":0}");
    sandbox
        .run(&["run", "--route", "up:1"])
        .exits(2)
        .says("--only");
}

#[test]
fn a_walk_depends_on_its_seed_alone() {
    let walk = |seed: &str| {
        let sandbox = changed(
            "tour: counter",
            "walk: { model: counter, moves: 200, seed: '${{ vars.seed }}' }",
        );
        let seed_var = format!("seed={seed}");
        let ran = sandbox.run(&["run", "--set", &seed_var]).exits(0);
        let covered = &ran.evidence()["models"][0];
        assert_eq!(
            [&covered["seed"], &covered["moves"]],
            [&json!(seed), &json!(200)]
        );
        // The numbers that the counter went through.
        let journal = std::fs::read_to_string(ran.lane(0).join("journal.jsonl")).unwrap();
        let written = regex::Regex::new(r#""text":"(\d)""#).unwrap();
        String::from_iter(
            written
                .captures_iter(&journal)
                .map(|found| found.extract::<1>().1[0]),
        )
    };
    assert_eq!(walk("a"), walk("a"));
    assert_ne!(walk("a"), walk("b"));
}

#[test]
fn a_flawed_model_is_refused_with_the_cause() {
    for (old, new, cause) in [
        ("state.n + item <= 3", "state.n >= 0", "is too large"),
        (
            "state.n > 0",
            "state.n > 3",
            "the move `down` can never be taken",
        ),
        (
            "next: { n: \"${{ state.n - 1 }}\" }",
            "next: { m: 1 }",
            "the state has no `m`",
        ),
        ("state.n > 0", "state.n == 2", "cannot go on from the state"),
        ("state.n > 0", "steps.n.json > 0", "proofmark.yaml:15"),
        (
            "tour: counter",
            "tour: countr",
            "there is no model `countr`",
        ),
        (
            "always: [{ file: n, expect: { json: \"${{ state.n }}\" } }]",
            "",
            "checks nothing",
        ),
    ] {
        changed(old, new).run(&["check"]).exits(2).says(cause);
    }
}

#[test]
fn reset_leads_out_of_a_state_with_no_way_back() {
    let suite = COUNTER.replace("state.n > 0", "state.n == 2");
    let suite = suite.replace(
        "    always:",
        "    reset: [{ write: { path: n, text: '0' } }]\n    always:",
    );
    let evidence = Sandbox::with_suite(&suite)
        .run(&["run"])
        .exits(0)
        .evidence();
    assert_eq!(evidence["models"][0]["taken"], 6);
}

const OFFERS: &str = r#"
name: offers
vars: { offered: false, first: 1, last: 1 }
scenarios:
  - { name: look, steps: [{ id: seen, value: "${{ vars.offered }}", assert: "result.value in [true, false]" }] }
  - { name: first, steps: [{ value: "${{ vars.first }}", expect: { value: 1 } }] }
  - { name: extra, when: steps.seen.value, steps: [{ value: "${{ vars.offered }}", expect: { value: true } }] }
  - { name: last, steps: [{ value: "${{ vars.last }}", expect: { value: 1 } }] }
"#;

#[test]
fn a_scenario_that_does_not_apply_shows_as_such_and_a_policy_can_require_it() {
    for (offered, status, code) in [
        ("offered=false", "not_applicable", 1),
        ("offered=true", "passed", 0),
    ] {
        let sandbox = Sandbox::with_suite(OFFERS);
        let evidence = sandbox.run(&["run", "--set", offered]).exits(0).evidence();
        assert_eq!(
            column(&evidence["scenarios"], "status"),
            ["passed", "passed", status, "passed"]
        );
        sandbox.write(
            "policy.yaml",
            "require: [{ suite: offers, scenarios: extra }]\nwithout_commit: true",
        );
        sandbox
            .run(&["audit", "proofmark-runs", "--policy", "policy.yaml"])
            .exits(code);
    }
}

#[test]
fn a_condition_that_is_neither_true_nor_false_fails() {
    for condition in ["steps.seen.value.deeper", "string(steps.seen.value)"] {
        let suite = OFFERS.replace("when: steps.seen.value", &format!("when: {condition}"));
        Sandbox::with_suite(&suite)
            .run(&["run"])
            .exits(1)
            .has_no_evidence();
    }
}

#[test]
fn a_lane_in_which_nothing_applies_does_not_pass() {
    let suite = "setup: [{ id: seen, value: false }]\nscenarios: [{ name: a, when: steps.seen.value, steps: [{ value: 1, expect: { value: 1 } }] }]";
    Sandbox::with_suite(suite)
        .run(&["run"])
        .exits(1)
        .has_no_evidence();
}

#[test]
fn a_witness_runs_only_the_scenarios_that_it_comes_after() {
    for (after, code) in [("look", 0), ("first", 1)] {
        let witness = format!(
            "witnesses: [{{ name: w, set: {{ first: 2, last: 2 }}, fails: last, after: [{after}] }}]"
        );
        Sandbox::with_suite(&format!("{OFFERS}{witness}"))
            .run(&["run", "--witnesses"])
            .exits(code);
    }
}
