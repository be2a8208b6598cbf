//! `proofmark audit`.

use super::gate::Gate;
use super::{Error, Exit};
use crate::report::{github, sheets, text};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark audit proofmark-runs
  proofmark audit artifacts --commit v1.2.0 --policy release-policy.yaml --subject dist/agent.jar
  proofmark audit --stored --commit v1.2.0 --policy release-policy.yaml
  proofmark audit artifacts --signers allowed_signers --json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders, zip or tar.gz files that hold runs or lanes, at any depth
    #[arg(value_name = "PATH", required_unless_present = "stored")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let audit = args.gate.open(&args.paths)?.audit()?;
    let sheet = sheets::audit(&audit);
    match args.json {
        true => text::json(&audit),
        false => text::out(&sheet.text()),
    }
    github::summarise(&sheet);
    Ok(Exit::of(audit.passed))
}
