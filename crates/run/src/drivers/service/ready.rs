//! Finds a service's port and waits until the service answers.

use super::published::{PublishedFile, Unpublished};
use crate::drivers::process::{Exit, Process};
use crate::drivers::{Host, http, transport};
use crate::journal::Fault;
use crate::suite::actions::service::{PortSource, Ready, ServiceSpec};
use anstream::adapter::strip_str;
use futures_util::future::OptionFuture;
use regex::Regex;
use std::fmt::Display;
use std::io::ErrorKind;
use std::net::{IpAddr, TcpListener};
use std::path::Path;
use std::time::{Duration, SystemTime};
use tokio::time::{Instant, sleep, sleep_until};

pub(super) const POLL: Duration = Duration::from_millis(10);

pub(super) fn pattern(text: &str) -> Result<Regex, Fault> {
    Regex::new(text)
        .map_err(|error| Fault::invalid(format!("`{text}` is not a regular expression: {error}")))
}

/// Fills in `{port}`, which stands for a port that is known only once the service runs.
pub(super) fn with_port(text: &str, port: Option<u16>) -> String {
    port.map_or(text.to_owned(), |port| {
        text.replace("{port}", &port.to_string())
    })
}

pub(super) fn exited_early(name: &str, exit: Exit) -> Fault {
    Fault::broke(format!("`{name}` {exit} before it was ready"))
}

pub(super) fn not_ready_in_time(name: &str, cause: impl Display) -> Fault {
    Fault::timed_out(format!("`{name}` was not ready in time: {cause}"))
}

/// What a service still lacks.
#[derive(Debug, thiserror::Error)]
enum NotReady {
    #[error("it did not answer")]
    Silent,
    #[error("its log does not hold `{0}`")]
    NotInLog(String),
    #[error(transparent)]
    File(#[from] Unpublished),
    #[error("it names port {0}, but does not listen there")]
    NotListening(u16),
    #[error(transparent)]
    NoClient(#[from] Fault),
    #[error("{0}")]
    Http(String),
    #[error("{0} gives {1}")]
    Status(String, reqwest::StatusCode),
    #[error("nothing answers on {0}: {1}")]
    Tcp(String, std::io::Error),
    #[error("its log names no port by `{0}`")]
    NoPortInLog(String),
    #[error("`port` needs `file`, `registry` or `log`")]
    NoSource,
    #[error("{0} holds no port")]
    NoPortInFile(String),
    #[error("{0} has no port in `{1}`")]
    NoPortInField(String, String),
}

/// Changes when a file or folder is written, touched or made anew, even with its old time.
#[derive(PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
    size: u64,
    /// Its inode, and when that last changed.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

fn stamp(path: &Path) -> Option<Stamp> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    let file = std::fs::metadata(path).ok()?;
    Some(Stamp {
        modified: file.modified().ok(),
        created: file.created().ok(),
        size: file.len(),
        #[cfg(unix)]
        inode: (file.ino(), file.ctime(), file.ctime_nsec()),
    })
}

pub(super) struct Readiness<'a> {
    host: &'a Host,
    name: &'a str,
    ready: Ready,
    url: Option<&'a str>,
    fixed: Option<u16>,
    /// Whether the port is to be found in a file or the log.
    finds_port: bool,
    port_file: Option<PublishedFile<'a>>,
    port_pattern: Option<Regex>,
    /// The file in `ready` as it was before the start. Until it changes, it is an earlier run's.
    stale_ready: Option<Stamp>,
}

impl<'a> Readiness<'a> {
    pub(super) fn new(
        host: &'a Host,
        name: &'a str,
        spec: &'a ServiceSpec,
        url: Option<&'a str>,
    ) -> Result<Self, Fault> {
        let mut ready = spec.ready.clone().unwrap_or_default();
        // As with `log`, an empty var asks for nothing.
        ready.file.take_if(|file| file.is_empty());
        let stale_ready = (ready.file.as_deref())
            .filter(|_| spec.command.as_ref().is_some_and(|argv| !argv.0.is_empty()))
            .and_then(|file| stamp(&host.path(file)));
        let (fixed, found) = match &spec.port {
            Some(PortSource::Fixed(port)) => (Some(*port), None),
            Some(PortSource::Found(found)) => (None, Some(found)),
            None => {
                let url = url.or(ready.http.as_deref()).map(http::url).transpose()?;
                let stated = url.and_then(|url| url.port_or_known_default());
                (stated.or(ready.tcp.as_deref().and_then(port_in)), None)
            }
        };
        let port_file = found.and_then(|found| {
            let file = found.file.as_deref().or(found.registry.as_deref())?;
            let field = (found.registry.as_ref()).map(|_| found.field.as_deref().unwrap_or("port"));
            Some(PublishedFile::new(
                host,
                file,
                field,
                spec.command.is_some(),
            ))
        });
        let port_pattern = found.and_then(|found| found.log.as_deref()).map(pattern);
        Ok(Self {
            host,
            name,
            ready,
            url,
            fixed,
            finds_port: found.is_some(),
            port_file,
            port_pattern: port_pattern.transpose()?,
            stale_ready,
        })
    }

