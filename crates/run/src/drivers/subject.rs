//! The digests of the files under test.

use super::disk::CancelFlag;
use super::walk::walk;
use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::json::spell;
use crate::journal::replies::subject::{Subject, SubjectFile};
use crate::suite::actions::files::LinkHandling;
use crate::suite::actions::subject::{SubjectAction, SubjectSpec};
use crate::suite::user_files::is_generated;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use walkdir::DirEntry;

/// A relative path is below the suite's folder.
impl Perform for SubjectAction {
    async fn perform(
        drivers: &Drivers,
        request: Vec<SubjectSpec>,
        _: Terms<'_>,
    ) -> Result<Subject, Fault> {
        let suite = drivers.host.folders.suite.clone();
        let work = move |cancel: &CancelFlag| {
            let mut files = Vec::new();
            let named = request.into_iter().map(SubjectSpec::parts);
            for (path, name, reference) in named.filter(|(path, ..)| !path.is_empty()) {
                let path: PathBuf = suite.join(path).components().collect();
                let name = name.unwrap_or_else(|| spell(path.file_name().unwrap_or_default()));
                let unreadable = |error| Fault::io("read the subject", &path, error);
                for (below, sha256) in digests(&path, cancel).map_err(unreadable)? {
                    files.push(SubjectFile {
                        name: match below.strip_prefix('/') {
                            Some(below) if name == "." => below.to_owned(),
                            _ => name.clone() + &below,
                        },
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
pub fn digests(root: &Path, cancel: &CancelFlag) -> io::Result<BTreeMap<String, String>> {
    let below = |path: &Path| -> String {
        let parts = path.strip_prefix(root).into_iter().flatten();
        parts.map(|part| format!("/{}", spell(part))).collect()
    };
    let with_name = |path: &Path, cause: io::Error| {
        let is_dangling = path.is_symlink() && cause.kind() == io::ErrorKind::NotFound;
        let cause = match is_dangling {
            true => io::Error::other("it is a link to nothing"),
            false => cause,
        };
        match below(path).strip_prefix('/') {
            Some(name) => io::Error::other(format!("{name}: {cause}")),
            None => cause,
        }
    };
    let mut digests = BTreeMap::new();
    let skips = |entry: &DirEntry| entry.depth() > 0 && is_generated(&spell(entry.file_name()));
    for entry in walk(root, LinkHandling::Follow, cancel, skips) {
        let entry = entry.map_err(|error| with_name(&error.path, error.cause))?;
        let path = &entry.path;
        if entry.metadata.is_file() {
            let sha256 = cancel
                .sha256(path)
                .map_err(|error| with_name(path, error))?;
            if digests.insert(below(path), sha256).is_some() {
                let cause =
                    "two files have this name, once bytes that are not UTF-8 are spelled out";
                return Err(with_name(path, io::Error::other(cause)));
            }
        }
    }
    match digests.is_empty() {
        true => Err(io::Error::other("it is not a file, or a folder with files")),
        false => Ok(digests),
    }
}
