//! A lane's services, and the actions that start them, talk to them and stop them.

mod ready;
mod running;

pub use ready::connect;
pub use running::{Address, end_after_input};

use super::process::Process;
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Figure;
use crate::journal::replies::mcp::Observed;
use crate::journal::replies::service::{Line, Printed, Started, Stopped};
use crate::suite::actions::mcp::{McpAction, Request};
use crate::suite::actions::service::{
    LogAction, Send, SendAction, Start, StartAction, Stop, StopAction,
};
use crate::suite::rules::SERVICE_EXIT;
use running::{Running, open, watch};
use std::cell::RefCell;
use std::collections::BTreeMap;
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

    async fn start(
        &self,
        host: &Rc<Host>,
        request: Start,
        limit: Duration,
    ) -> Result<Started, Fault> {
        let Start {
            service: name,
            spec,
            stdin,
        } = request;
        if self.running(&name).is_ok() {
            return Err(Fault::invalid(format!(
                "the service `{name}` is already running"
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
            tokio::task::spawn_local(watch(host.clone(), running.clone(), process.clone()));
        }
        let process = running.processes().next().cloned();
        let reply = Started {
            pid: process.as_ref().map(|process| Figure::Plain(process.pid)),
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
        service
            .mcp
            .as_ref()
            .ok_or_else(missing)?
            .call(request)
            .await
    }

    async fn send(&self, request: Send) -> Result<Line, Fault> {
        let service = self.running(&request.service)?;
        let pattern = ready::pattern(request.pattern.as_deref().unwrap_or(""))?;
        let mut stdin = service.stdin.lock().await;
        let (Some(process), Some(stdin)) = (&service.process, stdin.as_mut()) else {
            return Err(Fault::invalid(
                "`send` needs a service with a `command` that is not a stdio MCP server",
            ));
        };
        if request.line.contains('\n') {
            return Err(Fault::invalid("`line` holds a line break"));
        }
        // Only what is printed after the question can be its answer.
        let mut position = process.stdout.position();
        if stdin
            .write_all(format!("{}\n", request.line).as_bytes())
            .await
            .is_ok()
        {
            while let Some(line) = process.stdout.next_line(&mut position).await {
                if pattern.is_match(&line) {
                    return Ok(Line { text: line });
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
        let process = self
            .known
            .borrow()
            .get(name)
            .and_then(|(_, process)| process.clone());
        let process = process.ok_or_else(|| {
            Fault::invalid(format!(
                "the service `{name}` has not been started by this lane"
            ))
        })?;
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

    async fn stop(&self, host: &Host, request: Stop) -> Result<Stopped, Fault> {
        let (name, kill) = match request {
            Stop::Service(name) => (name, false),
            Stop::Full(options) => (options.service, options.kill),
        };
        let service = self.running(&name)?;
        self.running.borrow_mut().retain(|other| other.name != name);
        Ok(service.stop(host, kill).await)
    }

    /// Stops the services in the reverse order of their starts.
    pub(super) async fn stop_all(&self, host: &Host) {
        for service in self.running.take().iter().rev() {
            // A crash in the lane's last moment must not hide behind our own stop.
            let stopped = service.stop(host, false).await;
            if let Some(exit) = stopped.bad_exit() {
                let (name, tail) = (&service.name, &stopped.last_words);
                let detail =
                    format!("`{name}` exited with status {exit} at the end of the lane{tail}");
                host.sink.anomaly(SERVICE_EXIT, &service.name, detail);
            }
        }
    }
}

impl Perform for StartAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Start,
        terms: Terms<'_>,
    ) -> Result<Started, Fault> {
        drivers
            .services
            .start(&drivers.host, request, terms.limit)
            .await
    }
}

impl Perform for McpAction {
    async fn perform(drivers: &Drivers, request: Request, _: Terms<'_>) -> Result<Observed, Fault> {
        drivers.services.mcp(request).await
    }
}

impl Perform for SendAction {
    async fn perform(drivers: &Drivers, request: Send, _: Terms<'_>) -> Result<Line, Fault> {
        drivers.services.send(request).await
    }
}

impl Perform for LogAction {
    async fn perform(drivers: &Drivers, request: String, _: Terms<'_>) -> Result<Printed, Fault> {
        drivers.services.log(&request)
    }
}

impl Perform for StopAction {
    async fn perform(drivers: &Drivers, request: Stop, _: Terms<'_>) -> Result<Stopped, Fault> {
        drivers.services.stop(&drivers.host, request).await
    }
}
