//! Credentials that the subject issues. The plan shows which replies a later request takes one
//! from, so it is known as a secret before that reply is written down.

use crate::journal::redact::Redactor;
use crate::suite::actions::Action;
use crate::suite::plan::Plan;
use crate::suite::template::{Scope, Template};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct IssuedCredentials {
    /// Parts of requests that make a credential of a result, each with the key that it is under.
    uses: Vec<(String, Template)>,
    /// The steps whose results those read.
    sources: BTreeSet<usize>,
    /// The requests of the `value` steps among them, which only pass a result on.
    relays: BTreeMap<usize, Template>,
}

impl IssuedCredentials {
    pub fn of(plan: &Plan) -> Self {
        let mut credentials = Self::default();
        for step in plan.steps.iter().rev() {
            credentials.find("", &step.request);
            if step.action == Action::Value && credentials.sources.contains(&step.index) {
                step.request.steps_read(&mut credentials.sources);
                credentials.relays.insert(step.index, step.request.clone());
            }
        }
        credentials
    }

    fn find(&mut self, key: &str, template: &Template) {
        let spelled = match template {
            Template::Map(pairs) => {
                return pairs.iter().for_each(|(key, part)| self.find(key, part));
            }
            Template::List(items) => return items.iter().for_each(|item| self.find(key, item)),
            Template::Text(parts) => {
                let literals = parts.iter().filter_map(|part| part.literal()?.as_str());
                literals.collect()
            }
            Template::Expression(expression) => expression.program.source.clone(),
            _ => return,
        };
        let mut read = BTreeSet::new();
        template.steps_read(&mut read);
        if !read.is_empty() && (key == "bearer" || Redactor::may_hold_credential(&spelled)) {
            self.sources.append(&mut read);
            self.uses.push((key.to_owned(), template.clone()));
        }
    }

    pub fn may_come_from(&self, step: usize) -> bool {
        self.sources.contains(&step)
    }

    /// Learns each credential that can be made of the results in `scope`.
    pub fn learn(&self, mut scope: Scope, redactor: &mut Redactor) {
        for (index, request) in &self.relays {
            if let Ok(value) = request.render(&scope, None) {
                let result = json!({ "value": value });
                scope.steps.insert(*index, result);
            }
        }
        for (key, template) in &self.uses {
            if let Ok(value) = template.render(&scope, None) {
                redactor.learn_under(key, &value);
            }
        }
    }
}
