//! Each MCP rule has a server that breaks it, and a legal oddity that must not.

use crate::common::mcp::{MODERN, Odd, echo, http, run, stdio};
use crate::common::repo;
use proofmark_core::protocol::references::{self, Reference};
use proofmark_core::suite::rules::{self, Kind, Rule, Rulebook};
use serde_json::{Value, json};
use std::net::TcpListener;

/// The rule, servers that break it and no other, and servers that come close.
type Case = (&'static str, &'static [Odd], &'static [Odd]);

#[rustfmt::skip]
const FRAMES: &[Case] = &[
    ("stdout-noise",
        &[stdio("banner"), stdio("json-log"), stdio("blank-line"), stdio("farewell"), stdio("half-line")],
        &[stdio("crlf"), stdio("chatter")]),
    ("invalid-utf8", &[stdio("bad-utf8"), http("bad-utf8,json")],
        &[stdio("dribble"), http("ragged-events"), http("ragged-events").at("/sse")]),
    ("invalid-message", &[stdio("no-jsonrpc"), stdio("batch"), http("junk-event")],
        &[stdio("extra-member"), stdio("batch").speaking("2025-03-26")]),
    ("oversized-message", &[stdio("oversized")], &[stdio("large")]),
    ("flood", &[stdio("flood")], &[stdio("notifies-first")]),
    ("unknown-id", &[stdio("unknown-id"), stdio("stringified-id"), http("unknown-id")], &[stdio("pings-first")]),
    ("repeated-id", &[stdio("repeated-id"), http("repeated-id")], &[http("notifies-first")]),
    ("result-or-error", &[stdio("result-and-error"), stdio("empty-reply")], &[stdio("extra-member")]),
    ("server-request", &[stdio("pings-first").speaking(MODERN)], &[http("pings-first")]),
    ("redirect", &[http("").at("/moved")], &[http("post-only")]),
    ("content-type", &[http("json,plain-text")], &[http("json")]),
    ("not-accepted", &[http("ok-notifications")], &[http("").at("/sse")]),
    ("session-expired", &[http("expires")], &[http("resumes")]),
    ("handshake", &[stdio("anonymous"), stdio("listed-capability"), stdio("bare-extension").speaking(MODERN)], &[stdio("ignores-probe"), stdio("answers-anything")]),
];

#[rustfmt::skip]
const TOOLS: &[Case] = &[
    ("tool-list",
        &[stdio("nameless-tool"), stdio("no-input-schema"), stdio("array-output"), stdio("no-ttl").speaking(MODERN), stdio("bare-icon"),
            stdio("undeclared-tools")],
        &[stdio("array-output").speaking(MODERN), stdio("no-ttl"), stdio("icon")]),
    ("duplicate-tool", &[stdio("duplicate-tool")], &[stdio("case-twin")]),
    ("endless-pages", &[stdio("same-page"), stdio("endless-pages")], &[stdio("empty-cursor")]),
    ("invalid-schema", &[stdio("invalid-schema"), stdio("tuple-items")], &[stdio("tuple-items").speaking("2025-06-18"), stdio("any-char-pattern")]),
    ("dangling-ref", &[stdio("dangling-ref")], &[stdio("local-ref")]),
    ("remote-ref", &[stdio("remote-ref")], &[stdio("ref-as-data")]),
    ("header-annotation", &[http("bad-header").speaking(MODERN)], &[http("good-header").speaking(MODERN), http("bad-header")]),
    ("root-combinator", &[stdio("root-combinator")], &[stdio("inner-combinator")]),
    ("boolean-schema", &[stdio("boolean-schema")], &[stdio("closed-object")]),
    ("ref-parameter", &[stdio("ref-parameter")], &[stdio("ref-as-data")]),
    ("long-tool-name", &[stdio("long-name")], &[stdio("longest-name")]),
    ("odd-tool-name", &[stdio("spaced-name")], &[stdio("dashed-name")]),
    ("unlisted-tool", &[stdio("hides-echo")], &[stdio("empty-cursor")]),
    ("result-shape",
        &[stdio("no-content"), stdio("data-url"), stdio("empty-resource"), stdio("audio").speaking("2024-11-05"), stdio("link").speaking("2025-03-26")],
        &[stdio("empty-content"), stdio("wrapped-image"), stdio("audio").speaking("2025-03-26"), stdio("deep")]),
    ("missing-structured-content", &[stdio("text-only")], &[stdio("text-only").speaking("2025-03-26")]),
    ("output-schema", &[stdio("breaks-schema"), stdio("breaks-schema,empty-cursor"), http("breaks-schema").speaking(MODERN)],
        &[stdio("extra-field")]),
    ("text-mirrors-structured", &[stdio("text-differs"), stdio("empty-content")], &[stdio("text-reformatted")]),
    ("schema-rejects-missing", &[stdio("lax-schema")], &[stdio("extra-field")]),
];

#[rustfmt::skip]
const MESSAGES: &[Case] = &[
    ("message-shape", &[stdio("loud-log"), http("loud-log")], &[stdio("own-notice")]),
    ("meta-key", &[stdio("private-meta")], &[stdio("named-meta"), stdio("private-meta").speaking("2025-03-26")]),
    ("undeclared-capability",
        &[stdio("notifies-first,undeclared-logging"), stdio("asks-roots"), stdio("says-changed,fixed-tools")],
        &[stdio("undeclared-logging"), stdio("says-changed")]),
    ("unnegotiated", &[stdio("asks-roots").speaking("2025-03-26")], &[stdio("says-changed").speaking("2025-03-26")]),
    ("bad-progress",
        &[stdio("stalls"), stdio("stray-progress"), stdio("late-progress"), http("late-progress")],
        &[stdio("progresses"), http("progresses").speaking(MODERN)]),
    ("request-id", &[stdio("pings-twice"), stdio("fractional-id")], &[stdio("pings-apart")]),
    ("bad-cancellation", &[stdio("cancels-ours"), stdio("cancels-ours").speaking(MODERN)], &[stdio("cancels-own")]),
    ("result-type", &[stdio("no-result-type").speaking(MODERN), stdio("odd-result-type").speaking(MODERN)], &[stdio("odd-result-type")]),
    ("unasked-log", &[stdio("notifies-first").speaking(MODERN), http("notifies-first").speaking(MODERN)], &[stdio("own-notice").speaking(MODERN)]),
    ("input-required", &[stdio("asks-nothing").speaking(MODERN)], &[stdio("asks-again").speaking(MODERN)]),
    ("bad-subscription", &[stdio("says-changed").speaking(MODERN)], &[http("says-changed")]),
    ("get-stream", &[http("no-get-route")], &[http("post-only")]),
    ("accepted-body", &[http("says-accepted")], &[http("").at("/sse")]),
    ("session-id", &[http("spaced-session")], &[http("")]),
    ("wrong-stream", &[http("replies-on-get")], &[http("resumes")]),
    ("event-id", &[http("one-event-id")], &[http("numbers-events")]),
    ("odd-uri", &[stdio("relative-link")], &[stdio("link")]),
    ("lone-surrogate", &[stdio("half-emoji"), http("half-emoji")], &[stdio("dribble")]),
    ("sdk-refuses", &[stdio("loose-pattern"), stdio("local-time")], &[stdio("loose-input-pattern"), stdio("zoned-time")]),
    ("provider-refuses", &[stdio("bare-array"), stdio("bracketed-parameter"), stdio("dotted-name")], &[stdio("typed-array")]),
    ("openapi-schema", &[stdio("type-list")], &[stdio("inner-combinator"), stdio("closed-object")]),
    ("heavy-tool-list", &[stdio("wordy"), stdio("many-tools")], &[stdio("enough-tools")]),
];

/// Rules with a test of their own, here or in mcp_client.rs, mcp_messages.rs or mcp_oauth.rs.
const APART: [&str; 13] = [
    "unresolved-task",
    "inexact-resource",
    "error-code",
    "cache-hints",
    "http-status",
    "client-message",
    "ignores-eof",
    "misspelt-name",
    "tool-success",
    "revision-mismatch",
    "sdk-rejected",
    "error-output-schema",
    "tool-coverage",
];

fn kind(rule: &str) -> Kind {
    Rulebook::TODAY.kind(rule).unwrap()
}

/// The rules that a suite can name, but for those about any process, a build or a baseline.
fn mcp_rules() -> impl Iterator<Item = &'static Rule> {
    let others = [
        rules::PROCESS_LEAK,
        rules::SERVICE_EXIT,
        rules::STALE_WAIVER,
        rules::OTHER_TOOLCHAIN,
        rules::PROJECT_CHANGED,
        rules::COMMAND_CRASH,
        rules::BREAKING_CHANGE,
        rules::COMPATIBLE_CHANGE,
        rules::WORDING_CHANGE,
    ];
    (rules::TABLE.iter()).filter(move |rule| rule.is_adjustable() && !others.contains(rule))
}

