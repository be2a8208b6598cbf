//! Builds a copy of the project twice, and sees what each build writes.

use super::outputs::{self, Files, Outputs};
use super::project::{Project, with_slashes};
use super::recipes::Recipe;
use crate::drivers::{Drivers, Terms, caches};
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::command::RunReply;
use crate::journal::{Fault, ending};
use crate::suite::actions::command::RunAction;
use crate::suite::actions::edits::TouchAction;
use crate::suite::actions::trees::MirrorAction;
use crate::suite::plan::Fields;
use filetime::FileTime;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const COPY: &str = "project";
/// The defaults of `build-contract`.
const CACHES: [&str; 4] = ["cargo", "go", "npm", "yarn"];
const KEEP: &str = "node_modules/";

/// Where the copy lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// As in a run.
    WithSpaces,
    Plain,
}

pub(super) struct Built {
    pub outputs: Outputs,
    /// How many products a second build wrote again.
    pub rewritten: usize,
}

pub(super) enum Failure {
    /// One of the recipe's commands failed. `said` is the end of what it printed.
    Exit {
        command: Vec<String>,
        exit: String,
        said: String,
    },
    /// The build's own command wrote none. It has those of `configure`, if there are any.
    NoProduct(Outputs),
    Fault(Fault),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// When a file was written. On Unix the second time also shows a copy that keeps its source's time.
type Times = (FileTime, Option<(i64, i64)>);
type Listing = BTreeMap<String, Times>;

fn list(root: &Path) -> Listing {
    let mut walk = ignore::WalkBuilder::new(root);
    let is_walked = |entry: &ignore::DirEntry| {
        entry.file_name() != ".git" && entry.file_name() != "node_modules"
    };
    let entries = walk.standard_filters(false).filter_entry(is_walked).build();
    let files = entries.flatten().filter_map(|entry| {
        let facts = entry.metadata().ok().filter(|facts| !facts.is_dir())?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            // A new hard link changes that time too.
            (facts.nlink() == 1).then(|| (facts.ctime(), facts.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let changed = None;
        let name = with_slashes(entry.path().strip_prefix(root).ok()?);
        Some((
            name,
            (FileTime::from_last_modification_time(&facts), changed),
        ))
    });
    files.collect()
}

fn written(before: &Listing, after: &Listing) -> BTreeSet<String> {
    let is_same =
        |old: &Times, new: &Times| old.0 == new.0 && old.1.zip(new.1).is_none_or(|(a, b)| a == b);
    let files = after
        .iter()
        .filter(|(file, new)| !before.get(*file).is_some_and(|old| is_same(old, new)));
    files.map(|(file, _)| file.clone()).collect()
}

/// Makes these files the oldest, in reverse order. What an earlier build left among them is then
/// older than its sources, so the build makes it again and shows that it is an output.
fn backdate(root: &Path, is_chosen: impl Fn(&str) -> bool) -> Result<(), Fault> {
    let files = list(root);
    let oldest = files.values().map(|(time, _)| time.unix_seconds()).min();
    let mut by_time = BTreeMap::<_, Vec<_>>::new();
    for (file, (time, _)) in files.iter().filter(|(file, _)| is_chosen(file)) {
        by_time.entry(time).or_default().push(root.join(file));
    }
    for (rank, paths) in (1..).zip(by_time.into_values()) {
        let time =
            FileTime::from_unix_time(oldest.unwrap_or_default().saturating_sub(rank).max(1), 0);
        for path in paths {
            filetime::set_symlink_file_times(&path, time, time)
                .map_err(|error| Fault::io("touch", &path, error))?;
        }
    }
    Ok(())
}

struct Trial<'a> {
    drivers: &'a Drivers,
    recipe: &'a Recipe,
    terms: Terms<'a>,
    root: PathBuf,
}

impl Trial<'_> {
    /// Lists the copy, and waits until whatever is written next gets a later time.
    async fn snapshot(&self) -> Result<Listing, Fault> {
        let files = list(&self.root);
        let now = humantime::format_rfc3339_millis(SystemTime::now() + Duration::from_millis(1));
        let tick = json!({ "path": "clock", "after": now.to_string() });
        self.drivers
            .perform::<TouchAction>(&tick, self.terms)
            .await?;
        Ok(files)
    }

    async fn run(&self, command: &[String]) -> Result<(), Failure> {
        let request = json!({ "command": command, "cwd": self.root.to_string_lossy(), "env": self.recipe.env, "when": !command.is_empty() });
        match self
            .drivers
            .perform::<RunAction>(&request, self.terms)
            .await?
        {
            RunReply::Ran(ran) if ran.output.exit != MaybeRedacted::Plain(0) => {
                let streams = [&ran.output.stdout, &ran.output.stderr]
                    .into_iter()
                    .flatten();
                Err(Failure::Exit {
                    command: command.to_vec(),
                    exit: ran.output.exit.to_string(),
                    said: Vec::from_iter(streams.flat_map(|text| ending(text))).join("\n"),
                })
            }
            _ => Ok(()),
        }
    }
}

pub(super) async fn try_out(
    drivers: &Drivers,
    project: &Project,
    recipe: &Recipe,
    place: Place,
    limit: Duration,
) -> Result<Built, Failure> {
    let read = Fields::default();
    let terms = Terms::alone(limit, &read);

    let names = CACHES.iter().chain(&recipe.caches);
    caches::open(
        &drivers.host,
        &names.map(|name| (*name).to_owned()).collect(),
        None,
    )?;
    let sources = json!({
        "ignore": ([recipe.leftovers.clone(), vec!["proofmark-runs/".to_owned()]].concat()),
        "keep": recipe.keep.clone().unwrap_or_else(|| vec![KEEP.to_owned()]),
    });
    let copy = json!({ "from": project.root.to_string_lossy(), "to": COPY, "sources": sources });
    drivers.perform::<MirrorAction>(&copy, terms).await?;
    let mut root = drivers.host.path(COPY);
    if place == Place::Plain {
        let plain = drivers.host.folders.root.join(COPY);
        std::fs::rename(&root, &plain).map_err(|error| Fault::io("move", &root, error))?;
        root = plain;
    }
    // Generated files that a release ships, such as `configure`, must keep their order.
    if recipe.configure.is_empty() && !project.has("configure") {
        backdate(&root, |file| !project.tracks(file))?;
    }
    let trial = Trial {
        drivers,
        recipe,
        terms,
        root,
    };
    let copied = list(&trial.root).into_keys().collect();
    trial.run(&recipe.setup).await?;
    let before = trial.snapshot().await?;
    trial.run(&recipe.configure).await?;
    let configured = trial.snapshot().await?;
    trial.run(&recipe.command).await?;
    let built = trial.snapshot().await?;
    let files = Files {
        copied,
        written: written(&before, &built),
        before: before.into_keys().collect(),
    };
    let outputs = outputs::select(&files, &recipe.bookkeeping, |file| project.tracks(file));
    let count = |files: BTreeSet<String>| {
        outputs
            .products
            .iter()
            .filter(|it| files.contains(*it))
            .count()
    };
    if count(written(&configured, &built)) == 0 {
        return Err(Failure::NoProduct(outputs));
    }
    // If it fails, that is for `run` to report.
    let rewritten = match trial.run(&recipe.command).await {
        // As `nothing-to-do` does, this goes by the time of the last write alone.
        Ok(()) => {
            let mut again = list(&trial.root);
            again.values_mut().for_each(|times| times.1 = None);
            count(written(&built, &again))
        }
        Err(Failure::Exit { .. }) => 0,
        Err(other) => return Err(other),
    };
    Ok(Built { outputs, rewritten })
}
