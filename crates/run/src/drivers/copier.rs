//! Copies one file, folder or link. `copy` and `mirror` only decide which, and what must go first.

use super::disk::CancelFlag;
use crate::suite::actions::files::Times;
use crate::temp_folder::open_to_owner;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::SystemTime;

/// How much is copied before the next check for a cancel.
const CHUNK: u64 = 8 << 20;

pub struct Copier<'a> {
    pub times: Times,
    pub cancel: &'a CancelFlag,
}

impl Copier<'_> {
    /// `source` describes `from`. A folder is made empty, or left as it is if it exists.
    pub fn copy(&self, from: &Path, source: &Metadata, to: &Path) -> io::Result<()> {
        if source.is_symlink() {
            link(&fs::read_link(from)?, to, from.is_dir())
        } else if source.is_file() {
            self.file(from, to)
        } else if to.is_dir() {
            Ok(())
        } else {
            fs::create_dir(to)?;
            // A read-only folder could not be filled, nor built in.
            fs::set_permissions(to, open_to_owner(source.permissions()))
        }
    }

    fn file(&self, from: &Path, to: &Path) -> io::Result<()> {
        if fs::metadata(to).is_ok_and(|there| !there.is_file()) {
            let cause = format!("{} exists, and is not a regular file", to.display());
            return Err(io::Error::other(cause));
        }
        let source = File::open(from)?;
        let mut copy = File::create(to).or_else(|error| match error.kind() {
            // The copy of a read-only file is read-only too, and the next copy must replace it.
            ErrorKind::PermissionDenied if fs::remove_file(to).is_ok() => File::create(to),
            _ => Err(error),
        })?;
        let metadata = source.metadata()?;
        copy.set_permissions(metadata.permissions())?;
        while io::copy(&mut (&source).take(CHUNK), &mut copy)? > 0 {
            self.cancel.check()?;
        }
        copy.set_modified(match self.times {
            Times::Keep => metadata.modified()?,
            Times::Now => SystemTime::now(),
        })
    }
}

/// Windows must be told whether a link leads to a folder.
pub fn link(text: &Path, to: &Path, is_folder: bool) -> io::Result<()> {
    #[cfg(unix)]
    let (to_folder, to_file) = (std::os::unix::fs::symlink, std::os::unix::fs::symlink);
    #[cfg(windows)]
    use std::os::windows::fs::{symlink_dir as to_folder, symlink_file as to_file};
    match is_folder {
        true => to_folder(text, to),
        false => to_file(text, to),
    }
}
