//! Opens a connection's transport, and tells the subject's refusal from a fault of ours.

use super::framing::{self, Channel};
use crate::drivers::websocket::{self, NoSocket};
use crate::drivers::{Drivers, http, transport};
use crate::journal::Fault;
use crate::suite::actions::connection::ConnectionSpec;
use futures_util::{SinkExt, StreamExt, TryStreamExt, future};
use std::error::Error;
use std::io;
use tokio_tungstenite::tungstenite::{self, Message, error::ProtocolError};

pub(super) enum NoChannel {
    /// By the other side, which a step may expect.
    Refused(String),
    /// The other side was never asked, so this satisfies no check.
    Fault(Fault),
}

impl From<Fault> for NoChannel {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl NoChannel {
    fn of_stream(target: &str, error: &io::Error) -> Self {
        let message = format!("{target}: {error}");
        match error.kind() {
            _ if transport::is_refusal(error) => Self::Refused(message),
            io::ErrorKind::InvalidInput => Fault::invalid(message).into(),
            _ => Fault::could_not_run(message).into(),
        }
    }

    fn of_websocket(url: &str, error: NoSocket) -> Self {
        let NoSocket::Http(error) = error else {
            return Self::Refused(error.to_string());
        };
        // Such as a name that has no address, or a path that no socket can have. A failed
        // TLS handshake has no number from the system either, but is the other side's doing.
        let is_ours = |cause: &io::Error| {
            use io::ErrorKind::{InvalidData, Other, UnexpectedEof};
            cause.raw_os_error().is_none()
                && !transport::is_refusal(cause)
                && !matches!(cause.kind(), InvalidData | Other | UnexpectedEof)
        };
        let could_not_ask = std::iter::successors(error.source(), |&cause| cause.source())
            .any(|cause| cause.downcast_ref().is_some_and(is_ours));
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
        (_, Some(target), ..) => transport::tcp(target)
            .await
            .map_err(|error| NoChannel::of_stream(target, &error))?,
        (_, _, Some(path), _) => transport::unix(&drivers.host.path(&**path))
            .await
            .map_err(|error| NoChannel::of_stream(path, &error))?,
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
    let socket = websocket::open(request, spec.protocol.as_deref()).await;
    let (outgoing, incoming) = socket
        .map_err(|error| NoChannel::of_websocket(url, error))?
        .split();
    let text = |message| {
        websocket::payload(&message).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    };
    Ok(Channel {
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
