//! Reading a tool's JSON Schema, for the driver (which mirrors parameters into headers) and the
//! judge (which checks the schema itself).

use serde_json::Value;

/// Keywords whose value is a schema or a list of schemas.
const APPLICATORS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Keywords whose value maps names to schemas.
const MAPS: [&str; 6] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

/// A schema within a schema.
#[derive(Debug)]
pub struct Subschema<'a> {
    pub schema: &'a Value,
    /// JSON Pointer from the root.
    pub pointer: String,
    /// What `#` means here: the root, or the nearest enclosing schema with its own `$id`.
    pub resource: &'a Value,
    /// The keyword that holds it; empty for the root.
    pub keyword: &'static str,
    /// The property names that lead here, if nothing but `properties` does.
    pub property: Option<Vec<&'a str>>,
}

/// The root and every schema within it, parents first. Values that only look like schemas (under
/// `default`, `const` or `examples`) are left out.
pub fn subschemas(root: &Value) -> Vec<Subschema<'_>> {
    let mut all = vec![Subschema {
        schema: root,
        pointer: String::new(),
        resource: root,
        keyword: "",
        property: Some(Vec::new()),
    }];
    let mut next = 0;
    while let Some(parent) = all.get(next) {
        let found = children(parent);
        all.extend(found);
        next += 1;
    }
    all
}

fn children<'a>(parent: &Subschema<'a>) -> Vec<Subschema<'a>> {
    let mut found = Vec::new();
    let mut add = |keyword, step: Option<&str>, schema: &'a Value, property| {
        if !schema.is_object() && !schema.is_boolean() {
            return;
        }
        let id = schema.get("$id").and_then(Value::as_str);
        let own_resource = id.filter(|id| !id.starts_with('#')).map(|_| schema);
        let step = step.map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1")));
        found.push(Subschema {
            schema,
            pointer: format!("{}/{keyword}{}", parent.pointer, step.unwrap_or_default()),
            resource: own_resource.unwrap_or(parent.resource),
            keyword,
            property,
        });
    };
    for keyword in APPLICATORS {
        match parent.schema.get(keyword) {
            Some(Value::Array(list)) => {
                for (index, schema) in list.iter().enumerate() {
                    add(keyword, Some(&index.to_string()), schema, None);
                }
            }
            Some(schema) => add(keyword, None, schema, None),
            None => {}
        }
    }
    for keyword in MAPS {
        let map = parent.schema.get(keyword).and_then(Value::as_object);
        for (name, schema) in map.into_iter().flatten() {
            let path = parent.property.as_ref().filter(|_| keyword == "properties");
            let path = path.map(|path| [path.as_slice(), &[name.as_str()]].concat());
            add(keyword, Some(name), schema, path);
        }
    }
    found
}

/// A parameter that travels in an `Mcp-Param-NAME` header too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mirrored {
    pub header: String,
    pub path: Vec<String>,
}

/// An `x-mcp-header` annotation that makes its tool unusable over HTTP.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("x-mcp-header at #{pointer} {problem}")]
pub struct BadAnnotation {
    pointer: String,
    problem: &'static str,
}

/// The parameters that an input schema annotates with `x-mcp-header`.
pub fn mirrored(input_schema: &Value) -> Result<Vec<Mirrored>, BadAnnotation> {
    let mut all: Vec<Mirrored> = Vec::new();
    for sub in subschemas(input_schema) {
        let Some(annotation) = sub.schema.get("x-mcp-header") else {
            continue;
        };
        let bad = |problem| BadAnnotation {
            pointer: sub.pointer.clone(),
            problem,
        };
        let header = annotation.as_str().filter(|name| is_token(name));
        let header = header.ok_or_else(|| bad("is not a valid header name"))?;
        let path = sub.property.as_ref().filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| bad("is not reached through `properties` alone"))?;
        if !is_primitive(&sub.schema["type"]) {
            return Err(bad("is not on a string, integer or boolean"));
        }
        if all.iter().any(|m| m.header.eq_ignore_ascii_case(header)) {
            return Err(bad("repeats a header name"));
        }
        all.push(Mirrored {
            header: header.to_owned(),
            path: path.iter().map(|&name| name.to_owned()).collect(),
        });
    }
    Ok(all)
}

fn is_token(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !name.is_empty() && name.bytes().all(allowed)
}

/// A nullable primitive counts: a null argument just sends no header.
fn is_primitive(kind: &Value) -> bool {
    match kind {
        Value::String(name) => matches!(name.as_str(), "string" | "integer" | "boolean"),
        Value::Array(kinds) => {
            let is_allowed = |kind: &Value| kind == "null" || is_primitive(kind);
            kinds.iter().any(is_primitive) && kinds.iter().all(is_allowed)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn data_that_looks_like_a_schema_is_not_walked() {
        let schema = json!({
            "properties": {"a/b": {"default": {"properties": {"x": {}}}, "items": [true]}},
        });
        let pointers: Vec<_> = subschemas(&schema).into_iter().map(|s| s.pointer).collect();
        assert_eq!(
            pointers,
            ["", "/properties/a~1b", "/properties/a~1b/items/0"]
        );
    }

    #[test]
    fn nested_and_nullable_parameters_are_mirrored() {
        let schema = json!({"properties": {"a": {"properties": {
            "b": {"type": ["string", "null"], "x-mcp-header": "B"},
        }}}});
        let expected = Mirrored {
            header: "B".into(),
            path: vec!["a".into(), "b".into()],
        };
        assert_eq!(mirrored(&schema), Ok(vec![expected]));
    }

    #[test]
    fn bad_annotations_are_refused() {
        let good = json!({"type": "string", "x-mcp-header": "A"});
        for properties in [
            json!({"a": {"type": "number", "x-mcp-header": "A"}}),
            json!({"a": {"type": "string", "x-mcp-header": "A B"}}),
            json!({"a": {"type": "string", "x-mcp-header": ""}}),
            json!({"a": {"items": good}}),
            json!({"a": good, "b": {"type": "string", "x-mcp-header": "a"}}),
        ] {
            assert!(mirrored(&json!({"properties": properties})).is_err());
        }
    }
}
