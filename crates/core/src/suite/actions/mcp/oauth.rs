//! A service's `oauth:` options, and the `login` step.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::suite::values::Text;

/// `true`, `false`, or what the authorization server needs to be told.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged, inline)]
pub enum OAuthSwitch {
    Flag(bool),
    Full(OAuth),
}

impl<'de> Deserialize<'de> for OAuthSwitch {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::Bool(flag) => Ok(Self::Flag(flag)),
            other => crate::journal::json::read(&other)
                .map(Self::Full)
                .map_err(serde::de::Error::custom),
        }
    }
}

/// How to get a token. An empty text is as good as none, so that a var can stand for either.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct OAuth {
    /// Of a client that is registered already.
    pub client_id: Text,
    pub client_secret: Text,
    /// The https address of a client metadata document, for servers that take one as a client id.
    pub client_metadata_url: String,
    /// The only authorization server to use. Without it, a `clientSecret` is sent nowhere.
    pub issuer: String,
    /// Scopes to ask for, with blanks between, in place of those that the server names.
    pub scope: String,
    pub grant: Grant,
    /// As it was registered. By default, a free port on 127.0.0.1.
    pub redirect_uri: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// A user logs in.
    #[default]
    AuthorizationCode,
    /// The client's own id and secret are enough.
    ClientCredentials,
}

impl Grant {
    pub fn name(self) -> &'static str {
        match self {
            Self::AuthorizationCode => "authorization_code",
            Self::ClientCredentials => "client_credentials",
        }
    }
}

impl OAuth {
    pub(super) fn problem(&self) -> Option<&'static str> {
        let (has_id, has_secret) = (!self.client_id.is_empty(), !self.client_secret.is_empty());
        match self.grant {
            Grant::ClientCredentials if !(has_id && has_secret) => {
                Some("`grant: client_credentials` needs a `clientId` and a `clientSecret`")
            }
            _ => (has_secret && !has_id).then_some("`clientSecret` needs a `clientId`"),
        }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "`login` is `start`, `wait` or `{callback: URL}`")]
pub enum LoginStage {
    Word(LoginWord),
    Callback {
        /// The address to which the authorization server sent the browser back.
        callback: String,
    },
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoginWord {
    /// Gives the `url` at which to log in.
    Start,
    /// Waits until a browser has come back from there.
    Wait,
}
