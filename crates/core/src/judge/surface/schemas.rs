//! Whether one schema, the **wide** one, takes every value that another, the **narrow** one, does.
//! Inputs may only widen, so the new input schema must be the wide one; for outputs it is the old.
//!
//! One thing is assumed: an old caller sends only properties that the old schema declares, unless
//! that has `additionalProperties`. Otherwise no optional parameter could ever be added.

use super::forms::{self, Form, KINDS, UnsupportedSchema, list};
use super::{Change, Class, differing, keywords, wording};
use crate::journal::{differences, excerpt};
use crate::judge::schemas::compile;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{INVALID_SCHEMA, Rulebook};
use serde_json::{Map, Value, json};
use std::collections::{BTreeSet, HashSet};

const STEPS: usize = 200_000;
const DEEPEST: usize = 100;
/// What is not reasoned about. Each group must be the same on both sides.
const OPAQUE: [(&[&str], Option<&str>); 9] = [
    (&["not"], None),
    (&["if", "then", "else"], None),
    (&["$dynamicRef", "$recursiveRef"], None),
    (&["contains", "minContains", "maxContains"], Some("array")),
    (
        &["unevaluatedItems", "items", "prefixItems", "contains"],
        Some("array"),
    ),
    (&["dependentRequired"], Some("object")),
    (&["dependentSchemas"], Some("object")),
    (&["dependencies"], Some("object")),
    (
        &[
            "unevaluatedProperties",
            "properties",
            "patternProperties",
            "additionalProperties",
            "dependentSchemas",
        ],
        Some("object"),
    ),
];
/// These decide what is left unevaluated too, so they belong to both of those groups.
const IN_PLACE: &[&str] = &["allOf", "anyOf", "oneOf", "$ref", "if", "then", "else"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

pub(super) fn changes(what: &str, old: &Value, new: &Value, side: Side) -> Vec<Change> {
    let (mut old_words, mut new_words) = (Map::new(), Map::new());
    let (old, new) = (
        wording::split(old, what, &mut old_words),
        wording::split(new, what, &mut new_words),
    );
    let (wide, narrow) = if side == Side::Input {
        (&new, &old)
    } else {
        (&old, &new)
    };
    let mut comparison = SchemaComparison {
        wide,
        narrow,
        side,
        open: Vec::new(),
        steps: STEPS,
    };
    let mut found = comparison.schemas(&[wide], &[narrow], what);
    // `type: Object` seems to take no value, so anything would count as wider than it.
    let is_invalid = |schema| {
        compile(schema, Revision::Jun2025, Rulebook::TODAY)
            .is_err_and(|fault| fault.rule == INVALID_SCHEMA.name)
    };
    let fails = |change: &Change| change.class <= Class::Undecided;
    if old != new && !found.iter().any(fails) && (is_invalid(&old) || is_invalid(&new)) {
        let how = "cannot be compared: one side is no valid JSON Schema";
        found = vec![Change::new(Class::Undecided, what, how)];
    }
    if found.is_empty() {
        let other = differences(&old, &new).into_iter().map(|one| {
            let path = format!("{what}.{}", one.path).replace(".properties.", ".");
            Change::of_values(Class::Compatible, &path, one.left, one.right)
        });
        found.extend(other);
    }
    let (old_words, new_words) = (Value::from(old_words), Value::from(new_words));
    let words = differing(&old_words, &new_words);
    found.extend(
        words.map(|(path, old, new)| Change::of_values(Class::Wording, path, Some(old), Some(new))),
    );
    found
}

struct SchemaComparison<'a> {
    wide: &'a Value,
    narrow: &'a Value,
    side: Side,
    /// The comparisons that are under way. A recursive schema meets one again, and may take it to hold.
    open: Vec<Vec<*const Value>>,
    steps: usize,
}

impl<'a> SchemaComparison<'a> {
    fn change(&self, class: Class, path: &str, for_input: String, for_output: String) -> Change {
        Change::new(
            class,
            path,
            if self.side == Side::Input {
                for_input
            } else {
                for_output
            },
        )
    }

