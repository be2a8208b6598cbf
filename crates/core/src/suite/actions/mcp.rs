//! The `mcp` action, and a service's `mcp:` options.

mod oauth;
mod options;
mod revision;
pub mod schema;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::oauth::{Grant, Half, LoginStage, OAuth};
pub use self::options::{Answers, ClientInfo, Connect, Options, Transport};
pub use self::revision::Revision;
use super::definition::{
    About, DefaultCheck, Definition, Links, Objection, ServiceUse, Source, Wanted,
};
use crate::journal::json::read;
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

    fn check(request: &Value) -> Result<(), Objection> {
        let request: Request = read(request)?;
        request.verb()?;
        for call in request.calls.iter().flatten() {
            call.within(&request).verb()?;
        }
        Ok(())
    }
}

/// Speaks to a service's MCP server. Give one of `tool`, `method`, `resource`, `prompt`, `list`,
/// `calls`, `notify`, `wait`, `listen`, `raw`, `connect`, `login`, `surface`, `generate` and `close`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A service that has `mcp:` options.
    pub service: String,
    /// Which of the service's sessions to use. It opens at its first step.
    #[serde(default = "default_session")]
    pub session: String,
    /// Calls this tool, with `args`.
    pub tool: Option<String>,
    /// Sends this request, with `params`.
    pub method: Option<String>,
    /// Reads the resource at this URI.
    pub resource: Option<String>,
    /// Gets this prompt, with `args`.
    pub prompt: Option<String>,
    /// Fetches every page of a list.
    pub list: Option<Listing>,
    /// Makes each of these requests. The list may come from an earlier result.
    pub calls: Option<Vec<Call>>,
    /// Sends all of `calls` at once, not one after another.
    #[serde(default)]
    pub together: bool,
    /// An error of one of `calls` is not the step's own `error` or `isError`, and so fails nothing.
    #[serde(default)]
    pub allow_errors: bool,
    /// Sends this notification, with `params`.
    pub notify: Option<String>,
    /// Waits for a notification with this method, from the previous step or later.
    pub wait: Option<String>,
    /// Subscribes to these notifications, as in `{toolsListChanged: true}` (2026-07-28).
    pub listen: Option<Value>,
    /// Sends this text, or this value as JSON, exactly as it is: for malformed frames.
    pub raw: Option<Value>,
    /// Opens the session now, and gives what was negotiated.
    pub connect: Option<Connect>,
    /// Lets other steps log in: `start` gives the `url`, and `wait` or `{callback: URL}` ends it.
    pub login: Option<LoginStage>,
    /// Lists all that the server offers.
    #[serde(default)]
    pub surface: bool,
    /// With `surface`: a file from `proofmark surface`, relative to the suite, which it must not break.
    pub baseline: Option<String>,
    /// Makes arguments for a tool from its schema, and calls nothing.
    pub generate: Option<Generate>,
    /// Ends the session.
    #[serde(default)]
    pub close: bool,
    /// The arguments of a `tool` or a `prompt`.
    pub args: Option<Value>,
    /// The parameters of a `method` or a `notify`.
    pub params: Option<Value>,
    /// Asks the server for progress notifications.
    #[serde(default)]
    pub progress: bool,
    /// Cancels the request after a duration such as `200ms`, or at its first `progress`.
    #[schemars(with = "Option<String>")]
    pub cancel: Option<Cancel>,
    /// With `raw`, false sends the frame without waiting for a reply.
    #[serde(default = "yes")]
    pub reply: bool,
    /// Answers to the server's own requests during this step, over the service's.
    #[serde(default)]
    pub answers: Answers,
    /// HTTP headers for this request, in place of our own. An empty one is left out.
    #[serde(default)]
    pub headers: Env,
    /// The request's id, in place of our own next one.
    pub request_id: Option<Value>,
    /// Whether the `tool` may run as a task, whose result is then awaited. By default, if the tool
    /// requires it (2025-11-25), or the server has that extension (2026-07-28).
    pub task: Option<bool>,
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

/// One of a step's `calls`. Its keys are those of a step.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Call {
    pub tool: Option<String>,
    pub method: Option<String>,
    pub resource: Option<String>,
    pub prompt: Option<String>,
    pub list: Option<Listing>,
    pub listen: Option<Value>,
    pub args: Option<Value>,
    pub params: Option<Value>,
    #[serde(default)]
    pub headers: Env,
    pub request_id: Option<Value>,
}

impl Call {
    /// The step that would make this request alone.
    pub fn within(&self, step: &Request) -> Request {
        let own = self.clone();
        Request {
            service: step.service.clone(),
            session: step.session.clone(),
            reply: true,
            tool: own.tool,
            method: own.method,
            resource: own.resource,
            prompt: own.prompt,
            list: own.list,
            listen: own.listen,
            args: own.args,
            params: own.params,
            headers: own.headers,
            request_id: own.request_id,
            ..Request::default()
        }
    }
}

