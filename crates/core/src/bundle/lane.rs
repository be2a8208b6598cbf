//! An audited lane. All that is reported of one is derived from its journal.

use super::advisories::Advisory;
use super::derive;
use super::replay::{Replayed, StoredPlan};
use crate::evidence::{Evaluation, Metrics};
use crate::journal::replies::subject::{SubjectFile, has_reference};
use crate::journal::{Begin, FORMAT, LaneStatus};
use crate::suite::version;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has evidence, and the evidence holds.
    Passed,
    Failed,
    Skipped,
    Error,
    Interrupted,
    /// Its evidence holds, but is not of the commit, subject, signer or edition that was asked for.
    Refused,
    /// Its files are damaged or contradict each other.
    Invalid,
    /// It failed, another run of it passed, and an exception that the policy allows covers this failure.
    Excused,
    /// It is in the store and is ignored: its tree was dirty, or a passing rerun replaces it.
    SetAside,
}

impl Status {
    /// Whether an audit can pass with such a lane.
    pub fn is_acceptable(self) -> bool {
        matches!(
            self,
            Self::Passed | Self::Skipped | Self::Excused | Self::SetAside
        )
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Error => "error",
            Self::Interrupted => "interrupted",
            Self::Refused => "refused",
            Self::Invalid => "invalid",
            Self::Excused => "excused",
            Self::SetAside => "set aside",
        }
    }
}

impl From<LaneStatus> for Status {
    fn from(status: LaneStatus) -> Self {
        match status {
            LaneStatus::Passed => Self::Passed,
            LaneStatus::Failed => Self::Failed,
            LaneStatus::Skipped => Self::Skipped,
            LaneStatus::Error => Self::Error,
            LaneStatus::Interrupted => Self::Interrupted,
        }
    }
}

pub struct Lane {
    /// As the user knows it, which may lead through an archive or a ref.
    pub dir: PathBuf,
    /// Where its files can be read.
    pub files: PathBuf,
    pub is_stored: bool,
    pub status: Status,
    pub reason: Option<String>,
    /// None if the journal cannot be judged at all.
    pub facts: Option<Facts>,
}

pub struct Facts {
    pub begin: Begin,
    pub planned: Arc<StoredPlan>,
    pub evaluation: Evaluation,
    /// Versions by name.
    pub tools: BTreeMap<String, String>,
    pub subject: Vec<SubjectFile>,
    /// What the MCP servers offered, as JSON text: a tree for each of many lanes would fill memory.
    pub mcp: String,
    /// Each server's surface as JSON text, without the tools, which `mcp` has.
    pub surfaces: String,
    /// Only if a policy asks for it.
    pub strength: Option<super::score::Score>,
    /// The SHA-256 of `evidence.json`, if it holds.
    pub evidence: Option<String>,
    /// The SHA-256 of its journal, if it failed: an exception names a failure by that.
    pub failed_journal: Option<String>,
    /// With the policy's `same_tree`: the audited commits that have the tree that it ran on.
    pub stands_for: Vec<String>,
    /// The key whose signature holds, whether or not anyone trusts that key.
    pub key: Option<ssh_key::public::KeyData>,
    /// Who the allowed signers say that this key is.
    pub signer: Option<String>,
    /// For evidence of an older edition.
    pub advisories: Vec<Advisory>,
}

/// A lane's suite, name, system and architecture; its commit; and whether its tree was dirty.
pub type LaneKey<'a> = ([&'a String; 4], Option<&'a String>, bool);

impl Facts {
    pub(super) fn of(replayed: &Replayed) -> Self {
        let Replayed {
            begin,
            verdict,
            planned,
            ..
        } = replayed;
        Self {
            begin: begin.clone(),
            planned: planned.clone(),
            evaluation: derive::evaluation(&begin.suite.name, &begin.lane, verdict),
            tools: verdict
                .tools
                .iter()
                .map(|(name, tool)| (name.clone(), tool.version.clone()))
                .collect(),
            subject: verdict.domains.subject.clone(),
            mcp: verdict.domains.mcp.to_string(),
            surfaces: serde_json::json!(verdict.domains.surfaces).to_string(),
            strength: None,
            evidence: None,
            failed_journal: None,
            stands_for: Vec::new(),
            key: None,
            signer: None,
            advisories: Vec::new(),
        }
    }

    /// The commit that it counts for.
    pub fn sources(&self) -> Option<&String> {
        let own = self.begin.commit.as_ref().map(|commit| &commit.sha);
        self.stands_for.first().or(own)
    }

