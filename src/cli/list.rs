//! `proofmark list`.

use super::{Error, Exit};
use crate::report::text;
use crate::suite::Suite;
use crate::suite::source::built_in_names;
use serde_json::json;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  proofmark list\n  proofmark list --json")]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut listed = Vec::new();
    for name in built_in_names() {
        let suite = Suite::built_in(&name)?;
        let vars = suite.vars();
        let lanes: Vec<String> = suite
            .lanes(&vars, std::env::consts::OS)?
            .into_iter()
            .map(|lane| lane.name)
            .collect();
        if args.json {
            listed.push(json!({ "name": name, "description": suite.description(), "lanes": lanes, "vars": vars }));
        } else {
            let vars: Vec<&str> = vars.keys().map(String::as_str).collect();
            text::out(&format!(
                "{name}\n  {}\n  lanes: {}\n  vars:  {}",
                suite.description(),
                lanes.join(", "),
                vars.join(", ")
            ));
        }
    }
    if args.json {
        text::json(&json!({ "suites": listed }));
    }
    Ok(Exit::Passed)
}
