//! The command that a client launches in place of a stdio server. It only carries bytes to the
//! recorder, which runs the real server, so the client never holds the server's environment.

use crate::journal::Fault;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};

/// The hidden first argument that turns the binary into a shim.
pub const COMMAND: &str = "__shim";

pub(super) fn command(port: u16) -> Result<Vec<String>, Fault> {
    let exe = std::env::current_exe()
        .map_err(|error| Fault::could_not_run(format!("cannot find our own program: {error}")))?;
    let exe = exe.to_string_lossy().into_owned();
    Ok(vec![exe, COMMAND.to_owned(), port.to_string()])
}

pub fn main(args: &[std::ffi::OsString]) -> io::Result<()> {
    let port: Option<u16> = args.first().and_then(|port| port.to_str()?.parse().ok());
    let port = port.ok_or(io::ErrorKind::InvalidInput)?;
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nodelay(true)?;
    let upward = socket.try_clone()?;
    std::thread::spawn(move || {
        let _ = carry(io::stdin().lock(), &upward);
        upward.shutdown(Shutdown::Write)
    });
    carry(&socket, io::stdout().lock())
}

/// Unlike `io::copy`, flushes each piece at once.
fn carry(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    while let length @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..length])?;
        to.flush()?;
    }
    Ok(())
}
