//! Relays HTTP/1.1, passing bodies on as they arrive.

use super::tap::{Boundary, Messages, Tap, is_down};
use crate::drivers::http::{causes, headers};
use crate::drivers::websocket;
use crate::journal::{Direction, Fault, Traffic};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{self, HeaderMap, HeaderName};
use hyper::{Request, Response, StatusCode};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

/// Headers that belong to one connection, not to the message.
const HOP_BY_HOP: [HeaderName; 6] = [
    // A compressed message could not be recorded.
    header::SEC_WEBSOCKET_EXTENSIONS,
    header::HOST,
    header::CONNECTION,
    header::TRANSFER_ENCODING,
    header::TE,
    header::EXPECT,
];

pub(super) async fn serve(stream: TcpStream, tap: Tap) {
    let service = hyper::service::service_fn(|request| {
        let tap = tap.clone();
        let answer = forward(request, tap.clone());
        async move { answer.await.inspect_err(|fault| tap.fail(&fault.message)) }
    });
    let stream = hyper_util::rt::TokioIo::new(stream);
    let served = hyper::server::conn::http1::Builder::new()
        .auto_date_header(false)
        .serve_connection(stream, service)
        .with_upgrades()
        .await;
    if let Some(error) = served.err().filter(hyper::Error::is_parse) {
        tap.fail(&format!(
            "the actor sent something that is not HTTP/1.1: {error}"
        ));
    }
}

/// Recording starts before the future is first polled. An error closes the actor's connection,
/// much as a service that is down would.
fn forward(
    mut request: Request<Incoming>,
    tap: Tap,
) -> impl Future<Output = Result<Response<reqwest::Body>, Fault>> {
    let upgrade =
        websocket::is_asked_for(request.headers()).then(|| hyper::upgrade::on(&mut request));
    let (head, body) = request.into_parts();
    let row = Traffic {
        method: Some(head.method.to_string()),
        path: head.uri.path_and_query().map(ToString::to_string),
        headers: headers(&head.headers),
        ..tap.row(Direction::Request)
    };
    let messages = Messages::new(&tap, row, Boundary::Body(body.size_hint().exact()));
    let body = (!body.is_end_stream()).then(|| tee(body.into_data_stream(), messages));
    async move {
        // Only the path and query are the actor's; the host is always the service's.
        let mut url = tap.actor.upstream_url()?;
        url.set_path(head.uri.path());
        url.set_query(head.uri.query());
        let request = tap.actor.host.http()?.request(head.method, url);
        let mut request = request.headers(end_to_end(head.headers));
        if upgrade.is_some() {
            request = request.header(header::CONNECTION, "Upgrade");
        }
        if let Some(body) = body {
            request = request.body(body);
        }
        let reply = (request.send().await).map_err(|it| is_down(causes(&it.without_url())))?;
        let upgrade = upgrade.filter(|_| reply.status() == StatusCode::SWITCHING_PROTOCOLS);
        Ok(match upgrade {
            Some(upgrade) => super::sockets::accept(upgrade, reply, tap),
            None => answer(reply, &tap),
        })
    }
}

fn answer(reply: reqwest::Response, tap: &Tap) -> Response<reqwest::Body> {
    let (status, reply_headers) = (reply.status(), reply.headers().clone());
    let bare = Traffic {
        status: Some(status.as_u16()),
        ..tap.row(Direction::Response)
    };
    let row = Traffic {
        headers: headers(&reply_headers),
        ..bare.clone()
    };
    let content_type = reply_headers.get(header::CONTENT_TYPE);
    let content_type = content_type.map(|value| value.as_bytes().to_ascii_lowercase());
    let messages = if content_type.is_some_and(|value| value.starts_with(b"text/event-stream")) {
        tap.record(row, b"");
        Messages::new(tap, bare, Boundary::Events)
    } else {
        Messages::new(tap, row, Boundary::Body(reply.content_length()))
    };
    let mut response = Response::new(match reply.content_length() {
        Some(0) => reqwest::Body::default(),
        _ => tee(reply.bytes_stream(), messages),
    });
    *response.status_mut() = status;
    *response.headers_mut() = end_to_end(reply_headers);
    response
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
}

/// The same body, recorded on its way. A request is read to its end even if nobody takes it.
fn tee<E: std::fmt::Display>(
    body: impl Stream<Item = Result<Bytes, E>> + 'static,
    mut messages: Messages,
) -> reqwest::Body {
    let (sender, mut receiver) = mpsc::channel(4);
    tokio::task::spawn_local(async move {
        let mut body = std::pin::pin!(body);
        loop {
            let chunk = tokio::select! {
                biased;
                chunk = body.next() => chunk,
                () = sender.closed(), if !messages.is_request() => None,
            };
            let chunk = match chunk {
                None => break,
                Some(Ok(bytes)) if messages.push(&bytes) => Ok(bytes),
                Some(Ok(_)) => Err(std::io::Error::other("the message is too long")),
                Some(Err(error)) => Err(std::io::Error::other(error.to_string())),
            };
            let is_last = chunk.is_err();
            if (sender.send(chunk).await.is_err() && !messages.is_request()) || is_last {
                break;
            }
        }
    });
    let chunks = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
    reqwest::Body::wrap_stream(chunks)
}
