//! What sound evidence must also be: of this commit, by these signers, of an edition.

use crate::bundle::lane::{Facts, Lane, Status};
use crate::bundle::signers::Signers;
use crate::journal::{Commit, Edition};

pub(super) const DIRTY: &str = "it ran in a dirty tree, with changed or untracked files";

pub(super) fn refuse(lanes: &mut [Lane], objection: impl Fn(&mut Facts) -> Option<String>) {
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
pub fn other_commit(facts: &Facts, wanted: Option<&str>) -> Option<String> {
    match (&facts.begin.commit, facts.is_of(wanted)) {
        (None, false) => {
            Some("it ran outside a git repository, or in one that git refused to read".to_owned())
        }
        (Some(Commit { sha, .. }), false) => {
            Some(format!("it is of another commit, {}", short(sha)))
        }
        (_, true) => facts.is_dirty().then(|| DIRTY.to_owned()),
    }
}

pub fn commit(lanes: &mut [Lane], sha: &str) {
    refuse(lanes, |facts| other_commit(facts, Some(sha)));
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
        let principals = signers.principals(key);
        facts.signer = principals.as_ref().ok().map(|name| (*name).to_owned());
        let (why, key) = (principals.err()?, key.fingerprint(Default::default()));
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        Some(format!(
            "it is signed by {key}, which is not an allowed signer{why}"
        ))
    });
}
