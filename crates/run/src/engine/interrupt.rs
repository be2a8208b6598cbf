//! Turns Ctrl-C, SIGTERM, SIGHUP and a run's own limits into a flag that every lane watches.

use crate::evidence::Stop;
use std::io;
use std::time::Duration;
use tokio::sync::watch;

/// How long the lanes get to clean up.
const GRACE: Duration = Duration::from_millis(4500);

#[derive(Clone)]
pub struct Interrupt(watch::Sender<Option<Stop>>);

impl Interrupt {
    pub const EXIT: u8 = 130;
    /// The exit status of a run that `--timeout` stopped.
    pub const TIMED_OUT: u8 = 3;
    /// The part of the grace that a suite's `teardown` gets.
    pub const TEARDOWN: Duration = Duration::from_millis(2500);

    /// The handlers are in place when this returns. `clean_up` is called if the lanes overrun.
    pub fn install(clean_up: fn()) -> io::Result<Self> {
        Self::with_limit(clean_up, Duration::MAX)
    }

    pub fn with_limit(clean_up: fn(), limit: Duration) -> io::Result<Self> {
        let runtime = crate::event_loop::runtime()?;
        let signalled = runtime.block_on(async { signals() })?;
        let interrupt = Self(watch::Sender::new(None));
        let own = interrupt.clone();
        std::thread::Builder::new().spawn(move || {
            let (cause, exit) =
                match runtime.block_on(async { tokio::time::timeout(limit, signalled).await }) {
                    Ok(()) => (Stop::Signal, Self::EXIT),
                    Err(_) => (Stop::Timeout, Self::TIMED_OUT),
                };
            own.stop(cause);
            // A lane may be deaf to the flag, in a slow disk or a probe. Its children end with us.
            std::thread::sleep(GRACE);
            clean_up();
            std::process::exit(exit.into());
        })?;
        Ok(interrupt)
    }

    /// For a command that starts no lane, and so has nothing to wind down: a signal calls
    /// `clean_up`, and ends the process.
    pub fn exit_at_once(clean_up: fn()) -> io::Result<()> {
        let runtime = crate::event_loop::runtime()?;
        let signalled = runtime.block_on(async { signals() })?;
        let wait = move || {
            runtime.block_on(signalled);
            clean_up();
            std::process::exit(Self::EXIT.into());
        };
        std::thread::Builder::new().spawn(wait).map(drop)
    }

    /// The first cause stands.
    pub fn stop(&self, cause: Stop) {
        self.0.send_modify(|own| *own = own.or(Some(cause)));
    }

    pub fn cause(&self) -> Option<Stop> {
        *self.0.borrow()
    }

    pub fn is_set(&self) -> bool {
        self.cause().is_some()
    }

    pub async fn wait(&self) {
        let _ = self.0.subscribe().wait_for(Option::is_some).await;
    }
}

#[cfg(unix)]
fn signals() -> io::Result<impl Future<Output = ()> + Send + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    // `nohup` asks that a closed terminal be ignored.
    let hangup = (!is_ignored(nix::libc::SIGHUP))
        .then(|| signal(SignalKind::hangup()))
        .transpose()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hangup?.recv().await } => {}
        }
    })
}

#[cfg(unix)]
fn is_ignored(signal: nix::libc::c_int) -> bool {
    use nix::libc::{SIG_IGN, sigaction};
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only reads the old one.
    unsafe {
        let mut action: sigaction = std::mem::zeroed();
        sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == SIG_IGN
    }
}

#[cfg(windows)]
fn signals() -> io::Result<impl Future<Output = ()> + Send + use<>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut broken, mut closed) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = closed.recv() => {}
        }
    })
}
