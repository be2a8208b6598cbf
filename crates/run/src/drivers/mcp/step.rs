//! One `mcp` step in an open session. What it returns is the observation for the journal.

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::error::Error;
use super::headers::Headers;
use super::inbox::Inbox;
use super::link::Outgoing;
use super::negotiate::meta_of;
use super::reply::Reply;
use super::session::{Sending, Session};
use super::survey;
use crate::journal::json::stringify;
use crate::journal::replies::mcp::Observed;
use crate::suite::actions::mcp::{Answers, Call, Cancel, Verb};
use crate::suite::values::Env;

const CANCEL_TASK: &str = "tasks/cancel";
const LISTEN: &str = "subscriptions/listen";

/// Gives something else, such as a notification's parameters, in place of a reply's result.
pub fn as_result(value: Value) -> Observed {
    Reply::new("result", value, None).into()
}

/// A step in progress: its own answers are in force, and what the server says is kept for it.
pub struct Step<'a> {
    session: &'a Session,
    /// The session's, with the step's on top. None if it has none of its own.
    answers: Option<Answers>,
    start: usize,
}

impl Drop for Step<'_> {
    fn drop(&mut self) {
        self.inbox().backlog.borrow_mut().end();
        if self.answers.is_some() {
            (self.inbox().answers).replace(self.session.settings.answers.clone());
        }
    }
}

impl<'a> Step<'a> {
    pub async fn perform(session: &'a Session, verb: Verb) -> Result<Observed, Error> {
        let (inbox, mut answers) = (&session.link.inbox, None);
        match &verb {
            // These two send nothing, so the notifications that came before them still count.
            Verb::Connect(_) => {
                let opened = Some(session.opened.borrow().clone());
                return Ok(session.named_in(Observed {
                    opened,
                    ..Observed::default()
                }));
            }
            Verb::Wait(method) => {
                let params = inbox.until(|backlog| backlog.take(method)).await?;
                return Ok(session.named_in(as_result(params)));
            }
            Verb::Call(call) if !call.answers.is_empty() => {
                let all = answers.insert(session.settings.answers.clone());
                all.extend(call.answers.clone());
                inbox.answers.replace(all.clone());
            }
            _ => {}
        }
        let start = inbox.backlog.borrow_mut().begin();
        let step = Self {
            session,
            answers,
            start,
        };
        let mut seen = step.send(verb).await?;
        inbox.backlog.borrow_mut().add_to(&mut seen, start);
        Ok(seen)
    }

    async fn send(&self, verb: Verb) -> Result<Observed, Error> {
        let session = self.session;
        Ok(session.named_in(match verb {
            Verb::Call(call) => self.call(call).await?,
            Verb::List(listing) => Box::pin(session.list(listing)).await?.into(),
            Verb::Notify(method, params) => Box::pin(self.notify(&method, params)).await?,
            Verb::Listen(filter) => Box::pin(self.listen(filter)).await?,
            Verb::Raw {
                frame,
                awaits_reply,
                headers,
            } => Box::pin(self.raw(frame, awaits_reply, headers)).await?,
            Verb::Calls { each, together, .. } => Box::pin(self.calls(each, together)).await?,
            Verb::Surface { .. } => Box::pin(survey::surface(session)).await?,
            Verb::Generate(wanted) => Box::pin(survey::generate(session, &wanted)).await?,
            Verb::Connect(_) | Verb::Wait(_) | Verb::Login(_) | Verb::Close => Observed::default(),
        }))
    }

    fn inbox(&self) -> &Inbox {
        &self.session.link.inbox
    }

    async fn call(&self, call: Call) -> Result<Observed, Error> {
        let (session, method) = (self.session, call.method.as_str());
        let tool = call.params()["name"]
            .as_str()
            .filter(|_| method == "tools/call");
        let (tool, mut params) = (tool.map(str::to_owned), call.params);
        if let Some(tool) = &tool {
            session.know_tool(tool).await?;
        }
        let mut token = Value::Null;
        if call.progress || call.cancel == Some(Cancel::AtProgress) {
            token = format!("progress-{}", self.inbox().next_id()).into();
            if let Some(meta) = meta_of(params.get_or_insert_with(|| json!({}))) {
                meta.insert("progressToken".to_owned(), token.clone());
            }
        }
        let sending = &Sending {
            own_id: call.id.into(),
            overrides: overrides(call.headers),
            ..Sending::default()
        };
        let answers = self.answers.as_ref().unwrap_or(&session.settings.answers);
        let reply = async {
            match params {
                Some(params) if call.is_tool => {
                    session.call_tool(params, call.task, answers, sending).await
                }
                _ => (session.request(method, params.as_ref(), answers, sending)).await,
            }
        };
        let reply = tokio::select! {
            biased;
            reply = reply => Some(reply?),
            () = self.time_to_cancel(call.cancel, &token) => None,
        };
        let seen = match reply {
            Some(reply) => reply.into(),
            None => Box::pin(self.cancel(sending)).await?,
        };
        Ok(Observed { tool, ..seen })
    }

