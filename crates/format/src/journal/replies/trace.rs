//! Which process touched which path below a folder.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// An index into [`FileTrace::paths`].
pub type PathIndex = usize;
/// The number of a traced call, counted over all processes. It gives order, not time.
pub type Moment = u64;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileTrace {
    pub mechanism: Mechanism,
    /// Why the mechanism is `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Untraced>,
    /// Why accesses may be missing. Empty if none is.
    pub incomplete: BTreeSet<TraceGap>,
    /// Relative to the folder, which is itself `.`, with links resolved. A byte that is not UTF-8 is
    /// written as NUL and two hexadecimal digits, since no path holds a NUL.
    pub paths: Vec<String>,
    /// In order of start, so a parent comes before its children. The first is the command.
    pub processes: Vec<TracedProcess>,
}

impl FileTrace {
    pub fn untraced(reason: Untraced) -> Self {
        Self {
            reason: Some(reason),
            ..Self::default()
        }
    }

    /// Whether a path that is not in the trace was really not touched.
    pub fn is_complete(&self) -> bool {
        self.mechanism != Mechanism::None && self.incomplete.is_empty()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mechanism {
    Seccomp,
    #[default]
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Untraced {
    /// By `PROOFMARK_TRACER=none`.
    SwitchedOff,
    /// This system, processor or kernel has no mechanism.
    Unsupported,
    /// Proofmark itself runs below such a tracer.
    Nested,
    /// A container or a security policy forbids it.
    Refused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TraceGap {
    /// The trace reached its size limit.
    Limit,
    /// A program made calls of another architecture, such as 32-bit ones.
    ForeignCalls,
    /// A process could not be inspected, or a path could not be followed.
    Unreadable,
    /// A process that an earlier command left was running all the while, and may have done the work.
    Daemon,
    /// The tracer stopped before it gave its record.
    Lost,
}

/// A process with all its threads. Each list names a path once, in order of first access.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TracedProcess {
    /// An index into [`FileTrace::processes`]. None for the command, and for a process whose parent
    /// had ended before its first traced call.
    pub parent: Option<usize>,
    /// The last file that it executed, or else its parent's. Relative if it is below the folder.
    pub program: String,
    /// The first words of its command line. A last word `…` stands for those left out.
    pub command: Vec<String>,
    pub started: Moment,
    /// The last call, of any process, before it ended or the trace did.
    pub ended: Moment,
    /// Files opened for reading, each with the first time, and the symbolic links that it followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<(PathIndex, Moment)>,
    /// Folders whose entries it read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listed: Vec<PathIndex>,
    /// Paths that it looked at, as with `stat`, and that existed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<PathIndex>,
    /// Paths that it looked for or tried to open, and that did not exist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<(PathIndex, Moment)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub executed: Vec<(PathIndex, Moment)>,
    /// Paths made, opened for writing or touched, each with the first and the last time. An open file
    /// may be written until `ended`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<(PathIndex, Moment, Moment)>,
    /// From, to and the last time, if both are below the folder. In any case, the old path is also
    /// in `removed` and the new one in `written`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub renamed: Vec<(PathIndex, PathIndex, Moment)>,
    /// Each with the last time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<(PathIndex, Moment)>,
}
