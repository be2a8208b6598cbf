//! What a file with `extends` can add to a built-in suite.

use crate::common::Sandbox;
#[cfg(unix)]
use {crate::common::mcp, serde_json::json};

#[cfg(unix)]
#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_file_adds_its_own_setup_services_scenarios_and_witnesses() {
    // The server starts only if the file's own setup and service have come first.
    let start = [
        "sh",
        "-c",
        "test -f \"$0/seeded\" -a -f \"$0/helped\" && exec \"$@\"",
        "${{ work }}",
    ];
    let command = [&start.map(str::to_owned)[..], &mcp::stdio("").command()].concat();
    let suite = json!({
        "extends": "mcp-contract",
        "vars": { "command": command, "word": "mine" },
        "let": { "text": "${{ vars.word }}!" },
        // The built-in suite has an id and a group of these names too.
        "setup": [{ "id": "hello", "value": "seeded" }, { "touch": "seeded" }],
        "groups": { "restart": [{ "file": "${{ steps.hello.value }}", "expect": { "exists": true } }] },
        "services": { "helper": { "command": ["sh", "-c", "touch helped; cat"], "stdin": "open", "ready": { "file": "helped" } } },
        "scenarios": [{ "name": "echoes", "steps": [
            { "use": "restart" },
            { "mcp": { "service": "server", "tool": "echo", "args": { "text": "${{ text }}" } }, "expect": { "text": { "$contains": "mine!" } } },
        ] }],
        "teardown": [{ "remove": "${{ steps.hello.value }}" }],
        "witnesses": [{ "name": "other", "set": { "word": "other" }, "fails": "echoes", "after": [] }],
    });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let evidence = sandbox.run(&["run", "--witnesses"]).exits(0).evidence();
    let scenarios = evidence["scenarios"].as_array().unwrap();
    assert_eq!(scenarios[0]["name"], "discovery");
    let last = scenarios.last().unwrap();
    assert_eq!([&last["name"], &last["status"]], ["echoes", "passed"]);
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
    sandbox.run(&["run", "--only", "echoes"]).exits(0);
    sandbox
        .run(&["call", "echo", "text=again", "--save", "saved"])
        .exits(0);
    sandbox.run(&["run", "--only", "saved"]).exits(0);
}

#[test]
fn a_file_cannot_replace_or_read_what_is_the_built_in_suites_own() {
    let scenario = |name: &str, value: &str| {
        format!(
            "scenarios: [{{ name: {name}, steps: [{{ value: '${{{{ {value} }}}}', assert: result.value == nonce }}] }}]"
        )
    };
    for (base, keys, words) in [
        (
            "mcp-contract",
            scenario("discovery", "work"),
            "`discovery` is empty or taken",
        ),
        (
            "watch-contract",
            scenario("mine", "probe"),
            "unknown name `probe`",
        ),
        (
            "mcp-contract",
            "services: { server: { command: [x] } }".to_owned(),
            "defined twice",
        ),
        ("mcp-contract", "subject: [x]".to_owned(), "vars: { subject"),
        (
            "mcp-contract",
            "isolate: scenario".to_owned(),
            "decides what its scenarios share",
        ),
        (
            "mcp-contract",
            format!(
                "vars: {{ comand: [x] }}\n{}",
                scenario("mine", "vars.comand2")
            ),
            "did you mean `command`",
        ),
    ] {
        let sandbox = Sandbox::with_suite(&format!("extends: {base}\n{keys}"));
        sandbox
            .run(&["check"])
            .exits(2)
            .says(words)
            .says("proofmark.yaml:2");
    }
}
