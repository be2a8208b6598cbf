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
use super::stdio::{self, Stdin, Stdout, Writer};
use super::task::Task;
use super::watch::Watch;
use crate::drivers::Host;
use crate::drivers::process::{Launch, Process};
use crate::suite::rules::SERVICE_EXIT;

/// For a process of ours to end once its stdin has closed.
const EXIT_WAIT: Duration = Duration::from_secs(3);
/// For the exit status and the last words of a process whose stdout has ended.
const OBITUARY_WAIT: Duration = Duration::from_secs(1);

struct Child {
    process: Process,
    writer: Rc<Writer>,
    reader: Task,
    inbox: Rc<Inbox>,
}

/// A stdio server that no session has used yet.
pub struct Server {
    pub process: Process,
    inbox: Rc<Inbox>,
    writer: Rc<Writer>,
    relay: Relay,
}

impl Server {
    pub fn link(self) -> Link {
        Link {
            inbox: self.inbox,
            wire: Wire::Stdio(self.writer),
        }
    }
}

pub struct Children {
    host: Rc<Host>,
    watch: Watch,
    launch: Launch,
    bridge: Vec<String>,
    /// The service's own process, which the core watches and stops.
    first: RefCell<Option<Child>>,
    /// The others, by the session that they serve and end with.
    others: RefCell<Vec<(String, Child)>>,
}

impl Children {
    pub fn new(host: Rc<Host>, watch: Watch, launch: Launch, bridge: Vec<String>) -> Self {
        Self {
            host,
            watch,
            launch,
            bridge,
            first: RefCell::default(),
            others: RefCell::default(),
        }
    }

    async fn spawn(&self, launch: Launch) -> Result<(Process, Stdin, Stdout), Error> {
        let process = self.host.spawn(launch.duplex()).await?;
        match (process.take_stdin(), process.take_stdout()) {
            (Some(stdin), Some(stdout)) => Ok((process, Box::new(stdin), Box::new(stdout))),
            _ => Err(Error::Closed),
        }
    }

    /// Starts the service's own process, or with `session` one more copy of it. Its stdout is read
    /// from now on, whether or not a session ever opens.
    pub async fn server(&self, session: Option<&str>) -> Result<Server, Error> {
        let (process, stdin, stdout) = self.spawn(self.launch.clone()).await?;
        let inbox = Inbox::new(self.watch.clone());
        let writer = Writer::new(stdin, self.watch.clone());
        let relay = Relay::default();
        let reader = if self.bridge.is_empty() {
            stdio::serve(stdout, Rc::clone(&inbox), Rc::clone(&writer))
        } else {
            bridge::relay(stdout, Rc::clone(&inbox), Rc::clone(&relay))
        };
        let child = Child {
            process: process.clone(),
            inbox: Rc::clone(&inbox),
            writer: Rc::clone(&writer),
            reader,
        };
        match session {
            Some(session) => self.others.borrow_mut().push((session.to_owned(), child)),
            None => drop(self.first.replace(Some(child))),
        }
        Ok(Server {
            process,
            inbox,
            writer,
            relay,
        })
    }

    /// Starts a bridge for a session, in front of `server` if that is on stdio.
    pub async fn bridge(&self, session: &str, server: Option<Server>) -> Result<Link, Error> {
        let launch = Launch::new(&format!("{}-bridge", self.launch.name), self.bridge.clone());
        let (process, stdin, stdout) = self.spawn(launch).await?;
        let inbox = Inbox::new(self.watch.clone());
        let writer = Writer::new(stdin, self.watch.clone());
        let to_server = server.as_ref().map(|server| Rc::clone(&server.writer));
        let reader = bridge::serve(stdout, Rc::clone(&inbox), Rc::clone(&writer), to_server);
        let child = Child {
            process,
            inbox: Rc::clone(&inbox),
            writer: Rc::clone(&writer),
            reader,
        };
        self.others.borrow_mut().push((session.to_owned(), child));
        if let Some(server) = server {
            server.inbox.open()?;
            server.relay.replace(Some(Rc::clone(&writer)));
        }
        let wire = Wire::Stdio(writer);
        Ok(Link { inbox, wire })
    }

    /// Ends the processes of one session, or of all.
    pub async fn end(&self, session: Option<&str>) {
        let ours = |(name, _): &mut (String, Child)| session.is_none_or(|session| session == name);
        let ending: Vec<_> = self.others.borrow_mut().extract_if(.., ours).collect();
        join_all(ending.into_iter().map(|(_, child)| self.finish(child))).await;
    }

    async fn finish(&self, child: Child) {
        let process = &child.process;
        child.writer.close();
        match timeout(EXIT_WAIT, process.wait()).await {
            Ok(exit) if exit.code() != 0 => {
                let detail = format!("`{}` {exit}{}", process.name, process.tail());
                self.host
                    .sink
                    .anomaly(SERVICE_EXIT, &self.launch.name, detail);
            }
            Ok(_) => {}
            Err(_) => drop(process.kill().await),
        }
        let _ = timeout(OBITUARY_WAIT, child.reader.finished()).await;
    }

    pub fn is_probing_first(&self) -> bool {
        (self.first.borrow().as_ref()).is_some_and(|first| first.inbox.is_probing.get())
    }

    pub fn close_first(&self) {
        if let Some(first) = self.first.borrow().as_ref() {
            first.writer.close();
        }
    }

    pub async fn drain_first(&self) {
        if let Some(first) = self.first.take() {
            first.reader.finished().await;
        }
    }

    /// What became of the session's processes whose stdout has ended, for a step's failure. They
    /// are not reported a second time.
    pub async fn obituaries(&self, session: &str) -> String {
        let has_ended = |child: &Child| child.inbox.open().is_err();
        let first = self
            .first
            .borrow()
            .as_ref()
            .filter(|child| has_ended(child))
            .map(|child| child.process.clone());
        let ours = |(name, child): &mut (String, Child)| name == session && has_ended(child);
        let others: Vec<_> = self.others.borrow_mut().extract_if(.., ours).collect();
        let mut text = String::new();
        for process in first
            .into_iter()
            .chain(others.into_iter().map(|(_, child)| child.process))
        {
            if let Ok(exit) = timeout(OBITUARY_WAIT, process.wait()).await {
                text += &format!("\n`{}` {exit}{}", process.name, process.tail());
            }
        }
        // The service's own watcher has woken too. Its report ends the step, and then is the only one.
        tokio::task::yield_now().await;
        text
    }
}
