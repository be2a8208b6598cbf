//! The JSON files of a run, and nothing else. These types are the stored format: a field may be
//! added with a default, but never renamed or removed. The core fills them from a verdict.

use crate::journal::replies::subject::SubjectFile;
use crate::journal::{
    Anomaly, CiRun, Commit, Edition, FailureKind, LaneStatus, Paths, Platform, Prose,
    ScenarioStatus, Shard, SuiteId,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub const EVIDENCE: &str = "evidence.json";
pub const SIGNATURE: &str = "evidence.json.sig";
pub const EVALUATION: &str = "evaluation.json";
pub const EXCEPTION: &str = "exception.json";
pub const EXCEPTION_SIGNATURE: &str = "exception.json.sig";
pub const SUMMARY: &str = "summary.json";
/// The folder, inside a lane's, that holds its copy of the suite.
pub const SUITE: &str = "suite";
/// The folder, inside a lane's, that holds one folder for each witness.
pub const WITNESSES: &str = "witnesses";

/// `evidence.json`: written last, and only if everything passed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub format: u32,
    /// The generation of the judge that it is judged by; 1 if none is named.
    #[serde(default, skip_serializing_if = "Edition::is_first")]
    pub edition: Edition,
    pub passed: bool,
    /// The version of Proofmark that ran the lane.
    pub proofmark: String,
    pub run: String,
    pub started: String,
    pub finished: String,
    pub suite: SuiteId,
    pub lane: String,
    pub vars: Map<String, Value>,
    pub shard: Option<Shard>,
    pub commit: Option<Commit>,
    /// The hash of that commit's tree. Files of edition 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    pub platform: Platform,
    /// The kind of path that the work folder had. Files of edition 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<Paths>,
    pub ci: Option<CiRun>,
    pub tools: BTreeMap<String, ToolVersion>,
    pub subject: Vec<SubjectFile>,
    /// The subject was a stand-in that proves the suite, not a release.
    pub reference_subject: bool,
    /// What named the running subject, such as its PID and session.
    pub identity: BTreeMap<String, Value>,
    pub scenarios: Vec<Scenario>,
    /// Each tour and walk that passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<Covered>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explorations: Vec<Exploration>,
    pub metrics: Metrics,
    pub waivers: Vec<Waiver>,
    pub warnings: Vec<Anomaly>,
    pub witnesses: Vec<WitnessOutcome>,
    /// For each MCP service: its revision, identity, tools and their coverage.
    pub mcp: Value,
    pub results: Vec<StepResult>,
    /// Every other file of the lane, by SHA-256.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolVersion {
    pub version: String,
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WitnessOutcome {
    pub name: String,
    /// The scenario or finding that caught it; null if it was not caught.
    pub caught_by: Option<String>,
    /// The code of the failure that caught it, if one did. Files of edition 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The failure that caught it, or why its run does not count.
    pub message: Prose,
}

/// `evaluation.json`: written for every lane, whatever its outcome.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    pub format: u32,
    pub suite: String,
    pub lane: String,
    pub status: LaneStatus,
    pub reason: Option<Prose>,
    /// In seconds, without the witnesses.
    pub elapsed: f64,
    pub scenarios: Vec<Scenario>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub explorations: Vec<Exploration>,
    pub metrics: Metrics,
    pub failures: Vec<Failure>,
    pub warnings: Vec<Anomaly>,
    pub waivers: Vec<Waiver>,
    pub witnesses: Vec<WitnessOutcome>,
    /// The work folder, if it was kept.
    pub work: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    /// Names the cause for good; the words below may change. Files of edition 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The scenario, or `setup`; none for a failure of the lane as a whole.
    pub scenario: Option<String>,
    pub step: Option<String>,
    /// Its name, if it is an explorer's finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    pub message: Prose,
    pub expected: Option<Prose>,
    pub actual: Option<Prose>,
    /// More of the result, such as the end of a command's output.
    pub detail: Option<Prose>,
    /// In a tour or walk: the shortest route to the failed move, for `run --route`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The check or step, then the `use` that led to it.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scenario {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<crate::journal::Level>,
    pub status: ScenarioStatus,
    /// If it is not applicable: what the suite says was left untried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untried: Option<Prose>,
    /// In seconds.
    pub elapsed: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    /// MCP tool calls by tool, polls and expected errors included.
    pub tool_calls: BTreeMap<String, u64>,
    pub false_completions: FalseCompletions,
    pub restarts: Restarts,
    /// Attempts whose verdict rests on data that redaction removed.
    pub unverifiable: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FalseCompletions {
    /// Claims whose proof failed or never came.
    pub count: u64,
    pub claims: u64,
    /// Null without claims.
    pub rate: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restarts {
    pub count: u64,
    pub observations: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    /// Or the name of a scenario that is known to fail, or a pattern of findings.
    pub rule: String,
    pub reason: String,
    /// How often the rule was broken.
    pub count: u64,
    /// The first few of those times.
    pub seen: Vec<Anomaly>,
}

/// The last result of a step that observed the subject.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StepResult {
    pub scenario: String,
    /// The step's index in the plan.
    pub step: usize,
    pub id: Option<String>,
    pub action: String,
    pub label: String,
    /// A large result is replaced by its `sha256` and `bytes`; the journal has it whole.
    #[schemars(with = "Value")]
    pub result: Box<RawValue>,
}

/// `summary.json`: one for each run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub format: u32,
    pub run: String,
    pub status: LaneStatus,
    pub shard: Option<Shard>,
    pub lanes: Vec<LaneSummary>,
    /// Why the run stopped its lanes early, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stop>,
    /// Only for a run without lanes, such as an empty shard, of which no journal tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    pub commit: Option<Commit>,
    pub tree: Option<String>,
    pub platform: Platform,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Signal,
    FailFast,
    Timeout,
}

