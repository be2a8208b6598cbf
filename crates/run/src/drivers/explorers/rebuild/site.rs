//! Runs commands in the stages, and copies, lists and compares them.

use super::{ASIDE, CURRENT, is_within};
use crate::drivers::Host;
use crate::drivers::disk::if_present;
use crate::drivers::explorers::Trials;
use crate::drivers::snapshot::key;
use crate::drivers::walk::walk;
use crate::journal::builds::BuildOutcome;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::{Ran, RunReply};
use crate::journal::replies::file::Compared;
use crate::journal::replies::trace::FileTrace;
use crate::journal::{Fault, ending};
use crate::suite::actions::command::RunAction;
use crate::suite::actions::files::LinkHandling;
use crate::suite::actions::rebuild::{BuildSpec, RebuildAction};
use crate::suite::actions::trees::{CompareAction, Inner, MirrorAction};
use crate::suite::values::{Argv, Ignored, Text};
use crate::temp_folder::remove_tree;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What is neither a source nor an output in any project.
const UNWANTED: [&str; 4] = [
    "proofmark-runs/",
    "**/node_modules/.cache/",
    "**/node_modules/.vite/",
    "**/node_modules/.tmp/",
];

/// The two names that the project's folder may have.
pub const WITH_SPACES: &str = "my project";
pub const PLAIN: &str = "project";

/// The files and links of a project, by their paths.
pub type Listing = BTreeMap<String, Metadata>;

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub trials: &'a Trials<'a, RebuildAction>,
    pub spec: &'a BuildSpec,
    /// The name of the project's folder in each stage.
    pub folder: &'static str,
}

/// How a command runs, where that is not as usual.
#[derive(Clone, Default)]
pub struct RunSettings {
    /// In place of `current`.
    pub stage: Option<&'static str>,
    pub env: BTreeMap<String, String>,
    pub is_traced: bool,
    pub interrupt: Option<Value>,
}

impl RunSettings {
    pub fn with_env(variables: &[(&str, &str)]) -> Self {
        let owned = |(name, value): &(&str, &str)| ((*name).to_owned(), (*value).to_owned());
        Self {
            env: variables.iter().map(owned).collect(),
            ..Self::default()
        }
    }

    pub fn traced() -> Self {
        Self {
            is_traced: true,
            ..Self::default()
        }
    }
}

pub fn has_succeeded(ran: &Ran) -> bool {
    ran.output.exit == MaybeRedacted::Plain(0)
}

/// A command as the start of a line, if there is one.
pub fn before(command: &Argv) -> String {
    match command.0.is_empty() {
        true => String::new(),
        false => shell_words::join(&command.0) + " && ",
    }
}

pub fn path_text(Inner(path): &Inner) -> String {
    key(Path::new(""), path)
}

