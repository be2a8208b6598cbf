//! A lane's ownership of its processes: starting them, running them to their end, and killing all.

use super::{
    Capture, Exit, Inner, Input, Launch, LostKeeper, Order, Process, Report, State, Tee,
    environment, tree,
};
use crate::drivers::{Host, Records, file_error};
use crate::journal::Fault;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::Output;
use futures_util::future::join_all;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, watch};
use tokio::task::spawn_local;
use tokio::time::timeout;

/// What a command did, whether or not it finished in time.
#[derive(Debug)]
pub struct Finished {
    /// None when it timed out.
    pub exit: Option<i32>,
    /// When a stream was longer than we keep, only its end; see `cut`.
    pub stdout: String,
    pub stderr: String,
    /// The streams that are not whole.
    pub cut: Vec<String>,
    process: String,
    tail: String,
}

impl Finished {
    /// `exit`, `stdout` and `stderr`. A cut stream is left out, so that no check can read it as whole.
    pub fn reply(self, limit: Duration) -> Result<Output, Fault> {
        let Some(exit) = self.exit else {
            let limit = humantime::format_duration(limit);
            let message = format!("`{}` did not end within {limit}{}", self.process, self.tail);
            return Err(Fault::timed_out(message));
        };
        let whole = |name: &str, text| (!self.cut.iter().any(|cut| cut == name)).then_some(text);
        Ok(Output {
            exit: MaybeRedacted::Plain(exit),
            stdout: whole("stdout", self.stdout),
            stderr: whole("stderr", self.stderr),
            cut: self.cut,
        })
    }
}

#[derive(Default)]
pub struct Processes {
    started: Cell<usize>,
    living: RefCell<Vec<Process>>,
}

/// A process that no caller holds yet. It is killed if its step ends first.
struct Starting<'a>(Option<&'a Process>);

impl Drop for Starting<'_> {
    fn drop(&mut self) {
        if let Some(process) = self.0 {
            let _ = process.orders.send(Order::Kill);
        }
    }
}

/// A command that a step waits for. It is killed if the step stops waiting.
pub struct Foreground(pub Process);

impl Drop for Foreground {
    fn drop(&mut self) {
        if self.0.exit().is_none() {
            let _ = self.0.orders.send(Order::Kill);
        }
    }
}

impl Foreground {
    /// Waits for its end, or kills its tree at `limit`.
    pub async fn finish(&self, limit: Duration) -> Finished {
        let process = &self.0;
        let exit = timeout(limit, process.wait()).await.ok();
        if exit.is_none() {
            process.kill().await;
            process.wait().await;
        }
        let cut = (process.streams().into_iter()).filter(|(_, stream)| stream.is_cut());
        Finished {
            exit: exit.map(Exit::code),
            stdout: process.stdout.kept(),
            stderr: process.stderr.kept(),
            cut: cut.map(|(name, _)| name.to_owned()).collect(),
            process: process.name.clone(),
            tail: process.tail(),
        }
    }
}

