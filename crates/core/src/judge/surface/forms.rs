//! A schema as a list of **forms**. A value is valid if it fits any form, and it fits a form if it
//! fits each of its parts. `$ref`, `allOf`, `anyOf` and `oneOf` are resolved, so that a part is only
//! read for its plain keywords.

use percent_encoding::percent_decode_str;
use serde_json::Value;

const MOST_FORMS: usize = 256;
const DEEPEST: usize = 32;

/// A schema that is too tangled, or that refers to what it does not hold.
pub(super) struct UnsupportedSchema;

#[derive(Clone, Default)]
pub(super) struct Form<'a> {
    pub parts: Vec<&'a Value>,
}

/// The types of JSON, with whole numbers apart from the others.
pub(super) const KINDS: [&str; 7] = [
    "null", "boolean", "integer", "fraction", "string", "array", "object",
];

pub(super) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => {
            "integer"
        }
        Value::Number(_) => "fraction",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

pub(super) fn target<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8_lossy())
}

/// The forms of a value that must fit all of `schemas`. `oneOf` is read as `anyOf`.
pub(super) fn forms<'a>(
    root: &'a Value,
    schemas: &[&'a Value],
) -> Result<Vec<Form<'a>>, UnsupportedSchema> {
    let mut budget = 20 * MOST_FORMS;
    let mut each = schemas
        .iter()
        .map(|schema| expand(root, schema, 0, &mut budget));
    each.try_fold(vec![Form::default()], |so_far, next| both(&so_far, &next?))
}

fn both<'a>(left: &[Form<'a>], right: &[Form<'a>]) -> Result<Vec<Form<'a>>, UnsupportedSchema> {
    if left.len() * right.len() > MOST_FORMS {
        return Err(UnsupportedSchema);
    }
    let pairs = left.iter().flat_map(|one| {
        right
            .iter()
            .map(move |other| [&one.parts[..], &other.parts].concat())
    });
    Ok(pairs.map(|parts| Form { parts }).collect())
}

fn expand<'a>(
    root: &'a Value,
    schema: &'a Value,
    depth: usize,
    budget: &mut usize,
) -> Result<Vec<Form<'a>>, UnsupportedSchema> {
    *budget = budget
        .checked_sub(1)
        .filter(|_| depth < DEEPEST)
        .ok_or(UnsupportedSchema)?;
    let mut all = match schema {
        Value::Bool(true) => return Ok(vec![Form::default()]),
        Value::Bool(false) => return Ok(Vec::new()),
        // Below an `$id` of its own, `#` would mean another root.
        Value::Object(_) if schema.get("$id").is_none() || std::ptr::eq(schema, root) => {
            vec![Form {
                parts: vec![schema],
            }]
        }
        _ => return Err(UnsupportedSchema),
    };
    let referred = (schema
        .get("$ref")
        .map(|to| target(root, to).ok_or(UnsupportedSchema)))
    .transpose()?;
    for part in referred.into_iter().chain(list(&schema["allOf"])) {
        all = both(&all, &expand(root, part, depth + 1, budget)?)?;
    }
    for choices in ["anyOf", "oneOf"]
        .into_iter()
        .filter_map(|key| schema.get(key))
    {
        let mut any = Vec::new();
        for choice in list(choices) {
            any.extend(expand(root, choice, depth + 1, budget)?);
        }
        all = both(&all, &any)?;
    }
    Ok(all)
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Form<'a> {
    pub fn each(&self, keyword: &'a str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn admits(&self, kind: &str) -> bool {
        let is_named = |name: &Value| {
            name == kind || name == "number" && ["integer", "fraction"].contains(&kind)
        };
        self.each("type")
            .all(|names| is_named(names) || list(names).iter().any(is_named))
            && self.listed(kind).is_none_or(|values| !values.is_empty())
    }

    /// The values of this kind that `enum` and `const` leave, if it has either.
    fn listed(&self, kind: &str) -> Option<Vec<&'a Value>> {
        let mut lists = self
            .each("enum")
            .map(list)
            .chain(self.each("const").map(std::slice::from_ref));
        Some(
            lists
                .next()?
                .iter()
                .filter(|value| kind_of(value) == kind)
                .collect(),
        )
    }

    /// All values of this kind that it may take, if they are few.
    pub fn few(&self, kind: &str) -> Option<Vec<&'a Value>> {
        self.listed(kind).or_else(|| match kind {
            "null" => Some(vec![&Value::Null]),
            "boolean" => Some(vec![&Value::Bool(false), &Value::Bool(true)]),
            _ => None,
        })
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.each("required")
            .flat_map(list)
            .filter_map(Value::as_str)
    }

    pub fn declared(&self) -> impl Iterator<Item = &'a String> {
        self.each("properties")
            .filter_map(Value::as_object)
            .flat_map(|named| named.keys())
    }

    /// The schemas that hold for this property, or for one that no part declares. Patterns are left
    /// aside, so a part that has some says nothing of what it does not declare.
    pub fn property(&self, name: Option<&str>) -> Vec<&'a Value> {
        let own = |part: &&'a Value| {
            let rest = || {
                part.get("additionalProperties")
                    .filter(|_| part.get("patternProperties").is_none())
            };
            name.and_then(|name| part["properties"].get(name))
                .or_else(rest)
        };
        self.parts.iter().filter_map(own).collect()
    }

    /// The schemas that hold for the item at this place, in either dialect's way of saying so.
    pub fn item(&self, at: usize) -> Vec<&'a Value> {
        let own = |part: &&'a Value| match part["items"].as_array() {
            Some(tuple) => tuple.get(at).or(part.get("additionalItems")),
            None => list(&part["prefixItems"]).get(at).or(part.get("items")),
        };
        self.parts.iter().filter_map(own).collect()
    }

    pub fn tuple_length(&self) -> usize {
        let tuples = self.each("items").chain(self.each("prefixItems"));
        tuples.map(|tuple| list(tuple).len()).max().unwrap_or(0)
    }
}
