//! The matrix on the page: one commit's required lanes, or the history of a range with its charts.

use crate::bundles::Bundles;
use crate::matrix::{Cell, Column, History, Matrix};
use crate::report::{history, sheets};
use serde::Serialize;
use std::collections::HashMap;
use std::path::PathBuf;

/// The height of a chart's line, in the units of its `viewBox`. Each commit is 10 wide.
const LINE: f64 = 22.0;

#[derive(Serialize)]
pub struct Grid {
    has_policy: bool,
    /// Newest first, as are each row's cells.
    commits: Vec<String>,
    rows: Vec<Row>,
    /// The same commits, in full.
    log: Vec<Commit>,
}

#[derive(Serialize)]
struct Row {
    title: String,
    place: String,
    cells: Vec<CellView>,
    flakes: String,
    time: String,
    first_failure: String,
    /// The points of the line that shows its time, oldest first.
    line: String,
}

#[derive(Serialize)]
struct CellView {
    title: String,
    status: &'static str,
    reason: Option<String>,
    /// The number of the lane's section.
    lane: Option<usize>,
    elapsed: Option<String>,
}

#[derive(Serialize)]
struct Commit {
    #[serde(flatten)]
    named: history::Named,
    met: bool,
    /// The cells that did not simply pass.
    cells: Vec<CellView>,
}

/// From zero to the longest time, so that noise looks like noise.
fn line(times: &[Option<f64>]) -> String {
    let longest = times.iter().flatten().copied().fold(0.001, f64::max);
    let points = times.iter().rev().enumerate().filter_map(|(index, time)| {
        let (left, height) = (index * 10, 2.0 + LINE * (1.0 - (*time)? / longest));
        Some(format!("{},{height:.1} {},{height:.1}", left + 2, left + 8))
    });
    Vec::from_iter(points).join(" ")
}

impl Grid {
    pub fn of(matrix: &Matrix, bundles: &Bundles) -> Self {
        let dirs = bundles.lanes.iter().map(|lane| &lane.dir);
        let sections: HashMap<&PathBuf, usize> = dirs.zip(1..).collect();
        let view = |cell: &Cell| CellView {
            title: format!("{}/{}", cell.suite, cell.lane),
            status: cell.status.name(),
            reason: Some(sheets::reason(cell)).filter(|reason| !reason.is_empty()),
            lane: cell.dir.as_ref().and_then(|dir| sections.get(dir).copied()),
            elapsed: cell.elapsed.map(|seconds| format!("{seconds:.1}s")),
        };
        let row = |(index, lane): (usize, &History)| {
            let cells = || matrix.commits.iter().map(|column| &column.lanes[index]);
            Row {
                title: format!("{}/{}", lane.suite, lane.lane),
                place: lane.place.clone(),
                cells: cells().map(view).collect(),
                flakes: history::flakes(lane),
                time: history::time(lane),
                first_failure: history::first_failure(lane),
                line: line(&Vec::from_iter(cells().map(|cell| cell.elapsed))),
            }
        };
        let commit = |column: &Column| Commit {
            named: history::Named::new(history::column_name(column), &column.description),
            met: column.met,
            cells: history::exceptional(column).map(view).collect(),
        };
        let log = Vec::from_iter(matrix.commits.iter().map(commit));
        Self {
            has_policy: matrix.has_policy,
            commits: log.iter().map(|commit| commit.named.name.clone()).collect(),
            rows: matrix.history.iter().enumerate().map(row).collect(),
            log,
        }
    }
}
