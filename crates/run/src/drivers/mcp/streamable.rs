//! The Streamable HTTP transport: each message is a POST, answered by JSON or by an event stream.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use reqwest::{Method, Response, Url};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::error::Error;
use super::frame::{Origin, quote};
use super::headers::{self, Headers};
use super::inbox::Inbox;
use super::link::Outgoing;
use super::reply::{Reply, Sent, refusal};
use super::task::Task;
use super::web::{self, EVENT_STREAM, JSON, Position, Web};
use crate::journal::replies::mcp_log::{HttpStream, ProtocolEvent};
use crate::suite::actions::mcp::Revision;
use crate::suite::rules;

const SESSION: &str = "mcp-session-id";

/// Some servers send a stream's headers only with its first event.
const LISTEN_WAIT: Duration = Duration::from_millis(500);
/// For streams to end after their reply, and for the server to take the DELETE.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// Ids beyond this many are checked, but not remembered.
const MAX_EVENT_IDS: usize = 100_000;

pub struct Streamable {
    web: Web,
    url: Url,
    inbox: Rc<Inbox>,
    session: RefCell<Option<String>>,
    /// Streams that have delivered their reply. They are read to the end, for a second one.
    draining: RefCell<Vec<Task>>,
    listener: RefCell<Option<Task>>,
    event_ids: RefCell<HashSet<String>>,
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
            event_ids: RefCell::default(),
        })
    }

    pub fn session_id(&self) -> Option<String> {
        self.session.borrow().clone()
    }

    /// Forgets the session, before a new `initialize`.
    pub fn reset(&self) {
        self.session.take();
        self.event_ids.take();
        self.listener.take();
    }

    fn headers(&self, accept: &str) -> Headers {
        let mut all = vec![("accept".to_owned(), accept.to_owned())];
        all.extend(headers::version(self.inbox.revision.get()));
        all.extend(self.session_id().map(|id| (SESSION.to_owned(), id)));
        all
    }

    async fn post(&self, mut out: Outgoing) -> Result<Response, Error> {
        let mut headers = self.headers("application/json, text/event-stream");
        headers.retain(|(name, _)| out.headers.iter().all(|(own, _)| own != name));
        out.headers.append(&mut headers);
        self.web.post(&self.url, out).await
    }

    fn has_handshake(&self) -> bool {
        (self.inbox.revision.get()).is_none_or(Revision::has_handshake)
    }

    /// Posts a notification or a response. The reply has the status, and any error in the body.
    pub async fn tell(&self, out: Outgoing) -> Result<Reply, Error> {
        let response = self.post(out).await?;
        let (status, mut reply) = (response.status(), Reply::default());
        reply.status = Some(status.as_u16());
        if !status.is_success() {
            return Ok(reply);
        }
        let mut body = Vec::new();
        // A body that never ends is no reason to wait.
        if !web::is_stream(&response)
            && let Ok(whole) = timeout(CLOSE_WAIT, self.web.body(response)).await
        {
            body = whole?;
        }
        if status != 202 {
            reply.body = refusal(status, &body);
            reply.body.retain(|_, error| error["code"].is_i64());
        }
        let (status, body) = (status.as_u16(), String::from_utf8_lossy(&body).into_owned());
        self.inbox.log(ProtocolEvent::Accepted { status, body });
        Ok(reply)
    }

    /// Posts a request, whose reply goes to the inbox.
    pub async fn ask(self: &Rc<Self>, out: Outgoing, id: &Value) -> Result<Sent, Error> {
        let initializes = out.initializes;
        if initializes {
            self.event_ids.take();
        }
        let response = self.post(out).await?;
        let status = response.status();
        let mut sent = Sent {
            status: Some(status.as_u16()),
            stream: None,
        };
        if initializes && status.is_success() {
            let id = response.headers().get(SESSION);
            let id = id.map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
            self.session.replace(id.clone());
            self.inbox.log(ProtocolEvent::Initialized { id });
        }
        if web::is_stream(&response) {
            let (this, id) = (Rc::clone(self), id.clone());
            sent.stream = Some(Task::spawn(async move {
                if let Err(error) = this.follow(response, &id).await {
                    this.inbox.settle(&id, Err(error));
                }
            }));
            return Ok(sent);
        }
        let content_type = web::media_type(&response);
        let body = self.web.body(response).await?;
        if !status.is_success() {
            self.inbox.settle(id, Ok(refusal(status, &body)));
            return Ok(sent);
        }
        if !body.is_empty() {
            if content_type != JSON {
                self.inbox.log(ProtocolEvent::OtherBody { content_type });
            }
            self.deliver(&body, &HttpStream::Of(id.clone())).await?;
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
        let (mut position, stream) = (Position::default(), HttpStream::Of(id.clone()));
        loop {
            self.pump(response, &mut position, &stream).await?;
            if !self.inbox.awaits(id) {
                return Ok(());
            }
            let ended = format!("the event stream ended before the reply to request {id}");
            if !self.has_handshake() || position.last_id.is_none() {
                return Err(Error::Protocol(ended));
            }
            sleep(position.delay()).await;
            response = self.get(&position).await?;
            if !web::is_stream(&response) {
                let problem = format!("{ended}, and resuming it got HTTP {}", response.status());
                return Err(Error::Protocol(problem));
            }
        }
    }

    async fn get(&self, position: &Position) -> Result<Response, Error> {
        let mut headers = self.headers(EVENT_STREAM);
        let last = position.last_id.clone();
        headers.extend(last.map(|id| ("last-event-id".to_owned(), id)));
        self.web
            .in_background(Method::GET, &self.url, &headers)
            .await
    }

    async fn pump(
        &self,
        response: Response,
        position: &mut Position,
        stream: &HttpStream,
    ) -> Result<(), Error> {
        // A resumed stream may begin by naming the event at which it had stopped.
        let mut resumed_at = position.last_id.clone();
        let mut events = self.web.events(response);
        loop {
            let event = events.next(position).await?;
            for id in position.new_ids.drain(..) {
                if resumed_at.take().is_none_or(|last| last != id) {
                    self.see_event(id);
                }
            }
            match event {
                Some(event) if event.name == "message" => {
                    self.deliver(event.data.as_bytes(), stream).await?;
                }
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    fn see_event(&self, id: String) {
        let mut seen = self.event_ids.borrow_mut();
        if seen.contains(&id) {
            let detail = format!("two events have the id {id:?}");
            self.inbox.reporter.broken(rules::EVENT_ID, detail);
        } else if self.has_handshake() && seen.len() < MAX_EVENT_IDS {
            seen.insert(id);
        }
    }

    async fn deliver(&self, frame: &[u8], stream: &HttpStream) -> Result<(), Error> {
        for response in self.inbox.receive(frame, Origin::Http, Some(stream)) {
            self.tell(Outgoing::of(response.to_string())).await?;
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
            while let Ok(response) = this.get(&position).await {
                if !web::is_stream(&response) {
                    if opened.is_some() {
                        let (status, content_type) =
                            (response.status().as_u16(), web::media_type(&response));
                        this.inbox.log(ProtocolEvent::NoStream {
                            status,
                            content_type,
                        });
                    }
                    return;
                }
                opened.take();
                if (this.pump(response, &mut position, &HttpStream::Get).await).is_err() {
                    return;
                }
                sleep(position.delay()).await;
            }
        })));
        let _ = timeout(LISTEN_WAIT, open).await;
    }

    pub fn drain(&self, stream: Task) {
        let mut draining = self.draining.borrow_mut();
        draining.retain(|task| !task.is_finished());
        draining.push(stream);
    }

    /// Ends the session, and gives the DELETE's status. A server may refuse it, or be gone already.
    pub async fn close(&self) -> Option<u16> {
        let draining = self.draining.take();
        let ended = futures_util::future::join_all(draining.into_iter().map(Task::finished));
        let _ = timeout(CLOSE_WAIT, ended).await;
        self.listener.take();
        self.session_id()?;
        let headers = self.headers(JSON);
        let delete = self.web.in_background(Method::DELETE, &self.url, &headers);
        let response = timeout(CLOSE_WAIT, delete).await.ok()?.ok()?;
        Some(response.status().as_u16())
    }

    /// Stops the tasks, which hold this transport alive.
    pub fn abort(&self) {
        self.draining.take();
        self.listener.take();
    }
}
