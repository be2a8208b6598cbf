//! Takes the plan's steps in order, and repeats each for as long as the judge wants more.

use super::Update;
use super::lane_journal::LaneJournal;
use super::workspace::Ports;
use crate::bundle::derive;
use crate::drivers::{Drivers, Terms};
use crate::journal::{Attempt, Event, Fault, Outcome, ScenarioStatus};
use crate::judge::Progress;
use crate::suite::plan::{Flow, Plan, Repeat, Step};
use futures_util::future::join_all;
use serde_json::Value;
use std::time::Duration;
use tokio::sync::Notify;

/// `until` polls quickly at first, and backs off to this.
const SLOWEST_POLL: Duration = Duration::from_millis(100);
const FIRST_POLL: Duration = Duration::from_millis(5);
const HOLDS_POLL: Duration = Duration::from_millis(50);

/// Steps that never wait must still let an interrupt in.
async fn give_way() {
    std::future::poll_fn(|context| {
        let turn = std::pin::pin!(tokio::task::coop::consume_budget()).poll(context);
        if turn.is_pending() {
            // Tokio wakes later. Unless woken now, `join_all` first polls every other branch in vain.
            context.waker().wake_by_ref();
        }
        turn
    })
    .await;
}

pub(super) struct Walker<'a> {
    pub plan: &'a Plan,
    pub drivers: &'a Drivers,
    pub journal: &'a LaneJournal,
    pub ports: &'a Ports,
    pub tell: &'a dyn Fn(Update<'_>),
    pub step_ended: Notify,
}

impl Walker<'_> {
    pub async fn phases(&self) {
        let phases = self.journal.judge.borrow().own_phases();
        for index in phases {
            self.phase(index).await;
        }
    }

    /// After an interrupt: the entries of `teardown` that have not begun.
    pub async fn tear_down(&self) {
        let left = self.journal.judge.borrow().phases_left();
        for index in left.filter(|&index| self.plan.phases[index].is_teardown()) {
            self.phase(index).await;
        }
    }

    async fn phase(&self, index: usize) {
        let (judge, phase) = (&self.journal.judge, &self.plan.phases[index]);
        if self.journal.records.is_spoiled() || !judge.borrow().is_wanted(index) {
            return;
        }
        self.flow(&phase.flow).await;
        self.drivers.services.end_phase();
        // An isolated scenario can still fail as its services stop.
        if phase.is_scenario() && phase.part.is_none() {
            let scenario = derive::scenario(judge.borrow().scenario(index));
            (self.tell)(Update::Scenario(&scenario));
        }
    }

    /// Whether every step passed. A branch runs to its own end whatever its siblings do.
    async fn flow(&self, flow: &[Flow]) -> bool {
        for item in flow {
            let passed = match item {
                Flow::Step(index) => self.step(&self.plan.steps[*index]).await,
                Flow::Parallel(branches) => {
                    let branches = branches.iter().map(|branch| Box::pin(self.flow(branch)));
                    join_all(branches).await.into_iter().all(|passed| passed)
                }
            };
            if !passed {
                return false;
            }
        }
        true
    }

    fn progress(&self, step: &Step) -> Progress {
        match self.journal.records.is_spoiled() {
            true => Progress::Failed,
            false => self.journal.judge.borrow().progress(step.index),
        }
    }

    /// A step that uses a service which another branch starts waits for that start. False if the
    /// scenario fails first, since the start may then never come.
    async fn await_turn(&self, step: &Step) -> bool {
        loop {
            let is_over = {
                let judge = self.journal.judge.borrow();
                if judge.is_due(step) {
                    return true;
                }
                !matches!(
                    judge.phase_status(step.phase),
                    ScenarioStatus::NotRun | ScenarioStatus::Passed
                )
            };
            if is_over || self.journal.records.is_spoiled() {
                return false;
            }
            self.step_ended.notified().await;
        }
    }

    async fn step(&self, step: &Step) -> bool {
        if self.progress(step) == Progress::LeftOut {
            return true;
        }
        if !self.await_turn(step).await {
            return false;
        }
        let label = self
            .journal
            .redactor
            .borrow()
            .text(&step.label)
            .into_owned();
        (self.tell)(Update::Step {
            within: &self.plan.phases[step.phase].name,
            label: &label,
        });
        self.journal.record(Event::Enter { step: step.index });
        self.drivers.enter(step).await;
        give_way().await;
        let mut pause = if matches!(step.repeat, Repeat::Holds(_)) {
            HOLDS_POLL
        } else {
            FIRST_POLL
        };
        while self.progress(step) == Progress::Running {
            self.attempt(step).await;
            if self.progress(step) == Progress::Running {
                tokio::time::sleep(pause).await;
            }
            if matches!(step.repeat, Repeat::Until(_)) {
                pause = (pause * 3 / 2).min(SLOWEST_POLL);
            }
        }
        self.step_ended.notify_waiters();
        self.progress(step) == Progress::Passed
    }

    async fn attempt(&self, step: &Step) {
        let started_ms = self.journal.now_ms();
        let (request, outcome) = match self.journal.render(step) {
            Ok(request) => {
                self.ports.release_for(&request);
                let terms = Terms {
                    limit: step.timeout,
                    read: &step.read,
                    step: step.index,
                    history: Some(self.journal),
                    since: step
                        .earlier
                        .as_ref()
                        .map(|since| since.first.min(step.index)),
                };
                let outcome = tokio::select! {
                    biased;
                    outcome = self.drivers.attempt(step.action, &request, terms) => outcome,
                    () = self.failed(step) => Err(Fault::broke("abandoned, since the step had already failed")),
                };
                (request, outcome)
            }
            Err(cause) => (
                Value::Null,
                Err(Fault::invalid(format!("cannot evaluate {cause}"))),
            ),
        };
        let attempt = Attempt {
            step: step.index,
            action: step.action.name().to_owned(),
            started_ms,
            request,
            outcome: outcome.map_or_else(Outcome::Fault, Outcome::Reply),
            unredacted_passed: None,
            base: false,
        };
        self.journal.record_attempt(step, attempt);
    }

    /// Ends the wait for a service that has died or broken a rule.
    async fn failed(&self, step: &Step) {
        while self.progress(step) == Progress::Running {
            self.journal.failed.notified().await;
        }
    }
}
