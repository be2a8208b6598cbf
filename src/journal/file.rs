//! Reads and appends `journal.jsonl`.

use super::numbers::OutOfRange;
use super::{Entry, MAX_MESSAGE};
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::Path;

pub const NAME: &str = "journal.jsonl";

/// A request, two outputs and JSON's worst escaping fit in one line.
const MAX_LINE: u64 = 8 * MAX_MESSAGE as u64;

pub struct Writer {
    file: File,
    line: Vec<u8>,
}

impl Writer {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create_new(path)?;
        let line = Vec::new();
        Ok(Self { file, line })
    }

    /// One write a line, unbuffered, so that a killed run keeps all that it saw.
    pub fn append(&mut self, entry: &Entry) -> io::Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, entry)?;
        self.line.push(b'\n');
        self.file.write_all(&self.line)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    pub line: u64,
    pub cause: BadLine,
}

#[derive(Debug, thiserror::Error)]
pub enum BadLine {
    #[error("the line is cut short or too long")]
    Cut,
    #[error(transparent)]
    NotAnEntry(#[from] serde_json::Error),
    #[error(transparent)]
    Number(#[from] OutOfRange),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The first line alone. It names the format and the edition, which say how to read the rest.
pub fn first_line(input: impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(MAX_LINE).read_until(b'\n', &mut line)?;
    Ok(line)
}

fn parse(line: &[u8]) -> Result<Entry, BadLine> {
    let mut entry: Entry = serde_json::from_slice(line)?;
    entry.event.settle_numbers()?;
    Ok(entry)
}

/// The entries of a journal, one at a time. It ends after the first error.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = Result<Entry, ReadError>> {
    let mut line = 0;
    let mut bytes = Vec::new();
    let mut failed = false;
    std::iter::from_fn(move || {
        if failed {
            return None;
        }
        line += 1;
        bytes.clear();
        let entry = match input.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes) {
            Ok(0) => return None,
            Ok(_) if bytes.ends_with(b"\n") => parse(&bytes),
            Ok(_) => Err(BadLine::Cut),
            Err(error) => Err(error.into()),
        };
        failed = entry.is_err();
        Some(entry.map_err(|cause| ReadError { line, cause }))
    })
}
