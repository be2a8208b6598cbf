//! The `write`, `file` and `tree` actions.

use super::disk::{Patience, without_blocking};
use super::host::unix_ms;
use super::snapshot::{Roots, Snapshot};
use super::{Drivers, Host, Perform, Terms};
use crate::journal::replies::file::{Found, Tree};
use crate::journal::replies::{Done, Figure};
use crate::journal::{Fault, MAX_MESSAGE, sha256_hex, sha256_stream};
use crate::suite::actions::files::{
    CONTENTS, EXECUTABLE, FileAction, MODE, TreeAction, TreeOptions, Write, WriteAction,
};
use crate::suite::user_files::walk_cause;
use crate::suite::values::{Moment, ShortOr, Text};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, ErrorKind, Read, Write as _};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How often a named pipe is tried while nobody reads it.
const PIPE_POLL: Duration = Duration::from_millis(5);

pub(super) fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

impl Perform for WriteAction {
    async fn perform(drivers: &Drivers, request: Write, _: Terms<'_>) -> Result<Done, Fault> {
        let (path, bytes) = (
            target(&drivers.host, &request.path, request.atomic)?,
            request.bytes().map_err(Fault::invalid)?,
        );
        let manner = Manner {
            atomic: request.atomic,
            executable: request.executable,
            time: request.time,
        };
        let work = move |patience: &Patience| {
            save(&path, &bytes, manner, patience).map_err(|error| Fault::io("write", &path, error))
        };
        drivers.host.disk.work(work).await.map(|()| Done {})
    }
}

/// An atomic save replaces a link, and any other writes through it.
pub(super) fn target(host: &Host, path: &str, is_atomic: bool) -> Result<PathBuf, Fault> {
    match is_atomic {
        true => host.replaceable(path),
        false => host.writable(path),
    }
}

/// How a file is saved.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    pub atomic: bool,
    pub executable: Option<bool>,
    pub time: Option<Moment>,
}

pub(super) fn save(
    path: &Path,
    bytes: &[u8],
    manner: Manner,
    patience: &Patience,
) -> io::Result<()> {
    make_parent(path)?;
    if !manner.atomic {
        let open = || {
            without_blocking()
                .write(true)
                .create(true)
                .truncate(true)
                .open(path)
        };
        return fill(
            &mut when_read(path, patience, open)?,
            path,
            bytes,
            manner,
            patience,
        );
    }
    // Hidden and with another ending, as editors name theirs, so that watchers pass over it.
    let mut builder = tempfile::Builder::new();
    let mut draft = builder
        .suffix("~")
        .make_in(path.parent().unwrap_or(path), |draft| {
            fs::File::create_new(draft)
        })?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file_mut(), path, bytes, manner, patience)?;
    Ok(draft.into_temp_path().persist(path)?)
}

fn fill(
    file: &mut fs::File,
    path: &Path,
    mut bytes: &[u8],
    manner: Manner,
    patience: &Patience,
) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[when_read(path, patience, || file.write(bytes))?..];
    }
    if let Some(time) = manner.time {
        file.set_modified(time.time(SystemTime::now()))?;
    }
    manner
        .executable
        .map_or(Ok(()), |is_executable| set_executable(file, is_executable))
}

/// For whoever may read it.
#[cfg(unix)]
fn set_executable(file: &fs::File, is_executable: bool) -> io::Result<()> {
    let mode = file.metadata()?.permissions().mode() & !0o111;
    file.set_permissions(fs::Permissions::from_mode(if is_executable {
        mode | (mode & 0o444) >> 2
    } else {
        mode
    }))
}

/// There, a file's ending decides.
#[cfg(windows)]
fn set_executable(_: &fs::File, _: bool) -> io::Result<()> {
    Ok(())
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path)
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o100 != 0);
    #[cfg(windows)]
    return which::which(path).is_ok_and(|found| found == path);
}

fn mode(path: &Path) -> Option<String> {
    #[cfg(unix)]
    return Some(format!(
        "{:o}",
        fs::metadata(path).ok()?.permissions().mode() & 0o777
    ));
    #[cfg(windows)]
    return Some(path).and(None);
}

impl Perform for TreeAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: ShortOr<TreeOptions>,
        terms: Terms<'_>,
    ) -> Result<Tree, Fault> {
        let TreeOptions { path, ignore } = request.full();
        let dir = drivers.host.path(&*path);
        // Two folders that are both missing must not pass for equal.
        if !dir.is_dir() {
            return Err(Fault::unreachable(format!(
                "there is no folder {}",
                dir.display()
            )));
        }
        Ok(Snapshot::within(
            terms.limit,
            &drivers.host.disk,
            &dir,
            &Roots::Except(ignore),
        )
        .await?
        .into_tree())
    }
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
        let (wants_executable, wants_mode) = (terms.read.names(EXECUTABLE), terms.read.names(MODE));
        let work = move |patience: &Patience| {
            let found = look(&path, wants_contents, patience)
                .map_err(|error| Fault::io("read", &path, error))?;
            Ok(Found {
                executable: (wants_executable && found.exists).then(|| is_executable(&path)),
                mode: wants_mode.then(|| mode(&path)).flatten(),
                ..found
            })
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
        ..Found::default()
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
