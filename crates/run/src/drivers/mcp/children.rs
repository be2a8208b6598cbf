//! The processes behind a service's sessions: stdio servers, and bridges.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;

use super::bridge::{self, Relay};
use super::error::Error;
use super::inbox::Inbox;
use super::link::{Link, Wire};
use super::reporter::Reporter;
use super::stdio::{self, Stdout, Writer};
use super::task::Task;
use crate::drivers::Host;
use crate::drivers::process::{Launch, Process};
use crate::suite::rules::SERVICE_EXIT;

/// For a process of ours to end once its stdin has closed.
const EXIT_WAIT: Duration = Duration::from_secs(3);
/// For the exit status and the last output of a process whose stdout has ended.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(1);

/// A stdio server or a bridge.
#[derive(Clone)]
pub struct Child {
    pub process: Process,
    inbox: Rc<Inbox>,
    writer: Rc<Writer>,
    relay: Relay,
}

impl Child {
    pub fn link(self) -> Link {
        let (inbox, wire) = (self.inbox, Wire::Stdio(self.writer));
        Link { inbox, wire }
    }
}

pub struct Children {
    host: Rc<Host>,
    reporter: Rc<Reporter>,
    launch: Launch,
    bridge: Vec<String>,
    /// The service's own process, which the core watches and stops, and the reader of its stdout.
    first: RefCell<Option<(Child, Task)>>,
    /// The others, by the session that they serve and end with.
    others: RefCell<Vec<(String, Child, Task)>>,
}

impl Children {
    pub fn new(
        host: Rc<Host>,
        reporter: Rc<Reporter>,
        launch: Launch,
        bridge: Vec<String>,
    ) -> Self {
        Self {
            host,
            reporter,
            launch,
            bridge,
            first: RefCell::default(),
            others: RefCell::default(),
        }
    }

    async fn spawn(&self, launch: Launch) -> Result<(Child, Stdout), Error> {
        let process = self.host.spawn(launch.duplex()).await?;
        let pipes = process.take_stdin().zip(process.take_stdout());
        let (stdin, stdout) = pipes.ok_or(Error::Closed)?;
        let child = Child {
            process,
            inbox: Inbox::new(self.reporter.clone()),
            writer: Writer::new(Box::new(stdin), self.reporter.clone()),
            relay: Relay::default(),
        };
        Ok((child, Box::new(stdout)))
    }

    /// Starts the service's own process, or with `session` one more copy of it. Its stdout is read
    /// from now on, whether or not a session ever opens.
    pub async fn server(&self, session: Option<&str>) -> Result<Child, Error> {
        let (child, stdout) = self.spawn(self.launch.clone()).await?;
        let (kept, inbox) = (child.clone(), Rc::clone(&child.inbox));
        let reader = match self.bridge.is_empty() {
            true => stdio::serve(stdout, inbox, Rc::clone(&child.writer)),
            false => bridge::relay(stdout, inbox, Rc::clone(&child.relay)),
        };
        match session {
            Some(name) => self.others.borrow_mut().push((name.into(), kept, reader)),
            None => drop(self.first.replace(Some((kept, reader)))),
        }
        Ok(child)
    }

    /// Starts a bridge for a session, in front of `server` if that is on stdio.
    pub async fn bridge(&self, session: &str, server: Option<Child>) -> Result<Link, Error> {
        let launch = Launch::new(&format!("{}-bridge", self.launch.name), self.bridge.clone());
        let (child, stdout) = self.spawn(launch).await?;
        let to_server = server.as_ref().map(|server| Rc::clone(&server.writer));
        let reader = bridge::serve(stdout, child.inbox.clone(), child.writer.clone(), to_server);
        (self.others.borrow_mut()).push((session.to_owned(), child.clone(), reader));
        if let Some(server) = server {
            server.inbox.check_open()?;
            server.relay.replace(Some(Rc::clone(&child.writer)));
        }
        Ok(child.link())
    }

    fn remove(&self, is_wanted: impl Fn(&str, &Child) -> bool) -> Vec<(String, Child, Task)> {
        let mut others = self.others.borrow_mut();
        Vec::from_iter(others.extract_if(.., |(name, child, _)| is_wanted(name, child)))
    }

    /// Ends the processes of one session, or of all.
    pub async fn end(&self, session: Option<&str>) {
        let ending = self.remove(|name, _| session.is_none_or(|session| session == name));
        join_all(
            ending
                .into_iter()
                .map(|(_, child, reader)| self.finish(child, reader)),
        )
        .await;
    }

    async fn finish(&self, child: Child, reader: Task) {
        let process = &child.process;
        child.writer.close();
        match timeout(EXIT_WAIT, process.wait()).await {
            Ok(exit) if exit.code() != 0 => {
                let detail = format!("`{}` {exit}{}", process.name, process.tail());
                self.host
                    .sink
                    .exit(SERVICE_EXIT, &self.launch.name, exit, detail);
            }
            Ok(_) => {}
            Err(_) => drop(process.kill().await),
        }
        let _ = timeout(LAST_OUTPUT_WAIT, reader.finished()).await;
    }

    fn first(&self) -> Option<Child> {
        Some(self.first.borrow().as_ref()?.0.clone())
    }

    pub fn is_probing_first(&self) -> bool {
        (self.first()).is_some_and(|first| first.inbox.is_probing.get())
    }

    pub fn close_first(&self) {
        self.first().inspect(|first| first.writer.close());
    }

    pub async fn drain_first(&self) {
        if let Some((_child, reader)) = self.first.take() {
            reader.finished().await;
        }
    }

    /// How the session's processes whose stdout has ended exited, for a step's failure. They are
    /// not reported a second time.
    pub async fn exits(&self, session: &str) -> String {
        let has_ended = |child: &Child| child.inbox.check_open().is_err();
        let others = self.remove(|name, child| name == session && has_ended(child));
        let first = self.first().filter(has_ended);
        let mut text = String::new();
        for Child { process, .. } in first.iter().chain(others.iter().map(|(_, child, _)| child)) {
            if let Ok(exit) = timeout(LAST_OUTPUT_WAIT, process.wait()).await {
                text += &format!("\n`{}` {exit}{}", process.name, process.tail());
            }
        }
        // Lets the service's watcher report the exit first, which then is the step's only failure.
        tokio::task::yield_now().await;
        text
    }
}
