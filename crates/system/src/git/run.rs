//! Runs git itself, with the user's settings and credentials.

use crate::journal::json::spell;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum NoAnswer {
    #[error("git finds no commit here")]
    NoRepository,
    #[error("git cannot be run ({0})")]
    Unavailable(#[from] io::Error),
    /// In git's own words, which often hold the fix.
    #[error("git refuses: {0}")]
    Refused(String),
}

pub fn command(dir: &Path, args: &[&str]) -> duct::Expression {
    // A split index would be written into the repository, even for a copy of the index.
    let settings = [
        "-c",
        "core.quotePath=false",
        "-c",
        "core.splitIndex=false",
        "-c",
        "core.ignoreStat=false",
    ];
    duct::cmd("git", [&settings, args].concat())
        .dir(dir)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("LC_ALL", "C")
}

pub fn output(command: duct::Expression) -> Result<Vec<u8>, NoAnswer> {
    let output = command
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        .run()?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        // A ref that a crash has emptied may have been a failed run's.
        true if said.contains("ignoring broken ref refs/proofmark/") => {
            Err(NoAnswer::Refused(said.trim().to_owned()))
        }
        true => Ok(output.stdout),
        false if said.contains("not a git repository (or any") => Err(NoAnswer::NoRepository),
        false => Err(NoAnswer::Refused(
            said.trim().trim_start_matches("fatal: ").to_owned(),
        )),
    }
}

pub fn text(command: duct::Expression) -> Result<String, NoAnswer> {
    Ok(spell(path(&output(command)?).as_os_str())
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}

pub fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(windows)]
    return OsStr::new(&*String::from_utf8_lossy(bytes)).into();
}

/// The output of a git command in the current directory.
pub fn ask(args: &[&str]) -> Result<String, NoAnswer> {
    text(command(Path::new("."), args))
}

/// The same, for a command that reads `input`.
pub fn tell(args: &[&str], input: impl Into<Vec<u8>>) -> Result<String, NoAnswer> {
    text(command(Path::new("."), args).stdin_bytes(input))
}
