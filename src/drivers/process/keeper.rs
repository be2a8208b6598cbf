//! The keeper: a small parent for one command, which outlives every descendant of it.
//!
//! On Linux it is a subreaper, so a child that double-forks or calls `setsid` still ends up as
//! its child. It signals only its own unreaped children, whose ids cannot have been reused. When
//! its socket closes, which the kernel does even after `kill -9` of Proofmark, it kills them all.

use super::{Exit, Report};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout};
use std::ffi::OsString;
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};

/// The hidden first argument that turns the binary into a keeper.
pub const COMMAND: &str = "__keep";
pub(super) const TERMINATE: u8 = b't';
pub(super) const KILL: u8 = b'k';

/// `args` are the socket's descriptor, the program and its arguments.
pub fn main(args: &[OsString]) -> io::Result<()> {
    let descriptor = args.first().and_then(|arg| arg.to_str()?.parse().ok());
    let (Some(descriptor @ 3..), [_, program, args @ ..]) = (descriptor, args) else {
        return Err(io::Error::other("this command is for Proofmark's own use"));
    };
    // SAFETY: Proofmark passes this descriptor down, and nothing else here owns it.
    let socket = std::mem::ManuallyDrop::new(unsafe {
        std::os::unix::net::UnixStream::from_raw_fd(descriptor)
    });
    fcntl(&*socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    let socket = std::mem::ManuallyDrop::into_inner(socket);
    let runtime = crate::threads::runtime()?;
    runtime.block_on(async { keep(UnixStream::from_std(socket)?, program, args).await })
}

async fn keep(mut socket: UnixStream, program: &OsString, args: &[OsString]) -> io::Result<()> {
    let mut children = signal(SignalKind::child())?;
    let mut terminated = signal(SignalKind::terminate())?;
    let first = match start(program, args) {
        Ok(pid) => pid,
        Err(error) => {
            send(&mut socket, &Report::Failed(error.to_string())).await;
            send(&mut socket, &Report::Gone).await;
            return Ok(());
        }
    };
    send(&mut socket, &Report::Started(first.as_raw().unsigned_abs())).await;
    let mut family = Family {
        first,
        reaped: false,
    };
    let (mut killing, mut is_terminated) = (false, false);
    loop {
        let (exit, others) = family.reap();
        if let Some(exit) = exit {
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
        // Without a subreaper, the end of an orphan sends us no signal.
        let polls = killing || (family.reaped && !cfg!(target_os = "linux"));
        tokio::select! {
            _ = children.recv() => {}
            _ = terminated.recv() => (killing, is_terminated) = (true, true),
            () = tokio::time::sleep(Duration::from_millis(10)), if polls => {}
            order = socket.read_u8(), if !killing => match order {
                Ok(TERMINATE) => family.signal_group(Signal::SIGTERM),
                _ => {
                    send(&mut socket, &Report::Killed(family.describe())).await;
                    killing = true;
                }
            },
        }
    }
}

fn start(program: &OsString, args: &[OsString]) -> io::Result<Pid> {
    let null = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/null")?;
    let mut command = std::process::Command::new(program);
    command.args(args).process_group(0);
    #[cfg(target_os = "linux")]
    {
        nix::sys::prctl::set_child_subreaper(true)?;
        // SAFETY: prctl is async-signal-safe. It ends the command should the keeper be killed.
        unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
    }
    let pid = command.spawn()?.id();
    // Our copies of the pipes would hide the moment at which the command closes its own.
    let _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null));
    Ok(Pid::from_raw(pid.cast_signed()))
}

async fn send(socket: &mut UnixStream, report: &Report) {
    let line = serde_json::to_string(report).unwrap_or_default() + "\n";
    // If Proofmark is gone, the next read says so.
    let _ = socket.write_all(line.as_bytes()).await;
}

struct Family {
    first: Pid,
    reaped: bool,
}

impl Family {
    /// Collects the dead. Gives the first process's exit if it came now, and whether any lives.
    fn reap(&mut self) -> (Option<Exit>, bool) {
        let mut exit = None;
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(pid, code)) if pid == self.first && !self.reaped => {
                    exit = Some(Exit::Code(code))
                }
                Ok(WaitStatus::Signaled(pid, signal, _)) if pid == self.first && !self.reaped => {
                    exit = Some(Exit::Signal(signal as i32));
                }
                Ok(WaitStatus::StillAlive) => return (exit, true),
                Err(Errno::ECHILD) => {
                    return (
                        exit,
                        !cfg!(target_os = "linux") && killpg(self.first, None).is_ok(),
                    );
                }
                _ => {}
            }
            self.reaped |= exit.is_some();
        }
    }

    /// A group's id is not reused while its leader is unreaped or it has members.
    fn signal_group(&self, signal: Signal) {
        if !self.reaped || !cfg!(target_os = "linux") {
            let _ = killpg(self.first, signal);
        }
    }

    /// Kills one generation; their orphans become our children for the next round.
    fn kill(&self) {
        self.signal_group(Signal::SIGKILL);
        #[cfg(target_os = "linux")]
        for child in super::procfs::children(std::process::id()) {
            let _ = nix::sys::signal::kill(Pid::from_raw(child.cast_signed()), Signal::SIGKILL);
        }
    }

    fn describe(&self) -> Vec<String> {
        #[cfg(target_os = "linux")]
        return super::procfs::descendants(std::process::id())
            .into_iter()
            .map(super::procfs::describe)
            .collect();
        #[cfg(not(target_os = "linux"))]
        return vec![format!("a member of process group {}", self.first)];
    }
}
