//! One open connection: what it has received, and which of that steps have taken.

use super::framing::{Channel, Outgoing};
use crate::drivers::Host;
use crate::drivers::arrival::PassedOver;
use crate::drivers::process::Capture;
use crate::journal::Fault;
use crate::journal::replies::arrival::Arrival;
use crate::journal::replies::connection::Ending;
use crate::suite::actions::arrival::MatchFilter;
use futures_util::{SinkExt, Stream, StreamExt};
use serde_json::{Map, Value, json};
use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{Mutex, watch};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout, timeout_at};

/// Every message is kept, since a `silent` step may look back over all of them.
const MAX_HELD: usize = 256 << 20;
/// What a message costs beside its text.
const ENTRY_SIZE: usize = 64;
/// How long the other side gets to accept our close.
const CLOSE_WAIT: Duration = Duration::from_secs(1);

struct Held {
    text: String,
    period: u64,
    is_taken: Cell<bool>,
}

#[derive(Default)]
struct Inbox {
    messages: Vec<Held>,
    size: usize,
    ended: Option<End>,
}

#[derive(Debug, Clone, thiserror::Error)]
enum End {
    #[error("it was closed")]
    Closed,
    #[error("it broke: {0}")]
    Broke(String),
}

pub struct Link {
    name: String,
    host: Rc<Host>,
    outgoing: Mutex<Option<Outgoing>>,
    inbox: watch::Sender<Inbox>,
    log: Rc<Capture>,
    last_id: Cell<u64>,
    answerer: Cell<Option<AbortHandle>>,
}

impl Link {
    pub(super) fn open(
        host: &Rc<Host>,
        name: &str,
        channel: Channel,
        answers: Map<String, Value>,
        log: Rc<Capture>,
    ) -> Rc<Self> {
        let link = Rc::new(Self {
            name: name.to_owned(),
            host: host.clone(),
            outgoing: Mutex::new(Some(channel.outgoing)),
            inbox: watch::Sender::default(),
            log,
            last_id: Cell::new(0),
            answerer: Cell::new(None),
        });
        if !answers.is_empty() {
            // Apart from the reader, since the other side may not read before we do.
            let answerer = link.clone();
            let task = tokio::task::spawn_local(async move { answerer.answer_all(&answers).await });
            link.answerer.set(Some(task.abort_handle()));
        }
        let reader = link.clone();
        tokio::task::spawn_local(async move {
            let mut inbox = reader.inbox.subscribe();
            let end = tokio::select! {
                end = reader.read(channel.incoming) => end,
                _ = async { inbox.wait_for(|inbox| inbox.ended.is_some()).await.map(drop) } => End::Closed,
            };
            reader.end(end);
        });
        link
    }

    fn end(&self, end: End) {
        self.host.marks.stamp();
        (self.inbox).send_modify(|inbox| _ = inbox.ended.get_or_insert(end));
    }

