//! An `mcp` step as a suite writes it: one flat map, whose keys must go together.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answers, Call, Cancel, Connect, Generate, Listing, LoginStage, Request, Verb};
use crate::suite::values::Env;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub(super) struct StepKeys {
    /// A service that has `mcp:` options.
    service: String,
    /// Which of the service's sessions to use. It opens at its first step.
    #[serde(default = "default_session")]
    session: String,
    /// Calls this tool, with `args`.
    tool: Option<String>,
    /// Sends this request, with `params`.
    method: Option<String>,
    /// Reads the resource at this URI.
    resource: Option<String>,
    /// Gets this prompt, with `args`.
    prompt: Option<String>,
    /// Fetches every page of a list.
    list: Option<Listing>,
    /// Makes each of these requests. The list may come from an earlier result.
    calls: Option<Vec<CallKeys>>,
    /// Sends all of `calls` at once, not one after another.
    #[serde(default)]
    together: bool,
    /// An error of one of `calls` is not the step's own `error` or `isError`, and so fails nothing.
    #[serde(default)]
    allow_errors: bool,
    /// Sends this notification, with `params`.
    notify: Option<String>,
    /// Waits for a notification with this method, from the previous step or later.
    wait: Option<String>,
    /// Subscribes to these notifications, as in `{toolsListChanged: true}` (2026-07-28).
    listen: Option<Value>,
    /// Sends this text, or this value as JSON, exactly as it is: for malformed frames.
    raw: Option<Value>,
    /// Opens the session now, and gives what was negotiated.
    connect: Option<Connect>,
    /// Lets other steps log in: `start` gives the `url`, and `wait` or `{callback: URL}` ends it.
    login: Option<LoginStage>,
    /// Lists all that the server offers.
    #[serde(default)]
    surface: bool,
    /// With `surface`: a file from `proofmark surface`, relative to the suite, which it must not break.
    baseline: Option<String>,
    /// Makes arguments for a tool from its schema, and calls nothing.
    generate: Option<Generate>,
    /// Ends the session.
    #[serde(default)]
    close: bool,
    /// The arguments of a `tool` or a `prompt`.
    args: Option<Value>,
    /// The parameters of a `method` or a `notify`.
    params: Option<Value>,
    /// Asks the server for progress notifications.
    #[serde(default)]
    progress: bool,
    /// Cancels the request after a duration such as `200ms`, or at its first `progress`.
    #[schemars(with = "Option<String>")]
    cancel: Option<Cancel>,
    /// With `raw`, false sends the frame without waiting for a reply.
    #[serde(default = "yes")]
    reply: bool,
    /// Answers to the server's own requests during this step, over the service's.
    #[serde(default)]
    answers: Answers,
    /// HTTP headers for this request, in place of our own. An empty one is left out.
    #[serde(default)]
    headers: Env,
    /// The request's id, in place of our own next one.
    request_id: Option<Value>,
    /// Whether the `tool` may run as a task, whose result is then awaited. By default, if the tool
    /// requires it (2025-11-25), or the server has that extension (2026-07-28).
    task: Option<bool>,
}

/// One of a step's `calls`. Its keys are those of a step.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename = "Call",
    rename_all = "camelCase",
    expecting = "a map"
)]
struct CallKeys {
    tool: Option<String>,
    method: Option<String>,
    resource: Option<String>,
    prompt: Option<String>,
    list: Option<Listing>,
    listen: Option<Value>,
    args: Option<Value>,
    params: Option<Value>,
    #[serde(default)]
    headers: Env,
    request_id: Option<Value>,
}

fn default_session() -> String {
    "default".to_owned()
}

fn yes() -> bool {
    true
}

const VERBS: &str = "tool, method, resource, prompt, list, calls, notify, wait, listen, raw, connect, login, surface, generate, close";
const CALLS: &[&str] = &["tool", "method", "resource", "prompt"];

#[derive(Debug, Clone, thiserror::Error)]
pub enum BadRequest {
    #[error("an `mcp` step needs one of: {VERBS}")]
    NoVerb,
    #[error("an `mcp` step does one thing, not `{0}` and `{1}`")]
    TwoVerbs(&'static str, &'static str),
    /// The key, the verbs that take it, and the step's verb.
    #[error("`{0}` goes with {fits}, not with `{2}`", fits = .1.join(" or "))]
    Misplaced(&'static str, &'static [&'static str], &'static str),
    #[error("{0:?} is neither `progress` nor a duration such as 200ms")]
    Cancel(String),
}

impl TryFrom<StepKeys> for Request {
    type Error = BadRequest;

