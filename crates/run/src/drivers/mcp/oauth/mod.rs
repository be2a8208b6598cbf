//! Gets and renews the token for one MCP server: `discovery` finds its authorization server,
//! `registration` makes us a client of that, and the grants here give the token.

mod callback;
mod discovery;
mod error;
mod fetcher;
mod registration;

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::rc::Rc;

use oauth2::basic::{BasicErrorResponse, BasicTokenResponse};
use oauth2::{
    AuthUrl, AuthorizationCode, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, TokenResponse,
};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Response, Url};
use tokio::sync::{Mutex, OnceCell};

use self::callback::Callback;
use self::discovery::{Challenge, Discovered, NO_METADATA, discover, lists};
use self::error::Error;
use self::fetcher::Fetcher;
use self::registration::{Registration, register};
use super::reporter::Reporter;
use crate::drivers::Host;
use crate::journal::Fault;
use crate::journal::replies::mcp::LoggedIn;
use crate::suite::actions::mcp::{Grant, OAuth, Revision};

/// For one request: a login, and two that ask for more scope.
const MAX_LOGINS: usize = 3;
const OFFLINE: &str = "offline_access";

/// What has been tried for one request.
#[derive(Default)]
pub struct Tries {
    has_refreshed: bool,
    logins: usize,
}

/// Where to ask for a token, as whom, and for what.
#[derive(Clone)]
struct Application {
    discovered: Discovered,
    registration: Registration,
    scopes: Vec<String>,
}

#[derive(Clone)]
struct Tokens {
    application: Application,
    access: String,
    refresh: Option<RefreshToken>,
}

/// A code flow that waits for its callback.
struct PendingLogin {
    application: Application,
    redirect: RedirectUrl,
    state: CsrfToken,
    verifier: PkceCodeVerifier,
}

pub struct Login {
    fetcher: Fetcher,
    options: OAuth,
    callback: OnceCell<Rc<Callback>>,
    registration: RefCell<Option<Registration>>,
    pending: RefCell<Option<PendingLogin>>,
    granted: RefCell<Option<Tokens>>,
    /// Requests that are refused together log in once.
    turn: Mutex<()>,
}

impl Login {
    pub fn new(
        host: Rc<Host>,
        reporter: Rc<Reporter>,
        server: Url,
        options: OAuth,
    ) -> Result<Self, Fault> {
        let fetcher = Fetcher {
            host,
            server,
            reporter,
        };
        fetcher.hide("client_secret", &options.client_secret);
        (fetcher.url(fetcher.server.as_str()))
            .map_err(|_| Fault::invalid("`oauth` needs an https `url`, or one on this machine"))?;
        Ok(Self {
            fetcher,
            options,
            callback: OnceCell::new(),
            registration: RefCell::default(),
            pending: RefCell::default(),
            granted: RefCell::default(),
            turn: Mutex::default(),
        })
    }

    pub fn token(&self) -> Option<String> {
        Some(self.granted.borrow().as_ref()?.access.clone())
    }

    pub fn facts(&self) -> Option<LoggedIn> {
        let application = self.granted.borrow().as_ref()?.application.clone();
        Some(LoggedIn {
            issuer: application.registration.issuer,
            metadata: application.discovered.source.to_owned(),
            registration: application.registration.kind.to_owned(),
            grant: self.options.grant.name().to_owned(),
            scope: application.scopes,
        })
    }

    /// Checks the login again once the revision is agreed, which takes a token.
    pub fn fits(&self, revision: Revision) -> Result<(), Fault> {
        match self.granted.borrow().as_ref() {
            Some(held) => Ok(held.application.discovered.server.fits(Some(revision))?),
            None => Ok(()),
        }
    }

    /// Whether there is now another token than the one `used`, with which to try again.
    /// `revision` is the session's, if that is pinned or agreed.
    pub async fn renew(
        &self,
        response: &Response,
        used: Option<&str>,
        revision: Option<Revision>,
        tries: &mut Tries,
    ) -> Result<bool, Fault> {
        let challenge = Challenge::of(response.headers());
        let lacks_scope = challenge.error.as_deref() == Some("insufficient_scope");
        match response.status().as_u16() {
            401 | 403 if lacks_scope && tries.logins < MAX_LOGINS => {}
            // A token that is refused as soon as it was issued will not get better.
            401 if tries.logins == 0 => {}
            _ => return Ok(false),
        }
        let _turn = self.turn.lock().await;
        if self.token().as_deref() != used {
            return Ok(true);
        }
        let discovered = self.discover(&challenge).await?;
        discovered.server.fits(revision)?;
        let application = self.apply(&challenge, discovered).await?;
        let issuer = &application.registration.issuer;
        let held = self.granted.borrow().clone();
        if let Some(held) = held.filter(|held| held.application.registration.issuer == *issuer) {
            let is_wider = application.scopes.len() > held.application.scopes.len();
            if lacks_scope && !is_wider {
                return Ok(false);
            }
            if !is_wider
                && !std::mem::replace(&mut tries.has_refreshed, true)
                && self.refresh(held).await
            {
                return Ok(true);
            }
        }
        tries.logins += 1;
        match self.options.grant {
            Grant::ClientCredentials => self.by_credentials(application).await?,
            Grant::AuthorizationCode => self.by_code(application).await?,
        }
        Ok(true)
    }

