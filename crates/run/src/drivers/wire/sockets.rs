//! Relays a WebSocket, and records each of its messages.

use super::tap::Tap;
use crate::drivers::http::headers;
use crate::drivers::websocket;
use crate::journal::{Direction, Traffic};
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use hyper::Response;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{Error, Message};

/// Passes on the service's 101 response. The relay begins once the actor has that.
pub(super) fn accept(
    actor: OnUpgrade,
    reply: reqwest::Response,
    tap: Tap,
) -> Response<reqwest::Body> {
    let mut response = Response::new(reqwest::Body::default());
    (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
    let row = Traffic {
        status: Some(reply.status().as_u16()),
        headers: headers(reply.headers()),
        ..tap.row(Direction::Response)
    };
    tap.record(row, b"");
    tokio::task::spawn_local(async move {
        let (Ok(actor), Ok(service)) = (actor.await, reply.upgrade().await) else {
            return tap.fail("the WebSocket was lost in its handshake");
        };
        let actor = websocket::wrap(TokioIo::new(actor), Role::Server).await;
        let (to_actor, from_actor) = actor.split();
        let (to_service, from_service) = websocket::wrap(service, Role::Client).await.split();
        tokio::select! {
            () = pass(from_actor, to_service, &tap, Direction::Request) => {}
            () = pass(from_service, to_actor, &tap, Direction::Response) => {}
        }
    });
    response
}

async fn pass(
    mut from: impl Stream<Item = Result<Message, Error>> + Unpin,
    mut to: impl Sink<Message> + Unpin,
    tap: &Tap,
    direction: Direction,
) {
    while let Some(message) = from.next().await {
        let message = match message {
            Ok(message) => message,
            Err(Error::Capacity(cause)) => return tap.overflow(&cause.to_string()),
            Err(Error::Io(_) | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => {
                return;
            }
            Err(error) => return tap.fail(&format!("the WebSocket broke: {error}")),
        };
        let payload = websocket::payload(&message);
        payload
            .into_iter()
            .for_each(|bytes| tap.record(tap.row(direction), bytes));
        // Each side's pings are answered here.
        if payload.is_some() || message.is_close() {
            let _ = to.send(message).await;
        }
    }
}
