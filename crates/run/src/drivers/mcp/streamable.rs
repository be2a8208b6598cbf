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
use super::reply::{Reply, Sent, refusal};
use super::task::Task;
use super::web::{self, EVENT_STREAM, JSON, Position, Post, Web};
use crate::journal::Anomaly;
use crate::protocol::conversation::Channel;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule};

const SESSION: &str = "mcp-session-id";

/// Some servers send a stream's headers only with its first event.
const LISTEN_WAIT: Duration = Duration::from_millis(500);
/// For streams to end after their reply, and for the server to take the DELETE.
const CLOSE_WAIT: Duration = Duration::from_secs(1);
/// So that `retry: 0` on a stream that always ends at once is no busy loop.
const MIN_RETRY: Duration = Duration::from_millis(10);
/// Later ids are still held against these.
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

    async fn post(&self, mut post: Post) -> Result<Response, Error> {
        let mut headers = self.headers("application/json, text/event-stream");
        headers.retain(|(name, _)| post.headers.iter().all(|(own, _)| own != name));
        post.headers.append(&mut headers);
        self.web.post(&self.url, post).await
    }

    fn report(&self, rule: Rule, detail: String) {
        self.inbox.watch.report(Anomaly::new(rule, detail));
    }

    /// Posts a notification or a response. The reply has the status, and any error in the body.
    pub async fn tell(&self, post: Post) -> Result<Reply, Error> {
        let response = self.post(post).await?;
        let status = response.status();
        let mut reply = Reply {
            status: Some(status.as_u16()),
            ..Reply::default()
        };
        // A body that never ends is no reason to wait.
        let body = match status.is_success() && !web::is_stream(&response) {
            true => {
                (timeout(CLOSE_WAIT, self.web.body(response)).await).unwrap_or(Ok(Vec::new()))?
            }
            false => Vec::new(),
        };
        if status == 202 && !body.is_empty() {
            let body = quote(&String::from_utf8_lossy(&body));
            let detail = format!("a notification or response got 202 with the body {body}");
            self.report(rules::ACCEPTED_BODY, detail);
        } else if status.is_success() && status != 202 {
            let detail = format!("a notification or response got HTTP {status}, not 202");
            self.report(rules::NOT_ACCEPTED, detail);
            reply.body = refusal(status, &body);
            reply.body.retain(|_, error| error["code"].is_i64());
        }
        Ok(reply)
    }

    fn adopt_session(&self, response: &Response) {
        let issued = response.headers().get(SESSION);
        let issued = issued.map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
        if let Some(id) = &issued
            && !id.bytes().all(|byte| byte.is_ascii_graphic())
        {
            let detail = format!("the session id {id:?} is not all visible ASCII");
            self.report(rules::SESSION_ID, detail);
        }
        self.inbox.conversation.borrow_mut().is_sessionless = issued.is_none();
        self.session.replace(issued);
    }

    /// Posts a request, whose reply goes to the inbox.
    pub async fn ask(
        self: &Rc<Self>,
        post: Post,
        id: &Value,
        initializes: bool,
    ) -> Result<Sent, Error> {
        if initializes {
            self.event_ids.take();
        }
        let response = self.post(post).await?;
        let status = response.status();
        let mut sent = Sent {
            status: Some(status.as_u16()),
            stream: None,
        };
        if initializes && status.is_success() {
            self.adopt_session(&response);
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
                self.report(rules::CONTENT_TYPE, detail);
            }
            self.deliver(&body, Channel::Of(id)).await?;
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
            self.pump(response, &mut position, Channel::Of(id)).await?;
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
        self.web.aside(Method::GET, &self.url, &headers).await
    }

    async fn pump(
        &self,
        response: Response,
        position: &mut Position,
        channel: Channel<'_>,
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
                    self.deliver(event.data.as_bytes(), channel).await?;
                }
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    fn see_event(&self, id: String) {
        let resumes = self
            .inbox
            .revision
            .get()
            .is_none_or(Revision::has_handshake);
        let mut seen = self.event_ids.borrow_mut();
        if seen.contains(&id) {
            self.report(rules::EVENT_ID, format!("two events have the id {id:?}"));
        } else if resumes && seen.len() < MAX_EVENT_IDS {
            seen.insert(id);
        }
    }

    async fn deliver(&self, frame: &[u8], channel: Channel<'_>) -> Result<(), Error> {
        for response in self.inbox.receive(frame, Origin::Http, channel) {
            self.tell(Post::of(response.to_string())).await?;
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
                    return opened.iter().for_each(|_| this.see_refused_get(&response));
                }
                opened.take();
                if (this.pump(response, &mut position, Channel::Listener).await).is_err() {
                    return;
                }
                sleep(position.retry.max(MIN_RETRY)).await;
            }
        })));
        let _ = timeout(LISTEN_WAIT, open).await;
    }

    /// 2024-11-05 has no such transport, and any request may be refused for want of a token or room.
    fn see_refused_get(&self, response: &Response) {
        let (status, kind) = (response.status(), web::media_type(response));
        if self.inbox.revision.get() > Some(Revision::Nov2024)
            && !matches!(status.as_u16(), 401 | 403 | 405 | 429)
        {
            let detail = format!("GET got HTTP {status} of type {kind:?}, and so no event stream");
            self.report(rules::GET_STREAM, detail);
        }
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
        let delete = self.web.aside(Method::DELETE, &self.url, &headers);
        let response = timeout(CLOSE_WAIT, delete).await.ok()?.ok()?;
        Some(response.status().as_u16())
    }

    /// Stops the tasks, which hold this transport alive.
    pub fn abort(&self) {
        self.draining.take();
        self.listener.take();
    }
}
