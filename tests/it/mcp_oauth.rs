//! OAuth: against FastMCP's own provider, and against ours for what no real one does on demand.
//! The conformance suite has discovery, registration, scopes and issuers.

use crate::common::mcp::{MODERN, Run, bridge, contract, echo, finish, http, pinned, run};
use crate::common::{Sandbox, repo};
use serde_json::{Value, json};
use std::net::TcpListener;

fn fastmcp(port: &str) -> [String; 3] {
    let server = repo("fixtures/servers/python/protected.py");
    [pinned("MCP_PYTHON"), server, port.to_owned()]
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_fastmcp_server_behind_oauth_gets_evidence_that_holds_no_secret() {
    let url = "url=http://127.0.0.1:{port}/mcp";
    let run = contract(&fastmcp("{port}"), &[url, "oauth=true"]);
    let login = &run.passed()[0]["mcp"]["server"]["sessions"][0]["oauth"];
    assert_eq!(
        [&login["metadata"], &login["registration"]],
        ["challenge", "dynamic"]
    );
    for scenario in ["no-token", "wrong-token", "resource-metadata"] {
        assert!(run.with_status("passed").contains(&scenario.to_owned()));
    }
    // That provider names its secrets so.
    assert!(!run.everything().contains("test_a") && !run.everything().contains("test_refresh"));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn init_logs_in_and_writes_a_suite_that_does() {
    let sandbox = Sandbox::new();
    let url = "http://127.0.0.1:8000/mcp";
    let (exit, output) = finish(
        sandbox
            .offline(&["init", "--url", url, "--oauth", "--"])
            .args(fastmcp("8000")),
    );
    assert_eq!(exit, 0, "{output}");
    let evidence = sandbox
        .finish(sandbox.offline(&["run"]).output().unwrap())
        .exits(0)
        .evidence();
    assert_eq!(
        evidence["mcp"]["server"]["coverage"]["uncalled"],
        json!(["balance"])
    );
}

fn suite(quirks: &'static str, steps: Value) -> Value {
    let mut suite = http(quirks).suite(steps);
    suite["services"]["odd"]["mcp"]["oauth"] = true.into();
    suite
}

/// The odd server prints each secret that it issues, and each has this word in it.
#[track_caller]
fn assert_redacted(run: &Run) {
    let all = run.everything();
    assert!(all.contains("issued __REDACTED_"), "{all}");
    assert_eq!(all.lines().find(|line| line.contains("sesame")), None);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_expired_token_is_refreshed_once_for_all_who_wait() {
    let expire = json!({"http": {"url": "http://127.0.0.1:${{ ports.odd }}/expire"}});
    let call = json!({"tool": "echo", "args": {"text": "a"}});
    let calls = json!({"mcp": {"calls": [call, call, call], "together": true}});
    let run = run(&suite("oauth", json!([echo(), expire, calls])));
    run.passed();
    assert_redacted(&run);
    let count = |grant| {
        run.everything()
            .matches(&format!("granted by {grant}\n"))
            .count()
    };
    assert_eq!(
        [count("authorization_code"), count("refresh_token")],
        [1, 1]
    );
}

fn form(more: Value) -> Value {
    let start = json!({"id": "login", "mcp": {"login": "start"}});
    let post = json!({"id": "form", "http": {"url": "${{ steps.login.data.url }}", "body": "user=ada"}, "expect": {"status": 302}});
    let mut steps = vec![start, post];
    steps.extend(more.as_array().unwrap().iter().cloned().chain([echo()]));
    suite("oauth,login-form", steps.into())
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_suites_own_steps_can_log_in() {
    let location = "${{ steps.form.headers.location }}";
    let handed = run(&form(json!([{"mcp": {"login": {"callback": location}}}])));
    handed.passed();
    assert_redacted(&handed);

    let followed = run(&form(
        json!([{"http": {"url": location}}, {"mcp": {"login": "wait"}}]),
    ));
    followed.passed();
    assert_redacted(&followed);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_person_at_a_terminal_can_log_in_and_without_one_the_run_says_so() {
    let needs_person = suite("oauth,login-form", json!([echo()]));
    let alone = run(&needs_person);
    assert_eq!(alone.exit, 3, "{}", alone.output);
    assert!(
        alone.output.contains("wants someone to log in"),
        "{}",
        alone.output
    );

    // A second Proofmark gives the first its terminal, and does what the person's browser would.
    let sandbox = Sandbox::with_suite(&format!(
        r#"
services:
  run: {{ command: ['{}', run, inner.json, --out, inner], cwd: "${{{{ cwd }}}}", pty: true, stdin: open }}
scenarios:
  - name: browser
    steps:
      - {{ id: shown, log: {{ service: run, match: '(?<url>http://\S+/authorize\S+)' }} }}
      - {{ id: form, http: {{ url: "${{{{ steps.shown.url }}}}", body: user=ada }}, expect: {{ status: 302 }} }}
      - {{ http: {{ url: "${{{{ steps.form.headers.location }}}}" }}, expect: {{ text: {{ $contains: close this page }} }} }}
      - {{ wait: run, expect: {{ exit: 0 }} }}
"#,
        env!("CARGO_BIN_EXE_proofmark")
    ));
    sandbox.write("inner.json", needs_person.to_string());
    sandbox.run(&["run"]).exits(0);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_authorization_server_that_cannot_be_trusted_gets_nothing() {
    for (quirks, expected) in [("oauth,no-pkce", "S256"), ("oauth,other-state", "`state`")] {
        let run = run(&suite(quirks, json!([echo()])));
        run.failed_with(expected);
        assert!(!run.everything().contains("granted by"));
    }
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let mut bound = suite("oauth", json!([echo()]));
    bound["services"]["odd"]["env"]["ISSUER"] =
        format!("http://{}", elsewhere.local_addr().unwrap()).into();
    bound["services"]["odd"]["mcp"]["oauth"] = json!({"clientId": "ours", "clientSecret": "open-sesame", "issuer": "http://127.0.0.1:${{ ports.odd }}"});
    let run = run(&bound);
    run.failed_with("and the client is that of");
    assert!(elsewhere.accept().is_err() && !run.everything().contains("sesame"));
}

/// Whether the odd server got a request that only a client about to log in makes.
fn tried_to_log_in(run: &Run) -> bool {
    let all = run.everything();
    ["register", "authorize", "token"]
        .iter()
        .any(|path| all.contains(&format!("reached /{path}")))
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_secret_or_a_password_goes_to_no_issuer_that_the_user_did_not_name() {
    let server = http("oauth,logs-calls");
    let only = ["--only", "discovery", "oauth=true"];
    for grant in ["client_credentials", "authorization_code"] {
        let client = format!("clientId: ci, clientSecret: open-sesame, grant: {grant}");
        let unnamed =
            server.contract(&[&only[..], &[&format!("oauth_client={{{client}}}")]].concat());
        assert_eq!(unnamed.exit, 3, "{}", unnamed.output);
        assert!(
            unnamed.output.contains("add `issuer: http://127.0.0.1:") && !tried_to_log_in(&unnamed)
        );

        let client = format!("oauth_client={{{client}, issuer: 'http://127.0.0.1:{{port}}'}}");
        let named = server.contract(&[&only[..], &[&client]].concat());
        assert!(
            named.exit == 0 && tried_to_log_in(&named),
            "{}",
            named.output
        );
        let is_declared = named
            .everything()
            .contains("declared io.modelcontextprotocol/oauth-client-credentials");
        assert_eq!(is_declared, grant == "client_credentials");
    }

    // The same server by another name is another origin.
    let location = "${{ steps.form.headers.location }}";
    let mut login = form(json!([{"mcp": {"login": {"callback": location}}}]));
    login["services"]["odd"]["env"]["LOGIN_AT"] = "http://localhost:${{ ports.odd }}".into();
    let unnamed = run(&login);
    assert!(
        unnamed.exit == 3 && !tried_to_log_in(&unnamed),
        "{}",
        unnamed.output
    );
    login["services"]["odd"]["mcp"]["oauth"] =
        json!({"issuer": "http://127.0.0.1:${{ ports.odd }}"});
    run(&login).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_key_header_follows_no_redirect_of_the_sdk_to_another_origin() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let mut suite = http("").at("/moved").suite(json!([echo()]));
    let options = &mut suite["services"]["odd"]["mcp"];
    (options["bridge"], options["headers"]) = (bridge(), json!({"X-Api-Key": "open-sesame"}));
    run(&suite).passed();
    suite["services"]["odd"]["env"]["MOVED_TO"] =
        format!("http://{}", elsewhere.local_addr().unwrap()).into();
    run(&suite).failed_with("redirects to another origin");
    assert!(elsewhere.accept().is_err());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn metadata_must_name_the_resource_for_which_it_was_fetched() {
    for quirks in [
        "oauth,origin-resource",
        "oauth,origin-resource,no-pointer",
        "oauth,origin-resource,root-metadata",
    ] {
        run(&suite(quirks, json!([echo()]))).failed_with("[inexact-resource]");
    }
    for quirks in [
        "oauth,root-metadata",
        "oauth,origin-resource,root-metadata,no-pointer",
    ] {
        run(&suite(quirks, json!([echo()]))).passed();
    }
    let mut waived = suite("oauth,origin-resource", json!([echo()]));
    waived["waive"] = json!({"inexact-resource": "our clients take it"});
    run(&waived).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn endpoints_are_assumed_only_in_2025_03_26_and_only_without_any_metadata() {
    const OLD: &str = "2025-03-26";
    let attempt = |speaks, pinned: &str, (resource, issuer): (u16, u16)| {
        let mut suite = http("oauth,no-metadata")
            .speaking(speaks)
            .suite(json!([echo()]));
        let service = &mut suite["services"]["odd"];
        (service["mcp"]["oauth"], service["mcp"]["revision"]) = (true.into(), pinned.into());
        service["env"] = json!({"RESOURCE_STATUS": resource, "ISSUER_STATUS": issuer});
        run(&suite)
    };
    for pinned in [OLD, "auto"] {
        attempt(OLD, pinned, (404, 404)).passed();
    }
    for (revision, statuses, said) in [
        (OLD, (503, 404), "HTTP 503"),
        (OLD, (404, 503), "HTTP 503"),
        (OLD, (404, 403), "HTTP 403"),
        (OLD, (401, 404), "HTTP 401"),
        ("2025-11-25", (404, 404), "which 2025-11-25 requires"),
    ] {
        let refused = attempt(revision, revision, statuses);
        refused.failed_with(said);
        assert!(!tried_to_log_in(&refused), "{statuses:?}");
    }
    attempt(MODERN, "auto", (404, 404)).failed_with("which 2026-07-28 requires");
}
