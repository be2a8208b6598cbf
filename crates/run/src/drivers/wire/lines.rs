//! Relays a line protocol: to a service's socket, or to a fresh copy of a stdio server.

use super::tap::{Boundary, Messages, Tap, is_down};
use crate::drivers::service::end_after_input;
use crate::drivers::transport;
use crate::journal::replies::service::How;
use crate::journal::{Direction, Fault};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

/// How long to listen to an actor whose service is down, to see what it meant to say.
const LAST_WORDS: Duration = Duration::from_millis(50);

pub(super) async fn to_socket(actor: TcpStream, tap: Tap) {
    let service = async {
        let port = tap.actor.services.port(&tap.actor.spec.service)?;
        transport::tcp(&port.to_string()).await.map_err(is_down)
    };
    match service.await {
        Ok(service) => relay(actor, service.from, service.to, &tap).await,
        Err(fault) => refuse(actor, &tap, &fault).await,
    }
}

pub(super) async fn to_process(actor: TcpStream, tap: Tap) {
    let started = async {
        let mut launch = tap.actor.address()?.launch.duplex();
        launch.name = format!("{}-for-{}", launch.name, tap.actor.name);
        tap.actor.host.spawn(launch).await
    };
    let server = match started.await {
        Ok(server) => server,
        Err(fault) => return refuse(actor, &tap, &fault).await,
    };
    let servers = &tap.actor.shared.servers;
    (servers.borrow_mut()).push((tap.actor.name.clone(), server.clone()));
    if let Some((from_server, to_server)) = server.take_stdout().zip(server.take_stdin()) {
        relay(actor, from_server, to_server, &tap).await;
    }
    if let (exit @ 1.., How::Closed) = end_after_input(&server).await {
        let tail = server.tail();
        tap.fail(&format!("the server exited with status {exit}{tail}"));
    }
}

async fn refuse(actor: TcpStream, tap: &Tap, fault: &Fault) {
    tap.fail(&fault.message);
    let listening = copy(actor, tokio::io::sink(), tap, Direction::Request);
    let _ = tokio::time::timeout(LAST_WORDS, listening).await;
}

/// Ends when the service does. The end of the actor's side is passed on, as a half-close.
async fn relay(
    actor: TcpStream,
    from_service: impl AsyncRead + Unpin,
    to_service: impl AsyncWrite + Unpin,
    tap: &Tap,
) {
    let (from_actor, to_actor) = actor.into_split();
    let requests = async {
        copy(from_actor, to_service, tap, Direction::Request).await;
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = requests => {}
        () = copy(from_service, to_actor, tap, Direction::Response) => {}
    }
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    tap: &Tap,
    direction: Direction,
) {
    let mut messages = Messages::new(tap, tap.row(direction), Boundary::Lines);
    let mut buffer = vec![0; 16 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        if !messages.push(&buffer[..length]) {
            break;
        }
        // What is said to a side that has gone is still traffic.
        let _ = to.write_all(&buffer[..length]).await;
    }
    drop(messages);
    let _ = to.shutdown().await;
}
