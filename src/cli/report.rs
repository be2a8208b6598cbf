//! `proofmark report`.

use super::gate::{Gated, Range};
use super::{Error, Exit, output};
use crate::bundle::lane::Lane;
use crate::git::DEFAULT_PAGE;
use crate::report::html::Page;
use crate::report::sheet::Sheet;
use crate::report::{junit, sheets, text};
use proofmark_gate::audit::Audit;
use proofmark_gate::bundles::Bundles;
use proofmark_gate::matrix::Matrix;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  proofmark report proofmark-runs
  proofmark report artifacts --policy release-policy.yaml --commit HEAD --out matrix.html
  proofmark report --stored --last 50
  proofmark report artifacts --format junit --out junit.xml";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Html,
    Markdown,
    Junit,
    Json,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("commit", |arg| arg.help("Show the matrix of this commit or git range")))]
pub struct Args {
    /// Folders, zip or tar.gz files that hold runs or lanes [default: proofmark-runs, unless --stored]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Range,
    /// What to write
    #[arg(long, value_enum, default_value = "html")]
    format: Format,
    /// The same as --format json: all that the page shows
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// The file to write, or - for standard output [default: proofmark-report.html for HTML, else -]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// One run is shown as an audit sees it; several runs, a policy or a commit call for the matrix.
enum Verdict {
    Audit(Audit),
    Matrix(Matrix),
}

impl Verdict {
    fn of(gated: &mut Gated) -> Result<Self, Error> {
        let facts = gated
            .bundles
            .lanes
            .iter()
            .filter_map(|lane| lane.facts.as_ref());
        let runs: HashSet<&String> = facts.map(|facts| &facts.begin.run).collect();
        match runs.len() > 1 || gated.policy.is_some() || !gated.commits.is_empty() {
            true => Ok(Self::Matrix(gated.matrix())),
            false => gated.audit().map(Self::Audit),
        }
    }

    fn page(&self, bundles: &Bundles) -> Page {
        match self {
            Self::Audit(audit) => Page::of_audit(bundles, audit),
            Self::Matrix(matrix) => Page::of_matrix(bundles, matrix),
        }
    }

    fn sheet(&self) -> Sheet {
        match self {
            Self::Audit(audit) => sheets::audit(audit),
            Self::Matrix(matrix) => sheets::matrix(matrix),
        }
    }

    fn refusal(&self) -> Option<Sheet> {
        let passed = match self {
            Self::Audit(audit) => audit.passed,
            Self::Matrix(matrix) => matrix.met,
        };
        (!passed).then(|| self.sheet())
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut gated = args.gate.open(&args.paths)?.with_lanes()?;
    let format = if args.json { Format::Json } else { args.format };
    let verdict = Verdict::of(&mut gated)?;
    let evaluations: Vec<_> = gated
        .bundles
        .lanes
        .iter()
        .map(Lane::as_evaluation)
        .collect();
    let lanes: Vec<_> = evaluations.iter().collect();
    let unable = |error: &dyn std::fmt::Display| {
        Error::CouldNotRun(format!("cannot make the report: {error}"))
    };
    let document = match format {
        Format::Html => verdict
            .page(&gated.bundles)
            .render()
            .map_err(|error| unable(&error))?,
        Format::Json => output::pretty(&verdict.page(&gated.bundles)),
        Format::Markdown => [verdict.sheet(), sheets::run(&lanes)]
            .map(|sheet| sheet.markdown())
            .join("\n"),
        Format::Junit => junit::render(
            &junit::merged(&gated.bundles.lanes, &evaluations),
            verdict.refusal().as_ref(),
        )
        .map_err(|error| unable(&error))?,
    };
    // Nobody named what such a link leads to, and a checkout can bring one.
    if args.out.is_none() && format == Format::Html && Path::new(DEFAULT_PAGE).is_symlink() {
        return Err(Error::Usage(format!(
            "{DEFAULT_PAGE} is a link; remove it, or name a file with --out"
        )));
    }
    let out = args
        .out
        .or_else(|| (format == Format::Html).then(|| DEFAULT_PAGE.into()));
    // A page that was made while an interrupt removed the lanes' files lacks some of them.
    crate::temp_folder::stop_if_abandoned();
    output::write(out.as_deref(), document.as_bytes())?;
    if let Some(out) = out.filter(|out| out != Path::new("-")) {
        text::out(&text::inert(&format!("wrote {}", out.display())));
    }
    Ok(Exit::Passed)
}
