//! Tracing by seccomp user notification: the kernel holds up each call that names a path until a
//! thread of ours has looked at it.

mod caller;
mod calls;
mod effects;
mod filter;
mod lineage;
mod lookup;

use super::record::{Access, Record};
use crate::journal::replies::trace::{FileTrace, Mechanism, TraceGap, Untraced};
use caller::Caller;
use calls::Call;
use effects::{Effects, Inspection};
use filter::Listener;
use lineage::Lineage;
use lookup::Outside;
use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

/// Traces one command with all its descendants, or says why it cannot.
pub struct Tracer(Result<Arc<Supervisor>, Untraced>);

struct Supervisor {
    folder: PathBuf,
    state: Mutex<(Record, Lineage)>,
}

impl Tracer {
    /// Starts the command, traced if that can be done. `folder` has no links. Gives the process's id.
    pub fn spawn(mut command: Command, folder: &Path) -> io::Result<(u32, Self)> {
        let folder = folder.to_owned();
        let (started, outcome) = mpsc::channel();
        let (hand_over, handed) = mpsc::channel::<(Arc<Supervisor>, Listener)>();
        // A filter binds one thread and what that starts, so this one stays free of it.
        thread::Builder::new().spawn(move || {
            if let Ok((supervisor, listener)) = handed.recv() {
                supervisor.serve(&listener);
            }
        })?;
        thread::Builder::new().spawn(move || {
            let supervisor = Supervisor::install(folder).map(|(supervisor, listener)| {
                let _ = hand_over.send((supervisor.clone(), listener));
                supervisor
            });
            let tracer = Self(supervisor.map_err(|error| match error {
                Errno::EBUSY => Untraced::Nested,
                Errno::EINVAL | Errno::ENOSYS => Untraced::Unsupported,
                _ => Untraced::Refused,
            }));
            let _ = started.send(command.spawn().map(|child| (child.id(), tracer)));
            // The command is killed when the thread that started it ends.
            loop {
                thread::park();
            }
        })?;
        let spawned = outcome.recv().map_err(io::Error::other)?;
        // Each living process takes a descriptor. The command has inherited the user's limit by now.
        if let Ok((_, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
            let _ = setrlimit(Resource::RLIMIT_NOFILE, hard, hard);
        }
        spawned
    }

    /// All that has happened since the start, or since this was last called.
    pub fn take(&self) -> FileTrace {
        let supervisor = match &self.0 {
            Ok(supervisor) => supervisor,
            Err(reason) => return FileTrace::untraced(*reason),
        };
        let (record, lineage) = &mut *supervisor.state();
        lineage.end_all(record);
        // The thread that serves calls holds the other reference.
        if Arc::strong_count(supervisor) == 1 {
            record.note_gap(TraceGap::Lost);
        }
        let fresh = Record::new(supervisor.folder.clone(), Mechanism::Seccomp);
        std::mem::replace(record, fresh).finish()
    }
}

impl Supervisor {
    fn install(folder: PathBuf) -> nix::Result<(Arc<Self>, Listener)> {
        // A container may allow the filter, and still forbid what we need to read a call.
        let (own, sample) = (std::process::id(), 0_u64);
        lineage::handle_of(own)?;
        let readable = Caller(own).number(&raw const sample as u64);
        (readable.and(Caller(own).process_and_parent())).map_err(|_| Errno::EPERM)?;
        let record = Record::new(folder.clone(), Mechanism::Seccomp);
        let state = Mutex::new((record, Lineage::new()?));
        Ok((Arc::new(Self { folder, state }), Listener::install()?))
    }

    fn state(&self) -> MutexGuard<'_, (Record, Lineage)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, listener: &Listener) {
        let calls = BTreeMap::from_iter(calls::all());
        let (mut outside, mut shares_our_view) = (Outside::of(&self.folder), true);
        while let Ok(waiting) = listener.receive() {
            let (caller, arguments) = (Caller(waiting.pid), waiting.data.args);
            let gap = match calls.get(&waiting.data.nr.into()) {
                _ if filter::is_foreign(&waiting.data) => Some(TraceGap::ForeignCalls),
                Some(Call::HandleChildSignal) => {
                    let _ = restart_calls(caller, arguments[1]);
                    None
                }
                Some(Call::ChangeView) => {
                    shares_our_view = false;
                    Some(TraceGap::Unreadable)
                }
                // To look into a file system that a traced process serves would block both for ever.
                _ if !shares_our_view => Some(TraceGap::Unreadable),
                Some(&call) => {
                    let inspection = Inspection {
                        folder: &self.folder,
                        outside: &mut outside,
                        caller,
                        arguments,
                        effects: Effects::default(),
                    };
                    let effects = inspection.inspect(call);
                    let failure = effects
                        .and_then(|effects| self.record(caller, effects))
                        .err();
                    // A bad address fails the call too, and a killed process never makes it.
                    let matters = |error: &io::Error| {
                        error.raw_os_error() != Some(libc::EFAULT) && listener.is_waiting(&waiting)
                    };
                    failure.filter(matters).map(|_| TraceGap::Unreadable)
                }
                None => None,
            };
            if let Some(gap) = gap {
                self.state().0.note_gap(gap);
            }
            listener.resume(&waiting);
        }
    }

    fn record(&self, caller: Caller, effects: Effects) -> io::Result<()> {
        if effects.accesses.is_empty() && effects.executed.is_none() {
            return Ok(());
        }
        let (record, lineage) = &mut *self.state();
        lineage.note_endings(record);
        record.advance();
        let Some(process) = lineage.index_of(caller, record)? else {
            return Ok(());
        };
        for (access, path) in &effects.accesses {
            record.add(process, *access, path);
        }
        if let Some((from, to)) = &effects.renamed
            && let Some(to) = record.index(to)
        {
            record.add(process, Access::RenamedTo(to), from);
        }
        if let Some((program, command)) = effects.executed {
            record.execute(process, &program, command);
        }
        Ok(())
    }
}

/// Adds `SA_RESTART` to the handler that is about to be set. Until we have received a call, a signal
/// can interrupt it. Without the flag, which `dash` omits, a child's end would fail a `stat` with EINTR.
fn restart_calls(caller: Caller, action: u64) -> io::Result<()> {
    // The kernel's structure starts with the handler, and the flags come next.
    if action == 0 || caller.number(action)? <= libc::SIG_IGN as u64 {
        return Ok(());
    }
    let flags = action.wrapping_add(8);
    caller.set_number(flags, caller.number(flags)? | libc::SA_RESTART as u64)
}
