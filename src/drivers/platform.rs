//! Where a run happens: the machine, the commit and the CI job.

use crate::journal::{CiRun, Commit, Platform};

/// Marks a folder as Proofmark's output, which does not make a git tree dirty.
pub const RUN_MARKER: (&str, &str) = (".gitignore", "*\n");

/// The page that `report` writes by default, which does not either.
pub const DEFAULT_PAGE: &str = "proofmark-report.html";

pub fn platform() -> Platform {
    let info = os_info::get();
    #[cfg(windows)]
    let os = if super::process::is_wine() {
        "wine"
    } else {
        "windows"
    };
    #[cfg(not(windows))]
    let os = std::env::consts::OS;
    Platform {
        os: os.to_owned(),
        version: format!("{} {}", info.os_type(), info.version()),
        arch: std::env::consts::ARCH.to_owned(),
    }
}

/// The output of a git command in the current directory, or none if it fails.
pub fn git(args: &[&str]) -> Option<String> {
    duct::cmd("git", args)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .stdin_null()
        .stderr_null()
        .read()
        .ok()
}

/// The current directory's commit, and the first path that makes it dirty. Untracked files do,
/// since a build may use them.
pub fn commit() -> Option<(Commit, Option<String>)> {
    let flags = [
        "--porcelain=v2",
        "--branch",
        "--untracked-files=normal",
        "--ignore-submodules=none",
    ];
    let status = git(&[&["-c", "core.quotePath=false", "status"], &flags[..]].concat())?;
    let sha = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.oid "))?;
    let changed = status.lines().find_map(changed_path).map(str::to_owned);
    let commit = Commit {
        sha: sha.to_owned(),
        dirty: changed.is_some(),
    };
    (sha != "(initial)").then_some((commit, changed))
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

pub fn ci() -> Option<CiRun> {
    let var = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let github_url = || {
        let (server, repository) = (var("GITHUB_SERVER_URL")?, var("GITHUB_REPOSITORY")?);
        Some(format!(
            "{server}/{repository}/actions/runs/{}",
            var("GITHUB_RUN_ID")?
        ))
    };
    let (provider, id, url) = if var("GITHUB_ACTIONS").is_some() {
        ("github", var("GITHUB_RUN_ID"), github_url())
    } else if var("GITLAB_CI").is_some() {
        ("gitlab", var("CI_JOB_ID"), var("CI_JOB_URL"))
    } else {
        var("CI").map(|_| ("unknown", None, None))?
    };
    Some(CiRun {
        provider: provider.to_owned(),
        id,
        url,
    })
}
