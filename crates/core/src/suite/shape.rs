//! Checks a YAML tree against the JSON Schema of a Rust type, with errors that point at the place.

use super::error::{Error, Problem};
use super::schema::{self, DYNAMIC};
use super::user_files::read_text;
use super::values::Period;
use super::yaml::{self, Kind, Node, Numbers};
use crate::journal::json::read;
use serde_json::Value;
use std::path::Path;

/// Reads a YAML or JSON file that a user wrote, such as a policy, as a `T`.
pub fn load<T: schemars::JsonSchema + serde::de::DeserializeOwned>(
    path: &Path,
) -> Result<T, Error> {
    let name = path.display().to_string();
    let unreadable = |cause| Error::new(format!("cannot read {name}: {cause}"), None);
    let text = read_text(path).map_err(unreadable)?;
    let typed = yaml::parse(0, &text).and_then(|mut node| {
        check(&mut node, &schema::of::<T>())?;
        read(&node.value(Numbers::Spelled)).map_err(|cause| node.span.problem(cause))
    });
    typed.map_err(|problem| problem.locate(&name, &text))
}

/// Also marks scalars as text wherever the schema wants text, so that `3.10` stays `3.10`.
pub fn check(node: &mut Node, schema: &Value) -> Result<(), Problem> {
    Walker {
        definitions: &schema["$defs"],
    }
    .walk(node, schema, false)
}

struct Walker<'a> {
    definitions: &'a Value,
}

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn types(schema: &Value) -> impl Iterator<Item = &str> {
    list(&schema["type"]).iter().filter_map(Value::as_str)
}

fn type_of(node: &Node) -> &'static str {
    match &node.kind {
        Kind::Map(_) => "object",
        Kind::List(_) => "array",
        Kind::Scalar { .. } => match node.value(Numbers::ShortJson) {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            _ => "string",
        },
    }
}

fn describe(kind: &str) -> &'static str {
    match kind {
        "object" => "a map",
        "array" => "a list",
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "null" => "nothing",
        _ => "text",
    }
}

