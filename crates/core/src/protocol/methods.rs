//! The shapes of each method's parameters and result. A method that is not here, such as one of an
//! extension, has only what all messages have.

use serde_json::Value;

use super::parts::{
    AS_TASK, CACHEABLE, CONTENT, CONTENTS, FILTER, FORM, ID, IMPLEMENTATION, LEVEL, LOG, OBJECT,
    PROMPT, RESOURCE, RESULT, ROLE, SAMPLING_MESSAGE, SERVER_CAPABILITIES, TASK_STATE, TASK_TIMES,
    TEMPLATE, TEXTS, TOOL, TOOL_OUTCOME,
};
use super::shape::Shape::{
    self, Any, Chosen, Either, Flag, Fraction, Integer, List, Meta, Number, Object, Text, Uri, Url,
    Values, Word, Wrong,
};
use super::shape::{Field, may, must};
use crate::suite::actions::mcp::Revision::{self, Jul2026, Nov2025};

const MAX_COMPLETIONS: usize = 100;

/// `object!(GROUP, ...; FIELD, ...)` has the shared groups, and then fields of its own.
macro_rules! object {
    ($($group:expr),*; $($field:expr),* $(,)?) => {{
        const SHAPE: Shape = Object(&[$($group,)* &[$($field),*]]);
        SHAPE
    }};
}

const PAGE: &[Field] = &[may("nextCursor", Text)];

const COMPLETIONS: Shape = Chosen(|values, _| match values.as_array() {
    Some(values) if values.len() > MAX_COMPLETIONS => Wrong("has more than 100 values"),
    _ => TEXTS,
});

/// What a server answers.
#[rustfmt::skip]
pub fn result(method: &str, asked: &Value, result: &Value, revision: Revision) -> Shape {
    let has_tasks = revision == Nov2025;
    match result["resultType"].as_str().filter(|_| !revision.has_handshake()) {
        None | Some("complete") => {}
        Some("input_required") => {
            return object!(RESULT; may("requestState", Text), may("inputRequests", Values(&Chosen(input_request))));
        }
        Some(_) => return object!(RESULT;),
    }
    match method {
        "initialize" => object!(RESULT;
            must("protocolVersion", Text),
            must("capabilities", SERVER_CAPABILITIES),
            must("serverInfo", IMPLEMENTATION),
            may("instructions", Text)),
        "server/discover" if !revision.has_handshake() => object!(RESULT, CACHEABLE;
            must("supportedVersions", TEXTS),
            must("capabilities", SERVER_CAPABILITIES),
            may("instructions", Text)),
        "ping" if revision.has_handshake() => match result.as_object() {
            Some(fields) if fields.keys().any(|key| key != "_meta") => Wrong("is not empty"),
            _ => object!(RESULT;),
        },
        "tools/list" => object!(RESULT, CACHEABLE, PAGE; must("tools", List(&TOOL))),
        "prompts/list" => object!(RESULT, CACHEABLE, PAGE; must("prompts", List(&PROMPT))),
        "resources/list" => object!(RESULT, CACHEABLE, PAGE; must("resources", List(&RESOURCE))),
        "resources/templates/list" => object!(RESULT, CACHEABLE, PAGE; must("resourceTemplates", List(&TEMPLATE))),
        "resources/read" => object!(RESULT, CACHEABLE; must("contents", List(&CONTENTS))),
        "prompts/get" => object!(RESULT;
            must("messages", List(&Object(&[&[must("role", ROLE), must("content", CONTENT)]]))),
            may("description", Text)),
        "tools/call" if has_tasks && asked.get("task").and(result.get("task")).is_some() => {
            object!(RESULT; must("task", Object(&[TASK_STATE, TASK_TIMES])))
        }
        "tools/call" => object!(RESULT, TOOL_OUTCOME;),
        "completion/complete" => object!(RESULT;
            must("completion", Object(&[&[must("values", COMPLETIONS), may("total", Integer), may("hasMore", Flag)]]))),
        "tasks/get" | "tasks/cancel" if has_tasks => object!(RESULT, TASK_STATE, TASK_TIMES;),
        "tasks/list" if has_tasks => object!(RESULT, PAGE; must("tasks", List(&Object(&[TASK_STATE, TASK_TIMES])))),
        // Only a tool's call can be a server's task.
        "tasks/result" if has_tasks => object!(RESULT, TOOL_OUTCOME;),
        "subscriptions/listen" if !revision.has_handshake() => object!(RESULT;
            must("_meta", Object(&[&[must(SUBSCRIPTION, ID)]]))),
        // What a client answers.
        "roots/list" => object!(; must("roots", List(&Object(&[&[must("uri", Uri), may("name", Text)]])))),
        "sampling/createMessage" => object!(SAMPLING_MESSAGE; must("model", Text), may("stopReason", Text)),
        "elicitation/create" => object!(;
            must("action", Word(&["accept", "decline", "cancel"])),
            may("content", Values(&Either(&[Text, Number, Flag, TEXTS], "a form's value")))),
        _ => object!(RESULT;),
    }
}

pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

pub fn input_request(asked: &Value, _: Revision) -> Shape {
    match asked["method"].as_str() {
        Some("roots/list") => object!(; may("params", OBJECT)),
        Some("sampling/createMessage") => object!(; must("params", SAMPLING)),
        Some("elicitation/create") => object!(; must("params", ELICITATION)),
        _ => Wrong("is none of roots/list, sampling/createMessage and elicitation/create"),
    }
}

const REQUEST: &[Field] = &[may("_meta", Meta(&[may("progressToken", ID)]))];

