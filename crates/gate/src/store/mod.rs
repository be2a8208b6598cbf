//! Runs and exceptions, kept in the git repository under refs of their own.
//!
//! Each is one commit without parents, under a ref that nothing else writes. So jobs that push at
//! once never meet, and no branch, index or work tree has a part in it.

mod columns;
mod error;
mod names;
mod packing;
pub mod pruning;
mod reading;
mod remote;
mod sending;
mod stand_in;
mod unsent;
mod writing;

pub use error::StoreError;
pub use names::{StoreEntry, StoreQuery};
pub use reading::Store;
pub use remote::{Fetched, fetch};
pub use sending::{Pushed, push};
pub use writing::{PendingEntry, entries, exception};
