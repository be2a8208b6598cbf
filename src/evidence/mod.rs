//! What a run leaves behind, and how it is sealed and checked.

pub mod advisories;
mod agreement;
mod allowed_signer;
mod archive;
pub mod artifacts;
pub mod audit;
pub mod bundles;
mod contradiction;
mod derive;
mod ending;
pub mod exception;
pub mod excuses;
pub mod folder;
mod format;
pub mod lane;
pub mod matrix;
pub mod policy;
mod replay;
pub mod requirements;
pub mod same_tree;
pub mod score;
mod seal;
pub mod search;
pub mod sign;
pub mod signers;
pub mod store;
pub mod strength;
mod terms;
mod unpack;
mod unsealed;
mod verify;

pub use format::*;
pub use seal::{earns_no_evidence, seal, write_json};

pub const EVIDENCE: &str = "evidence.json";
pub const SIGNATURE: &str = "evidence.json.sig";
pub const EVALUATION: &str = "evaluation.json";
pub const EXCEPTION: &str = "exception.json";
pub const EXCEPTION_SIGNATURE: &str = "exception.json.sig";
pub const SUMMARY: &str = "summary.json";
/// The folder, inside a lane's, that holds its copy of the suite.
pub const SUITE: &str = "suite";
/// The folder, inside a lane's, that holds one folder for each witness.
pub const WITNESSES: &str = "witnesses";

/// Whether a lane's folder lies in that of a run which came to its end.
fn has_summary(lane: &std::path::Path) -> bool {
    lane.canonicalize()
        .is_ok_and(|dir| dir.with_file_name(SUMMARY).exists())
}
