//! The HTTP client that drivers share.

use crate::journal::{Fault, FaultKind};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::{Map, Value};
use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;

pub const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];

/// With `unix`, every request goes to that socket.
pub(super) fn client(unix: Option<PathBuf>) -> Result<reqwest::Client, Fault> {
    // Test traffic goes straight to its service, whatever proxy the machine names.
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        // The hosts file may list one address family, and a server may listen on the other.
        .resolve_to_addrs("localhost", &LOOPBACK.map(|address| (address, 0).into()))
        // Node and uvicorn close idle connections after 5 s, and a request must not race that.
        .pool_idle_timeout(std::time::Duration::from_secs(1));
    let builder = match unix {
        None => builder,
        #[cfg(unix)]
        Some(path) => builder.unix_socket(path),
        #[cfg(windows)]
        Some(_) => return Err(Fault::could_not_run(super::transport::NO_UNIX_SOCKETS)),
    };
    #[cfg(feature = "tls")]
    let builder = builder.tls_backend_preconfigured(super::tls::config()?);
    builder
        .build()
        .map_err(|error| Fault::could_not_run(format!("no HTTP client: {}", causes(&error))))
}

/// An error, then its cause, then that one's cause, and so on.
pub fn chain<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// An error with all of its causes, which is where HTTP libraries keep the useful part.
pub fn causes(error: &dyn Error) -> String {
    let causes = error.source().into_iter().flat_map(chain);
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

/// What went wrong with a request to `url`, which is as the suite wrote it. The library's own form
/// of it is left out: a secret in that may be in lower case, or have other slashes.
pub fn describe(error: reqwest::Error, url: Option<&str>) -> String {
    let place = (error.url().and(url)).map_or(String::new(), |url| format!(" for url ({url})"));
    let cause = (error.source()).map_or(String::new(), |cause| format!(": {}", causes(cause)));
    format!("{}{place}{cause}", error.without_url())
}

/// For an error before the response began. A server that is restarting may take a connection and
/// drop it, which is no more an answer than a refusal is.
pub fn unanswered(error: reqwest::Error, url: Option<&str>) -> Fault {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
    let is_reset =
        |it: &io::Error| matches!(it.kind(), ConnectionReset | ConnectionAborted | BrokenPipe);
    let is_cut = |it: &hyper::Error| it.is_incomplete_message() || it.is_canceled();
    let is_dropped = chain(&error).any(|cause| {
        cause.downcast_ref().is_some_and(is_reset) || cause.downcast_ref().is_some_and(is_cut)
    });
    let kind = if error.is_builder() {
        FaultKind::Invalid
    } else if error.is_connect() || error.is_request() && is_dropped {
        FaultKind::Unreachable
    } else {
        FaultKind::Broke
    };
    Fault::new(kind, describe(error, url))
}

pub fn url(text: &str) -> Result<Url, Fault> {
    match Url::parse(text) {
        Ok(url) if ["http", "https"].contains(&url.scheme()) => Ok(url),
        Ok(_) => Err(Fault::invalid(format!(
            "`{text}` does not start with http:// or https://"
        ))),
        Err(error) => Err(Fault::invalid(format!("`{text}` is not a URL: {error}"))),
    }
}

/// Headers by lower-case name; repeated ones are joined with commas.
pub fn headers(headers: &HeaderMap) -> Map<String, Value> {
    let joined = |name| {
        let values = headers.get_all(name).iter();
        Vec::from_iter(values.map(|value| String::from_utf8_lossy(value.as_bytes()))).join(", ")
    };
    Map::from_iter((headers.keys()).map(|name| (name.to_string(), joined(name).into())))
}
