//! The way back from the authorization server: its redirect, and the port on which a browser brings it.

use std::convert::Infallible;
use std::rc::Rc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use reqwest::Url;
use reqwest::header::LOCATION;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, mpsc};

use super::super::task::Task;
use super::discovery::ServerMetadata;
use super::error::Error;
use super::fetcher::{Fetcher, is_loopback};
use crate::journal::Fault;

const MAX_REDIRECTS: usize = 10;

fn param(url: &Url, name: &str) -> Option<String> {
    let (_, value) = url.query_pairs().find(|(key, _)| key == name)?;
    Some(value.into_owned())
}

pub fn hide_code(fetcher: &Fetcher, url: &Url) {
    fetcher.hide("code", &param(url, "code").unwrap_or_default());
}

/// The code in a callback, which must answer our request and come from the server that we asked.
pub fn code(callback: &Url, state: &str, server: &ServerMetadata) -> Result<String, Error> {
    let untrusted = |why: &str| Err(Error::Untrusted(why.to_owned()));
    match param(callback, "iss") {
        Some(named) if named != server.issuer => {
            return untrusted(&format!("its `iss` is {named}, not {}", server.issuer));
        }
        None if server.authorization_response_iss_parameter_supported == Some(true) => {
            return untrusted("it has no `iss`, though its metadata promises one");
        }
        _ if param(callback, "state").as_deref() != Some(state) => {
            return untrusted("its `state` is not the one that we sent");
        }
        _ => {}
    }
    param(callback, "code").ok_or_else(|| {
        let said = ["error", "error_description"].map(|name| param(callback, name));
        Error::Refused {
            what: "the login",
            said: Vec::from_iter(said.into_iter().flatten()).join(": "),
        }
    })
}

pub struct Callback {
    /// As it is sent to the authorization server.
    pub uri: String,
    url: Url,
    listener: Option<(Mutex<mpsc::Receiver<Url>>, Task)>,
}

impl Callback {
    /// Listens at `chosen` if that is on this machine, or without one on a free port.
    pub async fn open(fetcher: &Fetcher, chosen: &str) -> Result<Rc<Self>, Error> {
        let text = Some(chosen).filter(|chosen| !chosen.is_empty());
        let text = text.unwrap_or("http://127.0.0.1:0/callback");
        let mut url = Url::parse(text).map_err(|_| Error::NoUrl(text.to_owned()))?;
        let mut listener = None;
        if url.scheme() == "http" && is_loopback(&url) {
            let cannot = |error| Fault::could_not_run(format!("cannot listen at {text}: {error}"));
            let host = url.host_str().filter(|host| *host != "localhost");
            let (host, port) = (host.unwrap_or("127.0.0.1"), url.port().unwrap_or(80));
            let socket = TcpListener::bind(format!("{host}:{port}")).await;
            let socket = socket.map_err(cannot)?;
            let _ = url.set_port(Some(socket.local_addr().map_err(cannot)?.port()));
            let (arrived, arrivals) = mpsc::channel(16);
            let serving = serve(socket, fetcher.clone(), url.clone(), arrived);
            listener = Some((Mutex::new(arrivals), Task::spawn(serving)));
        }
        let uri = match chosen {
            "" => url.to_string(),
            chosen => chosen.to_owned(),
        };
        Ok(Rc::new(Self { uri, url, listener }))
    }

    /// Follows redirects from `url` until one leads back to us. None if a page comes first.
    pub async fn headless(&self, fetcher: &Fetcher, mut url: Url) -> Result<Option<Url>, Error> {
        for _ in 0..MAX_REDIRECTS {
            let answer = fetcher.get(&url, "text/html, */*").await?;
            let next = answer.headers().get(LOCATION);
            let next = next.and_then(|next| url.join(next.to_str().ok()?).ok());
            match next.filter(|_| answer.status().is_redirection()) {
                Some(next) => url = next,
                None if answer.status() == 400 => {
                    let said = String::from_utf8_lossy(answer.body()).into_owned();
                    return Err(Error::Refused {
                        what: "our request for a login",
                        said,
                    });
                }
                None => break,
            }
            hide_code(fetcher, &url);
            if url[..url::Position::AfterPath] == self.url[..url::Position::AfterPath] {
                return Ok(Some(url));
            }
        }
        Ok(None)
    }

    /// Waits for a browser that brings the answer to the request with this `state`.
    pub async fn arrival(&self, state: &str) -> Result<Url, Error> {
        let (arrivals, _) = self.listener.as_ref().ok_or(Error::NotListening)?;
        let mut arrivals = arrivals.lock().await;
        loop {
            let url = arrivals.recv().await.ok_or(Error::NotListening)?;
            if param(&url, "state").as_deref() == Some(state) {
                return Ok(url);
            }
        }
    }
}

async fn serve(socket: TcpListener, fetcher: Fetcher, own: Url, arrived: mpsc::Sender<Url>) {
    let answer = |request: hyper::Request<hyper::body::Incoming>| {
        let mut url = own.clone();
        url.set_query(request.uri().query());
        hide_code(&fetcher, &url);
        let _ = param(&url, "state").map(|_| arrived.try_send(url));
        let page = hyper::Response::new("Proofmark goes on. You can close this page.\n".to_owned());
        std::future::ready(Ok::<_, Infallible>(page))
    };
    let talk = |stream: TcpStream| {
        let connection = http1::Builder::new();
        connection.serve_connection(TokioIo::new(stream), service_fn(&answer))
    };
    // A browser opens connections that it never uses, so none may hold up another.
    let mut open = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok((stream, _)) => open.push(talk(stream)),
                Err(_) => return,
            },
            Some(_) = open.next() => {}
        }
    }
}
