//! What the evidence holds of a step's result: all of it, or its digest. The journal has the reply.

use crate::journal::json::is_too_deep;
use crate::journal::sha256_hex;
use crate::suite::plan::PARSED_FIELDS;
use crate::suite::rules::{self, Rulebook};
use serde::ser::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

/// A larger result is in the evidence by digest only.
pub(super) const LARGEST: usize = 64 << 10;
/// Once the results take this much, so is any that is longer than its digest.
const BUDGET: usize = 16 << 20;
const DIGEST: usize = 100;

/// A result without the JSON of its long text, of which only a part may have been parsed.
struct Unparsed<'a>(&'a Map<String, Value>);

impl Serialize for Unparsed<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(
            self.0
                .iter()
                .filter(|(key, _)| !PARSED_FIELDS.contains(&key.as_str())),
        )
    }
}

/// `used` is the size of the results before it.
pub(super) fn form(result: &Value, used: usize, rules: Rulebook) -> Option<Box<RawValue>> {
    let is_long = |key| {
        result[key]
            .as_str()
            .is_some_and(|text| text.len() > LARGEST)
    };
    let raw = match result.as_object() {
        Some(fields) if rules.has(rules::UNREAD_JSON) && (is_long("text") || is_long("stdout")) => {
            to_raw_value(&Unparsed(fields))
        }
        _ => to_raw_value(result),
    };
    let raw = raw.ok()?;
    let largest = if used > BUDGET && rules.has(rules::RESULT_BUDGET) {
        DIGEST
    } else {
        LARGEST
    };
    match raw.get().len() <= largest && !is_too_deep(result) {
        true => Some(raw),
        false => {
            to_raw_value(&json!({ "sha256": sha256_hex(raw.get()), "bytes": raw.get().len() })).ok()
        }
    }
}
