//! What git says of the checkout that a run happens in.

use super::run::{NoAnswer, ask, command, output, path, text};
use crate::journal::Commit;
use crate::journal::json::spell;
use crate::own_output::OutputFiles;
use std::fs;
use std::path::Path;

/// Marks a folder as Proofmark's output, which does not make a git tree dirty.
pub const RUN_MARKER: (&str, &str) = (".gitignore", "*\n");

/// The page that `report` writes by default, which does not either.
pub const DEFAULT_PAGE: &str = "proofmark-report.html";

pub struct Checkout {
    pub commit: Commit,
    pub tree: String,
    /// The first path that makes it dirty. Untracked files do, since a build may use them.
    pub changed: Option<String>,
}

/// The checkout of the current directory.
pub fn checkout() -> Result<Checkout, NoAnswer> {
    let (sha, changed) = status(["--untracked-files=normal", "--ignore-submodules=none"])?;
    Ok(Checkout {
        tree: ask(&["rev-parse", "--verify", &format!("{sha}^{{tree}}")])?,
        commit: Commit {
            sha,
            dirty: changed.is_some(),
        },
        changed,
    })
}

/// Why a checkout that was clean cannot be taken for its commit any more.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Drift {
    #[error("{0} changed during the run")]
    Changed(String),
    #[error("the checkout could not be read again: {0}")]
    Unknown(String),
}

/// Only tracked files count here, since a lane's own builds may leave new ones.
pub fn drift_from(commit: &Commit) -> Option<Drift> {
    let tracked_only = ["--untracked-files=no", "--ignore-submodules=untracked"];
    match (!commit.dirty).then(|| status(tracked_only))? {
        Ok((sha, _)) if sha != commit.sha => Some(Drift::Changed("HEAD".to_owned())),
        Ok((_, changed)) => changed.map(Drift::Changed),
        Err(cause) => Some(Drift::Unknown(cause.to_string())),
    }
}

/// The hash of HEAD, and the first path that differs from it.
fn status(scope: [&str; 2]) -> Result<(String, Option<String>), NoAnswer> {
    let status = ask(&[&["status", "--porcelain=v2", "--branch"], &scope[..]].concat())?;
    let sha = (status.lines()).find_map(|line| line.strip_prefix("# branch.oid "));
    let sha = (sha.filter(|sha| *sha != "(initial)")).ok_or(NoAnswer::NoRepository)?;
    // Untracked files come last.
    let first = (status.lines()).find_map(|line| Some((line, changed_path(line)?)));
    let first = match first {
        Some((line, path)) if line.starts_with('?') => untracked_but_for_our_output(path)?,
        other => other.map(|(_, path)| path.to_owned()),
    };
    let changed = match first {
        Some(path) => Some(path),
        None => hidden_change(Path::new("."))?,
    };
    Ok((sha.to_owned(), changed))
}

/// The first untracked path, given the `first` that git names. The shell makes the file of
/// `proofmark run > run.log` before we start, and its failure must count for the commit all the same.
fn untracked_but_for_our_output(first: &str) -> Result<Option<String>, NoAnswer> {
    let own = OutputFiles::find();
    if own.is_empty() {
        return Ok(Some(first.to_owned()));
    }
    let args = ["ls-files", "-oz", "--exclude-standard", "--", ":/"];
    let listing = output(command(Path::new("."), &args))?;
    let names = (listing.split(|&byte| byte == 0)).filter(|name| !name.is_empty());
    let (ours, others): (Vec<_>, Vec<_>) = names.map(path).partition(|file| own.contains(file));
    let other = others.iter().find(|file| !file.ends_with(DEFAULT_PAGE));
    Ok(match ours.is_empty() {
        true => Some(first.to_owned()),
        false => other.map(|file| spell(file.as_os_str()).to_string()),
    })
}

/// The path in a line of `git status --porcelain=v2`, unless it is a header or our own page.
fn changed_path(line: &str) -> Option<&str> {
    let fields = match line.chars().next()? {
        '#' => return None,
        '?' if line[1..].trim_start().rsplit('/').next() == Some(DEFAULT_PAGE) => return None,
        '1' => 9,
        '2' => 10,
        'u' => 11,
        _ => 2,
    };
    line.splitn(fields, ' ').last()?.split('\t').next()
}

/// A changed file that git was told not to look at, by `assume-unchanged` or `skip-worktree`.
fn hidden_change(dir: &Path) -> Result<Option<String>, NoAnswer> {
    let args = ["ls-files", "-v", "--stage", "-z", "--", ":/"];
    let listing = output(command(dir, &args))?;
    let mut hidden = Vec::new();
    // A row is `H 100644 <hash> 0<tab><path>`. The first letter is small if the file is assumed
    // unchanged, and an S if it is skipped.
    for row in listing.split_inclusive(|&byte| byte == 0) {
        let mut parts = row.splitn(2, |&byte| byte == b'\t');
        let (Some([tag, _, mode @ ..]), Some(ended @ [name @ .., _])) =
            (parts.next(), parts.next())
        else {
            continue;
        };
        let file = || dir.join(path(name));
        // A sparse checkout leaves its skipped files out, which is no change.
        if *tag == b'h' || tag.eq_ignore_ascii_case(&b's') && fs::symlink_metadata(file()).is_ok() {
            hidden.extend_from_slice(ended);
        }
        if mode.starts_with(b"160000")
            && file().join(".git").exists()
            && let Some(inner) = hidden_change(&file())?
        {
            return Ok(Some(format!("{}/{inner}", spell(path(name).as_os_str()))));
        }
    }
    match hidden.is_empty() {
        true => Ok(None),
        false => changed_when_unmarked(dir, &hidden),
    }
}

/// Asks again with a copy of the index that lacks the marks on `files`.
fn changed_when_unmarked(dir: &Path, files: &[u8]) -> Result<Option<String>, NoAnswer> {
    let index = output(command(dir, &["rev-parse", "--git-path", "index"]))?;
    let (index, folder) = (dir.join(path(index.trim_ascii_end())), tempfile::tempdir()?);
    let copy = std::path::absolute(folder.path().join("index"))?;
    fs::copy(&index, &copy)?;
    // Git reads a file again if it is as new as the index.
    let time = fs::metadata(&index)?.modified()?;
    (fs::File::options().write(true).open(&copy)?).set_modified(time)?;
    let with_copy = |args: &[&str]| command(dir, args).env("GIT_INDEX_FILE", &copy);
    for unmark in ["--no-assume-unchanged", "--no-skip-worktree"] {
        output(with_copy(&["update-index", unmark, "-z", "--stdin"]).stdin_bytes(files))?;
    }
    let args = ["status", "--porcelain=v2", "--untracked-files=no"];
    let status = text(with_copy(&args))?;
    Ok(status.lines().find_map(changed_path).map(str::to_owned))
}
