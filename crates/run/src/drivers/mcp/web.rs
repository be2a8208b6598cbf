//! What both HTTP transports share: sending, redirects, and reading bodies and event streams in
//! bounded memory.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Request, Response, Url};
use sse_stream::{Sse, SseByteStream};

use super::error::Error;
use super::frame::{self, MAX_FRAME};
use super::headers::Headers;
use super::link::Outgoing;
use super::oauth::{Login, Tries};
use super::reporter::Reporter;
use super::settings::Settings;
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules;

const MAX_REDIRECTS: usize = 5;
/// Events without data may come without end.
const MAX_NEW_IDS: usize = 1000;
const DEFAULT_RETRY: Duration = Duration::from_millis(250);
/// So that `retry: 0` on a stream that always ends at once is no busy loop.
const MIN_RETRY: Duration = Duration::from_millis(10);

pub const EVENT_STREAM: &str = "text/event-stream";
pub const JSON: &str = "application/json";

/// An HTTP client with a session's own headers and login.
#[derive(Clone)]
pub struct Web {
    client: reqwest::Client,
    own: HeaderMap,
    login: Option<Rc<Login>>,
    /// The session's, once it is pinned or agreed. It decides how a login may go.
    pub revision: Rc<Cell<Option<Revision>>>,
    reporter: Rc<Reporter>,
}

impl Web {
    pub fn new(
        client: reqwest::Client,
        settings: &Settings,
        reporter: Rc<Reporter>,
    ) -> Result<Self, Error> {
        Ok(Self {
            client,
            own: header_map(&settings.headers)?,
            login: settings.login.clone(),
            revision: Rc::new(settings.pinned.into()),
            reporter,
        })
    }

    fn request(&self, method: Method, url: &Url, headers: &Headers) -> Result<Request, Error> {
        let mut request = Request::new(method, url.clone());
        *request.headers_mut() = header_map(headers)?;
        request.headers_mut().extend(self.own.clone());
        Ok(request)
    }

    pub async fn post(&self, url: &Url, out: Outgoing) -> Result<Response, Error> {
        let mut request = self.request(Method::POST, url, &out.headers)?;
        *request.body_mut() = Some(out.bytes.into());
        let (headers, overrides) = (request.headers_mut(), header_map(&out.overrides)?);
        (headers.entry(CONTENT_TYPE)).or_insert(HeaderValue::from_static(JSON));
        for (name, value) in &overrides {
            headers.remove(name);
            headers.extend((!value.is_empty()).then(|| (name.clone(), value.clone())));
        }
        match overrides.contains_key(AUTHORIZATION) {
            true => self.follow(&request, None).await,
            false => self.logged_in(&request).await,
        }
    }

    /// A GET on which the session depends.
    pub async fn open(&self, url: &Url, headers: &Headers) -> Result<Response, Error> {
        let request = self.request(Method::GET, url, headers)?;
        self.logged_in(&request).await
    }

    /// A request that no step waits for. Its refusal leads to no login.
    pub async fn in_background(
        &self,
        method: Method,
        url: &Url,
        headers: &Headers,
    ) -> Result<Response, Error> {
        let token = self.login.as_ref().and_then(|login| login.token());
        let request = self.request(method, url, headers)?;
        self.follow(&request, token.as_deref()).await
    }

    /// Sends a request again for as long as its refusal leads to a new token.
    async fn logged_in(&self, request: &Request) -> Result<Response, Error> {
        let Some(login) = &self.login else {
            return self.follow(request, None).await;
        };
        let mut tries = Tries::default();
        loop {
            let token = login.token();
            let response = self.follow(request, token.as_deref()).await?;
            let revision = self.revision.get();
            let renewed = Box::pin(login.renew(&response, token.as_deref(), revision, &mut tries));
            if !renewed.await? {
                return Ok(response);
            }
        }
    }

    /// A redirect is reported; it is followed only if it keeps the request as it is and stays on
    /// the same origin, so that credentials go nowhere else.
    async fn follow(&self, request: &Request, token: Option<&str>) -> Result<Response, Error> {
        let mut url = request.url().clone();
        for _ in 0..MAX_REDIRECTS {
            let mut copy = self.client.request(request.method().clone(), url.clone());
            copy = copy.headers(request.headers().clone());
            if let Some(token) = token {
                copy = copy.bearer_auth(token);
            }
            if let Some(body) = request.body().and_then(|body| body.as_bytes()) {
                copy = copy.body(body.to_vec());
            }
            let response = copy.send().await?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            url = self.redirected(&url, &response)?;
        }
        Err(Error::Protocol(format!("{url} keeps redirecting")))
    }

