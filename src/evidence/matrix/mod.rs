//! Required lanes against observed ones, for one commit or several.

mod rows;

use super::bundles::Bundles;
use super::lane::{Facts, Status};
use super::policy::{Policy, Rule};
use super::requirements::other_commit;
use crate::journal::Paths;
use rows::{Observed, Row};
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Passed,
    Failed,
    /// It both passed and failed on this commit.
    Flaky,
    /// It passed, but not on the terms asked for, or its files are damaged.
    Refused,
    Skipped,
    /// Observed only on another commit or on none, in a dirty tree or too long ago.
    Stale,
    Missing,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Refused => "refused",
            Self::Skipped => "skipped",
            Self::Stale => "stale",
            Self::Missing => "missing",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Matrix {
    /// Whether every commit is accepted.
    pub met: bool,
    /// Without a policy, the rows are only what happened to be observed.
    pub has_policy: bool,
    pub commits: Vec<Column>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Column {
    /// Null for runs outside a repository.
    pub commit: Option<String>,
    pub met: bool,
    /// In the same order for every commit.
    pub lanes: Vec<Cell>,
    pub problems: Vec<String>,
    /// Lanes of this commit that the policy does not ask for, and that failed.
    pub other_failures: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Cell {
    pub suite: String,
    pub lane: String,
    pub os: Option<String>,
    pub arch: Option<String>,
    pub paths: Option<Paths>,
    /// Version ranges by tool.
    pub tools: BTreeMap<String, String>,
    /// The values that the policy asks of vars.
    pub vars: BTreeMap<String, serde_json::Value>,
    pub status: State,
    pub reason: Option<String>,
    /// The folder of the lane that decided it.
    #[serde(serialize_with = "crate::journal::json::optional_path")]
    pub dir: Option<PathBuf>,
}

impl Cell {
    /// Where the lane is asked for, as in `linux, java 17`.
    pub fn place(&self) -> String {
        let tools = self
            .tools
            .iter()
            .map(|(name, range)| format!("{name} {range}"));
        let vars = self
            .vars
            .iter()
            .map(|(key, value)| format!("{key}={}", crate::journal::json::stringify(value)));
        let parts: Vec<String> = self
            .os
            .iter()
            .chain(&self.arch)
            .cloned()
            .chain(self.paths.map(|kind| format!("paths: {}", kind.name())))
            .chain(tools)
            .chain(vars)
            .collect();
        if parts.is_empty() {
            "anywhere".to_owned()
        } else {
            parts.join(", ")
        }
    }
}

fn is_of(facts: &Facts, commit: Option<&str>) -> bool {
    match (&facts.begin.commit, commit) {
        (Some(own), Some(commit)) => own.sha.starts_with(commit),
        (own, commit) => own.is_none() && commit.is_none(),
    }
}

/// What all columns of a matrix share.
struct Frame<'a> {
    bundles: &'a Bundles,
    policy: Option<&'a Policy>,
    rows: Vec<Row<'a>>,
    now: SystemTime,
}

impl Frame<'_> {
    fn column(&self, commit: Option<&str>, observed: &[Observed<'_>]) -> Column {
        let Self {
            bundles,
            policy,
            rows,
            now,
        } = self;
        // Age ends a pass, but does not excuse a failure.
        let stale = |(lane, facts): Observed<'_>| {
            let by_policy = || {
                let policy = policy.filter(|_| lane.status != Status::Failed)?;
                (policy.lacks_commit(facts)).or_else(|| policy.too_old(facts, *now))
            };
            other_commit(facts.begin.commit.as_ref(), commit).or_else(by_policy)
        };
        let lanes: Vec<Cell> = rows.iter().map(|row| row.judge(observed, &stale)).collect();
        let current = || {
            observed
                .iter()
                .copied()
                .filter(|lane| stale(*lane).is_none())
        };

        let mut problems = bundles.missing_shards(current().map(|(lane, _)| lane));
        // Where no lane counts, the rows say why, and the files are not to blame.
        let counting: Vec<_> = current()
            .filter(|lane| rows.iter().any(|row| row.accepts(*lane)))
            .collect();
        let files = counting
            .iter()
            .flat_map(|(_, facts)| &facts.subject)
            .filter(|_| !bundles.artifacts.is_empty());
        let tested: HashSet<&String> = files.map(|file| &file.sha256).collect();
        for artifact in bundles.artifacts.iter().filter(|_| !counting.is_empty()) {
            if !tested.contains(&artifact.sha256) {
                problems.push(format!("no lane that counts tested {}", artifact.path));
            }
        }
        let others = current().filter(|lane| {
            lane.0.status == Status::Failed && !rows.iter().any(|row| row.is_about(*lane))
        });
        let is_fine = |cell: &Cell| {
            cell.status == State::Passed || (cell.status == State::Skipped && policy.is_none())
        };
        Column {
            commit: commit.map(str::to_owned),
            met: problems.is_empty()
                && lanes.iter().all(is_fine)
                && lanes.iter().any(|cell| cell.status == State::Passed),
            other_failures: others
                .map(|(lane, _)| format!("{} in {}", lane.title(), lane.dir.display()))
                .collect(),
            lanes,
            problems,
        }
    }
}

