//! Follows a path as the kernel is about to, through `..` and symbolic links.

use super::caller::Caller;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

/// The kernel gives up after as many.
const MAX_LINKS: usize = 40;
const MAX_NAME: usize = 255;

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

/// Whether an absolute path is sure to lead neither into `folder` nor through it. Most calls name a
/// file of the system, and this settles those with one call of ours.
pub fn stays_outside(folder: &Path, path: &Path, follow: bool) -> bool {
    let mut spelt = PathBuf::new();
    // Only `..` can lead in or out on the way, and taking a path apart is slow.
    if memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b"/..").is_some() {
        for part in path.components() {
            match part {
                Component::ParentDir => drop(spelt.pop()),
                _ => spelt.push(part),
            }
        }
    }
    if path.starts_with(folder) || spelt.starts_with(folder) {
        return false;
    }
    let mut flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
    flags.set(OFlag::O_NOFOLLOW, !follow);
    let how = OpenHow::new().flags(flags);
    let opened = openat2(
        AT_FDCWD,
        path,
        how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS),
    );
    matches!(opened, Ok(_) | Err(Errno::ENOENT))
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
                prop_assert!(!stays_outside(&folder, &top.join(&path), true));
            }
        }
    }
}
