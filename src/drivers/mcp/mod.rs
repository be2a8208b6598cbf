//! The MCP client. It reports what it saw; `judge::mcp` decides what that means.
//!
//! From the bottom: `frame` reads bytes; `inbox` and `link` are JSON-RPC over `stdio`, `streamable`
//! or `legacy_sse`; `negotiate` and `session` are MCP; `step` is what a suite can ask for.

mod answers;
mod backlog;
mod bridge;
mod children;
mod error;
pub mod frame;
mod headers;
mod inbox;
mod legacy_sse;
mod link;
mod negotiate;
mod reply;
mod session;
mod settings;
mod stdio;
mod step;
mod streamable;
mod task;
mod watch;
mod web;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::join_all;
use tokio::sync::Mutex;

use self::children::{Children, Server};
use self::error::Error;
use self::inbox::Inbox;
use self::legacy_sse::LegacySse;
use self::link::{Link, Wire};
use self::negotiate::{Agreement, negotiate};
use self::reply::Reply;
use self::session::Session;
use self::settings::Settings;
use self::step::Step;
use self::streamable::Streamable;
use self::watch::Watch;
use self::web::Web;
use super::Host;
use super::process::{Launch, Process};
use crate::journal::Fault;
use crate::journal::replies::mcp::Observed;
use crate::suite::actions::mcp::{Connect, Options, Request, Revision, Transport, Verb};

/// The locks make parallel steps open one session, not one each.
type Slot = Rc<Mutex<Option<Rc<Session>>>>;

/// What was asked for, or the server's refusal.
type Granted<T> = Result<Result<T, Reply>, Error>;

/// One service's sessions.
pub struct Client {
    host: Rc<Host>,
    options: Options,
    watch: Watch,
    children: Children,
    unused: RefCell<Option<Server>>,
    sessions: RefCell<HashMap<String, Slot>>,
}

impl Client {
    pub fn new(host: Rc<Host>, service: &str, options: Options, launch: Launch) -> Self {
        let watch = Watch::new(host.sink.clone(), service);
        let bridge = options.bridge.0.clone();
        Self {
            children: Children::new(Rc::clone(&host), watch.clone(), launch, bridge),
            host,
            options,
            watch,
            unused: RefCell::default(),
            sessions: RefCell::default(),
        }
    }

    /// Starts a stdio server. Sessions open with their first step.
    pub async fn start(&self) -> Result<Option<Process>, Fault> {
        if Settings::new(&self.options, &Connect::default())?
            .url
            .is_some()
        {
            return Ok(None);
        }
        let server = self.children.server(None).await?;
        let process = server.process.clone();
        self.unused.replace(Some(server));
        Ok(Some(process))
    }

