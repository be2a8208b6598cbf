//! Judges explorers. Each has a checker, which turns its history into findings and coverage. This
//! module feeds the checker, and `outcome` decides what a finding costs.

mod checker;
mod fuzz;
mod outcome;
mod rebuild;

use super::actions::{Effects, Judging, Seen};
use super::causes::{BrokenRule, Departure, OffPlan};
use super::state::{Judge, Progress};
use crate::evidence::Exploration;
use crate::journal::history::{Record, Recorded};
use crate::journal::json::read;
use crate::journal::{Anomaly, Outcome};
use crate::suite::actions::explorer::{Explorer, ExplorerOptions, Narrowing};
use crate::suite::actions::{Action, with_action, with_explorer};
use crate::suite::plan::Step;
use checker::{Checking, HistoryChecker, Observation};
use serde_json::Value;
use std::collections::btree_map::{BTreeMap, Entry};
use wildmatch::WildMatch;

#[derive(Default)]
pub struct Explorations {
    /// By the index of their step.
    open: BTreeMap<usize, Open>,
    /// The kinds of finding that the latest record showed.
    shown: Vec<String>,
    /// Each step that has explored, its targets, and whether it tried them.
    targets: Vec<(usize, BTreeMap<String, bool>)>,
    pub ended: Vec<Exploration>,
}

/// An exploration that is under way.
struct Open {
    checker: Box<dyn HistoryChecker>,
    options: ExplorerOptions,
    /// The rules that its service has broken since its latest action.
    broken: Vec<Anomaly>,
}

impl Explorations {
    pub(super) fn absorb(&mut self, later: Self) {
        self.targets.extend(later.targets);
        self.ended.extend(later.ended);
    }

    /// Keeps a broken rule for the checker that explores its service. Gives it back if there is none.
    pub(super) fn hold(&mut self, broken: BrokenRule) -> Option<BrokenRule> {
        let explores_it =
            |open: &&mut Open| open.options.service.as_ref() == Some(&broken.0.service);
        match self.open.values_mut().find(explores_it) {
            Some(open) => open.broken.push(broken.0),
            None => return Some(broken),
        }
        None
    }
}

impl Judge {
    /// The kinds of finding that the latest record showed, so that a generator can follow them up.
    pub fn shown(&self) -> &[String] {
        &self.domains.explorations.shown
    }

    /// A pattern of `--only` that names the step's scenario asks for the whole exploration.
    pub fn narrowing(&self, step: &Step) -> Narrowing {
        let (only, phase) = (self.only(), &self.plan.phases[step.phase]);
        let names_it = |pattern: &String| WildMatch::new(pattern).matches(&phase.name);
        let is_narrowed = phase.is_scenario() && !only.is_empty() && !only.iter().any(names_it);
        let own = only.iter().filter(|pattern| step.may_find(pattern));
        let shard = self.begin.as_ref().and_then(|begin| begin.shard);
        Narrowing {
            only: is_narrowed.then(|| own.cloned().collect()),
            shard: shard.filter(|_| step.splits()),
        }
    }

    /// Takes the next record of a history.
    pub(super) fn follow(&mut self, record: &Record) {
        let plan = self.plan.clone();
        self.domains.explorations.shown.clear();
        let step = plan.steps.get(record.step);
        let Some(step) = step.filter(|step| step.action.is_explorer()) else {
            return self.reject(Departure::NotDue(record.step));
        };
        let followed = match self.progress(step.index) {
            Progress::Running => self.take_record(step, record),
            // A generator may go on for a moment after something else has failed its step.
            Progress::Failed => Ok(()),
            Progress::Waiting | Progress::Passed | Progress::LeftOut => {
                Err(Departure::NotDue(step.index))
            }
        };
        if let Err(departure) = followed {
            self.fail(Some(step.index), OffPlan(departure).into());
        }
    }

    /// Begins at its first record, with the request that the plan gives.
    fn exploration(&mut self, step: &Step) -> Result<&mut Open, Departure> {
        let vacant = match self.domains.explorations.open.entry(step.index) {
            Entry::Occupied(open) => return Ok(open.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let request = (step.request.render(&self.scope, None)).or(Err(Departure::OtherRequest))?;
        let open = with_explorer!(step.action, E => {
            let request = read(&request)?;
            Open {
                options: E::options(&request),
                checker: E::checker(request, self.plan.rules),
                broken: Vec::new(),
            }
        });
        Ok(vacant.insert(open.ok_or(Departure::NotDue(step.index))?))
    }

    fn take_record(&mut self, step: &Step, record: &Record) -> Result<(), Departure> {
        let open = self.exploration(step)?;
        let (name, request, outcome) = match &record.what {
            Recorded::Own(own) => {
                self.domains.explorations.shown = open.checker.note(own)?;
                return Ok(());
            }
            Recorded::Performed {
                action,
                request,
                outcome,
            } => (action, request, outcome),
        };
        let action = Action::writable().find(|action| action.name() == name);
        let action = action.ok_or(Departure::OtherRequest)?;
        with_action!(action, A => A::count(request, &mut self.domains));
        let result = match outcome {
            Outcome::Reply(reply) => Ok(self.take_reply(step, action, request, reply)?),
            Outcome::Fault(fault) => Err(fault),
            Outcome::Changed(_) => return Err(Departure::NotDue(step.index)),
        };
        if let Some((service, started)) = record.started() {
            self.scope.set("services", service, started.clone());
        }
        let observation = Observation {
            action,
            request,
            result: result.as_ref().map_err(|fault| *fault),
        };
        let open = self.exploration(step)?;
        let shown = open.checker.observe(observation, &mut open.broken)?;
        for anomaly in std::mem::take(&mut open.broken) {
            self.fail(Some(step.index), BrokenRule(anomaly).into());
        }
        self.domains.explorations.shown = shown;
        Ok(())
    }

    /// Holds a reply to every rule, as if a step had got it, and gives its result.
    fn take_reply(
        &mut self,
        step: &Step,
        action: Action,
        request: &Value,
        reply: &Value,
    ) -> Result<Value, Departure> {
        let seen = Seen {
            plan: &self.plan,
            step,
            scope: &self.scope,
            request,
            reply,
        };
        let mut effects = Effects {
            domains: &mut self.domains,
            anomalies: Vec::new(),
            stopped: None,
            forget: false,
        };
        let result = with_action!(action, A => {
            let reply = read(reply)?;
            A::remember(seen, &reply, &mut effects)?;
            A::result(seen, reply, effects.domains)?
        });
        if let Some(service) = &effects.stopped {
            self.identity.release(service, effects.forget);
        }
        let anomalies = effects.anomalies;
        self.find(anomalies);
        Ok(result)
    }
}
