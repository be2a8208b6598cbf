//! A row of a matrix, and what the observed lanes make of it.

use super::cells::{Cell, State};
use crate::bundle::lane::{Facts, Lane, Status};
use crate::journal::Paths;
use crate::policy::PolicyEntry;
use crate::suite::error::suggestion;
use crate::suite::version::Range;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// One required combination.
#[derive(Clone, Default)]
pub(super) struct RequiredLane<'a> {
    pub suite: &'a str,
    pub lane: &'a str,
    pub os: Option<&'a str>,
    pub arch: Option<&'a str>,
    pub paths: Option<Paths>,
    pub tools: Vec<(&'a str, Range)>,
    pub rule: Option<&'a PolicyEntry>,
}

pub(super) type JudgedLane<'a> = (&'a Lane, &'a Facts);

/// The names of all lanes that these runs' suites have, run or not.
pub(super) fn lanes_of<'a>(runs: impl Iterator<Item = &'a Facts>) -> BTreeSet<&'a str> {
    let mut seen = HashSet::new();
    let lists = runs
        .map(|facts| &facts.planned.lanes)
        .filter(|list| seen.insert(Arc::as_ptr(list)));
    lists
        .flat_map(|list| list.iter())
        .map(|lane| &*lane.name)
        .collect()
}

/// Observed lanes by their names, so that a row looks at its own alone.
#[derive(Default)]
pub(super) struct ByName<'a> {
    runs: HashMap<(&'a str, &'a str), Vec<JudgedLane<'a>>>,
    /// Each suite's lanes, run or not.
    suites: HashMap<&'a str, BTreeSet<&'a str>>,
}

pub(super) fn name(facts: &Facts) -> (&str, &str) {
    (&facts.begin.suite.name, &facts.planned.lane)
}

impl<'a> ByName<'a> {
    pub fn of(observed: &[JudgedLane<'a>]) -> Self {
        let (mut runs, mut suites) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for &(lane, facts) in observed {
            runs.entry(name(facts)).or_default().push((lane, facts));
            suites.entry(name(facts).0).or_default().push(facts);
        }
        let suites = suites
            .into_iter()
            .map(|(suite, runs)| (suite, lanes_of(runs.into_iter())));
        Self {
            runs,
            suites: suites.collect(),
        }
    }
}

/// The runs of a row that came to a verdict.
#[derive(Default)]
struct Runs {
    /// Of those that passed, shortest first.
    times: Vec<f64>,
    failures: usize,
}

impl Runs {
    fn of<'a>(lanes: impl Iterator<Item = &'a Lane>) -> Self {
        let (mut runs, mut counted) = (Self::default(), BTreeSet::new());
        for lane in lanes {
            // Copies in two folders count once, and so do a failure and its stand-in, whose digests
            // differ.
            let is_new = |Facts { begin, .. }: &&Facts| {
                counted.insert((begin.run.clone(), begin.lane.clone(), begin.started.clone()))
            };
            match (lane.status, lane.facts.as_ref().filter(is_new)) {
                (Status::Passed | Status::Refused, Some(facts)) => {
                    runs.times.push(facts.evaluation.elapsed)
                }
                (Status::Failed | Status::Excused, Some(_)) => runs.failures += 1,
                _ => {}
            }
        }
        runs.times.sort_by(f64::total_cmp);
        runs
    }
}

