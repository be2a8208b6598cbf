//! Finds a service's port and waits until the service answers.

use crate::drivers::process::Process;
use crate::drivers::{Host, http, transport};
use crate::journal::Fault;
use crate::suite::actions::service::{FoundPort, PortSource, Ready, ServiceSpec};
use regex::Regex;
use serde_json::Value;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, SystemTime};
use tokio::time::{Instant, sleep, timeout_at};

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

/// What a service still lacks.
#[derive(Debug, thiserror::Error)]
enum NotReady {
    #[error("it did not answer")]
    Silent,
    #[error("its log does not hold `{0}`")]
    NotInLog(String),
    #[error("{0} does not exist")]
    NoFile(String),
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
    #[error("{0} is stale: it was there before the start and has not changed")]
    Stale(String),
    #[error("{0} holds no port")]
    NoPortInFile(String),
    #[error("{0} is not whole JSON: {1}")]
    NotJson(String, serde_json::Error),
    #[error("{0} has no port in `{1}`")]
    NoPortInField(String, String),
}

pub(super) type FileState = (Option<SystemTime>, Vec<u8>);

pub(super) fn file_state(path: &Path) -> Option<FileState> {
    let metadata = std::fs::metadata(path)
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() < 1 << 20)?;
    Some((metadata.modified().ok(), std::fs::read(path).ok()?))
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
    found: Option<&'a FoundPort>,
    port_pattern: Option<Regex>,
    /// The port file as it was before the start; until it changes, it is an earlier run's.
    stale: Option<FileState>,
    /// The same for the file in `ready`.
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
        let file = found.and_then(|found| found.file.as_deref().or(found.registry.as_deref()));
        let stale = file
            .filter(|_| spec.command.is_some())
            .and_then(|file| file_state(&host.path(file)));
        let port_pattern = found
            .and_then(|found| found.log.as_deref())
            .map(pattern)
            .transpose()?;
        Ok(Self {
            host,
            name,
            ready,
            url,
            fixed,
            found,
            port_pattern,
            stale,
            stale_ready,
        })
    }

    /// Whoever holds the port would answer in the service's place.
    pub(super) fn refuse_taken_port(&self) -> Result<(), Fault> {
        let Some(port) = self.fixed else {
            return Ok(());
        };
        let is_taken = |address| {
            TcpListener::bind((address, port))
                .is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
                && std::net::TcpStream::connect((address, port)).is_ok()
        };
        if http::LOOPBACK.into_iter().any(is_taken) {
            let message = format!(
                "port {port}, meant for `{}`, is taken by another process",
                self.name
            );
            return Err(Fault::could_not_run(message));
        }
        Ok(())
    }

    /// The same for a Unix socket. A file that nobody listens on does no harm.
    pub(super) async fn refuse_taken_socket(&self) -> Result<(), Fault> {
        match self.ready.unix.as_deref() {
            Some(socket) if transport::unix(&self.host.path(socket)).await.is_ok() => {
                Err(Fault::could_not_run(format!(
                    "the socket {socket}, meant for `{}`, is taken by another process",
                    self.name
                )))
            }
            _ => Ok(()),
        }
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
        let death = async {
            match process {
                Some(process) => process.wait().await,
                None => std::future::pending().await,
            }
        };
        let raced = async {
            tokio::select! {
                biased;
                port = poll => Ok(port),
                exit = death => Err(Fault::broke(format!("`{}` {exit} before it was ready", self.name))),
            }
        };
        let outcome = timeout_at(deadline, raced).await;
        outcome.unwrap_or_else(|_| {
            Err(Fault::timed_out(format!(
                "`{}` was not ready in time: {lacking}",
                self.name
            )))
        })
    }

    async fn probe(&self, process: Option<&Process>) -> Result<Option<u16>, NotReady> {
        let logs = || {
            process
                .map(|process| process.stdout.kept() + "\n" + &process.stderr.kept())
                .unwrap_or_default()
        };
        if let Some(text) = self.ready.log.as_deref().filter(|text| {
            !logs().contains(text)
                && !anstream::adapter::strip_str(&logs())
                    .to_string()
                    .contains(text)
        }) {
            return Err(NotReady::NotInLog(text.to_owned()));
        }
        if let Some(file) = &self.ready.file {
            let now = stamp(&self.host.path(file)).ok_or_else(|| NotReady::NoFile(file.clone()))?;
            if self.stale_ready == Some(now) {
                return Err(NotReady::Stale(file.clone()));
            }
        }
        if let Some(socket) = self.ready.unix.as_deref() {
            let stream = transport::unix(&self.host.path(socket)).await;
            stream.map_err(|error| NotReady::Tcp(socket.to_owned(), error))?;
        }
        let port = match self.found {
            Some(found) => Some(self.discover(found, logs)?),
            None => self.fixed,
        };
        // A half-written or stale number may well be the port of some other program.
        if let (Some(_), Some(port), Some(process)) = (self.found, port, process)
            && !process.may_own_port(port)
        {
            return Err(NotReady::NotListening(port));
        }
        if let Some(url) = &self.ready.http {
            let client = self.host.http()?;
            let response = client
                .get(with_port(url, port))
                .send()
                .await
                .map_err(|error| NotReady::Http(http::describe(error, Some(url))))?;
            if !response.status().is_success() {
                return Err(NotReady::Status(url.clone(), response.status()));
            }
        }
        let remote = self
            .url
            .and_then(|url| http::url(&with_port(url, port)).ok());
        let remote = remote.and_then(|url| {
            Some(format!(
                "{}:{}",
                url.host_str()?,
                url.port_or_known_default()?
            ))
        });
        let target = self.ready.tcp.as_deref().map(|tcp| with_port(tcp, port));
        let implied = || {
            remote
                .or(port.map(|port| port.to_string()))
                .filter(|_| self.ready.http.is_none())
        };
        if let Some(target) = target.or_else(implied) {
            let stream = transport::tcp(&target).await;
            stream.map_err(|error| NotReady::Tcp(target, error))?;
        }
        Ok(port)
    }

    fn discover(&self, found: &FoundPort, logs: impl Fn() -> String) -> Result<u16, NotReady> {
        if let Some(pattern) = &self.port_pattern {
            let logs = logs();
            let last = pattern.captures_iter(&logs).last();
            let port = last.and_then(|groups| port_in(groups.get(1).or(groups.get(0))?.as_str()));
            return port.ok_or_else(|| NotReady::NoPortInLog(pattern.to_string()));
        }
        let file = found
            .file
            .as_deref()
            .or(found.registry.as_deref())
            .ok_or(NotReady::NoSource)?;
        let now =
            file_state(&self.host.path(file)).ok_or_else(|| NotReady::NoFile(file.to_owned()))?;
        if self.stale.as_ref() == Some(&now) {
            return Err(NotReady::Stale(file.to_owned()));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&now.1);
        if found.registry.is_none() {
            return text
                .lines()
                .next()
                .and_then(port_in)
                .ok_or_else(|| NotReady::NoPortInFile(file.to_owned()));
        }
        let field = found.field.as_deref().unwrap_or("port");
        let json: Value = serde_json::from_str(&text)
            .map_err(|error| NotReady::NotJson(file.to_owned(), error))?;
        let value = field
            .split('.')
            .try_fold(&json, |value, key| value.get(key));
        let port = value.and_then(|value| {
            port_in(
                &value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            )
        });
        port.ok_or_else(|| NotReady::NoPortInField(file.to_owned(), field.to_owned()))
    }
}

/// The port in `8080`, `127.0.0.1:8080` or `http://[::1]:8080/mcp`.
fn port_in(text: &str) -> Option<u16> {
    let after_host = text.trim().rsplit(':').next()?;
    after_host
        .split('/')
        .next()?
        .parse()
        .ok()
        .filter(|&port| port != 0)
}
