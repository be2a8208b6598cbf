//! Requests that take more than one exchange, since the server asks for input.

use serde_json::{Map, Value};

use super::error::Error;
use super::reply::Reply;
use super::session::{Sending, Session};
use crate::protocol::session::MAY_ASK;
use crate::suite::actions::mcp::Answers;

pub const MAX_INPUT_ROUNDS: usize = 32;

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
            let may_ask = !self.revision().has_handshake() && MAY_ASK.contains(&method);
            let asks = |result: &&Value| may_ask && result["resultType"] == "input_required";
            let Some(asking) = reply.result().filter(asks) else {
                return Ok(reply);
            };
            self.log_interim(method, params, asking);
            let again = params.and_then(Value::as_object);
            let mut again = again.cloned().unwrap_or_default();
            again.extend(self.inputs(asking, answers)?);
            reply = self.exchange(method, Some(&again.into()), sending).await?;
        }
        let problem = format!("{method} still asks for input after {MAX_INPUT_ROUNDS} rounds");
        Err(Error::Protocol(problem))
    }

    /// The parameters that answer a result which asks for input.
    pub(super) fn inputs(
        &self,
        asking: &Value,
        answers: &Answers,
    ) -> Result<Map<String, Value>, Error> {
        let (inbox, mut inputs) = (&self.link.inbox, Map::new());
        if let Some(requests) = asking["inputRequests"].as_object() {
            let mut responses = Map::new();
            for (key, request) in requests {
                let method = request["method"].as_str().unwrap_or_default();
                let answer = inbox.ask(answers, None, method, request["params"].clone());
                let lack =
                    format!("the server needs {method:?}, and `answers` has no result for it");
                responses.insert(key.clone(), answer.map_err(|_| Error::Protocol(lack))?);
            }
            inputs.insert("inputResponses".to_owned(), responses.into());
        }
        if let Some(state) = asking.get("requestState") {
            inputs.insert("requestState".to_owned(), state.clone());
        }
        Ok(inputs)
    }
}
