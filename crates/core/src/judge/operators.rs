//! The lint that refuses an operator which does not exist. It would be taken for a key of the data.

use crate::suite::actions::arrival::OPERATORS;
use crate::suite::error::{Problem, suggestion};
use crate::suite::plan::{Check, Matcher, Pattern, Plan};
use crate::suite::{Span, Suite};

/// Keys of JSON Schema, and of common ways to write typed values in JSON.
const DATA: &[&str] = &[
    "$anchor",
    "$binary",
    "$comment",
    "$date",
    "$defs",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$link",
    "$numberDecimal",
    "$numberDouble",
    "$numberInt",
    "$numberLong",
    "$oid",
    "$recursiveAnchor",
    "$recursiveRef",
    "$ref",
    "$schema",
    "$timestamp",
    "$type",
    "$uuid",
    "$value",
    "$values",
    "$vocabulary",
];

pub(super) fn exist(plan: &Plan) -> Result<(), Problem> {
    let mut checks = plan.steps.iter().flat_map(|step| &step.checks);
    checks.try_for_each(|check| match check {
        Check::Expect(matcher) => within(matcher),
        _ => Ok(()),
    })
}

/// Those in any step, also in one that the lane leaves out.
pub(super) fn unknown_in(suite: &Suite) -> impl Iterator<Item = Problem> {
    let keys = suite.expected_keys().into_iter();
    keys.filter_map(|(key, span)| is_data(&key, span).err())
}

fn within(matcher: &Matcher) -> Result<(), Problem> {
    match &matcher.pattern {
        Pattern::Object(fields) => (fields.iter())
            .try_for_each(|(key, inner)| is_data(key, inner.span).and_then(|()| within(inner))),
        Pattern::Array(all) | Pattern::All(all) => all.iter().try_for_each(within),
        Pattern::Some(inner) | Pattern::Every(inner) => within(inner),
        _ => Ok(()),
    }
}

fn is_data(key: &str, span: Span) -> Result<(), Problem> {
    let name = key.strip_prefix('$').unwrap_or_default();
    if !name.starts_with(char::is_alphabetic) || DATA.contains(&key) || OPERATORS.contains(&key) {
        return Ok(());
    }
    let known = suggestion(key, OPERATORS).map_or(String::new(), |known| known + "\n");
    let help = format!(
        "{known}for a key of the data, give its map as an expression: \"${{{{ {{'{key}': 1}} }}}}\""
    );
    Err(span
        .problem(format!("there is no operator `{key}`"))
        .help(help))
}
