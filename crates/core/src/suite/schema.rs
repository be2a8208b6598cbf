//! The shape of a suite file. Validation and the editor's schema are both made from these types.

use super::actions::Action;
use super::actions::connection::ConnectionSpec;
use super::actions::service::ServiceSpec;
use super::actions::subject::SubjectSpec;
use super::actions::wire::RecorderSpec;
use super::probe::Probe;
use super::values::{Period, Text};
use crate::journal::Paths;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// Marks the part of a schema in which `${{ }}` may stand for any value.
pub const DYNAMIC: &str = "x-expressions";

pub struct Dynamic<T>(T);

impl<T: JsonSchema> JsonSchema for Dynamic<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        dynamic(generator.subschema_for::<T>())
    }
}

fn dynamic(schema: Schema) -> Schema {
    json_schema!({ DYNAMIC: true, "anyOf": [schema] })
}

/// A Proofmark acceptance suite.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct SuiteFile {
    /// For editors; ignored.
    #[schemars(rename = "$schema")]
    pub schema: Option<String>,
    /// Names the suite in evidence and policies; by default the file's name.
    pub name: Option<String>,
    pub description: Option<String>,
    /// Values that `--set` and witnesses can replace.
    pub vars: Option<BTreeMap<String, Value>>,
    /// What the vars must satisfy before the suite can run.
    pub needs: Option<Vec<Need>>,
    /// Environment variables whose values are redacted everywhere.
    pub secrets: Option<Vec<String>>,
    /// Tools that must be installed, with a version range each.
    pub requires: Option<BTreeMap<String, Dynamic<Requirement>>>,
    /// A lane that lacks a tool is skipped instead of ending the run with 3.
    pub optional: Option<Dynamic<bool>>,
    /// Scenarios go on after one fails.
    pub independent: Option<bool>,
    /// One lane for each combination of the lists, or for each row.
    pub matrix: Option<Dynamic<Matrix>>,
    /// The files under test, recorded by SHA-256.
    pub subject: Option<Dynamic<Vec<SubjectSpec>>>,
    /// Files with more `groups`.
    pub include: Option<Vec<String>>,
    /// JSON or YAML files to read as `data.NAME`.
    pub data: Option<BTreeMap<String, String>>,
    /// More files and folders to store and hash as part of the suite.
    pub files: Option<Vec<String>>,
    /// Reusable steps, for `use`.
    pub groups: Option<BTreeMap<String, Group>>,
    /// States and moves, for a scenario's `tour` or `walk`.
    pub models: Option<BTreeMap<String, ModelSpec>>,
    pub services: Option<BTreeMap<String, Dynamic<ServiceSpec>>>,
    pub recorders: Option<BTreeMap<String, Dynamic<RecorderSpec>>>,
    pub connections: Option<BTreeMap<String, Dynamic<ConnectionSpec>>>,
    /// Each lane runs once below each of these kinds of path, unless `--paths` says otherwise.
    pub paths: Option<Dynamic<Vec<Paths>>>,
    /// Folders that outlive the lane, read as `caches.NAME`. Known tools are pointed at theirs.
    pub caches: Option<Dynamic<Vec<String>>>,
    /// Rules, and scenarios that are known to fail, which do not fail the lane; each with the reason.
    pub waive: Option<Dynamic<BTreeMap<String, String>>>,
    /// Warnings and opt-in rules that fail the lane.
    pub fatal: Option<Dynamic<Vec<String>>>,
    /// Fields of results that differ from run to run, which `strength` does not hold against the suite.
    pub varies: Option<Dynamic<Vec<String>>>,
    /// Steps that run first, before the services start.
    pub setup: Option<Vec<StepSpec>>,
    pub scenarios: Vec<ScenarioSpec>,
    /// Steps that run last, each of them, even after a failure or an interrupt.
    pub teardown: Option<Vec<StepSpec>>,
    /// Sabotaged runs that must fail.
    pub witnesses: Option<Vec<WitnessSpec>>,
}

/// A file that sets up a built-in suite.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ExtensionFile {
    /// For editors; ignored.
    #[schemars(rename = "$schema")]
    pub schema: Option<String>,
    /// The built-in suite.
    pub extends: String,
    /// By default that of the built-in suite.
    pub name: Option<String>,
    pub description: Option<String>,
    /// New defaults for its vars.
    pub vars: Option<BTreeMap<String, Value>>,
    /// More tools, or other ranges for its own.
    pub requires: Option<BTreeMap<String, Dynamic<Requirement>>>,
    pub secrets: Option<Vec<String>>,
    pub optional: Option<Dynamic<bool>>,
    pub matrix: Option<Dynamic<Matrix>>,
    pub paths: Option<Dynamic<Vec<Paths>>>,
    pub fatal: Option<Dynamic<Vec<String>>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Need {
    /// CEL over `vars` and `matrix`.
    pub assert: Text,
    /// What to give if it is false, such as `--set url=URL`.
    pub hint: String,
}

