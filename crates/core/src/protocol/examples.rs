//! Example arguments for a tool, made from its input schema.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

/// Schemas may recurse and ask for any number of items; a draft stays small.
const MAX_DEPTH: usize = 12;
const MAX_VALUES: usize = 2000;
const MAX_LENGTH: u64 = 1000;

/// The smallest value that looks as if it satisfies `schema`. The caller validates it.
pub fn arguments(schema: &Value) -> Value {
    let mut drafter = Drafter {
        root: schema,
        budget: MAX_VALUES,
    };
    match drafter.value(schema, "example", 0, 0) {
        value @ Value::Object(_) => value,
        _ => json!({}),
    }
}

/// The same for a part of the schema `root`. `name` is what a text is made from.
pub(super) fn value(root: &Value, schema: &Value, name: &str) -> Value {
    Drafter {
        root,
        budget: MAX_VALUES,
    }
    .value(schema, name, 0, 0)
}

/// That part as one schema, without references and choices.
pub(super) fn flat(root: &Value, schema: &Value) -> Value {
    Drafter {
        root,
        budget: MAX_VALUES,
    }
    .flatten(schema, 0)
    .into()
}

struct Drafter<'a> {
    root: &'a Value,
    budget: usize,
}

impl Drafter<'_> {
    /// `nth` tells the items of one array apart, for `uniqueItems`.
    fn value(&mut self, schema: &Value, name: &str, nth: u64, depth: usize) -> Value {
        self.budget = self.budget.saturating_sub(1);
        if depth > MAX_DEPTH || self.budget == 0 {
            return Value::Null;
        }
        let schema = Value::from(self.flatten(schema, depth));
        if let Some(given) = given(&schema, nth) {
            return given.clone();
        }
        match kind(&schema) {
            "object" => self.object(&schema, depth),
            "array" => self.array(&schema, name, depth),
            kind @ ("integer" | "number") => number(&schema, kind == "integer", nth),
            "boolean" => (nth % 2 == 1).into(),
            "null" => Value::Null,
            _ => string(&schema, name, nth).into(),
        }
    }

    /// One schema that says what `$ref`, `allOf` and the first useful alternative say together.
    fn flatten(&mut self, schema: &Value, depth: usize) -> Map<String, Value> {
        let mut flat = schema.as_object().cloned().unwrap_or_default();
        if depth > MAX_DEPTH || self.budget == 0 {
            return flat;
        }
        self.budget -= 1;
        let target = schema["$ref"].as_str().and_then(|r| r.strip_prefix('#'));
        let mut parts = Vec::from_iter(target.and_then(|pointer| self.root.pointer(pointer)));
        parts.extend(schema["allOf"].as_array().into_iter().flatten());
        for keyword in ["anyOf", "oneOf"] {
            let mut alternatives = schema[keyword].as_array().into_iter().flatten();
            parts.extend(alternatives.find(|alternative| alternative["type"] != "null"));
        }
        for part in parts {
            for (key, value) in self.flatten(part, depth + 1) {
                match (flat.get_mut(&key), value) {
                    (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                        own.extend(more)
                    }
                    (Some(Value::Array(own)), Value::Array(more)) if key == "required" => {
                        own.extend(more)
                    }
                    (Some(_), _) => {}
                    (None, value) => drop(flat.insert(key, value)),
                }
            }
        }
        flat
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Value {
        let required = schema["required"].as_array().into_iter().flatten();
        let mut names: Vec<&str> = required.filter_map(Value::as_str).collect();
        let optional = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys);
        for name in optional {
            let short = schema["minProperties"].as_u64() > Some(names.len() as u64);
            if short && !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        let fields = names.into_iter().map(|name| {
            let own = schema["properties"]
                .get(name)
                .unwrap_or(&schema["additionalProperties"]);
            (name.to_owned(), self.value(own, name, 0, depth + 1))
        });
        Value::Object(fields.collect())
    }

    /// One item shows the shape, except near the depth at which a recursive schema has to end.
    fn array(&mut self, schema: &Value, name: &str, depth: usize) -> Value {
        let tuple = schema["prefixItems"]
            .as_array()
            .or(schema["items"].as_array());
        let shown = tuple.map_or(u64::from(depth < MAX_DEPTH / 2), |t| t.len() as u64);
        let count = shown.max(schema["minItems"].as_u64().unwrap_or(0));
        let count = count
            .min(schema["maxItems"].as_u64().unwrap_or(MAX_LENGTH))
            .min(MAX_LENGTH);
        let mut tuple = tuple.into_iter().flatten();
        let items = (0..count).map_while(|nth| {
            let item = tuple.next().unwrap_or(&schema["items"]);
            (self.budget > 0).then(|| self.value(item, name, nth, depth + 1))
        });
        Value::Array(items.collect())
    }
}

/// A value that the schema itself offers.
fn given(schema: &Value, nth: u64) -> Option<&Value> {
    let nth = usize::try_from(nth).ok()?;
    let default = schema
        .get("default")
        .filter(|value| nth == 0 && !value.is_null());
    let example = schema["examples"].get(nth).or(default);
    schema
        .get("const")
        .or(schema["enum"].get(nth))
        .or(schema["enum"].get(0))
        .or(example)
}

