//! Flattens steps, `each`, `when` and `parallel` into the plan's numbered steps.

use super::planner::{Ids, Planner, unknown_yet};
use super::step::{Branch, Named};
use super::whole::Flow;
use crate::suite::actions::Action;
use crate::suite::error::Problem;
use crate::suite::file::{Cel, StepKind, StepSpec};
use crate::suite::template::Template;
use crate::suite::yaml::{Node, Numbers};
use crate::suite::{Span, rules};
use serde_json::Value;

const MAX_STEPS: usize = 200_000;

/// What planning one step gives to the steps after it.
#[derive(Default)]
pub(super) struct Exports {
    /// What its id would stand for.
    pub result: Option<Template>,
    /// The ids of the steps in it that can be read from outside.
    pub ids: Ids,
}

impl Planner<'_> {
    pub(super) fn steps(
        &mut self,
        steps: &[StepSpec],
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        for step in steps {
            let first = self.plan.steps.len();
            let result = match self.repetitions(step)? {
                None => self.one(step, flow)?,
                Some(items) => {
                    let (outer, mut results) = (self.item.take(), Vec::new());
                    for (row, item) in items.into_iter().enumerate() {
                        self.item = Some(item);
                        let planned = self.scoped(|planner| {
                            planner.one(step, flow).map(|result| results.extend(result))
                        });
                        planned.map_err(|problem| problem.in_row(row))?;
                    }
                    self.item = outer;
                    Some(Template::List(results.into()))
                }
            };
            if let Some((id, result)) = step.id.as_ref().zip(result) {
                self.define(id.text(), self.named(step, first, result), id.span)?;
            }
        }
        Ok(())
    }

    /// The id of an action names that action, and not the `when` before it.
    fn named(&self, step: &StepSpec, first: usize, result: Template) -> Named {
        let is_action = matches!(step.kind, Ok(StepKind::Action(_)));
        let follows_when =
            is_action && (self.plan.steps.get(first)).is_some_and(|own| own.governs.is_some());
        Named {
            first: first + usize::from(follows_when),
            result,
        }
    }

    fn repetitions(&mut self, step: &StepSpec) -> Result<Option<Vec<Template>>, Problem> {
        let Some(each) = &step.each else {
            return Ok(None);
        };
        let items = self.items(each)?;
        if items.is_empty() && step.has_checks() {
            self.plan.dropped_checks.push(each.span);
        }
        Ok(Some(items))
    }

    /// The items of an `each`. They may hold run-time values, but their number may not.
    pub(super) fn items(&mut self, each: &Node) -> Result<Vec<Template>, Problem> {
        let list = self.template(each, Numbers::Spelled)?;
        let list = match self.plan.rules.has(rules::KNOWN_FIELDS) {
            true => list.resolved(),
            false => &list,
        };
        if let Template::List(items) = list {
            return Ok(items.to_vec());
        }
        let literal = |item: &Value| Template::Literal(item.clone().into(), list.provenance());
        match list.literal().ok_or_else(|| unknown_yet(each.span))? {
            Value::Array(items) => Ok(items.iter().map(literal).collect()),
            value => Err(each
                .span
                .problem(format!("`each` needs a list, but is {value}"))),
        }
    }

    fn define(&mut self, id: &str, named: Named, span: Span) -> Result<(), Problem> {
        match (self.ids.last_mut()).and_then(|ids| ids.insert(id.to_owned(), named)) {
            Some(_) => Err(span.problem(format!("an earlier step here already has the id `{id}`"))),
            None => Ok(()),
        }
    }

    /// Plans one step for the current `item`, and gives what its id would stand for.
    fn one(&mut self, step: &StepSpec, flow: &mut Vec<Flow>) -> Result<Option<Template>, Problem> {
        self.walk.visited += 1;
        if self.walk.visited > MAX_STEPS {
            return Err(step
                .span
                .problem(format!("the lane has more than {MAX_STEPS} steps")));
        }
        let kind = step.kind.as_ref().map_err(Problem::clone)?;
        if !self.applies(&step.r#if)? {
            return Ok(None);
        }
        let Exports { result, ids } = match &step.when {
            Some(when) => {
                self.conditional(when, flow, |planner, flow| planner.body(step, kind, flow))?
            }
            None => self.body(step, kind, flow)?,
        };
        ids.into_iter()
            .try_for_each(|(id, named)| self.define(&id, named, step.span))?;
        Ok(result)
    }

    fn body(
        &mut self,
        step: &StepSpec,
        kind: &StepKind,
        flow: &mut Vec<Flow>,
    ) -> Result<Exports, Problem> {
        let alone = |result| Exports {
            result,
            ids: Ids::new(),
        };
        let ids = match kind {
            StepKind::Action(action) => {
                return self.action(step, action, flow).map(Some).map(alone);
            }
            StepKind::Use => return self.group(step, flow).map(Some).map(alone),
            StepKind::Let => return self.define_names(&step.r#let, flow).map(|()| alone(None)),
            StepKind::Parallel => self.parallel(&step.parallel, flow)?,
            StepKind::Steps => self.scoped(|planner| planner.steps(&step.steps, flow))?,
        };
        Ok(Exports {
            result: Some(results(&ids)),
            ids,
        })
    }

    /// The step that works out a `when`, of a step or of a scenario.
    pub(super) fn when(&mut self, when: &Cel, flow: &mut Vec<Flow>) -> Result<usize, Problem> {
        let condition = self.condition(when)?;
        let mut step = self.blank(Action::Value, condition, when.span);
        step.label = format!("when {}", when.text().trim());
        Ok(self.push(step, flow))
    }

    /// Plans steps that the judge leaves out if `when` turns out false.
    fn conditional(
        &mut self,
        when: &Cel,
        flow: &mut Vec<Flow>,
        plan: impl FnOnce(&mut Self, &mut Vec<Flow>) -> Result<Exports, Problem>,
    ) -> Result<Exports, Problem> {
        let condition = self.when(when, flow)?;
        let outer = self.walk.condition.replace(condition);
        let mut planned = plan(self, flow)?;
        self.walk.condition = outer;
        self.plan.steps[condition].governs = Some(condition + 1..self.plan.steps.len());
        let inner = planned.ids.values_mut().map(|named| &mut named.result);
        for result in inner.chain(&mut planned.result) {
            *result = result.clone().only_when(condition);
        }
        Ok(planned)
    }

    /// Plans something with ids and names of its own, and gives those ids.
    pub(super) fn scoped(
        &mut self,
        plan: impl FnOnce(&mut Self) -> Result<(), Problem>,
    ) -> Result<Ids, Problem> {
        let names = self.names.len();
        self.ids.push(Ids::new());
        plan(self)?;
        self.names.truncate(names);
        Ok(self.ids.pop().unwrap_or_default())
    }

    /// A branch sees no id of its siblings, so no verdict depends on which is faster.
    fn parallel(&mut self, steps: &[StepSpec], flow: &mut Vec<Flow>) -> Result<Ids, Problem> {
        let (before, parallel) = (self.walk.last.clone(), self.walk.parallels);
        self.walk.parallels += 1;
        let (mut branches, mut lasts, mut ids) = (Vec::new(), Vec::new(), Ids::new());
        let mut share = |id: String, named, span: Span| match ids.insert(id.clone(), named) {
            Some(_) => Err(span.problem(format!("two branches have the id `{id}`"))),
            None => Ok(()),
        };
        for step in steps {
            let (first, outer) = (self.plan.steps.len(), self.item.clone());
            let items = self
                .repetitions(step)?
                .map(|items| Vec::from_iter(items.into_iter().map(Some)));
            let mut results = Vec::new();
            for item in items.unwrap_or_else(|| vec![outer.clone()]) {
                (self.item, self.walk.last) = (item, before.clone());
                let (mut branch, number) = (Vec::new(), branches.len());
                self.walk.branches.push(Branch { parallel, number });
                let inner = self.scoped(|planner| {
                    planner
                        .one(step, &mut branch)
                        .map(|result| results.extend(result))
                })?;
                self.walk.branches.pop();
                for (id, named) in inner.into_iter().filter(|_| step.each.is_none()) {
                    share(id, named, step.span)?;
                }
                if !branch.is_empty() {
                    lasts.extend_from_slice(&self.walk.last);
                }
                branches.push(branch);
            }
            self.item = outer;
            let result = match step.each {
                Some(_) => Some(Template::List(results.into())),
                None => results.pop(),
            };
            if let Some((id, result)) = step.id.as_ref().zip(result) {
                share(
                    id.text().to_owned(),
                    self.named(step, first, result),
                    id.span,
                )?;
            }
        }
        // A branch with no step ends where it began.
        if lasts.is_empty() || branches.iter().any(Vec::is_empty) {
            lasts.extend_from_slice(&before);
        }
        self.walk.last = lasts.into();
        flow.push(Flow::Parallel(branches));
        Ok(ids)
    }
}

/// The results of some steps as one map, in the order of those steps.
pub(super) fn results(ids: &Ids) -> Template {
    let mut ids = Vec::from_iter(ids);
    ids.sort_by_key(|(id, named)| (named.first, *id));
    let pairs = ids
        .into_iter()
        .map(|(id, named)| (id.clone(), named.result.clone()));
    Template::Map(pairs.collect())
}
