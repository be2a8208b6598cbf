//! Plans a lane's witnesses.

use super::planner::Planner;
use super::whole::Witness;
use crate::suite::Span;
use crate::suite::error::Problem;
use crate::suite::file::{CaughtBy, WitnessSpec};
use crate::suite::yaml::Numbers;
use serde_json::{Map, Value};
use std::collections::HashSet;

impl Planner<'_> {
    pub(super) fn witnesses(&mut self, scenarios: &HashSet<String>) -> Result<(), Problem> {
        let mut names = HashSet::new();
        let exists = |name: &String, span: Span| match scenarios.contains(name) {
            true => Ok(()),
            false => Err(span
                .problem(format!("there is no scenario `{name}`"))
                .suggest(name, scenarios.iter().map(String::as_str))),
        };
        for spec in &self.suite.file.witnesses {
            if !self.applies(&spec.r#if)? {
                continue;
            }
            let (name, fails) = (self.known(&spec.name)?, self.known(&spec.fails)?);
            let is_plain = name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            if !(1..=100).contains(&name.len()) || !is_plain || !names.insert(name.to_lowercase()) {
                let problem = "a witness needs a name of its own, of letters, digits, - and _";
                return Err(spec.span.problem(problem).help("it names a folder"));
            }
            let fails_by_finding = !scenarios.contains(&fails);
            // Another witness's plan may leave out the step that explores.
            if fails_by_finding && !self.plan.may_find(&fails) && self.inputs.witness.is_none() {
                let problem = spec
                    .fails
                    .span
                    .problem(format!("there is no scenario `{fails}`"));
                let findings = self.plan.findings_like(&fails);
                return Err(problem.suggest(
                    &fails,
                    scenarios.iter().chain(&findings).map(String::as_str),
                ));
            }
            let after = self.optional(&spec.after)?;
            for (names, spelled) in after.iter().zip(&spec.after) {
                names
                    .iter()
                    .try_for_each(|name| exists(name, spelled.span))?;
            }
            if (self.plan.scenarios()).any(|phase| phase.name == fails && phase.only_warns) {
                let problem = format!("`{fails}` only warns, so it can catch no witness");
                return Err(spec.span.problem(problem).help("name it in `fatal`"));
            }
            // A scenario that fails anyway shows nothing by failing.
            if !self.waives_scenario(&fails) && self.plan.waivers_of(&fails).next().is_none() {
                let witness = Witness {
                    name,
                    set: self.changes(spec)?,
                    fails,
                    fails_by_finding,
                    because: self.optional(&spec.because)?,
                    by_crash: self.optional(&spec.by)? == Some(CaughtBy::Crash),
                    after,
                };
                self.plan.witnesses.push(witness);
            }
        }
        Ok(())
    }

    fn changes(&self, spec: &WitnessSpec) -> Result<Map<String, Value>, Problem> {
        let vars = self.inputs.vars;
        if let Some(var) = spec.set.iter().find(|var| !vars.contains_key(&var.name)) {
            let problem = var.span.problem(format!("there is no var `{}`", var.name));
            return Err(problem.suggest(&var.name, vars.keys().map(String::as_str)));
        }
        if spec.set.is_empty() {
            return Err(spec.span.problem("a witness must `set` at least one var"));
        }
        Ok((spec.set.iter())
            .map(|var| (var.name.clone(), var.value.value(Numbers::Spelled)))
            .collect())
    }
}
