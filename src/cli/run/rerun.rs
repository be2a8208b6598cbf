//! `run --rerun-failed`.

use crate::bundle::lane::{Facts, Lane, Status};
use crate::cli::Error;
use crate::cli::gate::Gate;
use crate::engine::Job;
use crate::journal::excerpt;
use crate::journal::json::stringify;
use std::path::{Path, PathBuf};

/// The newest run in `out`. Two can begin in one second, which their names do not tell apart.
pub fn latest(out: &Path) -> Result<PathBuf, Error> {
    let entries = std::fs::read_dir(out).into_iter().flatten().flatten();
    let began = |entry: std::fs::DirEntry| {
        let marker = entry.path().join(crate::git::RUN_MARKER.0);
        let second = entry.file_name().to_str()?.split_once("Z-")?.0.to_owned();
        Some((
            second,
            marker.metadata().and_then(|file| file.modified()).ok(),
            entry.path(),
        ))
    };
    let none = || {
        Error::Usage(format!(
            "there is no run in {} whose lanes could be run again",
            out.display()
        ))
    };
    entries
        .filter_map(began)
        .max()
        .map(|(.., dir)| dir)
        .ok_or_else(none)
}

/// The option that the failed lane had and the job lacks. A pass without it would not make up for the failure.
fn difference(job: &Job, has_witnesses: bool, Facts { begin, .. }: &Facts) -> Option<String> {
    let mut vars = job.vars.clone();
    job.redactor().map(&mut vars);
    // The suite may have been mended since, and have other vars.
    let other = begin
        .vars
        .iter()
        .find(|(key, value)| vars.get(*key).is_some_and(|own| own != *value));
    match other {
        Some((key, value)) => Some(format!("--set {key}={}", excerpt(&stringify(value), 200))),
        None => (begin.witnesses && !has_witnesses).then(|| "--witnesses".to_owned()),
    }
}

/// Keeps the jobs whose lanes did not pass in the runs below `from`. Each such lane must be among them.
pub fn narrow(jobs: &mut Vec<Job>, from: &Path, has_witnesses: bool) -> Result<(), Error> {
    let bundles = Gate::default()
        .open(&[from.to_owned()])?
        .with_lanes()?
        .bundles;
    if let Some(problem) = bundles.problems.first() {
        return Err(Error::Usage(format!(
            "cannot tell which lanes failed: {problem}"
        )));
    }
    // One that never began has no name, and is run again with those that have no folder.
    let is_due = |lane: &&Lane| match lane.status {
        Status::Passed | Status::Skipped => false,
        Status::Interrupted => lane.facts.is_some(),
        _ => true,
    };
    let due: Vec<&Lane> = bundles.lanes.iter().filter(is_due).collect();
    let title = |job: &Job| job.redactor().text(&job.title()).into_owned();
    for lane in &due {
        let (name, from) = (lane.title(), from.display());
        let Some(job) = jobs.iter().find(|job| title(job) == name) else {
            return Err(Error::Usage(format!(
                "{name} did not pass in {from}, and is not among these lanes; give the suites and options of that run"
            )));
        };
        if let Some(option) = lane
            .facts
            .as_ref()
            .and_then(|facts| difference(job, has_witnesses, facts))
        {
            return Err(Error::Usage(format!(
                "{name} ran with {option} in {from}; give that again"
            )));
        }
    }
    // A run that was killed has no summary, and no folder for the lanes that it never began.
    let is_listed = |lane: &Lane| {
        bundles
            .runs
            .iter()
            .any(|(run, _)| lane.files.parent() == Some(&run.real))
    };
    let was_killed = !bundles.lanes.iter().all(is_listed);
    jobs.retain(|job| {
        let own = title(job);
        due.iter().any(|lane| lane.title() == own)
            || was_killed && bundles.lanes.iter().all(|lane| lane.title() != own)
    });
    Ok(())
}
