//! Turns audited runs and signed exceptions into git's objects. No ref leads to them yet.

use super::names::{EXCEPTION, Entry};
use super::packing::{self, Source};
use crate::drivers::git::NoAnswer;
use crate::drivers::git::objects::NewCommit;
use crate::evidence::bundles::Bundles;
use crate::evidence::exception::SignedFiles;
use crate::evidence::folder::{Flaw, Folder, is_inside};
use crate::evidence::lane::{Facts, Lane, Status};
use crate::evidence::requirements::short;
use crate::evidence::unpack::Allowance;
use crate::evidence::{SUMMARY, Summary};
use crate::journal::sha256_hex;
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

/// The commit's hash depends on the files alone, so that pushing a run twice changes nothing.
fn commit(
    (commit, tree): (&str, Option<&str>),
    id: &str,
    fill: impl FnOnce(&mut NewCommit) -> io::Result<()>,
) -> Result<Entry, Unfit> {
    let mut entry = Entry::new(commit, id, tree, "").ok_or(Unfit::Misnamed)?;
    let time = entry.time();
    let mut new = NewCommit::begin(&format!("Proofmark {id} of {commit}\n"), time.unwrap_or(0))?;
    fill(&mut new)?;
    entry.object = new.write()?;
    Ok(entry)
}

fn sources(facts: &Facts) -> Result<(&str, Option<&str>), Unfit> {
    let commit = facts.begin.commit.as_ref().ok_or(Unfit::NoCommit)?;
    Ok((&commit.sha, facts.begin.tree.as_deref()))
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
fn files(summary: Option<PathBuf>, lanes: &[(&str, &Lane)]) -> Result<Vec<Source>, Unfit> {
    let mut named = Vec::from_iter(summary.map(|path| (SUMMARY.to_owned(), path)));
    for (folder, lane) in lanes {
        let listed = Folder::list(&lane.files)?;
        let file = |name| (format!("{folder}/{name}"), lane.files.join(name));
        named.extend(listed.all_names().map(file));
    }
    // What could not be read again must not go in. Reading counts each file, and each folder twice.
    let (mut allowance, mut folders, mut files) =
        (Allowance::default(), HashSet::new(), Vec::new());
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
        files.push(Source { name, path, size });
    }
    Ok(files)
}

fn whole_run(dir: &Path, summary: &Summary, bundles: &Bundles) -> Result<Entry, Unfit> {
    let lanes = summary.lanes.iter().filter_map(|listed| {
        let path = dir.join(&listed.dir);
        Some((
            &*listed.dir,
            bundles.lanes.iter().find(|lane| lane.files == path)?,
        ))
    });
    let lanes: Vec<_> = lanes.collect();
    let all = lanes.iter().map(|(_, lane)| sources(facts(lane)?));
    let all = all.collect::<Result<HashSet<_>, _>>()?;
    let files = files(Some(dir.join(SUMMARY)), &lanes)?;
    let fill = |commit: &mut NewCommit| packing::add(commit, &files);
    match Vec::from_iter(all)[..] {
        [sources] => commit(sources, &summary.run, fill),
        [] => {
            let origin = summary.origin.as_ref().ok_or(Unfit::NoCommit)?;
            let own = origin.commit.as_ref().ok_or(Unfit::NoCommit)?;
            commit((&own.sha, origin.tree.as_deref()), &summary.run, fill)
        }
        _ => Err(Unfit::MixedCommits),
    }
}

/// A lane apart from its run, as of one that was killed. Its id leaves the run's own free.
fn lone_lane(lane: &Lane) -> Result<Entry, Unfit> {
    let facts = facts(lane)?;
    let files = files(None, &[("lane", lane)])?;
    let sizes = Vec::from_iter(files.iter().map(|file| (&file.name, file.size)));
    let mark =
        sha256_hex(serde_json::json!([lane.title(), facts.begin.started, sizes]).to_string());
    let id = format!("{}-{}", facts.begin.run, short(&mark));
    commit(sources(facts)?, &id, |commit| packing::add(commit, &files))
}

/// Each run and exception among the bundles, by the folder that the user knows.
pub fn entries(bundles: &Bundles) -> Vec<(PathBuf, Result<Entry, Unfit>)> {
    let (mut entries, mut is_stored) = (Vec::new(), HashMap::new());
    for (run, summary) in &bundles.runs {
        let summary = summary.as_ref().ok_or(Unfit::Summary);
        let entry = summary.and_then(|summary| whole_run(&run.real, summary, bundles));
        is_stored.insert(Some(&*run.real), entry.is_ok());
        entries.push((run.shown.clone(), entry));
    }
    for lane in &bundles.lanes {
        let has_a_run = || {
            lane.files
                .canonicalize()
                .is_ok_and(|dir| dir.with_file_name(SUMMARY).exists())
        };
        let entry = match is_stored.get(&lane.files.parent()) {
            // Damage to its neighbour must not keep a failure out.
            Some(false) if lane.status == Status::Failed => lone_lane(lane),
            Some(_) => continue,
            None if has_a_run() => Err(Unfit::PartOfARun),
            None => lone_lane(lane),
        };
        entries.push((lane.dir.clone(), entry));
    }
    for signed in &bundles.exceptions {
        let mut all = bundles.lanes.iter().flat_map(|lane| &lane.facts);
        let failure = all
            .find(|facts| signed.names(facts))
            .ok_or(Unfit::NoFailure);
        let name = format!(
            "the exception for {}/{}",
            signed.exception.suite, signed.exception.lane
        );
        entries.push((
            name.into(),
            failure.and_then(|failure| exception(&signed.files, failure)),
        ));
    }
    entries
}

/// It is filed with the failure, so that whoever reads the one finds the other.
pub fn exception(files: &SignedFiles, failure: &Facts) -> Result<Entry, Unfit> {
    let id = format!("{EXCEPTION}{}", short(&sha256_hex(&files[1].1)));
    commit(sources(failure)?, &id, |commit| {
        let mut files = files.iter();
        files.try_for_each(|(name, bytes)| packing::add_bytes(commit, name, bytes))
    })
}
