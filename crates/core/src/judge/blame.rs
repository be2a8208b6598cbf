//! Decides whether a broken rule counts against a scenario or against the lane. That matters for
//! a scenario that is waived or only warns, which must not hide what it did not cause.

use super::identity::addresses;
use super::state::{Judge, Progress};
use crate::journal::{Anomaly, FailureKind};
use crate::suite::actions::{Action, Source};
use crate::suite::plan::{Role, Step};
use crate::suite::rules;

impl Judge {
    /// An anomaly goes to the explorer of its service, else counts against the running scenario,
    /// else against the lane.
    pub(super) fn find(&mut self, anomalies: Vec<Anomaly>) {
        for mut anomaly in anomalies {
            let at_end = std::mem::take(&mut anomaly.at_end);
            let Some(broken) = self.anomalies.add(&self.plan, anomaly) else {
                continue;
            };
            let broken = match self.outlasts_its_scenario(&broken.0) {
                true => Some(broken),
                false => self.domains.explorations.hold(broken),
            };
            let Some(broken) = broken else {
                continue;
            };
            let phase = self.plan.phases.get(self.phase);
            let mut steps = phase.map_or(0..0, |phase| phase.steps.clone());
            let running = steps.find(|&index| self.steps[index].progress == Progress::Running);
            let is_aftermath = running.is_none() && self.is_aftermath(&broken.0, at_end);
            if broken.0.rule == rules::SERVICE_EXIT.name
                && let Some(phase) = self.phases.get_mut(self.phase)
            {
                phase.exits.insert(broken.0.service.clone());
            }
            if !is_aftermath {
                let step = running.filter(|_| !self.fails_the_lane_anyway(&broken.0));
                self.fail(step, broken.into());
            }
        }
    }

    /// The same for what is wrong with a service as such, like a tool's schema. That is reported
    /// only once, so if the scenario only warns, it is kept to fail the next one that uses the service.
    pub(super) fn find_lasting(&mut self, anomalies: Vec<Anomaly>) {
        let (plan, phase) = (&self.plan, self.plan.phases.get(self.phase));
        if let Some(phase) = phase.filter(|phase| phase.only_warns && !phase.is_waived)
            && plan.rules.has(rules::OWN_FAILURES)
        {
            // A fault that only an unusual `connect` brings out concerns no other scenario.
            let makes_an_offer = |step: &Step| {
                let offer = step.request.field("connect");
                self.progress(step.index) == Progress::Running
                    && offer.is_some_and(|offer| offer.literal() != Some(&serde_json::json!({})))
            };
            let is_fatal = |anomaly: &&Anomaly| {
                plan.kind_of(&anomaly.rule) == Some(rules::Kind::Fatal)
                    && !plan.waive.contains_key(&anomaly.rule)
            };
            if !plan.steps[phase.steps.clone()].iter().any(makes_an_offer) {
                (self.lasting).extend(anomalies.iter().filter(is_fatal).cloned());
            }
        }
        self.find(anomalies);
    }

    /// Fails a step that has just begun with the kept faults of its service, if that step must pass.
    pub(super) fn recall_lasting(&mut self, step: &Step) {
        if self.lasting.is_empty() || self.plan.phases[step.phase].may_fail() {
            return;
        }
        let service = (step.request.known_text("service"))
            .filter(|_| step.action == Action::Mcp || step.action.is_explorer());
        let is_its = |anomaly: &mut Anomaly| service.as_ref() == Some(&anomaly.service);
        let its = self.lasting.extract_if(.., is_its).collect();
        self.find(its);
    }

    /// A leaked process or a lost record fails the lane even in a waived scenario.
    fn outlasts_its_scenario(&self, anomaly: &Anomaly) -> bool {
        anomaly.rule == rules::PROCESS_LEAK.name
            || self.plan.kind_of(&anomaly.rule) == Some(rules::Kind::Fixed)
    }

    /// Whether the running scenario is allowed to fail, but does not excuse this anomaly.
    fn fails_the_lane_anyway(&self, anomaly: &Anomaly) -> bool {
        self.plan.phases[self.phase].may_fail()
            && (self.outlasts_its_scenario(anomaly) || self.is_a_bystander(&anomaly.service))
    }

    /// Whether the latest scenario only warns, and has had nothing to do with this service. A
    /// waived scenario is different: its waiver covers all that happens in it.
    fn is_a_bystander(&self, service: &str) -> bool {
        let phase = &self.plan.phases[self.phase];
        let scenario = match phase.role {
            Role::Teardown(Some(scenario)) => &self.plan.phases[scenario],
            _ => phase,
        };
        let mut begun =
            (self.plan.steps[scenario.steps.start..phase.steps.end].iter()).filter(|step| {
                !matches!(
                    self.progress(step.index),
                    Progress::Waiting | Progress::LeftOut
                )
            });
        self.plan.rules.has(rules::OWN_FAILURES)
            && !phase.is_waived
            && self.service(service).is_some()
            && !begun.any(|step| may_reach(step, service))
    }

    /// A crash may be reported just after the step that it broke, whose failure was excused.
    fn is_aftermath(&self, anomaly: &Anomaly, at_end: bool) -> bool {
        let Some(phase) = self.phases.get(self.phase) else {
            return false;
        };
        let is_an_exit = anomaly.rule == rules::SERVICE_EXIT.name;
        let Some((step, kind)) = phase.excused.filter(|_| is_an_exit) else {
            return false;
        };
        let (step, service) = (&self.plan.steps[step], &anomaly.service);
        let names_it = step.request.known_text("service").as_ref() == Some(service);
        if !self.plan.rules.has(rules::OWN_FAILURES) {
            return kind != FailureKind::Assertion || names_it;
        }
        if !at_end {
            return (kind != FailureKind::Assertion || names_it) && !self.is_a_bystander(service);
        }
        // An exit at the lane's end is new, unless the excused step had already seen this service die.
        let request = step.request.render(&self.scope, None);
        let asks_it = (request.ok().zip(self.service(service)))
            .is_some_and(|(request, started)| addresses(&request, service, &started["port"]));
        kind == FailureKind::Broke && (names_it || asks_it) && phase.exits.is_empty()
    }

    /// The result of its latest start.
    fn service(&self, name: &str) -> Option<&serde_json::Value> {
        self.scope.context.get("services")?.get(name)
    }
}

/// Whether the step can have had an effect on the service.
fn may_reach(step: &Step, service: &str) -> bool {
    let about = step.action.about();
    let bare = step.request.literal().and_then(|name| name.as_str());
    let named = (step.request.known_text("service")).or(bare.map(str::to_owned));
    match (step.action, named.filter(|_| about.links.service.is_some())) {
        (_, Some(named)) => named == service,
        (Action::Run, _) => {
            let is_told = |root| step.request.reads_context(root);
            ["services", "ports", "recorders"].into_iter().any(is_told)
        }
        (Action::Sleep | Action::File | Action::Tree | Action::Compare, _) => false,
        // Such as a request over the network, or a change to a file that the service may watch.
        _ => matches!(about.source, Source::Subject | Source::Nothing),
    }
}
