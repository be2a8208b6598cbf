//! Sorts anomalies into failures, warnings and waived ones, by the suite's `waive` and `fatal`.

use super::{Failure, FailureKind, Waiver};
use crate::journal::Anomaly;
use crate::suite::plan::Plan;
use crate::suite::rules::{self, Level};

const KEPT_PER_WAIVER: usize = 10;
const KEPT_WARNINGS: usize = 200;

pub(super) struct Findings {
    pub warnings: Vec<Anomaly>,
    pub waivers: Vec<Waiver>,
}

pub(super) fn level(plan: &Plan, rule: &str) -> Level {
    match plan.fatal.contains(rule) {
        true => Level::Fatal,
        false => rules::level(rule),
    }
}

impl Findings {
    pub fn new(plan: &Plan) -> Self {
        let waiver = |(rule, reason): (&String, &String)| Waiver {
            rule: rule.clone(),
            reason: reason.clone(),
            count: 0,
            seen: Vec::new(),
        };
        Self {
            warnings: Vec::new(),
            waivers: plan.waive.iter().map(waiver).collect(),
        }
    }

    /// Gives the failure, if the anomaly is one.
    pub fn add(&mut self, plan: &Plan, anomaly: Anomaly) -> Option<Failure> {
        if let Some(waiver) = self
            .waivers
            .iter_mut()
            .find(|waiver| waiver.rule == anomaly.rule)
        {
            waiver.count += 1;
            if waiver.seen.len() < KEPT_PER_WAIVER && !waiver.seen.contains(&anomaly) {
                waiver.seen.push(anomaly);
            }
            return None;
        }
        match level(plan, &anomaly.rule) {
            Level::Fatal => {
                let kind = if anomaly.rule == rules::SERVICE_EXIT {
                    FailureKind::Broke
                } else {
                    FailureKind::Rule
                };
                return Some(Failure::new(
                    kind,
                    format!("[{}] {}: {}", anomaly.rule, anomaly.service, anomaly.detail),
                ));
            }
            Level::Warning
                if self.warnings.len() < KEPT_WARNINGS && !self.warnings.contains(&anomaly) =>
            {
                self.warnings.push(anomaly)
            }
            Level::Warning | Level::Off => {}
        }
        None
    }
}
