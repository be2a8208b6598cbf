//! From a server's refusal to its authorization server.

use reqwest::Url;
use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use serde::Deserialize;

use super::error::Error;
use super::fetcher::{Fetcher, Sought};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::INEXACT_RESOURCE;

/// What a refusal's `WWW-Authenticate` says.
#[derive(Debug, Default)]
pub struct Challenge {
    pub metadata: Option<String>,
    pub scope: Option<String>,
    pub error: Option<String>,
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Self {
        let values = headers.get_all(WWW_AUTHENTICATE).iter();
        let mut all = values
            .filter_map(|value| value.to_str().ok())
            .flat_map(http_auth::ChallengeParser::new)
            .flatten();
        let bearer = all.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let param = |wanted: &str| {
            let mut params = bearer.as_ref()?.params.iter();
            let (_, value) = params.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        Self {
            metadata: param("resource_metadata"),
            scope: param("scope"),
            error: param("error"),
        }
    }
}

/// RFC 9728.
#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

/// RFC 8414.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct ServerMetadata {
    pub issuer: String,
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: String,
    pub registration_endpoint: Option<String>,
    pub scopes_supported: Option<Vec<String>>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub client_id_metadata_document_supported: Option<bool>,
    pub authorization_response_iss_parameter_supported: Option<bool>,
    /// There was no document, so these are the defaults of 2025-03-26.
    #[serde(skip)]
    pub is_assumed: bool,
}

impl ServerMetadata {
    pub fn fits(&self, revision: Option<Revision>) -> Result<(), Error> {
        let later = revision.filter(|revision| self.is_assumed && *revision > Revision::Mar2025);
        later.map_or(Ok(()), |revision| Err(Error::NoDefaults(revision)))
    }
}

pub fn lists(values: &Option<Vec<String>>, wanted: &str) -> bool {
    values.iter().flatten().any(|value| value == wanted)
}

#[derive(Debug, Clone)]
pub struct Discovered {
    /// The name of the MCP server, for which alone a token is to be good.
    pub resource: String,
    pub scopes: Vec<String>,
    /// Where the resource's metadata was.
    pub source: &'static str,
    pub server: ServerMetadata,
}

pub const NO_METADATA: &str = "none";

