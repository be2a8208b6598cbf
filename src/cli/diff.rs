//! `proofmark diff`.

use super::gate::Gate;
use super::output::Shown;
use super::{Error, Exit, revisions};
use crate::report::diff::Diff;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark diff last-release/ proofmark-runs/
  proofmark diff --stored v1.1.0 HEAD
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
    /// A and B may be commits, whose runs `proofmark store` keeps
    #[arg(long)]
    stored: bool,
    /// Exit with 1 if anything changed
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    shown: Shown,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let read = |side: PathBuf| {
        // With --stored, a side is a commit if git knows one of that name, and else a path.
        let is_commit = |name: &&str| !side.exists() || revisions::commits(name).is_ok();
        let commit = side.to_str().filter(|_| args.stored).filter(is_commit);
        let gate = Gate {
            commit: commit.map(str::to_owned),
            stored: commit.is_some(),
            ..Gate::default()
        };
        let paths = Vec::from_iter(commit.is_none().then_some(side));
        gate.open(&paths)?.with_lanes().map(|gated| gated.bundles)
    };
    let diff = Diff::of(&read(args.before)?, &read(args.after)?);
    args.shown.print(&diff.sheet(), &diff);
    Ok(Exit::of(
        !args.exit_code || diff.changes.is_empty() && diff.surface.is_empty(),
    ))
}