fn default_session() -> String {
    "default".to_owned()
}

fn yes() -> bool {
    true
}

/// The one thing that a step asks for.
#[derive(Debug)]
pub enum Verb<'a> {
    Call(&'a str, Option<Value>),
    List(Listing),
    Calls(&'a [Call]),
    Notify(&'a str),
    Wait(&'a str),
    Listen(&'a Value),
    Raw(&'a Value),
    Connect(&'a Connect),
    Login(&'a LoginStage),
    Surface,
    Generate(&'a Generate),
    Close,
}

const VERBS: &str = "tool, method, resource, prompt, list, calls, notify, wait, listen, raw, connect, login, surface, generate, close";
const CALLS: &[&str] = &["tool", "method", "resource", "prompt"];

#[derive(Debug, Clone, thiserror::Error)]
pub enum BadRequest {
    #[error("an `mcp` step needs one of: {VERBS}")]
    NoVerb,
    #[error("an `mcp` step does one thing, not `{0}` and `{1}`")]
    TwoVerbs(&'static str, &'static str),
    #[error("`{key}` goes with {}, not with `{verb}`", fits.join(" or "))]
    Misplaced {
        key: &'static str,
        fits: &'static [&'static str],
        verb: &'static str,
    },
    #[error("{0:?} is neither `progress` nor a duration such as 200ms")]
    Cancel(String),
}

impl Request {
    /// What the step asks for, or why its keys do not go together.
    pub fn verb(&self) -> Result<Verb<'_>, BadRequest> {
        let mut given = self.verbs();
        let (key, verb) = given.next().ok_or(BadRequest::NoVerb)?;
        if let Some((other, _)) = given.next() {
            return Err(BadRequest::TwoVerbs(key, other));
        }
        let modifiers: [(&str, bool, &'static [&str]); 12] = [
            ("args", self.args.is_some(), &["tool", "prompt"]),
            ("params", self.params.is_some(), &["method", "notify"]),
            ("progress", self.progress, CALLS),
            ("cancel", self.cancel.is_some(), CALLS),
            ("answers", !self.answers.is_empty(), CALLS),
            ("reply", !self.reply, &["raw"]),
            ("allowErrors", self.allow_errors, &["calls"]),
            ("together", self.together, &["calls"]),
            (
                "headers",
                !self.headers.is_empty(),
                &["tool", "method", "resource", "prompt", "raw"],
            ),
            ("requestId", self.request_id.is_some(), CALLS),
            ("baseline", self.baseline.is_some(), &["surface"]),
            ("task", self.task.is_some(), &["tool"]),
        ];
        match modifiers
            .iter()
            .find(|(_, set, keys)| *set && !keys.contains(&key))
        {
            Some(&(name, _, fits)) => Err(BadRequest::Misplaced {
                key: name,
                fits,
                verb: key,
            }),
            None => Ok(verb),
        }
    }

    fn verbs(&self) -> impl Iterator<Item = (&'static str, Verb<'_>)> {
        let named = |method, name: &String| {
            let arguments = self.args.clone().unwrap_or_else(|| json!({}));
            let params = [("name", name.as_str().into()), ("arguments", arguments)];
            Verb::Call(method, Some(Value::from_iter(params)))
        };
        let read = |uri| Verb::Call("resources/read", Some(json!({"uri": uri})));
        let all = [
            (
                "tool",
                self.tool.as_ref().map(|tool| named("tools/call", tool)),
            ),
            (
                "method",
                self.method
                    .as_ref()
                    .map(|m| Verb::Call(m, self.params.clone())),
            ),
            ("resource", self.resource.as_ref().map(read)),
            (
                "prompt",
                self.prompt
                    .as_ref()
                    .map(|prompt| named("prompts/get", prompt)),
            ),
            ("list", self.list.map(Verb::List)),
            ("calls", self.calls.as_deref().map(Verb::Calls)),
            ("login", self.login.as_ref().map(Verb::Login)),
            ("notify", self.notify.as_deref().map(Verb::Notify)),
            ("wait", self.wait.as_deref().map(Verb::Wait)),
            ("listen", self.listen.as_ref().map(Verb::Listen)),
            ("raw", self.raw.as_ref().map(Verb::Raw)),
            ("connect", self.connect.as_ref().map(Verb::Connect)),
            ("surface", self.surface.then_some(Verb::Surface)),
            ("generate", self.generate.as_ref().map(Verb::Generate)),
            ("close", self.close.then_some(Verb::Close)),
        ];
        all.into_iter().filter_map(|(key, verb)| Some((key, verb?)))
    }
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
