//! Compiles a step's `expect` and `assert`, and adds what its action expects by default.

use super::planner::Planner;
use super::step::{Check, Matcher, Pattern};
use crate::journal::numbers::is_long;
use crate::suite::actions::About;
use crate::suite::actions::arrival::OPERATORS;
use crate::suite::error::Problem;
use crate::suite::rules;
use crate::suite::template::Template;
use crate::suite::yaml::{Kind, Node, Numbers, Pair};
use std::collections::BTreeSet;

/// The fields of results that list what Proofmark looked for and found amiss. Empty is their best.
const FINDINGS: [&str; 5] = ["added", "removed", "changed", "survivors", "failures"];

impl Planner<'_> {
    pub(super) fn checks(
        &mut self,
        node: &Node,
        action: &'static About,
        request: &Template,
    ) -> Result<Vec<Check>, Problem> {
        self.checked.clear();
        let mut own = Vec::new();
        for key in ["expect", "assert"] {
            let pair = node.pairs().iter().find(|pair| pair.key == key);
            if let Some(pair) =
                pair.filter(|pair| pair.value.pairs().is_empty() && pair.value.items().is_empty())
            {
                return Err(pair
                    .span
                    .problem(format!("an empty `{key}` checks nothing"))
                    .help("name what must be true, or remove it"));
            }
        }
        if let Some(expect) = node.get("expect") {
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
        for assertion in node.items_of("assert") {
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
        // The judge decides whether `calls` may be empty.
        if request.field("calls").is_some() && action.source.is_observation() {
            may_be_empty.insert(vec!["result".to_owned(), "data".to_owned()]);
        }
        for (condition, span) in assertions {
            own.push(Check::Assert(self.wary(condition, &may_be_empty), span));
        }
        if let Some(snapshot) = node.get("snapshot") {
            own.push(Check::Snapshot(self.snapshot(snapshot, action)?.into()));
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
            [root, field] if root == "result" => FINDINGS.contains(&field.as_str()),
            [root, _, field] if root == "steps" => FINDINGS.contains(&field.as_str()),
            _ => false,
        })
    }

    fn matcher(&mut self, node: &Node) -> Result<Matcher, Problem> {
        let pattern = match &node.kind {
            Kind::Scalar { text, .. } => {
                let value = self.template(node, Numbers::Json)?;
                match value.literal().and_then(|value| value.as_number()) {
                    Some(number) if is_long(number) && number.as_str() == text => {
                        Pattern::LongInteger(number.clone())
                    }
                    _ => Pattern::Like(value),
                }
            }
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

fn is_operator(pair: &Pair) -> bool {
    OPERATORS.contains(&pair.key.as_str())
}
