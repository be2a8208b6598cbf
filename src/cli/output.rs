//! Where and how the commands that read runs put what they make.

use super::Error;
use crate::journal::Fault;
use crate::report::sheet::Sheet;
use crate::report::text;
use crate::suite::user_files::save;
use std::io::{ErrorKind, Write};
use std::path::Path;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Markdown,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct Shown {
    /// How to print it
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Shown {
    pub fn print(&self, sheet: &Sheet, data: &impl serde::Serialize) {
        match if self.json { Format::Json } else { self.format } {
            Format::Table => text::out(&sheet.text()),
            Format::Markdown => text::out(&sheet.markdown()),
            Format::Json => text::json(data),
        }
    }
}

/// Writes a document to a file, or to standard output for none or `-`. Half a document is an error.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), Error> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        let mut stdout = std::io::stdout();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::CouldNotRun(
                format!("cannot write to standard output: {error}"),
            )),
            _ => Ok(()),
        };
    };
    Ok(save(path, bytes).map_err(|error| Fault::io("write", path, error))?)
}

pub fn pretty(value: &impl serde::Serialize) -> String {
    text::pretty_json(value) + "\n"
}
