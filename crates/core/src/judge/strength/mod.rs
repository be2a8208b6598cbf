//! How much a suite checks. Each recorded reply is changed in turn and judged again; a change that
//! no check and no rule fails on **survives**.
//!
//! The journal is read once. A changed reply meets its own step's checks and the rules at once, and
//! the checks of later steps when all results are known.

mod lasting;
mod later;
mod mutants;
mod parts;
mod sample;

pub use mutants::{Key, Mutation};

use super::actions::{self, Seen};
use super::state::{Judge, Progress};
use super::varying::{self, Named};
use crate::journal::json::{read, stringify};
use crate::journal::replies::mcp::Observed;
use crate::journal::{Anomaly, Attempt, Entry, Event, Outcome};
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::Kind;
use later::Later;
use mutants::Field;
use parts::Part;
use serde_json::{Map, Value};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A shorter text, or a smaller number, may equal another by chance.
const TELLING: usize = 3;

pub struct Mutant {
    pub step: usize,
    pub tool: Option<String>,
    /// In the result, as in `json.saved`.
    pub path: String,
    pub change: Mutation,
    pub is_caught: bool,
    /// The part's name and the keys below it.
    pub place: (String, Vec<Key>),
    /// What was there. For a survivor, a pattern stands in place of what is another in each run.
    pub value: Value,
}

pub struct Measurement {
    judge: Judge,
    varying: Named,
    later: Later,
    /// How many steps read each key of `identity`.
    identities: HashMap<String, usize>,
    /// The latest attempt of each step that is under way, with a reply.
    latest: HashMap<usize, (Attempt, u64)>,
    /// The latest parts that each tool, address or file gave.
    previous: HashMap<String, Vec<Part>>,
    mutants: Vec<Mutant>,
    /// The context of each isolated scenario that has ended, and how many mutants there were by then.
    contexts: Vec<(usize, Map<String, Value>)>,
}

impl Measurement {
    pub fn new(plan: Arc<Plan>) -> Self {
        let mut identities = HashMap::new();
        for (key, _) in plan.steps.iter().flat_map(|step| &step.identity) {
            *identities.entry(key.clone()).or_default() += 1;
        }
        let mut judge = Judge::new(plan.clone());
        judge.scope.keep_everything();
        Self {
            varying: Named::new(&plan.varies),
            later: Later::new(&plan),
            judge,
            identities,
            latest: HashMap::new(),
            previous: HashMap::new(),
            mutants: Vec::new(),
            contexts: Vec::new(),
        }
    }

    pub fn observe(&mut self, entry: Entry) {
        let mut attempted = None;
        if let Event::Attempt(attempt) = &entry.event
            && self.judge.progress(attempt.step) == Progress::Running
        {
            attempted = Some(attempt.step);
            self.latest
                .insert(attempt.step, (attempt.clone(), entry.ms));
            self.later.note_context(attempt.step, &self.judge.scope);
        }
        if let Event::Part(_) | Event::End(_) = entry.event {
            self.contexts
                .push((self.mutants.len(), self.judge.scope.context.clone()));
            self.previous.clear();
        }
        self.judge.observe(entry);
        let passed = attempted.filter(|step| self.judge.progress(*step) == Progress::Passed);
        if let Some((attempt, ended)) = passed.and_then(|step| self.latest.remove(&step)) {
            self.passed(attempt, ended);
        }
    }

