//! One socket to an agent. Every wait may be abandoned without losing part of a line.

use super::line::{self, Endpoint, Event, Malformed};
use crate::drivers::line_splitter::{LineSplitter, LineTooLong};
use crate::drivers::transport::{self, Duplex};
use crate::journal::Fault;
use futures_util::FutureExt;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// An agent cuts a message at 4096 characters, which is 24 KiB if every one is escaped.
const LINE_LIMIT: usize = 64 * 1024;
/// Dropping events could hide the one that a check looks for, so more than this is a fault.
const EVENT_LIMIT: usize = 10_000;
/// How long an agent gets to close its side.
const CLOSE_WAIT: Duration = Duration::from_secs(2);

pub struct Connection {
    stream: Duplex,
    lines: LineSplitter,
    port: u16,
    /// The greeting's `version` and `agent`.
    pub greeting: Value,
    /// Events that answered nothing, and that no step has reported yet.
    unreported: Vec<Event>,
}

impl From<Malformed> for Fault {
    fn from(error: Malformed) -> Self {
        Self::broke(format!("the agent sent {error}"))
    }
}

impl Connection {
    pub async fn open(endpoint: &Endpoint) -> Result<Self, Fault> {
        let port = endpoint.port;
        let refused = |error| Fault::unreachable(format!("no agent on 127.0.0.1:{port}: {error}"));
        let stream = transport::tcp(&format!("127.0.0.1:{port}")).await;
        let mut connection = Self {
            stream: stream.map_err(refused)?,
            lines: LineSplitter::new(LINE_LIMIT - "\n".len()),
            port,
            greeting: Value::Null,
            unreported: Vec::new(),
        };
        let ungreeted = || {
            Fault::unreachable(format!(
                "the agent on port {port} hung up without a greeting: it has too many clients, \
                 or wants the token from its current port file"
            ))
        };
        if let Some(token) = &endpoint.token {
            (connection.send(&format!("AUTH {token}")).await).map_err(|_| ungreeted())?;
        }
        let event = connection.read().await?.ok_or_else(ungreeted)?;
        let (version, agent) = (event.other.get("version"), event.other.get("agent"));
        if event.level != "CONNECTED" || !version.is_some_and(Value::is_u64) {
            return Err(Fault::broke(format!(
                "the first line from port {port} is not a CONNECTED greeting with a version: {}",
                json!(event)
            )));
        }
        connection.greeting = json!({ "version": version, "agent": agent });
        Ok(connection)
    }

    pub async fn send(&mut self, command: &str) -> Result<(), Fault> {
        let line = format!("{command}\n");
        let sent = self.stream.to.write_all(line.as_bytes()).await;
        sent.map_err(|_| self.hung_up())
    }

    /// Reads until `pick` takes an event. The others are kept for `take_events`.
    pub async fn wait_for<T>(
        &mut self,
        pick: impl Fn(&Event) -> Option<T>,
    ) -> Result<(Event, T), Fault> {
        loop {
            let event = self.read().await?.ok_or_else(|| self.hung_up())?;
            match pick(&event) {
                Some(picked) => return Ok((event, picked)),
                None if event.level == "HEARTBEAT" => {}
                None if self.unreported.len() < EVENT_LIMIT => self.unreported.push(event),
                None => {
                    let flood = format!("the agent sent over {EVENT_LIMIT} events and no answer");
                    return Err(Fault::broke(flood));
                }
            }
        }
    }

    /// Sets aside what has arrived so far, so that it cannot pass for the next command's answer.
    pub async fn catch_up(&mut self) -> Result<(), Fault> {
        // The runtime learns that a socket is readable only between tasks.
        tokio::task::yield_now().await;
        let arrived = tokio::task::unconstrained(self.wait_for(|_| None::<()>)).now_or_never();
        arrived.transpose().map(drop)
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.unreported)
    }

    /// Waits for the agent to close too. It has then read every command, which a reset could have
    /// discarded, and has freed one of its five client slots for the next step.
    pub async fn close(&mut self) {
        if self.stream.to.shutdown().await.is_ok() {
            let mut discard = tokio::io::sink();
            let rest = tokio::io::copy(&mut self.stream.from, &mut discard);
            let _ = tokio::time::timeout(CLOSE_WAIT, rest).await;
        }
    }

    /// None once the agent has closed or reset the socket.
    async fn read(&mut self) -> Result<Option<Event>, Fault> {
        let mut buffer = [0; 8 << 10];
        loop {
            if let Some(line) = self.lines.next() {
                let long =
                    |LineTooLong| format!("the agent sent a line of over {LINE_LIMIT} bytes");
                return Ok(Some(line::parse_event(
                    &line.map_err(long).map_err(Fault::broke)?,
                )?));
            }
            match self.stream.from.read(&mut buffer).await {
                Ok(count @ 1..) => self.lines.push(&buffer[..count]),
                _ => return Ok(None),
            }
        }
    }

    fn hung_up(&self) -> Fault {
        let port = self.port;
        Fault::broke(format!("the agent on port {port} closed the connection"))
    }
}
