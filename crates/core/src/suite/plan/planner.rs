//! The planner's state. Its other files each add one job to it.

use super::lets::LetName;
use super::step::{Branch, Named};
use super::whole::{Inputs, Plan};
use crate::suite::cel::Program;
use crate::suite::error::Problem;
use crate::suite::file::{ConnectionDecl, ServiceDecl};
use crate::suite::model::{Model, Turn};
use crate::suite::template::{ELAPSED, Provenance, Template};
use crate::suite::yaml::Numbers;
use crate::suite::{Span, Suite};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// Steps by their ids.
pub(super) type Ids = HashMap<String, Named>;

/// What the steps so far mean for the next one.
#[derive(Default)]
pub(super) struct SoFar {
    /// The steps that the next one follows.
    pub last: Arc<[usize]>,
    /// The groups being expanded: where each is defined, and where it is used.
    pub groups: Vec<(Span, Span)>,
    /// The step that works out the innermost `when` around the next one.
    pub condition: Option<usize>,
    /// The latest step to make each claim.
    pub claims: HashMap<String, usize>,
    /// The first step to start each service.
    pub started: BTreeMap<String, usize>,
    /// The latest step to do so.
    pub restarted: BTreeMap<String, usize>,
    /// The latest step to open each connection.
    pub connected: BTreeMap<String, usize>,
    /// The starts and openings that the steps of this phase rely on.
    pub relied_on: BTreeSet<usize>,
    /// The first step of this phase.
    pub phase_start: usize,
    /// The branches that the next step is in.
    pub branches: Vec<Branch>,
    /// How many `parallel` steps have been planned.
    pub parallels: usize,
    /// Services that some step writes lines to.
    pub sent_to: BTreeSet<String>,
    /// The move of a model that the next step belongs to.
    pub turn: Option<Arc<Turn>>,
    pub visited: usize,
    /// The memory that the values of expressions take in the plan.
    pub folded: usize,
}

impl SoFar {
    /// For an isolated scenario, before which nothing has been started or claimed.
    pub fn begin_anew(&mut self) {
        self.claims.clear();
        self.started.clear();
        self.restarted.clear();
        self.connected.clear();
    }
}

pub(super) struct ResultShape {
    pub fields: &'static [&'static str],
    /// Those that the request adds.
    pub more: Vec<String>,
    pub provenance: Provenance,
}

impl ResultShape {
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields
            .iter()
            .copied()
            .chain(self.more.iter().map(String::as_str))
    }

    pub fn has(&self, field: &str) -> bool {
        field == ELAPSED || self.names().any(|name| name == field)
    }
}

/// The planner's state as it walks the suite in order.
pub(super) struct Planner<'a> {
    pub suite: &'a Suite,
    pub inputs: Inputs<'a>,
    pub plan: Plan,
    pub vars: Vec<(String, Template)>,
    /// Visible step ids, the innermost last.
    pub ids: Vec<Ids>,
    /// The `let` names of `setup`, and after those the current group's or scenario's.
    pub names: Vec<LetName>,
    pub names_of_setup: usize,
    /// Those of the top level that have been worked out, and those that are being so, by their places.
    pub top_names: HashMap<Span, Template>,
    pub open_names: Vec<Span>,
    pub is_isolated: bool,
    pub args: Option<Vec<(String, Template)>>,
    pub item: Option<Template>,
    /// What `state` and `move` stand for, within a model.
    pub state: Option<Template>,
    pub current_move: Option<Template>,
    pub models: HashMap<String, Arc<Model>>,
    /// The current step's result fields and where they come from, while its checks are compiled.
    pub result: Option<ResultShape>,
    /// The result fields that those checks read.
    pub checked: HashSet<String>,
    pub services: BTreeMap<&'a str, &'a ServiceDecl>,
    pub connections: BTreeMap<&'a str, &'a ConnectionDecl>,
    pub walk: SoFar,
    pub programs: HashMap<String, Arc<Program>>,
}

impl<'a> Planner<'a> {
    pub fn new(suite: &'a Suite, inputs: Inputs<'a>) -> Result<Self, Problem> {
        let mut planner = Self {
            suite,
            inputs,
            plan: Plan {
                rules: inputs.rules,
                has_placeholder: suite.sources.has_placeholder(),
                ..Plan::default()
            },
            vars: Vec::new(),
            ids: vec![Ids::new()],
            names: Vec::new(),
            names_of_setup: 0,
            top_names: HashMap::new(),
            open_names: Vec::new(),
            is_isolated: false,
            args: None,
            item: None,
            state: None,
            current_move: None,
            models: HashMap::new(),
            result: None,
            checked: HashSet::new(),
            services: BTreeMap::new(),
            connections: BTreeMap::new(),
            walk: Default::default(),
            programs: HashMap::new(),
        };
        for var in suite.file.vars.iter() {
            let value = inputs.vars.get(&var.name).cloned().unwrap_or_default();
            // Only what the suite itself spells can hold expressions; `--set` gives plain values.
            let witnesses = suite.file.witnesses.iter();
            let witnessed =
                witnesses.filter_map(|witness| Some(&witness.set.find(&var.name)?.value));
            let mut spellings = std::iter::once(&var.value).chain(witnessed);
            let template = match spellings.find(|node| node.value(Numbers::Spelled) == value) {
                Some(node) => planner.template(node, Numbers::Spelled),
                None => Ok(value.into()),
            };
            let is_sabotaged = inputs
                .witness
                .is_some_and(|witness| witness.set.contains_key(&var.name));
            match template {
                Ok(template) if is_sabotaged => {
                    planner.vars.push((var.name.clone(), template.sabotaged()))
                }
                Ok(template) => planner.vars.push((var.name.clone(), template)),
                // A var may be made from `matrix`, which is empty while the lanes are being listed.
                Err(_) if inputs.matrix.is_empty() && suite.file.matrix.is_some() => {}
                Err(problem) => return Err(problem),
            }
        }
        Ok(planner)
    }
}

pub(super) fn unknown_yet(span: Span) -> Problem {
    span.problem("this must be known before the lane starts")
        .help("it can read only vars, matrix, data, args, item and os")
}
