//! Decides whether a result meets a step's checks. A check holds, fails, or cannot be evaluated.

mod assertion;
mod matching;
mod misses;
pub mod snapshots;
#[cfg(test)]
mod tests;
mod unexpected;
mod unmatched;

pub(super) use assertion::last_name;
pub use misses::{NotEvaluated, Purpose};

use super::failure::Failure;
use crate::journal::ending;
use crate::suite::actions::{DefaultCheck, Wanted};
use crate::suite::plan::Check;
use crate::suite::rules::Rulebook;
use crate::suite::template::{Scope, Template};
use assertion::{Assertion, FalseAssertion};
use matching::{Matching, ValuePath};
use misses::ReportedProblem;
use serde_json::Value;
use unexpected::{Expected, UnexpectedValue};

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
            is_negated: false,
        };
        checks.iter().try_for_each(|check| match check {
            Check::Default(default) => self.default(default),
            Check::Expect(matcher) => {
                (matching.matches(matcher, self.result, ValuePath::Root("result")))
                    .map_err(|miss| matching.failure(miss))
            }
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
        let is_success = |status| (200..300).contains(&status);
        let (holds, wanted) = match default.wanted {
            Wanted::Zero => (actual.is_some_and(|value| value == 0), "0"),
            Wanted::False => (actual.is_some_and(|value| value == false), "false"),
            Wanted::True => (actual.is_some_and(|value| value == true), "true"),
            Wanted::Null => (actual.is_some_and(Value::is_null), "none"),
            Wanted::Success => (
                actual.and_then(Value::as_u64).is_some_and(is_success),
                "2xx",
            ),
        };
        let rule = default.rule;
        match actual {
            _ if holds => Ok(()),
            Some(Value::String(text)) if default.wanted == Wanted::Null => Err(ReportedProblem {
                rule,
                text: text.clone(),
            }
            .into()),
            _ => {
                let path = format!("result.{}", default.field);
                let mut mismatch =
                    UnexpectedValue::new(path, Expected::Words(wanted.to_owned()), actual.cloned());
                (mismatch.code, mismatch.said) = (rule.name, self.complaint());
                Err(mismatch.into())
            }
        }
    }

    /// The line in which a command, a server or a tool most likely says why it failed.
    fn complaint(&self) -> Option<String> {
        let text = |key| Some(self.result.get(key)?.as_str()?.trim());
        let line = match (self.result.pointer("/error/message"), text("stderr")) {
            (Some(message), _) => message.as_str(),
            (None, Some(stderr)) => {
                let lines = ending(stderr);
                let signs = [
                    "error", "fatal", "cannot", "not ", "no such", "unknown", "invalid",
                ];
                let is_error =
                    |line: &&&str| signs.iter().any(|sign| line.to_lowercase().contains(sign));
                let names_an_error = |line: &&&str| line.to_lowercase().contains("error");
                lines
                    .iter()
                    .find(names_an_error)
                    .or(lines.iter().find(is_error))
                    .or(lines.last())
                    .copied()
            }
            (None, None) => text("text"),
        };
        line.filter(|line| !line.is_empty())
            .map(|line| line.trim().to_owned())
    }

    fn assert(&self, condition: &Template) -> Result<(), Failure> {
        let (scope, result) = (self.scope, self.result);
        let (purpose, error) = match (condition.test(scope, result), condition) {
            (Ok(true), _) => return Ok(()),
            (Ok(false), Template::Expression(expression)) => {
                return Err(FalseAssertion::of(expression, scope, result).into());
            }
            (Err(error), Template::Expression(expression)) => (
                Purpose::Assert(Assertion::of(expression, scope, result)),
                error,
            ),
            (Err(error), _) => (Purpose::Expected, error),
            (Ok(false), _) => {
                let mut mismatch = UnexpectedValue::new(
                    "the assertion",
                    Expected::Like(true.into()),
                    Some(false.into()),
                );
                mismatch.code = "assert";
                return Err(mismatch.into());
            }
        };
        Err(NotEvaluated { purpose, error }.into())
    }
}
