//! Reads the repository of a folder that is to be copied. Nothing here writes to it.

use super::run::{NoAnswer, command, output, path};
use std::path::{Path, PathBuf};

/// The mode of a link, and of a submodule, in git's index.
const LINK: &[u8] = b"120000";
const SUBMODULE: &[u8] = b"160000";

/// What a hook or a script may have set, which would point git at another repository.
const LOCATING: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// Git in the repository that `folder` is in, whatever the environment names.
pub fn git_in(folder: &Path, args: &[&str]) -> duct::Expression {
    let git = command(folder, &[&["-c", "core.fsmonitor=false"], args].concat());
    let git = git.env("GIT_NO_LAZY_FETCH", "1");
    LOCATING.iter().fold(git, |git, name| git.env_remove(name))
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}

/// A row of git's index.
pub struct Tracked<'a> {
    mode: &'a [u8],
    pub object: &'a [u8],
    pub path: PathBuf,
}

impl<'a> Tracked<'a> {
    /// Reads what [`Repository::staged`] gives: `100644 <hash> 0<tab><path>`, each ended by NUL.
    pub fn all(staged: &'a [u8]) -> impl Iterator<Item = Self> {
        staged.split(|&byte| byte == 0).filter_map(|row| {
            let (facts, name) = row.split_at(memchr::memchr(b'\t', row)?);
            let mut facts = facts.split(|&byte| byte == b' ');
            Some(Self {
                mode: facts.next()?,
                object: facts.next()?,
                path: path(name.get(1..)?),
            })
        })
    }

    pub fn is_link(&self) -> bool {
        self.mode == LINK
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }
}

pub const STAGED: [&str; 3] = ["ls-files", "--stage", "-z"];

/// All paths are real ones.
pub struct Repository {
    /// The folder that is copied, and the top of the checkout that it is in.
    pub folder: PathBuf,
    pub top: PathBuf,
    /// Git's folder for this checkout, and the one that all worktrees share.
    pub own: PathBuf,
    pub shared: PathBuf,
    /// Each folder with its objects: its own, and those that it borrows from.
    pub objects: Vec<PathBuf>,
    /// From `top` to `folder`, as git spells it.
    pub prefix: String,
    pub hash: String,
}

impl Repository {
    /// None if git finds none here, or would not work in it for the user either.
    pub fn of(folder: &Path) -> Option<Self> {
        (folder.ancestors()).find(|above| above.join(".git").exists())?;
        let asked = [
            "rev-parse",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
            "--show-prefix",
            "--show-object-format",
        ];
        let said = output(git_in(folder, &asked)).ok()?;
        let [top, own, shared, prefix, hash] = Vec::from_iter(lines(&said))[..] else {
            return None;
        };
        let real = |bytes| folder.join(path(bytes)).canonicalize().ok();
        let shared = real(shared)?;
        Some(Self {
            folder: folder.to_owned(),
            top: real(top)?,
            own: real(own)?,
            objects: with_alternates(shared.join("objects").canonicalize().ok()?),
            shared,
            prefix: String::from_utf8_lossy(prefix).into_owned(),
            hash: String::from_utf8_lossy(hash).into_owned(),
        })
    }

    /// The one whose top is this real path.
    pub fn at(folder: &Path) -> Option<Self> {
        folder.join(".git").symlink_metadata().ok()?;
        Self::of(folder).filter(|repository| repository.top == folder)
    }

    /// Every folder that it is stored in.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.top, &self.own, &self.shared]
            .into_iter()
            .chain(&self.objects)
    }

    /// The rows of the index for what is below the folder, with paths from there.
    pub fn staged(&self) -> Result<Vec<u8>, NoAnswer> {
        self.ask(&STAGED)
    }

    pub fn ask(&self, args: &[&str]) -> Result<Vec<u8>, NoAnswer> {
        output(git_in(&self.folder, args))
    }
}

fn with_alternates(objects: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut read) = (vec![objects], 0);
    while let Some(folder) = found.get(read).cloned() {
        let named = std::fs::read(folder.join("info/alternates")).unwrap_or_default();
        for alternate in lines(&named).flat_map(|line| folder.join(path(line)).canonicalize()) {
            if !found.contains(&alternate) {
                found.push(alternate);
            }
        }
        read += 1;
    }
    found
}
