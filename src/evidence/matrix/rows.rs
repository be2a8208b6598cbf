//! The rows of a matrix, and what the observed lanes make of each.

use super::cells::{Cell, State};
use crate::evidence::lane::{Facts, Lane, Status};
use crate::evidence::policy::{Rule, Several};
use crate::journal::Paths;
use crate::suite::error::suggestion;
use crate::suite::version::{self, Range};
use std::collections::{BTreeMap, BTreeSet};
use wildmatch::WildMatch;

/// One required combination.
#[derive(Clone, Default)]
pub(super) struct Row<'a> {
    suite: &'a str,
    lane: &'a str,
    os: Option<&'a str>,
    arch: Option<&'a str>,
    paths: Option<Paths>,
    tools: Vec<(&'a str, Range)>,
    rule: Option<&'a Rule>,
}

pub(super) type Observed<'a> = (&'a Lane, &'a Facts);

/// Each row once for each of the values.
fn multiply<'a, T>(
    rows: Vec<Row<'a>>,
    values: Option<&'a Several<T>>,
    set: impl Fn(&mut Row<'a>, &'a T),
) -> Vec<Row<'a>> {
    let Some(values) = values else { return rows };
    let with = |row: &Row<'a>, value| {
        let mut row = row.clone();
        set(&mut row, value);
        row
    };
    rows.iter()
        .flat_map(|row| values.all().iter().map(|value| with(row, value)))
        .collect()
}

fn for_each_path<'a>(rows: Vec<Row<'a>>, kinds: &BTreeSet<Paths>) -> Vec<Row<'a>> {
    let each = |row: &Row<'a>| {
        Vec::from_iter(kinds.iter().map(|kind| Row {
            paths: Some(*kind),
            ..row.clone()
        }))
    };
    if kinds.is_empty() {
        rows
    } else {
        rows.iter().flat_map(each).collect()
    }
}

/// The names that CI systems use, as Rust spells them.
fn arch(name: &str) -> &str {
    match name {
        "x64" | "amd64" => "x86_64",
        "arm64" => "aarch64",
        other => other,
    }
}

pub(super) fn required<'a>(rule: &'a Rule, observed: &[Observed<'a>]) -> Vec<Row<'a>> {
    let mut rows = vec![Row {
        suite: &rule.suite,
        rule: Some(rule),
        ..Row::default()
    }];
    rows = multiply(rows, rule.os.as_ref(), |row, os| row.os = Some(os.name()));
    rows = multiply(rows, rule.arch.as_ref(), |row, name| {
        row.arch = Some(arch(name))
    });
    let of_the_suite = observed
        .iter()
        .filter(|(_, facts)| facts.begin.suite.name == *rule.suite);
    let kinds: BTreeSet<Paths> = match &rule.paths {
        Some(kinds) => kinds.all().iter().copied().collect(),
        None => of_the_suite
            .flat_map(|(_, facts)| &facts.planned.plan.paths)
            .copied()
            .collect(),
    };
    rows = for_each_path(rows, &kinds);
    for (name, ranges) in &rule.tools {
        rows = multiply(rows, Some(ranges), |row, range| {
            row.tools.push((name, range.0.clone()))
        });
    }
    let globs: Vec<&str> = rule.lanes.as_ref().map_or(vec!["*"], |lanes| {
        lanes.all().iter().map(|glob| &**glob).collect()
    });
    let mut all = Vec::new();
    for row in rows {
        // The stored suites say which lanes there are, so one that never ran is still asked for.
        let of_suite = || {
            observed
                .iter()
                .map(|(_, facts)| *facts)
                .filter(|facts| facts.begin.suite.name == row.suite)
        };
        let is_alike = |facts: &Facts| {
            row.os.is_none_or(|os| os == facts.begin.platform.os)
                && rule.other_vars(facts).is_none()
        };
        let has_alike = of_suite().any(is_alike);
        let telling = of_suite().filter(|facts| !has_alike || is_alike(facts));
        let known: BTreeSet<&str> = telling
            .flat_map(|facts| &facts.planned.lanes)
            .map(String::as_str)
            .collect();
        let mut lanes = BTreeSet::new();
        for glob in &globs {
            let pattern = WildMatch::new(glob);
            let matching: Vec<&str> = known
                .iter()
                .copied()
                .filter(|lane| pattern.matches(lane))
                .collect();
            lanes.extend(if matching.is_empty() {
                vec![*glob]
            } else {
                matching
            });
        }
        all.extend(lanes.into_iter().map(|lane| Row {
            lane,
            ..row.clone()
        }));
    }
    all
}

/// A row for each lane and platform, and for each major version where several were used there.
pub(super) fn as_observed<'a>(observed: &[Observed<'a>]) -> Vec<Row<'a>> {
    let mut places: BTreeMap<_, BTreeSet<BTreeMap<&str, u64>>> = BTreeMap::new();
    let kinds: BTreeSet<_> = observed
        .iter()
        .filter_map(|(_, facts)| facts.begin.paths())
        .collect();
    for (
        _,
        Facts {
            begin,
            tools,
            planned,
            ..
        },
    ) in observed
    {
        let majors = tools
            .iter()
            .filter_map(|(name, text)| Some((name.as_str(), version::parse(text)?.major)));
        let place = (
            &*begin.suite.name,
            &*planned.lane,
            &*begin.platform.os,
            &*begin.platform.arch,
            begin
                .paths()
                .filter(|_| kinds.iter().any(|kind| *kind != Paths::default())),
        );
        places.entry(place).or_default().insert(majors.collect());
    }
    let mut rows = Vec::new();
    for ((suite, lane, os, arch, paths), mut sets) in places {
        if sets.len() > 1 {
            sets.remove(&BTreeMap::new());
        }
        for set in &sets {
            let varying = set
                .iter()
                .filter(|(name, major)| sets.iter().any(|other| other.get(*name) != Some(major)));
            let tools = varying
                .filter_map(|(name, major)| Some((*name, Range::parse(&major.to_string()).ok()?)));
            rows.push(Row {
                suite,
                lane,
                os: Some(os),
                arch: Some(arch),
                paths,
                tools: tools.collect(),
                rule: None,
            });
        }
    }
    rows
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
            // One run can be both in a folder and in the store.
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

