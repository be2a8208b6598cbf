//! The kinds of journal entry. They hold observations only; verdicts are derived from them.

use super::changes::Piece;
use super::history::Record;
use super::json::is_deeper;
use super::numbers::{OutOfRange, Precision};
use super::{Edition, Fault, MAX_STEP_DEPTH, Paths, Prose, Traffic};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One line of `journal.jsonl`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Counts lines from 0, so that a lost line is noticed.
    pub seq: u64,
    /// Milliseconds since the lane began, by a monotonic clock.
    pub ms: u64,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Begin(Box<Begin>),
    Part(PartStart),
    Tool(Tool),
    /// A step is about to make its first attempt; `wire` windows open here.
    Enter {
        step: usize,
    },
    Attempt(Attempt),
    /// A part of an explorer's history, between its step's `enter` and its attempt.
    Record(Record),
    Anomaly(Anomaly),
    Note(Note),
    Wire(Traffic),
    Stored(StoredFile),
    End(End),
}

/// What the lane was planned from, and where it ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Begin {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Edition::is_first")]
    pub edition: Edition,
    /// Proofmark's own version.
    pub proofmark: String,
    pub run: String,
    pub started: String,
    pub suite: SuiteId,
    pub lane: String,
    /// The vars after `--set` and a witness's changes.
    pub vars: Map<String, Value>,
    #[serde(default, skip_serializing_if = "PlanOptions::are_none")]
    pub options: PlanOptions,
    pub witness: Option<String>,
    /// The `--only` globs. A narrowed lane gets no evidence.
    pub only: Vec<String>,
    /// Whether the witnesses were asked for.
    pub witnesses: bool,
    pub shard: Option<Shard>,
    pub commit: Option<Commit>,
    /// The hash of that commit's tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<String>,
    pub platform: Platform,
    pub ci: Option<CiRun>,
    /// Values that expressions read: `work`, `nonce`, `ports`, `suite`, `recorders` and the like.
    pub context: Map<String, Value>,
}

/// The options of `run` that change a plan. A run with any of them gives no evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanOptions {
    pub route: Option<Route>,
    pub updates_snapshots: bool,
}

impl PlanOptions {
    pub const NONE: Self = Self {
        route: None,
        updates_snapshots: false,
    };

    fn are_none(&self) -> bool {
        *self == Self::NONE
    }
}

/// The moves that take the place of one scenario's tour or walk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub scenario: String,
    pub moves: String,
}

/// An isolated scenario begins. Its entries follow, with their own times, which may overlap those of others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartStart {
    /// Counts the plan's scenarios from 0.
    pub part: usize,
    /// It takes the place of [`Begin::context`].
    pub context: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteId {
    pub name: String,
    pub sha256: String,
    /// The suite's main file, below the lane's `suite/` folder.
    pub file: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: u32,
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub sha: String,
    pub dirty: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Platform {
    /// `linux`, `macos`, `windows`, or `wine` for a Windows binary that is not on Windows.
    pub os: String,
    pub version: String,
    pub arch: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CiRun {
    pub provider: String,
    pub id: Option<String>,
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub version: String,
    pub path: String,
    /// The folder above `bin`, such as a JDK's home.
    pub home: String,
}

/// One try of one planned step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// The step's index in the plan.
    pub step: usize,
    pub action: String,
    pub started_ms: u64,
    /// The action's values, with every expression filled in.
    pub request: Value,
    pub outcome: Outcome,
    /// Set when redaction hid what the checks need: what they gave on the data before redaction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unredacted_passed: Option<bool>,
    /// The step's next reply may be stored as changes to this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub base: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reply(Value),
    /// A reply as changes to its step's previous one. It exists only in the file.
    Changed(Vec<Piece>),
    Fault(Fault),
}

/// Something that a named rule forbids, or the failure of a scenario that is allowed to fail. The
/// judge decides whether it fails the lane.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Anomaly {
    /// Left out for a scenario. Before edition 3 it held the scenario's name, and `service` the step.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<Box<str>>,
    /// The label of the scenario's step that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Box<str>>,
    /// The service or process concerned. Empty for a scenario.
    pub service: String,
    pub detail: Prose,
    /// The signal that killed the service, if that is what broke the rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    /// In a journal: it happened as the lane's services were stopped, after all steps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub at_end: bool,
}

