//! The MCP client. It records what it saw, and `judge::mcp` decides what that means. It reports a
//! broken rule itself only where the journal cannot show it, as with a line that is no JSON.
//!
//! From the bottom: `frame` reads bytes; `inbox` and `link` are JSON-RPC over `stdio`, `streamable`
//! or `legacy_sse`; `negotiate`, `session`, `lists`, `rounds` and `polling` are MCP; `step` is what a
//! suite can ask for.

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
mod lists;
mod mend;
mod negotiate;
mod oauth;
mod polling;
mod reply;
mod reporter;
mod rounds;
mod session;
mod settings;
mod stdio;
mod step;
mod streamable;
mod survey;
mod task;
mod web;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::Mutex;

use self::children::{Child, Children};
use self::error::Error;
use self::inbox::Inbox;
use self::legacy_sse::LegacySse;
use self::link::{Link, Wire};
use self::negotiate::{Agreement, negotiate};
use self::oauth::Login;
use self::reply::Reply;
use self::reporter::Reporter;
use self::session::Session;
use self::settings::Settings;
use self::step::Step;
use self::streamable::Streamable;
use self::web::Web;
use super::Host;
use super::process::{Launch, Process};
use crate::journal::Fault;
use crate::journal::replies::mcp::Observed;
use crate::suite::actions::mcp::{
    Connect, LoginStage, LoginWord, Options, Request, Revision, Transport, Verb,
};

/// Locked, so that parallel steps open one session and not one each.
type Slot = Rc<Mutex<Option<Rc<Session>>>>;

/// What was asked for, or the server's refusal.
type OrRefusal<T> = Result<Result<T, Reply>, Error>;

/// One service's sessions.
pub struct Client {
    host: Rc<Host>,
    options: Options,
    reporter: Rc<Reporter>,
    /// Shared by all sessions, so that a person logs in once.
    login: OnceCell<Rc<Login>>,
    children: Children,
    /// The stdio server, until a session takes it.
    unused: RefCell<Option<Child>>,
    sessions: RefCell<HashMap<String, Slot>>,
}

impl Client {
    pub fn new(host: Rc<Host>, service: &str, options: Options, launch: Launch) -> Self {
        let reporter = Reporter::new(host.sink.clone(), service);
        let bridge = options.bridge.0.clone();
        Self {
            children: Children::new(Rc::clone(&host), reporter.clone(), launch, bridge),
            host,
            options,
            reporter,
            login: OnceCell::new(),
            unused: RefCell::default(),
            sessions: RefCell::default(),
        }
    }

    /// Starts a stdio server. Sessions open with their first step.
    pub async fn start(&self) -> Result<Option<Process>, Fault> {
        if let Some(url) = Settings::new(&self.options, &Connect::default(), None)?.url {
            if let Some(oauth) = self.options.oauth() {
                let login = Login::new(Rc::clone(&self.host), self.reporter.clone(), url, oauth)?;
                self.login.get_or_init(|| Rc::new(login));
            }
            return Ok(None);
        }
        let server = self.children.server(None).await?;
        let process = server.process.clone();
        self.unused.replace(Some(server));
        Ok(Some(process))
    }

