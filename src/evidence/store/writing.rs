//! Turns audited runs and signed exceptions into git's objects. No ref leads to them yet.

use super::names::{EXCEPTION, Entry};
use super::packing::{self, Source};
use crate::drivers::git::objects::NewCommit;
use crate::drivers::git::{self, NoAnswer};
use crate::evidence::bundles::Bundles;
use crate::evidence::folder::{Flaw, Folder, is_inside};
use crate::evidence::lane::{Facts, Lane, Status};
use crate::evidence::requirements::short;
use crate::evidence::sign::Signer;
use crate::evidence::unpack::Allowance;
use crate::evidence::{Exception, SUMMARY};
use crate::journal::sha256_hex;
use std::collections::HashSet;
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

fn whole_run(
    dir: &Path,
    summary: &crate::evidence::Summary,
    bundles: &Bundles,
) -> Result<Entry, Unfit> {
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
        // A shard that had no lane to run names no commit. It is of the one that is checked out.
        [] => {
            let head = git::ask(&["rev-parse", "HEAD", "HEAD^{tree}"])?;
            let (head, tree) = head.split_once('\n').ok_or(Unfit::NoCommit)?;
            commit((head, Some(tree)), &summary.run, fill)
        }
        _ => Err(Unfit::MixedCommits),
    }
}

/// A run that was killed has no summary. Its lanes get ids of their own, which leaves the run's free.
fn lone_lane(lane: &Lane) -> Result<Entry, Unfit> {
    let facts = facts(lane)?;
    if lane.files.canonicalize()?.with_file_name(SUMMARY).exists() {
        return Err(Unfit::PartOfARun);
    }
    let files = files(None, &[("lane", lane)])?;
    let sizes = Vec::from_iter(files.iter().map(|file| (&file.name, file.size)));
    let mark =
        sha256_hex(serde_json::json!([lane.title(), facts.begin.started, sizes]).to_string());
    let id = format!("{}-{}", facts.begin.run, short(&mark));
    commit(sources(facts)?, &id, |commit| packing::add(commit, &files))
}

/// Each run among the bundles, by the folder that the user knows.
pub fn runs(bundles: &Bundles) -> Vec<(PathBuf, Result<Entry, Unfit>)> {
    let mut entries = Vec::new();
    for (run, summary) in &bundles.runs {
        let summary = summary.as_ref().ok_or(Unfit::Summary);
        let entry = summary.and_then(|summary| whole_run(&run.real, summary, bundles));
        entries.push((run.shown.clone(), entry));
    }
    let dirs: HashSet<_> = bundles
        .runs
        .iter()
        .map(|(run, _)| Some(&*run.real))
        .collect();
    let lone = bundles
        .lanes
        .iter()
        .filter(|lane| !dirs.contains(&lane.files.parent()));
    entries.extend(lone.map(|lane| (lane.dir.clone(), lone_lane(lane))));
    entries
}

/// It is filed with the failure, so that whoever reads the one finds the other.
pub fn exception(exception: &Exception, failure: &Facts, signer: &Signer) -> Result<Entry, Unfit> {
    let files = exception.sign(signer)?;
    let id = format!("{EXCEPTION}{}", short(&sha256_hex(&files[1].1)));
    commit(sources(failure)?, &id, |commit| {
        let mut files = files.iter();
        files.try_for_each(|(name, text)| packing::add_text(commit, name, text))
    })
}
