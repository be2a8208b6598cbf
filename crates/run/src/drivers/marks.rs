//! Tells output that came after a step's start from output that came before.
//!
//! The start of each step that a `since` names opens a new **period**. Whatever is read from a
//! process or a connection is stamped with the period in which it was read.

use crate::journal::Fault;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// A subject that never stops printing must not hold a step up.
const MOST_ROUNDS: usize = 50;

#[derive(Default)]
pub struct Marks {
    period: Cell<u64>,
    of_step: RefCell<HashMap<usize, u64>>,
    reads: Cell<u64>,
}

impl Marks {
    /// For something that has just been read.
    pub fn stamp(&self) -> u64 {
        self.reads.update(|count| count + 1);
        self.period.get()
    }

    /// Reads all that has been sent to us so far, which may still lie in a pipe or a socket.
    pub async fn catch_up(&self) {
        for _ in 0..MOST_ROUNDS {
            let before = self.reads.get();
            // One turn polls the sockets, the next runs their readers, the last whoever they feed.
            for _ in 0..3 {
                tokio::task::yield_now().await;
            }
            if self.reads.get() == before {
                return;
            }
        }
    }

    pub async fn mark(&self, step: usize) {
        self.catch_up().await;
        self.period.update(|period| period + 1);
        self.of_step.borrow_mut().insert(step, self.period.get());
    }

    /// The first period that counts. Without a step, all do.
    pub fn since(&self, step: Option<usize>) -> Result<u64, Fault> {
        let period = step.map_or(Some(0), |step| self.of_step.borrow().get(&step).copied());
        period.ok_or_else(|| Fault::invalid("the step that `since` names has not run"))
    }
}
