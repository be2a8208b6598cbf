//! A client for a reload agent's loopback socket, protocols 1 and 2.

mod connection;
mod exchange;
pub mod line;

use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::agent::AgentReply;
use crate::suite::actions::agent::{AgentAction, Request, Target, Verb};
use connection::Connection;
use line::Endpoint;
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Mutex;

/// A lane's named connections. One survives a step that times out, since a disconnect that the
/// suite did not ask for would change what is being tested.
#[derive(Default)]
pub struct Agents {
    named: RefCell<BTreeMap<String, Rc<Mutex<Option<Open>>>>>,
}

struct Open {
    target: Target,
    connection: Connection,
}

impl Perform for AgentAction {
    async fn perform(
        drivers: &Drivers,
        request: Request,
        _: Terms<'_>,
    ) -> Result<AgentReply, Fault> {
        let slot = match &request.connection {
            Some(name) => Rc::clone(
                drivers
                    .agents
                    .named
                    .borrow_mut()
                    .entry(name.clone())
                    .or_default(),
            ),
            None => Rc::default(),
        };
        let mut slot = slot.lock().await;
        let name = request.connection.as_deref().unwrap_or_default();
        let misused = |how| Fault::invalid(format!("the connection `{name}` {how}"));
        let disconnect = matches!(request.verb, Verb::Disconnect);
        let open = match (&mut *slot, &request.target) {
            (Some(open), Some(target)) if open.target != *target => {
                return Err(misused("is open to another target"));
            }
            (Some(open), _) => open,
            (vacant @ None, Some(target)) if !disconnect => {
                let connection = connect(&locate(drivers, target)?, request.within).await?;
                let target = target.clone();
                vacant.insert(Open { target, connection })
            }
            (None, _) => return Err(misused("is not open")),
        };
        let result = ask(&mut open.connection, &request).await?;
        if (disconnect || request.connection.is_none())
            && let Some(mut open) = slot.take()
        {
            open.connection.close().await;
        }
        Ok(result)
    }
}

fn locate(Drivers { host, services, .. }: &Drivers, target: &Target) -> Result<Endpoint, Fault> {
    let bare = |port| Endpoint { port, token: None };
    match target {
        Target::Port(port) => Ok(bare(*port)),
        Target::PortFile(file) => read_port_file(&host.path(file)),
        Target::Service(name) => match services.address(name).and_then(|it| it.port_file) {
            Some(file) => read_port_file(&file),
            None => services.port(name).map(bare),
        },
    }
}

fn read_port_file(file: &Path) -> Result<Endpoint, Fault> {
    let name = file.display();
    let bytes = crate::suite::user_files::read_file(file).map_err(|error| {
        Fault::unreachable(format!("cannot read the agent's port file {name}: {error}"))
    })?;
    let endpoint = line::parse_port_file(&encoding_rs::UTF_8.decode(&bytes).0);
    let problem = "does not hold a port, or a port and a `token=` line";
    endpoint.ok_or_else(|| Fault::broke(format!("{name} {problem}")))
}

async fn connect(endpoint: &Endpoint, within: Option<Duration>) -> Result<Connection, Fault> {
    let silent = |waited| format!("no greeting from port {} within {waited}", endpoint.port);
    limited(within, Connection::open(endpoint), silent).await
}

async fn ask(connection: &mut Connection, request: &Request) -> Result<AgentReply, Fault> {
    let release = connection.greeting["agent"].to_string();
    let silent = |waited| {
        let why = exchange::unanswered(&request.verb);
        format!("the agent, release {release}, gave no answer within {waited}: {why}")
    };
    let exchange = exchange::perform(connection, &request.verb);
    let mut result = limited(request.within, exchange, silent).await?;
    result.events = Vec::from_iter(connection.take_events().iter().map(|event| json!(event)));
    Ok(result)
}

async fn limited<T>(
    within: Option<Duration>,
    work: impl Future<Output = Result<T, Fault>>,
    silent: impl FnOnce(humantime::FormattedDuration) -> String,
) -> Result<T, Fault> {
    let Some(limit) = within else {
        return work.await;
    };
    let late = |_| Fault::timed_out(silent(humantime::format_duration(limit)));
    tokio::time::timeout(limit, work).await.map_err(late)?
}
