//! The `agent` action: against the reference agent in a real JVM, against sockets that misbehave,
//! and its parser on its own.

use crate::common::reference::built;
use crate::common::{Ran, Sandbox};
use proofmark_run::drivers::agent::line::{self, Event, ReloadState, Reply};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

const HASH: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn run_suite(suite: &Value) -> Ran {
    Sandbox::with_suite(&format!("{suite:#}")).run(&["run"])
}

/// Runs the steps beside a live JVM, as the service `app`.
fn with_agent(protocol: u8, steps: Value) -> Ran {
    run_suite(&agent_suite(protocol, steps))
}

fn agent_suite(protocol: u8, steps: Value) -> Value {
    let (agent, classes) = (built().join("agent.jar"), built().join("classes"));
    let options = "portFile=${{ work }}/agent.port,startupDelaySec=0";
    let app = json!({
        "command": ["java", "-XX:TieredStopAtLevel=1", format!("-Dproofmark.protocol={protocol}"),
                    format!("-javaagent:{}={options}", agent.display()), "-cp", classes, "app.Main"],
        "ready": {"log": "] Watching "},
        "port": {"file": "agent.port"},
    });
    let probe = json!({"send": {"service": "app", "line": "probe", "match": "^\\{"}, "expect": {"json": {"calls": 1}}});
    json!({
        "name": "agent",
        "requires": {"java": ">=17"},
        "services": {"app": app},
        "scenarios": [{"name": "alive", "steps": [probe]}, {"name": "main", "steps": steps}],
    })
}

#[test]
fn strength_makes_no_answer_that_the_driver_would_refuse() {
    let steps = json!([
        {"agent": {"service": "app", "build": {"state": "started"}}, "expect": {"accepted": true}},
        {"agent": {"service": "app", "reload": "status"}},
        {"agent": {"service": "app", "verify": {"class": "app.Value", "sha256": HASH}}},
    ]);
    let sandbox = Sandbox::with_suite(&agent_suite(1, steps).to_string());
    sandbox.run(&["run"]).exits(0);
    let report = sandbox.run(&["strength", "--json"]).exits(0).text();
    let report: Value = serde_json::from_str(&report).unwrap();
    let survivors = report["survivors"].as_array().unwrap();
    let changes = |path: &str| {
        let own = survivors.iter().filter(|one| one["path"] == path);
        Vec::from_iter(own.map(|one| one["change"].as_str().unwrap()))
    };
    assert_eq!(changes("data.buildHold"), ["altered"]);
    assert_eq!(changes("data.status"), ["altered", "dropped"]);
    for echo in ["action", "requestId", "className", "expectedSha256"] {
        assert_eq!(changes(&format!("data.{echo}")), [""; 0], "{echo}");
    }
    assert_eq!(changes("reply"), [""; 0]);
}

#[test]
fn every_verb_works_under_both_protocols() {
    for protocol in [1, 2] {
        let steps = json!([
            {"agent": {"service": "app", "connect": {}}, "expect": {"greeting": {"version": protocol}}},
            {"agent": {"port_file": "agent.port", "doctor": {}}, "expect": {"data": {"buildHold": "none"}}},
            {"agent": {"service": "app", "connection": "a", "build": {"state": "started", "owner": "me"}},
             "expect": {"accepted": true}},
            {"agent": {"service": "app", "build": {"state": "ok", "owner": "you"}}, "expect": {"accepted": false}},
            {"agent": {"service": "app", "build": {"state": "ok"}}, "expect": {"accepted": false}},
            {"agent": {"connection": "a", "scan": {}}},
            {"agent": {"connection": "a", "line": "NO SUCH COMMAND"}},
            {"agent": {"connection": "a", "reload": "pause"},
             "expect": {"data": {"paused": true, "pendingClasses": 0, "buildHold": "named"}, "events": []}},
            {"agent": {"service": "app", "line": "health", "match": "^Health"},
             "assert": ["result.reply.contains('named')"]},
            // HEALTH is answered to everyone, so the connection that stayed open has heard it too.
            {"agent": {"connection": "a", "verify": {"class": "app.Value", "sha256": HASH}},
             "expect": {"data": {"status": "not_observed"}},
             "assert": ["result.events.exists(e, e.message.startsWith('Health'))"]},
            {"agent": {"connection": "a", "disconnect": {}}},
            {"agent": {"service": "app", "connection": "a", "reload": "status"}, "expect": {"data": {"paused": true}}},
        ]);
        with_agent(protocol, steps).exits(0);
    }
}

#[test]
fn a_rejection_fails_a_step_that_does_not_expect_it() {
    let steps = json!([{"agent": {"service": "app", "build": {"state": "ok", "owner": "me"}}, "expect": {"events": []}}]);
    with_agent(1, steps).exits(1).says("accepted");
}

