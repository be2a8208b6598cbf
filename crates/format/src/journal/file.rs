//! Reads and appends `journal.jsonl`.

use super::changes::{self, Bases};
use super::limits::{MAX_FILE, MAX_LINE, MAX_RESTORED, Overflow, Room, fits_in_memory, within};
use super::numbers::OutOfRange;
use super::{Attempt, Entry, Event, Outcome};
use std::fs::File;
use std::io::{self, BufRead, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

pub const NAME: &str = "journal.jsonl";

/// A shorter reply is stored whole each time, and stays easy to read.
const SHORTEST_BASE: usize = 1024;
/// Kept free for the last entry, which says why a full journal ends.
const ROOM_FOR_THE_END: u64 = 1 << 20;

pub struct Writer {
    file: File,
    written: u64,
    /// The size of the replies that were stored as changes.
    restored: u64,
    bases: Bases,
    room: Arc<Room>,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Full(#[from] Overflow),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Writer {
    pub fn create(path: &Path, room: Arc<Room>) -> io::Result<Self> {
        Ok(Self {
            file: File::create_new(path)?,
            written: 0,
            restored: 0,
            bases: Bases::default(),
            room,
        })
    }

    /// One write a line, unbuffered, so that a killed run keeps all that it saw. `may_repeat` is
    /// for an attempt of a step with `until` or `holds`.
    pub fn append(&mut self, entry: &Entry, may_repeat: bool) -> Result<(), WriteError> {
        let repeated = match may_repeat {
            true => self.as_repeated(entry)?,
            false => None,
        };
        let mut line = serde_json::to_vec(repeated.as_ref().map_or(entry, |(entry, ..)| entry))?;
        line.push(b'\n');
        let size = line.len() as u64;
        if !matches!(entry.event, Event::End(_)) {
            within("one entry", size, MAX_LINE)?;
            within("it", self.written + size + ROOM_FOR_THE_END, MAX_FILE)?;
            self.room.take(u64::from(entry.seq == 0), size)?;
        }
        if let Err(error) = self.file.write_all(&line) {
            // Half a line would spoil the next one too, should the disk have room again.
            let _ = self.file.set_len(self.written);
            let _ = self.file.seek(SeekFrom::Start(self.written));
            return Err(error.into());
        }
        self.written += size;
        if let Some((_, step, reply)) = repeated {
            self.bases.keep(step, reply);
        }
        Ok(())
    }

    /// The entry as it is stored if its reply is long, with its step and that reply's text.
    fn as_repeated(&mut self, entry: &Entry) -> Result<Option<(Entry, usize, String)>, WriteError> {
        let Event::Attempt(
            attempt @ Attempt {
                outcome: Outcome::Reply(reply),
                step,
                ..
            },
        ) = &entry.event
        else {
            return Ok(None);
        };
        let text = serde_json::to_string(reply)?;
        if text.len() < SHORTEST_BASE {
            return Ok(None);
        }
        let outcome = match self.bases.get(*step) {
            Some(base) => {
                self.restored += text.len() as u64;
                within("one reply", text.len() as u64, MAX_LINE)?;
                within("its repeated replies", self.restored, MAX_RESTORED)?;
                Outcome::Changed(changes::between(base, &text))
            }
            None => attempt.outcome.clone(),
        };
        let (action, request) = (attempt.action.clone(), attempt.request.clone());
        let event = Event::Attempt(Attempt {
            action,
            request,
            outcome,
            base: true,
            ..*attempt
        });
        Ok(Some((Entry { event, ..*entry }, *step, text)))
    }

    /// Says that a step will make no more attempts.
    pub fn release(&mut self, step: usize) {
        self.bases.release(step);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    pub line: u64,
    pub cause: BadLine,
    /// It is the last line and is not whole, as a kill or a full disk leaves it.
    pub is_torn: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum BadLine {
    #[error("the line is cut short")]
    Cut,
    #[error("the line is longer than {} MiB", MAX_LINE >> 20)]
    TooLong,
    #[error("there is not enough memory for it")]
    Memory,
    #[error("its changes fit no earlier reply of its step")]
    Changes,
    #[error("the repeated replies come to more than {} GiB", MAX_RESTORED >> 30)]
    Restored,
    #[error(transparent)]
    NotAnEntry(#[from] serde_json::Error),
    #[error(transparent)]
    Number(#[from] OutOfRange),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reads a line with its end, or nothing after the last.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> Result<(), BadLine> {
    // JSON has no zero byte, so a line is kept only up to its first. A crash can leave gigabytes of them.
    let (mut length, mut has_zero) = (0, false);
    line.clear();
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            return if length == 0 {
                Ok(())
            } else {
                Err(BadLine::Cut)
            };
        }
        let end = memchr::memchr(b'\n', buffer);
        let part = &buffer[..end.map_or(buffer.len(), |end| end + 1)];
        let size = part.len();
        length += size as u64;
        if length > MAX_LINE {
            return Err(BadLine::TooLong);
        }
        if !has_zero {
            line.try_reserve(size).map_err(|_| BadLine::Memory)?;
            line.extend_from_slice(part);
            has_zero = memchr::memchr(0, part).is_some();
        }
        input.consume(size);
        if end.is_some() {
            return Ok(());
        }
    }
}

/// The first line alone. It names the format and the edition, which say how to read the rest.
pub fn first_line(mut input: impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    read_line(&mut input, &mut line).ok().map(|()| line)
}

fn parse<T: serde::de::DeserializeOwned>(json: &[u8]) -> Result<T, BadLine> {
    match fits_in_memory(json) {
        true => Ok(super::json::parse_deep(json)?),
        false => Err(BadLine::Memory),
    }
}

#[derive(Default)]
struct Parser {
    bases: Bases,
    restored: u64,
}

impl Parser {
    fn parse(&mut self, line: &[u8]) -> Result<Entry, BadLine> {
        let mut entry: Entry = parse(line)?;
        entry.event.settle_numbers()?;
        let Event::Attempt(attempt @ Attempt { base: true, .. }) = &mut entry.event else {
            return Ok(entry);
        };
        let text = match &attempt.outcome {
            Outcome::Changed(pieces) => {
                let text = self
                    .bases
                    .get(attempt.step)
                    .and_then(|base| changes::apply(base, pieces));
                let text = text.ok_or(BadLine::Changes)?;
                self.restored += text.len() as u64;
                if self.restored > MAX_RESTORED {
                    return Err(BadLine::Restored);
                }
                attempt.outcome = Outcome::Reply(parse(text.as_bytes())?);
                text
            }
            Outcome::Reply(reply) => serde_json::to_string(reply)?,
            Outcome::Fault(_) => return Err(BadLine::Changes),
        };
        self.bases.keep(attempt.step, text);
        entry.event.settle_numbers()?;
        Ok(entry)
    }
}

/// The entries of a journal, one at a time, each with its whole reply. It ends after the first error.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = Result<Entry, ReadError>> {
    let mut line = 0;
    let mut bytes = Vec::new();
    let (mut failed, mut parser) = (false, Parser::default());
    std::iter::from_fn(move || {
        if failed {
            return None;
        }
        line += 1;
        let entry = match read_line(&mut input, &mut bytes) {
            Ok(()) if bytes.is_empty() => return None,
            Ok(()) => parser.parse(&bytes),
            Err(cause) => Err(cause),
        };
        failed = entry.is_err();
        Some(entry.map_err(|cause| ReadError {
            line,
            is_torn: matches!(cause, BadLine::Cut | BadLine::NotAnEntry(_))
                && input.fill_buf().is_ok_and(<[u8]>::is_empty),
            cause,
        }))
    })
}
