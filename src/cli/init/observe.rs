//! A look at the server: one session, which calls no tool.

use super::Args;
use super::config::Described;
use super::starter::SERVICE;
use crate::cli::server::variables::Setting;
use crate::drivers::host::random_hex;
use crate::drivers::{Drivers, Terms};
use crate::journal::numbers::Precision;
use crate::journal::{Anomaly, Event, Fault, FaultKind, Note, Topic};
use crate::judge::surface::Surface;
use crate::report::text;
use crate::suite::actions::mcp::{McpAction, Revision};
use crate::suite::actions::service::StartAction;
use crate::suite::plan::Fields;
use crate::suite::rules::{Kind, Rulebook};
use crate::{engine, judge};
use serde_json::{Map, Value, json};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(120);

/// The service as the suite will have it, with all that varies filled in.
fn service(args: &Args, server: &Described, cwd: &Path, work: &Path) -> Result<Value, Fault> {
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
    let port = free.map_or(0, |address| address.port()).to_string();
    let nonce = format!("n{}", random_hex(8)?);
    let fill = |setting: &Setting| {
        let text = setting.today.replace("{port}", &port);
        (text.replace("{nonce}", &nonce)).replace("{work}", &work.to_string_lossy())
    };
    let map = |settings: &[(String, Setting)]| {
        Map::from_iter((settings.iter()).map(|(name, it)| (name.clone(), fill(it).into())))
    };
    let [url, bearer] =
        [&server.url, &server.bearer].map(|it| it.as_ref().map_or_else(String::new, fill));
    let (env, headers) = (map(&server.env), map(&server.headers));
    let command = Vec::from_iter(server.command.iter().map(fill));
    let mcp = json!({"url": url, "bearer": bearer, "headers": headers, "oauth": args.oauth});
    Ok(json!({"command": command, "cwd": cwd.to_string_lossy(), "env": env, "mcp": mcp}))
}

/// A session's `data`, and all that the drivers reported. None if interrupted.
type Observation = Option<(Result<Value, Fault>, Vec<Event>)>;

/// Servers on early SDKs die of a method that they do not know, so one that dies gets a second
/// start without the probe. The suite pins its revision, and sends no probe either.
pub(super) fn observe(args: &Args, server: &Described, cwd: &Path) -> Result<Observation, Fault> {
    let attempt = |connect| {
        engine::scratch(crate::cli::clean_up, async |drivers| {
            look(
                drivers,
                &service(args, server, cwd, &drivers.host.folders.work)?,
                connect,
                args.timeout.map_or(TIMEOUT, |limit| limit.0),
            )
            .await
        })
    };
    let first = attempt(json!({}))?;
    let died = matches!(&first, Some((Err(fault), _)) if fault.kind == FaultKind::Broke);
    if !died || server.url.is_some() {
        return Ok(first);
    }
    let second = attempt(json!({"offer": Revision::NEWEST_WITH_HANDSHAKE}))?;
    if matches!(second, Some((Ok(_), _))) {
        text::err(
            "warning: the server dies of `server/discover`, which current clients send first",
        );
    }
    Ok(second)
}

/// Opens a session, which lists all that is offered and calls nothing.
async fn look(
    drivers: &Drivers,
    spec: &Value,
    connect: Value,
    limit: Duration,
) -> Result<Value, Fault> {
    // A server that we do not start is either there or not.
    let is_running = spec["command"].get(0).is_none();
    let patience = if is_running {
        limit.min(Duration::from_secs(2))
    } else {
        limit
    };
    let read = &Fields::default();
    let start = json!({"service": SERVICE, "spec": spec, "stdin": false});
    drivers
        .perform::<StartAction>(&start, Terms::alone(patience, read))
        .await?;
    let request = json!({"service": SERVICE, "connect": connect});
    let seen = drivers
        .perform::<McpAction>(&request, Terms::alone(limit, read))
        .await?;
    let mut result = judge::mcp::result(seen, false, &|text| {
        crate::journal::json::parse(text, Precision::Exact).ok()
    });
    if let Some(message) = result["error"]["message"].as_str() {
        let hint = if result["status"] == 401 {
            "; name a token's variable with --bearer, or give --oauth"
        } else {
            ""
        };
        return Err(Fault::broke(format!(
            "the server refused a session: {message}{hint}"
        )));
    }
    let mut session = result["data"].take();
    let request = json!({"service": SERVICE, "surface": true});
    let listed = drivers
        .perform::<McpAction>(&request, Terms::alone(limit, read))
        .await?;
    if let Some(log) = &listed.log {
        (drivers.host.sink).record(Note::event(Topic::McpLog, SERVICE, log));
    }
    session["surface"] = json!(Surface::of(&listed).filter(|_| listed.refusal().is_none()));
    Ok(session)
}

/// The rules that the server broke, as a run would find them.
pub(super) fn findings(events: Vec<Event>) -> Vec<(Kind, Anomaly)> {
    let mut judge = judge::mcp::Mcp::default();
    let anomalies = events.into_iter().flat_map(|event| match event {
        Event::Anomaly(anomaly) => vec![anomaly],
        Event::Note(note) => judge.note(&note, Rulebook::TODAY).unwrap_or_default(),
        _ => Vec::new(),
    });
    anomalies
        .filter_map(|anomaly| Some((Rulebook::TODAY.kind(&anomaly.rule)?, anomaly)))
        .collect()
}
