//! A process and its descendants, owned as one tree until the lane ends.

mod capture;
#[cfg(unix)]
mod custody;
mod environment;
#[cfg(unix)]
mod family;
#[cfg(unix)]
pub mod keeper;
mod orders;
mod owner;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(unix)]
#[path = "unix.rs"]
mod tree;
#[cfg(windows)]
#[path = "windows.rs"]
mod tree;

pub use capture::{Capture, MAX_OUTPUT, Tee};
pub use environment::base_environment;
pub use orders::{Exit, Member};
use orders::{Order, Report};
pub use owner::{Finished, Foreground, Processes};
#[cfg(windows)]
pub use tree::is_wine;
pub use tree::probe;

use super::Host;
use crate::journal::replies::trace::FileTrace;
use crate::suite::actions::process::{Recipients, SignalName};
use crate::suite::rules::PROCESS_LEAK;
use crate::suite::values::Env;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

/// How long a child may outlive its parent before it is a leak.
pub const LEAK_GRACE: Duration = Duration::from_secs(2);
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
    /// Its three streams are one pseudo-terminal.
    pub pty: bool,
    /// The real path of a folder to trace, for [`Process::take_trace`].
    pub trace: Option<PathBuf>,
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
        (self.env).extend(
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
    env: BTreeMap<String, std::ffi::OsString>,
    pipe_stdin: bool,
    pty: bool,
    #[cfg(unix)]
    trace: Option<PathBuf>,
    #[cfg(target_os = "linux")]
    confinement: Option<super::originals::Confinement>,
}

impl Command {
    /// Gives a process our arguments, folder, environment, pipes and confinement.
    fn apply(&self, process: &mut std::process::Command) {
        let stdin = match self.pipe_stdin {
            true => Stdio::piped(),
            false => Stdio::null(),
        };
        process
            .args(&self.args)
            .current_dir(&self.cwd)
            .env_clear()
            .envs(&self.env)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        if let Some(confinement) = &self.confinement {
            confinement.apply(process, &self.cwd);
        }
    }
}

struct Spawned {
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    /// None on a pseudo-terminal.
    stderr: Option<ChildStderr>,
    tree: tree::Tree,
}

#[derive(Default)]
struct State {
    /// 0 until the command has started.
    pid: u32,
    /// Why it could not start.
    failure: Option<String>,
    /// Who waits for an answer, in the order of asking.
    asking: VecDeque<oneshot::Sender<Vec<Member>>>,
    exit: Option<Exit>,
    /// Whether other processes of the tree lived on when the first one exited.
    others: bool,
    killed: Vec<String>,
    gone: bool,
    trace: Option<Box<FileTrace>>,
}

/// A handle on a process and its descendants. Clones share it.
#[derive(Clone)]
pub struct Process(Rc<Inner>);

pub struct Inner {
    pub name: String,
    pub stdout: Rc<Capture>,
    pub stderr: Rc<Capture>,
    stdin: RefCell<Option<ChildStdin>>,
    raw_stdout: RefCell<Option<Tee>>,
    duplex: bool,
    orders: mpsc::UnboundedSender<Order>,
    state: watch::Sender<State>,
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

    /// What its tree did until the first process exited. None before that, or if the keeper was lost.
    pub fn take_trace(&self) -> Option<FileTrace> {
        let mut trace = None;
        self.state.send_modify(|state| trace = state.trace.take());
        trace.map(|trace| *trace)
    }

    pub fn streams(&self) -> [(&'static str, &Capture); 2] {
        [("stdout", &self.stdout), ("stderr", &self.stderr)]
    }

    /// Of the first process.
    pub fn pid(&self) -> u32 {
        self.state.borrow().pid
    }

    pub fn is_gone(&self) -> bool {
        self.state.borrow().gone
    }

    async fn ask(&self, order: Order) -> Vec<Member> {
        let (answer, answered) = oneshot::channel();
        if !self.is_gone() && self.orders.send(order).is_ok() {
            (self.state).send_modify(|state| state.asking.push_back(answer));
            return answered.await.unwrap_or_default();
        }
        Vec::new()
    }

    /// Gives the processes that it reached.
    pub async fn signal(&self, name: SignalName, to: Recipients) -> Vec<Member> {
        self.ask(Order::Signal(name, to)).await
    }

    pub async fn members(&self) -> Vec<Member> {
        self.ask(Order::List).await
    }

    /// Makes a daemon the first process. False if it is no living member of the tree.
    pub async fn follow(&self, pid: u32) -> bool {
        !self.ask(Order::Follow(pid)).await.is_empty()
    }

    pub fn exit(&self) -> Option<Exit> {
        self.state.borrow().exit
    }

    async fn reach(&self, condition: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(condition).await;
    }

    /// Waits until the first process has exited.
    pub async fn ended(&self) -> Exit {
        self.reach(|state| state.exit.is_some()).await;
        self.exit().unwrap_or(Exit::Unknown)
    }

    /// The same, and until all that it printed has been read.
    pub async fn wait(&self) -> Exit {
        let exit = self.ended().await;
        let read = async {
            self.stderr.ended().await;
            if !self.duplex {
                self.stdout.ended().await;
            }
        };
        let others = self.state.borrow().others;
        let _ = timeout(if others { DRAIN } else { KILL_WAIT }, read).await;
        exit
    }

    pub fn terminate(&self) {
        let _ = self.orders.send(Order::Terminate);
    }

    /// Kills the whole tree; false if some of it is still there.
    pub async fn kill(&self) -> bool {
        let _ = self.orders.send(Order::Kill);
        self.await_all(KILL_WAIT).await
    }

    /// Waits for the whole tree to end by itself, at most for `limit`. False if it has not.
    pub async fn await_all(&self, limit: Duration) -> bool {
        (timeout(limit, self.reach(|state| state.gone)).await).is_ok()
    }

    /// Kills and names whatever of the tree does not end by itself within `grace`.
    pub async fn survivors(&self, grace: Duration) -> Vec<String> {
        if self.await_all(grace).await {
            return Vec::new();
        }
        self.kill().await;
        self.state.borrow().killed.clone()
    }

    pub async fn report_leaks(&self, host: &Host) {
        if !self.await_all(LEAK_GRACE).await {
            let left = self.survivors(Duration::ZERO).await.join(", ");
            let detail = format!("`{}` left a process running, now killed: {left}", self.name);
            host.sink.anomaly(PROCESS_LEAK, &self.name, detail);
        }
    }

    /// The last lines of its output, for a message.
    pub fn tail(&self) -> String {
        let tails = self.streams().map(|(name, capture)| (name, capture.tail()));
        // The stdout of a duplex process is its protocol, whose reader reports what is wrong there.
        let tails = tails.iter().skip(self.duplex.into());
        let tails = tails.filter(|(_, tail)| !tail.is_empty());
        String::from_iter(tails.map(|(name, tail)| format!("\nits {name} ends:\n{tail}")))
    }

    /// False if a listener on `port` is known to belong to no process of this tree.
    pub fn may_own_port(&self, port: u16) -> bool {
        #[cfg(target_os = "linux")]
        return procfs::tree_listens(self.pid(), port).unwrap_or(true);
        #[cfg(not(target_os = "linux"))]
        return port != 0;
    }
}
