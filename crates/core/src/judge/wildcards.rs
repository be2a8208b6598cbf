//! The lint that refuses a wildcard in a key or a path. Both are taken letter by letter, so a check
//! that there is no such name would always hold.

use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::actions::files::looks_like_a_pattern;
use crate::suite::error::Problem;
use crate::suite::plan::{Check, Matcher, Plan, Step, Test};
use crate::suite::template::Template;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// The fields of results that hold names of files.
const LISTINGS: [&str; 7] = [
    "files",
    "modified_ms",
    "outputs",
    "added",
    "removed",
    "changed",
    "written",
];
const FOR_FILES: &str = "name one file or folder; to look for a pattern, use `tree` and `assert: \"!result.files.exists(name, name.matches(REGEX))\"`";
const FOR_KEYS: &str = "for each element of a list, use `$every` or `$some`; for keys by a pattern, `assert`\n\
    for a key that really has this name, give its map as an expression: \"${{ {'*': 1} }}\"";

pub(super) fn refuse(plan: &Plan) -> Result<(), Problem> {
    plan.expressions
        .iter()
        .try_for_each(|(program, span)| in_cel(&program.source, *span))?;
    let mut has_odd_file = false;
    for step in &plan.steps {
        for check in &step.checks {
            let Check::Expect(matcher) = check else {
                continue;
            };
            let in_field = |(field, inner)| in_expect(inner, LISTINGS.contains(&field), false);
            matcher.fields().into_iter().try_for_each(in_field)?;
        }
        // Once the suite has made a file with such a name, the run decides.
        has_odd_file |= !wild_paths(step, made_by(step.action)).is_empty();
        for path in wild_paths(step, sought_by(step.action)) {
            // `why?` may be a file that the subject makes.
            if !has_odd_file && (path.contains('*') || must_find_nothing(step)) {
                return Err(refusal(&path, step.request_span, true));
            }
            has_odd_file = true;
        }
    }
    Ok(())
}

/// As in `!('*.tmp' in result.files)`.
fn in_cel(source: &str, span: Span) -> Result<(), Problem> {
    static LOOKUP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let fields = LISTINGS.join("|");
        Regex::new(&format!(
            r#"['"]([^'"]*\*[^'"]*)['"]\s+in\s+(result|steps\.\w+)\.({fields})\b"#
        ))
        .ok()
    });
    let found = source
        .contains('*')
        .then(|| LOOKUP.as_ref()?.captures(source))
        .flatten();
    found.map_or(Ok(()), |found| Err(refusal(&found[1], span, true)))
}

fn refusal(name: &str, span: Span, is_a_file: bool) -> Problem {
    let problem = span.problem(format!(
        "{name:?} is taken letter by letter, not as a pattern"
    ));
    problem.help(if is_a_file { FOR_FILES } else { FOR_KEYS })
}

fn in_expect(matcher: &Matcher, lists_files: bool, is_negated: bool) -> Result<(), Problem> {
    let is_wild = |name: &str, is_denied: bool| {
        name.contains('*') || lists_files && is_denied && looks_like_a_pattern(name)
    };
    let is_without = matches!(matcher.test, Test::Without(_));
    let names_files = lists_files && !matches!(matcher.test, Test::Matches(_));
    let names = (matcher.operand()).filter(|_| is_without || names_files && is_negated);
    let names = names.map(spelled_texts).unwrap_or_default();
    if let Some(name) = names.iter().find(|name| is_wild(name, true)) {
        return Err(refusal(name, matcher.span, lists_files));
    }
    if let Some((key, inner)) =
        (matcher.fields().into_iter()).find(|(key, _)| is_wild(key, is_negated))
    {
        return Err(refusal(key, inner.span, lists_files));
    }
    let is_negated = is_negated || matches!(matcher.test, Test::Not(_));
    (matcher.children()).try_for_each(|inner| in_expect(inner, lists_files, is_negated))
}

/// A text, or each of a list of texts, with `...` for what is filled in later.
fn spelled_texts(template: &Template) -> Vec<String> {
    let template = template.resolved();
    match (template, template.literal()) {
        (Template::List(items), _) => items.iter().flat_map(spelled_texts).collect(),
        (Template::Text(parts), _) => {
            let parts = parts
                .iter()
                .map(|part| spelled_texts(&part.prefilled()).pop());
            vec![
                parts
                    .map(|text| text.unwrap_or_else(|| "...".to_owned()))
                    .collect(),
            ]
        }
        (_, Some(Value::Array(items))) => items
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        (_, value) => Vec::from_iter(value.and_then(Value::as_str).map(str::to_owned)),
    }
}

/// The key of a request that names the file which the step makes.
fn made_by(action: Action) -> Option<&'static str> {
    match action {
        Action::Write | Action::Touch => Some("path"),
        Action::Copy | Action::Move => Some("to"),
        _ => None,
    }
}

fn sought_by(action: Action) -> Option<&'static str> {
    match action {
        Action::File | Action::Tree | Action::Remove | Action::Edit => Some("path"),
        Action::Copy | Action::Move => Some("from"),
        Action::Run => Some("outputs"),
        _ => None,
    }
}

/// The paths under this key that look like patterns. A request may be its `path` alone.
fn wild_paths(step: &Step, key: Option<&str>) -> Vec<String> {
    let whole = || (key == Some("path")).then(|| step.request.clone());
    let paths = key
        .and_then(|key| step.request.resolved().field(key))
        .or_else(whole);
    let paths = paths.iter().flat_map(spelled_texts);
    paths.filter(|path| looks_like_a_pattern(path)).collect()
}

fn must_find_nothing(step: &Step) -> bool {
    let denies_it = |(key, inner): (&str, &Matcher)| {
        key == "exists" && inner.operand().and_then(Template::literal) == Some(&Value::Bool(false))
    };
    match step.action {
        Action::Remove => step.request.known_text("if_exists").as_deref() == Some("true"),
        Action::File => step.checks.iter().any(|check| {
            matches!(check, Check::Expect(matcher) if matcher.fields().into_iter().any(denies_it))
        }),
        _ => false,
    }
}
