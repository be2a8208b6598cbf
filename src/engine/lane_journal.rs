//! The one way into a lane's journal: redacts an event, appends it and shows it to the judge.

use super::credentials::IssuedCredentials;
use crate::drivers::Records;
use crate::journal::file::Writer;
use crate::journal::json::is_too_deep;
use crate::journal::redact::Redactor;
use crate::journal::{
    Anomaly, Attempt, Direction, Entry, Event, Fault, MAX_DEPTH, MAX_STEP_DEPTH, Outcome,
};
use crate::judge::{Exchange, Judge, Progress};
use crate::suite::actions::Source;
use crate::suite::plan::{Repeat, Step};
use crate::suite::rules::TOO_DEEP;
use crate::suite::template::{EvalError, Scope};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;
use tokio::sync::Notify;

pub(super) struct LaneJournal {
    pub judge: RefCell<Judge>,
    pub redactor: Rc<RefCell<Redactor>>,
    /// Signalled when something outside a step's own reply has failed it.
    pub failed: Notify,
    pub records: Rc<Records>,
    writer: RefCell<Option<Writer>>,
    /// What the judge's scope would be without redaction; none while the two are the same.
    unredacted: RefCell<Option<Scope>>,
    credentials: IssuedCredentials,
    began: Instant,
    seq: Cell<u64>,
}

impl LaneJournal {
    pub fn new(
        judge: Judge,
        writer: Option<Writer>,
        records: Rc<Records>,
        redactor: Redactor,
        credentials: IssuedCredentials,
    ) -> Self {
        Self {
            judge: RefCell::new(judge),
            redactor: Rc::new(RefCell::new(redactor)),
            failed: Notify::new(),
            records,
            writer: RefCell::new(writer),
            unredacted: RefCell::new(None),
            credentials,
            began: Instant::now(),
            seq: Cell::new(0),
        }
    }

    pub fn now_ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    /// The step's request, with real secrets in it.
    pub fn render(&self, step: &Step) -> Result<Value, Box<EvalError>> {
        let (judge, unredacted) = (self.judge.borrow(), self.unredacted.borrow());
        let request = step
            .request
            .render(unredacted.as_ref().unwrap_or(judge.scope()), None)
            .map(Cow::into_owned)?;
        self.redactor.borrow_mut().learn_value(&request);
        Ok(request)
    }

    pub fn record(&self, mut event: Event) {
        // Nothing follows the end, whatever a task says as it is dropped.
        if self.judge.borrow().has_ended() {
            return;
        }
        let ms = self.now_ms();
        let too_deep = |limit| format!("a value is nested more than {limit} levels deep");
        if let Event::Attempt(Attempt {
            outcome: Outcome::Reply(reply),
            ..
        }) = &event
        {
            self.redactor.borrow_mut().learn_codes(reply);
        }
        match &mut event {
            Event::Attempt(attempt) if attempt.is_too_deep() => {
                attempt.request = Value::Null;
                attempt.outcome = Outcome::Fault(Fault::broke(too_deep(MAX_STEP_DEPTH)));
            }
            Event::Attempt(attempt) if self.credentials.may_come_from(attempt.step) => {
                self.learn_credentials(attempt, ms)
            }
            Event::Note(note) if is_too_deep(&note.data) => {
                event =
                    Event::Anomaly(Anomaly::new(TOO_DEEP, too_deep(MAX_DEPTH)).at(&note.service));
            }
            Event::Wire(traffic) if traffic.direction == Direction::Request => {
                traffic
                    .headers
                    .values()
                    .for_each(|value| self.redactor.borrow_mut().learn_value(value));
            }
            _ => {}
        }
        if let (Err(error), Event::Attempt(attempt)) = (event.settle_numbers(), &mut event) {
            attempt.outcome = Outcome::Fault(Fault::broke(error));
        }
        if !self.redactor.borrow().is_empty() {
            self.redact(&mut event, ms);
        }
        if let Some(message) = event.message_mut() {
            self.redactor.borrow().message(message);
        }
        self.append(Entry {
            seq: self.seq.get(),
            ms,
            event,
        });
    }

