//! Tasks: part of the protocol in 2025-11-25, and an extension from 2026-07-28.

use serde_json::Value;

use super::parts::{OBJECT, TASK_STATE};
use super::shape::Shape::{self, Chosen, Either, Integer, Null, Object, Text, Values};
use super::shape::{Field, may, must};

pub const EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// Whether a client's or a server's capabilities have the extension.
pub fn is_declared(capabilities: &Value) -> bool {
    capabilities["extensions"][EXTENSION].is_object()
}

/// The task that a result gives in place of the tool's own, in the form of either revision.
pub fn handle(result: &Value) -> Option<&Value> {
    match result["resultType"] == "task" {
        true => Some(result),
        false => result.get("task").filter(|task| {
            let has_outcome = has_ended(task) && result.get("content").is_some();
            task["taskId"].is_string() && task["status"].is_string() && !has_outcome
        }),
    }
}

pub fn has_ended(task: &Value) -> bool {
    matches!(
        task["status"].as_str(),
        Some("completed" | "failed" | "cancelled")
    )
}

const TIMES: &[Field] = &[
    must("ttlMs", Either(&[Integer, Null], "an integer or null")),
    may("pollIntervalMs", Integer),
];

pub(super) const CREATED: Shape = Object(&[TASK_STATE, TIMES]);

/// The result of the extension's `tasks/get`.
pub(super) const POLLED: Shape = Chosen(|task, _| {
    const ERROR: Shape = Object(&[&[must("code", Integer), must("message", Text)]]);
    const REQUESTS: Shape = Values(&Chosen(super::methods::input_request));
    const COMPLETED: Shape = Object(&[TASK_STATE, TIMES, &[must("result", OBJECT)]]);
    const FAILED: Shape = Object(&[TASK_STATE, TIMES, &[must("error", ERROR)]]);
    const ASKING: Shape = Object(&[TASK_STATE, TIMES, &[must("inputRequests", REQUESTS)]]);
    match task["status"].as_str() {
        Some("completed") => COMPLETED,
        Some("failed") => FAILED,
        Some("input_required") => ASKING,
        _ => CREATED,
    }
});
