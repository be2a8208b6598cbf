//! Adding a scenario that passes or warns never hides another's failure.

use crate::common::Sandbox;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// An echo, which runs `on_term` when it is terminated and exits with 7 once there is a file `stop`.
fn service(on_term: &str) -> Value {
    // `cat` comes first, since a child that still has the trap would swallow an early TERM.
    let script = format!(
        "exec 3<&0; cat <&3 & trap '{on_term}' TERM; echo up; until [ -e stop ]; do sleep .02; done; kill $!; exit 7"
    );
    json!({ "command": ["sh", "-c", script], "ready": { "log": "up" }, "stdin": "open" })
}

fn reads_id() -> Value {
    json!({ "file": "id", "expect": { "exists": true }, "identity": { "id": "result.text" } })
}

/// The code of a failure, and the service and the steps of two scenarios that give it.
fn faults() -> Vec<(&'static str, Value, [Value; 2])> {
    let (sound, fine) = (service("exit 0"), json!([{ "run": ["true"] }]));
    let mut with_command = sound.clone();
    with_command["stop"] = json!(["touch", "stop"]);
    let restarts = json!([reads_id(), { "write": { "path": "id", "text": "2" } }]);
    let claims = json!([{ "run": ["true"], "claim": { "name": "c", "when": "result.exit == 0" } }]);
    vec![
        (
            "service-exit",
            service("exit 7"),
            [fine.clone(), fine.clone()],
        ),
        ("service-exit", with_command, [fine.clone(), fine.clone()]),
        ("restart", sound.clone(), [restarts, json!([reads_id()])]),
        ("false-completion", sound.clone(), [claims, fine.clone()]),
        ("default-exit", sound, [fine, json!([{ "run": ["false"] }])]),
    ]
}

/// Steps that pass, or fail in each way that a scenario may.
fn steps() -> Vec<Value> {
    let echo = json!({ "service": "s", "line": "a" });
    vec![
        json!({ "run": ["true"] }),
        json!({ "run": ["false"] }),
        json!({ "run": ["sleep", "50"], "timeout": "30ms" }),
        json!({ "tree": "missing", "assert": "size(result.files) > 0" }),
        json!({ "file": "id", "assert": "result.json.gone" }),
        json!({ "send": echo, "expect": { "text": "a" } }),
        json!({ "send": echo, "expect": { "text": "b" } }),
        json!({ "send": { "service": "s", "line": "a", "match": "never" }, "timeout": "30ms", "expect": { "text": "a" } }),
        reads_id(),
    ]
}

/// Runs the fault's two scenarios with these others, each at its place.
fn codes(
    (_, service, own): &(&str, Value, [Value; 2]),
    added: &[(usize, &str, &Value)],
) -> Vec<String> {
    let mut scenarios = Vec::new();
    for place in 0..=own.len() {
        let here = added
            .iter()
            .enumerate()
            .filter(|(_, (at, ..))| *at == place);
        scenarios.extend(here.map(|(n, (_, level, step))| json!({ "name": format!("added-{n}"), "level": level, "steps": [step] })));
        scenarios.extend(
            own.get(place)
                .map(|steps| json!({ "name": format!("own-{place}"), "steps": steps })),
        );
    }
    let setup = json!([{ "write": { "path": "id", "text": "1" } }]);
    let suite = json!({ "setup": setup, "services": { "s": service }, "scenarios": scenarios });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let evaluation = sandbox
        .run(&["run"])
        .exits(1)
        .has_no_evidence()
        .evaluation();
    let failures = evaluation["failures"].as_array().unwrap().iter();
    failures
        .map(|failure| failure["code"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_fault_fails_alone_and_with_each_step_where_it_could_best_hide() {
    for fault in faults() {
        assert_eq!(codes(&fault, &[]), [fault.0]);
        for step in steps()
            .iter()
            .filter(|_| matches!(fault.0, "service-exit" | "restart"))
        {
            let place = if fault.0 == "restart" { 1 } else { 2 };
            assert_eq!(
                codes(&fault, &[(place, "should", step)]),
                [fault.0],
                "{step}"
            );
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 16, ..Config::default() })]

    #[test]
    fn a_scenario_that_passes_or_warns_hides_no_failure(
        fault in select(faults()),
        added in prop::collection::vec((0..3_usize, select(&["should", "tolerated", "robustness"][..]), any::<Index>()), 1..5),
    ) {
        let steps = steps();
        let added = Vec::from_iter(added.iter().map(|(place, level, step)| (*place, *level, step.get(&steps))));
        prop_assert_eq!(codes(&fault, &added), [fault.0]);
    }
}
