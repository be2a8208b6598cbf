//! The stdio transport: one message a line.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use super::error::Error;
use super::frame::{self, MAX_FRAME, Origin};
use super::inbox::Inbox;
use super::reporter::Reporter;
use super::task::Task;
use crate::drivers::line_splitter::{LineSplitter, LineTooLong};
use crate::suite::rules;

pub type Stdin = Box<dyn AsyncWrite + Unpin>;
pub type Stdout = Box<dyn AsyncRead + Unpin>;

/// The most bytes of answers that may wait for a server to read them.
const MAX_UNREAD: usize = 64 << 20;

/// A read of more bytes than this may be part of a flood.
const BUSY: usize = 4096;

/// A line, and what it adds to [`Writer::unread`].
type Queued = (Vec<u8>, usize);

/// A process's stdin. Lines are queued, so a step that times out never leaves half a line, and a
/// server that writes without reading cannot block the reader.
pub struct Writer {
    queue: RefCell<Option<mpsc::UnboundedSender<Queued>>>,
    unread: Rc<Cell<usize>>,
    reporter: Rc<Reporter>,
    has_overflowed: Cell<bool>,
    _task: Task,
}

impl Writer {
    pub fn new(mut stdin: Stdin, reporter: Rc<Reporter>) -> Rc<Self> {
        let (queue, mut lines) = mpsc::unbounded_channel::<Queued>();
        let unread = Rc::new(Cell::new(0));
        let left = Rc::clone(&unread);
        let task = Task::spawn(async move {
            while let Some((line, cost)) = lines.recv().await {
                // A server that stopped reading shows up as a missing reply or a closed stdout.
                if stdin.write_all(&line).await.is_err() || stdin.flush().await.is_err() {
                    return;
                }
                left.set(left.get() - cost);
            }
        });
        Rc::new(Self {
            queue: RefCell::new(Some(queue)),
            unread,
            reporter,
            has_overflowed: Cell::default(),
            _task: task,
        })
    }

    /// For what the suite sends, which needs no limit.
    pub fn line(&self, line: Vec<u8>) {
        self.enqueue(line, 0);
    }

    /// For an answer, or a line that is passed on: a server can cause those without end.
    pub fn limited_line(&self, line: Vec<u8>) {
        if self.unread.get() < MAX_UNREAD {
            let cost = line.capacity() + size_of::<Queued>();
            self.enqueue(line, cost);
        } else if !self.has_overflowed.replace(true) {
            let limit = MAX_UNREAD >> 20;
            let detail = format!("over {limit} MiB of messages lie unread; the rest were dropped");
            self.reporter.broken(rules::FLOOD, detail);
        }
    }

    fn enqueue(&self, mut line: Vec<u8>, cost: usize) {
        line.push(b'\n');
        if let Some(queue) = self.queue.borrow().as_ref()
            && queue.send((line, cost)).is_ok()
        {
            self.unread.set(self.unread.get() + cost);
        }
    }

    /// Closes stdin once the queue is written, which tells a server to exit.
    pub fn close(&self) {
        self.queue.take();
    }
}

/// Hands each line of `stdout` to `each`, up to the end of the stream, then closes the inbox.
pub fn read(mut stdout: Stdout, inbox: Rc<Inbox>, each: impl Fn(&Inbox, &[u8]) + 'static) -> Task {
    Task::spawn(async move {
        let mut tail = Tail(LineSplitter::new(MAX_FRAME), inbox);
        let Tail(lines, inbox) = &mut tail;
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(count @ 1..) = stdout.read(&mut buffer).await {
            lines.push(buffer.get(..count).unwrap_or_default());
            lines.for_each(|line| match line {
                Ok(bytes) => each(inbox, &bytes),
                Err(LineTooLong) => inbox.reporter.report(frame::oversized()),
            });
            // A flood keeps the pipe ready for ever, and timeouts need their turn on this thread.
            if count > BUSY {
                tokio::task::yield_now().await;
            }
        }
    })
}

/// Reports an unfinished last line, also when the reader is aborted.
struct Tail(LineSplitter, Rc<Inbox>);

impl Drop for Tail {
    fn drop(&mut self) {
        if let Some(rest) = self.0.finish() {
            let rest = frame::quote(&String::from_utf8_lossy(&rest));
            let detail = format!("stdout ended in the middle of a line: {rest}");
            self.1.reporter.broken(rules::STDOUT_NOISE, detail);
        }
        self.1.close(&Error::Closed);
    }
}

/// Feeds `stdout` to the inbox, and writes back the answers to the server's requests.
pub fn serve(stdout: Stdout, inbox: Rc<Inbox>, writer: Rc<Writer>) -> Task {
    read(stdout, inbox, move |inbox, line| {
        for response in inbox.receive(line, Origin::Stdout, None) {
            writer.limited_line(response.to_string().into_bytes());
        }
    })
}