impl Row<'_> {
    pub(super) fn is_about(&self, lane: Observed<'_>) -> bool {
        self.is_named(lane.1) && self.elsewhere(lane).is_none()
    }

    pub(super) fn accepts(&self, lane: Observed<'_>) -> bool {
        lane.0.status == Status::Passed
            && self.is_about(lane)
            && self
                .rule
                .is_none_or(|rule| rule.objection(lane.1).is_none())
    }

    fn is_named(&self, facts: &Facts) -> bool {
        facts.begin.suite.name == self.suite && facts.planned.lane == self.lane
    }

    /// How a lane of this name ran somewhere else than the row asks for.
    fn elsewhere(&self, (lane, facts): Observed<'_>) -> Option<String> {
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

    /// Tells a lane that never ran from a name that no stored suite has.
    fn misnamed(&self, observed: &[Observed<'_>]) -> Option<String> {
        let all = || observed.iter().map(|(_, facts)| *facts);
        let lanes = all().filter(|facts| facts.begin.suite.name == self.suite);
        let lanes = lanes.flat_map(|facts| &facts.planned.lanes);
        let lanes: Vec<&str> = lanes.map(String::as_str).collect();
        if lanes.is_empty() {
            let help = suggestion(self.suite, all().map(|facts| &*facts.begin.suite.name))?;
            return Some(format!("no run is of this suite; {help}"));
        }
        let help = suggestion(self.lane, lanes.iter().copied())?;
        (!lanes.contains(&self.lane)).then(|| format!("the suite has no such lane; {help}"))
    }

    pub(super) fn judge(
        &self,
        observed: &[Observed<'_>],
        stale: &dyn Fn(Observed<'_>) -> Option<String>,
    ) -> Cell {
        let mut seen = Vec::new();
        for &(lane, facts) in observed.iter().filter(|(_, facts)| self.is_named(facts)) {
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
        // To fail below one kind of path and pass below another is no flake.
        let kind = |lane: &Lane| lane.facts.as_ref().and_then(|facts| facts.begin.paths());
        let passes: Vec<_> = seen
            .iter()
            .filter(|(_, state, ..)| *state == State::Passed)
            .map(|(.., lane)| kind(lane))
            .collect();
        // An exception is for a flake. Without a pass on the row's terms, the row has none.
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
