//! What a lane says of its requirements: each cause once, its fix, and the table of them all.

use std::collections::{BTreeSet, HashMap};

use super::text::inert;
use crate::evidence::{Evaluation, Failure, Scenario};
use crate::journal::{Anomaly, FailureKind, Level};
use crate::journal::{LaneStatus, ScenarioStatus};
use crate::protocol::references;
use crate::suite::plan::Plan;
use crate::suite::rules::Kind;

/// The first of each group of items with one key, and the others.
fn grouped<'a, T, K: Eq + std::hash::Hash>(
    items: &'a [T],
    key: impl Fn(&'a T) -> Option<K>,
) -> Vec<(&'a T, Vec<&'a T>)> {
    let (mut groups, mut places) = (Vec::<(_, Vec<_>)>::new(), HashMap::new());
    for item in items {
        let place = key(item).map(|key| *places.entry(key).or_insert(groups.len()));
        match place.and_then(|place| groups.get_mut(place)) {
            Some((_, others)) => others.push(item),
            None => groups.push((item, Vec::new())),
        }
    }
    groups
}

/// Failures that break one rule are one cause, but each of an explorer's findings is its own.
pub fn by_cause(failures: &[Failure]) -> Vec<(&Failure, Vec<&Failure>)> {
    grouped(failures, |failure| {
        (failure.code.as_ref())
            .filter(|_| failure.kind == FailureKind::Rule && failure.finding.is_none())
    })
}

/// One for each rule and service, with a count of the others.
pub fn warnings(all: &[Anomaly]) -> Vec<Anomaly> {
    let groups = grouped(all, |warning| Some((warning.name(), warning.place())));
    let counted = |(first, others): (&Anomaly, Vec<_>)| {
        let mut first = first.clone();
        if !others.is_empty() {
            first.detail.0 += &format!(" (and {} more like it)", others.len());
        }
        first
    };
    groups.into_iter().map(counted).collect()
}

/// The place in the specification and the fix, of a rule or a scenario.
fn reference<'a>(plan: &'a Plan, name: &str) -> (Option<&'a str>, Option<&'a str>) {
    let of_rule = references::of(name).map(|rule| (Some(rule.spec), Some(rule.fix)));
    let of_scenario = || {
        let basis = &plan.scenarios().find(|phase| phase.name == name)?.basis;
        Some((basis.spec.as_deref(), basis.fix.as_deref()))
    };
    // A user's scenario may have the name of a rule.
    of_scenario().or(of_rule).unwrap_or_default()
}

/// Lines to follow what was said of a rule or a scenario.
pub fn advice(plan: &Plan, name: &str) -> String {
    let (spec, fix) = reference(plan, name);
    let lines = [("spec:", spec), ("fix:", fix)].into_iter();
    lines
        .filter_map(|(label, text)| Some(format!("\n{label:<9} {}", text?)))
        .collect()
}

/// Lines to follow a failure. `others` have the same cause.
pub fn of_failure(plan: &Plan, failure: &Failure, others: &[&Failure]) -> String {
    let name = match failure.kind {
        FailureKind::Rule => &failure.code,
        FailureKind::CouldNotRun | FailureKind::Invalid | FailureKind::Journal => &None,
        _ => &failure.scenario,
    };
    let mut lines = name
        .as_ref()
        .map(|name| advice(plan, name))
        .unwrap_or_default();
    if !others.is_empty() {
        lines += &format!("\nand {} more like it, in evaluation.json", others.len());
    }
    lines
}

/// A row for each scenario that has a `level`, and for each rule that was broken. None if no
/// scenario has a level.
pub fn table(plan: &Plan, lane: &Evaluation) -> Option<String> {
    // In a lane that passed, only `--only` leaves a scenario out.
    let is_chosen = |scenario: &&Scenario| {
        lane.status != LaneStatus::Passed || scenario.status != ScenarioStatus::NotRun
    };
    let mut rows = Vec::from_iter(
        lane.scenarios
            .iter()
            .filter(is_chosen)
            .filter_map(|scenario| {
                Some((
                    &*scenario.name,
                    scenario.level?.name(),
                    scenario.status.words(),
                ))
            }),
    );
    rows.first()?;
    let failed = lane
        .failures
        .iter()
        .filter_map(|failure| failure.code.as_deref());
    let waived = lane.waivers.iter().filter(|waiver| waiver.count > 0);
    let broken = (failed.map(|rule| (rule, "failed")))
        .chain(waived.map(|waiver| (&*waiver.rule, "waived")))
        .chain(
            lane.warnings
                .iter()
                .map(|warning| (&*warning.rule, "warned")),
        );
    for (rule, result) in BTreeSet::from_iter(broken) {
        let level = references::of(rule).map(|reference| match plan.rules.kind(rule) {
            _ if !reference.is_specified() => "portability",
            Some(Kind::Fatal) => Level::Must.name(),
            _ => Level::Should.name(),
        });
        rows.extend(level.map(|level| (rule, level, result)));
    }
    let width = rows
        .iter()
        .map(|(name, ..)| name.chars().count())
        .max()?
        .max(11);
    let line = |name: &str, level: &str, result: &str, spec: &str| {
        let line = format!("  {name:<width$}  {level:<11}  {result:<14}  {spec}");
        format!("\n{}", inert(line.trim_end()))
    };
    let mut text = line("requirement", "level", "result", "specification");
    for (name, level, result) in rows {
        text += &line(
            name,
            level,
            result,
            reference(plan, name).0.unwrap_or_default(),
        );
    }
    Some(text + "\n")
}
