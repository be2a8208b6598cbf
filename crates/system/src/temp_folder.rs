//! Temporary folders. They can hold secrets, so each is removed however the run ends, or is named.

use crate::journal::Fault;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// Every folder that is neither removed nor kept.
static PRESENT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn present() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PRESENT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct TempFolder(PathBuf);

impl TempFolder {
    /// A new folder in the system's temporary one, which only this user can enter.
    pub fn create(prefix: &str) -> Result<Self, Fault> {
        let temp = std::env::temp_dir();
        let create = || {
            // Programs report their working directory with links resolved, and suites compare the two.
            let temp = match cfg!(windows) {
                true => std::path::absolute(&temp)?,
                false => temp.canonicalize()?,
            };
            if temp.to_str().is_none() {
                let cause = "its name is not UTF-8; set TMPDIR to another folder";
                return Err(io::Error::other(cause));
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            Ok(builder.prefix(prefix).tempdir_in(temp)?.keep())
        };
        let mut present = present();
        let path = create().map_err(|error| Fault::io("make a work folder in", &temp, error))?;
        present.insert(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn keep(self) {
        present().remove(&self.0);
    }

    pub fn remove(&self) -> Result<(), Fault> {
        remove_tree(&self.0).map_err(|error| Fault::io("remove", &self.0, error))?;
        present().remove(&self.0);
        Ok(())
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if present().contains(&self.0) {
            // What stays is named by `remove_all`.
            let _ = self.remove();
        }
    }
}

fn remove_each(folders: &mut BTreeSet<PathBuf>) -> Vec<String> {
    let stays = |path: PathBuf| {
        let fault = Fault::io("remove", &path, remove_tree(&path).err()?);
        Some(format!("warning: {fault}"))
    };
    Vec::from_iter(std::mem::take(folders).into_iter().filter_map(stays))
}

/// The last thing that Proofmark does. Gives a line for each folder that stays.
pub fn remove_all() -> Vec<String> {
    remove_each(&mut present())
}

/// The same, while other threads are still at work. The caller must end the process: from now on,
/// a thread that makes or drops a folder, or calls [`stop_if_abandoned`], waits for ever.
pub fn abandon() -> Vec<String> {
    let mut present = present();
    let staying = remove_each(&mut present);
    std::mem::forget(present);
    staying
}

/// For work that adds to a temporary folder, and so must not meet its removal.
pub fn unless_abandoned<T>(work: impl FnOnce() -> T) -> T {
    let _present = present();
    work()
}

pub fn stop_if_abandoned() {
    unless_abandoned(|| ());
}

pub fn remove_tree(root: &Path) -> io::Result<()> {
    let remove = || match fs::remove_dir_all(root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    };
    remove().or_else(|_| {
        unlock(root);
        remove()
    })
}

/// Lets us into each folder of a tree that was made read-only, as Go's module cache is. Files are
/// left as they are, since one may be a hard link to something of the user's.
pub fn unlock(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if let Some(metadata) = path.symlink_metadata().ok().filter(fs::Metadata::is_dir) {
            // A failure shows in whatever the caller does next.
            let _ = fs::set_permissions(&path, open_to_owner(metadata.permissions()));
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            pending.extend(entries.map(|entry| entry.path()));
        }
    }
}

#[cfg(unix)]
pub fn open_to_owner(permissions: fs::Permissions) -> fs::Permissions {
    use std::os::unix::fs::PermissionsExt;
    fs::Permissions::from_mode(permissions.mode() | 0o700)
}

/// On Windows, a folder's read-only flag locks nothing.
#[cfg(windows)]
pub fn open_to_owner(permissions: fs::Permissions) -> fs::Permissions {
    permissions
}
