//! What a lane needs from the machine before it can start: tools and secrets.

use crate::drivers::toolchain;
use crate::journal::Tool;
use crate::journal::redact::{MIN_SECRET, Redactor};
use crate::suite::plan::{Plan, Requirement};
use crate::suite::rules::Rulebook;
use crate::suite::{Suite, user_files};
use serde_json::{Map, Value};

/// Why a lane cannot run here.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Lack {
    pub reason: String,
    /// The suite allows the lane to be skipped for it.
    pub optional: bool,
}

/// The tools that were found, and what is lacking.
pub fn find_tools(requires: &[Requirement]) -> (Vec<Tool>, Option<Lack>) {
    let (mut tools, mut lacks) = (Vec::new(), Vec::new());
    for required in requires {
        let cause = match (
            toolchain::find(&required.name, &required.probe),
            &required.range,
        ) {
            (Ok(tool), Some(range)) if !range.admits(&tool.version) => {
                format!("{} is version {}", tool.path, tool.version)
            }
            (Ok(tool), _) => {
                tools.extend((!required.is_only_looked_for()).then_some(tool));
                continue;
            }
            (Err(cause), _) => cause.to_string(),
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

/// Knows the suite's declared secrets, and the credentials that its text, vars or requests spell out.
pub(super) fn redactor(suite: &Suite, vars: &Map<String, Value>, plan: &Plan) -> Redactor {
    let mut redactor = Redactor::default();
    for name in suite.secrets() {
        redactor.add(name, &std::env::var(name).unwrap_or_default());
    }
    vars.values().for_each(|value| redactor.learn_value(value));
    for step in &plan.steps {
        step.request
            .each_literal("", &mut |key, value| redactor.learn_under(key, value));
    }
    suite.texts().for_each(|text| redactor.learn(text));
    redactor
}

#[derive(Debug, thiserror::Error)]
pub(super) enum SecretError {
    #[error("needs the secret {0}: set that environment variable")]
    Unset(String),
    #[error("the secret {0} is shorter than {MIN_SECRET} characters, so it cannot be redacted")]
    TooShort(String),
    #[error("a secret is also a word of the suite, which is invalid without it: {0}")]
    InSuite(#[from] crate::suite::Error),
}

/// `secrets` as expressions read it. The journal's redaction makes them placeholders.
pub(super) fn secrets(suite: &Suite, plan: &Plan) -> Result<Value, SecretError> {
    let read = |name: &String| match std::env::var(name).unwrap_or_default() {
        value if value.is_empty() && !suite.is_optional_secret(name) => {
            Err(SecretError::Unset(name.clone()))
        }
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
        let plain = user_files::decode(bytes).map_or_else(|_| bytes.clone(), String::into_bytes);
        if redactor.finds(&plain) {
            (*bytes, changed) = (redactor.bytes(&plain).into_owned(), true);
        }
    }
    let stored = changed
        .then(|| Suite::from_tree(files, &main, Rulebook::TODAY))
        .transpose();
    Ok(stored?)
}
