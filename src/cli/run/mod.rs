//! `proofmark run`.

mod progress;
mod rerun;
mod rounds;
mod snapshots;

use super::gate::DEFAULT_OUT;
use super::select::{Selection, matches, unmatched};
use super::{Error, Exit};
use crate::bundle::sign::Signer;
use crate::drivers::host::random_hex;
use crate::drivers::platform;
use crate::engine::{self, FinishedLane, Interrupt, Job, Keep, Run};
use crate::evidence::{self, LaneSummary, Origin, Stop, Summary};
use crate::git;
use crate::journal::LaneStatus;
use crate::journal::{FORMAT, Fault, PlanOptions, Route, Shard};
use crate::report::{github, junit, sheets, text};
use progress::Terminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  proofmark run reload --set agent=agent.jar --set mcp=mcp.jar
  proofmark run build-safety --require maven --witnesses
  proofmark run --repeat 20 --fail-fast --timeout 30m
  proofmark run checks.yaml --only 'round-*' --keep";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Where each run makes its folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Lanes that must run, even if the suite would skip them
    #[arg(long, value_name = "GLOB")]
    require: Vec<String>,
    /// Exit 0 even if every lane was skipped
    #[arg(long)]
    allow_empty: bool,
    /// Run only these scenarios or findings, and write no evidence
    #[arg(long, value_name = "GLOB", conflicts_with = "witnesses")]
    only: Vec<String>,
    /// Take just these moves, in place of the tour or walk of the scenario in --only
    #[arg(long, value_name = "MOVE,MOVE", requires = "only")]
    route: Option<String>,
    /// Write each step's snapshot in place of checking it, and write no evidence
    #[arg(long, conflicts_with_all = ["witnesses", "sign"])]
    update_snapshots: bool,
    /// Also run each witness, which must be caught
    #[arg(long)]
    witnesses: bool,
    /// How many lanes and witnesses run at once; by default one for each core
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run the I-th of N parts of the lanes, split the same way on every machine
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Run each lane N times, one round after the other, to find a flake
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        conflicts_with = "update_snapshots"
    )]
    repeat: NonZeroUsize,
    /// Stop the other lanes as soon as one fails or cannot run
    #[arg(long)]
    fail_fast: bool,
    /// Stop the run after so long, as in 90s or 20m; lanes that have not ended get no evidence
    #[arg(long, value_name = "TIME", value_parser = limit)]
    timeout: Option<Duration>,
    /// Run only the lanes that failed, could not run or were interrupted in the latest run in --out
    #[arg(long, conflicts_with = "shard")]
    rerun_failed: bool,
    /// With --rerun-failed: look at all runs in this folder, zip or tar.gz file
    #[arg(long, value_name = "PATH", requires = "rerun_failed")]
    from: Option<PathBuf>,
    /// Keep the work folder of a lane that passes too
    #[arg(long)]
    keep: bool,
    /// Print each request and reply to standard error as it happens, redacted
    #[arg(long)]
    trace: bool,
    /// Sign the evidence with this SSH private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Print summary.json, and the progress to standard error
    #[arg(long)]
    json: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("write it like 2/3, with I from 1 to N")]
struct BadShard;

fn shard(text: &str) -> Result<Shard, BadShard> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let shard = numbers
        .map(|(index, count)| Shard { index, count })
        .filter(|shard| (1..=shard.count).contains(&shard.index));
    shard.ok_or(BadShard)
}

#[derive(Debug, thiserror::Error)]
#[error("write a time above zero with its unit, like 90s or 20m")]
struct BadLimit;

