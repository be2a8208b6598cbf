//! Carries out one trial: a build under test, its clean twin, and the record of both.

use super::change::{Change, Effect, settings_for};
use super::site::{RunSettings, Site, before, next_tick};
use super::{BUILT, Baseline, CLEAN, CURRENT, SECOND, UNBUILT};
use crate::drivers::explorers::Trials;
use crate::journal::Fault;
use crate::journal::builds::{BuildOutcome, BuildRecord, BuildTrial, TrialKind};
use crate::journal::replies::file::Compared;
use crate::suite::actions::rebuild::{Rebuild, RebuildAction};
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const MINUTE: Duration = Duration::from_secs(60);
/// The start of 2001.
const OLD_TIME: Duration = Duration::from_secs(978_307_200);

pub struct Lab<'a> {
    pub site: Site<'a>,
    pub base: &'a Baseline,
    pub request: &'a Rebuild,
    /// Outputs that need only exist.
    pub any_bytes: RefCell<BTreeSet<String>>,
    /// Targets of rules that are compared although they are no outputs, since they are suspects.
    pub suspected: RefCell<BTreeSet<String>>,
}

/// A trial whose build under test has run, and which is not yet recorded.
pub struct OpenTrial {
    pub trial: BuildTrial,
    /// They lead from the sources to those of the clean build.
    pub changes: Vec<Change>,
    pub time: SystemTime,
}

impl<'a> Lab<'a> {
    pub fn new(
        trials: &'a Trials<'a, RebuildAction>,
        request: &'a Rebuild,
        base: &'a Baseline,
    ) -> Self {
        let spec = &request.build;
        let probed = base
            .twins
            .changed
            .iter()
            .filter(|_| !spec.probe.0.is_empty());
        Self {
            site: Site {
                trials,
                spec,
                folder: base.folder,
            },
            base,
            request,
            suspected: RefCell::default(),
            any_bytes: RefCell::new(probed.cloned().collect()),
        }
    }

    /// For the editor.
    pub fn seed(&self) -> u64 {
        let digits = self.request.seed.bytes();
        digits.fold(0, |seed, byte| {
            seed.wrapping_mul(31).wrapping_add(byte.into())
        })
    }

    /// Gives the names of the findings that the trial shows.
    pub fn record(&self, mut trial: BuildTrial) -> Vec<String> {
        if trial.differences.is_empty() && trial.kind != TrialKind::Waste {
            trial.rewritten.clear();
        }
        (self.site.trials).note(&BuildRecord::Tried(Box::new(trial)))
    }

    /// Keeps for `inputs-matter` and `not-in-vain` whether something had an effect.
    pub fn note_effect(&self, label: String, had_effect: bool) {
        self.base.effects.borrow_mut().push(BuildTrial {
            label,
            had_effect,
            ..BuildTrial::default()
        });
    }

    /// A trial of a build that is to give what the first clean one gave.
    pub fn plain_trial(&self, label: &str, tested: BuildOutcome, line: String) -> BuildTrial {
        BuildTrial {
            label: label.to_owned(),
            tested,
            clean: Some(self.base.first.outcome.clone()),
            tested_line: vec![line],
            clean_line: vec![self.site.clean_line()],
            ..BuildTrial::default()
        }
    }

    /// Goes back to the first clean build, makes the changes, and builds.
    pub async fn change(&self, kind: TrialKind, changes: &[Change]) -> Result<OpenTrial, Fault> {
        self.change_at(kind, changes, SystemTime::now()).await
    }

    async fn change_at(
        &self,
        kind: TrialKind,
        changes: &[Change],
        time: SystemTime,
    ) -> Result<OpenTrial, Fault> {
        let site = self.site;
        site.mirror(BUILT, CURRENT).await?;
        if !self.request.sabotage {
            site.apply(CURRENT, changes, time).await?;
        }
        let clean = site.clean_line();
        let commands = changes
            .iter()
            .map(|it| (it.target.clone(), it.command.clone()));
        let mut trial = BuildTrial {
            kind,
            label: format!("after {}, the incremental build", described(kind, changes)),
            changes: commands.collect(),
            tested_line: vec![format!("{clean}; sleep 1; "), format!("; {}", site.line())],
            clean_line: vec![
                before(&site.spec.setup),
                format!("; {}{}", before(&site.spec.configure), site.line()),
            ],
            tested: site.build(&settings_for(changes)).await?,
            ..BuildTrial::default()
        };
        trial.rewritten = self.rewritten().await?;
        (trial.rewritten).retain(|file| !changes.iter().any(|change| change.touches(file)));
        Ok(OpenTrial {
            trial,
            changes: changes.to_vec(),
            time,
        })
    }

