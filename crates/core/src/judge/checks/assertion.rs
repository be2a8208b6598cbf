//! An `assert` that is false, and the words for that. They quote no CEL of a built-in suite.

use super::unexpected::{Expected, UnexpectedValue};
use crate::journal::json::stringify;
use crate::judge::failure::{Cause, show};
use crate::judge::quoting::{BRIEF, FULL, clip, quote};
use crate::suite::cel::{FalsePart, Relation};
use crate::suite::template::{Expression, Scope, Template};
use serde_json::Value;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// How many of the alternatives in `a || b || ...` the first line has.
const ALTERNATIVES: usize = 3;

/// An assertion, with the value of each name that it reads.
#[derive(Debug)]
pub struct Assertion {
    expression: Arc<Expression>,
    operands: Vec<(String, Option<Value>)>,
    shown: OnceLock<Vec<String>>,
}

impl Assertion {
    pub fn of(expression: &Arc<Expression>, scope: &Scope, result: &Value) -> Self {
        let value =
            |template: &Template| Some(template.render(scope, Some(result)).ok()?.into_owned());
        let mut operands = Vec::new();
        for (root, variable) in &expression.variables {
            match variable {
                Template::Map(pairs) => operands.extend(
                    (pairs.iter()).map(|(key, member)| (format!("{root}.{key}"), value(member))),
                ),
                whole => operands.push((root.clone(), value(whole))),
            }
        }
        Self {
            expression: expression.clone(),
            operands,
            shown: OnceLock::new(),
        }
    }

    /// A built-in suite's own names mean nothing to its user, so only the result is shown of those.
    fn operands(&self, limit: usize) -> Vec<String> {
        let is_shown = |name: &str| !self.expression.is_built_in || name.starts_with("result");
        let shown = self.operands.iter().filter(|(name, _)| is_shown(name));
        let quoted = |value: &Option<Value>| {
            value
                .as_ref()
                .map_or("nothing".to_owned(), |value| quote(value, limit))
        };
        shown
            .map(|(name, value)| format!("{name} = {}", quoted(value)))
            .collect()
    }

    /// What was expected, and what it gave instead.
    pub fn comparison(&self, outcome: &str) -> (String, String) {
        let expected = match self.expression.is_built_in {
            true => "the check to hold".to_owned(),
            false => format!("`{}` to hold", self.source(FULL)),
        };
        match self.operands(FULL).join("\n  and ") {
            none if none.is_empty() => (expected, outcome.to_owned()),
            operands => (expected, format!("{outcome}, where {operands}")),
        }
    }

    fn source(&self, limit: usize) -> String {
        let lines = self.expression.program.source.lines().map(str::trim);
        clip(&Vec::from_iter(lines).join(" "), limit)
    }

    pub fn reads(&self, field: &str) -> bool {
        (self.operands.iter()).any(|(name, _)| name.strip_prefix("result.") == Some(field))
    }

    pub fn facts(&self) -> Vec<&str> {
        let values = self.operands.iter().filter_map(|(_, value)| value.as_ref());
        let shown = self.shown.get_or_init(|| values.map(show).collect());
        shown
            .iter()
            .chain([&self.expression.program.source])
            .map(String::as_str)
            .collect()
    }
}

#[derive(Debug)]
pub struct FalseAssertion {
    assertion: Assertion,
    /// Any one of these would have made it true.
    parts: Vec<UnexpectedValue>,
    has_unnamed_part: bool,
}

impl FalseAssertion {
    pub fn of(expression: &Arc<Expression>, scope: &Scope, result: &Value) -> Self {
        let mut parts = expression.false_parts(scope, result);
        // In `args.lenient || result.exit == 0`, the news is the exit status.
        if parts.iter().any(|part| part.is_observed) {
            parts.retain(|part| part.is_observed);
        }
        if expression.is_built_in && parts.iter().any(|part| part.path.is_some()) {
            parts.retain(|part| part.path.is_some());
        }
        parts.truncate(ALTERNATIVES);
        Self {
            assertion: Assertion::of(expression, scope, result),
            has_unnamed_part: parts.iter().any(|part| part.path.is_none()),
            parts: parts
                .into_iter()
                .map(|part| mismatch(part, expression.is_built_in))
                .collect(),
        }
    }
}

fn mismatch(part: FalsePart, is_built_in: bool) -> UnexpectedValue {
    let name = match &part.path {
        Some(path) if path.contains("result") || !is_built_in => path,
        Some(path) => last_name(path),
        None => "a computed value",
    };
    let expected = match part.wanted {
        Relation::Equal(value) => Expected::Exactly(value),
        Relation::Contains(part, is_wanted) => Expected::Containing(part, is_wanted),
        Relation::Matches(regex, is_wanted) => {
            Expected::Matching(stringify(&regex).into_owned(), is_wanted)
        }
        Relation::Words(words, None) => Expected::Words(words.to_owned()),
        Relation::Words(words, Some(value)) => {
            Expected::Words(format!("{words} {}", quote(&value, BRIEF)))
        }
    };
    let size = if part.is_size { "the size of " } else { "" };
    UnexpectedValue::new(format!("{size}{name}"), expected, part.found)
}

/// What `steps.first.outcome.value.exit` is to someone who has not read the suite.
pub fn last_name(path: &str) -> &str {
    path.rsplit('.').find(|key| *key != "value").unwrap_or(path)
}

impl fmt::Display for FalseAssertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            Vec::from_iter(self.parts.iter().map(UnexpectedValue::to_string)).join("; or else ");
        let Assertion { expression, .. } = &self.assertion;
        match (expression.is_built_in, parts.is_empty()) {
            (true, true) => match self.assertion.operands(BRIEF).first() {
                Some(operand) => write!(f, "the check does not hold, where {operand}"),
                None => f.write_str("the check does not hold"),
            },
            (false, is_empty) if is_empty || self.has_unnamed_part => {
                let colon = if is_empty { "" } else { ": " };
                write!(
                    f,
                    "the assertion `{}` does not hold{colon}{parts}",
                    self.assertion.source(2 * BRIEF)
                )
            }
            _ => f.write_str(&parts),
        }
    }
}

impl Cause for FalseAssertion {
    fn code(&self) -> &str {
        "assert"
    }

    fn comparison(&self) -> Option<(String, String)> {
        match &self.parts[..] {
            [only] if self.assertion.expression.is_built_in => only.comparison(),
            _ => Some(self.assertion.comparison("it does not hold")),
        }
    }

    fn detail(&self) -> Option<String> {
        self.parts.iter().find_map(UnexpectedValue::detail)
    }

    fn is_about(&self, field: &str) -> bool {
        match self.assertion.expression.is_built_in && self.parts.len() == 1 {
            true => self.parts[0].is_about(field),
            false => self.assertion.reads(field),
        }
    }

    fn facts(&self) -> Vec<&str> {
        self.assertion.facts()
    }
}