impl Matrix {
    /// With no `commits`, it is about the commit of the newest run.
    pub fn of(
        bundles: &Bundles,
        policy: Option<&Policy>,
        commits: &[String],
        now: SystemTime,
    ) -> Self {
        let observed: Vec<Observed<'_>> = bundles
            .lanes
            .iter()
            .filter_map(|lane| Some((lane, lane.facts.as_ref()?)))
            .collect();
        let newest = observed
            .iter()
            .map(|(_, facts)| &facts.begin)
            .max_by_key(|begin| &begin.started);
        let commits: Vec<Option<&str>> = match commits {
            [] => vec![newest.and_then(|begin| Some(begin.commit.as_ref()?.sha.as_str()))],
            named => named.iter().map(|sha| Some(sha.as_str())).collect(),
        };
        let (asked, others): (Vec<Observed<'_>>, Vec<_>) = observed
            .iter()
            .partition(|(_, facts)| commits.iter().any(|commit| is_of(facts, *commit)));
        // Another commit's suite may have had other lanes.
        let is_known = |rule: &Rule| {
            asked
                .iter()
                .any(|(_, facts)| facts.begin.suite.name == *rule.suite)
        };
        let required = |rule| rows::required(rule, if is_known(rule) { &asked } else { &others });
        let rows = match policy {
            Some(policy) => policy.require.iter().flat_map(required).collect(),
            None => rows::as_observed(&observed),
        };

        let frame = Frame {
            bundles,
            policy,
            rows,
            now,
        };
        let column = |&commit: &Option<&str>| {
            // What belongs in another column is not stale in this one.
            let own = asked.iter().filter(|(_, facts)| is_of(facts, commit));
            frame.column(
                commit,
                &others.iter().chain(own).copied().collect::<Vec<_>>(),
            )
        };
        let commits: Vec<Column> = commits.iter().map(column).collect();

        // A damaged lane cannot be trusted to say which commit or row it belongs to.
        let invalid = bundles
            .lanes
            .iter()
            .filter(|lane| lane.status == Status::Invalid);
        let invalid = invalid.map(|lane| {
            format!(
                "{}: {}",
                lane.dir.display(),
                lane.reason.as_deref().unwrap_or("")
            )
        });
        let problems: Vec<String> = bundles.problems.iter().cloned().chain(invalid).collect();
        Self {
            met: problems.is_empty() && commits.iter().all(|column| column.met),
            has_policy: policy.is_some(),
            commits,
            problems,
            warnings: bundles.warnings.clone(),
        }
    }
}
