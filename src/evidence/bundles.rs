//! Finds every lane below some paths, audits each, and holds each run's summary against its lanes.

use super::artifacts::Artifact;
use super::folder::{self, Flaw, is_inside};
use super::lane::{Lane, Status};
use super::{EVALUATION, EVIDENCE, SUMMARY, Summary};
use crate::journal::LaneStatus;
use crate::journal::limits::MAX_FOLDER_DEPTH;
use crate::journal::{Shard, file};
use crate::suite::user_files::is_litter;
use crate::threads;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

const LANE_FILES: [&str; 3] = [EVIDENCE, EVALUATION, file::NAME];

#[derive(Default)]
pub struct Bundles {
    /// In the order of their paths.
    pub lanes: Vec<Lane>,
    /// What is wrong beyond a single lane.
    pub problems: Vec<String>,
    /// What may hide a lane, but need not.
    pub warnings: Vec<String>,
    /// The files that the lanes must have tested.
    pub artifacts: Vec<Artifact>,
    /// Shards that had no lane to run, and so name no commit or platform.
    empty_shards: Vec<Shard>,
}

#[derive(Default)]
struct Search {
    lanes: Vec<PathBuf>,
    /// Each folder with a summary, and the range of `lanes` below it.
    runs: Vec<(PathBuf, std::ops::Range<usize>)>,
    problems: Vec<String>,
    warnings: Vec<String>,
}

impl Search {
    fn visit(&mut self, dir: &Path, depth: usize) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(dir)? {
            let entry = entry?;
            let name = entry.file_name();
            if LANE_FILES.iter().any(|file| name == *file) {
                self.lanes.push(dir.to_owned());
                return Ok(());
            }
            if name != ".git" && !is_litter(&name.to_string_lossy()) {
                entries.push((name, entry.file_type()?));
            }
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        let (first, mut is_run) = (self.lanes.len(), false);
        for (name, kind) in entries {
            let path = dir.join(&name);
            let shown = || path.display().to_string();
            let flaw =
                match kind {
                    _ if kind.is_file() => {
                        is_run |= name == SUMMARY;
                        self.warnings.extend(is_archive(&path).then(|| {
                            format!("{} was not read; if it holds runs, unpack it", shown())
                        }));
                        None
                    }
                    _ if kind.is_dir() && depth >= MAX_FOLDER_DEPTH => Some(Flaw::TooDeep(shown())),
                    _ if kind.is_dir() => self
                        .visit(&path, depth + 1)
                        .err()
                        .map(|error| Flaw::unreadable(&shown(), error)),
                    // Links are never followed, and one to a folder could hide a failed lane.
                    _ => (name == SUMMARY || path.is_dir()).then(|| Flaw::NotPlain(shown())),
                };
            self.problems.extend(flaw.map(|flaw| flaw.to_string()));
        }
        self.runs
            .extend(is_run.then(|| (dir.to_owned(), first..self.lanes.len())));
        Ok(())
    }
}

