//! What a server says besides its replies reaches the judge once and in order, whichever steps run.

use super::steps;
use crate::common::mcp::{MODERN, echo, run, stdio};
use serde_json::{Value, json};

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn steps_that_overlap_each_get_their_progress_and_break_no_rule() {
    let call = |id: &str| {
        let request =
            json!({"service": "odd", "tool": "echo", "args": {"text": id}, "progress": true});
        json!({"id": id, "mcp": request, "assert": "size(result.notifications) >= 2"})
    };
    let both = json!([{"parallel": [call("a"), call("b"), call("c")]}]);
    steps(stdio("progresses"), both.clone()).passed();
    steps(stdio("stalls"), both).failed_with("[bad-progress]");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_plain_call_journals_no_log() {
    for server in [stdio(""), stdio("").speaking(MODERN)] {
        let run = steps(server, json!([echo(), echo()]));
        run.passed();
        let journal = std::fs::read_to_string(&run.files("journal.jsonl")[0]).unwrap();
        let entries = journal
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let replies = entries.map(|mut entry| entry["event"]["attempt"]["outcome"]["reply"].take());
        let calls = Vec::from_iter(replies.filter(|reply| reply["tool"] == "echo"));
        assert_eq!(
            Vec::from_iter(calls.iter().map(|call| call.get("log"))),
            [None; 2]
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_step_without_a_reply_fails_by_its_rule_and_in_its_own_scenario() {
    let mut suite = stdio("asks-nothing")
        .speaking(MODERN)
        .suite(json!([echo()]));
    let sound = json!({"name": "sound", "steps": [{"mcp": {"service": "odd", "list": "tools"}}]});
    suite["scenarios"].as_array_mut().unwrap().push(sound);
    suite["waive"] = json!({"main": "it asks for nothing"});
    let mut seen = run(&suite).passed()[0]["waivers"][0]["seen"].clone();
    let detail = seen[0].as_object_mut().unwrap().remove("detail").unwrap();
    assert!(detail.to_string().contains("[input-required]"), "{detail}");
    assert_eq!(
        seen,
        json!([{"scenario": "main", "step": "mcp echo", "service": ""}])
    );
}

#[test]
#[cfg(unix)]
fn a_message_between_steps_is_judged_and_its_credential_is_hidden() {
    let script = r#"read line
        echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"s","version":"1"}}}'
        read line
        printf '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":{"password":"%s"}}}\n' "$(echo 7Kq2-Zx91-Lm40-Vb63 | tr -d -)"
        cat >/dev/null"#;
    let run = run(&json!({
        "waive": {"undeclared-capability": "it logs without saying so"},
        "services": {"s": {"command": ["sh", "-c", script], "mcp": {"revision": "2025-11-25"}}},
        "scenarios": [{"name": "a", "steps": [{"mcp": {"service": "s", "connect": {}}}]}],
    }));
    assert_eq!(run.passed()[0]["waivers"][0]["count"], 1);
    let stored = run.everything();
    assert!(stored.contains("\"password\":\"__REDACTED") && !stored.contains("7Kq2Zx91Lm40Vb63"));
}
