//! The audit's verdict on all that lies below some paths.

use crate::artifacts::{Artifact, Tested};
use crate::bundle::advisories::Advisory;
use crate::bundle::lane::{Lane, Status};
use crate::bundles::Bundles;
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Commit, Edition, FORMAT, Paths, Platform, SuiteId};
use crate::matrix::Matrix;
use crate::policy::Policy;
use crate::{excuses, requirements};
use serde::Serialize;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub passed: bool,
    pub lanes: Vec<Audited>,
    /// What is wrong beyond a single lane.
    pub problems: Vec<String>,
    /// What a reader should look into, though it fails nothing.
    pub warnings: Vec<String>,
    /// What today's judge would object to in evidence of older editions. It fails nothing.
    pub advisories: Vec<String>,
    /// The files to be published.
    pub subjects: Vec<Published>,
    /// Verdicts, in all lanes, that rest on data which redaction removed.
    pub unverifiable: u64,
    /// The required lanes, if there is a policy.
    pub matrix: Option<Matrix>,
}

#[derive(Debug, Serialize)]
pub struct Published {
    pub path: String,
    pub sha256: String,
    /// Its names among the subjects of the lanes that passed.
    pub tested_as: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Audited {
    #[serde(serialize_with = "crate::journal::json::path")]
    pub dir: PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    /// The edition that it was judged by.
    pub edition: Option<Edition>,
    pub advisories: Vec<Advisory>,
    pub suite: Option<SuiteId>,
    pub lane: Option<String>,
    pub commit: Option<Commit>,
    /// Whether it counts for another commit than its own, which has the same tree.
    pub same_tree: bool,
    pub platform: Option<Platform>,
    pub paths: Option<Paths>,
    pub subject: Vec<SubjectFile>,
    /// The vars that were not at their defaults.
    pub set: Vec<String>,
    pub witnesses: usize,
    pub waivers: Vec<String>,
    pub unverifiable: u64,
    /// How many inputs, cases and the like its explorers left for lack of time.
    pub beyond_budget: u64,
    /// The fingerprint of the key that signed it.
    pub key: Option<String>,
    /// That key's name among the allowed signers.
    pub signer: Option<String>,
}

impl Audited {
    fn of(lane: &Lane) -> Self {
        let facts = lane.facts.as_ref();
        let begin = facts.map(|facts| &facts.begin);
        Self {
            dir: lane.dir.clone(),
            status: lane.status,
            reason: lane.reason.clone(),
            edition: begin.map(|begin| begin.edition),
            advisories: facts
                .map(|facts| facts.advisories.clone())
                .unwrap_or_default(),
            suite: begin.map(|begin| begin.suite.clone()),
            lane: begin.map(|begin| begin.lane.clone()),
            commit: begin.and_then(|begin| begin.commit.clone()),
            same_tree: facts.is_some_and(|facts| facts.borrowed_from().is_some()),
            platform: begin.map(|begin| begin.platform.clone()),
            paths: begin.and_then(|begin| begin.paths()),
            subject: facts.map(|facts| facts.subject.clone()).unwrap_or_default(),
            set: (facts.map(|facts| facts.planned.changed_vars.clone())).unwrap_or_default(),
            witnesses: lane
                .accepted()
                .map_or(0, |facts| facts.evaluation.witnesses.len()),
            waivers: facts
                .iter()
                .flat_map(|facts| facts.planned.plan.waive.keys().cloned())
                .collect(),
            unverifiable: facts.map_or(0, |facts| facts.evaluation.metrics.unverifiable),
            beyond_budget: (facts
                .iter()
                .flat_map(|facts| &facts.evaluation.explorations))
            .flat_map(|it| it.coverage.iter().flat_map(|unit| &unit.untried))
            .filter(|untried| untried.reason == crate::evidence::Untried::BUDGET)
            .fold(0, |sum, untried| sum.saturating_add(untried.count)),
            key: facts.and_then(|facts| {
                Some(
                    facts
                        .key
                        .as_ref()?
                        .fingerprint(Default::default())
                        .to_string(),
                )
            }),
            signer: facts.and_then(|facts| facts.signer.clone()),
        }
    }
}

/// A warning for evidence without a `subject`, which nothing ties to the published files.
fn without_subject(lanes: &[Lane]) -> Option<String> {
    let bare = lanes
        .iter()
        .filter_map(Lane::accepted)
        .filter(|facts| facts.subject.is_empty());
    let suites = std::collections::BTreeSet::from_iter(bare.map(|facts| &*facts.begin.suite.name));
    let suites = Vec::from_iter(suites).join(", ");
    (!suites.is_empty()).then(|| format!("the evidence of {suites} names no `subject`, so it does not say which files were tested"))
}

impl Audit {
    /// Every lane must be acceptable here, whereas a matrix looks only at the lanes that it requires.
    pub fn of(
        bundles: &mut Bundles,
        policy: Option<&Policy>,
        commits: &[String],
        now: SystemTime,
    ) -> Self {
        if let [commit] = commits {
            requirements::commit(&mut bundles.lanes, commit);
        }
        let matrix = policy.map(|policy| Matrix::of(bundles, Some(policy), commits, now));
        excuses::set_aside(&mut bundles.lanes);
        let mut problems = bundles.problems.clone();
        let all = || bundles.lanes.iter();
        let counting = all().filter(|lane| lane.status != Status::SetAside);
        problems.extend(
            bundles.missing_shards(
                counting.flat_map(|lane| &lane.facts),
                all()
                    .filter(|lane| !lane.is_stored_and_dirty())
                    .flat_map(|lane| &lane.facts),
            ),
        );
        if all().all(|lane| matches!(lane.status, Status::Skipped | Status::SetAside)) {
            problems.push(format!("there is no evidence {}", bundles.searched));
        }
        let lanes: Vec<Audited> = all().map(Audited::of).collect();
        let is_sound = all().all(|lane| lane.status.is_acceptable());
        let tested = Tested::of(if bundles.artifacts.is_empty() {
            &[]
        } else {
            &bundles.lanes
        });
        let published = |artifact: &Artifact| Published {
            path: artifact.path.clone(),
            sha256: artifact.sha256.clone(),
            tested_as: Vec::from_iter(tested.names(artifact).into_iter().map(str::to_owned)),
        };
        Self {
            format: FORMAT,
            warnings: bundles
                .warnings
                .iter()
                .cloned()
                .chain(without_subject(&bundles.lanes))
                .collect(),
            advisories: bundles.lanes.iter().flat_map(Lane::advisories).collect(),
            subjects: bundles.artifacts.iter().map(published).collect(),
            passed: is_sound
                && problems.is_empty()
                && matrix.as_ref().is_none_or(|matrix| matrix.met),
            unverifiable: lanes.iter().map(|lane| lane.unverifiable).sum(),
            lanes,
            problems,
            matrix,
        }
    }
}
