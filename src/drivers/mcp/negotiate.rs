//! Agreeing on a revision: by `server/discover` if the server knows it, else by `initialize`.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{sleep, timeout};

use super::error::Error;
use super::headers::{self, Headers};
use super::link::{Link, Outgoing, Wire};
use super::reply::Reply;
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules;

const DISCOVER: &str = "server/discover";
const UNSUPPORTED_VERSION: i64 = -32022;
/// Errors that only a server without a handshake gives.
const MODERN_ERRORS: [i64; 3] = [-32020, -32021, UNSUPPORTED_VERSION];

/// How long the probe may go unanswered before, and again after, a `ping` shows that the server
/// is up and reading.
const PROBE_GRACE: Duration = Duration::from_millis(250);
/// For a server that answers nothing at all before `initialize`.
const PROBE_LIMIT: Duration = Duration::from_secs(10);

/// How we introduce ourselves.
#[derive(Clone)]
pub struct Identity {
    pub info: Value,
    pub capabilities: Map<String, Value>,
}

impl Identity {
    /// Adds what each request must carry when there is no handshake. Keys that the suite set stay.
    pub fn stamp(&self, params: &mut Value, revision: Revision) {
        let meta = params.as_object_mut().map(|params| params.entry("_meta"));
        let Some(Value::Object(meta)) = meta.map(|meta| meta.or_insert_with(|| json!({}))) else {
            return;
        };
        for (key, value) in [
            ("protocolVersion", revision.name().into()),
            ("clientInfo", self.info.clone()),
            ("clientCapabilities", self.capabilities.clone().into()),
        ] {
            meta.entry(format!("io.modelcontextprotocol/{key}"))
                .or_insert(value);
        }
    }
}

pub struct Agreement {
    pub revision: Revision,
    /// The result of `initialize` or `server/discover`, as it came.
    pub hello: Value,
}

/// An agreement, or the reply that refused one.
pub type Negotiated = Result<Agreement, Reply>;

/// With `pinned`, silence is never taken for an older server: the step's timeout decides.
pub async fn negotiate(
    link: &Link,
    us: &Identity,
    offer: Revision,
    pinned: bool,
) -> Result<Negotiated, Error> {
    if offer.has_handshake() {
        return initialize(link, us, offer).await;
    }
    let mut reply = match probe(link, us, offer, pinned).await? {
        Some(reply) => reply,
        None => match initialize(link, us, Revision::NEWEST_WITH_HANDSHAKE).await? {
            // A server without a handshake, which was only slow to start.
            Err(refusal) if refusal.status.is_none() => {
                probe(link, us, offer, pinned).await?.unwrap_or(refusal)
            }
            outcome => return Ok(outcome),
        },
    };
    if reply.error()["code"] == UNSUPPORTED_VERSION && best(&reply) == Some(offer) {
        reply = link.exchange(discover(link, us, offer)).await?;
    }
    let discovered = reply.result().filter(|r| r["supportedVersions"].is_array());
    let modern = discovered.is_some() || is_modern_error(&reply);
    match (best(&reply), discovered) {
        _ if !modern => initialize(link, us, Revision::NEWEST_WITH_HANDSHAKE).await,
        (Some(revision), _) if revision.has_handshake() => initialize(link, us, revision).await,
        (Some(revision), Some(hello)) => {
            link.inbox.revision.set(Some(revision));
            let hello = hello.clone();
            Ok(Ok(Agreement { revision, hello }))
        }
        (None, Some(hello)) => Err(unknown(&hello["supportedVersions"])),
        (_, None) => Ok(Err(reply)),
    }
}

pub fn is_modern_error(reply: &Reply) -> bool {
    MODERN_ERRORS
        .iter()
        .any(|code| reply.error()["code"] == *code)
}

/// The newest revision that both sides know, of those that the reply lists.
fn best(reply: &Reply) -> Option<Revision> {
    let listed = match reply.result() {
        Some(result) => &result["supportedVersions"],
        None => &reply.error()["data"]["supported"],
    };
    let names = listed.as_array()?.iter().filter_map(Value::as_str);
    names.filter_map(Revision::parse).max()
}

fn discover(link: &Link, us: &Identity, offer: Revision) -> Outgoing {
    let mut params = json!({});
    us.stamp(&mut params, offer);
    let mut out = link.request(DISCOVER, Some(&params));
    out.headers = headers::derived(DISCOVER, &params, &[]);
    out.headers
        .push((headers::VERSION.to_owned(), offer.to_string()));
    out.doubtful = true;
    out
}

/// The answer to `server/discover`, or none from a server that ignores it.
async fn probe(
    link: &Link,
    us: &Identity,
    offer: Revision,
    pinned: bool,
) -> Result<Option<Reply>, Error> {
    let probe = link.exchange(discover(link, us, offer));
    if !matches!(link.wire, Wire::Stdio(_)) {
        // Whatever an older server makes of the probe, `initialize` will tell more.
        return match probe.await {
            Err(Error::Protocol(_)) => Ok(None),
            other => other.map(Some),
        };
    }
    // Silence alone cannot tell a server that ignores the probe from one that is still starting.
    let ignored = async {
        sleep(PROBE_GRACE).await;
        let pong = timeout(PROBE_LIMIT, link.exchange(link.request("ping", None))).await;
        // A server that refuses `ping` does answer what it does not know, so it is only slow.
        let refused = matches!(pong, Ok(Ok(reply)) if reply.result().is_none());
        sleep(if refused { PROBE_LIMIT } else { PROBE_GRACE }).await;
    };
    let unanswered = "the server never answered the first request, `server/discover`; \
                      if that method is the cause, pin an older `revision`";
    link.inbox
        .if_closed
        .set(Some(Anomaly::new(rules::HANDSHAKE, unanswered)));
    let outcome = tokio::select! {
        biased;
        reply = probe => reply.map(Some),
        () = ignored, if !pinned => Ok(None),
    };
    link.inbox.if_closed.take();
    outcome
}

pub async fn initialize(link: &Link, us: &Identity, offer: Revision) -> Result<Negotiated, Error> {
    link.inbox.revision.set(None);
    let params = json!({
        "protocolVersion": offer,
        "capabilities": us.capabilities,
        "clientInfo": us.info,
    });
    let reply = link
        .exchange(link.request("initialize", Some(&params)))
        .await?;
    let Some(hello) = reply.result().cloned() else {
        return Ok(Err(reply));
    };
    let revision = handshake_revision(&hello)?;
    link.inbox.revision.set(Some(revision));
    let status = link
        .notify("notifications/initialized", None, &Headers::new())
        .await?;
    if let Some(status) = status.filter(|status| *status >= 400) {
        return Err(Error::Refused(format!(
            "notifications/initialized got HTTP {status}"
        )));
    }
    if let Some(http) = link.streamable() {
        http.listen().await;
    }
    Ok(Ok(Agreement { revision, hello }))
}

pub fn handshake_revision(hello: &Value) -> Result<Revision, Error> {
    let named = &hello["protocolVersion"];
    match named.as_str().and_then(Revision::parse) {
        Some(revision) if revision.has_handshake() => Ok(revision),
        Some(revision) => Err(Error::Refused(format!(
            "the server answered `initialize` with {revision}, which has no `initialize`"
        ))),
        None => Err(unknown(named)),
    }
}

fn unknown(named: &Value) -> Error {
    let known = Revision::ALL.map(Revision::name).join(", ");
    Error::Refused(format!(
        "the server speaks {named}, and Proofmark speaks {known}"
    ))
}
