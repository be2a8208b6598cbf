//! Runs the binary on MCP suites, for the `mcp_*` and `init` tests.

use super::{Sandbox, repo};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub const MODERN: &str = "2026-07-28";
pub const ALL_REVISIONS: &str = "2024-11-05,2025-03-26,2025-06-18,2025-11-25,2026-07-28";

/// A variable that scripts/with-tools exports.
pub fn pinned(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/test"))
}

pub fn npm_server(name: &str) -> String {
    format!(
        "{}/@modelcontextprotocol/server-{name}/dist/index.js",
        pinned("MCP_SERVERS")
    )
}

pub fn bridge() -> Value {
    json!([
        "node",
        repo("fixtures/sdk-client/bridge.mjs"),
        pinned("MCP_SDK")
    ])
}

/// The odd server, and how to reach it.
#[derive(Clone, Copy, Debug)]
pub struct Odd {
    pub quirks: &'static str,
    pub revisions: &'static str,
    /// The URL's path; empty for stdio.
    pub path: &'static str,
}

pub const fn stdio(quirks: &'static str) -> Odd {
    Odd {
        quirks,
        revisions: "2024-11-05,2025-03-26,2025-06-18,2025-11-25",
        path: "",
    }
}

pub const fn http(quirks: &'static str) -> Odd {
    stdio(quirks).at("/mcp")
}

impl Odd {
    pub const fn at(self, path: &'static str) -> Self {
        Self { path, ..self }
    }

    pub const fn speaking(self, revisions: &'static str) -> Self {
        Self { revisions, ..self }
    }

    pub fn command(self) -> Vec<String> {
        let server = repo("fixtures/servers/odd/server.mjs");
        let words = [
            "node",
            &server,
            "--quirks",
            self.quirks,
            "--revisions",
            self.revisions,
        ];
        words.map(str::to_owned).into()
    }

    /// A suite of one scenario, whose steps are given in order. `mcp` steps go to this server.
    pub fn suite(self, mut steps: Value) -> Value {
        let mut command = self.command();
        let mut service = json!({"mcp": {}, "env": {"REMOTE_SCHEMA": "elsewhere.json"}});
        if !self.path.is_empty() {
            command.extend(["--port".to_owned(), "${{ ports.odd }}".to_owned()]);
            service["ready"] = json!({"log": "listening"});
            service["mcp"]["url"] =
                format!("http://127.0.0.1:${{{{ ports.odd }}}}{}", self.path).into();
        }
        service["command"] = command.into();
        for step in steps.as_array_mut().unwrap() {
            if let Some(request) = step.get_mut("mcp") {
                request["service"] = "odd".into();
            }
        }
        json!({"name": "odd", "services": {"odd": service}, "scenarios": [{"name": "main", "steps": steps}]})
    }
}

/// A call whose text has characters of two and four bytes.
pub fn echo() -> Value {
    json!({"mcp": {"tool": "echo", "args": {"text": "café 🔥"}}, "assert": ["result.error == null"]})
}

pub struct Run {
    pub exit: i32,
    pub output: String,
    sandbox: Sandbox,
}

/// The exit status, and stdout followed by stderr.
pub fn finish(command: &mut Command) -> (i32, String) {
    let done = command.output().unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    (done.status.code().unwrap(), output)
}

pub fn run_in(sandbox: Sandbox, args: &[&str], env: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command(&["run"]);
    command.args(args).envs(env.iter().copied());
    run_command(sandbox, command)
}

fn run_command(sandbox: Sandbox, mut command: Command) -> Run {
    let (exit, output) = finish(&mut command);
    #[cfg(target_os = "linux")]
    assert_eq!(sandbox.survivors(), [""; 0], "{output}");
    Run {
        exit,
        output,
        sandbox,
    }
}

pub fn run_args(args: &[&str]) -> Run {
    run_in(Sandbox::new(), args, &[])
}

