//! Keeps a process's output for checks and writes it, redacted, to its log. Both are bounded.

use crate::drivers::marks::Marks;
use crate::drivers::{Host, Records};
use crate::journal::redact::Redactor;
use crate::journal::{Fault, ending};
use bytes::Bytes;
use futures_util::StreamExt;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::sync::{mpsc, watch};

/// How much of one stream is kept, in memory and in its log.
pub const MAX_OUTPUT: usize = 20 << 20;
/// How much of the end is kept once a stream is past the limit.
const WINDOW: usize = 256 << 10;
/// Further logs are opened for each write, so that hundreds of processes need few descriptors.
const OPEN_LOGS: usize = 16;

pub struct Capture {
    seen: watch::Sender<Received>,
    log: RefCell<Log>,
    redactor: Rc<RefCell<Redactor>>,
    records: Rc<Records>,
    marks: Rc<Marks>,
    /// Whoever reads the stream as a connection.
    listener: RefCell<Option<mpsc::UnboundedSender<Bytes>>>,
}

#[derive(Default)]
struct Received {
    bytes: Vec<u8>,
    /// How many bytes came before `bytes`.
    dropped: usize,
    /// Each period in which something came, with the position at which it began.
    periods: Vec<(u64, usize)>,
    ended: bool,
}

#[derive(Default)]
struct Log {
    path: PathBuf,
    /// Opened at the first byte, so that silent streams leave no file.
    file: Option<(File, Rc<()>)>,
    /// What may be the start of a secret.
    pending: Vec<u8>,
    /// The last of what has been redacted.
    end: Vec<u8>,
    written: usize,
}

impl Capture {
    /// `name` is that of its log.
    pub fn new(host: &Host, name: &str) -> Rc<Self> {
        let path = host.folders.logs.join(name);
        Rc::new(Self {
            seen: watch::Sender::default(),
            log: RefCell::new(Log {
                path,
                ..Log::default()
            }),
            redactor: host.redactor.clone(),
            records: host.records.clone(),
            marks: host.marks.clone(),
            listener: RefCell::default(),
        })
    }

    fn push(&self, bytes: &[u8]) {
        self.write_log(bytes, false);
        let send = |to: &mut mpsc::UnboundedSender<Bytes>| to.send(Bytes::copy_from_slice(bytes));
        self.listener.borrow_mut().take_if(|to| send(to).is_err());
        let period = self.marks.stamp();
        self.seen.send_modify(|seen| {
            if seen.periods.last().is_none_or(|(last, _)| *last != period) {
                seen.periods.push((period, seen.dropped + seen.bytes.len()));
            }
            let limit = if seen.dropped == 0 {
                MAX_OUTPUT
            } else {
                4 * WINDOW
            };
            if seen.bytes.len() + bytes.len() > limit {
                let excess = seen.bytes.len().saturating_sub(WINDOW);
                seen.bytes = seen.bytes.split_off(excess);
                seen.dropped += excess;
            }
            seen.bytes.extend_from_slice(bytes);
        });
    }

    pub fn end(&self) {
        self.listener.take();
        if !self.seen.borrow().ended {
            self.write_log(&[], true);
            // Closed, so that Windows lets it be replaced by a redacted copy.
            self.log.borrow_mut().file = None;
            self.seen.send_modify(|seen| seen.ended = true);
        }
    }

    /// Writes to the log alone.
    pub fn log(&self, text: &str) {
        self.write_log(text.as_bytes(), false);
    }

    fn write_log(&self, bytes: &[u8], last: bool) {
        let log = &mut *self.log.borrow_mut();
        log.pending.extend_from_slice(bytes);
        let redactor = self.redactor.borrow();
        let mut clean = Vec::new();
        if last {
            let rest = std::mem::take(&mut log.pending);
            clean = redactor.bytes(&rest).into_owned();
        } else {
            redactor.stream(&mut log.pending, &mut clean);
        }
        log.end.extend_from_slice(&clean);
        if log.end.len() > 2 * WINDOW {
            log.end.drain(..log.end.len() - WINDOW);
        }
        if log.written > MAX_OUTPUT || clean.is_empty() {
            return;
        }
        let is_new = log.written == 0;
        log.written += clean.len();
        if log.written > MAX_OUTPUT {
            let most = MAX_OUTPUT >> 20;
            let mark = format!("\n[cut by Proofmark: this log is longer than {most} MiB]\n");
            clean.extend_from_slice(mark.as_bytes());
        }
        let Records {
            room, open_logs, ..
        } = &*self.records;
        let room = room.take(u64::from(is_new), clean.len() as u64);
        let written = (room.map_err(io::Error::other)).and_then(|()| log.append(&clean, open_logs));
        if let Err(error) = written {
            self.records.spoil(Fault::io("write", &log.path, error));
        }
    }

