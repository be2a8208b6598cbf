//! The `write`, `file` and `copy` actions.

use super::host::unix_ms;
use super::{Drivers, Perform, Terms};
use crate::journal::replies::file::Found;
use crate::journal::replies::{Done, Figure};
use crate::journal::{Fault, MAX_MESSAGE, sha256_file, sha256_hex};
use crate::suite::actions::files::{CONTENTS, Copy, CopyAction, FileAction, Write, WriteAction};
use crate::suite::user_files::walk_cause;
use crate::suite::values::Text;
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

impl Perform for WriteAction {
    async fn perform(drivers: &Drivers, request: Write, _: Terms<'_>) -> Result<Done, Fault> {
        let path = drivers.host.path(&*request.path);
        let written = make_parent(&path).and_then(|()| fs::write(&path, &*request.text));
        written.map_err(|error| Fault::io("write", &path, error))?;
        Ok(Done {})
    }
}

impl Perform for FileAction {
    async fn perform(drivers: &Drivers, path: Text, terms: Terms<'_>) -> Result<Found, Fault> {
        let path = drivers.host.path(&*path);
        let unreadable = |error| Fault::io("read", &path, error);
        let metadata = match fs::metadata(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Found::default());
            }
            other => other.map_err(unreadable)?,
        };
        if metadata.is_file() {
            return describe(&path, &metadata).map_err(unreadable);
        }
        let contents = terms.read.includes(CONTENTS).then(|| contents(&path));
        Ok(Found {
            exists: true,
            contents_sha256: contents.transpose().map_err(unreadable)?,
            ..Found::default()
        })
    }
}

/// Only a file of text, of a size that a check can hold, has `text`.
fn describe(path: &Path, metadata: &fs::Metadata) -> io::Result<Found> {
    let (sha256, text) = if metadata.len() > MAX_MESSAGE as u64 {
        (sha256_file(path)?, None)
    } else {
        let bytes = fs::read(path)?;
        // It is UTF-8, unless a byte order mark says that it is UTF-16.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        (
            sha256_hex(&bytes),
            (!is_malformed).then(|| text.into_owned()),
        )
    };
    Ok(Found {
        exists: true,
        size: Some(Figure::Plain(metadata.len())),
        modified_ms: Some(Figure::Plain(unix_ms(metadata.modified()?))),
        sha256: Some(sha256),
        text,
        contents_sha256: None,
    })
}

/// One digest of every name, file and link below a folder. Times and modes are no part of it.
fn contents(root: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = entry.map_err(walk_cause)?;
        let (path, kind) = (entry.path(), entry.file_type());
        for part in path.strip_prefix(root).unwrap_or(path) {
            digest.update([b"/", part.as_encoded_bytes()].concat());
        }
        let content = if kind.is_dir() || entry.depth() == 0 && path.is_dir() {
            "folder".to_owned()
        } else if kind.is_symlink() {
            format!(
                "link {}",
                sha256_hex(fs::read_link(path)?.as_os_str().as_encoded_bytes())
            )
        } else if kind.is_file() {
            sha256_file(path)?
        } else {
            // Opening a pipe or a device could block for ever.
            "special".to_owned()
        };
        digest.update(format!("\0{content}\0"));
    }
    Ok(hex::encode(digest.finalize()))
}

impl Perform for CopyAction {
    async fn perform(drivers: &Drivers, request: Copy, _: Terms<'_>) -> Result<Done, Fault> {
        let host = &drivers.host;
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
            let target =
                host.path(to.join(entry.path().strip_prefix(&from).unwrap_or(entry.path())));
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
        Ok(Done {})
    }
}

/// Windows and macOS keep the original's time, and build tools would then miss the edit.
fn touch(path: &Path) -> io::Result<()> {
    match fs::File::options().write(true).open(path) {
        Ok(file) => file.set_modified(std::time::SystemTime::now()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        Err(error) => Err(error),
    }
}
