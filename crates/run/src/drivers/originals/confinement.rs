//! Starts a command so that the kernel refuses its writes to some paths.

use super::landlock::Ruleset;
use super::mounts::Mounts;
use crate::journal::replies::file::Guard;
use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

#[derive(Clone)]
pub enum Confinement {
    Mounts(Arc<Mounts>),
    Landlock(Arc<Ruleset>),
}

impl Confinement {
    /// Whatever is below an `open` folder stays writable. None if the guard confines nothing.
    pub(super) fn new(
        guard: Guard,
        closed: &BTreeSet<PathBuf>,
        open: &BTreeSet<PathBuf>,
    ) -> io::Result<Option<Self>> {
        let is_inside = |path: &Path| path.ancestors().skip(1).any(|above| closed.contains(above));
        let outermost = Vec::from_iter(closed.iter().filter(|path| !is_inside(path)));
        let holds_none = |folder: &Path| !closed.iter().any(|path| path.starts_with(folder));
        let open = Vec::from_iter(open.iter().filter(|folder| holds_none(folder)));
        Ok(match guard {
            Guard::Mounts => {
                let open = open.into_iter().filter(|folder| is_inside(folder));
                Some(Self::Mounts(Mounts::new(outermost, open)?.into()))
            }
            Guard::Landlock => Some(Self::Landlock(Ruleset::new(&outermost, &open)?.into())),
            Guard::Comparison => None,
        })
    }

    /// Kernels, containers and security modules each refuse at another point, so it is tried.
    pub(super) fn works(guard: Guard) -> bool {
        let (own, root) = (Path::new("/proc/self/exe"), Path::new("/"));
        let attempt = || {
            let closed = [std::env::temp_dir().canonicalize()?].into();
            let mut command = Command::new(own);
            if let Some(confinement) = Self::new(guard, &closed, &BTreeSet::new())? {
                confinement.apply(&mut command, root);
            }
            command.arg("--version").stdout(Stdio::null()).status()
        };
        attempt().is_ok_and(|status| status.success())
    }

    /// `folder` is where the command starts.
    pub fn apply(&self, command: &mut Command, folder: &Path) {
        let confinement = self.clone();
        let folder = std::ffi::CString::new(folder.as_os_str().as_encoded_bytes());
        // SAFETY: both ways make system calls alone, and allocate nothing.
        unsafe {
            command.pre_exec(move || match &confinement {
                Self::Mounts(mounts) => mounts.enter(folder.as_deref().unwrap_or_default()),
                Self::Landlock(ruleset) => ruleset.enter(),
            });
        }
    }
}
