//! A lane's connections. A transport carries bytes, a framing makes messages of them, and a link
//! holds those messages and speaks JSON-RPC.

mod framing;
mod link;

use super::arrival::after_any_exit;
use super::file_name::safe_name;
use super::process::Capture;
use super::{Drivers, Perform, Terms, http, transport, websocket};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::journal::replies::arrival::Arrival;
use crate::journal::replies::connection::{Answered, Connected, Ending};
use crate::suite::actions::connection::{
    ClosedAction, Connect, ConnectAction, ConnectionSpec, DisconnectAction, Receive, ReceiveAction,
    Rpc, RpcAction,
};
use framing::Channel;
use futures_util::{SinkExt, StreamExt, TryStreamExt, future};
use link::Link;
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use tokio::time::Instant;
use tokio_tungstenite::tungstenite::{self, Message, error::ProtocolError};

#[derive(Default)]
pub struct Connections {
    /// A closed one stays, since what it received can still be read.
    links: RefCell<BTreeMap<String, Rc<Link>>>,
    opened: Cell<usize>,
}

impl Connections {
    fn link(&self, name: &str) -> Result<Rc<Link>, Fault> {
        let link = self.links.borrow().get(name).cloned();
        link.ok_or_else(|| {
            Fault::invalid(format!(
                "the connection `{name}` is not open; add `connect: {name}`"
            ))
        })
    }

    pub async fn send(&self, name: &str, text: String) -> Result<(), Fault> {
        self.link(name)?.send(text).await
    }

    pub(super) async fn close(&self) {
        for link in self.links.take().values() {
            link.close().await;
        }
    }
}

/// The inner error is the other side's refusal, which a step may expect.
async fn dial(drivers: &Drivers, spec: &ConnectionSpec) -> Result<Result<Channel, String>, Fault> {
    let stream = match (&spec.websocket, &spec.tcp, &spec.unix, &spec.service) {
        (Some(url), ..) => return dial_websocket(drivers, spec, url).await,
        (_, Some(target), ..) => transport::tcp(target)
            .await
            .map_err(|error| format!("{target}: {error}")),
        (_, _, Some(path), _) => transport::unix(&drivers.host.path(&**path))
            .await
            .map_err(|error| format!("{path}: {error}")),
        (.., Some(service)) => Ok(drivers.services.pipes(service).await?),
        _ => {
            return Err(Fault::invalid(
                "a connection needs one of `websocket`, `tcp`, `unix` and `service`",
            ));
        }
    };
    Ok(stream.map(|stream| framing::channel(stream, spec.framing.unwrap_or_default())))
}

async fn dial_websocket(
    drivers: &Drivers,
    spec: &ConnectionSpec,
    url: &str,
) -> Result<Result<Channel, String>, Fault> {
    // A service's `url`, and a recorder's, start with `http`.
    let over_http = url
        .strip_prefix("ws")
        .map_or(url.to_owned(), |rest| format!("http{rest}"));
    let bad = |_| Fault::invalid(format!("`{url}` is not a ws:// or wss:// URL"));
    let request = drivers
        .host
        .http_over(spec.unix.as_deref())?
        .get(http::url(&over_http).map_err(bad)?);
    let request = spec.headers.iter().fold(request, |request, (name, value)| {
        request.header(name, &**value)
    });
    let socket = websocket::open(request, spec.protocol.as_deref(), url).await;
    Ok(socket.map_err(|error| error.to_string()).map(|socket| {
        let (outgoing, incoming) = socket.split();
        let text = |message| {
            websocket::payload(&message).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        };
        Channel {
            incoming: Box::pin(
                incoming
                    .map_err(as_io)
                    .try_filter_map(move |message| future::ok(text(message))),
            ),
            outgoing: Box::pin(
                outgoing
                    .sink_map_err(io::Error::other)
                    .with(|text: String| future::ok(Message::text(text))),
            ),
        }
    }))
}

/// A side that just goes away has closed the connection; anything else breaks the protocol.
fn as_io(error: tungstenite::Error) -> io::Error {
    match error {
        tungstenite::Error::Io(error) => error,
        tungstenite::Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {
            io::ErrorKind::ConnectionReset.into()
        }
        other => io::Error::new(io::ErrorKind::InvalidData, other),
    }
}

impl Perform for ConnectAction {
    async fn perform(
        drivers: &Drivers,
        Connect { name, spec }: Connect,
        _: Terms<'_>,
    ) -> Result<Connected, Fault> {
        let (host, connections) = (&drivers.host, &drivers.connections);
        let old = connections.links.borrow_mut().remove(&name);
        if let Some(old) = old {
            old.close().await;
        }
        let channel = match dial(drivers, &spec).await? {
            Ok(channel) => channel,
            Err(refusal) => {
                return Ok(Connected {
                    error: Some(refusal),
                });
            }
        };
        connections.opened.update(|count| count + 1);
        let log = format!(
            "connection-{:03}-{}.log",
            connections.opened.get(),
            safe_name(&host.redactor.borrow().text(&name))
        );
        let link = Link::open(host, &name, channel, spec.answers, Capture::new(host, &log));
        connections.links.borrow_mut().insert(name, link);
        Ok(Connected { error: None })
    }
}

impl Perform for DisconnectAction {
    async fn perform(drivers: &Drivers, name: String, _: Terms<'_>) -> Result<Done, Fault> {
        drivers.connections.link(&name)?.close().await;
        Ok(Done {})
    }
}

impl Perform for ClosedAction {
    const KEEPS_TIME: bool = true;

    async fn perform(drivers: &Drivers, name: String, terms: Terms<'_>) -> Result<Ending, Fault> {
        drivers.connections.link(&name)?.ending(terms.limit).await
    }
}

impl Perform for ReceiveAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Receive,
        terms: Terms<'_>,
    ) -> Result<Arrival, Fault> {
        let (link, marks) = (
            drivers.connections.link(&request.from)?,
            &drivers.host.marks,
        );
        let period = marks.since(terms.since)?;
        if request.silent {
            marks.catch_up().await;
            return Ok(link.look(period, &request.wanted));
        }
        let arrival = link.receive(period, &request.wanted, Instant::now() + terms.limit);
        Ok(after_any_exit(arrival.await?).await)
    }
}

impl Perform for RpcAction {
    async fn perform(drivers: &Drivers, request: Rpc, _: Terms<'_>) -> Result<Answered, Fault> {
        let link = drivers.connections.link(&request.to)?;
        let mut message = json!({ "jsonrpc": "2.0", "method": request.method });
        if let Some(params) = request.params {
            message["params"] = params;
        }
        let response = match request.notify {
            true => link.send(message.to_string()).await.map(|()| None),
            false => link.call(message).await.map(Some),
        };
        Ok(Answered {
            response: response?,
        })
    }
}