    /// The files of `current` that have been written since the first clean build.
    pub async fn rewritten(&self) -> Result<BTreeSet<String>, Fault> {
        let mut files = self.site.list(CURRENT).await?;
        // A link gets a new time whenever it is copied.
        files.retain(|file, now| {
            (self.base.built.get(file))
                .is_none_or(|old| !now.is_symlink() && old.modified().ok() != now.modified().ok())
        });
        Ok(files.into_keys().collect())
    }

    /// Runs a build that has failed once more.
    pub async fn repeat_if_failed(&self, trial: &mut BuildTrial) -> Result<(), Fault> {
        if !trial.tested.succeeded {
            trial.repeated = Some(self.site.build(&RunSettings::default()).await?);
        }
        Ok(())
    }

    /// Makes a clean build with the same changes, and compares the two.
    pub async fn against_clean(&self, open: OpenTrial) -> Result<BuildTrial, Fault> {
        self.site.mirror(UNBUILT, CLEAN).await?;
        self.site.apply(CLEAN, &open.changes, open.time).await?;
        (self.against_prepared(open.trial, &settings_for(&open.changes))).await
    }

    /// The same, if `clean` has the right sources already.
    pub async fn against_prepared(
        &self,
        mut trial: BuildTrial,
        settings: &RunSettings,
    ) -> Result<BuildTrial, Fault> {
        let clean = self.site.build_in_place_of_current(CLEAN, settings).await?;
        trial.had_effect = !clean.succeeded || clean.probe != self.base.first.outcome.probe;
        if !trial.had_effect {
            trial.had_effect = !self.compare(BUILT, CLEAN).await?.differences.is_empty();
        }
        trial.clean = Some(clean);
        let mut trial = self.against(CLEAN, CURRENT, trial).await?;
        if trial.kind == TrialKind::Edit && trial.changes.len() > 1 {
            let (inputs, files) = (trial.changes.keys(), trial.changed.clone());
            trial.lost_marks = self.lost_marks(inputs, files).await?;
        }
        Ok(trial)
    }

    /// Compares the outputs of two stages, if both builds have succeeded.
    pub async fn against(
        &self,
        expected: &str,
        actual: &'static str,
        mut trial: BuildTrial,
    ) -> Result<BuildTrial, Fault> {
        if trial.tested.succeeded && trial.clean.as_ref().is_some_and(|it| it.succeeded) {
            self.sabotage(actual, self.base.outputs.first()).await?;
            let mut compared = self.compare(expected, actual).await?;
            if !compared.changed.is_empty() && self.renew_second().await? {
                compared = self.compare(expected, actual).await?;
            }
            take_comparison(&mut trial, compared);
        }
        Ok(trial)
    }

    /// In a witness, takes this file away.
    pub async fn sabotage(&self, stage: &'static str, file: Option<&String>) -> Result<(), Fault> {
        let is_there = |file: &&String| self.site.path(stage, file).symlink_metadata().is_ok();
        let lost = file.filter(|_| self.request.sabotage).filter(is_there);
        let lost = Vec::from_iter(lost.map(|file| Change::remove(file)));
        self.site.apply(stage, &lost, SystemTime::now()).await
    }

    /// With masks for what differs between two clean builds.
    pub async fn compare(&self, expected: &str, actual: &str) -> Result<Compared, Fault> {
        let mut more = json!({ "any_bytes": *self.any_bytes.borrow() });
        let (paths, suspected) = (self.site.compared_paths(), self.suspected.borrow().clone());
        more["paths"] = paths.into_iter().chain(suspected).collect();
        if self.base.second.succeeded {
            more["masks_from"] = json!([BUILT, SECOND].map(|stage| self.site.project(stage)));
        }
        self.site.compare(expected, actual, more).await
    }

    /// An output may tell the minute, the hour or the day, which two builds within one do not show.
    /// So `second` is made again if such a one has begun since. Gives whether it was.
    async fn renew_second(&self) -> Result<bool, Fault> {
        let now = SystemTime::now();
        let began = self.base.second_began.get();
        let shows_minute = began >= next_tick(self.base.first_ended, MINUTE);
        // In every time zone, hours and days begin with a quarter of an hour.
        let unit = if shows_minute { MINUTE * 15 } else { MINUTE };
        if now < next_tick(began, unit) || !self.base.second.succeeded {
            return Ok(false);
        }
        self.base.second_began.set(now);
        self.site.mirror(UNBUILT, SECOND).await?;
        let usual = RunSettings::default();
        if !(self.site.build_in_place_of_current(SECOND, &usual).await?).succeeded {
            self.site.mirror(BUILT, SECOND).await?;
        }
        Ok(true)
    }

