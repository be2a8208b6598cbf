//! Writes one connection's traffic to the journal.

use crate::drivers::Host;
use crate::drivers::host::unix_ms;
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
        self.services
            .address(service)
            .ok_or_else(|| Fault::unreachable(format!("the service `{service}` has not started")))
    }

    pub fn upstream_url(&self) -> Result<reqwest::Url, Fault> {
        let local = || {
            self.services
                .port(&self.spec.service)
                .map(|port| format!("http://localhost:{port}"))
        };
        crate::drivers::http::url(&self.address()?.url.map_or_else(local, Ok)?)
    }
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
        tap.note(Direction::Connect, "");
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

    pub fn note(&self, direction: Direction, text: &str) {
        self.record(self.row(direction), text.as_bytes());
    }

    pub fn record(&self, row: Traffic, body: &[u8]) {
        let total = &self.actor.shared.bytes;
        let before = total.replace(total.get() + body.len() + ENTRY_SIZE);
        if total.get() <= MAX_TRAFFIC {
            let (text, unix_ms) = (
                String::from_utf8_lossy(body).into_owned(),
                unix_ms(std::time::SystemTime::now()),
            );
            self.actor.host.sink.record(Event::Wire(Traffic {
                text,
                unix_ms,
                ..row
            }));
        } else if before <= MAX_TRAFFIC {
            self.overflow(&format!(
                "the lane has more than {} MiB of traffic",
                MAX_TRAFFIC >> 20
            ));
        }
    }

    pub fn overflow(&self, cause: &str) {
        let detail = format!("traffic of `{}` was lost: {cause}", self.actor.name);
        self.actor
            .host
            .sink
            .anomaly(WIRE_OVERFLOW, &self.actor.recorder, detail);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    /// One message, of this length if that is stated.
    Body(Option<u64>),
    Lines,
    /// Server-sent events.
    Events,
}

/// Cuts one direction of a stream into messages. What is left when it is dropped is recorded too.
pub(super) struct Messages {
    tap: Tap,
    row: Traffic,
    framing: Framing,
    pending: Vec<u8>,
    event: Vec<u8>,
    after_cr: bool,
    is_open: bool,
}

impl Messages {
    pub fn new(tap: &Tap, row: Traffic, framing: Framing) -> Self {
        let (pending, event) = Default::default();
        let mut messages = Self {
            tap: tap.clone(),
            row,
            framing,
            pending,
            event,
            after_cr: false,
            is_open: false,
        };
        messages.set_open(matches!(framing, Framing::Body(_)));
        messages
    }

    pub fn is_request(&self) -> bool {
        self.row.direction == Direction::Request
    }

    fn set_open(&mut self, is_open: bool) {
        if self.is_request() {
            self.tap
                .actor
                .unfinished
                .update(|count| count + usize::from(is_open) - usize::from(self.is_open));
        }
        self.is_open = is_open;
    }

    /// Called before `bytes` are passed on, so that the journal is never behind the wire.
    /// False if the message is too long, and the connection must end.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        if let Framing::Body(length) = self.framing {
            self.pending.extend_from_slice(bytes);
            if length == Some(self.pending.len() as u64) {
                self.finish();
            }
        } else {
            let is_events = self.framing == Framing::Events;
            for part in bytes.split_inclusive(|&byte| byte == b'\n' || (is_events && byte == b'\r'))
            {
                let follows_cr =
                    std::mem::replace(&mut self.after_cr, is_events && part.ends_with(b"\r"));
                match part.split_last() {
                    Some((b'\n', [])) if follows_cr => {}
                    Some((end, line)) if *end == b'\n' || self.after_cr => self.line(line),
                    _ => self.pending.extend_from_slice(part),
                }
            }
            self.set_open(!self.pending.is_empty());
        }
        let fits = self.pending.len() + self.event.len() <= MAX_MESSAGE;
        if !fits {
            (self.pending, self.event) = Default::default();
            self.tap.overflow(&format!(
                "a message is longer than {} MiB",
                MAX_MESSAGE >> 20
            ));
        }
        fits
    }

    fn line(&mut self, end: &[u8]) {
        self.pending.extend_from_slice(end);
        let line = std::mem::take(&mut self.pending);
        if self.framing == Framing::Lines {
            self.tap
                .record(self.row.clone(), line.strip_suffix(b"\r").unwrap_or(&line));
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.event
                .extend_from_slice(data.strip_prefix(b" ").unwrap_or(data));
            self.event.push(b'\n');
        } else if line.is_empty() && self.event.pop().is_some() {
            self.tap
                .record(self.row.clone(), &std::mem::take(&mut self.event));
        }
    }

    fn finish(&mut self) {
        if self.is_open {
            self.set_open(false);
            self.tap
                .record(self.row.clone(), &std::mem::take(&mut self.pending));
        }
    }
}

impl Drop for Messages {
    fn drop(&mut self) {
        self.finish();
    }
}
