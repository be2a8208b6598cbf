//! The sending half of JSON-RPC, over any transport.

use std::rc::Rc;

use serde_json::{Value, json};

use super::error::Error;
use super::headers::Headers;
use super::inbox::{Awaited, Inbox};
use super::legacy_sse::LegacySse;
use super::reply::{Reply, Sent};
use super::stdio::Writer;
use super::streamable::Streamable;

pub enum Wire {
    Stdio(Rc<Writer>),
    Streamable(Rc<Streamable>),
    LegacySse(LegacySse),
}

pub struct Link {
    pub inbox: Rc<Inbox>,
    pub wire: Wire,
}

/// A request that was sent and not yet answered.
pub struct Flight {
    awaited: Awaited,
    sent: Sent,
}

/// A frame that expects a reply.
pub struct Outgoing {
    pub id: Value,
    pub bytes: Vec<u8>,
    pub headers: Headers,
    /// The server may be unable to read it, and then answers without an id.
    pub doubtful: bool,
    pub initializes: bool,
}

impl Link {
    pub fn request(&self, method: &str, params: Option<&Value>) -> Outgoing {
        let id = self.inbox.next_id();
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        if let Some(params) = params {
            message["params"] = params.clone();
        }
        Outgoing {
            id,
            bytes: message.to_string().into_bytes(),
            headers: Headers::new(),
            doubtful: false,
            initializes: method == "initialize",
        }
    }

    pub async fn launch(&self, out: Outgoing) -> Result<Flight, Error> {
        let awaited = self.inbox.expect(out.id, out.doubtful)?;
        let sent = match &self.wire {
            Wire::Stdio(writer) => {
                writer.line(out.bytes);
                Sent::default()
            }
            Wire::Streamable(http) => {
                let body = out.bytes.into();
                http.ask(body, &out.headers, &awaited.id, out.initializes)
                    .await?
            }
            Wire::LegacySse(sse) => Sent {
                status: Some(sse.post(out.bytes.into(), Some(&awaited.id)).await?),
                stream: None,
            },
        };
        Ok(Flight { awaited, sent })
    }

    /// Safe to cancel, and not to be called again once it has returned.
    pub async fn land(&self, flight: &mut Flight) -> Result<Reply, Error> {
        let body = flight.awaited.reply().await?;
        if let (Wire::Streamable(http), Some(stream)) = (&self.wire, flight.sent.stream.take()) {
            http.drain(stream);
        }
        let status = flight.sent.status;
        Ok(Reply { body, status })
    }

    pub async fn exchange(&self, out: Outgoing) -> Result<Reply, Error> {
        let mut flight = self.launch(out).await?;
        self.land(&mut flight).await
    }

    /// Sends a notification, and returns the HTTP status if there is one.
    pub async fn notify(
        &self,
        method: &str,
        params: Option<&Value>,
        headers: &Headers,
    ) -> Result<Option<u16>, Error> {
        self.inbox.open()?;
        let mut message = json!({"jsonrpc": "2.0", "method": method});
        if let Some(params) = params {
            message["params"] = params.clone();
        }
        let bytes = message.to_string().into_bytes();
        Ok(match &self.wire {
            Wire::Stdio(writer) => {
                writer.line(bytes);
                None
            }
            Wire::Streamable(http) => Some(http.tell(bytes.into(), headers).await?),
            Wire::LegacySse(sse) => Some(sse.post(bytes.into(), None).await?),
        })
    }

    pub fn streamable(&self) -> Option<&Rc<Streamable>> {
        match &self.wire {
            Wire::Streamable(http) => Some(http),
            _ => None,
        }
    }
}

impl Flight {
    pub fn status(&self) -> Option<u16> {
        self.sent.status
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(http) = self.streamable() {
            http.abort();
        }
    }
}
