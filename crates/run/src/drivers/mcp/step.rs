//! One `mcp` step in an open session. What it returns is the observation for the journal.

use futures_util::future::try_join_all;
use serde_json::{Map, Value, json};
use tokio::time::sleep;

use super::error::Error;
use super::headers::Headers;
use super::inbox::Inbox;
use super::link::Outgoing;
use super::reply::Reply;
use super::session::{Sending, Session};
use super::survey;
use crate::journal::replies::mcp::Observed;
use crate::protocol::conversation::Asked;
use crate::suite::actions::mcp::{Answers, Call, Cancel, Request, Verb};

const PROGRESS: &str = "notifications/progress";
const CANCEL_TASK: &str = "tasks/cancel";
const LISTEN: &str = "subscriptions/listen";

pub fn observed(reply: Reply) -> Observed {
    Observed {
        reply: Some(reply.body),
        status: reply.status,
        ..Observed::default()
    }
}

/// What is no reply, such as a notification's parameters, in the place of a reply's result.
pub fn notified(params: Value) -> Observed {
    let body = Map::from_iter([("result".to_owned(), params)]);
    observed(Reply { body, status: None })
}

/// A step in progress: its own answers are in force, and what the server says is kept for it.
pub struct Step<'a> {
    session: &'a Session,
    request: &'a Request,
    answers: Answers,
    start: usize,
}

impl Drop for Step<'_> {
    fn drop(&mut self) {
        self.inbox().backlog.borrow_mut().end();
        if !self.request.answers.is_empty() {
            self.inbox()
                .answers
                .replace(self.session.settings.answers.clone());
        }
    }
}

impl<'a> Step<'a> {
    pub async fn perform(
        session: &'a Session,
        request: &'a Request,
        verb: Verb<'_>,
    ) -> Result<Observed, Error> {
        let mut seen = Self::observe(session, request, verb).await?;
        seen.session = Some(session.name.clone());
        seen.revision = Some(session.revision().to_string());
        Ok(seen)
    }

    async fn observe(
        session: &'a Session,
        request: &'a Request,
        verb: Verb<'_>,
    ) -> Result<Observed, Error> {
        // These send nothing, so the notifications that came before them still count.
        match verb {
            Verb::Connect(_) => {
                let opened = Some(session.opened.borrow().clone());
                return Ok(Observed {
                    opened,
                    ..Observed::default()
                });
            }
            Verb::Wait(method) => return wait(session, method).await,
            _ => {}
        }
        let step = Self::begin(session, request);
        let seen = match verb {
            Verb::Call(method, params) => step.call(method, params).await?,
            Verb::List(listing) => observed(Box::pin(session.list(listing)).await?),
            Verb::Notify(method) => Box::pin(step.notify(method, request.params.as_ref())).await?,
            Verb::Listen(filter) => Box::pin(step.listen(filter)).await?,
            Verb::Raw(frame) => Box::pin(step.raw(frame)).await?,
            Verb::Calls(calls) => Box::pin(step.calls(calls)).await?,
            Verb::Surface => Box::pin(survey::surface(session)).await?,
            Verb::Generate(wanted) => Box::pin(survey::generate(session, wanted)).await?,
            Verb::Connect(_) | Verb::Wait(_) | Verb::Login(_) | Verb::Close => Observed::default(),
        };
        Ok(step.finish(seen))
    }

    fn begin(session: &'a Session, request: &'a Request) -> Self {
        let inbox = &session.link.inbox;
        let mut answers = session.settings.answers.clone();
        if !request.answers.is_empty() {
            answers.extend(request.answers.clone());
            inbox.answers.replace(answers.clone());
        }
        let start = inbox.backlog.borrow_mut().begin();
        Self {
            session,
            request,
            answers,
            start,
        }
    }

    fn inbox(&self) -> &Inbox {
        &self.session.link.inbox
    }

    /// Adds what the server said of its own accord during the step.
    fn finish(self, mut seen: Observed) -> Observed {
        let backlog = self.inbox().backlog.borrow();
        seen.notifications = backlog.since(self.start, false).cloned().collect();
        seen.requests = backlog.since(self.start, true).cloned().collect();
        seen
    }

    async fn call(&self, method: &str, mut params: Option<Value>) -> Result<Observed, Error> {
        let tool = params.as_ref().and_then(|params| params["name"].as_str());
        let tool = tool.filter(|_| method == "tools/call").map(str::to_owned);
        if let Some(tool) = &tool {
            self.session.know_tool(tool).await?;
        }
        let mut token = Value::Null;
        if self.request.progress || self.request.cancel == Some(Cancel::AtProgress) {
            token = format!("progress-{}", self.inbox().next_id()).into();
            ask_for_progress(params.get_or_insert_with(|| json!({})), &token);
        }
        let (session, sending) = (self.session, self.sending());
        let reply = async {
            match self.request.tool.is_some() {
                true => {
                    let (params, as_task) = (params.unwrap_or_default(), self.request.task);
                    (session.call_tool(params, as_task, &self.answers, &sending)).await
                }
                false => {
                    session
                        .request(method, params.as_ref(), &self.answers, &sending)
                        .await
                }
            }
        };
        let reply = tokio::select! {
            biased;
            reply = reply => Some(reply?),
            () = self.time_to_cancel(&token) => None,
        };
        let mut seen = match reply {
            Some(reply) => observed(reply),
            None => Box::pin(self.cancel(&sending)).await?,
        };
        seen.tool = tool;
        Ok(seen)
    }

    fn sending(&self) -> Sending {
        let overrides = self.request.headers.iter();
        Sending {
            own_id: self.request.request_id.clone().into(),
            overrides: Vec::from_iter(
                overrides.map(|(name, value)| (name.clone(), value.0.clone())),
            ),
            ..Sending::default()
        }
    }

