//! Who the client is to an authorization server: as given, by a document's address, or registered now.

use oauth2::basic::BasicClient;
use oauth2::{AuthType, ClientId, ClientSecret, EndpointNotSet, EndpointSet, TokenUrl};
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::json;

use super::discovery::{ServerMetadata, lists};
use super::error::Error;
use super::fetcher::{Fetcher, read};
use crate::journal::Fault;
use crate::suite::actions::mcp::OAuth;

const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

pub type TokenClient =
    BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

#[derive(Clone)]
pub struct Registration {
    pub issuer: String,
    /// `given`, `metadata-document` or `dynamic`.
    pub kind: &'static str,
    pub client: TokenClient,
}

/// RFC 7591.
#[derive(Default, Deserialize)]
struct ClientCredentials {
    client_id: String,
    client_secret: Option<String>,
    token_endpoint_auth_method: Option<String>,
}

pub async fn register(
    fetcher: &Fetcher,
    server: &ServerMetadata,
    options: &OAuth,
    redirect: &str,
) -> Result<Registration, Error> {
    if !options.client_secret.is_empty() && options.issuer.is_empty() {
        return Err(Error::Unnamed {
            what: "a client secret",
            named: server.issuer.clone(),
        });
    }
    let takes_document = server.client_id_metadata_document_supported == Some(true);
    let named = |id: &str, secret: &str| ClientCredentials {
        client_id: id.to_owned(),
        client_secret: Some(secret.to_owned()),
        ..ClientCredentials::default()
    };
    let (kind, identity) = if !options.client_id.is_empty() {
        ("given", named(&options.client_id, &options.client_secret))
    } else if takes_document && !options.client_metadata_url.is_empty() {
        ("metadata-document", named(&options.client_metadata_url, ""))
    } else {
        ("dynamic", dynamically(fetcher, server, redirect).await?)
    };
    let method = identity.token_endpoint_auth_method.as_deref();
    let method = method.unwrap_or_else(|| secret_method(server));
    let mut client = BasicClient::new(ClientId::new(identity.client_id))
        .set_token_uri(TokenUrl::from_url(fetcher.url(&server.token_endpoint)?))
        .set_auth_type(match method {
            BASIC => AuthType::BasicAuth,
            _ => AuthType::RequestBody,
        });
    let secret = identity.client_secret.filter(|secret| !secret.is_empty());
    if let Some(secret) = secret.filter(|_| method != "none") {
        client = client.set_client_secret(ClientSecret::new(secret));
    }
    Ok(Registration {
        issuer: server.issuer.clone(),
        kind,
        client,
    })
}

/// A server that lists no method takes the first.
fn secret_method(server: &ServerMetadata) -> &'static str {
    let listed = &server.token_endpoint_auth_methods_supported;
    match lists(listed, POST) && !lists(listed, BASIC) {
        true => POST,
        false => BASIC,
    }
}

async fn dynamically(
    fetcher: &Fetcher,
    server: &ServerMetadata,
    redirect: &str,
) -> Result<ClientCredentials, Error> {
    let endpoint = server.registration_endpoint.as_deref();
    let url = fetcher.url(endpoint.ok_or_else(|| Error::NoRegistration(server.issuer.clone()))?)?;
    let method = match lists(&server.token_endpoint_auth_methods_supported, "none") {
        true => "none",
        false => secret_method(server),
    };
    let body = json!({
        "client_name": "Proofmark",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    let request = fetcher.host.http()?.post(url.clone());
    let request = request.header(CONTENT_TYPE, "application/json");
    let request = request.body(body.to_string()).build();
    let answer = fetcher.send(request.map_err(Fault::invalid)?).await?;
    if !answer.status().is_success() {
        let (status, body) = (answer.status(), String::from_utf8_lossy(answer.body()));
        return Err(Error::Refused {
            what: "to register a client",
            said: format!("HTTP {status} from {url}: {body}"),
        });
    }
    let mut identity: ClientCredentials = read(&url, "a client's registration", answer.body())?;
    identity
        .token_endpoint_auth_method
        .get_or_insert(method.to_owned());
    Ok(identity)
}
