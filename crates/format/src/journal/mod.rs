//! The journal: all that a lane did and saw, one JSON object a line, appended as it happens.

pub mod builds;
pub mod changes;
mod differences;
mod edition;
mod entry;
mod excerpts;
mod fault;
pub mod file;
pub mod gateway;
pub mod history;
pub mod json;
pub mod limits;
pub mod numbers;
mod paths;
mod prose;
pub mod redact;
pub mod replies;
mod status;
mod wire;

pub use differences::{Difference, differences, unlike};
pub use edition::Edition;
pub use entry::{
    Anomaly, Attempt, Begin, CiRun, Commit, End, Entry, Event, Halt, Note, Outcome, PartStart,
    PlanOptions, Platform, Route, Shard, StoredFile, SuiteId, Tool, Topic,
};
pub use excerpts::{ending, excerpt, shorten};
pub use fault::{Fault, FaultKind};
pub use paths::Paths;
pub use prose::{Prose, ProseFields};
pub use status::{FailureKind, LaneStatus, Level, ScenarioStatus};
pub use wire::{Direction, Traffic};

use sha2::{Digest, Sha256};

/// The version of the stored files. It rises only if a field changes its meaning.
pub const FORMAT: u32 = 1;

/// The largest message, body or captured output that a step can observe.
pub const MAX_MESSAGE: usize = 40 << 20;

/// JSON parsers stop at 128 levels, and our files put a few of their own around a value.
pub const MAX_DEPTH: usize = 100;
/// For a step's request and reply. Only the journal holds these whole, and only we read that.
pub const MAX_STEP_DEPTH: usize = 200;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Hashes a file without holding it in memory.
pub fn sha256_file(path: &std::path::Path) -> std::io::Result<String> {
    sha256_stream(std::fs::File::open(path)?)
}

pub fn sha256_stream(input: impl std::io::Read) -> std::io::Result<String> {
    use std::io::BufRead;
    let mut reader = std::io::BufReader::with_capacity(64 << 10, input);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        reader.consume(length);
    }
}
