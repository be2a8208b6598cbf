//! Questions about JSON values that more than one layer asks.

use super::numbers::Precision;
use super::{MAX_DEPTH, MAX_STEP_DEPTH};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Whether a value could not be read back from the evidence.
pub fn is_too_deep(value: &Value) -> bool {
    is_deeper(value, MAX_DEPTH)
}

pub fn is_deeper(value: &Value, levels: usize) -> bool {
    let below = |inner| levels == 0 || is_deeper(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(below),
        Value::Object(map) => map.values().any(below),
        _ => false,
    }
}

/// Reads JSON that came from outside.
pub fn parse(bytes: impl AsRef<[u8]>, precision: Precision) -> serde_json::Result<Value> {
    settled(serde_json::from_slice(bytes.as_ref())?, precision)
}

pub fn settled(mut value: Value, precision: Precision) -> serde_json::Result<Value> {
    let settled = precision.settle(&mut value);
    settled.map_err(serde::de::Error::custom)?;
    Ok(value)
}

/// The bytes of a JSON text that are in none of its strings.
fn unquoted(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut bytes, mut is_quoted) = (json.iter(), false);
    std::iter::from_fn(move || {
        loop {
            match (*bytes.next()?, is_quoted) {
                (b'"', _) => is_quoted = !is_quoted,
                (b'\\', true) => drop(bytes.next()),
                (byte, false) => return Some(byte),
                _ => {}
            }
        }
    })
}

/// How deep a JSON text goes, found without recursion.
pub fn nesting(json: &[u8]) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for byte in unquoted(json) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// About how many values a JSON text has.
pub fn values(json: &[u8]) -> usize {
    unquoted(json).filter(|byte| b",[{".contains(byte)).count()
}

/// Reads past the parser's 128 levels, as far as a step's values and our own around them can go.
pub fn parse_deep<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(json).or_else(|error| {
        if !(MAX_DEPTH..=MAX_STEP_DEPTH + 10).contains(&nesting(json)) {
            return Err(error);
        }
        let mut parser = serde_json::Deserializer::from_slice(json);
        parser.disable_recursion_limit();
        let value = T::deserialize(&mut parser)?;
        parser.end().map(|()| value)
    })
}

/// Equality at every depth, in which 2 is 2.0.
pub fn same(a: &Value, b: &Value, precision: Precision) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => precision.same(a, b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, precision))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same(a, b, precision)))
        }
        _ => a == b,
    }
}

/// A value that is not of the type that was wanted, with the key at fault.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct WrongShape(serde_path_to_error::Error<serde_json::Error>);

/// Reads a value as a `T`, such as a filled-in request or a stored reply.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, WrongShape> {
    T::deserialize(value)
        // serde's untagged enums take an integer past 64 bits only from text.
        .or_else(|_| serde_json::from_str(&value.to_string()))
        // Tracking the key is slow, so it waits until there is an error to place.
        .or_else(|_| serde_path_to_error::deserialize(value).map_err(WrongShape))
}

/// A value as it appears inside text.
pub fn stringify(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// For `serialize_with`. JSON cannot hold a path that is not UTF-8, and serde would fail on one.
pub fn path<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&spell(path.as_os_str()))
}

pub fn optional_path<S: serde::Serializer>(
    path: &Option<PathBuf>,
    to: S,
) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&path.as_ref().map(|path| spell(path.as_os_str())), to)
}

/// A file's name as text. A byte that is not UTF-8 is written like `\xe9`, so names stay distinct.
pub fn spell(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect()
}
