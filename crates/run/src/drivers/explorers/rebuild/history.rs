//! Builds one state of the sources on top of another: the last commits, or a walk through edits.

use super::change::{Change, set_times};
use super::lab::Lab;
use super::site::{RunSettings, Site, has_succeeded, next_tick};
use super::survey::traced_inputs;
use super::{BUILT, CLEAN, CURRENT, UNBUILT};
use crate::journal::builds::BuildTrial;
use crate::journal::{Fault, sha256_hex};
use crate::suite::actions::trees::MirrorAction;
use serde_json::json;
use std::time::SystemTime;

/// How many inputs an experiment takes, if the suite names none.
const SAMPLE: usize = 8;

/// The inputs that the suite names one by one, or else some from all over the project.
pub fn sample_inputs(lab: &Lab<'_>) -> Vec<String> {
    let base = lab.base;
    if !base.named.is_empty() {
        return base.named.iter().cloned().collect();
    }
    let mut inputs = traced_inputs(lab.site, base);
    inputs.retain(|input| base.chosen.is_empty() || base.chosen.contains(input));
    let stride = inputs.len().div_ceil(SAMPLE).max(1);
    inputs.into_iter().step_by(stride).collect()
}

impl Site<'_> {
    /// Makes these paths of one stage as they are in another.
    pub async fn bring(&self, from: &str, to: &str, paths: &[&str]) -> Result<(), Fault> {
        let request = json!({ "from": self.project(from), "to": self.project(to), "paths": paths });
        self.trials
            .unrecorded::<MirrorAction>(request)
            .await
            .map(drop)
    }

    async fn next_time(&self) -> Result<SystemTime, Fault> {
        self.wait_until(next_tick(SystemTime::now(), self.tick()))
            .await?;
        Ok(SystemTime::now())
    }

    /// Only reads the original. The command's home is not the user's, where that may be marked as safe.
    pub async fn ask_original(&self, words: &[&str]) -> Result<String, Fault> {
        let start = [
            "git",
            "-C",
            &self.original(),
            "-c",
            "safe.directory=*",
            "-c",
            "core.fsmonitor=false",
        ];
        let command = Vec::from_iter(start.iter().chain(words).map(|word| (*word).to_owned()));
        let ran = (self.run(
            &command,
            &RunSettings::with_env(&[("GIT_NO_LAZY_FETCH", "1")]),
        ))
        .await?;
        let refusal = format!(
            "git cannot read the project's history: {}",
            self.outcome(&ran).said
        );
        let has_answered = has_succeeded(&ran);
        (ran.output.stdout.filter(|_| has_answered)).ok_or(Fault::could_not_run(refusal))
    }

    /// Files that git does not track stay, such as what `setup` fetched.
    async fn check_out(&self, commit: &str) -> Result<(), Fault> {
        self.mirror(UNBUILT, CLEAN).await?;
        self.copy_project(CLEAN, Some(commit)).await?;
        let outputs = self.pure_outputs();
        self.bring(
            UNBUILT,
            CLEAN,
            &Vec::from_iter(outputs.iter().map(String::as_str)),
        )
        .await
    }
}

/// Builds `current` as the next link of a chain of builds, whose command line is `line`.
async fn follow(
    lab: &Lab<'_>,
    name: &str,
    line: &mut String,
    change: &str,
    fresh: &str,
) -> Result<BuildTrial, Fault> {
    *line += &format!("; sleep 1; {change}; {}", lab.site.line());
    let mut trial = BuildTrial {
        label: format!("after {name}, the incremental build"),
        tested: lab.site.build(&RunSettings::default()).await?,
        tested_line: vec![line.clone()],
        clean_line: vec![format!("{fresh}; {}", lab.site.clean_line())],
        ..BuildTrial::default()
    };
    lab.repeat_if_failed(&mut trial).await?;
    Ok(trial)
}

