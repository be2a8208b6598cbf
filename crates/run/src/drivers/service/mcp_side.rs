//! What `mcp` adds to a service's life: a client, and over stdio the server that this client starts.

use super::address::Address;
use super::ending::{STOP_WAIT, end_after_input};
use crate::drivers::process::{Exit, Process};
use crate::drivers::{Host, mcp};
use crate::journal::Fault;
use crate::journal::json::read;
use crate::journal::replies::service::{How, Stopped};
use crate::suite::actions::mcp::Options;
use crate::suite::actions::service::ServiceSpec;
use crate::suite::rules::{HANDSHAKE, IGNORES_EOF};
use std::rc::Rc;
use tokio::time::{Instant, timeout, timeout_at};

pub(super) struct McpSide {
    name: String,
    pub client: mcp::Client,
    /// The stdio server or the SDK's bridge, which ends when its input closes.
    pub process: Option<Process>,
}

/// None for a stdio server, and for a service that is no MCP server.
pub(super) fn url(spec: &ServiceSpec) -> Option<&str> {
    let url = spec.mcp.as_ref()?.get("url")?.as_str()?;
    (!url.is_empty()).then_some(url)
}

/// Whether the client starts the service's command, and owns its pipes.
pub(super) fn is_stdio(spec: &ServiceSpec) -> bool {
    spec.mcp.is_some() && url(spec).is_none()
}

impl McpSide {
    /// None for a service that is no MCP server. The address gets the headers that reach the server.
    pub async fn start(
        host: &Rc<Host>,
        name: &str,
        spec: &ServiceSpec,
        address: &mut Address,
        deadline: Instant,
    ) -> Result<Option<Self>, Fault> {
        let Some(mut options) = spec.mcp.clone() else {
            return Ok(None);
        };
        if url(spec).is_some() {
            options["url"] = address.url.clone().into();
        }
        let options: Options = read(&options).map_err(Fault::invalid)?;
        address.headers = options.headers();
        let client = mcp::Client::new(host.clone(), name, options, address.launch.clone());
        let late = |_| Fault::timed_out(format!("`{name}` did not start in time"));
        let process = timeout_at(deadline, client.start()).await.map_err(late)??;
        Ok(Some(Self {
            name: name.to_owned(),
            client,
            process,
        }))
    }

    /// Ends the sessions. If there is a process, gives its status and what it took to end it.
    pub async fn stop(&self, host: &Host) -> Option<(i32, How)> {
        let _ = timeout(STOP_WAIT, self.client.close()).await;
        let process = self.process.as_ref()?;
        let ended = end_after_input(process).await;
        process.report_leaks(host).await;
        let _ = timeout(STOP_WAIT, self.client.drained()).await;
        Some(ended)
    }

    pub fn report_ignored_eof(&self, host: &Host, stopped: &Stopped) {
        if self.process.is_some() && matches!(stopped.how, How::Terminated | How::Killed) {
            let wait = humantime::format_duration(STOP_WAIT);
            let detail = format!("the server was still running {wait} after its stdin had closed");
            host.sink.anomaly(IGNORES_EOF, &self.name, detail);
        }
    }

    /// For a server that ended while the client was still asking which revision it speaks.
    pub fn report_early_exit(&self, host: &Host, process: &Process, exit: Exit) {
        // Servers on early SDKs die of that request. One that names another cause needs no advice.
        let said = process.stderr.kept();
        let advice = match said.trim().is_empty() || said.contains("server/discover") {
            true => ", `server/discover`; if that method is the cause, pin an older `revision`",
            false => "",
        };
        let (name, tail) = (&self.name, process.tail());
        let unanswered = "the server never answered the first request";
        let detail = format!("`{name}` {exit}, so {unanswered}{advice}{tail}");
        host.sink.exit(HANDSHAKE, name, exit, detail);
    }
}
