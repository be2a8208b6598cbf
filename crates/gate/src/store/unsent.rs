//! Local refs that mark the entries which a remote has yet to receive.
//!
//! A mark is the entry's name with `unsent` for `commits`. For another remote than `origin` it has
//! `unsent/to-DIGEST`, since a remote may be a URL with a password.

use super::error::StoreError;
use super::names::{ROOT, StoreEntry};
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

/// The ref prefixes of one remote's marks.
pub(super) struct RemoteMarks {
    /// Where its marks are made.
    own: String,
    /// Where the marks are that a push to it removes.
    settles: Vec<String>,
}

/// A URL's host and path. A job's token is left out: it changes with each push, and a digest could
/// reveal it.
fn without_credentials(remote: &str) -> &str {
    let address = remote.rsplit('@').next().unwrap_or(remote);
    let address = address.rsplit("://").next().unwrap_or(address);
    address.split(['?', '#']).next().unwrap_or(address)
}

impl RemoteMarks {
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
        // Marks for a misspelt remote could never be removed, so they count for the usual one.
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

    pub fn mark(&self, entry: &StoreEntry) -> (String, String) {
        (
            entry.name().replacen(ROOT, &self.own, 1),
            entry.object.clone(),
        )
    }

    /// The names of the marks that go once the remote has the entry.
    pub fn settled_by(&self, entry: &StoreEntry) -> impl Iterator<Item = String> {
        let name = entry.name();
        self.settles
            .iter()
            .map(move |place| name.replacen(ROOT, place, 1))
    }
}
