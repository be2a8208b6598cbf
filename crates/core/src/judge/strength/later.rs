//! Gives a changed result to the later steps that read it.
//!
//! Those keep their recorded replies, even if their requests would have been others: that the
//! journal no longer fits the plan is no merit of the suite. Only a `value` step is worked out again.

use super::sample::{Change, FEW, Sample, scattered};
use crate::journal::changes::{self, Piece};
use crate::journal::json::parse_deep;
use crate::judge::checks::Checker;
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::SAMPLED_STRENGTH;
use crate::suite::template::Scope;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(super) struct Later {
    /// By step, the later ones whose checks or values read its result.
    readers: Vec<Vec<usize>>,
    is_reader: Vec<bool>,
    /// Each reader's request and result, if it passed.
    recorded: HashMap<usize, (Value, Value)>,
    /// Each context that there was, such as a service's pid, and which one each reader saw.
    contexts: Vec<Map<String, Value>>,
    context_of: HashMap<usize, usize>,
    /// The readers of very many results, with the first and the last step that each reads.
    wide: HashMap<usize, [usize; 2]>,
    /// By step.
    waiting: HashMap<usize, Waiting>,
}

/// A reply has up to 200 mutants, so each is kept as its difference to the true result.
struct Waiting {
    result: String,
    mutants: Vec<(usize, Vec<Piece>)>,
}

impl Later {
    pub fn new(plan: &Plan) -> Self {
        let (mut readers, mut is_reader) = (vec![Vec::new(); plan.steps.len()], Vec::new());
        let mut wide = HashMap::new();
        for step in &plan.steps {
            let mut read = BTreeSet::new();
            step.each_checked(&mut |one| read.extend(one.step));
            if step.action == Action::Value {
                step.request.steps_read(&mut read);
            }
            if read.len() > FEW && plan.rules.has(SAMPLED_STRENGTH) {
                let ends = read.first().zip(read.last());
                wide.extend(ends.map(|(first, last)| (step.index, [*first, *last])));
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
            wide,
            waiting: HashMap::new(),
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

    pub fn await_readers(
        &mut self,
        step: &Step,
        mutant: usize,
        (original, changed): (&Value, &Value),
    ) {
        if !self.readers[step.index].is_empty() {
            let Waiting { result, mutants } =
                self.waiting.entry(step.index).or_insert_with(|| Waiting {
                    result: original.to_string(),
                    mutants: Vec::new(),
                });
            mutants.push((mutant, changes::between(result, &changed.to_string())));
        }
    }

    /// The numbers of the mutants that a later check fails on. `scope` has every result.
    pub fn caught<'a>(
        &mut self,
        plan: &Plan,
        scope: &mut Scope,
        change_of: impl Fn(usize) -> Change<'a>,
    ) -> Vec<usize> {
        let (mut caught, mut samples) = (Vec::new(), HashMap::new());
        let mut waiting = Vec::from_iter(std::mem::take(&mut self.waiting));
        waiting.sort_by_key(|(step, _)| scattered(*step));
        for (step, Waiting { result, mutants }) in waiting {
            for (mutant, pieces) in mutants {
                let text = changes::apply(&result, &pieces);
                let Some(changed) = text.and_then(|text| parse_deep(text.as_bytes()).ok()) else {
                    continue;
                };
                let mut replaced = vec![(step, scope.replace(step, Some(changed)))];
                let trial = (step, change_of(mutant));
                caught.extend(
                    self.is_caught(plan, scope, trial, &mut samples, &mut replaced)
                        .then_some(mutant),
                );
                for (step, old) in replaced {
                    scope.replace(step, old);
                }
            }
        }
        caught
    }

    /// Follows the changed result of `step` through its readers. `replaced` gets the results that they had.
    fn is_caught<'a>(
        &mut self,
        plan: &Plan,
        scope: &mut Scope,
        (step, change): (usize, Change<'a>),
        samples: &mut HashMap<usize, Sample<'a>>,
        replaced: &mut Vec<(usize, Option<Value>)>,
    ) -> bool {
        // Each reader that is due, with the wide one through which the change has reached it.
        let mut due = BTreeMap::from_iter(self.readers[step].iter().map(|reader| (*reader, None)));
        let (mut tried, mut catcher) = (Vec::new(), None);
        while catcher.is_none()
            && let Some((reader, mut through)) = due.pop_first()
        {
            // A check may well treat the ends of a list in a way of their own.
            if through.is_none()
                && self
                    .wide
                    .get(&reader)
                    .is_some_and(|ends| !ends.contains(&step))
            {
                match samples.entry(reader).or_default().infer(change) {
                    Some(true) => return true,
                    Some(false) => continue,
                    None => tried.push(*through.insert(reader)),
                }
            }
            let phase = plan.steps[reader].phase;
            match self.again(plan, &plan.steps[reader], scope) {
                // A scenario that may fail would let the lane pass with this reply.
                Reevaluation::Fails
                    if phase != plan.steps[step].phase && plan.phases[phase].may_fail() => {}
                Reevaluation::Fails => catcher = Some(through),
                Reevaluation::Gives(result) => {
                    replaced.push((reader, scope.replace(reader, Some(result))));
                    for next in &self.readers[reader] {
                        let known = due.entry(*next).or_default();
                        *known = known.or(through);
                    }
                }
                Reevaluation::Same => {}
            }
        }
        for reader in tried {
            samples
                .entry(reader)
                .or_default()
                .note(change, catcher == Some(Some(reader)));
        }
        catcher.is_some()
    }

    fn again(&mut self, plan: &Plan, step: &Step, scope: &mut Scope) -> Reevaluation {
        let Some(((request, recorded), &context)) = self
            .recorded
            .get(&step.index)
            .zip(self.context_of.get(&step.index))
        else {
            return Reevaluation::Same;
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
            None if holds(recorded) => Reevaluation::Same,
            Some(Err(_)) if step.checks.is_empty() && self.readers[step.index].is_empty() => {
                Reevaluation::Same
            }
            None | Some(Err(_)) => Reevaluation::Fails,
            Some(Ok(value)) => {
                let mut result = recorded.clone();
                result["value"] = value.into_owned();
                match holds(&result) {
                    false => Reevaluation::Fails,
                    true if result == *recorded => Reevaluation::Same,
                    true => Reevaluation::Gives(result),
                }
            }
        };
        std::mem::swap(&mut scope.context, &mut self.contexts[context]);
        reading
    }
}

enum Reevaluation {
    Fails,
    Same,
    /// It passes, with another result than it had.
    Gives(Value),
}
