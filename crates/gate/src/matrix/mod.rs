//! Required lanes against observed ones, for one commit or several.

mod cells;
mod history;
mod requiring;
mod rows;

use crate::bundle::lane::{Facts, Lane, Status};
use crate::bundles::Bundles;
use crate::git::commits::{self, Description};
use crate::policy::Policy;
use crate::requirements::other_commit;
pub use cells::{Cell, Column, State};
pub use history::History;
use rows::{ByName, JudgedLane, RequiredLane, name};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

#[derive(Debug, Serialize)]
pub struct Matrix {
    /// Whether every commit is accepted.
    pub met: bool,
    /// Without a policy, the rows are only what happened to be observed.
    pub has_policy: bool,
    /// Newest first.
    pub commits: Vec<Column>,
    /// One for each row, over all the commits.
    pub history: Vec<History>,
    /// Each failure that an exception covers, with the signer and the reason.
    pub exceptions: Vec<String>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

/// What all columns of a matrix share.
struct SharedColumns<'a> {
    bundles: &'a Bundles,
    policy: Option<&'a Policy>,
    rows: Vec<RequiredLane<'a>>,
    /// The runs of no commit in question, which can only make a row stale.
    others: ByName<'a>,
}

/// For each commit, the lanes that count for it. Then those that count for any, and those that count for none.
fn by_commit<'a>(
    observed: &[JudgedLane<'a>],
    commits: &[Option<&str>],
) -> (Vec<Vec<JudgedLane<'a>>>, [Vec<JudgedLane<'a>>; 2]) {
    let mut columns = HashMap::<_, Vec<_>>::new();
    for (index, commit) in commits.iter().enumerate() {
        columns.entry(*commit).or_default().push(index);
    }
    // A commit may be abbreviated.
    let lengths: HashSet<usize> = commits.iter().flatten().map(|sha| sha.len()).collect();
    let columns_of = |facts: &Facts| -> HashSet<usize> {
        let Some(own) = &facts.begin.commit else {
            return columns.get(&None).into_iter().flatten().copied().collect();
        };
        let all = facts.stands_for.iter().chain([&own.sha]);
        let starts = all.flat_map(|sha| lengths.iter().filter_map(|length| sha.get(..*length)));
        starts
            .filter_map(|start| columns.get(&Some(start)))
            .flatten()
            .copied()
            .collect()
    };
    let (mut own, mut sorted) = (vec![Vec::new(); commits.len()], [Vec::new(), Vec::new()]);
    for &lane in observed {
        let columns = columns_of(lane.1);
        sorted[usize::from(columns.is_empty())].push(lane);
        columns.into_iter().for_each(|index| own[index].push(lane));
    }
    (own, sorted)
}

impl<'a> SharedColumns<'a> {
    /// `needed` says which rows this commit must have. `now` is given only for the commit that is to be released today.
    fn column(
        &self,
        commit: Option<&str>,
        observed: &[JudgedLane<'a>],
        needed: &[bool],
        now: Option<SystemTime>,
    ) -> Column {
        let Self {
            bundles,
            policy,
            rows,
            others,
        } = self;
        let own = ByName::of(observed);
        let mut named = HashMap::<_, Vec<_>>::new();
        for row in rows {
            named.entry((row.suite, row.lane)).or_default().push(row);
        }
        let rows_for = |(_, facts): JudgedLane<'a>| named.get(&name(facts)).into_iter().flatten();
        // A pass can be too old to count, but a failure cannot.
        let stale = |(lane, facts): JudgedLane<'_>| {
            let by_policy = || {
                let policy =
                    policy.filter(|_| !matches!(lane.status, Status::Failed | Status::Excused))?;
                (policy.lacks_commit(facts)).or_else(|| policy.too_old(facts, now?))
            };
            other_commit(facts, commit).or_else(by_policy)
        };
        let cell = |(row, is_needed): (&RequiredLane<'a>, &bool)| match is_needed {
            true => row.judge(&[others, &own], &stale),
            false => Cell {
                status: State::NotRequired,
                ..row.judge(&[], &stale)
            },
        };
        let lanes: Vec<Cell> = rows.iter().zip(needed).map(cell).collect();
        let current = || {
            observed
                .iter()
                .copied()
                .filter(|lane| stale(*lane).is_none())
        };

        // A shard that is too old is stale, and its rows say so. It is not missing.
        let present = observed.iter().map(|(_, facts)| *facts);
        let mut problems = bundles.missing_shards(
            current().map(|(_, facts)| facts),
            present.filter(|facts| other_commit(facts, commit).is_none()),
        );
        // If no lane counts, the rows already say why, so do not also report the files as untested.
        let counting: Vec<_> = current()
            .filter(|lane| rows_for(*lane).any(|row| row.accepts(*lane)))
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
            lane.0.status == Status::Failed && !rows_for(*lane).any(|row| row.is_about(*lane))
        });
        let is_fine = |cell: &Cell| {
            cell.has_passed()
                || cell.status == State::NotRequired
                || (cell.status == State::Skipped && policy.is_none())
        };
        Column {
            commit: commit.map(str::to_owned),
            description: Description::default(),
            met: problems.is_empty()
                && lanes.iter().all(is_fine)
                && lanes.iter().any(Cell::has_passed),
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
        let mut observed: Vec<JudgedLane<'_>> = bundles
            .lanes
            .iter()
            .filter_map(|lane| Some((lane, lane.facts.as_ref()?)))
            .collect();
        // A run in a dirty tree may have had other lanes, which must not become rows.
        if observed.iter().any(|(_, facts)| !facts.is_dirty()) {
            observed.retain(|(lane, _)| !lane.is_stored_and_dirty());
        }
        let newest = observed
            .iter()
            .map(|(_, facts)| &facts.begin)
            .max_by_key(|begin| &begin.started);
        let commits: Vec<Option<&str>> = match commits {
            [] => vec![newest.and_then(|begin| Some(begin.commit.as_ref()?.sha.as_str()))],
            named => named.iter().map(|sha| Some(sha.as_str())).collect(),
        };
        let (own, [asked, others]) = by_commit(&observed, &commits);
        let (rows, needed) = match policy {
            Some(policy) => requiring::of_each_commit(policy, &own, &others),
            None => requiring::of_no_policy(&observed, &own),
        };

        let frame = SharedColumns {
            bundles,
            policy,
            rows,
            others: ByName::of(&others),
        };
        let column = |(index, &commit): (usize, &Option<&str>)| {
            // What belongs in another column is not stale in this one.
            frame.column(
                commit,
                &own[index],
                &needed[index],
                (index == 0).then_some(now),
            )
        };
        let commits: Vec<Column> = commits.iter().enumerate().map(column).collect();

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
            history: (0..frame.rows.len())
                .map(|row| History::of(&commits, row))
                .collect(),
            exceptions: (asked.iter().map(|(lane, _)| *lane))
                .filter_map(Lane::exception)
                .collect(),
            commits,
            problems,
            warnings: bundles.warnings.clone(),
        }
    }

    /// Adds what git knows of each commit.
    pub fn described(mut self) -> Self {
        let known = commits::describe(
            self.commits
                .iter()
                .filter_map(|column| column.commit.as_deref()),
        );
        for column in &mut self.commits {
            let description = column.commit.as_ref().and_then(|sha| known.get(sha));
            column.description = description.cloned().unwrap_or_default();
        }
        self
    }
}
