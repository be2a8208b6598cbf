//! What a transport gives back for a request.

use reqwest::StatusCode;
use serde_json::{Value, json};

use super::frame::quote;
use super::inbox::Body;
use super::task::Task;
use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::replies::mcp::Observed;

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub body: Body,
    /// Of the POST, over HTTP.
    pub status: Option<u16>,
}

impl Reply {
    /// `key` is `result` or `error`.
    pub fn new(key: &str, value: Value, status: Option<u16>) -> Self {
        let body = Body::from_iter([(key.to_owned(), value)]);
        Self { body, status }
    }

    pub fn result(&self) -> Option<&Value> {
        self.body.get("result")
    }

    /// Null if there is none.
    pub fn error(&self) -> &Value {
        self.body.get("error").unwrap_or(&Value::Null)
    }

    /// For a message about a request that should have succeeded.
    pub fn describe(&self) -> String {
        let error = self.error();
        match (error["code"].as_i64(), error["message"].as_str()) {
            (Some(code), Some(message)) => format!("error {code}: {}", quote(message)),
            (None, Some(message)) => message.to_owned(),
            _ => quote(&Value::from(self.body.clone()).to_string()),
        }
    }
}

impl From<Reply> for Observed {
    fn from(reply: Reply) -> Self {
        Self {
            reply: Some(reply.body),
            status: reply.status,
            ..Self::default()
        }
    }
}

/// An HTTP error as the reply to the request of its POST, whatever id its body gives.
/// Without a JSON-RPC error in the body, the error has no `code`.
pub fn refusal(status: StatusCode, body: &[u8]) -> Body {
    let parsed = parse(body, Precision::Exact).unwrap_or_default();
    let error = if parsed["error"]["code"].is_i64() {
        parsed["error"].clone()
    } else {
        let body = quote(&String::from_utf8_lossy(body));
        json!({"message": format!("HTTP {status}: {body}")})
    };
    Body::from_iter([("error".to_owned(), error)])
}

#[derive(Default)]
pub struct Sent {
    pub status: Option<u16>,
    /// Reads the request's event stream. Dropping it closes the stream.
    pub stream: Option<Task>,
}
