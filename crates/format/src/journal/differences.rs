//! Where two JSON values differ.

use crate::journal::json::same;
use crate::journal::numbers::Precision;
use serde_json::Value;

/// One place at which two values differ. A side that lacks the place is `None`.
#[derive(Debug, PartialEq)]
pub struct Difference<'a> {
    pub path: String,
    pub left: Option<&'a Value>,
    pub right: Option<&'a Value>,
}

/// The deepest places that differ. The order of keys does not count, nor does `1.0` against `1`.
pub fn differences<'a>(left: &'a Value, right: &'a Value) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    walk(String::new(), Some(left), Some(right), &mut found);
    found
}

/// The first place where `actual` is not like `pattern`, among those that `counts`. Maps match on
/// the pattern's keys, lists by position and length, and scalars exactly. The path is to be appended
/// to the name of `actual`, as in `.items[2]`. A match allocates nothing.
pub fn unlike<'a>(
    pattern: &'a Value,
    actual: Option<&'a Value>,
    precision: Precision,
    counts: &impl Fn(&Value, Option<&Value>) -> bool,
) -> Option<Difference<'a>> {
    let below = |step: std::fmt::Arguments<'_>, inner: Difference<'a>| Difference {
        path: format!("{step}{}", inner.path),
        ..inner
    };
    match (pattern, actual) {
        (Value::Object(wanted), Some(Value::Object(found))) => {
            wanted.iter().find_map(|(key, wanted)| {
                let inner = unlike(wanted, found.get(key), precision, counts)?;
                Some(below(format_args!(".{key}"), inner))
            })
        }
        (Value::Array(wanted), Some(Value::Array(found))) if wanted.len() == found.len() => {
            let mut pairs = wanted.iter().zip(found).enumerate();
            pairs.find_map(|(index, (wanted, found))| {
                let inner = unlike(wanted, Some(found), precision, counts)?;
                Some(below(format_args!("[{index}]"), inner))
            })
        }
        (_, Some(found)) if same(pattern, found, precision) => None,
        _ => counts(pattern, actual).then_some(Difference {
            path: String::new(),
            left: Some(pattern),
            right: actual,
        }),
    }
}

fn walk<'a>(
    path: String,
    left: Option<&'a Value>,
    right: Option<&'a Value>,
    found: &mut Vec<Difference<'a>>,
) {
    match (left, right) {
        _ if left == right => {}
        (Some(Value::Object(left)), Some(Value::Object(right))) => {
            let added = right.keys().filter(|key| !left.contains_key(*key));
            for key in left.keys().chain(added) {
                let dot = if path.is_empty() { "" } else { "." };
                walk(
                    format!("{path}{dot}{key}"),
                    left.get(key),
                    right.get(key),
                    found,
                );
            }
        }
        (Some(Value::Array(left)), Some(Value::Array(right))) => {
            for index in 0..left.len().max(right.len()) {
                walk(
                    format!("{path}[{index}]"),
                    left.get(index),
                    right.get(index),
                    found,
                );
            }
        }
        (Some(Value::Number(left)), Some(Value::Number(right)))
            if Precision::Exact.same(left, right) => {}
        _ => found.push(Difference { path, left, right }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn names_each_place_and_tells_null_from_missing() {
        let left = json!({"a": [1, 2], "b": null, "c": 1.0, "d": 9007199254740993_u64});
        let right = json!({"d": 9007199254740992_u64, "c": 1, "a": [1, "2", 3]});
        let paths: Vec<_> = differences(&left, &right)
            .into_iter()
            .map(|found| found.path)
            .collect();
        assert_eq!(paths, ["a[1]", "a[2]", "b", "d"]);
    }
}
