//! Plans `waive` and `fatal`. A name in `waive` is a rule, or else a scenario that is known to fail.

use super::planner::Planner;
use super::whole::Phase;
use crate::journal::json::read;
use crate::suite::error::Problem;
use crate::suite::rules;
use crate::suite::yaml::Numbers;
use serde_json::Value;
use std::collections::BTreeMap;

/// The var that `--set` can give to any suite. It adds to the suite's own `waive`.
pub const WAIVE: &str = "waive";

impl Planner<'_> {
    fn adjustable(&self) -> impl Iterator<Item = &str> + Clone {
        let rows = rules::TABLE
            .iter()
            .filter(|rule| self.plan.rules.has(**rule) && rule.is_adjustable());
        rows.map(|rule| rule.name)
    }

    pub(super) fn waives_scenario(&self, name: &str) -> bool {
        self.plan.waive.contains_key(name) && self.adjustable().all(|rule| rule != name)
    }

    pub(super) fn waivers(&mut self) -> Result<(), Problem> {
        for file in self.suite.layers() {
            let (waive, fatal) = (self.or_default(&file.waive)?, self.or_default(&file.fatal)?);
            self.plan.waive.extend(waive);
            self.plan.fatal.extend(fatal);
        }
        let file = &self.suite.file;
        let is_declared = file
            .vars
            .find(WAIVE)
            .is_some_and(|var| !var.value.is_null());
        if let Some(given) = self.inputs.vars.get(WAIVE).filter(|_| !is_declared) {
            let given = read::<BTreeMap<_, _>>(given);
            (self.plan.waive)
                .extend(given.map_err(|cause| file.span.problem(format!("--set waive: {cause}")))?);
        }
        Ok(())
    }

    /// Whether `fatal` says the opposite of this waiver. It does not if it only turns an opt-in rule
    /// on, or if the waiver comes from the command line, which overrides the file.
    fn is_contradicted(&self, name: &str) -> bool {
        let lists = |value: &Value| {
            value.get(name).is_some()
                || value
                    .as_array()
                    .is_some_and(|all| all.contains(&name.into()))
        };
        let is_set = |var| {
            let default = self.suite.file.vars.find(var);
            self.inputs.vars.get(var).is_some_and(lists)
                && !default.is_some_and(|default| lists(&default.value.value(Numbers::Spelled)))
        };
        let is_opt_in = self.plan.rules.kind(name) == Some(rules::Kind::OptIn);
        self.plan.fatal.contains(name) && (is_set("fatal") || !is_opt_in && !is_set(WAIVE))
    }

    /// Once the scenarios are known. A waiver of one that only other lanes have is dropped.
    pub(super) fn check_waivers(&mut self) -> Result<(), Problem> {
        let (layers, top) = (self.suite.layers().rev(), self.suite.file.span);
        let waive_span = layers
            .clone()
            .find_map(|file| Some(file.waive.as_ref()?.span))
            .unwrap_or(top);
        let fatal_span = layers
            .clone()
            .find_map(|file| Some(file.fatal.as_ref()?.span))
            .unwrap_or(top);
        let spelled = layers.flat_map(|file| &file.scenarios);
        let planned = Vec::from_iter(self.plan.scenarios());

        // A scenario that has a `level` may be one that only other lanes have.
        let levelled = spelled
            .clone()
            .filter(|spec| spec.level.is_some())
            .map(|spec| spec.name.text());
        let own = planned.iter().filter(|phase| phase.basis.level.is_some());
        let may_be_fatal = self
            .adjustable()
            .chain(levelled)
            .chain(own.map(|phase| &*phase.name));
        let is_unknown = |name: &&String| {
            may_be_fatal.clone().all(|known| known != *name) && !self.plan.may_find(name)
        };
        if let Some(name) = self.plan.fatal.iter().find(is_unknown) {
            return Err(fatal_span
                .problem(format!("there is no rule `{name}`"))
                .suggest(name, may_be_fatal));
        }

        let may_be_waived = self
            .adjustable()
            .chain(planned.iter().map(|phase| &*phase.name));
        let mut of_other_lanes = Vec::new();
        for (name, reason) in &self.plan.waive {
            if reason.trim().is_empty() || self.is_contradicted(name) {
                let span = if reason.trim().is_empty() {
                    waive_span
                } else {
                    fatal_span
                };
                return Err(span.problem(format!(
                    "a waiver of `{name}` needs a reason, and the rule cannot also be fatal"
                )));
            }
            let is_also_a_rule = |phase: &&&Phase| {
                phase.name == *name && !phase.is_waived && !self.suite.is_built_in(phase.span)
            };
            if self.plan.rules.has(rules::AMBIGUOUS_WAIVER)
                && let Some(phase) = planned.iter().find(is_also_a_rule)
            {
                let problem = format!(
                    "`{name}` is also a rule, so its waiver would excuse that rule everywhere"
                );
                return Err(phase
                    .span
                    .problem(problem)
                    .help("give the scenario another name"));
            }
            if may_be_waived.clone().any(|known| known == name) || self.plan.may_find(name) {
                continue;
            }
            // The lane's own plan has checked the name, and a witness may leave that scenario out.
            if self.inputs.witness.is_none() && spelled.clone().all(|spec| spec.name.text() != name)
            {
                let findings = self.plan.findings_like(name);
                if !findings.is_empty() {
                    let problem =
                        waive_span.problem(format!("no step can give the finding `{name}`"));
                    return Err(problem.suggest(name, findings.iter().map(String::as_str)));
                }
                let problem = format!("there is no rule `{name}`, and no such scenario");
                return Err(waive_span.problem(problem).suggest(name, may_be_waived));
            }
            of_other_lanes.push(name.clone());
        }
        drop((may_be_fatal, may_be_waived));
        self.plan
            .waive
            .retain(|name, _| !of_other_lanes.contains(name));
        Ok(())
    }
}
