//! A small substitute for a failed lane whose run the remote refuses, for example for its size.
//!
//! Without it, the remote would show only a later pass. It has the lane's suite, its evaluation and the
//! journal entries that identify the lane. An audit reads it as a failed lane with a truncated journal.

use super::names::StoreEntry;
use super::reading::Store;
use super::writing::{Unfit, lane_alone};
use crate::bundle::folder::Folder;
use crate::bundle::lane::{Facts, Lane};
use crate::bundles::Bundles;
use crate::evidence::{EVALUATION, SUITE};
use crate::journal::{self, Event, file};
use crate::search::Search;
use crate::temp_folder::TempFolder;
use crate::unpack::{UnpackBudget, Unpacker};
use std::io;

const FAILURES: usize = 10;

/// One for each lane of these runs that failed in a clean tree.
pub(super) fn for_failures_of(runs: Vec<StoreEntry>) -> Result<Vec<StoreEntry>, Unfit> {
    let mut search = Search::default();
    Store::of(runs).search(&mut search);
    let bundles = Bundles::of(search)?;
    let failed = bundles
        .lanes
        .iter()
        .filter(|lane| lane.is_failure_of_its_commit());
    failed
        .filter_map(|lane| Some(stand_in(lane, lane.facts.as_ref()?)))
        .collect()
}

fn stand_in(lane: &Lane, facts: &Facts) -> Result<StoreEntry, Unfit> {
    let from = Folder::list(&lane.files)?;
    let folder = TempFolder::create("proofmark-unpacked-")
        .map_err(|fault| io::Error::other(fault.message))?;
    let mut allowance = UnpackBudget::default();
    let mut to = Unpacker::new(folder.path().to_owned(), &mut allowance);
    let mut put = |name: &str, mut bytes: &[u8]| to.file(name, bytes.len() as u64, &mut bytes);
    for name in from
        .names()
        .filter(|name| name.split('/').next() == Some(SUITE))
    {
        put(name, &from.bytes(name)?)?;
    }
    let entries = file::read(from.reader(file::NAME)?).map_while(Result::ok);
    let naming = entries.filter(|entry| matches!(entry.event, Event::Begin(_) | Event::Tool(_)));
    let line = |(entry, seq)| {
        serde_json::to_string(&journal::Entry { seq, ..entry }).map(|line| line + "\n")
    };
    let journal: Result<String, _> = naming.zip(0..).map(line).collect();
    put(file::NAME, journal.map_err(io::Error::from)?.as_bytes())?;
    let mut evaluation = lane.as_evaluation();
    evaluation.failures.truncate(FAILURES);
    (evaluation.scenarios, evaluation.warnings) = Default::default();
    put(
        EVALUATION,
        &serde_json::to_vec_pretty(&evaluation).map_err(io::Error::from)?,
    )?;
    lane_alone(folder.path(), &facts.begin)
}
