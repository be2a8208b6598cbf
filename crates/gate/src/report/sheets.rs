//! What is said of a run, an audit and a matrix.

use super::history::{self, column_name};
use super::sheet::{Block, Sheet};
use super::text::tally;
use crate::audit::{Audit, Audited};
use crate::bundle::lane::Status;
use crate::evidence::{Evaluation, Failure};
use crate::journal::{Commit, Edition, Paths, ScenarioStatus, excerpt};
use crate::matrix::{Cell, Matrix, State};
use crate::requirements::short;
use std::collections::BTreeSet;

/// A folder can hold thousands; the JSON has them all.
const SUBJECTS_SHOWN: usize = 20;
/// In characters: enough for the first line of a failure.
const REASON_SHOWN: usize = 500;
/// More commits than this would not fit side by side.
const COLUMNS_SHOWN: usize = 8;

pub fn commit(commit: Option<&Commit>) -> String {
    commit.map_or("none".to_owned(), |commit| {
        format!(
            "{}{}",
            short(&commit.sha),
            if commit.dirty { " (dirty)" } else { "" }
        )
    })
}

/// The lane and scenario that a failure is in.
pub fn failure_title(lane: &Evaluation, failure: &Failure) -> String {
    let scenario = failure.scenario.iter().map(|name| format!(": {name}"));
    format!(
        "{}/{}{}",
        lane.suite,
        lane.lane,
        String::from_iter(scenario)
    )
}

pub fn run(lanes: &[&Evaluation]) -> Sheet {
    let mut sheet = Sheet {
        verdict: format!(
            "Proofmark lanes: {}",
            tally(lanes.iter().map(|lane| lane.status.name()))
        ),
        ..Sheet::default()
    };
    let row = |lane: &&Evaluation| {
        let passed = lane
            .scenarios
            .iter()
            .filter(|scenario| scenario.status == ScenarioStatus::Passed);
        let caught = lane
            .witnesses
            .iter()
            .filter(|witness| witness.caught_by.is_some());
        vec![
            format!("{}/{}", lane.suite, lane.lane),
            lane.status.name().to_owned(),
            format!("{} of {}", passed.count(), lane.scenarios.len()),
            caught.count().to_string(),
            format!("{:.1}s", lane.elapsed),
            excerpt(lane.reason.as_deref().unwrap_or(""), REASON_SHOWN),
        ]
    };
    sheet.table(
        &[
            "lane",
            "status",
            "scenarios",
            "witnesses caught",
            "time",
            "reason",
        ],
        lanes.iter().map(row),
    );
    for lane in lanes {
        let quote = |failure| {
            Block::Quote(
                failure_title(lane, failure),
                excerpt(&Failure::text(failure), 4000),
            )
        };
        sheet
            .blocks
            .extend(lane.failures.iter().take(10).map(quote));
        let title = format!("{}/{}", lane.suite, lane.lane);
        let explored = lane.explorations.iter().map(super::explorations::coverage);
        sheet.notes(
            "explored",
            explored.map(|text| format!("{title}: {}", text.replace('\n', "; "))),
        );
        sheet.notes(
            "waived",
            lane.waivers
                .iter()
                .map(|waiver| format!("{title}: {}: {}", waiver.rule, waiver.reason)),
        );
    }
    sheet
}