#[test]
fn named_connections_keep_their_seats_and_others_give_theirs_back() {
    let connect =
        |name: &str| json!({"agent": {"service": "app", "connection": name, "connect": {}}});
    let passing = json!({"agent": {"service": "app", "doctor": {}}, "expect": {"data": {"status": "observed"}}});
    let mut steps: Vec<Value> = ["a", "b", "c", "d"].map(connect).into();
    steps.extend(std::iter::repeat_n(passing, 20));
    steps.push(connect("e"));
    with_agent(1, json!(steps)).exits(0);
    steps.push(connect("sixth"));
    with_agent(1, json!(steps))
        .exits(1)
        .says("hung up without a greeting");
}

#[test]
fn a_wrong_token_is_not_greeted() {
    let steps = json!([
        {"id": "real", "file": "agent.port", "expect": {"exists": true}},
        {"write": {"path": "stale.port", "text": format!("${{{{ steps.real.text.substring(0, steps.real.text.size() - 65) }}}}{HASH}\n")}},
        {"agent": {"port_file": "stale.port", "connect": {}}},
    ]);
    with_agent(2, steps)
        .exits(1)
        .says("hung up without a greeting");
}

#[test]
fn a_connection_that_the_agent_closed_is_not_silently_reopened() {
    let steps = json!([
        {"agent": {"service": "app", "connection": "a", "line": "x".repeat(513)}},
        {"agent": {"service": "app", "connection": "a", "doctor": {}}, "expect": {"data": {"status": "observed"}}},
    ]);
    with_agent(1, steps).exits(1).says("closed the connection");
}

fn event(message: &str) -> String {
    format!(
        "{}\r\n",
        json!({"level": "INFO", "message": message, "timestamp": "2026-01-01T00:00:00Z"})
    )
}

const GREETING: &str = "{\"level\":\"CONNECTED\",\"message\":\"\",\"timestamp\":\"\",\"version\":1,\"agent\":\"0.9\"}\n";

/// Runs one step against a socket that greets, then answers a command. `TOKEN` stands for its token.
fn against(greeting: &str, answer: &str, mut step: Value) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    step["agent"]["port"] = listener.local_addr().unwrap().port().into();
    let (greeting, answer) = (greeting.to_owned(), answer.to_owned());
    std::thread::spawn(move || {
        let (mut socket, _) = listener.accept()?;
        socket.write_all(greeting.as_bytes())?;
        for command in BufReader::new(socket.try_clone()?).lines() {
            let command = command?;
            let token = command
                .split([' ', '='])
                .find(|word| word.len() == 16)
                .unwrap_or_default();
            socket.write_all(answer.replace("TOKEN", token).as_bytes())?;
        }
        std::io::Result::Ok(())
    });
    run_suite(&json!({"name": "odd", "scenarios": [{"name": "main", "steps": [step]}]}))
}

fn start(accepted: bool) -> Value {
    json!({"agent": {"build": {"state": "started", "owner": "me"}}, "expect": {"accepted": accepted}})
}

#[test]
fn only_the_reply_with_our_token_counts() {
    let answer = event("BUILD_ACK another started owner=me")
        + &event("BUILD_REJECTED TOKEN started owner=me");
    against(GREETING, &answer, start(false)).exits(0);
    against(GREETING, &answer, start(true))
        .exits(1)
        .says("accepted");
}

#[test]
fn silence_is_not_a_rejection_and_names_the_capability() {
    let mut step = start(false);
    step["agent"]["within"] = "1s".into();
    against(GREETING, "", step)
        .exits(1)
        .says("acknowledged BUILD capability")
        .says("0.9");
}

#[test]
fn an_event_from_before_the_line_is_not_its_answer() {
    let step = json!({"agent": {"line": "HEALTH", "match": "^health"}, "expect": {"reply": "health: now"}});
    against(
        &(GREETING.to_owned() + &event("health: earlier")),
        &event("health: now"),
        step,
    )
    .exits(0);
}

#[test]
fn a_broken_protocol_fails_and_is_quoted() {
    for (greeting, answer, says) in [
        ("SSH-2.0-x\r\n", String::new(), "SSH-2.0-x"),
        (&*event("hello"), String::new(), "not a CONNECTED greeting"),
        (GREETING, "plain words\n".into(), "plain words"),
        (GREETING, "x".repeat(70_000), "a line of over"),
        (
            GREETING,
            event("noise").repeat(10_001),
            "events and no answer",
        ),
        (GREETING, event("BUILD_ACK TOKEN"), "a malformed BUILD_ACK"),
        (
            GREETING,
            event("BUILD_ACK TOKEN ok owner=me"),
            "the agent answered",
        ),
        (
            GREETING,
            event("BUILD_ACK TOKEN started owner=you"),
            "the agent answered",
        ),
    ] {
        against(greeting, &answer, start(true)).exits(1).says(says);
    }
    let receipt = json!({"requestId": "TOKEN", "className": "a.Other", "expectedSha256": HASH, "status": "applied"});
    let step = json!({"agent": {"verify": {"class": "a.B", "sha256": HASH}}, "expect": {"data": {"status": "applied"}}});
    against(
        GREETING,
        &event(&format!("VERIFY_RESULT TOKEN {receipt}")),
        step,
    )
    .exits(1)
    .says("the agent answered");
}

