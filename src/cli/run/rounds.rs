//! `run --repeat`. Rounds never overlap, since a lane was not written to run beside itself.

use super::progress::Terminal;
use crate::engine::{self, FinishedLane, Job, Run};
use crate::evidence::Stop;
use crate::journal::LaneStatus;
use crate::report::text::tally;
use std::io;
use std::num::NonZeroUsize;

/// Gives each round's lanes in turn.
pub fn run(
    run: &Run<'_>,
    jobs: &[Job],
    threads: usize,
    rounds: NonZeroUsize,
    terminal: &Terminal,
) -> io::Result<Vec<FinishedLane>> {
    let mut outcomes = engine::run_all(run, jobs, threads)?;
    for round in (2..=rounds.get()).filter(|_| !jobs.is_empty()) {
        // A stop between two rounds must still leave a lane that did not pass, or 3 of 20 would be a pass.
        let did_not_pass = |lane: &FinishedLane| {
            !matches!(
                lane.evaluation.status,
                LaneStatus::Passed | LaneStatus::Skipped
            )
        };
        if run.interrupt.is_set() && outcomes.iter().any(did_not_pass) {
            break;
        }
        terminal.note(&format!("round {round} of {rounds}"));
        // No lane's own folder has a `~`.
        let again = |job: &Job| Job {
            folder: format!("{}~{round}", job.folder),
            ..job.clone()
        };
        outcomes.extend(engine::run_all(
            run,
            &Vec::from_iter(jobs.iter().map(again)),
            threads,
        )?);
    }
    for (index, job) in jobs
        .iter()
        .enumerate()
        .filter(|_| outcomes.len() > jobs.len())
    {
        let own = outcomes.iter().skip(index).step_by(jobs.len());
        let statuses = Vec::from_iter(own.map(|lane| lane.evaluation.status));
        let is_flaky = [LaneStatus::Passed, LaneStatus::Failed]
            .iter()
            .all(|status| statuses.contains(status));
        let counts = tally(statuses.iter().map(|status| status.name()));
        let title = job.redactor().text(&job.title()).into_owned();
        terminal.note(&format!(
            "{title}: {counts}{}",
            if is_flaky { "; it is flaky" } else { "" }
        ));
    }
    let was_cut = outcomes
        .iter()
        .any(|lane| lane.evaluation.status == LaneStatus::Interrupted);
    match run.interrupt.cause().filter(|_| was_cut) {
        Some(Stop::Timeout) => {
            terminal.note("the run timed out: --timeout stopped the lanes that had not ended")
        }
        Some(Stop::FailFast) => terminal.note("--fail-fast stopped the lanes that had not ended"),
        Some(Stop::Signal) | None => {}
    }
    Ok(outcomes)
}
