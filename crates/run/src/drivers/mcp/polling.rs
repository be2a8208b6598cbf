//! A tool's call, followed to its own result where the server makes a task of it.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::error::Error;
use super::reply::Reply;
use super::rounds::MAX_INPUT_ROUNDS;
use super::session::{Sending, Session};
use crate::protocol::{META, capabilities, tasks};
use crate::suite::actions::mcp::{Answers, Revision};

/// For a server that suggests no interval.
const POLL: Duration = Duration::from_millis(250);
/// So that an interval of 0 is no busy loop.
const MIN_POLL: Duration = Duration::from_millis(10);

impl Session {
    /// Whether a client must call this tool as a task, in the revision in which the client chooses.
    fn needs_task(&self, params: &Value) -> bool {
        let tools = self.tools.borrow();
        let tool = (params["name"].as_str()).and_then(|name| tools.by_name.get(name));
        tool.is_some_and(|tool| tool.is_task_only)
            && self.revision() == Revision::Nov2025
            && self.declares("tasks.requests.tools.call")
    }

    /// `as_task` is what the step says, if it does.
    pub async fn call_tool(
        &self,
        mut params: Value,
        as_task: Option<bool>,
        answers: &Answers,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let has_handshake = self.revision().has_handshake();
        if has_handshake && as_task.unwrap_or_else(|| self.needs_task(&params)) {
            return Box::pin(self.call_as_task(params, sending)).await;
        }
        let is_offered = tasks::is_declared(&self.opened.borrow().hello["capabilities"]);
        let wanted = as_task.or(is_offered.then_some(true));
        if let Some(wanted) = wanted.filter(|_| !has_handshake) {
            self.declare_tasks(&mut params, wanted);
        }
        let reply = self.request("tools/call", Some(&params), answers, sending);
        let reply = reply.await?;
        match reply.result() {
            Some(task) if !has_handshake && task["resultType"] == "task" => {
                self.log_interim("tools/call", Some(&params), task);
                Box::pin(self.poll(task.clone(), answers, sending)).await
            }
            _ => Ok(reply),
        }
    }

    /// In 2025-11-25 one request waits for the task's result.
    async fn call_as_task(&self, mut params: Value, sending: &Sending) -> Result<Reply, Error> {
        params["task"] = json!({});
        let created = self.exchange("tools/call", Some(&params), sending).await?;
        let Some(result) = created.result().filter(|it| it.get("task").is_some()) else {
            return Ok(created);
        };
        self.log_interim("tools/call", Some(&params), result);
        let named = json!({"taskId": result["task"]["taskId"]});
        if self.declares("tasks.cancel") {
            sending.task.replace(Some(named.clone()));
        }
        self.exchange("tasks/result", Some(&named), sending).await
    }

    /// Gives one request the client's capabilities with the extension, or without it.
    fn declare_tasks(&self, params: &mut Value, wanted: bool) {
        let mut own = self.settings.identity.capabilities.clone();
        if wanted {
            capabilities::extend(&mut own, tasks::EXTENSION);
        } else if let Some(Value::Object(extensions)) = own.get_mut("extensions") {
            extensions.shift_remove(tasks::EXTENSION);
        }
        params["_meta"][format!("{META}clientCapabilities")] = own.into();
    }

    /// Gives what the call would have given without a task.
    async fn poll(
        &self,
        mut task: Value,
        answers: &Answers,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let id = task["taskId"].clone();
        if !id.is_string() {
            return Err(broken(&id, "has no id by which to ask for it"));
        }
        let mut named = json!({"taskId": id});
        self.declare_tasks(&mut named, true);
        sending.task.replace(Some(named.clone()));
        let (mut answered, mut rounds) = (HashSet::new(), 0);
        loop {
            if !tasks::has_ended(&task) {
                let suggested = task["pollIntervalMs"].as_u64().map(Duration::from_millis);
                sleep(suggested.unwrap_or(POLL).max(MIN_POLL)).await;
            }
            let mut reply = self.about_task("tasks/get", &named, sending).await?;
            task = reply.body.remove("result").unwrap_or_default();
            if task["taskId"] != id {
                let other = &task["taskId"];
                return Err(broken(&id, &format!("was asked for, and {other} given")));
            }
            match task["status"].as_str() {
                Some("working") => continue,
                Some("input_required") => {}
                _ => return outcome(task, reply.status),
            }
            // A request may still be shown for a while after its answer.
            let mut open = (task["inputRequests"].as_object().cloned()).unwrap_or_default();
            open.retain(|key, _| answered.insert(key.clone()));
            if open.is_empty() {
                continue;
            }
            rounds += 1;
            if rounds > MAX_INPUT_ROUNDS {
                let problem = format!("still asks for input after {MAX_INPUT_ROUNDS} rounds");
                return Err(broken(&id, &problem));
            }
            let mut update = self.inputs(&json!({"inputRequests": open}), answers)?;
            update.extend(named.as_object().cloned().unwrap_or_default());
            self.about_task("tasks/update", &update.into(), sending)
                .await?;
        }
    }

    /// An error here is a fault. As a reply, it could pass for the tool's error that the step expects.
    pub(super) async fn about_task(
        &self,
        method: &str,
        params: &Value,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let reply = self.exchange(method, Some(params), sending).await?;
        let Some(result) = reply.result() else {
            let problem = format!("is lost: {method} got {}", reply.describe());
            return Err(broken(&params["taskId"], &problem));
        };
        self.log_interim(method, Some(params), result);
        Ok(reply)
    }
}

fn broken(id: &Value, problem: &str) -> Error {
    Error::Protocol(format!("the task {id} {problem}"))
}

/// The reply that an ended task stands for. `task` is an object.
fn outcome(mut task: Value, status: Option<u16>) -> Result<Reply, Error> {
    let (result, error) = (task["result"].take(), task["error"].take());
    match (task["status"].as_str(), result) {
        (Some("completed"), Value::Object(mut result)) => {
            // The specification's own examples leave it out here.
            let kind = result.entry("resultType").or_insert("complete".into());
            if *kind != "complete" {
                let problem = format!("has completed with a result of the type {kind}");
                return Err(broken(&task["taskId"], &problem));
            }
            Ok(Reply::new("result", result.into(), status))
        }
        // The status is that of the poll, and the rules would hold it against this error.
        (Some("failed"), _) if error["code"].is_i64() => Ok(Reply::new("error", error, None)),
        _ => {
            let said = task["statusMessage"].as_str();
            let said = said.map(|said| format!(": {said}")).unwrap_or_default();
            let problem = format!("is {}, with no result or error{said}", task["status"]);
            Err(broken(&task["taskId"], &problem))
        }
    }
}
