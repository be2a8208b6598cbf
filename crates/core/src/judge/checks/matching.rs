//! Matches a value against an `expect`. It only decides; `unmatched` says what went wrong.

use crate::editions::two::matches_digits;
use crate::journal::json::{same, stringify};
use crate::journal::unlike;
use crate::suite::cel::regexes;
use crate::suite::plan::{Matcher, Test};
use crate::suite::rules::{self, Rulebook};
use crate::suite::template::{EvalError, Obstacle, Scope, Template};
use serde_json::Value;
use std::fmt;

#[derive(Clone, Copy)]
pub(super) struct Matching<'a> {
    pub scope: &'a Scope,
    pub result: &'a Value,
    pub rules: Rulebook,
    /// Below `$some` or `$every`, which have seen that there are elements. One of those may be empty.
    pub is_in_an_element: bool,
    /// Below `$not`, where it matters why a value does not match.
    pub is_negated: bool,
}

/// Names a value. It is kept on the stack, so that a match allocates nothing for it.
#[derive(Clone, Copy)]
pub(super) enum ValuePath<'a> {
    Root(&'a str),
    Key(&'a ValuePath<'a>, &'a str),
    Index(&'a ValuePath<'a>, usize),
}

impl fmt::Display for ValuePath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) => f.write_str(name),
            Self::Key(map, key) => write!(f, "{map}.{key}"),
            Self::Index(list, index) => write!(f, "{list}[{index}]"),
        }
    }
}

/// The innermost matcher that did not hold, and the value that it was given.
pub(super) struct Miss<'a> {
    pub matcher: &'a Matcher,
    pub found: &'a Value,
    pub path: String,
    pub why: Why<'a>,
    pub is_negated: bool,
}

/// `$not` turns only the first of these into a pass.
pub(super) enum Why<'a> {
    Differs,
    /// The value is of another type, or has nothing in it to look at.
    Incomparable,
    /// The matcher is for this key, which the value lacks.
    NoKey(&'a str),
    NoValue(Box<EvalError>),
}

impl From<Box<EvalError>> for Why<'_> {
    fn from(error: Box<EvalError>) -> Self {
        Self::NoValue(error)
    }
}

pub(super) fn is_incomparable(pattern: &Value, actual: Option<&Value>) -> bool {
    let is_of_its_type = |actual| std::mem::discriminant(pattern) == std::mem::discriminant(actual);
    !actual.is_some_and(|actual| pattern.is_null() || is_of_its_type(actual))
}

/// In characters, elements or keys.
pub(super) fn size_of(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(map) => Some(map.len()),
        _ => None,
    }
}

fn is_empty_map(value: &Value) -> bool {
    value.as_object().is_some_and(|map| map.is_empty())
}

