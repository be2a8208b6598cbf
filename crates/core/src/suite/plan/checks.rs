//! Compiles a step's `expect` and `assert`, and adds what its action expects by default.

use super::planner::Planner;
use super::step::{Check, Matcher, PARSED_FIELDS, Pattern};
use crate::suite::actions::arrival::OPERATORS;
use crate::suite::actions::{About, Source};
use crate::suite::cel::Reads;
use crate::suite::error::Problem;
use crate::suite::file::StepSpec;
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::yaml::{Kind, Node, Numbers, Pair};
use std::collections::BTreeSet;

/// The fields of results that list what Proofmark itself looked for. That it found none is an
/// observation too.
const FINDINGS: [&str; 6] = [
    "added",
    "removed",
    "changed",
    "written",
    "survivors",
    "failures",
];

impl Planner<'_> {
    pub(super) fn checks(
        &mut self,
        spec: &StepSpec,
        action: &'static About,
        request: &Template,
    ) -> Result<Vec<Check>, Problem> {
        self.checked.clear();
        let mut own = Vec::new();
        if let Some(expect) = &spec.expect {
            for pair in expect.pairs().iter().filter(|pair| !is_operator(pair)) {
                if let Some(shape) = self.result.as_ref().filter(|shape| !shape.has(&pair.key)) {
                    let problem = pair.span.problem(format!(
                        "the result of `{}` has no `{}`",
                        action.name, pair.key
                    ));
                    let mut problem = problem.suggest(&pair.key, shape.names());
                    let body = ["data", "json"]
                        .into_iter()
                        .find(|body| action.fields.contains(body));
                    if let (Some(help), Some(body)) = (&mut problem.help, body) {
                        *help += &format!(" (the reply's own keys are under `{body}`)");
                    }
                    return Err(problem);
                }
            }
            own.push(Check::Expect(self.matcher(expect)?));
            // Reading a field to compare another with it is no check of that field.
            self.checked = expect.pairs().iter().map(|pair| pair.key.clone()).collect();
        }
        let mut assertions = Vec::new();
        for assertion in &spec.assert.0 {
            let condition = self.condition(assertion)?;
            if matches!(&condition, Template::Expression(expression) if expression.variables.is_empty())
                && condition.is_always_true()
            {
                return Err(assertion
                    .span
                    .problem("this assertion reads nothing, so it cannot fail"));
            }
            assertions.push((condition, assertion.span));
        }
        let mut may_be_empty = BTreeSet::new();
        for (condition, _) in &assertions {
            if let Template::Expression(expression) = condition {
                may_be_empty.append(&mut expression.program.counted());
            }
        }
        let own_list = match (action.source, request) {
            (Source::Request, Template::Expression(made)) => {
                are_findings(&made.program.reads).then_some("value")
            }
            (Source::Request, _) => None,
            // The judge decides whether `calls` may be empty.
            _ => request.field("calls").map(|_| "data"),
        };
        may_be_empty.extend(own_list.map(|field| vec!["result".to_owned(), field.to_owned()]));
        for (condition, span) in assertions {
            own.push(Check::Assert(self.wary(condition, &may_be_empty), span));
        }
        if let Some(snapshot) = &spec.snapshot {
            own.push(Check::Snapshot(self.snapshot(&snapshot.0, action)?.into()));
        }
        let defaults = (action.defaults.iter()).filter(|default| {
            self.plan.rules.has(default.rule) && !self.checked.contains(default.field)
        });
        Ok(defaults.map(Check::Default).chain(own).collect())
    }

    /// A check that does not hold for want of anything to look at.
    pub(super) fn wary(&self, check: Template, may_be_empty: &BTreeSet<Vec<String>>) -> Template {
        if !self.plan.rules.has(rules::SAW_NOTHING) {
            return check;
        }
        check.wary(&|path| match path {
            _ if may_be_empty.contains(path) => true,
            [root, way @ .., field] => {
                ["result", "steps", "args", "item"].contains(&root.as_str())
                    && FINDINGS.contains(&field.as_str())
                    && !way.iter().any(|key| is_the_subjects(key))
            }
            _ => false,
        })
    }

    fn matcher(&mut self, node: &Node) -> Result<Matcher, Problem> {
        let pattern = match &node.kind {
            Kind::Scalar { .. } => Pattern::Like(self.template(node, Numbers::Json)?),
            Kind::List(items) => Pattern::Array(
                items
                    .iter()
                    .map(|item| self.matcher(item))
                    .collect::<Result<_, _>>()?,
            ),
            Kind::Map(pairs) => {
                let (mut all, mut fields) = (Vec::new(), Vec::new());
                for pair in pairs {
                    match is_operator(pair) {
                        true => all.push(Matcher {
                            pattern: self.operator(pair)?,
                            span: pair.span,
                        }),
                        false => fields.push((
                            pair.key.clone(),
                            Matcher {
                                span: pair.span,
                                ..self.matcher(&pair.value)?
                            },
                        )),
                    }
                }
                if all.is_empty() {
                    Pattern::Object(fields)
                } else {
                    all.extend((!fields.is_empty()).then_some(Matcher {
                        pattern: Pattern::Object(fields),
                        span: node.span,
                    }));
                    Pattern::All(all)
                }
            }
        };
        Ok(Matcher {
            pattern,
            span: node.span,
        })
    }

    fn operator(&mut self, pair: &Pair) -> Result<Pattern, Problem> {
        let operand = &pair.value;
        Ok(match pair.key.as_str() {
            "$some" => Pattern::Some(Box::new(self.matcher(operand)?)),
            "$every" => Pattern::Every(Box::new(self.matcher(operand)?)),
            "$exactly" => Pattern::Exactly(self.template(operand, Numbers::Json)?),
            "$contains" => Pattern::Contains(self.template(operand, Numbers::Spelled)?),
            "$without" => Pattern::Without(self.template(operand, Numbers::Spelled)?),
            _ => {
                let pattern = self.template(operand, Numbers::Spelled)?;
                if let Some(Err(error)) = pattern
                    .literal()
                    .and_then(|text| text.as_str())
                    .map(crate::suite::cel::regexes::compiled)
                {
                    return Err(operand
                        .span
                        .problem(format!("this is not a regular expression: {error}")));
                }
                Pattern::Matches(pattern)
            }
        })
    }
}

/// Whether what lies below this key is named by the subject or the suite, and not by Proofmark.
fn is_the_subjects(key: &str) -> bool {
    PARSED_FIELDS.contains(&key) || key == "value"
}

/// Whether an expression reads nothing but [`FINDINGS`].
fn are_findings(reads: &Reads) -> bool {
    matches!(reads, Reads::Keys(keys) if keys.iter().all(|(key, below)| {
        FINDINGS.contains(&key.as_str()) || !is_the_subjects(key) && are_findings(below)
    }))
}

fn is_operator(pair: &Pair) -> bool {
    OPERATORS.contains(&pair.key.as_str())
}
