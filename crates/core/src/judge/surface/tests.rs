use super::schemas::{Side, changes};
use super::*;
use crate::judge::schemas::compile;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::Rulebook;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

fn worst(old: &Value, new: &Value, side: Side) -> Option<Class> {
    changes("p", old, new, side)
        .iter()
        .map(|change| change.class)
        .min()
}

#[test]
fn a_change_to_or_from_an_invalid_schema_is_never_compatible() {
    let strict = json!({"type": "object", "required": ["a"]});
    for invalid in [
        json!({"type": "Object"}),
        json!({"type": "object", "required": "a"}),
        json!({"type": "object", "required": ["a"], "minProperties": "1"}),
    ] {
        for side in [Side::Input, Side::Output] {
            for (old, new) in [(&invalid, &strict), (&strict, &invalid)] {
                let class = worst(old, new, side).unwrap();
                assert!(class <= Class::Undecided, "{old} to {new}: {class:?}");
            }
            assert_eq!(worst(&invalid, &invalid, side), None);
        }
    }
}

#[test]
fn an_input_may_widen_and_an_output_narrow_at_any_depth() {
    let tagged = |tag, of| json!({"type": "object", "required": ["k"], "properties": {"k": {"const": tag}, "v": of}});
    let tree =
        |of| json!({"type": "object", "properties": {"v": of, "next": {"$ref": "#/$defs/p"}}});
    for (narrow, wide) in [
        (json!({"type": "integer"}), json!({"type": "number"})),
        (
            json!({"type": "string"}),
            json!({"anyOf": [{"type": "string"}, {"type": "null"}]}),
        ),
        (json!({"enum": ["a"]}), json!({"enum": ["b", "a"]})),
        (
            json!({"const": "a"}),
            json!({"type": "string", "pattern": "^a"}),
        ),
        (
            json!({"type": "array", "minItems": 1}),
            json!({"type": "array"}),
        ),
        (
            json!({"type": "integer", "minimum": 2}),
            json!({"type": "integer", "exclusiveMinimum": 0}),
        ),
        (
            json!({"type": "string", "format": "uri"}),
            json!({"type": "string"}),
        ),
        (json!({"required": ["a"]}), json!({})),
        (json!({"additionalProperties": false}), json!({})),
        (tree(json!({"maximum": 1})), tree(json!({"maximum": 2}))),
        (
            json!({"oneOf": [tagged("a", json!({"maximum": 1}))]}),
            json!({"oneOf": [tagged("a", json!({})), tagged("b", json!({}))]}),
        ),
    ] {
        let [narrow, wide] = [narrow, wide].map(|schema| {
            json!({"properties": {"rows": {"items": {"$ref": "#/$defs/p"}}}, "$defs": {"p": schema}})
        });
        let classes = [
            worst(&narrow, &wide, Side::Input),
            worst(&wide, &narrow, Side::Output),
            worst(&wide, &narrow, Side::Input),
            worst(&narrow, &wide, Side::Output),
        ];
        let expected = [
            Class::Compatible,
            Class::Compatible,
            Class::Breaking,
            Class::Breaking,
        ];
        assert_eq!(classes, expected.map(Some), "{narrow} {wide}");
    }
}

#[test]
fn wording_a_new_parameter_and_what_cannot_be_decided_each_have_their_class() {
    let with = |properties| json!({"type": "object", "properties": properties});
    let text = json!({"type": "string"});
    for (old, new, class) in [
        (
            json!({"a": {"title": "A"}}),
            json!({"a": {}}),
            Class::Wording,
        ),
        (
            json!({"title": text}),
            json!({"title": {"type": "integer"}}),
            Class::Breaking,
        ),
        (json!({}), json!({"limit": text}), Class::Compatible),
        (
            json!({"a": {"type": "object"}}),
            json!({"a": with(json!({"b": text}))}),
            Class::Breaking,
        ),
        (
            json!({"a": {"pattern": "a"}}),
            json!({"a": {"pattern": "a|b"}}),
            Class::Undecided,
        ),
        (
            json!({"a": text}),
            json!({"a": {"not": {"const": "x"}}}),
            Class::Undecided,
        ),
        (
            json!({"a": text}),
            json!({"a": {"oneOf": [text, {"maxLength": 1}]}}),
            Class::Undecided,
        ),
        (
            json!({"a": text}),
            json!({"a": {"$ref": "other.json"}}),
            Class::Undecided,
        ),
    ] {
        assert_eq!(
            worst(&with(old), &with(new.clone()), Side::Input),
            Some(class),
            "{new}"
        );
    }
}

#[test]
fn prompts_resources_capabilities_and_hints_are_classed_too() {
    let surface = |value| serde_json::from_value::<Surface>(value).unwrap();
    let old = surface(json!({
        "capabilities": {"tools": {"listChanged": true}}, "instructions": "a",
        "tools": [{"name": "t", "annotations": {"readOnlyHint": true}, "outputSchema": {}}],
        "prompts": [{"name": "p", "arguments": [{"name": "a"}]}], "resources": [{"uri": "a:b"}]
    }));
    let new = surface(json!({
        "capabilities": {"tools": {}, "logging": {}}, "instructions": "b", "tools": [{"name": "t"}],
        "prompts": [{"name": "p", "arguments": [{"name": "a", "required": true}]}], "resources": [],
        "resourceTemplates": [{"uriTemplate": "never asked for before"}]
    }));
    let found = new.changes_since(&old);
    assert_eq!(
        Vec::from_iter(found.iter().map(|change| format!(
            "{} {}",
            change.class.name(),
            change.what
        ))),
        [
            "breaking capabilities.tools.listChanged",
            "breaking prompts.p.arguments.a",
            "breaking resources.a:b",
            "breaking tools.t.annotations.readOnlyHint",
            "breaking tools.t.outputSchema",
            "compatible capabilities.logging",
            "wording instructions",
        ]
    );
}

