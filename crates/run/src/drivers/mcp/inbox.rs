//! The receiving half of JSON-RPC: pairs replies with requests, keeps notifications, and answers
//! the server's own requests. Every transport feeds its frames in here.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Map, Value, json};
use tokio::sync::{Notify, oneshot};

use super::answers::answer;
use super::backlog::Backlog;
use super::error::Error;
use super::frame::{self, Message, Origin};
use super::reporter::Reporter;
use crate::journal::replies::mcp_log::{HttpStream, ProtocolEvent};
use crate::protocol::conversation::{allows_more, without_payload};
use crate::suite::actions::mcp::{Answers, Revision};
use crate::suite::rules;

const ANSWERS_A_NOTIFICATION: &str = "was never sent; a notification gets no reply";

/// A reply's `result` or `error`.
pub type Body = Map<String, Value>;

struct Pending {
    id: Value,
    /// Also takes a reply without an id: how a server answers what it could not read.
    takes_null: bool,
    sender: oneshot::Sender<Result<Body, Error>>,
}

pub struct Inbox {
    pub reporter: Rc<Reporter>,
    pub revision: Cell<Option<Revision>>,
    pub answers: RefCell<Answers>,
    pub backlog: RefCell<Backlog>,
    /// Counts `notifications/tools/list_changed`.
    pub tool_changes: Cell<u64>,
    /// Whether `server/discover` awaits its answer, as the first request of a stdio server.
    pub is_probing: Cell<bool>,
    last_id: Cell<u64>,
    reserved: RefCell<HashSet<u64>>,
    pending: RefCell<Vec<Pending>>,
    /// The ids, as JSON, of cancelled or timed-out requests, each of which may still get one reply.
    abandoned: RefCell<HashSet<String>>,
    /// The ids, as JSON, of logged requests. Their replies are logged too.
    logged: RefCell<HashSet<String>>,
    /// The latest result that we gave for each method.
    answered: RefCell<HashMap<String, Value>>,
    closed: RefCell<Option<Error>>,
    changed: Notify,
}

impl Inbox {
    pub fn new(reporter: Rc<Reporter>) -> Rc<Self> {
        Rc::new(Self {
            backlog: Backlog::new(Rc::clone(&reporter)).into(),
            reporter,
            revision: Cell::default(),
            answers: RefCell::default(),
            tool_changes: Cell::default(),
            is_probing: Cell::default(),
            last_id: Cell::default(),
            reserved: RefCell::default(),
            pending: RefCell::default(),
            abandoned: RefCell::default(),
            logged: RefCell::default(),
            answered: RefCell::default(),
            closed: RefCell::default(),
            changed: Notify::new(),
        })
    }

    pub fn next_id(&self) -> Value {
        let reserved = self.reserved.borrow();
        let next = (self.last_id.get() + 1..).find(|id| !reserved.contains(id));
        self.last_id.set(next.unwrap_or_default());
        self.last_id.get().into()
    }

    /// For an id that the suite chose, so that we do not use it again.
    pub fn reserve(&self, id: &Value) {
        self.reserved.borrow_mut().extend(id.as_u64());
    }

    pub fn log(&self, event: ProtocolEvent) {
        self.backlog.borrow_mut().push(event);
        self.changed.notify_waiters();
    }

    /// Logs a request that is about to be sent, if a rule on what the server says depends on it.
    pub fn log_request(&self, id: &Value, method: &str, params: &Value) {
        if allows_more(method, params) {
            self.logged.borrow_mut().insert(id.to_string());
            let (id, method, params) = (id.clone(), method.to_owned(), without_payload(params));
            self.log(ProtocolEvent::Sent { id, method, params });
        }
    }

    pub fn expect(self: &Rc<Self>, id: Value, takes_null: bool) -> Result<Awaited, Error> {
        self.check_open()?;
        let (sender, receiver) = oneshot::channel();
        self.pending.borrow_mut().push(Pending {
            id: id.clone(),
            takes_null,
            sender,
        });
        let inbox = Rc::clone(self);
        Ok(Awaited {
            id,
            receiver,
            inbox,
        })
    }

    pub fn awaits(&self, id: &Value) -> bool {
        self.pending.borrow().iter().any(|p| p.id == *id)
    }

    /// Ends the wait for `id`, if there still is one.
    pub fn settle(&self, id: &Value, outcome: Result<Body, Error>) {
        if let Some(pending) = self.take(|pending| pending.id == *id) {
            let _ = pending.sender.send(outcome);
        }
    }

    /// Nothing more will arrive: every wait, now or later, ends with `why`.
    pub fn close(&self, why: &Error) {
        self.closed.borrow_mut().get_or_insert_with(|| why.clone());
        for pending in self.pending.take() {
            // Its step will have no reply, and a broken rule should be shown before the exit.
            self.backlog.borrow_mut().flush();
            let _ = pending.sender.send(Err(why.clone()));
        }
        self.changed.notify_waiters();
    }

    /// Fails once the connection has closed.
    pub fn check_open(&self) -> Result<(), Error> {
        self.closed.borrow().clone().map_or(Ok(()), Err)
    }

