//! The processes below a keeper, as the keeper sees them.

use super::orders::{Exit, Member};
use crate::suite::actions::process::{Recipients, SignalName};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid};

pub(super) struct Family {
    /// The command's own process, or the daemon that is followed in its place.
    first: Pid,
    has_ended: bool,
    is_daemon: bool,
}

pub(super) fn pid(number: u32) -> Pid {
    Pid::from_raw(number.cast_signed())
}

fn signal(name: SignalName) -> Signal {
    match name {
        SignalName::Int => Signal::SIGINT,
        SignalName::Term => Signal::SIGTERM,
        SignalName::Kill => Signal::SIGKILL,
        SignalName::Hup => Signal::SIGHUP,
        SignalName::Quit => Signal::SIGQUIT,
        SignalName::Usr1 => Signal::SIGUSR1,
        SignalName::Usr2 => Signal::SIGUSR2,
        SignalName::Stop => Signal::SIGSTOP,
        SignalName::Cont => Signal::SIGCONT,
        SignalName::Winch => Signal::SIGWINCH,
    }
}

impl Family {
    pub fn new(first: u32) -> Self {
        Self {
            first: pid(first),
            has_ended: false,
            is_daemon: false,
        }
    }

    /// Whether an end may come with no signal to us: that of a daemon which is not our own child,
    /// or of any orphan where there is no subreaper.
    pub fn needs_polling(&self) -> bool {
        match self.has_ended {
            true => !cfg!(target_os = "linux"),
            false => self.is_daemon,
        }
    }

    /// Reaps the processes that have ended. Gives the first one's exit if it is among them, and whether
    /// any process still lives.
    pub fn reap(&mut self) -> (Option<Exit>, bool) {
        // Asked first: if it is gone and no status follows, then its own parent took that.
        let is_missing =
            self.is_daemon && !self.has_ended && kill(self.first, None) == Err(Errno::ESRCH);
        let mut exit = is_missing.then_some(Exit::Unknown);
        loop {
            self.has_ended |= exit.is_some();
            let is_first = |pid| pid == self.first && !self.has_ended;
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(pid, code)) if is_first(pid) => exit = Some(Exit::Code(code)),
                Ok(WaitStatus::Signaled(pid, signal, _)) if is_first(pid) => {
                    exit = Some(Exit::Signal(signal as i32));
                }
                Ok(WaitStatus::StillAlive) => return (exit, true),
                Err(Errno::ECHILD) if cfg!(target_os = "linux") => return (exit, false),
                Err(Errno::ECHILD) => return (exit, killpg(self.first, None).is_ok()),
                _ => {}
            }
        }
    }

    /// A group's id is not reused while its leader is unreaped or it has members.
    fn signal_group(&self, signal: Signal) {
        if !self.is_daemon && (!self.has_ended || !cfg!(target_os = "linux")) {
            let _ = killpg(self.first, signal);
        }
    }

    /// A daemon has left the group that we made.
    pub fn terminate(&self) {
        match self.is_daemon {
            true => drop(self.signal(SignalName::Term, Recipients::Tree)),
            false => self.signal_group(Signal::SIGTERM),
        }
    }

    /// Gives those that it reached.
    pub fn signal(&self, name: SignalName, to: Recipients) -> Vec<Member> {
        if to == Recipients::Tree && !cfg!(target_os = "linux") {
            self.signal_group(signal(name));
            return self.members();
        }
        let mut members = self.members();
        // All at once, as Ctrl-C does. One by one, `make` could delete a half-made target that its
        // compiler then writes again.
        let is_at_once = to == Recipients::Tree && !self.is_daemon && !self.has_ended;
        let in_group =
            |member: &&Member| is_at_once && getpgid(Some(pid(member.pid))) == Ok(self.first);
        let group = Vec::from_iter(members.iter().filter(in_group).map(|member| member.pid));
        if is_at_once {
            self.signal_group(signal(name));
        }
        members.retain(|member| {
            let is_meant =
                to == Recipients::Tree || !self.has_ended && pid(member.pid) == self.first;
            group.contains(&member.pid) || is_meant && kill(pid(member.pid), signal(name)).is_ok()
        });
        members
    }

    /// Kills one generation; their orphans become our children for the next round.
    pub fn kill(&self) {
        self.signal_group(Signal::SIGKILL);
        #[cfg(target_os = "linux")]
        for child in super::procfs::children(std::process::id()) {
            let _ = kill(pid(child), Signal::SIGKILL);
        }
    }

    /// Makes a daemon the first process. None if it is not one of these processes.
    pub fn follow(&mut self, daemon: u32) -> Option<Member> {
        let member = (self.members().into_iter()).find(|member| member.pid == daemon)?;
        if pid(daemon) != self.first {
            (self.first, self.has_ended, self.is_daemon) = (pid(daemon), false, true);
        }
        Some(member)
    }

    #[cfg(target_os = "linux")]
    pub fn members(&self) -> Vec<Member> {
        let all = super::procfs::descendants(std::process::id()).into_iter();
        all.map(|pid| Member {
            pid,
            description: super::procfs::describe(pid),
        })
        .collect()
    }

    #[cfg(not(target_os = "linux"))]
    pub fn members(&self) -> Vec<Member> {
        let description = format!("a member of process group {}", self.first);
        vec![Member {
            pid: self.first.as_raw().unsigned_abs(),
            description,
        }]
    }
}