    /// The stream's end. It was redacted before it was cut, so it holds no half of a secret.
    fn redacted_end(&self) -> String {
        let log = self.log.borrow();
        let end = [&log.end[..], &self.redactor.borrow().bytes(&log.pending)].concat();
        String::from_utf8_lossy(&end).into_owned()
    }

    pub(super) async fn ended(&self) {
        let _ = self.seen.subscribe().wait_for(|seen| seen.ended).await;
    }

    pub fn is_cut(&self) -> bool {
        self.seen.borrow().dropped > 0
    }

    /// The whole stream so far, or only its redacted end if [`Self::is_cut`].
    pub fn kept(&self) -> String {
        if self.is_cut() {
            return self.redacted_end();
        }
        String::from_utf8_lossy(&self.seen.borrow().bytes).into_owned()
    }

    /// How many bytes have come so far.
    pub fn position(&self) -> usize {
        let seen = self.seen.borrow();
        seen.dropped + seen.bytes.len()
    }

    /// The stream from its start, for one reader.
    pub fn listen(&self) -> impl AsyncRead + use<> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let seen = self.seen.borrow();
        let _ = sender.send(Bytes::copy_from_slice(&seen.bytes));
        self.listener.replace((!seen.ended).then_some(sender));
        let chunks = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
        tokio_util::io::StreamReader::new(chunks.map(io::Result::Ok))
    }

    pub fn has_ended(&self) -> bool {
        self.seen.borrow().ended
    }

    /// Waits until more bytes have come, or the stream ends.
    pub async fn grown(&self) {
        let (before, had_ended) = (self.position(), self.has_ended());
        let has_grown =
            |seen: &Received| seen.dropped + seen.bytes.len() > before || seen.ended != had_ended;
        let _ = self.seen.subscribe().wait_for(has_grown).await;
    }

    /// The position at which the output of this period begins, and that of the start of its line.
    pub fn start_of(&self, period: u64) -> (usize, usize) {
        let seen = self.seen.borrow();
        let earlier = seen.periods.partition_point(|(own, _)| *own < period);
        let start = (seen.periods.get(earlier)).map_or(self.position(), |(_, position)| *position);
        let before = seen.bytes.get(..start.saturating_sub(seen.dropped));
        let line = memchr::memrchr(b'\n', before.unwrap_or_default()).map_or(0, |end| end + 1);
        (start, (seen.dropped + line).min(start))
    }

    /// Shows `look` all from `position` on. None if some of that has been dropped.
    pub fn with_rest<T>(&self, position: usize, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let seen = self.seen.borrow();
        Some(look(seen.bytes.get(position.checked_sub(seen.dropped)?..)?))
    }

    /// The last lines, indented, for a message.
    pub(super) fn tail(&self) -> String {
        let end = self.redacted_end();
        let lines = Vec::from_iter(ending(&end).iter().map(|line| format!("  {line}")));
        let mut tail = lines.join("\n");
        self.redactor.borrow().message(&mut tail);
        tail
    }
}

impl Log {
    fn append(&mut self, bytes: &[u8], open: &Rc<()>) -> io::Result<()> {
        if let Some((file, _)) = &mut self.file {
            return file.write_all(bytes);
        }
        let mut file = File::options().create(true).append(true).open(&self.path)?;
        file.write_all(bytes)?;
        self.file = (Rc::strong_count(open) <= OPEN_LOGS).then(|| (file, open.clone()));
        Ok(())
    }
}

/// A process's output stream; what is read from it is also captured.
pub struct Tee {
    stream: Box<dyn AsyncRead + Unpin>,
    capture: Rc<Capture>,
}

impl Tee {
    pub(super) fn new(stream: impl AsyncRead + Unpin + 'static, capture: Rc<Capture>) -> Self {
        let stream = Box::new(stream);
        Self { stream, capture }
    }

    pub(super) async fn discard(mut self) {
        let mut buffer = vec![0; 64 << 10];
        while matches!(self.read(&mut buffer).await, Ok(1..)) {}
    }
}

impl Drop for Tee {
    fn drop(&mut self) {
        self.capture.end();
    }
}

impl AsyncRead for Tee {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        match &buffer.filled()[before..] {
            [] if buffer.remaining() > 0 => self.capture.end(),
            bytes => self.capture.push(bytes),
        }
        Poll::Ready(Ok(()))
    }
}
