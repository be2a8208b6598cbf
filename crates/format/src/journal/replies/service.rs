//! What the steps that act on a service saw of it.

use super::MaybeRedacted;
use super::arrival::Arrival;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Started {
    /// None for a service that was already running.
    pub pid: Option<MaybeRedacted<u32>>,
    pub port: Option<MaybeRedacted<u16>>,
    pub url: Option<String>,
}

/// The line that answered a `send`; none on a connection.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stopped {
    /// None for a service that is not ours, so nothing was stopped.
    pub exit: Option<MaybeRedacted<i32>>,
    pub how: How,
    /// The end of its output, if it ended by itself with a status other than 0.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub last_words: String,
}

/// What it took to end a service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    /// It ended when its input closed.
    Closed,
    /// It had ended already, too late for that to be reported.
    Exited,
    Terminated,
    Killed,
    /// It had ended already, and that was reported as `service-exit`.
    Crashed,
    NotOurs,
    /// Its own `stop` command ended it.
    Command,
    /// It was not running, and the step allows that.
    Absent,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Logged {
    Whole(Printed),
    Awaited(Arrival),
}

/// The living processes of a service, or those that a signal reached.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Members {
    pub pids: Vec<MaybeRedacted<u32>>,
    /// Each one's id and command, in the same order.
    pub commands: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waited {
    /// False if it still ran when the time was up.
    pub ended: bool,
    /// None if it has not ended, or if another process took its status.
    pub exit: Option<MaybeRedacted<i32>>,
    /// What outlived it, and was then killed.
    pub survivors: Vec<String>,
    /// The end of its output, unless it exited with 0.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub last_words: String,
}

impl Stopped {
    /// A status other than 0 that the way in which it was stopped does not explain.
    pub fn bad_exit(&self, is_a_daemon: bool) -> Option<&MaybeRedacted<i32>> {
        // HUP, INT, QUIT, KILL, PIPE and TERM. A status below 0 is unknown, or is Windows's for these.
        let is_signalled =
            |status: i32| status < 0 || [1, 2, 3, 9, 13, 15].contains(&(status - 128));
        // What `go run`, npm, make, ssh and scripts make of a child that was terminated.
        let is_relayed = |status: i32| [1, 2, 15, 241, 255].contains(&status);
        self.exit.as_ref().filter(|exit| match (self.how, exit) {
            (_, MaybeRedacted::Plain(0)) => false,
            // Nobody waits for a daemon, so its code for daemonising may always end with 1, as mypy's does.
            (How::Command, MaybeRedacted::Plain(1)) if is_a_daemon => false,
            (How::Command, MaybeRedacted::Plain(status)) => !is_signalled(*status),
            (How::Terminated, MaybeRedacted::Plain(status)) => {
                !is_signalled(*status) && !is_relayed(*status)
            }
            (how, _) => matches!(how, How::Closed | How::Exited),
        })
    }
}
