//! Questions about JSON values that more than one layer asks.

use super::MAX_DEPTH;
use serde_json::{Number, Value};

/// Whether a value could not be read back from the journal or the evidence.
pub fn is_too_deep(value: &Value) -> bool {
    fn exceeds(value: &Value, levels: usize) -> bool {
        let below = |inner| levels == 0 || exceeds(inner, levels - 1);
        match value {
            Value::Array(items) => items.iter().any(below),
            Value::Object(map) => map.values().any(below),
            _ => false,
        }
    }
    exceeds(value, MAX_DEPTH)
}

/// JSON has one number type, so 2 is 2.0, as far as a float holds whole numbers exactly.
pub fn same_number(a: &Number, b: &Number) -> bool {
    const EXACT: f64 = 9_007_199_254_740_992.0;
    a == b
        || a.as_f64()
            .is_some_and(|a| a.abs() < EXACT && Some(a) == b.as_f64())
}

/// Equality at every depth, with numbers as in [`same_number`].
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => same_number(a, b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
