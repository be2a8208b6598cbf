//! The digests of the files under test.

use super::{Drivers, Perform, Terms};
use crate::journal::replies::subject::{Subject, SubjectFile};
use crate::journal::{Fault, sha256_file};
use crate::suite::actions::subject::{SubjectAction, SubjectSpec};
use crate::suite::user_files::{is_generated, walk_cause};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

/// A relative path is below the suite's folder.
impl Perform for SubjectAction {
    async fn perform(
        drivers: &Drivers,
        request: Vec<SubjectSpec>,
        _: Terms<'_>,
    ) -> Result<Subject, Fault> {
        let (host, mut files) = (&drivers.host, Vec::new());
        for (path, name, reference) in request.into_iter().map(SubjectSpec::parts) {
            if path.is_empty() {
                continue;
            }
            let path = host.path(host.folders.suite.join(path));
            let name = name.unwrap_or_else(|| {
                path.file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            });
            let unreadable = |error| Fault::io("read the subject", &path, error);
            for (below, sha256) in digests(&path).map_err(unreadable)? {
                files.push(SubjectFile {
                    name: name.clone() + &below,
                    sha256,
                    reference,
                });
            }
        }
        Ok(Subject { files })
    }
}

/// The digest of a file, or of each file below a folder with its path from there, as in `/a/b`.
pub fn digests(root: &Path) -> io::Result<BTreeMap<String, String>> {
    let mut digests = BTreeMap::new();
    let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !is_generated(&entry.file_name().to_string_lossy())
    }) {
        let entry = entry.map_err(walk_cause)?;
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(root).into_iter().flatten();
            let below = below.map(|part| format!("/{}", part.to_string_lossy()));
            digests.insert(below.collect(), sha256_file(entry.path())?);
        }
    }
    match digests.is_empty() {
        true => Err(io::Error::other("it is not a file, or a folder with files")),
        false => Ok(digests),
    }
}
