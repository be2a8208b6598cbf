//! Finds the process that stays when a service's command daemonises.

use super::ready::{FileState, POLL, file_state};
use crate::drivers::Host;
use crate::drivers::process::Process;
use crate::journal::Fault;
use crate::journal::json::stringify;
use crate::suite::actions::service::PidFile;
use serde_json::Value;
use std::path::PathBuf;
use tokio::time::{Instant, sleep};

#[derive(Debug, thiserror::Error)]
enum NotFound {
    #[error("{0} does not exist")]
    NoFile(String),
    #[error("{0} is stale: it was there before the start and has not changed")]
    Stale(String),
    #[error("{0} holds no process id")]
    NoId(String),
    #[error("its command has not exited, and {0} names another process")]
    StillStarting(String),
    #[error("{0} names the process {1}, which is not one that this start left running")]
    Stranger(String, u32),
}

pub(super) struct Daemon<'a> {
    spec: &'a PidFile,
    path: PathBuf,
    stale: Option<FileState>,
}

impl<'a> Daemon<'a> {
    /// Before the command starts, so that an earlier run's file is known for what it is.
    pub fn expect(host: &Host, spec: &'a PidFile) -> Self {
        let path = host.path(&spec.file);
        Self {
            spec,
            stale: file_state(&path),
            path,
        }
    }

    /// Makes the daemon the first process of the command's tree.
    pub async fn follow(&self, process: &Process, deadline: Instant) -> Result<(), Fault> {
        let name = &process.name;
        loop {
            if let Some(exit) = process.exit().filter(|exit| exit.code() != 0) {
                process.wait().await;
                return Err(Fault::broke(format!("`{name}` {exit} before it was ready")));
            }
            match self.find(process).await {
                Ok(()) => return Ok(()),
                Err(lack) if process.is_gone() => {
                    return Err(Fault::broke(format!(
                        "`{name}` left no process running: {lack}"
                    )));
                }
                Err(lack) if Instant::now() > deadline => {
                    return Err(Fault::timed_out(format!(
                        "`{name}` was not ready in time: {lack}"
                    )));
                }
                Err(_) => sleep(POLL).await,
            }
        }
    }

    async fn find(&self, process: &Process) -> Result<(), NotFound> {
        let file = || self.spec.file.clone();
        let now = file_state(&self.path).ok_or_else(|| NotFound::NoFile(file()))?;
        if self.stale.as_ref() == Some(&now) {
            return Err(NotFound::Stale(file()));
        }
        let pid = self
            .read(&encoding_rs::UTF_8.decode(&now.1).0)
            .ok_or_else(|| NotFound::NoId(file()))?;
        // The command's exit is its word that the daemon is up.
        if pid != process.pid() && process.exit().is_none_or(|exit| exit.code() != 0) {
            return Err(NotFound::StillStarting(file()));
        }
        process
            .follow(pid)
            .await
            .then_some(())
            .ok_or_else(|| NotFound::Stranger(file(), pid))
    }

    fn read(&self, text: &str) -> Option<u32> {
        let Some(field) = &self.spec.field else {
            return text.lines().next()?.trim().parse().ok();
        };
        let json: Value = serde_json::from_str(text).ok()?;
        stringify(
            field
                .split('.')
                .try_fold(&json, |value, key| value.get(key))?,
        )
        .parse()
        .ok()
    }
}
