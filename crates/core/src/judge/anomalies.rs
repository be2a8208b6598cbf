//! Sorts anomalies into failures, warnings and waived ones, by the suite's `waive` and `fatal`.

use super::causes::BrokenRule;
use super::verdict::Waived;
use crate::journal::Anomaly;
use crate::suite::plan::Plan;
use crate::suite::rules::{self, Kind};
use std::collections::BTreeMap;

const KEPT_PER_WAIVER: usize = 10;
const KEPT_WARNINGS: usize = 200;

pub(super) struct Anomalies {
    pub warnings: Vec<Anomaly>,
    pub waived: BTreeMap<String, Waived>,
}

impl Anomalies {
    pub fn new(plan: &Plan) -> Self {
        let waived = plan
            .waive
            .keys()
            .map(|rule| (rule.clone(), Waived::default()));
        Self {
            warnings: Vec::new(),
            waived: waived.collect(),
        }
    }

    /// Notes the failure of a waived scenario.
    pub fn excuse(&mut self, failure: Anomaly) {
        let name = failure.name().to_owned();
        self.excuse_by(&name, failure);
    }

    /// Counts a failure towards this entry of `waive`.
    pub fn excuse_by(&mut self, waiver: &str, failure: Anomaly) {
        let waived = self.waived.entry(waiver.to_owned()).or_default();
        waived.count += 1;
        waived
            .seen
            .extend((waived.seen.len() < KEPT_PER_WAIVER).then_some(failure));
    }

    /// Notes the failure of a scenario or finding that only warns.
    pub fn warn(&mut self, failure: Anomaly) {
        if self.warnings.iter().all(|it| it.name() != failure.name()) {
            self.warnings.push(failure);
        }
    }

    /// Gives the anomaly back if it fails the lane.
    pub fn add(&mut self, plan: &Plan, anomaly: Anomaly) -> Option<BrokenRule> {
        let kind = plan.kind_of(&anomaly.rule)?;
        let keep = |kept: &mut Vec<Anomaly>, limit, anomaly| {
            if kept.len() < limit && !kept.contains(&anomaly) {
                kept.push(anomaly);
            }
        };
        // Waiving a scenario that shares its name with a fixed rule must not waive that rule.
        match (
            self.waived
                .get_mut(&anomaly.rule)
                .filter(|_| kind != Kind::Fixed),
            kind,
        ) {
            (Some(waived), _) => {
                waived.count += 1;
                keep(&mut waived.seen, KEPT_PER_WAIVER, anomaly);
            }
            (None, Kind::Warning) => {
                // However often one rule is broken, the first of another is still kept.
                let is_first = plan.rules.has(rules::EVERY_WARNING)
                    && self.warnings.iter().all(|known| known.rule != anomaly.rule);
                let limit = if is_first { usize::MAX } else { KEPT_WARNINGS };
                keep(&mut self.warnings, limit, anomaly);
            }
            (None, Kind::OptIn) => {}
            (None, _) => return Some(BrokenRule(anomaly)),
        }
        None
    }
}
