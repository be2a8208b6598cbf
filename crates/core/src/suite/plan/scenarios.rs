//! Plans a lane's phases: `setup`, the scenarios and the teardowns.

use super::planner::{Ids, Planner};
use super::whole::{Basis, Flow, IsolatedPart, Phase, Role};
use crate::journal::Level;
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::error::Problem;
use crate::suite::extends::Layer;
use crate::suite::file::{Isolation, ScenarioSpec, StepSpec};
use crate::suite::typed::FromNode;
use crate::suite::yaml::{Node, Numbers};
use serde_json::json;
use std::collections::HashSet;

const SETUP: &str = "setup";

impl Planner<'_> {
    /// Gives the names that are taken.
    pub(super) fn phases(&mut self) -> Result<HashSet<String>, Problem> {
        let suite = self.suite;
        self.is_isolated = self.optional(&suite.file.isolate)? == Some(Isolation::Scenario);
        self.plan.independent = suite.file.independent || self.is_isolated;
        let mut names = HashSet::from([SETUP.to_owned()]);
        let mut own_ids = Ids::new();
        if !self.is_isolated {
            own_ids = self.open()?;
        }
        self.scenarios(&suite.file.scenarios, &mut names)?;
        if let Some(own) = &suite.extension {
            if !own.file.scenarios.is_empty() && !self.is_isolated {
                self.restart_services()?;
            }
            self.ids.push(own_ids);
            self.scenarios(&own.file.scenarios, &mut names)?;
        }
        if self.plan.scenarios().next().is_none() {
            let span = (suite.file.scenarios.first()).map_or(suite.file.span, |first| first.span);
            return Err(span.problem("there is no scenario, so nothing would be checked"));
        }
        if !self.is_isolated {
            self.close()?;
        }
        Ok(names)
    }

    /// Plans `setup`. That of a file with `extends` comes first, with its services, since the
    /// built-in suite's subject may need them. Gives that file's ids.
    fn open(&mut self) -> Result<Ids, Problem> {
        let (suite, mut own_ids) = (self.suite, Ids::new());
        self.phase(SETUP, Role::Frame, Span::default(), |planner, flow| {
            if let Some(own) = &suite.extension {
                planner.setup(&own.file.setup, flow)?;
                planner.start_services(Layer::Extension, flow)?;
                own_ids = planner
                    .ids
                    .last_mut()
                    .map(std::mem::take)
                    .unwrap_or_default();
            }
            planner.setup(&suite.file.setup, flow)?;
            planner.hash_subject(flow)?;
            planner.start_services(Layer::Base, flow)?;
            planner.open_connections(flow)
        })?;
        Ok(own_ids)
    }

    /// Its names are the whole lane's, so groups and services can read them too.
    fn setup(&mut self, steps: &[StepSpec], flow: &mut Vec<Flow>) -> Result<(), Problem> {
        for step in steps.chunks(1) {
            self.steps(step, flow)?;
            self.names_of_setup = self.names.len();
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Problem> {
        self.phase("closing", Role::Frame, Span::default(), Self::hash_subject)?;
        for file in self.suite.layers().rev() {
            self.teardown(&file.teardown, "teardown", None)?;
            self.ids.truncate(1);
        }
        Ok(())
    }

    fn hash_subject(&mut self, flow: &mut Vec<Flow>) -> Result<(), Problem> {
        if let Some(subject) = &self.suite.file.subject {
            let request = self.template(subject, Numbers::Json)?;
            self.push(self.blank(Action::Subject, request, subject.span), flow);
        }
        Ok(())
    }

    /// A built-in suite may leave its subject stopped, or in any state. The scenarios that a file
    /// adds get it newly started.
    fn restart_services(&mut self) -> Result<(), Problem> {
        let services = self.automatic_services(Layer::Base)?;
        self.phase(SETUP, Role::Frame, Span::default(), |planner, flow| {
            for (name, span) in services {
                let steps =
                    json!([{ "stop": { "service": name, "if_running": true } }, { "start": name }]);
                planner.steps(&Vec::from_node(Node::of(&steps, span)), flow)?;
            }
            Ok(())
        })
    }

    fn scenarios(
        &mut self,
        specs: &[ScenarioSpec],
        names: &mut HashSet<String>,
    ) -> Result<(), Problem> {
        for spec in specs {
            let items = match &spec.each {
                Some(each) => self.items(each)?.into_iter().map(Some).collect(),
                None => vec![None],
            };
            if items.is_empty() {
                return Err(spec
                    .span
                    .problem("`each` is empty, so this scenario would check nothing"));
            }
            for (row, item) in items.into_iter().enumerate() {
                self.item = item;
                let planned = self.name_of(spec, names).and_then(|name| match name {
                    Some(name) if self.is_isolated => self.isolated(spec, &name),
                    Some(name) => self.scenario(spec, &name),
                    None => Ok(()),
                });
                planned.map_err(|problem| problem.in_row(row))?;
            }
            self.item = None;
        }
        Ok(())
    }

    /// None if this plan does not have the scenario.
    fn name_of(
        &mut self,
        spec: &ScenarioSpec,
        names: &mut HashSet<String>,
    ) -> Result<Option<String>, Problem> {
        if !self.applies(&spec.r#if)? {
            return Ok(None);
        }
        let name = self.text(&spec.name)?;
        if name.is_empty() || !names.insert(name.clone()) {
            let problem = spec
                .name
                .span
                .problem(format!("the name `{name}` is empty or taken"));
            return Err(problem.help(match spec.span.line {
                0 => "a step can be added only to a scenario that the file itself names, with no `each`",
                _ => "each scenario needs its own, and `setup` is reserved",
            }));
        }
        let is_run = self.inputs.witness.is_none_or(|witness| {
            match self.is_isolated && !witness.fails_by_finding {
                true => witness.fails == name,
                false => witness.runs(&name),
            }
        });
        Ok(is_run.then_some(name))
    }

    /// Plans a scenario as if it were the lane's only one.
    fn isolated(&mut self, spec: &ScenarioSpec, name: &str) -> Result<(), Problem> {
        let (first, item) = (self.plan.phases.len(), self.item.take());
        self.walk.begin_anew();
        (self.ids, self.names, self.names_of_setup) = (vec![Ids::new()], Vec::new(), 0);
        let own_ids = self.open()?;
        self.ids.push(own_ids);
        self.item = item;
        let scenario = self.plan.phases.len();
        self.scenario(spec, name)?;
        self.item = None;
        self.close()?;
        let (part, phases) = (self.plan.parts.len(), first..self.plan.phases.len());
        (self.plan.phases[phases.clone()].iter_mut()).for_each(|phase| phase.part = Some(part));
        self.plan.parts.push(IsolatedPart { phases, scenario });
        Ok(())
    }

    fn scenario(&mut self, spec: &ScenarioSpec, name: &str) -> Result<(), Problem> {
        let (index, names) = (self.plan.phases.len(), self.names.len());
        self.phase(name, Role::Scenario, spec.name.span, |planner, flow| {
            if let Some(when) = &spec.when {
                let step = planner.when(when, flow)?;
                let untried = spec
                    .untried
                    .as_ref()
                    .map(|text| planner.template(text, Numbers::Spelled));
                planner.plan.steps[step].hint = untried.transpose()?;
            }
            planner.define_names(&spec.r#let, flow)?;
            planner.steps(&spec.steps, flow)?;
            planner.tour_or_walk(name, spec, flow)
        })?;
        let basis = Basis {
            level: self.optional(&spec.level)?,
            spec: self.optional(&spec.spec)?,
            fix: self.optional(&spec.fix)?,
        };
        let phase = &mut self.plan.phases[index];
        phase.has_condition = spec.when.is_some();
        phase.only_warns = basis.level.is_some_and(|level| level != Level::Must)
            && !self.plan.fatal.contains(name);
        phase.basis = basis;
        self.teardown(&spec.teardown, &format!("teardown of {name}"), Some(index))?;
        self.names.truncate(names);
        Ok(())
    }

    /// Each entry is a phase of its own, so that it runs whatever became of the others.
    fn teardown(
        &mut self,
        entries: &[StepSpec],
        name: &str,
        scenario: Option<usize>,
    ) -> Result<(), Problem> {
        entries.chunks(1).try_for_each(|entry| {
            self.phase(
                name,
                Role::Teardown(scenario),
                entry[0].span,
                |planner, flow| planner.steps(entry, flow),
            )
        })
    }

    fn phase(
        &mut self,
        name: &str,
        role: Role,
        span: Span,
        fill: impl FnOnce(&mut Self, &mut Vec<Flow>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let (first, mut flow) = (self.plan.steps.len(), Vec::new());
        (self.walk.last, self.walk.phase_start) = (Default::default(), first);
        self.ids.push(Ids::new());
        fill(self, &mut flow)?;
        // A later scenario may use an id again; from then on it means the later step.
        if let Some((own, visible)) = self.ids.pop().zip(self.ids.last_mut()) {
            visible.extend(own);
        }
        let mut needs = std::mem::take(&mut self.walk.relied_on);
        for step in &self.plan.steps[first..] {
            step.each_needed(&mut |index| needs.extend((index < first).then_some(index)));
        }
        // A witness's own scenario runs as far as it can, since it may fail before it needs a step.
        let is_sabotaged = (self.inputs.witness).is_some_and(|witness| witness.fails == name);
        needs.retain(|&index| index < first && !is_sabotaged);
        let (is_waived, only_warns) = match role {
            Role::Scenario => (self.waives_scenario(name), false),
            Role::Teardown(Some(of)) => (
                self.plan.phases[of].is_waived,
                self.plan.phases[of].only_warns,
            ),
            Role::Teardown(None) | Role::Frame => (false, false),
        };
        self.plan.phases.push(Phase {
            name: name.to_owned(),
            span,
            role,
            part: None,
            is_waived,
            only_warns,
            basis: Basis::default(),
            needs,
            has_condition: false,
            flow,
            steps: first..self.plan.steps.len(),
        });
        Ok(())
    }
}
