//! Which MCP rules an audit applies again, and for which it takes the run's word.

use super::*;
use crate::common::mcp::{MODERN, Odd, echo, http, stdio};
use serde_json::json;

/// Passes a lane that waives the rule, removes each report of the breach from all three files, and
/// gives the status of its audit.
fn audit_without_the_reports(server: Odd, rule: &str) -> Option<i32> {
    let mut call = echo();
    call["mcp"]["progress"] = true.into();
    let mut suite =
        server.suite(json!([call, {"mcp": {"surface": true}, "assert": "result.error == null"}]));
    suite["waive"] = json!({rule: "a known quirk"});
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let lane = copy(&sandbox, &sandbox.run(&["run"]).exits(0).lane(0));
    edit_journal(&lane, |entries| {
        entries.retain(|entry| entry["event"].get("anomaly").is_none());
    });
    for file in ["evidence.json", "evaluation.json"] {
        edit_json(&lane.join(file), |stored| {
            let waiver = &mut stored["waivers"][0];
            assert_ne!(waiver["count"], 0, "{server:?} does not break {rule}");
            (waiver["count"], waiver["seen"]) = (0.into(), json!([]));
        });
    }
    recompute(&lane);
    let audited = audit(&sandbox, &lane);
    assert_eq!(
        audited.text().contains("waivers[0]"),
        audited.code != Some(0)
    );
    audited.code
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_breach_that_the_journal_shows_cannot_be_struck_out() {
    for (server, rule) in [
        (stdio("loud-log"), "message-shape"),
        (stdio("stalls"), "bad-progress"),
        (stdio("same-page"), "endless-pages"),
        (stdio("full,two-scopes").speaking(MODERN), "cache-hints"),
        (stdio("odd-result-type").speaking(MODERN), "result-type"),
        (stdio("pings-first").speaking(MODERN), "server-request"),
        (http("json,plain-text"), "content-type"),
        (http("no-get-route"), "get-stream"),
    ] {
        assert_eq!(audit_without_the_reports(server, rule), Some(1), "{rule}");
    }
    // The control: only the bytes show this one, so the same forgery succeeds.
    assert_eq!(
        audit_without_the_reports(stdio("banner"), "stdout-noise"),
        Some(0)
    );
}
