//! `proofmark init`: from a server to a suite that passes.

#[cfg(unix)]
mod build;

use crate::common::mcp::{finish, npm_server, run_in, stdio};
use crate::common::{Sandbox, repo};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

fn init(folder: &Sandbox, args: &[impl AsRef<std::ffi::OsStr>]) -> (i32, String) {
    finish(
        folder
            .command(&[])
            .arg("init")
            .args(args)
            .env("API_TOKEN", "t0ken-0123456789"),
    )
}

fn init_odd(folder: &Sandbox, quirks: &'static str) -> (i32, String) {
    init(
        folder,
        &[vec!["--".to_owned()], stdio(quirks).command()].concat(),
    )
}

fn suite(folder: &Sandbox) -> String {
    fs::read_to_string(folder.dir().join("proofmark.yaml")).unwrap()
}

/// Removes the comment marks from the lines that start with `prefix`, after the line that holds `from`.
fn uncomment(folder: &Sandbox, from: &str, prefix: &str) {
    let text = suite(folder);
    let (head, rest) = text.split_at(text.find(from).unwrap());
    let rest = rest.replace(&format!("\n{prefix}# "), &format!("\n{prefix}"));
    fs::write(folder.dir().join("proofmark.yaml"), format!("{head}{rest}")).unwrap();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn two_commands_lead_from_server_memory_to_evidence() {
    let folder = Sandbox::new();
    let (exit, output) = init(&folder, &["--", "node", &npm_server("memory")]);
    assert_eq!(exit, 0, "{output}");
    assert!(output.contains("9 tools"), "{output}");
    assert_eq!(suite(&folder).matches("# - name: calls-").count(), 9);
    assert!(!suite(&folder).contains("do not satisfy"));
    let evidence = &run_in(folder, &[], &[]).passed()[0];
    let subject = evidence["subject"].as_array().unwrap().iter();
    let names = Vec::from_iter(subject.map(|file| file["name"].as_str().unwrap()));
    for file in ["dist/index.js", "package.json"] {
        assert!(
            names.contains(&&*format!("server-memory/{file}")),
            "{names:?}"
        );
    }
    assert_eq!(
        evidence["mcp"]["server"]["coverage"]["called"],
        Value::Array(vec![])
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_drafted_calls_run_once_uncommented_and_init_made_none() {
    let folder = Sandbox::new();
    fs::copy(
        repo("suites/examples/notes/server.js"),
        folder.dir().join("my server.js"),
    )
    .unwrap();
    assert_eq!(init(&folder, &["--", "node", "my server.js"]).0, 0);
    let files: Vec<_> = fs::read_dir(folder.dir())
        .unwrap()
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    assert_eq!(
        files.len(),
        3,
        "`add` would have made notes.json: {files:?}"
    );

    uncomment(&folder, "unique to each run", "  ");
    let run = run_in(folder, &[], &[]);
    // The draft's id is valid, but is no note's.
    run.failed_with("no note id");
    assert_eq!(run.unpassed(), ["calls-get"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_servers_text_stays_text() {
    let folder = Sandbox::new();
    let (exit, output) = init_odd(&folder, "tricky-text");
    assert_eq!(exit, 0, "{output}");
    uncomment(&folder, "## Tricky", "  ");
    let run = run_in(folder, &[], &[]);
    let journal = fs::read_to_string(&run.files("journal.jsonl")[0]).unwrap();
    assert!(
        journal.contains(r#""args":{"a: b":"${{ 1 + 1 }}\n\"x\""}"#),
        "{journal}"
    );
    assert_eq!(run.passed()[0]["scenarios"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_broken_rule_is_reported_and_not_waived_for_the_user() {
    let folder = Sandbox::new();
    let (exit, output) = init_odd(&folder, "farewell");
    assert_eq!(exit, 1, "{output}");
    assert!(
        output.contains("[stdout-noise]") && output.contains("Goodbye"),
        "{output}"
    );
    assert_eq!(
        finish(folder.command(&[]).args(["run", "--out", "first"])).0,
        1
    );
    uncomment(&folder, "waived with a reason", "");
    run_in(folder, &[], &[]).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_dies_of_the_probe_gets_a_suite_without_it() {
    let folder = Sandbox::new();
    let (exit, output) = init_odd(&folder, "dies-on-probe");
    assert!(
        exit == 0 && output.contains("dies of `server/discover`"),
        "{output}"
    );
    run_in(folder, &[], &[]).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn every_tool_of_the_reference_servers_gets_a_valid_draft() {
    for (server, argument, tools) in [("everything", "stdio", 13), ("filesystem", ".", 14)] {
        let folder = Sandbox::new();
        let (exit, output) = init(&folder, &["--", "node", &npm_server(server), argument]);
        assert_eq!(exit, 0, "{output}");
        assert_eq!(suite(&folder).matches("# - name: calls-").count(), tools);
        assert!(!suite(&folder).contains("do not satisfy"));
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_running_server_is_reached_by_url_and_left_running() {
    let mut command = Command::new("node");
    command
        .args(&stdio("").command()[1..])
        .args(["--port", "0"])
        .env("ODD_TOKEN", "t0ken-0123456789");
    let mut server = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let url = format!(
        "http://127.0.0.1:{}/mcp",
        lines
            .next()
            .unwrap()
            .unwrap()
            .trim_start_matches("listening on ")
    );

    let folder = Sandbox::new();
    let (exit, output) = init(&folder, &["--url", &url]);
    assert!(
        exit == 1 && output.contains("401") && output.contains("--bearer"),
        "{output}"
    );
    assert_eq!(
        init(&folder, &["--url", &url, "--bearer", "API_TOKEN"]).0,
        0
    );
    assert!(!suite(&folder).contains("t0ken"));
    run_in(folder, &[], &[("API_TOKEN", "t0ken-0123456789")]).passed();
    assert!(server.0.try_wait().unwrap().is_none());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_suite_points_editors_at_a_schema_that_fits_it() {
    let folder = Sandbox::new();
    let server = repo("suites/examples/notes/server.js");
    let (exit, output) = init(&folder, &["--json", "--", "node", &server]);
    assert_eq!(exit, 0, "{output}");
    let said: Value = serde_json::from_str(&output).unwrap();
    assert!(said["tools"].as_array().unwrap().contains(&"add".into()));

    uncomment(&folder, "unique to each run", "  ");
    let text = suite(&folder);
    let named = text
        .lines()
        .next()
        .unwrap()
        .strip_prefix("# yaml-language-server: $schema=")
        .unwrap();
    let schema = fs::read_to_string(folder.dir().join(named)).unwrap();
    let schema = jsonschema::validator_for(&schema.parse().unwrap()).unwrap();
    let read = |text: &str| proofmark_core::suite::yaml::to_value("suite", text).unwrap();
    schema.validate(&read(&text)).unwrap();
    assert!(!schema.is_valid(&read(&text.replace("expect:", "expct:"))));
}
