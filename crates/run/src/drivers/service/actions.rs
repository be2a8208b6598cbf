//! The actions on a service.

use crate::drivers::arrival::after_any_exit;
use crate::drivers::lines::LogReader;
use crate::drivers::process::{Exit, LEAK_GRACE, Member};
use crate::drivers::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::mcp::Observed;
use crate::journal::replies::service::{Line, Logged, Members, Started, Stopped, Waited};
use crate::suite::actions::mcp::{McpAction, Request};
use crate::suite::actions::process::{ProcessesAction, Signal, SignalAction, Wait, WaitAction};
use crate::suite::actions::service::{
    AwaitLine, LogAction, Send, SendAction, SendMessage, Start, StartAction, Stop, StopAction,
};
use crate::suite::values::ShortOr;
use std::rc::Rc;
use tokio::time::{Instant, timeout};

impl Perform for StartAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Start,
        terms: Terms<'_>,
    ) -> Result<Started, Fault> {
        let Drivers { host, services, .. } = drivers;
        services.start(host, request, terms.limit).await
    }
}

impl Perform for McpAction {
    async fn perform(drivers: &Drivers, request: Request, _: Terms<'_>) -> Result<Observed, Fault> {
        drivers.services.mcp(request).await
    }
}

impl Perform for SendAction {
    async fn perform(drivers: &Drivers, request: Send, _: Terms<'_>) -> Result<Line, Fault> {
        match request {
            Send::Line(request) => drivers.services.send(&drivers.host, request).await,
            Send::Message(SendMessage { to, text, json }) => {
                let text = json.map_or_else(|| text.unwrap_or_default().0, |json| json.to_string());
                drivers.connections.link(&to)?.send(text).await?;
                Ok(Line { text: None })
            }
        }
    }
}

impl Perform for LogAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: ShortOr<AwaitLine>,
        terms: Terms<'_>,
    ) -> Result<Logged, Fault> {
        let (services, host) = (&drivers.services, &drivers.host);
        let request = match request {
            ShortOr::Short(name) => return services.log(&name).map(Logged::Whole),
            ShortOr::Full(request) => request,
        };
        let process = services.process(&request.service)?;
        let period = host.marks.since(terms.since)?;
        let earlier = services.readers.borrow_mut().remove(&terms.step);
        let earlier = earlier.filter(|reader| Rc::ptr_eq(&reader.process.stdout, &process.stdout));
        let mut reader = earlier.unwrap_or_else(|| LogReader::new(process, period));
        if request.silent {
            host.marks.catch_up().await;
        }
        let deadline = (!request.silent).then(|| Instant::now() + terms.limit);
        let arrival = reader.next(&request.wanted, deadline, &host.redactor).await;
        services.readers.borrow_mut().insert(terms.step, reader);
        Ok(Logged::Awaited(after_any_exit(arrival?).await))
    }
}

impl Perform for StopAction {
    async fn perform(drivers: &Drivers, request: Stop, terms: Terms<'_>) -> Result<Stopped, Fault> {
        let Drivers { host, services, .. } = drivers;
        services.stop(host, request, terms.read.names("how")).await
    }
}

fn listed(members: Vec<Member>) -> Members {
    let row = |member: Member| (MaybeRedacted::Plain(member.pid), member.description);
    let (pids, commands) = members.into_iter().map(row).unzip();
    Members { pids, commands }
}

impl Perform for SignalAction {
    async fn perform(drivers: &Drivers, request: Signal, _: Terms<'_>) -> Result<Members, Fault> {
        let name = &request.service;
        let process = drivers.services.process(name)?;
        let reached = process.signal(request.name, request.to).await;
        match (reached.is_empty(), process.exit()) {
            (false, _) => Ok(listed(reached)),
            (true, Some(exit)) => Err(Fault::broke(format!(
                "`{name}` {exit} before it was signalled{}",
                process.tail()
            ))),
            (true, None) => Err(Fault::could_not_run(format!(
                "the signal reached no process of `{name}`"
            ))),
        }
    }
}

impl Perform for ProcessesAction {
    async fn perform(drivers: &Drivers, name: String, _: Terms<'_>) -> Result<Members, Fault> {
        Ok(listed(drivers.services.process(&name)?.members().await))
    }
}

impl Perform for WaitAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: ShortOr<Wait>,
        terms: Terms<'_>,
    ) -> Result<Waited, Fault> {
        let (services, request) = (&drivers.services, request.full());
        let name = request.service;
        let (service, process) = (services.running(&name)?, services.process(&name)?);
        let Ok(exit) = timeout(terms.limit, process.ended()).await else {
            return Ok(Waited {
                ended: false,
                exit: None,
                survivors: Vec::new(),
                last_words: process.tail(),
            });
        };
        service.stopping.set(true);
        let grace = request.grace.map_or(LEAK_GRACE, |grace| grace.0);
        let survivors = process.survivors(grace).await;
        process.wait().await;
        services.remove(&name);
        services.expected.borrow_mut().remove(&name);
        // Ends its MCP sessions, and with them a bridge.
        service.stop(&drivers.host, false, false).await;
        Ok(Waited {
            ended: true,
            exit: (exit != Exit::Unknown).then_some(MaybeRedacted::Plain(exit.code())),
            survivors,
            last_words: match exit.code() {
                0 => String::new(),
                _ => process.tail(),
            },
        })
    }
}