fn is_archive(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (["zip", "tar", "tgz", "gz", "xz", "zst", "7z"].iter())
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The folders to search, none of them inside another. One of our files stands for its folder.
fn roots(paths: &[PathBuf]) -> io::Result<Vec<&Path>> {
    let mut roots = Vec::new();
    for path in paths {
        let fail = |cause: &dyn std::fmt::Display| {
            io::Error::other(format!("cannot read {}: {cause}", path.display()))
        };
        let is_ours = LANE_FILES
            .iter()
            .chain(&[SUMMARY])
            .any(|name| path.ends_with(name));
        let dir = match std::fs::metadata(path).map_err(|error| fail(&error))? {
            metadata if metadata.is_dir() => path.as_path(),
            _ if is_ours => path
                .parent()
                .filter(|dir| *dir != Path::new(""))
                .unwrap_or(Path::new(".")),
            _ => {
                return Err(fail(
                    &"it is not a folder; if it is an archive, unpack it first; if it is to be published, put --subject before it",
                ));
            }
        };
        roots.push((dir.canonicalize().map_err(|error| fail(&error))?, dir));
    }
    roots.sort();
    let mut seen = HashSet::new();
    roots.retain(|(real, _)| {
        !real.ancestors().any(|above| seen.contains(above)) && seen.insert(real.clone())
    });
    Ok(roots.into_iter().map(|(_, dir)| dir).collect())
}

impl Bundles {
    /// Fails only for a path that cannot be searched; all else is a finding.
    pub fn of(paths: &[PathBuf]) -> io::Result<Self> {
        let mut search = Search::default();
        for root in roots(paths)? {
            search.visit(root, 0).map_err(|error| {
                io::Error::other(format!("cannot read {}: {error}", root.display()))
            })?;
        }
        let mut bundles = Self {
            lanes: threads::map(&search.lanes, threads::cores(), |replayer, dir| {
                Lane::audit(dir, replayer)
            })?,
            problems: search.problems,
            warnings: search.warnings,
            ..Self::default()
        };
        for (dir, below) in search.runs {
            let lanes = bundles.lanes[below]
                .iter()
                .filter(|lane| lane.dir.parent() == Some(&dir));
            match check_summary(&dir, &lanes.collect::<Vec<_>>()) {
                Ok(empty_shard) => bundles.empty_shards.extend(empty_shard),
                Err(flaw) => bundles.problems.push(format!("{}: {flaw}", dir.display())),
            }
        }
        Ok(bundles)
    }

    /// For each commit and platform among `lanes` that was split, the shards of which nothing is here.
    pub fn missing_shards<'a>(&self, lanes: impl IntoIterator<Item = &'a Lane>) -> Vec<String> {
        let mut splits: BTreeMap<_, BTreeSet<u32>> = BTreeMap::new();
        for begin in lanes
            .into_iter()
            .filter_map(|lane| Some(&lane.facts.as_ref()?.begin))
        {
            if let Some(Shard { index, count }) = begin.shard {
                let commit = begin.commit.as_ref().map(|commit| &commit.sha);
                splits
                    .entry((commit, &begin.platform.os, &begin.platform.arch, count))
                    .or_default()
                    .insert(index);
            }
        }
        let mut missing = Vec::new();
        for ((_, os, arch, count), seen) in splits {
            let is_here = |index| {
                seen.contains(&index) || self.empty_shards.contains(&Shard { index, count })
            };
            let lacking = (1..=count).filter(|&index| !is_here(index)).take(20);
            missing.extend(
                lacking.map(|index| format!("shard {index}/{count} is missing on {os} {arch}")),
            );
        }
        missing
    }
}

/// Gives the run's shard if it had no lane.
fn check_summary(dir: &Path, lanes: &[&Lane]) -> Result<Option<Shard>, Flaw> {
    let bytes = folder::read_document(dir, SUMMARY)?;
    let summary: Summary = match folder::parse(SUMMARY, &bytes) {
        // Other tools write files of this name too.
        Err(_) if lanes.is_empty() && !String::from_utf8_lossy(&bytes).contains("\"lanes\"") => {
            return Ok(None);
        }
        parsed => parsed?,
    };
    let contradiction = |what: String| Err(Flaw::Unsupported(format!("{SUMMARY} {what}")));
    for listed in &summary.lanes {
        if !is_inside(&listed.dir) {
            return Err(Flaw::Escapes(SUMMARY, listed.dir.clone()));
        }
        let title = format!("{}/{}", listed.suite, listed.lane);
        let path = dir.join(&listed.dir);
        let Some(lane) = lanes.iter().find(|lane| lane.dir == path) else {
            return contradiction(format!(
                "lists the {} lane {title}, whose folder is missing",
                listed.status.name()
            ));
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
            return contradiction(format!("is not of the run that {} is of", listed.dir));
        }
        if (listed.status, listed.evidence) != (facts.evaluation.status, facts.evidence.is_some()) {
            return contradiction(format!("does not give the outcome that {} has", listed.dir));
        }
    }
    if let Some(lane) = lanes.iter().find(|lane| {
        summary
            .lanes
            .iter()
            .all(|listed| dir.join(&listed.dir) != lane.dir)
    }) {
        return contradiction(format!("does not list the lane {}", lane.title()));
    }
    let has = |status| summary.lanes.iter().any(|lane| lane.status == status);
    if !has(summary.status) && (summary.status, summary.lanes.len()) != (LaneStatus::Skipped, 0) {
        return contradiction(format!(
            "says {}, which none of its lanes does",
            summary.status.name()
        ));
    }
    Ok(summary.shard.filter(|_| summary.lanes.is_empty()))
}
