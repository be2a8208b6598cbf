//! Requests to the addresses that a server names. Every secret in an answer is learnt here, before
//! any other code sees it.

use std::rc::Rc;

use oauth2::{HttpRequest, HttpResponse};
use reqwest::header::ACCEPT;
use reqwest::{Method, Request, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::super::reporter::Reporter;
use super::error::Error;
use crate::drivers::{Host, http};
use crate::journal::Fault;

const MAX_BODY: usize = 1 << 20;
const SECRET_FIELDS: [&str; 5] = [
    "access_token",
    "refresh_token",
    "id_token",
    "client_secret",
    "registration_access_token",
];

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[derive(Clone)]
pub struct Fetcher {
    pub host: Rc<Host>,
    /// The MCP server's own address.
    pub server: Url,
    pub reporter: Rc<Reporter>,
}

impl Fetcher {
    /// An address that secrets may go to. A remote server cannot point us at this machine.
    pub fn url(&self, text: &str) -> Result<Url, Error> {
        let url = Url::parse(text).map_err(|_| Error::NoUrl(text.to_owned()))?;
        let is_safe = match is_loopback(&url) {
            true => is_loopback(&self.server) && matches!(url.scheme(), "http" | "https"),
            false => url.scheme() == "https",
        };
        is_safe
            .then_some(url)
            .ok_or_else(|| Error::Insecure(text.to_owned()))
    }

    pub fn hide(&self, name: &str, secret: &str) {
        self.host.redactor.borrow_mut().learn_secret(name, secret);
    }

    /// Follows no redirect.
    pub async fn send(&self, request: Request) -> Result<HttpResponse, Error> {
        let url = self.url(request.url().as_str())?;
        let shown = &url[..url::Position::AfterPath];
        let failed = |error| http::unanswered(error, Some(shown));
        let mut response = self.host.http()?.execute(request).await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY {
                return Err(Fault::broke(format!("{shown} answered with over 1 MiB")).into());
            }
        }
        let fields: Value = serde_json::from_slice(&body).unwrap_or_default();
        for name in SECRET_FIELDS {
            self.hide(name, fields[name].as_str().unwrap_or_default());
        }
        let mut answer = HttpResponse::new(body);
        *answer.status_mut() = response.status();
        *answer.headers_mut() = response.headers().clone();
        Ok(answer)
    }

    /// For the OAuth library.
    pub async fn carry(&self, request: HttpRequest) -> Result<HttpResponse, Error> {
        let request = Request::try_from(request).map_err(Fault::invalid)?;
        self.send(request).await
    }

    pub async fn get(&self, url: &Url, accept: &'static str) -> Result<HttpResponse, Error> {
        let request = self.host.http()?.request(Method::GET, url.clone());
        let request = request.header(ACCEPT, accept).build();
        self.send(request.map_err(Fault::invalid)?).await
    }

    /// The document at the first of these addresses that has one.
    pub async fn first<T: DeserializeOwned>(
        &self,
        urls: &[Url],
        what: &'static str,
    ) -> Result<Sought<T>, Error> {
        let (mut doubt, mut outage) = (None, None);
        for url in urls {
            let answer = self.get(url, "application/json").await?;
            let status = answer.status();
            // Some sites answer every address with their front page.
            if status.is_success() && answer.body().trim_ascii().starts_with(b"{") {
                return Ok(Sought::Found(read(url, what, answer.body())?, url.clone()));
            }
            let url = url.to_string();
            match status.as_u16() {
                404 | 410 => {}
                408 | 429 | 500.. => outage = outage.or(Some(Error::Unclear { url, status })),
                _ => doubt = doubt.or(Some(Error::Unclear { url, status })),
            }
        }
        outage.map_or(Ok(Sought::Missing { doubt }), Err)
    }
}

pub enum Sought<T> {
    /// With its address.
    Found(T, Url),
    /// `doubt` is an answer that gave no document, and did not say that there is none.
    Missing { doubt: Option<Error> },
}

pub fn read<T: DeserializeOwned>(url: &Url, what: &'static str, body: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(body).map_err(|cause| Error::Unreadable {
        url: url.to_string(),
        what,
        cause: cause.to_string(),
    })
}