    async fn calls(&self, calls: &[Call]) -> Result<Observed, Error> {
        let one = async |call: &Call| {
            let request = call.within(self.request);
            let verb = (request.verb()).map_err(|bad| Error::Misuse(bad.to_string()))?;
            Box::pin(Step::perform(self.session, &request, verb)).await
        };
        let mut each = Vec::new();
        let at_once = if self.request.together {
            calls.len()
        } else {
            1
        };
        for some in calls.chunks(at_once.max(1)) {
            each.extend(try_join_all(some.iter().map(one)).await?);
        }
        // The step as a whole has these.
        for seen in &mut each {
            (seen.notifications, seen.requests) = Default::default();
        }
        Ok(Observed {
            calls: Some(each),
            ..Observed::default()
        })
    }

    async fn time_to_cancel(&self, token: &Value) {
        match self.request.cancel {
            Some(Cancel::After(delay)) => return sleep(delay).await,
            Some(Cancel::AtProgress) => {
                let ours =
                    |n: &Value| n["method"] == PROGRESS && n["params"]["progressToken"] == *token;
                let progress = self
                    .inbox()
                    .until(|backlog| backlog.since(self.start, false).any(ours).then_some(()));
                if progress.await.is_ok() {
                    return;
                }
            }
            None => {}
        }
        std::future::pending().await
    }

    /// The request's stream is closed by now, which is all that cancelling means where headers
    /// mirror the body. A task outlives its request, and has a method of its own.
    async fn cancel(&self, sending: &Sending) -> Result<Observed, Error> {
        let (id, task) = (sending.last_id.take(), sending.task.take());
        let has_handshake = self.session.revision().has_handshake();
        if !self.session.mirrors() && (has_handshake || task.is_none()) {
            let params = json!({"requestId": id, "reason": "cancelled by the suite"});
            let link = &self.session.link;
            link.notify("notifications/cancelled", Some(&params), Headers::new())
                .await?;
        }
        if let Some(task) = task {
            // In 2025-11-25 it is refused if the task has just ended.
            match has_handshake {
                true => (self.session.exchange(CANCEL_TASK, Some(&task), sending)).await?,
                false => self.session.about_task(CANCEL_TASK, &task, sending).await?,
            };
        }
        Ok(Observed {
            cancelled: true,
            ..Observed::default()
        })
    }

    async fn notify(&self, method: &str, params: Option<&Value>) -> Result<Observed, Error> {
        let headers = self.session.headers(method, &Value::Null, &[]);
        let mut reply = self.session.link.notify(method, params, headers).await?;
        if let Some(status @ 400..) = reply.status {
            let error = json!({"message": format!("HTTP {status}")});
            reply.body.insert("error".to_owned(), error);
        }
        Ok(observed(reply))
    }

    /// Sends a frame as the suite wrote it.
    async fn raw(&self, frame: &Value) -> Result<Observed, Error> {
        if self.session.bridge.is_some() {
            return Err(Error::Misuse("`raw` cannot go through a bridge".to_owned()));
        }
        let text = frame
            .as_str()
            .map_or_else(|| frame.to_string(), str::to_owned);
        let parsed = serde_json::from_str::<Value>(&text).unwrap_or_default();
        let method = parsed["method"].as_str();
        let headers = method.map(|method| self.session.headers(method, &parsed["params"], &[]));
        let out = Outgoing {
            id: parsed.get(0).unwrap_or(&parsed)["id"].clone(),
            bytes: text.into_bytes(),
            headers: headers.unwrap_or_default(),
            overrides: self.sending().overrides,
            asked: Asked::by(method.unwrap_or_default(), &parsed["params"]),
            doubtful: true,
            initializes: false,
        };
        if self.request.reply {
            return self.session.link.exchange(out).await.map(observed);
        }
        let flight = self.session.link.launch(out).await?;
        Ok(Observed {
            status: flight.status(),
            ..Observed::default()
        })
    }

    /// Subscribes, and returns once the server has acknowledged.
    async fn listen(&self, filter: &Value) -> Result<Observed, Error> {
        let revision = self.session.revision();
        if revision.has_handshake() {
            return Err(Error::Protocol(format!(
                "`listen` needs 2026-07-28, not {revision}"
            )));
        }
        let params = json!({"notifications": filter});
        let out = (self.session).outgoing(LISTEN, Some(&params), &self.sending())?;
        let id = out.id.clone();
        let mut flight = self.session.link.launch(out).await?;
        let acknowledged = self.inbox().until(|backlog| {
            let ours = backlog.since(self.start, false).find(|n| {
                n["method"] == "notifications/subscriptions/acknowledged"
                    && n["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == id
            });
            ours.map(|notification| notification["params"].clone())
        });
        let seen = tokio::select! {
            biased;
            params = acknowledged => notified(params?),
            reply = self.session.link.land(&mut flight) => match reply? {
                refusal if refusal.result().is_none() => observed(refusal),
                _ => return Err(Error::Protocol(format!("{LISTEN} ended unacknowledged"))),
            },
        };
        self.session.listening.borrow_mut().push(flight);
        Ok(seen)
    }
}

/// Waits for a notification that came during the last step that sent something, or comes later.
async fn wait(session: &Session, method: &str) -> Result<Observed, Error> {
    let params = session
        .link
        .inbox
        .until(|backlog| backlog.take(method))
        .await?;
    Ok(notified(params))
}

fn ask_for_progress(params: &mut Value, token: &Value) {
    let meta = params.as_object_mut().map(|params| params.entry("_meta"));
    if let Some(Value::Object(meta)) = meta.map(|meta| meta.or_insert_with(|| json!({}))) {
        meta.insert("progressToken".to_owned(), token.clone());
    }
}
