//! `proofmark doctor`.

use super::select::DEFAULT_SUITE;
use super::{Error, Exit};
use crate::drivers::{platform, toolchain};
use crate::engine::{Job, find_tools};
use crate::report::text;
use crate::suite::probe::Probe;
use crate::suite::source::built_in_names;
use crate::suite::{self, Suite};
use serde_json::json;
use std::path::Path;

const TOOLS: [&str; 6] = ["java", "javac", "maven", "gradle", "node", "git"];

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  proofmark doctor\n  proofmark doctor checks.yaml --json")]
pub struct Args {
    /// Suite files or built-in names; by default ./proofmark.yaml, if it exists, and all built-in suites
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

fn suites(named: &[String]) -> Result<Vec<Suite>, suite::Error> {
    if !named.is_empty() {
        return named.iter().map(|name| Suite::open(name)).collect();
    }
    let own = Path::new(DEFAULT_SUITE)
        .exists()
        .then(|| Suite::open(DEFAULT_SUITE));
    (built_in_names().iter().map(|name| Suite::built_in(name)))
        .chain(own)
        .collect()
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let (platform, probe, os) = (platform::platform(), Probe::default(), std::env::consts::OS);
    let mut tool_rows = Vec::new();
    let mut tools = serde_json::Map::new();
    for name in TOOLS {
        let (row, found) = match toolchain::find(name, &probe) {
            Ok(tool) => (
                [tool.version.clone(), tool.path.clone()],
                json!({ "version": tool.version, "path": tool.path }),
            ),
            Err(cause) => (
                [
                    "missing".to_owned(),
                    format!("{cause}: {}", toolchain::hint(name, &probe)),
                ],
                json!({ "missing": cause.to_string() }),
            ),
        };
        tool_rows.push([name.to_owned()].into_iter().chain(row).collect());
        tools.insert(name.to_owned(), found);
    }
    let (mut sections, mut lanes) = (Vec::new(), Vec::new());
    for suite in suites(&args.suites)? {
        let suite = std::sync::Arc::new(suite);
        let name = &suite.name;
        let (vars, mut rows) = (suite.vars(), Vec::new());
        for lane in suite.lanes(&vars, os)? {
            let Job { plan, lane, .. } =
                Job::plan(&suite, lane, &vars, &Default::default(), os, false)?;
            let lacks = find_tools(&plan.requires)
                .1
                .map(|lack| crate::journal::shorten(&lack.reason).into_owned());
            let state = match (&lacks, plan.lack()) {
                (Some(tool), _) => tool.clone(),
                (None, Some(vars)) => format!("can run, but {vars}"),
                (None, None) => "can run".to_owned(),
            };
            rows.push(vec![format!("  {name}/{}", lane.name), state]);
            lanes.push(json!({
                "suite": name,
                "lane": lane.name,
                "can_run": lacks.is_none(),
                "reason": lacks,
                "needs": plan.unmet,
            }));
        }
        let about = text::inert(suite.description());
        sections.push(
            format!("{name}: {about}")
                .trim_end_matches([':', ' '])
                .to_owned()
                + "\n"
                + &text::table(&rows),
        );
    }
    let notes = ["java", "maven", "gradle"].map(toolchain::disagreement);
    let notes = Vec::from_iter(notes.into_iter().flatten());
    if args.json {
        text::json(
            &json!({ "platform": platform, "tools": tools, "notes": notes, "lanes": lanes }),
        );
    } else {
        let heading = format!(
            "Proofmark {} on {} ({}, {})",
            env!("CARGO_PKG_VERSION"),
            platform.os,
            platform.version,
            platform.arch
        );
        let notes = notes
            .iter()
            .map(|note| text::inert(&format!("note: {note}")).to_string());
        let parts = [heading, text::table(&tool_rows)]
            .into_iter()
            .chain(notes)
            .chain(sections);
        text::out(&Vec::from_iter(parts).join("\n\n"));
    }
    Ok(Exit::Passed)
}
