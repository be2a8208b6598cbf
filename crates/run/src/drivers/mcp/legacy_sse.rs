//! The HTTP+SSE transport of 2024-11-05: one stream for all that the server says, and an endpoint,
//! named by that stream, for all that we say.

use std::rc::Rc;

use reqwest::Url;
use serde_json::Value;

use super::error::Error;
use super::frame::Origin;
use super::headers;
use super::inbox::Inbox;
use super::link::Outgoing;
use super::reply::{Reply, refusal};
use super::task::Task;
use super::web::{self, EVENT_STREAM, Events, Position, Web};

#[derive(Clone)]
pub struct Endpoint {
    web: Web,
    url: Url,
    inbox: Rc<Inbox>,
}

pub struct LegacySse {
    pub endpoint: Endpoint,
    _reader: Task,
}

impl LegacySse {
    /// The transport, or the server's refusal to open the stream.
    pub async fn open(web: Web, url: &Url, inbox: Rc<Inbox>) -> Result<Result<Self, Reply>, Error> {
        let accept = vec![("accept".to_owned(), EVENT_STREAM.to_owned())];
        let response = web.open(url, &accept).await?;
        let status = response.status();
        if !web::is_stream(&response) {
            let body = refusal(status, &web.body(response).await?);
            let status = Some(status.as_u16());
            return Ok(Err(Reply { body, status }));
        }
        let mut events = web.events(response);
        let first = events.next(&mut Position::default()).await?;
        let named = first.filter(|event| event.name == "endpoint");
        let named = named.and_then(|event| url.join(event.data.trim()).ok());
        let Some(named) = named else {
            let problem = format!("the stream at {url} does not start with an `endpoint` event");
            return Err(Error::Protocol(problem));
        };
        if named.origin() != url.origin() {
            let problem = format!("the stream at {url} names an endpoint elsewhere: {named}");
            return Err(Error::Protocol(problem));
        }
        let endpoint = Endpoint {
            web,
            url: named,
            inbox,
        };
        let reader = endpoint.clone();
        let _reader = Task::spawn(async move {
            let ended = || Error::Protocol("the server ended its event stream".to_owned());
            let why = reader.pump(events).await.err().unwrap_or_else(ended);
            reader.inbox.close(&why);
        });
        Ok(Ok(Self { endpoint, _reader }))
    }
}

impl Endpoint {
    /// Posts a message and returns the HTTP status. A refusal becomes the reply to `id`.
    pub async fn post(&self, mut out: Outgoing, id: Option<&Value>) -> Result<u16, Error> {
        out.headers = Vec::from_iter(headers::version(self.inbox.revision.get()));
        let response = self.web.post(&self.url, out).await?;
        let status = response.status();
        let body = self.web.body(response).await?;
        if let Some(id) = id.filter(|_| !status.is_success()) {
            self.inbox.settle(id, Ok(refusal(status, &body)));
        }
        Ok(status.as_u16())
    }

    async fn pump(&self, mut events: Events) -> Result<(), Error> {
        while let Some(event) = events.next(&mut Position::default()).await? {
            if event.name == "message" {
                let frame = event.data.as_bytes();
                for response in self.inbox.receive(frame, Origin::Http, None) {
                    self.post(Outgoing::of(response.to_string()), None).await?;
                }
            }
        }
        Ok(())
    }
}
