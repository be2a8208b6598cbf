//! Compares the files that are about to be published with the subjects that lanes tested.

use crate::bundle::lane::{Facts, Lane};
use crate::requirements::refuse;
use proofmark_core::editions::one::garbled;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

/// How many names to report for bytes that were tested only under other paths, as an empty file may be.
const MAX_OTHER_NAMES: usize = 20;

/// A file that is about to be published.
pub struct Artifact {
    pub path: String,
    pub sha256: String,
    /// Its path in the folder that `--subject` named. Every tested file must then be in that folder.
    pub in_folder: Option<String>,
}

/// The names of the subjects of the lanes that passed.
#[derive(Default)]
pub struct Tested<'a> {
    by_digest: HashMap<&'a str, BTreeSet<&'a str>>,
    /// By digest and path in the subject's folder, which is none for a single file.
    by_place: HashMap<(&'a str, Option<&'a str>), BTreeSet<&'a str>>,
    /// For each file name, the first subject that has it.
    by_file_name: HashMap<&'a str, &'a str>,
}

fn file_name(subject: &str) -> &str {
    subject.rsplit('/').next().unwrap_or(subject)
}

fn place(subject: &str) -> Option<&str> {
    subject.split_once('/').map(|(_, below)| below)
}

impl<'a> Tested<'a> {
    pub fn of(lanes: &'a [Lane]) -> Self {
        let mut tested = Self::default();
        for file in lanes
            .iter()
            .filter_map(Lane::accepted)
            .flat_map(|facts| &facts.subject)
        {
            let (name, sha256) = (&*file.name, &*file.sha256);
            tested.by_digest.entry(sha256).or_default().insert(name);
            tested
                .by_place
                .entry((sha256, place(name)))
                .or_default()
                .insert(name);
            tested.by_file_name.entry(file_name(name)).or_insert(name);
        }
        tested
    }

    /// The subjects with this digest: those at the same path if there are any, else the others.
    pub fn names(&self, artifact: &'a Artifact) -> BTreeSet<&'a str> {
        let all = self
            .by_digest
            .get(&*artifact.sha256)
            .into_iter()
            .flatten()
            .copied();
        let Some(own) = artifact.in_folder.as_deref() else {
            return all.collect();
        };
        let at = |place| {
            self.by_place
                .get(&(&*artifact.sha256, place))
                .into_iter()
                .flatten()
        };
        let here: BTreeSet<&str> = at(Some(own)).chain(at(None)).copied().collect();
        if here.is_empty() {
            all.take(MAX_OTHER_NAMES).collect()
        } else {
            here
        }
    }

    fn objection(&self, artifact: &'a Artifact) -> Option<String> {
        let (Artifact { path, sha256, .. }, names) = (artifact, self.names(artifact));
        let Some(first) = names.first() else {
            return Some(format!("no lane tested {path}, whose SHA-256 is {sha256}"));
        };
        let is_elsewhere = |name: &&str| {
            let places = place(name).zip(artifact.in_folder.as_deref());
            places.is_some_and(|(tested, own)| tested != own && !garbled(tested, path))
        };
        if names.iter().all(is_elsewhere) {
            return Some(format!("{path} was tested as `{first}`, in another place"));
        }
        // `dist/agent.jar` is named like the subjects `agent.jar` and `agent`.
        let own_names =
            [Path::new(path).file_name(), Path::new(path).file_stem()].map(|name| name?.to_str());
        if names
            .iter()
            .any(|name| own_names.contains(&Some(file_name(name))))
        {
            return None;
        }
        let namesake = own_names
            .iter()
            .find_map(|name| self.by_file_name.get((*name)?))?;
        Some(format!(
            "{path} was tested as `{first}`, and `{namesake}` was another file"
        ))
    }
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

/// Refuses each lane that tested none of the artifacts, or tested a different file of the same name.
/// Returns the artifacts that no lane tested under their own name.
pub fn require(lanes: &mut [Lane], artifacts: &[Artifact]) -> Vec<String> {
    let given: HashSet<&str> = artifacts.iter().map(|artifact| &*artifact.sha256).collect();
    let is_given = |sha256: &str| given.contains(sha256);
    let folder_of = |name: &str| name.split('/').next().unwrap_or(name).to_owned();
    let (tested, mut roles) = (Tested::of(lanes), HashSet::new());
    for artifact in artifacts {
        roles.extend(
            tested
                .names(artifact)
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
        .filter_map(|artifact| tested.objection(artifact))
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
