//! The keeper: a small parent for one command, which outlives every descendant of it.
//!
//! On Linux it is a subreaper, so a child that double-forks or calls `setsid` still ends up as
//! its child. It kills only its own unreaped children, whose ids cannot have been reused. When
//! its socket closes, which the kernel does even after `kill -9` of Proofmark, it kills them all.

use super::family::Family;
use super::orders::{Order, Report, line_of};
use crate::drivers::tracer::Tracer;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{SigHandler, Signal};
use nix::unistd::Pid;
use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::signal::unix::{SignalKind, signal};

/// The hidden first argument that turns the binary into a keeper.
pub const COMMAND: &str = "__keep";
/// Comes before the folder to trace.
pub(super) const TRACE: &str = "--trace";

/// `args` are the socket's descriptor, perhaps a folder to trace, the program and its arguments.
pub fn main(args: &[OsString]) -> io::Result<()> {
    let descriptor = args.first().and_then(|arg| arg.to_str()?.parse().ok());
    let (trace, args) = match args {
        [_, option, folder, rest @ ..] if option == TRACE => (Some(Path::new(folder)), rest),
        _ => (None, args.get(1..).unwrap_or_default()),
    };
    let (Some(descriptor @ 3..), [program, args @ ..]) = (descriptor, args) else {
        return Err(io::Error::other("this command is for Proofmark's own use"));
    };
    // SAFETY: Proofmark passes this descriptor down, and nothing else here owns it.
    let socket = std::mem::ManuallyDrop::new(unsafe {
        std::os::unix::net::UnixStream::from_raw_fd(descriptor)
    });
    fcntl(&*socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    let socket = std::mem::ManuallyDrop::into_inner(socket);
    let runtime = crate::event_loop::runtime()?;
    let mut command = Command::new(program);
    command.args(args);
    runtime.block_on(async { keep(UnixStream::from_std(socket)?, command, trace).await })
}

async fn keep(socket: UnixStream, command: Command, trace: Option<&Path>) -> io::Result<()> {
    let (orders, mut socket) = socket.into_split();
    let mut orders = BufReader::new(orders).lines();
    let mut children = signal(SignalKind::child())?;
    let mut terminated = signal(SignalKind::terminate())?;
    let (first, tracer) = match start(command, trace) {
        Ok(started) => started,
        Err(error) => {
            send(&mut socket, &Report::Failed(error.to_string())).await;
            send(&mut socket, &Report::Gone).await;
            return Ok(());
        }
    };
    send(&mut socket, &Report::Started(first)).await;
    let mut family = Family::new(first);
    let (mut killing, mut is_terminated) = (false, false);
    loop {
        let (exit, others) = family.reap();
        if let Some(exit) = exit {
            if let Some(tracer) = &tracer {
                send(&mut socket, &Report::Traced(tracer.take().into())).await;
            }
            send(&mut socket, &Report::Exited { exit, others }).await;
        }
        if !others {
            // Someone else made us kill the tree, and with it any leak that was to be reported.
            if !is_terminated {
                send(&mut socket, &Report::Gone).await;
            }
            return Ok(());
        }
        if killing {
            family.kill();
        }
        tokio::select! {
            _ = children.recv() => {}
            _ = terminated.recv() => (killing, is_terminated) = (true, true),
            () = tokio::time::sleep(Duration::from_millis(10)), if killing || family.needs_polling() => {}
            line = orders.next_line(), if !killing => {
                let order = line.ok().flatten().and_then(|line| serde_json::from_str(&line).ok());
                let order = order.unwrap_or(Order::Kill);
                killing = matches!(order, Order::Kill);
                for report in obey(order, &mut family) {
                    send(&mut socket, &report).await;
                }
            }
        }
    }
}

fn obey(order: Order, family: &mut Family) -> Vec<Report> {
    match order {
        Order::Terminate => {
            family.terminate();
            Vec::new()
        }
        Order::Kill => {
            let living = family.members().into_iter().map(|it| it.description);
            vec![Report::Killed(living.collect())]
        }
        Order::Signal(name, to) => vec![Report::Answer(family.signal(name, to))],
        Order::List => vec![Report::Answer(family.members())],
        Order::Follow(pid) => match family.follow(pid) {
            Some(member) => vec![Report::Started(pid), Report::Answer(vec![member])],
            None => vec![Report::Answer(Vec::new())],
        },
    }
}

fn start(mut command: Command, trace: Option<&Path>) -> io::Result<(u32, Option<Tracer>)> {
    let null = (std::fs::File::options().read(true).write(true)).open("/dev/null")?;
    let has_terminal = io::stdout().is_terminal();
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_child_subreaper(true)?;
    // SAFETY: each call is async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            // It ends the command should the keeper be killed.
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
            // A `signal` step must not depend on whether Proofmark was started under `nohup` or `&`.
            for ignored in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT] {
                nix::sys::signal::signal(ignored, SigHandler::SigDfl)?;
            }
            // Either way it leads a group of its own. Only a session can have a terminal.
            if !has_terminal {
                return Ok(nix::unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0))?);
            }
            nix::unistd::setsid()?;
            Ok(Errno::result(nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0)).map(drop)?)
        });
    }
    let started = match trace {
        Some(folder) => Tracer::spawn(command, folder).map(|(pid, tracer)| (pid, Some(tracer)))?,
        None => (command.spawn()?.id(), None),
    };
    // Our copies of the pipes would hide the moment at which the command closes its own.
    let _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null));
    Ok(started)
}

async fn send(socket: &mut OwnedWriteHalf, report: &Report) {
    // If Proofmark is gone, the next read says so.
    let _ = socket.write_all(&line_of(report)).await;
}