#[rustfmt::skip]
const SAMPLING: Shape = object!(REQUEST;
    must("messages", Chosen(sampling_messages)),
    must("maxTokens", Integer),
    may("systemPrompt", Text),
    may("includeContext", Word(&["none", "thisServer", "allServers"])),
    may("temperature", Number),
    may("stopSequences", TEXTS),
    may("metadata", OBJECT),
    may("modelPreferences", Object(&[&[
        may("hints", List(&Object(&[&[may("name", Text)]]))),
        may("costPriority", Fraction),
        may("speedPriority", Fraction),
        may("intelligencePriority", Fraction),
    ]])),
    may("tools", List(&TOOL)),
    may("toolChoice", Object(&[&[may("mode", Word(&["auto", "none", "required"]))]])),
    AS_TASK,
);

/// The message after one with tool uses holds their results, and nothing else.
fn sampling_messages(messages: &Value, _: Revision) -> Shape {
    let mut owed: Vec<&Value> = Vec::new();
    for message in messages.as_array().into_iter().flatten() {
        let blocks = match &message["content"] {
            Value::Array(blocks) => blocks.as_slice(),
            block => std::slice::from_ref(block),
        };
        let ids = |kind: &str, key: &str| {
            let of_kind = blocks.iter().filter(|block| block["type"] == kind);
            Vec::from_iter(of_kind.map(|block| &block[key]))
        };
        let given = ids("tool_result", "toolUseId");
        if given.len() != owed.len() || !owed.iter().all(|id| given.contains(id)) {
            return Wrong("does not follow each tool use with its result");
        }
        if !given.is_empty() && given.len() != blocks.len() {
            return Wrong("mixes tool results with other content");
        }
        owed = ids("tool_use", "id");
    }
    match owed.is_empty() {
        true => List(&Object(&[SAMPLING_MESSAGE])),
        false => Wrong("ends with a tool use that has no result"),
    }
}

#[rustfmt::skip]
const ELICITATION: Shape = Chosen(|params, _| match params["mode"] == "url" {
    true => object!(REQUEST;
        must("message", Text), must("url", Url), must("elicitationId", Text).with_handshake(), AS_TASK),
    false => object!(REQUEST;
        must("message", Text), may("mode", Word(&["form", "url"])), must("requestedSchema", FORM), AS_TASK),
});

/// The parameters of a request, from either side.
#[rustfmt::skip]
pub fn request(method: &str) -> Shape {
    match method {
        "sampling/createMessage" => SAMPLING,
        "elicitation/create" => ELICITATION,
        "tools/call" => object!(REQUEST; must("name", Text), may("arguments", OBJECT), AS_TASK),
        "prompts/get" => object!(REQUEST; must("name", Text), may("arguments", Values(&Text))),
        "resources/read" | "resources/subscribe" | "resources/unsubscribe" => object!(REQUEST; must("uri", Text)),
        "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" | "tasks/list" => {
            object!(REQUEST; may("cursor", Text))
        }
        "tasks/get" | "tasks/result" | "tasks/cancel" => object!(REQUEST; must("taskId", Text)),
        "logging/setLevel" => object!(REQUEST; must("level", LEVEL)),
        "subscriptions/listen" => object!(REQUEST; must("notifications", FILTER)),
        "completion/complete" => object!(REQUEST;
            must("ref", Shape::Typed(&[
                ("ref/prompt", Revision::Nov2024, Object(&[&[must("name", Text)]])),
                ("ref/resource", Revision::Nov2024, Object(&[&[must("uri", Text)]])),
            ])),
            must("argument", Object(&[&[must("name", Text), must("value", Text)]])),
            may("context", Object(&[&[may("arguments", Values(&Text))]]))),
        _ => object!(REQUEST;),
    }
}

const NOTICE: &[Field] = &[may("_meta", Meta(&[may(SUBSCRIPTION, ID).since(Jul2026)]))];

/// The parameters of a notification, from either side.
#[rustfmt::skip]
pub fn notification(method: &str, revision: Revision) -> Shape {
    match method.strip_prefix("notifications/").unwrap_or_default() {
        "message" => object!(NOTICE, LOG;),
        "progress" => object!(NOTICE;
            must("progressToken", ID), must("progress", Number), may("total", Number), may("message", Text)),
        "cancelled" if revision == Nov2025 => object!(NOTICE; may("requestId", ID), may("reason", Text)),
        "cancelled" => object!(NOTICE; must("requestId", ID), may("reason", Text)),
        "resources/updated" => object!(NOTICE; must("uri", Uri)),
        "tasks/status" if revision.has_handshake() => object!(NOTICE, TASK_STATE, TASK_TIMES;),
        "elicitation/complete" => object!(NOTICE; must("elicitationId", Text)),
        "subscriptions/acknowledged" => object!(NOTICE; must("notifications", FILTER)),
        _ => object!(NOTICE;),
    }
}

/// An error with this code.
#[rustfmt::skip]
pub fn error(code: i64, revision: Revision) -> Shape {
    match (code, revision.has_handshake()) {
        (-32042, true) if revision == Nov2025 => {
            object!(; must("data", Object(&[&[must("elicitations", List(&ELICITATION))]])))
        }
        (-32021, false) => object!(; must("data", Object(&[&[must("requiredCapabilities", OBJECT)]]))),
        (-32022, false) => object!(; must("data", Object(&[&[must("supported", TEXTS), must("requested", Text)]]))),
        (-32002 | -32099..=-32023, false) => object!(; must("code", Wrong("is reserved by this revision"))),
        _ => Any,
    }
}
