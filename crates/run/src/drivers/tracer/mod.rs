//! The tracer: which process read, listed, probed or wrote which path below a folder.
//!
//! It runs in a command's keeper, which outlives every process of the tree. So the calls of a daemon
//! are answered for as long as it lives.

#[cfg(target_os = "linux")]
mod record;
#[cfg(target_os = "linux")]
mod seccomp;

#[cfg(target_os = "linux")]
pub use seccomp::Tracer;

use super::host::{Host, variable};
use super::process::Process;
use crate::journal::Fault;
use crate::journal::replies::trace::{FileTrace, Mechanism, TraceGap, Untraced};
use crate::suite::real_paths::resolved;
use std::path::{Path, PathBuf};

const VARIABLE: &str = "PROOFMARK_TRACER";

/// For a system that has keepers, but no mechanism.
#[cfg(all(unix, not(target_os = "linux")))]
pub struct Tracer;

#[cfg(all(unix, not(target_os = "linux")))]
impl Tracer {
    pub fn spawn(mut command: std::process::Command, _: &Path) -> std::io::Result<(u32, Self)> {
        Ok((command.spawn()?.id(), Self))
    }

    pub fn take(&self) -> FileTrace {
        FileTrace::untraced(Untraced::Unsupported)
    }
}

/// A trace that has been asked for, on the lane's side of the keeper.
pub enum Tracing {
    Off(Untraced),
    On {
        folder: PathBuf,
        /// What earlier commands had left running. Their calls go to other keepers, or to none.
        daemons: Vec<Process>,
    },
}

impl Tracing {
    /// `folder` is relative to `work`.
    pub fn prepare(host: &Host, folder: &str) -> Result<Self, Fault> {
        let spelt = host.path(folder);
        let folder = resolved(&spelt).filter(|real| real.is_dir());
        let folder = folder.ok_or_else(|| Fault::io("trace", &spelt, "no such folder"))?;
        match variable(VARIABLE) {
            Some(name) if name == "none" => Ok(Self::Off(Untraced::SwitchedOff)),
            Some(name) if name != "seccomp" => Err(Fault::could_not_run(format!(
                "{VARIABLE} is `{}`, but must be `seccomp` or `none`",
                name.display()
            ))),
            _ if !cfg!(target_os = "linux") => Ok(Self::Off(Untraced::Unsupported)),
            _ => Ok(Self::On {
                folder,
                daemons: host.processes.left_running(),
            }),
        }
    }

    /// For the command's launch.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Off(_) => None,
            Self::On { folder, .. } => Some(folder),
        }
    }

    /// For a command that has exited.
    pub fn finish(self, command: &Process) -> FileTrace {
        let daemons = match self {
            Self::Off(reason) => return FileTrace::untraced(reason),
            Self::On { daemons, .. } => daemons,
        };
        let mut trace = command.take_trace().unwrap_or_else(|| FileTrace {
            mechanism: Mechanism::Seccomp,
            incomplete: [TraceGap::Lost].into(),
            ..FileTrace::default()
        });
        if trace.reason.is_none() && !daemons.iter().all(Process::is_gone) {
            trace.incomplete.insert(TraceGap::Daemon);
        }
        trace
    }
}
