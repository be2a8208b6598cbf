//! What `log` and `receive` share: both wait for a text that matches, or show that none comes.

use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::unlike;
use crate::suite::plan::FIRST_OPERATORS;
use crate::suite::template::Template;
use crate::suite::values::{BadPattern, Text, UserRegex};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::sync::LazyLock;

/// A regular expression; or a map or list that the JSON must be like, as in `expect` but with no operators.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Value")]
pub enum MatchFilter {
    #[default]
    Anything,
    Text(UserRegex),
    Json(Value),
}

#[derive(Debug, thiserror::Error)]
pub enum BadMatch {
    #[error(transparent)]
    Pattern(#[from] BadPattern),
    #[error(
        "`match` has no operators such as `{0}`; check that with `expect`, and `until` to try each"
    )]
    Operator(String),
}

/// The first key, at any depth, that is one of `operators`.
pub fn operator<'a>(value: &'a Value, operators: &[&str]) -> Option<&'a String> {
    let below = |inner| operator(inner, operators);
    match value {
        Value::Object(map) => (map.keys().find(|key| operators.contains(&key.as_str())))
            .or_else(|| map.values().find_map(below)),
        Value::Array(items) => items.iter().find_map(below),
        _ => None,
    }
}

impl TryFrom<Value> for MatchFilter {
    type Error = BadMatch;

    fn try_from(value: Value) -> Result<Self, BadMatch> {
        if let Some(key) = operator(&value, FIRST_OPERATORS) {
            return Err(BadMatch::Operator(key.clone()));
        }
        Ok(match value {
            Value::Null => Self::Anything,
            Value::Object(_) | Value::Array(_) => Self::Json(value),
            Value::String(text) => Self::Text(Text(text).try_into()?),
            scalar => Self::Text(Text(scalar.to_string()).try_into()?),
        })
    }
}

impl MatchFilter {
    pub fn accepts(&self, text: &str) -> bool {
        match self {
            Self::Anything => true,
            Self::Text(UserRegex(regex)) => regex.is_match(text),
            Self::Json(pattern) => parse(text, Precision::Exact).is_ok_and(|json| {
                unlike(pattern, Some(&json), Precision::Exact, &|_, _| true).is_none()
            }),
        }
    }

    /// Each named group, which is null if it took no part in the match.
    pub fn captures(&self, text: &str) -> Vec<(String, Value)> {
        let Self::Text(UserRegex(regex)) = self else {
            return Vec::new();
        };
        let Some(found) = regex.captures(text) else {
            return Vec::new();
        };
        let names = regex.capture_names().flatten();
        names
            .map(|name| {
                (
                    name.to_owned(),
                    found.name(name).map(|group| group.as_str()).into(),
                )
            })
            .collect()
    }
}

impl std::fmt::Display for MatchFilter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Anything => f.write_str("anything"),
            Self::Text(UserRegex(regex)) => write!(f, "`{regex}`"),
            Self::Json(pattern) => pattern.fmt(f),
        }
    }
}

/// The names of the groups in a request's `match`, which may have expressions between them.
pub(super) fn group_names(request: &Template) -> Vec<String> {
    static GROUP: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\(\?P?<(\w+)>").ok());
    let pattern = request
        .field("match")
        .map(|pattern| pattern.spelling())
        .unwrap_or_default();
    let groups = GROUP.iter().flat_map(|group| group.captures_iter(&pattern));
    groups.map(|group| group[1].to_owned()).collect()
}