    fn try_from(mut keys: StepKeys) -> Result<Self, BadRequest> {
        Ok(Self {
            service: std::mem::take(&mut keys.service),
            session: std::mem::take(&mut keys.session),
            verb: keys.verb()?,
        })
    }
}

impl CallKeys {
    fn verb(self) -> Result<Verb, BadRequest> {
        let step = StepKeys {
            reply: true,
            tool: self.tool,
            method: self.method,
            resource: self.resource,
            prompt: self.prompt,
            list: self.list,
            listen: self.listen,
            args: self.args,
            params: self.params,
            headers: self.headers,
            request_id: self.request_id,
            ..StepKeys::default()
        };
        step.verb()
    }
}

impl StepKeys {
    #[rustfmt::skip]
    fn verb(mut self) -> Result<Verb, BadRequest> {
        let options: [(_, _, &'static [&'static str]); _] = [
            ("args", self.args.is_some(), &["tool", "prompt"]),
            ("params", self.params.is_some(), &["method", "notify"]),
            ("progress", self.progress, CALLS),
            ("cancel", self.cancel.is_some(), CALLS),
            ("answers", !self.answers.is_empty(), CALLS),
            ("reply", !self.reply, &["raw"]),
            ("allowErrors", self.allow_errors, &["calls"]),
            ("together", self.together, &["calls"]),
            ("headers", !self.headers.is_empty(), &["tool", "method", "resource", "prompt", "raw"]),
            ("requestId", self.request_id.is_some(), CALLS),
            ("baseline", self.baseline.is_some(), &["surface"]),
            ("task", self.task.is_some(), &["tool"]),
        ];
        let is_tool = self.tool.is_some();
        let mut named = |name: String| {
            let arguments = self.args.take().unwrap_or_else(|| json!({}));
            Some(Value::from_iter([("name", name.into()), ("arguments", arguments)]))
        };
        let call = |method: &str, params| Verb::Call(Call {
            method: method.to_owned(),
            params,
            is_tool,
            task: self.task,
            progress: self.progress,
            cancel: self.cancel,
            answers: self.answers.clone(),
            headers: self.headers.clone(),
            id: self.request_id.clone(),
        });
        let each = self.calls.map(|calls| calls.into_iter().map(CallKeys::verb).collect());
        let (together, allow_errors, awaits_reply) = (self.together, self.allow_errors, self.reply);
        let verbs = [
            ("tool", self.tool.map(|name| call("tools/call", named(name)))),
            ("method", self.method.map(|method| call(&method, self.params.take()))),
            ("resource", self.resource.map(|uri| call("resources/read", Some(json!({"uri": uri}))))),
            ("prompt", self.prompt.map(|name| call("prompts/get", named(name)))),
            ("list", self.list.map(Verb::List)),
            ("calls", each.transpose()?.map(|each| Verb::Calls { each, together, allow_errors })),
            ("login", self.login.map(Verb::Login)),
            ("notify", self.notify.map(|method| Verb::Notify(method, self.params))),
            ("wait", self.wait.map(Verb::Wait)),
            ("listen", self.listen.map(Verb::Listen)),
            ("raw", self.raw.map(|frame| Verb::Raw { frame, awaits_reply, headers: self.headers })),
            ("connect", self.connect.map(Verb::Connect)),
            ("surface", self.surface.then_some(Verb::Surface { baseline: self.baseline })),
            ("generate", self.generate.map(Verb::Generate)),
            ("close", self.close.then_some(Verb::Close)),
        ];
        let mut given = verbs.into_iter().filter_map(|(key, verb)| Some((key, verb?)));
        let (key, verb) = given.next().ok_or(BadRequest::NoVerb)?;
        if let Some((other, _)) = given.next() {
            return Err(BadRequest::TwoVerbs(key, other));
        }
        match options.iter().find(|(_, is_set, fits)| *is_set && !fits.contains(&key)) {
            Some(&(option, _, fits)) => Err(BadRequest::Misplaced(option, fits, key)),
            None => Ok(verb),
        }
    }
}
