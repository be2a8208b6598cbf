//! The digests of the files under test.

use super::disk::Patience;
use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::json::spell;
use crate::journal::replies::subject::{Subject, SubjectFile};
use crate::suite::actions::subject::{SubjectAction, SubjectSpec};
use crate::suite::user_files::{is_generated, walk_cause};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

/// A relative path is below the suite's folder.
impl Perform for SubjectAction {
    async fn perform(
        drivers: &Drivers,
        request: Vec<SubjectSpec>,
        _: Terms<'_>,
    ) -> Result<Subject, Fault> {
        let suite = drivers.host.folders.suite.clone();
        let work = move |patience: &Patience| {
            let mut files = Vec::new();
            for (path, name, reference) in request
                .into_iter()
                .map(SubjectSpec::parts)
                .filter(|(path, ..)| !path.is_empty())
            {
                let path: PathBuf = suite.join(path).components().collect();
                let name = name.unwrap_or_else(|| spell(path.file_name().unwrap_or_default()));
                let unreadable = |error| Fault::io("read the subject", &path, error);
                for (below, sha256) in digests(&path, patience).map_err(unreadable)? {
                    files.push(SubjectFile {
                        name: name.clone() + &below,
                        sha256,
                        reference,
                    });
                }
            }
            Ok(Subject { files })
        };
        drivers.host.disk.work(work).await
    }
}

/// The digest of a file, or of each file below a folder with its path from there, as in `/a/b`.
pub fn digests(root: &Path, patience: &Patience) -> io::Result<BTreeMap<String, String>> {
    let below = |path: &Path| -> String {
        let parts = path.strip_prefix(root).into_iter().flatten();
        parts.map(|part| format!("/{}", spell(part))).collect()
    };
    let blame = |path: &Path, cause: io::Error| {
        let is_dangling = path.is_symlink() && cause.kind() == io::ErrorKind::NotFound;
        let cause = if is_dangling {
            io::Error::other("it is a link to nothing")
        } else {
            cause
        };
        match below(path).strip_prefix('/') {
            Some(name) => io::Error::other(format!("{name}: {cause}")),
            None => cause,
        }
    };
    let mut digests = BTreeMap::new();
    let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter();
    for entry in
        walk.filter_entry(|entry| entry.depth() == 0 || !is_generated(&spell(entry.file_name())))
    {
        patience.check()?;
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).to_owned();
            blame(&path, walk_cause(error))
        })?;
        let path = entry.path();
        if entry.file_type().is_file() {
            let sha256 = patience.sha256(path).map_err(|error| blame(path, error))?;
            if digests.insert(below(path), sha256).is_some() {
                let cause =
                    "two files have this name, once bytes that are not UTF-8 are spelled out";
                return Err(blame(path, io::Error::other(cause)));
            }
        }
    }
    match digests.is_empty() {
        true => Err(io::Error::other("it is not a file, or a folder with files")),
        false => Ok(digests),
    }
}
