//! How large a lane's folder may be. `audit` reads no more than this, so `run` writes no more.

use std::sync::atomic::{AtomicU64, Ordering};

/// Files and folders together.
pub const MAX_ENTRIES: u64 = 100_000;
pub const MAX_FOLDER_DEPTH: usize = 64;
/// The path of one file in an archive or a stored run, and all their paths together.
pub const MAX_NAME: usize = 4096;
pub const MAX_NAMES: u64 = 32 << 20;
pub const MAX_LANE: u64 = 4 << 30;
pub const MAX_FILE: u64 = 1 << 30;
/// For a file that is parsed whole, such as `evidence.json`.
pub const MAX_DOCUMENT: u64 = 256 << 20;
/// All the files of the stored suite.
pub const MAX_SUITE: u64 = 64 << 20;
/// A request, two outputs and JSON's worst escaping fit in one line of the journal.
pub const MAX_LINE: u64 = 8 * super::MAX_MESSAGE as u64;
/// All the replies that a journal stores as changes, once they are put together again. Without
/// this, a small journal could keep `audit` busy for days.
pub const MAX_RESTORED: u64 = 64 << 30;

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Overflow {
    #[error("{0} would be larger than {mib} MiB, which is more than `audit` reads", mib = .1 >> 20)]
    Bytes(&'static str, u64),
    #[error("the lane would hold more than {MAX_ENTRIES} files, which is more than `audit` reads")]
    Files,
}

pub fn within(what: &'static str, size: u64, limit: u64) -> Result<(), Overflow> {
    match size <= limit {
        true => Ok(()),
        false => Err(Overflow::Bytes(what, limit)),
    }
}

/// Whether memory can be had for the tree of a JSON text, which takes up to 40 times its size. Under
/// a cap, parsing it would else end the process with no word of the cause.
pub fn fits_in_memory(json: &[u8]) -> bool {
    const ALWAYS_FITS: usize = 1 << 20;
    let needed = || 2 * json.len() + super::json::values(json) * size_of::<serde_json::Value>();
    let mut trial = Vec::<u8>::new();
    // The hint keeps the optimiser from leaving the allocation out.
    json.len() <= ALWAYS_FITS
        || std::hint::black_box(&mut trial)
            .try_reserve_exact(needed())
            .is_ok()
}

/// What a lane and its witnesses have written so far, so that it fails when it is full and not
/// hours later, at its seal.
#[derive(Debug, Default)]
pub struct Room {
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Room {
    pub fn take(&self, files: u64, bytes: u64) -> Result<(), Overflow> {
        if self.files.fetch_add(files, Ordering::Relaxed) + files > MAX_ENTRIES {
            return Err(Overflow::Files);
        }
        within(
            "the lane",
            self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes,
            MAX_LANE,
        )
    }
}