    fn passed(&mut self, attempt: Attempt, ended: u64) {
        let plan = self.judge.plan.clone();
        let (step, Outcome::Reply(reply)) = (&plan.steps[attempt.step], &attempt.outcome) else {
            return;
        };
        // Where redaction hid what the checks need, they fail on any reply, changed or not.
        if attempt.unredacted_passed.is_some() {
            return;
        }
        let exchange = RecordedExchange {
            step,
            request: &attempt.request,
            reply,
            span_ms: (attempt.started_ms, ended),
        };
        let parts = parts::of(step.action, &attempt.request, reply);
        if parts.is_empty() && !self.later.is_reader(step) {
            return;
        }
        let Some(result) = self.result(exchange, reply) else {
            return;
        };
        let source = [
            "service", "tool", "method", "resource", "prompt", "url", "from",
        ]
        .map(|key| &attempt.request[key]);
        let source =
            match source.iter().all(|value| value.is_null()) || step.action == Action::Agent {
                true => attempt.request.to_string(),
                false => serde_json::json!([step.action.name(), source]).to_string(),
            };
        let previous = self.previous.remove(&source).unwrap_or_default();
        if plan.phases[step.phase].is_scenario() {
            let broken = self.broken_rules(exchange, reply);
            for part in &parts {
                let stale = previous.iter().find(|old| old.path == part.path);
                self.mutate(exchange, (&result, &broken), part, stale);
            }
        }
        self.previous.insert(source, parts);
        self.later.keep(step, attempt.request, result);
    }

