//! Words for what an explorer covered.

use crate::evidence::{Exploration, UnitCoverage, Untried};
use crate::journal::excerpt;

fn counted(count: u64, unit: &str) -> String {
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

const FILE: &str = "file";

fn noun(unit: &UnitCoverage) -> &str {
    match &*unit.unit {
        UnitCoverage::FILE_READ | UnitCoverage::UNTRACED_FILE => FILE,
        other => other,
    }
}

/// Tried or not.
pub fn total(unit: &UnitCoverage) -> u64 {
    let untried = unit.untried.iter().map(|untried| untried.count);
    untried.fold(unit.tried, u64::saturating_add)
}

/// As in ` (2 alone, 59 declared)`.
fn methods(unit: &UnitCoverage) -> String {
    let each = Vec::from_iter((unit.methods.iter()).map(|(how, count)| format!("{count} {how}")));
    match each.is_empty() {
        true => String::new(),
        false => format!(" ({})", each.join(", ")),
    }
}

/// As in `checks: fuzz search, seed 1: tried 40 of 52 cases, 2 of 3 arguments`.
pub fn tried(exploration: &Exploration) -> String {
    let Exploration {
        scenario,
        label,
        seed,
        coverage,
        ..
    } = exploration;
    let share = |unit: &UnitCoverage| match noun(unit) {
        FILE => format!("{}{}", unit.tried, methods(unit)),
        noun => format!("{} of {}", unit.tried, counted(total(unit), noun)),
    };
    let inputs = coverage.iter().filter(|unit| noun(unit) == FILE);
    let inputs = String::from_iter(inputs.map(|unit| match &*unit.unit {
        UnitCoverage::FILE_READ => format!("read {}; ", counted(total(unit), FILE)),
        _ => format!(
            "no trace, so took {} for inputs; ",
            counted(total(unit), FILE)
        ),
    }));
    let shares = match Vec::from_iter(coverage.iter().map(share)) {
        shares if shares.is_empty() => "nothing".to_owned(),
        shares => shares.join(", "),
    };
    format!("{scenario}: {label}, seed {seed}: {inputs}tried {shares}")
}

/// A line for each reason, as in `left 1 argument untried, as given by the suite: index`.
pub fn untried(exploration: &Exploration) -> Vec<String> {
    let line = |unit: &UnitCoverage, untried: &Untried| {
        let why = match &*untried.reason {
            Untried::BUDGET => "beyond the budget",
            Untried::NARROWED => "outside --only",
            Untried::STOPPED => "since the search was stopped",
            Untried::SHARD => "for other shards",
            "sampled" => "outside the sample",
            "name" => "since the name is not UTF-8",
            "varies" => "since two clean builds differ all over",
            "fixed" => "as given by the suite",
            "hang" => "after a hang",
            _ => "for no known reason",
        };
        let names = match untried.names.is_empty() {
            true => String::new(),
            false => format!(": {}", excerpt(&untried.names.join(", "), 300)),
        };
        let count = counted(untried.count, noun(unit));
        format!("left {count} untried, {why}{names}")
    };
    let units = exploration.coverage.iter();
    let lines = units.flat_map(|unit| unit.untried.iter().map(move |it| line(unit, it)));
    lines.collect()
}

/// Both, on lines of their own.
pub fn coverage(exploration: &Exploration) -> String {
    let lines = untried(exploration).into_iter();
    lines.fold(tried(exploration), |text, line| format!("{text}\n{line}"))
}
