//! The `run` action.

use super::lines::LogReader;
use super::process::{Foreground, Input, Launch, Process};
use super::snapshot::{Roots, Snapshot};
use super::tracer::Tracing;
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::command::{Ran, RunReply};
use crate::suite::actions::arrival::MatchFilter;
use crate::suite::actions::command::{Interruption, Run, RunAction, RunOptions};
use crate::suite::actions::process::Recipients;
use futures_util::future::OptionFuture;
use std::cell::Cell;
use std::path::Path;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const FILE_POLL: Duration = Duration::from_millis(2);
/// How long the rest of an interrupted tree gets to end.
const STRAGGLERS: Duration = Duration::from_secs(30);

impl Perform for RunAction {
    const KEEPS_TIME: bool = true;

    async fn perform(drivers: &Drivers, request: Run, terms: Terms<'_>) -> Result<RunReply, Fault> {
        let (host, limit) = (&drivers.host, terms.limit);
        let options = match request {
            Run::Argv(command) => RunOptions {
                command,
                ..RunOptions::default()
            },
            Run::Full(options) => *options,
        };
        if options.when == Some(false) {
            return Ok(RunReply::LeftOut { ran: false });
        }
        let program = options.command.0.first().map_or(Path::new(""), Path::new);
        let name = program
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let dir = host.path(options.cwd.as_deref().unwrap_or(""));
        let tracing = (options.trace.as_deref()).map(|folder| Tracing::prepare(host, folder));
        let tracing = tracing.transpose()?;
        let launch = Launch {
            trace: tracing
                .as_ref()
                .and_then(Tracing::folder)
                .map(Path::to_owned),
            cwd: Some(dir.clone()),
            stdin: (options.stdin).map_or(Input::Closed, |text| Input::Text(text.0)),
            pty: options.pty,
            ..Launch::new(&name, options.command.0).with_env(&options.env)
        };
        let roots = options.outputs.map(Roots::Named);
        let snapshot = async || {
            let taken =
                (roots.as_ref()).map(|roots| Snapshot::within(limit, &host.disk, &dir, roots));
            OptionFuture::from(taken).await.transpose()
        };

        let before = snapshot().await?;
        let (command, was_reached) = (Foreground(host.spawn(launch).await?), Cell::new(false));
        let interrupt = async {
            if let Some(interruption) = &options.interrupt {
                interrupt(host, &command.0, interruption, limit, &was_reached).await;
            }
            std::future::pending().await
        };
        let finished = tokio::select! {
            biased;
            finished = interrupt => finished,
            finished = command.finish(limit) => finished,
        };
        let is_for_all = |when: &Interruption| when.to != Some(Recipients::Leader);
        if was_reached.get() && options.interrupt.as_ref().is_some_and(is_for_all) {
            // Or a child could still be writing when the next step looks.
            command.0.await_all(limit.min(STRAGGLERS)).await;
        }
        let succeeded = finished.exit == Some(0);
        let output = finished.reply(limit)?;
        let changes = snapshot().await?.zip(before);
        let changes = changes.map(|(after, before)| after.changes_since(&before, succeeded));
        Ok(RunReply::Ran(Box::new(Ran {
            output,
            ran: options.when,
            interrupted: options.interrupt.map(|_| was_reached.get()),
            changes: changes.transpose()?,
            trace: tracing.map(|tracing| tracing.finish(&command.0)),
        })))
    }
}

async fn interrupt(
    host: &Host,
    process: &Process,
    when: &Interruption,
    limit: Duration,
    was_reached: &Cell<bool>,
) {
    if let Some(pattern) = &when.log {
        let (mut reader, deadline) = (LogReader::new(process.clone(), 0), Instant::now() + limit);
        let wanted = MatchFilter::Text(pattern.clone());
        let line = reader.next(&wanted, Some(deadline), &host.redactor).await;
        if !line.is_ok_and(|line| line.text.is_some()) {
            return;
        }
    }
    while (when.file.as_deref()).is_some_and(|file| !host.path(file).exists()) {
        sleep(FILE_POLL).await;
    }
    if let Some(delay) = when.after {
        sleep(delay.0).await;
    }
    let to = when.to.unwrap_or(Recipients::Tree);
    let reached = process.signal(when.name, to).await;
    was_reached.set(reached.iter().any(|member| member.pid == process.pid()));
}
