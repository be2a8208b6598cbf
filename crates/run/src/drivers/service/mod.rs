//! A lane's services, and the actions that start them, talk to them and stop them.

mod actions;
mod address;
mod daemon;
mod ending;
mod mcp_side;
mod published;
mod ready;
mod running;

pub use address::Address;
pub use ending::end_after_input;

use super::Host;
use super::lines::{LineCursor, LogReader, log_was_cut};
use super::process::Process;
use super::transport::Duplex;
use crate::journal::Fault;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::mcp::Observed;
use crate::journal::replies::service::{How, Line, Printed, Started, Stopped};
use crate::suite::actions::mcp::Request;
use crate::suite::actions::service::{SendLine, Start, Stop};
use crate::suite::rules::SERVICE_EXIT;
use running::{Running, open};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout};

#[derive(Default)]
pub struct Services {
    running: RefCell<Vec<Rc<Running>>>,
    /// Kept after a stop: an actor may still try the service, and its log may still be read.
    known: RefCell<BTreeMap<String, (Address, Option<Process>)>>,
    /// Those whose exit a `wait` step is going to look at.
    expected: RefCell<BTreeSet<String>>,
    /// How far each `log` step of this phase has read, by its index.
    readers: RefCell<BTreeMap<usize, LogReader>>,
}

impl Services {
    fn running(&self, name: &str) -> Result<Rc<Running>, Fault> {
        let running = self.running.borrow();
        let found = running.iter().find(|service| service.name == name).cloned();
        let missing = || format!("the service `{name}` is not running; add `start: {name}`");
        found.ok_or_else(|| Fault::invalid(missing()))
    }

    fn remove(&self, name: &str) {
        self.running.borrow_mut().retain(|other| other.name != name);
    }

    pub fn address(&self, name: &str) -> Option<Address> {
        Some(self.known.borrow().get(name)?.0.clone())
    }

    pub fn port(&self, name: &str) -> Result<u16, Fault> {
        let port = self.address(name).and_then(|address| address.port);
        let missing = || format!("the service `{name}` has not started, or has no `port`");
        port.ok_or_else(|| Fault::invalid(missing()))
    }

    pub fn expect_exits(&self, names: &[String]) {
        self.expected.borrow_mut().extend(names.iter().cloned());
    }

    /// Forgets the exits that were expected, since a failure may have kept their `wait` from running.
    pub fn end_phase(&self) {
        self.readers.take();
        let expected = self.expected.take();
        (self.running.borrow_mut())
            .retain(|service| !(expected.contains(&service.name) && service.has_exited()));
    }

    /// Reports an exit that nobody asked for.
    async fn watch(self: Rc<Self>, host: Rc<Host>, service: Rc<Running>, process: Process) {
        let exit = process.wait().await;
        if !self.expected.borrow().contains(&service.name) && !service.stopping.replace(true) {
            if let Some(mcp) = service.mcp.as_ref().filter(|mcp| mcp.client.is_probing()) {
                return mcp.report_early_exit(&host, &process, exit);
            }
            let (name, tail) = (&service.name, process.tail());
            let detail = format!("`{name}` {exit} while the lane needed it{tail}");
            host.sink.exit(SERVICE_EXIT, name, exit, detail);
        }
    }

    /// The process of its latest start, which may have ended.
    fn process(&self, name: &str) -> Result<Process, Fault> {
        let process = (self.known.borrow().get(name)).and_then(|(_, process)| process.clone());
        let missing = || format!("the service `{name}` has not been started by this lane");
        process.ok_or_else(|| Fault::invalid(missing()))
    }

    /// Its standard input and output, for a connection.
    pub(super) async fn pipes(&self, name: &str) -> Result<Duplex, Fault> {
        let service = self.running(name)?;
        match (&service.process, service.stdin.lock().await.take()) {
            (Some(process), Some(stdin)) => Ok(Duplex::new((process.stdout.listen(), stdin))),
            _ => Err(Fault::invalid(format!(
                "the pipes of `{name}` can be connected once after each start, and not if it is a stdio MCP server"
            ))),
        }
    }

