//! The matcher against a plain model of it, on random patterns and values.

use super::Checker;
use crate::judge::Failure;
use crate::suite::Suite;
use crate::suite::plan::Inputs;
use crate::suite::rules::Rulebook;
use crate::suite::template::Scope;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

/// Checks `found` with the last step of a suite. None if the suite is refused.
fn check(steps: Value, found: &Value, scope: &Scope) -> Option<Result<(), Failure>> {
    let text = json!({ "scenarios": [{ "name": "s", "steps": steps }] }).to_string();
    let files = [("s.yaml".to_owned(), text.into_bytes())].into();
    let suite = Suite::from_tree(files, "s.yaml", Rulebook::TODAY).unwrap();
    let none = Map::new();
    let plan = suite.plan(Inputs::new(&none, &none, "linux")).ok()?;
    let checker = Checker {
        scope,
        request: found,
        result: &json!({ "value": found }),
        rules: Rulebook::TODAY,
    };
    Some(checker.check(&plan.steps.last().unwrap().checks))
}

fn holds(pattern: &Value, found: &Value) -> Option<bool> {
    let steps = json!([{ "value": 0, "expect": { "value": pattern } }]);
    let checked = check(steps, found, &Scope::default())?;
    if let Err(failure) = &checked {
        let line = failure.message();
        assert!(
            line.contains("result.value") && line.contains(", expected "),
            "{line}"
        );
        assert!(
            !line.contains('\n') && failure.text().len() < 5000,
            "{line}"
        );
    }
    Some(checked.is_ok())
}

/// None where the value cannot be compared with the pattern.
fn model(pattern: &Value, found: &Value) -> Option<bool> {
    fn all(parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
        Some(
            parts
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .all(|holds| holds),
        )
    }
    let some = |inner| {
        let each = Vec::from_iter(found.as_array()?.iter().map(|item| model(inner, item)));
        match each.contains(&Some(true)) {
            true => Some(true),
            false => (!each.contains(&None)).then_some(false),
        }
    };
    match (pattern, found) {
        (Value::Object(map), _) if map.is_empty() => found.is_object().then_some(true),
        (Value::Object(map), _) => all(map.iter().map(|(key, inner)| match (&**key, found) {
            ("$not", _) => Some(!model(inner, found)?),
            ("$exactly", _) => Some(inner == found),
            ("$some", _) => some(inner),
            ("$every", Value::Array(items)) if !items.is_empty() => {
                all(items.iter().map(|item| model(inner, item)))
            }
            ("$size", Value::Array(items)) => model(inner, &items.len().into()),
            ("$size", Value::Object(map)) => model(inner, &map.len().into()),
            ("$size", Value::String(text)) => model(inner, &text.chars().count().into()),
            ("$every" | "$size", _) => None,
            _ => model(inner, found.get(key)?),
        })),
        (Value::Array(wanted), Value::Array(items)) if wanted.len() == items.len() => all(wanted
            .iter()
            .zip(items)
            .map(|(inner, item)| model(inner, item))),
        (Value::Null, _) => Some(found.is_null()),
        _ => (std::mem::discriminant(pattern) == std::mem::discriminant(found))
            .then(|| pattern == found),
    }
}

fn tree(keys: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let leaves = [
        json!(0),
        json!(1),
        json!(2),
        json!("é"),
        json!("ab"),
        json!(null),
    ];
    prop::sample::select(leaves.to_vec()).prop_recursive(3, 8, 2, move |inner| {
        let pairs = prop::collection::vec((prop::sample::select(keys), inner.clone()), 0..3);
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(Value::from),
            2 => pairs.prop_map(Value::from_iter),
        ]
    })
}

const DATA: &[&str] = &["a", "b"];
const ANY: &[&str] = &[
    "a", "b", "$not", "$not", "$size", "$some", "$every", "$exactly",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: 1000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_agrees_with_the_model(pattern in tree(ANY), found in tree(DATA)) {
        for pattern in [json!({ "$not": pattern }), pattern] {
            let wanted = model(&pattern, &found) == Some(true);
            prop_assert!(holds(&pattern, &found).is_none_or(|holds| holds == wanted), "{pattern} on {found}");
        }
    }

    #[test]
    fn a_value_is_like_itself_and_a_misspelt_key_never_passes(value in tree(DATA), other in tree(DATA)) {
        let found = json!({ "a": value, "b": other });
        prop_assert_eq!(holds(&found, &found), Some(true));
        prop_assert_eq!(holds(&json!({ "$not": found }), &found), Some(false));
        prop_assert_eq!(holds(&json!({ "$not": { "a": other, "c": 1 } }), &found), Some(false));
        prop_assert_eq!(holds(&json!({ "$not": { "c?": 1 } }), &found), Some(true));
    }

    #[test]
    fn a_row_is_a_pattern_and_a_reply_is_data(pattern in tree(ANY), found in tree(DATA)) {
        let row = json!([{ "each": [{ "want": pattern }], "value": 0, "expect": { "value": "${{ item.want }}" } }]);
        let from_a_row = check(row, &found, &Scope::default()).map(|checked| checked.is_ok());
        prop_assert_eq!(from_a_row, holds(&pattern, &found));

        let (said, mut scope) = (json!({ "$not": pattern }), Scope::default());
        scope.keep(0, json!({ "json": said }), 1);
        let steps = json!([{ "id": "it", "file": "f" }, { "value": 0, "expect": { "value": "${{ steps.it.json }}" } }]);
        prop_assert!(check(steps.clone(), &found, &scope).unwrap().is_err());
        prop_assert!(check(steps, &said, &scope).unwrap().is_ok());
    }
}
