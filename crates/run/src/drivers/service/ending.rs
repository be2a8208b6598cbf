//! Ends a process by ever harder means: the end of its input, a request to terminate, a kill.

use crate::drivers::process::Process;
use crate::journal::replies::service::How;
use std::time::Duration;
use tokio::time::timeout;

/// How long a service gets to end after its input closes, and again after it is terminated.
pub(super) const STOP_WAIT: Duration = Duration::from_secs(5);

/// Ends a process whose input has been closed, and says what that took.
pub async fn end_after_input(process: &Process) -> (i32, How) {
    match timeout(STOP_WAIT, process.wait()).await {
        Ok(exit) => (exit.code(), How::Closed),
        Err(_) => terminate(process).await,
    }
}

pub(super) async fn terminate(process: &Process) -> (i32, How) {
    if let Some(exit) = process.exit() {
        return (exit.code(), How::Exited);
    }
    process.terminate();
    if let Ok(exit) = timeout(STOP_WAIT, process.wait()).await {
        return (exit.code(), How::Terminated);
    }
    process.kill().await;
    (process.exit().map_or(-1, |exit| exit.code()), How::Killed)
}
