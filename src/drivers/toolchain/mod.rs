//! Finds tools and reads their versions.

mod choice;
mod installed;
mod probe;

pub use choice::{Lacking, choose, disagreement};
pub(super) use probe::output;
pub use probe::{find, hint, in_home, is_same_home, jdk_version};
