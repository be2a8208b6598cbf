//! From a first call to a gate: `call`, `surface`, snapshots, generated inputs, budgets and `strength`.

mod calls;
mod checks;
mod configs;
#[cfg(target_os = "linux")]
mod published;
mod strength;
mod surfaces;

use crate::common::{Ran, Sandbox, repo};
use serde_json::{Value, json};

/// The command of our server, with these changes since its first release.
fn server(changes: &str) -> Vec<String> {
    let start = ["node".to_owned(), repo("fixtures/servers/drifting.mjs")];
    start
        .into_iter()
        .chain(changes.split_whitespace().map(str::to_owned))
        .collect()
}

/// Runs `proofmark WORDS -- COMMAND`.
#[track_caller]
fn on(sandbox: &Sandbox, words: &[&str], command: &[String]) -> Ran {
    let command = Vec::from_iter(command.iter().map(String::as_str));
    sandbox.run(&[words, &["--"], &command].concat())
}

/// A suite on that server, whose `changes` are a var.
fn suite(steps: Value) -> Value {
    json!({
        "vars": { "changes": [] },
        "include": ["proofmark-built-in/lib/tool-checks.yaml"],
        "services": { "s": { "command": [server(""), "${{ vars.changes }}"], "mcp": {} } },
        "scenarios": [{ "name": "checks", "steps": steps }],
    })
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(sandbox.dir().join(file)).unwrap()
}

fn printed(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.text()))
}
