//! What a lane needs from the machine before it can start: tools and secrets.

use crate::drivers::toolchain;
use crate::journal::redact::{MIN_SECRET, Redactor};
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Requirement};
use crate::suite::probe::{Choice, JDK_PROGRAMS};
use crate::suite::rules::Rulebook;
use crate::suite::{Suite, user_files};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Why a lane cannot run here.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Lack {
    pub reason: String,
    /// The suite allows the lane to be skipped for it.
    pub optional: bool,
}

/// The tools that were found, and what is lacking.
pub fn find_tools(requires: &[Requirement]) -> (Vec<Choice>, Option<Lack>) {
    let (mut tools, mut lacks) = (Vec::new(), Vec::new());
    for (required, found) in requires.iter().zip(toolchain::choose(requires)) {
        let cause = match found {
            Ok(choice) => {
                tools.extend((!required.is_only_looked_for()).then_some(choice));
                continue;
            }
            Err(cause) => cause,
        };
        let range = required
            .range
            .as_ref()
            .map(|range| format!(" {range}"))
            .unwrap_or_default();
        let hint = toolchain::hint(&required.name, &required.probe);
        lacks.push((
            format!("needs {}{range}, but {cause}: {hint}", required.name),
            required.optional,
        ));
    }
    let lack = (!lacks.is_empty()).then(|| Lack {
        optional: lacks.iter().all(|(_, optional)| *optional),
        reason: lacks
            .into_iter()
            .map(|(reason, _)| reason)
            .collect::<Vec<_>>()
            .join("\n"),
    });
    (tools, lack)
}

/// Where the home variable and PATH disagree on a tool that one of these lanes may use.
pub fn disagreements<'a>(plans: impl Iterator<Item = &'a Plan>) -> Vec<String> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for plan in plans {
        for name in sought_tools(plan) {
            users.entry(name).or_default().push(&plan.requires[..]);
        }
    }
    let notes = users.iter();
    notes
        .filter_map(|(name, lanes)| toolchain::disagreement_for(name, lanes))
        .collect()
}

/// Those that no `command` names. `java` stands for the whole JDK.
fn sought_tools(plan: &Plan) -> BTreeSet<String> {
    let usual = plan
        .requires
        .iter()
        .filter(|tool| tool.probe.command.is_none());
    let mut names = Vec::from_iter(usual.map(|tool| tool.name.clone()));
    for step in plan
        .steps
        .iter()
        .filter(|step| step.action == Action::Build)
    {
        let tool = step.request.field("tool");
        let tool = tool.and_then(|tool| Some(tool.literal()?.as_str()?.to_owned()));
        names.extend(tool.into_iter().chain(["java".to_owned()]));
    }
    let once = |name: String| match JDK_PROGRAMS.contains(&&*name) {
        true => "java".to_owned(),
        false => name,
    };
    names.into_iter().map(once).collect()
}

#[derive(Debug, thiserror::Error)]
pub(super) enum SecretError {
    #[error("needs the secret {0}: set that environment variable")]
    Unset(String),
    #[error("needs the secrets {}: set those environment variables", .0.join(", "))]
    SeveralUnset(Vec<String>),
    #[error("the secret {0} is shorter than {MIN_SECRET} characters, so it cannot be redacted")]
    TooShort(String),
    #[error("a secret is also a word of the suite, which is invalid without it: {0}")]
    InSuite(#[from] crate::suite::Error),
}

/// `secrets` as expressions read it. The journal's redaction makes them placeholders.
pub(super) fn secrets(suite: &Suite, plan: &Plan) -> Result<Value, SecretError> {
    let value = |name: &String| std::env::var(name).unwrap_or_default();
    let is_unset = |name: &&String| value(name).is_empty() && !suite.is_optional_secret(name);
    match &Vec::from_iter(plan.secrets.iter().filter(is_unset).cloned())[..] {
        [] => {}
        [name] => return Err(SecretError::Unset(name.clone())),
        names => return Err(SecretError::SeveralUnset(names.to_vec())),
    }
    let read = |name: &String| match value(name) {
        value if !value.is_empty() && value.trim().len() < MIN_SECRET => {
            Err(SecretError::TooShort(name.clone()))
        }
        value => Ok((name.clone(), Value::from(value))),
    };
    plan.secrets.iter().map(read).collect()
}

/// The suite as it is stored, if redaction changes any of its files.
pub(super) fn redacted_suite(
    suite: &Suite,
    redactor: &Redactor,
) -> Result<Option<Suite>, SecretError> {
    if redactor.is_empty() {
        return Ok(None);
    }
    let (mut files, main) = suite.sources.tree();
    let mut changed = false;
    for bytes in files.values_mut() {
        let texts = user_files::possible_texts(bytes).map(String::into_bytes);
        let found = texts
            .chain([bytes.clone()])
            .find(|plain| redactor.finds(plain));
        if let Some(plain) = found {
            (*bytes, changed) = (redactor.bytes(&plain).into_owned(), true);
        }
    }
    let mut asked = suite.asked.clone();
    asked.iter_mut().for_each(|(_, step)| redactor.value(step));
    if !changed && asked == suite.asked {
        return Ok(None);
    }
    let stored = Suite::from_tree(files, &main, Rulebook::TODAY)?;
    Ok(Some(match asked {
        Some((scenario, step)) => stored.with_step(&scenario, step),
        None => stored,
    }))
}
