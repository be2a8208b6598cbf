//! A suite file as types. They are what is planned, and they give the validation and the editor's schema.

mod step;

pub use step::*;

use super::actions::connection::ConnectionSpec;
use super::actions::service::ServiceSpec;
use super::actions::subject::SubjectSpec;
use super::actions::wire::RecorderSpec;
use super::typed::{
    Declared, Dynamic, HasShortForm, KeyedMap, OrShort, Spelled, WithExpressions, keys,
};
use super::values::{Period, Text};
use crate::journal::{Level, Paths};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// CEL that stands alone, with no `${{ }}` around it.
pub type Cel = Spelled<Text>;
pub type Values = KeyedMap<Spelled<Value>>;
pub type ServiceDecl = Declared<ServiceSpec, Startup>;
pub type ConnectionDecl = Declared<ConnectionSpec, Startup>;

/// The keys that an included file may have.
pub const LIBRARY_KEYS: [&str; 6] = [
    "description",
    "include",
    "data",
    "files",
    "groups",
    "models",
];

keys! {
    /// A Proofmark acceptance suite.
    pub struct SuiteFile {
        /// For editors; ignored.
        #[schemars(rename = "$schema")]
        schema: String,
        /// Names the suite in evidence and policies; by default the file's name.
        name: Option<String>,
        description: Option<String>,
        /// A built-in suite, which this file sets up and adds to.
        extends: Option<Spelled<String>>,
        /// Values that `--set` and witnesses can replace.
        vars: Values,
        /// Names for values that only the suite itself sets and reads.
        r#let: Values,
        /// What the vars must satisfy before the suite can run.
        needs: Vec<Need>,
        /// Environment variables whose values are redacted everywhere.
        secrets: Option<Vec<String>>,
        /// Tools that must be installed, with a version range each.
        requires: KeyedMap<WithExpressions<OrShort<RequirementSpec>>>,
        /// A lane that lacks a tool is skipped instead of ending the run with 3.
        optional: Option<Dynamic<bool>>,
        /// Scenarios go on after one fails.
        independent: bool,
        /// With `scenario`, each has a work folder, a `setup` and services of its own.
        isolate: Option<Dynamic<Isolation>>,
        /// One lane for each combination of the lists, or for each row.
        matrix: Option<Dynamic<Matrix>>,
        /// The files under test, recorded by SHA-256.
        subject: Option<Dynamic<Vec<SubjectSpec>>>,
        /// Files with more `groups`.
        include: Vec<Spelled<String>>,
        /// JSON or YAML files to read as `data.NAME`.
        data: KeyedMap<Spelled<String>>,
        /// More files and folders to store and hash as part of the suite.
        files: Vec<Spelled<String>>,
        /// Reusable steps, for `use`.
        groups: KeyedMap<OrShort<Group>>,
        /// States and moves, for a scenario's `tour` or `walk`.
        models: KeyedMap<ModelSpec>,
        services: KeyedMap<ServiceDecl>,
        recorders: KeyedMap<Dynamic<RecorderSpec>>,
        connections: KeyedMap<ConnectionDecl>,
        /// Each lane runs once below each of these kinds of path, unless `--paths` says otherwise.
        paths: Option<Dynamic<Vec<Paths>>>,
        /// Folders that outlive the lane, read as `caches.NAME`. Known tools are pointed at theirs.
        caches: Option<Dynamic<Vec<String>>>,
        /// Rules, and scenarios that are known to fail, which do not fail the lane; each with the reason.
        waive: Option<Dynamic<BTreeMap<String, String>>>,
        /// Warnings and opt-in rules that fail the lane.
        fatal: Option<Dynamic<Vec<String>>>,
        /// Fields of results that differ from run to run, which `strength` does not hold against the suite.
        varies: Option<Dynamic<Vec<String>>>,
        /// Steps that run first, before the services start.
        setup: Vec<StepSpec>,
        scenarios: Vec<ScenarioSpec>,
        /// Steps that run last, each of them, even after a failure or an interrupt.
        teardown: Vec<StepSpec>,
        /// Sabotaged runs that must fail.
        witnesses: Vec<WitnessSpec>,
    }

    pub struct Need {
        /// CEL over `vars` and `matrix`.
        #[schemars(required)]
        assert: Cel,
        /// What to give if it is false, such as `--set url=URL`.
        #[schemars(required)]
        hint: Spelled<String>,
    }

    pub struct RequirementSpec {
        version: Option<Spelled<Text>>,
        /// Only lanes in which this is true need the tool.
        r#if: Option<Cel>,
        /// Overrides the suite's `optional` for this tool.
        optional: Option<Spelled<bool>>,
        /// The program, if it is not called as the tool is.
        command: Option<Spelled<String>>,
        /// What makes it print its version; `--version` by default. With `[]` it is only looked for.
        args: Option<Spelled<Vec<String>>>,
        /// How to install it.
        hint: Option<Spelled<String>>,
    }

    pub struct Startup {
        r#if: Option<Cel>,
        start: Option<Spelled<String>>,
        timeout: Option<Spelled<Period>>,
        service: Option<Spelled<String>>,
    }

    pub struct Group {
        /// Each argument's default; one that is left empty must be given.
        args: Values,
        /// Names that only this group reads.
        r#let: Values,
        #[schemars(required)]
        steps: Vec<StepSpec>,
        /// The result of `use`, in place of the results of the group's steps.
        returns: Option<Spelled<Value>>,
    }

    pub struct ModelSpec {
        description: String,
        /// The first state.
        #[schemars(required)]
        state: Spelled<Map<String, Value>>,
        #[schemars(required)]
        moves: KeyedMap<MoveSpec>,
        /// Steps that hold the subject against `state`, at first and after every move.
        always: Vec<StepSpec>,
        /// Steps that bring the subject to the first state, where no move leads on.
        reset: Option<Vec<StepSpec>>,
    }

    pub struct MoveSpec {
        /// One move for each `item` of this list.
        each: Option<Dynamic<Vec<Value>>>,
        /// CEL over `state` and `item`: whether the move can be taken.
        r#if: Option<Cel>,
        #[schemars(required)]
        steps: Vec<StepSpec>,
        /// The fields of the state that it changes.
        next: Option<Dynamic<Map<String, Value>>>,
    }

    pub struct WalkSpec {
        #[schemars(required)]
        model: Spelled<String>,
        #[schemars(required)]
        moves: Dynamic<usize>,
        /// Any number or text; 1 by default.
        seed: Option<Spelled<Text>>,
    }

    pub struct ScenarioSpec {
        #[schemars(required)]
        name: Spelled<String>,
        description: String,
        /// Only lanes in which this is true have the scenario.
        r#if: Option<Cel>,
        /// One scenario for each `item` of this list.
        each: Option<Dynamic<Vec<Value>>>,
        /// CEL over earlier results. If it is false, the scenario is `not_applicable`.
        when: Option<Cel>,
        /// What a false `when` leaves untried, and how to have it tried. It may hold expressions.
        untried: Option<Spelled<Text>>,
        /// With any but `must`, a failure is a warning. Scenarios with a level end the run in a table.
        level: Option<Spelled<Level>>,
        /// Where its requirement is written down.
        spec: Option<Spelled<String>>,
        /// One line on how a subject that fails it is mended.
        fix: Option<Spelled<String>>,
        /// Names that only this scenario's steps read.
        r#let: Values,
        steps: Vec<StepSpec>,
        /// After `steps`, takes every transition of this model.
        tour: Option<Spelled<String>>,
        /// After `steps`, takes random moves of a model.
        walk: Option<WalkSpec>,
        /// Steps that run after it, each of them, however it ends.
        teardown: Vec<StepSpec>,
    }

    pub struct WitnessSpec {
        #[schemars(required)]
        name: Spelled<String>,
        /// The vars to change.
        #[schemars(required)]
        set: Values,
        /// The scenario that must fail.
        #[schemars(required)]
        fails: Spelled<String>,
        /// The failure's code, or text that the failure must hold.
        because: Option<Spelled<String>>,
        /// `crash` also accepts a subject that crashes or hangs in that scenario.
        by: Option<Spelled<CaughtBy>>,
        /// Runs only these scenarios before it, to save time.
        after: Option<Spelled<Vec<String>>>,
        r#if: Option<Cel>,
    }
}

