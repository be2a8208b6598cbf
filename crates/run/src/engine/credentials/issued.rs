//! Credentials that the subject issues. The plan shows which replies a later request takes one
//! from, so it is known as a secret before that reply is written down.

use super::outline::outline;
use crate::journal::redact::names::hint;
use crate::journal::redact::places::{self, Author, Credential};
use crate::suite::actions::Action;
use crate::suite::plan::Plan;
use crate::suite::template::{Scope, Template};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// Part of a request that makes a credential of a result.
struct Use {
    /// The key or the option that it stands under.
    key: String,
    template: Template,
    /// The steps whose results it needs.
    sources: BTreeSet<usize>,
    /// The requests of the `value` steps among them, which only pass a result on.
    relays: BTreeMap<usize, Template>,
}

impl Use {
    /// Whether both take the same part of one step's result, with nothing else that could differ.
    fn is_like(&self, other: &Self) -> bool {
        let reads_only_a_step = |it: &Self| {
            it.sources.len() == 1
                && !["args", "item"]
                    .iter()
                    .any(|name| it.template.spelling().contains(name))
        };
        reads_only_a_step(self)
            && reads_only_a_step(other)
            && (&self.key, self.template.spelling()) == (&other.key, other.template.spelling())
    }
}

#[derive(Default)]
pub struct IssuedCredentials {
    /// The uses, by each of their sources.
    uses: HashMap<usize, Vec<Rc<Use>>>,
    /// Each isolated scenario repeats `setup`, and what one sends as a credential is one in all. This
    /// has the place of each such step in its `setup`. That is also its index in the first.
    place_in_setup: HashMap<usize, usize>,
}

impl IssuedCredentials {
    pub fn of(plan: &Plan) -> Self {
        let mut credentials = Self::default();
        for part in &plan.parts {
            let steps = plan.phases[part.phases.start].steps.clone();
            credentials.place_in_setup.extend(steps.zip(0..));
        }
        plan.steps
            .iter()
            .for_each(|step| credentials.find(plan, "", &step.request));
        credentials
    }

    fn find(&mut self, plan: &Plan, key: &str, template: &Template) {
        let spelled = match template {
            Template::Map(pairs) => {
                return pairs
                    .iter()
                    .for_each(|(key, part)| self.find(plan, key, part));
            }
            Template::List(items) => {
                let mut before = None;
                for item in items.iter() {
                    self.find(plan, before.unwrap_or_default(), item);
                    before = item
                        .literal()
                        .and_then(|word| places::option(word.as_str()?));
                }
                return;
            }
            Template::Text(parts) => {
                let literals = parts.iter().filter_map(|part| part.literal()?.as_str());
                literals.collect()
            }
            Template::Expression(expression) => {
                let quoted = expression.program.source.split(['\'', '"']);
                Vec::from_iter(quoted.skip(1).step_by(2)).join(" ")
            }
            _ => return,
        };
        if hint(key).is_none() && !places::may_introduce_one(&spelled) {
            return;
        }
        let (mut pending, mut sources, mut relays) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
        template.each_step(&mut |step| pending.push(step));
        while let Some(step) = pending.pop().map(|index| &plan.steps[index]) {
            if sources.insert(step.index) && step.action == Action::Value {
                step.request.each_step(&mut |step| pending.push(step));
                relays.insert(step.index, step.request.clone());
            }
        }
        let found = Rc::new(Use {
            key: key.to_owned(),
            template: template.clone(),
            sources,
            relays,
        });
        for &source in &found.sources {
            let first = self.first_twin(source);
            let uses = self.uses.entry(first).or_default();
            // A thousand scenarios may all use it in the same way.
            let is_known = |known: &Rc<Use>| known.is_like(&found);
            if !self.place_in_setup.contains_key(&source) || !uses.iter().any(is_known) {
                uses.push(found.clone());
            }
        }
    }

    fn first_twin(&self, step: usize) -> usize {
        *self.place_in_setup.get(&step).unwrap_or(&step)
    }

    /// The step that stands for `source` in the `setup` that `step` is in.
    fn twin(&self, source: usize, step: usize) -> usize {
        let places = self
            .place_in_setup
            .get(&source)
            .zip(self.place_in_setup.get(&step));
        places.map_or(source, |(theirs, own)| step - own + theirs)
    }

    pub fn may_come_from(&self, step: usize) -> bool {
        self.uses.contains_key(&self.first_twin(step))
    }

    fn uses_of(&self, step: usize) -> impl Iterator<Item = &Rc<Use>> {
        self.uses.get(&self.first_twin(step)).into_iter().flatten()
    }

    /// A copy of as much of `known` as the uses of this step's result need.
    pub fn scope_for(&self, step: usize, known: &Scope) -> Scope {
        let sources = self.uses_of(step).flat_map(|found| &found.sources);
        known.with_only(sources.map(|&source| self.twin(source, step)))
    }

    /// Each credential that can be made of the step's result, which is in `scope`.
    pub fn made_of(&self, step: usize, mut scope: Scope) -> Vec<Credential> {
        let mut made = Vec::new();
        for found in self.uses_of(step) {
            for &source in found
                .sources
                .iter()
                .filter(|&&source| self.twin(source, step) != source)
            {
                scope.replace(source, scope.result(self.twin(source, step)).cloned());
            }
            for (index, request) in &found.relays {
                if let Ok(value) = request.render(&scope, None) {
                    let result = json!({ "value": value });
                    scope.keep(*index, result, usize::MAX);
                }
            }
            let value = outline(&found.template, &scope);
            made.extend(places::in_value(&found.key, &value, Author::Subject));
        }
        made
    }
}