    /// Waits until `find` finds something among what was heard.
    pub async fn until<T>(
        &self,
        mut find: impl FnMut(&mut Backlog) -> Option<T>,
    ) -> Result<T, Error> {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = find(&mut self.backlog.borrow_mut()) {
                return Ok(found);
            }
            self.check_open()?;
            changed.await;
        }
    }

    /// Reads a frame, reporting what is wrong with it.
    pub fn decode(&self, bytes: &[u8], origin: Origin) -> Vec<Message> {
        let frame = frame::decode(bytes, origin);
        for anomaly in frame.anomalies {
            self.reporter.report(anomaly);
        }
        if let Some(revision) = self.revision.get()
            && frame.batch
            && !revision.has_batches()
        {
            let detail = format!("a batch of messages, which {revision} does not allow");
            self.reporter.broken(rules::INVALID_MESSAGE, detail);
        }
        frame.messages
    }

    /// Takes in a frame, and yields the answers to the requests in it. It is lazy, so that those
    /// to a batch are never all held at once.
    pub fn receive(
        &self,
        bytes: &[u8],
        origin: Origin,
        stream: Option<&HttpStream>,
    ) -> impl Iterator<Item = Value> {
        let messages = self.decode(bytes, origin).into_iter();
        messages.filter_map(move |message| self.accept(message, stream))
    }

    pub fn accept(&self, message: Message, stream: Option<&HttpStream>) -> Option<Value> {
        let has_handshake = self.revision.get().is_none_or(Revision::has_handshake);
        match message {
            Message::Reply { id, body } => self.reply(&id, body, stream),
            Message::Notification { method, params } => {
                if method == "notifications/tools/list_changed" {
                    self.tool_changes.update(|count| count + 1);
                }
                let stream = stream.cloned();
                self.log(ProtocolEvent::Notification {
                    method,
                    params,
                    stream,
                });
            }
            Message::Request { id, method, params } if has_handshake => {
                let answer = self.ask(&self.answers.borrow(), Some(id.clone()), &method, params);
                let (key, value) = answer.map_or_else(|it| ("error", it), |it| ("result", it));
                return Some(json!({"jsonrpc": "2.0", "id": id, key: value}));
            }
            Message::Request { id, method, params } => {
                let id = Some(id);
                self.log(ProtocolEvent::Request { id, method, params });
                // This revision allows no answer, and the server may wait for one for ever.
                self.backlog.borrow_mut().flush();
            }
        }
        None
    }

    /// Logs a question from the server and looks up its scripted answer.
    pub fn ask(
        &self,
        answers: &Answers,
        id: Option<Value>,
        method: &str,
        params: Value,
    ) -> Result<Value, Value> {
        let (answer, method) = (answer(answers, method, &params), method.to_owned());
        self.log(ProtocolEvent::Request {
            id,
            method: method.clone(),
            params,
        });
        let (result, mut answered) = (answer?, self.answered.borrow_mut());
        if answered.get(&method) != Some(&result) {
            answered.insert(method.clone(), result.clone());
            let result = result.clone();
            self.log(ProtocolEvent::Answered { method, result });
        }
        Ok(result)
    }

    fn reply(&self, id: &Value, body: Body, stream: Option<&HttpStream>) {
        let mut logged = self.logged.borrow_mut();
        if !logged.is_empty() && logged.remove(&id.to_string()) {
            let (id, result) = (id.clone(), body.get("result").map(without_payload).into());
            self.log(ProtocolEvent::Replied { id, result });
        }
        let exact = self.take(|pending| pending.id == *id);
        let elsewhere = match stream {
            Some(HttpStream::Of(own)) if own != id => Some(format!("that of request {own}")),
            Some(HttpStream::Get) => Some("the one that GET opened".to_owned()),
            _ => None,
        };
        if let Some(stream) = elsewhere.filter(|_| exact.is_some()) {
            let detail = format!("the reply to request {id} came on another stream: {stream}");
            self.reporter.broken(rules::WRONG_STREAM, detail);
        }
        let pending = exact.or_else(|| self.take(|pending| pending.takes_null && id.is_null()));
        if let Some(pending) = pending {
            let _ = pending.sender.send(Ok(body));
        } else if !self.abandoned.borrow_mut().remove(&id.to_string()) {
            let issued = 1..=self.last_id.get();
            let (rule, what) = match id.as_u64() {
                Some(id) if issued.contains(&id) => (rules::REPEATED_ID, "was answered before"),
                _ if id.is_null() => (rules::UNKNOWN_ID, ANSWERS_A_NOTIFICATION),
                _ => (rules::UNKNOWN_ID, "was never sent"),
            };
            let body = frame::quote(&Value::from(body).to_string());
            let detail = format!("a reply to request {id}, which {what}: {body}");
            self.reporter.broken(rule, detail);
        }
    }

    fn take(&self, wanted: impl Fn(&Pending) -> bool) -> Option<Pending> {
        let mut pending = self.pending.borrow_mut();
        let at = pending.iter().position(wanted)?;
        Some(pending.remove(at))
    }
}

/// A reply that is waited for. Dropping it, by timeout or cancellation, makes a late reply harmless.
pub struct Awaited {
    pub id: Value,
    receiver: oneshot::Receiver<Result<Body, Error>>,
    inbox: Rc<Inbox>,
}

impl Awaited {
    /// Safe to cancel, and not to be called again once it has returned.
    pub async fn reply(&mut self) -> Result<Body, Error> {
        (&mut self.receiver).await.unwrap_or(Err(Error::Closed))
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        self.receiver.close();
        if let Some(pending) = self.inbox.take(|pending| pending.sender.is_closed()) {
            let mut abandoned = self.inbox.abandoned.borrow_mut();
            abandoned.insert(pending.id.to_string());
            if pending.takes_null {
                abandoned.insert(Value::Null.to_string());
            }
        }
    }
}