    /// `original` is the true result, and the rules that the true reply breaks.
    fn mutate(
        &mut self,
        exchange: RecordedExchange<'_>,
        original: (&Value, &[Anomaly]),
        part: &Part,
        stale: Option<&Part>,
    ) {
        let mut fields = mutants::fields(&part.value);
        fields.retain(|field| {
            !varying::by_nature(field.name(), field.value)
                && !lasting::is_port(field.value, &self.judge.scope.context)
                && !part.is_echo(field)
                && !self.varying.has(&field.path(&part.path))
        });
        let mut try_out = |field: &Field<'_>, change, value: &dyn Fn() -> Value| {
            let mut is_caught = false;
            if may_be_read(exchange.step, part, field, change) {
                let mut reply = exchange.reply.clone();
                part.put(&mut reply, &value());
                match self.survivor(exchange, original, &reply) {
                    Some(result) => {
                        let results = (original.0, &result);
                        self.later
                            .await_readers(exchange.step, self.mutants.len(), results)
                    }
                    None => is_caught = true,
                }
            }
            self.mutants.push(Mutant {
                step: exchange.step.index,
                tool: exchange
                    .request
                    .get("tool")
                    .filter(|_| exchange.step.action == Action::Mcp)
                    .map(|tool| stringify(tool).into_owned()),
                path: field.path(&part.path),
                place: (part.path.clone(), field.keys.clone()),
                value: field.value.clone(),
                change,
                is_caught,
            });
        };
        for field in &fields {
            field
                .changes()
                .filter(|change| *change != Mutation::Dropped || !part.has_fixed_fields())
                .for_each(|change| try_out(field, change, &|| field.changed(&part.value, change)));
        }
        // Of a flag or a status, the one before is only another value.
        if let Some(stale) = stale.filter(|_| !part.value.is_boolean() && !part.value.is_number())
            && let Some(field) = fields
                .iter()
                .find(|field| !field.value.is_array() && !field.is_in(&stale.value))
        {
            try_out(field, Mutation::Stale, &|| stale.value.clone());
        }
    }

    fn seen<'a>(&'a self, exchange: RecordedExchange<'a>, reply: &'a Value) -> Seen<'a> {
        let (plan, scope) = (&*self.judge.plan, &self.judge.scope);
        Seen {
            plan,
            step: exchange.step,
            scope,
            request: exchange.request,
            reply,
        }
    }

    fn result(&self, exchange: RecordedExchange<'_>, reply: &Value) -> Option<Value> {
        let result = actions::result(self.seen(exchange, reply), &self.judge.domains).ok()?;
        Some(
            self.judge
                .with_elapsed(exchange.step, exchange.span_ms, result),
        )
    }

    /// Those that would fail the lane. Only MCP has rules on what is changed here.
    fn broken_rules(&mut self, exchange: RecordedExchange<'_>, reply: &Value) -> Vec<Anomaly> {
        let plan = &self.judge.plan;
        let typed = (exchange.step.action == Action::Mcp)
            .then(|| read(exchange.request).ok().zip(read(reply).ok()));
        // No mutant changes the log, which the judge must follow only once.
        let found = typed.flatten().map(|(request, seen)| {
            (self.judge.domains.mcp).step(&request, &Observed { log: None, ..seen }, plan)
        });
        let mut found = found.unwrap_or_default();
        found.retain(|anomaly| {
            matches!(plan.kind_of(&anomaly.rule), Some(Kind::Fatal | Kind::Fixed))
                && !plan.waive.contains_key(&anomaly.rule)
        });
        found
    }

    /// The result of a changed reply, unless its own step or a rule fails on it.
    fn survivor(
        &mut self,
        exchange: RecordedExchange<'_>,
        (before, broken): (&Value, &[Anomaly]),
        reply: &Value,
    ) -> Option<Value> {
        let (result, step) = (self.result(exchange, reply)?, exchange.step);
        actions::assess(self.seen(exchange, reply), &result, &self.judge.domains).ok()?;
        let scope = &self.judge.scope;
        let restarts = step.identity.iter().any(|(key, value)| {
            let [old, new] = [before, &result].map(|result| value.render(scope, Some(result)).ok());
            new.is_none()
                || old != new && self.identities.get(key).is_some_and(|readers| *readers > 1)
        });
        let mut when = step.claim.iter().filter_map(|claim| claim.when.as_ref());
        let is_undecided = when.any(|when| when.test(scope, &result).is_err());
        let breaks_more = self
            .broken_rules(exchange, reply)
            .iter()
            .any(|anomaly| !broken.contains(anomaly));
        (!restarts && !is_undecided && !breaks_more).then_some(result)
    }

    pub fn finish(mut self) -> Vec<Mutant> {
        let kind = |mutant: usize| (&*self.mutants[mutant].path, self.mutants[mutant].change);
        for caught in self
            .later
            .caught(&self.judge.plan, &mut self.judge.scope, kind)
        {
            self.mutants[caught].is_caught = true;
        }
        // A field that only repeats a checked one of the same reply is not held against the suite.
        let told = |mutant: &Mutant| {
            let is_scalar = mutant.value.is_string() || mutant.value.is_number();
            Some((mutant.step, stringify(&mutant.value).into_owned()))
                .filter(|(_, text)| is_scalar && text.len() >= TELLING)
        };
        let checked = self
            .mutants
            .iter()
            .filter(|mutant| mutant.is_caught && mutant.change == Mutation::Altered);
        let checked: HashSet<_> = checked.filter_map(told).collect();
        let counts = |(_, mutant): &(usize, Mutant)| {
            mutant.is_caught || told(mutant).is_none_or(|told| !checked.contains(&told))
        };
        let lasting = |(place, mut mutant): (usize, Mutant)| {
            let own = self
                .contexts
                .get(self.contexts.partition_point(|(end, _)| *end <= place));
            if let Some((_, context)) = own.filter(|_| !mutant.is_caught) {
                mutant.value = lasting::instead_of(&mutant.value, context).unwrap_or(mutant.value);
            }
            mutant
        };
        self.mutants
            .into_iter()
            .enumerate()
            .filter(counts)
            .map(lasting)
            .collect()
    }
}

/// An attempt as it was journaled.
#[derive(Clone, Copy)]
struct RecordedExchange<'a> {
    step: &'a Step,
    request: &'a Value,
    reply: &'a Value,
    span_ms: (u64, u64),
}

/// False only where nothing can notice the change, which saves most of the work.
fn may_be_read(step: &Step, part: &Part, field: &Field<'_>, change: Mutation) -> bool {
    let reads_text = ["text", "stdout", "sha256", "size"]
        .iter()
        .any(|field| step.read.includes(field));
    let is_parsed = ["json", "data"].contains(&&*part.path)
        && matches!(
            step.action,
            Action::Agent | Action::Http | Action::Run | Action::File | Action::Send
        );
    if !is_parsed || reads_text || change == Mutation::Stale {
        return true;
    }
    let names = field.keys.iter().map_while(|key| match key {
        Key::Name(name) => Some(&**name),
        Key::Place(_) => None,
    });
    step.read
        .of_parsed()
        .is_some_and(|reads| reads.reaches(names))
}
