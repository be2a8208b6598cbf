//! What takes the place of a failed lane whose run the remote refuses, as it may for its size.
//!
//! Without it, the remote would hold a later pass alone. It has the lane's suite, its outcome, and of
//! its journal the entries that say which lane it is. An audit reads that as a failure whose journal is cut.

use super::names::Entry;
use super::reading::Store;
use super::writing::{Unfit, lane_alone};
use crate::bundle::folder::Folder;
use crate::bundle::lane::{Facts, Lane, Status};
use crate::bundles::Bundles;
use crate::evidence::{EVALUATION, SUITE};
use crate::journal::{self, Event, file};
use crate::search::Search;
use crate::temp_folder::TempFolder;
use crate::unpack::{Allowance, Unpacker};
use std::io;

const FAILURES: usize = 10;

/// One for each lane of these runs that failed in a clean tree.
pub(super) fn for_failures_of(runs: Vec<Entry>) -> Result<Vec<Entry>, Unfit> {
    let mut search = Search::default();
    Store::of(runs).search(&mut search);
    let bundles = Bundles::of(search)?;
    let failed = bundles
        .lanes
        .iter()
        .filter(|lane| lane.status == Status::Failed && !lane.is_stored_trial());
    failed
        .filter_map(|lane| Some(stand_in(lane, lane.facts.as_ref()?)))
        .collect()
}

fn stand_in(lane: &Lane, facts: &Facts) -> Result<Entry, Unfit> {
    let from = Folder::list(&lane.files)?;
    let folder = TempFolder::create("proofmark-unpacked-")
        .map_err(|fault| io::Error::other(fault.message))?;
    let mut allowance = Allowance::default();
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
