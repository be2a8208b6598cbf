//! `proofmark doctor`.

use super::{Error, Exit};
use crate::drivers::{platform, toolchain};
use crate::engine::find_tools;
use crate::report::text;
use crate::suite::Suite;
use crate::suite::plan::Inputs;
use crate::suite::schema::Probe;
use crate::suite::source::built_in_names;
use serde_json::json;

const TOOLS: [&str; 6] = ["java", "javac", "maven", "gradle", "node", "git"];

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  proofmark doctor\n  proofmark doctor --json")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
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
                json!({ "missing": cause }),
            ),
        };
        tool_rows.push([name.to_owned()].into_iter().chain(row).collect());
        tools.insert(name.to_owned(), found);
    }
    let (mut lane_rows, mut lanes) = (Vec::new(), Vec::new());
    for name in built_in_names() {
        let suite = Suite::built_in(&name)?;
        let vars = suite.vars();
        for lane in suite.lanes(&vars, os)? {
            let plan = suite.plan(Inputs {
                vars: &vars,
                matrix: &lane.matrix,
                os,
            })?;
            let lacks = find_tools(&plan.requires).1.map(|lack| lack.reason);
            lane_rows.push(vec![
                format!("{name}/{}", lane.name),
                lacks.clone().unwrap_or_else(|| "can run".to_owned()),
            ]);
            lanes.push(json!({ "suite": name, "lane": lane.name, "can_run": lacks.is_none(), "reason": lacks }));
        }
    }
    if args.json {
        text::json(&json!({ "platform": platform, "tools": tools, "lanes": lanes }));
    } else {
        let heading = format!(
            "Proofmark {} on {} ({}, {})",
            env!("CARGO_PKG_VERSION"),
            platform.os,
            platform.version,
            platform.arch
        );
        text::out(&[heading, text::table(&tool_rows), text::table(&lane_rows)].join("\n\n"));
    }
    Ok(Exit::Passed)
}