impl Site<'_> {
    pub fn host(&self) -> &Host {
        &self.trials.drivers.host
    }

    pub fn stage(&self, stage: &str) -> PathBuf {
        match self.folder == PLAIN {
            true => self.host().folders.plain_work().join(stage),
            false => self.host().path(stage),
        }
    }

    /// The project's folder in a stage.
    pub fn project(&self, stage: &str) -> String {
        self.stage(stage).join(self.folder).display().to_string()
    }

    pub fn path(&self, stage: &str, file: &str) -> PathBuf {
        self.stage(stage).join(self.folder).join(file)
    }

    pub fn original(&self) -> String {
        self.host().path(&*self.spec.project).display().to_string()
    }

    pub fn line(&self) -> String {
        shell_words::join(&self.spec.command.0)
    }

    /// The commands that come before a clean build's own, each with `&&`.
    pub fn preparation_line(&self) -> String {
        before(&self.spec.setup) + &before(&self.spec.configure)
    }

    pub fn clean_line(&self) -> String {
        self.preparation_line() + &self.line()
    }

    pub fn output_paths(&self) -> Vec<String> {
        self.spec.outputs.iter().map(path_text).collect()
    }

    pub fn compared_paths(&self) -> Vec<String> {
        let dot_if_empty = |path: String| {
            if path.is_empty() {
                ".".to_owned()
            } else {
                path
            }
        };
        self.output_paths().into_iter().map(dot_if_empty).collect()
    }

    pub fn unwanted(&self) -> Vec<Text> {
        let own = UNWANTED.map(|pattern| Text(pattern.to_owned()));
        [&self.spec.ignore[..], &own].concat()
    }

    /// Git rewrites its own files whenever a build asks it something.
    pub fn uncompared(&self) -> Vec<Text> {
        [self.unwanted(), vec![Text(".git".to_owned())]].concat()
    }

    /// The outputs that the copy lacks. A folder that also holds inputs, such as `.`, stays.
    pub fn pure_outputs(&self) -> Vec<String> {
        let holds_input = |output: &String| {
            let mut inputs = self.spec.inputs.iter();
            inputs.any(|input| is_within(input.trim_start_matches("./"), output))
        };
        let outputs = self.output_paths().into_iter();
        outputs
            .filter(|it| !it.is_empty() && !holds_input(it))
            .collect()
    }

    /// Copies the user's project to a stage, or takes that copy to a commit.
    pub async fn copy_project(&self, stage: &str, commit: Option<&str>) -> Result<(), Fault> {
        let sources = json!({
            "ignore": self.unwanted(), "except": self.pure_outputs(), "keep": self.spec.keep, "commit": commit
        });
        let request =
            json!({ "from": self.original(), "to": self.project(stage), "sources": sources });
        self.trials
            .unrecorded::<MirrorAction>(request)
            .await
            .map(drop)
    }

    pub async fn mirror(&self, from: &str, to: &str) -> Result<(), Fault> {
        let [from, to] = [from, to].map(|stage| self.stage(stage).display().to_string());
        let request = json!({ "from": from, "to": to });
        self.trials
            .unrecorded::<MirrorAction>(request)
            .await
            .map(drop)
    }

    pub async fn run(&self, command: &[String], settings: &RunSettings) -> Result<Ran, Fault> {
        let stage = settings.stage.unwrap_or(CURRENT);
        let place = |name: &str| json!(self.stage(stage).join(name).display().to_string());
        let mut env = json!({ "GOCACHE": place("home/go-build") });
        for name in ["HOME", "USERPROFILE", "LOCALAPPDATA"] {
            env[name] = place("home");
        }
        for name in ["TMPDIR", "TMP", "TEMP"] {
            env[name] = place("temp");
        }
        let own = self.spec.env.iter().map(|(name, value)| (name, &value.0));
        for (name, value) in own.chain(&settings.env) {
            env[name] = json!(value);
        }
        let request = json!({
            "command": command, "cwd": self.project(stage), "env": env,
            "trace": settings.is_traced.then(|| place("")), "interrupt": settings.interrupt,
        });
        match self.trials.unrecorded::<RunAction>(request).await? {
            RunReply::Ran(ran) => Ok(*ran),
            RunReply::LeftOut { .. } => Err(Fault::invalid("the build did not run")),
        }
    }

    /// What a tool of ours prints in `current`. None if it fails.
    pub async fn ask(&self, words: &[&str], settings: &RunSettings) -> Option<String> {
        let words = Vec::from_iter(words.iter().map(|word| (*word).to_owned()));
        let ran = self
            .run(&words, settings)
            .await
            .ok()
            .filter(has_succeeded)?;
        ran.output.stdout
    }

    pub fn outcome(&self, ran: &Ran) -> BuildOutcome {
        let (succeeded, redactor) = (has_succeeded(ran), self.host().redactor.borrow());
        let streams = [&ran.output.stdout, &ran.output.stderr].into_iter();
        // Redacted first, since the cut could go through a secret.
        let ends = (streams.flatten().filter(|_| !succeeded))
            .map(|text| ending(&redactor.text(text)).join("\n"));
        BuildOutcome {
            succeeded,
            said: Vec::from_iter(ends).join("\n").trim().to_owned(),
            probe: None,
        }
    }

    /// Runs the build's command, and after a success the probe.
    pub async fn build(&self, settings: &RunSettings) -> Result<BuildOutcome, Fault> {
        Ok(self.build_and_trace(settings).await?.0)
    }

    pub async fn build_and_trace(
        &self,
        settings: &RunSettings,
    ) -> Result<(BuildOutcome, Option<FileTrace>), Fault> {
        let ran = self.run(&self.spec.command.0, settings).await?;
        let mut outcome = self.outcome(&ran);
        if outcome.succeeded {
            outcome.probe = self.probe(settings).await?;
        }
        Ok((outcome, ran.trace))
    }

    pub async fn probe(&self, settings: &RunSettings) -> Result<Option<String>, Fault> {
        if self.spec.probe.0.is_empty() {
            return Ok(None);
        }
        let settings = RunSettings {
            stage: settings.stage,
            ..RunSettings::default()
        };
        let output = self.run(&self.spec.probe.0, &settings).await?.output;
        let printed = output.stdout.unwrap_or_default();
        Ok(Some(format!("exit {}: {printed}", output.exit)))
    }

    /// The outcome of `configure`, if it fails.
    pub async fn configure(&self, settings: &RunSettings) -> Result<Option<BuildOutcome>, Fault> {
        if self.spec.configure.0.is_empty() {
            return Ok(None);
        }
        let ran = self.run(&self.spec.configure.0, settings).await?;
        Ok(Some(self.outcome(&ran)).filter(|outcome| !outcome.succeeded))
    }

    pub async fn build_anew(&self, settings: &RunSettings) -> Result<BuildOutcome, Fault> {
        match self.configure(settings).await? {
            Some(failed) => Ok(failed),
            None => self.build(settings).await,
        }
    }

    /// Builds the sources in a stage, at the very path of the incremental build.
    pub async fn build_in_place_of_current(
        &self,
        stage: &str,
        settings: &RunSettings,
    ) -> Result<BuildOutcome, Fault> {
        self.rename(CURRENT, ASIDE)?;
        self.rename(stage, CURRENT)?;
        let built = self.build_anew(settings).await;
        self.rename(CURRENT, stage)?;
        self.rename(ASIDE, CURRENT).and(built)
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), Fault> {
        let (from, to) = (self.stage(from), self.stage(to));
        let cleared = if_present(fs::symlink_metadata(&to)).map(|it| it.is_some());
        (cleared.and_then(|is_there| if is_there { remove_tree(&to) } else { Ok(()) }))
            .and_then(|()| fs::rename(&from, &to))
            .map_err(|error| Fault::io("move", &from, error))
    }

    /// `more` has other keys of `compare`.
    pub async fn compare(
        &self,
        expected: &str,
        actual: &str,
        more: Value,
    ) -> Result<Compared, Fault> {
        let mut request = json!({
            "expected": self.project(expected), "actual": self.project(actual), "ignore": self.uncompared(),
            "paths": self.compared_paths(),
        });
        for (name, value) in more.as_object().into_iter().flatten() {
            request[name] = value.clone();
        }
        self.trials.unrecorded::<CompareAction>(request).await
    }

    /// A stage's files, without the repository, installed packages and what `keep` names.
    pub async fn list(&self, stage: &str) -> Result<Listing, Fault> {
        let root = self.path(stage, "");
        let left_out = [
            &self.spec.keep[..],
            &[".git", "node_modules/"].map(|it| Text(it.to_owned())),
        ]
        .concat();
        let left_out = Ignored::try_from(left_out).map_err(Fault::invalid)?;
        let listed = self.host().disk.work(move |cancel| {
            let mut listing = Listing::new();
            let skips = |entry: &_| left_out.covers(&root, entry);
            for entry in walk(&root, LinkHandling::Keep, cancel, skips) {
                let entry = entry?;
                if !entry.metadata.is_dir() {
                    listing.insert(key(&root, &entry.path), entry.metadata);
                }
            }
            Ok(listing)
        });
        listed.await
    }

    pub fn tick(&self) -> Duration {
        Duration::from_millis(self.spec.tick_ms.map_or(1000, |ms| ms.get().into()))
    }

    /// Waits until the file system's own clock, which lags behind ours, has reached this time.
    pub async fn wait_until(&self, time: SystemTime) -> Result<(), Fault> {
        let work = &self.host().folders.work;
        loop {
            let clock = tempfile::tempfile_in(work).and_then(|file| file.metadata()?.modified());
            let clock = clock.map_err(|error| Fault::io("write to", work, error))?;
            match time.duration_since(clock) {
                Ok(ahead) if !ahead.is_zero() => tokio::time::sleep(ahead).await,
                _ => return Ok(()),
            }
        }
    }
}

/// The start of the first tick after this time.
pub fn next_tick(time: SystemTime, tick: Duration) -> SystemTime {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let ticks = since.as_millis() / tick.as_millis() + 1;
    UNIX_EPOCH + Duration::from_millis((ticks * tick.as_millis()) as u64)
}
