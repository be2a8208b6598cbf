//! On Unix each command runs below a keeper: this binary again, steered over a socket.

use super::{Command, Exit, Order, Report, Spawned, keeper};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::mpsc::UnboundedReceiver;

pub(super) struct Tree {
    keeper: tokio::process::Child,
    reports: Lines<BufReader<OwnedReadHalf>>,
    orders: OwnedWriteHalf,
}

fn own_program() -> io::Result<PathBuf> {
    // The link in /proc still works after an upgrade has replaced our file.
    match cfg!(target_os = "linux") {
        true => Ok("/proc/self/exe".into()),
        false => std::env::current_exe(),
    }
}

fn keeper_args(socket: RawFd, program: &Path) -> [OsString; 3] {
    [
        keeper::COMMAND.into(),
        socket.to_string().into(),
        program.into(),
    ]
}

/// Lets a keeper inherit its socket, which must stay open until it is spawned.
fn hand_over(keeper: &mut std::process::Command, socket: RawFd) {
    // SAFETY: the socket is open, and both calls are async-signal-safe.
    unsafe {
        keeper.arg0("proofmark").pre_exec(move || {
            // A session of its own keeps Ctrl-C, and a kill of our group, away from the keeper.
            nix::unistd::setsid()?;
            fcntl(
                BorrowedFd::borrow_raw(socket),
                FcntlArg::F_SETFD(FdFlag::empty()),
            )?;
            Ok(())
        });
    }
}

/// Runs a command outside any lane, and ends whatever it leaves. None if it overruns `limit`.
pub fn probe(
    program: &Path,
    args: &[String],
    set_up: impl FnOnce(duct::Expression) -> duct::Expression,
    limit: Duration,
) -> io::Result<Option<Exit>> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_read_timeout(Some(limit))?;
    theirs.set_nonblocking(true)?;
    let descriptor = theirs.as_raw_fd();
    let words = keeper_args(descriptor, program)
        .into_iter()
        .chain(args.iter().map(OsString::from));
    let keeper = duct::cmd(own_program()?, words).before_spawn(move |keeper| {
        hand_over(keeper, descriptor);
        Ok(())
    });
    let keeper = set_up(keeper).unchecked().start()?;
    drop(theirs);
    let ended = io::BufRead::lines(io::BufReader::new(ours))
        .map_while(|line| serde_json::from_str(&line.ok()?).ok())
        .find_map(|report| match report {
            Report::Exited { exit, .. } => Some(Ok(exit)),
            Report::Failed(cause) => Some(Err(io::Error::other(cause))),
            Report::Started(_) | Report::Killed(_) => None,
        });
    // Its socket is closed by now, which is the order to kill.
    keeper.wait()?;
    ended.transpose()
}

pub(super) async fn spawn(command: &Command) -> io::Result<Spawned> {
    let (ours, theirs) = UnixStream::pair()?;
    let descriptor = theirs.as_raw_fd();
    let mut keeper = tokio::process::Command::new(own_program()?);
    hand_over(keeper.as_std_mut(), descriptor);
    keeper.args(keeper_args(descriptor, &command.program));
    let mut keeper = command.apply(&mut keeper).spawn()?;
    drop(theirs);
    let (stdin, stdout, stderr) = (
        keeper.stdin.take(),
        keeper.stdout.take(),
        keeper.stderr.take(),
    );
    let (reports, orders) = ours.into_split();
    let mut reports = BufReader::new(reports).lines();
    match (next(&mut reports).await, stdout, stderr) {
        (Some(Report::Started(pid)), Some(stdout), Some(stderr)) => {
            let tree = Tree {
                keeper,
                reports,
                orders,
            };
            Ok(Spawned {
                pid,
                stdin,
                stdout,
                stderr,
                tree,
            })
        }
        (Some(Report::Failed(cause)), ..) => Err(io::Error::other(cause)),
        _ => Err(io::Error::other("its keeper process ended early")),
    }
}

async fn next(reports: &mut Lines<BufReader<OwnedReadHalf>>) -> Option<Report> {
    serde_json::from_str(&reports.next_line().await.ok()??).ok()
}

impl Tree {
    /// Passes orders in and reports out until the whole tree is gone.
    pub(super) async fn follow(
        mut self,
        mut orders: UnboundedReceiver<Order>,
        report: impl Fn(Report),
    ) {
        loop {
            tokio::select! {
                next = next(&mut self.reports) => match next {
                    Some(next) => report(next),
                    None => break,
                },
                Some(order) = orders.recv() => {
                    let byte = match order {
                        Order::Terminate => keeper::TERMINATE,
                        Order::Kill => keeper::KILL,
                    };
                    // A keeper that is already gone shows as the end of its reports.
                    let _ = self.orders.write_u8(byte).await;
                }
            }
        }
        let _ = self.keeper.wait().await;
    }
}
