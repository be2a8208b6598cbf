//! A process and its descendants, owned as one tree until the lane ends.

mod capture;
#[cfg(unix)]
mod custody;
mod environment;
#[cfg(unix)]
pub mod keeper;
mod owner;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(unix)]
#[path = "unix.rs"]
mod tree;
#[cfg(windows)]
#[path = "windows.rs"]
mod tree;

pub use capture::{Capture, Tee};
pub use environment::base_environment;
pub use owner::{Finished, Processes};
#[cfg(windows)]
pub use tree::is_wine;
pub use tree::probe;

use super::surroundings::Surroundings;
use crate::suite::rules::PROCESS_LEAK;
use crate::suite::values::Env;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

/// How long a child may outlive its parent before it is a leak.
const LEAK_GRACE: Duration = Duration::from_secs(2);
/// How long to read on after an exit when a child that lives on holds the pipes open.
const DRAIN: Duration = Duration::from_millis(200);
/// Killing is immediate, but for a process stuck in the kernel.
const KILL_WAIT: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
#[error("its keeper, the process that watches over it, was killed or stopped")]
struct LostKeeper;

/// A command to start. It inherits only the allowlisted environment.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// Names its logs and messages about it.
    pub name: String,
    pub argv: Vec<String>,
    /// `work` if none.
    pub cwd: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    pub stdin: Input,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    Closed,
    Text(String),
    /// Open for [`Process::take_stdin`].
    Pipe,
    /// As `Pipe`, and the caller reads [`Process::take_stdout`] to its end.
    Duplex,
}

impl Launch {
    pub fn new(name: &str, argv: Vec<String>) -> Self {
        let name = name.to_owned();
        Self {
            name,
            argv,
            ..Self::default()
        }
    }

    pub fn with_env(mut self, env: &Env) -> Self {
        self.env.extend(
            env.iter()
                .map(|(key, value)| (key.clone(), value.0.clone())),
        );
        self
    }

    pub fn duplex(self) -> Self {
        Self {
            stdin: Input::Duplex,
            ..self
        }
    }
}

/// A command as the operating system gets it.
struct Command {
    program: PathBuf,
    args: Vec<String>,
    cwd: PathBuf,
    env: Vec<(std::ffi::OsString, std::ffi::OsString)>,
    pipe_stdin: bool,
}

impl Command {
    /// Gives a process our arguments, folder, environment and pipes.
    fn apply(&self, process: &mut std::process::Command) {
        let stdin = if self.pipe_stdin {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        process
            .args(&self.args)
            .current_dir(&self.cwd)
            .env_clear()
            .envs(self.env.iter().cloned())
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
    }
}

struct Spawned {
    pid: u32,
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    stderr: ChildStderr,
    tree: tree::Tree,
}

#[derive(Debug, Clone, Copy)]
enum Order {
    /// Ask politely, as Ctrl-C would.
    Terminate,
    Kill,
}

#[derive(Debug, Serialize, Deserialize)]
enum Report {
    Started(u32),
    Failed(String),
    /// The first process ended; `others` says whether any of its tree lives on.
    Exited {
        exit: Exit,
        others: bool,
    },
    /// The processes that an order to kill found alive.
    Killed(Vec<String>),
    /// No process of the tree is left. A keeper's silence does not say that.
    Gone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// The status as a shell reports it.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
        }
    }
}

#[derive(Default)]
struct State {
    exit: Option<Exit>,
    others: bool,
    killed: Vec<String>,
    gone: bool,
}

/// A handle on a process and its descendants. Clones share it.
#[derive(Clone)]
pub struct Process(Rc<Inner>);

pub struct Inner {
    pub name: String,
    pub pid: u32,
    pub stdout: Rc<Capture>,
    pub stderr: Rc<Capture>,
    stdin: RefCell<Option<ChildStdin>>,
    raw_stdout: RefCell<Option<Tee>>,
    duplex: bool,
    orders: mpsc::UnboundedSender<Order>,
    state: watch::Receiver<State>,
}

impl std::ops::Deref for Process {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl Process {
    pub fn take_stdin(&self) -> Option<ChildStdin> {
        self.stdin.take()
    }

    /// For a duplex launch. What is read is also logged.
    pub fn take_stdout(&self) -> Option<Tee> {
        self.raw_stdout.take()
    }

    pub fn exit(&self) -> Option<Exit> {
        self.state.borrow().exit
    }

    async fn reach(&self, condition: impl FnMut(&State) -> bool) {
        // The sender goes away only once the tree is gone, which meets every condition.
        let _ = self.state.clone().wait_for(condition).await;
    }

    /// Waits until the first process has exited and all that it printed has been read.
    pub async fn wait(&self) -> Exit {
        self.reach(|state| state.exit.is_some()).await;
        let read = async {
            self.stderr.ended().await;
            if !self.duplex {
                self.stdout.ended().await;
            }
        };
        if self.state.borrow().others {
            let _ = timeout(DRAIN, read).await;
        } else {
            let _ = timeout(KILL_WAIT, read).await;
        }
        self.exit().unwrap_or(Exit::Code(-1))
    }

    pub fn terminate(&self) {
        let _ = self.orders.send(Order::Terminate);
    }

    /// Kills the whole tree; false if some of it is still there.
    pub async fn kill(&self) -> bool {
        let _ = self.orders.send(Order::Kill);
        timeout(KILL_WAIT, self.reach(|state| state.gone))
            .await
            .is_ok()
    }

    /// Kills and reports whatever of the tree does not end by itself.
    pub async fn report_leaks(&self, around: &Surroundings) {
        if timeout(LEAK_GRACE, self.reach(|state| state.gone))
            .await
            .is_err()
        {
            self.kill().await;
            let left = self.state.borrow().killed.join(", ");
            let detail = format!("`{}` left a process running, now killed: {left}", self.name);
            around.sink.anomaly(PROCESS_LEAK, &self.name, detail);
        }
    }

    /// The last lines of its output, for a message.
    pub fn tail(&self) -> String {
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)];
        let tails = streams.map(|(name, capture)| (name, capture.tail()));
        let tails = tails.iter().filter(|(_, tail)| !tail.is_empty());
        tails
            .map(|(name, tail)| format!("\nits {name} ends:\n{tail}"))
            .collect()
    }

    /// False if a listener on `port` is known to belong to no process of this tree.
    pub fn may_own_port(&self, port: u16) -> bool {
        #[cfg(target_os = "linux")]
        return procfs::tree_listens(self.pid, port).unwrap_or(true);
        #[cfg(not(target_os = "linux"))]
        return port != 0;
    }
}
