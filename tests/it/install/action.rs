//! The action takes a released binary, or else a cached build, and compiles last.

use super::*;
use crate::common::PROOFMARK;
use std::collections::BTreeMap;

/// A copy of the action beside a tiny crate, and a release of that source in `dist`.
struct Action(Sandbox);

type Outputs = BTreeMap<String, String>;

impl Action {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let package = format!("name = \"proofmark\"\nversion = \"{VERSION}\"\n");
        let shared = format!("[workspace.package]\nversion = \"{VERSION}\"\n");
        sandbox.write("action/Cargo.toml", format!("[package]\n{package}{shared}"));
        let lock = format!("version = 4\n\n[[package]]\n{package}");
        sandbox.write("action/Cargo.lock", lock);
        sandbox.write("action/build.rs", "fn main() {}");
        sandbox.write("action/src/main.rs", r#"fn main() { print!("compiled") }"#);
        for folder in ["crates", "suites", "projects", "clients"] {
            sandbox.write(&format!("action/{folder}/file"), "");
        }
        for folder in ["reference", "sdk-client"] {
            sandbox.write(&format!("action/fixtures/{folder}/file"), "");
        }
        for (from, into) in [("scripts/ci", "action/scripts"), ("packaging", "action")] {
            fs::create_dir_all(sandbox.dir().join(into)).unwrap();
            succeed(command(&sandbox, "cp").args(["-R", &repo(from), into]));
        }
        let action = Self(sandbox);
        action.release("echo released");
        action
    }

    fn release(&self, script: &str) {
        let binary = format!("#!/bin/sh\n{script}");
        archive(&self.0, "Linux-X64", "proofmark", binary);
        self.list_files();
    }

    fn list_files(&self) {
        self.shell("action/scripts/ci/source-digest >dist/SOURCE");
        self.shell("cd dist && sha256sum SOURCE *.tar.gz >SHA256SUMS");
    }

    fn shell(&self, script: &str) -> String {
        succeed(command(&self.0, "sh").args(["-c", script]))
    }

    fn step(&self, name: &str, env: &[(&str, &str)]) -> (Ran, Outputs) {
        let outputs = self.0.write("outputs", "");
        let release = url::Url::from_file_path(self.0.dir().join("dist")).unwrap();
        let mut step = command(&self.0, "bash");
        step.arg(format!("action/scripts/ci/action-{name}"))
            .env_remove("PROOFMARK")
            .env("GITHUB_OUTPUT", &outputs)
            .env("RUNNER_TEMP", self.0.temp())
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")])
            .env("INPUT_RELEASE", release.as_str())
            .envs(env.iter().copied());
        let ran = finish(&self.0, &mut step);
        let outputs = fs::read_to_string(outputs).unwrap();
        let pairs = outputs.lines().map(|line| line.split_once('=').unwrap());
        (ran, pairs.map(|(k, v)| (k.into(), v.into())).collect())
    }

    /// What the binary says that the step chose.
    fn chosen(&self, name: &str, env: &[(&str, &str)]) -> String {
        let (ran, outputs) = self.step(name, env);
        let binary = outputs.get("binary");
        let binary = binary.unwrap_or_else(|| panic!("{}", ran.text()));
        ran.exits(0);
        succeed(command(&self.0, binary).arg("--version"))
    }

    #[track_caller]
    fn fails(&self, env: &[(&str, &str)], words: &str) {
        let (ran, outputs) = self.step("download", env);
        ran.exits(1).says(words);
        assert_eq!(outputs, Outputs::new());
    }

    #[track_caller]
    fn falls_back(&self, env: &[(&str, &str)], words: &str) -> Outputs {
        let (ran, outputs) = self.step("download", env);
        ran.exits(0).says(words);
        assert!(outputs.keys().eq(["folder", "key"]), "{outputs:?}");
        outputs
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn it_finds_the_archive_that_a_release_packs() {
    let action = Action::new();
    // Not as Linux, for which the test binary's glibc is too new.
    let mut package = command(&action.0, repo("scripts/ci/package"));
    package.env("PROOFMARK", PROOFMARK).arg("macOS-ARM64");
    succeed(package.arg(action.0.dir().join("dist")));
    action.list_files();
    let folder = "owner/name/releases/download";
    action.shell(&format!("mkdir -p {folder}; mv dist {folder}/v{VERSION}"));
    let server = url::Url::from_file_path(action.0.dir()).unwrap();
    let env = [
        ("INPUT_RELEASE", ""),
        ("GITHUB_SERVER_URL", server.as_str()),
        ("ACTION_REPOSITORY", "owner/name"),
        ("RUNNER_OS", "macOS"),
        ("RUNNER_ARCH", "ARM64"),
    ];
    let version = action.chosen("download", &env);
    assert_eq!(version.trim(), format!("proofmark {VERSION}"));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_wrong_digest_fails_and_nothing_of_that_release_runs() {
    let action = Action::new();
    let digest = action.shell("sha256sum dist/SHA256SUMS");
    let pinned = [("INPUT_SHA256", &digest[..64])];
    assert_eq!(action.chosen("download", &pinned).trim(), "released");

    let replaced = "#!/bin/sh\ntouch \"$RUNNER_TEMP/ran\"";
    archive(&action.0, "Linux-X64", "proofmark", replaced);
    action.fails(&[], "Linux-X64.tar.gz has the digest");
    action.fails(&pinned, "Linux-X64.tar.gz has the digest");
    action.list_files();
    action.fails(&pinned, "SHA256SUMS has the digest");
    action.shell("rm dist/SHA256SUMS");
    action.fails(&pinned, "asks for a released binary");
    assert!(!action.0.temp().join("ran").exists());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn with_no_release_that_fits_it_compiles_once() {
    let action = Action::new();
    let local = [("INPUT_RELEASE", ""), ("ACTION_REPOSITORY", "")];
    action.falls_back(&local, "a local copy");
    action.falls_back(&[("RUNNER_ARCH", "ARM")], "the release has no");
    action.release("exit 1");
    let before = action.falls_back(&[], "does not start here");
    action.release("echo released");
    action.0.write("action/suites/file", "changed since");
    let after = action.falls_back(&[], "of other source");
    assert_ne!(before["key"], after["key"]);

    let env = [("FOLDER", after["folder"].as_str())];
    assert_eq!(action.step("compile", &env).1["compiled"], "true");
    action.0.write("action/src/main.rs", "does not compile");
    assert_eq!(action.chosen("compile", &env), "compiled");
    assert!(!action.step("compile", &env).1.contains_key("compiled"));
}
