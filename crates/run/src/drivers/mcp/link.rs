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
use super::web::Post;
use crate::protocol::conversation::Asked;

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
pub struct Flight {
    awaited: Awaited,
    sent: Sent,
}

/// A frame that expects a reply.
pub struct Outgoing {
    pub id: Value,
    pub bytes: Vec<u8>,
    pub headers: Headers,
    /// A step's own headers, which replace ours.
    pub overrides: Headers,
    pub asked: Asked,
    /// The server may be unable to read it, and then answers without an id.
    pub doubtful: bool,
    pub initializes: bool,
}

impl Link {
    pub fn request(&self, method: &str, params: Option<&Value>) -> Outgoing {
        self.request_as(self.inbox.next_id(), method, params)
    }

    pub fn request_as(&self, id: Value, method: &str, params: Option<&Value>) -> Outgoing {
        Outgoing {
            bytes: envelope(Some(&id), method, params),
            id,
            headers: Headers::new(),
            overrides: Headers::new(),
            asked: Asked::by(method, params.unwrap_or(&Value::Null)),
            doubtful: false,
            initializes: method == "initialize",
        }
    }

    pub async fn launch(&self, out: Outgoing) -> Result<Flight, Error> {
        (self.inbox.conversation.borrow_mut()).sent(&out.id, out.asked);
        let awaited = self.inbox.expect(out.id, out.doubtful)?;
        let sent = match &self.wire {
            Wire::Stdio(writer) => {
                writer.line(out.bytes);
                Sent::default()
            }
            Wire::Streamable(http) => {
                let post = Post {
                    body: out.bytes.into(),
                    headers: out.headers,
                    overrides: out.overrides,
                };
                http.ask(post, &awaited.id, out.initializes).await?
            }
            Wire::LegacySse(sse) => {
                let post = Post {
                    overrides: out.overrides,
                    ..Post::of(out.bytes)
                };
                Sent {
                    status: Some(sse.post(post, Some(&awaited.id)).await?),
                    stream: None,
                }
            }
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

    /// Sends a notification. Over HTTP the reply has its status, and the error in its body if any.
    pub async fn notify(
        &self,
        method: &str,
        params: Option<&Value>,
        headers: Headers,
    ) -> Result<Reply, Error> {
        self.inbox.open()?;
        let bytes = envelope(None, method, params);
        Ok(match &self.wire {
            Wire::Stdio(writer) => {
                writer.line(bytes);
                Reply::default()
            }
            Wire::Streamable(http) => {
                http.tell(Post {
                    headers,
                    ..Post::of(bytes)
                })
                .await?
            }
            Wire::LegacySse(sse) => Reply {
                status: Some(sse.post(Post::of(bytes), None).await?),
                ..Reply::default()
            },
        })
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
    struct Envelope<'a> {
        jsonrpc: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
        method: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        params: Option<&'a Value>,
    }
    let jsonrpc = "2.0";
    serde_json::to_vec(&Envelope {
        jsonrpc,
        id,
        method,
        params,
    })
    .unwrap_or_default()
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
