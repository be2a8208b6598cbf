//! Finds tools and reads their versions.

mod choice;
mod disagreement;
mod installed;
mod probe;

pub use choice::{Lacking, choose};
pub use disagreement::{disagreement, disagreement_for};
pub(super) use probe::output;
pub use probe::{find, hint, in_home, is_same_home, jdk_version};
