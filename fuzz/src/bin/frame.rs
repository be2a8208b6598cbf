//! JSON-RPC framing: a stream's lines, and the messages in each.
#![no_main]

use proofmark_format::journal::json::parse;
use proofmark_format::journal::numbers::Precision;
use proofmark_run::drivers::line_splitter::LineSplitter;
use proofmark_run::drivers::mcp::frame::{Message, Origin, decode};
use serde_json::Value;

/// Small, so that inputs reach it.
const LIMIT: usize = 300;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = lines(bytes, usize::MAX);
    for size in [1, 2 + bytes.len() % 61] {
        assert_eq!(lines(bytes, size), whole, "in chunks of {size}");
    }
    for line in whole.0.iter().flatten() {
        check(line, Origin::Stdout);
    }
    check(bytes, Origin::Http);
});

fn lines(bytes: &[u8], size: usize) -> (Vec<Option<Vec<u8>>>, Vec<u8>) {
    let (mut splitter, mut all) = (LineSplitter::new(LIMIT), Vec::new());
    for chunk in bytes.chunks(size) {
        splitter.push(chunk);
        all.extend(splitter.by_ref().map(|line| Some(line.ok()?.to_vec())));
    }
    (all, splitter.unfinished().to_vec())
}

/// Nothing is dropped in silence, and what raises no anomaly is valid JSON-RPC.
fn check(bytes: &[u8], origin: Origin) {
    let frame = decode(bytes, origin);
    for anomaly in &frame.anomalies {
        assert!(!anomaly.detail.contains(char::is_control), "{anomaly:?}");
    }
    if !frame.anomalies.is_empty() {
        return;
    }
    let sent = match parse(bytes, Precision::Exact).unwrap() {
        Value::Array(items) => items,
        one => vec![one],
    };
    assert!(!sent.is_empty() && sent.len() == frame.messages.len());
    for (sent, read) in sent.iter().zip(&frame.messages) {
        assert_eq!(sent["jsonrpc"], "2.0");
        match read {
            Message::Reply { id, body } => assert!(*id == sent["id"] && body.len() == 1),
            Message::Request { id, method, .. } => {
                assert!(*id == sent["id"] && *method == sent["method"]);
            }
            Message::Notification { method, .. } => {
                assert!(sent.get("id").is_none() && *method == sent["method"]);
            }
        }
    }
}
