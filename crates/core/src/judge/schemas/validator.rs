//! A compiled schema, which explains a failure in bounded time and memory.
//!
//! To explain a failed `anyOf`, the library explains each branch, so a recursive union costs
//! branches^depth. A condition is only ever tested, so we explain with a copy of the schema in which
//! `{anyOf: X}` is `{allOf: [{if: {anyOf: X}, else: false}]}`.

use super::patterns;
use crate::suite::actions::mcp::schema::subschemas;
use jsonschema::{Draft, ValidationError};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::OnceLock;

const UNIONS: [&str; 2] = ["anyOf", "oneOf"];
/// A larger offending value is left out of a message: the journal has it.
const QUOTED: usize = 300;

/// How a schema is read.
#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    /// Without one, the schema's own `$schema` says which it is.
    pub draft: Option<Draft>,
    pub has_ecmascript_patterns: bool,
    /// `format` is a check, as in the TypeScript SDK, and not only a remark.
    pub checks_formats: bool,
}

#[derive(Debug)]
pub struct Validator {
    compiled: jsonschema::Validator,
    schema: Value,
    dialect: Dialect,
    /// `compiled` is right only once [`patterns::spelt_out`] has been given the value.
    needs_value: bool,
    with_formats: OnceLock<Option<Box<Validator>>>,
    explainer: OnceLock<Option<Explainer>>,
}

#[derive(Debug)]
struct Explainer {
    compiled: jsonschema::Validator,
    /// The union that each `else` of ours stands for, by the pointer to that `else`.
    unions: HashMap<String, &'static str>,
}

fn build(
    schema: &Value,
    dialect: Dialect,
) -> Result<jsonschema::Validator, ValidationError<'static>> {
    // Offline: a schema from the subject must never make us open a file or a connection.
    let mut options = jsonschema::options().offline();
    if dialect.has_ecmascript_patterns {
        options = options.with_keyword(patterns::KEYWORD, patterns::keyword);
    }
    let renamed = dialect
        .has_ecmascript_patterns
        .then(|| patterns::renamed(schema))
        .flatten();
    let schema = renamed.as_ref().unwrap_or(schema);
    if dialect.checks_formats {
        options = options.should_validate_formats(true);
    }
    match dialect.draft {
        Some(draft) => options.with_draft(draft).build(schema),
        None => options.build(schema),
    }
}

impl Validator {
    pub fn new(schema: &Value, dialect: Dialect) -> Result<Self, ValidationError<'static>> {
        let spelt_out = (dialect.has_ecmascript_patterns)
            .then(|| patterns::spelt_out(schema, &Value::Null))
            .flatten();
        Ok(Self {
            compiled: build(spelt_out.as_ref().unwrap_or(schema), dialect)?,
            schema: schema.clone(),
            dialect,
            needs_value: spelt_out.is_some(),
            with_formats: OnceLock::new(),
            explainer: OnceLock::new(),
        })
    }

    fn for_value(&self, value: &Value) -> Option<Self> {
        let schema = self
            .needs_value
            .then(|| patterns::spelt_out(&self.schema, value))??;
        Self::new(&schema, self.dialect).ok()
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        (self.for_value(value).as_ref().unwrap_or(self).compiled).is_valid(value)
    }

    /// The first `format` that a value does not have, which is otherwise valid.
    pub fn format_fault(&self, value: &Value) -> Option<String> {
        let strict = self.with_formats.get_or_init(|| {
            let all = subschemas(&self.schema);
            all.iter().find(|sub| sub.schema["format"].is_string())?;
            let dialect = Dialect {
                checks_formats: true,
                ..self.dialect
            };
            Self::new(&self.schema, dialect).ok().map(Box::new)
        });
        strict.as_ref()?.fault(value)
    }

    /// The place and the cause of the first fault, if there is one.
    pub fn fault(&self, value: &Value) -> Option<String> {
        if let Some(validator) = self.for_value(value) {
            return validator.fault(value);
        }
        if self.compiled.is_valid(value) {
            return None;
        }
        let explainer = self
            .explainer
            .get_or_init(|| Explainer::new(&self.schema, self.dialect));
        let explained = explainer
            .as_ref()
            .and_then(|explainer| explainer.fault(value));
        // Drafts 4 and 6 have no conditions, so their copy passes every union.
        Some(explained.unwrap_or_else(|| {
            "the value fits no branch of an `anyOf`, or not just one of a `oneOf`".to_owned()
        }))
    }
}