/// One keyword. Each object declares `a` and `b`, the only names that [`values`] uses beside `z`, so
/// the assumption about undeclared properties plays no part.
fn keyword(inner: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    let plain = select(vec![
        json!({}),
        json!({"type": "string"}),
        json!({"type": "integer"}),
        json!({"type": "number"}),
        json!({"type": ["array", "null"]}),
        json!({"type": "object"}),
        json!({"enum": [1, "a", null]}),
        json!({"enum": ["a", "ab", [1]]}),
        json!({"const": "a"}),
        json!({"minimum": 1}),
        json!({"minimum": 2}),
        json!({"exclusiveMinimum": 1}),
        json!({"exclusiveMinimum": 0}),
        json!({"maximum": 1}),
        json!({"exclusiveMaximum": 2}),
        json!({"multipleOf": 2}),
        json!({"multipleOf": 4}),
        json!({"minLength": 1}),
        json!({"maxLength": 1}),
        json!({"pattern": "^a"}),
        json!({"minItems": 1}),
        json!({"maxItems": 1}),
        json!({"uniqueItems": true}),
        json!({"required": ["a"]}),
        json!({"maxProperties": 1}),
        json!({"additionalProperties": false}),
        json!({"unevaluatedProperties": false}),
        json!({"dependentRequired": {"a": ["b"]}}),
        json!({"$ref": "#/$defs/shared"}),
    ]);
    let one = select(vec![
        "items",
        "additionalProperties",
        "not",
        "contains",
        "propertyNames",
    ]);
    let several = select(vec!["anyOf", "oneOf", "allOf", "prefixItems"]);
    prop_oneof![
        6 => plain,
        1 => (one, inner.clone()).prop_map(|(key, one)| json!({key: one})),
        2 => (several, inner.clone(), inner.clone()).prop_map(|(key, a, b)| json!({key: [a, b]})),
        2 => (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({"properties": {"a": a, "b": b}})),
        1 => inner.prop_map(|one| json!({"patternProperties": {"^a": one}})),
    ]
    .boxed()
}

fn joined(parts: &[Value]) -> Value {
    let fields = parts.iter().filter_map(Value::as_object).flatten();
    fields.map(|(key, value)| (key, value.clone())).collect()
}

fn schema(depth: usize) -> BoxedStrategy<Value> {
    let inner = if depth == 0 {
        Just(json!({})).boxed()
    } else {
        schema(depth - 1)
    };
    prop::collection::vec(keyword(inner), 0..3)
        .prop_map(|parts| joined(&parts))
        .boxed()
}

fn values() -> Vec<Value> {
    let flat = json!([null, true, 0, 1, 1.5, 2, 4, "", "a", "b", "ab", [], {}]);
    let flat = flat.as_array().unwrap();
    let wrap = |one: &Value| {
        [
            json!([one]),
            json!([one, one]),
            json!([1, one]),
            json!({"a": one}),
            json!({"a": 1, "b": one}),
            json!({"z": one}),
        ]
    };
    let once = Vec::from_iter(flat.iter().flat_map(wrap));
    let twice = once
        .iter()
        .flat_map(|one| [json!([one]), json!({"a": one})]);
    flat.iter().chain(&once).cloned().chain(twice).collect()
}

#[test]
fn no_change_that_is_called_compatible_refuses_a_value_that_was_valid() {
    let config = Config {
        rng_seed: RngSeed::Fixed(19),
        cases: 3000,
        failure_persistence: None,
        ..Config::default()
    };
    let (values, compatible) = (values(), std::cell::Cell::new(0));
    // The two share some keywords, or hardly any pair would be compatible.
    let sides = (
        schema(2),
        schema(1),
        schema(1),
        select(vec![0, 1]),
        select(vec![0, 1]),
    );
    let held = TestRunner::new(config).run(&sides, |(common, old, new, old_least, new_least)| {
        let whole = |own, least| {
            let shared = json!({"minimum": least, "items": {"$ref": "#/$defs/shared"}});
            json!({"properties": {"p": joined(&[common.clone(), own])}, "$defs": {"shared": shared}})
        };
        let (old, new) = (whole(old, old_least), whole(new, new_least));
        let validators = [&old, &new].map(|one| compile(one, Revision::NEWEST, Rulebook::TODAY).unwrap());
        for (side, [narrow, wide]) in [(Side::Input, [0, 1]), (Side::Output, [1, 0])] {
            if worst(&old, &new, side) == Some(Class::Compatible) {
                compatible.set(compatible.get() + 1);
                for value in values.iter().map(|value| json!({"p": value})) {
                    let is_lost = validators[narrow].is_valid(&value) && !validators[wide].is_valid(&value);
                    prop_assert!(!is_lost, "{value} between {old} and {new}");
                }
            }
        }
        Ok(())
    });
    held.unwrap();
    assert!(compatible.get() > 1000, "{}", compatible.get());
}