impl HasShortForm for RequirementSpec {
    const MAIN_KEY: &str = "version";
    type Short = Text;
}

impl HasShortForm for Group {
    const MAIN_KEY: &str = "steps";
    type Short = Vec<StepSpec>;
}

#[derive(Debug, JsonSchema)]
#[schemars(untagged)]
pub enum Matrix {
    Product(BTreeMap<String, Vec<Value>>),
    Rows(Vec<BTreeMap<String, Value>>),
}

#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    Lane,
    Scenario,
}

#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CaughtBy {
    Assertion,
    Crash,
}

impl SuiteFile {
    /// Every step that the file spells out, whether or not a lane has it.
    pub fn all_steps(&self) -> Vec<&StepSpec> {
        let mut lists = vec![&self.setup, &self.teardown];
        lists.extend(self.groups.iter().map(|group| &group.value.0.steps));
        for scenario in &self.scenarios {
            lists.extend([&scenario.steps, &scenario.teardown]);
        }
        for model in self.models.iter().map(|model| &model.value) {
            lists.extend(model.moves.iter().map(|one| &one.value.steps));
            lists.extend(model.reset.iter().chain([&model.always]));
        }
        let mut all = Vec::new();
        while let Some(steps) = lists.pop() {
            lists.extend(steps.iter().flat_map(|step| [&step.steps, &step.parallel]));
            all.extend(steps);
        }
        all
    }
}
