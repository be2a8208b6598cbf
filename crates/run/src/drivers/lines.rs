//! Waits for a line of a process's output that matches.

use super::arrival::PassedOver;
use super::line_splitter::LineSplitter;
use super::process::{Capture, MAX_OUTPUT, Process};
use crate::journal::Fault;
use crate::journal::redact::Redactor;
use crate::journal::replies::arrival::Arrival;
use crate::suite::actions::arrival::MatchFilter;
use bytes::BytesMut;
use std::cell::RefCell;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// A line with no end, such as a prompt, counts once nothing has come for this long. Any sooner,
/// `(\d+)` could capture the 1 of a 12 that is still being written.
const QUIET: Duration = Duration::from_millis(100);

/// Some of the stream was dropped before it was read.
pub(super) struct Cut;

pub(super) fn log_was_cut(name: &str) -> Fault {
    let message = format!("the log of `{name}` was cut, so no check can rely on it");
    Fault::broke(message)
}

/// How far a step has read one stream.
pub(super) struct LineCursor {
    position: usize,
    lines: LineSplitter,
    /// How many bytes of the next line are too old to count.
    old: usize,
}

/// Without colours and carriage returns at the end.
fn plain(line: &[u8]) -> String {
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(line)).to_string();
    text.trim_end_matches('\r').to_owned()
}

impl LineCursor {
    pub fn at(position: usize, old: usize) -> Self {
        let lines = LineSplitter::new(MAX_OUTPUT);
        Self {
            position,
            lines,
            old,
        }
    }

    /// None if no whole line has come yet.
    pub fn next_line(&mut self, stream: &Capture) -> Result<Option<BytesMut>, Cut> {
        let mut line = self.lines.next();
        if line.is_none() {
            let pushed = stream.with_rest(self.position, |rest| self.lines.push(rest));
            pushed.ok_or(Cut)?;
            (self.position, line) = (stream.position(), self.lines.next());
        }
        line.transpose().or(Err(Cut))
    }

    fn next_match(
        &mut self,
        stream: &Capture,
        wanted: &MatchFilter,
        takes_unfinished: bool,
        passed: &mut PassedOver,
    ) -> Result<Option<String>, Cut> {
        // A line that matched already with its old part alone is not news.
        let is_match = |line: &[u8], text: &str, old: usize| {
            wanted.accepts(text)
                && (old == 0 || !wanted.accepts(&plain(&line[..old.min(line.len())])))
        };
        while let Some(line) = self.next_line(stream)? {
            let text = plain(&line);
            if is_match(&line, &text, std::mem::take(&mut self.old)) {
                return Ok(Some(text));
            }
            passed.add(&text);
        }
        let line = self.lines.unfinished();
        let text = (takes_unfinished && line.len() > self.old).then(|| plain(line));
        let text = text.filter(|text| is_match(line, text, self.old));
        Ok(text.inspect(|_| self.old = line.len()))
    }
}

/// A step's progress through both streams. Each attempt goes on where the last one stopped.
pub(super) struct LogReader {
    pub process: Process,
    cursors: [LineCursor; 2],
}

impl LogReader {
    pub fn new(process: Process, period: u64) -> Self {
        let cursors = process.streams().map(|(_, stream)| {
            let (start, line) = stream.start_of(period);
            LineCursor::at(line, start - line)
        });
        Self { process, cursors }
    }

    /// With no `deadline` it only looks at what has come.
    pub async fn next(
        &mut self,
        wanted: &MatchFilter,
        deadline: Option<Instant>,
        redactor: &RefCell<Redactor>,
    ) -> Result<Arrival, Fault> {
        let (process, streams) = (&self.process, self.process.streams());
        let (mut passed, mut is_quiet) = (PassedOver::default(), deadline.is_none());
        loop {
            for ((name, stream), cursor) in streams.iter().zip(&mut self.cursors) {
                let is_final = is_quiet || stream.has_ended();
                let found = cursor.next_match(stream, wanted, is_final, &mut passed);
                if let Some(line) = found.map_err(|Cut| log_was_cut(&process.name))? {
                    return Ok(passed.found(line, Some(name)));
                }
            }
            let has_ended = streams.iter().all(|(_, stream)| stream.has_ended());
            let Some(deadline) = deadline.filter(|end| !has_ended && Instant::now() < *end) else {
                let ended = has_ended.then(|| "its output ended".to_owned());
                return Ok(passed.none(ended, &redactor.borrow()));
            };
            let pause = match is_quiet {
                true => deadline,
                false => deadline.min(Instant::now() + QUIET),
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
