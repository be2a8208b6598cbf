//! The keywords that bound a number, a length or a size.

use super::Class;
use super::forms::Form;
use crate::journal::numbers::Precision;
use serde_json::{Number, Value};

/// A keyword of `wide` that `narrow` may break: its class, its name and its value.
pub(super) type KeywordGap<'a> = (Class, &'static str, &'a Value);

/// Whether `a` is surely at least `b`. Doubles cannot tell long integers apart.
fn at_least(a: &Number, b: &Number) -> bool {
    Precision::Exact.same(a, b) || a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| a > b)
}

/// For a value of this kind.
pub(super) fn gaps<'a>(wide: &Form<'a>, narrow: &Form<'a>, kind: &str) -> Vec<KeywordGap<'a>> {
    let mut found = Vec::new();
    let mut require = |keyword: &'static str, class, is_kept: &dyn Fn(&Value) -> bool| {
        found.extend(
            wide.each(keyword)
                .filter(|own| !is_kept(own))
                .map(|own| (class, keyword, own)),
        );
    };
    let numbers = |keyword| narrow.each(keyword).filter_map(Value::as_number);
    let above = |keyword, bound: &Value| {
        bound
            .as_number()
            .is_some_and(|b| numbers(keyword).any(|a| at_least(a, b)))
    };
    let below = |keyword, bound: &Value| {
        bound
            .as_number()
            .is_some_and(|b| numbers(keyword).any(|a| at_least(b, a)))
    };
    let has = |keyword, value: &Value| narrow.each(keyword).any(|own| own == value);
    let sizes = match kind {
        "string" => Some(["minLength", "maxLength"]),
        "array" => Some(["minItems", "maxItems"]),
        "object" => Some(["minProperties", "maxProperties"]),
        _ => None,
    };
    if let Some([least, most]) = sizes {
        require(least, Class::Breaking, &|bound| {
            *bound == 0 || above(least, bound)
        });
        require(most, Class::Breaking, &|bound| below(most, bound));
    } else {
        // Among whole numbers, more than 0 is at least 1.
        let next = |bound: &Value, step| json_step(bound, step).filter(|_| kind == "integer");
        let strictly = |holds: bool, keyword, bound: &Value| {
            holds && !narrow.each(keyword).any(|own| is_same(own, bound))
        };
        require("minimum", Class::Breaking, &|bound| {
            above("minimum", bound)
                || above(
                    "exclusiveMinimum",
                    &next(bound, -1).unwrap_or(bound.clone()),
                )
        });
        require("maximum", Class::Breaking, &|bound| {
            below("maximum", bound)
                || below("exclusiveMaximum", &next(bound, 1).unwrap_or(bound.clone()))
        });
        require("exclusiveMinimum", Class::Breaking, &|bound| {
            above("exclusiveMinimum", bound) || strictly(above("minimum", bound), "minimum", bound)
        });
        require("exclusiveMaximum", Class::Breaking, &|bound| {
            below("exclusiveMaximum", bound) || strictly(below("maximum", bound), "maximum", bound)
        });
        require("multipleOf", Class::Breaking, &|step| {
            let divides = |own: &Value| {
                own.as_u64()
                    .zip(step.as_u64())
                    .is_some_and(|(own, step)| own.is_multiple_of(step))
            };
            has("multipleOf", step)
                || *step == 1 && kind == "integer"
                || narrow.each("multipleOf").any(divides)
        });
    }
    if kind == "array" {
        require("uniqueItems", Class::Breaking, &|wanted| {
            *wanted == false || has("uniqueItems", wanted)
        });
    }
    if kind == "string" {
        // Whether one pattern covers another is not worked out.
        let class = narrow
            .each("pattern")
            .next()
            .map_or(Class::Breaking, |_| Class::Undecided);
        require("pattern", class, &|pattern| has("pattern", pattern));
        require("format", Class::Breaking, &|format| has("format", format));
    }
    found
}

fn is_same(a: &Value, b: &Value) -> bool {
    crate::journal::json::same(a, b, Precision::Exact)
}

fn json_step(bound: &Value, step: i64) -> Option<Value> {
    Some(bound.as_i64()?.checked_add(step)?.into())
}
