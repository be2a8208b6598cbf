//! The limit on what one value of a suite may allocate while it is worked out.

use crate::memory;
use std::cell::Cell;

/// One operation can still triple this before the next check, and all must fit in 1 GiB.
pub const LIMIT: usize = 192 << 20;

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("it needs more than {} MiB of memory, which is the limit for an expression", LIMIT >> 20)]
pub struct TooLarge;

#[derive(Clone, Copy)]
struct Account {
    opened_at: isize,
    /// It stays so, since `||` and `exists` would otherwise pass over the error.
    is_overdrawn: bool,
}

thread_local! {
    static ACCOUNT: Cell<Option<Account>> = const { Cell::new(None) };
}

/// Counts from now until it is dropped. One that is opened within another shares its count.
pub struct Allowance {
    is_outermost: bool,
}

impl Allowance {
    pub fn open() -> Self {
        let is_outermost = ACCOUNT.get().is_none();
        if is_outermost {
            ACCOUNT.set(Some(Account {
                opened_at: memory::held(),
                is_overdrawn: false,
            }));
        }
        Self { is_outermost }
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        if self.is_outermost {
            ACCOUNT.set(None);
        }
    }
}

/// Whether there is room for `more` bytes.
pub fn check(more: usize) -> Result<(), TooLarge> {
    let Some(mut account) = ACCOUNT.get() else {
        return Ok(());
    };
    let used = usize::try_from(memory::held().wrapping_sub(account.opened_at)).unwrap_or(0);
    account.is_overdrawn |= used.saturating_add(more) > LIMIT;
    ACCOUNT.set(Some(account));
    if account.is_overdrawn {
        Err(TooLarge)
    } else {
        Ok(())
    }
}

impl From<TooLarge> for cel::ExecutionError {
    fn from(error: TooLarge) -> Self {
        Self::function_error("memory", error)
    }
}
