//! Drivers act on the outside world and report what they saw. They know no verdicts.

pub mod agent;
mod arrival;
pub mod build;
pub mod caches;
pub mod clients;
mod compare;
mod connections;
mod copier;
mod copy;
pub mod disk;
pub mod editor;
mod edits;
pub mod explorers;
mod file_error;
pub mod file_name;
mod files;
pub mod gateway;
pub mod host;
pub mod http;
pub mod line_splitter;
mod lines;
mod marks;
pub mod mcp;
mod mirror;
mod originals;
pub mod platform;
pub mod process;
mod request;
mod run;
pub mod service;
mod snapshot;
pub mod subject;
mod surroundings;
#[cfg(feature = "tls")]
mod tls;
pub mod toolchain;
mod tracer;
mod transport;
mod twin;
mod value;
mod walk;
mod websocket;
pub mod wire;

pub use host::Host;
pub use surroundings::{Folders, Records, Sink};

use crate::journal::Fault;
use crate::journal::json::read;
use crate::suite::actions::{Action, Definition, with_action};
use crate::suite::plan::{Fields, Step};
use serde_json::Value;
use std::rc::Rc;
use std::time::Duration;

/// How an action is carried out.
#[expect(
    async_fn_in_trait,
    reason = "a lane has one thread, so no future needs to be `Send`"
)]
pub trait Perform: Definition {
    /// True if it watches the time limit itself, so that it can say what was printed by then.
    const KEEPS_TIME: bool = false;

    async fn perform(
        drivers: &Drivers,
        request: Self::Request,
        terms: Terms<'_>,
    ) -> Result<Self::Reply, Fault>;
}

/// What a driver is told of its step, beside the request.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub limit: Duration,
    /// The fields of the result that the suite reads. A costly one need not be made otherwise.
    pub read: &'a Fields,
    /// The step's index, so that an attempt can go on where the last one stopped.
    pub step: usize,
    /// The index of the step that its `since` names.
    pub since: Option<usize>,
    /// Where an explorer's records go.
    pub history: Option<&'a dyn explorers::History>,
}

impl<'a> Terms<'a> {
    /// For a request that belongs to no plan.
    pub fn alone(limit: Duration, read: &'a Fields) -> Self {
        Self {
            limit,
            read,
            step: 0,
            since: None,
            history: None,
        }
    }
}

/// All of one lane's drivers.
pub struct Drivers {
    pub host: Rc<Host>,
    pub services: Rc<service::Services>,
    pub recorders: wire::Recorders,
    connections: connections::Connections,
    agents: agent::Agents,
    builds: build::Builds,
    explorers: explorers::Memory,
}

impl Drivers {
    pub fn new(host: Host) -> Self {
        Self {
            host: Rc::new(host),
            services: Rc::default(),
            recorders: wire::Recorders::default(),
            connections: connections::Connections::default(),
            agents: agent::Agents::default(),
            builds: build::Builds::default(),
            explorers: explorers::Memory::default(),
        }
    }

    /// Comes before a step's first attempt.
    pub async fn enter(&self, step: &Step) {
        self.services.expect_exits(&step.expects_exit);
        if step.is_marked {
            self.host.marks.mark(step.index).await;
        }
    }

    /// One attempt of one step. Dropping the future kills the processes that it was waiting for.
    pub async fn attempt(
        &self,
        action: Action,
        request: &Value,
        terms: Terms<'_>,
    ) -> Result<Value, Fault> {
        self.explorers.note(action, request, terms.limit);
        with_action!(action, A => {
            let reply = self.perform::<A>(request, terms).await?;
            serde_json::to_value(reply).map_err(Fault::could_not_run)
        })
    }

    /// The same for an action that the caller knows, which gives the reply in its own type.
    pub async fn perform<A: Perform>(
        &self,
        request: &Value,
        terms: Terms<'_>,
    ) -> Result<A::Reply, Fault> {
        let attempt = A::perform(self, read(request).map_err(Fault::invalid)?, terms);
        if A::KEEPS_TIME {
            return attempt.await;
        }
        let limit = humantime::format_duration(terms.limit);
        let late = |_| Fault::timed_out(format!("no answer within {limit}"));
        (tokio::time::timeout(terms.limit, attempt).await).map_err(late)?
    }

    /// Stops everything in good order, and reports what would have been left running.
    pub async fn shut_down(&self) {
        self.builds.shutdown(&self.host).await;
        self.services.stop_all(&self.host).await;
        self.connections.close().await;
        self.recorders.close().await;
        self.host.processes.report_leaks(&self.host).await;
        self.host.report_changed_originals().await;
    }
}