    async fn start(
        self: &Rc<Self>,
        host: &Rc<Host>,
        request: Start,
        limit: Duration,
    ) -> Result<Started, Fault> {
        let (name, stdin) = (request.service.clone(), request.stdin);
        let spec = request.into_spec().map_err(Fault::invalid)?;
        if self.running(&name).is_ok() {
            return Err(Fault::invalid(format!(
                "the service `{name}` is already running; stop it first, or give it `start: manual`"
            )));
        }
        let (mut started, deadline) = (Vec::new(), Instant::now() + limit);
        let opened = open(host, &name, &spec, stdin, deadline, &mut started).await;
        let (running, address) = match opened {
            Ok(opened) => opened,
            Err(mut fault) => {
                for process in started {
                    process.kill().await;
                    fault.message += &process.tail();
                }
                return Err(fault);
            }
        };
        let running = Rc::new(running);
        for process in running.processes() {
            let watch = (self.clone()).watch(host.clone(), running.clone(), process.clone());
            tokio::task::spawn_local(watch);
        }
        let process = running.processes().next().cloned();
        let reply = Started {
            pid: process
                .as_ref()
                .map(|process| MaybeRedacted::Plain(process.pid())),
            port: address.port.map(MaybeRedacted::Plain),
            url: address.url.clone(),
        };
        self.known.borrow_mut().insert(name, (address, process));
        self.running.borrow_mut().push(running);
        Ok(reply)
    }

    async fn mcp(&self, request: Request) -> Result<Observed, Fault> {
        let service = self.running(&request.service)?;
        let missing = || Fault::invalid(format!("the service `{}` has no `mcp` key", service.name));
        let mcp = service.mcp.as_ref().ok_or_else(missing)?;
        mcp.client.call(request).await
    }

    async fn send(&self, host: &Host, request: SendLine) -> Result<Line, Fault> {
        let service = self.running(&request.service)?;
        let pattern = ready::pattern(request.pattern.as_deref().unwrap_or(""))?;
        let mut stdin = service.stdin.lock().await;
        let (Some(process), Some(stdin)) = (&service.process, stdin.as_mut()) else {
            return Err(Fault::invalid(
                "`send` needs a service with a `command` that is not a stdio MCP server, and whose pipes are no connection",
            ));
        };
        if request.line.contains('\n') {
            return Err(Fault::invalid("`line` holds a line break"));
        }
        // Only what is printed after the question can be its answer.
        host.marks.catch_up().await;
        let (stdout, question) = (&process.stdout, format!("{}\n", request.line));
        let mut cursor = LineCursor::at(stdout.position(), 0);
        if stdin.write_all(question.as_bytes()).await.is_ok() {
            while let Ok(line) = cursor.next_line(stdout) {
                match line.map(|line| String::from_utf8_lossy(&line).into_owned()) {
                    Some(line) if pattern.is_match(&line) => return Ok(Line { text: Some(line) }),
                    Some(_) => {}
                    None if stdout.has_ended() => break,
                    None => stdout.grown().await,
                }
            }
        }
        let _ = timeout(Duration::from_secs(1), process.wait()).await;
        let fate =
            (process.exit()).map_or("closed or flooded its pipes".into(), |it| it.to_string());
        let (name, tail) = (&service.name, process.tail());
        Err(Fault::broke(format!(
            "`{name}` {fate} before it answered{tail}"
        )))
    }

    fn log(&self, name: &str) -> Result<Printed, Fault> {
        let process = self.process(name)?;
        if process.stdout.is_cut() || process.stderr.is_cut() {
            return Err(log_was_cut(name));
        }
        Ok(Printed {
            stdout: process.stdout.kept(),
            stderr: process.stderr.kept(),
        })
    }

    async fn stop(&self, host: &Host, request: Stop, reads_how: bool) -> Result<Stopped, Fault> {
        let (name, kill, may_be_absent) = match request {
            Stop::Service(name) => (name, false, false),
            Stop::Full(options) => (options.service, options.kill, options.if_running),
        };
        let service = match self.running(&name) {
            Err(_) if may_be_absent => {
                return Ok(Stopped {
                    exit: None,
                    how: How::Absent,
                    last_words: String::new(),
                });
            }
            service => service?,
        };
        self.remove(&name);
        let stopped = service.stop(host, kill, false).await;
        if !kill && !reads_how {
            service.report_ignored_eof(host, &stopped);
        }
        Ok(stopped)
    }

    /// Stops the services in the reverse order of their starts.
    pub(super) async fn stop_all(&self, host: &Host) {
        for service in self.running.take().iter().rev() {
            // A crash in the lane's last moment must not hide behind our own stop.
            let at_end = !service.has_exited();
            let stopped = service.stop(host, false, at_end).await;
            service.report_ignored_eof(host, &stopped);
            if let Some(exit) = stopped.bad_exit(service.is_a_daemon) {
                let (name, tail) = (&service.name, &stopped.last_words);
                let detail =
                    format!("`{name}` exited with status {exit} at the end of the lane{tail}");
                service.report_exit(host, detail, at_end);
            }
        }
    }
}
