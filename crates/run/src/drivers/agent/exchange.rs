//! Turns a verb into a command line, and the reply with the same token into a result.

use super::connection::Connection;
use super::line::{self, Event, Reply};
use crate::drivers::host::random_hex;
use crate::journal::Fault;
use crate::journal::replies::agent::Exchange;
use crate::suite::actions::agent::Verb;
use serde_json::{Map, Value, json};

/// The exchange, apart from `events`.
pub async fn perform(connection: &mut Connection, verb: &Verb) -> Result<Exchange, Fault> {
    let mut result = Exchange {
        greeting: connection.greeting.clone(),
        ..Exchange::default()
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
            let matches =
                |event: &Event| event.level != "HEARTBEAT" && answer.is_match(&event.message);
            connection
                .wait_for(|event| matches(event).then_some(()))
                .await?
                .0
        }
        _ => {
            let ours = |event: &Event| {
                line::parse_reply(event)
                    .and_then(|(theirs, reply)| (theirs == token).then_some(reply))
            };
            let (event, reply) = connection.wait_for(ours).await?;
            let answer = answer_to(verb, reply?).ok_or_else(|| {
                Fault::broke(format!(
                    "the agent answered {command:?} with {:?}",
                    event.message
                ))
            })?;
            match answer {
                Answer::Accepted(accepted) => result.accepted = Some(accepted),
                Answer::Report(data) => result.data = Some(data),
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
            format!(
                "BUILD {} request={token}{}",
                build.state.word(),
                owner.unwrap_or_default()
            )
        }
        Verb::Doctor => format!("DOCTOR {token}"),
        Verb::Verify(verify) => format!("VERIFY {token} {} {}", verify.class, verify.sha256),
        Verb::Reload(control) => format!("RELOAD {} request={token}", control.word()),
        Verb::Scan => "SCAN".to_owned(),
        Verb::Line { text, .. } => text.clone(),
    })
}

enum Answer {
    Accepted(bool),
    Report(Value),
}

/// None if the reply has our token but answers another question.
fn answer_to(verb: &Verb, reply: Reply) -> Option<Answer> {
    let has = |report: &Map<String, Value>, key, text| {
        report.get(key).and_then(Value::as_str) == Some(text)
    };
    match (verb, reply) {
        (
            Verb::Build(sent),
            Reply::Build {
                accepted,
                state,
                owner,
            },
        ) => {
            let same = state == sent.state.word() && owner.as_deref() == sent.owner.as_deref();
            same.then_some(Answer::Accepted(accepted))
        }
        (Verb::Doctor, Reply::Doctor(report)) => Some(Answer::Report(report.into())),
        (Verb::Verify(sent), Reply::Verify(report)) => {
            let same = has(&report, "className", &*sent.class)
                && has(&report, "expectedSha256", &*sent.sha256);
            same.then(|| Answer::Report(report.into()))
        }
        (Verb::Reload(sent), Reply::Reload(state)) => {
            (state.action == sent.word()).then(|| Answer::Report(json!(state)))
        }
        _ => None,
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
