//! Decides whether a result meets a step's checks.

use super::Failure;
use crate::journal::excerpt;
use crate::journal::json::{same, same_number};
use crate::suite::actions::Usual;
use crate::suite::plan::{Check, Matcher, Pattern};
use crate::suite::template::{Scope, Template, stringify};
use serde_json::Value;

const SHOWN: usize = 600;

pub(super) fn show(value: &Value) -> String {
    excerpt(&value.to_string(), SHOWN)
}

fn mismatch(message: String, expected: impl Into<String>, actual: Option<&Value>) -> Box<Failure> {
    let actual = Some(actual.map_or("nothing: the field is missing".to_owned(), show));
    Box::new(Failure {
        expected: Some(expected.into()),
        actual,
        ..Failure::assertion(message)
    })
}

type Outcome = Result<(), Box<Failure>>;

pub fn check(checks: &[Check], scope: &Scope, result: &Value) -> Outcome {
    let judge = Checker { scope, result };
    checks.iter().try_for_each(|check| match check {
        Check::Usual(field, usual) => check_usual(field, *usual, result.get(field)),
        Check::Expect(matcher) => judge.matches(matcher, result, "result"),
        Check::Assert(condition, span) => judge
            .assert(condition)
            .map_err(|failure| at(failure, *span)),
    })
}

fn at(mut failure: Box<Failure>, span: crate::suite::Span) -> Box<Failure> {
    if failure.spans.is_empty() {
        failure.spans.push(span);
    }
    failure
}

fn check_usual(field: &str, usual: Usual, actual: Option<&Value>) -> Outcome {
    let (holds, expected) = match usual {
        Usual::Zero => (actual.is_some_and(|value| value == 0), "0"),
        Usual::False => (actual.is_some_and(|value| value == false), "false"),
        Usual::True => (actual.is_none_or(|value| value == true), "true"),
        Usual::Null => (actual.is_none_or(Value::is_null), "none"),
        Usual::Success => (
            actual
                .and_then(Value::as_u64)
                .is_some_and(|status| (200..300).contains(&status)),
            "2xx",
        ),
    };
    match (holds, usual, actual) {
        (true, ..) => Ok(()),
        (_, Usual::Null, Some(Value::String(text))) => Err(Box::new(Failure::assertion(text))),
        _ => Err(mismatch(
            format!("result.{field} is not as expected by default"),
            expected,
            actual,
        )),
    }
}

struct Checker<'a> {
    scope: &'a Scope,
    result: &'a Value,
}

