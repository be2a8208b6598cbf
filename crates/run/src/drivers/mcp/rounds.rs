//! Requests that take more than one exchange, since the server asks for input.

use serde_json::{Map, Value};

use super::error::Error;
use super::reply::Reply;
use super::session::{Sending, Session};
use crate::journal::Anomaly;
use crate::protocol::{capabilities, tasks};
use crate::suite::actions::mcp::Answers;
use crate::suite::rules;

pub const MAX_INPUT_ROUNDS: usize = 32;
/// The extensions whose types of result are known.
const KNOWN: [&str; 2] = [tasks::EXTENSION, capabilities::CLIENT_CREDENTIALS];
const MAY_ASK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

impl Session {
    /// A request, repeated with the scripted answers for as long as the server asks for input.
    pub async fn request(
        &self,
        method: &str,
        params: Option<&Value>,
        answers: &Answers,
        sending: &Sending,
    ) -> Result<Reply, Error> {
        let mut reply = self.exchange(method, params, sending).await?;
        for _ in 0..MAX_INPUT_ROUNDS {
            let asking = reply.result().filter(|result| {
                !self.revision().has_handshake() && result["resultType"] == "input_required"
            });
            let Some(asking) = asking else {
                return Ok(reply);
            };
            self.check(method, params, &reply);
            if !MAY_ASK.contains(&method) {
                // `exchange` has reported it.
                return Ok(reply);
            }
            let mut again = params
                .and_then(Value::as_object)
                .cloned()
                .unwrap_or_default();
            again.extend(self.inputs(asking, answers, self.declared(params))?);
            reply = self.exchange(method, Some(&again.into()), sending).await?;
        }
        let problem = format!("{method} still asks for input after {MAX_INPUT_ROUNDS} rounds");
        Err(Error::Protocol(problem))
    }

    /// The client's capabilities for a request, which a suite may give in its `_meta`.
    pub(super) fn declared(&self, params: Option<&Value>) -> Value {
        let own = params.and_then(|p| p["_meta"].get("io.modelcontextprotocol/clientCapabilities"));
        own.cloned()
            .unwrap_or_else(|| self.settings.identity.capabilities.clone().into())
    }

    /// What is wrong with a result's type. That depends on the request and on our capabilities.
    pub(super) fn result_type(
        &self,
        method: &str,
        params: Option<&Value>,
        result: &Value,
    ) -> Option<Anomaly> {
        let is_empty = result["inputRequests"]
            .as_object()
            .is_none_or(Map::is_empty)
            && result.get("requestState").is_none();
        let has_others = |client: Value| {
            let mut names = client["extensions"].as_object().into_iter().flatten();
            names.any(|(name, _)| !KNOWN.contains(&name.as_str()))
        };
        let (rule, problem) = match result["resultType"].as_str()? {
            "complete" => return None,
            "task" if method != "tools/call" => (
                rules::RESULT_TYPE,
                "is a task, which only that of a tool's call may be".to_owned(),
            ),
            "task" if !tasks::is_declared(&self.declared(params)) => (
                rules::RESULT_TYPE,
                "is a task, but the request did not declare that extension".to_owned(),
            ),
            "task" if !self.offers_tasks() => (
                rules::UNDECLARED_CAPABILITY,
                "is a task, but the server does not declare that extension".to_owned(),
            ),
            "task" => return None,
            "input_required" if !MAY_ASK.contains(&method) => (
                rules::INPUT_REQUIRED,
                "asks for input, which only calls, prompts and reads may".to_owned(),
            ),
            "input_required" if is_empty => (
                rules::INPUT_REQUIRED,
                "asks for input, with neither `inputRequests` nor `requestState`".to_owned(),
            ),
            "input_required" => return None,
            // An extension may add types.
            _ if has_others(self.declared(params)) => return None,
            other => (
                rules::RESULT_TYPE,
                format!("has the unknown `resultType` {other:?}"),
            ),
        };
        Some(Anomaly::new(
            rule,
            format!("the result of {method} {problem}"),
        ))
    }

    pub(super) fn inputs(
        &self,
        asking: &Value,
        answers: &Answers,
        declared: Value,
    ) -> Result<Map<String, Value>, Error> {
        let (inbox, mut inputs) = (&self.link.inbox, Map::new());
        if let Some(requests) = asking["inputRequests"].as_object() {
            let mut responses = Map::new();
            for (key, request) in requests {
                let method = request["method"].as_str().unwrap_or_default();
                if let Some(name) = capabilities::lacking(&declared, method, &request["params"]) {
                    let detail = format!(
                        "the server asks for {method}, but the client did not declare `{name}`; \
                         that is error -32021"
                    );
                    let anomaly = Anomaly::new(rules::UNDECLARED_CAPABILITY, detail);
                    inbox.watch.report(anomaly);
                }
                let answer = inbox.ask(answers, method, request["params"].clone());
                let unanswered =
                    format!("the server needs {method:?}, and `answers` has no result for it");
                responses.insert(
                    key.clone(),
                    answer.map_err(|_| Error::Protocol(unanswered))?,
                );
            }
            inputs.insert("inputResponses".to_owned(), responses.into());
        }
        if let Some(state) = asking.get("requestState") {
            inputs.insert("requestState".to_owned(), state.clone());
        }
        Ok(inputs)
    }
}