impl Host {
    /// Starts a process. Its output goes, redacted, to `logs/`.
    pub async fn spawn(&self, launch: Launch) -> Result<Process, Fault> {
        let command = environment::command(self, &launch)?;
        let Processes { started, living } = &self.processes;
        started.update(|count| count + 1);
        let stem = format!("{:03}-{}", started.get(), self.log_name(&launch.name));
        let capture = |stream| Capture::new(self, &format!("{stem}.{stream}.log"));
        let (stdout, stderr) = (capture("stdout"), capture("stderr"));
        // No `await` from here until the tree is among the living: a step can be dropped at any one.
        let mut spawned =
            tree::spawn(&command).map_err(file_error::io("start", &command.program))?;

        let duplex = launch.stdin == Input::Duplex;
        let mut raw_stdout = Some(Tee::new(spawned.stdout, stdout.clone()));
        if let Some(tee) = raw_stdout.take_if(|_| !duplex) {
            spawn_local(tee.discard());
        }
        match spawned.stderr {
            Some(pipe) => drop(spawn_local(Tee::new(pipe, stderr.clone()).discard())),
            None => stderr.end(),
        }
        if let Input::Text(mut text) = launch.stdin
            && let Some(mut stdin) = spawned.stdin.take()
        {
            // A terminal's input ends with Ctrl-D, after another that ends an unfinished line.
            text += if launch.pty { "\x04\x04" } else { "" };
            // A command is free not to read its input.
            spawn_local(async move { stdin.write_all(text.as_bytes()).await.ok() });
        }

        let (orders, inbox) = mpsc::unbounded_channel();
        let state = watch::Sender::new(State::default());
        let (name, records) = (launch.name.clone(), self.records.clone());
        spawn_local(follow(spawned.tree, inbox, state.clone(), name, records));
        let process = Process(Rc::new(Inner {
            name: launch.name,
            stdout,
            stderr,
            stdin: RefCell::new(spawned.stdin),
            raw_stdout: RefCell::new(raw_stdout),
            duplex,
            orders,
            state,
        }));
        living.borrow_mut().retain(|other| !other.is_gone());
        living.borrow_mut().push(process.clone());

        let mut starting = Starting(Some(&process));
        process.reach(|state| state.pid != 0 || state.gone).await;
        starting.0.take();
        drop(starting);
        if process.pid() == 0 {
            let failure = process.state.borrow().failure.clone();
            let cause = failure.unwrap_or_else(|| LostKeeper.to_string());
            return Err(Fault::io("start", &command.program, cause));
        }
        Ok(process)
    }

    /// Runs a command to its end, or kills its tree at `limit`.
    pub async fn output(&self, launch: Launch, limit: Duration) -> Result<Finished, Fault> {
        Ok(Foreground(self.spawn(launch).await?).finish(limit).await)
    }
}

impl Processes {
    /// The trees that live on although their command has ended.
    pub fn left_running(&self) -> Vec<Process> {
        let is_left = |process: &&Process| process.state.borrow().others && !process.is_gone();
        Vec::from_iter(self.living.borrow().iter().filter(is_left).cloned())
    }

    pub async fn report_leaks(&self, host: &Host) {
        let living = self.living.borrow().clone();
        let reports = living.iter().map(|process| process.report_leaks(host));
        join_all(reports).await;
    }

    /// Kills every tree of the lane and completes the logs.
    pub async fn kill_all(&self) -> Result<(), Fault> {
        let living = self.living.take();
        let ended = living.iter().map(|process| async {
            if !process.kill().await {
                let message = format!("a process of `{}` cannot be killed", process.name);
                return Err(Fault::could_not_run(message));
            }
            process.wait().await;
            Ok(())
        });
        join_all(ended).await.into_iter().collect()
    }
}

async fn follow(
    tree: tree::Tree,
    orders: mpsc::UnboundedReceiver<Order>,
    state: watch::Sender<State>,
    name: String,
    records: Rc<Records>,
) {
    let report = |report| {
        state.send_modify(|state| match report {
            Report::Exited { exit, others } => (state.exit, state.others) = (Some(exit), others),
            Report::Killed(names) => state.killed.extend(names),
            Report::Traced(trace) => state.trace = Some(trace),
            Report::Gone => state.gone = true,
            Report::Started(pid) => (state.pid, state.exit) = (pid, None),
            Report::Answer(members) => {
                drop(state.asking.pop_front().map(|asker| asker.send(members)))
            }
            Report::Failed(cause) => state.failure = Some(cause),
        });
    };
    tree.follow(orders, report).await;
    if !state.borrow().gone {
        records.spoil(Fault::could_not_run(format!(
            "nothing shows that `{name}` left no process: {LostKeeper}"
        )));
    }
    state.send_modify(|state| {
        state.exit.get_or_insert(Exit::Signal(9));
        state.gone = true;
        state.asking.clear();
    });
}
