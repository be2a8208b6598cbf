//! Plans `waive` and `fatal`. A name in `waive` is a rule, or else a scenario that is known to fail.

use super::planner::Planner;
use crate::journal::json::read;
use crate::suite::error::Problem;
use crate::suite::rules;
use crate::suite::yaml::{Node, Numbers};
use serde_json::Value;
use std::collections::BTreeMap;

/// The var that `--set` can give to any suite. It adds to the suite's own `waive`.
pub const WAIVE: &str = "waive";

impl Planner<'_> {
    fn adjustable(&self) -> impl Iterator<Item = &str> {
        let rows = rules::TABLE
            .iter()
            .filter(|rule| self.plan.rules.has(**rule) && rule.is_adjustable());
        rows.map(|rule| rule.name)
    }

    pub(super) fn waives_scenario(&self, name: &str) -> bool {
        self.plan.waive.contains_key(name) && self.adjustable().all(|rule| rule != name)
    }

    pub(super) fn waivers(&mut self, root: &Node) -> Result<(), Problem> {
        self.plan.waive = self.typed(root.get(WAIVE))?;
        // With `extends` there may be two.
        for pair in root.pairs().iter().filter(|pair| pair.key == "fatal") {
            let listed = Some(&pair.value).filter(|node| !node.is_null());
            let mut names = self.typed(listed)?;
            self.plan.fatal.append(&mut names);
        }
        let is_declared = root
            .get("vars")
            .is_some_and(|vars| vars.get(WAIVE).is_some());
        if let Some(given) = self.inputs.vars.get(WAIVE).filter(|_| !is_declared) {
            let mut given: BTreeMap<_, _> =
                read(given).map_err(|cause| root.span.problem(format!("--set waive: {cause}")))?;
            self.plan.waive.append(&mut given);
        }
        Ok(())
    }

    /// Whether `fatal` says the opposite of this waiver. It does not if it only turns an opt-in rule
    /// on, or if the waiver comes from the command line, which overrides the file.
    fn is_contradicted(&self, root: &Node, name: &str) -> bool {
        let lists = |value: &Value| {
            value.get(name).is_some()
                || value
                    .as_array()
                    .is_some_and(|all| all.contains(&name.into()))
        };
        let is_set = |var| {
            let default = root.get("vars").and_then(|vars| vars.get(var));
            self.inputs.vars.get(var).is_some_and(lists)
                && !default.is_some_and(|default| lists(&default.value(Numbers::Spelled)))
        };
        let is_opt_in = self.plan.rules.kind(name) == Some(rules::Kind::OptIn);
        self.plan.fatal.contains(name) && (is_set("fatal") || !is_opt_in && !is_set(WAIVE))
    }

    /// Once the scenarios are known. A waiver of one that only other lanes have is dropped.
    pub(super) fn check_waivers(&mut self, root: &Node) -> Result<(), Problem> {
        let span = |key| {
            let last = root.pairs().iter().rfind(|pair| pair.key == key);
            last.map_or(root.span, |pair| pair.value.span)
        };
        // A scenario that has a `level` may be one that only other lanes have.
        let levelled = root.items_of("scenarios").iter();
        let levelled = levelled.filter_map(|node| node.get("level").and(node.get("name")));
        let planned = self
            .plan
            .scenarios()
            .filter(|phase| phase.basis.level.is_some());
        let levelled =
            Vec::from_iter((levelled.map(Node::text)).chain(planned.map(|phase| &*phase.name)));
        let may_be_fatal = || self.adjustable().chain(levelled.iter().copied());
        if let Some(name) =
            (self.plan.fatal.iter()).find(|name| may_be_fatal().all(|known| known != *name))
        {
            return Err(span("fatal")
                .problem(format!("there is no rule `{name}`"))
                .suggest(name, may_be_fatal()));
        }
        let spelled = root
            .items_of("scenarios")
            .iter()
            .filter_map(|node| Some(node.get("name")?.text()));
        let spelled: Vec<&str> = spelled.collect();
        let own = || {
            self.adjustable()
                .chain(self.plan.scenarios().map(|phase| phase.name.as_str()))
        };
        let mut of_other_lanes = Vec::new();
        for (name, reason) in &self.plan.waive {
            if reason.trim().is_empty() || self.is_contradicted(root, name) {
                let key = if reason.trim().is_empty() {
                    WAIVE
                } else {
                    "fatal"
                };
                return Err(span(key).problem(format!(
                    "a waiver of `{name}` needs a reason, and the rule cannot also be fatal"
                )));
            }
            match (
                own().any(|known| known == name),
                // The lane's own plan has checked the name, and a witness may leave that scenario out.
                spelled.contains(&name.as_str()) || self.inputs.witness.is_some(),
            ) {
                (true, _) => {}
                (false, true) => of_other_lanes.push(name.clone()),
                (false, false) => {
                    return Err(span(WAIVE)
                        .problem(format!("there is no rule `{name}`, and no such scenario"))
                        .suggest(name, own()));
                }
            }
        }
        self.plan
            .waive
            .retain(|name, _| !of_other_lanes.contains(name));
        Ok(())
    }
}
