//! `proofmark man`.

use super::{Error, Exit, output};
use crate::journal::Fault;
use crate::suite::user_files::save;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark man | man -l -
  proofmark man --out ~/.local/share/man/man1";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write proofmark.1, and a page for each command, into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let command = super::command().disable_help_subcommand(true);
    match &args.out {
        Some(dir) => {
            let write = || {
                let drafts = tempfile::tempdir()?;
                clap_mangen::generate_to(command, &drafts)?;
                std::fs::read_dir(&drafts)?.try_for_each(|page| {
                    let page = page?;
                    save(&dir.join(page.file_name()), &std::fs::read(page.path())?)
                })
            };
            write().map_err(|error| Fault::io("write to", dir, error))?;
        }
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command)
                .render(&mut page)
                .map_err(|error| Error::CouldNotRun(error.to_string()))?;
            output::write(None, &page)?;
        }
    }
    Ok(Exit::Passed)
}