    fn append(&self, entry: Entry) {
        let (mut judge, mut writer) = (self.judge.borrow_mut(), self.writer.borrow_mut());
        let repeating = match &entry.event {
            Event::Attempt(attempt) => judge
                .step(attempt.step)
                .filter(|step| step.repeat != Repeat::Once),
            _ => None,
        };
        let repeating = repeating.map(|step| step.index);
        if let Some(Err(error)) = writer
            .as_mut()
            .map(|writer| writer.append(&entry, repeating.is_some()))
        {
            self.records.spoil(Fault::could_not_run(format!(
                "cannot write the journal: {error}"
            )));
            self.failed.notify_waiters();
            // The judge sees what an audit will see, and that it has a beginning and an end.
            if !matches!(entry.event, Event::Begin(_) | Event::End(_)) {
                return;
            }
        }
        self.seq.set(entry.seq + 1);
        let before = judge.failure_count();
        judge.observe(entry);
        if judge.failure_count() > before {
            self.failed.notify_waiters();
        }
        if let Some((step, writer)) = repeating.zip(writer.as_mut())
            && judge.progress(step) != Progress::Running
        {
            writer.release(step);
        }
    }

    fn learn_credentials(&self, attempt: &Attempt, ms: u64) {
        let (judge, unredacted) = (self.judge.borrow(), self.unredacted.borrow());
        if let (Outcome::Reply(reply), Some(step)) = (&attempt.outcome, judge.step(attempt.step)) {
            let known = unredacted.as_ref().unwrap_or(judge.scope());
            let exchange = Exchange {
                request: &attempt.request,
                reply,
                span_ms: (attempt.started_ms, ms),
            };
            let result = judge.try_out(step, exchange, known).result;
            let mut scope = self.credentials.scope_for(step.index, known);
            step.keep(&mut scope, &attempt.request, result);
            self.credentials
                .learn(step.index, scope, &mut self.redactor.borrow_mut());
        }
    }

    fn redact(&self, event: &mut Event, ms: u64) {
        let (redactor, judge) = (self.redactor.borrow(), self.judge.borrow());
        let mut unredacted = self.unredacted.borrow_mut();
        let scope = unredacted.get_or_insert_with(|| judge.scope().clone());
        match event {
            Event::Begin(begin) => {
                scope.context = begin.context.clone();
                redactor.map(&mut begin.vars);
                begin
                    .context
                    .values_mut()
                    .for_each(|value| redactor.values(value));
                redactor.string(&mut begin.lane);
            }
            Event::Tool(tool) => {
                scope.set("tools", &tool.name, json!(tool));
                [&mut tool.path, &mut tool.home, &mut tool.version]
                    .into_iter()
                    .for_each(|text| redactor.string(text));
            }
            Event::Attempt(attempt) => redact_attempt(attempt, ms, &redactor, &judge, scope),
            Event::Anomaly(anomaly) => redactor.string(&mut anomaly.service),
            Event::Note(note) => redactor.value(&mut note.data),
            Event::Wire(traffic) => {
                traffic
                    .path
                    .iter_mut()
                    .chain(&mut traffic.method)
                    .chain([&mut traffic.text])
                    .for_each(|text| redactor.string(text));
                redactor.map(&mut traffic.headers);
            }
            Event::Stored(file) => redactor.string(&mut file.path),
            Event::Enter { step } => judge
                .step(*step)
                .into_iter()
                .for_each(|step| step.enter(scope)),
            Event::End(_) => {}
        }
    }
}

/// Checks the attempt both ways, and marks it if the redacted data gives another answer.
fn redact_attempt(
    attempt: &mut Attempt,
    ms: u64,
    redactor: &Redactor,
    judge: &Judge,
    unredacted: &mut Scope,
) {
    let real_request = attempt.request.clone();
    redactor.value(&mut attempt.request);
    let (reply, step) = match (&mut attempt.outcome, judge.step(attempt.step)) {
        (Outcome::Reply(reply), Some(step)) => (reply, step),
        (Outcome::Fault(_) | Outcome::Changed(_), _) => return,
        (Outcome::Reply(reply), None) => return redactor.value(reply),
    };
    let real_reply = reply.clone();
    redactor.value(reply);
    let exchange = Exchange {
        request: &attempt.request,
        reply,
        span_ms: (attempt.started_ms, ms),
    };
    let stored = judge.try_out(step, exchange, judge.scope());
    let stored_passes = stored.passes;
    // Traffic exists only redacted, so it can be compared only with redacted values.
    let real = match step.action.about().source {
        Source::Traffic => stored,
        _ => judge.try_out(
            step,
            Exchange {
                request: &real_request,
                reply: &real_reply,
                ..exchange
            },
            unredacted,
        ),
    };
    let is_planned = step
        .request
        .render(judge.scope(), None)
        .is_ok_and(|planned| *planned == attempt.request);
    attempt.unredacted_passed =
        (real.passes != stored_passes || !is_planned).then_some(real.passes);
    if real.passes {
        step.keep(unredacted, &real_request, real.result);
    }
}