impl Anomaly {
    /// Code that reads one message does not know its sender, so [`Self::at`] adds that.
    pub fn new(rule: impl ToString, detail: impl Into<Prose>) -> Self {
        Self {
            rule: rule.to_string(),
            scenario: None,
            step: None,
            service: String::new(),
            detail: detail.into(),
            signal: None,
            at_end: false,
        }
    }

    pub fn of_scenario(name: &str, step: &str, detail: String) -> Self {
        Self {
            scenario: Some(name.into()),
            step: Some(step.into()),
            ..Self::new("", detail)
        }
    }

    /// The scenario or the rule, as `waive` and `fatal` name it.
    pub fn name(&self) -> &str {
        self.scenario.as_deref().unwrap_or(&self.rule)
    }

    /// The step or the service.
    pub fn place(&self) -> &str {
        self.step.as_deref().unwrap_or(&self.service)
    }

    pub fn of_tool(self, name: &str) -> Self {
        let detail = format!("tool {name:?}: {}", self.detail).into();
        Self { detail, ..self }
    }

    pub fn at(self, service: &str) -> Self {
        let service = service.to_owned();
        Self { service, ..self }
    }
}

/// An observation that belongs to no single step, such as an MCP session's tool list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub topic: Topic,
    pub service: String,
    pub data: Value,
}

impl Note {
    pub fn event(topic: Topic, service: &str, data: &impl Serialize) -> Event {
        Event::Note(Self {
            topic,
            service: service.to_owned(),
            data: serde_json::json!(data),
        })
    }
}

/// Says which type a note's `data` has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A [`super::replies::mcp::SessionNote`].
    Mcp,
    /// A [`super::replies::mcp_log::ProtocolLog`].
    McpLog,
}

/// A file from outside the suite that a step used, such as a built-in client's definition.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredFile {
    /// Where its copy is, below the lane's `suite/` folder.
    pub path: String,
    pub sha256: String,
}

impl StoredFile {
    /// Every `path` starts with this.
    pub const FOLDER: &str = "used/";
}

/// Written after every process of the lane is gone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub finished: String,
    /// Why the lane ended early for a reason outside its steps.
    pub halt: Option<Halt>,
    /// The checkout was clean at the run's start, and no longer matched its commit here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checkout_changed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Interrupted,
    Skipped(String),
    Error(String),
}

impl Begin {
    /// None if the lane ended before it had a work folder, and its name does not tell.
    pub fn paths(&self) -> Option<Paths> {
        match self.context.get("work") {
            Some(work) => Paths::of_work(work.as_str()?),
            None => Paths::unmark(&self.lane).map(|(_, kind)| kind),
        }
    }
}

impl Attempt {
    pub fn is_too_deep(&self) -> bool {
        let is_too_deep = |value| is_deeper(value, MAX_STEP_DEPTH);
        is_too_deep(&self.request)
            || matches!(&self.outcome, Outcome::Reply(reply) if is_too_deep(reply))
    }
}

impl Event {
    /// Its message, which may quote a subject at any length.
    pub fn message_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Attempt(Attempt {
                outcome: Outcome::Fault(fault),
                ..
            }) => Some(&mut fault.message),
            Self::Record(record) => record.message_mut(),
            Self::Anomaly(anomaly) => Some(&mut anomaly.detail.0),
            Self::End(End {
                halt: Some(Halt::Skipped(reason) | Halt::Error(reason)),
                ..
            }) => Some(reason),
            _ => None,
        }
    }

    /// Gives each double one spelling. It is done to live and to stored events, so that the judge
    /// sees the same in a run and in an audit.
    pub fn settle_numbers(&mut self) -> Result<(), OutOfRange> {
        let settle = |value| Precision::Exact.settle(value);
        match self {
            Self::Begin(begin) => (begin.vars.values_mut())
                .chain(begin.context.values_mut())
                .try_for_each(settle),
            Self::Attempt(Attempt {
                request,
                outcome: Outcome::Reply(reply),
                ..
            }) => settle(request).and(settle(reply)),
            Self::Record(record) => record.values_mut().try_for_each(settle),
            Self::Note(note) => settle(&mut note.data),
            _ => Ok(()),
        }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Error(fault.message)
    }
}
