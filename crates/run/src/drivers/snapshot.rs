//! The digests and times of files: for `tree`, and before and after a `build` or a `run`.

use super::disk::{CancelFlag, Disk};
use super::file_error as error;
use super::host::unix_ms;
use super::walk::{WalkEntry, WalkError, walk};
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::Changes;
use crate::journal::replies::file::Tree;
use crate::journal::{Fault, sha256_hex};
use crate::suite::actions::files::LinkHandling;
use crate::suite::values::Ignored;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use walkdir::{DirEntry, WalkDir};

/// Where a build's output is.
#[derive(Clone)]
pub enum Roots {
    /// These files and folders.
    Named(Vec<PathBuf>),
    /// Every folder of this name in the project, outside sources and hidden folders.
    EveryFolder(&'static str),
    /// All of the project, but for these.
    Except(Ignored),
}

#[derive(PartialEq)]
struct HashedFile {
    sha256: String,
    modified_ms: u64,
}

/// Every output file, by its path from the project folder.
#[derive(Default)]
pub struct Snapshot {
    files: BTreeMap<String, HashedFile>,
    absent: BTreeSet<PathBuf>,
}

impl Snapshot {
    fn take(project: &Path, roots: &Roots, cancel: &CancelFlag) -> Result<Self, Fault> {
        let is_ignored = |entry: &DirEntry| match roots {
            Roots::Except(ignored) => ignored.covers(project, entry),
            _ => false,
        };
        let roots = match roots {
            Roots::Except(_) => vec![project.to_owned()],
            Roots::Named(paths) => paths.iter().map(|path| project.join(path)).collect(),
            Roots::EveryFolder(name) => folders_named(project, name)?,
        };
        let mut snapshot = Self::default();
        for root in roots {
            if !root.try_exists().map_err(error::io("read", &root))? {
                snapshot.absent.insert(root);
                continue;
            }
            for entry in walk(&root, LinkHandling::Keep, cancel, is_ignored) {
                match entry {
                    // A watcher may remove a file while we walk.
                    Err(error) if error.path != root && is_gone(&error.cause) => {}
                    Ok(entry) if entry.metadata.is_dir() => {}
                    entry => snapshot.add(project, &entry?, cancel)?,
                }
            }
        }
        Ok(snapshot)
    }

    fn add(&mut self, project: &Path, entry: &WalkEntry, cancel: &CancelFlag) -> Result<(), Fault> {
        let (name, path) = (key(project, &entry.path), &entry.path);
        let file = match hash(entry, cancel) {
            Err(error) if is_gone(&error) => return Ok(()),
            file => file.map_err(error::io("read", path))?,
        };
        // Two roots may overlap, but two files must not get one name.
        if path.to_str().is_none() && project.join(&name).exists() {
            let cause = format!("its name is not UTF-8, and reads as that of {name}");
            return Err(Fault::io("read", path, cause));
        }
        self.files.insert(name, file);
        Ok(())
    }

    /// Off the lane's thread, and within `limit`.
    pub async fn within(
        limit: Duration,
        disk: &Disk,
        project: &Path,
        roots: &Roots,
    ) -> Result<Self, Fault> {
        let (project, roots) = (project.to_owned(), roots.clone());
        let taken = disk.work(move |cancel| Self::take(&project, &roots, cancel));
        let shown = humantime::format_duration(limit);
        let late = |_| Fault::timed_out(format!("the files were not read within {shown}"));
        tokio::time::timeout(limit, taken).await.map_err(late)?
    }

    pub fn into_tree(self) -> Tree {
        Tree {
            digest: self.digest(),
            modified_ms: self.written_since(&Self::default()).collect(),
            files: self.digests().collect(),
        }
    }

    /// What a command did. If it `succeeded`, an output that never existed is the suite's mistake.
    pub fn changes_since(&self, before: &Self, succeeded: bool) -> Result<Changes, Fault> {
        if succeeded && let Some(path) = self.absent.intersection(&before.absent).next() {
            let path = path.display();
            return Err(Fault::invalid(format!(
                "`outputs` names {path}, which exists neither before nor after a good build"
            )));
        }
        Ok(Changes {
            changed: self.changed_since(before),
            written: self.written_since(before).collect(),
            outputs: self.digests().collect(),
            digest: self.digest(),
            digest_before: before.digest(),
        })
    }

    fn digests(&self) -> impl Iterator<Item = (String, String)> {
        (self.files.iter()).map(|(path, file)| (path.clone(), file.sha256.clone()))
    }

    /// One digest of all names and contents. Times and empty folders are no part of it.
    fn digest(&self) -> String {
        let mut tree = Sha256::new();
        for (path, entry) in &self.files {
            tree.update(format!("{} {path}\0", entry.sha256));
        }
        hex::encode(tree.finalize())
    }

    /// The paths that were added, altered or removed, sorted.
    fn changed_since<'a>(&'a self, before: &'a Self) -> Vec<String> {
        let paths = BTreeSet::from_iter(self.files.keys().chain(before.files.keys()));
        let digest = |side: &'a Self, path: &str| side.files.get(path).map(|file| &file.sha256);
        let differs = |path: &&String| digest(self, path) != digest(before, path);
        paths.into_iter().filter(differs).cloned().collect()
    }

