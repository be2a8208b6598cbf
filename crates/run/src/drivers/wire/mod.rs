//! Recorders: a loopback endpoint for each actor, which forwards to one service and journals all
//! that passes. The endpoint says who spoke, so attribution needs no help from the client.

mod http;
mod lines;
pub mod shim;
mod sockets;
mod tap;

use super::service::Services;
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::wire::{
    Coverage, CoverageAction, Protocol, RecorderSpec, Wire, WireAction,
};
use crate::suite::values::Env;
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::time::Duration;
use tap::{Actor, Shared, Tap};
use tokio::net::TcpListener;
use tokio::task::{JoinSet, yield_now};
use url::Position;

/// How an MCP client reaches the recorder that stands in for its server.
pub(super) enum McpEndpoint {
    Http { url: String, headers: Env },
    Stdio { argv: Vec<String> },
}

#[derive(Default)]
pub struct Recorders {
    actors: RefCell<Vec<Rc<Actor>>>,
    listeners: RefCell<JoinSet<()>>,
    shared: Rc<Shared>,
}

impl Recorders {
    /// Starts listening, and gives `recorders` as expressions read it.
    pub fn open(
        &self,
        host: &Rc<Host>,
        services: &Rc<Services>,
        specs: &BTreeMap<String, RecorderSpec>,
    ) -> Result<Value, Fault> {
        let unable =
            |error| Fault::could_not_run(format!("a recorder cannot listen on loopback: {error}"));
        let mut context = Map::new();
        for (recorder, spec) in specs {
            let mut endpoints = Map::new();
            for name in &spec.actors {
                let listener = listen().map_err(unable)?;
                let port = listener.local_addr().map_err(unable)?.port();
                let endpoint = match spec.protocol {
                    Protocol::Http => {
                        json!({ "port": port, "url": format!("http://127.0.0.1:{port}") })
                    }
                    Protocol::Stdio => json!({ "port": port, "command": shim::command(port)? }),
                    Protocol::Lines => json!({ "port": port }),
                };
                endpoints.insert(name.clone(), endpoint);
                let actor = Rc::new(Actor {
                    host: host.clone(),
                    services: services.clone(),
                    shared: self.shared.clone(),
                    recorder: recorder.clone(),
                    name: name.clone(),
                    spec: spec.clone(),
                    port,
                    unfinished: Default::default(),
                });
                self.actors.borrow_mut().push(actor.clone());
                (self.listeners.borrow_mut()).spawn_local(accept(listener, actor));
            }
            context.insert(recorder.clone(), endpoints.into());
        }
        Ok(context.into())
    }

    fn actor(&self, recorder: &str, name: &str) -> Result<Rc<Actor>, Fault> {
        let actors = self.actors.borrow();
        let found = (actors.iter()).find(|actor| actor.recorder == recorder && actor.name == name);
        let missing = || Fault::invalid(format!("the recorder `{recorder}` has no actor `{name}`"));
        found.cloned().ok_or_else(missing)
    }

    pub(super) fn mcp_endpoint(&self, recorder: &str, actor: &str) -> Result<McpEndpoint, Fault> {
        let actor = self.actor(recorder, actor)?;
        match actor.spec.protocol {
            Protocol::Stdio => shim::command(actor.port).map(|argv| McpEndpoint::Stdio { argv }),
            Protocol::Http => {
                let (url, headers) = (actor.upstream_url()?, actor.address()?.headers);
                let target = &url[Position::BeforePath..Position::AfterQuery];
                let url = format!("http://127.0.0.1:{}{target}", actor.port);
                Ok(McpEndpoint::Http { url, headers })
            }
            Protocol::Lines => Err(Fault::invalid(format!(
                "the recorder `{recorder}` is not in front of an MCP server"
            ))),
        }
    }

    /// Journals what the kernel has already received. A busy actor ends this after a bounded time.
    pub async fn flush(&self) {
        for _ in 0..20 {
            let before = self.shared.bytes.get();
            // The sleep makes the runtime poll its sockets; the yield lets the woken tasks run.
            for _ in 0..2 {
                tokio::time::sleep(Duration::from_millis(1)).await;
                yield_now().await;
            }
            if self.shared.bytes.get() == before {
                break;
            }
        }
    }

    /// Waits for the stdio servers of an actor that has gone. One may store its data only as it ends.
    pub async fn await_servers(&self, actor: &str) {
        let servers = self.shared.servers.borrow().clone();
        for (_, server) in servers.iter().filter(|(owner, _)| owner == actor) {
            super::service::end_after_input(server).await;
        }
    }

    pub(super) async fn close(&self) {
        if !self.actors.borrow().is_empty() {
            self.flush().await;
        }
        self.listeners.take().shutdown().await;
        for (_, server) in self.shared.servers.take() {
            super::service::end_after_input(&server).await;
        }
    }
}

/// Brings the journal up to date. The judge reads the traffic from there.
impl Perform for WireAction {
    async fn perform(drivers: &Drivers, request: Wire, _: Terms<'_>) -> Result<Done, Fault> {
        let actor = drivers.recorders.actor(&request.recorder, &request.actor)?;
        drivers.recorders.flush().await;
        if actor.unfinished.get() > 0 {
            let connection = 0;
            Tap { actor, connection }.fail("a request has begun and is not finished");
        }
        Ok(Done {})
    }
}

/// The judge makes its result from the request and the plan.
impl Perform for CoverageAction {
    async fn perform(_: &Drivers, _: Coverage, _: Terms<'_>) -> Result<Done, Fault> {
        Ok(Done {})
    }
}

fn listen() -> std::io::Result<TcpListener> {
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    socket.listen(1024)
}

async fn accept(listener: TcpListener, actor: Rc<Actor>) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = listener.accept().await;
        let tap = Tap::open(&actor);
        match accepted {
            Ok((stream, _)) => {
                let _ = stream.set_nodelay(true);
                match actor.spec.protocol {
                    Protocol::Http => connections.spawn_local(http::serve(stream, tap)),
                    Protocol::Lines => connections.spawn_local(lines::to_socket(stream, tap)),
                    Protocol::Stdio => connections.spawn_local(lines::to_process(stream, tap)),
                };
            }
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
            Err(error) => return tap.overflow(&format!("it cannot accept connections: {error}")),
        }
        while connections.try_join_next().is_some() {}
    }
}
