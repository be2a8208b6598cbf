//! What `init` makes of a client's list of servers.

use super::{read, server};
use crate::common::Sandbox;
use crate::common::builds::column;
use serde_json::json;

const KEY: &str = "a-made-up-key-1234";

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn each_clients_file_gives_a_suite_with_plain_values_and_without_the_secret() {
    let entry = json!({ "command": "node", "args": server("")[1..], "env": { "GREETING": "${UNSET_HERE:-hi}", "API_KEY": KEY } });
    for (file, text) in [
        (
            ".mcp.json",
            json!({ "mcpServers": { "one": entry } }).to_string(),
        ),
        (
            ".vscode/mcp.json",
            format!(
                "\u{feff}{{ // mine\r\n \"inputs\": [], \"servers\": {{ \"one\": {entry}, }} }}"
            ),
        ),
        (
            "claude_desktop_config.json",
            json!({ "mcpServers": { "one": entry } }).to_string(),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        sandbox
            .run(&["init", "--env", "MODE=a b"])
            .exits(0)
            .says("API_KEY is not in the suite");
        let suite = read(&sandbox, "proofmark.yaml");
        assert!(
            suite.contains("? env.UNSET_HERE : 'hi' }}\", MODE: \"a b\"") && !suite.contains(KEY),
            "{suite}"
        );
        // The drafts of the resource and the prompt run as they stand.
        sandbox.write(
            "proofmark.yaml",
            suite
                .replace("  # - name", "  - name")
                .replace("  #   ", "    "),
        );
        let run = sandbox
            .command(&["run"])
            .env("API_KEY", KEY)
            .output()
            .unwrap();
        let evidence = sandbox.finish(run).exits(0).evidence();
        assert_eq!(
            column(&evidence["scenarios"], "name")[3..],
            ["reads-doc---a", "gets-review"]
        );
    }
}

#[test]
fn a_file_that_names_no_one_server_is_refused_with_the_cause() {
    for (text, words) in [
        (
            r#"{"mcpServers": {"a": {"url": "u"}, "b": {"url": "u"}}}"#,
            "--server: a, b",
        ),
        (r#"{"mcpServers": {}}"#, "lists no server"),
        (
            r#"{"mcpServers": {"a": {"args": []}}}"#,
            "neither a `command` nor a `url`",
        ),
        (
            r#"{"mcpServers": {"a": {"command": "${UNSET_HERE}"}}}"#,
            "set UNSET_HERE",
        ),
        (
            r#"{"mcpServers": {"a": {"command": "x", "args": ["${MY_TOKEN}"]}}}"#,
            "set MY_TOKEN",
        ),
        ("{\n\"mcpServers\": [", "line 2"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("other.json", text);
        sandbox
            .run(&["init", "--from", "other.json"])
            .exits(2)
            .says("other.json: ")
            .says(words);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_subject_of_a_launcher_is_its_package() {
    let (sandbox, modules) = (Sandbox::new(), crate::common::mcp::pinned("MCP_SERVERS"));
    sandbox
        .run(&["init", "--", &format!("{modules}/.bin/mcp-server-memory")])
        .exits(0);
    let evidence = sandbox.run(&["run"]).exits(0).evidence();
    let files = column(&evidence["subject"], "name");
    assert!(
        files.iter().any(|file| file.ends_with("package.json")),
        "{files:?}"
    );
    assert!(
        files.iter().any(|file| file.ends_with("dist/index.js")),
        "{files:?}"
    );
}
