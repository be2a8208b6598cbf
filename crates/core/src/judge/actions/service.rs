//! How `start`, `send`, `log` and `stop` are judged.

use super::arrival;
use super::judging::{Effects, Judging, Seen};
use crate::journal::Anomaly;
use crate::journal::json::read;
use crate::journal::replies::service::{How, Line, Logged, Printed, Stopped};
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::domains::Domains;
use crate::judge::failure::Failure;
use crate::suite::actions::service::{LogAction, SendAction, StartAction, Stop, StopAction};
use crate::suite::actions::{Action, asks_for};
use crate::suite::plan::{Plan, Step};
use crate::suite::rules;
use crate::suite::values::ShortOr;
use serde_json::{Value, json};

impl Judging for StartAction {}

impl Judging for SendAction {
    fn result(seen: Seen<'_>, reply: Line, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(reply.text.as_deref()))
    }
}

impl Judging for LogAction {
    fn result(seen: Seen<'_>, reply: Logged, _: &Domains) -> Result<Value, Departure> {
        Ok(match (seen.request::<Self>()?, reply) {
            (ShortOr::Full(request), Logged::Awaited(reply)) => {
                arrival::result(seen, &request.wanted, reply)
            }
            _ => json!(read::<Printed>(seen.reply)?),
        })
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        match seen.request::<Self>().map_err(OffPlan)? {
            ShortOr::Full(request) => arrival::verify(seen, request.service, &request.wanted),
            ShortOr::Short(_) => Ok(()),
        }
    }

    fn checks_itself(step: &Step) -> bool {
        arrival::source(step).is_some()
    }
}

impl Judging for StopAction {
    fn result(_: Seen<'_>, reply: Stopped, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({ "exit": reply.exit, "how": reply.how }))
    }

    fn remember(
        seen: Seen<'_>,
        reply: &Stopped,
        effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        let request = seen.request::<Self>()?;
        let service = request.service();
        effects.domains.mcp.end_sessions(service);
        // A service that is not ours has no exit: nothing was stopped.
        effects.stopped = reply.exit.as_ref().map(|_| service.to_owned());
        effects.forget = matches!(&request, Stop::Full(options) if options.forget);
        let is_held = seen.plan.rules.has(rules::STOP_EXIT) && !seen.step.checked.includes("exit");
        let is_covered = seen.plan.rules.has(rules::SHUTDOWN_CRASH)
            || matches!(reply.how, How::Closed | How::Exited);
        let is_a_daemon = reply.how == How::Command && is_a_daemon(seen.plan, service);
        let exit = reply.bad_exit(is_a_daemon);
        if let Some(exit) = exit.filter(|_| is_held && is_covered) {
            let detail = format!(
                "`{service}` exited with status {exit} when it was stopped; if that is right, \
                 give the step `expect: {{ exit: {exit} }}`{}",
                reply.last_words
            );
            (effects.anomalies).push(Anomaly::new(rules::SERVICE_EXIT, detail).at(service));
        }
        Ok(())
    }
}

fn is_a_daemon(plan: &Plan, service: &str) -> bool {
    let starts_it = |step: &&Step| {
        step.action == Action::Start
            && step.request.known_text("service").as_deref() == Some(service)
    };
    let spec = (plan.steps.iter().find(starts_it)).and_then(|start| start.request.field("spec"));
    spec.is_some_and(|spec| asks_for(&spec, "pid"))
}
