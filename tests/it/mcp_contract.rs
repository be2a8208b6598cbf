//! `mcp-contract`: servers of five SDKs pass it, and each of its scenarios can fail.

mod harm;

use crate::common::mcp::{
    ALL_REVISIONS, MODERN, Odd, Run, contract, http, npm_server, pinned, stdio,
};
use crate::common::repo;
use std::collections::BTreeSet;

const URL: &str = "url=http://127.0.0.1:{port}/mcp";

fn real(command: &[&str], more: &[&str]) -> Run {
    let command = Vec::from_iter(command.iter().map(ToString::to_string));
    contract(&command, more)
}

/// On stdio, for a server that takes longer to start than we wait for an answer to the probe.
fn slow(command: &[&str]) -> Run {
    real(
        &[&["sh", "-c", "sleep 0.6; exec \"$@\"", "slow"], command].concat(),
        &[],
    )
}

#[track_caller]
fn assert_sound(run: &Run, revision: &str, warned: &[&str]) {
    let evidence = &run.passed()[0];
    let mut hello = evidence["results"].as_array().unwrap().iter();
    let hello = hello.rfind(|step| step["id"] == "hello").unwrap();
    assert_eq!(hello["result"]["revision"], revision);
    assert_eq!(run.warnings(), warned, "{}", run.output);
    assert_eq!(run.with_status("not_run"), [""; 0]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn servers_of_the_typescript_sdk_1_keep_the_contract() {
    let everything = npm_server("everything");
    assert_sound(&slow(&["node", &everything]), "2025-11-25", &[]);
    // It takes any Origin, against the specification's first rule for HTTP.
    let port = "env={PORT: '{port}'}";
    let web = real(
        &["node", &everything, "streamableHttp"],
        &[
            URL,
            port,
            "waive={origin: any}",
            "tools=[simulate-research-query]",
        ],
    );
    assert_sound(
        &web,
        "2025-11-25",
        &["task-only-tool-code", "ended-session-status"],
    );
    assert_eq!(web.with_status("waived"), ["origin"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn servers_of_the_typescript_sdk_2_keep_the_contract() {
    let greeter = format!("{}/../greeter.mjs", pinned("MCP_SERVERS"));
    assert_sound(
        &slow(&["node", &greeter]),
        MODERN,
        &["version-of-each-request"],
    );
    assert_sound(
        &real(&["node", &greeter, "{port}"], &[URL, "tools=[greet]"]),
        MODERN,
        &[],
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn servers_of_the_python_sdk_keep_the_contract() {
    let (python, shelf) = (
        pinned("MCP_PYTHON"),
        repo("fixtures/servers/python/server.py"),
    );
    assert_sound(&slow(&[&python, &shelf]), MODERN, &[]);
    assert_sound(
        &real(&[&python, &shelf, "http", "{port}"], &[URL]),
        MODERN,
        &[],
    );
    let older = "url=http://127.0.0.1:{port}/sse";
    assert_sound(
        &real(&[&python, &shelf, "sse", "{port}"], &[older]),
        "2025-11-25",
        &[],
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn servers_of_the_go_and_rust_sdks_keep_the_contract() {
    let (go, rust) = (pinned("MCP_GO"), pinned("MCP_RMCP"));
    assert_sound(&real(&[&go], &[]), MODERN, &["survives-junk"]);
    assert_sound(&slow(&[&go]), MODERN, &["survives-junk"]);
    assert_sound(
        &real(&[&go, "{port}"], &[URL]),
        "2025-11-25",
        &["unknown-method-code"],
    );
    assert_sound(
        &real(&[&rust], &["revisions=['2025-11-25', '2026-07-28']"]),
        MODERN,
        &[],
    );
    assert_sound(&slow(&[&rust]), MODERN, &[]);
}

const fn modern(server: Odd) -> Odd {
    server.speaking(MODERN)
}

/// Each scenario, the one that it reads beside `discovery`, and servers that do not pass it.
#[rustfmt::skip]
const FAULTS: &[(&str, &str, &[Odd])] = &[
    ("discovery", "", &[stdio("dangling-ref"), stdio("full,lacks-prompts/list"), stdio("full,late-nameless")]),
    ("schemas", "", &[stdio("fickle-tools")]),
    ("unknown-method", "", &[stdio("answers-anything"), modern(http("plain-refusal"))]),
    ("unknown-method-code", "unknown-method", &[http("plain-refusal")]),
    ("unknown-tool", "", &[stdio("runs-any-tool")]),
    ("unknown-tool-code", "unknown-tool", &[stdio("tool-crash")]),
    ("bad-arguments", "", &[stdio("full,takes-bad-arguments")]),
    ("nameless-call", "", &[stdio("optional-text,runs-any-tool")]),
    ("alive-after-errors", "", &[stdio("answers-notifications"), stdio("pong"), stdio("lacks-ping")]),
    ("request-ids", "", &[stdio("falsy-id")]),
    ("concurrent-requests", "", &[stdio("shares-id")]),
    ("reads-resources", "", &[stdio("full,lacks-resources/read"), stdio("full,late-contents")]),
    ("resources-exist", "reads-resources", &[stdio("full,gone-resources")]),
    ("resource-templates", "", &[stdio("full,lacks-resources/templates/list")]),
    ("gets-prompts", "", &[stdio("full,lacks-prompts/get"), stdio("full,system-role")]),
    ("prompts-exist", "gets-prompts", &[stdio("full,fussy-prompt")]),
    ("declared-logging", "", &[stdio("lacks-logging/setLevel")]),
    ("declared-completions", "", &[stdio("full,lacks-completion/complete"), stdio("full,many-completions")]),
    ("declared-subscriptions", "",
        &[stdio("full,lacks-resources/subscribe"), modern(stdio("lacks-subscriptions/listen")), modern(http("early-news"))]),
    ("undeclared-capabilities", "",
        &[stdio("undeclared-tools"), stdio("full,undeclared-resources"), stdio("full,undeclared-prompts"), stdio("full,undeclared-completions")]),
    ("unknown-task", "", &[stdio("full,task-crash"), modern(stdio("polled,task-crash"))]),
    ("tasks-answer", "unknown-task", &[stdio("full,no-task-methods")]),
    ("task-only-tool", "", &[stdio("full,runs-without-task")]),
    ("task-only-tool-code", "task-only-tool", &[stdio("full,task-error-result")]),
    ("finished-task", "", &[stdio("full,cancels-finished")]),
    ("unknown-resource", "", &[modern(stdio("full,empty-contents")), modern(stdio("full,old-code"))]),
    ("version-of-each-request", "", &[modern(stdio("first-version"))]),
    ("mismatched-headers", "", &[modern(http("ignores-mcp-method")), modern(http("ignores-mcp-protocol-version,any-version"))]),
    ("name-header", "", &[modern(http("ignores-mcp-name")), modern(http("undecoded-name"))]),
    ("parameter-headers", "", &[modern(http("full,ignores-mcp-param-region"))]),
    ("incomplete-meta", "", &[modern(stdio("remembers-client"))]),
    ("no-token", "", &[http("oauth,session-is-token")]),
    ("wrong-token", "", &[http("oauth,any-token")]),
    ("resource-metadata", "", &[http("oauth,no-metadata"), http("oauth,no-pointer").speaking("2025-06-18")]),
    ("origin", "", &[http("any-origin"), http("same-origin"), http("origin-400"), modern(http("any-origin")), http("any-origin").at("/sse")]),
    ("version-header", "", &[http("any-version-header"), http("any-version-header").speaking(ALL_REVISIONS)]),
    ("ended-session", "", &[http("never-ends")]),
    ("ended-session-status", "ended-session", &[http("ended-400")]),
    ("concurrent-sessions", "", &[http("shares-ids")]),
    ("survives-junk", "", &[stdio("dies-on-junk")]),
    ("invented-revision", "", &[stdio("any-revision")]),
    ("unknown-version", "", &[modern(stdio("any-version"))]),
    ("batches", "", &[stdio("no-batches").speaking("2025-03-26")]),
    ("same-lists", "", &[modern(stdio("full,own-lists"))]),
    ("negotiates-2024-11-05", "", &[stdio("full,late-nameless-then")]),
    ("clean-exit", "", &[stdio("exits-badly")]),
];

fn with_its_vars(server: Odd, more: &[&str]) -> Run {
    let oauth = server.quirks.contains("oauth").then_some("oauth=true");
    server.contract(&[more, oauth.as_slice()].concat())
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn each_scenario_has_a_server_that_does_not_pass_it() {
    for (scenario, earlier, servers) in FAULTS {
        for &server in *servers {
            // A later scenario stops the server that the one before it started.
            let first = match *scenario {
                "clean-exit" => "negotiates-2026-07-28",
                _ if earlier.is_empty() => "discovery",
                _ => earlier,
            };
            let only = ["--only", "discovery", "--only", first, "--only", scenario];
            let run = with_its_vars(server, &only);
            let found = [run.with_status("failed"), run.with_status("warned")];
            assert_eq!(found.concat(), [*scenario], "{server:?}: {}", run.output);
            assert_eq!(run.exit, i32::from(found[1].is_empty()), "{}", run.output);
        }
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn sound_and_odd_servers_pass_every_scenario_between_them() {
    let mut passed = BTreeSet::new();
    for server in [
        stdio("full,ignores-junk"),
        stdio("empty-prompts,no-batches").speaking("2025-06-18"),
        stdio("full").speaking("2025-03-26"),
        modern(stdio("full,polled")),
        http("full,oauth,no-pointer").speaking(ALL_REVISIONS),
        http("full,origin-400,post-only,json").speaking("2025-06-18"),
        http("full,any-version-header").speaking("2025-03-26"),
        http("optional-text").at("/sse"),
    ] {
        let run = with_its_vars(server, &[]);
        run.passed();
        assert_eq!(run.warnings(), [""; 0], "{server:?}: {}", run.output);
        passed.extend(run.with_status("passed"));
    }
    passed.retain(|name| !name.starts_with("negotiates-") || name.ends_with("2024-11-05"));
    assert_eq!(
        passed,
        FAULTS.iter().map(|fault| fault.0.to_owned()).collect()
    );
    let manual = std::fs::read_to_string(repo("docs/mcp-contract.md")).unwrap();
    for name in passed
        .iter()
        .filter(|name| !name.starts_with("negotiates-"))
    {
        assert!(
            manual.contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_hostile_probe_costs_a_warning_unless_it_is_made_fatal() {
    let run = stdio("dies-on-junk").contract(&[]);
    let evidence = &run.passed()[0];
    assert_eq!(run.with_status("warned"), ["survives-junk"]);
    assert_eq!(evidence["warnings"][0]["scenario"], "survives-junk");
    assert!(run.with_status("passed").contains(&"clean-exit".to_owned()));
    assert!(
        run.output
            .contains("survives-junk            robustness   warned"),
        "{}",
        run.output
    );

    let strict = stdio("dies-on-junk").contract(&["fatal=[survives-junk]"]);
    strict.failed_with("fix:      answer a frame that is not JSON");
    assert_eq!(strict.with_status("failed"), ["survives-junk"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_waiver_excuses_its_own_rule_or_scenario_alone() {
    stdio("banner").contract(&[]).failed_with("stdout-noise");
    stdio("banner")
        .contract(&["waive={stdout-noise: it greets}"])
        .passed();
    let waived = "waive={invented-revision: it echoes}";
    stdio("any-revision").contract(&[waived]).passed();
    stdio("any-revision,farewell")
        .contract(&[waived])
        .failed_with("stdout-noise");
    let old = stdio("")
        .speaking("2025-06-18")
        .contract(&["revisions=['2025-06-18', '2025-11-25']"]);
    assert_eq!(old.with_status("failed"), ["negotiates-2025-11-25"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_offers_nothing_is_asked_for_nothing_but_by_one_probe() {
    let asked = |run: &Run| run.everything().matches("asked for ").count();
    let whole = stdio("bare").contract(&[]);
    whole.passed();
    let probe =
        stdio("bare").contract(&["--only", "discovery", "--only", "undeclared-capabilities"]);
    assert_eq!((asked(&whole), asked(&probe)), (4, 4));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn one_cause_is_shown_once_and_first() {
    let dead = stdio("no-settings").contract(&[]);
    dead.failed_with("exited with status 1");
    assert_eq!(
        dead.output.matches("\nerror: ").count(),
        1,
        "{}",
        dead.output
    );
    assert!(
        dead.output.contains("cannot read settings.toml")
            && !dead.output.contains("server/discover")
    );

    let many = stdio("many-tools,bare-arrays").contract(&["--only", "discovery"]);
    assert_eq!(
        many.output.matches("[provider-refuses]").count(),
        1,
        "{}",
        many.output
    );
    assert!(
        many.output.contains("(and 122 more like it)"),
        "{}",
        many.output
    );
}
