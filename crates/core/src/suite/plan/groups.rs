//! Plans `use`: a group's arguments, its steps and what it returns.

use super::planner::Planner;
use super::steps::results;
use super::whole::Flow;
use crate::suite::error::Problem;
use crate::suite::extends::Layer;
use crate::suite::file::{Group, StepSpec};
use crate::suite::template::Template;
use crate::suite::yaml::Numbers;

const MAX_NESTING: usize = 32;

impl Planner<'_> {
    /// Gives the result of the `use` step.
    pub(super) fn group(
        &mut self,
        step: &StepSpec,
        flow: &mut Vec<Flow>,
    ) -> Result<Template, Problem> {
        let (name, span) = (self.text(&step.r#use)?, step.r#use.span);
        let groups = &self.suite.groups;
        let find = |layer| groups.get(&(layer, name.clone()));
        let group = find(self.suite.layer(span)).or_else(|| find(Layer::Base));
        let group = group.ok_or_else(|| {
            let problem = span.problem(format!("there is no group `{name}`"));
            problem.suggest(&name, groups.keys().map(|(_, name)| name.as_str()))
        })?;
        let open = &self.walk.groups;
        if open.iter().any(|(open, _)| *open == group.span) || open.len() >= MAX_NESTING {
            return Err(span.problem(format!(
                "the group `{name}` uses itself, or groups nest more than {MAX_NESTING} deep"
            )));
        }
        let given = self.given(&name, group, step)?;
        let (outer_args, outer_names) = (
            self.args.replace(given),
            self.names.split_off(self.names_of_setup),
        );
        for arg in group
            .args
            .iter()
            .filter(|arg| step.with.find(&arg.name).is_none())
        {
            if arg.value.is_null() {
                return Err(span.problem(format!(
                    "the group `{name}` needs `with: {{ {}: ... }}`",
                    arg.name
                )));
            }
            let default = self.template(&arg.value, Numbers::Spelled)?;
            (self.args.get_or_insert_default()).push((arg.name.clone(), default));
        }
        self.walk.groups.push((group.span, step.span));
        let mut returned = None;
        let ids = self.scoped(|planner| {
            planner.define_names(&group.r#let, flow)?;
            planner.steps(&group.steps, flow)?;
            let label = format!("what {name} returns");
            let returns = group
                .returns
                .as_ref()
                .map(|value| planner.settled(value, label, flow));
            returned = returns.transpose()?;
            Ok(())
        })?;
        self.walk.groups.pop();
        self.args = outer_args;
        self.names.extend(outer_names);
        Ok(returned.unwrap_or_else(|| results(&ids)))
    }

    fn given(
        &mut self,
        name: &str,
        group: &Group,
        step: &StepSpec,
    ) -> Result<Vec<(String, Template)>, Problem> {
        let mut args = Vec::new();
        for arg in step.with.iter() {
            if !group.args.is_empty() && group.args.find(&arg.name).is_none() {
                let problem = format!("the group `{name}` has no argument `{}`", arg.name);
                return Err(arg
                    .span
                    .problem(problem)
                    .suggest(&arg.name, group.args.names()));
            }
            args.push((
                arg.name.clone(),
                self.template(&arg.value, Numbers::Spelled)?,
            ));
        }
        Ok(args)
    }
}
