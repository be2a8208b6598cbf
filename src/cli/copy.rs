//! `proofmark copy`.

use super::{Error, Exit, output};
use crate::report::text;
use crate::suite::error::suggestion;
use crate::suite::source::built_in_names;
use crate::suite::{self, Suite};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark copy reload acceptance
  proofmark run acceptance/suites/reload.yaml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A built-in suite, as `proofmark list` names it
    suite: String,
    /// Where to put it; by default a folder named after the suite
    dir: Option<PathBuf>,
    /// Print the main file, the suite's digest and all files as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let names = built_in_names();
    if !names.contains(&args.suite) {
        let help = suggestion(&args.suite, names.iter().map(String::as_str));
        return Err(
            suite::Error::new(format!("`{}` is not a built-in suite", args.suite), help).into(),
        );
    }
    let suite = Suite::built_in(&args.suite)?;
    let (files, main) = suite.sources.tree();
    let dir = args.dir.unwrap_or_else(|| args.suite.into());
    // Suites share files, so two can go into one folder; but an edit is never lost.
    for (name, bytes) in &files {
        let path = dir.join(name);
        if path.symlink_metadata().is_ok()
            && suite::user_files::read_file(&path).ok().as_ref() != Some(bytes)
        {
            return Err(Error::Usage(format!(
                "{} exists and differs, so nothing was copied",
                path.display()
            )));
        }
    }
    for (path, bytes) in files.iter().map(|(name, bytes)| (dir.join(name), bytes)) {
        if !path.exists() {
            output::write(Some(&path), bytes)?;
        }
    }
    let main = dir.join(main).display().to_string();
    match args.json {
        true => text::json(
            &serde_json::json!({ "suite": main, "sha256": suite.sources.digest(), "files": files.keys().collect::<Vec<_>>() }),
        ),
        false => text::out(&text::inert(&format!(
            "files copied: {}\nedit and run {main}",
            files.len()
        ))),
    }
    Ok(Exit::Passed)
}
