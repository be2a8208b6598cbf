//! One honest run, and each way of spoiling it.

use serde_json::{Value, json};

use super::diagnosis::{Case, Ending, Party};
use super::traffic::{Rpc, Wire};
use crate::journal::gateway::{Decision, Turn};
use crate::suite::clients::script::Call;

struct Run {
    script: Vec<Call>,
    turns: Vec<Turn>,
    wire: Wire,
    ending: Ending,
    off: bool,
}

fn turn(decision: Value, returned: Value) -> Turn {
    let turn = json!({
        "method": "POST", "path": "/v1/messages", "status": 200, "format": "messages",
        "decision": decision, "returned": returned,
    });
    serde_json::from_value(turn).unwrap()
}

fn decided(decision: Value) -> Vec<Turn> {
    vec![turn(decision, Value::Null)]
}

fn rpc(method: &str, params: Value, result: Value) -> Rpc {
    Rpc {
        method: method.into(),
        params,
        reply: Some(json!({"result": result})),
        status: None,
    }
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn honest() -> Run {
    let call = |index: usize| json!({"kind": "call", "index": index, "name": "", "args": {}});
    let script = json!([
        {"id": "add", "tool": "add", "args": {"n": 2.0, "big": 9_007_199_254_740_993_u64}},
        {"tool": "get", "take": [{"from": "add", "path": "/id", "into": "/id"}]},
    ]);
    let add = json!({"name": "add", "arguments": {"n": 2, "big": 9_007_199_254_740_993_u64}});
    Run {
        script: serde_json::from_value(script).unwrap(),
        turns: vec![
            turn(call(0), Value::Null),
            turn(
                call(1),
                json!({"index": 0, "text": "Output:\n{\"ok\":true,\"id\":7}"}),
            ),
            turn(
                json!({"kind": "done"}),
                json!({"index": 1, "text": "<x>a note</x>"}),
            ),
        ],
        wire: Wire {
            precision: Default::default(),
            contacted: true,
            requests: vec![
                rpc("initialize", json!({}), json!({})),
                rpc(
                    "tools/list",
                    json!({}),
                    json!({"tools": [{"name": "add"}, {"name": "get"}]}),
                ),
                rpc("tools/call", add, text("{\"id\": 7, \"ok\": true}")),
                rpc(
                    "tools/call",
                    json!({"name": "get", "arguments": {"id": 7}}),
                    text("a note"),
                ),
            ],
            trouble: None,
        },
        ending: Ending::Exit(0),
        off: false,
    }
}

fn verdict(spoil: impl FnOnce(&mut Run)) -> Option<(Party, String)> {
    let mut run = honest();
    spoil(&mut run);
    let Run {
        script,
        turns,
        wire,
        ending,
        off,
    } = &run;
    let case = Case {
        script,
        prefix: Some("s"),
        off: *off,
        turns,
        wire,
        ending: ending.clone(),
    };
    case.diagnose()
        .err()
        .map(|blame| (blame.party, blame.problem))
}

#[track_caller]
fn blames(party: Party, words: &str, spoil: impl FnOnce(&mut Run)) {
    let (blamed, problem) = verdict(spoil).expect("the run passed");
    assert!(
        blamed == party && problem.contains(words),
        "{blamed}: {problem}"
    );
}

fn tell(run: &mut Run, text: &str) {
    run.turns[2].returned.as_mut().unwrap().text = text.into();
}

fn not_offered(run: &mut Run) {
    run.turns = decided(json!({"kind": "not_offered", "index": 0}));
    run.wire.requests.truncate(2);
}

fn refused(run: &mut Run, rule: &str, tool: Option<&str>) {
    run.turns = decided(json!({"kind": "refused", "rule": rule, "problem": "", "tool": tool}));
}

#[test]
fn an_honest_run_passes() {
    assert_eq!(verdict(|_| {}), None);
}

#[test]
fn a_result_may_come_back_as_structure_or_cut_if_long() {
    let with = |result: Value, told: String| {
        verdict(|run| {
            run.wire.requests[3].reply = Some(json!({"result": result}));
            tell(run, &told);
        })
    };
    let structured = json!({"content": [], "structuredContent": {"a": 1, "b": 2}});
    assert_eq!(with(structured.clone(), "{\"b\":2,\"a\":1}".into()), None);
    assert!(with(structured, "{\"b\":2}".into()).is_some());
    let long: String = (0..3000).map(|n| format!("{n} ")).collect();
    assert_eq!(with(text(&long), format!("{} [cut]", &long[..2000])), None);
    assert!(with(text(&long), "too long".into()).is_some());
    assert!(with(text(&long[..4000]), long[..2000].into()).is_some());
}

#[test]
fn the_script_is_blamed_only_for_arguments_that_break_the_schema() {
    for (party, required) in [(Party::Script, "title"), (Party::Server, "n")] {
        blames(party, "`add` failed: no", |r| {
            let tool = json!({"name": "add", "inputSchema": {"required": [required]}});
            r.wire.requests[1].reply = Some(json!({"result": {"tools": [tool]}}));
            r.wire.requests[2].reply = Some(json!({"error": {"message": "no"}}));
        });
    }
}

#[test]
fn the_server_is_blamed_for_its_own_faults() {
    let server = Party::Server;
    let error = json!({"result": {"isError": true, "content": [{"type": "text", "text": "full"}]}});
    blames(server, "`add` failed: full", |r| {
        r.wire.requests[2].reply = Some(error)
    });
    blames(server, "`get` failed: no", |r| {
        r.wire.requests[3].reply = Some(json!({"error": {"message": "no"}}))
    });
    blames(server, "got no reply", |r| r.wire.requests[3].reply = None);
    blames(server, "must fail", |r| r.script[1].fails = true);
    blames(server, "has no `/id`", |r| {
        r.wire.requests[2].reply = Some(json!({"result": text("Output")}));
    });
    blames(server, "does not list it", |r| {
        not_offered(r);
        r.script[0].tool = "other".into();
    });
    blames(server, "HTTP status 401", |r| {
        not_offered(r);
        r.wire.requests = vec![Rpc {
            reply: None,
            status: Some(401),
            ..r.wire.requests.remove(0)
        }];
    });
    blames(server, "it exited", |r| {
        r.turns.clear();
        r.wire.requests.clear();
        r.wire.trouble = Some("it exited".into());
    });
    blames(server, "tool-name", |r| {
        refused(r, "tool-name", Some("mcp__s__a.b"))
    });
}

#[test]
fn a_client_that_was_never_wired_up_is_a_matter_of_setup() {
    blames(Party::ClientSetup, "never contacted the gateway", |r| {
        r.turns.clear()
    });
    blames(Party::ClientSetup, "api-key", |r| {
        refused(r, "api-key", None)
    });
    blames(Party::ClientSetup, "never contacted the server", |r| {
        not_offered(r);
        r.wire = Wire::default();
    });
    blames(Party::Gateway, "not served", |r| {
        r.turns = vec![Turn {
            format: None,
            decision: Decision::Unknown,
            ..r.turns.remove(0)
        }];
    });
}

#[test]
fn the_client_is_blamed_for_whatever_it_loses_changes_or_invents() {
    let client = Party::ClientBehaviour;
    let args =
        |r: &mut Run, key: &str, value: Value| r.wire.requests[2].params["arguments"][key] = value;
    blames(client, "changed on the way", |r| args(r, "n", json!("2")));
    blames(client, "changed on the way", |r| {
        args(r, "extra", Value::Null)
    });
    blames(client, "changed on the way", |r| {
        args(r, "big", json!(9_007_199_254_740_992_u64))
    });
    blames(client, "changed on the way", |r| {
        r.wire.requests[3].params["arguments"]["id"] = json!(8)
    });
    blames(client, "in place of `add`", |r| r.wire.requests.swap(2, 3));
    blames(client, "never reached the server", |r| {
        r.wire.requests.truncate(3)
    });
    blames(client, "did not ask for", |r| {
        r.wire.requests.push(r.wire.requests[3].clone())
    });
    blames(client, "another result", |r| tell(r, "done"));
    blames(client, "brought back the result of `get`", |r| {
        r.turns.truncate(2)
    });
    blames(client, "although the server listed it", not_offered);
    blames(client, "tool-name", |r| {
        refused(r, "tool-name", Some("own.tool"))
    });
    blames(client, "status 1", |r| r.ending = Ending::Exit(1));
    blames(client, "signal", |r| r.ending = Ending::Killed);
    blames(client, "hung", |r| r.ending = Ending::TimedOut);
}

#[test]
fn off_means_a_whole_conversation_without_the_server() {
    let off = |r: &mut Run| {
        not_offered(r);
        r.wire = Wire::default();
        r.off = true;
    };
    assert_eq!(verdict(off), None);
    blames(Party::ClientBehaviour, "contacted the server", |r| {
        off(r);
        r.wire.contacted = true;
    });
    blames(Party::ClientBehaviour, "offered the server's tools", |r| {
        off(r);
        r.turns = honest().turns;
    });
    blames(
        Party::ClientBehaviour,
        "before it had offered any tools",
        |r| {
            off(r);
            r.turns = decided(json!({"kind": "side"}));
        },
    );
    blames(Party::ClientSetup, "never contacted the gateway", |r| {
        off(r);
        r.turns.clear();
    });
}

#[test]
fn only_the_answer_to_the_direct_query_is_proof() {
    let claim = |integration: &str| {
        serde_json::from_value(json!({
            "name": "c", "recorder": "r", "actor": "a", "before": "b", "script": [],
            "marker": "the-marker", "integration": integration,
        }))
        .unwrap()
    };
    let stored = json!({"data": {"notes": ["is the-marker here"]}});
    let announced = json!({"data": {}, "notifications": [{"params": "saved the-marker"}]});
    assert_eq!(super::proof(&claim("on"), &stored, false), Ok(()));
    assert!(
        super::proof(&claim("on"), &announced, false)
            .unwrap_err()
            .to_string()
            .starts_with("at fault: server")
    );
    assert!(super::proof(&claim("off"), &stored, false).is_err());
}

#[test]
fn replies_are_paired_by_connection_and_id_and_the_revision_may_be_in_each_call() {
    let row = |direction: &str, connection: u64, message: Value| -> crate::journal::Traffic {
        let row = json!({
            "recorder": "r", "actor": "a", "direction": direction, "connection": connection,
            "unix_ms": 0, "text": message.to_string(),
        });
        serde_json::from_value(row).unwrap()
    };
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "c"},
    });
    let rows = [
        row(
            "request",
            1,
            json!({"id": 1, "method": "tools/call", "params": {"_meta": meta}}),
        ),
        row(
            "request",
            2,
            json!([{"id": 1, "method": "ping"}, {"method": "notifications/x"}]),
        ),
        row("response", 1, json!({"id": 1, "method": "roots/list"})),
        row("response", 1, json!({"id": 1, "result": "first"})),
        row("response", 3, json!({"id": 1, "result": "resumed"})),
    ];
    let wire = super::traffic::decode(&Vec::from_iter(&rows), Default::default());
    let replies = wire
        .requests
        .iter()
        .map(|rpc| &rpc.reply.as_ref().unwrap()["result"]);
    assert_eq!(Vec::from_iter(replies), ["first", "resumed"]);
    assert_eq!(
        super::identity(&wire),
        (json!({"name": "c"}), json!("2026-07-28"))
    );
}