/// A suite that calls `echo` and checks nothing else, with `rule` on and every other warning fatal.
fn strict(server: Odd, rule: &str) -> Value {
    let mut call = echo();
    call["mcp"]["progress"] = true.into();
    call["assert"] = json!(["result.error == null || result.error.code == -32603"]);
    let mut suite = server.suite(json!([call]));
    let warnings = mcp_rules()
        .filter(|r| kind(r.name) == Kind::Warning)
        .map(|r| r.name);
    let mut fatal: Vec<_> = warnings.filter(|name| *name != rule).collect();
    fatal.extend((kind(rule) != Kind::Fatal).then_some(rule));
    suite["fatal"] = json!(fatal);
    suite
}

fn check(cases: &[Case]) {
    for &(rule, breaking, legal) in cases {
        assert!(!breaking.is_empty() && !legal.is_empty());
        for &server in breaking {
            println!("{rule}: {server:?}");
            let mut suite = strict(server, rule);
            run(&suite).failed_with(rule);

            // With that one rule out of the way the lane passes, and its evidence says so.
            suite["fatal"]
                .as_array_mut()
                .unwrap()
                .retain(|name| name != rule);
            if kind(rule) == Kind::Fatal {
                suite["waive"] = json!({rule: "a known quirk"});
            }
            let evidence = run(&suite).passed()[0].to_string();
            assert_eq!(
                evidence.contains(rule),
                kind(rule) != Kind::OptIn,
                "{evidence}"
            );
            assert_eq!(
                evidence.contains("a known quirk"),
                kind(rule) == Kind::Fatal
            );
        }
        for &server in legal {
            println!("not {rule}: {server:?}");
            let mut suite = strict(server, rule);
            suite["scenarios"][0]["steps"][0]["expect"] = json!({"data": {"text": "café 🔥"}});
            run(&suite).passed();
        }
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn frame_rules_trip_on_faults_and_not_on_oddities() {
    check(FRAMES);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn tool_rules_trip_on_faults_and_not_on_oddities() {
    check(TOOLS);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn message_rules_trip_on_faults_and_not_on_oddities() {
    check(MESSAGES);
}

#[test]
fn every_rule_is_tested_and_documented() {
    let manual = std::fs::read_to_string(repo("docs/mcp-rules.md")).unwrap();
    for rule in mcp_rules() {
        let tabled = [FRAMES, TOOLS, MESSAGES]
            .concat()
            .iter()
            .any(|case| case.0 == rule.name);
        assert!(
            tabled || APART.contains(&rule.name),
            "{} has no test",
            rule.name
        );
        let Reference { spec, fix } = references::of(rule.name).expect(rule.name);
        let row = (manual.lines()).find(|line| line.starts_with(&format!("| `{}` |", rule.name)));
        assert!(
            row.is_some_and(|row| row.ends_with(&format!("| {spec} | {fix} |"))),
            "{} is not in the manual with its place and fix",
            rule.name
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_error_result_is_validated_only_on_request_and_its_own_error_comes_first() {
    let failing = json!([{"mcp": {"tool": "fail"}, "expect": {"isError": true}}]);
    let mut suite = stdio("").suite(failing.clone());
    run(&suite).passed();
    suite["fatal"] = json!(["error-output-schema"]);
    run(&suite)
        .failed_with(r#"it failed with "disk full", and the result has no structuredContent"#);

    let mut sound = stdio("structured-error").suite(failing);
    sound["fatal"] = json!(["error-output-schema"]);
    run(&sound).passed();

    let unexpected = run(
        &stdio("").suite(json!([{"mcp": {"tool": "fail"}, "expect": {"data": {"text": "x"}}}]))
    );
    unexpected.failed_with("disk full");
    assert!(
        !unexpected.output.contains("outputSchema"),
        "{}",
        unexpected.output
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn coverage_counts_only_calls_that_reached_their_tool() {
    let refused = json!({"mcp": {"tool": "echo"}, "expect": {"error": {"code": -32602}}});
    let suite = |steps| {
        let mut suite = stdio("same-page").suite(steps);
        suite["waive"] = json!({"endless-pages": "it lists only echo this way"});
        suite["fatal"] = json!(["tool-coverage"]);
        suite
    };
    run(&suite(json!([refused]))).failed_with("advertised but never called: echo");
    run(&suite(json!([refused, echo()]))).passed();

    let evidence = run(&stdio("").suite(json!([echo()]))).passed();
    let expected =
        json!({"called": ["echo"], "uncalled": ["ask", "fail", "grow", "slow", "whoami"]});
    assert_eq!(evidence[0]["mcp"]["odd"]["coverage"], expected);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_tool_that_only_ever_fails_has_not_succeeded() {
    let failing = json!({"mcp": {"tool": "fail"}, "expect": {"isError": true}});
    let mut suite = stdio("").suite(json!([echo(), failing]));
    suite["fatal"] = json!(["tool-success"]);
    run(&suite).failed_with("never succeeded: ask, fail, grow, slow, whoami");
    let mut suite = stdio("same-page").suite(json!([echo()]));
    suite["waive"] = json!({"endless-pages": "it lists only echo this way"});
    suite["fatal"] = json!(["tool-success"]);
    run(&suite).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_near_miss_of_a_tool_or_an_argument_is_named() {
    let call = |tool: &str, args: Value| {
        let either = ["result.error == null || result.error.code < 0"];
        let step = json!({"mcp": {"tool": tool, "args": args}, "assert": either});
        let mut suite = stdio("").suite(json!([step]));
        suite["fatal"] = json!(["misspelt-name"]);
        run(&suite)
    };
    call("whoamy", json!({})).failed_with(r#"it is not listed, but "whoami" is"#);
    call("echo", json!({"text": "a", "lenght": 1})).failed_with(r#"but has "length""#);
    call("no_such_tool", json!({})).passed();
    call("echo", json!({"text": "a", "texts": 1, "other": 1})).passed();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_cannot_send_us_elsewhere() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let origin = format!("http://{}", elsewhere.local_addr().unwrap());
    for (server, variable, expected) in [
        (
            stdio("remote-ref"),
            "REMOTE_SCHEMA",
            "never fetched".to_owned(),
        ),
        (
            http("").at("/moved"),
            "MOVED_TO",
            format!("307 with Location: {origin}"),
        ),
        (
            http("").at("/found"),
            "MOVED_TO",
            format!("302 with Location: {origin}"),
        ),
        (
            http("").at("/sse"),
            "MOVED_TO",
            "names an endpoint elsewhere".to_owned(),
        ),
    ] {
        let mut suite = server.suite(json!([echo()]));
        suite["services"]["odd"]["env"] = json!({variable: origin});
        run(&suite).failed_with(&expected);
        assert!(elsewhere.accept().is_err(), "{server:?} made us connect");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_broken_stream_fails_the_step_at_once() {
    for (server, expected) in [
        (http("drops-stream"), "ended before the reply"),
        (http("bad-utf8"), "invalid-utf8"),
        (http("oversized"), "oversized-message"),
        (http("oversized,json"), "oversized-message"),
        (stdio("dies-on-probe"), "server/discover"),
        (stdio("bottomless"), "[too-deep]"),
    ] {
        run(&server.suite(json!([echo()]))).failed_with(expected);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_child_left_running_fails_the_lane() {
    run(&stdio("leaks-child").suite(json!([echo()]))).failed_with("process-leak");
}
