//! A lane's services, and the actions that start them, talk to them and stop them.

mod actions;
mod address;
mod daemon;
mod ending;
mod mcp_side;
mod ready;
mod running;

pub use address::Address;
pub use ending::end_after_input;

use super::Host;
use super::lines::Reader;
use super::process::Process;
use super::transport::Duplex;
use crate::journal::Fault;
use crate::journal::replies::Figure;
use crate::journal::replies::mcp::Observed;
use crate::journal::replies::service::{How, Line, Printed, Started, Stopped};
use crate::suite::actions::mcp::Request;
use crate::suite::actions::service::{SendLine, Start, Stop};
use crate::suite::rules::SERVICE_EXIT;
use running::{Running, open};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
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
    readers: RefCell<BTreeMap<usize, Reader>>,
}

impl Services {
    fn running(&self, name: &str) -> Result<Rc<Running>, Fault> {
        let found = self
            .running
            .borrow()
            .iter()
            .find(|service| service.name == name)
            .cloned();
        found.ok_or_else(|| {
            Fault::invalid(format!(
                "the service `{name}` is not running; add `start: {name}`"
            ))
        })
    }

    pub fn address(&self, name: &str) -> Option<Address> {
        self.known
            .borrow()
            .get(name)
            .map(|(address, _)| address.clone())
    }

    pub fn port(&self, name: &str) -> Result<u16, Fault> {
        let port = self.address(name).and_then(|address| address.port);
        port.ok_or_else(|| {
            Fault::invalid(format!(
                "the service `{name}` has not started, or has no `port`"
            ))
        })
    }

    pub fn port_file(&self, name: &str) -> Option<PathBuf> {
        self.address(name)?.port_file
    }

    pub fn expect_exits(&self, names: &[String]) {
        self.expected.borrow_mut().extend(names.iter().cloned());
    }

    /// A `wait` that a failure kept from running expects nothing any more.
    pub fn end_phase(&self) {
        self.readers.take();
        let expected = self.expected.take();
        self.running
            .borrow_mut()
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
            host.sink.anomaly(SERVICE_EXIT, name, detail);
        }
    }

    /// The process of its latest start, which may have ended.
    fn process(&self, name: &str) -> Result<Process, Fault> {
        let process = self
            .known
            .borrow()
            .get(name)
            .and_then(|(_, process)| process.clone());
        process.ok_or_else(|| {
            Fault::invalid(format!(
                "the service `{name}` has not been started by this lane"
            ))
        })
    }

    /// Its standard input and output, for a connection.
    pub(super) async fn pipes(&self, name: &str) -> Result<Duplex, Fault> {
        let service = self.running(name)?;
        let pipes = service
            .process
            .as_ref()
            .zip(service.stdin.lock().await.take());
        let taken = || {
            Fault::invalid(format!(
                "the pipes of `{name}` can be connected once after each start, and not if it is a stdio MCP server"
            ))
        };
        pipes
            .map(|(process, stdin)| Duplex::new((process.stdout.listen(), stdin)))
            .ok_or_else(taken)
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
        let mut started = Vec::new();
        let opened = open(
            host,
            &name,
            &spec,
            stdin,
            Instant::now() + limit,
            &mut started,
        )
        .await;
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
            tokio::task::spawn_local(self.clone().watch(
                host.clone(),
                running.clone(),
                process.clone(),
            ));
        }
        let process = running.processes().next().cloned();
        let reply = Started {
            pid: process.as_ref().map(|process| Figure::Plain(process.pid())),
            port: address.port.map(Figure::Plain),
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
        let mut position = process.stdout.position();
        if stdin
            .write_all(format!("{}\n", request.line).as_bytes())
            .await
            .is_ok()
        {
            while let Some(line) = process.stdout.next_line(&mut position).await {
                if pattern.is_match(&line) {
                    return Ok(Line { text: Some(line) });
                }
            }
        }
        let _ = timeout(Duration::from_secs(1), process.wait()).await;
        let fate = process
            .exit()
            .map_or("closed or flooded its pipes".to_owned(), |exit| {
                exit.to_string()
            });
        Err(Fault::broke(format!(
            "`{}` {fate} before it answered{}",
            service.name,
            process.tail()
        )))
    }

    fn log(&self, name: &str) -> Result<Printed, Fault> {
        let process = self.process(name)?;
        if process.stdout.is_cut() || process.stderr.is_cut() {
            return Err(Fault::broke(format!(
                "the log of `{name}` was cut, so no check can rely on it"
            )));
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
        self.running.borrow_mut().retain(|other| other.name != name);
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
