//! The functions that suites have beside CEL's own.

use super::values::{from_json, to_json, to_text};
use super::{allowance, guards, numbers, regexes};
use crate::journal::json;
use crate::journal::numbers::Precision;
use cel::common::types::{CelList, CelMap, DYN_TYPE};
use cel::common::value::CowVal;
use cel::extractors::This;
use cel::objects::{Key, Map};
use cel::{Context, Env, ExecutionError, ResolveResult, Value as Cel};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::sync::{Arc, OnceLock};

pub(super) const MAX_RANGE: i64 = 1_000_000;
/// The name of [`in_order`].
pub(super) const ORDERED: &str = "inOrder";

fn sorted_keys(map: &Map) -> Cel {
    let mut keys: Vec<&Key> = map.map.keys().collect();
    keys.sort();
    keys.into_iter().map(Cel::from).collect::<Vec<_>>().into()
}

/// A map's keys in order; anything else as it is, without a copy.
fn in_order<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    allowance::check(0)?;
    let value = (args.pop()).ok_or_else(|| ExecutionError::invalid_argument_count(1, 0))?;
    let Some(map) = value.downcast_ref::<CelMap>() else {
        return Ok(value);
    };
    let mut keys: Vec<_> = map.keys().collect();
    keys.sort();
    let keys = keys.into_iter().map(|key| key.inner().clone_as_boxed());
    Ok(CowVal::owned(CelList::from(keys.collect::<Vec<_>>())))
}

pub(super) fn with_functions<T>(
    precision: Precision,
    work: impl FnOnce(&Context<'static, 'static>) -> T,
) -> T {
    thread_local! {
        static EXACT: Context<'static, 'static> = functions(Precision::Exact);
        static ROUNDED: Context<'static, 'static> = functions(Precision::Rounded);
    }
    match precision {
        Precision::Exact => EXACT.with(work),
        Precision::Rounded => ROUNDED.with(work),
    }
}

fn functions(precision: Precision) -> Context<'static, 'static> {
    type Text = Arc<String>;
    static ENV: OnceLock<Arc<Env>> = OnceLock::new();
    let env = ENV.get_or_init(|| {
        let mut env = Env::stdlib();
        // Declaring fails only on a clash of names, which the tests of these functions would show.
        let _ = (
            cel::extensions::strings(&mut env),
            cel::extensions::lists(&mut env),
            numbers::declare(&mut env),
            guards::declare(&mut env),
            env.add_overload(ORDERED, ORDERED, vec![DYN_TYPE], in_order),
        );
        Arc::new(env)
    });
    let fail = |name: &str, cause: &str| ExecutionError::function_error(name, cause);
    let mut root = Context::with_env(env.clone());
    let _ = [
        root.add_function("keys", move |value: Cel| -> ResolveResult {
            if let Cel::Map(map) = &value {
                Ok(sorted_keys(map))
            } else {
                Err(fail("keys", "it takes a map"))
            }
        }),
        root.add_function("merge", move |base: Cel, over: Cel| -> ResolveResult {
            let (Cel::Map(base), Cel::Map(over)) = (base, over) else {
                return Err(fail("merge", "it takes two maps"));
            };
            let pairs = base
                .map
                .iter()
                .chain(over.map.iter())
                .map(|(key, value)| (key.clone(), value.clone()));
            Ok(Cel::Map(Map {
                map: Arc::new(pairs.collect()),
            }))
        }),
        root.add_function("range", move |length: i64| -> ResolveResult {
            match length {
                0..=MAX_RANGE => Ok((0..length).collect::<Vec<_>>().into()),
                _ => Err(fail("range", "the length must be from 0 to 1000000")),
            }
        }),
        root.add_function("sha256", |text: Text| -> ResolveResult {
            Ok(crate::journal::sha256_hex(&*text).into())
        }),
        root.add_function("parseJson", move |text: Text| -> ResolveResult {
            let values = text.bytes().filter(|byte| b",[{".contains(byte)).count();
            allowance::check(values.saturating_mul(size_of::<serde_json::Value>()))?;
            let json = json::parse(&*text, precision);
            from_json(&json.map_err(|error| fail("parseJson", &error.to_string()))?)
        }),
        root.add_function("toJson", move |value: Cel| -> ResolveResult {
            to_json(&value)
                .and_then(|json| to_text(&json))
                .map(Cel::from)
                .map_err(|cause| fail("toJson", &cause.to_string()))
        }),
        root.add_function(
            "capture",
            move |This(text): This<Text>, pattern: Text| -> ResolveResult {
                let regex = regexes::compiled(&pattern)
                    .map_err(|error| fail("capture", &error.to_string()))?;
                let found = regex.captures(&text).ok_or_else(|| {
                    fail("capture", &format!("the text does not match `{pattern}`"))
                })?;
                let groups = regex
                    .capture_names()
                    .zip(found.iter())
                    .zip(0_i64..)
                    .flat_map(|((name, group), number)| {
                        let value = group.map_or(Cel::Null, |group| group.as_str().into());
                        [Some(Key::from(number)), name.map(Key::from)]
                            .into_iter()
                            .flatten()
                            .map(move |key| (key, value.clone()))
                    });
                Ok(Cel::Map(Map {
                    map: Arc::new(groups.collect()),
                }))
            },
        ),
        root.add_function(
            "percentile",
            move |values: Cel, rank: Cel| -> ResolveResult {
                let found = to_json(&values)
                    .ok()
                    .zip(to_json(&rank).ok())
                    .and_then(|(values, rank)| percentile(values, rank.as_f64()?));
                from_json(&found.ok_or_else(|| {
                    fail(
                        "percentile",
                        "it takes a list of numbers that is not empty, and a rank from 0 to 100",
                    )
                })?)
            },
        ),
        root.add_function("shellLine", move |words: Cel| -> ResolveResult {
            match to_json(&words) {
                Ok(serde_json::Value::Array(words)) => {
                    Ok(shell_words::join(words.iter().map(json::stringify)).into())
                }
                _ => Err(fail("shellLine", "it takes a list of words")),
            }
        }),
        root.add_function("fileUri", |path: Text| -> ResolveResult {
            Ok(file_uri(&path).into())
        }),
        root.add_function("path", |base: Text, path: Text| -> ResolveResult {
            Ok(join_path(&base, &path).into())
        }),
    ];
    root
}

/// The least value that `rank` percent of them do not exceed.
fn percentile(values: serde_json::Value, rank: f64) -> Option<serde_json::Value> {
    let numbers = values
        .as_array()?
        .iter()
        .map(|value| Some((value.as_f64()?, value)));
    let mut numbers: Vec<_> = numbers
        .collect::<Option<_>>()
        .filter(|_| (0.0..=100.0).contains(&rank))?;
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let place = (rank * numbers.len() as f64 / 100.0).ceil() as usize;
    Some(numbers.get(place.saturating_sub(1))?.1.clone())
}

/// Works on the text alone, so that an audit on another system gets the same answer.
fn join_path(base: &str, path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':');
    if is_absolute || path.is_empty() {
        path.to_owned()
    } else {
        format!("{base}/{path}")
    }
}

/// A path as a `file:` URI, as language servers take it.
fn file_uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'~');
    let path = if path.starts_with('/') {
        path.to_owned()
    } else {
        format!("/{}", path.replace('\\', "/"))
    };
    format!("file://{}", utf8_percent_encode(&path, ESCAPED))
}
