//! The HTTP side: a script at the root, and more scripts under paths of their own.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

use super::conversation::Refusal;
use super::player::{Player, Programme};
use super::session::{Asked, Reply, answer};
use crate::drivers::host::random_hex;
use crate::journal::Fault;
use crate::journal::gateway::Turn;
use crate::suite::clients::script;

/// Where a running gateway takes scripts.
pub const SESSIONS: &str = "/proofmark/sessions";
/// The smallest limit that one of the providers documents.
const LARGEST_BODY: usize = 32 << 20;

/// A listening gateway. Dropping it closes the port and every connection.
pub struct Gateway {
    address: SocketAddr,
    task: JoinHandle<()>,
}

struct State {
    root: Player,
    sessions: HashMap<String, (Player, Vec<Turn>)>,
    log: Box<dyn FnMut(&Turn)>,
}

impl Gateway {
    /// Listens on 127.0.0.1; port 0 lets the system choose. With `repeat`, each new conversation
    /// plays the script from its start. `log` is given every model request before it is answered.
    /// Must be called within a `LocalSet`.
    pub async fn start(
        port: u16,
        programme: Programme,
        repeat: bool,
        log: impl FnMut(&Turn) + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let address = listener.local_addr()?;
        let state = Rc::new(RefCell::new(State {
            root: Player::new(programme, repeat),
            sessions: HashMap::new(),
            log: Box::new(log),
        }));
        let task = tokio::task::spawn_local(accept(listener, state));
        Ok(Self { address, task })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, state: Rc<RefCell<State>>) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely: give some connection time to end.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        let state = Rc::clone(&state);
        let service = service_fn(move |request| handle(Rc::clone(&state), request));
        connections
            .spawn_local(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn handle(
    state: Rc<RefCell<State>>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, hyper::http::Error> {
    let (head, body) = request.into_parts();
    let body = (Limited::new(body, LARGEST_BODY).collect().await).map(|all| all.to_bytes());
    let asked = Asked {
        method: head.method.as_str(),
        path: head.uri.path(),
        query: head.uri.query().unwrap_or_default(),
        headers: &head.headers,
        body: body.as_deref().map_err(|error| {
            Refusal::new("body-size", format!("the body could not be read: {error}")).status(413)
        }),
    };
    let reply = state.borrow_mut().route(asked);
    let response = Response::builder().status(reply.status);
    (response.header(CONTENT_TYPE, reply.content_type)).body(reply.body.into())
}

#[derive(Debug, thiserror::Error)]
enum NoSession {
    #[error("{0}")]
    Body(String),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Script(#[from] script::ScriptError),
    #[error(transparent)]
    Random(#[from] Fault),
}

impl State {
    fn route(&mut self, asked: Asked) -> Reply {
        let Some(rest) = asked.path.strip_prefix(SESSIONS) else {
            let (reply, turn) = answer(&mut self.root, asked);
            (self.log)(&turn);
            return reply;
        };
        if asked.headers.contains_key(ORIGIN) {
            return Reply::problem(403, "web pages may not use sessions");
        }
        if (asked.method, rest) == ("POST", "") {
            let refused = |problem: NoSession| Reply::problem(400, &problem.to_string());
            return self.open(asked.body).unwrap_or_else(refused);
        }
        let rest = rest.strip_prefix('/').unwrap_or_default();
        let (id, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let Some((session, turns)) = self.sessions.get_mut(id) else {
            return Reply::problem(404, "the gateway has no such session");
        };
        if (asked.method, path) == ("DELETE", "") {
            let reply = Reply::json(200, &json!(turns));
            self.sessions.remove(id);
            return reply;
        }
        let (reply, turn) = answer(session, Asked { path, ..asked });
        // A session's contents go to its owner alone, who knows which secrets to redact.
        (self.log)(&turn.without_contents());
        turns.push(turn);
        reply
    }

    fn open(&mut self, body: Result<&[u8], Refusal>) -> Result<Reply, NoSession> {
        let body = body.map_err(|refusal| NoSession::Body(refusal.problem))?;
        let programme: Programme = serde_json::from_slice(body)?;
        script::validate(&programme.script)?;
        let id = random_hex(16)?;
        let reply = Reply::json(201, &json!({"id": id}));
        self.sessions
            .insert(id, (Player::new(programme, false), Vec::new()));
        Ok(reply)
    }
}