pub(super) fn kind(schema: &Value) -> &str {
    let mut listed = schema["type"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let named = schema["type"]
        .as_str()
        .or_else(|| listed.find(|kind| *kind != "null"));
    let has = |keyword| schema.get(keyword).is_some();
    named.unwrap_or(match () {
        () if has("properties") || has("required") => "object",
        () if has("items") => "array",
        () => "string",
    })
}

fn number(schema: &Value, whole: bool, nth: u64) -> Value {
    let bound = |keyword| schema[keyword].as_f64();
    let step = bound("multipleOf").filter(|step| *step > 0.0);
    let unit = step.unwrap_or(1.0);
    let above = bound("exclusiveMinimum").map(|b| (b / unit).floor() + 1.0);
    let below = bound("exclusiveMaximum").map(|b| (b / unit).ceil() - 1.0);
    let low = above
        .into_iter()
        .chain(bound("minimum").map(|b| (b / unit).ceil()))
        .reduce(f64::max);
    let high = below
        .into_iter()
        .chain(bound("maximum").map(|b| (b / unit).floor()))
        .reduce(f64::min);
    let value = match (low, high) {
        // No whole number fits between the bounds.
        (Some(low), Some(high)) if low > high && !whole && step.is_none() => {
            let edge = |strict, loose| bound(strict).or(bound(loose)).unwrap_or_default();
            edge("exclusiveMinimum", "minimum").midpoint(edge("exclusiveMaximum", "maximum"))
        }
        _ => (low.unwrap_or(1.0).max(1.0) + nth as f64).min(high.unwrap_or(f64::MAX)) * unit,
    };
    if value.fract() == 0.0 && value.abs() < 9e15 {
        (value as i64).into()
    } else {
        value.into()
    }
}

fn string(schema: &Value, name: &str, nth: u64) -> String {
    let formatted = match schema["format"].as_str() {
        Some("date-time") => "2026-01-31T12:00:00Z",
        Some("date") => "2026-01-31",
        Some("time") => "12:00:00Z",
        Some("duration") => "P1D",
        Some("email") => "someone@example.com",
        Some("hostname") => "example.com",
        Some("ipv4") => "192.0.2.1",
        Some("ipv6") => "2001:db8::1",
        Some("uri" | "url" | "uri-reference") => "https://example.com/",
        Some("uuid") => "00000000-0000-4000-8000-000000000000",
        _ => "",
    };
    if !formatted.is_empty() {
        return formatted.to_owned();
    }
    let length = |keyword| schema[keyword].as_u64().map(|n| n.min(MAX_LENGTH) as usize);
    let least = length("minLength").unwrap_or(0);
    if let Some(pattern) = schema["pattern"]
        .as_str()
        .and_then(|p| regex_syntax::parse(p).ok())
    {
        let mut text = String::new();
        matching(&pattern, least, &mut text);
        return text;
    }
    let text = if nth == 0 {
        name.to_owned()
    } else {
        format!("{nth}{name}")
    };
    let text = format!("{text:x<least$}");
    text.chars()
        .take(length("maxLength").unwrap_or(usize::MAX))
        .collect()
}

/// Appends a short text that `pattern` matches, repeating what may repeat up to `least` bytes.
fn matching(pattern: &Hir, least: usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| {
                class
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            };
            let readable = ['a', 'A', '1'].into_iter().chain('!'..='~').find(holds);
            text.extend(readable.or(class.iter().next().map(|range| range.start())));
        }
        HirKind::Repetition(repeat) => {
            for count in 0..repeat.max.unwrap_or(u32::MAX).min(MAX_LENGTH as u32) {
                if (count >= repeat.min && text.len() >= least) || text.len() > MAX_LENGTH as usize
                {
                    break;
                }
                let before = text.len();
                matching(&repeat.sub, 0, text);
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(group) => matching(&group.sub, least, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| matching(part, least, text)),
        HirKind::Alternation(parts) => parts
            .iter()
            .take(1)
            .for_each(|part| matching(part, least, text)),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_satisfy_their_schemas() {
        for property in [
            json!({"type": "string", "minLength": 12}),
            json!({"type": "string", "maxLength": 0}),
            json!({"type": "string", "pattern": "^[0-9a-f]{64}$"}),
            json!({"type": "string", "pattern": "^(v\\d+|x)\\.[^a-z]+$", "minLength": 9}),
            json!({"type": ["null", "integer"], "exclusiveMinimum": 10, "multipleOf": 5}),
            json!({"type": "integer", "maximum": -3}),
            json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
            json!({"type": "array", "minItems": 3, "uniqueItems": true, "items": {"type": "string"}}),
            json!({"type": "array", "prefixItems": [{"type": "boolean"}, {"const": 4}], "items": false}),
            json!({"anyOf": [{"type": "null"}, {"enum": ["x", "y"]}], "default": null}),
            json!({"allOf": [{"required": ["a"]}, {"required": ["b"], "properties": {"b": {"type": "integer"}}}]}),
            json!({"type": "object", "minProperties": 1, "properties": {"a": true}}),
            json!({"$ref": "#/$defs/tree"}),
        ] {
            let children = json!({"type": "array", "items": {"$ref": "#/$defs/tree"}});
            let tree = json!({"type": "object", "required": ["children"], "properties": {"children": children}});
            let schema =
                json!({"required": ["p"], "properties": {"p": property}, "$defs": {"tree": tree}});
            let draft = arguments(&schema);
            let validator = jsonschema::validator_for(&schema).unwrap();
            assert!(validator.is_valid(&draft), "{draft} for {property}");
        }
    }

    #[test]
    fn a_greedy_schema_still_gets_a_small_draft() {
        let many = json!({"type": "array", "minItems": 1_000_000_000, "items": {"$ref": "#/properties/a"}});
        let schema = json!({"required": ["a"], "properties": {"a": many}, "allOf": [{"$ref": "#/properties/a/x"}]});
        assert!(arguments(&schema).to_string().len() < 1 << 20);
        assert_eq!(
            arguments(&json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}]})),
            json!({})
        );
    }
}
