//! The stdio transport: one message a line.

use std::cell::RefCell;
use std::rc::Rc;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use super::error::Error;
use super::frame::{self, Line, Lines, MAX_FRAME, Origin};
use super::inbox::Inbox;
use super::task::Task;
use crate::protocol::conversation::Channel;

pub type Stdin = Box<dyn AsyncWrite + Unpin>;
pub type Stdout = Box<dyn AsyncRead + Unpin>;

/// A process's stdin. Lines are queued, so a step that times out never leaves half a line, and a
/// server that writes without reading cannot block the reader.
pub struct Writer {
    queue: RefCell<Option<mpsc::UnboundedSender<Vec<u8>>>>,
    _task: Task,
}

impl Writer {
    pub fn new(mut stdin: Stdin) -> Rc<Self> {
        let (queue, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        let task = Task::spawn(async move {
            while let Some(line) = lines.recv().await {
                // A server that stopped reading shows up as a missing reply or a closed stdout.
                if stdin.write_all(&line).await.is_err() || stdin.flush().await.is_err() {
                    return;
                }
            }
        });
        Rc::new(Self {
            queue: RefCell::new(Some(queue)),
            _task: task,
        })
    }

    pub fn line(&self, mut line: Vec<u8>) {
        line.push(b'\n');
        if let Some(queue) = self.queue.borrow().as_ref() {
            let _ = queue.send(line);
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
        let mut tail = Tail(Lines::new(MAX_FRAME), inbox);
        let Tail(lines, inbox) = &mut tail;
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(count @ 1..) = stdout.read(&mut buffer).await {
            lines.push(buffer.get(..count).unwrap_or_default(), |line| match line {
                Line::Whole(bytes) => each(inbox, bytes),
                Line::Oversized => inbox.watch.report(frame::oversized()),
            });
        }
    })
}

/// Reports an unfinished last line, also when the reader is aborted.
struct Tail(Lines, Rc<Inbox>);

impl Drop for Tail {
    fn drop(&mut self) {
        if let Some(anomaly) = std::mem::replace(&mut self.0, Lines::new(0)).finish() {
            self.1.watch.report(anomaly);
        }
        self.1.close(&Error::Closed);
    }
}

/// Feeds `stdout` to the inbox, and writes back the responses that the server is owed.
pub fn serve(stdout: Stdout, inbox: Rc<Inbox>, writer: Rc<Writer>) -> Task {
    read(stdout, inbox, move |inbox, line| {
        for response in inbox.receive(line, Origin::Stdout, Channel::Only) {
            writer.line(response.to_string().into_bytes());
        }
    })
}