/// A file that a suite includes.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct LibraryFile {
    pub description: Option<String>,
    pub include: Option<Vec<String>>,
    pub data: Option<BTreeMap<String, String>>,
    pub files: Option<Vec<String>>,
    pub groups: Option<BTreeMap<String, Group>>,
    pub models: Option<BTreeMap<String, ModelSpec>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ModelSpec {
    pub description: Option<String>,
    /// The first state.
    pub state: BTreeMap<String, Value>,
    pub moves: BTreeMap<String, MoveSpec>,
    /// Steps that hold the subject against `state`, at first and after every move.
    pub always: Option<Vec<StepSpec>>,
    /// Steps that bring the subject to the first state, where no move leads on.
    pub reset: Option<Vec<StepSpec>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct MoveSpec {
    /// One move for each `item` of this list.
    pub each: Option<Dynamic<Vec<Value>>>,
    /// CEL over `state` and `item`: whether the move can be taken.
    pub r#if: Option<Text>,
    pub steps: Vec<StepSpec>,
    /// The fields of the state that it changes.
    pub next: Option<Dynamic<BTreeMap<String, Value>>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct WalkSpec {
    pub model: String,
    pub moves: Dynamic<u32>,
    /// Any number or text; 1 by default.
    pub seed: Option<Text>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Matrix {
    Product(BTreeMap<String, Vec<Value>>),
    Rows(Vec<BTreeMap<String, Value>>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Requirement {
    Range(Text),
    Full(RequirementOptions),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RequirementOptions {
    pub version: Option<Text>,
    /// Only lanes in which this is true need the tool.
    pub r#if: Option<Text>,
    /// Overrides the suite's `optional` for this tool.
    pub optional: Option<bool>,
    #[schemars(flatten)]
    pub probe: Probe,
}

#[derive(JsonSchema)]
#[schemars(untagged, deny_unknown_fields)]
pub enum Group {
    Steps(Vec<StepSpec>),
    Full {
        /// Each argument's default; one that is left empty must be given.
        args: Option<BTreeMap<String, Value>>,
        steps: Vec<StepSpec>,
    },
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ScenarioSpec {
    pub name: String,
    pub description: Option<String>,
    /// Only lanes in which this is true have the scenario.
    pub r#if: Option<Text>,
    /// One scenario for each `item` of this list.
    pub each: Option<Dynamic<Vec<Value>>>,
    /// CEL over earlier results. If it is false, the scenario is `not_applicable`.
    pub when: Option<Text>,
    /// What a false `when` leaves untried, and how to have it tried. It may hold expressions.
    pub untried: Option<Text>,
    /// With any but `must`, a failure is a warning. Scenarios with a level end the run in a table.
    pub level: Option<crate::journal::Level>,
    /// Where its requirement is written down.
    pub spec: Option<String>,
    /// One line on how a subject that fails it is mended.
    pub fix: Option<String>,
    pub steps: Option<Vec<StepSpec>>,
    /// After `steps`, takes every transition of this model.
    pub tour: Option<String>,
    /// After `steps`, takes random moves of a model.
    pub walk: Option<WalkSpec>,
    /// Steps that run after it, each of them, however it ends.
    pub teardown: Option<Vec<StepSpec>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct WitnessSpec {
    pub name: String,
    /// The vars to change.
    pub set: BTreeMap<String, Value>,
    /// The scenario that must fail.
    pub fails: String,
    /// The failure's code, or text that the failure must hold.
    pub because: Option<String>,
    /// `crash` also accepts a subject that crashes or hangs in that scenario.
    pub by: Option<CaughtBy>,
    /// Runs only these scenarios before it, to save time.
    pub after: Option<Vec<String>>,
    pub r#if: Option<Text>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
pub enum CaughtBy {
    Assertion,
    Crash,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum OneOrMore {
    One(String),
    More(Vec<String>),
}

#[derive(JsonSchema)]
#[schemars(untagged, deny_unknown_fields)]
pub enum ClaimSpec {
    Name(String),
    Full {
        name: String,
        /// CEL over `result`: whether this reply claims completion. By default, a step that passes does.
        when: Option<String>,
    },
}

#[derive(JsonSchema)]
#[schemars(untagged, deny_unknown_fields)]
pub enum SnapshotSpec {
    File(String),
    Full {
        file: String,
        /// CEL over `result`; by default its data, or else its text.
        of: Option<String>,
        /// Fields whose values do not count, such as `id` or `items.createdAt`.
        mask: Option<Dynamic<Vec<String>>>,
        /// Regular expressions for parts of texts that do not count.
        mask_text: Option<Dynamic<Vec<String>>>,
    },
}

/// The keys that a step has beside its action.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StepKeys {
    /// Its result is `steps.ID` from then on.
    pub id: Option<String>,
    /// Shown in progress and failures.
    pub name: Option<String>,
    /// CEL over vars, matrix, data, args, item and os: whether the lane has this step.
    pub r#if: Option<Text>,
    /// Repeats the step for each `item` of this list.
    pub each: Option<Dynamic<Vec<Value>>>,
    /// Runs a group of steps.
    pub r#use: Option<String>,
    /// The group's arguments.
    pub with: Option<BTreeMap<String, Value>>,
    /// Runs these steps at once.
    pub parallel: Option<Vec<StepSpec>>,
    /// Runs these steps in order, as one step.
    pub steps: Option<Vec<StepSpec>>,
    /// Fields of the result and what they must be.
    pub expect: Option<BTreeMap<String, Value>>,
    /// CEL over `result`; anything but true fails.
    pub assert: Option<OneOrMore>,
    /// A file that holds what the result must be.
    pub snapshot: Option<SnapshotSpec>,
    /// Text to show if a check fails, such as how to reproduce it.
    pub hint: Option<Text>,
    /// Repeats until the checks hold.
    pub until: Option<Dynamic<Period>>,
    /// Repeats for this long; the checks must hold each time.
    pub holds: Option<Dynamic<Period>>,
    /// For one attempt.
    pub timeout: Option<Dynamic<Period>>,
    /// This reply claims a completion, which a later step `proves`.
    pub claim: Option<ClaimSpec>,
    pub proves: Option<OneOrMore>,
    /// Values of `result` that name the running subject. A change is a restart.
    pub identity: Option<BTreeMap<String, String>>,
}

pub struct StepSpec;

impl JsonSchema for StepSpec {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = StepKeys::json_schema(generator).to_value();
        for action in Action::writable() {
            let mut request = dynamic(action.schema(generator));
            request.insert("description".to_owned(), action.about().help.into());
            schema["properties"][action.name()] = request.to_value();
        }
        schema["description"] = "One action, and what must be true of its result.".into();
        Schema::try_from(schema).unwrap_or_default()
    }
}

pub fn of<T: JsonSchema>() -> Value {
    schemars::schema_for!(T).to_value()
}

pub(super) fn suite() -> &'static Value {
    static SCHEMA: OnceLock<Value> = OnceLock::new();
    SCHEMA.get_or_init(of::<SuiteFile>)
}

pub(super) fn extension() -> &'static Value {
    static SCHEMA: OnceLock<Value> = OnceLock::new();
    SCHEMA.get_or_init(of::<ExtensionFile>)
}

pub(super) fn library() -> &'static Value {
    static SCHEMA: OnceLock<Value> = OnceLock::new();
    SCHEMA.get_or_init(of::<LibraryFile>)
}

/// The suite's schema for editors, in which any value may also be an expression.
pub fn for_editors() -> Value {
    fn widen(schema: &mut Value, is_value: bool) {
        let Some(keywords) = schema.as_object_mut() else {
            return;
        };
        for (keyword, inner) in keywords.iter_mut() {
            match (keyword.as_str(), inner) {
                ("properties" | "$defs", Value::Object(map)) => map
                    .values_mut()
                    .for_each(|inner| widen(inner, keyword != "$defs")),
                ("anyOf" | "oneOf", Value::Array(all)) => {
                    all.iter_mut().for_each(|inner| widen(inner, false))
                }
                ("items" | "additionalProperties", inner) => widen(inner, true),
                _ => {}
            }
        }
        if is_value {
            let description = keywords
                .get("description")
                .cloned()
                .unwrap_or_else(|| "".into());
            let expression = serde_json::json!({ "type": "string", "pattern": "\\$\\{\\{" });
            *schema = serde_json::json!({ "description": description, "anyOf": [schema.take(), expression] });
        }
    }
    let mut schema = suite().clone();
    widen(&mut schema, false);
    schema
}
