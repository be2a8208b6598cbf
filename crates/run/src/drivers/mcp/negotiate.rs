//! Agreeing on a revision: by `server/discover` if the server knows it, else by `initialize`.

use std::pin::pin;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{sleep, timeout};

use super::error::Error;
use super::headers::{self, Headers};
use super::link::{Link, Outgoing, Wire};
use super::reply::Reply;
use crate::suite::actions::mcp::Revision;

const DISCOVER: &str = "server/discover";
const UNSUPPORTED_VERSION: i64 = -32022;
/// Errors that only a server without a handshake gives.
const MODERN_ERRORS: [i64; 3] = [-32020, -32021, UNSUPPORTED_VERSION];

/// How long the probe may go unanswered before we send a `ping`, and again after an older server
/// has answered that.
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
    pub fn stamp(&self, params: &mut Value, revision: &str) {
        let Some(meta) = meta_of(params) else { return };
        for (key, value) in [
            ("protocolVersion", revision.into()),
            ("clientInfo", self.info.clone()),
            ("clientCapabilities", self.capabilities.clone().into()),
        ] {
            meta.entry(format!("io.modelcontextprotocol/{key}"))
                .or_insert(value);
        }
    }
}

/// Adds `_meta` if need be. None if the suite has made it, or the parameters, no map.
pub fn meta_of(params: &mut Value) -> Option<&mut Map<String, Value>> {
    let meta = params.as_object_mut()?.entry("_meta");
    meta.or_insert_with(|| json!({})).as_object_mut()
}

pub struct Agreement {
    pub revision: Revision,
    /// The result of `initialize` or `server/discover`, as it came.
    pub hello: Value,
}

/// An agreement, or the reply that refused one.
pub type Negotiated = Result<Agreement, Reply>;

/// With `is_patient`, silence is never taken for an older server: the step's timeout decides.
pub async fn negotiate(
    link: &Link,
    us: &Identity,
    offer: Revision,
    is_patient: bool,
) -> Result<Negotiated, Error> {
    if offer.has_handshake() {
        return initialize(link, us, offer.name()).await;
    }
    let older = Revision::NEWEST_WITH_HANDSHAKE.name();
    let mut probe = pin!(link.exchange(discover(link, us, offer.name())));
    let mut reply = match link.wire {
        Wire::Stdio(_) => match answer(link, us, offer, probe.as_mut(), is_patient).await? {
            Some(reply) => reply,
            None => return initialize_unless_late(link, us, probe).await,
        },
        _ => match probe.await {
            // Whatever an older server makes of the probe, `initialize` will tell more.
            Err(Error::Protocol(_)) => return initialize(link, us, older).await,
            reply => reply?,
        },
    };
    if reply.error()["code"] == UNSUPPORTED_VERSION && best(&reply) == Some(offer) {
        reply = link.exchange(discover(link, us, offer.name())).await?;
    }
    let discovered = reply.result().filter(|r| r["supportedVersions"].is_array());
    let modern = discovered.is_some() || is_modern_error(&reply);
    match (best(&reply), discovered) {
        _ if !modern => initialize(link, us, older).await,
        (Some(revision), _) if revision.has_handshake() => {
            initialize(link, us, revision.name()).await
        }
        (Some(revision), Some(hello)) => {
            link.inbox.revision.set(Some(revision));
            let hello = hello.clone();
            Ok(Ok(Agreement { revision, hello }))
        }
        (None, Some(hello)) => Err(unknown(&hello["supportedVersions"])),
        (_, None) => Ok(Err(reply)),
    }
}

/// Offers a revision that does not exist: in a handshake, unless it is dated after the last of those.
pub async fn invent(link: &Link, us: &Identity, invented: &str) -> Result<Negotiated, Error> {
    if invented < Revision::NEWEST.name() {
        return initialize(link, us, invented).await;
    }
    match link.exchange(discover(link, us, invented)).await? {
        refusal if refusal.result().is_none() => Ok(Err(refusal)),
        _ => Err(Error::Invented(invented.to_owned())),
    }
}

pub fn is_modern_error(reply: &Reply) -> bool {
    (reply.error()["code"].as_i64()).is_some_and(|code| MODERN_ERRORS.contains(&code))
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

fn discover(link: &Link, us: &Identity, offer: &str) -> Outgoing {
    let mut params = json!({});
    us.stamp(&mut params, offer);
    let mut out = link.request(DISCOVER, Some(&params));
    out.headers = headers::derived(DISCOVER, &params, &[]);
    (out.headers).push((headers::VERSION.to_owned(), offer.to_owned()));
    out.may_lose_id = true;
    out
}

/// How much longer to wait for the probe's answer.
fn time_left(is_likely: bool) -> Duration {
    if is_likely { PROBE_LIMIT } else { PROBE_GRACE }
}

/// A stdio server's answer to the probe, or none if it seems to ignore it.
async fn answer(
    link: &Link,
    us: &Identity,
    offer: Revision,
    probe: impl Future<Output = Result<Reply, Error>>,
    is_patient: bool,
) -> Result<Option<Reply>, Error> {
    // Silence alone cannot tell a server that ignores the probe from one that is still starting.
    let ignored = async {
        sleep(PROBE_GRACE).await;
        // Without `_meta`, it would put a server of both eras into the older one.
        let mut params = json!({});
        us.stamp(&mut params, offer.name());
        let ping = link.request("ping", Some(&params));
        let pong = timeout(PROBE_LIMIT, link.exchange(ping)).await;
        // Only an older server has a `ping` with a bare result. Any other does answer, in time.
        let is_only_slow = matches!(pong, Ok(Ok(reply))
            if reply.result().is_none_or(|result| result.get("resultType").is_some()));
        sleep(time_left(is_only_slow)).await;
    };
    link.inbox.is_probing.set(true);
    let outcome = tokio::select! {
        biased;
        reply = probe => reply.map(Some),
        () = ignored, if !is_patient => Ok(None),
    };
    link.inbox.is_probing.set(outcome.is_err());
    outcome
}

/// A server that was only very slow answers the probe after all, and `initialize` has misled it.
async fn initialize_unless_late(
    link: &Link,
    us: &Identity,
    probe: impl Future<Output = Result<Reply, Error>>,
) -> Result<Negotiated, Error> {
    let outcome = initialize(link, us, Revision::NEWEST_WITH_HANDSHAKE.name()).await?;
    match timeout(time_left(outcome.is_err()), probe).await {
        Ok(Ok(reply)) if best(&reply).is_some_and(|best| !best.has_handshake()) => {
            Err(Error::LateProbe)
        }
        _ => Ok(outcome),
    }
}

pub async fn initialize(link: &Link, us: &Identity, offer: &str) -> Result<Negotiated, Error> {
    link.inbox.revision.set(None);
    let params = json!({
        "protocolVersion": offer,
        "capabilities": us.capabilities,
        "clientInfo": us.info,
    });
    let request = link.request("initialize", Some(&params));
    let reply = link.exchange(request).await?;
    let Some(hello) = reply.result().cloned() else {
        return Ok(Err(reply));
    };
    if hello["protocolVersion"] == offer && Revision::parse(offer).is_none() {
        return Err(Error::Invented(offer.to_owned()));
    }
    let revision = handshake_revision(&hello)?;
    link.inbox.revision.set(Some(revision));
    let told = link.notify("notifications/initialized", None, Headers::new());
    if let Some(status @ 400..) = told.await?.status {
        let problem = format!("notifications/initialized got HTTP {status}");
        return Err(Error::Refused(problem));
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
    let problem = format!("the server speaks {named}, and Proofmark speaks {known}");
    Error::Refused(problem)
}
