//! A schema's patterns, read as ECMAScript reads them.

use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use regress::Regex;
use serde_json::{Map, Value, json};

use crate::suite::actions::mcp::schema::subschemas;

/// With the `u` flag, as JSON Schema advises and as the TypeScript SDK insists.
fn strictly(pattern: &str) -> Result<Regex, regress::Error> {
    Regex::with_flags(pattern, "u")
}

fn ecmascript(pattern: &str) -> Option<Regex> {
    strictly(pattern).or_else(|_| Regex::new(pattern)).ok()
}

/// The schema library's own engine. It knows most of ECMAScript, and some of Python's dialect.
fn library(pattern: &str) -> Result<jsonschema::Validator, ValidationError<'static>> {
    jsonschema::draft202012::new(&json!({ "pattern": pattern }))
}

enum PatternKeyword {
    Ecmascript(Regex, String),
    Library(jsonschema::Validator),
}

impl<'i> Keyword<'i> for PatternKeyword {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        match self {
            Self::Library(validator) => validator.validate(value),
            _ if self.is_valid(value) => Ok(()),
            Self::Ecmascript(_, pattern) => {
                let shown = Some(value.to_string()).filter(|shown| shown.len() <= 100);
                let shown = shown.as_deref().unwrap_or("the value");
                Err(ValidationError::custom(format!(
                    "{shown} does not match \"{pattern}\""
                )))
            }
        }
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        match self {
            Self::Ecmascript(regex, _) => {
                value.as_str().is_none_or(|text| regex.find(text).is_some())
            }
            Self::Library(validator) => validator.is_valid(value),
        }
    }
}

/// Our name for `pattern`. Under its own, the library would refuse a draft 7 schema with one that
/// it cannot read itself.
pub const KEYWORD: &str = "x-proofmark-pattern";

/// The schema with [`KEYWORD`] in the place of each `pattern`. None if it has none.
pub fn renamed(schema: &Value) -> Option<Value> {
    let mut copy = None;
    for sub in subschemas(schema)
        .iter()
        .filter(|sub| sub.schema["pattern"].is_string())
    {
        let keywords = copy
            .get_or_insert_with(|| schema.clone())
            .pointer_mut(&sub.pointer)?;
        keywords[KEYWORD] = keywords.as_object_mut()?.remove("pattern")?;
    }
    copy
}

/// Compiles a [`KEYWORD`].
pub fn keyword<'a>(
    _: &'a Map<String, Value>,
    pattern: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    let pattern = pattern.as_str().unwrap_or_default();
    // A repeated group can take exponential time where there is backtracking, as in `^(a+)+$`.
    let repeats_group = [")*", ")+", "){"].iter().any(|mark| pattern.contains(mark));
    let bounded = repeats_group.then(|| library(pattern).ok()).flatten();
    Ok(Box::new(match (bounded, ecmascript(pattern)) {
        (Some(validator), _) => PatternKeyword::Library(validator),
        (None, Some(regex)) => PatternKeyword::Ecmascript(regex, pattern.to_owned()),
        (None, None) => PatternKeyword::Library(library(pattern)?),
    }))
}

fn key_patterns(schema: &Value) -> impl Iterator<Item = &String> {
    let patterns = schema["patternProperties"].as_object().into_iter();
    patterns.flat_map(Map::keys)
}

/// The library matches `patternProperties` itself. So each pattern there that it cannot read is
/// replaced by the list of the keys in `value` that match it. None if there is no such pattern.
pub fn spelt_out(schema: &Value, value: &Value) -> Option<Value> {
    let mut copy = None;
    // Children first, while their pointers still hold.
    for sub in subschemas(schema).into_iter().rev() {
        let unread = key_patterns(sub.schema).filter(|pattern| library(pattern).is_err());
        for (number, pattern) in unread.enumerate() {
            let (regex, mut keys) = (ecmascript(pattern)?, Vec::new());
            matching_keys(value, &regex, &mut keys);
            // The first choice matches nothing, and keeps two such lists apart.
            let listed = format!("^(?:$a{number}{})$", keys.concat());
            let copy = copy.get_or_insert_with(|| schema.clone());
            let patterns = copy.pointer_mut(&format!("{}/patternProperties", sub.pointer))?;
            patterns[listed] = patterns.as_object_mut()?.remove(pattern)?;
        }
    }
    copy
}

fn matching_keys(value: &Value, regex: &Regex, found: &mut Vec<String>) {
    let escape = |c: char| match "^$\\.*+?()[]{}|".contains(c) {
        true => format!("\\{c}"),
        false => c.to_string(),
    };
    for (key, inner) in value.as_object().into_iter().flatten() {
        let choice = regex
            .find(key)
            .map(|_| String::from_iter(key.chars().map(escape)));
        found.extend(choice.map(|choice| format!("|{choice}")));
        matching_keys(inner, regex, found);
    }
    for inner in value.as_array().into_iter().flatten() {
        matching_keys(inner, regex, found);
    }
}

/// The first pattern that JavaScript's validators cannot compile, with the reason.
pub fn refused_by_javascript(schema: &Value) -> Option<String> {
    subschemas(schema).into_iter().find_map(|sub| {
        let keys = key_patterns(sub.schema).map(String::as_str);
        let mut patterns = sub.schema["pattern"].as_str().into_iter().chain(keys);
        patterns.find_map(|pattern| Some(format!("{pattern:?} ({})", strictly(pattern).err()?)))
    })
}
