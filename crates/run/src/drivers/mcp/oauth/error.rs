//! Why there is no token.

use reqwest::StatusCode;

use crate::journal::Fault;
use crate::suite::actions::mcp::Revision;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a URL")]
    NoUrl(String),
    #[error("{0} is not https; plain http is used only if the MCP server is on this machine too")]
    Insecure(String),
    #[error("{url} is not {what}: {cause}")]
    Unreadable {
        url: String,
        what: &'static str,
        cause: String,
    },
    #[error("{url} gave HTTP {status}, and so neither metadata nor a sign that there is none")]
    Unclear { url: String, status: StatusCode },
    #[error(
        "the server has no OAuth metadata, which {0} requires; only 2025-03-26 has default endpoints"
    )]
    NoDefaults(Revision),
    #[error(
        "the server names the authorization server {named}, and {what} goes only to one that you \
         name. If that is yours, add `issuer: {named}` to `oauth`, or for mcp-contract to `oauth_client`"
    )]
    Unnamed { what: &'static str, named: String },
    #[error("the server's metadata is that of another resource, {0}")]
    OtherResource(String),
    #[error("the server's metadata names no authorization server")]
    NoIssuer,
    #[error("the server names the authorization server {named}, and the client is that of {own}")]
    OtherIssuer { named: String, own: String },
    #[error("{0} has no metadata at any of the well-known addresses")]
    NoMetadata(String),
    #[error("the metadata of {asked} is that of {given}; the two must be spelt alike")]
    WrongIssuer { asked: String, given: String },
    #[error("{0} does not list S256 in `code_challenge_methods_supported`")]
    NoPkce(String),
    #[error("{0} lets no client register; give `oauth` a `clientId`")]
    NoRegistration(String),
    #[error("the authorization server refused {what}: {said}")]
    Refused { what: &'static str, said: String },
    #[error("the authorization server's answer cannot be trusted: {0}")]
    Untrusted(String),
    #[error(
        "{0} wants someone to log in. Run this at a terminal, add `login` steps, \
         or use `grant: client_credentials`"
    )]
    NeedsPerson(String),
    #[error("the server refuses no request without a token, and has no OAuth metadata")]
    NotProtected,
    #[error("no login is under way; `login: start` comes first")]
    NotStarted,
    #[error("`login: wait` needs a `redirectUri` on this machine; give the `callback` instead")]
    NotListening,
    #[error(transparent)]
    Host(#[from] Fault),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let message = format!("OAuth: {error}");
        match error {
            Error::Host(fault) => Self { message, ..fault },
            Error::NeedsPerson(_) | Error::NoRegistration(_) | Error::Unnamed { .. } => {
                Self::could_not_run(message)
            }
            Error::NotStarted | Error::NotListening => Self::invalid(message),
            _ => Self::broke(message),
        }
    }
}
