//! The search through every input: what is tried in which order, and how a stale group is narrowed.

use super::change::Change;
use super::lab::{Lab, OpenTrial};
use super::rules::{self, RuleSet};
use super::site::RunSettings;
use super::survey::Survey;
use super::{edges, order, sources, state};
use crate::journal::Fault;
use crate::journal::builds::{BuildRecord, BuildTrial, TrialKind};
use crate::protocol::build_graph::BuildGraph;
use crate::suite::actions::rebuild::*;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Trials that are not essential begin only within so many clean builds' time, plus `SPARE_TIME`.
const SPARE_BUILDS: u32 = 5;
const SPARE_TIME: Duration = Duration::from_secs(1);
/// Changes are screened until the build has reacted to so many, or has ignored so many, which is cheap.
const ESSENTIAL_SEEN: usize = 3;
const ESSENTIAL_UNSEEN: usize = 12;
/// A clean build that lacks one source may fail, where one that also lacks its user does not.
const REMOVED_ALONE: usize = 2;

pub struct Search<'a> {
    pub lab: &'a Lab<'a>,
    pub survey: Survey,
    /// By the trace.
    pub graph: BuildGraph,
    pub rule_sets: Vec<RuleSet>,
    /// The names of the findings so far.
    found: RefCell<BTreeSet<String>>,
    /// The last words of each incremental build that failed where a clean one did not.
    failures: RefCell<BTreeSet<String>>,
    /// Until then, trials begin that are not essential.
    spare_until: Cell<Instant>,
    pub has_compared_removal: Cell<bool>,
}

pub async fn run(lab: &Lab<'_>) -> Result<(), Fault> {
    let survey = Survey::make(lab).await?;
    let mut search = Search {
        lab,
        graph: BuildGraph::new(survey.record.steps.clone()),
        rule_sets: rules::ask(lab.site, &survey).await,
        survey,
        found: RefCell::default(),
        failures: RefCell::default(),
        spare_until: Cell::new(Instant::now() + lab.base.clean_time * SPARE_BUILDS + SPARE_TIME),
        has_compared_removal: Cell::new(false),
    };
    let suspects = edges::classify(&mut search);
    let probed = sources::probed_files(&search)
        .into_iter()
        .map(|it| it.target);
    search.survey.record.probed = probed.collect();
    let record = &mut search.survey.record;
    if lab.request.sabotage {
        let plain = &(&record.inputs - &record.excluded) - &record.build_files;
        record.excluded = &record.inputs - &plain.into_iter().take(1).collect();
    }
    (lab.site.trials).note(&BuildRecord::Surveyed(Box::new(record.clone())));

    for input in search
        .inputs()
        .filter(|it| lab.request.sabotage || lab.base.named.contains(*it))
    {
        let trials = [
            (SPOIL, TrialKind::Spoil, Change::spoil(input)),
            (REMOVE, TrialKind::Remove, Change::remove(input)),
        ];
        for (name, kind, change) in trials.into_iter().filter(|it| search.may_try(it.0)) {
            let name = format!("{name}:{input}");
            if !lab.change_and_undo(kind, &name, &[change], false).await? {
                search.found.borrow_mut().insert(name);
            }
        }
    }
    if !lab.request.sabotage {
        Box::pin(state::new_commit(&search)).await?;
        Box::pin(edges::try_inputs(&search, suspects)).await?;
        Box::pin(sources::add_and_remove(&search)).await?;
        Box::pin(order::try_orders(&search)).await?;
    }
    if !lab.request.sabotage && search.may_be_stale() {
        Box::pin(sources::delete_outputs(&search)).await?;
        Box::pin(sources::fail_steps(&search)).await?;
        Box::pin(state::variables(&search)).await?;
        Box::pin(state::flags(&search)).await?;
        Box::pin(edges::find_waste(&search)).await?;
    }
    Ok(())
}

