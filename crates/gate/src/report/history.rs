//! What is said of a range of commits: each commit, and how each lane fared over them.

use super::sheet::Sheet;
use crate::git::commits::Description;
use crate::journal::excerpt;
use crate::matrix::{Cell, Column, History, Matrix, State};
use crate::requirements::short;
use serde::Serialize;

pub fn column_name(column: &Column) -> &str {
    column.commit.as_deref().map_or("no commit", short)
}

fn day(date: Option<&str>) -> &str {
    date.and_then(|date| date.get(..10)).unwrap_or_default()
}

/// A commit as the page names it.
#[derive(Serialize)]
pub struct Named {
    pub name: String,
    tags: Vec<String>,
    date: String,
    subject: String,
}

impl Named {
    pub fn new(name: &str, about: &Description) -> Self {
        Self {
            name: name.to_owned(),
            tags: about.tags.clone(),
            date: day(about.date.as_deref()).to_owned(),
            subject: about.subject.clone().unwrap_or_default(),
        }
    }
}

/// The cells that a reader should look at.
pub fn exceptional(column: &Column) -> impl Iterator<Item = &Cell> {
    let cells = column.lanes.iter();
    cells.filter(|cell| !matches!(cell.status, State::Passed | State::NotRequired))
}

/// As in `25% (1 of 4)`.
pub fn flakes(lane: &History) -> String {
    let share = |rate: f64| {
        let (flaky, all) = (lane.flaky_commits, lane.commits);
        format!("{:.0}% ({flaky} of {all})", 100.0 * rate)
    };
    lane.flake_rate.map_or("never ran".to_owned(), share)
}

/// As in `20.9s, from 12.0s`.
pub fn time(lane: &History) -> String {
    let seconds = |elapsed: Option<f64>| elapsed.map(|seconds| format!("{seconds:.1}s"));
    match (seconds(lane.last_elapsed), seconds(lane.first_elapsed)) {
        (Some(last), Some(first)) if last != first => format!("{last}, from {first}"),
        (last, _) => last.unwrap_or_default(),
    }
}

pub fn first_failure(lane: &History) -> String {
    let first = lane.first_failed.as_deref().map_or("", short);
    match &lane.failing_since {
        None => first.to_owned(),
        since if *since == lane.first_failed => format!("{first}, and ever since"),
        Some(since) => format!("{first}; failing since {}", short(since)),
    }
}

pub fn add(sheet: &mut Sheet, matrix: &Matrix) {
    let commit = |column: &Column| {
        let about = &column.description;
        let states = exceptional(column).map(|cell| cell.status.name());
        let states = Vec::from_iter(states);
        let verdict = if column.met { "yes" } else { "no" };
        vec![
            column_name(column).to_owned(),
            about.tags.join(", "),
            day(about.date.as_deref()).to_owned(),
            match states.is_empty() {
                true => verdict.to_owned(),
                false => format!("{verdict}: {}", super::text::tally(states)),
            },
            excerpt(about.subject.as_deref().unwrap_or_default(), 72),
        ]
    };
    let head = ["commit", "tag", "date", "accepted", "subject"];
    sheet.table(&head, matrix.commits.iter().map(commit));
    let lane = |lane: &History| {
        let title = format!("{}/{}", lane.suite, lane.lane);
        vec![
            title,
            lane.place.clone(),
            flakes(lane),
            time(lane),
            first_failure(lane),
        ]
    };
    let head = ["lane", "where", "flaky commits", "time", "first failed"];
    sheet.table(&head, matrix.history.iter().map(lane));
}
