//! What a condition can know before the run of a value that is filled in later: how long a list is,
//! and that a text is not empty. So a suite can ask whether a var was given, whatever that holds.

use super::Template;
use crate::suite::cel::Reads;
use serde_json::Value;

impl Template {
    /// A condition that gives the same, with a constant for each value of which it reads no more.
    pub fn outlined(self) -> Self {
        let Self::Expression(expression) = &self else {
            return self;
        };
        let program = &expression.program;
        let tests_text = program.tested_for_empty_text().is_some();
        let variables = (expression.variables.iter()).map(|(root, value)| {
            (
                root.clone(),
                value.outline(program.reads.below(root), tests_text),
            )
        });
        expression.with(variables.collect())
    }

    fn outline(&self, reads: &Reads, tests_text: bool) -> Self {
        let has_text = |part: &&Self| {
            let text = part.literal().and_then(Value::as_str);
            text.is_some_and(|text| !text.is_empty())
        };
        match (self.resolved(), reads) {
            (Self::Map(pairs), Reads::Keys(_)) => {
                let pairs = (pairs.iter())
                    .map(|(key, value)| (key.clone(), value.outline(reads.below(key), tests_text)));
                Self::Map(pairs.collect())
            }
            (Self::List(items), Reads::Size) => Value::from(vec![Value::Null; items.len()]).into(),
            (Self::Text(parts), _) if tests_text => {
                parts.iter().find(has_text).unwrap_or(self).clone()
            }
            _ => self.clone(),
        }
    }
}
