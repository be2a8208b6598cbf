//! How one row of a matrix fared over the commits.

use super::cells::{Cell, Column};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct History {
    pub suite: String,
    pub lane: String,
    /// Where it is asked for, as in `linux, java 17`.
    pub place: String,
    /// The commits on which it passed or failed.
    pub commits: usize,
    /// Those on which it did both, excused or not.
    pub flaky_commits: usize,
    /// Their share, from 0 to 1; null if it never ran.
    pub flake_rate: Option<f64>,
    /// Its time in seconds, on the oldest and the newest commit on which it passed.
    pub first_elapsed: Option<f64>,
    pub last_elapsed: Option<f64>,
    /// The oldest commit on which it failed.
    pub first_failed: Option<String>,
    /// The commit since which it has not passed once, if there is one.
    pub failing_since: Option<String>,
}

impl History {
    /// `columns` are newest first, and not empty.
    pub(super) fn of(columns: &[Column], row: usize) -> Self {
        let cells = columns
            .iter()
            .map(|column| (&column.commit, &column.lanes[row]));
        let ran: Vec<_> = cells
            .filter(|(_, cell)| cell.passes + cell.failures > 0)
            .collect();
        let has_failed = |(_, cell): &&(_, &Cell)| cell.failures > 0;
        let commit = |(commit, _): &(&Option<String>, _)| (*commit).clone();
        let flaky_commits = ran
            .iter()
            .filter(has_failed)
            .filter(|(_, cell)| cell.passes > 0)
            .count();
        let times = || ran.iter().filter_map(|(_, cell)| cell.elapsed);
        let named = &columns[0].lanes[row];
        Self {
            suite: named.suite.clone(),
            lane: named.lane.clone(),
            place: named.place(),
            commits: ran.len(),
            flaky_commits,
            flake_rate: (!ran.is_empty()).then(|| flaky_commits as f64 / ran.len() as f64),
            first_elapsed: times().next_back(),
            last_elapsed: times().next(),
            first_failed: ran.iter().rfind(has_failed).and_then(commit),
            failing_since: ran
                .iter()
                .take_while(|(_, cell)| cell.passes == 0)
                .last()
                .and_then(commit),
        }
    }
}
