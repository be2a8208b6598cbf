//! A lane's connections. A transport carries bytes, a framing makes messages of them, and a link
//! holds those messages and speaks JSON-RPC.

mod dial;
mod framing;
mod link;

use super::arrival::after_any_exit;
use super::process::Capture;
use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::journal::replies::arrival::Arrival;
use crate::journal::replies::connection::{Answered, Connected, Ending};
use crate::suite::actions::connection::{
    ClosedAction, Connect, ConnectAction, DisconnectAction, Receive, ReceiveAction, Rpc, RpcAction,
};
use dial::{NoChannel, dial};
use link::Link;
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::time::Instant;

#[derive(Default)]
pub struct Connections {
    /// A closed one stays, since what it received can still be read.
    links: RefCell<BTreeMap<String, Rc<Link>>>,
    opened: Cell<usize>,
}

impl Connections {
    pub(super) fn link(&self, name: &str) -> Result<Rc<Link>, Fault> {
        let missing = || format!("the connection `{name}` is not open; add `connect: {name}`");
        (self.links.borrow().get(name).cloned()).ok_or_else(|| Fault::invalid(missing()))
    }

    pub(super) async fn close(&self) {
        for link in self.links.take().values() {
            link.close().await;
        }
    }
}

impl Perform for ConnectAction {
    async fn perform(
        drivers: &Drivers,
        Connect { name, spec }: Connect,
        _: Terms<'_>,
    ) -> Result<Connected, Fault> {
        let (host, connections) = (&drivers.host, &drivers.connections);
        let old = connections.links.borrow_mut().remove(&name);
        if let Some(old) = old {
            old.close().await;
        }
        let channel = match dial(drivers, &spec).await {
            Ok(channel) => channel,
            Err(NoChannel::Fault(fault)) => return Err(fault),
            Err(NoChannel::Refused(why)) => return Ok(Connected { error: Some(why) }),
        };
        connections.opened.update(|count| count + 1);
        let number = connections.opened.get();
        let log = format!("connection-{number:03}-{}.log", host.log_name(&name));
        let link = Link::open(host, &name, channel, spec.answers, Capture::new(host, &log));
        connections.links.borrow_mut().insert(name, link);
        Ok(Connected { error: None })
    }
}

impl Perform for DisconnectAction {
    async fn perform(drivers: &Drivers, name: String, _: Terms<'_>) -> Result<Done, Fault> {
        drivers.connections.link(&name)?.close().await;
        Ok(Done {})
    }
}

impl Perform for ClosedAction {
    const KEEPS_TIME: bool = true;

    async fn perform(drivers: &Drivers, name: String, terms: Terms<'_>) -> Result<Ending, Fault> {
        drivers.connections.link(&name)?.ending(terms.limit).await
    }
}

impl Perform for ReceiveAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Receive,
        terms: Terms<'_>,
    ) -> Result<Arrival, Fault> {
        let link = drivers.connections.link(&request.from)?;
        let marks = &drivers.host.marks;
        let period = marks.since(terms.since)?;
        if request.silent {
            marks.catch_up().await;
            return Ok(link.look(period, &request.wanted));
        }
        let arrival = link.receive(period, &request.wanted, Instant::now() + terms.limit);
        Ok(after_any_exit(arrival.await?).await)
    }
}

impl Perform for RpcAction {
    async fn perform(drivers: &Drivers, request: Rpc, _: Terms<'_>) -> Result<Answered, Fault> {
        let link = drivers.connections.link(&request.to)?;
        let mut message = json!({ "jsonrpc": "2.0", "method": request.method });
        if let Some(params) = request.params {
            message["params"] = params;
        }
        let response = match request.notify {
            true => link.send(message.to_string()).await.map(|()| None)?,
            false => Some(link.call(message).await?),
        };
        Ok(Answered { response })
    }
}
