//! On Unix each command runs below a keeper: this binary again, steered over a socket.

use super::custody::{Keeper, WATCH, without_forks};
use super::orders::line_of;
use super::{Command, Exit, Order, Report, Spawned};
use std::io::{self, BufRead, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc::UnboundedReceiver;

pub(super) struct Tree {
    keeper: Keeper,
    first: Option<u32>,
    reports: Lines<BufReader<OwnedReadHalf>>,
    orders: OwnedWriteHalf,
}

/// Our end of a new pseudo-terminal, and the program's. It has no echo, or what a step sends could
/// pass for the program's answer.
fn open_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
    let size = nix::pty::Winsize {
        ws_row: 50,
        ws_col: 200,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    let ends = nix::pty::openpty(&size, None)?;
    let mut settings = tcgetattr(&ends.slave)?;
    settings.local_flags.remove(LocalFlags::ECHO);
    tcsetattr(&ends.slave, SetArg::TCSANOW, &settings)?;
    // Unlike the first two, these copies are not inherited by other commands.
    Ok((ends.master.try_clone()?, ends.slave.try_clone()?))
}

/// Runs a command outside any lane, and ends whatever it leaves. None if it overruns `limit`.
pub fn probe(
    program: &Path,
    set_up: impl FnOnce(&mut std::process::Command),
    limit: Duration,
) -> io::Result<Option<Exit>> {
    let (mut keeper, socket) = Keeper::start(program, None, set_up)?;
    socket.set_read_timeout(Some(WATCH))?;
    let deadline = Instant::now() + limit;
    let (mut reports, mut line) = (io::BufReader::new(&socket), String::new());
    let (mut first, mut ended, mut is_killing) = (None, Ok(None), false);
    loop {
        let is_late = Instant::now() > deadline;
        if !is_killing && (is_late || matches!(ended, Ok(Some(_)))) {
            // A keeper that is already gone shows as the end of its reports.
            let _ = (&socket).write_all(&line_of(&Order::Kill));
            is_killing = true;
        }
        let is_stuck = Instant::now() > deadline + super::KILL_WAIT;
        let read = reports.read_line(&mut line).map_err(|error| error.kind());
        let is_quiet = matches!(read, Err(ErrorKind::WouldBlock | ErrorKind::TimedOut));
        if is_quiet && !is_stuck && !keeper.is_stopped() {
            continue;
        }
        match serde_json::from_str(&std::mem::take(&mut line)) {
            Ok(Report::Started(pid)) => first = Some(pid),
            Ok(Report::Exited { exit, .. }) if !is_killing => ended = Ok(Some(exit)),
            Ok(
                Report::Exited { .. } | Report::Killed(_) | Report::Answer(_) | Report::Traced(_),
            ) => {}
            Ok(Report::Failed(cause)) => ended = Err(io::Error::other(cause)),
            Ok(Report::Gone) => {
                keeper.dismiss();
                return ended;
            }
            Err(_) => {
                keeper.kill_with_orphans(first);
                return Err(io::Error::other(super::LostKeeper));
            }
        }
    }
}

pub(super) fn spawn(command: &Command) -> io::Result<Spawned> {
    let terminal = command.pty.then(|| without_forks(open_terminal));
    let (ours, theirs) = terminal.transpose()?.unzip();
    let theirs = theirs.map(|end| io::Result::Ok((end.try_clone()?, end.try_clone()?, end)));
    let theirs = theirs.transpose()?;
    let (mut keeper, socket) =
        Keeper::start(&command.program, command.trace.as_deref(), |keeper| {
            command.apply(keeper);
            if let Some((stdin, stdout, stderr)) = theirs {
                keeper.stdin(stdin).stdout(stdout).stderr(stderr);
            }
        })?;
    let child = &mut keeper.child;
    let (stdin, stdout, stderr) = match ours {
        Some(end) => (Some(end.try_clone()?.into()), Some(end.into()), None),
        None => (child.stdin.take(), child.stdout.take(), child.stderr.take()),
    };
    socket.set_nonblocking(true)?;
    let (reports, orders) = UnixStream::from_std(socket)?.into_split();
    let reports = BufReader::new(reports).lines();
    Ok(Spawned {
        stdin: stdin.map(ChildStdin::from_std).transpose()?,
        stdout: ChildStdout::from_std(stdout.ok_or(ErrorKind::BrokenPipe)?)?,
        stderr: stderr.map(ChildStderr::from_std).transpose()?,
        tree: Tree {
            keeper,
            first: None,
            reports,
            orders,
        },
    })
}

/// None if the keeper has ended, or has been stopped.
async fn next(
    reports: &mut Lines<BufReader<OwnedReadHalf>>,
    keeper: &mut Keeper,
) -> Option<Report> {
    loop {
        match tokio::time::timeout(WATCH, reports.next_line()).await {
            Ok(line) => return serde_json::from_str(&line.ok()??).ok(),
            Err(_) if keeper.is_stopped() => return None,
            Err(_) => {}
        }
    }
}

impl Tree {
    /// Passes orders in and reports out. The first says whether the command started. The last is
    /// [`Report::Gone`], unless the keeper is lost.
    pub(super) async fn follow(
        mut self,
        mut orders: UnboundedReceiver<Order>,
        report: impl Fn(Report),
    ) {
        loop {
            tokio::select! {
                next = next(&mut self.reports, &mut self.keeper) => match next {
                    Some(Report::Gone) => {
                        self.keeper.dismiss();
                        return report(Report::Gone);
                    }
                    Some(next) => {
                        if let Report::Started(pid) = next {
                            self.first.get_or_insert(pid);
                        }
                        report(next);
                    }
                    None => return self.keeper.kill_with_orphans(self.first),
                },
                Some(order) = orders.recv() => {
                    // A keeper that is already gone shows as the end of its reports.
                    let _ = self.orders.write_all(&line_of(&order)).await;
                }
            }
        }
    }
}
