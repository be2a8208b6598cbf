//! A copy's own repository: the original's commits, refs and index, and nothing that names it.
//!
//! The original's settings stay behind, since they hold paths, remotes, hooks and credentials. The
//! objects are copied once for a lane, so a copy of the copy stays small.

use crate::drivers::disk::{CancelFlag, if_present, make_parent};
use crate::git::repository::{Repository, STAGED, Tracked, git_in};
use crate::git::run::{NoAnswer, output};
use crate::journal::sha256_hex;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// A copy of a file keeps its size and time, and nothing else that git's index remembers.
const SETTINGS: &str = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";
/// Of the original's settings, these say how the files were checked out.
const KEPT_SETTINGS: &str = r"^core\.(autocrlf|eol|filemode|symlinks)$";
const REFS: [&str; 5] = [
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/remotes",
    "refs/tags",
];

/// The repository of a copy, by the folder that holds its `.git`.
pub struct Twin<'a>(pub &'a Path);

impl Twin<'_> {
    /// `staged` is the original's index, `store` is where objects are kept, and `unlisted` is what
    /// `git status` is not to list.
    pub fn make(
        &self,
        original: &Repository,
        staged: &[u8],
        store: &Path,
        unlisted: &[PathBuf],
        cancel: &CancelFlag,
    ) -> Result<(), NoAnswer> {
        let hash = format!("--object-format={}", original.hash);
        self.ask(&["init", "--quiet", "--template=", &hash])?;
        let objects = store.join(&sha256_hex(original.shared.as_os_str().as_encoded_bytes())[..16]);
        for folder in &original.objects {
            copy_objects(folder, &objects, cancel)?;
        }
        let alternates = objects.as_os_str().as_encoded_bytes();
        self.add_to("objects/info/alternates", alternates)?;
        self.add_to("config", SETTINGS.as_bytes())?;
        // Git fails if none is set.
        let settings = original.ask(&["config", "--get-regexp", KEPT_SETTINGS]);
        for line in String::from_utf8_lossy(&settings.unwrap_or_default()).lines() {
            let (name, value) = line.split_once(' ').unwrap_or((line, "true"));
            self.ask(&["config", "--", name, value])?;
        }
        for name in ["shallow", "info/exclude"] {
            if let Ok(bytes) = fs::read(original.shared.join(name)) {
                self.add_to(name, &bytes)?;
            }
        }
        let unlisted = unlisted.iter().map(|path| {
            let parts = path.iter().map(|part| format!("/{}", part.display()));
            format!("\n{}\n", String::from_iter(parts))
        });
        self.add_to("info/exclude", String::from_iter(unlisted).as_bytes())?;
        fs::create_dir_all(self.0.join(".git/hooks"))?;
        self.copy_refs(original)?;
        self.tell(&["update-index", "-z", "--index-info"], staged)?;
        self.settle_index()
    }

    /// The branch gets a file of its own, since builds watch that to learn of a new commit.
    fn copy_refs(&self, original: &Repository) -> Result<(), NoAnswer> {
        let said = |args: &[&str]| {
            let said = original.ask(args).ok()?;
            Some(String::from_utf8_lossy(said.trim_ascii()).into_owned())
        };
        let branch = said(&["symbolic-ref", "--quiet", "HEAD"]);
        let ending = format!(" {}\n", branch.as_deref().unwrap_or_default());
        let refs = original.ask(&REFS)?;
        let others = refs.split_inclusive(|&byte| byte == b'\n');
        let others = others.filter(|row| !row.ends_with(ending.as_bytes()));
        self.add_to("packed-refs", &Vec::from_iter(others).concat())?;
        if let Some(branch) = &branch {
            self.ask(&["symbolic-ref", "HEAD", branch])?;
        }
        match said(&["rev-parse", "--quiet", "--verify", "HEAD^{commit}"]) {
            Some(commit) => self.point_at(&commit, &original.prefix, branch.is_none()),
            None => Ok(()),
        }
    }

    fn point_at(&self, commit: &str, prefix: &str, is_detached: bool) -> Result<(), NoAnswer> {
        let how = if is_detached { "--no-deref" } else { "--deref" };
        self.ask(&["update-ref", how, "HEAD", commit])?;
        // The copy of a subfolder has only that part of the commit's tree. Replacing the whole tree
        // by that part keeps the commit's id, and git reports no file as deleted.
        let (whole, part) = (format!("{commit}^{{tree}}"), format!("{commit}:{prefix}"));
        if !prefix.is_empty() && self.ask(&["cat-file", "-e", &part]).is_ok() {
            self.ask(&["replace", "--force", &whole, &part])?;
        }
        Ok(())
    }

    /// Makes git take the files that were left out of the copy as unchanged.
    fn settle_index(&self) -> Result<(), NoAnswer> {
        // Git cannot mark a file that is in conflict, and then it is a change.
        let missing = self.ask(&["ls-files", "--deleted", "-z"])?;
        let mark = ["update-index", "--assume-unchanged", "-z", "--stdin"];
        let _ = self.tell(&mark, &missing);
        self.ask(&["update-index", "-q", "--unmerged", "--refresh"])
            .map(drop)
    }

    /// Makes the tracked files those of a commit, in submodules too. Others stay. Gives every
    /// tracked link, from this folder, as git has written it. `prefix` is the part that was copied.
    pub fn check_out(&self, commit: &str, prefix: &str) -> Result<Vec<PathBuf>, NoAnswer> {
        let wanted = format!("{commit}^{{commit}}");
        let commit = self.ask(&["rev-parse", "--verify", "--end-of-options", &wanted])?;
        let commit = String::from_utf8_lossy(commit.trim_ascii()).into_owned();
        self.ask(&["read-tree", "--reset", "-u", &format!("{commit}:{prefix}")])?;
        self.point_at(&commit, prefix, true)?;
        let mut links = Vec::new();
        for tracked in Tracked::all(&self.ask(&STAGED)?) {
            let folder = self.0.join(&tracked.path);
            if tracked.is_link() {
                links.push(tracked.path);
            } else if tracked.is_submodule() && Twin(&folder).exists() {
                let commit = String::from_utf8_lossy(tracked.object);
                let inner = Twin(&folder).check_out(&commit, "")?;
                links.extend(inner.iter().map(|link| tracked.path.join(link)));
            }
        }
        Ok(links)
    }

    /// Both must be real folders: a link or a `.git` file could lead to another repository.
    pub fn exists(&self) -> bool {
        let is_folder = |path: &Path| fs::symlink_metadata(path).is_ok_and(|there| there.is_dir());
        is_folder(self.0) && is_folder(&self.0.join(".git"))
    }

    fn add_to(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.0.join(".git").join(name);
        make_parent(&path)?;
        let mut file = fs::File::options().append(true).create(true).open(path)?;
        io::Write::write_all(&mut file, bytes)
    }

    /// With none of the user's settings, and no hook that a subject has installed.
    fn git(&self, args: &[&str]) -> duct::Expression {
        let fixed = [
            "--no-replace-objects",
            "--git-dir=.git",
            "--work-tree=.",
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "submodule.recurse=false",
        ];
        git_in(self.0, &[&fixed, args].concat())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_DEFAULT_REF_FORMAT", "files")
    }

    fn ask(&self, args: &[&str]) -> Result<Vec<u8>, NoAnswer> {
        output(self.git(args))
    }

    fn tell(&self, args: &[&str], input: &[u8]) -> Result<(), NoAnswer> {
        output(self.git(args).stdin_bytes(input)).map(drop)
    }
}

/// Packs and loose objects. No hard links, since git sets the time of an object that it meets again.
fn copy_objects(from: &Path, to: &Path, cancel: &CancelFlag) -> io::Result<()> {
    fs::create_dir_all(to)?;
    let files = walkdir::WalkDir::new(from).min_depth(2).max_depth(2);
    // Packs come last: if git is tidying up, a loose object that is gone is in one of them.
    for file in (files.follow_links(true).sort_by_file_name().into_iter()).flatten() {
        cancel.check()?;
        let below = file.path().strip_prefix(from).unwrap_or(file.path());
        let folder = below.parent().unwrap_or(below);
        let is_pack = |ending: &std::ffi::OsStr| ending == "pack" || ending == "idx";
        let is_object = folder.as_os_str().len() == 2 || below.extension().is_some_and(is_pack);
        if is_object && !to.join(below).exists() {
            fs::create_dir_all(to.join(folder))?;
            if_present(fs::copy(file.path(), to.join(below)))?;
        }
    }
    Ok(())
}
