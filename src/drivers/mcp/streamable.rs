//! The Streamable HTTP transport: each message is a POST, answered by JSON or by an event stream.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::{Method, Response, Url};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::error::Error;
use super::frame::{Origin, quote};
use super::headers::{self, Headers};
use super::inbox::Inbox;
use super::reply::{Sent, refusal};
use super::task::Task;
use super::web::{self, EVENT_STREAM, JSON, Position, Web};
use crate::journal::Anomaly;
use crate::suite::rules;

const SESSION: &str = "mcp-session-id";

/// Some servers send a stream's headers only with its first event.
const LISTEN_WAIT: Duration = Duration::from_millis(500);
/// For streams to end after their reply, and for the server to take the DELETE.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// So that `retry: 0` on a stream that always ends at once is no busy loop.
const MIN_RETRY: Duration = Duration::from_millis(10);

pub struct Streamable {
    web: Web,
    url: Url,
    inbox: Rc<Inbox>,
    session: RefCell<Option<String>>,
    /// Streams that have delivered their reply. They are read to the end, for a second one.
    draining: RefCell<Vec<Task>>,
    listener: RefCell<Option<Task>>,
}

impl Streamable {
    pub fn new(web: Web, url: Url, inbox: Rc<Inbox>) -> Rc<Self> {
        Rc::new(Self {
            web,
            url,
            inbox,
            session: RefCell::default(),
            draining: RefCell::default(),
            listener: RefCell::default(),
        })
    }

    pub fn has_session(&self) -> bool {
        self.session.borrow().is_some()
    }

    /// Forgets the session, before a new `initialize`.
    pub fn reset(&self) {
        self.session.take();
        self.listener.take();
    }

    fn headers(&self, accept: &str) -> Headers {
        let mut all = vec![("accept".to_owned(), accept.to_owned())];
        let revision = self.inbox.revision.get().filter(|r| r.has_version_header());
        all.extend(revision.map(|r| (headers::VERSION.to_owned(), r.to_string())));
        all.extend(
            self.session
                .borrow()
                .clone()
                .map(|id| (SESSION.to_owned(), id)),
        );
        all
    }

    async fn post(&self, body: Bytes, extra: &Headers) -> Result<Response, Error> {
        let mut headers = self.headers("application/json, text/event-stream");
        headers.extend_from_slice(extra);
        self.web
            .send(Method::POST, &self.url, &headers, Some(body))
            .await
    }

    /// Posts a notification or a response, and returns the HTTP status.
    pub async fn tell(&self, body: Bytes, extra: &Headers) -> Result<u16, Error> {
        let response = self.post(body, extra).await?;
        let status = response.status();
        if status.is_success() && status != 202 {
            let detail = format!("a notification or response got HTTP {status}, not 202");
            self.inbox
                .watch
                .report(Anomaly::new(rules::NOT_ACCEPTED, detail));
        }
        Ok(status.as_u16())
    }

    /// Posts a request, whose reply goes to the inbox.
    pub async fn ask(
        self: &Rc<Self>,
        body: Bytes,
        extra: &Headers,
        id: &Value,
        initializes: bool,
    ) -> Result<Sent, Error> {
        let response = self.post(body, extra).await?;
        let status = response.status();
        let mut sent = Sent {
            status: Some(status.as_u16()),
            stream: None,
        };
        if initializes && status.is_success() {
            let issued = response
                .headers()
                .get(SESSION)
                .and_then(|v| v.to_str().ok());
            self.session.replace(issued.map(str::to_owned));
        }
        if web::is_stream(&response) {
            let (this, id) = (Rc::clone(self), id.clone());
            sent.stream = Some(Task::spawn(async move {
                let outcome = this.follow(response, &id).await;
                if let Err(error) = outcome {
                    this.inbox.settle(&id, Err(error));
                }
            }));
            return Ok(sent);
        }
        let media_type = web::media_type(&response);
        let body = self.web.body(response).await?;
        if !status.is_success() {
            self.inbox.settle(id, Ok(refusal(status, &body)));
            return Ok(sent);
        }
        if !body.is_empty() {
            if media_type != JSON {
                let detail =
                    format!("a reply of type {media_type:?}, not {JSON} or {EVENT_STREAM}");
                self.inbox
                    .watch
                    .report(Anomaly::new(rules::CONTENT_TYPE, detail));
            }
            self.deliver(&body).await?;
        }
        if self.inbox.awaits(id) {
            let body = quote(&String::from_utf8_lossy(&body));
            let problem = format!("HTTP {status} did not hold the reply to request {id}: {body}");
            self.inbox.settle(id, Err(Error::Protocol(problem)));
        }
        Ok(sent)
    }

