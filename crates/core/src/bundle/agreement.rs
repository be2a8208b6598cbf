//! Holds a stored file against the one that its journal gives: facts must agree, and prose need not.

use super::contradiction::Contradiction;
use super::folder::{self, Flaw};
use crate::journal::numbers::Precision;
use crate::journal::{Difference, differences};
use crate::journal::{Edition, excerpt};
use crate::suite::rules::{FAILURE_CODES, Rulebook};
use serde::Serialize;
use serde_json::Value;

/// The fields that are not compared; `*` is each element of a list. All but `work`, which no
/// journal holds, are our words or a dependency's. Digests and signatures cover them.
const NOT_COMPARED: &[&[&str]] = &[
    &["reason"],
    &["failures", "*", "message"],
    &["failures", "*", "expected"],
    &["failures", "*", "actual"],
    &["failures", "*", "detail"],
    &["warnings", "*", "detail"],
    &["waivers", "*", "seen", "*", "detail"],
    &["witnesses", "*", "message"],
    &["work"],
];

/// The folder that the user named the suite by is not in the journal, so only its file's name counts.
const SUITE_FILE: &[&str] = &["failures", "*", "places", "*", "file"];

fn each_at(value: &mut Value, path: &[&str], change: &impl Fn(&mut Value)) {
    match (path, value) {
        ([], value) => change(value),
        (["*", rest @ ..], Value::Array(items)) => items
            .iter_mut()
            .for_each(|item| each_at(item, rest, change)),
        ([key, rest @ ..], value) => value
            .get_mut(*key)
            .into_iter()
            .for_each(|inner| each_at(inner, rest, change)),
    }
}

fn facts(name: &str, bytes: &[u8]) -> Result<Value, Flaw> {
    let mut file: Value = folder::parse(name, bytes)?;
    Precision::Exact
        .settle(&mut file)
        .map_err(|error| Flaw::unreadable(name, error))?;
    // Only text is let off, so that the file still has the shape that its readers expect.
    let blank = |prose: &mut Value| {
        if prose.is_string() {
            *prose = Value::Null;
        }
    };
    NOT_COMPARED
        .iter()
        .for_each(|path| each_at(&mut file, path, &blank));
    each_at(&mut file, SUITE_FILE, &|file| {
        *file = file
            .as_str()
            .and_then(|path| path.rsplit('/').next())
            .into();
    });
    Ok(file)
}

/// Whether it is only that the first edition need not name itself, and stored no codes.
fn is_allowed(difference: &Difference<'_>, edition: Edition) -> bool {
    let Difference {
        path, left: stored, ..
    } = difference;
    let is_code = path.ends_with("].code")
        && (path.starts_with("failures[") || path.starts_with("witnesses["));
    match stored {
        None => is_code && !Rulebook::of(edition).has(FAILURE_CODES),
        Some(stored) => path == "edition" && edition.is_first() && **stored == 1,
    }
}

pub fn require(
    name: &str,
    stored: &[u8],
    derived: &impl Serialize,
    edition: Edition,
) -> Result<(), Flaw> {
    let mut written = Vec::with_capacity(stored.len());
    serde_json::to_writer_pretty(&mut written, derived)
        .map_err(|error| Flaw::unreadable(name, error))?;
    if stored.trim_ascii_end() == written {
        return Ok(());
    }
    let (stored, derived) = (facts(name, stored)?, facts(name, &written)?);
    let show = |value: Option<&Value>| {
        value.map_or("nothing".to_owned(), |value| {
            excerpt(&value.to_string(), 120)
        })
    };
    let differences = differences(&stored, &derived);
    match differences
        .iter()
        .find(|difference| !is_allowed(difference, edition))
    {
        None => Ok(()),
        Some(first) => Err(Flaw::Contradiction(Contradiction::OtherFact {
            file: name.to_owned(),
            field: first.path.to_string(),
            stored: show(first.left),
            derived: show(first.right),
        })),
    }
}
