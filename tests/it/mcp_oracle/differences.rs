//! Each kind of message on which we and an SDK disagree, with the reason. Where we refuse one, the
//! specification does.

use super::Verdicts;
use super::cases::Case;
use serde_json::Value;

type Difference = (&'static str, fn(&Case, Verdicts) -> bool);

fn at(case: &Case, keys: &[&str]) -> bool {
    keys.iter()
        .any(|key| case.place.rsplit('/').next() == Some(key))
}

fn put(case: &Case, test: fn(&Value) -> bool) -> bool {
    case.put.as_ref().is_some_and(test)
}

fn only_python_takes(verdicts: Verdicts) -> bool {
    !verdicts.ours && !verdicts.typescript
}

fn only_typescript_takes(verdicts: Verdicts) -> bool {
    !verdicts.ours && !verdicts.python
}

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "maxTokens", "pollInterval", "progress", "progressToken", "requestId", "temperature", "total", "ttl", "ttlMs", "size",
    "priority", "costPriority", "speedPriority", "intelligencePriority",
];

#[rustfmt::skip]
pub const DIFFERENCES: &[Difference] = &[
    ("we only warn of a `lastModified` that is no time: the schema asks for a string",
        |case, verdicts| verdicts.ours && verdicts.python && at(case, &["lastModified"])),
    ("we only warn of a boolean as a property's schema: it is sound JSON Schema",
        |case, verdicts| verdicts.ours && verdicts.python && case.place.ends_with("Schema/properties/a") && put(case, Value::is_boolean)),

    ("no SDK checks how the keys of `_meta` are spelt",
        |case, verdicts| !verdicts.ours && at(case, &["_meta"]) && put(case, Value::is_object)),
    ("no SDK pairs tool uses with their results",
        |case, verdicts| !verdicts.ours && case.method == "sampling/createMessage" && case.body["maxTokens"] == 5
            && case.body.to_string().contains("\"tool_") && case.place.starts_with("/messages")),
    ("the SDKs take a list as a sampling message's content in revisions that have none",
        |case, verdicts| !verdicts.ours && case.revision.name() < "2025-11-25" && case.method == "sampling/createMessage" && put(case, Value::is_array)),
    ("the SDKs take a cancellation with no id in revisions that demand one",
        |case, verdicts| !verdicts.ours && case.put.is_none() && at(case, &["requestId"])),
    ("the SDKs leave the inside of a tool's schema to the schema's own validator",
        |case, verdicts| !verdicts.ours && case.place.contains("putSchema/")),

    ("Python takes null for a field that is left out",
        |case, verdicts| !verdicts.ours && verdicts.python && put(case, Value::is_null)),
    ("Python reads a numeral or a boolean as a number, and a number as a boolean",
        |case, verdicts| !verdicts.ours && verdicts.python && at(case, NUMBERS) && put(case, |put| put.is_boolean() || put == "7")),
    ("Python does not check the fields of a form",
        |case, verdicts| !verdicts.ours && verdicts.python && case.place.starts_with("/requestedSchema/properties/")),
    ("Python does not check base64 or URLs",
        |case, verdicts| only_python_takes(verdicts) && at(case, &["data", "blob", "url"]) && put(case, Value::is_string)),
    ("Python takes any `resultType`, and anything in the result of `ping`",
        |case, verdicts| only_python_takes(verdicts) && (at(case, &["resultType"]) || case.method == "ping")),
    ("Python fills in a missing `type`, `ttlMs` or `cacheScope`",
        |case, verdicts| only_python_takes(verdicts) && case.put.is_none() && at(case, &["type", "ttlMs", "cacheScope"])),

    ("TypeScript takes a fraction where the schema has an integer",
        |case, verdicts| only_typescript_takes(verdicts) && case.put == Some(1.5.into())),
    ("TypeScript takes a list for an object whose fields are free",
        |case, verdicts| only_typescript_takes(verdicts) && put(case, Value::is_array)
            && (case.place.starts_with("/capabilities/") || at(case, &["metadata"]))),
    ("TypeScript fills in a missing `content`",
        |case, verdicts| only_typescript_takes(verdicts) && case.put.is_none() && at(case, &["content"])),
    ("TypeScript passes over bad caching hints in discovery",
        |case, verdicts| only_typescript_takes(verdicts) && case.method == "server/discover" && at(case, &["ttlMs", "cacheScope"])),
    ("TypeScript does not know that a prompt's argument has a `title`",
        |case, verdicts| only_typescript_takes(verdicts) && case.place.contains("/arguments/") && at(case, &["title"])),
];
