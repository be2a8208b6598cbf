//! A look at the server: one session, which calls no tool.

use super::Args;
use super::config::{Described, Setting};
use super::starter::SERVICE;
use crate::cli::Error;
use crate::drivers::{Drivers, Terms};
use crate::journal::json::read;
use crate::journal::numbers::Precision;
use crate::journal::redact::{MIN_SECRET, Redactor};
use crate::journal::{Anomaly, Event, Fault, FaultKind};
use crate::judge::surface::Surface;
use crate::report::text;
use crate::suite::actions::mcp::{McpAction, Revision};
use crate::suite::actions::service::StartAction;
use crate::suite::plan::Fields;
use crate::suite::rules::{Kind, Rulebook};
use crate::{engine, judge};
use serde_json::{Map, Value, json};
use std::path::Path;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(120);

/// The service as the suite will have it, with its secrets filled in.
pub(super) fn service(
    args: &Args,
    server: &Described,
    cwd: &Path,
    redactor: &mut Redactor,
) -> Result<Value, Error> {
    let misplaced = match (&server.url, server.command.is_empty()) {
        (None, _) if args.bearer.is_some() || args.oauth => Some("--bearer and --oauth need --url"),
        (_, true) if !server.env.is_empty() => Some("--env needs a command"),
        _ => None,
    };
    if let Some(problem) = misplaced {
        return Err(Error::Usage(problem.to_owned()));
    }
    let mut value = |setting: &Setting| {
        let (name, prefix, given) = match setting {
            Setting::Plain(text) => return Ok(text.clone()),
            Setting::Secret {
                name,
                prefix,
                given,
            } => (name, prefix, given),
        };
        let is_name = !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name || name.is_empty() {
            return Err(Error::Usage(
                "--env and --bearer take a variable's name, not its value".to_owned(),
            ));
        }
        let value = given
            .clone()
            .unwrap_or_else(|| std::env::var(name).unwrap_or_default());
        if value.trim().len() < MIN_SECRET {
            let problem = format!(
                "the variable {name} is not set, or is under {MIN_SECRET} characters and so cannot be redacted"
            );
            return Err(Error::Usage(problem));
        }
        redactor.add(name, &value);
        Ok(format!("{prefix}{value}"))
    };
    let mut map = |settings: &[(String, Setting)]| {
        let pairs = settings
            .iter()
            .map(|(name, setting)| Ok((name.clone(), value(setting)?.into())));
        pairs.collect::<Result<Map<_, _>, Error>>()
    };
    let (env, headers) = (map(&server.env)?, map(&server.headers)?);
    let bearer = server
        .bearer
        .as_ref()
        .map(value)
        .transpose()?
        .unwrap_or_default();
    let url = server.url.as_deref().unwrap_or_default();
    let mcp = json!({"url": url, "bearer": bearer, "headers": headers, "oauth": args.oauth});
    Ok(json!({"command": server.command, "cwd": cwd.to_string_lossy(), "env": env, "mcp": mcp}))
}

/// A session's `data`, and all that the drivers reported. None if interrupted.
type Observation = Option<(Result<Value, Fault>, Vec<Event>)>;

/// Servers on early SDKs die of a method that they do not know, so one that dies gets a second
/// start without the probe. The suite pins its revision, and sends no probe either.
pub(super) fn observe(args: &Args, service: &Value) -> Result<Observation, Fault> {
    let attempt = |connect| {
        engine::scratch(crate::cli::clean_up, async |drivers| {
            look(
                drivers,
                service,
                connect,
                args.timeout.map_or(TIMEOUT, |limit| limit.0),
            )
            .await
        })
    };
    let first = attempt(json!({}))?;
    let died = matches!(&first, Some((Err(fault), _)) if fault.kind == FaultKind::Broke);
    if !died || service["mcp"]["url"] != "" {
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
    session["surface"] = json!(Surface::of(&listed).filter(|_| listed.refusal().is_none()));
    Ok(session)
}

/// The rules that the server broke, as a run would find them.
pub(super) fn findings(events: Vec<Event>) -> Vec<(Kind, Anomaly)> {
    let mut judge = judge::mcp::Mcp::default();
    let anomalies = events.into_iter().flat_map(|event| match event {
        Event::Anomaly(anomaly) => vec![anomaly],
        Event::Note(note) => read(&note.data)
            .map(|data| judge.note(&note.service, &data, Rulebook::TODAY))
            .unwrap_or_default(),
        _ => Vec::new(),
    });
    anomalies
        .filter_map(|anomaly| Some((Rulebook::TODAY.kind(&anomaly.rule)?, anomaly)))
        .collect()
}
