//! `proofmark store excuse`.

use super::remote::Remote;
use crate::bundle::sign::Signer;
use crate::cli::gate::{FETCH_HINT, Gate};
use crate::cli::select::{matches, unmatched};
use crate::cli::{Error, Exit};
use crate::evidence::Exception;
use crate::journal::FORMAT;
use crate::report::text;
use proofmark_gate::excuses::Passes;
use proofmark_gate::store;
use std::path::PathBuf;
use std::time::SystemTime;

const EXAMPLES: &str = "\
Examples:
  proofmark store excuse reload/2025-06-18 --commit v1.2.0 --sign release-key \\
    --reason 'The runner lost its disk; 20 repeats pass'";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The flaky lane, as LANE or SUITE/LANE; a glob names several
    #[arg(value_name = "LANE")]
    lane: String,
    /// The commit on which it both failed and passed
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    commit: String,
    /// Why the failure need not hold a release back; every report shows it
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Sign with this SSH private key, which the policy's `exceptions` must list
    #[arg(long, value_name = "KEY")]
    sign: PathBuf,
    #[command(flatten)]
    remote: Remote,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.reason.trim().is_empty() {
        return Err(Error::Usage(
            "--reason is empty; say why the failure may stand".to_owned(),
        ));
    }
    let signer = Signer::load(&args.sign).map_err(|error| Error::Usage(error.to_string()))?;
    let lanes = &Gate::stored_with_same_tree(&args.commit)?.lanes;
    if lanes.is_empty() {
        let lack = format!("the store has no run for {}; {FETCH_HINT}", args.commit);
        return Err(Error::Failed(lack));
    }
    let all = || {
        lanes
            .iter()
            .filter_map(|lane| Some((lane, lane.facts.as_ref()?)))
    };
    let named: Vec<_> = all()
        .filter(|(_, facts)| matches(&args.lane, &facts.begin.suite.name, &facts.begin.lane))
        .collect();
    if named.is_empty() {
        let titles = Vec::from_iter(all().map(|(lane, _)| lane.title()));
        return Err(unmatched(
            "the lane",
            &args.lane,
            titles.iter().map(String::as_str),
        ));
    }
    let (mut entries, mut excused, passes) = (Vec::new(), Vec::new(), Passes::among(lanes));
    for (lane, facts) in named
        .into_iter()
        .filter(|(lane, _)| lane.is_failure_of_its_commit())
    {
        let Some((journal, commit)) = facts
            .failed_journal
            .as_ref()
            .zip(facts.begin.commit.as_ref())
        else {
            continue;
        };
        let (title, begin) = (lane.title(), &facts.begin);
        if !passes.repeat_exactly(facts) {
            return Err(Error::Failed(format!(
                "{title} failed on {} {} and never passed there with the same suite, vars and witnesses, so it is not flaky; run it again and push that run first",
                begin.platform.os, begin.platform.arch
            )));
        }
        let exception = Exception {
            format: FORMAT,
            excuses: journal.clone(),
            reason: args.reason.trim().to_owned(),
            made: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            suite: begin.suite.name.clone(),
            lane: begin.lane.clone(),
            run: begin.run.clone(),
            commit: commit.sha.clone(),
        };
        let unable = |cause: &dyn std::fmt::Display| {
            Error::CouldNotRun(format!("cannot store the exception: {cause}"))
        };
        let files =
            proofmark_gate::exception::sign(&exception, &signer).map_err(|cause| unable(&cause))?;
        entries.push(store::exception(&files, facts).map_err(|cause| unable(&cause))?);
        let failure = lane.reason.as_deref().unwrap_or_default();
        excused.push(format!(
            "excusing {title} in the run {}: {failure}",
            begin.run
        ));
    }
    if entries.is_empty() {
        return Err(Error::Failed(format!(
            "{} has no stored failure on {}",
            args.lane, args.commit
        )));
    }
    text::out(&text::inert(&excused.join("\n")));
    args.remote.push(entries).map(Exit::of)
}
