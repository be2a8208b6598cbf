//! Whether a lane meets the terms of one entry of a policy.

use crate::bundle::lane::Facts;
use crate::journal::ScenarioStatus;
use crate::journal::json::stringify;
use crate::policy::{PolicyEntry, Several, Witnesses};
use crate::suite::values::Text;

impl PolicyEntry {
    /// How the lane's vars are not those that the rule is about.
    pub fn other_vars(&self, facts: &Facts) -> Option<String> {
        self.vars
            .iter()
            .find_map(|(key, wanted)| match facts.begin.vars.get(key) {
                Some(value) if value == wanted || stringify(value) == stringify(wanted) => None,
                Some(value) => Some(format!("its var `{key}` is {value}, not {wanted}")),
                None => Some(format!("it has no var `{key}`")),
            })
    }

    /// Why a lane that passed does not count.
    pub fn objection(&self, facts: &Facts) -> Option<String> {
        let has = |list: &[Text], name: &str| list.iter().any(|item| item.0 == name);
        let digest = &facts.begin.suite.sha256;
        if self.sha256.as_ref().is_some_and(|allowed| {
            !allowed
                .all()
                .iter()
                .any(|one| one.eq_ignore_ascii_case(digest))
        }) {
            return Some(format!(
                "its suite has the digest {digest}, which the policy does not list"
            ));
        }
        if facts.is_reference() && !self.reference {
            return Some("it ran on the reference subject, not on a release".to_owned());
        }
        // `--set` can weaken a suite as well as an edit can.
        let free = self
            .free_vars
            .as_deref()
            .or(self.sha256.as_ref().map(|_| &[][..]));
        let is_fixed = |key: &&String| {
            free.is_some_and(|free| !has(free, key)) && !self.vars.contains_key(*key)
        };
        if let Some(key) = facts.planned.changed_vars.iter().find(is_fixed) {
            return Some(format!(
                "its var `{key}` was set, and is in neither `vars` nor `free_vars`"
            ));
        }
        if let Some(rule) = facts
            .planned
            .plan
            .waive
            .keys()
            .find(|rule| !has(&self.waivers, rule))
        {
            return Some(format!(
                "it waives `{rule}`, which the policy does not allow"
            ));
        }
        let has_passed = |name: &Text| {
            let mut scenarios = facts.evaluation.scenarios.iter();
            scenarios.any(|own| own.name == **name && own.status == ScenarioStatus::Passed)
                || (facts.evaluation.explorations.iter()).any(|it| it.cleared.contains(&**name))
        };
        if let Some(name) = self
            .scenarios
            .iter()
            .flat_map(Several::all)
            .find(|name| !has_passed(name))
        {
            return Some(format!(
                "the scenario `{name}` is not among those that passed"
            ));
        }
        if let Some(short) = self
            .strength
            .and_then(|least| facts.strength.unwrap_or_default().shortfall(least))
        {
            return Some(short);
        }
        let unverifiable = facts.evaluation.metrics.unverifiable;
        if unverifiable > self.unverifiable {
            return Some(format!(
                "{unverifiable} of its verdicts rest on redacted data, and the policy allows {}",
                self.unverifiable
            ));
        }
        let caught = &facts.evaluation.witnesses;
        match self.witnesses.as_ref()? {
            Witnesses::All(wanted) => {
                (*wanted && caught.is_empty()).then(|| "it ran no witnesses".to_owned())
            }
            Witnesses::Named(names) => {
                let lacking = names
                    .iter()
                    .find(|name| caught.iter().all(|witness| witness.name != name.0));
                lacking.map(|name| format!("it did not run the witness `{name}`"))
            }
        }
    }
}
