//! Does what a transcript says, and writes it down again with what really came of each command.

use super::masks::masked;
use crate::common::{PROOFMARK, Sandbox};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Ends a command whose exit status matters and whose output does not.
const QUIETLY: &str = " &>/dev/null";

enum Part<'a> {
    /// `== TITLE`
    Case,
    /// `-- NAME --`
    File(&'a str),
    /// `$ COMMAND`
    Command(&'a str),
}

fn part(line: &str) -> Option<Part<'_>> {
    let line = line.trim_end();
    let file = line
        .strip_prefix("-- ")
        .and_then(|rest| rest.strip_suffix(" --"));
    (file.map(Part::File))
        .or(line.strip_prefix("$ ").map(Part::Command))
        .or(line.starts_with("== ").then_some(Part::Case))
}

pub fn play(transcript: &str) -> String {
    let mut lines = transcript.split_inclusive('\n').peekable();
    let mut played = String::new();
    // The files above the first case, which every case starts with.
    let mut shared = Vec::new();
    let mut case: Option<Sandbox> = None;
    while let Some(head) = lines.next() {
        played += head;
        let Some(this) = part(head) else { continue };
        let body: String =
            std::iter::from_fn(|| lines.next_if(|line| part(line).is_none())).collect();
        // Empty lines at the end are layout.
        let text = match body.trim_end_matches('\n') {
            "" => String::new(),
            text => format!("{text}\n"),
        };
        match (this, &case) {
            (Part::Case, _) => {
                let sandbox = case.insert(Sandbox::new());
                for &(name, ref text) in &shared {
                    sandbox.write(name, text);
                }
            }
            (Part::File(name), None) => shared.push((name, text)),
            (Part::File(name), Some(sandbox)) => drop(sandbox.write(name, text)),
            (Part::Command(line), None) => panic!("`{line}` needs a `== TITLE` above it"),
            (Part::Command(line), Some(sandbox)) => {
                played += &outcome(sandbox, line);
                played += body.get(text.len()..).unwrap_or_default();
                continue;
            }
        }
        played += &body;
    }
    played
}

/// The exit status and what was written, then the standard output and the standard error.
fn outcome(sandbox: &Sandbox, line: &str) -> String {
    let before = contents(sandbox);
    let mut command = command(sandbox, line.trim_end_matches(QUIETLY));
    let ran = sandbox.finish(command.output().unwrap());
    let code = ran
        .code
        .unwrap_or_else(|| panic!("`{line}` was killed:\n{}", ran.text()));
    let mut outcome = format!("[exit {code}{}]\n", effects(&before, &contents(sandbox)));
    for (label, stream) in [("", &ran.stdout), ("[stderr]\n", &ran.stderr)] {
        if !stream.is_empty() && !line.ends_with(QUIETLY) {
            outcome += &format!("{label}{}\n", masked(sandbox, stream.trim_end()));
        }
    }
    assert!(
        outcome.lines().all(|line| part(line).is_none()),
        "this output would be read as part of the transcript:\n{outcome}"
    );
    outcome
}

/// No shell reads the line. Suites can start the binary under test as `proofmark`.
fn command(sandbox: &Sandbox, line: &str) -> Command {
    let words = shell_words::split(line).unwrap();
    let mut command = match words[0].as_str() {
        "proofmark" => sandbox.command(&[]),
        "git" => {
            let mut git = Command::new("git");
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
            // So that a commit has the same hash in every run.
            let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"];
            git.envs(dates.map(|name| (name, "2026-01-01T00:00:00Z")));
            git.current_dir(sandbox.dir());
            git
        }
        other => panic!("a transcript runs `proofmark` or `git`, not `{other}`"),
    };
    let path = env::var_os("PATH").unwrap();
    let ours = Path::new(PROOFMARK).parent().unwrap().to_owned();
    let path = [ours].into_iter().chain(env::split_paths(&path));
    command
        .args(&words[1..])
        .env("PATH", env::join_paths(path).unwrap())
        .env("GIT_CONFIG_GLOBAL", sandbox.temp().join("none"))
        .env("NO_COLOR", "1")
        .env_remove("COLUMNS");
    command
}

/// Each file with its bytes, and each folder, but for git's own.
type Contents = BTreeMap<PathBuf, Option<Vec<u8>>>;

fn contents(sandbox: &Sandbox) -> Contents {
    let entries = walkdir::WalkDir::new(sandbox.dir()).min_depth(1);
    let entries = entries
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let read = |path: PathBuf| {
        let name = path.strip_prefix(sandbox.dir()).unwrap().to_owned();
        (name, fs::read(path).ok())
    };
    entries
        .map(|entry| read(entry.unwrap().into_path()))
        .collect()
}

/// As in `, wrote proofmark-runs, sealed 2`.
fn effects(before: &Contents, after: &Contents) -> String {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changed = paths
        .iter()
        .copied()
        .filter(|path| before.get(*path) != after.get(*path));
    let sealed = changed
        .clone()
        .filter(|path| path.ends_with("evidence.json"))
        .count();
    let tops: BTreeSet<_> = changed.filter_map(|path| path.iter().next()).collect();
    let wrote = tops.iter().map(|top| format!(", wrote {}", top.display()));
    wrote
        .chain((sealed > 0).then(|| format!(", sealed {sealed}")))
        .collect()
}

mod tests {
    use super::*;

    const SUITE: &str = "-- proofmark.yaml --\nscenarios: [{ name: s, steps: [{ file: f, expect: { exists: false } }] }]\n";

    #[test]
    fn what_is_played_comes_from_the_command_and_not_from_the_transcript() {
        let head = format!("About.\n{SUITE}\n== one\n$ proofmark run &>/dev/null\n");
        let right = format!("{head}[exit 0, wrote proofmark-runs, sealed 1]\n\n== two\n");
        assert_eq!(play(&right), right);
        for wrong in ["", "[exit 1]\n", "[exit 0]\nmore\n"] {
            assert_eq!(play(&format!("{head}{wrong}\n== two\n")), right);
        }
    }
}
