//! JSON numbers. An integer of any length keeps its digits, and every other number is a double.

use serde_json::{Number, Value};
use std::cmp::Ordering;

/// Up to here a double holds every whole number: 2^53.
const LAST_EXACT_DOUBLE: f64 = 9_007_199_254_740_992.0;

/// How large integers are read and compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Exact,
    /// As the first edition did: an integer past 64 bits becomes the nearest double.
    Rounded,
}

#[derive(Debug, thiserror::Error)]
#[error("a number is out of range")]
pub struct OutOfRange;

fn is_integer(number: &Number) -> bool {
    !number.as_str().contains(['.', 'e', 'E'])
}

/// Whether it is an integer that does not fit in 64 bits.
pub fn is_long(number: &Number) -> bool {
    is_integer(number) && !number.is_i64() && !number.is_u64()
}

impl Precision {
    /// Gives each double one spelling, so that `1.50` and `15e-1` are both `1.5`.
    pub fn settle(self, value: &mut Value) -> Result<(), OutOfRange> {
        match value {
            Value::Number(number) if !number.is_u64() => {
                let double = number.as_f64().and_then(Number::from_f64);
                let double = double.ok_or(OutOfRange)?;
                let is_rounded = self == Self::Rounded && is_long(number);
                if is_rounded || !is_integer(number) || number.as_str() == "-0" {
                    *number = double;
                }
                Ok(())
            }
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.settle(item)),
            Value::Object(map) => map.values_mut().try_for_each(|item| self.settle(item)),
            _ => Ok(()),
        }
    }

    /// JSON has one number type, so 2 is 2.0.
    pub fn same(self, a: &Number, b: &Number) -> bool {
        let is_double = |number| !is_integer(number) || is_long(number);
        match self {
            Self::Exact => a == b || compare(a, b) == Some(Ordering::Equal),
            Self::Rounded => {
                let near = |x: f64| x.abs() < LAST_EXACT_DOUBLE || is_double(a) && is_double(b);
                a == b || (a.as_f64()).is_some_and(|x| near(x) && Some(x) == b.as_f64())
            }
        }
    }
}

/// The order of two numbers' exact values: 9007199254740992.0 is less than 9007199254740993,
/// although both are the same double. None if one is out of range.
pub fn compare(a: &Number, b: &Number) -> Option<Ordering> {
    let (x, y) = (a.as_f64()?, b.as_f64()?);
    if x != y || x.abs() < LAST_EXACT_DOUBLE {
        return x.partial_cmp(&y);
    }
    // Both are whole and have one sign, so their digits decide.
    let digits = |number: &Number| match is_integer(number) {
        true => number.to_string(),
        false => format!("{x:.0}"),
    };
    let (a, b) = (digits(a), digits(b));
    let magnitude = a.len().cmp(&b.len()).then(a.cmp(&b));
    Some(if x < 0.0 {
        magnitude.reverse()
    } else {
        magnitude
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn number(text: impl ToString) -> Number {
        text.to_string().parse().unwrap()
    }

    #[test]
    fn a_double_has_one_spelling_and_a_long_integer_keeps_its_digits() {
        let settled = |precision: Precision| {
            let mut value = "[1.50, 15e-1, 2.0, 25000000000000000001]".parse().unwrap();
            precision.settle(&mut value).unwrap();
            value.to_string()
        };
        assert_eq!(
            settled(Precision::Exact),
            "[1.5,1.5,2.0,25000000000000000001]"
        );
        assert_eq!(settled(Precision::Rounded), "[1.5,1.5,2.0,2.5e+19]");
        assert!(
            Precision::Exact
                .settle(&mut "1e999".parse().unwrap())
                .is_err()
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn numbers_compare_as_wide_integers_do(base: i64, shift in 0..60_u32, a in -3..4_i128, b in -3..4_i128) {
            let base = i128::from(base) << shift;
            let (a, b) = (base + a, base + b);
            prop_assert_eq!(compare(&number(a), &number(b)), Some(a.cmp(&b)));
            let double = b as f64;
            let found = compare(&number(a), &Number::from_f64(double).unwrap());
            prop_assert_eq!(found, Some(a.cmp(&(double as i128))));
        }
    }
}
