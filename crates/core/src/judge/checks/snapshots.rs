//! Holds a value against the text of a snapshot file.

use super::misses::{NotEvaluated, Reading};
use crate::journal::excerpt;
use crate::journal::json::{parse, same};
use crate::journal::numbers::Precision;
use crate::judge::failure::{Cause, Failure};
use crate::judge::varying::{Named, mask_lane_values};
use crate::suite::cel::regexes;
use crate::suite::plan::Snapshot;
use crate::suite::rules::{self, Rulebook};
use crate::suite::template::Scope;
use serde_json::Value;

const MASKED: &str = "<masked>";
const LINES: usize = 40;
/// A longer text is compared by its first differing lines, since a diff can take quadratic time.
const DIFFED: usize = 2000;
/// The most that one file of a suite may hold.
const LARGEST: usize = 16 << 20;
/// The code of a failure here.
pub const CODE: &str = "snapshot";

#[derive(Debug, thiserror::Error)]
enum Unlike {
    #[error("there is no snapshot {0}")]
    Missing(String),
    #[error("the result is not as in the snapshot {0}")]
    Differs(String, String),
    #[error("the snapshot {0} is not JSON, though the result is")]
    NotJson(String, String),
    #[error("the snapshot {0} would be larger than {most} MiB", most = LARGEST >> 20)]
    TooLarge(String),
}

impl Cause for Unlike {
    fn code(&self) -> &str {
        "snapshot"
    }

    fn detail(&self) -> Option<String> {
        let fix = "if the result is right, `proofmark run --update-snapshots` writes it";
        Some(match self {
            Self::TooLarge(_) => "give `of` a part of the result, or its `sha256`".to_owned(),
            Self::Missing(_) => fix.to_owned(),
            Self::Differs(_, diff) => format!("{diff}{fix}"),
            Self::NotJson(_, cause) => format!("{cause}\n{fix}"),
        })
    }
}

/// The value with its masks on.
fn taken(
    snapshot: &Snapshot,
    scope: &Scope,
    result: &Value,
    rules: Rulebook,
) -> Result<Value, Failure> {
    let value = snapshot.of.render(scope, Some(result));
    let reading = Reading::Expected;
    let mut value = value
        .map_err(|error| NotEvaluated { reading, error })?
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
    let text = as_file(&taken(snapshot, scope, result, rules)?);
    match text.len() > LARGEST && rules.has(rules::STORABLE_SNAPSHOT) {
        true => Err(Unlike::TooLarge(snapshot.file.clone()).into()),
        false => Ok(text),
    }
}

pub(super) fn check(
    snapshot: &Snapshot,
    scope: &Scope,
    result: &Value,
    rules: Rulebook,
) -> Result<(), Failure> {
    // The judge takes its `text` instead.
    if snapshot.is_updated {
        return Ok(());
    }
    let value = taken(snapshot, scope, result, rules)?;
    let mut stored = match &snapshot.stored {
        None => return Err(Unlike::Missing(snapshot.file.clone()).into()),
        Some(text) if value.is_string() => Value::from(&**text),
        // A formatter may have laid it out anew.
        Some(text) => match parse(&**text, Precision::Exact) {
            Ok(stored) => stored,
            Err(cause) if text.trim_start().starts_with(['{', '[']) => {
                return Err(Unlike::NotJson(snapshot.file.clone(), cause.to_string()).into());
            }
            Err(_) => (&**text).into(),
        },
    };
    stored.sort_all_objects();
    let (old, new) = (as_file(&stored), as_file(&value));
    match same(&stored, &value, Precision::Exact) || value.is_string() && old == new {
        true => Ok(()),
        false => Err(Unlike::Differs(snapshot.file.clone(), diff(&old, &new)).into()),
    }
}

fn diff(old: &str, new: &str) -> String {
    let equal = old
        .lines()
        .zip(new.lines())
        .take_while(|(a, b)| a == b)
        .count();
    let part = |text: &str| {
        String::from_iter(
            text.split_inclusive('\n')
                .skip(equal.saturating_sub(2))
                .take(DIFFED),
        )
    };
    let unseen = unseen(old, new).unwrap_or_default();
    let (old, new) = (part(old), part(new));
    let diff = similar::TextDiff::from_lines(&old, &new);
    let diff = diff.unified_diff().context_radius(2).to_string();
    let lines = diff
        .lines()
        .skip(1)
        .map(|line| if line.starts_with("@@") { "..." } else { line });
    let lines = lines.take(LINES).map(|line| excerpt(line, 200) + "\n");
    format!(
        "--- the snapshot, near line {}\n+++ this run\n{}{unseen}",
        equal + 1,
        String::from_iter(lines)
    )
}

/// Names the first difference if the lines look alike there: a blank, or an accent written apart.
fn unseen(old: &str, new: &str) -> Option<String> {
    let mut pairs = old.chars().zip(new.chars()).enumerate();
    let (at, (stored, given)) = pairs.find(|(_, (stored, given))| stored != given)?;
    let is_accent = |text: &str| {
        let mut near = text.chars().skip(at).take(2);
        near.any(|c| ('\u{300}'..='\u{36f}').contains(&c))
    };
    let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}');
    let name = |c: char| match c {
        '\n' => "the line's end".to_owned(),
        ' ' => "a space".to_owned(),
        c => format!("U+{:04X}", u32::from(c)),
    };
    (is_blank(stored) && is_blank(given) || is_accent(old) || is_accent(new)).then(|| {
        let (stored, given) = (name(stored), name(given));
        format!("where they first differ, the snapshot has {stored} and this run has {given}\n")
    })
}
