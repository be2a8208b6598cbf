//! A tool's schemas: compiled once, with what is wrong with them.

pub mod patterns;
pub mod validator;

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ReferencingError, ValidationError};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use self::validator::{Dialect, Validator, describe};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::actions::mcp::schema::subschemas;
use crate::suite::rules::{self, Rulebook};

/// A usable schema, or why there is none.
pub type Compiled = Result<Arc<Validator>, Anomaly>;

/// Sessions of a lane mostly list the same tools.
#[derive(Default)]
pub struct Cache(HashMap<(bool, String), Compiled>);

impl Cache {
    pub fn get(&mut self, schema: &Value, revision: Revision, rules: Rulebook) -> Compiled {
        let key = (revision.states_dialect(), schema.to_string());
        self.0
            .entry(key)
            .or_insert_with(|| compile(schema, revision, rules))
            .clone()
    }
}

pub fn compile(schema: &Value, revision: Revision, rules: Rulebook) -> Compiled {
    if let Some(anomaly) = dangling(schema) {
        return Err(anomaly);
    }
    let read = |draft| {
        let dialect = Dialect {
            draft,
            has_ecmascript_patterns: rules.has(rules::ECMASCRIPT_PATTERNS),
            checks_formats: false,
        };
        Validator::new(schema, dialect)
    };
    let built = if schema.get("$schema").is_some() {
        read(None)
    } else {
        let current = read(Some(Draft::Draft202012));
        current.or_else(|error| match read(Some(Draft::Draft7)) {
            Ok(older) if !revision.states_dialect() => Ok(older),
            _ => Err(error),
        })
    };
    built.map(Arc::new).map_err(|error| unusable(&error))
}

/// Finds a pointer to nowhere even in a definition that nothing uses, which the compiler skips
/// and clients that inline references do not.
fn dangling(schema: &Value) -> Option<Anomaly> {
    subschemas(schema).into_iter().find_map(|sub| {
        let target = sub.schema.get("$ref")?.as_str()?;
        let pointer = target.strip_prefix('#').filter(|p| p.starts_with('/'))?;
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        sub.resource.pointer(&pointer).is_none().then(|| {
            let detail = format!("$ref {target:?} at #{} leads nowhere", sub.pointer);
            Anomaly::new(rules::DANGLING_REF, detail)
        })
    })
}

fn unusable(error: &ValidationError<'_>) -> Anomaly {
    match error.kind() {
        ValidationErrorKind::Referencing(ReferencingError::Unretrievable { uri, .. }) => {
            let detail = format!("it refers to {uri:?}, outside itself, which is never fetched");
            Anomaly::new(rules::REMOTE_REF, detail)
        }
        ValidationErrorKind::Referencing(
            cause @ (ReferencingError::PointerToNowhere { .. }
            | ReferencingError::NoSuchAnchor { .. }),
        ) => Anomaly::new(
            rules::DANGLING_REF,
            format!("a $ref leads nowhere: {cause}"),
        ),
        _ => Anomaly::new(rules::INVALID_SCHEMA, describe(error)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::suite::rules::Rule;

    fn broken(schema: &Value, revision: Revision) -> Option<Rule> {
        let name = compile(schema, revision, Rulebook::TODAY).err()?.rule;
        rules::TABLE.iter().copied().find(|rule| rule.name == name)
    }

    #[test]
    fn references_must_resolve_within_the_schema() {
        for (schema, expected) in [
            (
                json!({"$defs": {"unused": {"$ref": "#/$defs/gone"}}}),
                Some(rules::DANGLING_REF),
            ),
            (json!({"$ref": "#gone"}), Some(rules::DANGLING_REF)),
            (json!({"$ref": "sibling.json"}), Some(rules::REMOTE_REF)),
            (json!({"$ref": "#/$defs/a%20b", "$defs": {"a b": {}}}), None),
            (
                json!({"$ref": "#here", "$defs": {"a": {"$anchor": "here"}}}),
                None,
            ),
            (json!({"const": {"$ref": "#/gone"}}), None),
            (json!({"properties": {"$ref": {"type": "string"}}}), None),
            (
                json!({"$ref": "urn:x", "$defs": {"a": {"$id": "urn:x", "$ref": "#/$defs/b", "$defs": {"b": {}}}}}),
                None,
            ),
        ] {
            assert_eq!(broken(&schema, Revision::NEWEST), expected, "{schema}");
        }
    }

    #[test]
    fn draft_7_needs_declaring_once_the_revision_states_a_dialect() {
        let mut tuple = json!({"items": [{"type": "string"}]});
        assert_eq!(broken(&tuple, Revision::Jun2025), None);
        assert_eq!(
            broken(&tuple, Revision::Nov2025),
            Some(rules::INVALID_SCHEMA)
        );
        tuple["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        assert_eq!(broken(&tuple, Revision::Nov2025), None);
    }

    #[test]
    fn patterns_are_ecmascripts_in_every_draft_and_place() {
        let drafts = [
            "http://json-schema.org/draft-07/schema#",
            "https://json-schema.org/draft/2020-12/schema",
        ];
        let slow = "a".repeat(60) + "!";
        for (pattern, fits, misfits) in [
            ("^[^]*x$", "a\nx", "a\ny"),
            ("^(a|[])$", "a", ""),
            (r"^[\w-.]+$", "a-b.c", "a b"),
            (r"^[[a]+$", "[a", "b"),
            (r"^[a&&b]$", "&", "c"),
            (r"^\d\cJ\0$", "1\n\0", "\u{661}\n\0"),
            (r"^(?<a>.)\k<a>$", "aa", "ab"),
            (r"(?<=a+)b", "aab", "b"),
            (r"^\u{1F525}\p{Lu}$", "🔥É", "🔥é"),
            (r"^a{,$", "a{,", "a"),
            ("^(a+)+$", "aa", &slow),
            // Python's, which earlier releases took too.
            ("^(?P<a>x)$", "x", "y"),
        ] {
            for draft in drafts {
                let schema = json!({"$schema": draft, "pattern": pattern});
                let compiled = compile(&schema, Revision::NEWEST, Rulebook::TODAY).unwrap();
                assert_eq!(compiled.fault(&json!(fits)), None, "{pattern}");
                assert!(compiled.fault(&json!(misfits)).is_some(), "{pattern}");
            }
        }
        let keyed = json!({"patternProperties": {"^x[^]$": {"type": "null"}}, "additionalProperties": false});
        let compiled = compile(&keyed, Revision::NEWEST, Rulebook::TODAY).unwrap();
        assert!(compiled.is_valid(&json!({"x.": null, "x\n": null})));
        assert!(!compiled.is_valid(&json!({"x.": 1})));
        assert!(compiled.fault(&json!({"x.": null, "y.": null})).is_some());
        let unclosed = json!({"pattern": "(a"});
        assert_eq!(
            broken(&unclosed, Revision::NEWEST),
            Some(rules::INVALID_SCHEMA)
        );
    }

    #[test]
    fn a_schema_that_is_only_a_loop_does_not_overflow_the_stack() {
        let schema = json!({"required": ["a"], "allOf": [{"$ref": "#"}]});
        let accepts = compile(&schema, Revision::NEWEST, Rulebook::TODAY)
            .is_ok_and(|v| v.is_valid(&json!({})));
        assert!(!accepts);
    }
}