    async fn calls(&self, verbs: Vec<Verb>, together: bool) -> Result<Observed, Error> {
        let (sent, mut each) = (verbs.into_iter().map(|verb| self.send(verb)), Vec::new());
        if together {
            each = try_join_all(sent).await?;
        } else {
            for one in sent {
                each.push(one.await?);
            }
        }
        let calls = Some(each);
        Ok(Observed {
            calls,
            ..Observed::default()
        })
    }

    async fn time_to_cancel(&self, cancel: Option<Cancel>, token: &Value) {
        let progress = self.inbox().until(|backlog| {
            let mut all = backlog.since(self.start, "notifications/progress");
            all.any(|(_, params)| params["progressToken"] == *token)
                .then_some(())
        });
        match cancel {
            Some(Cancel::After(delay)) => sleep(delay).await,
            Some(Cancel::AtProgress) if progress.await.is_ok() => {}
            _ => std::future::pending().await,
        }
    }

    /// Over HTTP in 2026-07-28, closing the request's stream has cancelled it already. A task
    /// outlives its request, and is cancelled by a method of its own.
    async fn cancel(&self, sending: &Sending) -> Result<Observed, Error> {
        let (id, task) = (sending.last_id.take(), sending.task.take());
        let has_handshake = self.session.revision().has_handshake();
        if !self.session.mirrors() && (has_handshake || task.is_none()) {
            let params = json!({"requestId": id, "reason": "cancelled by the suite"});
            let link = &self.session.link;
            (link.notify("notifications/cancelled", Some(&params), Headers::new())).await?;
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

    async fn notify(&self, method: &str, params: Option<Value>) -> Result<Observed, Error> {
        let (link, headers) = (
            &self.session.link,
            self.session.headers(method, &Value::Null, &[]),
        );
        let mut reply = link.notify(method, params.as_ref(), headers).await?;
        if let Some(status @ 400..) = reply.status {
            let error = json!({"message": format!("HTTP {status}")});
            reply.body.insert("error".to_owned(), error);
        }
        Ok(reply.into())
    }

    /// Sends a frame as the suite wrote it.
    async fn raw(&self, frame: Value, awaits_reply: bool, own: Env) -> Result<Observed, Error> {
        if self.session.bridge.is_some() {
            return Err(Error::Misuse("`raw` cannot go through a bridge".to_owned()));
        }
        let text = stringify(&frame).into_owned();
        let parsed = serde_json::from_str::<Value>(&text).unwrap_or_default();
        let (method, params) = (parsed["method"].as_str(), &parsed["params"]);
        let headers = method.map(|method| self.session.headers(method, params, &[]));
        let out = Outgoing {
            id: parsed.get(0).unwrap_or(&parsed)["id"].clone(),
            headers: headers.unwrap_or_default(),
            overrides: overrides(own),
            may_lose_id: true,
            ..Outgoing::of(text)
        };
        (self.inbox()).log_request(&out.id, method.unwrap_or_default(), params);
        if awaits_reply {
            return Ok(self.session.link.exchange(out).await?.into());
        }
        Ok(Observed {
            status: self.session.link.send(out).await?.sent.status,
            ..Observed::default()
        })
    }

    /// Subscribes, and returns once the server has acknowledged.
    async fn listen(&self, filter: Value) -> Result<Observed, Error> {
        let revision = self.session.revision();
        if revision.has_handshake() {
            let problem = format!("`listen` needs 2026-07-28, not {revision}");
            return Err(Error::Protocol(problem));
        }
        let params = json!({"notifications": filter});
        let out = (self.session).outgoing(LISTEN, Some(&params), &Sending::default())?;
        let id = out.id.clone();
        let mut request = self.session.link.send(out).await?;
        let acknowledged = self.inbox().until(|backlog| {
            let all = backlog.since(self.start, "notifications/subscriptions/acknowledged");
            let is_ours = |it: &&Value| it["_meta"]["io.modelcontextprotocol/subscriptionId"] == id;
            all.map(|(_, params)| params).find(is_ours).cloned()
        });
        let seen = tokio::select! {
            biased;
            params = acknowledged => as_result(params?),
            reply = self.session.link.reply_to(&mut request) => match reply? {
                refusal if refusal.result().is_none() => refusal.into(),
                _ => return Err(Error::Protocol(format!("{LISTEN} ended unacknowledged"))),
            },
        };
        self.session.listening.borrow_mut().push(request);
        Ok(seen)
    }
}

impl Session {
    fn named_in(&self, mut seen: Observed) -> Observed {
        seen.session = Some(self.name.clone());
        seen.revision = Some(self.revision().to_string());
        seen
    }
}

fn overrides(headers: Env) -> Headers {
    Vec::from_iter(headers.into_iter().map(|(name, value)| (name, value.0)))
}