impl Search<'_> {
    /// The inputs that this run is to try.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        let (record, trials) = (&self.survey.record, self.lab.site.trials);
        let chosen = record.inputs.difference(&record.excluded);
        // These findings are not named by an input, so any may show them.
        let is_open = [RELINK, LEFTOVER]
            .iter()
            .any(|it| trials.narrowing.wants_kind(it))
            || trials.wants(UNCOMMITTED);
        let is_ours =
            |input: &str| self.lab.request.sabotage || trials.narrowing.is_in_shard(input);
        chosen.filter(move |it| (is_open || trials.wants(it)) && is_ours(it))
    }

    pub fn may_try(&self, kind: &str) -> bool {
        let trials = self.lab.site.trials;
        trials.narrowing.wants_kind(kind) && !trials.is_budget_spent()
    }

    /// The same for trials that are not split by input, all of which fall to one shard.
    pub fn owns(&self, kind: &str) -> bool {
        self.may_try(kind) && self.lab.site.trials.narrowing.is_in_shard(kind)
    }

    pub fn has_spare_time(&self) -> bool {
        Instant::now() < self.spare_until.get()
    }

    pub fn add_spare_time(&self, more: Duration) {
        self.spare_until.set(self.spare_until.get() + more);
    }

    /// Whether a trial is worth it that a build which starts anew each time can hardly fail.
    pub fn may_be_stale(&self) -> bool {
        !self.survey.starts_anew || self.has_spare_time()
    }

    pub fn has_found(&self, kind: &str, target: &str) -> bool {
        self.found.borrow().contains(&format!("{kind}:{target}"))
    }

    pub fn found_targets(&self, kind: &str) -> Vec<String> {
        let found = self.found.borrow();
        let targets = found
            .iter()
            .filter_map(|it| it.strip_prefix(kind)?.strip_prefix(':'));
        targets.map(str::to_owned).collect()
    }

    /// The inputs that differ from the last tag, if there is a budget.
    pub async fn recent_inputs(&self) -> BTreeSet<String> {
        let (site, usual) = (self.lab.site, RunSettings::default());
        let mut changed = None;
        if self.lab.request.budget.is_some()
            && let Some(tag) = site
                .ask(&["git", "describe", "--tags", "--abbrev=0"], &usual)
                .await
        {
            let diff = ["git", "diff", "--name-only", "-z", tag.trim(), "--"];
            changed = site.ask(&diff, &usual).await;
        }
        (changed
            .unwrap_or_default()
            .split_terminator('\0')
            .map(str::to_owned))
        .collect()
    }

    pub fn record(&self, trial: BuildTrial) -> Vec<String> {
        let is_of_inputs = matches!(trial.kind, TrialKind::Edit | TrialKind::Spoil);
        let mut inputs = trial.changes.keys();
        if is_of_inputs
            && trial.had_effect
            && inputs.any(|it| !self.survey.record.build_files.contains(it))
        {
            self.lab.note_effect(trial.label.clone(), true);
        }
        if trial.kind == TrialKind::Remove && trial.compared.is_some() {
            self.has_compared_removal.set(true);
        }
        let changed = trial.changed.clone();
        let shown = self.lab.record(trial);
        // Or each later edit, which leaves the tree unlike its commit, would show that again.
        if shown.iter().any(|name| name.starts_with(COMMIT)) {
            self.lab.any_bytes.borrow_mut().extend(changed);
        }
        self.found.borrow_mut().extend(shown.iter().cloned());
        shown
    }

    /// Whether the build wrote an output that one with nothing to do leaves alone.
    pub fn has_reacted(&self, trial: &BuildTrial) -> bool {
        let mut written = trial.rewritten.difference(&self.survey.always_rewritten);
        written.any(|file| self.lab.base.outputs.contains(file) || self.graph.is_written(file))
    }

    /// Tries the changes together, and in smaller groups until each difference has its cause. `first`
    /// is that first build, if it has just been made. Gives the targets whose change fails both builds.
    pub async fn settle(
        &self,
        kind: TrialKind,
        changes: Vec<Change>,
        mut first: Option<OpenTrial>,
    ) -> Result<Vec<String>, Fault> {
        let (mut pending, mut breaking) = (vec![changes], Vec::new());
        while let Some(mut group) = pending.pop() {
            if group.is_empty() || first.is_none() && self.lab.site.trials.is_budget_spent() {
                continue;
            }
            let open = match first.take() {
                Some(open) => open,
                None => self.lab.change(kind, &group).await?,
            };
            let words = open.trial.tested.last_words().to_owned();
            let is_known = !words.is_empty() && self.failures.borrow().contains(&words);
            if !open.trial.tested.succeeded && group.len() > 1 && !is_known {
                pending.extend(split(group, &open.trial.tested.said));
                continue;
            }
            let trial = self.lab.against_clean(open).await?;
            let (has_built, stale) = (trial.tested.succeeded, &trial.changed | &trial.missing);
            let said = trial
                .clean
                .as_ref()
                .map(|it| it.said.clone())
                .unwrap_or_default();
            let shown = self.record(trial);
            let is_named = |change: &Change| {
                (shown.iter())
                    .any(|name| name.split_once(':').is_some_and(|it| it.1 == change.target))
            };
            if !has_built && !shown.is_empty() && kind == TrialKind::Edit {
                self.failures.borrow_mut().insert(words);
            } else if shown.is_empty() && !has_built && group.len() > 1 {
                pending.extend(split(group, &said));
            } else if shown.is_empty() && !has_built {
                breaking.extend(group.pop().map(|change| change.target));
            } else if shown.iter().any(|name| name == UNEXPLAINED) {
                pending.extend(split(group, &said));
            } else if kind != TrialKind::Edit && !shown.is_empty() {
                // The other changes of this kind would most likely show the same cause.
                break;
            } else if group.iter().any(is_named) {
                // A stale file can hide another cause of its own.
                group.retain(|change| {
                    let derived = self.graph.reach([&*change.target]);
                    !is_named(change) && stale.iter().any(|file| derived.contains(&**file))
                });
                pending.push(group);
            }
        }
        Ok(breaking)
    }

    /// Builds after each change by itself, since one that the build sees would hide one that it does
    /// not. Then it holds both sorts to a clean build. Gives the changes that the build reacted to.
    pub async fn screen(
        &self,
        kind: TrialKind,
        changes: Vec<Change>,
    ) -> Result<Vec<Change>, Fault> {
        // Nothing can hide where all is built anew each time.
        if self.survey.starts_anew {
            self.settle(kind, changes.clone(), None).await?;
            return Ok(changes);
        }
        let known = self.found.borrow().len();
        let (mut unseen, mut seen, count) = (Vec::new(), Vec::new(), changes.len());
        for (index, change) in changes.into_iter().enumerate() {
            let is_essential =
                unseen.len() < ESSENTIAL_UNSEEN && index - unseen.len() < ESSENTIAL_SEEN;
            if self.lab.site.trials.is_budget_spent() || !is_essential && !self.has_spare_time() {
                break;
            }
            let open = self.lab.change(kind, std::slice::from_ref(&change)).await?;
            let (has_built, has_reacted) =
                (open.trial.tested.succeeded, self.has_reacted(&open.trial));
            // A build that fails leaves nothing stale, so a clean one can wait.
            if !has_built && (index > 0 || !self.has_spare_time()) {
                self.record(open.trial);
            } else if !has_built || count == 1 || kind == TrialKind::Remove && index < REMOVED_ALONE
            {
                self.settle(kind, vec![change.clone()], Some(open)).await?;
                if count == 1 && has_built && has_reacted {
                    return Ok(vec![change]);
                } else if self.found.borrow().len() > known {
                    return Ok(seen);
                }
            } else {
                (if has_reacted { &mut seen } else { &mut unseen }).push(change);
            }
        }
        self.settle(kind, unseen, None).await?;
        if self.found.borrow().len() == known {
            self.settle(kind, seen.clone(), None).await?;
        }
        Ok(seen)
    }
}

/// Two parts, of which the last is tried first: those that an error message names, or else a half.
fn split(mut group: Vec<Change>, said: &str) -> [Vec<Change>; 2] {
    if group.len() < 2 {
        return [Vec::new(), Vec::new()];
    }
    let is_named = |change: &Change| said.contains(super::name_of(&change.target));
    let (named, others): (Vec<_>, Vec<_>) = group.iter().cloned().partition(is_named);
    match named.is_empty() || others.is_empty() {
        true => [group.split_off(group.len() / 2), group],
        false => [others, named],
    }
}