    /// Whether it counts for this commit, which may be abbreviated.
    pub fn is_of(&self, commit: Option<&str>) -> bool {
        match (&self.begin.commit, commit) {
            (Some(own), Some(commit)) => {
                let mut all = self.stands_for.iter().chain([&own.sha]);
                all.any(|sha| sha.starts_with(commit))
            }
            (own, commit) => own.is_none() && commit.is_none(),
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.begin
            .commit
            .as_ref()
            .is_some_and(|commit| commit.dirty)
    }

    /// Its own commit, if it counts for another one.
    pub fn borrowed_from(&self) -> Option<&str> {
        let own = &self.begin.commit.as_ref()?.sha;
        let is_own = |sha: &String| own.starts_with(sha);
        (!self.stands_for.iter().all(is_own)).then_some(own)
    }

    /// Equal for runs of one lane on the same sources and system.
    pub fn lane_key(&self) -> LaneKey<'_> {
        let Begin {
            suite, platform, ..
        } = &self.begin;
        let names = [
            &suite.name,
            &self.planned.lane,
            &platform.os,
            &platform.arch,
        ];
        (names, self.sources(), self.is_dirty())
    }

    /// Whether this is `other` run again: the same lane, sources, system, paths and major versions.
    /// A lane that could not start has recorded neither its tools nor its paths.
    pub fn repeats(&self, other: &Self) -> bool {
        let major = |text: &str| version::parse(text).map(|version| version.major);
        let has_tool = |(name, version): (&String, &String)| {
            self.tools
                .get(name)
                .is_some_and(|own| major(own) == major(version))
        };
        self.lane_key() == other.lane_key()
            && other
                .begin
                .paths()
                .is_none_or(|kind| self.begin.paths() == Some(kind))
            && other.tools.iter().all(has_tool)
    }

    /// Whether it also had the suite and vars that `other` had, and witnesses if that had them.
    pub fn repeats_exactly(&self, other: &Self) -> bool {
        let (own, other_begin) = (&self.begin, &other.begin);
        self.repeats(other)
            && self.planned.suite.sha256 == other.planned.suite.sha256
            && own.vars == other_begin.vars
            && own.witnesses >= other_begin.witnesses
    }

    pub fn is_reference(&self) -> bool {
        has_reference(&self.subject)
    }
}

impl Lane {
    /// `SUITE/LANE`, or the folder if not even that is known.
    pub fn title(&self) -> String {
        match &self.facts {
            Some(facts) => format!("{}/{}", facts.begin.suite.name, facts.begin.lane),
            None => self.dir.display().to_string(),
        }
    }

    /// Each advisory as one text, with the lane's name.
    pub fn advisories(&self) -> impl Iterator<Item = String> {
        let all = self.facts.iter().flat_map(|facts| &facts.advisories);
        all.map(|Advisory { code, message }| format!("{}: [{code}] {message}", self.title()))
    }

    /// Its name, with who excused its failure and why.
    pub fn exception(&self) -> Option<String> {
        let reason = self
            .reason
            .as_ref()
            .filter(|_| self.status == Status::Excused)?;
        Some(format!("{}: {reason}", self.title()))
    }

    /// Such a run is ignored, since it cannot be removed from the store as it can from a folder.
    pub fn is_stored_and_dirty(&self) -> bool {
        self.is_stored && self.facts.as_ref().is_some_and(Facts::is_dirty)
    }

    pub fn is_failure_of_its_commit(&self) -> bool {
        self.status == Status::Failed && !self.is_stored_and_dirty()
    }

    /// The facts of a lane that passed.
    pub fn accepted(&self) -> Option<&Facts> {
        self.facts
            .as_ref()
            .filter(|_| self.status == Status::Passed)
    }

    /// Its evaluation, with the status and reason that the audit gave it.
    pub fn as_evaluation(&self) -> Evaluation {
        let unknown = || Evaluation {
            format: FORMAT,
            suite: "unreadable".to_owned(),
            lane: self.title(),
            status: LaneStatus::Error,
            reason: None,
            elapsed: 0.0,
            scenarios: Vec::new(),
            explorations: Vec::new(),
            metrics: Metrics::default(),
            failures: Vec::new(),
            warnings: Vec::new(),
            waivers: Vec::new(),
            witnesses: Vec::new(),
            work: None,
        };
        let mut evaluation = self
            .facts
            .as_ref()
            .map_or_else(unknown, |facts| facts.evaluation.clone());
        evaluation.reason = self.reason.as_ref().map(Into::into);
        match self.status {
            Status::Failed => evaluation.status = LaneStatus::Failed,
            Status::Refused | Status::Invalid => evaluation.status = LaneStatus::Error,
            Status::Skipped | Status::Excused | Status::SetAside => {
                evaluation.status = LaneStatus::Skipped;
            }
            _ => {}
        }
        evaluation
    }
}
