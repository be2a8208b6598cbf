//! What the page shows of one exploration: its coverage, and each finding with its graph.

use super::graph::{Drawing, draw};
use crate::evidence::{Exploration, FindingOutcome, UnitCoverage};
use crate::report::explorations::{total, tried, untried};
use serde::Serialize;

/// How many findings get their graph drawn.
const MAX_DRAWINGS: usize = 30;

#[derive(Serialize)]
pub struct ExplorationView {
    tried: String,
    untried: Vec<String>,
    /// For each unit: its name, how many were tried, and how many there are.
    shares: Vec<(String, u64, u64)>,
    findings: Vec<(FindingOutcome, Drawing)>,
}

impl ExplorationView {
    pub fn of(exploration: &Exploration) -> Self {
        let share = |unit: &UnitCoverage| (unit.unit.clone(), unit.tried, total(unit));
        let drawn = |(index, finding): (usize, &FindingOutcome)| match index < MAX_DRAWINGS {
            true => (finding.clone(), draw(&finding.graph)),
            false => (finding.clone(), Drawing::default()),
        };
        Self {
            tried: tried(exploration),
            untried: untried(exploration),
            shares: exploration.coverage.iter().map(share).collect(),
            findings: exploration.findings.iter().enumerate().map(drawn).collect(),
        }
    }
}
