//! Turns a verb into a command line, and the reply with the same token into a result.

use super::connection::Connection;
use super::line::{self, Event, Reply};
use crate::drivers::host::random_hex;
use crate::journal::Fault;
use crate::journal::replies::agent::AgentReply;
use crate::suite::actions::agent::Verb;
use serde_json::json;

/// The exchange, apart from `events`.
pub async fn perform(connection: &mut Connection, verb: &Verb) -> Result<AgentReply, Fault> {
    let mut result = AgentReply {
        greeting: connection.greeting.clone(),
        ..AgentReply::default()
    };
    connection.catch_up().await?;
    let token = random_hex(8)?;
    let Some(command) = command(verb, &token) else {
        return Ok(result);
    };
    connection.send(&command).await?;
    let event = match verb {
        Verb::Scan | Verb::Line { answer: None, .. } => return Ok(result),
        Verb::Line {
            answer: Some(answer),
            ..
        } => {
            let matches = |it: &Event| it.level != "HEARTBEAT" && answer.is_match(&it.message);
            (connection.wait_for(|it| matches(it).then_some(())).await?).0
        }
        _ => {
            let ours = |event: &Event| {
                line::parse_reply(event)
                    .filter(|it| it.0 == token)
                    .map(|it| it.1)
            };
            let (event, reply) = connection.wait_for(ours).await?;
            if !take_reply(verb, reply?, &mut result) {
                let message = format!("the agent answered {command:?} with {:?}", event.message);
                return Err(Fault::broke(message));
            }
            event
        }
    };
    (result.reply, result.timestamp) = (Some(event.message), Some(event.timestamp));
    Ok(result)
}

fn command(verb: &Verb, token: &str) -> Option<String> {
    Some(match verb {
        Verb::Connect | Verb::Disconnect => return None,
        Verb::Build(build) => {
            let owner = build.owner.as_ref().map(|owner| format!(" owner={owner}"));
            let (state, owner) = (build.state.word(), owner.unwrap_or_default());
            format!("BUILD {state} request={token}{owner}")
        }
        Verb::Doctor => format!("DOCTOR {token}"),
        Verb::Verify(verify) => format!("VERIFY {token} {} {}", verify.class, verify.sha256),
        Verb::Reload(control) => format!("RELOAD {} request={token}", control.word()),
        Verb::Scan => "SCAN".to_owned(),
        Verb::Line { text, .. } => text.clone(),
    })
}

/// Puts what the reply says into `result`. False if it has our token but answers another question.
fn take_reply(verb: &Verb, reply: Reply, result: &mut AgentReply) -> bool {
    match (verb, reply) {
        (
            Verb::Build(sent),
            Reply::Build {
                accepted,
                state,
                owner,
            },
        ) => {
            result.accepted = Some(accepted);
            state == sent.state.word() && owner.as_deref() == sent.owner.as_deref()
        }
        (Verb::Doctor, Reply::Doctor(report)) => {
            result.data = Some(report.into());
            true
        }
        (Verb::Verify(sent), Reply::Verify(report)) => {
            let report = result.data.insert(report.into());
            report["className"] == *sent.class && report["expectedSha256"] == *sent.sha256
        }
        (Verb::Reload(sent), Reply::Reload(state)) => {
            result.data = Some(json!(state));
            state.action == sent.word()
        }
        _ => false,
    }
}

/// What a silent agent failed to do, in words that name the capability.
pub fn unanswered(verb: &Verb) -> String {
    let capability = match verb {
        Verb::Build(_) => "acknowledged BUILD",
        Verb::Doctor => "DOCTOR",
        Verb::Verify(_) => "VERIFY",
        Verb::Reload(_) => "RELOAD",
        Verb::Line {
            answer: Some(answer),
            ..
        } => return format!("no event matched `{answer}`"),
        _ => return "it did not read the command".to_owned(),
    };
    format!("it seems to lack the {capability} capability, which Reclazz has from 1.4.0 on")
}
