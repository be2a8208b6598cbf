//! Opens a connection's transport, and tells the subject's refusal from a fault of ours.

use super::framing::{self, Channel};
use crate::drivers::websocket::{self, NoSocket};
use crate::drivers::{Drivers, http, transport};
use crate::journal::Fault;
use crate::suite::actions::connection::ConnectionSpec;
use futures_util::{SinkExt, StreamExt, TryStreamExt, future};
use std::io;
use tokio_tungstenite::tungstenite::{self, Message, error::ProtocolError};

pub(super) enum NoChannel {
    /// The other side refused, which a step may expect.
    Refused(String),
    /// The other side was never asked, so this satisfies no check.
    Fault(Fault),
}

impl From<Fault> for NoChannel {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

fn refusal(target: &str) -> impl FnOnce(io::Error) -> NoChannel {
    move |error| match (error.kind(), format!("{target}: {error}")) {
        (_, message) if transport::is_refusal(&error) => NoChannel::Refused(message),
        (io::ErrorKind::InvalidInput, message) => Fault::invalid(message).into(),
        (_, message) => Fault::could_not_run(message).into(),
    }
}

impl NoChannel {
    fn of_websocket(url: &str, error: NoSocket) -> Self {
        let NoSocket::Http(error) = error else {
            return Self::Refused(error.to_string());
        };
        // Errors on our side have no OS code: a name without an address, or a path that no socket
        // can have. Nor has a failed TLS handshake, but that is the other side's doing.
        let is_ours = |cause: &io::Error| {
            use io::ErrorKind::{InvalidData, Other, UnexpectedEof};
            cause.raw_os_error().is_none()
                && !transport::is_refusal(cause)
                && !matches!(cause.kind(), InvalidData | Other | UnexpectedEof)
        };
        let could_not_ask = http::chain(&error).any(|it| it.downcast_ref().is_some_and(is_ours));
        let (is_invalid, message) = (error.is_builder(), http::describe(error, Some(url)));
        match () {
            () if is_invalid => Fault::invalid(message).into(),
            () if could_not_ask => Fault::could_not_run(message).into(),
            () => Self::Refused(message),
        }
    }
}

pub(super) async fn dial(drivers: &Drivers, spec: &ConnectionSpec) -> Result<Channel, NoChannel> {
    let stream = match (&spec.websocket, &spec.tcp, &spec.unix, &spec.service) {
        (Some(url), ..) => return dial_websocket(drivers, spec, url).await,
        (_, Some(target), ..) => (transport::tcp(target).await).map_err(refusal(target))?,
        (_, _, Some(path), _) => {
            (transport::unix(&drivers.host.path(&**path)).await).map_err(refusal(path))?
        }
        (.., Some(service)) => drivers.services.pipes(service).await?,
        _ => {
            let lack = "a connection needs one of `websocket`, `tcp`, `unix` and `service`";
            return Err(Fault::invalid(lack).into());
        }
    };
    Ok(framing::channel(stream, spec.framing.unwrap_or_default()))
}

async fn dial_websocket(
    drivers: &Drivers,
    spec: &ConnectionSpec,
    url: &str,
) -> Result<Channel, NoChannel> {
    // A service's `url`, and a recorder's, start with `http`.
    let over_http = (url.strip_prefix("ws")).map_or(url.to_owned(), |rest| format!("http{rest}"));
    let bad = |_| Fault::invalid(format!("`{url}` is not a ws:// or wss:// URL"));
    let client = drivers.host.http_over(spec.unix.as_deref())?;
    let mut request = client.get(http::url(&over_http).map_err(bad)?);
    for (name, value) in &spec.headers {
        request = request.header(name, &**value);
    }
    let socket = websocket::open(request, spec.protocol.as_deref()).await;
    let (outgoing, incoming) =
        (socket.map_err(|error| NoChannel::of_websocket(url, error))?).split();
    let text = |message| future::ok(websocket::payload(&message).map(framing::text));
    let message = |text: String| future::ok(Message::text(text));
    Ok(Channel {
        incoming: Box::pin(incoming.map_err(as_io).try_filter_map(text)),
        outgoing: Box::pin(outgoing.sink_map_err(io::Error::other).with(message)),
    })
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
