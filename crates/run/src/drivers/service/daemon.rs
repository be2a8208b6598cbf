//! Finds the process that stays when a service's command daemonises.

use super::published::{PublishedFile, Unpublished};
use super::ready::{POLL, exited_early, not_ready_in_time};
use crate::drivers::process::Process;
use crate::journal::Fault;
use tokio::time::{Instant, sleep};

#[derive(Debug, thiserror::Error)]
enum NoDaemon {
    #[error(transparent)]
    File(#[from] Unpublished),
    #[error("{0} holds no process id")]
    NoId(String),
    #[error("its command has not exited, and {0} names another process")]
    StillStarting(String),
    #[error("{0} names the process {1}, which is not one that this start left running")]
    NotOurs(String, u32),
}

/// Makes the daemon that `file` names the first process of the command's tree.
pub(super) async fn follow(
    file: &PublishedFile<'_>,
    process: &Process,
    deadline: Instant,
) -> Result<(), Fault> {
    let name = &process.name;
    loop {
        if let Some(exit) = process.exit().filter(|exit| exit.code() != 0) {
            process.wait().await;
            return Err(exited_early(name, exit));
        }
        match find(file, process).await {
            Ok(()) => return Ok(()),
            Err(cause) if process.is_gone() => {
                let message = format!("`{name}` left no process running: {cause}");
                return Err(Fault::broke(message));
            }
            Err(cause) if Instant::now() > deadline => return Err(not_ready_in_time(name, cause)),
            Err(_) => sleep(POLL).await,
        }
    }
}

async fn find(file: &PublishedFile<'_>, process: &Process) -> Result<(), NoDaemon> {
    let name = file.name.to_owned();
    match file.read()?.parse() {
        Err(_) => Err(NoDaemon::NoId(name)),
        // The command says that the daemon is up by exiting with 0.
        Ok(pid) if pid != process.pid() && process.exit().is_none_or(|exit| exit.code() != 0) => {
            Err(NoDaemon::StillStarting(name))
        }
        Ok(pid) if process.follow(pid).await => Ok(()),
        Ok(pid) => Err(NoDaemon::NotOurs(name, pid)),
    }
}
