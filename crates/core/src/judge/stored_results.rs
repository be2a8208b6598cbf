//! What the evidence holds of a step's result: all of it, or its digest. The journal has the reply.

use super::state::Judge;
use super::surface::Change;
use crate::journal::json::is_too_deep;
use crate::journal::{Prose, ProseFields, sha256_hex};
use crate::suite::actions::Action;
use crate::suite::plan::{PARSED_FIELDS, Step};
use crate::suite::rules::{self, Rulebook};
use schemars::JsonSchema;
use serde::ser::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::sync::LazyLock;

/// A larger result is in the evidence by digest only.
pub(super) const LARGEST: usize = 64 << 10;
/// Once the results take this much, so is any that is longer than its digest.
const BUDGET: usize = 16 << 20;
const DIGEST: usize = 100;

/// The fields of results in which the judge writes sentences. A driver's are in the journal, so
/// they are the same in every replay.
#[derive(JsonSchema, serde::Serialize)]
struct Worded {
    /// Of `mcp`, with a baseline.
    changes: Vec<Change>,
    /// Of `client`.
    problem: Prose,
}

/// Removes the judge's sentences from a result.
pub fn keep_facts(result: &mut Value) {
    static PROSE: LazyLock<ProseFields> = LazyLock::new(ProseFields::of::<Worded>);
    PROSE.remove_from(result);
}

/// Whether a step that passed can have such sentences in its result.
pub fn may_have_prose(step: &Step) -> bool {
    match step.action {
        Action::Client => step.checked.includes("problem"),
        Action::Mcp => step.request.field("baseline").is_some(),
        _ => false,
    }
}

/// Stored results, by their facts. A suite can read our sentences, so a replay must show it the
/// ones that it saw when it ran.
#[derive(Default)]
pub struct StoredWording(HashMap<(String, bool), Value>);

fn facts(result: &Value) -> Value {
    let mut facts = result.clone();
    keep_facts(&mut facts);
    facts
}

/// That there is a problem is a fact, however it is worded.
fn key(result: &Value) -> (String, bool) {
    (facts(result).to_string(), result["problem"].is_null())
}

impl StoredWording {
    pub(super) fn restore(&self, step: &Step, result: Value) -> Value {
        if self.0.is_empty() || !may_have_prose(step) {
            return result;
        }
        self.0.get(&key(&result)).map_or(result, Value::clone)
    }
}

impl Judge {
    pub fn reuse_wording(&mut self, stored: impl Iterator<Item = Value>) {
        let by_facts = stored.map(|result| (key(&result), result));
        self.domains.wording = StoredWording(by_facts.collect());
    }
}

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

fn written(result: &Value, rules: Rulebook) -> Option<Box<RawValue>> {
    let is_long = |key| {
        result[key]
            .as_str()
            .is_some_and(|text| text.len() > LARGEST)
    };
    match result.as_object() {
        Some(fields) if rules.has(rules::UNREAD_JSON) && (is_long("text") || is_long("stdout")) => {
            to_raw_value(&Unparsed(fields)).ok()
        }
        _ => to_raw_value(result).ok(),
    }
}

/// Adds the result's size to `used`. Sizes and digests are of the facts alone.
pub(super) fn form(result: &Value, used: &mut usize, rules: Rulebook) -> Option<Box<RawValue>> {
    let whole = written(result, rules)?;
    let has_prose = !(result["changes"][0].is_null() && result["problem"].is_null());
    let facts = (has_prose && rules.has(rules::RESULT_FACTS))
        .then(|| written(&facts(result), rules))
        .flatten();
    let facts = facts.as_ref().unwrap_or(&whole).get();
    let largest = match *used > BUDGET && rules.has(rules::RESULT_BUDGET) {
        true => DIGEST,
        false => LARGEST,
    };
    if facts.len() <= largest && !is_too_deep(result) {
        *used += facts.len();
        return Some(whole);
    }
    let digest =
        to_raw_value(&json!({ "sha256": sha256_hex(facts), "bytes": facts.len() })).ok()?;
    *used += digest.get().len();
    Some(digest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_size_or_digest_depends_on_the_wording() {
        let stored = |text: usize, class: &str, how: &str| {
            let change = json!({ "class": class, "what": "tools.a", "how": how });
            let result = json!({ "data": "x".repeat(text), "changes": [change], "problem": how });
            let mut used = 0;
            let stored = form(&result, &mut used, Rulebook::TODAY).unwrap();
            (used, stored.get().to_owned())
        };
        let long = "is gone ".repeat(LARGEST);
        let (small, wordy) = (
            stored(1, "breaking", "is gone"),
            stored(1, "breaking", &long),
        );
        assert_eq!(small.0, wordy.0);
        assert!(small.1.contains("is gone") && wordy.1.contains("is gone"));
        let large = stored(LARGEST, "breaking", "is gone");
        assert!(large.1.contains("sha256"));
        assert_eq!(large, stored(LARGEST, "breaking", &long));
        assert_ne!(large, stored(LARGEST, "undecide", "is gone"));
    }
}
