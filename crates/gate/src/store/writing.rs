//! Turns audited runs and signed exceptions into git's objects. No ref leads to them yet.

use super::names::{EXCEPTION, StoreEntry};
use super::packing::{self, FileToStore};
use crate::bundle::folder::{self, Flaw, Folder, is_inside};
use crate::bundle::has_summary;
use crate::bundle::lane::{Facts, Lane, Status};
use crate::bundles::Bundles;
use crate::evidence::{EVALUATION, Evaluation, SUMMARY, Summary};
use crate::exception::SignedFiles;
use crate::excuses;
use crate::git::NoAnswer;
use crate::git::objects::NewCommit;
use crate::journal::{Begin, Event, LaneStatus, file, sha256_hex};
use crate::requirements::short;
use crate::unpack::UnpackBudget;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

/// Why a run is not stored.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("{0} is invalid: {1}")]
    Invalid(String, String),
    #[error("its {SUMMARY} does not agree with its lanes")]
    Summary,
    #[error("it ran outside a git repository, and the store keeps runs by their commit")]
    NoCommit,
    #[error("its lanes are of different commits")]
    MixedCommits,
    #[error("its id or its commit is not one that Proofmark writes")]
    Misnamed,
    #[error(
        "it is one lane of a run; push the run's folder, so that its other lanes are not left out"
    )]
    PartOfARun,
    #[error("the failure that it excuses is not among these runs")]
    NoFailure,
    #[error(transparent)]
    Flaw(#[from] Flaw),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Git(#[from] NoAnswer),
}

/// An entry that is to be pushed.
pub struct PendingEntry {
    pub entry: StoreEntry,
    pub has_failure: bool,
}

/// The commit's hash depends on the files alone, so that pushing a run twice changes nothing.
fn commit(
    (commit, tree): (&str, Option<&str>),
    id: &str,
    fill: impl FnOnce(&mut NewCommit) -> io::Result<()>,
) -> Result<StoreEntry, Unfit> {
    let mut entry = StoreEntry::new(commit, id, tree, "").ok_or(Unfit::Misnamed)?;
    let time = entry.time();
    let mut new = NewCommit::begin(&format!("Proofmark {id} of {commit}\n"), time.unwrap_or(0))?;
    fill(&mut new)?;
    entry.object = new.write()?;
    Ok(entry)
}

fn sources(begin: &Begin) -> Result<(&str, Option<&str>), Unfit> {
    let commit = begin.commit.as_ref().ok_or(Unfit::NoCommit)?;
    Ok((&commit.sha, begin.tree.as_deref()))
}

fn facts(lane: &Lane) -> Result<&Facts, Unfit> {
    let invalid = || Unfit::Invalid(lane.title(), lane.reason.clone().unwrap_or_default());
    let facts = lane
        .facts
        .as_ref()
        .filter(|_| lane.status != Status::Invalid);
    facts.ok_or_else(invalid)
}

/// The lanes' files and the summary. Whatever else lies in a run's folder may be anything, such as a key.
fn files(summary: Option<PathBuf>, lanes: &[(&str, &Path)]) -> Result<Vec<FileToStore>, Unfit> {
    let mut named = Vec::from_iter(summary.map(|path| (SUMMARY.to_owned(), path)));
    for (folder, lane) in lanes {
        let listed = Folder::list(lane)?;
        let file = |name| (format!("{folder}/{name}"), lane.join(name));
        // Logs are cleaned of credentials when a lane ends, and this one may not have.
        let is_clean = |name: &&str| listed.has(EVALUATION) || !name.starts_with("logs/");
        named.extend(listed.all_names().filter(is_clean).map(file));
    }
    // Refuse a run that is too large to unpack again. Unpacking counts each file once and each folder
    // twice.
    let (mut allowance, mut folders, mut files) =
        (UnpackBudget::default(), HashSet::new(), Vec::new());
    for (name, path) in named {
        if !is_inside(&name) {
            return Err(Flaw::Escapes("it", name).into());
        }
        for (end, _) in name.match_indices('/') {
            if folders.insert(name[..end].to_owned()) {
                (0..2).try_for_each(|_| allowance.take(&name[..end], 0))?;
            }
        }
        let size = path.metadata()?.len();
        allowance.take(&name, size)?;
        files.push(FileToStore { name, path, size });
    }
    Ok(files)
}

fn whole_run(
    dir: &Path,
    summary: &Summary,
    by_folder: &HashMap<&Path, &Lane>,
) -> Result<PendingEntry, Unfit> {
    let lanes = summary
        .lanes
        .iter()
        .filter_map(|listed| Some((&*listed.dir, *by_folder.get(&*dir.join(&listed.dir))?)));
    let lanes: Vec<_> = lanes.collect();
    let all = lanes.iter().map(|(_, lane)| sources(&facts(lane)?.begin));
    let all = all.collect::<Result<HashSet<_>, _>>()?;
    let folders = Vec::from_iter(lanes.iter().map(|(name, lane)| (*name, &*lane.files)));
    let files = files(Some(dir.join(SUMMARY)), &folders)?;
    let fill = |commit: &mut NewCommit| packing::add(commit, &files);
    let entry = match Vec::from_iter(all)[..] {
        [sources] => commit(sources, &summary.run, fill),
        [] => {
            let origin = summary.origin.as_ref().ok_or(Unfit::NoCommit)?;
            let own = origin.commit.as_ref().ok_or(Unfit::NoCommit)?;
            commit((&own.sha, origin.tree.as_deref()), &summary.run, fill)
        }
        _ => Err(Unfit::MixedCommits),
    }?;
    let has_failure = lanes.iter().any(|(_, lane)| lane.status == Status::Failed);
    Ok(PendingEntry { entry, has_failure })
}