fn limit(text: &str) -> Result<Duration, BadLimit> {
    let limit = humantime::parse_duration(text).ok();
    limit.filter(|limit| !limit.is_zero()).ok_or(BadLimit)
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let unable = |error: std::io::Error| Error::CouldNotRun(error.to_string());
    let interrupt = Interrupt::with_limit(super::clean_up, args.timeout.unwrap_or(Duration::MAX))
        .map_err(unable)?;
    // Both start programs, so they go on while the suites are planned; the scope waits for them.
    let (commit, platform, jobs) = std::thread::scope(|scope| {
        let facts = (scope.spawn(git::checkout), scope.spawn(platform::platform));
        let jobs = choose(&args);
        (facts.0.join(), facts.1.join(), jobs)
    });
    let jobs = jobs?;
    let lost = |_| Error::CouldNotRun("cannot describe this machine".to_owned());
    let (commit, platform) = (commit.map_err(lost)?, platform.map_err(lost)?);
    let (commit, tree, unclean) = match commit {
        Ok(git::Checkout {
            commit,
            tree,
            changed,
        }) => (
            Some(commit),
            Some(tree),
            changed.map(|path| format!("{path} is changed or untracked")),
        ),
        Err(cause) => (None, None, Some(cause.to_string())),
    };
    let signer = args
        .sign
        .as_deref()
        .map(Signer::load)
        .transpose()
        .map_err(|error| Error::Usage(error.to_string()))?;

    let (id, dir) = make_folder(&args.out)?;

    let terminal = Terminal::new(args.json, args.trace);
    for note in engine::disagreements(jobs.iter().map(|job| &*job.plan)) {
        terminal.note(&note);
    }
    let run = Run {
        id,
        dir,
        only: args.only.clone(),
        fails_fast: args.fail_fast,
        tree,
        witnesses: args.witnesses,
        keep: if args.keep {
            Keep::Always
        } else {
            Keep::OfFailures
        },
        shard: args.shard,
        commit,
        platform,
        ci: platform::ci(),
        signer,
        interrupt,
        trace: args.trace.then_some(text::err),
        listener: &|job, update| terminal.update(job, update),
    };
    let threads = args
        .jobs
        .map_or_else(crate::threads::cores, NonZeroUsize::get);
    let outcomes = rounds::run(&run, &jobs, threads, args.repeat, &terminal).map_err(unable)?;

    for file in snapshots::write(&jobs, &outcomes)? {
        terminal.note(&format!("wrote the snapshot {}", file.display()));
    }
    let summary = summarise(&run, &outcomes);
    let path = run.dir.join(evidence::SUMMARY);
    crate::bundle::write_json(&path, &summary)?;
    publish(&run.dir, &outcomes, args.json)?;
    let mut sealed = outcomes.iter().filter(|lane| lane.has_evidence);
    let drift = |lane: &FinishedLane| lane.drift.as_ref().map(ToString::to_string);
    if let Some(cause) = sealed.find_map(|lane| unclean.clone().or_else(|| drift(lane))) {
        terminal.no_clean_commit(&cause);
    }
    let has_failure = (summary.lanes.iter()).any(|lane| lane.status == LaneStatus::Failed);
    if let Some(cause) = unclean.filter(|_| has_failure && run.commit.is_some()) {
        terminal.note(&format!(
            "{cause}, so this failure will not count against the commit"
        ));
    }
    terminal.summary(&summary, &path);
    // The process is about to end, and freeing a large plan takes longer than sealing its lane.
    std::mem::forget(jobs);
    if args.json {
        text::json(&summary);
    }
    match summary.status {
        LaneStatus::Passed => Ok(Exit::Passed),
        LaneStatus::Failed if run.interrupt.cause() == Some(Stop::Signal) => Ok(Exit::Interrupted),
        LaneStatus::Failed => Ok(Exit::Failed),
        LaneStatus::Error => Ok(Exit::CouldNotRun),
        LaneStatus::Interrupted if summary.stopped == Some(Stop::Timeout) => Ok(Exit::CouldNotRun),
        LaneStatus::Interrupted => Ok(Exit::Interrupted),
        LaneStatus::Skipped if args.allow_empty => Ok(Exit::Passed),
        LaneStatus::Skipped => Err(Error::CouldNotRun(
            "no lane ran, which is not a pass (--allow-empty accepts it)".to_owned(),
        )),
    }
}

/// Tells CI systems of the run.
fn publish(dir: &Path, outcomes: &[FinishedLane], is_stdout_taken: bool) -> Result<(), Fault> {
    let lanes: Vec<_> = outcomes.iter().map(|outcome| &outcome.evaluation).collect();
    github::summarise(&sheets::run(&lanes));
    github::annotations(&lanes)
        .iter()
        .for_each(|command| text::command(command, is_stdout_taken));
    let path = dir.join(junit::NAME);
    let written =
        junit::render(&junit::of_one_run(&lanes), None).and_then(|xml| std::fs::write(&path, xml));
    written.map_err(|error| Fault::io("write", &path, error))
}

