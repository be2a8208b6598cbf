//! Streams of bytes to a subject: TCP and Unix sockets.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::pin::Pin;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

/// Both directions of a stream, whatever carries it.
pub struct Duplex {
    pub from: Pin<Box<dyn AsyncRead>>,
    pub to: Pin<Box<dyn AsyncWrite>>,
}

impl Duplex {
    pub fn new((from, to): (impl AsyncRead + 'static, impl AsyncWrite + 'static)) -> Self {
        Self {
            from: Box::pin(from),
            to: Box::pin(to),
        }
    }
}

/// Whether the other side's state explains a failed connect. A bad address does not, and nor does
/// a machine that is out of file handles.
pub fn is_refusal(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    matches!(
        error.kind(),
        ConnectionRefused
            | ConnectionReset
            | ConnectionAborted
            | BrokenPipe
            | TimedOut
            | HostUnreachable
            // A Unix socket is gone, is not for us, or has a full queue.
            | NotFound
            | PermissionDenied
            | WouldBlock
    )
}

/// `target` is `host:port`, or a port of this machine on whichever address family it is bound.
pub async fn tcp(target: &str) -> io::Result<Duplex> {
    let stream = match target.trim_start_matches("localhost:").parse::<u16>() {
        Ok(port) => match TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await {
            Err(error) => (TcpStream::connect((Ipv6Addr::LOCALHOST, port)).await).or(Err(error))?,
            Ok(stream) => stream,
        },
        Err(_) => TcpStream::connect(target).await?,
    };
    stream.set_nodelay(true)?;
    Ok(Duplex::new(stream.into_split()))
}

#[cfg(windows)]
pub const NO_UNIX_SOCKETS: &str = "on Windows, Proofmark cannot use Unix sockets";

#[cfg(unix)]
pub async fn unix(path: &Path) -> io::Result<Duplex> {
    let stream = tokio::net::UnixStream::connect(path).await?;
    Ok(Duplex::new(stream.into_split()))
}

#[cfg(windows)]
pub async fn unix(_: &Path) -> io::Result<Duplex> {
    Err(io::Error::other(NO_UNIX_SOCKETS))
}
