//! The one way into a lane's journal: redacts an event, appends it and shows it to the judge.

use super::credentials::{IssuedCredentials, MetCredentials};
use super::trace::Trace;
use crate::drivers::Records;
use crate::journal::file::Writer;
use crate::journal::json::is_too_deep;
use crate::journal::redact::Redactor;
use crate::journal::redact::places::{self, Author};
use crate::journal::{
    Anomaly, Attempt, Entry, Event, Fault, MAX_DEPTH, MAX_STEP_DEPTH, Outcome, Topic,
};
use crate::judge::{Judge, Progress, Replied};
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
    pub trace: RefCell<Option<Trace>>,
    writer: RefCell<Option<Writer>>,
    /// What the judge's scope would be without redaction; none while the two are the same.
    unredacted: RefCell<Option<Scope>>,
    issued: IssuedCredentials,
    met: RefCell<MetCredentials>,
    began: Instant,
    seq: Cell<u64>,
}

impl LaneJournal {
    pub fn new(
        judge: Judge,
        writer: Option<Writer>,
        records: Rc<Records>,
        redactor: Redactor,
        (issued, met): (IssuedCredentials, MetCredentials),
        began: Instant,
    ) -> Self {
        Self {
            judge: RefCell::new(judge),
            redactor: Rc::new(RefCell::new(redactor)),
            failed: Notify::new(),
            records,
            trace: RefCell::new(None),
            writer: RefCell::new(writer),
            unredacted: RefCell::new(None),
            issued,
            met: RefCell::new(met),
            began,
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
        let (mut met, mut redactor) = (self.met.borrow_mut(), self.redactor.borrow_mut());
        met.in_project(step.action, &request, &mut redactor);
        met.in_request(&request, || planned_request(&judge, step), &mut redactor);
        Ok(request)
    }

    pub fn record(&self, event: Event) {
        self.write(event, None);
    }

    /// `step` is the real one. The judge has it as the stored suite spells it.
    pub fn record_attempt(&self, step: &Step, attempt: Attempt) {
        self.write(Event::Attempt(attempt), Some(step));
    }

    pub fn learn_from_logs(&self, folder: &std::path::Path) -> std::io::Result<()> {
        (self.met.borrow()).in_logs(folder, &mut self.redactor.borrow_mut())
    }

    fn write(&self, mut event: Event, step: Option<&Step>) {
        // Nothing follows the end, whatever a task says as it is dropped.
        if self.judge.borrow().has_ended() {
            return;
        }
        let ms = self.now_ms();
        let too_deep = |limit| format!("a value is nested more than {limit} levels deep");
        match &mut event {
            Event::Attempt(attempt) if attempt.is_too_deep() => {
                attempt.request = Value::Null;
                attempt.outcome = Outcome::Fault(Fault::broke(too_deep(MAX_STEP_DEPTH)));
            }
            Event::Note(note) if is_too_deep(&note.data) => {
                event =
                    Event::Anomaly(Anomaly::new(TOO_DEEP, too_deep(MAX_DEPTH)).at(&note.service));
            }
            _ => {}
        }
        if let (Err(error), Event::Attempt(attempt)) = (event.settle_numbers(), &mut event) {
            attempt.outcome = Outcome::Fault(Fault::broke(error));
        }
        match (&event, step) {
            (Event::Begin(begin), _) => self.met.borrow_mut().begin(&begin.context),
            (Event::Attempt(attempt), Some(step)) => self.learn_from_reply(step, attempt, ms),
            (Event::Record(record), _) => {
                if let Some(reply) = record.reply() {
                    let mut redactor = self.redactor.borrow_mut();
                    redactor.learn_codes(reply);
                    (self.met.borrow_mut()).in_reply(reply, |_| true, &mut redactor);
                }
            }
            (Event::Note(note), _) if note.topic == Topic::McpLog => {
                let mut redactor = self.redactor.borrow_mut();
                redactor.learn_codes(&note.data);
                (self.met.borrow_mut()).in_reply(&note.data, |_| true, &mut redactor);
            }
            (Event::Wire(traffic), _) => {
                let mut found = places::in_map(&traffic.headers, Author::Subject);
                for text in traffic.path.iter().chain([&traffic.text]) {
                    found.extend(places::in_text(text, Author::Subject));
                }
                let mut redactor = self.redactor.borrow_mut();
                let found = self.met.borrow().said(found, &redactor);
                redactor.learn_all(&found);
            }
            _ => {}
        }
        if !self.redactor.borrow().is_empty() {
            self.redact(&mut event, step, ms);
        }
        if let Some(message) = event.message_mut() {
            self.redactor.borrow().message(message);
        }
        self.append(ms, event);
    }

    /// For an event that is redacted already.
    pub fn append(&self, ms: u64, event: Event) {
        let entry = Entry {
            seq: self.seq.get(),
            ms,
            event,
        };
        let (mut judge, mut writer) = (self.judge.borrow_mut(), self.writer.borrow_mut());
        if let Some(trace) = &mut *self.trace.borrow_mut() {
            trace.show(&entry, &judge, &self.redactor.borrow());
        }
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

    fn learn_from_reply(&self, step: &Step, attempt: &Attempt, ms: u64) {
        let Outcome::Reply(reply) = &attempt.outcome else {
            return;
        };
        let (judge, unredacted) = (self.judge.borrow(), self.unredacted.borrow());
        let (mut met, mut redactor) = (self.met.borrow_mut(), self.redactor.borrow_mut());
        let known = unredacted.as_ref().unwrap_or(judge.scope());
        let try_out = |reply: &Value| {
            let exchange = Replied {
                request: &attempt.request,
                reply,
                span_ms: (attempt.started_ms, ms),
            };
            judge.try_out(step, exchange, known)
        };
        redactor.learn_codes(reply);
        if self.issued.may_come_from(step.index) {
            let mut scope = self.issued.scope_for(step.index, known);
            let result = try_out(reply).result;
            step.keep(&mut scope, &attempt.request, result.clone());
            // Its reader may be in another isolated scenario.
            scope.replace(step.index, Some(result));
            let found = met.new_among(self.issued.made_of(step.index, scope), &redactor);
            redactor.learn_all(&found);
        }
        // The reply to any other step says only what the plan does.
        if matches!(
            step.action.about().source,
            Source::Subject | Source::Traffic
        ) {
            met.in_reply(reply, |reply| try_out(reply).passes, &mut redactor);
        }
    }

    fn redact(&self, event: &mut Event, step: Option<&Step>, ms: u64) {
        let (redactor, judge) = (self.redactor.borrow(), self.judge.borrow());
        let mut unredacted = self.unredacted.borrow_mut();
        let copy = || judge.scope().clone();
        match event {
            Event::Begin(begin) => {
                let real = begin.context.clone();
                redactor.map(&mut begin.vars);
                begin
                    .context
                    .values_mut()
                    .for_each(|value| redactor.values(value));
                if let Some(Value::Object(env)) = begin.context.get_mut("env") {
                    env.values_mut().for_each(|value| redactor.word(value));
                }
                redactor.string(&mut begin.lane);
                if real != begin.context {
                    unredacted.get_or_insert_with(copy).context = real;
                }
            }
            Event::Tool(tool) => {
                let real = json!(tool);
                [&mut tool.path, &mut tool.home, &mut tool.version]
                    .into_iter()
                    .for_each(|text| redactor.string(text));
                if unredacted.is_some() || real != json!(tool) {
                    (unredacted.get_or_insert_with(copy)).set("tools", &tool.name, real);
                }
            }
            // Most lanes that know of a secret never meet it, and are then judged only once.
            Event::Attempt(attempt)
                if unredacted.is_none()
                    && step.is_some_and(|step| is_untouched(attempt, step, &redactor, &judge)) => {}
            Event::Attempt(attempt) => {
                let scope = unredacted.get_or_insert_with(copy);
                redact_attempt(attempt, step, ms, &redactor, &judge, scope);
            }
            Event::Record(record) => {
                if let Some((service, started)) = record.started() {
                    (unredacted.get_or_insert_with(copy)).set("services", service, started.clone());
                }
                record.values_mut().for_each(|value| redactor.value(value));
            }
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
            Event::Enter { step } => {
                if let Some((step, scope)) = judge.step(*step).zip(unredacted.as_mut()) {
                    step.enter(scope);
                }
            }
            Event::Part(_) | Event::End(_) => {}
        }
    }
}

/// The request as an audit works it out, from the stored suite and the journal.
fn planned_request(judge: &Judge, step: &Step) -> Option<Value> {
    let planned = judge.step(step.index)?.request.render(judge.scope(), None);
    planned.ok().map(Cow::into_owned)
}

/// Whether the judge will see the very step, request and reply that were real.
fn is_untouched(attempt: &Attempt, real_step: &Step, redactor: &Redactor, judge: &Judge) -> bool {
    let stays = |value: &Value| {
        let mut redacted = value.clone();
        redactor.value(&mut redacted);
        redacted == *value
    };
    (judge.step(attempt.step)).is_some_and(|step| std::ptr::eq(step, real_step))
        && stays(&attempt.request)
        && !matches!(&attempt.outcome, Outcome::Reply(reply) if !stays(reply))
}

/// Checks the attempt both ways, and marks it if the redacted data gives another answer.
fn redact_attempt(
    attempt: &mut Attempt,
    real_step: Option<&Step>,
    ms: u64,
    redactor: &Redactor,
    judge: &Judge,
    unredacted: &mut Scope,
) {
    let real_request = attempt.request.clone();
    redactor.value(&mut attempt.request);
    let steps = real_step.zip(judge.step(attempt.step));
    let (reply, (real_step, step)) = match (&mut attempt.outcome, steps) {
        (Outcome::Reply(reply), Some(steps)) => (reply, steps),
        (Outcome::Fault(_) | Outcome::Changed(_), _) => return,
        (Outcome::Reply(reply), None) => return redactor.value(reply),
    };
    let planned = planned_request(judge, step).filter(|planned| {
        *planned == attempt.request || redactor.differ_only_in_words(planned, &attempt.request)
    });
    let is_planned = planned.is_some();
    if let Some(planned) = planned {
        attempt.request = planned;
    }
    let real_reply = reply.clone();
    redactor.value(reply);
    let exchange = Replied {
        request: &attempt.request,
        reply,
        span_ms: (attempt.started_ms, ms),
    };
    let stored = judge.try_out(step, exchange, judge.scope());
    let stored_passes = stored.passes;
    let real_exchange = Replied {
        request: &real_request,
        reply: &real_reply,
        ..exchange
    };
    // Traffic exists only redacted, so it can be compared only with redacted values.
    let real = match step.action.about().source {
        Source::Traffic => stored,
        _ => judge.try_out(real_step, real_exchange, unredacted),
    };
    attempt.unredacted_passed =
        (real.passes != stored_passes || !is_planned).then_some(real.passes);
    if real.passes {
        real_step.keep(unredacted, &real_request, real.result);
    }
}