#[test]
fn a_bad_request_is_refused_before_anything_starts() {
    for (request, says) in [
        (json!({"doctor": {}}), "exactly one of `service`"),
        (json!({"port_file": "p"}), "exactly one of `connect`"),
        (
            json!({"port_file": "p", "doctor": {}, "scan": {}}),
            "exactly one of `connect`",
        ),
        (
            json!({"port_file": "p", "disconnect": {}}),
            "needs the name",
        ),
        (
            json!({"port_file": "p", "scan": {}, "match": "x"}),
            "goes with `line`",
        ),
        (json!({"port_file": "p", "line": "a\nb"}), "line feed"),
        (
            json!({"port_file": "p", "build": {"state": "ok", "owner": "two words"}}),
            "the owner",
        ),
        (
            json!({"port_file": "p", "verify": {"class": "a\nSCAN", "sha256": HASH}}),
            "binary name",
        ),
        (
            json!({"port_file": "p", "verify": {"class": "a.B", "sha256": "AB"}}),
            "hexadecimal",
        ),
    ] {
        let step = json!({"agent": request, "expect": {"events": []}});
        run_suite(&json!({"name": "bad", "scenarios": [{"name": "main", "steps": [step]}]}))
            .exits(2)
            .says(says);
    }
}

fn parsed(message: &str) -> Event {
    line::parse_event(event(message).as_bytes()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_message_survives_the_line(message in any::<String>()) {
        prop_assert_eq!(parsed(&message).message, message);
    }

    #[test]
    fn a_cut_line_is_never_an_event(message in any::<String>(), cut in any::<prop::sample::Index>()) {
        let whole = event(&message);
        let whole = whole.trim_end().as_bytes();
        prop_assert!(line::parse_event(&whole[..cut.index(whole.len())]).is_err());
    }

    #[test]
    fn only_an_ack_is_accepted(
        verb in "BUILD_ACK|BUILD_REJECTED|BUILD_ACKED|RELOAD_STATE|VERIFY_RESULT|DOCTOR_RESULT",
        rest in "( |ok|started|owner=|paused=true|[{}\"=é]|[a-z]){0,12}",
    ) {
        let event = parsed(&format!("{verb} t {rest}"));
        let accepted = matches!(line::parse_reply(&event), Some((_, Ok(Reply::Build { accepted: true, .. }))));
        let state = rest.split(' ').next().unwrap();
        prop_assert_eq!(accepted, verb == "BUILD_ACK" && ["ok", "started"].contains(&state));
    }

    #[test]
    fn a_reload_state_round_trips(token in "[A-Za-z0-9_-]{1,64}", paused: bool, classes: u32, actions: u32) {
        let event = parsed(&format!(
            "RELOAD_STATE {token} status paused={paused} pendingClasses={classes} pendingActions={actions} buildHold=none later=1"
        ));
        let state = ReloadState {
            action: "status".into(), paused, pending_classes: classes, pending_actions: actions, build_hold: "none".into(),
        };
        prop_assert_eq!(line::parse_reply(&event), Some((&*token, Ok(Reply::Reload(state)))));
    }

    #[test]
    fn a_report_must_repeat_its_token(token in "[ab]{1,2}", inner in "[ab]{1,2}") {
        let event = parsed(&format!("DOCTOR_RESULT {token} {}", json!({"requestId": inner})));
        prop_assert_eq!(line::parse_reply(&event).unwrap().1.is_ok(), token == inner);
    }

    #[test]
    fn a_port_file_has_a_port_and_at_most_a_whole_token(
        port in 0u32..70_000, token in prop::option::of("[0-9a-f]{63,65}"), end in "\r?\n",
    ) {
        let text = token.as_ref().map_or(port.to_string(), |token| format!("{port}{end}token={token}{end}"));
        let valid = (1..=65_535).contains(&port) && token.as_ref().is_none_or(|token| token.len() == 64);
        let found = line::parse_port_file(&text).map(|found| (u32::from(found.port), found.token));
        prop_assert_eq!(found, valid.then_some((port, token)));
    }
}
