//! The sending half of JSON-RPC, over any transport.

use std::rc::Rc;

use serde::Serialize;
use serde_json::Value;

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
    LegacySse(Box<LegacySse>),
}

pub struct Link {
    pub inbox: Rc<Inbox>,
    pub wire: Wire,
}

/// A request that was sent and not yet answered.
pub struct InFlight {
    awaited: Awaited,
    pub sent: Sent,
}

/// One message to send.
#[derive(Default)]
pub struct Outgoing {
    pub bytes: Vec<u8>,
    /// Null if it expects no reply.
    pub id: Value,
    pub headers: Headers,
    /// A step's own headers, which replace all others. An empty one is left out.
    pub overrides: Headers,
    /// The server may be unable to read it, and then answers without an id.
    pub may_lose_id: bool,
    pub initializes: bool,
}

impl Outgoing {
    pub fn of(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self {
            bytes,
            ..Self::default()
        }
    }
}

impl Link {
    pub fn request(&self, method: &str, params: Option<&Value>) -> Outgoing {
        self.request_as(self.inbox.next_id(), method, params)
    }

    pub fn request_as(&self, id: Value, method: &str, params: Option<&Value>) -> Outgoing {
        (self.inbox).log_request(&id, method, params.unwrap_or(&Value::Null));
        Outgoing {
            bytes: envelope(Some(&id), method, params),
            id,
            initializes: method == "initialize",
            ..Outgoing::default()
        }
    }

    pub async fn send(&self, out: Outgoing) -> Result<InFlight, Error> {
        let awaited = self.inbox.expect(out.id.clone(), out.may_lose_id)?;
        let mut sent = Sent::default();
        match &self.wire {
            Wire::Stdio(writer) => writer.line(out.bytes),
            Wire::Streamable(http) => sent = http.ask(out, &awaited.id).await?,
            Wire::LegacySse(sse) => {
                sent.status = Some(sse.endpoint.post(out, Some(&awaited.id)).await?)
            }
        }
        Ok(InFlight { awaited, sent })
    }

    /// Safe to cancel, and not to be called again once it has returned.
    pub async fn reply_to(&self, request: &mut InFlight) -> Result<Reply, Error> {
        let body = request.awaited.reply().await?;
        if let Some((http, stream)) = self.streamable().zip(request.sent.stream.take()) {
            http.drain(stream);
        }
        let status = request.sent.status;
        Ok(Reply { body, status })
    }

    pub async fn exchange(&self, out: Outgoing) -> Result<Reply, Error> {
        self.reply_to(&mut self.send(out).await?).await
    }

    /// Sends a notification. Over HTTP the reply has its status, and the error in its body if any.
    pub async fn notify(
        &self,
        method: &str,
        params: Option<&Value>,
        headers: Headers,
    ) -> Result<Reply, Error> {
        self.inbox.check_open()?;
        let (out, mut reply) = (
            Outgoing::of(envelope(None, method, params)),
            Reply::default(),
        );
        match &self.wire {
            Wire::Stdio(writer) => writer.line(out.bytes),
            Wire::Streamable(http) => reply = http.tell(Outgoing { headers, ..out }).await?,
            Wire::LegacySse(sse) => reply.status = Some(sse.endpoint.post(out, None).await?),
        }
        Ok(reply)
    }

    pub fn streamable(&self) -> Option<&Rc<Streamable>> {
        match &self.wire {
            Wire::Streamable(http) => Some(http),
            _ => None,
        }
    }
}

fn envelope(id: Option<&Value>, method: &str, params: Option<&Value>) -> Vec<u8> {
    #[derive(Serialize)]
    #[serde(tag = "jsonrpc", rename = "2.0")]
    struct Envelope<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
        method: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        params: Option<&'a Value>,
    }
    serde_json::to_vec(&Envelope { id, method, params }).unwrap_or_default()
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(http) = self.streamable() {
            http.abort();
        }
    }
}