impl<'a> Walker<'a> {
    /// The alternatives that a schema allows, each with whether expressions are allowed in it.
    fn alternatives(&self, schema: &'a Value, dynamic: bool, found: &mut Vec<(&'a Value, bool)>) {
        let dynamic = dynamic || schema.get(DYNAMIC).is_some();
        if let Some(name) = schema["$ref"]
            .as_str()
            .and_then(|path| path.strip_prefix("#/$defs/"))
        {
            return self.alternatives(&self.definitions[name], dynamic, found);
        }
        match schema.get("anyOf").or_else(|| schema.get("oneOf")) {
            Some(all) if schema.get("properties").is_none() => {
                list(all)
                    .iter()
                    .for_each(|inner| self.alternatives(inner, dynamic, found));
            }
            _ => found.push((schema, dynamic)),
        }
    }

    fn walk(&self, node: &mut Node, schema: &'a Value, dynamic: bool) -> Result<(), Problem> {
        let mut all = Vec::new();
        self.alternatives(schema, dynamic, &mut all);
        let text = node.text().trim();
        let is_whole = text.starts_with("${{") && text.ends_with("}}");
        let takes =
            |kind| move |(schema, _): &(&Value, bool)| types(schema).any(|name| name == kind);
        let is_open = all.iter().any(|(schema, _)| {
            ["type", "enum", "const"]
                .iter()
                .all(|key| schema.get(key).is_none())
        });
        let is_dynamic = all.iter().any(|(_, dynamic)| *dynamic);
        if is_open
            || (is_dynamic
                && (is_whole || (text.contains("${{") && all.iter().any(takes("string")))))
        {
            return Ok(());
        }

        let found = type_of(node);
        // Any scalar can be read as text, but only where nothing else is wanted.
        let spelled =
            !matches!(found, "object" | "array") && (found != "null" || node.text().len() > 1);
        let kinds = [
            Some(found),
            (found == "integer").then_some("number"),
            spelled.then_some("string"),
        ];
        let Some(kind) = kinds
            .into_iter()
            .flatten()
            .find(|kind| all.iter().any(takes(kind)))
        else {
            return Err(mismatch(node, &all));
        };
        all.retain(takes(kind));
        if let Kind::Scalar { plain, .. } = &mut node.kind {
            *plain &= kind == "null" || !all.iter().any(takes("string"));
            return scalar(node, &all);
        }
        // The error to show is that of the form whose required keys the map has.
        all.sort_by_key(|(schema, _)| {
            let required = list(&schema["required"]).iter().filter_map(Value::as_str);
            std::cmp::Reverse(required.filter(|key| node.get(key).is_some()).count())
        });
        let mut first = None;
        for (schema, dynamic) in all {
            match self.collection(node, schema, dynamic) {
                Ok(()) => return Ok(()),
                Err(problem) => first = first.or(Some(problem)),
            }
        }
        first.map_or(Ok(()), Err)
    }

    fn collection(&self, node: &mut Node, schema: &'a Value, dynamic: bool) -> Result<(), Problem> {
        let pairs = match &mut node.kind {
            Kind::List(items) => {
                return items
                    .iter_mut()
                    .try_for_each(|item| self.walk(item, &schema["items"], dynamic));
            }
            Kind::Map(pairs) => pairs,
            Kind::Scalar { .. } => return Ok(()),
        };
        let known = || {
            schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, _)| key.as_str())
        };
        let others = schema
            .get("additionalProperties")
            .unwrap_or(&schema["unevaluatedProperties"]);
        for pair in pairs.iter_mut() {
            let inner = schema["properties"].get(&pair.key).unwrap_or(others);
            if inner == false {
                let problem = pair.span.problem(format!("unknown key `{}`", pair.key));
                return Err(match &*pair.key {
                    "expect" | "assert" | "until" | "holds" => {
                        problem.help("it is a key of a step: indent it as far as the step's action")
                    }
                    key => problem.suggest(key, known()),
                });
            }
            self.walk(&mut pair.value, inner, dynamic)?;
        }
        let mut required = list(&schema["required"]).iter().filter_map(Value::as_str);
        match required.find(|key| pairs.iter().all(|pair| pair.key != *key)) {
            Some(key) => Err(node.span.problem(format!("the key `{key}` is missing"))),
            None => Ok(()),
        }
    }
}

fn scalar(node: &Node, alternatives: &[(&Value, bool)]) -> Result<(), Problem> {
    let mut choices = Vec::new();
    for (schema, _) in alternatives {
        if schema.get("x-duration").is_some() {
            return Period::parse(node.text())
                .map(drop)
                .map_err(|cause| node.span.problem(cause));
        }
        let allowed = list(schema.get("enum").unwrap_or(&schema["const"]));
        if allowed.is_empty() || allowed.contains(&node.value(Numbers::ShortJson)) {
            return Ok(());
        }
        choices.extend(allowed.iter().filter_map(Value::as_str));
    }
    Err(node
        .span
        .problem(format!("`{}` is not allowed here", node.text()))
        .suggest(node.text(), choices))
}

fn mismatch(node: &Node, alternatives: &[(&Value, bool)]) -> Problem {
    let found = type_of(node);
    if found == "string"
        && alternatives
            .iter()
            .any(|(schema, _)| schema.get("x-argv").is_some())
    {
        let words =
            shell_words::split(node.text()).unwrap_or_else(|_| vec![node.text().to_owned()]);
        let problem = node
            .span
            .problem("a command is an argv list, not a shell line");
        return problem.help(format!(
            "write {}",
            Value::from(words).to_string().replace("\",\"", "\", \"")
        ));
    }
    let kinds = alternatives
        .iter()
        .filter_map(|(schema, _)| types(schema).find(|kind| *kind != "null"));
    let mut wanted: Vec<&str> = kinds.map(describe).collect();
    wanted.dedup();
    let problem = node.span.problem(format!(
        "expected {}, found {}",
        wanted.join(" or "),
        describe(found)
    ));
    match found {
        "object" if wanted.contains(&"text") => problem.help("text that holds `: ` needs quotes"),
        _ => problem,
    }
}