fn at(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    // A password in the server's address is for that address.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

fn path_of(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// `wanted` is the only issuer that the client may use, if it is bound to one.
pub async fn discover(
    fetcher: &Fetcher,
    challenge: &Challenge,
    wanted: Option<&str>,
) -> Result<Discovered, Error> {
    const RESOURCE: &str = "/.well-known/oauth-protected-resource";
    const WHAT: &str = "a protected resource's metadata";
    let server = &fetcher.server;
    let (source, mut urls) = match &challenge.metadata {
        Some(named) => ("challenge", vec![fetcher.url(named)?]),
        None => {
            let paths = [path_of(server), ""];
            let urls = paths.map(|path| at(server, &format!("{RESOURCE}{path}")));
            ("well-known", urls.into())
        }
    };
    urls.dedup();
    Ok(match fetcher.first(&urls, WHAT).await? {
        Sought::Found(metadata, url) => {
            let metadata: ResourceMetadata = metadata;
            let is_of_origin = challenge.metadata.is_none() && url.path() == RESOURCE;
            if let Some(inexact) = check_resource(server, &metadata.resource, is_of_origin)? {
                fetcher.reporter.report(inexact);
            }
            Discovered {
                server: authorization_server(fetcher, &metadata, wanted).await?,
                resource: metadata.resource,
                scopes: metadata.scopes_supported.unwrap_or_default(),
                source,
            }
        }
        Sought::Missing { doubt } => {
            if let Some(url) = &challenge.metadata {
                return Err(Error::Unreadable {
                    url: url.clone(),
                    what: WHAT,
                    cause: "there is no JSON document there".to_owned(),
                });
            }
            Discovered {
                resource: at(server, server.path()).to_string(),
                scopes: Vec::new(),
                source: NO_METADATA,
                server: own_origin(fetcher, wanted, doubt).await?,
            }
        }
    })
}

/// RFC 9728 wants the server's exact address, or its origin in a document found at the root. A
/// parent of the address breaks a rule, but the login goes on, as it does in some clients.
fn check_resource(server: &Url, named: &str, is_of_origin: bool) -> Result<Option<Anomaly>, Error> {
    let below = |url: &Url| format!("{}/", path_of(url));
    let resource = Url::parse(named).ok().filter(|resource| {
        resource.origin() == server.origin() && below(server).starts_with(&below(resource))
    });
    let resource = resource.ok_or_else(|| Error::OtherResource(named.to_owned()))?;
    let is_exact = (resource.path() == server.path() || is_of_origin && resource.path() == "/")
        && (resource.query().is_none() || resource.query() == server.query())
        && resource.fragment().is_none();
    let own = at(server, server.path());
    let detail = format!(
        "the OAuth metadata gives `resource` as {named}, not {own}; \
         clients that follow RFC 9728, such as VS Code, refuse it"
    );
    Ok((!is_exact).then(|| Anomaly::new(INEXACT_RESOURCE, detail)))
}

/// Whether the client may use this issuer.
fn is_wanted(named: &str, wanted: Option<&str>) -> Result<(), Error> {
    match wanted.filter(|own| own.trim_end_matches('/') != named.trim_end_matches('/')) {
        Some(own) => Err(Error::OtherIssuer {
            named: named.to_owned(),
            own: own.to_owned(),
        }),
        None => Ok(()),
    }
}

async fn authorization_server(
    fetcher: &Fetcher,
    metadata: &ResourceMetadata,
    wanted: Option<&str>,
) -> Result<ServerMetadata, Error> {
    let named = || metadata.authorization_servers.iter().flatten();
    let chosen = named().find(|issuer| is_wanted(issuer, wanted).is_ok());
    let issuer = chosen.or(named().next()).ok_or(Error::NoIssuer)?;
    is_wanted(issuer, wanted)?;
    match server_metadata(fetcher, &fetcher.url(issuer)?).await? {
        Sought::Found(server, _) if server.issuer == *issuer => Ok(server),
        Sought::Found(server, _) => Err(Error::WrongIssuer {
            asked: issuer.clone(),
            given: server.issuer,
        }),
        Sought::Missing { .. } => Err(Error::NoMetadata(issuer.clone())),
    }
}

async fn server_metadata(fetcher: &Fetcher, issuer: &Url) -> Result<Sought<ServerMetadata>, Error> {
    let path = path_of(issuer);
    let paths = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    let mut urls = Vec::from(paths.map(|path| at(issuer, &path)));
    urls.dedup();
    fetcher
        .first(&urls, "an authorization server's metadata")
        .await
}

/// In 2025-03-26 the MCP server's origin is the authorization server, with or without metadata.
/// `earlier` is an unclear answer to the search for the resource's metadata.
async fn own_origin(
    fetcher: &Fetcher,
    wanted: Option<&str>,
    earlier: Option<Error>,
) -> Result<ServerMetadata, Error> {
    let origin = fetcher.server.origin().ascii_serialization();
    is_wanted(&origin, wanted)?;
    match server_metadata(fetcher, &fetcher.url(&origin)?).await? {
        Sought::Found(server, _) if server.issuer.trim_end_matches('/') == origin => Ok(server),
        Sought::Found(server, _) => Err(Error::WrongIssuer {
            asked: origin,
            given: server.issuer,
        }),
        Sought::Missing { doubt } => match doubt.or(earlier) {
            Some(doubt) => Err(doubt),
            None => Ok(ServerMetadata {
                authorization_endpoint: Some(format!("{origin}/authorize")),
                token_endpoint: format!("{origin}/token"),
                registration_endpoint: Some(format!("{origin}/register")),
                code_challenge_methods_supported: Some(vec!["S256".to_owned()]),
                issuer: origin,
                is_assumed: true,
                ..ServerMetadata::default()
            }),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_is_exact_a_parent_or_another() {
        const EXACT: Option<bool> = Some(true);
        const PARENT: Option<bool> = Some(false);
        for (server, named, is_of_origin, expected) in [
            ("https://a.test/mcp", "https://a.test/mcp", false, EXACT),
            ("https://a.test/mcp", "HTTPS://A.test:443/mcp", false, EXACT),
            ("https://a.test/mcp?t=1", "https://a.test/mcp", false, EXACT),
            ("https://a.test", "https://a.test/", false, EXACT),
            ("https://a.test/mcp", "https://a.test", true, EXACT),
            ("https://a.test/mcp", "https://a.test/mcp", true, EXACT),
            ("https://a.test/mcp", "https://a.test", false, PARENT),
            ("https://a.test/mcp", "https://a.test/mcp/", false, PARENT),
            ("https://a.test/mcp", "https://a.test/mcp?t", false, PARENT),
            ("https://a.test/mcp", "https://a.test/mcp#x", false, PARENT),
            ("https://a.test/v1/mcp", "https://a.test/v1", true, PARENT),
            ("https://a.test/mcp", "https://a.test/m", false, None),
            ("https://a.test/mcp", "https://b.test/mcp", true, None),
            ("https://a.test/mcp", "/mcp", false, None),
        ] {
            let found = check_resource(&Url::parse(server).unwrap(), named, is_of_origin);
            let found = found.ok().map(|anomaly| anomaly.is_none());
            assert_eq!(found, expected, "{named} for {server}");
        }
    }
}
