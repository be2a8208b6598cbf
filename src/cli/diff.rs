//! `proofmark diff`.

use super::gate;
use super::output::Shown;
use super::{Error, Exit};
use crate::report::diff::Diff;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark diff last-release/ proofmark-runs/
  proofmark diff last-release/ proofmark-runs/ --format markdown --exit-code";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The earlier run or lane; of several runs, each lane's latest
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The later one
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Exit with 1 if anything changed
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    shown: Shown,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let read = |path: PathBuf| {
        let paths = [path];
        gate::Gate::default().open(&paths)?.with_lanes(&paths)
    };
    let diff = Diff::of(
        &read(args.before)?.bundles.lanes,
        &read(args.after)?.bundles.lanes,
    );
    args.shown.print(&diff.sheet(), &diff);
    Ok(Exit::of(
        !args.exit_code || diff.changes.is_empty() && diff.surface.is_empty(),
    ))
}
