//! What differs from run to run by its nature, and so can be held against no server and no suite.

use regex::Regex;
use serde_json::{Map, Value};
use std::sync::LazyLock;
use wildmatch::WildMatch;

/// Stands for a part of a text that varies. No reply has it, since it is no character.
pub const GAP: &str = "\u{ffff}";

/// A date, a time of day, a weekday or a UUID.
const MOMENT_OR_ID: &str = concat!(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?)?",
    r"|\b\d\d:\d\d:\d\d(?:\.\d+)?|\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b",
    r"|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
);
static WHOLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("^(?:{MOMENT_OR_ID})$")).ok());
/// Also a hash, which mostly covers a time.
static PART: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"{MOMENT_OR_ID}|\b[0-9a-f]{{32,}}\b")).ok());
/// The last word of a field's name, as in `created_at` or `elapsedMs`.
static NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let words =
        "at|time|timestamp|date|datetime|ms|millis|elapsed|duration|took|uptime|pid|port|etag|dst";
    let capital = Vec::from_iter(
        words
            .split('|')
            .map(|word| word[..1].to_uppercase() + &word[1..]),
    );
    Regex::new(&format!(
        "(?:^|[_-])(?i:{words})$|[a-z](?:{})$",
        capital.join("|")
    ))
    .ok()
});

fn finds(pattern: &Option<Regex>, text: &str) -> bool {
    pattern
        .as_ref()
        .is_some_and(|pattern| pattern.is_match(text))
}

/// Whether a field of this name and value is a time, a process or a random id.
pub fn by_nature(name: &str, value: &Value) -> bool {
    let is_scalar = !value.is_array() && !value.is_object();
    is_scalar && finds(&NAME, name) || value.as_str().is_some_and(|text| finds(&WHOLE, text))
}

/// The text with `mark` in place of each part that varies by nature.
pub fn marked(text: &str, mark: &str) -> String {
    (PART.as_ref())
        .map_or(text.into(), |part| part.replace_all(text, mark))
        .into_owned()
}

/// Fields that a suite names. `id` is that field at any depth, `items.id` that of each of `items`,
/// and `*Token` any whose name ends so. What is below a named field is named too.
#[derive(Debug, Default)]
pub struct Named(Vec<Vec<WildMatch>>);

/// `a[2].b` gives `a` and `b`.
fn names(path: &str) -> impl Iterator<Item = &str> {
    let parts = path.split('.');
    parts
        .map(|part| part.split('[').next().unwrap_or(part))
        .filter(|name| !name.is_empty())
}

impl Named {
    pub fn new(patterns: &[String]) -> Self {
        let patterns = patterns
            .iter()
            .map(|path| Vec::from_iter(names(path).map(WildMatch::new)));
        Self(patterns.filter(|pattern| !pattern.is_empty()).collect())
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| {
            let names = Vec::from_iter(names(path));
            let mut stretches = names.windows(pattern.len());
            stretches.any(|stretch| {
                pattern
                    .iter()
                    .zip(stretch)
                    .all(|(own, name)| own.matches(name))
            })
        })
    }
}

/// Puts `{work}`, `{nonce}` and `{ports.NAME}` in place of the lane's own values.
pub fn mask_lane_values(value: &mut Value, context: &Map<String, Value>) {
    let ports = || {
        context
            .get("ports")
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    };
    match value {
        Value::String(text) => {
            for key in ["work", "nonce"] {
                let own = context.get(key).and_then(Value::as_str);
                if let Some(own) = own.filter(|own| !own.is_empty()) {
                    // As in a `file:` URI too.
                    for form in [own.to_owned(), own.replace(' ', "%20")] {
                        *text = text.replace(&form, &format!("{{{key}}}"));
                    }
                }
            }
            for (name, port) in ports() {
                *text = text.replace(&port.to_string(), &format!("{{ports.{name}}}"));
            }
        }
        Value::Number(_) => {
            if let Some((name, _)) = ports().find(|(_, port)| *port == value) {
                *value = format!("{{ports.{name}}}").into();
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| mask_lane_values(item, context)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|item| mask_lane_values(item, context)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_time_varies_and_a_word_that_only_ends_like_one_does_not() {
        for name in ["created_at", "createdAt", "elapsedMs", "pid", "TIMESTAMP"] {
            assert!(by_nature(name, &json!(1)), "{name}");
        }
        for name in ["format", "items", "timezone", "report", "update", "saved"] {
            assert!(!by_nature(name, &json!("text")), "{name}");
        }
        assert!(by_nature("x", &json!("2026-01-31T12:00:00+01:00")));
        assert!(!by_nature("x", &json!("saved on 2026-01-31")));
    }

    #[test]
    fn a_name_counts_at_any_depth_and_for_every_item() {
        let named = Named::new(&["items[].id".into(), "*Token".into(), String::new()]);
        assert!(named.has("data.items[3].id") && named.has("json.nextToken.part"));
        assert!(!named.has("data.id") && !named.has("data.items[3].idle"));
    }
}