/// An entry for one lane without its run. Its id differs from the run's, so that both can be stored.
pub(super) fn lane_alone(dir: &Path, begin: &Begin) -> Result<StoreEntry, Unfit> {
    let files = files(None, &[("lane", dir)])?;
    let sizes = Vec::from_iter(files.iter().map(|file| (&file.name, file.size)));
    let title = format!("{}/{}", begin.suite.name, begin.lane);
    let mark = sha256_hex(serde_json::json!([title, begin.started, sizes]).to_string());
    let id = format!("{}-{}", begin.run, short(&mark));
    commit(sources(begin)?, &id, |commit| packing::add(commit, &files))
}

/// The `begin` of a damaged lane whose evaluation says that it failed in a clean tree. If its own is
/// lost, that of `neighbour`, a lane of the same run, is used.
fn damaged_failure(lane: &Lane, neighbour: Option<&Begin>) -> Option<Begin> {
    let folder = Folder::list(&lane.files).ok()?;
    let stored: Evaluation = folder::parse(EVALUATION, &folder.bytes(EVALUATION).ok()?).ok()?;
    let first = folder
        .reader(file::NAME)
        .ok()
        .and_then(|journal| file::read(journal).next()?.ok());
    let begin = match first.map(|first| first.event) {
        Some(Event::Begin(begin)) => *begin,
        _ => Begin {
            lane: stored.lane,
            ..neighbour?.clone()
        },
    };
    (stored.status == LaneStatus::Failed && !begin.commit.as_ref()?.dirty).then_some(begin)
}

/// Each run and exception among the bundles, by the folder that the user knows.
pub fn entries(bundles: &Bundles) -> Vec<(PathBuf, Result<PendingEntry, Unfit>)> {
    let (mut entries, mut is_stored) = (Vec::new(), HashMap::new());
    let by_folder = HashMap::from_iter(bundles.lanes.iter().map(|lane| (&*lane.files, lane)));
    for (run, summary) in &bundles.runs {
        let summary = summary.as_ref().ok_or(Unfit::Summary);
        let entry = summary.and_then(|summary| whole_run(&run.real, summary, &by_folder));
        is_stored.insert(Some(&*run.real), entry.is_ok());
        entries.push((run.shown.clone(), entry));
    }
    let begun = bundles
        .lanes
        .iter()
        .filter_map(|lane| Some((lane.files.parent(), &lane.facts.as_ref()?.begin)));
    let neighbours =
        HashMap::<_, _>::from_iter(begun.filter(|(run, _)| is_stored.contains_key(run)));
    for lane in &bundles.lanes {
        let alone = |begin: &Begin, has_failure| {
            Ok(PendingEntry {
                entry: lane_alone(&lane.files, begin)?,
                has_failure,
            })
        };
        let sound = || alone(&facts(lane)?.begin, lane.status == Status::Failed);
        let run = lane.files.parent();
        let entry = match is_stored.get(&run) {
            Some(true) => continue,
            // A failure is stored even if another lane of its run is damaged.
            Some(false) => (lane.status == Status::Failed).then(sound),
            None if has_summary(&lane.files) => {
                entries.push((lane.dir.clone(), Err(Unfit::PartOfARun)));
                continue;
            }
            // It was killed before it began, and says nothing of any commit.
            None if lane.status == Status::Interrupted && lane.facts.is_none() => None,
            None => Some(sound()),
        };
        // A failure is also stored if its own files are damaged.
        let damaged = (lane.status == Status::Invalid)
            .then(|| damaged_failure(lane, neighbours.get(&run).copied()));
        let damaged = damaged.flatten().map(|begin| alone(&begin, true));
        entries.extend(
            entry
                .into_iter()
                .chain(damaged)
                .map(|entry| (lane.dir.clone(), entry)),
        );
    }
    let failures = excuses::failures(&bundles.lanes);
    for signed in &bundles.exceptions {
        let failure = failures
            .get(&signed.exception.excuses)
            .and_then(|lanes| lanes.first());
        let entry = failure
            .ok_or(Unfit::NoFailure)
            .and_then(|(_, failure)| exception(&signed.files, failure));
        let name = format!(
            "the exception for {}/{}",
            signed.exception.suite, signed.exception.lane
        );
        entries.push((name.into(), entry));
    }
    entries
}

/// An exception is stored under the commit of its failure, so that an audit finds both.
pub fn exception(files: &SignedFiles, failure: &Facts) -> Result<PendingEntry, Unfit> {
    let id = format!("{EXCEPTION}{}", short(&sha256_hex(&files[1].1)));
    let entry = commit(sources(&failure.begin)?, &id, |commit| {
        let mut files = files.iter();
        files.try_for_each(|(name, bytes)| packing::add_bytes(commit, name, bytes))
    })?;
    Ok(PendingEntry {
        entry,
        has_failure: false,
    })
}
