//! Which rows a matrix has.

use super::rows::{JudgedLane, RequiredLane, lanes_of};
use crate::bundle::lane::Facts;
use crate::journal::Paths;
use crate::policy::{Policy, PolicyEntry, Several};
use crate::suite::version::{self, Range};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use wildmatch::WildMatch;

/// Each row once for each of the values.
fn multiply<'a, T>(
    rows: Vec<RequiredLane<'a>>,
    values: Option<&'a Several<T>>,
    set: impl Fn(&mut RequiredLane<'a>, &'a T),
) -> Vec<RequiredLane<'a>> {
    let Some(values) = values else { return rows };
    let with = |row: &RequiredLane<'a>, value| {
        let mut row = row.clone();
        set(&mut row, value);
        row
    };
    rows.iter()
        .flat_map(|row| values.all().iter().map(|value| with(row, value)))
        .collect()
}

fn for_each_path<'a>(
    rows: Vec<RequiredLane<'a>>,
    kinds: &BTreeSet<Paths>,
) -> Vec<RequiredLane<'a>> {
    let each = |row: &RequiredLane<'a>| {
        Vec::from_iter(kinds.iter().map(|kind| RequiredLane {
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

fn required<'a>(rule: &'a PolicyEntry, observed: &[JudgedLane<'a>]) -> Vec<RequiredLane<'a>> {
    let mut rows = vec![RequiredLane {
        suite: &rule.suite,
        rule: Some(rule),
        ..RequiredLane::default()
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
        let known = lanes_of(telling);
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
        all.extend(lanes.into_iter().map(|lane| RequiredLane {
            lane,
            ..row.clone()
        }));
    }
    all
}

/// A row for each lane and platform, and for each major version where several were used there.
fn as_observed<'a>(observed: &[JudgedLane<'a>]) -> Vec<RequiredLane<'a>> {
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
            rows.push(RequiredLane {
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

/// The rows of a matrix, and for each commit which of them it must have.
type Rows<'a> = (Vec<RequiredLane<'a>>, Vec<Vec<bool>>);

/// Each commit needs the rows that it would need alone. `own` has each commit's lanes.
pub(super) fn of_each_commit<'a>(
    policy: &'a Policy,
    own: &[Vec<JudgedLane<'a>>],
    others: &[JudgedLane<'a>],
) -> Rows<'a> {
    let (mut rows, mut needed) = (Vec::new(), vec![Vec::new(); own.len()]);
    for rule in &policy.require {
        let knows = |lanes: &&Vec<JudgedLane<'_>>| {
            lanes
                .iter()
                .any(|(_, facts)| facts.begin.suite.name == *rule.suite)
        };
        let each = Vec::from_iter(
            own.iter()
                .map(|lanes| Some(required(rule, Some(lanes).filter(knows)?))),
        );
        let mut known = HashSet::new();
        let new = each
            .iter()
            .flatten()
            .flatten()
            .filter(|row| known.insert(row.key()));
        let mut all = Vec::from_iter(new.cloned());
        if all.is_empty() {
            all = required(rule, others);
        }
        // A commit with no run of the suite lacks every row.
        for (needed, own) in needed.iter_mut().zip(&each) {
            let own = own
                .as_ref()
                .map(|own| HashSet::<_>::from_iter(own.iter().map(RequiredLane::key)));
            let needs =
                |row: &RequiredLane<'a>| own.as_ref().is_none_or(|own| own.contains(&row.key()));
            needed.extend(all.iter().map(needs));
        }
        rows.extend(all);
    }
    (rows, needed)
}

/// All that ran. In a range, a commit does not need a lane that its own suite lacks.
pub(super) fn of_no_policy<'a>(
    observed: &[JudgedLane<'a>],
    own: &[Vec<JudgedLane<'a>>],
) -> Rows<'a> {
    let rows = as_observed(observed);
    let needs = |lanes: &Vec<JudgedLane<'a>>| {
        let mut runs = HashMap::<_, Vec<_>>::new();
        for &(_, facts) in lanes.iter().filter(|_| own.len() > 1) {
            let place = (&*facts.begin.suite.name, Some(&*facts.begin.platform.os));
            runs.entry(place).or_default().push(facts);
        }
        let known = runs
            .into_iter()
            .map(|(place, runs)| (place, lanes_of(runs.into_iter())));
        let known = HashMap::<_, _>::from_iter(known);
        let needs = |row: &RequiredLane<'a>| {
            known
                .get(&(row.suite, row.os))
                .is_none_or(|lanes| lanes.contains(row.lane))
        };
        rows.iter().map(needs).collect()
    };
    let needed = own.iter().map(needs).collect();
    (rows, needed)
}
