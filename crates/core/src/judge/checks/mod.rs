//! Decides whether a result meets a step's checks. A check holds, fails, or cannot be evaluated.

mod matching;
mod misses;
pub mod snapshots;

pub use matching::like;
pub use misses::{NotEvaluated, Reading};

use super::failure::{Failure, show};
use crate::suite::actions::{DefaultCheck, Wanted};
use crate::suite::plan::Check;
use crate::suite::rules::Rulebook;
use crate::suite::template::{Scope, Template};
use matching::Matching;
use misses::{FalseAssertion, Miss, Operands};
use serde_json::Value;

/// What checks are made on.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub scope: &'a Scope,
    pub request: &'a Value,
    pub result: &'a Value,
    pub rules: Rulebook,
}

impl Checker<'_> {
    /// The first failure, in the order of the checks.
    pub fn check(&self, checks: &[Check]) -> Result<(), Failure> {
        let matching = Matching {
            scope: self.scope,
            result: self.result,
            rules: self.rules,
            is_in_an_element: false,
        };
        checks.iter().try_for_each(|check| match check {
            Check::Default(default) => self.default(default),
            Check::Expect(matcher) => matching.matches(matcher, self.result, "result"),
            Check::Snapshot(snapshot) => {
                snapshots::check(snapshot, self.scope, self.result, self.rules)
                    .map_err(|failure| failure.at(snapshot.span))
            }
            Check::Assert(condition, span) => {
                self.assert(condition).map_err(|failure| failure.at(*span))
            }
        })
    }

    fn default(&self, default: &DefaultCheck) -> Result<(), Failure> {
        let is_given = |key| self.request.get(key).is_some_and(|value| !value.is_null());
        if !default.only_with.is_none_or(is_given) || default.unless.is_some_and(is_given) {
            return Ok(());
        }
        let actual = self.result.get(default.field);
        let holds = |value: &Value| match default.wanted {
            Wanted::Zero => value == 0,
            Wanted::False => value == false,
            Wanted::True => value == true,
            Wanted::Null => value.is_null(),
            Wanted::Success => value
                .as_u64()
                .is_some_and(|status| (200..300).contains(&status)),
        };
        let (rule, field, wanted) = (default.rule, default.field, default.wanted);
        match actual {
            Some(value) if holds(value) => Ok(()),
            Some(Value::String(text)) if wanted == Wanted::Null => Err(Miss::Problem {
                rule,
                text: text.clone(),
            }
            .into()),
            _ => Err(Miss::Default {
                rule,
                field,
                wanted,
                actual: actual.map(show),
            }
            .into()),
        }
    }

    fn assert(&self, condition: &Template) -> Result<(), Failure> {
        match condition.test(self.scope, self.result) {
            Ok(true) => Ok(()),
            Ok(false) => {
                let (source_text, operands) = self.operands(condition);
                Err(FalseAssertion {
                    source_text,
                    operands,
                }
                .into())
            }
            Err(error) => {
                let reading = Reading::Assert(self.operands(condition).1);
                Err(NotEvaluated { reading, error }.into())
            }
        }
    }

    /// An assertion's text, and the value of each name in it.
    fn operands(&self, condition: &Template) -> (String, Operands) {
        let Template::Expression(expression) = condition else {
            return Default::default();
        };
        let value = |template: &Template| {
            let value = template.render(self.scope, Some(self.result));
            value.ok().map(|value| show(&value))
        };
        let mut operands = Vec::new();
        for (root, variable) in &expression.variables {
            match variable {
                Template::Map(pairs) => operands.extend(
                    (pairs.iter()).map(|(key, member)| (format!("{root}.{key}"), value(member))),
                ),
                whole => operands.push((root.clone(), value(whole))),
            }
        }
        (expression.program.source.clone(), Operands(operands))
    }
}
