//! One connection's protocol events, kept for the journal, for the steps that are running, and for
//! a `wait` that follows them.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::reporter::Reporter;
use crate::journal::Topic;
use crate::journal::replies::mcp::Observed;
use crate::journal::replies::mcp_log::{ProtocolEvent, ProtocolLog};
use crate::suite::rules;

const MAX_MESSAGES: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;
/// More than this does not wait for its step's reply, so that it fits in a line of the journal.
const MAX_UNJOURNALED: usize = 32 << 20;

pub struct Backlog {
    reporter: Rc<Reporter>,
    connection: String,
    events: Vec<ProtocolEvent>,
    /// How many of them the journal has, and the size of the others.
    journaled: usize,
    unjournaled_bytes: usize,
    /// Steps in progress; more than one under `parallel`.
    running: usize,
    tally: Tally,
}

/// Of the events that are kept now.
#[derive(Default)]
struct Tally {
    messages: usize,
    bytes: usize,
    has_overflowed: bool,
    /// The places of those that a `wait` has taken.
    awaited: HashSet<usize>,
}

impl Backlog {
    pub fn new(reporter: Rc<Reporter>) -> Self {
        Self {
            connection: reporter.name_a_connection(),
            reporter,
            events: vec![ProtocolEvent::Connected],
            journaled: 0,
            unjournaled_bytes: 0,
            running: 0,
            tally: Tally::default(),
        }
    }

    /// A step that sends something starts. What came before it can no longer satisfy a `wait`.
    pub fn begin(&mut self) -> usize {
        if self.running == 0 {
            self.events.drain(..std::mem::take(&mut self.journaled));
            self.tally = Tally::default();
        }
        self.running += 1;
        self.events.len()
    }

    /// Completes the reply of the step that began at `start`. Events wait for that reply because a
    /// secret in it is learnt from it, and they may repeat the secret.
    pub fn add_to(&mut self, seen: &mut Observed, start: usize) {
        let journaled = self.events.get(start..self.journaled).unwrap_or_default();
        seen.add_messages(journaled.iter().cloned());
        seen.log = self.take_log(start);
    }

    /// Also for a step that gave no reply.
    pub fn end(&mut self) {
        self.running = self.running.saturating_sub(1);
        if self.running == 0 {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if let Some(log) = self.take_log(0) {
            self.reporter.note(Topic::McpLog, &log);
        }
    }

    fn take_log(&mut self, start: usize) -> Option<ProtocolLog> {
        let from = std::mem::replace(&mut self.journaled, self.events.len());
        let new = self.events.get(from..).filter(|new| !new.is_empty())?;
        let (earlier, events) = new.split_at_checked(start.saturating_sub(from))?;
        self.unjournaled_bytes = 0;
        Some(ProtocolLog {
            connection: self.connection.clone(),
            earlier: earlier.to_vec(),
            events: events.to_vec(),
        })
    }

    pub fn push(&mut self, event: ProtocolEvent) {
        // A server can cause these without end.
        let (is_limited, bytes) = match &event {
            ProtocolEvent::Notification { method, params, .. } => {
                (true, method.len() + memory_of(params))
            }
            ProtocolEvent::Request { id, method, params } => (
                true,
                method.len() + id.iter().chain([params]).map(memory_of).sum::<usize>(),
            ),
            ProtocolEvent::Accepted { body, .. } => (true, body.len()),
            ProtocolEvent::Answered { result, .. } => (true, memory_of(result)),
            ProtocolEvent::Interim { result, .. } => (false, memory_of(result)),
            _ => (false, 0),
        };
        if is_limited && !self.admits(&event, bytes) {
            return;
        }
        self.events.push(event);
        self.unjournaled_bytes += bytes;
        if self.running == 0 || self.unjournaled_bytes > MAX_UNJOURNALED {
            self.flush();
        }
    }

    fn admits(&mut self, event: &ProtocolEvent, bytes: usize) -> bool {
        let (tally, is_message) = (&mut self.tally, message(event).is_some());
        let limit = match tally.bytes < MAX_BYTES {
            true if tally.messages < MAX_MESSAGES => {
                tally.messages += usize::from(is_message);
                tally.bytes += bytes;
                return true;
            }
            true => MAX_MESSAGES.to_string(),
            false => format!("{} MiB of", MAX_BYTES >> 20),
        };
        if is_message && !std::mem::replace(&mut tally.has_overflowed, true) {
            let detail = format!("over {limit} notifications in one step; the rest were dropped");
            self.reporter.broken(rules::FLOOD, detail);
        }
        false
    }

    /// The parameters of each message with this method, since `start`.
    pub fn since(&self, start: usize, wanted: &str) -> impl Iterator<Item = (usize, &Value)> {
        let events = self.events.iter().enumerate().skip(start);
        events.filter_map(move |(place, event)| {
            let (method, params) = message(event)?;
            (method == wanted).then_some((place, params))
        })
    }

    /// The first of those that no earlier `wait` took.
    pub fn take(&mut self, method: &str) -> Option<Value> {
        let is_new = |(place, _): &(usize, _)| !self.tally.awaited.contains(place);
        let (place, params) = self.since(0, method).find(is_new)?;
        let params = params.clone();
        self.tally.awaited.insert(place);
        Some(params)
    }
}

/// The method and parameters of a server's notification or request.
fn message(event: &ProtocolEvent) -> Option<(&str, &Value)> {
    match event {
        ProtocolEvent::Notification { method, params, .. }
        | ProtocolEvent::Request { method, params, .. } => Some((method, params)),
        _ => None,
    }
}

/// Roughly. A frame's depth is limited.
fn memory_of(value: &Value) -> usize {
    let within = match value {
        Value::String(text) => text.len(),
        Value::Number(number) => number.as_str().len(),
        Value::Array(items) => items.iter().map(memory_of).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| size_of::<String>() + key.len() + memory_of(value))
            .sum(),
        Value::Null | Value::Bool(_) => 0,
    };
    size_of::<Value>() + within
}