pub async fn replay(lab: &Lab<'_>, count: usize) -> Result<(), Fault> {
    let (site, usual, most) = (
        lab.site,
        RunSettings::default(),
        format!("--max-count={}", count + 1),
    );
    let is_shallow = site
        .ask_original(&["rev-parse", "--is-shallow-repository"])
        .await?;
    let listed = [
        "rev-list",
        "--first-parent",
        "--reverse",
        &most,
        "HEAD",
        "--",
        ".",
    ];
    let listed = site.ask_original(&listed).await?;
    let commits = Vec::from_iter(listed.lines());
    let is_shallow = is_shallow.trim() == "true";
    if commits.len() <= if is_shallow { count } else { 1 } {
        let (clone, found) = (
            if is_shallow {
                "shallow clone"
            } else {
                "history"
            },
            commits.len(),
        );
        return Err(Fault::could_not_run(format!(
            "there are too few commits to replay {count}: this {clone} has {found}. Fetch more commits, or lower `history`"
        )));
    }
    let checkout = |commit: &str| format!("git checkout {}", commit.get(..12).unwrap_or(commit));
    site.check_out(commits[0]).await?;
    site.build_in_place_of_current(CLEAN, &usual).await?;
    site.mirror(CLEAN, CURRENT).await?;
    let mut line = format!("{}; {}", checkout(commits[0]), site.clean_line());
    for (number, pair) in commits.windows(2).enumerate() {
        let diff = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            "--relative",
            pair[0],
            pair[1],
        ];
        let changed = site.ask_original(&diff).await?;
        let changed = Vec::from_iter(changed.split_terminator('\0').chain([".git"]));
        let time = site.next_time().await?;
        site.check_out(pair[1]).await?;
        for path in changed.iter().map(|file| site.path(CLEAN, file)) {
            set_times(&path, time).map_err(|error| Fault::io("touch", &path, error))?;
        }
        site.bring(CLEAN, CURRENT, &changed).await?;
        let (name, change) = (
            format!("commit {} of {count}", number + 1),
            checkout(pair[1]),
        );
        let trial = follow(lab, &name, &mut line, &change, &change).await?;
        if !lab
            .record(lab.against_prepared(trial, &usual).await?)
            .is_empty()
        {
            break;
        }
    }
    Ok(())
}

/// At most two edits are in place at once, and never two of one file. At the end all are undone.
pub async fn walk(lab: &Lab<'_>, moves: u32) -> Result<(), Fault> {
    let site = lab.site;
    let mut edits = Vec::new();
    for edit in &site.spec.edits {
        edits.push((edit.name.0.clone(), Change::of_suite(site, edit)?));
    }
    for input in sample_inputs(lab)
        .iter()
        .filter(|_| site.spec.edits.is_empty())
    {
        edits.push((format!("spoil:{input}"), vec![Change::spoil(input)]));
        edits.push((format!("remove:{input}"), vec![Change::remove(input)]));
    }
    site.mirror(BUILT, CURRENT).await?;
    let mut line = format!("cp -Rp . ../first; {}", site.clean_line());
    // Those in place, and every change so far, each with its time.
    let (mut made, mut past) = (Vec::<usize>::new(), Vec::<(Vec<Change>, SystemTime)>::new());
    for turn in 0.. {
        let is_free = |index: &usize| {
            let taken = Vec::from_iter(
                made.iter()
                    .flat_map(|it| &edits[*it].1)
                    .map(|it| &it.target),
            );
            turn < moves
                && made.len() < 2
                && edits[*index]
                    .1
                    .iter()
                    .all(|it| !taken.contains(&&it.target))
        };
        let possible = (0..edits.len()).filter(|index| made.contains(index) || is_free(index));
        let luck = |index: &usize| sha256_hex(format!("{} {turn} {index}", lab.request.seed));
        let Some(index) = possible.min_by_key(luck) else {
            break;
        };
        let (mut name, mut changes) = edits[index].clone();
        match made.contains(&index) {
            true => {
                made.retain(|other| *other != index);
                changes = changes
                    .iter()
                    .map(|it| Change::restore(site, &it.target))
                    .collect();
                name.insert_str(0, "undoing ");
            }
            false => made.push(index),
        }
        let commands =
            |all: Vec<&Change>| Vec::from_iter(all.iter().map(|it| &*it.command)).join("; ");
        let fresh = commands(made.iter().flat_map(|it| &edits[*it].1).collect());
        let fresh = if fresh.is_empty() { "true" } else { &fresh };
        let time = site.next_time().await?;
        site.apply(CURRENT, &changes, time).await?;
        let trial = follow(
            lab,
            &name,
            &mut line,
            &commands(changes.iter().collect()),
            fresh,
        )
        .await?;
        past.push((changes, time));
        site.mirror(UNBUILT, CLEAN).await?;
        for (changes, time) in &past {
            site.apply(CLEAN, changes, *time).await?;
        }
        if !lab
            .record(lab.against_prepared(trial, &RunSettings::default()).await?)
            .is_empty()
        {
            break;
        }
    }
    Ok(())
}
