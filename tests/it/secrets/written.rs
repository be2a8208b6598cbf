//! What `init` and `call --save` write holds no credential, and still runs.

use super::{assert_hidden, assert_verifiable};
use crate::common::{Ran, Sandbox, mcp, repo};
use serde_json::json;

/// Notes its arguments and variables below the project, then is the server.
const LAUNCHER: &str = r#"{ printf '%s\n' "$@"; env; } >given; [ -z "$DATA" ] || echo x >"$DATA"; exec node "$(cat server)""#;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("start.sh", LAUNCHER);
    sandbox.write("server", repo("fixtures/servers/drifting.mjs"));
    sandbox
}

fn with(sandbox: &Sandbox, env: &[(&str, &str)], words: &[&str]) -> Ran {
    let mut command = sandbox.command(words);
    sandbox.finish(command.envs(env.iter().copied()).output().unwrap())
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(sandbox.dir().join(file)).unwrap()
}

/// After `init`, a run with these variables gives the server each of `given`, and stores no credential.
#[track_caller]
fn assert_runs(sandbox: &Sandbox, env: &[(&str, &str)], given: &[&str]) {
    let suite = read(sandbox, "proofmark.yaml");
    for secret in ["MadeUp", "swordfish"] {
        assert!(!suite.contains(secret), "{suite}");
    }
    let ran = with(sandbox, env, &["run"]).exits(0);
    assert_hidden(sandbox, &ran, &["MadeUp", "swordfish"]);
    assert_verifiable(&ran);
    let got = read(sandbox, "given");
    for line in given {
        assert!(
            got.lines().any(|got| got == *line),
            "no {line} in {got}\n{suite}"
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_reference_stays_a_reference_whatever_its_name() {
    let sandbox = project();
    let env = json!({
        "GITHUB_PAT": "${GITHUB_PAT}", "A": "${env:DB}", "B": "x ${input:my-id} y", "C": "$OTHER", "D": "{env:OTHER}",
        "PORT": "${WEB_PORT}", "DEBUG": "${VERBOSE}", "LEVEL": "${LEVEL:-info}", "E": "${OPT:-none}",
        "API_KEY": "${SPARE:-MadeUpF1}", "DB_PASS": "${WORD}", "HEADER": "Bearer MadeUpG1",
    });
    let args = [
        "${workspaceFolder}/start.sh",
        "--with=${OTHER}",
        "Authorization:${HEADER}",
    ];
    let server = json!({ "command": "${SHELL_TO_USE}", "args": args, "env": env });
    sandbox.write(
        ".mcp.json",
        json!({ "mcpServers": { "s": server } }).to_string(),
    );
    let mut env = vec![
        ("GITHUB_PAT", "ghp_MadeUpA123456789"),
        ("DB", "postgres://app:MadeUpB1@127.0.0.1/db"),
        ("MY_ID", "MadeUpC1"),
        ("OTHER", "MadeUpD1"),
        ("OPT", "MadeUpE1"),
        ("WORD", "swordfish"),
        ("SHELL_TO_USE", "sh"),
        ("VERBOSE", "1"),
    ];
    let today = [&env[..], &[("WEB_PORT", "3000")]].concat();
    with(&sandbox, &today, &["init"])
        .exits(0)
        .says("SPARE is not in the suite");
    env.extend([("SPARE", "MadeUpF2"), ("HEADER", "Bearer MadeUpG2")]);
    with(&sandbox, &env, &["run"])
        .exits(3)
        .says("needs the environment variable WEB_PORT");
    env.push(("WEB_PORT", "4000"));
    let given = [
        "PORT=4000",
        "DEBUG=1",
        "LEVEL=info",
        "E=MadeUpE1",
        "B=x MadeUpC1 y",
        "C=MadeUpD1",
        "D=MadeUpD1",
        "API_KEY=MadeUpF2",
        "DB_PASS=swordfish",
        "--with=MadeUpD1",
        "Authorization:Bearer MadeUpG2",
    ];
    assert_runs(&sandbox, &env, &given);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_credential_that_is_spelled_out_becomes_a_variable() {
    let args = [
        "start.sh",
        "--token",
        "MadeUpA1",
        "--api-key=MadeUpB1",
        "postgres://postgres:swordfish@db/a",
        "MadeUpC123456789abc",
    ];
    let env = [
        ("TOKEN", "MadeUpA1"),
        ("API_KEY", "MadeUpB1"),
        ("PASSWORD", "swordfish"),
        ("CREDENTIAL", "MadeUpC123456789abc"),
        ("STRIPE", "MadeUpD123456789"),
    ];
    let given = [&args[1..], &["STRIPE=MadeUpD123456789", "MODE=fast"]].concat();
    let variables = ["--env", "STRIPE=MadeUpD123456789", "--env", "MODE=fast"];
    let vs_code = json!({ "servers": { "s": { "command": "sh", "args": args, "envFile": "${workspaceFolder}/vars" } } });
    let codex = format!(
        "[mcp_servers.s]\ncommand = 'sh'\nargs = {}\nenv_vars = ['STRIPE', 'UNSET']\nenv = {{ MODE = 'fast' }}",
        json!(args)
    );
    for (words, set) in [
        (
            [&["init"], &variables[..], &["--", "sh"], &args].concat(),
            &[][..],
        ),
        (vec!["init", "--from", "a.json"], &[]),
        (vec!["init", "--from", "a.toml"], &env[4..]),
    ] {
        let sandbox = project();
        sandbox.write("a.json", vs_code.to_string());
        sandbox.write("a.toml", &codex);
        sandbox.write("vars", "STRIPE=MadeUpD123456789\nMODE=fast\n");
        with(&sandbox, set, &words)
            .exits(0)
            .says("API_KEY is not in the suite");
        assert_runs(&sandbox, &env, &given);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_over_http_gets_a_free_port_and_its_headers() {
    let sandbox = Sandbox::new();
    let command = [
        mcp::stdio("").command(),
        vec!["--port".into(), "{port}".into()],
    ]
    .concat();
    let server = json!({
        "command": command[0], "args": command[1..], "env": { "ODD_TOKEN": "${MINE}" },
        "url": "http://127.0.0.1:{port}/mcp",
        "headers": { "Authorization": "Bearer MadeUpA1", "X-Team": "MadeUpB123456789" },
    });
    sandbox.write(
        ".mcp.json",
        json!({ "mcpServers": { "s": server } }).to_string(),
    );
    let env = [
        ("MINE", "MadeUpA1"),
        ("AUTHORIZATION", "MadeUpA1"),
        ("X_TEAM", "MadeUpB123456789"),
    ];
    with(&sandbox, &env[..1], &["init"]).exits(0);
    assert!(read(&sandbox, "proofmark.yaml").contains("127.0.0.1:${{ ports.server }}/mcp"));
    sandbox.write("given", "");
    assert_runs(&sandbox, &env, &[]);
    let words = ["surface", "--url", "http://127.0.0.1:{port}/mcp", "--"];
    let command = Vec::from_iter(command.iter().map(String::as_str));
    sandbox
        .run(&[&words, &command[..]].concat())
        .exits(0)
        .says("inputSchema");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn state_below_work_stays_out_of_the_project_and_a_saved_call_has_no_credential() {
    let sandbox = project();
    let server = ["--env", "DATA={work}/notes.db", "--", "sh", "start.sh"];
    sandbox
        .run(&[&["init"], &server[..]].concat())
        .exits(0)
        .says("below {work}");
    for words in [
        &[&["call", "stamp"], &server[..]].concat()[..],
        &["call", "stamp"],
    ] {
        sandbox.run(words).exits(0);
        let given = read(&sandbox, "given");
        assert!(
            given.contains(&format!("DATA={}", sandbox.temp().display())),
            "{given}"
        );
    }
    let call = [
        "call",
        "search",
        "q=see ?token=MadeUpA1",
        "password=swordfish",
        "--save",
        "s",
    ];
    sandbox
        .run(&call)
        .exits(0)
        .says("TOKEN is not in the suite");
    assert_runs(
        &sandbox,
        &[("TOKEN", "MadeUpA2"), ("PASSWORD", "swordfish")],
        &[],
    );
}

#[test]
fn a_build_with_a_credential_in_its_command_gets_no_suite() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["init", "--build", "--", "make", "NPM_TOKEN=MadeUpA1"]);
    assert!(
        !ran.exits(2)
            .says("after `NPM_TOKEN`")
            .text()
            .contains("MadeUp")
    );
    assert!(!sandbox.dir().join("proofmark.yaml").exists());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_password_of_a_data_source_or_of_a_known_tool_is_not_written() {
    let sandbox = project();
    let dsn = "app:MadeUpA1@tcp(localhost:3306)/db";
    let args = ["start.sh", "sshpass", "-p", "MadeUpB"];
    let server = json!({ "command": "sh", "args": args, "env": { "DSN": dsn } });
    let config = json!({ "mcpServers": { "s": server } });
    sandbox.write(".mcp.json", config.to_string());
    with(&sandbox, &[], &["init"]).exits(0);
    let env = [("DSN", dsn), ("PASSWORD", "MadeUpB")];
    assert_runs(&sandbox, &env, &["MadeUpB", &format!("DSN={dsn}")]);
}