    /// What `narrow` allows and `wide` may not. A value must fit every schema of a list.
    fn schemas(&mut self, wide: &[&'a Value], narrow: &[&'a Value], path: &str) -> Vec<Change> {
        let place = wide.iter().chain(&[&Value::Null]).chain(narrow);
        let place = Vec::from_iter(place.map(|schema| std::ptr::from_ref(*schema)));
        let is_there = |own: &&Value| {
            narrow
                .iter()
                .any(|other| self.is_same(own, other, &mut HashSet::new()))
        };
        if self.open.contains(&place) || wide.iter().all(is_there) {
            return Vec::new();
        }
        self.open.push(place);
        self.steps = self.steps.saturating_sub(1);
        let found = match self.steps == 0 || self.open.len() > DEEPEST {
            true => Err(UnsupportedSchema),
            false => self.unions(wide, narrow, path),
        };
        self.open.pop();
        let how = "cannot be compared: it is too tangled, or a `$ref` leads out of it";
        found.unwrap_or_else(|UnsupportedSchema| vec![Change::new(Class::Undecided, path, how)])
    }

    /// Equal, through references.
    fn is_same(&self, wide: &Value, narrow: &Value, seen: &mut HashSet<[*const Value; 2]>) -> bool {
        let (Value::Object(own), Value::Object(other)) = (wide, narrow) else {
            let (own, other) = (list(wide), list(narrow));
            return wide == narrow && own.is_empty()
                || !own.is_empty()
                    && own.len() == other.len()
                    && own.iter().zip(other).all(|(a, b)| self.is_same(a, b, seen));
        };
        own.len() == other.len()
            && own.iter().all(|(key, own)| {
                let Some(other) = other.get(key) else {
                    return false;
                };
                let targets =
                    || forms::target(self.wide, own).zip(forms::target(self.narrow, other));
                match (key == "$ref").then(targets).flatten() {
                    Some((own, other)) => {
                        let is_new = seen.insert([own, other].map(std::ptr::from_ref));
                        !is_new || seen.len() < 1000 && self.is_same(own, other, seen)
                    }
                    None if key == "$ref" && own.is_string() => self.wide == self.narrow,
                    None => self.is_same(own, other, seen),
                }
            })
    }