    /// Takes back the changes of the trial that has just run, and builds.
    pub async fn undo(&self, done: &BuildTrial, is_old: bool) -> Result<BuildTrial, Fault> {
        let site = self.site;
        let changes = Vec::from_iter(done.changes.keys().map(|path| Change::restore(site, path)));
        // A time ahead saves the wait for the clock.
        let time = match is_old {
            true => UNIX_EPOCH + OLD_TIME,
            false => next_tick(SystemTime::now(), site.tick()),
        };
        site.apply(CURRENT, &changes, time).await?;
        let label = match done.label.starts_with("after adding") {
            true => done.label.replacen("adding", "adding and removing", 1),
            false => done.label.replacen("after", "after undoing", 1),
        };
        let commands = changes
            .iter()
            .map(|it| with_time(it, is_old).command + "; ");
        let mut trial = self.plain_trial(
            &label,
            site.build(&RunSettings::default()).await?,
            String::new(),
        );
        (trial.kind, trial.changes) = (done.kind, done.changes.clone());
        trial.tested_line = vec![
            format!("cp -Rp . ../first; {}; sleep 1; ", site.clean_line()),
            format!(
                "; {0}; sleep 1; {1}{0}",
                site.line(),
                String::from_iter(commands)
            ),
        ];
        let quick = self.against(BUILT, CURRENT, trial.clone()).await?;
        // An archive may hold the times of its sources.
        match quick.changed.is_empty() {
            true => Ok(quick),
            false => {
                self.against_clean(OpenTrial {
                    trial,
                    changes,
                    time,
                })
                .await
            }
        }
    }

    /// Holds the changes to a clean build, a failure to failing again, and the undoing to the first
    /// build. With `is_old`, files come and go with an old time. Gives whether all was well.
    pub async fn change_and_undo(
        &self,
        kind: TrialKind,
        name: &str,
        changes: &[Change],
        is_old: bool,
    ) -> Result<bool, Fault> {
        let changes = Vec::from_iter(changes.iter().map(|it| with_time(it, is_old)));
        let time = if is_old {
            UNIX_EPOCH + OLD_TIME
        } else {
            SystemTime::now()
        };
        let mut open = self.change_at(kind, &changes, time).await?;
        open.trial.label = format!("after {name}, the incremental build");
        self.repeat_if_failed(&mut open.trial).await?;
        let trial = self.against_clean(open).await?;
        if kind != TrialKind::Remove {
            self.note_effect(
                format!("`{name}` changes no output of a clean build"),
                trial.had_effect,
            );
        }
        Ok(self.record(trial.clone()).is_empty()
            && self.record(self.undo(&trial, is_old).await?).is_empty())
    }
}

fn with_time(change: &Change, is_old: bool) -> Change {
    let mut change = change.clone();
    if is_old && !matches!(change.effect, Effect::Remove) {
        let touch = shell_words::join(["touch", "-ct", "200101010000", &change.target]);
        change.command += &format!("; {touch}");
    }
    change
}

pub fn take_comparison(trial: &mut BuildTrial, compared: Compared) {
    trial.compared = Some(compared.files);
    trial.changed = compared.changed.into_iter().collect();
    trial.missing = compared.removed.into_iter().collect();
    trial.extra = compared.added.into_iter().collect();
    let is_reordered = |file: &&String| {
        let start = format!("{file} has the same entries");
        compared.differences.iter().any(|it| it.starts_with(&start))
    };
    trial.reordered = trial.changed.iter().filter(is_reordered).cloned().collect();
    trial.differences = compared.differences;
}

fn described(kind: TrialKind, changes: &[Change]) -> String {
    let what = match changes {
        [change] => change.target.clone(),
        _ => format!("{} files", changes.len()),
    };
    match kind {
        TrialKind::Add => format!("adding {what}"),
        TrialKind::Remove | TrialKind::DeleteFile | TrialKind::DeleteFolder => {
            format!("removing {what}")
        }
        TrialKind::Rename => format!("renaming {what}"),
        TrialKind::Spoil => format!("breaking {what}"),
        TrialKind::Commit => "a new commit".to_owned(),
        TrialKind::Variable => format!("setting {what}"),
        TrialKind::Flag => format!("changing a flag in {what}"),
        _ => format!("an edit of {what}"),
    }
}
