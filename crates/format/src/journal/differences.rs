//! Where two JSON values differ.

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
