//! Runs the built binary as a user would, in a scratch folder whose path has spaces.
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "some helpers serve tests that only Linux runs")
)]

pub mod builds;
mod guard;
pub mod mcp;
pub mod once;
pub mod reference;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant, SystemTime};

pub const PROOFMARK: &str = env!("CARGO_BIN_EXE_proofmark");

/// A path in this repository.
pub fn repo(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn read_json(path: &Path) -> Value {
    let text =
        std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(&text).unwrap()
}

/// Every file below a folder.
pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().to_owned())
        .collect()
}

/// Waits for something that must happen; the limit only keeps a failure from hanging.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "{what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A current directory and a temporary folder of a test's own. Every lane that is sealed in it
/// must pass `audit`.
pub struct Sandbox {
    root: tempfile::TempDir,
    made: SystemTime,
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            guard::audit_new_lanes(self);
        }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self {
            root: tempfile::Builder::new()
                .prefix("proofmark test ")
                .tempdir()
                .unwrap(),
            made: SystemTime::now(),
        };
        std::fs::create_dir(sandbox.dir()).unwrap();
        std::fs::create_dir(sandbox.temp()).unwrap();
        sandbox
    }

    /// A sandbox with this `proofmark.yaml`.
    pub fn with_suite(suite: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("proofmark.yaml", suite);
        sandbox
    }

    pub fn dir(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// Where work folders go.
    pub fn temp(&self) -> PathBuf {
        self.root.path().join("temp")
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(PROOFMARK);
        command.args(args);
        self.within(command)
    }

    /// The same, on a network of its own that has nothing but loopback.
    pub fn offline(&self, args: &[&str]) -> Command {
        let mut command = Command::new(repo("scripts/loopback-only"));
        command.arg(PROOFMARK).args(args);
        self.within(command)
    }

    fn within(&self, mut command: Command) -> Command {
        command.current_dir(self.dir()).stdin(Stdio::null());
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.temp())));
        command
            .env_remove("GITHUB_ACTIONS")
            .env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Ran {
        self.finish(self.command(args).output().unwrap())
    }

    #[track_caller]
    pub fn finish(&self, output: Output) -> Ran {
        guard::audit_new_lanes(self);
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        let summary = stdout
            .lines()
            .chain(stderr.lines())
            .find_map(|line| line.rsplit_once("; see "));
        let dir = summary.map(|(_, path)| self.dir().join(path).parent().unwrap().to_owned());
        Ran {
            code: output.status.code(),
            stdout,
            stderr,
            dir,
        }
    }

    /// The command lines of living processes that were started in this sandbox.
    #[cfg(target_os = "linux")]
    pub fn survivors(&self) -> Vec<String> {
        let mark = format!("={}", self.temp().display());
        let processes = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.path());
        let read = |path: PathBuf| {
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).replace('\0', " ")
        };
        processes
            .filter(|process| read(process.join("environ")).contains(&mark))
            .map(|process| read(process.join("cmdline")))
            .collect()
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The run's folder, if a run was made.
    pub dir: Option<PathBuf>,
}

impl Ran {
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.text().contains(words),
            "`{words}` is not in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn has_no_evidence(self) -> Self {
        let files = self.dir.as_deref().map(files_below).unwrap_or_default();
        assert!(
            !files.iter().any(|file| file.ends_with("evidence.json")),
            "{}",
            self.text()
        );
        self
    }

    pub fn summary(&self) -> Value {
        read_json(
            &self
                .dir
                .as_ref()
                .unwrap_or_else(|| panic!("no run:\n{}", self.text()))
                .join("summary.json"),
        )
    }

    /// The folder of the run's lane at this index.
    pub fn lane(&self, index: usize) -> PathBuf {
        let summary = self.summary();
        self.dir
            .as_ref()
            .unwrap()
            .join(summary["lanes"][index]["dir"].as_str().unwrap())
    }

    pub fn evidence(&self) -> Value {
        read_json(&self.lane(0).join("evidence.json"))
    }

    pub fn evaluation(&self) -> Value {
        read_json(&self.lane(0).join("evaluation.json"))
    }
}
