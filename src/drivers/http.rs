//! The HTTP client that drivers share.

use crate::journal::Fault;
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::{Map, Value};
use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];

pub(super) fn client() -> Result<reqwest::Client, Fault> {
    // Test traffic goes straight to its service, whatever proxy the machine names.
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        // The hosts file may list one address family, and a server may listen on the other.
        .resolve_to_addrs("localhost", &LOOPBACK.map(|address| (address, 0).into()))
        // Node and uvicorn close idle connections after 5 s, and a request must not race that.
        .pool_idle_timeout(std::time::Duration::from_secs(1));
    #[cfg(feature = "tls")]
    let builder = builder.tls_backend_preconfigured(super::tls::config()?);
    builder
        .build()
        .map_err(|error| Fault::could_not_run(format!("no HTTP client: {}", causes(&error))))
}

/// An error with all of its causes, which is where HTTP libraries keep the useful part.
pub fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

pub fn fault(error: &reqwest::Error) -> Fault {
    match error {
        _ if error.is_builder() => Fault::invalid(causes(error)),
        _ if error.is_connect() => Fault::unreachable(causes(error)),
        _ => Fault::broke(causes(error)),
    }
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
        let values = headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()));
        values.collect::<Vec<_>>().join(", ")
    };
    headers
        .keys()
        .map(|name| (name.to_string(), joined(name).into()))
        .collect()
}
