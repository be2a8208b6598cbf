//! What a run leaves behind, and how it is sealed and checked.

pub mod audit;
mod compare;
pub mod requirements;
pub mod folder;
mod format;
pub mod lane;
pub mod matrix;
pub mod policy;
mod replay;
mod seal;
pub mod sign;
pub mod signers;
pub mod bundles;
mod verify;

pub use compare::differences;
pub use format::*;
pub use seal::{seal, write_json};

pub const EVIDENCE: &str = "evidence.json";
pub const SIGNATURE: &str = "evidence.json.sig";
pub const EVALUATION: &str = "evaluation.json";
pub const SUMMARY: &str = "summary.json";
/// The folder, inside a lane's, that holds one folder for each witness.
pub const WITNESSES: &str = "witnesses";
