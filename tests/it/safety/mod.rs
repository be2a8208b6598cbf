//! Nothing is sealed that leaks a secret, loses a file or cannot be audited, in bounded time and memory.
#![cfg(target_os = "linux")]

mod bounds;
mod copying;
mod keepers;
mod leaks;
mod names;

use crate::common::{PROOFMARK, Ran, Sandbox};
use serde_json::{Value, json};
use std::process::Command;

/// A suite of one scenario, with the keys of `top`.
fn suite(mut top: Value, steps: Value) -> Sandbox {
    top["scenarios"] = json!([{ "name": "only", "steps": steps }]);
    Sandbox::with_suite(&top.to_string())
}

fn steps(steps: Value) -> Sandbox {
    suite(json!({}), steps)
}

/// A step whose script has the test's own folder as `$0`.
fn shell(script: &str) -> Value {
    json!({ "run": ["sh", "-c", script, "${{ cwd }}"] })
}

/// A script in the sandbox's folder, with the binary as `$0`.
fn script(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("bash");
    command
        .args(["-c", script, PROOFMARK])
        .current_dir(sandbox.dir())
        .env("TMPDIR", sandbox.temp());
    command
        .env_remove("GITHUB_ACTIONS")
        .env_remove("GITHUB_STEP_SUMMARY");
    command
}

#[track_caller]
fn run_script(sandbox: &Sandbox, text: &str) -> Ran {
    sandbox.finish(script(sandbox, text).output().unwrap())
}

/// A stdio MCP server with this one tool, which gives its arguments back and prints their `noise`.
fn echo_server(output_schema: Value) -> Value {
    let server = r#"
const tool = { name: "echo", inputSchema: { type: "object" }, outputSchema: JSON.parse(process.argv[1]) };
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (params?.arguments?.noise) console.log(params.arguments.noise);
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: [tool] },
    "tools/call": { content: [], structuredContent: params?.arguments },
  }[method];
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});"#;
    json!({ "s": { "command": ["node", "-e", server, output_schema.to_string()], "mcp": { "revision": "2025-11-25" } } })
}
