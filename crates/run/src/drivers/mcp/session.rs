//! An open session: requests in the form that its revision wants.

use std::cell::{Cell, RefCell};

use serde_json::{Value, json};

use super::bridge;
use super::error::Error;
use super::headers::{self, Headers};
use super::link::{InFlight, Link, Outgoing, Wire};
use super::lists::KnownTools;
use super::negotiate::{self, Agreement};
use super::reply::Reply;
use super::settings::Settings;
use super::streamable::Streamable;
use crate::journal::Topic;
use crate::journal::replies::mcp::{Opened, SessionNote};
use crate::journal::replies::mcp_log::ProtocolEvent;
use crate::protocol::{capabilities, conversation::without_payload};
use crate::suite::actions::mcp::schema::Mirrored;
use crate::suite::actions::mcp::{Listing, Revision, Transport};

/// How a step wants its request sent.
#[derive(Default)]
pub struct Sending {
    /// For the first request, in place of our own next id.
    pub own_id: RefCell<Option<Value>>,
    pub overrides: Headers,
    /// The id of the latest request, so that it can be cancelled.
    pub last_id: RefCell<Value>,
    /// The parameters that name the request's task, once there is one that can be cancelled.
    pub task: RefCell<Option<Value>>,
}

pub struct Session {
    pub name: String,
    pub link: Link,
    pub settings: Settings,
    /// The versions that a bridge reported, if requests go through one.
    pub bridge: Option<Value>,
    /// What was negotiated, and the tools listed then, for a `connect` step to report.
    pub opened: RefCell<Opened>,
    /// Subscriptions, which last as long as they are kept.
    pub listening: RefCell<Vec<InFlight>>,
    revision: Cell<Revision>,
    pub(super) tools: RefCell<KnownTools>,
}

impl Session {
    /// Journals the session and its tools.
    pub async fn begin(
        name: &str,
        link: Link,
        settings: Settings,
        agreement: Agreement,
        bridge: Option<Value>,
    ) -> Result<Self, Error> {
        let session = Self {
            name: name.to_owned(),
            link,
            settings,
            bridge,
            revision: Cell::new(agreement.revision),
            opened: RefCell::default(),
            listening: RefCell::default(),
            tools: RefCell::default(),
        };
        if session.announce(&agreement) {
            let listed = session.list(Listing::Tools).await?;
            let tools = listed.result().and_then(|list| list["tools"].as_array());
            session.opened.borrow_mut().tools = tools.cloned();
        }
        Ok(session)
    }

    /// Returns whether the server offers tools.
    fn announce(&self, agreement: &Agreement) -> bool {
        self.revision.set(agreement.revision);
        let transport = match self.link.wire {
            Wire::LegacySse(_) => Transport::Sse,
            _ => self.settings.transport(),
        };
        let opened = Opened {
            transport: transport.name().to_owned(),
            pinned: self.settings.pinned.map(|pinned| pinned.to_string()),
            revision: agreement.revision.to_string(),
            client_info: self.settings.identity.info.clone(),
            client_capabilities: self.settings.identity.capabilities.clone(),
            bridge: self.bridge.clone(),
            hello: agreement.hello.clone(),
            session_id: self.link.streamable().and_then(|http| http.session_id()),
            oauth: self.settings.login.as_ref().and_then(|login| login.facts()),
            tools: None,
        };
        let note = SessionNote {
            session: self.name.clone(),
            opened: Some(opened.clone()),
            tools: None,
        };
        self.link.inbox.reporter.note(Topic::Mcp, &note);
        self.opened.replace(opened);
        !agreement.hello["capabilities"]["tools"].is_null()
    }

    /// Gives the status of the DELETE, if there was one.
    pub async fn close(&self) -> Option<u16> {
        self.listening.take();
        self.link.streamable()?.close().await
    }

    pub fn revision(&self) -> Revision {
        self.revision.get()
    }

