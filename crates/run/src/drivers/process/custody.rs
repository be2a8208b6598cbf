//! Starts and ends keepers. One that is killed or stopped may leave its processes running, so on Linux
//! Proofmark is a subreaper too: the orphans of a lost keeper become its children, and it kills them.

use super::family::pid;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use std::collections::BTreeSet;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// How often we ask whether a keeper has been stopped.
pub(super) const WATCH: Duration = Duration::from_millis(100);
/// Each running command takes three descriptors. macOS allows no more than this.
const DESCRIPTORS: rlim_t = 10_240;

/// The keepers of all lanes that have not been reaped.
fn keepers() -> MutexGuard<'static, BTreeSet<u32>> {
    static KEEPERS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
    KEEPERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// No keeper starts meanwhile, so none inherits a descriptor that `work` has only just opened.
pub(super) fn without_forks<T>(work: impl FnOnce() -> T) -> T {
    let _keepers = keepers();
    work()
}

/// Readies this process to own keepers. Gives the limit on open files that the user had set.
fn prepare() -> Option<(rlim_t, rlim_t)> {
    static LIMIT: OnceLock<Option<(rlim_t, rlim_t)>> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        // Where this fails, so does the keeper's own call, which is reported.
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
        let raised = DESCRIPTORS.max(soft).min(hard);
        setrlimit(Resource::RLIMIT_NOFILE, raised, hard).ok()?;
        Some((soft, hard))
    })
}

fn own_program() -> io::Result<PathBuf> {
    // The link in /proc still works after an upgrade has replaced our file.
    match cfg!(target_os = "linux") {
        true => Ok("/proc/self/exe".into()),
        false => std::env::current_exe(),
    }
}

pub(super) struct Keeper {
    pub child: Child,
    is_reaped: bool,
    /// When it started, in the kernel's ticks. Nothing older can be of its tree.
    #[cfg(target_os = "linux")]
    started: u64,
}

impl Keeper {
    /// `set_up` adds the program's arguments, folder, environment and pipes.
    pub fn start(
        program: &Path,
        trace: Option<&Path>,
        set_up: impl FnOnce(&mut Command),
    ) -> io::Result<(Self, UnixStream)> {
        let (limit, (ours, theirs)) = (prepare(), UnixStream::pair()?);
        theirs.set_nonblocking(true)?;
        let socket = theirs.as_raw_fd();
        let mut command = Command::new(own_program()?);
        command
            .arg0("proofmark")
            .args([super::keeper::COMMAND, &socket.to_string()]);
        if let Some(folder) = trace {
            command.arg(super::keeper::TRACE).arg(folder);
        }
        command.arg(program);
        set_up(&mut command);
        // SAFETY: the socket is open, and each call is async-signal-safe.
        unsafe {
            command.pre_exec(move || {
                // A session of its own keeps Ctrl-C, and a kill of our group, away from the keeper.
                nix::unistd::setsid()?;
                let socket = BorrowedFd::borrow_raw(socket);
                fcntl(socket, FcntlArg::F_SETFD(FdFlag::empty()))?;
                Ok(limit.map_or(Ok(()), |(soft, hard)| {
                    setrlimit(Resource::RLIMIT_NOFILE, soft, hard)
                })?)
            });
        }
        // Held until it is listed, or another lane's sweep could take it for an orphan.
        let mut keepers = keepers();
        let child = command.spawn()?;
        keepers.insert(child.id());
        let keeper = Self {
            #[cfg(target_os = "linux")]
            started: super::procfs::stat(child.id()).map_or(0, |stat| stat.started),
            child,
            is_reaped: false,
        };
        Ok((keeper, ours))
    }

    pub fn is_stopped(&mut self) -> bool {
        if self.is_reaped {
            return false;
        }
        let flags = WaitPidFlag::WUNTRACED | WaitPidFlag::WNOHANG;
        let status = waitpid(pid(self.child.id()), Some(flags));
        self.is_reaped = matches!(
            status,
            Ok(WaitStatus::Exited(..) | WaitStatus::Signaled(..))
        );
        matches!(status, Ok(WaitStatus::Stopped(..)))
    }

    /// Ends and reaps a keeper whose processes are all gone.
    pub fn dismiss(&mut self) {
        if !std::mem::replace(&mut self.is_reaped, true) {
            // It is about to exit, unless it is stopped first.
            let _ = kill(pid(self.child.id()), Signal::SIGKILL);
            let _ = self.child.wait();
        }
        keepers().remove(&self.child.id());
    }

    /// For a keeper that ended or stopped without saying that its tree is gone. Only the group of
    /// the `first` process can be found.
    #[cfg(not(target_os = "linux"))]
    pub fn kill_with_orphans(&mut self, first: Option<u32>) {
        if let Some(first) = first {
            let _ = nix::sys::signal::killpg(pid(first), Signal::SIGKILL);
        }
        self.dismiss();
    }

    /// For a keeper that ended or stopped without saying that its tree is gone.
    #[cfg(target_os = "linux")]
    pub fn kill_with_orphans(&mut self, _first: Option<u32>) {
        use super::procfs;
        self.dismiss();
        let deadline = std::time::Instant::now() + super::KILL_WAIT;
        let session = procfs::stat(std::process::id()).map(|own| own.session);
        // Each round kills one generation, whose orphans are then ours.
        while std::time::Instant::now() < deadline {
            let keepers = keepers();
            let mut orphans = procfs::children(std::process::id());
            // Our other children, such as git, are in our own session, which no tree can join.
            orphans.retain(|pid| {
                let is_of_a_tree = |stat: procfs::Stat| {
                    Some(stat.session) != session && stat.started >= self.started
                };
                !keepers.contains(pid) && procfs::stat(*pid).is_some_and(is_of_a_tree)
            });
            if orphans.is_empty() {
                return;
            }
            for orphan in orphans.into_iter().map(pid) {
                let _ = kill(orphan, Signal::SIGKILL);
                let _ = waitpid(orphan, Some(WaitPidFlag::WNOHANG));
            }
            drop(keepers);
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