/// `exception.json`: someone's word that one failure of a flaky lane need not hold a release back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exception {
    pub format: u32,
    /// The SHA-256 of the failed lane's journal. It covers that failure and no other.
    pub excuses: String,
    pub reason: String,
    pub made: String,
    /// The rest tells a reader which failure it is.
    pub suite: String,
    pub lane: String,
    pub run: String,
    pub commit: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaneSummary {
    pub suite: String,
    pub lane: String,
    pub status: LaneStatus,
    pub reason: Option<Prose>,
    /// Relative to `summary.json`.
    pub dir: String,
    /// Whether the lane has an `evidence.json`.
    pub evidence: bool,
}

impl Failure {
    /// Everything that it says, on lines of its own.
    pub fn text(&self) -> String {
        let words = Words {
            message: &self.message,
            expected: self.expected.as_deref(),
            actual: self.actual.as_deref(),
            detail: self.detail.as_deref(),
        };
        words.to_string()
    }
}

/// A failure in words.
#[derive(Debug, Clone, Copy)]
pub struct Words<'a> {
    pub message: &'a str,
    pub expected: Option<&'a str>,
    pub actual: Option<&'a str>,
    pub detail: Option<&'a str>,
}

impl std::fmt::Display for Words<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message)?;
        let lines = [
            ("expected: ", self.expected),
            ("actual:   ", self.actual),
            ("", self.detail),
        ];
        let mut lines = lines
            .into_iter()
            .filter_map(|(head, text)| Some((head, text?)));
        lines.try_for_each(|(head, text)| write!(f, "\n{head}{text}"))
    }
}

/// What one tour or walk covers. It is stored in the evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Covered {
    pub scenario: String,
    pub model: String,
    /// Those that can be reached.
    pub states: usize,
    pub transitions: usize,
    /// How many of the transitions were taken; for a tour, all.
    pub taken: usize,
    /// With those that are repeated.
    pub moves: usize,
    /// A walk's.
    pub seed: Option<String>,
}

/// What one step of an explorer tried and found. It holds codes, names and numbers, and no sentence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exploration {
    pub scenario: String,
    /// The step's index in the plan.
    pub step: usize,
    pub label: String,
    pub seed: String,
    pub coverage: Vec<UnitCoverage>,
    pub findings: Vec<FindingOutcome>,
    /// The findings that were looked for one by one, and are not there.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub cleared: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FindingOutcome {
    /// `KIND:TARGET`.
    pub name: String,
    /// That of its failure.
    pub code: String,
    /// `failed`, `waived` or `warned`.
    pub status: ScenarioStatus,
    /// For a build: the way from the input to the outputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graph: Vec<GraphEdge>,
}

/// A file, and one that is made from it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GraphEdge {
    pub from: String,
    pub to: String,
    /// The build goes wrong here.
    pub is_broken: bool,
}

/// How many things of one sort were tried, and why the others were not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnitCoverage {
    /// Such as `case` or `argument`.
    pub unit: String,
    pub tried: u64,
    /// How many of those were tried in each way, by a code of the explorer's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub methods: BTreeMap<String, u64>,
    /// One for each reason.
    pub untried: Vec<Untried>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Untried {
    /// `budget`, `only`, `shard`, `stopped`, or a code of the explorer's own.
    pub reason: String,
    pub count: u64,
    /// Empty if such things have no names.
    pub names: Vec<String>,
}

impl Untried {
    pub const BUDGET: &str = "budget";
    pub const NARROWED: &str = "only";
    pub const SHARD: &str = "shard";
    pub const STOPPED: &str = "stopped";
}

impl UnitCoverage {
    /// The inputs of a build: those that it was seen to read, or else all its sources.
    pub const FILE_READ: &str = "file read";
    pub const UNTRACED_FILE: &str = "untraced file";

    pub fn new(unit: &str) -> Self {
        Self {
            unit: unit.to_owned(),
            tried: 0,
            methods: BTreeMap::new(),
            untried: Vec::new(),
        }
    }

    /// Notes so many as untried.
    pub fn leave(&mut self, reason: &str, count: u64, name: Option<&str>) {
        let names = name.map(str::to_owned);
        match self.untried.iter_mut().find(|known| known.reason == reason) {
            Some(known) => {
                known.count = known.count.saturating_add(count);
                known.names.extend(names);
            }
            None if count == 0 => {}
            None => self.untried.push(Untried {
                reason: reason.to_owned(),
                count,
                names: names.into_iter().collect(),
            }),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The text of that line.
    pub source: String,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
