//! What a step's request adds to the words of its failure. It is the redacted one, as journaled.

use super::checks::last_name;
use super::failure::{Cause, Failure};
use super::quoting::{BRIEF, FULL, clip, quote};
use crate::journal::FailureKind;
use crate::journal::json::stringify;
use crate::journal::redact::masked;
use crate::suite::actions::Action;
use crate::suite::plan::Step;
use crate::suite::template::Template;
use serde_json::Value;

/// A request in one line: a command as a shell takes it, or else the action and its JSON.
pub fn request_line(action: Action, request: &Value, limit: usize) -> String {
    let spec = request.get("spec").unwrap_or(request);
    // What a `start` adds to its service's own command and variables.
    let added = request.get("args").and_then(Value::as_array);
    let env = [&spec["env"], &request["env"]]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten();
    let env = Value::from_iter(env.map(|(name, value)| (name, value.clone())));
    let words = match (action, spec.get("command").unwrap_or(spec)) {
        (Action::Run | Action::Start, Value::Array(words)) => words
            .iter()
            .chain(added.into_iter().flatten())
            .map(stringify),
        _ => return format!("{} {}", action.name(), quote(request, limit)),
    };
    // Masked before it is quoted too, which changes how a credential is spelled.
    let words = Vec::from_iter(words.map(|word| masked(&word).into_owned()));
    let mut line = clip(&shell_words::join(words), limit);
    for key in ["cwd", "stdin", "env"] {
        // A long `env` would bury the command.
        let is_shown = |value: &&Value| {
            **value != "" && (key != "env" || value.to_string().len() <= 2 * BRIEF)
        };
        let value = Some(if key == "env" { &env } else { &spec[key] })
            .filter(|value| !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty()))
            .filter(is_shown);
        line.extend(value.map(|value| format!("  ({key}: {})", quote(value, limit / 2))));
    }
    line
}

/// The line of a failure that says what its step asked.
pub(super) fn line(step: &Step, request: &Value) -> Option<String> {
    use Action::*;
    let label = match step.action {
        _ if request.is_null() => return None,
        Value | Sleep | Subject | Coverage | Rebuild => return None,
        Run | Start | Mcp | Http | Send | Rpc | Agent | Build | Client => "sent:",
        _ => "request:",
    };
    Some(format!(
        "{label:<9} {}",
        request_line(step.action, request, FULL)
    ))
}

/// Says what `result.value` and `result.same` stand for, since those names tell nothing alone.
pub(super) fn name_the_subject(
    mut failure: Failure,
    step: &Step,
    request: &Value,
    reply: &Value,
) -> Failure {
    let is_missing = step.action == Action::File && reply["exists"] == false;
    if !is_missing && !matches!(step.action, Action::Value | Action::Compare)
        || failure.kind != FailureKind::Assertion
    {
        return failure;
    }
    let said = failure.cause.to_string();
    let name = match &step.request {
        _ if is_missing => {
            let line = format!("there is no file {}, so {said}", quote(request, BRIEF));
            return failure.map_cause(|cause| Reworded {
                line,
                cause,
                compares: true,
            });
        }
        _ if step.action == Action::Compare => {
            let is_about_all =
                failure.cause.code() == "differs" || said.starts_with("result.same ");
            let Some(line) = folders(request, reply).filter(|_| is_about_all) else {
                return failure;
            };
            failure.sent = None;
            return failure.map_cause(|cause| Reworded {
                line,
                cause,
                compares: false,
            });
        }
        // It quotes an assertion, in which the name must stay.
        _ if said.starts_with("the assertion") => return failure,
        Template::Expression(value) if value.program.path.is_some() => match value.is_built_in {
            true => last_name(&value.program.source),
            false => &value.program.source,
        },
        other if other.is_built_in() => "the value",
        _ => return failure,
    };
    let line = said.replace("result.value", name);
    failure.map_cause(|cause| Reworded {
        line,
        cause,
        compares: true,
    })
}

fn folders(request: &Value, reply: &Value) -> Option<String> {
    let first = reply["differences"][0]
        .as_str()?
        .lines()
        .next()?
        .trim_end_matches(':');
    let lists =
        ["added", "removed", "changed"].map(|list| reply[list].as_array().map_or(0, Vec::len));
    let more = match lists.iter().sum() {
        count @ 2_usize.. => format!(", and {} more", count - 1),
        _ => String::new(),
    };
    let [actual, expected] = ["actual", "expected"].map(|side| quote(&request[side], BRIEF));
    Some(format!(
        "{}{more}, so {actual} is not the same as {expected}",
        clip(first, 2 * BRIEF)
    ))
}

/// A cause with another first line.
#[derive(Debug, thiserror::Error)]
#[error("{line}")]
struct Reworded {
    line: String,
    cause: Box<dyn Cause>,
    compares: bool,
}

impl Cause for Reworded {
    fn code(&self) -> &str {
        self.cause.code()
    }

    fn comparison(&self) -> Option<(String, String)> {
        self.cause.comparison().filter(|_| self.compares)
    }

    fn detail(&self) -> Option<String> {
        self.cause.detail()
    }

    fn facts(&self) -> Vec<&str> {
        self.cause.facts()
    }
}