    /// Headers mirror the body only over HTTP, and only without a handshake.
    pub fn mirrors(&self) -> bool {
        !self.revision().has_handshake() && self.link.streamable().is_some()
    }

    pub fn headers(&self, method: &str, params: &Value, mirrored: &[Mirrored]) -> Headers {
        match self.mirrors() {
            true => headers::derived(method, params, mirrored),
            false => Headers::new(),
        }
    }

    pub fn declares(&self, capability: &str) -> bool {
        capabilities::declares(&self.opened.borrow().hello["capabilities"], capability)
    }

    pub fn outgoing(
        &self,
        method: &str,
        params: Option<&Value>,
        sending: &Sending,
    ) -> Result<Outgoing, Error> {
        let inbox = &self.link.inbox;
        let id = sending.own_id.take().inspect(|id| inbox.reserve(id));
        let id = id.unwrap_or_else(|| inbox.next_id());
        sending.last_id.replace(id.clone());
        let mut out = match self.revision().has_handshake() {
            true => self.link.request_as(id, method, params),
            false => self.stamped(id, method, params)?,
        };
        out.overrides.clone_from(&sending.overrides);
        Ok(out)
    }

    fn stamped(&self, id: Value, method: &str, params: Option<&Value>) -> Result<Outgoing, Error> {
        let mut params = params.cloned().unwrap_or_else(|| json!({}));
        (self.settings.identity).stamp(&mut params, self.revision().name());
        let tools = self.tools.borrow();
        let tool = params["name"].as_str().filter(|_| method == "tools/call");
        let mirrored = match tool.and_then(|tool| Some(&tools.by_name.get(tool)?.mirrored)) {
            Some(Ok(mirrored)) => mirrored.as_slice(),
            Some(Err(bad)) => {
                let problem = format!("{} cannot be called over HTTP: {bad}", params["name"]);
                return Err(Error::Protocol(problem));
            }
            None => &[],
        };
        let mut out = self.link.request_as(id, method, Some(&params));
        out.headers = self.headers(method, &params, mirrored);
        Ok(out)
    }

    async fn send(
        &self,
        method: &str,
        params: Option<&Value>,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let out = self.outgoing(method, params, sending)?;
        let reply = self.link.exchange(out).await;
        match self.bridge {
            Some(_) => bridge::check(reply),
            None => reply,
        }
    }

    /// One request, in a new session if the server has forgotten this one.
    pub(super) async fn exchange(
        &self,
        method: &str,
        params: Option<&Value>,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let reply = self.send(method, params, sending).await?;
        // A step that sets its own headers wants to see what they get.
        let forgotten = reply.status == Some(404)
            && reply.error()["code"] != -32601
            && sending.overrides.is_empty();
        match self.link.streamable() {
            Some(http) if forgotten && http.session_id().is_some() => {
                Box::pin(self.reopen(http, method)).await?;
                Box::pin(self.send(method, params, sending)).await
            }
            _ => Ok(reply),
        }
    }

    async fn reopen(&self, http: &Streamable, method: &str) -> Result<(), Error> {
        let method = method.to_owned();
        self.link.inbox.log(ProtocolEvent::Expired { method });
        http.reset();
        self.tools.take();
        let us = &self.settings.identity;
        let outcome = negotiate::initialize(&self.link, us, self.revision().name()).await?;
        let agreement = outcome.map_err(|refusal| Error::Refused(refusal.describe()))?;
        if self.announce(&agreement) {
            let sending = Sending::default();
            let pages = self.pages(Listing::Tools, async |m, p| self.send(m, p, &sending).await);
            self.record_tools(&pages.await?, self.link.inbox.tool_changes.get());
        }
        Ok(())
    }

    /// For a result that will not be the step's own.
    pub(super) fn log_interim(&self, method: &str, params: Option<&Value>, result: &Value) {
        self.link.inbox.log(ProtocolEvent::Interim {
            session: self.name.clone(),
            method: method.to_owned(),
            params: params.map(without_payload).into(),
            result: result.clone(),
        });
    }
}
