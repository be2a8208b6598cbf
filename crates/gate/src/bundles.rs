//! Audits each lane that a search found, and compares each run's summary with its lanes.

use crate::artifacts::Artifact;
use crate::bundle::Location;
use crate::bundle::contradiction::Contradiction;
use crate::bundle::folder::{self, Flaw, is_inside};
use crate::bundle::lane::{Facts, Lane, Status};
use crate::evidence::{Origin, SUMMARY, Summary};
use crate::exception::Signed;
use crate::journal::{LaneStatus, Shard};
use crate::search::Search;
use crate::temp_folder::{self, TempFolder};
use crate::threads;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::Path;

#[derive(Default)]
pub struct Bundles {
    /// In the order of their paths.
    pub lanes: Vec<Lane>,
    /// Each folder with a summary of ours, and that summary if it agrees with the lanes beside it.
    pub runs: Vec<(Location, Option<Summary>)>,
    /// Those whose signature holds, whether or not anyone trusts its key.
    pub exceptions: Vec<Signed>,
    /// What is wrong beyond a single lane.
    pub problems: Vec<String>,
    /// Things that could be hiding a lane.
    pub warnings: Vec<String>,
    /// The files that the lanes must have tested.
    pub artifacts: Vec<Artifact>,
    /// Where the lanes were sought, as in "there is no evidence below proofmark-runs".
    pub searched: String,
    /// Reports read the lanes' files again.
    _unpacked: Vec<TempFolder>,
}

impl Bundles {
    pub fn of(search: Search) -> io::Result<Self> {
        let mut bundles = Self {
            lanes: threads::map(&search.lanes, threads::cores(), |replayer, found| {
                Lane::audit(found, replayer)
            })?,
            problems: search.problems,
            warnings: search.warnings,
            _unpacked: search.unpacked,
            ..Self::default()
        };
        for (run, below) in search.runs {
            let lanes = bundles.lanes[below]
                .iter()
                .filter(|lane| lane.files.parent() == Some(&run.real));
            match check_summary(&run.real, &lanes.collect::<Vec<_>>()) {
                Ok(None) => {}
                Ok(summary) => bundles.runs.push((run, summary)),
                Err(flaw) => {
                    bundles
                        .problems
                        .push(format!("{}: {flaw}", run.shown.display()));
                    bundles.runs.push((run, None));
                }
            }
        }
        bundles.drop_stored_copies();
        for found in search.exceptions {
            match Signed::read(&found.real) {
                Ok(signed) => bundles.exceptions.push(signed),
                // The failure that it was meant to excuse stands.
                Err(flaw) => bundles
                    .warnings
                    .push(format!("{}: {flaw}", found.shown.display())),
            }
        }
        // An interrupt removes unpacked files, so what was read meanwhile must give no verdict.
        temp_folder::stop_if_abandoned();
        Ok(bundles)
    }

    /// Drops each stored lane that is, by its digest, also in a given folder: a job may audit both
    /// after a push.
    fn drop_stored_copies(&mut self) {
        let identity = |lane: &Lane| {
            let facts = lane
                .facts
                .as_ref()
                .filter(|_| lane.status != Status::Invalid)?;
            let digest = facts.evidence.as_ref().or(facts.failed_journal.as_ref())?;
            Some((digest.clone(), lane.status.name(), facts.key.clone()))
        };
        if self.lanes.iter().any(|lane| lane.is_stored) {
            let given = self.lanes.iter().filter(|lane| !lane.is_stored);
            let given: HashSet<_> = given.filter_map(identity).collect();
            self.lanes.retain(|lane| {
                !lane.is_stored || identity(lane).is_none_or(|own| !given.contains(&own))
            });
        }
    }

