//! Plans a suite's top-level keys.

use super::planner::Planner;
use super::reads;
use super::whole::{Inputs, Plan, Requirement};
use crate::suite::actions::{Definition, with_action};
use crate::suite::error::Problem;
use crate::suite::probe::Probe;
use crate::suite::typed::Keyed;
use crate::suite::version::Range;
use crate::suite::{Error, Suite};

impl Suite {
    pub fn plan(&self, inputs: Inputs<'_>) -> Result<Plan, Error> {
        let mut planner = Planner::new(self, inputs).map_err(|problem| self.locate(problem))?;
        match (planner.fill(), planner.plan.lack()) {
            (Ok(()), _) => Ok(planner.plan),
            // Vars that `needs` refuses are the likely cause.
            (Err(problem), Some(lack)) if problem.help.is_none() => {
                Err(self.locate(problem.help(format!("the suite {lack}"))))
            }
            (Err(problem), _) => Err(self.locate(problem)),
        }
    }
}

impl Planner<'_> {
    fn fill(&mut self) -> Result<(), Problem> {
        let suite = self.suite;
        for name in suite.layers().flat_map(|file| file.r#let.iter()) {
            self.check_name(&name.name, name.span)?;
        }
        for need in &suite.file.needs {
            if !self.is_true(&need.assert, "assert")? {
                let hint = self.known(&need.hint)?;
                self.plan.unmet.push(hint);
            }
        }
        self.requirements()?;
        self.plan.paths = self.or_default(&suite.file.paths)?;
        for file in suite.layers() {
            let varies = self.or_default(&file.varies)?;
            self.plan.varies.extend(varies);
        }
        self.caches()?;
        self.waivers()?;
        self.declare_services()?;
        self.declare_connections()?;
        self.check_models()?;
        let scenarios = self.phases()?;
        self.check_waivers()?;
        self.pipe_inputs();
        for step in &self.plan.steps {
            if let Some(reason) =
                with_action!(step.action, A => A::unavailable(&step.request, self.inputs.os))
            {
                let help = format!("leave it out there, with `if: os != '{}'`", self.inputs.os);
                return Err(step.request_span.problem(reason).help(help));
            }
        }
        reads::mark(&mut self.plan);
        reads::mark_readers(&mut self.plan.steps);
        self.witnesses(&scenarios)
    }

    fn caches(&mut self) -> Result<(), Problem> {
        for spelled in self.suite.layers().flat_map(|file| &file.caches) {
            for name in self.known(spelled)? {
                if name.is_empty()
                    || !name
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                {
                    return Err(spelled.span.problem(format!(
                        "the cache `{name}` needs a name of letters, digits, - and _"
                    )));
                }
                self.plan.caches.insert(name);
            }
        }
        Ok(())
    }

    fn requirements(&mut self) -> Result<(), Problem> {
        let file = &self.suite.file;
        let optional = self.or_default(&file.optional)?;
        for Keyed { name, value, .. } in file.requires.iter() {
            let spec = &value.0.0;
            if !self.applies(&spec.r#if)? {
                continue;
            }
            let range = spec.version.as_ref().map(|version| {
                Range::parse(&self.text(version)?).map_err(|cause| version.span.problem(cause))
            });
            let requirement = Requirement {
                name: name.clone(),
                range: range.transpose()?,
                probe: Probe {
                    command: self.optional(&spec.command)?,
                    args: self.optional(&spec.args)?,
                    hint: self.optional(&spec.hint)?,
                },
                optional: self.optional(&spec.optional)?.unwrap_or(optional),
            };
            if requirement.is_only_looked_for() && requirement.range.is_some() {
                return Err(spec.span.problem(
                    "with `args: []` no version is read, so `version` cannot be checked",
                ));
            }
            self.plan.requires.push(requirement);
        }
        Ok(())
    }
}