    pub async fn call(&self, request: Request) -> Result<Observed, Fault> {
        match self.perform(&request).await {
            Ok(seen) => Ok(seen),
            Err(error @ (Error::Closed | Error::Sdk(_) | Error::NoBridge)) => {
                let mut fault = Fault::from(error);
                fault.message += &self.children.obituaries(&request.session).await;
                Err(fault)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Ends every session, and closes the server's stdin.
    pub async fn close(&self) {
        let slots = self.sessions.take().into_values();
        let open: Vec<_> = slots
            .filter_map(|slot| slot.try_lock().ok()?.take())
            .collect();
        join_all(open.iter().map(|session| session.close())).await;
        self.children.close_first();
        self.children.end(None).await;
    }

    /// After the server's exit: its stdout has been read to the end.
    pub async fn drained(&self) {
        self.children.drain_first().await;
    }

    async fn perform(&self, request: &Request) -> Result<Observed, Error> {
        let (name, verb) = (
            &request.session,
            request
                .verb()
                .map_err(|bad| Error::Misuse(bad.to_string()))?,
        );
        let slot = Rc::clone(self.sessions.borrow_mut().entry(name.clone()).or_default());
        let mut slot = slot.lock().await;
        if matches!(verb, Verb::Connect(_) | Verb::Close) {
            if let Some(old) = slot.take() {
                old.close().await;
            }
            self.children.end(Some(name)).await;
        }
        let session = match (slot.clone(), &verb) {
            (Some(session), _) => session,
            (None, Verb::Close) => return Ok(Observed::default()),
            (None, Verb::Connect(own)) => match self.open(name, own).await? {
                Ok(session) => Rc::new(session),
                Err(refusal) => return Ok(step::observed(refusal)),
            },
            // Here a refusal is no result: it would pass for the error that the step expects.
            (None, _) => match self.open(name, &Connect::default()).await? {
                Ok(session) => Rc::new(session),
                Err(refusal) => return Err(Error::Refused(refusal.describe())),
            },
        };
        *slot = Some(Rc::clone(&session));
        drop(slot);
        let mut seen = Step::perform(&session, request, verb).await?;
        seen.session = Some(name.clone());
        seen.revision = Some(session.revision().to_string());
        Ok(seen)
    }

    async fn open(&self, name: &str, own: &Connect) -> Granted<Session> {
        let settings = Settings::new(&self.options, own)?;
        let unused = self.unused.take();
        let server = match (unused, &settings.url) {
            (None, None) => Some(self.children.server(Some(name)).await?),
            (unused, _) => unused,
        };
        let mut versions = None;
        let agreed = if !self.options.bridge.0.is_empty() {
            let link = self.children.bridge(name, server).await?;
            link.inbox.answers.replace(settings.answers.clone());
            let (outcome, reported) = bridge::connect(&link, &settings).await?;
            versions = Some(reported);
            outcome.map(|agreement| (link, agreement))
        } else if let Some(server) = server {
            agree(server.link(), &settings, settings.offer).await?
        } else {
            self.open_http(&settings).await?
        };
        match agreed {
            Ok((link, agreement)) => Session::begin(name, link, settings, agreement, versions)
                .await
                .map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    async fn open_http(&self, settings: &Settings) -> Granted<(Link, Agreement)> {
        let url = settings.url.clone().ok_or(Error::Closed)?;
        let web = Web::new(
            self.host.http()?.clone(),
            &settings.headers,
            self.watch.clone(),
        )?;
        let mut first_refusal = None;
        if settings.transport() == Transport::Http {
            let inbox = Inbox::new(self.watch.clone());
            let wire =
                Wire::Streamable(Streamable::new(web.clone(), url.clone(), Rc::clone(&inbox)));
            match agree(Link { inbox, wire }, settings, settings.offer).await? {
                Err(refusal) if settings.chosen.is_none() && suggests_sse(&refusal) => {
                    first_refusal = Some(refusal);
                }
                outcome => return Ok(outcome),
            }
        }
        let inbox = Inbox::new(self.watch.clone());
        match (
            LegacySse::open(web, &url, Rc::clone(&inbox)).await?,
            first_refusal,
        ) {
            (Ok(sse), _) => {
                let link = Link {
                    inbox,
                    wire: Wire::LegacySse(sse),
                };
                agree(
                    link,
                    settings,
                    settings.offer.min(Revision::NEWEST_WITH_HANDSHAKE),
                )
                .await
            }
            (Err(_), Some(refusal)) | (Err(refusal), None) => Ok(Err(refusal)),
        }
    }
}

async fn agree(link: Link, settings: &Settings, offer: Revision) -> Granted<(Link, Agreement)> {
    link.inbox.answers.replace(settings.answers.clone());
    let outcome = negotiate(&link, &settings.identity, offer, settings.pinned.is_some()).await?;
    Ok(outcome.map(|agreement| (link, agreement)))
}

fn suggests_sse(refusal: &Reply) -> bool {
    matches!(refusal.status, Some(400 | 404 | 405)) && !negotiate::is_modern_error(refusal)
}
