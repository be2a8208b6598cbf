//! Follows a path as the kernel is about to, through `..` and symbolic links.

use super::caller::Caller;
use crate::suite::real_paths::as_spelt;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

/// The kernel gives up after as many.
const MAX_LINKS: usize = 40;
const MAX_NAME: usize = 255;
const MAX_KNOWN: usize = 10_000;
/// Only what lies here is remembered. Elsewhere, a link may well appear while a process waits for it.
const INSTALLED: [&str; 3] = ["/usr", "/etc", "/opt"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A link that was not to be followed, a device or the like.
    Other,
    /// Its folder exists, so it can be made.
    Absent,
    /// A folder on the way is absent too.
    Unreachable,
}

#[derive(Debug)]
pub struct Target {
    /// Absolute, and free of links and dots.
    pub path: PathBuf,
    pub kind: Kind,
}

impl Target {
    pub fn exists(&self) -> bool {
        !matches!(self.kind, Kind::Absent | Kind::Unreachable)
    }
}

/// Tells quickly that a path has nothing to do with a folder. Most calls name a file of the system,
/// and a compiler names the same few again and again.
pub struct Outside {
    folder: PathBuf,
    /// Paths with no link in them.
    known: HashSet<OsString>,
}

impl Outside {
    pub fn of(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            known: HashSet::new(),
        }
    }

    pub fn forget(&mut self) {
        self.known = HashSet::new();
    }

    /// Whether an absolute path is sure to lead outside the folder, with no link on the way.
    pub fn holds(&mut self, path: &Path) -> bool {
        if self.known.contains(path.as_os_str()) {
            return true;
        }
        if as_spelt(path).starts_with(&self.folder) {
            return false;
        }
        let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
        let how = how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
        if !matches!(openat2(AT_FDCWD, path, how), Ok(_) | Err(Errno::ENOENT)) {
            return false;
        }
        if self.known.len() == MAX_KNOWN {
            self.forget();
        }
        if INSTALLED.iter().any(|top| path.starts_with(top)) {
            self.known.insert(path.into());
        }
        true
    }
}

/// Where `path` leads from `start`, a folder's real path. `follow` is for a link at its end, and each
/// link that is followed is added to `links`. None if the caller's own lookup will be refused.
pub fn resolve(
    caller: Caller,
    start: PathBuf,
    path: &Path,
    follow: bool,
    links: &mut Vec<PathBuf>,
) -> io::Result<Option<Target>> {
    let (mut here, mut kind, mut rest) = (start, Kind::Folder, path.to_owned());
    'path: for _ in 0..=MAX_LINKS {
        let mut parts = rest.components();
        while let Some(part) = parts.next() {
            match part {
                Component::Normal(name) if name.len() > MAX_NAME => return Ok(None),
                Component::ParentDir if kind != Kind::Folder => {
                    let is_missing = matches!(kind, Kind::Absent | Kind::Unreachable);
                    let kind = Kind::Unreachable;
                    return Ok(is_missing.then_some(Target { path: here, kind }));
                }
                Component::ParentDir => drop(here.pop()),
                Component::CurDir | Component::Prefix(_) => {}
                Component::RootDir | Component::Normal(_) => here.push(part),
            }
            if !matches!(part, Component::Normal(_)) {
                continue;
            }
            if kind != Kind::Folder {
                kind = Kind::Unreachable;
                continue;
            }
            // For us, these would lead to the keeper.
            if matches!(here.to_str(), Some("/proc/self" | "/proc/thread-self")) {
                here.set_file_name(caller.0.to_string());
            }
            kind = match here.symlink_metadata() {
                Ok(facts) if facts.is_dir() => Kind::Folder,
                Ok(facts) if facts.is_file() => Kind::File,
                Ok(facts) if facts.is_symlink() && (follow || parts.clone().next().is_some()) => {
                    // One that has just been replaced is looked at again.
                    let leads_to = here.read_link().unwrap_or(part.as_os_str().into());
                    links.push(here.clone());
                    here.pop();
                    rest = leads_to.join(parts.as_path());
                    continue 'path;
                }
                Ok(_) => Kind::Other,
                Err(error) => match error.kind() {
                    ErrorKind::NotFound => Kind::Absent,
                    ErrorKind::NotADirectory => Kind::Unreachable,
                    ErrorKind::PermissionDenied => return Ok(None),
                    // Below `/proc`, of a process that has just ended.
                    _ if error.raw_os_error() == Some(Errno::ESRCH as i32) => return Ok(None),
                    _ => return Err(error),
                },
            };
        }
        return Ok(Some(Target { path: here, kind }));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::os::unix::fs::symlink;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(27), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_path_leads_where_the_kernel_says(path in r"((in|out|sub|down|up|loop|gone|\.\.|\.)/){0,4}(in|sub|file|link|down|up|gone)") {
            let temp = tempfile::tempdir().unwrap();
            let top = temp.path().canonicalize().unwrap();
            let folder = top.join("in");
            std::fs::create_dir_all(folder.join("sub")).unwrap();
            std::fs::create_dir(top.join("out")).unwrap();
            std::fs::write(folder.join("file"), "").unwrap();
            symlink(folder.join("sub"), top.join("down")).unwrap();
            for (link, to) in [("in/sub/up", "../../out"), ("out/link", "../in/file"), ("in/loop", "loop")] {
                symlink(to, top.join(link)).unwrap();
            }
            let target = resolve(Caller(0), top.clone(), Path::new(&path), true, &mut Vec::new());
            let found = target.unwrap().filter(Target::exists).map(|target| target.path);
            prop_assert_eq!(&found, &top.join(&path).canonicalize().ok());
            if found.is_some_and(|found| found.starts_with(&folder)) {
                prop_assert!(!Outside::of(&folder).holds(&top.join(&path)));
            }
        }
    }
}
