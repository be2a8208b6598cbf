//! An `mcp` step's result fields, from what the driver saw.

use serde::Serialize;
use serde_json::{Value, json};

use super::results::{structured, texts};
use crate::journal::replies::mcp::{LoggedIn, Observed, Opened};
use crate::judge::surface::Surface;
use crate::suite::actions::mcp::Revision;

/// `may_be_a_tools` says to read `isError` and `content` from any result that has them, such as
/// the reply to a `raw` frame. `data` is then still the whole result.
///
/// `data` is missing, not null, when there is none, so that no check on it can hold by default.
pub fn result(
    mut seen: Observed,
    may_be_a_tools: bool,
    json_of: &impl Fn(&str) -> Option<Value>,
) -> Value {
    if let Some(surface) = Surface::of(&seen) {
        let error = seen.refusal().cloned();
        let reply = [("result", Some(json!(surface))), ("error", error)];
        let reply = reply
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)));
        seen = Observed {
            reply: Some(reply.collect()),
            opened: None,
            calls: None,
            ..seen
        };
    }
    let mut reply = seen.reply.take().unwrap_or_default();
    let (error, mut result) = (reply.remove("error"), reply.remove("result"));
    let tools = result
        .as_ref()
        .filter(|_| seen.opened.is_none() && (seen.tool.is_some() || may_be_a_tools));
    let own = |key| tools?.get(key).filter(|value| !value.is_null()).cloned();
    let text = tools
        .map(|result| texts(result).collect::<Vec<_>>().join("\n"))
        .unwrap_or_default();
    let (is_error, content) = (own("isError"), own("content"));
    let data = match (&seen.opened, &result) {
        (Some(opened), _) => Some(json!(Facts::of(opened))),
        (None, Some(result)) if seen.tool.is_some() && !(may_be_a_tools && is_task(result)) => {
            let structured = structured(result, revision(seen.revision.as_deref()));
            structured.cloned().or_else(|| json_of(&text))
        }
        (None, _) => result.take(),
    };
    // `calls` fails by default if any one of them would.
    let (data, error, is_error) = match seen.calls {
        Some(calls) => {
            let each = Vec::from_iter(
                calls
                    .into_iter()
                    .map(|seen| self::result(seen, may_be_a_tools, json_of)),
            );
            let error = each
                .iter()
                .map(|one| &one["error"])
                .find(|error| !error.is_null())
                .cloned();
            let is_error = each.iter().any(|one| one["isError"] != false);
            (Some(each.into()), error, Some(is_error.into()))
        }
        None => (data, error, is_error),
    };
    let fields = [
        ("isError", is_error.unwrap_or(false.into())),
        ("error", error.unwrap_or_default()),
        ("text", text.into()),
        ("content", content.unwrap_or_else(|| json!([]))),
        ("status", seen.status.into()),
        ("revision", seen.revision.into()),
        ("cancelled", seen.cancelled.into()),
        ("notifications", seen.notifications.into()),
        ("requests", seen.requests.into()),
    ];
    fields
        .into_iter()
        .chain(data.map(|data| ("data", data)))
        .collect()
}

/// It names the task that will have the tool's own result, so `data` is all of it.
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