/// What a reader should know of a lane that passed.
fn remarks(lane: &Audited) -> String {
    let signed = match (&lane.signer, &lane.key) {
        (Some(signer), _) => Some(format!("signed by {signer}")),
        (None, Some(_)) => Some("signer not checked".to_owned()),
        (None, None) => None,
    };
    let remarks = [
        (lane.edition.filter(|edition| *edition < Edition::TODAY))
            .map(|edition| format!("edition {edition}")),
        lane.same_tree.then(|| "same tree".to_owned()),
        lane.subject
            .iter()
            .any(|file| file.reference)
            .then(|| "reference subject".to_owned()),
        (lane.paths.filter(|kind| *kind != Paths::default()))
            .map(|kind| format!("paths: {}", kind.name())),
        (!lane.set.is_empty()).then(|| format!("set {}", lane.set.join(", "))),
        (lane.witnesses > 0).then(|| format!("witnesses caught: {}", lane.witnesses)),
        (!lane.waivers.is_empty()).then(|| format!("waives {}", lane.waivers.join(", "))),
        (lane.unverifiable > 0).then(|| format!("{} unverifiable", lane.unverifiable)),
        (lane.beyond_budget > 0)
            .then(|| format!("{} untried, beyond the budget", lane.beyond_budget)),
        signed,
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub fn audit(audit: &Audit) -> Sheet {
    let mut sheet = Sheet::default();
    let row = |lane: &Audited| {
        let title = lane
            .suite
            .as_ref()
            .zip(lane.lane.as_ref())
            .map(|(suite, lane)| format!("{}/{lane}", suite.name));
        vec![
            lane.status.name().to_owned(),
            title.unwrap_or_else(|| lane.dir.display().to_string()),
            lane.platform
                .as_ref()
                .map(|platform| format!("{} {}", platform.os, platform.arch))
                .unwrap_or_default(),
            commit(lane.commit.as_ref()),
            remarks(lane),
        ]
    };
    sheet.table(
        &["status", "lane", "platform", "commit", "remarks"],
        audit.lanes.iter().map(row),
    );
    if let Some(matrix) = &audit.matrix {
        required(&mut sheet, matrix);
    }
    for lane in audit
        .lanes
        .iter()
        .filter(|lane| lane.status != Status::Passed)
    {
        sheet.notes(
            lane.status.name(),
            [format!(
                "{}: {}",
                lane.dir.display(),
                lane.reason.as_deref().unwrap_or("")
            )],
        );
    }
    let tested = audit
        .subjects
        .iter()
        .filter(|file| !file.tested_as.is_empty());
    let tested =
        tested.map(|file| format!("{} was tested as {}", file.path, file.tested_as.join(", ")));
    sheet.notes("subject", tested.take(SUBJECTS_SHOWN));
    let of_matrix = audit
        .matrix
        .iter()
        .flat_map(|matrix| &matrix.commits)
        .flat_map(|column| &column.problems);
    sheet.notes(
        "problem",
        audit
            .problems
            .iter()
            .chain(of_matrix.filter(|problem| !audit.problems.contains(problem))),
    );
    let unverifiable = format!(
        "verdicts that rest on redacted data, and cannot be judged again: {}",
        audit.unverifiable
    );
    sheet.notes("warning", (audit.unverifiable > 0).then_some(unverifiable));
    sheet.notes("warning", &audit.warnings);
    sheet.notes("advisory", &audit.advisories);
    let commits: BTreeSet<String> = (audit.lanes.iter().filter(|lane| lane.suite.is_some()))
        .map(|lane| commit(lane.commit.as_ref()))
        .collect();
    let help = "these runs are not all of one clean commit; name one run's folder, or let `proofmark matrix` pick";
    sheet.notes("help", (!audit.passed && commits.len() > 1).then_some(help));
    sheet.verdict = audit_verdict(audit);
    sheet
}

pub fn audit_verdict(audit: &Audit) -> String {
    let policy = audit
        .matrix
        .as_ref()
        .map(|matrix| format!("; {}", matrix_verdict(matrix)));
    let mut subjects = audit.lanes.iter().flat_map(|lane| &lane.subject);
    let reference = match subjects.any(|file| file.reference) {
        true => "; it ran on the reference subject, not a release",
        false => "",
    };
    format!(
        "audit {}; lanes: {}{}{reference}",
        if audit.passed { "passed" } else { "FAILED" },
        tally(audit.lanes.iter().map(|lane| lane.status.name())),
        policy.unwrap_or_default()
    )
}

/// Why a cell has its state, and what else a reader should know of it.
pub fn reason(cell: &Cell) -> String {
    let is_mixed = cell.passes > 0 && cell.failures > 0;
    let remarks = [
        is_mixed.then(|| {
            format!(
                "{} of {} runs failed",
                cell.failures,
                cell.passes + cell.failures
            )
        }),
        (cell.same_tree_as.as_ref())
            .map(|commit| format!("it ran on {}, which has the same tree", short(commit))),
        cell.reason
            .as_ref()
            .map(|reason| excerpt(reason, REASON_SHOWN)),
    ];
    Vec::from_iter(remarks.into_iter().flatten()).join("; ")
}

/// One commit gets its reasons in the table; several get a column each.
fn required(sheet: &mut Sheet, matrix: &Matrix) {
    let Some(first) = matrix.commits.first() else {
        return;
    };
    let is_single = matrix.commits.len() == 1;
    let mut head = vec![
        if matrix.has_policy {
            "required lane"
        } else {
            "lane"
        },
        "where",
    ];
    head.extend(
        matrix
            .commits
            .iter()
            .map(column_name)
            .chain(is_single.then_some("reason")),
    );
    let rows = first.lanes.iter().enumerate().map(|(index, cell)| {
        let states = matrix
            .commits
            .iter()
            .map(|column| column.lanes[index].status.name().to_owned());
        let reason = is_single.then(|| reason(cell));
        [format!("{}/{}", cell.suite, cell.lane), cell.place()]
            .into_iter()
            .chain(states)
            .chain(reason)
            .collect()
    });
    let accepted = matrix
        .commits
        .iter()
        .map(|column| if column.met { "yes" } else { "no" }.to_owned());
    let accepted = ["accepted".to_owned(), String::new()]
        .into_iter()
        .chain(accepted)
        .collect();
    sheet.table(&head, rows.chain((!is_single).then_some(accepted)));
}

pub fn matrix(matrix: &Matrix) -> Sheet {
    let mut sheet = Sheet {
        verdict: matrix_verdict(matrix),
        ..Sheet::default()
    };
    if matrix.commits.len() <= COLUMNS_SHOWN {
        required(&mut sheet, matrix);
    }
    if matrix.commits.len() > 1 {
        history::add(&mut sheet, matrix);
    }
    sheet.notes("excused", &matrix.exceptions);
    for column in &matrix.commits {
        sheet.notes(
            "problem",
            column
                .problems
                .iter()
                .map(|problem| format!("{}: {problem}", column_name(column))),
        );
        sheet.notes("failed, but not required", &column.other_failures);
    }
    sheet.notes("problem", &matrix.problems);
    sheet.notes("warning", &matrix.warnings);
    sheet
}

pub fn matrix_verdict(matrix: &Matrix) -> String {
    let verdict = match (matrix.has_policy, matrix.met) {
        (true, true) => "the policy is met",
        (true, false) => "the policy is NOT met",
        (false, true) => "no policy; what ran is accepted",
        (false, false) => "no policy; what ran is NOT accepted",
    };
    let detail = match matrix.commits.as_slice() {
        [only] => format!(
            "lanes: {}",
            tally(only.lanes.iter().map(|cell| State::name(cell.status)))
        ),
        all => format!(
            "{} of {} commits accepted",
            all.iter().filter(|column| column.met).count(),
            all.len()
        ),
    };
    let problems = matrix.commits.iter().flat_map(|column| &column.problems);
    let problems = match (
        matrix.commits.len(),
        problems.chain(&matrix.problems).count(),
    ) {
        (1, count @ 1..) => format!("; problems: {count}"),
        _ => String::new(),
    };
    let excused = match (matrix.commits.len(), matrix.exceptions.len()) {
        (2.., count @ 1..) => format!("; excused failures: {count}"),
        _ => String::new(),
    };
    format!("{verdict} ({detail}{excused}{problems})")
}
