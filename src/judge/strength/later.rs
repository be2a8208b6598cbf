//! Gives a changed result to the later steps that read it.
//!
//! Those keep their recorded replies, even if their requests would have been others: that the
//! journal no longer fits the plan is no merit of the suite. Only a `value` step is worked out again.

use crate::judge::checks::Checker;
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Step};
use crate::suite::template::Scope;
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap};

pub(super) struct Later {
    /// By step, the later ones whose checks or values read its result.
    readers: Vec<Vec<usize>>,
    is_reader: Vec<bool>,
    /// Each reader's request and result, if it passed.
    recorded: HashMap<usize, (Value, Value)>,
    /// Each context that there was, such as a service's pid, and which one each reader saw.
    contexts: Vec<Map<String, Value>>,
    context_of: HashMap<usize, usize>,
    /// The step, the mutant's number and its result.
    waiting: Vec<(usize, usize, Value)>,
}

impl Later {
    pub fn new(plan: &Plan) -> Self {
        let (mut readers, mut is_reader) = (vec![Vec::new(); plan.steps.len()], Vec::new());
        for step in &plan.steps {
            let mut read = BTreeSet::new();
            step.each_checked(&mut |one| read.extend(one.step));
            if step.action == Action::Value {
                step.request.steps_read(&mut read);
            }
            is_reader.push(!read.is_empty());
            read.into_iter()
                .for_each(|earlier| readers[earlier].push(step.index));
        }
        Self {
            readers,
            is_reader,
            recorded: HashMap::new(),
            contexts: Vec::new(),
            context_of: HashMap::new(),
            waiting: Vec::new(),
        }
    }

    pub fn is_reader(&self, step: &Step) -> bool {
        self.is_reader[step.index]
    }

    pub fn note_context(&mut self, step: usize, scope: &Scope) {
        if self.is_reader[step] {
            if self.contexts.last() != Some(&scope.context) {
                self.contexts.push(scope.context.clone());
            }
            self.context_of.insert(step, self.contexts.len() - 1);
        }
    }

    pub fn keep(&mut self, step: &Step, request: Value, result: Value) {
        if self.is_reader(step) {
            self.recorded.insert(step.index, (request, result));
        }
    }

    pub fn await_readers(&mut self, step: &Step, mutant: usize, result: Value) {
        if !self.readers[step.index].is_empty() {
            self.waiting.push((step.index, mutant, result));
        }
    }

    /// The numbers of the mutants that a later check fails on. `scope` has every result.
    pub fn caught(&mut self, plan: &Plan, scope: &mut Scope) -> Vec<usize> {
        let mut caught = Vec::new();
        for (step, mutant, result) in std::mem::take(&mut self.waiting) {
            let mut replaced = vec![(step, scope.replace(step, Some(result)))];
            let mut due = BTreeSet::from_iter(self.readers[step].iter().copied());
            while let Some(reader) = due.pop_first() {
                let phase = plan.steps[reader].phase;
                match self.again(plan, &plan.steps[reader], scope) {
                    // A scenario that may fail would let the lane pass with this reply.
                    Reading::Fails
                        if phase != plan.steps[step].phase && plan.phases[phase].may_fail() => {}
                    Reading::Fails => {
                        caught.push(mutant);
                        break;
                    }
                    Reading::Gives(result) => {
                        replaced.push((reader, scope.replace(reader, Some(result))));
                        due.extend(&self.readers[reader]);
                    }
                    Reading::Same => {}
                }
            }
            replaced
                .into_iter()
                .for_each(|(step, old)| drop(scope.replace(step, old)));
        }
        caught
    }

    fn again(&mut self, plan: &Plan, step: &Step, scope: &mut Scope) -> Reading {
        let Some(((request, recorded), &context)) = self
            .recorded
            .get(&step.index)
            .zip(self.context_of.get(&step.index))
        else {
            return Reading::Same;
        };
        std::mem::swap(&mut scope.context, &mut self.contexts[context]);
        let holds = |result: &Value| {
            Checker {
                scope,
                request,
                result,
                rules: plan.rules,
            }
            .check(&step.checks)
            .is_ok()
        };
        let reading = match (step.action == Action::Value).then(|| step.request.render(scope, None))
        {
            None if holds(recorded) => Reading::Same,
            Some(Err(_)) if step.checks.is_empty() && self.readers[step.index].is_empty() => {
                Reading::Same
            }
            None | Some(Err(_)) => Reading::Fails,
            Some(Ok(value)) => {
                let mut result = recorded.clone();
                result["value"] = value.into_owned();
                match holds(&result) {
                    false => Reading::Fails,
                    true if result == *recorded => Reading::Same,
                    true => Reading::Gives(result),
                }
            }
        };
        std::mem::swap(&mut scope.context, &mut self.contexts[context]);
        reading
    }
}

enum Reading {
    Fails,
    Same,
    /// It passes, with another result than it had.
    Gives(Value),
}