fn require(holds: bool, why: Why<'_>) -> Result<(), Why<'_>> {
    holds.then_some(()).ok_or(why)
}

impl Matching<'_> {
    pub fn matches<'a>(
        self,
        matcher: &'a Matcher,
        found: &'a Value,
        path: ValuePath<'_>,
    ) -> Result<(), Miss<'a>> {
        let miss = |matcher, why| Miss {
            matcher,
            found,
            path: path.to_string(),
            why,
            is_negated: self.is_negated,
        };
        let own = |why| miss(matcher, why);
        let list = || found.as_array().ok_or_else(|| own(Why::Incomparable));
        let within = Self {
            is_in_an_element: true,
            ..self
        };
        match &matcher.test {
            Test::All(all) => self.all(all.iter().map(|inner| self.matches(inner, found, path))),
            Test::Object(fields) => {
                let map = found.as_object().ok_or_else(|| own(Why::Incomparable))?;
                self.all(
                    fields
                        .iter()
                        .map(|(key, inner)| match (map.get(key), &inner.test) {
                            (None, Test::Optional(_)) => Err(own(Why::Differs)),
                            (None, _) => Err(miss(inner, Why::NoKey(key))),
                            (Some(value), _) => {
                                self.matches(inner, value, ValuePath::Key(&path, key))
                            }
                        }),
                )
            }
            Test::Optional(inner) => match self.matches(inner, found, path) {
                Err(Miss {
                    why: Why::Incomparable,
                    ..
                }) if found.is_null() => Err(own(Why::Differs)),
                matched => matched,
            },
            Test::Array(matchers) => {
                require(list()?.len() == matchers.len(), Why::Differs).map_err(own)?;
                let pairs = matchers.iter().zip(list()?).enumerate();
                self.all(pairs.map(|(nth, (inner, item))| {
                    self.matches(inner, item, ValuePath::Index(&path, nth))
                }))
            }
            Test::Every(inner) => {
                require(!list()?.is_empty(), Why::Incomparable).map_err(own)?;
                let items = list()?.iter().enumerate();
                self.all(
                    items.map(|(nth, item)| {
                        within.matches(inner, item, ValuePath::Index(&path, nth))
                    }),
                )
            }
            Test::Some(inner) => {
                let mut undecided = None;
                for (nth, item) in list()?.iter().enumerate() {
                    let Err(miss) = within.matches(inner, item, ValuePath::Index(&path, nth))
                    else {
                        return Ok(());
                    };
                    match miss.why {
                        Why::NoValue(_) if self.rules.has(rules::NOT_EVALUATED) => {
                            undecided = Some(miss)
                        }
                        Why::Incomparable | Why::NoKey(_) if self.is_negated || miss.is_negated => {
                            undecided.get_or_insert(miss);
                        }
                        _ => {}
                    }
                }
                Err(undecided.unwrap_or_else(|| own(Why::Differs)))
            }
            Test::Not(inner) => match (Self {
                is_negated: true,
                ..self
            })
            .matches(inner, found, path)
            {
                Ok(()) => Err(own(Why::Differs)),
                Err(Miss {
                    why: Why::Differs, ..
                }) => Ok(()),
                undecided => undecided,
            },
            Test::Size(inner) => {
                let size = size_of(found).ok_or_else(|| own(Why::Incomparable))?.into();
                self.matches(inner, &size, path).map_err(|miss| {
                    own(match miss.why {
                        Why::NoValue(error) => Why::NoValue(error),
                        Why::Differs => Why::Differs,
                        _ => Why::Incomparable,
                    })
                })
            }
            Test::Like(operand) if matches_digits(operand, found, self.rules) => Ok(()),
            Test::Like(operand)
            | Test::Exactly(operand)
            | Test::Contains(operand)
            | Test::Matches(operand)
            | Test::Without(operand) => self.compare(&matcher.test, operand, found).map_err(own),
        }
    }

    /// The first miss. Below `$not` it goes on, so that one real difference cannot hide a misspelt key.
    fn all<'a>(self, parts: impl Iterator<Item = Result<(), Miss<'a>>>) -> Result<(), Miss<'a>> {
        let mut first = None;
        for miss in parts.filter_map(Result::err) {
            if !self.is_negated || !matches!(miss.why, Why::Differs) {
                return Err(miss);
            }
            first.get_or_insert(miss);
        }
        first.map_or(Ok(()), Err)
    }

    fn like(self, pattern: &Value, found: &Value) -> Result<(), Why<'static>> {
        let precision = self.rules.precision();
        match unlike(pattern, Some(found), precision, &|_, _| true) {
            None => Ok(()),
            Some(_)
                if self.is_negated
                    && unlike(pattern, Some(found), precision, &is_incomparable).is_some() =>
            {
                Err(Why::Incomparable)
            }
            Some(_) => Err(Why::Differs),
        }
    }

    fn compare(self, test: &Test, operand: &Template, found: &Value) -> Result<(), Why<'static>> {
        let value = operand.render(self.scope, Some(self.result))?;
        let nothing_to_find = || Why::NoValue(operand.unusable(Obstacle::NothingToFind));
        let is_computed = operand.literal().is_none();
        // Whether an empty operand would match just as well, and whether this one does.
        let (proves_little, matched) = match (test, found) {
            (Test::Exactly(_), _) => {
                return require(same(&value, found, self.rules.precision()), Why::Differs);
            }
            (Test::Without(_), _) => {
                let names = names_in(&value);
                let is_unnamed = |name: &Value| name.is_null() || name == "";
                let is_strict = self.rules.has(rules::SAW_NOTHING);
                if names.is_empty() || is_strict && is_computed && names.iter().any(is_unnamed) {
                    return Err(nothing_to_find());
                }
                let size = size_of(found).filter(|_| !found.is_string());
                let may_be_empty = self.is_in_an_element || !is_strict;
                require(
                    size.is_some_and(|size| size > 0 || may_be_empty),
                    Why::Incomparable,
                )?;
                return require(
                    paths_of(names, found, ValuePath::Root("")).is_empty(),
                    Why::Differs,
                );
            }
            (Test::Matches(_), _) => {
                // From the suite, an empty pattern means "any text". From a result, it is a missing value.
                if *value == "" && is_computed && self.rules.has(rules::EMPTY_PATTERN) {
                    return Err(nothing_to_find());
                }
                let regex = regexes::compiled(&stringify(&value))
                    .map_err(|error| operand.unusable(Obstacle::Regex(error)))?;
                let text = found.as_str().ok_or(Why::Incomparable)?;
                (true, require(regex.is_match(text), Why::Differs))
            }
            // Every text contains the empty one.
            (Test::Contains(_), Value::String(_)) if *value == "" => return Err(nothing_to_find()),
            (Test::Contains(_), Value::String(text)) => (
                true,
                require(text.contains(&*stringify(&value)), Why::Differs),
            ),
            (Test::Contains(_), Value::Array(items)) => {
                let mut matched = Err(Why::Differs);
                for item in items {
                    match self.like(&value, item) {
                        Ok(()) => matched = Ok(()),
                        Err(Why::Differs) => continue,
                        Err(why) => matched = Err(why),
                    }
                    if matched.is_ok() {
                        break;
                    }
                }
                (is_empty_map(&value), matched)
            }
            (Test::Contains(_), _) => return Err(Why::Incomparable),
            _ => (
                is_empty_map(&value) && !is_empty_map(found),
                self.like(&value, found),
            ),
        };
        let could_pass_on_nothing = self.is_negated || proves_little && matched.is_ok();
        match could_pass_on_nothing
            && self.rules.has(rules::SAW_NOTHING)
            && operand.takes_only_empty(self.scope, Some(self.result))
        {
            true => Err(nothing_to_find()),
            false => matched,
        }
    }
}

/// The operand of `$without`.
pub(super) fn names_in(keys: &Value) -> &[Value] {
    (keys.as_array()).map_or(std::slice::from_ref(keys), Vec::as_slice)
}

/// Each place, at any depth, that has one of these keys.
pub(super) fn paths_of(keys: &[Value], value: &Value, path: ValuePath<'_>) -> Vec<String> {
    let mut found = Vec::new();
    for (key, inner) in value.as_object().into_iter().flatten() {
        let path = ValuePath::Key(&path, key);
        found.extend((keys.iter().any(|name| stringify(name) == **key)).then(|| path.to_string()));
        found.append(&mut paths_of(keys, inner, path));
    }
    for (nth, item) in value.as_array().into_iter().flatten().enumerate() {
        found.append(&mut paths_of(keys, item, ValuePath::Index(&path, nth)));
    }
    found
}
