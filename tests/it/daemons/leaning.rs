//! Nothing that must hold may lean on a scenario that can be left out, or that may fail.

use crate::common::Sandbox;
use serde_json::{Value, json};

/// What makes a scenario named `other` one that need not pass.
fn excuses() -> [(Value, Value); 3] {
    [
        (json!({ "when": "nonce == ''" }), json!({})),
        (json!({ "level": "should" }), json!({})),
        (json!({}), json!({ "waive": { "other": "it is known" } })),
    ]
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

/// A scenario `own`, and then `other` with an excuse.
fn suite(
    top: &Value,
    own: &Value,
    other: &Value,
    (of_scenario, of_suite): &(Value, Value),
) -> Sandbox {
    let other = merged(json!({ "name": "other", "steps": other }), of_scenario);
    let scenarios = json!({ "scenarios": [{ "name": "own", "steps": own }, other] });
    Sandbox::with_suite(&merged(merged(scenarios, top), of_suite).to_string())
}

fn none() -> (Value, Value) {
    (json!({}), json!({}))
}

#[test]
fn its_control_serves_no_other_scenarios_silence() {
    let top = json!({
        "services": { "app": { "command": ["cat"], "port": "${{ ports.p }}" } },
        "recorders": { "tap": { "service": "app", "protocol": "http", "actors": ["a"] } },
    });
    let act = |id| json!({ "id": id, "run": ["true", "${{ recorders.tap.a.url }}"] });
    let pairs = [
        (
            json!({ "log": { "service": "app", "since": "x", "match": "E", "silent": true } }),
            json!({ "log": { "service": "app", "since": "y", "match": "E" } }),
        ),
        (
            json!({ "wire": { "recorder": "tap", "actor": "a", "since": "x", "driver": "d", "silent": true } }),
            json!({ "wire": { "recorder": "tap", "actor": "a", "since": "y", "driver": "d", "control": "M" } }),
        ),
    ];
    for (silence, control) in pairs {
        let own = json!([act("x"), merged(silence, &json!({ "holds": "1s" }))]);
        let other = json!([act("y"), control]);
        suite(&top, &own, &other, &none()).run(&["check"]).exits(0);
        for excuse in excuses() {
            suite(&top, &own, &other, &excuse)
                .run(&["check"])
                .exits(2)
                .says("has no control");
        }
    }
}

#[test]
fn its_check_neither_replaces_a_default_one_nor_counts_as_strength() {
    let own = json!([
        { "write": { "path": "a/x", "text": "one" } },
        { "write": { "path": "b/x", "text": "two" } },
        { "id": "both", "compare": { "expected": "a", "actual": "b" } },
    ]);
    let other = json!([{ "value": 1, "assert": "size(steps.both.added) == 0" }]);
    suite(&json!({}), &own, &other, &none())
        .run(&["run"])
        .exits(0);
    for excuse in excuses() {
        suite(&json!({}), &own, &other, &excuse)
            .run(&["run"])
            .exits(1)
            .says(r#""b" is not the same as "a""#);
    }

    let own = json!([{ "id": "said", "run": ["echo", "{\"saved\":true}"] }]);
    let other =
        json!([{ "value": "${{ steps.said.json }}", "expect": { "value": { "saved": true } } }]);
    for (excuse, exit) in [(&none(), 0), (&excuses()[1], 1)] {
        let sandbox = suite(&json!({}), &own, &other, excuse);
        sandbox.run(&["run"]).exits(0);
        sandbox.run(&["strength", "--min", "100%"]).exits(exit);
    }
}

#[test]
fn its_failure_excuses_neither_a_leak_nor_another_services_exit() {
    let sound = json!([{ "run": ["true"] }]);
    let leaking = json!({ "services": { "app": { "command": ["sh", "-c", "sleep 600 &"], "start": "manual" } } });
    let server = r#"read l; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}}'; cat >/dev/null; exit 3"#;
    let exiting = json!({ "services": { "app": { "command": ["sh", "-c", server], "mcp": { "revision": "2025-06-18" } } } });
    for excuse in &excuses()[1..] {
        let waits = json!([{ "start": "app" }, { "wait": "app" }]);
        suite(&leaking, &sound, &waits, excuse)
            .run(&["run"])
            .exits(1)
            .says("process-leak");
        let unrelated = json!([{ "value": 1, "expect": { "value": 2 } }]);
        suite(&exiting, &sound, &unrelated, excuse)
            .run(&["run"])
            .exits(1)
            .says("service-exit");
    }
}

#[test]
fn a_proof_that_started_nothing_shows_nothing() {
    let run = |steps: Value| {
        Sandbox::with_suite(&json!({ "scenarios": [{ "name": "s", "steps": steps }] }).to_string())
            .run(&["run"])
    };
    let proof = |when: &str| {
        let command = json!({ "command": ["true"], "when": format!("${{{{ nonce {when} '' }}}}") });
        json!([{ "run": ["true"], "claim": "done" }, { "run": command, "assert": "!result.ran || result.exit == 0", "proves": "done" }])
    };
    run(proof("!=")).exits(0);
    run(proof("==")).exits(1).says("proof-left-out");
}
