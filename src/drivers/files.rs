//! The `write` and `file` actions.

use super::disk::{Patience, without_blocking};
use super::host::unix_ms;
use super::{Drivers, Perform, Terms};
use crate::journal::replies::file::Found;
use crate::journal::replies::{Done, Figure};
use crate::journal::{Fault, MAX_MESSAGE, sha256_hex, sha256_stream};
use crate::suite::actions::files::{CONTENTS, FileAction, Write, WriteAction};
use crate::suite::user_files::walk_cause;
use crate::suite::values::Text;
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, ErrorKind, Read, Write as _};
use std::path::Path;
use std::time::Duration;

/// How often a named pipe is tried while nobody reads it.
const PIPE_POLL: Duration = Duration::from_millis(5);

pub(super) fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

impl Perform for WriteAction {
    async fn perform(drivers: &Drivers, request: Write, _: Terms<'_>) -> Result<Done, Fault> {
        let path = drivers.host.path(&*request.path);
        let work = move |patience: &Patience| {
            write(&path, request.text.as_bytes(), patience)
                .map_err(|error| Fault::io("write", &path, error))
        };
        drivers.host.disk.work(work).await.map(|()| Done {})
    }
}

fn write(path: &Path, mut bytes: &[u8], patience: &Patience) -> io::Result<()> {
    make_parent(path)?;
    let open = || {
        without_blocking()
            .write(true)
            .create(true)
            .truncate(true)
            .open(path)
    };
    let mut file = when_read(path, patience, open)?;
    while !bytes.is_empty() {
        bytes = &bytes[when_read(path, patience, || file.write(bytes))?..];
    }
    Ok(())
}

/// Tries again for as long as `path` is a named pipe that has no reader, or is full.
fn when_read<T>(
    path: &Path,
    patience: &Patience,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    #[cfg(unix)]
    let is_unread = |error: &io::Error| {
        let is_pipe =
            |metadata: fs::Metadata| std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type());
        error.raw_os_error() == Some(nix::libc::ENXIO) && fs::metadata(path).is_ok_and(is_pipe)
    };
    #[cfg(windows)]
    let (is_unread, _) = (|_: &io::Error| false, path);
    loop {
        patience.check()?;
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock || is_unread(&error) => {
                std::thread::sleep(PIPE_POLL)
            }
            done => return done,
        }
    }
}

impl Perform for FileAction {
    async fn perform(drivers: &Drivers, path: Text, terms: Terms<'_>) -> Result<Found, Fault> {
        let (path, wants_contents) = (drivers.host.path(&*path), terms.read.includes(CONTENTS));
        let work = move |patience: &Patience| {
            look(&path, wants_contents, patience).map_err(|error| Fault::io("read", &path, error))
        };
        drivers.host.disk.work(work).await
    }
}

fn look(path: &Path, wants_contents: bool, patience: &Patience) -> io::Result<Found> {
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Found::default());
        }
        other => other?,
    };
    if metadata.is_file() {
        return describe(path, &metadata, patience);
    }
    Ok(Found {
        exists: true,
        contents_sha256: wants_contents
            .then(|| contents(path, patience))
            .transpose()?,
        ..Found::default()
    })
}

/// Only a file of text, of a size that a check can hold, has `text`.
fn describe(path: &Path, metadata: &fs::Metadata, patience: &Patience) -> io::Result<Found> {
    let (mut file, mut bytes) = (patience.open(path)?, Vec::new());
    // The file may grow meanwhile, so its size is no limit on what is read.
    if metadata.len() <= MAX_MESSAGE as u64 {
        file.by_ref()
            .take(MAX_MESSAGE as u64 + 1)
            .read_to_end(&mut bytes)?;
    }
    let (sha256, text) = if metadata.len().max(bytes.len() as u64) > MAX_MESSAGE as u64 {
        (sha256_stream(bytes.chain(file))?, None)
    } else {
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
fn contents(root: &Path, patience: &Patience) -> io::Result<String> {
    let mut digest = Sha256::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        patience.check()?;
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
            patience.sha256(path)?
        } else {
            // Opening a pipe or a device could block for ever.
            "special".to_owned()
        };
        digest.update(format!("\0{content}\0"));
    }
    Ok(hex::encode(digest.finalize()))
}