fn choose(args: &Args) -> Result<Vec<Job>, Error> {
    let route = args.route.as_ref().zip(args.only.last());
    let route = route.map(|(moves, scenario)| Route {
        scenario: scenario.clone(),
        moves: moves.clone(),
    });
    let mut jobs = Selection {
        options: PlanOptions {
            route,
            updates_snapshots: args.update_snapshots,
        },
        skips_witnesses: !args.witnesses,
        ..args.selection.clone()
    }
    .jobs(std::env::consts::OS)?;
    let is_routed = |job: &Job| {
        job.plan
            .covered
            .iter()
            .any(|covered| Some(&covered.scenario) == args.only.last())
    };
    if args.route.is_some() && !jobs.iter().any(is_routed) {
        return Err(Error::Usage(
            "--route needs --only with the name of a scenario that has a tour or a walk".to_owned(),
        ));
    }
    for glob in &args.require {
        let required = jobs
            .iter_mut()
            .filter(|job| matches(glob, &job.suite.name, &job.lane.name));
        if required.map(|job| job.required = true).count() == 0 {
            return Err(unmatched(
                "--require",
                glob,
                jobs.iter().map(|job| job.lane.name.as_str()),
            ));
        }
    }
    let has = |job: &Job, glob: &String| {
        job.plan
            .scenarios()
            .any(|scenario| job.plan.selects(scenario, glob))
    };
    if let Some(glob) = args
        .only
        .iter()
        .find(|glob| !jobs.iter().any(|job| has(job, glob)))
    {
        let findings = Vec::from_iter(jobs.iter().flat_map(|job| job.plan.findings_like(glob)));
        return Err(unmatched(
            "--only",
            glob,
            jobs.iter()
                .flat_map(|job| job.plan.scenarios())
                .map(|scenario| scenario.name.as_str())
                .chain(findings.iter().map(String::as_str)),
        ));
    }
    jobs.retain(|job| args.only.is_empty() || args.only.iter().any(|glob| has(job, glob)));
    if let Some((job, lack)) = jobs.iter().find_map(|job| Some((job, job.plan.lack()?))) {
        let message = format!("{} {lack}", job.suite.name);
        return Err(Error::Usage(job.redactor().text(&message).into_owned()));
    }
    if args.rerun_failed {
        let from = args
            .from
            .clone()
            .map_or_else(|| rerun::latest(&args.out), Ok)?;
        rerun::narrow(&mut jobs, &from, args.witnesses)?;
        if jobs.is_empty() && !args.allow_empty {
            return Err(Error::CouldNotRun(format!(
                "no lane failed in {}, so none ran, which is not a pass (--allow-empty accepts it)",
                from.display()
            )));
        }
    }
    if let Some(Shard { index, count }) = args.shard {
        jobs.sort_by_key(Job::title);
        // A lane whose trials are split runs in every shard.
        let mut turns = (1..=count).cycle();
        jobs.retain(|job| {
            job.plan.steps.iter().any(|step| step.splits()) || turns.next() == Some(index)
        });
    }
    Ok(jobs)
}

/// A new folder, named so that runs sort by time.
fn make_folder(out: &Path) -> Result<(String, PathBuf), Error> {
    let time = humantime::format_rfc3339_seconds(std::time::SystemTime::now())
        .to_string()
        .replace([':', '-'], "");
    let id = format!("{time}-{}", random_hex(4)?);
    let make = || {
        std::fs::create_dir_all(out)?;
        let dir = std::path::absolute(out)?.join(&id);
        std::fs::create_dir(&dir)?;
        std::fs::write(dir.join(git::RUN_MARKER.0), git::RUN_MARKER.1).map(|()| dir)
    };
    let dir = make().map_err(|error| Fault::io("write to", out, error))?;
    Ok((id, dir))
}

fn summarise(run: &Run<'_>, outcomes: &[FinishedLane]) -> Summary {
    use LaneStatus::{Error, Failed, Interrupted, Passed};
    let lane = |outcome: &FinishedLane| LaneSummary {
        suite: outcome.evaluation.suite.clone(),
        lane: outcome.evaluation.lane.clone(),
        status: outcome.evaluation.status,
        reason: outcome.evaluation.reason.clone(),
        dir: outcome.folder.clone(),
        evidence: outcome.has_evidence,
    };
    let lanes: Vec<_> = outcomes.iter().map(lane).collect();
    let stopped = run.interrupt.cause();
    // If the run stopped itself, the failure that caused it outranks the lanes that it interrupted.
    let gravest_first = match stopped {
        Some(Stop::FailFast | Stop::Timeout) => [Failed, Error, Interrupted, Passed],
        Some(Stop::Signal) | None => [Interrupted, Failed, Error, Passed],
    };
    let status = gravest_first
        .into_iter()
        .find(|status| lanes.iter().any(|lane| lane.status == *status));
    Summary {
        format: FORMAT,
        run: run.id.clone(),
        status: status.unwrap_or(LaneStatus::Skipped),
        shard: run.shard,
        origin: lanes.is_empty().then(|| Origin {
            commit: run.commit.clone(),
            tree: run.tree.clone(),
            platform: run.platform.clone(),
        }),
        stopped: stopped.filter(|_| lanes.iter().any(|lane| lane.status == Interrupted)),
        lanes,
    }
}
