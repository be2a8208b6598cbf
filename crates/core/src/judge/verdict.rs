//! What the judge concludes. Nothing here is stored: `bundle::derive` makes the files from it.

use super::failure::Failure;
use crate::evidence::Exploration;
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Anomaly, LaneStatus, Level, ScenarioStatus, Tool};
use crate::suite::plan::Plan;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug)]
pub struct Verdict {
    pub plan: Arc<Plan>,
    pub status: LaneStatus,
    pub reason: Option<String>,
    pub scenarios: Vec<ScenarioVerdict>,
    pub explorations: Vec<Exploration>,
    pub failures: Vec<Failure>,
    /// The latest miss of each `until` step that the journal leaves undecided.
    pub undecided: Vec<Failure>,
    pub warnings: Vec<Anomaly>,
    /// By each name in `waive`.
    pub waived: BTreeMap<String, Waived>,
    pub counts: Counts,
    pub tools: BTreeMap<String, Tool>,
    pub identity: BTreeMap<String, Value>,
    /// The last result of each step that belongs in the evidence, by the step's index.
    pub results: Vec<(usize, Box<RawValue>)>,
    /// What `--update-snapshots` is to write: each file and its text.
    pub snapshots: Vec<(String, String)>,
    pub domains: DomainFacts,
    /// If the lane used a baseline that is not one of the suite's files: a digest of both.
    pub suite_digest: Option<String>,
    /// None if the journal has no end.
    pub finished: Option<String>,
    pub elapsed_ms: u64,
    /// The lane may have tested other sources than its commit has.
    pub checkout_changed: bool,
}

#[derive(Debug, Clone)]
pub struct ScenarioVerdict {
    pub name: String,
    pub level: Option<Level>,
    pub status: ScenarioStatus,
    pub untried: Option<String>,
    pub elapsed_ms: u64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub claims: u64,
    /// Claims whose proof failed or never came.
    pub unproven_claims: u64,
    pub identity_readings: u64,
    pub restarts: u64,
    /// Attempts whose verdict rests on data that redaction removed.
    pub unverifiable: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Waived {
    /// How often the rule was broken.
    pub count: u64,
    /// The first few of those times.
    pub seen: Vec<Anomaly>,
}

/// What the domains know of the lane as a whole.
#[derive(Debug)]
pub struct DomainFacts {
    pub subject: Vec<SubjectFile>,
    /// By service: its sessions, its tools as defined, and their coverage.
    pub mcp: Value,
    /// By service: what it offers, as far as the lane has asked.
    pub surfaces: BTreeMap<String, super::surface::Surface>,
    /// MCP tool calls by tool, polls and expected errors included.
    pub tool_calls: BTreeMap<String, u64>,
}
