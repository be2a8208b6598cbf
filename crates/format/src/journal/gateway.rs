//! What the model gateway saw: one entry a request.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One request to the gateway and what was done about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub method: String,
    /// Without the query, which can hold a key.
    pub path: String,
    pub status: u16,
    /// `chat`, `responses`, `messages` or `gemini`, for a request to a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default)]
    pub stream: bool,
    /// The names of the tools that the client offered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offered: Vec<String>,
    /// The result of a scripted call, in the first request that brought it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned: Option<Returned>,
    pub decision: Decision,
    /// The request's body. It goes to the gateway's log, not into the journal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
}

/// A tool result, in the words in which the client gave it to the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Returned {
    pub index: usize,
    pub text: String,
}

/// How the gateway answered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Decision {
    /// Asked for the scripted call `index`, under the client's `name` for the tool.
    Call {
        index: usize,
        name: String,
        args: Value,
    },
    /// Asked the client to look for a tool that it keeps hidden.
    Search { index: usize, query: String },
    /// Every scripted call has its result: ended the conversation.
    Done,
    /// The tool of call `index` was not among those offered: ended the conversation.
    NotOffered { index: usize },
    /// An earlier result lacks a value that call `index` takes: ended the conversation.
    Stuck { index: usize, problem: String },
    /// A title, a summary, a token count or a model list. The script did not advance.
    Side,
    /// The real provider refuses this request too.
    Refused {
        rule: String,
        problem: String,
        /// The offered tool that caused it, if one did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
    },
    /// The gateway has no such endpoint.
    Unknown,
}

impl Turn {
    /// The entry without the body, the result and the arguments, any of which can hold a secret.
    pub fn without_contents(&self) -> Self {
        let mut turn = Self {
            body: None,
            returned: None,
            ..self.clone()
        };
        if let Decision::Call { args, .. } = &mut turn.decision {
            *args = Value::Null;
        }
        turn
    }
}
