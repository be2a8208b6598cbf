//! An independent client in a child process, which negotiates and validates for itself.
//!
//! We speak JSON-RPC to it on stdio. It passes requests and notifications on in both directions,
//! and has a few methods of its own:
//!
//! - `sdk/connect`, a request from us, opens its session;
//! - `sdk/wire` carries one line to or from a stdio server, whose process stays ours;
//! - `sdk/eof` tells it that this server's stdout has ended;
//! - `sdk/problem` tells us what it objects to.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::error::Error;
use super::frame::{Message, Origin};
use super::inbox::Inbox;
use super::link::Link;
use super::negotiate::{Agreement, Negotiated, handshake_revision};
use super::reply::Reply;
use super::settings::Settings;
use super::stdio::{self, Stdout, Writer};
use super::task::Task;
use crate::suite::rules;

/// Where a stdio server's lines go: the bridge's stdin, once it has started.
pub type Relay = Rc<RefCell<Option<Rc<Writer>>>>;

fn tell(bridge: &Writer, method: &str, params: &Value) {
    let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
    bridge.limited_line(message.to_string().into_bytes());
}

/// Passes a stdio server's messages to the bridge. Our own rules for stdout still apply.
pub fn relay(stdout: Stdout, inbox: Rc<Inbox>, relay: Relay) -> Task {
    let target = Rc::clone(&relay);
    let reader = stdio::read(stdout, inbox, move |inbox, line| {
        let messages = inbox.decode(line, Origin::Stdout);
        if let Some(bridge) = target.borrow().as_ref().filter(|_| !messages.is_empty()) {
            let params = json!({"line": String::from_utf8_lossy(line)});
            tell(bridge, "sdk/wire", &params);
        }
    });
    Task::spawn(async move {
        reader.finished().await;
        if let Some(bridge) = relay.borrow().as_ref() {
            tell(bridge, "sdk/eof", &json!({}));
        }
    })
}

/// Reads a bridge's stdout. `bridge` is its stdin, and `server` a stdio server's.
pub fn serve(
    stdout: Stdout,
    inbox: Rc<Inbox>,
    bridge: Rc<Writer>,
    server: Option<Rc<Writer>>,
) -> Task {
    stdio::read(stdout, inbox, move |inbox, line| {
        for message in inbox.decode(line, Origin::Stdout) {
            match message {
                Message::Notification { method, params } if method == "sdk/wire" => {
                    if let (Some(server), Some(line)) = (&server, params["line"].as_str()) {
                        server.limited_line(line.into());
                    }
                }
                Message::Notification { method, params } if method == "sdk/problem" => {
                    let detail = params["message"].as_str().unwrap_or_default();
                    inbox.reporter.broken(rules::SDK_REJECTED, detail.into());
                }
                message => {
                    if let Some(response) = inbox.accept(message, None) {
                        bridge.limited_line(response.to_string().into_bytes());
                    }
                }
            }
        }
    })
}

/// Has the bridge open its session. Also returns the versions of what it runs on.
pub async fn connect(link: &Link, settings: &Settings) -> Result<(Negotiated, Value), Error> {
    let headers = settings.headers.iter();
    let headers = headers.map(|(name, value)| (name.clone(), value.as_str().into()));
    let params = json!({
        "transport": settings.transport(),
        "url": settings.url.as_ref().map(|url| url.as_str()),
        "headers": headers.collect::<Map<_, _>>(),
        "clientInfo": settings.identity.info,
        "capabilities": settings.identity.capabilities,
    });
    let request = link.request("sdk/connect", Some(&params));
    let reply = link.exchange(request).await.map_err(|_| Error::NoBridge)?;
    let reply = check(Ok(reply))?;
    let Some(result) = reply.result() else {
        return Ok((Err(reply), Value::Null));
    };
    let hello = result["hello"].clone();
    let revision = handshake_revision(&hello)?;
    let versions = result["versions"].clone();
    Ok((Ok(Agreement { revision, hello }), versions))
}

/// Keeps the bridge's own failures from passing for the server's errors.
pub fn check(reply: Result<Reply, Error>) -> Result<Reply, Error> {
    match reply {
        Err(Error::Closed) => Err(Error::Sdk("its process ended".to_owned())),
        Ok(reply) if reply.error()["sdk"] == true => {
            let message = reply.error()["message"].as_str().unwrap_or_default();
            Err(Error::Sdk(message.to_owned()))
        }
        other => other,
    }
}
