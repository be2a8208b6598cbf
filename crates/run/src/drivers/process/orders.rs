//! What Proofmark and the owner of a tree, which on Unix is a keeper, say to each other.

use crate::journal::replies::trace::FileTrace;
use crate::suite::actions::process::{Recipients, SignalName};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Order {
    /// Ask politely, as Ctrl-C would.
    Terminate,
    Kill,
    /// This and the next two get a [`Report::Answer`], with the processes that they concern.
    Signal(SignalName, Recipients),
    List,
    /// Takes this member of the tree for its first process from now on.
    Follow(u32),
}

/// An order or a report as it goes over a keeper's socket.
#[cfg(unix)]
pub(super) fn line_of(message: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string(message).unwrap_or_default() + "\n").into_bytes()
}

/// A living process of a tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    pub pid: u32,
    /// Its id and its command.
    pub description: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Report {
    /// Comes again when another process is followed.
    Started(u32),
    Failed(String),
    /// Comes just before `Exited`, if the tree is traced.
    Traced(Box<FileTrace>),
    /// The first process ended; `others` says whether any of its tree lives on.
    Exited {
        exit: Exit,
        others: bool,
    },
    /// The processes that an order to kill found alive.
    Killed(Vec<String>),
    Answer(Vec<Member>),
    /// No process of the tree is left. If a keeper ends without this, some may be.
    Gone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// A daemon's own parent took its status.
    Unknown,
}

impl Exit {
    /// The status as a shell reports it.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
            Self::Unknown => -1,
        }
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::Unknown => f.write_str("ended"),
        }
    }
}
