//! An `mcp` step's result fields, from what the driver saw.

use serde::Serialize;
use serde_json::{Value, json};

use super::results::{structured, texts};
use crate::journal::replies::mcp::{LoggedIn, Observed, Opened};
use crate::judge::surface::Surface;
use crate::suite::actions::mcp::Revision;

/// The result of a step, or of one of its `calls`.
pub struct McpResult {
    pub is_error: Value,
    pub error: Value,
    /// Left out if there is none, so that no check on it can hold by default.
    pub data: Option<Value>,
    text: String,
    content: Value,
    /// The rest is passed on as it was seen.
    seen: Observed,
}

pub fn result(
    seen: Observed,
    any_tool_result: bool,
    json_of: &impl Fn(&str) -> Option<Value>,
) -> Value {
    McpResult::of(seen, any_tool_result, json_of).into()
}

impl McpResult {
    /// With `any_tool_result`, `isError` and `content` are read from any result that has them, such
    /// as the reply to a `raw` frame. `data` is then still the whole result.
    pub fn of(
        mut seen: Observed,
        any_tool_result: bool,
        json_of: &impl Fn(&str) -> Option<Value>,
    ) -> Self {
        let log = seen.log.take().unwrap_or_default();
        seen.add_messages(log.events);
        let mut reply = seen.reply.take().unwrap_or_default();
        let (mut error, mut result) = (reply.remove("error"), reply.remove("result"));
        if let Some(surface) = Surface::of(&seen) {
            (error, result) = (seen.refusal().cloned(), Some(json!(surface)));
            (seen.opened, seen.calls) = (None, None);
        }
        let is_a_tools = seen.opened.is_none() && (seen.tool.is_some() || any_tool_result);
        let of_tool = result.as_ref().filter(|_| is_a_tools);
        let field = |key| of_tool?.get(key).filter(|value| !value.is_null()).cloned();
        let text = Vec::from_iter(of_tool.into_iter().flat_map(texts)).join("\n");
        let (mut is_error, content) = (field("isError"), field("content"));
        let data = match (seen.calls.take(), &seen.opened, &result) {
            // `calls` fails by default if any one of them would.
            (Some(calls), ..) => {
                let one = |seen| Self::of(seen, any_tool_result, json_of);
                let each = Vec::from_iter(calls.into_iter().map(one));
                error = each
                    .iter()
                    .map(|one| &one.error)
                    .find(|it| !it.is_null())
                    .cloned();
                is_error = Some(each.iter().any(|one| one.is_error != false).into());
                Some(each.into())
            }
            (_, Some(opened), _) => Some(json!(Facts::of(opened))),
            (.., Some(result)) if seen.tool.is_some() && !(any_tool_result && is_task(result)) => {
                let structured = structured(result, revision(seen.revision.as_deref()));
                structured.cloned().or_else(|| json_of(&text))
            }
            _ => result,
        };
        Self {
            is_error: is_error.unwrap_or(false.into()),
            error: error.unwrap_or_default(),
            content: content.unwrap_or_else(|| json!([])),
            data,
            text,
            seen,
        }
    }
}

/// By hand, since serde would copy a large result. The order of the keys is stored.
impl From<McpResult> for Value {
    fn from(result: McpResult) -> Self {
        let fields = [
            ("isError", result.is_error),
            ("error", result.error),
            ("text", result.text.into()),
            ("content", result.content),
            ("status", result.seen.status.into()),
            ("revision", result.seen.revision.into()),
            ("cancelled", result.seen.cancelled.into()),
            ("notifications", result.seen.notifications.into()),
            ("requests", result.seen.requests.into()),
        ];
        let data = result.data.map(|data| ("data", data));
        fields.into_iter().chain(data).collect()
    }
}

/// Such a result only names a task, so `data` is all of it.
fn is_task(result: &Value) -> bool {
    result.get("content").is_none()
        && (result["task"].is_object() || result["resultType"] == "task")
}

pub fn revision(name: Option<&str>) -> Revision {
    name.and_then(Revision::parse).unwrap_or(Revision::NEWEST)
}

/// What a session's opening says, in one form for all revisions.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts<'a> {
    pub revision: &'a str,
    pub transport: &'a str,
    pub server_info: &'a Value,
    pub client_info: &'a Value,
    pub bridge: Option<&'a Value>,
    pub capabilities: &'a Value,
    pub instructions: &'a Value,
    pub tools: &'a [Value],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<&'a LoggedIn>,
}

impl<'a> Facts<'a> {
    pub fn of(opened: &'a Opened) -> Self {
        let hello = &opened.hello;
        let info = hello["_meta"].get("io.modelcontextprotocol/serverInfo");
        Self {
            revision: &opened.revision,
            transport: &opened.transport,
            server_info: info.unwrap_or(&hello["serverInfo"]),
            client_info: &opened.client_info,
            bridge: opened.bridge.as_ref(),
            capabilities: &hello["capabilities"],
            instructions: &hello["instructions"],
            tools: opened.tools.as_deref().unwrap_or_default(),
            session_id: opened.session_id.as_deref(),
            oauth: opened.oauth.as_ref(),
        }
    }

    /// What tells one session from another, for the evidence.
    pub fn summary(&self) -> Value {
        let all = [
            ("revision", self.revision.into()),
            ("transport", self.transport.into()),
            ("serverInfo", self.server_info.clone()),
            ("clientInfo", self.client_info.clone()),
            ("bridge", self.bridge.cloned().unwrap_or_default()),
            ("oauth", json!(self.oauth)),
        ];
        all.into_iter()
            .filter(|(_, value): &(_, Value)| !value.is_null())
            .collect()
    }
}
