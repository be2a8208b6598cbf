//! A user's machine, with keys and settings that no client may see.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{PROOFMARK, Ran, Sandbox, files_below, read_json, repo};

/// Stands in the user's own keys, settings and instructions, which no client may see.
pub const CANARY: &str = "canary-7f3a9c51";
pub const SECRET: &str = "s3cr3t-4e1b88d0c2";
/// Name, pinned version, `clientInfo` name and model format.
const FIVE: [[&str; 4]; 5] = [
    ["claude", "2.1.358", "claude-code", "messages"],
    ["codex", "0.177.3", "codex-mcp-client", "responses"],
    ["copilot", "1.0.102", "copilot-cli", "chat"],
    ["opencode", "1.19.5", "opencode", "chat"],
    ["gemini", "0.72.0", "gemini-cli-mcp-client", "gemini"],
];

/// The home is a repository, full of settings, with the project and the temporary folder inside.
pub struct User(pub Sandbox);

impl User {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        for file in [
            "CLAUDE.md",
            "AGENTS.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
            ".claude/CLAUDE.md",
            ".claude/settings.json",
            ".mcp.json",
            ".codex/config.toml",
            ".gemini/settings.json",
            ".copilot/mcp-config.json",
            "opencode.json",
            ".config/opencode/opencode.json",
            ".git/objects/none",
            ".git/refs/.none",
        ] {
            sandbox.write(&format!("../{file}"), format!("{{ {CANARY}"));
        }
        sandbox.write("../.env", format!("GEMINI_SYSTEM_MD=/{CANARY}"));
        sandbox.write("../.git/HEAD", "ref: refs/heads/main\n");
        Self(sandbox)
    }

    pub fn proofmark(&self, args: &[&str], env: &[(&str, &str)]) -> Ran {
        let mut command = Command::new(repo("scripts/loopback-only"));
        command
            .arg("env")
            .args(env.iter().map(|(name, value)| format!("{name}={value}")));
        command.arg(PROOFMARK).args(args).current_dir(self.0.dir());
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.0.dir().parent().unwrap())
            .env("TMPDIR", self.0.temp());
        for key in [
            "ANTHROPIC_AUTH_TOKEN",
            "OPENAI_API_KEY",
            "GEMINI_API_KEY",
            "GH_TOKEN",
        ] {
            command.env(key, CANARY);
        }
        let ran = self.0.finish(command.output().unwrap());
        assert_eq!(self.0.survivors(), [""; 0]);
        ran
    }

    pub fn example(&self, name: &str, more: &[&str]) -> Ran {
        let suite = repo(&format!("suites/examples/{name}.yaml"));
        let servers = format!("servers={}", pinned("MCP_SERVERS"));
        let args = [&["run", &suite, "--set", &servers, "--require", "*"], more].concat();
        self.proofmark(&args, &[("MEMORY_API_KEY", SECRET)])
    }

    /// The built-in suite with Claude Code alone, on server-memory.
    pub fn built_in(&self, sets: &[&str], env: &[(&str, &str)]) -> Ran {
        let command = format!("command={}", json!(["node", memory_server()]));
        let usual = [
            &command,
            "clients=[claude]",
            "env={MEMORY_FILE_PATH: '{work}/graph.jsonl'}",
            "script=[{tool: create_entities, args: {entities: [{name: '{marker}', entityType: t, observations: []}]}}]",
            "query={tool: read_graph}",
        ];
        let key = |set: &str| set.split('=').next().unwrap().to_owned();
        let kept = usual
            .into_iter()
            .filter(|set| sets.iter().all(|own| key(own) != key(set)));
        let sets = kept
            .chain(sets.iter().copied())
            .flat_map(|set| ["--set", set]);
        self.proofmark(
            &["run", "real-clients"]
                .into_iter()
                .chain(sets)
                .collect::<Vec<_>>(),
            env,
        )
    }
}

/// Whether the text is anywhere in what the run printed or stored.
pub fn mentions(run: &Ran, text: &str) -> bool {
    let holds = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text);
    run.text().contains(text)
        || files_below(run.dir.as_ref().unwrap())
            .into_iter()
            .any(holds)
}

pub fn shows_the_five(run: &Ran) {
    for (lane, [name, version, info, format]) in FIVE.into_iter().enumerate() {
        let evidence = read_json(&run.lane(lane).join("evidence.json"));
        assert_eq!(evidence["tools"][name]["version"], version);
        let result = client_result(&evidence["results"]).unwrap();
        assert_eq!(result["client"]["version"], version);
        assert_eq!(result["clientInfo"]["name"], info);
        assert_eq!(result["format"], format);
        assert!(
            result["revision"].as_str().unwrap().starts_with("202"),
            "{result}"
        );
        assert_eq!(result["calls"].as_array().unwrap().len(), 2);
        let file = fs::read(repo(&format!("clients/{name}.yaml"))).unwrap();
        let sha256 = proofmark_format::journal::sha256_hex(file);
        assert_eq!(
            evidence["files"][format!("suite/used/{}/{name}.yaml", &sha256[..12])],
            sha256
        );
        let log = run.lane(lane).join(format!("logs/gateway-{name}.jsonl"));
        assert!(
            fs::read_to_string(log)
                .unwrap()
                .contains("carry out this acceptance test")
        );
    }
    assert!(!mentions(run, CANARY), "a client saw the user's settings");
}

pub fn client_result(value: &Value) -> Option<&Value> {
    match value {
        Value::Object(map) if map.contains_key("party") => Some(value),
        Value::Object(map) => map.values().find_map(client_result),
        Value::Array(items) => items.iter().find_map(client_result),
        _ => None,
    }
}

fn pinned(variable: &str) -> String {
    pinned_clients_come_first();
    std::env::var(variable).unwrap()
}

/// Never a client that the machine happens to have.
pub fn pinned_clients_come_first() {
    let packages = std::env::var("CLIENT_PACKAGES").expect("run this through scripts/test");
    for [name, ..] in FIVE {
        assert!(
            which::which(name).unwrap().starts_with(&packages),
            "{name} is not the pinned one"
        );
    }
}

pub fn memory_server() -> String {
    format!(
        "{}/@modelcontextprotocol/server-memory/dist/index.js",
        pinned("MCP_SERVERS")
    )
}