impl<'a> RequiredLane<'a> {
    /// Tells the rows of one rule apart.
    pub(super) fn key(&self) -> impl Eq + std::hash::Hash + use<'a> {
        let ranges = Vec::from_iter(self.tools.iter().map(|(_, range)| range.to_string()));
        (
            self.lane,
            self.os,
            self.arch,
            self.paths.map(Paths::name),
            ranges,
        )
    }

    pub(super) fn is_about(&self, lane: JudgedLane<'_>) -> bool {
        name(lane.1) == (self.suite, self.lane) && self.elsewhere(lane).is_none()
    }

    pub(super) fn accepts(&self, lane: JudgedLane<'_>) -> bool {
        lane.0.status == Status::Passed
            && self.is_about(lane)
            && self
                .rule
                .is_none_or(|rule| rule.objection(lane.1).is_none())
    }

    /// How a lane of this name ran somewhere else than the row asks for.
    fn elsewhere(&self, (lane, facts): JudgedLane<'_>) -> Option<String> {
        let platform = &facts.begin.platform;
        if self.os.is_some_and(|os| os != platform.os)
            || self.arch.is_some_and(|arch| arch != platform.arch)
        {
            return Some(format!("it ran on {} {}", platform.os, platform.arch));
        }
        match (self.paths, facts.begin.paths()) {
            (Some(wanted), Some(own)) if wanted != own => {
                return Some(format!("its paths were `{}`", own.name()));
            }
            (Some(_), None) if lane.status == Status::Passed => {
                return Some("its kind of path is not known".to_owned());
            }
            _ => {}
        }
        let other_tool = self
            .tools
            .iter()
            .find_map(|(name, range)| match facts.tools.get(*name) {
                Some(version) => {
                    (!range.admits(version)).then(|| format!("it ran with {name} {version}"))
                }
                // A lane that never started has recorded no tool, so it may be any row's.
                None if matches!(
                    lane.status,
                    Status::Skipped | Status::Error | Status::Interrupted
                ) =>
                {
                    None
                }
                None => Some(format!("it records no tool `{name}`")),
            });
        other_tool.or_else(|| self.rule?.other_vars(facts))
    }

    /// A hint if the row names a suite or lane that no stored suite has.
    fn misnamed(&self, observed: &[&ByName<'a>]) -> Option<String> {
        let own = || {
            observed
                .iter()
                .filter_map(|observed| observed.suites.get(self.suite))
        };
        if own().next().is_none() {
            let suites = observed.iter().flat_map(|observed| observed.suites.keys());
            let help = suggestion(self.suite, suites.copied())?;
            return Some(format!("no run is of this suite; {help}"));
        }
        if own().any(|lanes| lanes.contains(self.lane)) {
            return None;
        }
        let help = suggestion(self.lane, own().flatten().copied())?;
        Some(format!("the suite has no such lane; {help}"))
    }

    pub(super) fn judge(
        &self,
        observed: &[&ByName<'a>],
        stale: &dyn Fn(JudgedLane<'_>) -> Option<String>,
    ) -> Cell {
        let mut seen = Vec::new();
        let own = observed
            .iter()
            .filter_map(|observed| observed.runs.get(&(self.suite, self.lane)));
        for &(lane, facts) in own.flatten() {
            let objection = self
                .rule
                .filter(|_| lane.status == Status::Passed)
                .and_then(|rule| rule.objection(facts));
            let reason = lane.reason.clone();
            // The lowest rank decides: nothing hides damage or a failure, and a pass beats the rest.
            let (rank, state, reason) = match (
                self.elsewhere((lane, facts)),
                stale((lane, facts)),
                lane.status,
            ) {
                (Some(_), Some(_), _) => continue,
                (Some(cause), None, _) => (
                    8,
                    State::Missing,
                    Some(format!("not observed there: {cause}")),
                ),
                (_, Some(cause), _) => (7, State::Stale, Some(cause)),
                (.., Status::Invalid) => (0, State::Refused, reason),
                (.., Status::Failed) => (1, State::Failed, reason),
                (.., Status::Excused) => (2, State::Excused, reason),
                (.., Status::Passed) if objection.is_none() => (3, State::Passed, None),
                (.., Status::Passed | Status::Refused) => (4, State::Refused, objection.or(reason)),
                (.., Status::Error | Status::Interrupted) => (5, State::Failed, reason),
                (.., Status::Skipped | Status::SetAside) => (6, State::Skipped, reason),
            };
            seen.push((rank, state, reason, lane));
        }
        // A lane that fails with one kind of path and passes with another is not flaky.
        let kind = |lane: &Lane| lane.facts.as_ref().and_then(|facts| facts.begin.paths());
        let passes: BTreeSet<_> = seen
            .iter()
            .filter(|(_, state, ..)| *state == State::Passed)
            .map(|(.., lane)| kind(lane))
            .collect();
        // An exception excuses only a flake, so it needs a pass on this row's terms.
        for (rank, state, _, lane) in &mut seen {
            if *state == State::Excused && !passes.contains(&kind(lane)) {
                (*rank, *state) = (1, State::Failed);
            }
        }
        let current = seen
            .iter()
            .filter(|(_, state, ..)| !matches!(state, State::Missing | State::Stale));
        let runs = Runs::of(current.map(|(.., lane)| *lane));
        let (status, reason, decisive) = match seen.into_iter().rev().min_by_key(|(rank, ..)| *rank)
        {
            None => (State::Missing, self.misnamed(observed), None),
            Some((_, State::Missing, reason, _)) => (State::Missing, reason, None),
            Some((_, State::Failed, reason, lane)) if !passes.is_empty() => match kind(lane) {
                Some(own) if !passes.contains(&Some(own)) => {
                    let reason = format!(
                        "with the paths `{}`: {}",
                        own.name(),
                        reason.unwrap_or_default()
                    );
                    (State::Failed, Some(reason), Some(lane))
                }
                _ => (State::Flaky, reason, Some(lane)),
            },
            Some((_, state, reason, lane)) => (state, reason, Some(lane)),
        };
        Cell {
            suite: self.suite.to_owned(),
            lane: self.lane.to_owned(),
            os: self.os.map(str::to_owned),
            arch: self.arch.map(str::to_owned),
            paths: self.paths,
            tools: self
                .tools
                .iter()
                .map(|(name, range)| ((*name).to_owned(), range.to_string()))
                .collect(),
            vars: self.rule.map(|rule| rule.vars.clone()).unwrap_or_default(),
            status,
            reason,
            passes: runs.times.len(),
            failures: runs.failures,
            elapsed: runs.times.get(runs.times.len() / 2).copied(),
            same_tree_as: decisive
                .and_then(|lane| Some(lane.facts.as_ref()?.borrowed_from()?.to_owned())),
            dir: decisive.map(|lane| lane.dir.clone()),
        }
    }
}
