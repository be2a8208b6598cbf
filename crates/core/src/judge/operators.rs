//! The lint that refuses an operator which does not exist. It would be taken for a key of the data.

use crate::suite::actions::arrival::{BadMatch, operator};
use crate::suite::error::{Problem, suggestion};
use crate::suite::plan::{Check, Matcher, OPERATORS, Plan, Test};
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
    for step in &plan.steps {
        let wanted = step
            .request
            .field("match")
            .and_then(|wanted| wanted.known());
        if let Some(key) = wanted
            .as_ref()
            .and_then(|wanted| operator(wanted, &OPERATORS))
        {
            return Err(step.request_span.problem(BadMatch::Operator(key.clone())));
        }
    }
    let mut checks = plan.steps.iter().flat_map(|step| &step.checks);
    checks.try_for_each(|check| match check {
        Check::Expect(matcher) => within(matcher),
        _ => Ok(()),
    })
}

/// The unknown operators in any step, also in one that the lane leaves out.
pub(super) fn unknown_in(suite: &Suite) -> impl Iterator<Item = Problem> {
    let keys = suite.expected_keys().into_iter();
    keys.filter_map(|(key, span)| refuse_unknown(&key, span).err())
}

fn within(matcher: &Matcher) -> Result<(), Problem> {
    if let Test::Object(fields) = &matcher.test {
        (fields.iter()).try_for_each(|(key, inner)| refuse_unknown(key, inner.span))?;
    }
    matcher.children().try_for_each(within)
}

fn refuse_unknown(key: &str, span: Span) -> Result<(), Problem> {
    let name = key.strip_prefix('$').unwrap_or_default();
    if !name.starts_with(char::is_alphabetic) || DATA.contains(&key) || OPERATORS.contains(&key) {
        return Ok(());
    }
    let known = suggestion(key, OPERATORS).map_or(String::new(), |known| known + "\n");
    let help = format!(
        "{known}for a key of the data, use `$exactly`, or give its map as an expression: \"${{{{ {{'{key}': 1}} }}}}\""
    );
    Err(span
        .problem(format!("there is no operator `{key}`"))
        .help(help))
}