    /// Reads a request's stream, resuming it until the reply has come.
    async fn follow(&self, mut response: Response, id: &Value) -> Result<(), Error> {
        let mut position = Position::default();
        loop {
            self.pump(response, &mut position).await?;
            if !self.inbox.awaits(id) {
                return Ok(());
            }
            let modern = self
                .inbox
                .revision
                .get()
                .is_some_and(|r| !r.has_handshake());
            let ended = format!("the event stream ended before the reply to request {id}");
            if modern || position.last_id.is_none() {
                return Err(Error::Protocol(ended));
            }
            sleep(position.retry.max(MIN_RETRY)).await;
            response = self.get(&position).await?;
            if !web::is_stream(&response) {
                let status = response.status();
                return Err(Error::Protocol(format!(
                    "{ended}, and resuming it got HTTP {status}"
                )));
            }
        }
    }

    async fn get(&self, position: &Position) -> Result<Response, Error> {
        let mut headers = self.headers(EVENT_STREAM);
        headers.extend(
            position
                .last_id
                .clone()
                .map(|id| ("last-event-id".to_owned(), id)),
        );
        self.web.send(Method::GET, &self.url, &headers, None).await
    }

    async fn pump(&self, response: Response, position: &mut Position) -> Result<(), Error> {
        let mut events = self.web.events(response);
        while let Some(event) = events.next(position).await? {
            if event.name == "message" {
                self.deliver(event.data.as_bytes()).await?;
            }
        }
        Ok(())
    }

    async fn deliver(&self, frame: &[u8]) -> Result<(), Error> {
        for response in self.inbox.receive(frame, Origin::Http) {
            self.tell(response.to_string().into(), &Headers::new())
                .await?;
        }
        Ok(())
    }

    /// Opens the stream for messages that belong to no request, if the server has one. Waits for
    /// it, since a server drops what it sends while nobody listens.
    pub async fn listen(self: &Rc<Self>) {
        let (opened, open) = oneshot::channel::<()>();
        let (this, mut opened) = (Rc::clone(self), Some(opened));
        self.listener.replace(Some(Task::spawn(async move {
            let mut position = Position::default();
            while let Some(response) = this.get(&position).await.ok().filter(web::is_stream) {
                opened.take();
                if this.pump(response, &mut position).await.is_err() {
                    return;
                }
                sleep(position.retry.max(MIN_RETRY)).await;
            }
        })));
        let _ = timeout(LISTEN_WAIT, open).await;
    }

    pub fn drain(&self, stream: Task) {
        let mut draining = self.draining.borrow_mut();
        draining.retain(|task| !task.is_finished());
        draining.push(stream);
    }

    /// Ends the session. A server may refuse the DELETE, or be gone already.
    pub async fn close(&self) {
        let draining = self.draining.take();
        let ended = futures_util::future::join_all(draining.into_iter().map(Task::finished));
        let _ = timeout(CLOSE_WAIT, ended).await;
        self.listener.take();
        if self.has_session() {
            let headers = self.headers(JSON);
            let delete = self.web.send(Method::DELETE, &self.url, &headers, None);
            let _ = timeout(CLOSE_WAIT, delete).await;
        }
    }

    /// Stops the tasks, which hold this transport alive.
    pub fn abort(&self) {
        self.draining.take();
        self.listener.take();
    }
}
