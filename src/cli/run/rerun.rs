//! `run --rerun-failed`.

use crate::cli::Error;
use crate::cli::gate::Gate;
use crate::engine::Job;
use crate::evidence::lane::{Lane, Status};
use std::path::{Path, PathBuf};

/// The newest run in `out`. Two can begin in one second, which their names do not tell apart.
fn latest(out: &Path) -> Result<PathBuf, Error> {
    let entries = std::fs::read_dir(out).into_iter().flatten().flatten();
    let began = |entry: std::fs::DirEntry| {
        let marker = entry.path().join(crate::drivers::git::RUN_MARKER.0);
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

/// Keeps the jobs whose lanes did not pass. Each such lane must be among them, with the vars that it had.
pub fn narrow(
    jobs: &mut Vec<Job>,
    out: &Path,
    from: Option<&Path>,
    may_be_empty: bool,
) -> Result<(), Error> {
    let from = from.map_or_else(|| latest(out), |path| Ok(path.to_owned()))?;
    let bundles = Gate::default()
        .open(std::slice::from_ref(&from))?
        .with_lanes()?
        .bundles;
    let is_due = |lane: &&Lane| !matches!(lane.status, Status::Passed | Status::Skipped);
    let due: Vec<&Lane> = bundles.lanes.iter().filter(is_due).collect();
    let from = from.display();
    if due.is_empty() && !may_be_empty {
        return Err(Error::CouldNotRun(format!(
            "no lane failed in {from}, so none ran, which is not a pass (--allow-empty accepts it)"
        )));
    }
    let title = |job: &Job| job.redactor().text(&job.title()).into_owned();
    for lane in &due {
        let name = lane.title();
        let Some(job) = jobs.iter().find(|job| title(job) == name) else {
            return Err(Error::Usage(format!(
                "{name} did not pass in {from}, and is not among these lanes; give the suites and options of that run"
            )));
        };
        // Without its `--set`, a lane could pass on another subject.
        let mut set = lane
            .facts
            .iter()
            .flat_map(|facts| &facts.planned.changed_vars);
        let defaults = job.suite.vars();
        let is_unset = |key: &&String| {
            defaults
                .get(*key)
                .is_some_and(|own| job.vars.get(*key) == Some(own))
        };
        if let Some(key) = set.find(is_unset) {
            return Err(Error::Usage(format!(
                "{name} ran with --set {key}=... in {from}; give it again"
            )));
        }
    }
    jobs.retain(|job| due.iter().any(|lane| lane.title() == title(job)));
    Ok(())
}
