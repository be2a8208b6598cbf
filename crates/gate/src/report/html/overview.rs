//! The page's first screen: what was tested, where, and what a reader should know before signing.

use crate::bundle::lane::{Facts, Lane};
use crate::git::commits::describe;
use crate::journal::{ScenarioStatus, excerpt};
use crate::report::{history, requirements};
use crate::requirements::short;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// A subject can be a folder of thousands of files. Each lane's section has them all.
const SHOWN: usize = 4;

#[derive(Serialize)]
pub struct Overview {
    commits: Vec<Commit>,
    subjects: Vec<Subject>,
    more_subjects: usize,
    systems: BTreeSet<String>,
    tools: BTreeSet<String>,
    /// When the newest run began.
    started: Option<String>,
    lanes: Vec<Row>,
    /// Each waiver and warning once, with the lanes that have it.
    waivers: BTreeMap<String, BTreeSet<String>>,
    warnings: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Serialize)]
struct Commit {
    #[serde(flatten)]
    named: history::Named,
    is_dirty: bool,
    /// The lanes count for the commit in question, since this one has its tree.
    has_same_tree: bool,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    name: String,
    sha256: String,
    is_reference: bool,
}

#[derive(Serialize)]
struct Row {
    /// The number of its section.
    number: usize,
    title: String,
    status: &'static str,
    reason: Option<String>,
    system: String,
    scenarios: String,
    witnesses: String,
    time: String,
}

fn system(facts: &Facts) -> String {
    format!("{} {}", facts.begin.platform.os, facts.begin.platform.arch)
}

fn scenarios(facts: &Facts) -> String {
    let all = &facts.evaluation.scenarios;
    let others = all
        .iter()
        .filter(|scenario| scenario.status != ScenarioStatus::Passed);
    let others = Vec::from_iter(others.map(|scenario| scenario.status.words()));
    let passed = format!("{} of {} passed", all.len() - others.len(), all.len());
    match others.is_empty() {
        true => passed,
        false => format!("{passed}, {}", crate::report::text::tally(others)),
    }
}

fn witnesses(facts: &Facts) -> String {
    let run = &facts.evaluation.witnesses;
    let caught = run.iter().filter(|witness| witness.caught_by.is_some());
    match (facts.planned.plan.witnesses.len(), run.len()) {
        (0, _) => "none".to_owned(),
        (planned, 0) => format!("{planned} not run"),
        (planned, _) => format!("{} of {planned} caught", caught.count()),
    }
}

impl Row {
    fn of((number, lane): (usize, &Lane)) -> Self {
        let fact = |show: fn(&Facts) -> String| lane.facts.as_ref().map(show).unwrap_or_default();
        Self {
            number,
            title: lane.title(),
            status: lane.status.name(),
            reason: lane.reason.as_ref().map(|reason| excerpt(reason, 200)),
            system: fact(system),
            scenarios: fact(scenarios),
            witnesses: fact(witnesses),
            time: fact(|facts| format!("{:.1}s", facts.evaluation.elapsed)),
        }
    }
}

/// The commit in question first, and then each other that a lane ran on.
fn commits(asked: Option<&str>, facts: &[&Facts]) -> Vec<Commit> {
    let ran_on = facts.iter().filter_map(|facts| {
        let commit = facts.begin.commit.as_ref()?;
        Some((&*commit.sha, commit.dirty, facts.borrowed_from().is_some()))
    });
    let mut all = Vec::from_iter(BTreeSet::from_iter(ran_on));
    let is_asked = |sha: &str| asked.is_some_and(|asked| sha.starts_with(asked));
    all.extend(
        asked
            .filter(|_| !all.iter().any(|(sha, ..)| is_asked(sha)))
            .map(|sha| (sha, false, false)),
    );
    all.sort_by_key(|(sha, ..)| !is_asked(sha));
    let known = describe(all.iter().map(|(sha, ..)| *sha));
    let commit = |(sha, is_dirty, has_same_tree): (&str, bool, bool)| {
        let about = known.get(sha).cloned().unwrap_or_default();
        Commit {
            named: history::Named::new(short(sha), &about),
            is_dirty,
            has_same_tree: has_same_tree && !is_asked(sha),
        }
    };
    all.into_iter().map(commit).collect()
}

impl Overview {
    /// With a `commit`, it leaves out the lanes that are known to be of others.
    pub fn of(lanes: &[Lane], commit: Option<&str>) -> Self {
        let is_shown = |lane: &Lane| {
            commit.is_none() || lane.facts.as_ref().is_none_or(|facts| facts.is_of(commit))
        };
        let mut shown = Vec::from_iter((1..).zip(lanes).filter(|(_, lane)| is_shown(lane)));
        shown.sort_by_key(|(_, lane)| (lane.status.is_acceptable(), lane.title()));
        let facts = Vec::from_iter(shown.iter().flat_map(|(_, lane)| &lane.facts));

        let (mut waivers, mut warnings) = (BTreeMap::new(), BTreeMap::new());
        for Facts { evaluation, .. } in &facts {
            let note = |notes: &mut BTreeMap<String, BTreeSet<String>>, text| {
                let title = format!("{}/{}", evaluation.suite, evaluation.lane);
                notes.entry(text).or_default().insert(title);
            };
            for waiver in &evaluation.waivers {
                note(&mut waivers, format!("{}: {}", waiver.rule, waiver.reason));
            }
            for warning in requirements::warnings(&evaluation.warnings) {
                note(
                    &mut warnings,
                    format!("{}: {}", warning.name(), excerpt(&warning.detail, 200)),
                );
            }
        }
        let files = facts.iter().flat_map(|facts| &facts.subject);
        let subjects = BTreeSet::from_iter(files.map(|file| Subject {
            name: file.name.clone(),
            sha256: short(&file.sha256).to_owned(),
            is_reference: file.reference,
        }));
        // That a subject is no release must not be among what is left out.
        let mut subjects = Vec::from_iter(subjects);
        subjects.sort_by_key(|subject| !subject.is_reference);
        let tools = facts.iter().flat_map(|facts| &facts.tools);
        Self {
            commits: commits(commit, &facts),
            more_subjects: subjects.len().saturating_sub(SHOWN),
            subjects: subjects.into_iter().take(SHOWN).collect(),
            systems: facts.iter().map(|facts| system(facts)).collect(),
            tools: tools
                .map(|(name, version)| format!("{name} {version}"))
                .collect(),
            started: facts.iter().map(|facts| facts.begin.started.clone()).max(),
            lanes: shown.into_iter().map(Row::of).collect(),
            waivers,
            warnings,
        }
    }
}