pub fn run_with(suite: &Value, env: &[(&str, &str)]) -> Run {
    run_in(Sandbox::with_suite(&format!("{suite:#}")), &[], env)
}

pub fn run(suite: &Value) -> Run {
    run_with(suite, &[])
}

/// Runs `mcp-contract` on loopback alone. `more` are arguments of `run`, but `NAME=VALUE` sets a var.
pub fn contract(command: &[String], more: &[&str]) -> Run {
    let command = format!("command={}", json!(command));
    let mut args = vec!["run", "mcp-contract", "--set", &command];
    for word in more {
        args.extend(
            word.contains('=')
                .then_some("--set")
                .into_iter()
                .chain([*word]),
        );
    }
    let sandbox = Sandbox::new();
    let command = sandbox.offline(&args);
    run_command(sandbox, command)
}

impl Odd {
    pub fn contract(self, more: &[&str]) -> Run {
        if self.path.is_empty() {
            return contract(&self.command(), more);
        }
        let url = format!("url=http://127.0.0.1:{{port}}{}", self.path);
        let command = [self.command(), vec!["--port".into(), "{port}".into()]].concat();
        contract(&command, &[&[url.as_str()], more].concat())
    }
}

impl Run {
    /// The names of the scenarios that have this status.
    pub fn with_status(&self, status: &str) -> Vec<String> {
        let lanes = self.json("evaluation.json");
        let scenarios = lanes
            .iter()
            .flat_map(|lane| lane["scenarios"].as_array().unwrap());
        let found = scenarios.filter(|scenario| scenario["status"] == status);
        found
            .map(|scenario| scenario["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The rules and scenarios that the first lane warned of.
    pub fn warnings(&self) -> Vec<String> {
        let lane = &self.json("evaluation.json")[0];
        let all = lane["warnings"].as_array().unwrap().iter();
        let names = all.map(|warning| warning.get("scenario").unwrap_or(&warning["rule"]));
        Vec::from_iter(names.map(|name| name.as_str().unwrap().to_owned()))
    }

    /// All that the run printed and stored.
    pub fn everything(&self) -> String {
        let files = super::files_below(&self.sandbox.dir().join("proofmark-runs"));
        let texts = files.iter().map(|file| fs::read_to_string(file).unwrap());
        texts.chain([self.output.clone()]).collect()
    }

    /// The lanes' files of this name, without those of witnesses.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        let all =
            walkdir::WalkDir::new(self.sandbox.dir().join("proofmark-runs")).sort_by_file_name();
        let lanes = all.max_depth(3).into_iter().flatten();
        lanes
            .filter(|entry| entry.file_name() == name)
            .map(|entry| entry.into_path())
            .collect()
    }

    pub fn json(&self, name: &str) -> Vec<Value> {
        let read = |path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        self.files(name).into_iter().map(read).collect()
    }

    /// The evidence of each lane.
    #[track_caller]
    pub fn passed(&self) -> Vec<Value> {
        assert_eq!(self.exit, 0, "{}", self.output);
        let evidence = self.json("evidence.json");
        assert_eq!(
            evidence.len(),
            self.files("evaluation.json").len(),
            "{}",
            self.output
        );
        assert!(!evidence.is_empty());
        evidence
    }

    #[track_caller]
    pub fn failed_with(&self, text: &str) {
        assert_eq!(self.exit, 1, "{}", self.output);
        assert!(
            self.output.contains(text),
            "no {text:?} in:\n{}",
            self.output
        );
        assert_eq!(self.files("evidence.json"), Vec::<PathBuf>::new());
    }

    /// The names of the scenarios that did not pass, in all lanes.
    pub fn unpassed(&self) -> Vec<String> {
        let lanes = self.json("evaluation.json");
        let scenarios = lanes
            .iter()
            .flat_map(|lane| lane["scenarios"].as_array().unwrap());
        let unpassed = scenarios.filter(|scenario| scenario["status"] != "passed");
        unpassed
            .map(|scenario| scenario["name"].as_str().unwrap().to_owned())
            .collect()
    }
}
