//! Matches a value against an `expect`.

use super::misses::{Expected, Miss, NotEvaluated, Reading};
use crate::editions::two::matches_digits;
use crate::journal::FailureKind;
use crate::journal::json::{same, stringify};
use crate::journal::numbers::Precision;
use crate::judge::failure::{Failure, show};
use crate::suite::cel::regexes;
use crate::suite::plan::{Matcher, Pattern};
use crate::suite::rules::{self, Rulebook};
use crate::suite::template::{EvalError, Obstacle, Scope, Template};
use serde_json::Value;
use std::borrow::Cow;

type Matched = Result<(), Failure>;

pub(super) struct Matching<'a> {
    pub scope: &'a Scope,
    pub result: &'a Value,
    pub rules: Rulebook,
    /// Below `$some` or `$every`, which have seen that there are elements. One of those may well be empty.
    pub is_in_an_element: bool,
}

fn not_evaluated(error: Box<EvalError>) -> Failure {
    NotEvaluated {
        reading: Reading::Expected,
        error,
    }
    .into()
}

fn is_empty_map(value: &Value) -> bool {
    value.as_object().is_some_and(|map| map.is_empty())
}

fn differs(path: &str, expected: Expected, actual: Option<&Value>) -> Failure {
    Miss::Differs {
        path: path.to_owned(),
        expected,
        actual: actual.map(show),
    }
    .into()
}

impl Matching<'_> {
    fn render<'t>(&'t self, template: &'t Template) -> Result<Cow<'t, Value>, Failure> {
        template
            .render(self.scope, Some(self.result))
            .map_err(not_evaluated)
    }

    /// Refuses an operand that would match anything, since what it takes from a result is empty.
    fn require_substance(&self, operand: &Template) -> Matched {
        match self.rules.has(rules::SAW_NOTHING) && operand.is_hollow(self.scope, Some(self.result))
        {
            true => Err(not_evaluated(operand.unusable(Obstacle::NothingToFind))),
            false => Ok(()),
        }
    }

    pub fn matches(&self, matcher: &Matcher, actual: &Value, path: &str) -> Matched {
        self.pattern(&matcher.pattern, actual, path)
            .map_err(|failure| failure.at(matcher.span))
    }

    fn pattern(&self, pattern: &Pattern, actual: &Value, path: &str) -> Matched {
        let require = |holds: bool, expected: &dyn Fn() -> Expected| match holds {
            true => Ok(()),
            false => Err(differs(path, expected(), Some(actual))),
        };
        let items = actual.as_array().map_or(&[][..], Vec::as_slice);
        let within = Matching {
            is_in_an_element: true,
            ..*self
        };
        let item = |matching: &Matching<'_>, matcher, index: usize| {
            matching.matches(matcher, &items[index], &format!("{path}[{index}]"))
        };
        match pattern {
            Pattern::Like(template) if matches_digits(template, actual, self.rules) => Ok(()),
            Pattern::Like(template) => {
                let expected = self.render(template)?;
                like(&expected, actual, path, self.rules.precision())?;
                // Every map is like the empty one.
                match is_empty_map(&expected) && !is_empty_map(actual) {
                    true => self.require_substance(template),
                    false => Ok(()),
                }
            }
            Pattern::All(all) => all
                .iter()
                .try_for_each(|matcher| self.matches(matcher, actual, path)),
            Pattern::Object(fields) => {
                require(actual.is_object(), &|| Expected::Map)?;
                fields.iter().try_for_each(|(key, matcher)| {
                    let path = format!("{path}.{key}");
                    match actual.get(key) {
                        Some(value) => self.matches(matcher, value, &path),
                        None => Err(
                            differs(&path, Expected::Value(self.describe(matcher)), None)
                                .at(matcher.span),
                        ),
                    }
                })
            }
            Pattern::Array(matchers) => {
                let is_as_long = actual.is_array() && items.len() == matchers.len();
                require(is_as_long, &|| Expected::ListOf(matchers.len()))?;
                (matchers.iter().enumerate())
                    .try_for_each(|(index, matcher)| item(self, matcher, index))
            }
            Pattern::Some(matcher) => {
                let mut undecided = None;
                for index in 0..items.len() {
                    match item(&within, matcher, index) {
                        Ok(()) => return Ok(()),
                        Err(failure) if failure.kind == FailureKind::NotEvaluated => {
                            undecided = Some(failure)
                        }
                        Err(_) => {}
                    }
                }
                let none = || differs(path, Expected::Some(self.describe(matcher)), Some(actual));
                Err(undecided
                    .filter(|_| self.rules.has(rules::NOT_EVALUATED))
                    .unwrap_or_else(none))
            }
            Pattern::Every(matcher) => {
                require(!items.is_empty(), &|| Expected::NotEmpty)?;
                (0..items.len()).try_for_each(|index| item(&within, matcher, index))
            }
            Pattern::Exactly(expected) => {
                let expected = self.render(expected)?;
                require(same(&expected, actual, self.rules.precision()), &|| {
                    Expected::Exactly(show(&expected))
                })
            }
            Pattern::Contains(template) => {
                let part = self.render(template)?;
                let found = match actual.as_str() {
                    // Every text contains the empty one.
                    Some(_) if *part == "" => {
                        return Err(not_evaluated(template.unusable(Obstacle::NothingToFind)));
                    }
                    Some(text) => text.contains(&*stringify(&part)),
                    None => items
                        .iter()
                        .any(|item| like(&part, item, path, self.rules.precision()).is_ok()),
                };
                require(found, &|| Expected::Containing(show(&part)))?;
                match actual.is_string() || is_empty_map(&part) {
                    true => self.require_substance(template),
                    false => Ok(()),
                }
            }
            Pattern::Matches(source) => {
                let rendered = self.render(source)?;
                // From the suite, an empty pattern means "any text". From a result, it is a missing value.
                let is_missing = *rendered == "" && source.literal().is_none();
                if is_missing && self.rules.has(rules::EMPTY_PATTERN) {
                    return Err(not_evaluated(source.unusable(Obstacle::NothingToFind)));
                }
                let regex = regexes::compiled(&stringify(&rendered))
                    .map_err(|error| not_evaluated(source.unusable(Obstacle::Regex(error))))?;
                let found = actual.as_str().is_some_and(|text| regex.is_match(text));
                require(found, &|| Expected::Matching(regex.to_string()))?;
                self.require_substance(source)
            }
            Pattern::Without(template) => {
                let keys = self.render(template)?;
                let names = keys
                    .as_array()
                    .map_or(std::slice::from_ref(&*keys), Vec::as_slice);
                let is_unnamed = |name: &Value| name.is_null() || name == "";
                if names.is_empty()
                    || self.rules.has(rules::SAW_NOTHING)
                        && template.literal().is_none()
                        && names.iter().any(is_unnamed)
                {
                    return Err(not_evaluated(template.unusable(Obstacle::NothingToFind)));
                }
                require(actual.is_object() || actual.is_array(), &|| {
                    Expected::Collection
                })?;
                let is_empty = items.is_empty() && actual.is_array() || is_empty_map(actual);
                let may_be = self.is_in_an_element || !self.rules.has(rules::SAW_NOTHING);
                require(!is_empty || may_be, &|| Expected::Contents)?;
                let mut found = Vec::new();
                find_keys(
                    actual,
                    &|key| names.iter().any(|name| stringify(name) == key),
                    path,
                    &mut found,
                );
                if found.is_empty() {
                    return Ok(());
                }
                let (path, keys) = (path.to_owned(), keys.to_string());
                Err(Miss::BannedKeys {
                    path,
                    keys,
                    found: show(&found.into()),
                }
                .into())
            }
        }
    }

    fn describe(&self, matcher: &Matcher) -> String {
        let value = |template| {
            self.render(template)
                .map_or("?".to_owned(), |value| show(&value))
        };
        let list = |matchers: &[Matcher]| {
            matchers
                .iter()
                .map(|matcher| self.describe(matcher))
                .collect::<Vec<_>>()
        };
        match &matcher.pattern {
            Pattern::Like(expected) | Pattern::Exactly(expected) => value(expected),
            Pattern::Object(fields) => {
                let fields: Vec<_> = fields
                    .iter()
                    .map(|(key, matcher)| format!("{key}: {}", self.describe(matcher)))
                    .collect();
                format!("{{{}}}", fields.join(", "))
            }
            Pattern::Array(matchers) => format!("[{}]", list(matchers).join(", ")),
            Pattern::All(matchers) => list(matchers).join(" and "),
            Pattern::Some(matcher) => format!("some {}", self.describe(matcher)),
            Pattern::Every(matcher) => format!("every {}", self.describe(matcher)),
            Pattern::Contains(part) => format!("containing {}", value(part)),
            Pattern::Matches(source) => format!("matching {}", value(source)),
            Pattern::Without(keys) => format!("without {}", value(keys)),
        }
    }
}