    /// Gives the address at which the suite's own steps are to log in.
    pub async fn start(&self, pinned: Option<Revision>) -> Result<String, Fault> {
        let request = self.fetcher.host.http()?.post(self.fetcher.server.clone());
        let request = (request.header(CONTENT_TYPE, "application/json"))
            .header(ACCEPT, "application/json, text/event-stream")
            .body(r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#);
        let refusal = self.fetcher.send(request.build().map_err(Fault::invalid)?);
        let refusal = refusal.await?;
        let challenge = Challenge::of(refusal.headers());
        let discovered = self.discover(&challenge).await?;
        if refusal.status() != 401 && discovered.source == NO_METADATA {
            return Err(Error::NotProtected.into());
        }
        let server = &discovered.server;
        server.fits(pinned)?;
        // Those steps send a password to this address, and no person looks at it first.
        let page = server.authorization_endpoint.as_deref().unwrap_or_default();
        if self.options.issuer.is_empty()
            && self.fetcher.url(page)?.origin() != self.fetcher.server.origin()
        {
            let (what, named) = ("a login by the suite's steps", server.issuer.clone());
            return Err(Error::Unnamed { what, named }.into());
        }
        let application = self.apply(&challenge, discovered).await?;
        Ok(self.authorization_url(application).await?.into())
    }

    /// Ends that login with its callback, or waits for a browser to bring it.
    pub async fn finish(&self, callback: Option<&str>) -> Result<Option<LoggedIn>, Fault> {
        let parse = |text: &str| Url::parse(text).map_err(|_| Error::NoUrl(text.to_owned()));
        self.redeem(callback.map(parse).transpose()?).await?;
        Ok(self.facts())
    }

    async fn callback(&self) -> Result<&Rc<Callback>, Error> {
        let open = || Callback::open(&self.fetcher, &self.options.redirect_uri);
        self.callback.get_or_try_init(open).await
    }

    async fn discover(&self, challenge: &Challenge) -> Result<Discovered, Error> {
        let known = self.registration.borrow().clone();
        // An id that was given goes to one authorization server, and never to a second.
        let given = known.as_ref().filter(|known| known.kind == "given");
        let bound = Some(self.options.issuer.as_str()).filter(|issuer| !issuer.is_empty());
        let bound = bound.or(given.map(|given| given.issuer.as_str()));
        discover(&self.fetcher, challenge, bound).await
    }

    async fn apply(
        &self,
        challenge: &Challenge,
        discovered: Discovered,
    ) -> Result<Application, Error> {
        let known = self.registration.borrow().clone();
        let server = &discovered.server;
        let registration = match known.filter(|known| known.issuer == server.issuer) {
            Some(known) => known,
            None if self.options.grant == Grant::ClientCredentials => {
                register(&self.fetcher, server, &self.options, "").await?
            }
            None if lists(&server.code_challenge_methods_supported, "S256") => {
                let redirect = &self.callback().await?.uri;
                register(&self.fetcher, server, &self.options, redirect).await?
            }
            None => return Err(Error::NoPkce(server.issuer.clone())),
        };
        self.registration.replace(Some(registration.clone()));
        Ok(Application {
            scopes: self.scopes(challenge, &discovered),
            discovered,
            registration,
        })
    }

    /// Those that we hold, and those that are asked of us now.
    fn scopes(&self, challenge: &Challenge, discovered: &Discovered) -> Vec<String> {
        let held = self
            .facts()
            .filter(|held| held.issuer == discovered.server.issuer);
        let asked = match (&held, self.options.scope.as_str(), &challenge.scope) {
            (None, "", None) => discovered.scopes.join(" "),
            (None, "", named) | (Some(_), _, named) => named.clone().unwrap_or_default(),
            (None, own, _) => own.to_owned(),
        };
        let mut scopes = held.map(|held| held.scope).unwrap_or_default();
        let refreshes = self.options.grant == Grant::AuthorizationCode
            && lists(&discovered.server.scopes_supported, OFFLINE)
            && !asked.is_empty();
        for scope in asked.split_whitespace().chain(refreshes.then_some(OFFLINE)) {
            if scopes.iter().all(|known| known != scope) {
                scopes.push(scope.to_owned());
            }
        }
        scopes
    }

    async fn authorization_url(&self, application: Application) -> Result<Url, Error> {
        let endpoint = &application.discovered.server.authorization_endpoint;
        let endpoint = self.fetcher.url(endpoint.as_deref().unwrap_or_default())?;
        let uri = &self.callback().await?.uri;
        let redirect = RedirectUrl::new(uri.clone()).map_err(|_| Error::NoUrl(uri.clone()))?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        self.fetcher.hide("code_verifier", verifier.secret());
        let (url, state) = (application.registration.client.clone())
            .set_auth_uri(AuthUrl::from_url(endpoint))
            .set_redirect_uri(redirect.clone())
            .authorize_url(CsrfToken::new_random)
            .add_scopes(application.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", &application.discovered.resource)
            .set_pkce_challenge(challenge)
            .url();
        (self.fetcher.host.redactor.borrow_mut()).await_code(state.secret());
        let pending = PendingLogin {
            application,
            redirect,
            state,
            verifier,
        };
        self.pending.replace(Some(pending));
        Ok(url)
    }

    async fn by_code(&self, application: Application) -> Result<(), Error> {
        let issuer = application.registration.issuer.clone();
        let url = self.authorization_url(application).await?;
        let callback = self.callback().await?.headless(&self.fetcher, url.clone());
        let callback = callback.await?;
        if callback.is_none() {
            let mut terminal = std::io::stderr();
            if !(terminal.is_terminal() && std::io::stdin().is_terminal()) {
                return Err(Error::NeedsPerson(issuer));
            }
            let _ = writeln!(terminal, "\nTo log in, open this in a browser:\n{url}\n");
        }
        self.redeem(callback).await
    }

    async fn redeem(&self, callback: Option<Url>) -> Result<(), Error> {
        let pending = self.pending.take().ok_or(Error::NotStarted)?;
        let (state, application) = (pending.state.secret(), &pending.application);
        let callback = match callback {
            Some(callback) => callback,
            None => self.callback().await?.arrival(state).await?,
        };
        callback::hide_code(&self.fetcher, &callback);
        let code = callback::code(&callback, state, &application.discovered.server)?;
        let carry = |request| self.fetcher.carry(request);
        let answer = (application.registration.client)
            .exchange_code(AuthorizationCode::new(code))
            .set_redirect_uri(std::borrow::Cow::Borrowed(&pending.redirect))
            .set_pkce_verifier(pending.verifier)
            .add_extra_param("resource", &application.discovered.resource)
            .request_async(&carry);
        self.keep(application, answer.await, None)
    }

    async fn by_credentials(&self, application: Application) -> Result<(), Error> {
        let carry = |request| self.fetcher.carry(request);
        let answer = (application.registration.client)
            .exchange_client_credentials()
            .add_scopes(application.scopes.iter().cloned().map(Scope::new))
            .add_extra_param("resource", &application.discovered.resource)
            .request_async(&carry);
        self.keep(&application, answer.await, None)
    }

    /// False if there is no refresh token, or it is good no longer.
    async fn refresh(&self, held: Tokens) -> bool {
        let Some(token) = &held.refresh else {
            return false;
        };
        let carry = |request| self.fetcher.carry(request);
        let answer = (held.application.registration.client)
            .exchange_refresh_token(token)
            .add_extra_param("resource", &held.application.discovered.resource)
            .request_async(&carry);
        self.keep(&held.application, answer.await, Some(token))
            .is_ok()
    }

    fn keep(
        &self,
        application: &Application,
        answer: Result<BasicTokenResponse, RequestTokenError<Error, BasicErrorResponse>>,
        earlier: Option<&RefreshToken>,
    ) -> Result<(), Error> {
        let tokens = answer.map_err(|error| {
            let said = match error {
                RequestTokenError::Request(error) => return error,
                RequestTokenError::ServerResponse(said) => said.to_string(),
                // The body is not shown: a token in it may be one that we could not find.
                RequestTokenError::Parse(cause, _) => {
                    format!("its answer is unreadable at `{}`", cause.path())
                }
                RequestTokenError::Other(said) => said,
            };
            Error::Refused {
                what: "a token",
                said,
            }
        })?;
        self.granted.replace(Some(Tokens {
            application: application.clone(),
            access: tokens.access_token().secret().clone(),
            refresh: tokens.refresh_token().or(earlier).cloned(),
        }));
        Ok(())
    }
}
