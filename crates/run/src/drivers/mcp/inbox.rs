//! The receiving half of JSON-RPC: pairs replies with requests, keeps notifications, and answers
//! the server's own requests. Every transport feeds its frames in here.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::{Map, Value, json};
use tokio::sync::{Notify, oneshot};

use super::answers::answer;
use super::backlog::Backlog;
use super::error::Error;
use super::frame::{self, Message, Origin};
use super::watch::Watch;
use crate::journal::Anomaly;
use crate::protocol;
use crate::protocol::conversation::{Channel, Conversation};
use crate::suite::actions::mcp::{Answers, Revision};
use crate::suite::rules;

/// A reply's `result` or `error`.
pub type Body = Map<String, Value>;

struct Pending {
    id: Value,
    /// Also takes a reply without an id: how a server answers what it could not read.
    takes_null: bool,
    sender: oneshot::Sender<Result<Body, Error>>,
}

pub struct Inbox {
    pub watch: Watch,
    pub revision: Cell<Option<Revision>>,
    pub answers: RefCell<Answers>,
    pub backlog: RefCell<Backlog>,
    pub conversation: RefCell<Conversation>,
    /// Counts `notifications/tools/list_changed`.
    pub tool_changes: Cell<u64>,
    /// Whether `server/discover` awaits its answer, as the first request of a stdio server.
    pub is_probing: Cell<bool>,
    last_id: Cell<u64>,
    reserved: RefCell<HashSet<u64>>,
    pending: RefCell<Vec<Pending>>,
    /// Ids, as JSON, that nobody waits for any more but that may still get their one reply.
    abandoned: RefCell<HashSet<String>>,
    closed: RefCell<Option<Error>>,
    changed: Notify,
}

impl Inbox {
    pub fn new(watch: Watch) -> Rc<Self> {
        Rc::new(Self {
            watch,
            revision: Cell::default(),
            answers: RefCell::default(),
            backlog: RefCell::default(),
            conversation: RefCell::default(),
            tool_changes: Cell::default(),
            is_probing: Cell::default(),
            last_id: Cell::default(),
            reserved: RefCell::default(),
            pending: RefCell::default(),
            abandoned: RefCell::default(),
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

    pub fn expect(self: &Rc<Self>, id: Value, takes_null: bool) -> Result<Awaited, Error> {
        self.open()?;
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
            let _ = pending.sender.send(Err(why.clone()));
        }
        self.changed.notify_waiters();
    }

    pub fn open(&self) -> Result<(), Error> {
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
            self.open()?;
            changed.await;
        }
    }

    /// Reads a frame, reporting what is wrong with it.
    pub fn decode(&self, bytes: &[u8], origin: Origin) -> Vec<Message> {
        let frame = frame::decode(bytes, origin);
        for anomaly in frame.anomalies {
            self.watch.report(anomaly);
        }
        if let Some(revision) = self.revision.get()
            && frame.batch
            && !revision.has_batches()
        {
            let detail = format!("a batch of messages, which {revision} does not allow");
            self.watch
                .report(Anomaly::new(rules::INVALID_MESSAGE, detail));
        }
        frame.messages
    }

    /// Takes in a frame as it yields the responses that the server is owed, so that those to a
    /// batch are never all held at once.
    pub fn receive(
        &self,
        bytes: &[u8],
        origin: Origin,
        channel: Channel<'_>,
    ) -> impl Iterator<Item = Value> {
        let messages = self.decode(bytes, origin).into_iter();
        messages.filter_map(move |message| self.accept(message, channel))
    }

    pub fn accept(&self, message: Message, channel: Channel<'_>) -> Option<Value> {
        match message {
            Message::Reply { id, body } => self.reply(&id, body, channel),
            Message::Notification { method, params } => {
                let found = (self.conversation.borrow_mut()).notified(&method, &params, channel);
                self.watch.report_all(found);
                if method == "notifications/tools/list_changed" {
                    self.tool_changes.set(self.tool_changes.get() + 1);
                }
                self.hear(false, &method, params);
            }
            Message::Request { id, method, params } => return self.request(id, &method, params),
        }
        None
    }

    /// Records a question from the server and looks up its scripted answer.
    pub fn ask(&self, answers: &Answers, method: &str, params: Value) -> Result<Value, Value> {
        let answer = answer(answers, method, &params);
        if let Some((revision, result)) = self.revision.get().zip(answer.as_ref().ok()) {
            let misfits = protocol::result(revision, method, &params, result);
            self.watch.report_all(misfits.of_the_suite());
        }
        self.hear(true, method, params);
        answer
    }

    fn request(&self, id: Value, method: &str, params: Value) -> Option<Value> {
        if let Some(revision) = self.revision.get().filter(|r| !r.has_handshake()) {
            let detail = format!("the server sent a {method} request; {revision} has none");
            self.watch
                .report(Anomaly::new(rules::SERVER_REQUEST, detail));
            return None;
        }
        let found = (self.conversation.borrow_mut()).requested(&id, method, &params);
        self.watch.report_all(found);
        Some(match self.ask(&self.answers.borrow(), method, params) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        })
    }

    fn hear(&self, is_request: bool, method: &str, params: Value) {
        if let Some(anomaly) = self.backlog.borrow_mut().push(is_request, method, params) {
            self.watch.report(anomaly);
        }
        self.changed.notify_waiters();
    }

    fn reply(&self, id: &Value, body: Body, channel: Channel<'_>) {
        (self.conversation.borrow_mut()).replied(id, body.get("result"));
        let exact = self.take(|pending| pending.id == *id);
        let elsewhere = match channel {
            Channel::Of(own) if own != id => Some(format!("that of request {own}")),
            Channel::Listener => Some("the one that GET opened".to_owned()),
            _ => None,
        };
        if let Some(stream) = elsewhere.filter(|_| exact.is_some()) {
            let detail = format!("the reply to request {id} came on another stream: {stream}");
            self.watch.report(Anomaly::new(rules::WRONG_STREAM, detail));
        }
        let pending = exact.or_else(|| self.take(|pending| pending.takes_null && id.is_null()));
        if let Some(pending) = pending {
            let _ = pending.sender.send(Ok(body));
        } else if !self.abandoned.borrow_mut().remove(&id.to_string()) {
            let issued = 1..=self.last_id.get();
            let (rule, what) = match id.as_u64() {
                Some(id) if issued.contains(&id) => (rules::REPEATED_ID, "was answered before"),
                _ if id.is_null() => (
                    rules::UNKNOWN_ID,
                    "was never sent; a notification gets no reply",
                ),
                _ => (rules::UNKNOWN_ID, "was never sent"),
            };
            let body = frame::quote(&Value::from(body).to_string());
            let detail = format!("a reply to request {id}, which {what}: {body}");
            self.watch.report(Anomaly::new(rule, detail));
        }
    }

    fn take(&self, wanted: impl Fn(&Pending) -> bool) -> Option<Pending> {
        let mut pending = self.pending.borrow_mut();
        let at = pending.iter().position(wanted)?;
        Some(pending.remove(at))
    }
}

/// A reply on its way. Dropping it, by timeout or cancellation, makes a late reply harmless.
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
