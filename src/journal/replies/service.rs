//! What `start`, `send`, `log` and `stop` saw of a service.

use super::Figure;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Started {
    /// None for a service that was already running.
    pub pid: Option<Figure<u32>>,
    pub port: Option<Figure<u16>>,
    pub url: Option<String>,
}

/// The line that answered a `send`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stopped {
    /// None for a service that is not ours, so nothing was stopped.
    pub exit: Option<Figure<i32>>,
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
}

impl Stopped {
    /// A status other than 0 that the service chose itself, and that no signal of ours explains.
    pub fn bad_exit(&self) -> Option<&Figure<i32>> {
        let is_its_own = matches!(self.how, How::Closed | How::Exited);
        (self.exit.as_ref()).filter(|exit| is_its_own && **exit != Figure::Plain(0))
    }
}
