//! Waits for a line of a process's output that matches.

use super::arrival::PassedOver;
use super::process::{Capture, Process};
use crate::journal::Fault;
use crate::journal::redact::Redactor;
use crate::journal::replies::arrival::Arrival;
use crate::suite::actions::arrival::Wanted;
use std::cell::RefCell;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// A line with no end, such as a prompt, counts once nothing has come for this long. Any sooner,
/// `(\d+)` could capture the 1 of a 12 that is still being written.
const QUIET: Duration = Duration::from_millis(100);

/// How far a step has read one stream.
#[derive(Clone, Copy)]
struct Place {
    /// The start of the next line.
    line: usize,
    /// What lies before this is old. It can be in the middle of that line.
    fresh: usize,
}

/// A step's progress through both streams. Each attempt goes on where the last one stopped.
pub(super) struct Reader {
    pub process: Process,
    places: [Place; 2],
}

/// Without colours and the line's ending.
fn plain(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    anstream::adapter::strip_str(&text)
        .to_string()
        .trim_end_matches(['\r', '\n'])
        .to_owned()
}

impl Place {
    /// The next line that matches. None if the stream has overrun what is kept of it.
    fn scan(
        &mut self,
        stream: &Capture,
        wanted: &Wanted,
        takes_unended: bool,
        passed: &mut PassedOver,
    ) -> Option<Option<String>> {
        stream.with_rest(self.line, |rest| {
            for line in rest.split_inclusive(|&byte| byte == b'\n') {
                let (is_ended, old) = (
                    line.ends_with(b"\n"),
                    self.fresh.saturating_sub(self.line).min(line.len()),
                );
                if !is_ended && !takes_unended {
                    break;
                }
                let text = plain(line);
                let is_match = old < line.len()
                    && wanted.accepts(&text)
                    && (old == 0 || !wanted.accepts(&plain(&line[..old])));
                match (is_ended, is_match) {
                    (true, _) => self.line += line.len(),
                    (false, true) => self.fresh = self.line + line.len(),
                    (false, false) => break,
                }
                if is_match {
                    return Some(text);
                }
                passed.add(&text);
            }
            None
        })
    }
}

impl Reader {
    pub fn new(process: Process, period: u64) -> Self {
        let place = |stream: &Capture| {
            let (fresh, line) = stream.start_of(period);
            Place { line, fresh }
        };
        Self {
            places: [place(&process.stdout), place(&process.stderr)],
            process,
        }
    }

    /// With no `deadline` it only looks at what has come.
    pub async fn next(
        &mut self,
        wanted: &Wanted,
        deadline: Option<Instant>,
        redactor: &RefCell<Redactor>,
    ) -> Result<Arrival, Fault> {
        let (process, mut passed, mut is_quiet) =
            (&self.process, PassedOver::default(), deadline.is_none());
        let streams = [("stdout", &process.stdout), ("stderr", &process.stderr)];
        loop {
            for ((name, stream), place) in streams.iter().zip(&mut self.places) {
                let cut = || {
                    Fault::broke(format!(
                        "the log of `{}` was cut, so no check can rely on it",
                        process.name
                    ))
                };
                if let Some(line) = place
                    .scan(stream, wanted, is_quiet || stream.has_ended(), &mut passed)
                    .ok_or_else(cut)?
                {
                    return Ok(passed.found(line, Some(name)));
                }
            }
            let has_ended = streams.iter().all(|(_, stream)| stream.has_ended());
            let Some(deadline) =
                deadline.filter(|deadline| !has_ended && Instant::now() < *deadline)
            else {
                return Ok(passed.none(
                    has_ended.then(|| "its output ended".to_owned()),
                    &redactor.borrow(),
                ));
            };
            let pause = if is_quiet {
                deadline
            } else {
                deadline.min(Instant::now() + QUIET)
            };
            is_quiet = tokio::select! {
                biased;
                () = process.stdout.grown() => false,
                () = process.stderr.grown() => false,
                () = sleep_until(pause) => true,
            };
        }
    }
}
