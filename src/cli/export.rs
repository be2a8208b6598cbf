//! `proofmark export`.

use super::gate::Gate;
use super::{Error, Exit, output};
use crate::report::{in_toto, sheets, text};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark export --format in-toto artifacts --commit HEAD --out release.intoto.jsonl
  proofmark export --format in-toto --predicate artifacts/RUN/reload-2025-06-18 --out predicate.json";

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Statement v1 with the test-result predicate, one line of JSON for each lane
    InToto,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders, zip or tar.gz files, which must pass the audit [default: proofmark-runs, unless --stored]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    /// What to write
    #[arg(long, value_enum, default_value = "in-toto")]
    format: Format,
    /// Write only the predicate, for a tool that makes the statement itself
    #[arg(long)]
    predicate: bool,
    /// The file to write; by default standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut gated = args.gate.open(&args.paths)?;
    let audit = gated.audit()?;
    if !audit.passed {
        text::err(&sheets::audit(&audit).text());
        return Err(Error::Failed(
            "only evidence that passes the audit is exported".to_owned(),
        ));
    }
    let mut lines = String::new();
    for (lane, facts) in gated
        .bundles
        .lanes
        .iter()
        .filter_map(|lane| Some((lane, lane.accepted()?)))
    {
        let statement = match args.format {
            Format::InToto => in_toto::statement(facts, &gated.bundles.lanes),
        };
        let nothing = || {
            Error::Failed(format!(
                "{} has neither a subject nor a clean commit to attest",
                lane.title()
            ))
        };
        let statement = statement.ok_or_else(nothing)?;
        lines += &format!(
            "{}\n",
            if args.predicate {
                &statement["predicate"]
            } else {
                &statement
            }
        );
    }
    let lines = text::inert_json(&lines);
    output::write(args.out.as_deref(), lines.as_bytes()).map(|()| Exit::Passed)
}
