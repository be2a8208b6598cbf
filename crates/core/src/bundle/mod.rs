//! One lane's folder: how it is sealed, and how it is checked.

pub mod advisories;
mod agreement;
mod allowed_signer;
pub mod contradiction;
pub mod derive;
mod ending;
pub mod folder;
pub mod lane;
mod location;
pub mod replay;
pub mod score;
mod seal;
pub mod sign;
pub mod signers;
pub mod strength;
pub(crate) mod unsealed;
mod verify;
mod witnesses;

pub use location::Location;
pub use seal::{earns_no_evidence, seal, write_json};

/// Whether a lane's folder lies in the folder of a finished run.
pub fn has_summary(lane: &std::path::Path) -> bool {
    lane.canonicalize()
        .is_ok_and(|dir| dir.with_file_name(crate::evidence::SUMMARY).exists())
}
