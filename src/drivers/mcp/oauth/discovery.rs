//! From a server's refusal to its authorization server.

use reqwest::Url;
use reqwest::header::{HeaderMap, WWW_AUTHENTICATE};
use serde::Deserialize;

use super::error::Error;
use super::fetcher::Fetcher;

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
    let found: Option<ResourceMetadata> = fetcher.first(&urls, WHAT).await?;
    Ok(match (found, &challenge.metadata) {
        (Some(metadata), _) => Discovered {
            server: authorization_server(fetcher, &metadata, wanted).await?,
            resource: metadata.resource,
            scopes: metadata.scopes_supported.unwrap_or_default(),
            source,
        },
        (None, Some(url)) => {
            return Err(Error::Unreadable {
                url: url.clone(),
                what: WHAT,
                cause: "there is no JSON document there".to_owned(),
            });
        }
        (None, None) => Discovered {
            resource: at(server, server.path()).to_string(),
            scopes: Vec::new(),
            source: NO_METADATA,
            server: own_origin(fetcher, wanted).await?,
        },
    })
}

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
    let is_ours = Url::parse(&metadata.resource).is_ok_and(|resource| {
        let below = |url| format!("{}/", path_of(url));
        resource.origin() == fetcher.server.origin()
            && below(&fetcher.server).starts_with(&below(&resource))
    });
    if !is_ours {
        return Err(Error::OtherResource(metadata.resource.clone()));
    }
    let named = || metadata.authorization_servers.iter().flatten();
    let chosen = named().find(|issuer| Some(issuer.as_str()) == wanted);
    let issuer = chosen.or(named().next()).ok_or(Error::NoIssuer)?;
    is_wanted(issuer, wanted)?;
    let found = server_metadata(fetcher, &fetcher.url(issuer)?).await?;
    match found.ok_or_else(|| Error::NoMetadata(issuer.clone()))? {
        server if server.issuer == *issuer => Ok(server),
        server => Err(Error::WrongIssuer {
            asked: issuer.clone(),
            given: server.issuer,
        }),
    }
}

async fn server_metadata(fetcher: &Fetcher, issuer: &Url) -> Result<Option<ServerMetadata>, Error> {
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
async fn own_origin(fetcher: &Fetcher, wanted: Option<&str>) -> Result<ServerMetadata, Error> {
    let origin = fetcher.server.origin().ascii_serialization();
    is_wanted(&origin, wanted)?;
    match server_metadata(fetcher, &fetcher.url(&origin)?).await? {
        Some(server) if server.issuer.trim_end_matches('/') == origin => Ok(server),
        Some(server) => Err(Error::WrongIssuer {
            asked: origin,
            given: server.issuer,
        }),
        None => Ok(ServerMetadata {
            authorization_endpoint: Some(format!("{origin}/authorize")),
            token_endpoint: format!("{origin}/token"),
            registration_endpoint: Some(format!("{origin}/register")),
            code_challenge_methods_supported: Some(vec!["S256".to_owned()]),
            issuer: origin,
            ..ServerMetadata::default()
        }),
    }
}
