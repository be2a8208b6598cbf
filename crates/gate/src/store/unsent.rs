//! Marks, in this clone alone, the entries that a remote is still owed.
//!
//! A mark is the entry's name with `unsent` for `commits`. For another remote than `origin` it has
//! `unsent/to-DIGEST`, since a remote may be a URL with a password.

use super::error::StoreError;
use super::names::{Entry, ROOT};
use crate::git::ask;
use crate::git::refs::{self, Refs};
use crate::journal::sha256_hex;
use crate::requirements::short;

const UNSENT: &str = "refs/proofmark/unsent";
const USUAL: &str = "origin";

pub(super) fn marks() -> Result<Refs, StoreError> {
    Ok(refs::local(&[UNSENT.to_owned()])?)
}

/// The name of the entry that a mark is for.
pub(super) fn marked(mark: &str) -> String {
    let start = mark.rmatch_indices('/').nth(2).map_or(0, |(at, _)| at);
    format!("{ROOT}{}", &mark[start..])
}

/// A remote, as far as marks are concerned.
pub(super) struct Creditor {
    /// Where its marks are made.
    own: String,
    /// Where the marks are that it settles.
    settles: Vec<String>,
}

/// A URL's host and path. A job's token changes from one push to the next, and no digest may give it away.
fn without_credentials(remote: &str) -> &str {
    let address = remote.rsplit('@').next().unwrap_or(remote);
    let address = address.rsplit("://").next().unwrap_or(address);
    address.split(['?', '#']).next().unwrap_or(address)
}

impl Creditor {
    pub fn of(remote: &str) -> Result<Self, StoreError> {
        if remote == USUAL {
            return Ok(Self {
                own: UNSENT.to_owned(),
                settles: vec![UNSENT.to_owned()],
            });
        }
        let names = ask(&["remote"])?;
        let is_named = |remote| names.lines().any(|name| name == remote);
        let place = format!(
            "{UNSENT}/to-{}",
            short(&sha256_hex(without_credentials(remote)))
        );
        // Nothing could ever settle what is owed to a misspelt name.
        let is_misspelt = !is_named(remote) && !remote.contains(['/', '\\', ':']);
        let usual = (!is_named(USUAL)).then(|| UNSENT.to_owned());
        Ok(Self {
            own: if is_misspelt {
                UNSENT.to_owned()
            } else {
                place.clone()
            },
            settles: usual.into_iter().chain([place]).collect(),
        })
    }

    pub fn mark(&self, entry: &Entry) -> (String, String) {
        (
            entry.name().replacen(ROOT, &self.own, 1),
            entry.object.clone(),
        )
    }

    /// The names of the marks that go once the remote has the entry.
    pub fn settled_by(&self, entry: &Entry) -> impl Iterator<Item = String> {
        let name = entry.name();
        self.settles
            .iter()
            .map(move |place| name.replacen(ROOT, place, 1))
    }
}
