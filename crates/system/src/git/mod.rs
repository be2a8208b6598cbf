//! All that Proofmark asks of git.

mod checkout;
pub mod commits;
pub mod objects;
pub mod refs;
pub mod repository;
pub mod run;

pub use checkout::{Checkout, DEFAULT_PAGE, Drift, RUN_MARKER, checkout, drift_from};
pub use run::{NoAnswer, ask};