    async fn read(&self, mut incoming: impl Stream<Item = io::Result<String>> + Unpin) -> End {
        loop {
            let text = match incoming.next().await {
                Some(Ok(text)) => text,
                Some(Err(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    return End::Broke(error.to_string());
                }
                _ => return End::Closed,
            };
            self.log.log(&format!("< {text}\n"));
            let period = self.host.marks.stamp();
            self.inbox.send_modify(|inbox| {
                inbox.size += text.len() + ENTRY_SIZE;
                inbox.messages.push(Held {
                    text,
                    period,
                    is_taken: Cell::new(false),
                });
            });
            if self.inbox.borrow().size > MAX_HELD {
                return End::Broke(format!("it has brought more than {} MiB", MAX_HELD >> 20));
            }
        }
    }

    /// Answers each request in turn. An answer is made only when the one before it has gone out, so
    /// a peer that does not read costs no more than its own messages.
    async fn answer_all(&self, answers: &Map<String, Value>) -> Option<()> {
        let (mut changes, mut next) = (self.inbox.subscribe(), 0);
        loop {
            let has_news = |inbox: &Inbox| inbox.messages.len() > next || inbox.ended.is_some();
            let end = changes.wait_for(has_news).await.ok()?.messages.len();
            if end == next {
                return None;
            }
            // What a step sends from now on goes after these answers.
            let mut outgoing = self.outgoing.lock().await;
            for index in next..end {
                let answer = answer(&self.inbox.borrow().messages[index].text, answers);
                if let Some(answer) = answer {
                    self.write(&mut outgoing, answer.to_string()).await.ok()?;
                }
            }
            next = end;
        }
    }

    fn lost(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::broke(format!("the connection `{}` is lost: {cause}", self.name))
    }

    pub async fn send(&self, text: String) -> Result<(), Fault> {
        self.write(&mut *self.outgoing.lock().await, text).await
    }

    async fn write(&self, outgoing: &mut Option<Outgoing>, text: String) -> Result<(), Fault> {
        let outgoing = outgoing.as_mut().ok_or_else(|| self.lost(End::Closed))?;
        self.log.log(&format!("> {text}\n"));
        (outgoing.send(text).await).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => Fault::invalid(error),
            _ => self.lost(error),
        })
    }

    pub async fn close(&self) {
        let closing = async {
            let outgoing = self.outgoing.lock().await.take();
            outgoing?.close().await.ok()
        };
        let _ = timeout(CLOSE_WAIT, closing).await;
        if let Some(answerer) = self.answerer.take() {
            answerer.abort();
        }
        self.end(End::Closed);
        self.log.end();
    }

    /// Takes the first message from `next` on that `accepts` is true of. Without one, gives the end.
    async fn take(
        &self,
        mut next: usize,
        mut accepts: impl FnMut(&Held) -> bool,
    ) -> Result<String, End> {
        let mut changes = self.inbox.subscribe();
        loop {
            {
                let inbox = changes.borrow_and_update();
                let mut untaken = inbox.messages[next..]
                    .iter()
                    .filter(|it| !it.is_taken.get());
                if let Some(message) = untaken.find(|message| accepts(message)) {
                    message.is_taken.set(true);
                    return Ok(message.text.clone());
                }
                inbox.ended.clone().map_or(Ok(()), Err)?;
                next = inbox.messages.len();
            }
            changes.changed().await.map_err(|_| End::Closed)?;
        }
    }

    fn first_of(&self, period: u64) -> usize {
        (self.inbox.borrow().messages).partition_point(|message| message.period < period)
    }

    pub async fn receive(
        &self,
        period: u64,
        wanted: &MatchFilter,
        deadline: Instant,
    ) -> Result<Arrival, Fault> {
        let mut passed = PassedOver::default();
        let accepts = |message: &Held| {
            let is_wanted = wanted.accepts(&message.text);
            if !is_wanted {
                passed.add(&message.text);
            }
            is_wanted
        };
        let ended = match timeout_at(deadline, self.take(self.first_of(period), accepts)).await {
            Ok(Ok(text)) => return Ok(passed.found(text, None)),
            Ok(Err(broke @ End::Broke(_))) => return Err(self.lost(broke)),
            Ok(Err(closed)) => Some(closed.to_string()),
            Err(_) => None,
        };
        Ok(passed.none(ended, &self.host.redactor.borrow()))
    }

    pub async fn ending(&self, limit: Duration) -> Result<Ending, Fault> {
        // A write that the other side does not take holds the lock, and must not hold this step.
        if (self.outgoing.try_lock()).is_ok_and(|outgoing| outgoing.is_none()) {
            let message = format!("the suite itself has closed `{}`", self.name);
            return Err(Fault::invalid(message));
        }
        let closed = match timeout(limit, self.take(0, |_| false)).await {
            Ok(Err(broke @ End::Broke(_))) => return Err(self.lost(broke)),
            waited => waited.is_ok(),
        };
        let inbox = self.inbox.borrow();
        let texts = inbox.messages.iter().map(|message| message.text.clone());
        Ok(Ending {
            closed,
            messages: texts.collect(),
        })
    }

    /// Looks at all that has come, taken or not.
    pub fn look(&self, period: u64, wanted: &MatchFilter) -> Arrival {
        let inbox = self.inbox.borrow();
        let (ended, passed) = (inbox.ended.as_ref(), PassedOver::default());
        let mut since = inbox.messages[self.first_of(period)..].iter();
        match since.find(|message| wanted.accepts(&message.text)) {
            Some(message) => passed.found(message.text.clone(), None),
            None => passed.none(ended.map(End::to_string), &self.host.redactor.borrow()),
        }
    }

    /// Sends a JSON-RPC request, and gives the response with its id.
    pub async fn call(&self, mut request: Value) -> Result<Map<String, Value>, Fault> {
        self.last_id.update(|id| id + 1);
        request["id"] = self.last_id.get().into();
        let (next, mut response) = (self.inbox.borrow().messages.len(), Map::new());
        self.send(request.to_string()).await?;
        let accepts = |message: &Held| {
            response = serde_json::from_str(&message.text).unwrap_or_default();
            response.get("id") == request.get("id") && !response.contains_key("method")
        };
        (self.take(next, accepts).await).map_err(|end| self.lost(end))?;
        Ok(response)
    }
}

/// The response to a request of the other side, if the suite has one for its method.
fn answer(text: &str, answers: &Map<String, Value>) -> Option<Value> {
    let request: Value = serde_json::from_str(text).ok()?;
    let result = answers.get(request["method"].as_str()?)?;
    Some(json!({ "jsonrpc": "2.0", "id": request.get("id")?, "result": result }))
}
