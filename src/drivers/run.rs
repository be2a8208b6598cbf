//! The `run` action.

use super::lines::Reader;
use super::process::{Foreground, Input, Launch, Process};
use super::snapshot::{Roots, Snapshot};
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::command::Ran;
use crate::suite::actions::arrival::Wanted;
use crate::suite::actions::command::{Interruption, Run, RunAction, RunOptions};
use crate::suite::actions::process::Recipients;
use std::cell::Cell;
use std::path::Path;
use std::time::Duration;
use tokio::time::{Instant, sleep};

const FILE_POLL: Duration = Duration::from_millis(2);

impl Perform for RunAction {
    const KEEPS_TIME: bool = true;

    async fn perform(drivers: &Drivers, request: Run, terms: Terms<'_>) -> Result<Ran, Fault> {
        let (host, limit) = (&drivers.host, terms.limit);
        let options = match request {
            Run::Argv(command) => RunOptions {
                command,
                ..RunOptions::default()
            },
            Run::Full(options) => *options,
        };
        let program = options
            .command
            .0
            .first()
            .and_then(|program| Path::new(program).file_name());
        let name = program.unwrap_or_default().to_string_lossy().into_owned();
        let dir = host.path(options.cwd.as_deref().unwrap_or(""));
        let launch = Launch {
            cwd: Some(dir.clone()),
            stdin: options
                .stdin
                .map_or(Input::Closed, |text| Input::Text(text.0)),
            pty: options.pty,
            ..Launch::new(&name, options.command.0).with_env(&options.env)
        };
        let roots = options.outputs.map(Roots::Named);
        let snapshot = async || match &roots {
            Some(roots) => Snapshot::within(limit, &host.disk, &dir, roots)
                .await
                .map(Some),
            None => Ok(None),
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
        let succeeded = finished.exit == Some(0);
        let output = finished.reply(limit)?;
        let changes = snapshot()
            .await?
            .zip(before)
            .map(|(after, before)| after.changes_since(&before, succeeded));
        Ok(Ran {
            output,
            interrupted: options.interrupt.map(|_| was_reached.get()),
            changes: changes.transpose()?,
        })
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
        let (mut reader, wanted) = (
            Reader::new(process.clone(), 0),
            Wanted::Text(pattern.clone()),
        );
        let line = reader
            .next(&wanted, Some(Instant::now() + limit), &host.redactor)
            .await;
        if !line.is_ok_and(|line| line.text.is_some()) {
            return;
        }
    }
    while when
        .file
        .as_deref()
        .is_some_and(|file| !host.path(file).exists())
    {
        sleep(FILE_POLL).await;
    }
    if let Some(delay) = when.after {
        sleep(delay.0).await;
    }
    let reached = process
        .signal(when.name, when.to.unwrap_or(Recipients::Tree))
        .await;
    was_reached.set(reached.iter().any(|member| member.pid == process.pid()));
}
