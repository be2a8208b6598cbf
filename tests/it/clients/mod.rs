//! Client lanes, with the real agent CLIs. Every run has loopback and no other network.
#![cfg(target_os = "linux")]

mod files;
mod user;

use std::fs;

use crate::common::{PROOFMARK, repo};
use serde_json::json;
use user::{
    CANARY, SECRET, User, client_result, memory_server, mentions, pinned_clients_come_first,
    shows_the_five,
};

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn five_clients_pass_over_stdio_and_every_witness_names_its_party() {
    let user = User::new();
    let run = user.example("real-clients", &["--witnesses"]).exits(0);
    shows_the_five(&run);
    assert_eq!(run.evidence()["witnesses"].as_array().unwrap().len(), 6);
    user.proofmark(&["audit", run.dir.as_ref().unwrap().to_str().unwrap()], &[])
        .exits(0);
    let left = fs::read_dir(user.0.temp()).unwrap().flatten();
    let left: Vec<_> = left
        .filter(|entry| entry.file_name().to_string_lossy().contains("client-"))
        .collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn five_clients_pass_over_http_and_the_key_is_in_no_output() {
    let user = User::new();
    let run = user.example("real-clients-http", &["--keep"]).exits(0);
    shows_the_five(&run);
    assert!(mentions(&run, "__REDACTED_MEMORY_API_KEY__") && !mentions(&run, SECRET));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn of_two_clients_at_once_the_one_switched_off_sends_nothing() {
    let user = User::new();
    let run = user
        .example("real-clients-at-once", &["--witnesses"])
        .exits(0);
    assert_eq!(
        run.evidence()["witnesses"][0]["name"],
        "switch-is-overridden"
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_running_server_and_gateway_serve_a_client_file_of_ones_own_and_a_leaked_secret_is_redacted() {
    let user = User::new();
    let claude = fs::read_to_string(repo("clients/claude.yaml")).unwrap();
    // As Claude Code is by default: its tools are hidden until the model searches for them.
    let mine = claude
        .replace("title: Claude Code", "title: Mine")
        .replace("ENABLE_TOOL_SEARCH", "UNUSED");
    user.0.write("mine.yaml", mine);
    let entity = json!({"name": "m-${{ nonce }}", "entityType": "t", "observations": ["${{ secrets.KEY }}"]});
    let query = json!({"service": "running", "tool": "read_graph"});
    let suite = json!({
        "secrets": ["KEY"],
        "files": ["mine.yaml"],
        "services": {
            "gateway": {"command": [PROOFMARK, "gateway", "--port", "${{ ports.g }}"], "ready": {"log": "listening"}},
            "proxy": {
                "command": ["mcp-proxy", "--host", "127.0.0.1", "--port", "${{ ports.m }}", "--", "node", memory_server()],
                "env": {"MEMORY_FILE_PATH": "${{ work }}/graph.jsonl"},
                "ready": {"tcp": "${{ ports.m }}"},
            },
            "running": {"mcp": {"url": "http://127.0.0.1:${{ ports.m }}/mcp"}},
        },
        "recorders": {"tap": {"service": "running", "protocol": "http", "actors": ["a"]}},
        "scenarios": [{"name": "s", "steps": [
            {"id": "before", "mcp": query},
            {"claim": "c", "expect": {"client": {"title": "Mine"}}, "client": {
                "name": "mine", "file": "mine.yaml", "recorder": "tap", "actor": "a", "before": "before",
                "marker": "m-${{ nonce }}", "gateway": "http://127.0.0.1:${{ ports.g }}", "prompt": "--help {home}",
                "script": [{"tool": "create_entities", "args": {"entities": [entity]}}],
            }},
            {"proves": "c", "mcp": query},
            {"log": "gateway", "expect": {"stdout": {"$contains": "select:mcp__subject__create_entities"}}},
        ]}],
    });
    user.0.write("proofmark.yaml", suite.to_string());
    let run = user.proofmark(&["run"], &[("KEY", SECRET)]).exits(0);
    let log = fs::read_to_string(run.lane(0).join("logs/gateway-mine.jsonl")).unwrap();
    assert!(log.contains("__REDACTED_KEY__") && log.contains("--help {home}"));
    assert!(!mentions(&run, SECRET));
    user.proofmark(&["audit", run.dir.as_ref().unwrap().to_str().unwrap()], &[])
        .exits(0);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_built_in_suite_takes_a_server_by_vars_and_a_command_from_the_environment() {
    let user = User::new();
    let line = "claude -p --model=claude-sonnet-4-5 --mcp-config={home}/mcp.json --allowedTools=mcp__{server} -- {prompt}";
    let run = user
        .built_in(&[], &[("PROOFMARK_CLIENT_CLAUDE_COMMAND", line)])
        .exits(0);
    let evidence = run.evidence();
    assert_eq!(
        client_result(&evidence["results"]).unwrap()["client"]["replaced_by"][1],
        "-p"
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_replaced_command_gets_words_and_variables_and_none_of_the_users_or_the_servers() {
    let user = User::new();
    let code = "const [a, b, c] = process.argv.slice(1), e = process.env; \
        console.log(a === e.PROOFMARK_PROMPT, fs.readFileSync(b, 'utf8') === a, fs.existsSync(c), \
        e.PROOFMARK_MARKER.length > 8, JSON.parse(e.PROOFMARK_MCP_COMMAND).length > 1, \
        fs.readFileSync(0).length, JSON.stringify(e))";
    let line =
        format!("client_command=node -e \"{code}\" {{prompt}} {{prompt_file}} {{artifact_dir}}");
    let run = user
        .built_in(&[&line], &[])
        .exits(1)
        .says("client install or config");
    let logs = fs::read_dir(run.lane(0).join("logs")).unwrap().flatten();
    let mut logs = logs.filter(|log| {
        log.file_name()
            .to_string_lossy()
            .ends_with("claude.stdout.log")
    });
    let printed = fs::read_to_string(logs.next().unwrap().path()).unwrap();
    assert!(
        printed.starts_with("true true true true true 0 {"),
        "{printed}"
    );
    assert!(
        !printed.contains(CANARY) && !printed.contains("MEMORY_FILE_PATH"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn other_failures_name_their_party_and_leave_no_evidence() {
    let user = User::new();
    let wrong_tool = "script=[{tool: no_such_tool, args: {a: '{marker}'}}]";
    let echo = "query={tool: 'no_tool_{marker}'}";
    for (sets, words) in [
        (&["gateway=http://127.0.0.1:9"][..], "at fault: gateway"),
        (
            &["client_command=no-such-program"],
            "at fault: client install or config: `no-such-program`",
        ),
        (
            &[wrong_tool],
            "at fault: server: the client did not offer `no_such_tool`",
        ),
        (&[echo, "missing_fails=true"], "before the client ran"),
    ] {
        user.built_in(sets, &[])
            .exits(1)
            .says(words)
            .has_no_evidence();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_missing_client_is_skipped_unless_it_is_required() {
    let user = User::new();
    let run = |more: &[&str]| {
        let script = "script=[{tool: t, args: {a: '{marker}'}}]";
        let args = [
            "run",
            "real-clients",
            "--set",
            "command=[server]",
            "--set",
            script,
            "--set",
            "query={tool: q}",
        ];
        user.proofmark(&[&args, more].concat(), &[("PATH", "/no/such/folder")])
    };
    let summary = run(&["--allow-empty"]).exits(0).has_no_evidence().summary();
    let lanes = summary["lanes"].as_array().unwrap();
    assert_eq!(lanes.len(), 8);
    for lane in lanes {
        assert_eq!(lane["status"], "skipped");
        assert!(
            lane["reason"].as_str().unwrap().contains("not on PATH"),
            "{lane}"
        );
    }
    run(&[]).exits(3).says("skipped");
    run(&["--allow-empty", "--require", "codex"])
        .exits(3)
        .says("codex");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn init_writes_client_lanes_that_pass_as_they_stand() {
    let user = User::new();
    let (server, store) = (memory_server(), user.0.dir().join("graph.jsonl"));
    let env = [("MEMORY_FILE_PATH", store.to_str().unwrap())];
    let init = |tools| {
        user.proofmark(
            &[
                "init",
                "--env",
                env[0].0,
                "--clients",
                tools,
                "--",
                "node",
                &server,
            ],
            &env,
        )
    };
    init("create_entities,nope").exits(2).says("no tool `nope`");
    init("read_graph,read_graph")
        .exits(2)
        .says("no argument that can hold a marker");
    init("create_entities,open_nodes").exits(0);
    assert!(!store.exists(), "init called a tool");
    let run = user
        .proofmark(&["run", "--lane", "direct", "--lane", "claude"], &env)
        .exits(0);
    assert!(run.lane(1).join("evidence.json").exists());
    assert!(fs::read_to_string(store).unwrap().contains("marker-"));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_hub_lane_takes_five_tools_and_believes_only_the_hubs_own_endpoints() {
    let user = User::new();
    let run = |fault: &str| {
        let command = format!(
            "command={}",
            json!(["node", repo("fixtures/servers/hub.mjs"), fault])
        );
        pinned_clients_come_first();
        user.proofmark(
            &["run", "memory-hub", "--lane", "claude", "--set", &command],
            &[],
        )
    };
    let evidence = run("none").exits(0).evidence();
    let calls = &client_result(&evidence["results"]).unwrap()["calls"];
    assert_eq!(
        calls[3]["args"]["id"].as_str().unwrap(),
        calls[1]["data"]["id"]
    );
    run("http-is-empty").exits(1).says("at fault: server");
    run("cites-another").exits(1).says("citations");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_tool_that_the_provider_refuses_fails_the_lane_though_it_is_never_called() {
    let user = User::new();
    let command = json!([
        "node",
        repo("fixtures/clients/faulty-server.mjs"),
        "bare-array",
        memory_server()
    ]);
    // opencode passes the schema on as it is. Codex and Copilot CLI repair it.
    let run = user.built_in(&[&format!("command={command}"), "clients=[opencode]"], &[]);
    run.exits(1)
        .says("at fault: server: the model provider refuses this request (array-items)");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_stores_only_as_it_ends_is_waited_for() {
    let user = User::new();
    let command = json!([
        "node",
        repo("fixtures/clients/faulty-server.mjs"),
        "stores-late",
        memory_server()
    ]);
    user.built_in(&[&format!("command={command}")], &[])
        .exits(0);
}
