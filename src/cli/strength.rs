//! `proofmark strength`.

use super::gate::{DEFAULT_OUT, Gate};
use super::output::Shown;
use super::{Error, Exit};
use crate::bundle::lane::{Lane, Status};
use crate::bundle::score::Least;
use crate::bundle::strength::Strength;
use crate::report::strength::Report;
use std::collections::BTreeMap;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark strength
  proofmark strength proofmark-runs --min 80% --json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders that hold runs or lanes; of several runs, each lane's latest
    #[arg(value_name = "PATH", default_value = DEFAULT_OUT)]
    paths: Vec<PathBuf>,
    /// Exit with 1 if a lane's score is lower, as in 80% or 0.8
    #[arg(long, value_name = "SCORE")]
    min: Option<Least>,
    #[command(flatten)]
    shown: Shown,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let bundles = Gate::default().open(&args.paths)?.with_lanes()?.bundles;
    let mut lanes = Vec::from_iter(&bundles.lanes);
    lanes.sort_by_key(|lane| lane.facts.as_ref().map(|facts| &facts.begin.started));
    let key = |lane: &Lane| {
        (
            lane.title(),
            lane.facts
                .as_ref()
                .map(|facts| facts.begin.platform.os.clone()),
        )
    };
    let latest = BTreeMap::from_iter(lanes.into_iter().map(|lane| (key(lane), lane)));
    let mut measured = Vec::new();
    for lane in latest.into_values() {
        let unsound = |reason: &str| Error::Failed(format!("{}: {reason}", lane.dir.display()));
        let facts = lane
            .facts
            .as_ref()
            .filter(|_| lane.status != Status::Invalid);
        let facts = facts.ok_or_else(|| unsound(lane.reason.as_deref().unwrap_or_default()))?;
        if facts.evaluation.status != crate::journal::LaneStatus::Skipped {
            let strength = Strength::of(lane, facts).map_err(|flaw| unsound(&flaw.to_string()))?;
            measured.push((strength, lane.status == Status::Passed));
        }
    }
    let report = Report::of(measured, args.min);
    args.shown.print(&report.sheet(), &report);
    Ok(Exit::of(report.problems.is_empty()))
}
