//! The generators of explorers. A generator picks trials and records them; the judge says what they
//! show. `audit` never runs one, so a search may change freely between releases.

mod fuzz;
mod rebuild;

use super::{Drivers, Perform, Terms};
use crate::journal::history::{Record, Recorded};
use crate::journal::replies::Done;
use crate::journal::{Fault, Outcome};
use crate::suite::actions::Action;
use crate::suite::actions::explorer::{Explorer, Narrowing};
use crate::suite::plan::Fields;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::rc::Rc;
use std::time::{Duration, Instant};

#[expect(
    async_fn_in_trait,
    reason = "a lane has one thread, so no future needs to be `Send`"
)]
pub trait Generator: Explorer + Sized {
    /// A fault ends the search and fails the step. What was recorded before it still counts.
    async fn explore(trials: &Trials<'_, Self>, request: Self::Request) -> Result<(), Fault>;
}

/// The lane's journal and judge, as a generator needs them.
pub trait History {
    /// Journals the record, and gives the kinds of finding that the checker sees in it.
    fn add(&self, record: Record) -> Vec<String>;

    fn narrowing(&self, step: usize) -> Narrowing;
}

/// What generators keep from one step to the next.
#[derive(Default)]
pub(super) struct Memory {
    /// The latest `start` request of each service and its time limit, so that it can be made again.
    starts: RefCell<HashMap<String, (Value, Duration)>>,
    baseline: RefCell<Option<Rc<rebuild::Baseline>>>,
}

impl Memory {
    pub fn note(&self, action: Action, request: &Value, limit: Duration) {
        if let (Action::Start, Some(service)) = (action, request["service"].as_str()) {
            (self.starts.borrow_mut()).insert(service.to_owned(), (request.clone(), limit));
        }
    }
}

/// A generator acts and records through this.
pub struct Trials<'a, E> {
    drivers: &'a Drivers,
    history: &'a dyn History,
    terms: Terms<'a>,
    narrowing: Narrowing,
    deadline: Option<Instant>,
    explorer: PhantomData<E>,
}

/// What came of one action.
pub struct Tried {
    /// As the journal stores it, but not redacted.
    pub reply: Result<Value, Fault>,
    /// The kinds of finding that it shows.
    pub shown: Vec<String>,
}

impl Tried {
    pub fn shows(&self, kind: &str) -> bool {
        self.shown.iter().any(|shown| shown == kind)
    }
}

impl<E: Explorer> Trials<'_, E> {
    /// False for a target that `--only` leaves out.
    pub fn wants(&self, target: &str) -> bool {
        self.narrowing.wants(target)
    }

    pub fn is_budget_spent(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Gives what the checker sees in the record.
    pub fn note(&self, record: &E::Record) -> Vec<String> {
        self.add(Recorded::Own(json!(record)))
    }

    /// Carries out an action that stays out of the history, since a record sums up what came of it.
    pub async fn unrecorded<A: Perform>(&self, request: Value) -> Result<A::Reply, Fault> {
        let limit = match A::KEEPS_TIME {
            true => self.terms.limit,
            false => self.terms.limit.max(A::ABOUT.timeout),
        };
        let read = Fields::default();
        let terms = Terms {
            limit,
            read: &read,
            ..self.terms
        };
        Box::pin(self.drivers.perform::<A>(&request, terms)).await
    }

    /// Carries out any action, with a request as a suite would write it and within the step's `timeout`.
    pub async fn perform(&self, action: Action, request: Value) -> Tried {
        self.perform_within(action, request, self.terms.limit).await
    }

    /// The same for an action that is no trial, which a short `timeout` must not cut off.
    pub async fn prepare(&self, action: Action, request: Value) -> Result<Value, Fault> {
        let limit = self.terms.limit.max(action.about().timeout);
        self.perform_within(action, request, limit).await.reply
    }

    /// Kills what is left of a service, and starts it as the suite last did.
    pub async fn restart(&self, service: &str) -> Result<(), Fault> {
        let start = self.drivers.explorers.starts.borrow().get(service).cloned();
        let unknown = || Fault::invalid(format!("the service `{service}` has not been started"));
        let (start, limit) = start.ok_or_else(unknown)?;
        let stop = json!({ "service": service, "kill": true });
        self.prepare(Action::Stop, stop).await?;
        (self.perform_within(Action::Start, start, limit).await).reply?;
        Ok(())
    }

    async fn perform_within(&self, action: Action, request: Value, limit: Duration) -> Tried {
        let read = Fields::default();
        let terms = Terms {
            limit,
            read: &read,
            ..self.terms
        };
        let reply = Box::pin(self.drivers.attempt(action, &request, terms)).await;
        let shown = self.add(Recorded::Performed {
            action: action.name().to_owned(),
            request,
            outcome: reply.clone().map_or_else(Outcome::Fault, Outcome::Reply),
        });
        Tried { reply, shown }
    }

    fn add(&self, what: Recorded) -> Vec<String> {
        let step = self.terms.step;
        self.history.add(Record { step, what })
    }
}

impl<E: Generator> Perform for E {
    /// The step's `timeout` is for each action of the search.
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Self::Request,
        terms: Terms<'_>,
    ) -> Result<Done, Fault> {
        let outside = || Fault::invalid("an explorer runs only as a step of a suite");
        let history = terms.history.ok_or_else(outside)?;
        let trials = Trials {
            drivers,
            history,
            terms,
            narrowing: history.narrowing(terms.step),
            deadline: (E::options(&request).budget).map(|budget| Instant::now() + budget.0),
            explorer: PhantomData,
        };
        if !trials.narrowing.wants_nothing() {
            Box::pin(E::explore(&trials, request)).await?;
        }
        Ok(Done {})
    }
}
