//! The `write`, `file` and `copy` actions, and the digests of the subject.

use super::Host;
use super::host::unix_ms;
use crate::journal::{Fault, MAX_MESSAGE, sha256_file, sha256_hex};
use crate::suite::actions::basic::{Copy, Write};
use crate::suite::actions::{Text, parse};
use crate::suite::user_files::{decode, is_generated, walk_cause};
use crate::suite::schema::SubjectSpec;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

pub fn write(host: &Host, request: &Write) -> Result<Value, Fault> {
    let path = host.path(&*request.path);
    let written = make_parent(&path).and_then(|()| fs::write(&path, &*request.text));
    written.map_err(|error| Fault::io("write", &path, error))?;
    Ok(json!({}))
}

pub fn read(host: &Host, path: &Text) -> Result<Value, Fault> {
    let path = host.path(&**path);
    match describe(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(json!({ "exists": false }))
        }
        other => other.map_err(|error| Fault::io("read", &path, error)),
    }
}

/// Only a regular file of text, of a size that a check can hold, has `text`.
fn describe(path: &Path) -> io::Result<Value> {
    let metadata = fs::metadata(path)?;
    let mut reply = json!({ "exists": true });
    if !metadata.is_file() {
        return Ok(reply);
    }
    reply["size"] = metadata.len().into();
    reply["modified_ms"] = unix_ms(metadata.modified()?).into();
    if metadata.len() > MAX_MESSAGE as u64 {
        reply["sha256"] = sha256_file(path)?.into();
        return Ok(reply);
    }
    let bytes = fs::read(path)?;
    reply["sha256"] = sha256_hex(&bytes).into();
    if let Ok(text) = decode(&bytes) {
        reply["text"] = text.into();
    }
    Ok(reply)
}

pub fn copy(host: &Host, request: &Copy) -> Result<Value, Fault> {
    let (from, to) = (host.path(&*request.from), host.path(&*request.to));
    if to.starts_with(&from) {
        return Err(Fault::invalid(format!(
            "cannot copy {} into itself",
            from.display()
        )));
    }
    if !from.exists() && from.iter().any(|part| part == "~") {
        let cause = io::Error::other("only a shell reads `~` as the home folder; write $HOME");
        return Err(Fault::io("copy", &from, cause));
    }
    for entry in walkdir::WalkDir::new(&from).follow_links(true) {
        let entry = entry.map_err(|error| Fault::io("copy", &from, walk_cause(error)))?;
        let target = host.path(to.join(entry.path().strip_prefix(&from).unwrap_or(entry.path())));
        let copied = if entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else if entry.file_type().is_file() {
            make_parent(&target)
                .and_then(|()| fs::copy(entry.path(), &target))
                .and_then(|_| touch(&target))
        } else {
            Err(io::Error::other("it is not a regular file"))
        };
        copied.map_err(|error| Fault::io("copy", entry.path(), error))?;
    }
    Ok(json!({}))
}

/// Windows and macOS keep the original's time, and build tools would then miss the edit.
fn touch(path: &Path) -> io::Result<()> {
    match fs::File::options().write(true).open(path) {
        Ok(file) => file.set_modified(std::time::SystemTime::now()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        Err(error) => Err(error),
    }
}

/// Hashes the files under test. A relative path is below the suite's folder.
pub fn subject(host: &Host, request: &Value) -> Result<Value, Fault> {
    let mut files = Vec::new();
    for spec in parse::<Vec<SubjectSpec>>(request).map_err(Fault::invalid)? {
        let (path, name, reference) = spec.parts();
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
            files.push(
                json!({ "name": name.clone() + &below, "sha256": sha256, "reference": reference }),
            );
        }
    }
    Ok(json!({ "files": files }))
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

/// A name that is safe as a file name on every system.
pub fn safe_name(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || "-_.".contains(c) {
            c
        } else {
            '_'
        }
    };
    let safe: String = name.chars().take(60).map(keep).collect();
    match safe.trim_matches('.') {
        "" => "_".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
