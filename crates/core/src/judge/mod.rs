//! The judge: plan and journal in, verdicts out. It does no I/O and reads no clock, so the run and
//! a later audit reach the same verdict. Whatever the journal does not show did not pass.
//!
//! The core is `state`, `entries`, `attempts`, `blame` and `conclude`. It knows steps, checks and
//! claims, and reaches what is particular to an action through `actions` and `domains`.

mod actions;
mod anomalies;
mod attempts;
mod blame;
mod causes;
pub mod checks;
mod client;
pub mod codes;
mod conclude;
mod domains;
mod entries;
mod explorers;
mod failure;
mod identity;
pub mod lints;
pub mod mcp;
mod operators;
mod parts;
pub mod quoting;
mod recordings;
mod redacted;
pub mod schemas;
pub mod sent;
mod silences;
mod state;
pub mod steady;
pub(crate) mod stored_results;
pub mod strength;
pub mod surface;
pub mod varying;
mod verdict;
mod wildcards;
mod witness;

pub use attempts::Replied;
pub use failure::{Cause, Failure};
pub use state::{Judge, Progress};
pub use verdict::*;
pub use witness::{Missed, catches, is_because};
