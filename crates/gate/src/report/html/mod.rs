//! One self-contained page for a run or a matrix. It has no script, and its policy forbids all requests.

mod exploration;
mod graph;
mod grid;
mod lane;
mod overview;

use super::sheets;
use super::text::inert;
use crate::audit::Audit;
use crate::bundle::lane::{Lane, Status};
use crate::bundles::Bundles;
use crate::matrix::Matrix;
use grid::Grid;
use lane::LaneView;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use overview::Overview;
use serde::Serialize;

/// On a page with more lanes than this, only those that did not pass show steps, traffic and logs.
const DETAILED_LANES: usize = 24;

#[derive(Serialize)]
pub struct Page {
    passed: bool,
    verdict: String,
    problems: Vec<String>,
    warnings: Vec<String>,
    advisories: Vec<String>,
    /// Each failure that an exception covers, with the signer and the reason.
    exceptions: Vec<String>,
    overview: Overview,
    grid: Option<Grid>,
    lanes: Vec<LaneView>,
    proofmark: &'static str,
}

impl Page {
    fn of(
        bundles: &Bundles,
        passed: bool,
        verdict: String,
        problems: Vec<String>,
        matrix: Option<&Matrix>,
    ) -> Self {
        let is_brief = bundles.lanes.len() > DETAILED_LANES;
        let lanes = bundles
            .lanes
            .iter()
            .map(|lane| LaneView::of(lane, !is_brief || lane.status != Status::Passed));
        let newest = matrix.and_then(|matrix| matrix.commits.first());
        let grid = matrix.map(|matrix| Grid::of(matrix, bundles));
        Self {
            passed,
            verdict,
            problems,
            warnings: bundles.warnings.clone(),
            advisories: bundles
                .lanes
                .iter()
                .flat_map(|lane| lane.advisories())
                .collect(),
            exceptions: bundles.lanes.iter().filter_map(Lane::exception).collect(),
            overview: Overview::of(
                &bundles.lanes,
                newest.and_then(|column| column.commit.as_deref()),
            ),
            grid,
            lanes: lanes.collect(),
            proofmark: env!("CARGO_PKG_VERSION"),
        }
    }

    pub fn of_audit(bundles: &Bundles, audit: &Audit) -> Self {
        let (verdict, problems) = (sheets::audit_verdict(audit), audit.problems.clone());
        Self {
            warnings: audit.warnings.clone(),
            ..Self::of(
                bundles,
                audit.passed,
                verdict,
                problems,
                audit.matrix.as_ref(),
            )
        }
    }

    pub fn of_matrix(bundles: &Bundles, matrix: &Matrix) -> Self {
        let problems = matrix
            .commits
            .iter()
            .flat_map(|column| &column.problems)
            .chain(&matrix.problems);
        Self::of(
            bundles,
            matrix.met,
            sheets::matrix_verdict(matrix),
            problems.cloned().collect(),
            Some(matrix),
        )
    }

    pub fn render(&self) -> Result<String, minijinja::Error> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // The `.html` in the names turns escaping on for every value.
        environment.add_template("page.html", include_str!("page.html"))?;
        environment.add_template("overview.html", include_str!("overview.html"))?;
        environment.add_template("history.html", include_str!("history.html"))?;
        environment.add_template("lane.html", include_str!("lane.html"))?;
        environment.add_template("style.css", include_str!("style.css"))?;
        // Escaping leaves control and direction characters, which could disguise a name or a log.
        Ok(inert(
            &environment.get_template("page.html")?.render(Serde(self))?,
        ))
    }
}