    /// The files that were written, even with the same bytes, and when (Unix milliseconds).
    fn written_since(&self, before: &Self) -> impl Iterator<Item = (String, MaybeRedacted<u64>)> {
        (self.files.iter())
            .filter(|(path, file)| before.files.get(*path) != Some(file))
            .map(|(path, file)| (path.clone(), MaybeRedacted::Plain(file.modified_ms)))
    }
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn folders_named(project: &Path, name: &str) -> Result<Vec<PathBuf>, Fault> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(project).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| WalkError::new(project, error))?;
        let own = entry.file_name().to_string_lossy();
        let wanted = own == name && entry.path().is_dir();
        if wanted {
            found.push(entry.path().to_owned());
        }
        let no_module = own.starts_with('.') || own == "src" || own == "node_modules";
        if entry.file_type().is_dir() && (wanted || no_module) {
            walk.skip_current_dir();
        }
    }
    Ok(found)
}

fn hash(WalkEntry { path, metadata }: &WalkEntry, cancel: &CancelFlag) -> io::Result<HashedFile> {
    let sha256 = if metadata.is_symlink() {
        let target = fs::read_link(path)?;
        sha256_hex([b"link to ", target.as_os_str().as_encoded_bytes()].concat())
    } else if metadata.is_file() {
        cancel.sha256(path)?
    } else {
        // Opening a pipe or a device could block for ever.
        sha256_hex("special file")
    };
    Ok(HashedFile {
        sha256,
        modified_ms: unix_ms(metadata.modified()?),
    })
}

/// The same on every OS, and distinct for names that are not Unicode.
pub(super) fn key(project: &Path, path: &Path) -> String {
    let spell = |part: Component<'_>| match (part.as_os_str(), part.as_os_str().to_str()) {
        _ if part == Component::RootDir => String::new(),
        (_, Some(name)) => name.to_owned(),
        (name, None) => name.as_encoded_bytes().escape_ascii().to_string(),
    };
    let parts = path.strip_prefix(project).unwrap_or(path).components();
    Vec::from_iter(parts.filter(|part| *part != Component::CurDir).map(spell)).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(project: &Path, roots: &Roots) -> Result<Snapshot, Fault> {
        Snapshot::take(project, roots, &CancelFlag::default())
    }

    fn write(root: &Path, path: &str, text: &str) {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[test]
    fn reports_added_altered_and_removed_files_but_not_rewritten_ones() {
        let dir = tempfile::tempdir().unwrap();
        let take = || take(dir.path(), &Roots::Named(vec!["./out".into()])).unwrap();
        for name in [
            "out/same",
            "out/rewritten",
            "out/a b/altered",
            "out/removed",
        ] {
            write(dir.path(), name, "1");
        }
        let before = take();
        write(dir.path(), "out/a b/altered", "2");
        write(dir.path(), "out/added", "1");
        fs::remove_file(dir.path().join("out/removed")).unwrap();
        let rewritten = fs::File::options()
            .write(true)
            .open(dir.path().join("out/rewritten"));
        rewritten
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        let after = take();
        assert_eq!(
            after.changed_since(&before),
            ["out/a b/altered", "out/added", "out/removed"]
        );
        let written: Vec<_> = after.written_since(&before).map(|file| file.0).collect();
        assert_eq!(written, ["out/a b/altered", "out/added", "out/rewritten"]);
        assert_ne!(after.digest(), before.digest());
        assert_eq!(after.digest(), take().digest());
    }

    #[test]
    fn a_rename_changes_the_tree_digest() {
        let dir = tempfile::tempdir().unwrap();
        let digest = || {
            take(dir.path(), &Roots::EveryFolder("build"))
                .unwrap()
                .digest()
        };
        write(dir.path(), "build/a", "1");
        let before = digest();
        fs::rename(dir.path().join("build/a"), dir.path().join("build/b")).unwrap();
        assert_ne!(digest(), before);
    }

    #[test]
    fn a_source_package_named_like_the_output_is_not_output() {
        let dir = tempfile::tempdir().unwrap();
        for name in [
            "build/x",
            "a/b/build/build/y",
            "a/src/build/Z.java",
            ".gradle/build/z",
            "c/build",
        ] {
            write(dir.path(), name, "");
        }
        let snapshot = take(dir.path(), &Roots::EveryFolder("build")).unwrap();
        let paths: Vec<_> = snapshot.digests().map(|file| file.0).collect();
        assert_eq!(paths, ["a/b/build/build/y", "build/x"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_linked_root_is_followed_and_links_below_it_are_not() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), "elsewhere/x", "1");
        std::os::unix::fs::symlink("elsewhere", dir.path().join("build")).unwrap();
        std::os::unix::fs::symlink("..", dir.path().join("elsewhere/loop")).unwrap();
        let snapshot = take(dir.path(), &Roots::EveryFolder("build")).unwrap();
        let paths: Vec<_> = snapshot.digests().map(|file| file.0).collect();
        assert_eq!(paths, ["build/loop", "build/x"]);
    }
}