    fn redirected(&self, from: &Url, response: &Response) -> Result<Url, Error> {
        let status = response.status().as_u16();
        let location = response.headers().get(LOCATION);
        let location = location.map(|value| String::from_utf8_lossy(value.as_bytes()));
        let shown = location.as_deref().unwrap_or("(none)");
        let detail = format!("{from} answered {status} with Location: {shown}");
        self.reporter.broken(rules::REDIRECT, detail.clone());
        let target = location.and_then(|location| from.join(&location).ok());
        let target =
            target.filter(|to| matches!(status, 307 | 308) && to.origin() == from.origin());
        let refusal = format!("{detail}; only a 307 or 308 within the origin is followed");
        target.ok_or(Error::Protocol(refusal))
    }

    pub async fn body(&self, mut response: Response) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_FRAME {
                return Err(fatal(&self.reporter, frame::oversized()));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub fn events(&self, response: Response) -> Events {
        let unfinished = Rc::new(Cell::new(0));
        let count = Rc::clone(&unfinished);
        let chunks = stream::unfold(response, |mut response| async {
            // A connection that breaks is a stream that ended: the caller may resume it.
            let chunk = response.chunk().await.ok()??;
            Some((chunk, response))
        });
        let chunks = chunks.map(move |chunk| {
            count.set(count.get() + chunk.len());
            if count.get() > MAX_FRAME {
                return Err(std::io::Error::other("oversized"));
            }
            Ok(chunk)
        });
        Events {
            stream: Box::pin(SseByteStream::new(chunks)),
            unfinished,
            reporter: self.reporter.clone(),
        }
    }
}

fn fatal(reporter: &Reporter, anomaly: Anomaly) -> Error {
    let error = Error::Protocol(anomaly.detail.to_string());
    reporter.report(anomaly);
    error
}

fn header_map(headers: &Headers) -> Result<HeaderMap, Error> {
    let pairs = headers.iter().map(|(name, value)| {
        let pair = (HeaderName::try_from(name).ok()).zip(HeaderValue::try_from(value).ok());
        let problem = "has a name or value that HTTP does not allow";
        pair.ok_or_else(|| Error::Misuse(format!("header {name:?} {problem}")))
    });
    pairs.collect()
}

/// The response's `Content-Type`, without parameters and in lower case.
pub fn media_type(response: &Response) -> String {
    let value = response.headers().get(CONTENT_TYPE);
    let value = value.and_then(|value| value.to_str().ok()).unwrap_or("");
    let media_type = value.split(';').next().unwrap_or("");
    media_type.trim().to_ascii_lowercase()
}

pub fn is_stream(response: &Response) -> bool {
    response.status().is_success() && media_type(response) == EVENT_STREAM
}

/// Where a stream left off, for resuming it.
#[derive(Default)]
pub struct Position {
    pub last_id: Option<String>,
    retry: Option<Duration>,
    /// The ids that have come since the caller last took them.
    pub new_ids: Vec<String>,
}

impl Position {
    /// How long to wait before resuming.
    pub fn delay(&self) -> Duration {
        self.retry.unwrap_or(DEFAULT_RETRY).max(MIN_RETRY)
    }
}

pub struct Event {
    pub name: String,
    pub data: String,
}

pub struct Events {
    stream: Pin<Box<dyn Stream<Item = Result<Sse, sse_stream::Error>>>>,
    /// Bytes read since the last complete event.
    unfinished: Rc<Cell<usize>>,
    reporter: Rc<Reporter>,
}

impl Events {
    /// The next event that has data. Those without only move `position`.
    pub async fn next(&mut self, position: &mut Position) -> Result<Option<Event>, Error> {
        while let Some(event) = self.stream.next().await {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Utf8Parse(cause) => {
                    let detail = format!("in an event stream: {cause}");
                    fatal(&self.reporter, Anomaly::new(rules::INVALID_UTF8, detail))
                }
                _ => fatal(&self.reporter, frame::oversized()),
            })?;
            self.unfinished.set(0);
            if let Some(id) = event.id {
                position.last_id = Some(id).filter(|id| !id.is_empty());
                position.new_ids.truncate(MAX_NEW_IDS);
                position.new_ids.extend(position.last_id.clone());
            }
            position.retry = event.retry.map(Duration::from_millis).or(position.retry);
            if let Some(data) = event.data.filter(|data| !data.trim().is_empty()) {
                let name = event.event.filter(|name| !name.is_empty());
                let name = name.unwrap_or_else(|| "message".to_owned());
                return Ok(Some(Event { name, data }));
            }
        }
        Ok(None)
    }
}
