//! All that Proofmark asks of git.

mod checkout;
pub mod commits;
pub mod objects;
pub mod refs;
mod run;

pub use checkout::{Checkout, DEFAULT_PAGE, RUN_MARKER, changed_since, checkout};
pub use run::{NoAnswer, ask};
