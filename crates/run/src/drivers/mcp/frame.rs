//! Bytes to JSON-RPC messages. No I/O: whatever a server writes comes out as messages and anomalies.

use serde_json::{Map, Value};

use super::mend;
use crate::journal::json::{nesting, parse_deep, settled};
use crate::journal::numbers::Precision;
use crate::journal::{Anomaly, MAX_STEP_DEPTH};
use crate::suite::rules::{self, Rule};

/// Room for 16 MiB of content and its envelope.
pub const MAX_FRAME: usize = 17 * 1024 * 1024;

pub fn oversized() -> Anomaly {
    let detail = format!("a message is longer than {} MiB", MAX_FRAME >> 20);
    Anomaly::new(rules::OVERSIZED_MESSAGE, detail)
}

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    /// `body` holds `result` or `error`. A missing id reads as null.
    Reply {
        id: Value,
        body: Map<String, Value>,
    },
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
}

/// Where a frame came from, which decides what to call one that is no message at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Stdout,
    Http,
}

/// What one line, event or body held.
#[derive(Debug, Default, PartialEq)]
pub struct Frame {
    pub messages: Vec<Message>,
    pub anomalies: Vec<Anomaly>,
    /// The messages came as an array, which only some revisions allow.
    pub batch: bool,
}

/// Reads a frame. A damaged message is still delivered if its meaning is clear, so that a suite
/// which waives the rule can go on.
pub fn decode(bytes: &[u8], origin: Origin) -> Frame {
    let mut frame = Frame::default();
    let text = String::from_utf8_lossy(bytes);
    if let Err(error) = std::str::from_utf8(bytes) {
        let detail = format!("at byte {}: {}", error.valid_up_to(), quote(&text));
        (frame.anomalies).push(Anomaly::new(rules::INVALID_UTF8, detail));
    }
    let values = match read(&text, &mut frame.anomalies) {
        Ok(Value::Array(items)) if !items.is_empty() && items.iter().all(is_message) => {
            frame.batch = true;
            items
        }
        Ok(value) if is_message(&value) => vec![value],
        other => {
            frame
                .anomalies
                .push(not_a_message(&text, other.err(), origin));
            return frame;
        }
    };
    for value in values {
        if let Value::Object(fields) = value {
            let mut report = |rule, problem: &str| {
                let detail = format!("{problem}: {}", quote(&text));
                frame.anomalies.push(Anomaly::new(rule, detail));
            };
            frame.messages.extend(message(fields, &mut report));
        }
    }
    frame
}

fn parse(text: &str) -> serde_json::Result<Value> {
    settled(parse_deep(text.as_bytes())?, Precision::Exact)
}

/// JSON allows a lone surrogate, and serde_json does not.
fn read(text: &str, anomalies: &mut Vec<Anomaly>) -> serde_json::Result<Value> {
    parse(text).or_else(|error| {
        let value = parse(&mend::lone_surrogates(text).ok_or(error)?)?;
        let problem = "a string has half of a character, which the Python SDK refuses";
        let detail = format!("{problem}: {}", quote(text));
        anomalies.push(Anomaly::new(rules::LONE_SURROGATE, detail));
        Ok(value)
    })
}

/// A JSON log line is not an attempt at a message; a reply that forgot `jsonrpc` is.
fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    has("jsonrpc") || (has("id") && (has("result") || has("error")))
}

fn not_a_message(text: &str, error: Option<serde_json::Error>, origin: Origin) -> Anomaly {
    let cause = error.filter(|_| text.trim_start().starts_with('{'));
    let is_meant = cause.is_some() && text.contains("\"jsonrpc\"");
    if is_meant && nesting(text.as_bytes()) > MAX_STEP_DEPTH {
        let detail = format!("a message is nested more than {MAX_STEP_DEPTH} levels deep");
        return Anomaly::new(rules::TOO_DEEP, detail);
    }
    if is_meant && mend::non_finite(text).is_some_and(|finite| parse(&finite).is_ok()) {
        let problem = "NaN and Infinity are not JSON; send null or a string for them";
        let detail = format!("{problem}: {}", quote(text));
        return Anomaly::new(rules::INVALID_MESSAGE, detail);
    }
    let cause = cause.map(|error| format!(" ({error})")).unwrap_or_default();
    let seen = format!("not a JSON-RPC message{cause}: {}", quote(text));
    match origin {
        Origin::Stdout if !is_meant => Anomaly::new(
            rules::STDOUT_NOISE,
            format!("{seen}; log to stderr instead"),
        ),
        _ => Anomaly::new(rules::INVALID_MESSAGE, seen),
    }
}

fn message(mut fields: Map<String, Value>, report: &mut impl FnMut(Rule, &str)) -> Option<Message> {
    if fields.remove("jsonrpc").is_none_or(|v| v != "2.0") {
        report(rules::INVALID_MESSAGE, "`jsonrpc` is not \"2.0\"");
    }
    let id = fields.remove("id");
    let method = match fields.remove("method") {
        None => return Some(reply(id.unwrap_or_default(), fields, report)),
        Some(Value::String(method)) => method,
        Some(_) => {
            report(rules::INVALID_MESSAGE, "`method` is not a string");
            return None;
        }
    };
    let params = fields.remove("params");
    if params.as_ref().is_some_and(|params| !params.is_object()) {
        report(rules::INVALID_MESSAGE, "`params` is not an object");
    }
    let params = params.unwrap_or_else(|| Map::new().into());
    match id {
        None => Some(Message::Notification { method, params }),
        Some(id @ (Value::String(_) | Value::Number(_))) => {
            Some(Message::Request { id, method, params })
        }
        Some(_) => {
            let problem = "a request's id is neither a string nor a number";
            report(rules::INVALID_MESSAGE, problem);
            None
        }
    }
}