    fn unions(
        &mut self,
        wide: &[&'a Value],
        narrow: &[&'a Value],
        path: &str,
    ) -> Result<Vec<Change>, UnsupportedSchema> {
        let (takers, mut found) = (forms::forms(self.wide, wide)?, Vec::new());
        let mut lost = BTreeSet::new();
        for form in forms::forms(self.narrow, narrow)? {
            for kind in KINDS.into_iter().filter(|kind| form.admits(kind)) {
                let mut fitting = Vec::from_iter(takers.iter().filter(|taker| taker.admits(kind)));
                fitting.retain(|taker| !self.are_apart(taker, self.wide, &form, self.narrow, kind));
                match form.few(kind) {
                    Some(values) => found.extend(self.values(&fitting, &form, &values, path)?),
                    None if fitting.is_empty() => drop(lost.insert(kind)),
                    None => found.extend(self.best(&fitting, &form, kind, path)),
                }
                let is_exclusive = fitting
                    .iter()
                    .any(|taker| taker.each("oneOf").next().is_some());
                if is_exclusive && self.overlap(&fitting, kind) {
                    let how = "cannot be compared: the choices of its `oneOf` may overlap";
                    found.push(Change::new(Class::Undecided, path, how));
                }
            }
        }
        if !lost.is_empty() {
            let kinds = Vec::from_iter(lost)
                .join(", ")
                .replace("fraction, integer", "number");
            found.push(match takers.is_empty() {
                true => self.change(
                    Class::Breaking,
                    path,
                    "is now refused".into(),
                    "is new, and was ruled out".into(),
                ),
                false => self.change(
                    Class::Breaking,
                    path,
                    format!("no longer takes: {kinds}"),
                    format!("may now be: {kinds}"),
                ),
            });
        }
        Ok(found)
    }

    fn overlap(&self, takers: &[&Form<'a>], kind: &str) -> bool {
        let mut pairs = (0..takers.len())
            .flat_map(|at| takers[..at].iter().map(move |other| (takers[at], other)));
        pairs.any(|(one, other)| !self.are_apart(one, self.wide, other, self.wide, kind))
    }

    /// Whether no value fits both: they list other values, for themselves or for a required tag.
    fn are_apart(
        &self,
        one: &Form<'a>,
        root: &'a Value,
        other: &Form<'a>,
        other_root: &'a Value,
        kind: &str,
    ) -> bool {
        let differ = |one: &Form<'a>, other: &Form<'a>, kind: &str| {
            let values = one
                .few(kind)
                .zip(other.few(kind))
                .filter(|_| kind == "string");
            values.is_some_and(|(own, others)| own.iter().all(|value| !others.contains(value)))
        };
        let tag = |form: &Form<'a>, root, name| {
            let only = forms::forms(root, &form.property(Some(name)))
                .ok()
                .filter(|forms| forms.len() == 1)?
                .pop()?;
            KINDS
                .iter()
                .all(|kind| *kind == "string" || !only.admits(kind))
                .then_some(only)
        };
        let has_other_tag = |name| {
            let tags = tag(one, root, name).zip(tag(other, other_root, name));
            tags.is_some_and(|(own, others)| differ(&own, &others, "string"))
        };
        differ(one, other, kind)
            || kind == "object" && one.required().chain(other.required()).any(has_other_tag)
    }

    /// A few values are simply tried.
    fn values(
        &self,
        takers: &[&Form<'a>],
        form: &Form<'a>,
        values: &[&Value],
        path: &str,
    ) -> Result<Vec<Change>, UnsupportedSchema> {
        let validator = |form: &Form<'_>| {
            let parts = form.parts.iter().map(|part| plain(part, values));
            let schema = json!({ "allOf": Vec::from_iter(parts.chain([json!({})])) });
            // Here it would point into another document.
            let has_reference = schema.to_string().contains("\"$ref\"");
            compile(&schema, Revision::NEWEST, Rulebook::TODAY)
                .ok()
                .filter(|_| !has_reference)
                .ok_or(UnsupportedSchema)
        };
        let own = validator(form)?;
        let takers = takers
            .iter()
            .map(|taker| validator(taker))
            .collect::<Result<Vec<_>, _>>()?;
        let lost = values.iter().filter(|value| {
            own.is_valid(value) && !takers.iter().any(|taker| taker.is_valid(value))
        });
        let lost = Vec::from_iter(lost.map(|value| excerpt(&value.to_string(), 40))).join(", ");
        let change = || {
            self.change(
                Class::Breaking,
                path,
                format!("no longer takes: {lost}"),
                format!("may now be: {lost}"),
            )
        };
        Ok(Vec::from_iter((!lost.is_empty()).then(change)))
    }

    /// One of `takers` must accept all of the form. If only several together might, that is undecided.
    fn best(
        &mut self,
        takers: &[&Form<'a>],
        form: &Form<'a>,
        kind: &str,
        path: &str,
    ) -> Vec<Change> {
        let each = takers
            .iter()
            .map(|taker| self.form(taker, form, kind, path));
        let mut found = each.min_by_key(Vec::len).unwrap_or_default();
        for change in found.iter_mut().filter(|_| takers.len() > 1) {
            change.class = Class::Undecided;
            change.how.0 += ", unless its other choices make up for that";
        }
        found
    }

    fn form(&mut self, wide: &Form<'a>, narrow: &Form<'a>, kind: &str, path: &str) -> Vec<Change> {
        let mut gaps = keywords::gaps(wide, narrow, kind);
        for keyword in ["enum", "const"] {
            gaps.extend(
                wide.each(keyword)
                    .map(|own| (Class::Breaking, keyword, own)),
            );
        }
        for (group, _) in OPAQUE
            .iter()
            .filter(|(_, of)| of.is_none_or(|of| of == kind))
        {
            let in_place = match group[0].starts_with("unevaluated") {
                true => IN_PLACE,
                false => &[],
            };
            let is_kept = |part: &&&Value| {
                let is_same = |other: &&Value| {
                    (group.iter().chain(in_place))
                        .all(|key| self.is_same(&part[key], &other[key], &mut HashSet::new()))
                };
                narrow.parts.iter().any(is_same)
            };
            let lost = wide
                .parts
                .iter()
                .filter(|part| part.get(group[0]).is_some() && !is_kept(part));
            gaps.extend(lost.map(|part| (Class::Undecided, group[0], &part[group[0]])));
        }
        let mut found = Vec::from_iter(gaps.into_iter().map(|(class, keyword, value)| {
            let rule = format!("`{keyword}: {}`", excerpt(&value.to_string(), 80));
            self.change(
                class,
                path,
                format!("now has {rule}"),
                format!("no longer keeps {rule}"),
            )
        }));
        match kind {
            "object" => found.extend(self.properties(wide, narrow, path)),
            "array" => {
                let tuple = wide.tuple_length().max(narrow.tuple_length());
                for at in 0..=tuple {
                    let path = if at < tuple {
                        format!("{path}[{at}]")
                    } else {
                        format!("{path}[]")
                    };
                    if !narrow
                        .each("maxItems")
                        .any(|most| most.as_u64().is_some_and(|most| most <= at as u64))
                    {
                        found.extend(self.schemas(&wide.item(at), &narrow.item(at), &path));
                    }
                }
            }
            _ => {}
        }
        found
    }

    fn properties(&mut self, wide: &Form<'a>, narrow: &Form<'a>, path: &str) -> Vec<Change> {
        let mut found = Vec::new();
        let promised = HashSet::<&str>::from_iter(narrow.required());
        for name in wide.required().filter(|name| !promised.contains(name)) {
            let path = format!("{path}.{name}");
            found.push(self.change(
                Class::Breaking,
                &path,
                "is now required".into(),
                "may now be missing".into(),
            ));
        }
        let declared = BTreeSet::from_iter(narrow.declared().map(String::as_str).chain(promised));
        // A map with no declared property is there for any; only the arguments themselves are not.
        let sends_only_declared = self.side == Side::Input
            && (narrow.each("properties").next().is_some() || self.open.len() == 1)
            && ["additionalProperties", "patternProperties"]
                .iter()
                .all(|key| narrow.each(key).next().is_none());
        for name in BTreeSet::from_iter(
            wide.declared()
                .map(String::as_str)
                .chain(declared.iter().copied()),
        ) {
            if declared.contains(name) || !sends_only_declared {
                let [own, other] = [wide, narrow].map(|form| form.property(Some(name)));
                found.extend(
                    match other.is_empty() && !own.is_empty() && self.side == Side::Output {
                        true => vec![Change::new(
                            Class::Breaking,
                            &format!("{path}.{name}"),
                            "is gone",
                        )],
                        false => self.schemas(&own, &other, &format!("{path}.{name}")),
                    },
                );
            }
        }
        found.extend(self.schemas(
            &wide.property(None),
            &narrow.property(None),
            &format!("{path}.*"),
        ));
        let names = [wide, narrow].map(|form| Vec::from_iter(form.each("propertyNames")));
        static TEXT: std::sync::LazyLock<Value> =
            std::sync::LazyLock::new(|| json!({"type": "string"}));
        found.extend(self.schemas(
            &names[0],
            &[&names[1][..], &[&*TEXT]].concat(),
            &format!("{path}.(its keys)"),
        ));
        for part in wide
            .parts
            .iter()
            .filter(|part| part.get("patternProperties").is_some())
        {
            let keys = |part: &'a Value| {
                BTreeSet::from_iter(
                    part["properties"]
                        .as_object()
                        .into_iter()
                        .flat_map(Map::keys),
                )
            };
            let is_kept = narrow.parts.iter().any(|other| {
                let is_same = |key| self.is_same(&part[key], &other[key], &mut HashSet::new());
                is_same("patternProperties")
                    && is_same("additionalProperties")
                    && keys(part) == keys(other)
            });
            let how =
                "cannot be compared: it has `patternProperties`, and its properties have changed";
            found.extend((!is_kept).then(|| Change::new(Class::Undecided, path, how)));
        }
        found
    }
}

/// A part without what [`forms::forms`] has resolved, and without what cannot apply to these values.
fn plain(part: &Value, values: &[&Value]) -> Value {
    let resolved = [
        "$ref",
        "allOf",
        "anyOf",
        "oneOf",
        "$defs",
        "definitions",
        "$schema",
        "$id",
    ];
    let nested = [
        "properties",
        "additionalProperties",
        "patternProperties",
        "items",
        "prefixItems",
    ];
    let are_flat = values
        .iter()
        .all(|value| !value.is_array() && !value.is_object());
    let fields = part.as_object().into_iter().flatten();
    let kept = fields.filter(|(key, _)| {
        !(resolved.contains(&key.as_str()) || are_flat && nested.contains(&key.as_str()))
    });
    kept.map(|(key, value)| (key, value.clone())).collect()
}
