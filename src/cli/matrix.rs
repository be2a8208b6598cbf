//! `proofmark matrix`.

use super::gate::Range;
use super::output::Shown;
use super::{Error, Exit};
use crate::report::{github, sheets};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark matrix artifacts --policy release-policy.yaml --commit HEAD
  proofmark matrix artifacts --policy release-policy.yaml --commit v1.1.0..HEAD --format markdown
  proofmark matrix --stored --last 50";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("commit", |arg| {
    arg.help("A commit or a git range such as v1.0..HEAD; by default the commit of the newest run")
}))]
pub struct Args {
    /// Folders, zip or tar.gz files that hold runs or lanes [default: proofmark-runs, unless --stored]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Range,
    #[command(flatten)]
    shown: Shown,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let matrix = args.gate.open(&args.paths)?.matrix();
    let sheet = sheets::matrix(&matrix);
    args.shown.print(&sheet, &matrix);
    github::summarise(&sheet);
    Ok(Exit::of(matrix.met))
}