    pub async fn call(&self, request: Request) -> Result<Observed, Fault> {
        let Request { session, verb, .. } = request;
        let baseline = match &verb {
            Verb::Surface { baseline } => baseline.as_ref(),
            _ => None,
        };
        let baseline = baseline.map(|file| survey::baseline(&self.host.folders.suite.join(file)));
        let baseline = baseline.transpose()?;
        match self.perform(&session, verb).await {
            Ok(seen) => Ok(Observed { baseline, ..seen }),
            Err(error @ (Error::Closed | Error::Sdk(_) | Error::NoBridge)) => {
                let mut fault = Fault::from(error);
                fault.message += &self.children.exits(&session).await;
                Err(fault)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Ends every session, and closes the server's stdin.
    pub async fn close(&self) {
        let slots = self.sessions.take().into_values();
        let open = Vec::from_iter(slots.filter_map(|slot| slot.try_lock().ok()?.take()));
        join_all(open.iter().map(|session| session.close())).await;
        self.children.close_first();
        self.children.end(None).await;
    }

    /// Whether the stdio server has been sent its first request, and has not answered it.
    pub fn is_probing(&self) -> bool {
        self.children.is_probing_first()
    }

    /// After the server's exit: its stdout has been read to the end.
    pub async fn drained(&self) {
        self.children.drain_first().await;
    }

    async fn perform(&self, name: &str, verb: Verb) -> Result<Observed, Error> {
        let mut seen = Observed::default();
        match &verb {
            Verb::Login(stage) => return Box::pin(self.log_in(stage)).await,
            // Nothing is to be sent, so no session need open.
            Verb::Calls { each, .. } if each.is_empty() => {
                seen.calls = Some(Vec::new());
                return Ok(seen);
            }
            _ => {}
        }
        let slot = Rc::clone(self.sessions.borrow_mut().entry(name.into()).or_default());
        let mut slot = slot.lock().await;
        if matches!(verb, Verb::Connect(_) | Verb::Close) {
            if let Some(old) = slot.take() {
                seen.status = Box::pin(old.close()).await;
            }
            self.children.end(Some(name)).await;
        }
        let session = match (slot.clone(), &verb) {
            (Some(session), _) => session,
            (None, Verb::Close) => return Ok(seen),
            (None, Verb::Connect(own)) => match Box::pin(self.open(name, own)).await? {
                Ok(session) => Rc::new(session),
                Err(refusal) => return Ok(refusal.into()),
            },
            // A refusal is a fault here. As a reply, it could pass for an error that the step expects.
            (None, _) => match Box::pin(self.open(name, &Connect::default())).await? {
                Ok(session) => Rc::new(session),
                Err(refusal) => return Err(Error::Refused(refusal.describe())),
            },
        };
        *slot = Some(Rc::clone(&session));
        drop(slot);
        Step::perform(&session, verb).await
    }

    /// The two halves of a login that the suite's own steps carry out.
    async fn log_in(&self, stage: &LoginStage) -> Result<Observed, Error> {
        let lacks = || Error::Misuse("`login` needs a service with `oauth`".to_owned());
        let login = self.login.get().ok_or_else(lacks)?;
        let data = match stage {
            LoginStage::Word(LoginWord::Start) => {
                json!({"url": login.start(self.options.revision).await?})
            }
            LoginStage::Word(LoginWord::Wait) => json!(login.finish(None).await?),
            LoginStage::Callback { callback } => json!(login.finish(Some(callback)).await?),
        };
        Ok(step::as_result(data))
    }

    async fn open(&self, name: &str, own: &Connect) -> OrRefusal<Session> {
        let settings = Settings::new(&self.options, own, self.login.get())?;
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
            match agree(server.link(), &settings, settings.offer).await {
                // `initialize` has put that process into an older revision. Ask a new one, and wait.
                Err(Error::LateProbe) => {
                    let link = self.children.server(Some(name)).await?.link();
                    let outcome = negotiate(&link, &settings.identity, settings.offer, true);
                    outcome.await?.map(|agreement| (link, agreement))
                }
                outcome => outcome?,
            }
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

    async fn open_http(&self, settings: &Settings) -> OrRefusal<(Link, Agreement)> {
        let web = Web::new(self.host.http()?.clone(), settings, self.reporter.clone())?;
        let agreed = self.agree_over(web.clone(), settings).await?;
        if let Ok((_, Agreement { revision, .. })) = &agreed {
            web.revision.set(Some(*revision));
            if let Some(login) = &settings.login {
                login.fits(*revision)?;
            }
        }
        Ok(agreed)
    }

    /// By Streamable HTTP, or else by HTTP+SSE.
    async fn agree_over(&self, web: Web, settings: &Settings) -> OrRefusal<(Link, Agreement)> {
        let url = settings.url.clone().ok_or(Error::Closed)?;
        let mut first_refusal = None;
        if settings.transport() == Transport::Http {
            let inbox = Inbox::new(self.reporter.clone());
            let wire =
                Wire::Streamable(Streamable::new(web.clone(), url.clone(), Rc::clone(&inbox)));
            match agree(Link { inbox, wire }, settings, settings.offer).await? {
                Err(refusal) if settings.chosen.is_none() && suggests_sse(&refusal) => {
                    first_refusal = Some(refusal);
                }
                outcome => return Ok(outcome),
            }
        }
        let inbox = Inbox::new(self.reporter.clone());
        let opened = LegacySse::open(web, &url, Rc::clone(&inbox)).await?;
        match (opened, first_refusal) {
            (Ok(sse), _) => {
                let wire = Wire::LegacySse(Box::new(sse));
                let offer = settings.offer.min(Revision::NEWEST_WITH_HANDSHAKE);
                agree(Link { inbox, wire }, settings, offer).await
            }
            (Err(_), Some(refusal)) | (Err(refusal), None) => Ok(Err(refusal)),
        }
    }
}

async fn agree(link: Link, settings: &Settings, offer: Revision) -> OrRefusal<(Link, Agreement)> {
    link.inbox.answers.replace(settings.answers.clone());
    let outcome = match &settings.invented {
        Some(invented) => negotiate::invent(&link, &settings.identity, invented).await?,
        None => negotiate(&link, &settings.identity, offer, settings.pinned.is_some()).await?,
    };
    Ok(outcome.map(|agreement| (link, agreement)))
}

fn suggests_sse(refusal: &Reply) -> bool {
    matches!(refusal.status, Some(400 | 404 | 405)) && !negotiate::is_modern_error(refusal)
}
