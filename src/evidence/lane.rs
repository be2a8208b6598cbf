//! An audited lane. All that is reported of one is derived from its journal.

use super::advisories::Advisory;
use super::replay::{Planned, Replayed};
use super::{Evaluation, Metrics};
use crate::journal::replies::subject::{SubjectFile, has_reference};
use crate::journal::{Begin, FORMAT, LaneStatus};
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
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Error => "error",
            Self::Interrupted => "interrupted",
            Self::Refused => "refused",
            Self::Invalid => "invalid",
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
    pub dir: PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    /// None if the journal cannot be judged at all.
    pub facts: Option<Facts>,
}

pub struct Facts {
    pub begin: Begin,
    pub planned: Arc<Planned>,
    pub evaluation: Evaluation,
    /// Versions by name.
    pub tools: BTreeMap<String, String>,
    pub subject: Vec<SubjectFile>,
    /// What the MCP servers offered, as JSON text: a tree for each of many lanes would fill memory.
    pub mcp: String,
    /// Likewise, each one's surface but for its tools, which `mcp` has.
    pub surfaces: String,
    /// Only if a policy asks for it.
    pub strength: Option<super::score::Score>,
    /// The SHA-256 of `evidence.json`, if it holds.
    pub evidence: Option<String>,
    /// The key whose signature holds, whether or not anyone trusts that key.
    pub key: Option<ssh_key::public::KeyData>,
    /// Who the allowed signers say that this key is.
    pub signer: Option<String>,
    /// For evidence of an older edition.
    pub advisories: Vec<Advisory>,
}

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
            evaluation: Evaluation::of(&begin.suite.name, &begin.lane, verdict),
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
            key: None,
            signer: None,
            advisories: Vec::new(),
        }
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

    /// The facts of a lane that passed.
    pub fn accepted(&self) -> Option<&Facts> {
        self.facts
            .as_ref()
            .filter(|_| self.status == Status::Passed)
    }

    /// Its evaluation, with the audit's word for the outcome.
    pub fn as_evaluation(&self) -> Evaluation {
        let unknown = || Evaluation {
            format: FORMAT,
            suite: "unreadable".to_owned(),
            lane: self.title(),
            status: LaneStatus::Error,
            reason: None,
            elapsed: 0.0,
            scenarios: Vec::new(),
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
        evaluation.reason = self.reason.clone();
        match self.status {
            Status::Refused | Status::Invalid => evaluation.status = LaneStatus::Error,
            Status::Skipped => evaluation.status = LaneStatus::Skipped,
            _ => {}
        }
        evaluation
    }
}