/// Objects match on the keys named, arrays by position and length, scalars exactly.
pub fn like(expected: &Value, actual: &Value, path: &str, precision: Precision) -> Matched {
    let differs =
        |path: &str, expected, actual| differs(path, Expected::Value(show(expected)), actual);
    match (expected, actual) {
        (Value::Object(wanted), Value::Object(found)) => {
            wanted.iter().try_for_each(|(key, expected)| {
                let path = format!("{path}.{key}");
                let actual = found
                    .get(key)
                    .ok_or_else(|| differs(&path, expected, None))?;
                like(expected, actual, &path, precision)
            })
        }
        (Value::Array(wanted), Value::Array(found)) if wanted.len() == found.len() => {
            let mut pairs = wanted.iter().zip(found).enumerate();
            pairs.try_for_each(|(index, (expected, actual))| {
                like(expected, actual, &format!("{path}[{index}]"), precision)
            })
        }
        _ if same(expected, actual, precision) => Ok(()),
        _ => Err(differs(path, expected, Some(actual))),
    }
}

fn find_keys(value: &Value, is_banned: &dyn Fn(&str) -> bool, path: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            for (key, inner) in map {
                let path = format!("{path}.{key}");
                found.extend(is_banned(key).then(|| path.clone()));
                find_keys(inner, is_banned, &path, found);
            }
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| {
                find_keys(item, is_banned, &format!("{path}[{index}]"), found)
            });
        }
        _ => {}
    }
}