    /// Whoever holds the port or the socket would answer in the service's place. A socket's file
    /// that nobody listens on does no harm.
    pub(super) async fn refuse_taken_address(&self) -> Result<(), Fault> {
        let is_taken = |address: (IpAddr, u16)| {
            TcpListener::bind(address).is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
                && std::net::TcpStream::connect(address).is_ok()
        };
        let taken = match (self.fixed, self.ready.unix.as_deref()) {
            (Some(port), _) if http::LOOPBACK.iter().any(|ip| is_taken((*ip, port))) => {
                format!("port {port}")
            }
            (_, Some(socket)) if transport::unix(&self.host.path(socket)).await.is_ok() => {
                format!("the socket {socket}")
            }
            _ => return Ok(()),
        };
        let message = format!(
            "{taken}, meant for `{}`, is taken by another process",
            self.name
        );
        Err(Fault::could_not_run(message))
    }

    /// Polls until every condition holds at once, and gives the port.
    pub(super) async fn wait(
        &self,
        process: Option<&Process>,
        deadline: Instant,
    ) -> Result<Option<u16>, Fault> {
        let mut lacking = NotReady::Silent;
        let poll = async {
            loop {
                match self.probe(process).await {
                    Ok(port) => return port,
                    Err(reason) => lacking = reason,
                }
                sleep(POLL).await;
            }
        };
        tokio::select! {
            biased;
            port = poll => return Ok(port),
            Some(exit) = OptionFuture::from(process.map(Process::wait)) => return Err(exited_early(self.name, exit)),
            () = sleep_until(deadline) => {}
        }
        Err(not_ready_in_time(self.name, lacking))
    }

    async fn probe(&self, process: Option<&Process>) -> Result<Option<u16>, NotReady> {
        let logs = || {
            process.map_or(String::new(), |it| {
                it.stdout.kept() + "\n" + &it.stderr.kept()
            })
        };
        if let Some(text) = &self.ready.log
            && !logs().contains(text)
            && !strip_str(&logs()).to_string().contains(text)
        {
            return Err(NotReady::NotInLog(text.clone()));
        }
        if let Some(file) = &self.ready.file {
            match stamp(&self.host.path(file)) {
                None => Err(Unpublished::NoFile(file.clone()))?,
                now if now == self.stale_ready => Err(Unpublished::Stale(file.clone()))?,
                _ => {}
            }
        }
        if let Some(socket) = self.ready.unix.as_deref() {
            let stream = transport::unix(&self.host.path(socket)).await;
            stream.map_err(|error| NotReady::Tcp(socket.to_owned(), error))?;
        }
        let found = self.finds_port.then(|| self.find_port(logs)).transpose()?;
        // A half-written or stale number may well be the port of some other program.
        if let Some(port) = found.filter(|port| process.is_some_and(|it| !it.may_own_port(*port))) {
            return Err(NotReady::NotListening(port));
        }
        let port = found.or(self.fixed);
        if let Some(url) = &self.ready.http {
            let sent = self.host.http()?.get(with_port(url, port)).send().await;
            let response =
                sent.map_err(|error| NotReady::Http(http::describe(error, Some(url))))?;
            if !response.status().is_success() {
                return Err(NotReady::Status(url.clone(), response.status()));
            }
        }
        let of_url = |url| {
            let url = http::url(&with_port(url, port)).ok()?;
            let (host, port) = url.host_str().zip(url.port_or_known_default())?;
            Some(format!("{host}:{port}"))
        };
        let implied = (self.url.and_then(of_url)).or(port.map(|port| port.to_string()));
        let target = self.ready.tcp.as_deref().map(|tcp| with_port(tcp, port));
        if let Some(target) = target.or(implied.filter(|_| self.ready.http.is_none())) {
            let stream = transport::tcp(&target).await;
            stream.map_err(|error| NotReady::Tcp(target, error))?;
        }
        Ok(port)
    }

    fn find_port(&self, logs: impl Fn() -> String) -> Result<u16, NotReady> {
        if let Some(pattern) = &self.port_pattern {
            let logs = logs();
            let last = pattern.captures_iter(&logs).last();
            let port = last.and_then(|groups| port_in(groups.get(1).or(groups.get(0))?.as_str()));
            return port.ok_or_else(|| NotReady::NoPortInLog(pattern.to_string()));
        }
        let file = self.port_file.as_ref().ok_or(NotReady::NoSource)?;
        port_in(&file.read()?).ok_or_else(|| match file.field {
            Some(field) => NotReady::NoPortInField(file.name.to_owned(), field.to_owned()),
            None => NotReady::NoPortInFile(file.name.to_owned()),
        })
    }
}

/// The port in `8080`, `127.0.0.1:8080` or `http://[::1]:8080/mcp`.
fn port_in(text: &str) -> Option<u16> {
    let number = text.trim().rsplit(':').next()?.split('/').next()?;
    number.parse().ok().filter(|&port| port != 0)
}
