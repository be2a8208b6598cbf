//! Compares a value with the text of a snapshot file.

use super::misses::{NotEvaluated, Purpose};
use crate::journal::json::{parse, same};
use crate::journal::numbers::Precision;
use crate::journal::redact::masked;
use crate::judge::failure::{Cause, Failure};
use crate::judge::quoting::{diff, lookalikes, parting};
use crate::judge::varying::{Named, mask_lane_values};
use crate::suite::cel::regexes;
use crate::suite::plan::Snapshot;
use crate::suite::rules::{self, Rulebook};
use crate::suite::template::Scope;
use serde_json::Value;

const MASKED: &str = "<masked>";
/// The most that one file of a suite may hold.
const LARGEST: usize = 16 << 20;
/// The code of a failure here.
pub const CODE: &str = "snapshot";

#[derive(Debug, thiserror::Error)]
enum SnapshotFailure {
    #[error("there is no snapshot {0}")]
    Missing(String),
    /// With the stored text and this run's.
    #[error("the result differs from the snapshot {0} {place}", place = parting(&masked(.1), &masked(.2)))]
    Differs(String, String, String),
    #[error("the snapshot {0} is not JSON, though the result is")]
    NotJson(String, String),
    #[error("the snapshot {0} would be larger than {most} MiB", most = LARGEST >> 20)]
    TooLarge(String),
}

impl Cause for SnapshotFailure {
    fn code(&self) -> &str {
        "snapshot"
    }

    fn is_about(&self, _: &str) -> bool {
        true
    }

    fn detail(&self) -> Option<String> {
        let fix = "if the result is right, `proofmark run --update-snapshots` writes it";
        Some(match self {
            Self::TooLarge(_) => "give `of` a part of the result, or its `sha256`".to_owned(),
            Self::Missing(_) => fix.to_owned(),
            Self::Differs(_, old, new) => {
                let (old, new) = (masked(old), masked(new));
                let note = lookalikes(&old, &new).map_or(String::new(), |note| note + "\n");
                format!("{}\n{note}{fix}", diff("the snapshot", &old, &new))
            }
            Self::NotJson(_, cause) => format!("{cause}\n{fix}"),
        })
    }
}

/// The value that is compared, with what varies masked.
fn masked_value(
    snapshot: &Snapshot,
    scope: &Scope,
    result: &Value,
    rules: Rulebook,
) -> Result<Value, Failure> {
    let value = snapshot.of.render(scope, Some(result));
    let purpose = Purpose::Expected;
    let mut value = value
        .map_err(|error| NotEvaluated { purpose, error })?
        .into_owned();
    mask_lane_values(&mut value, &scope.context);
    mask(
        &mut value,
        "",
        &Named::new(&snapshot.mask),
        &snapshot.mask_text,
    );
    value.sort_all_objects();
    if let (Value::String(text), true) = (&mut value, rules.has(rules::STORABLE_SNAPSHOT)) {
        *text = storable(text);
    }
    Ok(value)
}

/// Without what would be lost or refused when the file is read again.
fn storable(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = text.replace('\0', "<NUL>");
    match text.strip_prefix('\u{feff}') {
        Some(rest) => format!("<BOM>{rest}"),
        None => text,
    }
}

fn mask(value: &mut Value, path: &str, fields: &Named, patterns: &[String]) {
    match value {
        _ if fields.has(path) => *value = MASKED.into(),
        Value::String(text) => {
            for regex in patterns
                .iter()
                .filter_map(|pattern| regexes::compiled(pattern).ok())
            {
                *text = regex.replace_all(text, MASKED).into_owned();
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| mask(item, path, fields, patterns)),
        Value::Object(map) => {
            (map.iter_mut())
                .for_each(|(key, item)| mask(item, &format!("{path}.{key}"), fields, patterns));
        }
        _ => {}
    }
}

/// As an editor would leave it: with plain line endings, and one at its end.
fn as_file(value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| format!("{value:#}"), str::to_owned);
    text.replace("\r\n", "\n").trim_end_matches('\n').to_owned() + "\n"
}

/// What `--update-snapshots` writes.
pub fn text(
    snapshot: &Snapshot,
    scope: &Scope,
    result: &Value,
    rules: Rulebook,
) -> Result<String, Failure> {
    let text = as_file(&masked_value(snapshot, scope, result, rules)?);
    match text.len() > LARGEST && rules.has(rules::STORABLE_SNAPSHOT) {
        true => Err(SnapshotFailure::TooLarge(snapshot.file.clone()).into()),
        false => Ok(text),
    }
}

pub(super) fn check(
    snapshot: &Snapshot,
    scope: &Scope,
    result: &Value,
    rules: Rulebook,
) -> Result<(), Failure> {
    // This run writes the file, from `text`.
    if snapshot.is_updated {
        return Ok(());
    }
    let value = masked_value(snapshot, scope, result, rules)?;
    let mut stored = match &snapshot.stored {
        None => return Err(SnapshotFailure::Missing(snapshot.file.clone()).into()),
        Some(text) if value.is_string() => Value::from(&**text),
        // A formatter may have laid it out anew.
        Some(text) => match parse(&**text, Precision::Exact) {
            Ok(stored) => stored,
            Err(cause) if text.trim_start().starts_with(['{', '[']) => {
                return Err(
                    SnapshotFailure::NotJson(snapshot.file.clone(), cause.to_string()).into(),
                );
            }
            Err(_) => (&**text).into(),
        },
    };
    stored.sort_all_objects();
    let (old, new) = (as_file(&stored), as_file(&value));
    match same(&stored, &value, Precision::Exact) || value.is_string() && old == new {
        true => Ok(()),
        false => Err(SnapshotFailure::Differs(snapshot.file.clone(), old, new).into()),
    }
}
