//! `proofmark store`, with real git: a bare remote, and clones of it as CI jobs have them.

mod exceptions;
mod history;
#[cfg(unix)]
mod logs;
mod pruning;
#[cfg(unix)]
mod remotes;
mod sharing;
#[cfg(target_os = "linux")]
mod sizes;
#[cfg(unix)]
mod stopped;
mod untrusted;

use crate::common::{Ran, Sandbox, files_below};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// `weather` stands for whatever makes a lane flaky: a file outside the repository.
const SUITE: &str = r#"
name: greetings
matrix: { language: [english, german] }
subject: [greetings.txt]
scenarios:
  - name: greets
    steps:
      - file: "${{ suite.dir }}/greetings.txt"
        assert: "result.text.contains(matrix.language + ': h')"
      - file: "${{ suite.dir }}/../weather-${{ matrix.language }}"
        expect: { exists: false }
"#;

const POLICY: &str = "require: [{ suite: greetings, lanes: [english, german] }]\n";

/// A bare remote with one commit on `main`.
struct Project(Sandbox);

/// A clone of it.
struct Checkout<'a> {
    sandbox: &'a Sandbox,
    dir: PathBuf,
}

impl Project {
    fn new() -> Self {
        let project = Self(Sandbox::new());
        project.at("").git("init -q --bare -b main remote.git");
        let author = project.checkout("author");
        author.git("symbolic-ref HEAD refs/heads/main");
        author.write("proofmark.yaml", SUITE);
        author.write("policy.yaml", POLICY);
        author.write("greetings.txt", "english: hello\ngerman: hallo\n");
        author.commit("Add greetings");
        project
    }

    fn at(&self, name: &str) -> Checkout<'_> {
        Checkout {
            sandbox: &self.0,
            dir: self.0.dir().join(name),
        }
    }

    fn remote(&self) -> Checkout<'_> {
        self.at("remote.git")
    }

    /// Over git's own protocol, since a clone by path would copy every object.
    fn checkout(&self, name: &str) -> Checkout<'_> {
        self.at("")
            .git(&format!("clone -q --no-local remote.git {name}"));
        self.at(name)
    }
}

impl Checkout<'_> {
    fn apart(&self, mut command: Command) -> Command {
        command.current_dir(&self.dir);
        command.env("GIT_CONFIG_GLOBAL", self.sandbox.temp().join("none"));
        command
    }

    /// Only the test's own git knows a name and an address; a CI job's has none.
    #[track_caller]
    fn git_with(&self, line: &str, input: &[u8]) -> String {
        let mut git = self.apart(Command::new("git"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(shell_words::split(line).unwrap());
        let piped = git
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut git = piped.spawn().unwrap();
        git.stdin.take().unwrap().write_all(input).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success(), "git {line}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    #[track_caller]
    fn git(&self, line: &str) -> String {
        self.git_with(line, b"")
    }

    fn command(&self, line: &str) -> Command {
        let words = shell_words::split(line).unwrap();
        self.apart(
            self.sandbox
                .command(&Vec::from_iter(words.iter().map(String::as_str))),
        )
    }

    #[track_caller]
    fn run(&self, line: &str) -> Ran {
        self.sandbox.finish(self.command(line).output().unwrap())
    }

    #[track_caller]
    fn json(&self, line: &str, exit: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).exits(exit).stdout).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.dir.join(name), text).unwrap();
    }

    /// Commits everything, pushes it, and gives its hash.
    fn commit(&self, subject: &str) -> String {
        self.git("add -A");
        self.git_with("commit -q --allow-empty -F -", subject.as_bytes());
        self.git("push -q origin HEAD");
        self.git("rev-parse HEAD")
    }

    /// Makes a run in a folder of its own, and gives that run's folder.
    #[track_caller]
    fn make_run(&self, options: &str, exit: i32) -> PathBuf {
        let summary = self.json(&format!("run {options}"), exit);
        self.dir
            .join("proofmark-runs")
            .join(summary["run"].as_str().unwrap())
    }

    #[track_caller]
    fn push(&self, run: &Path) -> Ran {
        self.run(&format!("store push '{}'", run.display()))
    }

    #[track_caller]
    fn run_and_push(&self, options: &str, exit: i32) -> PathBuf {
        let run = self.make_run(options, exit);
        self.push(&run).exits(0);
        run
    }

    /// A run in which `german` fails for a reason outside the commit.
    fn flake(&self) -> PathBuf {
        let run = self.fail();
        self.push(&run).exits(0);
        run
    }

    /// A run in which `german` fails, and which is not pushed.
    fn fail(&self) -> PathBuf {
        self.write("../weather-german", "storm");
        let run = self.make_run("", 1);
        fs::remove_file(self.dir.join("../weather-german")).unwrap();
        run
    }

    fn stored_refs(&self) -> Vec<String> {
        let listed = self.git("for-each-ref --format=%(refname) refs/proofmark");
        listed.lines().map(str::to_owned).collect()
    }
}

/// Each file below a folder, by its path from there.
fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |path: PathBuf| {
        (
            path.strip_prefix(dir).unwrap().to_owned(),
            fs::read(&path).unwrap(),
        )
    };
    files_below(dir).into_iter().map(read).collect()
}

/// The `status` of each item, sorted.
fn statuses(items: &Value) -> Vec<&str> {
    let items = items.as_array().unwrap().iter();
    let mut statuses = Vec::from_iter(items.map(|item| item["status"].as_str().unwrap()));
    statuses.sort_unstable();
    statuses
}
