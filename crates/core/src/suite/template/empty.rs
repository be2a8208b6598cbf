//! Tells a value that is empty because a result was from one that the suite means to be empty.

use super::{Expression, Scope, Template};
use crate::suite::cel::{Origins, Reference};
use serde_json::Value;
use std::sync::Arc;

impl Template {
    /// Whether it takes something from results, and all of that is empty. So `out/${{ steps.a.text }}`
    /// counts when it comes to `out/`.
    pub fn takes_only_empty(&self, scope: &Scope, result: Option<&Value>) -> bool {
        let Self::Text(parts) = self.resolved() else {
            let is_empty = |value: &Value| match value {
                Value::Null => true,
                Value::String(text) => text.trim().is_empty(),
                Value::Array(items) => items.is_empty(),
                Value::Object(map) => map.is_empty(),
                _ => false,
            };
            return self.provenance().observed
                && (self.render(scope, result)).is_ok_and(|value| is_empty(&value));
        };
        let is_taken = |part: &&Self| part.provenance().observed && !part.has_an_empty_branch();
        let mut taken = parts.iter().filter(is_taken).peekable();
        taken.peek().is_some() && taken.all(|part| part.takes_only_empty(scope, result))
    }

    /// Whether it is like `wanted ? [a] : []`, in which the suite itself chooses nothing.
    pub fn has_an_empty_branch(&self) -> bool {
        matches!(self.resolved(), Self::Expression(one) if one.program.has_an_empty_branch())
    }

    /// The same condition, but an error where it would hold only because a list or a text is empty.
    /// `may_be_empty` takes the path of a list.
    pub fn refusing_empty(self, may_be_empty: &dyn Fn(&[String]) -> bool) -> Self {
        let each = |part: &Self| part.clone().refusing_empty(may_be_empty);
        let expression = match &self {
            Self::Expression(expression) => expression,
            Self::List(items) => return Self::List(items.iter().map(each).collect()),
            Self::Map(pairs) => {
                return Self::Map(
                    pairs
                        .iter()
                        .map(|(key, part)| (key.clone(), each(part)))
                        .collect(),
                );
            }
            _ => return self,
        };
        let origins = Origins {
            is_observed: &|read: &Reference| expression.provenance_of(read).observed,
            may_be_empty,
        };
        match expression.program.refusing_empty(&origins) {
            Some(program) => Self::Expression(Arc::new(Expression {
                program: Arc::new(program),
                variables: expression.variables.clone(),
                ..**expression
            })),
            None => self,
        }
    }

    /// The same value, with each part worked out that is known before the lane runs.
    pub fn prefilled(&self) -> Self {
        match self {
            Self::Text(parts) => Self::Text(parts.iter().map(Self::prefilled).collect()),
            Self::List(items) => Self::List(items.iter().map(Self::prefilled).collect()),
            Self::Map(pairs) => {
                let pairs = pairs.iter();
                Self::Map(Vec::from_iter(
                    pairs.map(|(key, part)| (key.clone(), part.prefilled())),
                ))
            }
            other => other.clone().folded().unwrap_or_else(|_| other.clone()),
        }
    }
}
