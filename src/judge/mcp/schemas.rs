//! A tool's schemas: compiled once, with what is wrong with them.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ReferencingError, ValidationError};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::validator::{Validator, describe};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::Revision;
use crate::suite::actions::mcp::schema::subschemas;
use crate::suite::rules;

/// A usable schema, or why there is none.
pub type Compiled = Result<Arc<Validator>, Anomaly>;

/// Sessions of a lane mostly list the same tools.
#[derive(Default)]
pub struct Cache(HashMap<(bool, String), Compiled>);

impl Cache {
    pub fn get(&mut self, schema: &Value, revision: Revision) -> Compiled {
        let key = (revision.states_dialect(), schema.to_string());
        self.0
            .entry(key)
            .or_insert_with(|| compile(schema, revision))
            .clone()
    }
}

pub fn compile(schema: &Value, revision: Revision) -> Compiled {
    if let Some(anomaly) = dangling(schema) {
        return Err(anomaly);
    }
    let built = if schema.get("$schema").is_some() {
        Validator::new(schema, None)
    } else {
        let current = Validator::new(schema, Some(Draft::Draft202012));
        current.or_else(|error| match Validator::new(schema, Some(Draft::Draft7)) {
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
        let name = compile(schema, revision).err()?.rule;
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
    fn a_schema_that_is_only_a_loop_does_not_overflow_the_stack() {
        let schema = json!({"required": ["a"], "allOf": [{"$ref": "#"}]});
        let accepts = compile(&schema, Revision::NEWEST).is_ok_and(|v| v.is_valid(&json!({})));
        assert!(!accepts);
    }
}
