//! Drivers without a suite, for a command that only wants to look at a server.

use super::Interrupt;
use super::workspace::Workspace;
use crate::drivers::{Drivers, Host, Sink};
use crate::journal::{Event, Fault, Paths};
use std::cell::RefCell;
use std::rc::Rc;

/// Gives what `look` returns, and all that the drivers reported until everything had stopped.
/// It leaves no file and no process. The outcome is none if it was interrupted.
pub fn scratch<T>(
    clean_up: fn(),
    look: impl AsyncFnOnce(&Drivers) -> T,
) -> Result<Option<(T, Vec<Event>)>, Fault> {
    let unable = |error| Fault::could_not_run(format!("cannot start: {error}"));
    let (interrupt, workspace) = (
        Interrupt::install(clean_up).map_err(unable)?,
        Workspace::create(Paths::Spaces, None, None)?,
    );
    let events = Rc::new(RefCell::new(Vec::new()));
    let collected = events.clone();
    let sink = Sink(Rc::new(move |event| collected.borrow_mut().push(event)));
    let seen = crate::event_loop::block_on(async {
        let drivers = Drivers::new(Host::new(
            workspace.folders.clone(),
            sink,
            Rc::default(),
            Rc::default(),
        ));
        let looked = async {
            let seen = look(&drivers).await;
            drivers.shut_down().await;
            seen
        };
        let seen = tokio::select! {
            () = interrupt.wait() => None,
            seen = looked => Some(seen),
        };
        drivers.host.close().await.map(|()| seen)
    });
    Ok(seen.map_err(unable)??.map(|seen| (seen, events.take())))
}
