//! One service's life: its start and its stop.

use super::address::Address;
use super::ending::{STOP_WAIT, terminate};
use super::mcp_side::{self, McpSide};
use super::published::PublishedFile;
use super::{daemon, ready};
use crate::drivers::Host;
use crate::drivers::process::{Input, Launch, Process};
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::Output;
use crate::journal::replies::service::{How, Stopped};
use crate::journal::{Anomaly, Event, Fault};
use crate::suite::actions::service::{PortSource, ServiceSpec, Stdin};
use crate::suite::rules::SERVICE_EXIT;
use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::process::ChildStdin;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

const STOP_COMMAND_WAIT: Duration = Duration::from_secs(30);

pub(super) struct Running {
    pub name: String,
    pub process: Option<Process>,
    pub mcp: Option<McpSide>,
    pub stdin: Mutex<Option<ChildStdin>>,
    /// Set once its exit is expected or has been reported.
    pub stopping: Cell<bool>,
    pub is_a_daemon: bool,
    stop_command: Option<Launch>,
}

/// Everything that can fail in a start. What it has spawned is left in `started`.
pub(super) async fn open(
    host: &Rc<Host>,
    name: &str,
    spec: &ServiceSpec,
    stdin: bool,
    deadline: Instant,
    started: &mut Vec<Process>,
) -> Result<(Running, Address), Fault> {
    let mut launch =
        Launch::new(name, spec.command.clone().unwrap_or_default().0).with_env(&spec.env);
    launch.cwd = spec.cwd.as_deref().map(PathBuf::from);
    let stop_command = spec.stop.clone().map(|argv| Launch {
        name: format!("{name}-stop"),
        argv: argv.0,
        ..launch.clone()
    });
    launch.pty = spec.pty;
    let is_stdio = mcp_side::is_stdio(spec);
    let url = mcp_side::url(spec).or(spec.url.as_deref());
    if launch.argv.is_empty() && url.is_none() {
        let message = format!("the service `{name}` needs a `command` or a URL");
        return Err(Fault::invalid(message));
    }
    if is_stdio && (spec.pty || spec.pid.is_some()) {
        let message =
            format!("`{name}` is a stdio MCP server, so it can have no `pty` and no `pid`");
        return Err(Fault::invalid(message));
    }

    let readiness = ready::Readiness::new(host, name, spec, url)?;
    let mut process = None;
    if !launch.argv.is_empty() && !is_stdio {
        readiness.refuse_taken_address().await?;
        let pid_file = (spec.pid.as_ref())
            .map(|pid| PublishedFile::new(host, &pid.file, pid.field.as_deref(), true));
        let mut launch = launch.clone();
        if stdin || spec.stdin == Some(Stdin::Open) {
            launch.stdin = Input::Pipe;
        }
        let process = process.insert(host.spawn(launch).await?);
        started.push(process.clone());
        if let Some(file) = pid_file {
            daemon::follow(&file, process, deadline).await?;
        }
    }
    let port = match is_stdio {
        true => None,
        false => readiness.wait(process.as_ref(), deadline).await?,
    };
    let url = url.map(|url| ready::with_port(url, port));
    let port_file = match &spec.port {
        Some(PortSource::Found(found)) => found.file.as_deref().map(|file| host.path(file)),
        _ => None,
    };
    let mut address = Address {
        port,
        url,
        port_file,
        launch,
        ..Address::default()
    };

    let mcp = McpSide::start(host, name, spec, &mut address, deadline).await?;
    let behind_client = mcp.as_ref().and_then(|mcp| mcp.process.as_ref());
    started.extend(behind_client.cloned());
    if is_stdio {
        address.port = readiness.wait(behind_client, deadline).await?;
    }
    let running = Running {
        name: name.to_owned(),
        stdin: Mutex::new(process.as_ref().and_then(Process::take_stdin)),
        process,
        mcp,
        stopping: Cell::new(false),
        is_a_daemon: spec.pid.is_some(),
        stop_command,
    };
    Ok((running, address))
}

impl Running {
    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        let behind_client = self.mcp.iter().flat_map(|mcp| &mcp.process);
        self.process.iter().chain(behind_client)
    }

    pub fn has_exited(&self) -> bool {
        self.processes().any(|process| process.exit().is_some())
    }

    /// For a stop whose `how` no step looks at.
    pub fn report_ignored_eof(&self, host: &Host, stopped: &Stopped) {
        if let Some(mcp) = &self.mcp {
            mcp.report_ignored_eof(host, stopped);
        }
    }

    /// `at_end` says that it lived until the lane's end stopped it.
    pub fn report_exit(&self, host: &Host, detail: String, at_end: bool) {
        let anomaly = Anomaly::new(SERVICE_EXIT, detail).at(&self.name);
        (host.sink).record(Event::Anomaly(Anomaly { at_end, ..anomaly }));
    }

    /// Runs its own command for stopping. None if it has none, or that did not end it.
    async fn ask_to_stop(
        &self,
        host: &Host,
        process: &Process,
        at_end: bool,
    ) -> Option<(i32, How)> {
        let command = (self.stop_command.clone()).filter(|_| process.exit().is_none())?;
        let words = command.argv.join(" ");
        let finished = host.output(command, STOP_COMMAND_WAIT).await;
        let trouble = match finished.and_then(|finished| finished.reply(STOP_COMMAND_WAIT)) {
            Ok(output) if output.exit == MaybeRedacted::Plain(0) => {
                match timeout(STOP_WAIT, process.wait()).await {
                    Ok(exit) => return Some((exit.code(), How::Command)),
                    Err(_) => "succeeded, but the service kept running".to_owned(),
                }
            }
            Ok(Output { exit, stderr, .. }) => {
                format!(
                    "exited with status {exit}: {}",
                    stderr.unwrap_or_default().trim()
                )
            }
            Err(fault) => format!("did not work: {fault}"),
        };
        let detail = format!("`{words}`, which is to stop `{}`, {trouble}", self.name);
        self.report_exit(host, detail, at_end);
        None
    }

    /// Gives the exit status of the service's own process, and what it took to end it.
    pub async fn stop(&self, host: &Host, kill: bool, at_end: bool) -> Stopped {
        let reported = self.stopping.replace(true);
        if kill {
            for process in self.processes() {
                process.kill().await;
            }
        }
        let mut ended = match &self.mcp {
            Some(mcp) => mcp.stop(host).await,
            None => None,
        };
        if let Some(process) = &self.process {
            ended = match self.ask_to_stop(host, process, at_end).await {
                None => Some(terminate(process).await),
                stopped => stopped,
            };
            process.report_leaks(host).await;
        }
        let how = match ended {
            None => How::NotOurs,
            Some(_) if kill => How::Killed,
            Some(_) if reported => How::Crashed,
            Some((_, how)) => how,
        };
        let exit = ended.map(|(exit, _)| MaybeRedacted::Plain(exit));
        let mut stopped = Stopped {
            exit,
            how,
            last_words: String::new(),
        };
        if stopped.bad_exit(self.is_a_daemon).is_some() {
            stopped.last_words = self.processes().map(Process::tail).collect();
        }
        stopped
    }
}
