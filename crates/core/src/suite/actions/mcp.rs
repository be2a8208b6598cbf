//! The `mcp` action, and a service's `mcp:` options.

mod keys;
mod oauth;
mod options;
mod revision;
pub mod schema;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::keys::{BadRequest, StepKeys};
pub use self::oauth::{Grant, LoginStage, LoginWord, OAuth};
pub use self::options::{Answers, ClientInfo, Connect, Options, Transport};
pub use self::revision::Revision;
use super::definition::{About, DefaultCheck, Definition, Links, ServiceUse, Source, Wanted};
use crate::journal::replies::mcp::Observed;
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::values::{Env, Period, Text};

pub struct McpAction;

impl Definition for McpAction {
    type Request = Request;
    type Reply = Observed;
    const ABOUT: About = About {
        name: "mcp",
        help: "Calls a tool of a service's MCP server, or sends it any other message.",
        fields: &[
            "isError",
            "data",
            "text",
            "content",
            "error",
            "status",
            "revision",
            "cancelled",
            "notifications",
            "requests",
        ],
        defaults: &[
            DefaultCheck::new(rules::DEFAULT_ERROR, "error", Wanted::Null),
            DefaultCheck::new(rules::DEFAULT_IS_ERROR, "isError", Wanted::False),
        ],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::service(ServiceUse::Needs),
    };

    fn more_fields(request: &Template) -> Vec<String> {
        Vec::from_iter(request.field("baseline").map(|_| "changes".to_owned()))
    }
}

/// Speaks to a service's MCP server. Give one of `tool`, `method`, `resource`, `prompt`, `list`,
/// `calls`, `notify`, `wait`, `listen`, `raw`, `connect`, `login`, `surface`, `generate` and `close`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "StepKeys")]
#[schemars(with = "StepKeys", !try_from)]
pub struct Request {
    pub service: String,
    pub session: String,
    pub verb: Verb,
}

/// The one thing that a step asks for, with the keys that go with it.
#[derive(Debug, Clone)]
pub enum Verb {
    Call(Call),
    List(Listing),
    Calls {
        each: Vec<Verb>,
        together: bool,
        allow_errors: bool,
    },
    Notify(String, Option<Value>),
    Wait(String),
    Listen(Value),
    Raw {
        frame: Value,
        awaits_reply: bool,
        headers: Env,
    },
    Connect(Connect),
    Login(LoginStage),
    Surface {
        baseline: Option<String>,
    },
    Generate(Generate),
    Close,
}

/// The request of a `tool`, `method`, `resource` or `prompt` step.
#[derive(Debug, Clone, Default)]
pub struct Call {
    pub method: String,
    pub params: Option<Value>,
    /// It is a `tool` step, which follows a task to its end. `method: tools/call` does not.
    pub is_tool: bool,
    pub task: Option<bool>,
    pub progress: bool,
    pub cancel: Option<Cancel>,
    pub answers: Answers,
    pub headers: Env,
    pub id: Option<Value>,
}

impl Call {
    pub fn params(&self) -> &Value {
        self.params.as_ref().unwrap_or(&Value::Null)
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    pub tool: String,
    /// At most so many.
    pub cases: std::num::NonZeroU16,
    #[serde(default)]
    pub seed: Text,
    /// Arguments that every case has as they are.
    #[serde(default)]
    pub with: serde_json::Map<String, Value>,
}

/// A list that comes in pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Listing {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl Listing {
    pub const ALL: [Self; 4] = [
        Self::Tools,
        Self::Resources,
        Self::ResourceTemplates,
        Self::Prompts,
    ];

    /// What a server that has this list declares.
    pub fn capability(self) -> &'static str {
        match self {
            Self::ResourceTemplates => "resources",
            other => other.field(),
        }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Resources => "resources/list",
            Self::ResourceTemplates => "resources/templates/list",
            Self::Prompts => "prompts/list",
        }
    }

    /// The field of each page that holds the items.
    pub fn field(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::ResourceTemplates => "resourceTemplates",
            Self::Prompts => "prompts",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Cancel {
    After(Duration),
    AtProgress,
}

impl TryFrom<String> for Cancel {
    type Error = BadRequest;

    fn try_from(text: String) -> Result<Self, BadRequest> {
        match Period::parse(&text) {
            Ok(Period(delay)) => Ok(Self::After(delay)),
            Err(_) if text == "progress" => Ok(Self::AtProgress),
            Err(_) => Err(BadRequest::Cancel(text)),
        }
    }
}
