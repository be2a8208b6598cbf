//! One session's settings: the service's options, with a `connect` step's on top.

use std::rc::Rc;

use reqwest::Url;
use serde_json::json;

use super::answers;
use super::error::Error;
use super::headers::Headers;
use super::negotiate::Identity;
use super::oauth::Login;
use crate::drivers::http;
use crate::protocol::capabilities::{CLIENT_CREDENTIALS, extend};
use crate::suite::actions::mcp::{Answers, Connect, Grant, Options, Revision, Transport};

pub struct Settings {
    /// Only if the suite named one.
    pub chosen: Option<Transport>,
    pub url: Option<Url>,
    pub pinned: Option<Revision>,
    pub offer: Revision,
    /// A revision that does not exist, to offer instead.
    pub invented: Option<String>,
    /// None if the session has a token of its own, or is to have none.
    pub login: Option<Rc<Login>>,
    pub headers: Headers,
    pub identity: Identity,
    pub answers: Answers,
}

impl Settings {
    pub fn new(options: &Options, own: &Connect, login: Option<&Rc<Login>>) -> Result<Self, Error> {
        if let Some(problem) = options.problem() {
            return Err(Error::Misuse(problem.to_owned()));
        }
        let pinned = own.revision.or(options.revision);
        let pinned = pinned.filter(|_| own.offer.is_none() && own.invent.is_none());
        let headers = options.headers_with(own).into_iter();
        let answers = own.answers.as_ref().unwrap_or(&options.answers).clone();
        let mut capabilities = answers::capabilities(&answers);
        capabilities.extend(options.capabilities.clone());
        let login = login.filter(|_| own.bearer.is_none()).cloned();
        let grant = options.oauth().map(|oauth| oauth.grant);
        if login.is_some() && grant == Some(Grant::ClientCredentials) {
            extend(&mut capabilities, CLIENT_CREDENTIALS);
        }
        let info = match own.client_info.as_ref().or(options.client_info.as_ref()) {
            Some(info) => json!(info),
            None => json!({"name": "proofmark", "version": env!("CARGO_PKG_VERSION")}),
        };
        Ok(Self {
            chosen: options.transport,
            url: options.url().map(http::url).transpose()?,
            pinned,
            offer: own.offer.or(pinned).unwrap_or(Revision::NEWEST),
            invented: own.invent.clone(),
            login,
            headers: headers.map(|(name, value)| (name, value.0)).collect(),
            identity: Identity { info, capabilities },
            answers,
        })
    }

    pub fn transport(&self) -> Transport {
        let implied = match self.url {
            Some(_) => Transport::Http,
            None => Transport::Stdio,
        };
        self.chosen.unwrap_or(implied)
    }
}
