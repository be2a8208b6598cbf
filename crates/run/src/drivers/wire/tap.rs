//! Writes one connection's traffic to the journal.

use crate::drivers::Host;
use crate::drivers::host::unix_ms;
use crate::drivers::line_splitter::LineSplitter;
use crate::drivers::process::Process;
use crate::drivers::service::{Address, Services};
use crate::journal::{Direction, Event, Fault, MAX_MESSAGE, Traffic};
use crate::suite::actions::wire::RecorderSpec;
use crate::suite::rules::WIRE_OVERFLOW;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The judge holds a lane's traffic in memory.
const MAX_TRAFFIC: usize = 256 << 20;
/// What an entry costs beside its text.
const ENTRY_SIZE: usize = 256;

#[derive(Default)]
pub(super) struct Shared {
    pub bytes: Cell<usize>,
    pub connections: Cell<u64>,
    /// The copies of stdio servers that were started, each with its actor.
    pub servers: RefCell<Vec<(String, Process)>>,
}

pub(super) struct Actor {
    pub host: Rc<Host>,
    pub services: Rc<Services>,
    pub shared: Rc<Shared>,
    pub recorder: String,
    pub name: String,
    pub spec: RecorderSpec,
    pub port: u16,
    /// Requests that have begun and are not yet in the journal.
    pub unfinished: Cell<usize>,
}

impl Actor {
    /// Looked up for each use, since a restart can move the service.
    pub fn address(&self) -> Result<Address, Fault> {
        let service = &self.spec.service;
        let missing = || Fault::unreachable(format!("the service `{service}` has not started"));
        self.services.address(service).ok_or_else(missing)
    }

    pub fn upstream_url(&self) -> Result<reqwest::Url, Fault> {
        let url = match self.address()?.url {
            Some(url) => url,
            None => format!(
                "http://localhost:{}",
                self.services.port(&self.spec.service)?
            ),
        };
        crate::drivers::http::url(&url)
    }
}

pub(super) fn is_down(cause: impl std::fmt::Display) -> Fault {
    Fault::unreachable(format!("the service is down: {cause}"))
}

#[derive(Clone)]
pub(super) struct Tap {
    pub actor: Rc<Actor>,
    pub connection: u64,
}

impl Tap {
    pub fn open(actor: &Rc<Actor>) -> Self {
        actor.shared.connections.update(|count| count + 1);
        let tap = Self {
            actor: actor.clone(),
            connection: actor.shared.connections.get(),
        };
        tap.record(tap.row(Direction::Connect), b"");
        tap
    }

    pub fn row(&self, direction: Direction) -> Traffic {
        Traffic {
            recorder: self.actor.recorder.clone(),
            actor: self.actor.name.clone(),
            direction,
            connection: self.connection,
            unix_ms: 0,
            method: None,
            path: None,
            status: None,
            headers: Default::default(),
            text: String::new(),
        }
    }

    pub fn fail(&self, text: &str) {
        self.record(self.row(Direction::Failed), text.as_bytes());
    }

    pub fn record(&self, mut row: Traffic, body: &[u8]) {
        let total = &self.actor.shared.bytes;
        let before = total.replace(total.get() + body.len() + ENTRY_SIZE);
        if total.get() <= MAX_TRAFFIC {
            row.text = String::from_utf8_lossy(body).into_owned();
            row.unix_ms = unix_ms(std::time::SystemTime::now());
            self.actor.host.sink.record(Event::Wire(row));
        } else if before <= MAX_TRAFFIC {
            let most = MAX_TRAFFIC >> 20;
            self.overflow(&format!("the lane has more than {most} MiB of traffic"));
        }
    }

    pub fn overflow(&self, cause: &str) {
        let detail = format!("traffic of `{}` was lost: {cause}", self.actor.name);
        (self.actor.host.sink).anomaly(WIRE_OVERFLOW, &self.actor.recorder, detail);
    }
}

/// Where one message of a stream ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Boundary {
    /// The stream is one message, of this length if that is stated.
    Body(Option<u64>),
    Lines,
    /// Server-sent events.
    Events,
}

/// Cuts one direction of a stream into messages. What is left when it is dropped is recorded too.
pub(super) struct Messages {
    tap: Tap,
    row: Traffic,
    boundary: Boundary,
    /// What is not recorded yet. A body only collects here, and is never split.
    pending: LineSplitter,
    /// The data of the event that is being read.
    event: Vec<u8>,
    /// Whether a message has begun and is not recorded yet.
    is_open: bool,
}

impl Messages {
    pub fn new(tap: &Tap, row: Traffic, boundary: Boundary) -> Self {
        let mut messages = Self {
            tap: tap.clone(),
            row,
            boundary,
            pending: match boundary {
                Boundary::Events => LineSplitter::for_events(MAX_MESSAGE),
                _ => LineSplitter::new(MAX_MESSAGE),
            },
            event: Vec::new(),
            is_open: false,
        };
        messages.set_open(matches!(boundary, Boundary::Body(_)));
        messages
    }

    pub fn is_request(&self) -> bool {
        self.row.direction == Direction::Request
    }

    fn set_open(&mut self, is_open: bool) {
        let was_open = std::mem::replace(&mut self.is_open, is_open);
        if self.is_request() {
            let unfinished = &self.tap.actor.unfinished;
            unfinished.update(|count| count + usize::from(is_open) - usize::from(was_open));
        }
    }

    /// Called before `bytes` are passed on, so that the journal is never behind the wire.
    /// False if the message is too long, and the connection must end.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        self.pending.push(bytes);
        let mut fits = true;
        if let Boundary::Body(length) = self.boundary {
            if length == Some(self.pending.unfinished().len() as u64) {
                self.finish();
            }
        } else {
            while fits && let Some(line) = self.pending.next() {
                fits = line.map(|line| self.line(&line)).is_ok();
            }
            self.set_open(!fits || !self.pending.unfinished().is_empty());
        }
        fits &= self.pending.unfinished().len() + self.event.len() <= MAX_MESSAGE;
        if !fits {
            (self.pending, self.event) = Default::default();
            let cause = format!("a message is longer than {} MiB", MAX_MESSAGE >> 20);
            self.tap.overflow(&cause);
        }
        fits
    }

    fn line(&mut self, line: &[u8]) {
        if self.boundary == Boundary::Lines {
            self.tap.record(self.row.clone(), line);
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.event.extend(data.strip_prefix(b" ").unwrap_or(data));
            self.event.push(b'\n');
        } else if line.is_empty() && self.event.pop().is_some() {
            (self.tap).record(self.row.clone(), &std::mem::take(&mut self.event));
        }
    }

    fn finish(&mut self) {
        if self.is_open {
            self.set_open(false);
            let rest = self.pending.finish().unwrap_or_default();
            self.tap.record(self.row.clone(), &rest);
        }
    }
}

impl Drop for Messages {
    fn drop(&mut self) {
        self.finish();
    }
}
