//! How `signal`, `wait` and `processes` are judged.

use super::judging::{Effects, Judging, Seen};
use crate::journal::Anomaly;
use crate::journal::replies::service::Waited;
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::process::{ProcessesAction, SignalAction, WaitAction};
use crate::suite::plan::Step;
use crate::suite::rules;
use serde_json::{Value, json};
use std::time::Duration;

impl Judging for SignalAction {}

impl Judging for ProcessesAction {}

#[derive(Debug, thiserror::Error)]
#[error("the service did not exit within {}{last_words}", humantime::format_duration(*limit))]
struct StillRunning {
    limit: Duration,
    last_words: String,
}

impl Cause for StillRunning {
    fn code(&self) -> &str {
        "still-running"
    }
}

impl Judging for WaitAction {
    fn result(_: Seen<'_>, reply: Waited, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({ "exit": reply.exit, "survivors": reply.survivors }))
    }

    fn remember(
        seen: Seen<'_>,
        reply: &Waited,
        effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        let service = seen.request::<Self>()?.full().service;
        if !reply.survivors.is_empty() && !seen.step.checked.includes("survivors") {
            let survivors = reply.survivors.join(", ");
            let detail = format!("`{service}` left a process running, now killed: {survivors}");
            (effects.anomalies).push(Anomaly::new(rules::PROCESS_LEAK, detail).at(&service));
        }
        if reply.ended {
            effects.domains.mcp.end_sessions(&service);
            effects.stopped = Some(service);
        }
        Ok(())
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let reply = seen.reply::<Self>().map_err(OffPlan)?;
        let (limit, last_words) = (seen.step.timeout, reply.last_words);
        match reply.ended {
            true => Ok(()),
            false => Err(StillRunning { limit, last_words }.into()),
        }
    }

    fn checks_itself(_: &Step) -> bool {
        true
    }
}
