//! What sound evidence must also be: of this commit, of these files, by these signers, of an edition.

use super::lane::{Facts, Lane, Status};
use super::signers::Signers;
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Commit, Edition};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::Path;

/// A file that is about to be published.
pub struct Artifact {
    pub path: String,
    pub sha256: String,
    /// Its path in the folder that was given, from which no tested file may then be missing.
    pub in_folder: Option<String>,
}

impl Artifact {
    /// The names under which lanes that passed tested these bytes.
    pub fn tested_as<'a>(&self, lanes: &'a [Lane]) -> BTreeSet<&'a str> {
        let same = tested(lanes).filter(|file| file.sha256 == self.sha256);
        same.map(|file| &*file.name).collect()
    }

    /// Whether it is named like this subject, as `dist/agent.jar` is like `agent`.
    fn is_named(&self, subject: &str) -> bool {
        let (path, last) = (Path::new(&self.path), subject.rsplit('/').next());
        [path.file_name(), path.file_stem()].contains(&last.map(OsStr::new))
    }

    fn objection(&self, lanes: &[Lane]) -> Option<String> {
        let (Self { path, sha256, .. }, names) = (self, self.tested_as(lanes));
        let Some(first) = names.first() else {
            return Some(format!("no lane tested {path}, whose SHA-256 is {sha256}"));
        };
        let is_elsewhere = |name: &&str| {
            let paths = name.split_once('/').zip(self.in_folder.as_deref());
            paths.is_some_and(|((_, tested), own)| tested != own)
        };
        if names.iter().all(is_elsewhere) {
            return Some(format!("{path} was tested as `{first}`, in another place"));
        }
        if names.iter().any(|name| self.is_named(name)) {
            return None;
        }
        let namesake = &tested(lanes).find(|file| self.is_named(&file.name))?.name;
        Some(format!(
            "{path} was tested as `{first}`, and `{namesake}` was another file"
        ))
    }
}

fn tested(lanes: &[Lane]) -> impl Iterator<Item = &SubjectFile> {
    let accepted = lanes.iter().filter_map(Lane::accepted);
    accepted.flat_map(|facts| &facts.subject)
}

/// Subjects that differ between lanes of one commit and platform, of which one at most can be published.
pub fn differing_subjects(lanes: &[Lane]) -> Vec<String> {
    let mut digests: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    for Facts { begin, subject, .. } in lanes.iter().filter_map(Lane::accepted) {
        let commit = begin.commit.as_ref().map(|commit| &commit.sha);
        for file in subject.iter().filter(|file| !file.reference) {
            let key = (&file.name, commit, &begin.platform.os, &begin.platform.arch);
            digests.entry(key).or_default().insert(&file.sha256);
        }
    }
    digests.retain(|_, digests| digests.len() > 1);
    let names: BTreeSet<_> = digests.keys().map(|(name, ..)| *name).collect();
    let warning = |name| {
        format!("lanes tested different files as `{name}`; name the one to publish with --subject")
    };
    names.into_iter().map(warning).collect()
}

fn refuse(lanes: &mut [Lane], objection: impl Fn(&mut Facts) -> Option<String>) {
    for lane in lanes
        .iter_mut()
        .filter(|lane| lane.status == Status::Passed)
    {
        if let Some(reason) = lane.facts.as_mut().and_then(&objection) {
            (lane.status, lane.reason) = (Status::Refused, Some(reason));
        }
    }
}

pub fn short(sha: &str) -> &str {
    sha.get(..12).unwrap_or(sha)
}

/// Why a run is not one of a clean checkout of `wanted`, which may be abbreviated.
pub fn other_commit(commit: Option<&Commit>, wanted: Option<&str>) -> Option<String> {
    match (commit, wanted) {
        (None, None) => None,
        (None, Some(_)) => Some("it ran outside a git repository".to_owned()),
        (Some(Commit { sha, .. }), _) if wanted.is_none_or(|wanted| !sha.starts_with(wanted)) => {
            Some(format!("it is of another commit, {}", short(sha)))
        }
        (Some(commit), _) => commit
            .dirty
            .then(|| "it ran in a dirty tree, with changed or untracked files".to_owned()),
    }
}

pub fn commit(lanes: &mut [Lane], sha: &str) {
    refuse(lanes, |facts| {
        other_commit(facts.begin.commit.as_ref(), Some(sha))
    });
}

pub fn edition(lanes: &mut [Lane], least: Edition) {
    refuse(lanes, |facts| {
        let own = facts.begin.edition;
        (own < least).then(|| format!("it was judged by edition {own}, and the policy's `min_edition` is {least}: run it again"))
    });
}

pub fn signers(lanes: &mut [Lane], signers: &Signers) {
    refuse(lanes, |facts| {
        let Some(key) = &facts.key else {
            return Some("it is not signed".to_owned());
        };
        facts.signer = signers.principals(key).map(str::to_owned);
        let stranger = || {
            format!(
                "it is signed by {}, which is not an allowed signer",
                key.fingerprint(Default::default())
            )
        };
        facts.signer.is_none().then(stranger)
    });
}

/// Every lane must have tested one of the artifacts, and no other file in the role of one.
/// Gives the artifacts that no lane tested, or not under their own name.
pub fn subjects(lanes: &mut [Lane], artifacts: &[Artifact]) -> Vec<String> {
    let given: HashSet<&str> = artifacts.iter().map(|artifact| &*artifact.sha256).collect();
    let is_given = |sha256: &str| given.contains(sha256);
    let folder_of = |name: &str| name.split('/').next().unwrap_or(name).to_owned();
    let mut roles = HashSet::new();
    for artifact in artifacts {
        roles.extend(
            artifact
                .tested_as(lanes)
                .into_iter()
                .map(|name| match artifact.in_folder {
                    Some(_) => folder_of(name),
                    None => name.to_owned(),
                }),
        );
    }
    let has_role = |name: &str| roles.contains(name) || roles.contains(&folder_of(name));
    let objections = artifacts
        .iter()
        .filter_map(|artifact| artifact.objection(lanes))
        .collect();
    refuse(lanes, |facts| {
        match (facts.subject.iter()).find(|file| has_role(&file.name) && !is_given(&file.sha256)) {
            Some(file) => Some(format!(
                "it tested another {}, whose SHA-256 is {}",
                file.name, file.sha256
            )),
            None if facts.subject.iter().any(|file| is_given(&file.sha256)) => None,
            None => Some("it tested none of the --subject files".to_owned()),
        }
    });
    objections
}
