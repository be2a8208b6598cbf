//! Compiles an `expect`, with the rows, vars and arguments that it takes patterns from.

use super::matcher::{FIRST_OPERATORS, Matcher, OPERATORS, Test};
use super::planner::Planner;
use crate::suite::cel::regexes;
use crate::suite::error::Problem;
use crate::suite::template::{Piece, Template, split};
use crate::suite::yaml::{Kind, Node, Numbers};
use crate::suite::{Span, rules};
use serde_json::Value;

/// A part of an `expect`.
enum Subpattern<'a> {
    /// Written in the `expect` itself.
    Yaml(&'a Node),
    /// From a row, a var or an argument, with the place of the expression that names it.
    Named(Template, Span),
}

/// A part, taken apart by one level.
enum Opened<'a> {
    Single(Test),
    List(Vec<Subpattern<'a>>),
    Map(Vec<(String, Span, Subpattern<'a>)>),
}

impl Subpattern<'_> {
    fn span(&self) -> Span {
        match self {
            Self::Yaml(node) => node.span,
            Self::Named(_, span) => *span,
        }
    }
}

impl Planner<'_> {
    pub(super) fn expect(&mut self, node: &Node) -> Result<Matcher, Problem> {
        let parts = match self.parts(Subpattern::Yaml(node), false)? {
            // As its fields, so that they take the place of the default checks.
            Opened::Single(Test::Like(whole)) => taken_apart(whole, node.span),
            parts => parts,
        };
        let pairs = match &parts {
            Opened::Map(pairs) if !pairs.is_empty() => pairs,
            _ => {
                let problem =
                    "`expect` must be a map with some keys, which are known before the lane starts";
                return Err(node
                    .span
                    .problem(problem)
                    .help("name a row, a var or an argument that is such a map"));
            }
        };
        let needs_a_field = |key: &str| self.is_operator(key) && ["$not", "$size"].contains(&key);
        if let Some((key, span, _)) = pairs.iter().find(|(key, ..)| needs_a_field(key)) {
            let problem = span.problem(format!("`{key}` is for a field, not a whole result"));
            return Err(problem.help(format!("write `FIELD: {{ {key}: ... }}`")));
        }
        self.assemble(parts, node.span, false)
    }

    fn is_operator(&self, key: &str) -> bool {
        match self.plan.rules.has(rules::MORE_OPERATORS) {
            true => OPERATORS.contains(&key),
            false => FIRST_OPERATORS.contains(&key),
        }
    }

    fn matcher(&mut self, part: Subpattern<'_>, is_negated: bool) -> Result<Matcher, Problem> {
        let span = part.span();
        let parts = self.parts(part, is_negated)?;
        self.assemble(parts, span, is_negated)
    }

    fn parts<'a>(&mut self, part: Subpattern<'a>, is_negated: bool) -> Result<Opened<'a>, Problem> {
        let (value, span) = match part {
            Subpattern::Named(value, span) => (value, span),
            Subpattern::Yaml(node) => match &node.kind {
                Kind::List(items) => {
                    return Ok(Opened::List(items.iter().map(Subpattern::Yaml).collect()));
                }
                Kind::Map(pairs) => {
                    let pairs = (pairs.iter())
                        .map(|pair| (pair.key.clone(), pair.span, Subpattern::Yaml(&pair.value)));
                    return Ok(Opened::Map(pairs.collect()));
                }
                Kind::Scalar { text, .. } => {
                    let value = self.template(node, Numbers::Json)?;
                    if !self.plan.rules.has(rules::MORE_OPERATORS) || is_a_map_in_cel(text) {
                        return Ok(Opened::Single(Test::Like(value)));
                    }
                    (value, node.span)
                }
            },
        };
        let is_special = |key: &str| key.starts_with('$') || is_negated && key.ends_with('?');
        Ok(match has_key(&value, &is_special) {
            true => taken_apart(value, span),
            false => Opened::Single(Test::Like(value)),
        })
    }

    fn assemble(
        &mut self,
        parts: Opened<'_>,
        span: Span,
        is_negated: bool,
    ) -> Result<Matcher, Problem> {
        let at = |span, test| Matcher { test, span };
        let pairs = match parts {
            Opened::Single(test) => return Ok(at(span, test)),
            Opened::List(items) => {
                let items = items.into_iter().map(|item| self.matcher(item, is_negated));
                return Ok(at(span, Test::Array(items.collect::<Result<_, _>>()?)));
            }
            Opened::Map(pairs) => pairs,
        };
        let (mut all, mut fields) = (Vec::new(), Vec::new());
        for (key, span, value) in pairs {
            if self.is_operator(&key) {
                all.push(at(span, self.operator(&key, value, is_negated)?));
                continue;
            }
            let inner = at(span, self.matcher(value, is_negated)?.test);
            fields.push(match key.strip_suffix('?').filter(|_| is_negated) {
                Some(key) => (key.to_owned(), at(span, Test::Optional(inner.into()))),
                None => (key, inner),
            });
        }
        if all.is_empty() {
            return Ok(at(span, Test::Object(fields)));
        }
        all.extend((!fields.is_empty()).then(|| at(span, Test::Object(fields))));
        Ok(at(span, Test::All(all)))
    }

    fn operator(
        &mut self,
        name: &str,
        part: Subpattern<'_>,
        is_negated: bool,
    ) -> Result<Test, Problem> {
        let span = part.span();
        Ok(match name {
            "$some" => Test::Some(self.matcher(part, is_negated)?.into()),
            "$every" => Test::Every(self.matcher(part, is_negated)?.into()),
            "$not" => match self.matcher(part, true)? {
                inner if takes_any_map(&inner) => {
                    let problem = span.problem("every map is like `{}`, so this can never hold");
                    return Err(
                        problem.help("for a map that is not empty, write `$size: { $not: 0 }`")
                    );
                }
                inner => Test::Not(inner.into()),
            },
            "$size" => match self.matcher(part, is_negated)? {
                inner if suits_a_size(&inner) => Test::Size(inner.into()),
                _ => {
                    let problem = "`$size` takes a whole number from 0, or a pattern for one";
                    return Err(span
                        .problem(problem)
                        .help("as in `$size: 2` or `$size: { $not: 0 }`"));
                }
            },
            "$exactly" => Test::Exactly(self.operand(part, Numbers::Json)?),
            "$contains" => Test::Contains(self.operand(part, Numbers::Spelled)?),
            "$without" => Test::Without(self.operand(part, Numbers::Spelled)?),
            _ => {
                let source = self.operand(part, Numbers::Spelled)?;
                if let Some(Err(error)) = source
                    .literal()
                    .and_then(Value::as_str)
                    .map(regexes::compiled)
                {
                    return Err(span.problem(format!("this is not a regular expression: {error}")));
                }
                Test::Matches(source)
            }
        })
    }

    /// Plain data, in which no key is an operator.
    fn operand(&mut self, part: Subpattern<'_>, numbers: Numbers) -> Result<Template, Problem> {
        match part {
            Subpattern::Yaml(node) => self.template(node, numbers),
            Subpattern::Named(value, _) => Ok(value),
        }
    }
}

