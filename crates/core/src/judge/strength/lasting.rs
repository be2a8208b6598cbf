//! What of a recorded value the next run gives too, so that a suggested `expect` may hold it.

use crate::journal::redact::MARK;
use crate::judge::varying::{self, GAP, mask_lane_values};
use regex::Regex;
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

/// Of a text that a pattern holds.
const LONGEST: usize = 200;
const HASH: &str = "[0-9a-f]{32,}";

static WHOLE_HASH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("^{HASH}$")).ok());
/// What stands in place of a port or a secret.
static PLACEHOLDER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"\{{ports\.[^}}]+\}}|{MARK}\w+")).ok());

/// What to hold in place of a value of which a part is another in each run. None if it all lasts.
pub(super) fn instead_of(value: &Value, context: &Map<String, Value>) -> Option<Value> {
    let lasts = |value: &Value| instead_of(value, context).is_none() && !is_port(value, context);
    match value {
        // A list is suggested by its first item, and an object by one of its fields.
        Value::Array(items) => match items.first()? {
            Value::Object(fields) => {
                let kept = fields.clone().into_iter().filter(|(_, own)| lasts(own));
                Some(json!([Map::from_iter(kept)]))
            }
            item => Some(json!({ "$some": instead_of(item, context)? })),
        },
        Value::String(_) => {
            let mut quiet = value.clone();
            mask_lane_values(&mut quiet, context);
            Some(json!({ "$matches": shape(quiet.as_str()?)? }))
        }
        _ => None,
    }
}

pub(super) fn is_port(value: &Value, context: &Map<String, Value>) -> bool {
    let ports = context.get("ports").and_then(Value::as_object);
    ports.is_some_and(|ports| ports.values().any(|port| port == value))
}

/// A regex for the text, if it has a hash, a time, a UUID, a port or a secret.
fn shape(text: &str) -> Option<String> {
    if WHOLE_HASH.as_ref()?.is_match(text) {
        return Some(format!("^{HASH}$"));
    }
    let marked = varying::marked(&PLACEHOLDER.as_ref()?.replace_all(text, GAP), GAP);
    if marked == text {
        return None;
    }
    // The lane's own values could have signs that a regex reads.
    let marked = marked.replace("{work}", GAP).replace("{nonce}", GAP);
    let start = &marked[..marked.floor_char_boundary(LONGEST)];
    let parts = Vec::from_iter(start.split(GAP).map(regex::escape));
    let end = if start == marked { "$" } else { "" };
    Some(format!("(?s)^{}{end}", parts.join(".+")))
}
