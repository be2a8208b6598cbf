//! The engine walks a plan, calls the drivers and appends to the journal. It decides nothing.

mod credentials;
mod execution;
mod history;
mod interrupt;
mod job;
mod lane;
mod lane_journal;
mod parts;
mod prepare;
mod scratch;
mod scrub;
mod sharing;
mod trace;
mod walk;
mod workspace;

pub use interrupt::Interrupt;
pub use job::Job;
pub use lane::{FinishedLane, run_all};
pub use prepare::{Lack, disagreements, find_tools};
pub use scratch::scratch;

use crate::evidence::Scenario;
use crate::journal::{CiRun, Commit, Platform, Shard};
use std::path::PathBuf;

/// Which work folders stay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Never,
    OfFailures,
    Always,
}

/// What all lanes of one invocation share.
pub struct Run<'a> {
    pub id: String,
    pub dir: PathBuf,
    pub only: Vec<String>,
    pub witnesses: bool,
    /// The first lane that fails or cannot run stops the others.
    pub fails_fast: bool,
    pub keep: Keep,
    pub shard: Option<Shard>,
    pub commit: Option<Commit>,
    /// The hash of that commit's tree.
    pub tree: Option<String>,
    pub platform: Platform,
    pub ci: Option<CiRun>,
    pub signer: Option<crate::bundle::sign::Signer>,
    pub interrupt: Interrupt,
    /// Prints a line for each request and reply, from that lane's thread.
    pub trace: Option<fn(&str)>,
    /// Hears of each lane's progress, from that lane's thread.
    pub listener: &'a (dyn Fn(&Job, Update<'_>) + Sync),
}

pub enum Update<'a> {
    /// A step begins, in this scenario or witness.
    Step {
        within: &'a str,
        label: &'a str,
    },
    Scenario(&'a Scenario),
    Witness(&'a crate::evidence::WitnessOutcome),
    Finished(&'a FinishedLane),
}
