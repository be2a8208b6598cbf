//! Which process of the record a thread belongs to, and when that process ends.

use super::caller::Caller;
use crate::drivers::tracer::record::Record;
use nix::errno::Errno;
use nix::libc;
use std::collections::HashMap;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

struct LivingProcess {
    index: usize,
    /// Becomes readable when the process ends.
    _handle: OwnedFd,
    threads: Vec<u32>,
}

pub struct Lineage {
    /// An epoll of the living processes' handles.
    endings: OwnedFd,
    living: HashMap<u32, LivingProcess>,
    /// The process id of each thread but the first.
    threads: HashMap<u32, u32>,
}

pub fn handle_of(pid: u32) -> nix::Result<OwnedFd> {
    // SAFETY: it takes no pointer, and gives a new descriptor.
    unsafe {
        let handle = Errno::result(libc::syscall(libc::SYS_pidfd_open, pid, 0))?;
        Ok(OwnedFd::from_raw_fd(handle as _))
    }
}

impl Lineage {
    pub fn new() -> nix::Result<Self> {
        // SAFETY: it takes no pointer, and gives a new descriptor.
        let endings = unsafe {
            OwnedFd::from_raw_fd(Errno::result(libc::epoll_create1(libc::EPOLL_CLOEXEC))?)
        };
        Ok(Self {
            endings,
            living: HashMap::new(),
            threads: HashMap::new(),
        })
    }

    /// Forgets the processes that have ended, whose ids may be used again.
    pub fn note_endings(&mut self, record: &mut Record) {
        let mut event = libc::epoll_event { events: 0, u64: 0 };
        // SAFETY: there is room for the one event that is asked for.
        while unsafe { libc::epoll_wait(self.endings.as_raw_fd(), &mut event, 1, 0) } == 1 {
            if let Some(process) = self.living.remove(&(event.u64 as u32)) {
                record.end(process.index);
                for thread in process.threads {
                    self.threads.remove(&thread);
                }
            }
        }
    }

    pub fn end_all(&mut self, record: &mut Record) {
        self.note_endings(record);
        self.threads.clear();
        for (_, process) in self.living.drain() {
            record.end(process.index);
        }
    }

    /// The caller's process in the record, which is added if it is new. None if the record is full.
    pub fn index_of(&mut self, caller: Caller, record: &mut Record) -> io::Result<Option<usize>> {
        // A thread's id may be used again while its process lives on.
        // SAFETY: it takes no pointer, and signal 0 only asks whether the thread exists.
        let is_in =
            |pid: &&u32| unsafe { libc::syscall(libc::SYS_tgkill, **pid, caller.0, 0) == 0 };
        let pid = self.threads.get(&caller.0).filter(is_in);
        if let Some(process) = self.living.get(pid.unwrap_or(&caller.0)) {
            return Ok(Some(process.index));
        }
        let (pid, parent) = caller.process_and_parent()?;
        if !self.living.contains_key(&pid) {
            self.add_with_ancestors(pid, parent, record)?;
        }
        let Some(process) = self.living.get_mut(&pid) else {
            return Ok(None);
        };
        if pid != caller.0 && self.threads.insert(caller.0, pid) != Some(pid) {
            process.threads.push(caller.0);
        }
        Ok(Some(process.index))
    }

    /// A subshell may start others before it makes a traced call of its own.
    fn add_with_ancestors(
        &mut self,
        pid: u32,
        mut above: u32,
        record: &mut Record,
    ) -> io::Result<()> {
        let mut unknown = vec![(pid, handle_of(pid)?)];
        while above != std::process::id() && !self.living.contains_key(&above) {
            let (Ok(handle), Ok((_, next))) =
                (handle_of(above), Caller(above).process_and_parent())
            else {
                break;
            };
            unknown.push((above, handle));
            above = next;
        }
        let mut parent = self.living.get(&above).map(|process| process.index);
        for (pid, handle) in unknown.into_iter().rev() {
            let Some(index) = record.start(parent) else {
                break;
            };
            let mut event = libc::epoll_event {
                events: (libc::EPOLLIN | libc::EPOLLONESHOT) as u32,
                u64: pid.into(),
            };
            let (endings, added) = (self.endings.as_raw_fd(), handle.as_raw_fd());
            // SAFETY: both descriptors are open, and the kernel copies the event.
            Errno::result(unsafe {
                libc::epoll_ctl(endings, libc::EPOLL_CTL_ADD, added, &mut event)
            })?;
            let process = LivingProcess {
                index,
                _handle: handle,
                threads: Vec::new(),
            };
            self.living.insert(pid, process);
            parent = Some(index);
        }
        Ok(())
    }
}
