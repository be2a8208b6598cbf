//! The commits that the user names.

use super::Error;
use crate::git::{self, NoAnswer};
use std::num::NonZeroUsize;

/// The commits that a revision or a range names, newest first. A hash needs neither git nor the repository.
pub fn commits(revision: &str) -> Result<Vec<String>, Error> {
    let is_hash =
        (7..=64).contains(&revision.len()) && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let listed = match revision.contains("..") {
        true => git::ask(&[
            "rev-list",
            "--date-order",
            "--end-of-options",
            revision,
            "--",
        ]),
        false => git::ask(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]),
    };
    match listed
        .ok()
        .or_else(|| is_hash.then(|| revision.to_lowercase()))
    {
        Some(listed) if listed.is_empty() => Err(Error::Usage(format!(
            "the range `{revision}` holds no commit"
        ))),
        Some(listed) if revision.contains("..") => whole(&listed, usize::MAX),
        Some(listed) => Ok(vec![listed]),
        None => {
            let unknown = |advice| format!("git does not know `{revision}` here; {advice}");
            Err(Error::Usage(match git::ask(&["rev-parse", "--git-dir"]) {
                Ok(_) => unknown("check its spelling, or fetch it"),
                Err(NoAnswer::NoRepository) => {
                    unknown("outside the repository, give the commit's hash, 7 digits or more")
                }
                Err(cause) => format!("cannot look up `{revision}`, since {cause}"),
            }))
        }
    }
}

/// The commit and those before it, along its branch.
pub fn last(revision: &str, count: NonZeroUsize) -> Result<Vec<String>, Error> {
    let limit = format!("--max-count={count}");
    let listed = git::ask(&[
        "rev-list",
        "--first-parent",
        &limit,
        "--end-of-options",
        revision,
        "--",
    ]);
    let listed = listed.map_err(|cause| {
        Error::Usage(format!(
            "cannot list the commits up to `{revision}`, since {cause}"
        ))
    })?;
    match listed.is_empty() {
        true => Err(Error::Usage(format!(
            "the range `{revision}` holds no commit"
        ))),
        false => whole(&listed, count.get()),
    }
}

/// A shallow clone ends a list early, and the commits that it lacks may be those that failed.
fn whole(listed: &str, wanted: usize) -> Result<Vec<String>, Error> {
    let commits = Vec::from_iter(listed.lines().map(str::to_owned));
    let file = git::ask(&["rev-parse", "--git-path", "shallow"]).unwrap_or_default();
    let ends = std::fs::read_to_string(file).unwrap_or_default();
    match ends
        .lines()
        .find(|end| commits.len() < wanted && listed.contains(end))
    {
        Some(end) => Err(Error::Usage(format!(
            "this clone is shallow, and lacks the commits before {end}; run `git fetch --unshallow` first"
        ))),
        None => Ok(commits),
    }
}
