//! An open session: requests in the form that its revision wants, and its list of tools.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::bridge;
use super::error::Error;
use super::headers::{self, Headers};
use super::link::{Flight, Link, Outgoing, Wire};
use super::negotiate::{self, Agreement};
use super::reply::Reply;
use super::settings::Settings;
use crate::journal::Anomaly;
use crate::journal::replies::mcp::{Opened, SessionNote};
use crate::suite::actions::mcp::schema::{self, BadAnnotation, Mirrored};
use crate::suite::actions::mcp::{Answers, Listing, Revision, Transport};
use crate::suite::rules;

const MAX_PAGES: usize = 1000;
const MAX_INPUT_ROUNDS: usize = 32;

/// Where a request leaves its id, so that it can be cancelled.
pub type LastId = RefCell<Value>;

pub struct Session {
    pub name: String,
    pub link: Link,
    pub settings: Settings,
    /// The versions that a bridge reported, if requests go through one.
    pub bridge: Option<Value>,
    /// What was negotiated, and the tools listed then, for a `connect` step to report.
    pub opened: RefCell<Opened>,
    /// Subscriptions, which last as long as they are kept.
    pub listening: RefCell<Vec<Flight>>,
    revision: Cell<Revision>,
    tools: RefCell<HashMap<String, Result<Vec<Mirrored>, BadAnnotation>>>,
    /// The inbox's count of changes when `tools` was fetched.
    listed_at: Cell<u64>,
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
            listed_at: Cell::default(),
        };
        if session.announce(&agreement) {
            let listed = session.list(Listing::Tools).await?;
            let tools = items(&listed, Listing::Tools).cloned();
            session.opened.borrow_mut().tools = tools;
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
            bridge: self.bridge.clone(),
            hello: agreement.hello.clone(),
            tools: None,
        };
        let note = SessionNote {
            session: self.name.clone(),
            opened: Some(opened.clone()),
            tools: None,
        };
        self.link.inbox.watch.note(&note);
        self.opened.replace(opened);
        !agreement.hello["capabilities"]["tools"].is_null()
    }

    pub async fn close(&self) {
        self.listening.take();
        if let Some(http) = self.link.streamable() {
            http.close().await;
        }
    }

    pub fn revision(&self) -> Revision {
        self.revision.get()
    }

    /// Headers mirror the body only over HTTP, and only without a handshake.
    pub fn mirrors(&self) -> bool {
        !self.revision().has_handshake() && self.link.streamable().is_some()
    }

    pub fn headers(&self, method: &str, params: &Value, mirrored: &[Mirrored]) -> Headers {
        if self.mirrors() {
            headers::derived(method, params, mirrored)
        } else {
            Headers::new()
        }
    }

    pub fn outgoing(&self, method: &str, params: Option<&Value>) -> Result<Outgoing, Error> {
        if self.revision().has_handshake() {
            return Ok(self.link.request(method, params));
        }
        let mut params = params.cloned().unwrap_or_else(|| json!({}));
        self.settings.identity.stamp(&mut params, self.revision());
        let tools = self.tools.borrow();
        let tool = params["name"].as_str().filter(|_| method == "tools/call");
        let mirrored = match tool.and_then(|tool| tools.get(tool)) {
            Some(Ok(mirrored)) => mirrored.as_slice(),
            Some(Err(bad)) => {
                let tool = &params["name"];
                return Err(Error::Protocol(format!(
                    "{tool} cannot be called over HTTP: {bad}"
                )));
            }
            None => &[],
        };
        let mut out = self.link.request(method, Some(&params));
        out.headers = self.headers(method, &params, mirrored);
        Ok(out)
    }

    async fn send(
        &self,
        method: &str,
        params: Option<&Value>,
        id: &LastId,
    ) -> Result<Reply, Error> {
        let out = self.outgoing(method, params)?;
        id.replace(out.id.clone());
        let reply = self.link.exchange(out).await;
        match self.bridge {
            Some(_) => bridge::check(reply),
            None => reply,
        }
    }

    /// One request, in a new session if the server has forgotten this one.
    async fn exchange(
        &self,
        method: &str,
        params: Option<&Value>,
        id: &LastId,
    ) -> Result<Reply, Error> {
        let reply = self.send(method, params, id).await?;
        let forgotten = reply.status == Some(404) && reply.error()["code"] != -32601;
        let Some(http) = self
            .link
            .streamable()
            .filter(|h| forgotten && h.has_session())
        else {
            return Ok(reply);
        };
        let detail = format!("{method} got HTTP 404, so a new session was opened");
        self.link
            .inbox
            .watch
            .report(Anomaly::new(rules::SESSION_EXPIRED, detail));
        http.reset();
        let us = &self.settings.identity;
        let outcome = negotiate::initialize(&self.link, us, self.revision()).await?;
        let agreement = outcome.map_err(|refusal| Error::Refused(refusal.describe()))?;
        if self.announce(&agreement) {
            let pages = self.pages(Listing::Tools, async |m, p| self.send(m, p, id).await);
            self.record_tools(&pages.await?, self.link.inbox.tool_changes.get());
        }
        self.send(method, params, id).await
    }

    /// A request, repeated with the scripted answers for as long as the server asks for input.
    pub async fn request(
        &self,
        method: &str,
        params: Option<&Value>,
        answers: &Answers,
        id: &LastId,
    ) -> Result<Reply, Error> {
        let mut reply = self.exchange(method, params, id).await?;
        for _ in 0..MAX_INPUT_ROUNDS {
            let asking = reply
                .result()
                .filter(|r| r["resultType"] == "input_required");
            let Some(asking) = asking.filter(|_| !self.revision().has_handshake()) else {
                return Ok(reply);
            };
            let mut again = params
                .and_then(Value::as_object)
                .cloned()
                .unwrap_or_default();
            again.extend(self.inputs(asking, answers)?);
            reply = self.exchange(method, Some(&again.into()), id).await?;
        }
        let problem = format!("{method} still asks for input after {MAX_INPUT_ROUNDS} rounds");
        Err(Error::Protocol(problem))
    }

    fn inputs(&self, asking: &Value, answers: &Answers) -> Result<Map<String, Value>, Error> {
        let mut inputs = Map::new();
        if let Some(requests) = asking["inputRequests"].as_object() {
            let mut responses = Map::new();
            for (key, request) in requests {
                let method = request["method"].as_str().unwrap_or_default();
                let answer = self
                    .link
                    .inbox
                    .ask(answers, method, request["params"].clone());
                let unanswered =
                    format!("the server needs {method:?}, and `answers` has no result for it");
                responses.insert(
                    key.clone(),
                    answer.map_err(|_| Error::Protocol(unanswered))?,
                );
            }
            inputs.insert("inputResponses".to_owned(), responses.into());
        }
        if let Some(state) = asking.get("requestState") {
            inputs.insert("requestState".to_owned(), state.clone());
        }
        Ok(inputs)
    }

    /// Fetches the tools again if they changed or lack this one, so that the judge holds each
    /// result against the schema that was current.
    pub async fn know_tool(&self, tool: &str) -> Result<(), Error> {
        let current = self.listed_at.get() == self.link.inbox.tool_changes.get();
        if !(current && self.tools.borrow().contains_key(tool)) {
            self.list(Listing::Tools).await?;
        }
        Ok(())
    }

    /// All pages of a list as one result, or the reply that refused a page.
    pub async fn list(&self, listing: Listing) -> Result<Reply, Error> {
        let changes = self.link.inbox.tool_changes.get();
        let pages = self.pages(listing, async |m, p| {
            self.exchange(m, p, &LastId::default()).await
        });
        let pages = pages.await?;
        if listing == Listing::Tools {
            self.record_tools(&pages, changes);
        }
        let last = pages.last().cloned().unwrap_or_default();
        if items(&last, listing).is_none() {
            return Ok(last);
        }
        let usable = |item: &&Value| {
            !(listing == Listing::Tools
                && self.mirrors()
                && schema::mirrored(&item["inputSchema"]).is_err())
        };
        let all = pages
            .iter()
            .filter_map(|page| items(page, listing))
            .flatten();
        let result = json!({listing.field(): all.filter(usable).collect::<Vec<_>>()});
        let body = Map::from_iter([("result".to_owned(), result)]);
        Ok(Reply { body, ..last })
    }

    async fn pages(
        &self,
        listing: Listing,
        send: impl AsyncFn(&str, Option<&Value>) -> Result<Reply, Error>,
    ) -> Result<Vec<Reply>, Error> {
        let method = listing.method();
        let (mut pages, mut params) = (Vec::<Reply>::new(), None);
        let endless = loop {
            let page = send(method, params.as_ref()).await?;
            let cursor = page.result().map(|result| result["nextCursor"].clone());
            let cursor = cursor.filter(|c| !c.is_null() && items(&page, listing).is_some());
            let Some(cursor) = cursor else {
                pages.push(page);
                return Ok(pages);
            };
            // A cursor is opaque, so it may repeat; the same page with it means a loop.
            if pages.iter().any(|earlier| earlier.body == page.body) {
                break format!("{method} gave the same page again, with cursor {cursor}");
            }
            pages.push(page);
            if pages.len() == MAX_PAGES {
                break format!("{method} has not ended after {MAX_PAGES} pages");
            }
            params = Some(json!({"cursor": cursor}));
        };
        self.link
            .inbox
            .watch
            .report(Anomaly::new(rules::ENDLESS_PAGES, endless));
        Ok(pages)
    }

    fn record_tools(&self, pages: &[Reply], changes: u64) {
        let tools = pages
            .iter()
            .filter_map(|page| items(page, Listing::Tools))
            .flatten();
        let known = tools.filter_map(|tool| {
            let mirrored = if self.mirrors() {
                schema::mirrored(&tool["inputSchema"])
            } else {
                Ok(Vec::new())
            };
            Some((tool["name"].as_str()?.to_owned(), mirrored))
        });
        self.tools.replace(known.collect());
        self.listed_at.set(changes);
        let pages = pages.iter().map(|page| page.body.clone().into()).collect();
        let note = SessionNote {
            session: self.name.clone(),
            opened: None,
            tools: Some(pages),
        };
        self.link.inbox.watch.note(&note);
    }
}

fn items(page: &Reply, listing: Listing) -> Option<&Vec<Value>> {
    page.result()?[listing.field()].as_array()
}
