//! What two replies to one request have in common, and so what a third must have too.

use super::varying::{self, GAP};
use regex::Regex;
use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Steady {
    Nothing,
    Exactly(Value),
    /// These parts in order, with anything between them.
    Text(Vec<String>),
    Map(Vec<(String, Steady)>),
    List(Vec<Steady>),
}

impl Steady {
    pub fn of(first: &Value, second: &Value) -> Self {
        Self::field("", first, second)
    }

    fn field(name: &str, first: &Value, second: &Value) -> Self {
        match (first, second) {
            _ if varying::by_nature(name, first) => Self::Nothing,
            (Value::Object(first), Value::Object(second)) => Self::Map(
                (first.iter())
                    .filter_map(|(key, one)| {
                        Some((key.clone(), Self::field(key, one, second.get(key)?)))
                    })
                    .filter(|(_, steady)| *steady != Self::Nothing)
                    .collect(),
            ),
            (Value::Array(first), Value::Array(second)) if first.len() == second.len() => {
                let pairs = first.iter().zip(second);
                Self::List(pairs.map(|(one, other)| Self::of(one, other)).collect())
            }
            (Value::String(first), Value::String(second)) => Self::text(first, second),
            _ if first == second => Self::Exactly(first.clone()),
            _ => Self::Nothing,
        }
    }

    /// Word by word, or up to the first difference if the words do not line up.
    fn text(first: &str, second: &str) -> Self {
        let [one, other] = [first, second].map(|text| varying::marked(text, GAP));
        if one == other && one == first {
            return Self::Exactly(first.into());
        }
        let [one, other] = [&one, &other].map(|text| words(text));
        let pairs = one.iter().zip(&other);
        let common = match one.len() == other.len() {
            true => String::from_iter(pairs.map(|(a, b)| if a == b { *a } else { GAP })),
            false => String::from_iter(
                pairs
                    .take_while(|(a, b)| a == b)
                    .map(|(a, _)| *a)
                    .chain([GAP]),
            ),
        };
        match common.chars().any(char::is_alphanumeric) {
            true => Self::Text(common.split(GAP).map(str::to_owned).collect()),
            false => Self::Nothing,
        }
    }

    /// The path of the first place at which `value` lacks what is steady.
    pub fn miss(&self, value: &Value, path: &str) -> Option<String> {
        let holds = match self {
            Self::Nothing => true,
            Self::Exactly(wanted) => wanted == value,
            Self::Text(parts) => value.as_str().is_some_and(|text| has_parts(text, parts)),
            Self::Map(fields) if value.is_object() => {
                let mut fields = fields.iter();
                return fields
                    .find_map(|(key, steady)| steady.miss(&value[key], &format!("{path}.{key}")));
            }
            Self::List(items) if value.as_array().is_some_and(|own| own.len() == items.len()) => {
                let mut items = items.iter().enumerate();
                return items
                    .find_map(|(at, steady)| steady.miss(&value[at], &format!("{path}[{at}]")));
            }
            Self::Map(_) | Self::List(_) => false,
        };
        (!holds).then(|| path.to_owned())
    }
}

/// Runs of letters and digits, and each other character by itself.
fn words(text: &str) -> Vec<&str> {
    let word = Regex::new(r"(?s)\w+|.").ok();
    let found = word.iter().flat_map(|word| word.find_iter(text));
    found.map(|word| word.as_str()).collect()
}

fn has_parts(text: &str, parts: &[String]) -> bool {
    let [first, middle @ .., last] = parts else {
        return parts.concat() == text;
    };
    let inner = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let rest = inner.and_then(|inner| {
        (middle.iter()).try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
    });
    rest.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    #[test]
    fn what_differs_or_tells_the_time_is_left_out_and_the_rest_is_held() {
        let reply =
            |id, word| json!({"id": id, "at": 5, "rows": [format!("{word} {id} on 2026-01-31")]});
        let steady = Steady::of(&reply(1, "saved"), &reply(22, "saved"));
        assert_eq!(steady.miss(&reply(333, "saved"), "data"), None);
        assert_eq!(
            steady.miss(&reply(1, "lost"), "data").unwrap(),
            "data.rows[0]"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Default::default() })]

        #[test]
        fn both_replies_have_what_they_share(texts in prop::array::uniform2("(a|é| |\n|1|12:00:00|-){0,8}")) {
            let [first, second] = texts.map(|text| json!({"rows": [text]}));
            let steady = Steady::of(&first, &second);
            prop_assert_eq!((steady.miss(&first, ""), steady.miss(&second, "")), (None, None));
        }
    }
}