impl Explainer {
    fn new(schema: &Value, dialect: Dialect) -> Option<Self> {
        let all = subschemas(schema);
        // Where each union goes below its schema, as in `/anyOf` to `/allOf/0`.
        let mut moves = HashMap::new();
        for sub in &all {
            let taken = sub.schema["allOf"].as_array().map_or(0, Vec::len);
            let unions = UNIONS
                .into_iter()
                .filter(|union| sub.schema[union].is_array());
            moves.extend(
                (taken..)
                    .zip(unions)
                    .map(|(place, union)| (format!("{}/{union}", sub.pointer), place)),
            );
        }
        let moved = |base: &str, pointer: &str| {
            let mut old = base.to_owned();
            let steps = pointer.split('/').skip(1).map(|step| {
                old += &format!("/{}", percent_decode_str(step).decode_utf8_lossy());
                moves.get(&old).map_or(format!("/{step}"), |place| {
                    format!("/allOf/{place}/if/{step}")
                })
            });
            steps.collect::<String>()
        };
        let resources: HashMap<*const Value, &str> = all
            .iter()
            .map(|sub| (&raw const *sub.schema, &*sub.pointer))
            .collect();
        let (mut copy, mut unions) = (schema.clone(), HashMap::new());
        // Children first, while their pointers still hold.
        for sub in all.iter().rev() {
            let Some(keywords) = copy.pointer_mut(&sub.pointer)?.as_object_mut() else {
                continue;
            };
            if let Some(pointer) = sub.schema["$ref"]
                .as_str()
                .and_then(|target| target.strip_prefix('#'))
                .filter(|p| p.starts_with('/'))
            {
                let base = resources.get(&&raw const *sub.resource)?;
                keywords.insert(
                    "$ref".to_owned(),
                    format!("#{}", moved(base, pointer)).into(),
                );
            }
            for union in UNIONS
                .into_iter()
                .filter(|union| sub.schema[union].is_array())
            {
                let condition = json!({ "if": { union: keywords.remove(union) }, "else": false });
                let conditions = keywords
                    .entry("allOf")
                    .or_insert(json!([]))
                    .as_array_mut()?;
                unions.insert(
                    format!(
                        "{}/allOf/{}/else",
                        moved("", &sub.pointer),
                        conditions.len()
                    ),
                    union,
                );
                conditions.push(condition);
            }
        }
        Some(Self {
            compiled: build(&copy, dialect).ok()?,
            unions,
        })
    }

    fn fault(&self, value: &Value) -> Option<String> {
        let error = self.compiled.validate(value).err()?;
        let Some(union) = self.unions.get(error.schema_path().as_str()) else {
            return Some(describe(&error));
        };
        let shown = Some(error.instance().to_string()).filter(|shown| shown.len() <= QUOTED);
        let listed = format!("of the schemas listed in the '{union}' keyword");
        let mut cause = format!(
            "{} is not valid under any {listed}",
            shown.as_deref().unwrap_or("the value")
        );
        if *union == "oneOf" {
            cause += &format!(", or is valid under more than one {listed}");
        }
        Some(placed(&error, cause))
    }
}

/// The place and the cause.
pub fn describe(error: &ValidationError<'_>) -> String {
    let full = Some(error.to_string()).filter(|full| full.len() <= QUOTED);
    placed(
        error,
        full.unwrap_or_else(|| error.masked_with("the value").to_string()),
    )
}

fn placed(error: &ValidationError<'_>, cause: String) -> String {
    match error.instance_path().as_str() {
        "" => cause,
        path => format!("at {path}: {cause}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_union_is_explained_as_the_library_explains_it() {
        let either = json!({"anyOf": [{"type": "string"}, {"properties": {"b": {"anyOf": [{"type": "null"}]}}, "type": "object"}]});
        let schema = json!({
            "allOf": [{"required": ["a"]}],
            "properties": {
                "a": either,
                "c d": {"$ref": "#/properties/a/anyOf/1/properties/b"},
                "e": {"$ref": "#/properties/a/anyOf/0"},
            },
        });
        let validator = Validator::new(&schema, Dialect::default()).unwrap();
        for value in [
            json!({}),
            json!({"a": 1}),
            json!({"a": {"b": 1}}),
            json!({"a": "", "c d": 2}),
            json!({"a": "", "e": 2}),
        ] {
            let theirs = describe(&validator.compiled.validate(&value).unwrap_err());
            assert_eq!(validator.fault(&value), Some(theirs));
        }
        assert_eq!(validator.fault(&json!({"a": {"b": null}})), None);
    }
}
