//! A service's `mcp:` options, and the part of them that a `connect` step may replace.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Revision;
use super::oauth::{OAuth, OAuthSwitch};
use crate::suite::values::{Argv, Env, Text};

/// By method: the result to give, or `{error: {code, message}}`.
pub type Answers = BTreeMap<String, Map<String, Value>>;

/// How to speak MCP to a service.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// By default `stdio`; with a `url`, `http`, and `sse` if the server refuses that.
    #[serde(default, deserialize_with = "or_auto")]
    #[schemars(schema_with = "transports")]
    pub transport: Option<Transport>,
    /// The server's endpoint, for `http` and `sse`.
    #[serde(default)]
    pub url: String,
    /// The revision that the server must agree to. By default, the newest that both sides know.
    #[serde(default, deserialize_with = "or_auto")]
    #[schemars(schema_with = "revisions")]
    pub revision: Option<Revision>,
    /// Sent with every HTTP request.
    #[serde(default)]
    pub headers: Env,
    /// A token for `Authorization: Bearer`. An empty one sends no header.
    #[serde(default)]
    pub bearer: String,
    /// Gets a token by OAuth when the server asks for one.
    pub oauth: Option<OAuthSwitch>,
    /// Who the client says it is.
    pub client_info: Option<ClientInfo>,
    /// Answers to `roots/list`, `sampling/createMessage` and `elicitation/create`, by method. Each
    /// also declares its capability.
    #[serde(default)]
    pub answers: Answers,
    /// More client capabilities, or fuller forms of those that `answers` declares.
    #[serde(default)]
    pub capabilities: Map<String, Value>,
    /// The command of an independent client that the steps go through, such as
    /// fixtures/sdk-client/bridge.mjs. Empty for Proofmark's own client.
    #[serde(default)]
    pub bridge: Argv,
}

impl Options {
    /// None for a server that speaks on its process's stdin and stdout.
    pub fn url(&self) -> Option<&str> {
        Some(self.url.as_str()).filter(|url| !url.is_empty())
    }

    pub fn oauth(&self) -> Option<OAuth> {
        match self.oauth.clone()? {
            OAuthSwitch::Flag(is_on) => is_on.then(OAuth::default),
            OAuthSwitch::Full(oauth) => Some(oauth),
        }
    }

    /// What every HTTP request carries, with the bearer token.
    pub fn headers(&self) -> Env {
        self.headers_with(&Connect::default())
    }

    pub fn headers_with(&self, own: &Connect) -> Env {
        let mut headers = own.headers.as_ref().unwrap_or(&self.headers).clone();
        let token = own.bearer.as_ref().unwrap_or(&self.bearer);
        if !token.is_empty() {
            headers.insert("Authorization".to_owned(), Text(format!("Bearer {token}")));
        }
        headers
    }

    /// What is wrong with this combination of keys.
    pub fn problem(&self) -> Option<&'static str> {
        let oauth = self.oauth();
        let has_token = || {
            self.headers()
                .keys()
                .any(|name| name.eq_ignore_ascii_case("authorization"))
        };
        match (self.transport, self.url()) {
            (Some(Transport::Stdio), Some(_)) => Some("`transport: stdio` takes no `url`"),
            (Some(Transport::Http | Transport::Sse), None) => Some("this transport needs a `url`"),
            _ if oauth.is_none() => None,
            (_, None) => Some("`oauth` needs a `url`"),
            _ if has_token() => Some("give `oauth` or a token, not both"),
            _ if !self.bridge.0.is_empty() => Some("`oauth` cannot go through a `bridge`"),
            _ => oauth?.problem(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// One message a line, on the service's stdin and stdout.
    Stdio,
    /// Streamable HTTP.
    Http,
    /// The older HTTP+SSE.
    Sse,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stdio => "stdio",
            Self::Http => "http",
            Self::Sse => "sse",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientInfo {
    pub name: String,
    pub version: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// Opens a session, ending any of the same name. Keys replace the service's own.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Connect {
    /// The revision that the server must agree to.
    pub revision: Option<Revision>,
    /// The revision to ask for, where the server may choose another.
    pub offer: Option<Revision>,
    /// A revision that does not exist, to offer instead. The server must not agree to it.
    pub invent: Option<String>,
    pub headers: Option<Env>,
    /// An empty token sends no header. With either, the session does not use `oauth`.
    pub bearer: Option<String>,
    pub client_info: Option<ClientInfo>,
    pub answers: Option<Answers>,
}

fn transports(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": ["auto", Transport::Stdio, Transport::Http, Transport::Sse]})
}

fn revisions(_: &mut SchemaGenerator) -> Schema {
    let names = [["auto"].as_slice(), &Revision::ALL.map(Revision::name)].concat();
    json_schema!({"type": "string", "enum": names})
}

/// `auto` is a name for the default, so that a var can select it.
fn or_auto<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de>,
{
    match Option::<String>::deserialize(deserializer)? {
        Some(name) if name != "auto" => {
            T::deserialize(serde::de::value::StringDeserializer::new(name)).map(Some)
        }
        _ => Ok(None),
    }
}