    /// For each sharded run that one of `lanes` belongs to, the shards that have no lane in `present`.
    pub fn missing_shards<'a>(
        &self,
        lanes: impl IntoIterator<Item = &'a Facts>,
        present: impl IntoIterator<Item = &'a Facts>,
    ) -> Vec<String> {
        let part = |facts: &'a Facts| {
            let (Shard { index, count }, platform) = (facts.begin.shard?, &facts.begin.platform);
            Some((
                (facts.sources(), &platform.os, &platform.arch, count),
                index,
            ))
        };
        let splits = lanes
            .into_iter()
            .filter_map(|facts| Some((part(facts)?.0, facts)));
        let splits = BTreeMap::from_iter(splits);
        if splits.is_empty() {
            return Vec::new();
        }
        let present: HashSet<_> = present.into_iter().filter_map(part).collect();
        let summaries = self.runs.iter().flat_map(|(_, summary)| summary);
        let empty = Vec::from_iter(summaries.filter(|summary| summary.lanes.is_empty()));
        let mut missing = Vec::new();
        for (split @ (_, os, arch, count), facts) in splits {
            // Edition 1 did not say where a shard without lanes ran.
            let is_its_own = |origin: &Origin| {
                let is_same_commit = match (&origin.commit, &facts.begin.commit) {
                    // A lane can become dirty after its run began, which an empty shard cannot.
                    (Some(empty), Some(own)) => empty.sha == own.sha && (own.dirty || !empty.dirty),
                    (empty, own) => empty == own,
                };
                is_same_commit && (&origin.platform.os, &origin.platform.arch) == (os, arch)
            };
            let is_here = |index| {
                let mut alike = empty
                    .iter()
                    .filter(|summary| summary.shard == Some(Shard { index, count }));
                present.contains(&(split, index))
                    || alike.any(|summary| summary.origin.as_ref().is_none_or(is_its_own))
            };
            let lacking = (1..=count).filter(|&index| !is_here(index)).take(20);
            missing.extend(
                lacking.map(|index| format!("shard {index}/{count} is missing on {os} {arch}")),
            );
        }
        missing
    }
}

/// Gives the summary, unless it is another tool's.
fn check_summary(dir: &Path, lanes: &[&Lane]) -> Result<Option<Summary>, Flaw> {
    let bytes = folder::read_document(dir, SUMMARY)?;
    let summary: Summary = match folder::parse(SUMMARY, &bytes) {
        // Other tools write files of this name too.
        Err(_) if lanes.is_empty() && !String::from_utf8_lossy(&bytes).contains("\"lanes\"") => {
            return Ok(None);
        }
        parsed => parsed?,
    };
    let mut unlisted: HashMap<&Path, &Lane> =
        lanes.iter().map(|lane| (&*lane.files, *lane)).collect();
    let by_folder = unlisted.clone();
    for listed in &summary.lanes {
        if !is_inside(&listed.dir) {
            return Err(Flaw::Escapes(SUMMARY, listed.dir.clone()));
        }
        let title = format!("{}/{}", listed.suite, listed.lane);
        let path = dir.join(&listed.dir);
        unlisted.remove(&*path);
        let Some(lane) = by_folder.get(&*path) else {
            let status = listed.status.name();
            return Err(Contradiction::ListedLaneIsMissing { status, title }.into());
        };
        let Some(facts) = lane
            .facts
            .as_ref()
            .filter(|_| lane.status != Status::Invalid)
        else {
            continue;
        };
        let begin = &facts.begin;
        if (&begin.run, begin.shard, lane.title()) != (&summary.run, summary.shard, title) {
            return Err(Contradiction::OtherRun(listed.dir.clone()).into());
        }
        // After a full disk, the summary may know an outcome that the lane's own files lack.
        let is_cut_short = facts.evaluation.status == LaneStatus::Interrupted
            && (listed.status == LaneStatus::Error || Status::from(listed.status) == lane.status);
        if listed.status != facts.evaluation.status && !is_cut_short
            || listed.evidence != facts.evidence.is_some()
        {
            return Err(Contradiction::OtherOutcome(listed.dir.clone()).into());
        }
    }
    if let Some(lane) = lanes
        .iter()
        .find(|lane| unlisted.contains_key(&*lane.files))
    {
        return Err(Contradiction::UnlistedLane(lane.title()).into());
    }
    let has = |status| summary.lanes.iter().any(|lane| lane.status == status);
    if !has(summary.status) && (summary.status, summary.lanes.len()) != (LaneStatus::Skipped, 0) {
        return Err(Contradiction::OutcomeOfNoLane(summary.status.name()).into());
    }
    Ok(Some(summary))
}