impl Checker<'_> {
    fn render(&self, template: &Template) -> Result<Value, Box<Failure>> {
        let value = template.render(self.scope, Some(self.result));
        value
            .map(std::borrow::Cow::into_owned)
            .map_err(|cause| Box::new(Failure::assertion(format!("cannot evaluate {cause}"))))
    }

    fn assert(&self, condition: &Template) -> Outcome {
        let outcome = condition.render(self.scope, Some(self.result));
        let (Template::Expression(expression), false) = (
            condition,
            outcome.as_deref().is_ok_and(|value| value == true),
        ) else {
            return outcome
                .ok()
                .filter(|value| **value == true)
                .map(drop)
                .ok_or_else(|| Box::new(Failure::assertion("the assertion is not true")));
        };
        let mut read = Vec::new();
        for (root, variable) in &expression.variables {
            let parts = match variable {
                Template::Map(pairs) => pairs
                    .iter()
                    .map(|(key, value)| (format!("{root}.{key}"), value))
                    .collect(),
                whole => vec![(root.clone(), whole)],
            };
            let value = |template| {
                self.render(template)
                    .map_or("nothing".to_owned(), |value| show(&value))
            };
            read.extend(
                parts
                    .into_iter()
                    .map(|(name, template)| format!("{name} = {}", value(template))),
            );
        }
        let (message, actual) = match outcome {
            Ok(value) => (
                format!(
                    "the assertion `{}` does not hold",
                    expression.program.source
                ),
                show(&value),
            ),
            Err(cause) => (format!("cannot evaluate {cause}"), "an error".to_owned()),
        };
        let actual = Some(format!("{actual}, where {}", read.join("\n")));
        Err(Box::new(Failure {
            expected: Some("true".to_owned()),
            actual,
            ..Failure::assertion(message)
        }))
    }

    fn matches(&self, matcher: &Matcher, actual: &Value, path: &str) -> Outcome {
        self.pattern(&matcher.pattern, actual, path)
            .map_err(|failure| at(failure, matcher.span))
    }

    fn pattern(&self, pattern: &Pattern, actual: &Value, path: &str) -> Outcome {
        let require = |holds: bool, expected: &dyn Fn() -> String| match holds {
            true => Ok(()),
            false => Err(differs(path, expected(), Some(actual))),
        };
        let items = actual.as_array().map_or(&[][..], Vec::as_slice);
        let item = |matcher, index: usize| {
            self.matches(matcher, &items[index], &format!("{path}[{index}]"))
        };
        match pattern {
            Pattern::Like(expected) => like(&self.render(expected)?, actual, path),
            Pattern::All(all) => all
                .iter()
                .try_for_each(|matcher| self.matches(matcher, actual, path)),
            Pattern::Object(fields) => {
                require(actual.is_object(), &|| "a map".to_owned())?;
                fields
                    .iter()
                    .try_for_each(|(key, matcher)| match actual.get(key) {
                        Some(value) => self.matches(matcher, value, &format!("{path}.{key}")),
                        None => Err(at(
                            differs(&format!("{path}.{key}"), self.describe(matcher), None),
                            matcher.span,
                        )),
                    })
            }
            Pattern::Array(matchers) => {
                require(actual.is_array() && items.len() == matchers.len(), &|| {
                    format!("a list of {}", matchers.len())
                })?;
                matchers
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, matcher)| item(matcher, index))
            }
            Pattern::Some(matcher) => {
                let found = (0..items.len()).any(|index| item(matcher, index).is_ok());
                require(found, &|| {
                    format!("a list with some element like {}", self.describe(matcher))
                })
            }
            Pattern::Every(matcher) => {
                require(!items.is_empty(), &|| "a list that is not empty".to_owned())?;
                (0..items.len()).try_for_each(|index| item(matcher, index))
            }
            Pattern::Exactly(expected) => {
                let expected = self.render(expected)?;
                require(same(&expected, actual), &|| {
                    format!("exactly {}", show(&expected))
                })
            }
            Pattern::Contains(part) => {
                let part = self.render(part)?;
                let in_text = |text: &str| part != "" && text.contains(&*stringify(&part));
                let found = actual.as_str().is_some_and(in_text)
                    || items.iter().any(|item| like(&part, item, path).is_ok());
                require(found, &|| {
                    format!("something that contains {}", show(&part))
                })
            }
            Pattern::Matches(source) => {
                let source = self.render(source)?;
                let regex = regex::Regex::new(&stringify(&source))
                    .map_err(|error| Box::new(Failure::assertion(error.to_string())))?;
                require(
                    actual.as_str().is_some_and(|text| regex.is_match(text)),
                    &|| format!("text that matches {regex}"),
                )
            }
            Pattern::Without(keys) => {
                let keys = self.render(keys)?;
                let names: Vec<_> = keys
                    .as_array()
                    .map_or(std::slice::from_ref(&keys), Vec::as_slice)
                    .iter()
                    .map(stringify)
                    .collect();
                require(
                    !names.is_empty() && (actual.is_object() || actual.is_array()),
                    &|| "a map or a list, and keys to look for".to_owned(),
                )?;
                let mut found = Vec::new();
                find_keys(
                    actual,
                    &|key| names.iter().any(|name| name == key),
                    path,
                    &mut found,
                );
                match found.is_empty() {
                    true => Ok(()),
                    false => Err(mismatch(
                        format!("{path} holds keys that must not appear"),
                        format!("none of {keys} at any depth"),
                        Some(&found.into()),
                    )),
                }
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

fn differs(path: &str, expected: String, actual: Option<&Value>) -> Box<Failure> {
    mismatch(format!("{path} is not as expected"), expected, actual)
}

/// Objects match on the keys named, arrays by position and length, scalars exactly.
pub fn like(expected: &Value, actual: &Value, path: &str) -> Outcome {
    match (expected, actual) {
        (Value::Object(wanted), Value::Object(found)) => {
            wanted.iter().try_for_each(|(key, expected)| {
                let path = format!("{path}.{key}");
                like(
                    expected,
                    found
                        .get(key)
                        .ok_or_else(|| differs(&path, show(expected), None))?,
                    &path,
                )
            })
        }
        (Value::Array(wanted), Value::Array(found)) if wanted.len() == found.len() => {
            let mut pairs = wanted.iter().zip(found).enumerate();
            pairs.try_for_each(|(index, (expected, actual))| {
                like(expected, actual, &format!("{path}[{index}]"))
            })
        }
        (Value::Number(wanted), Value::Number(found)) if same_number(wanted, found) => Ok(()),
        _ if expected == actual => Ok(()),
        _ => Err(differs(path, show(expected), Some(actual))),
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
