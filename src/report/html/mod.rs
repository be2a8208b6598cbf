//! One self-contained page for a run or a matrix. It has no script, and its policy forbids all requests.

mod lane;

use super::sheets;
use super::text::inert;
use crate::evidence::audit::Audit;
use crate::evidence::bundles::Bundles;
use crate::evidence::lane::Status;
use crate::evidence::matrix::Matrix;
use lane::LaneView;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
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
    grid: Option<Grid>,
    lanes: Vec<LaneView>,
    proofmark: &'static str,
}

#[derive(Serialize)]
struct Grid {
    has_policy: bool,
    commits: Vec<String>,
    rows: Vec<GridRow>,
}

#[derive(Serialize)]
struct GridRow {
    title: String,
    place: String,
    cells: Vec<GridCell>,
}

#[derive(Serialize)]
struct GridCell {
    status: &'static str,
    reason: Option<String>,
    /// The number of the lane's section.
    lane: Option<usize>,
}

impl Grid {
    fn of(matrix: &Matrix, bundles: &Bundles) -> Self {
        let first = matrix
            .commits
            .iter()
            .take(1)
            .flat_map(|column| &column.lanes);
        let row = |(index, cell): (usize, &crate::evidence::matrix::Cell)| {
            let cells = matrix
                .commits
                .iter()
                .map(|column| &column.lanes[index])
                .map(|cell| GridCell {
                    status: cell.status.name(),
                    reason: cell.reason.clone(),
                    lane: bundles
                        .lanes
                        .iter()
                        .position(|lane| Some(&lane.dir) == cell.dir.as_ref())
                        .map(|index| index + 1),
                });
            GridRow {
                title: format!("{}/{}", cell.suite, cell.lane),
                place: cell.place(),
                cells: cells.collect(),
            }
        };
        Self {
            has_policy: matrix.has_policy,
            commits: matrix
                .commits
                .iter()
                .map(|column| sheets::column_name(column).to_owned())
                .collect(),
            rows: first.enumerate().map(row).collect(),
        }
    }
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
            grid,
            lanes: lanes.collect(),
            proofmark: env!("CARGO_PKG_VERSION"),
        }
    }

    pub fn of_audit(bundles: &Bundles, audit: &Audit) -> Self {
        Self::of(
            bundles,
            audit.passed,
            sheets::audit_verdict(audit),
            audit.problems.clone(),
            audit.matrix.as_ref(),
        )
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
        environment.add_template("lane.html", include_str!("lane.html"))?;
        environment.add_template("style.css", include_str!("style.css"))?;
        // Escaping leaves control and direction characters, which could disguise a name or a log.
        Ok(inert(
            &environment.get_template("page.html")?.render(Serde(self))?,
        ))
    }
}
