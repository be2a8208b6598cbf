//! Arguments to try a tool with: valid ones, those at its bounds, and invalid ones.
//!
//! Each case is the smallest arguments with one thing changed, and the short ones come first. Which are valid is for a validator to say, not for this file.

use super::examples::{self, kind};
use crate::journal::sha256_hex;
use serde_json::{Map, Value, json};
use std::collections::HashSet;

const DEEPEST: usize = 4;
/// No more properties of an object are varied once it has this many variants.
const MOST: usize = 500;
const LONGEST: u64 = 5000;
const LETTERS: [&str; 12] = [
    "a", "Z", "7", " ", "é", "工", "🔥", "\"", "\\", "\n", "%", "<",
];

/// The same seed gives the same numbers on every system.
fn random(seed: &str, salt: impl std::fmt::Display) -> u64 {
    u64::from_str_radix(&sha256_hex(format!("{seed} {salt}"))[..12], 16).unwrap_or_default()
}

/// At most `count`, the smallest first. The arguments in `fixed` are in every case.
pub fn cases(schema: &Value, fixed: &Map<String, Value>, seed: &str, count: usize) -> Vec<Value> {
    let fix = |mut args: Value| {
        args.as_object_mut()?.extend(fixed.clone());
        Some(args)
    };
    let plainest = examples::arguments(schema);
    // However large the schema is, each argument is changed in some case.
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mistyped = properties.filter_map(|(name, own)| {
        let mut args = plainest.as_object()?.clone();
        args.insert(name.clone(), mistyped(kind(&examples::flat(schema, own))));
        Some(args.into())
    });
    let changed = variants(schema, schema, "example", seed, 0).into_iter();
    let all = std::iter::once(plainest.clone()).chain(changed.chain(mistyped));
    let mut distinct = HashSet::new();
    let mut all = Vec::from_iter(all.filter_map(fix).filter(|it| distinct.insert(it.clone())));
    let mut others = all.split_off(all.len().min(1));
    others.sort_by_cached_key(|args| random(seed, args));
    others.truncate(count.saturating_sub(1));
    others.sort_by_cached_key(|args| args.to_string().len());
    [all, others].concat()
}

/// A value of a type that no lenient parser turns into the right one.
fn mistyped(kind: &str) -> Value {
    match kind {
        "string" => json!({"not": "text"}),
        _ => json!("?"),
    }
}

fn variants(root: &Value, schema: &Value, name: &str, seed: &str, depth: usize) -> Vec<Value> {
    let (usual, schema) = (
        examples::value(root, schema, name),
        examples::flat(root, schema),
    );
    let (kind, bound) = (kind(&schema), |keyword| {
        schema[keyword].as_u64().filter(|n| *n < LONGEST)
    });
    let mut all = vec![usual.clone(), mistyped(kind)];
    if let Some(listed) = schema["enum"].as_array() {
        all.extend(listed.iter().cloned().chain([json!("none of these")]));
        return all;
    }
    let sizes = |least, most| {
        let edges = [
            bound(least).map(|n| [n.saturating_sub(1), n]),
            bound(most).map(|n| [n, n + 1]),
        ];
        edges
            .into_iter()
            .flatten()
            .flatten()
            .chain([0])
            .map(|n| n as usize)
    };
    match (kind, &usual) {
        ("boolean", _) => all.extend([json!(true), json!(false)]),
        ("integer" | "number", _) => {
            let keywords = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
            let edges = keywords.iter().filter_map(|key| schema[key].as_i64());
            let edges = edges.flat_map(|n| [n.saturating_sub(1), n, n.saturating_add(1)]);
            let drawn =
                (0..3).map(|nth| (random(seed, format!("{name}{nth}")) % 2000) as i64 - 1000);
            all.extend(
                edges
                    .chain([0, -1])
                    .chain(drawn)
                    .map(Value::from)
                    .chain([json!(0.5)]),
            );
        }
        ("string", _) => {
            all.extend(
                sizes("minLength", "maxLength")
                    .chain([1000])
                    .map(|n| json!("a".repeat(n))),
            );
            let letter = |nth, at| {
                LETTERS[random(seed, format!("{name}{nth} {at}")) as usize % LETTERS.len()]
            };
            all.extend(
                (1..5).map(|nth| json!(String::from_iter((0..2 * nth).map(|at| letter(nth, at))))),
            );
        }
        ("array", _) if depth < DEEPEST => {
            let item = examples::value(root, &schema["items"], name);
            all.extend(
                sizes("minItems", "maxItems")
                    .chain([2])
                    .map(|n| json!(vec![&item; n.min(100)])),
            );
            let items = variants(root, &schema["items"], name, seed, depth + 1);
            all.extend(items.into_iter().map(|item| json!([item])));
        }
        ("object", Value::Object(usual)) if depth < DEEPEST => {
            for name in usual.keys() {
                let mut less = usual.clone();
                less.shift_remove(name);
                all.push(less.into());
            }
            for (name, own) in schema["properties"].as_object().into_iter().flatten() {
                if all.len() > MOST {
                    break;
                }
                for value in variants(root, own, name, seed, depth + 1) {
                    let mut changed = usual.clone();
                    changed.insert(name.clone(), value);
                    all.push(changed.into());
                }
            }
        }
        _ => {}
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_reach_both_sides_of_each_bound_and_follow_their_seed() {
        let properties =
            json!({"n": {"type": "integer", "maximum": 5}, "path": {"type": "string"}});
        let schema = json!({"type": "object", "required": ["n", "path"], "properties": properties});
        let fixed = Map::from_iter([("path".to_owned(), json!("/p"))]);
        let all = cases(&schema, &fixed, "1", 100);
        assert_eq!(all[0], json!({"n": 1, "path": "/p"}));
        for n in [json!(5), json!(6), json!("?"), json!(0.5), Value::Null] {
            assert!(all.iter().any(|args| args["n"] == n), "{n}");
        }
        assert!(all.iter().all(|args| args["path"] == "/p"));
        assert_eq!(all, cases(&schema, &fixed, "1", 100));
        assert_ne!(all, cases(&schema, &fixed, "2", 100));
        assert_eq!(cases(&schema, &fixed, "1", 3).len(), 3);
    }
}