/// `${{ {'$gt': 1} }}` is how a suite writes data whose keys look like operators.
fn is_a_map_in_cel(text: &str) -> bool {
    matches!(split(text).as_deref(), Ok([Piece::Expression(source)]) if source.starts_with('{'))
}

/// Looks only at keys that are known before the run, and so never at a reply's.
pub(super) fn has_key(template: &Template, is_wanted: &impl Fn(&str) -> bool) -> bool {
    fn in_value(value: &Value, is_wanted: &impl Fn(&str) -> bool) -> bool {
        match value {
            Value::Object(map) => {
                (map.iter()).any(|(key, inner)| is_wanted(key) || in_value(inner, is_wanted))
            }
            Value::Array(items) => items.iter().any(|item| in_value(item, is_wanted)),
            _ => false,
        }
    }
    match template.resolved() {
        Template::Literal(value, _) => in_value(value, is_wanted),
        Template::Map(pairs) => {
            (pairs.iter()).any(|(key, inner)| is_wanted(key) || has_key(inner, is_wanted))
        }
        Template::List(items) => items.iter().any(|item| has_key(item, is_wanted)),
        _ => false,
    }
}

fn taken_apart<'a>(template: Template, span: Span) -> Opened<'a> {
    let whole = template.resolved();
    let part = |inner: &Template| Subpattern::Named(inner.clone(), span);
    let known = |value: &Value| {
        Subpattern::Named(
            Template::Literal(value.clone().into(), whole.provenance()),
            span,
        )
    };
    match (whole, whole.literal()) {
        (Template::List(items), _) => Opened::List(items.iter().map(part).collect()),
        (_, Some(Value::Array(items))) => Opened::List(items.iter().map(known).collect()),
        (Template::Map(pairs), _) => Opened::Map(Vec::from_iter(
            (pairs.iter()).map(|(key, inner)| (key.clone(), span, part(inner))),
        )),
        (_, Some(Value::Object(map))) => Opened::Map(Vec::from_iter(
            (map.iter()).map(|(key, inner)| (key.clone(), span, known(inner))),
        )),
        _ => Opened::Single(Test::Like(template.clone())),
    }
}

fn takes_any_map(matcher: &Matcher) -> bool {
    match &matcher.test {
        Test::Object(fields) => fields.is_empty(),
        Test::Like(value) => value.literal() == Some(&serde_json::json!({})),
        _ => false,
    }
}

fn suits_a_size(matcher: &Matcher) -> bool {
    let is_count = |value: &Value| value.as_f64().is_some_and(|n| n >= 0.0 && n.fract() == 0.0);
    match &matcher.test {
        Test::Like(value) | Test::Exactly(value) => value.literal().is_none_or(is_count),
        Test::All(_) | Test::Not(_) => matcher.children().all(suits_a_size),
        _ => false,
    }
}
