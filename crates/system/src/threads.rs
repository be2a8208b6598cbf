//! Threads with room for deep input.

use std::collections::VecDeque;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// Room for the deepest suite and result that the limits allow, in a debug build too. Windows gives
/// the main thread 1 MiB.
const STACK: usize = 64 << 20;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().stack_size(STACK).spawn_scoped(scope, work)
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> io::Result<T> {
    let joined = thread.join();
    joined.map_err(|_| io::Error::other("a fault in Proofmark itself"))
}

pub fn on_a_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    std::thread::scope(|scope| join(spawn(scope, work)?))
}

/// Works through the items, `threads` at a time, and gives the results in order. Each thread has
/// a state of its own.
pub fn map<T: Sync, S: Default, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> io::Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let share = || {
        let mut state = S::default();
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .map_while(|index| Some((index, work(&mut state, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let shares = std::thread::scope(|scope| {
        let workers = (0..threads.min(items.len())).map(|_| spawn(scope, share));
        let workers: Vec<_> = workers.collect::<io::Result<_>>()?;
        let joined: Vec<_> = workers.into_iter().map(join).collect();
        joined.into_iter().collect::<io::Result<Vec<_>>>()
    })?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_cached_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Limits how many things run at once, across threads.
pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Is given back when dropped.
pub struct Slot<'a>(&'a Slots);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self {
            free: Mutex::new(count),
            freed: Condvar::new(),
        }
    }

    /// Waits for a free slot.
    pub fn take(&self) -> Slot<'_> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.freed.wait_while(free, |free| *free == 0);
        *free.unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }

    /// Starts each item on a thread of its own as a slot comes free. `done` gets the results in the
    /// items' order, on the caller's thread.
    pub fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
        mut done: impl FnMut(R),
    ) -> io::Result<()> {
        std::thread::scope(|scope| {
            let (work, mut running) = (&work, VecDeque::new());
            for item in items {
                let slot = self.take();
                running.push_back(spawn(scope, move || {
                    let _slot = slot;
                    work(item)
                })?);
                while let Some(thread) = running.pop_front_if(|thread| thread.is_finished()) {
                    done(join(thread)?);
                }
            }
            running
                .into_iter()
                .try_for_each(|thread| join(thread).map(&mut done))
        })
    }
}
