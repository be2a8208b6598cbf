//! The `write`, `file` and `tree` actions.

use super::disk::{CancelFlag, if_present, make_parent, without_blocking};
use super::host::unix_ms;
use super::snapshot::{Roots, Snapshot};
use super::walk::{WalkEntry, walk};
use super::{Drivers, Host, Perform, Terms, file_error as error};
use crate::journal::replies::file::{Found, Tree};
use crate::journal::replies::{Done, MaybeRedacted};
use crate::journal::{Fault, MAX_MESSAGE, sha256_hex, sha256_stream};
use crate::suite::actions::files::{
    CONTENTS, EXECUTABLE, FileAction, LinkHandling, MODE, TreeAction, TreeOptions, Write,
    WriteAction,
};
use crate::suite::user_files::draft_for;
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

impl Perform for WriteAction {
    async fn perform(drivers: &Drivers, request: Write, _: Terms<'_>) -> Result<Done, Fault> {
        let path = target(&drivers.host, &request.path, request.atomic)?;
        let bytes = request.bytes().map_err(Fault::invalid)?;
        let options = SaveOptions {
            atomic: request.atomic,
            executable: request.executable,
            time: request.time,
        };
        let work = move |cancel: &CancelFlag| save(&path, &bytes, options, cancel);
        drivers.host.disk.change(work).await
    }
}

/// An atomic save replaces a link, and any other writes through it.
pub(super) fn target(host: &Host, path: &str, is_atomic: bool) -> Result<PathBuf, Fault> {
    match is_atomic {
        true => host.replaceable(path),
        false => host.writable(path),
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct SaveOptions {
    pub atomic: bool,
    pub executable: Option<bool>,
    pub time: Option<Moment>,
}

pub(super) fn save(
    path: &Path,
    mut bytes: &[u8],
    options: SaveOptions,
    cancel: &CancelFlag,
) -> Result<(), Fault> {
    let mut save = || {
        make_parent(path)?;
        let mut in_place = without_blocking();
        in_place.write(true).create(true).truncate(true);
        let (mut file, draft) = match options.atomic {
            true => draft_for(path).map(|(file, draft)| (file, Some(draft)))?,
            false => (retry_on_pipe(path, cancel, || in_place.open(path))?, None),
        };
        while !bytes.is_empty() {
            bytes = &bytes[retry_on_pipe(path, cancel, || file.write(bytes))?..];
        }
        if let Some(time) = options.time {
            file.set_modified(time.time(SystemTime::now()))?;
        }
        if let Some(is_executable) = options.executable {
            set_executable(&file, is_executable)?;
        }
        drop(file);
        draft.map_or(Ok(()), |draft| Ok(draft.persist(path)?))
    };
    save().map_err(error::io("write", path))
}

/// Whoever may read the file may then run it.
#[cfg(unix)]
fn set_executable(file: &fs::File, is_executable: bool) -> io::Result<()> {
    let mode = file.metadata()?.permissions().mode() & !0o111;
    let execute = u32::from(is_executable) * ((mode & 0o444) >> 2);
    file.set_permissions(fs::Permissions::from_mode(mode | execute))
}

/// On Windows, a file's extension decides whether it can be run.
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
    return (fs::metadata(path).ok())
        .map(|file| format!("{:o}", file.permissions().mode() & 0o777));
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
        require_folder(&dir)?;
        let (disk, roots) = (&drivers.host.disk, Roots::Except(ignore));
        let snapshot = Snapshot::within(terms.limit, disk, &dir, &roots).await?;
        Ok(snapshot.into_tree())
    }
}

/// Two folders that are both missing must not pass for equal.
pub(super) fn require_folder(path: &Path) -> Result<(), Fault> {
    let missing = || Fault::unreachable(format!("there is no folder {}", path.display()));
    path.is_dir().then_some(()).ok_or_else(missing)
}

/// Tries again for as long as `path` is a named pipe that has no reader, or is full.
fn retry_on_pipe<T>(
    path: &Path,
    cancel: &CancelFlag,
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
        cancel.check()?;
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
        let work = move |cancel: &CancelFlag| {
            let found = look(&path, wants_contents, cancel).map_err(error::io("read", &path))?;
            Ok(Found {
                executable: (wants_executable && found.exists).then(|| is_executable(&path)),
                mode: wants_mode.then(|| mode(&path)).flatten(),
                ..found
            })
        };
        drivers.host.disk.work(work).await
    }
}

fn look(path: &Path, wants_contents: bool, cancel: &CancelFlag) -> io::Result<Found> {
    let Some(metadata) = if_present(fs::metadata(path))? else {
        return Ok(Found::default());
    };
    if metadata.is_file() {
        return describe(path, &metadata, cancel);
    }
    let contents = wants_contents.then(|| contents(path, cancel));
    Ok(Found {
        exists: true,
        contents_sha256: contents.transpose()?,
        ..Found::default()
    })
}

/// Only a file of text, of a size that a check can hold, has `text`.
fn describe(path: &Path, metadata: &fs::Metadata, cancel: &CancelFlag) -> io::Result<Found> {
    let (mut file, mut bytes) = (cancel.open(path)?, Vec::new());
    // The file may grow meanwhile, so its size is no limit on what is read.
    if metadata.len() <= MAX_MESSAGE as u64 {
        (file.by_ref().take(MAX_MESSAGE as u64 + 1)).read_to_end(&mut bytes)?;
    }
    let (sha256, text) = if metadata.len().max(bytes.len() as u64) > MAX_MESSAGE as u64 {
        (sha256_stream(bytes.chain(file))?, None)
    } else {
        // It is UTF-8, unless a byte order mark says that it is UTF-16.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = (!is_malformed).then(|| text.into_owned());
        (sha256_hex(&bytes), text)
    };
    Ok(Found {
        exists: true,
        size: Some(MaybeRedacted::Plain(metadata.len())),
        modified_ms: Some(MaybeRedacted::Plain(unix_ms(metadata.modified()?))),
        sha256: Some(sha256),
        text,
        ..Found::default()
    })
}

/// One digest of every name, file and link below a folder. Times and modes are no part of it.
fn contents(root: &Path, cancel: &CancelFlag) -> io::Result<String> {
    let mut digest = Sha256::new();
    for entry in walk(root, LinkHandling::Keep, cancel, |_| false) {
        let entry = entry.map_err(|error| error.cause)?;
        for part in entry.below(root) {
            digest.update([b"/", part.as_encoded_bytes()].concat());
        }
        let WalkEntry { path, metadata } = entry;
        let content = if metadata.is_dir() {
            "folder".to_owned()
        } else if metadata.is_symlink() {
            let target = fs::read_link(path)?.into_os_string();
            format!("link {}", sha256_hex(target.as_encoded_bytes()))
        } else if metadata.is_file() {
            cancel.sha256(&path)?
        } else {
            // Opening a pipe or a device could block for ever.
            "special".to_owned()
        };
        digest.update(format!("\0{content}\0"));
    }
    Ok(hex::encode(digest.finalize()))
}