fn reply(id: Value, mut body: Map<String, Value>, report: &mut impl FnMut(Rule, &str)) -> Message {
    body.retain(|key, _| key == "result" || key == "error");
    match (body.get("result"), body.get("error")) {
        (Some(_), Some(_)) => report(rules::RESULT_OR_ERROR, "a reply has both result and error"),
        (None, None) => report(
            rules::RESULT_OR_ERROR,
            "a reply has neither result nor error",
        ),
        (Some(result), None) if !result.is_object() => {
            report(rules::INVALID_MESSAGE, "`result` is not an object");
        }
        (None, Some(error)) if !(error["code"].is_i64() && error["message"].is_string()) => {
            let problem = "`error` needs an integer code and a string message";
            report(rules::INVALID_MESSAGE, problem);
        }
        _ => {}
    }
    Message::Reply { id, body }
}

/// A text on one line, between backticks. The journal shortens it, once it is redacted.
pub fn quote(text: &str) -> String {
    let mut shown = String::from("`");
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown + "`"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn rules(text: &str) -> Vec<String> {
        let frame = decode(text.as_bytes(), Origin::Stdout);
        frame
            .anomalies
            .into_iter()
            .map(|anomaly| anomaly.rule)
            .collect()
    }

    #[test]
    fn each_kind_of_damage_has_its_rule() {
        for (text, expected) in [
            ("", rules::STDOUT_NOISE),
            ("[]", rules::STDOUT_NOISE),
            (r#"{"loss":NaN}"#, rules::STDOUT_NOISE),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":{"a":NaN}}"#,
                rules::INVALID_MESSAGE,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":{"a":"\ud83d"}}"#,
                rules::LONE_SURROGATE,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":{"a":1,}}"#,
                rules::INVALID_MESSAGE,
            ),
            (r#"{"level":30,"id":7}"#, rules::STDOUT_NOISE),
            (r#"{"id":1,"result":{}}"#, rules::INVALID_MESSAGE),
            (r#"{"jsonrpc":"2.0","id":1}"#, rules::RESULT_OR_ERROR),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":{},"error":null}"#,
                rules::RESULT_OR_ERROR,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"result":7}"#,
                rules::INVALID_MESSAGE,
            ),
            (
                r#"{"jsonrpc":"2.0","id":1,"error":"no"}"#,
                rules::INVALID_MESSAGE,
            ),
            (
                r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#,
                rules::INVALID_MESSAGE,
            ),
            (r#"{"jsonrpc":"2.0","method":7}"#, rules::INVALID_MESSAGE),
        ] {
            assert_eq!(rules(text), [expected.name], "{text}");
        }
    }

    #[test]
    fn deep_nesting_is_reported_not_followed() {
        assert_eq!(rules(&"[".repeat(100_000)), [rules::STDOUT_NOISE.name]);
        let nested = |levels| {
            let (open, close) = ("[".repeat(levels), "]".repeat(levels));
            rules(&format!(
                r#"{{"jsonrpc":"2.0","id":1,"result":{{"a":{open}{close}}}}}"#
            ))
        };
        assert_eq!(nested(MAX_STEP_DEPTH - 2), [""; 0]);
        assert_eq!(nested(100_000), [rules::TOO_DEEP.name]);
    }

    #[test]
    fn a_quote_is_whole_and_spells_out_control_characters() {
        let text = "x".repeat(5000);
        assert_eq!(quote(&text), format!("`{text}`"));
        assert_eq!(quote("\u{1b}[0m\""), "`\\u{1b}[0m\"`");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_frame_passes_unnoticed(at in 0..60usize, junk in any::<Vec<u8>>(), cut in 0..4usize) {
            let mut bytes = br#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"text":"a b c"}]}}"#.to_vec();
            bytes.splice(at..at + cut, junk.into_iter().take(3));
            let frame = decode(&bytes, Origin::Stdout);
            prop_assert!(!frame.messages.is_empty() || !frame.anomalies.is_empty());
            let sound = serde_json::from_slice::<Value>(&bytes).is_ok();
            prop_assert!(sound || !frame.anomalies.is_empty());
        }

        #[test]
        fn a_sound_reply_comes_through_unchanged(id in any::<i64>(), text in any::<String>()) {
            let sent = json!({"jsonrpc": "2.0", "id": id, "result": {"text": text}});
            let frame = decode(sent.to_string().as_bytes(), Origin::Http);
            let body = Map::from_iter([("result".to_owned(), sent["result"].clone())]);
            prop_assert_eq!(frame.messages, [Message::Reply { id: id.into(), body }]);
            prop_assert!(frame.anomalies.is_empty());
        }
    }
}
