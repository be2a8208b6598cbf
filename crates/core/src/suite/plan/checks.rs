//! Compiles a step's `expect` and `assert`, and adds what its action expects by default.

use super::planner::Planner;
use super::step::{Check, PARSED_FIELDS};
use crate::suite::actions::{About, Source};
use crate::suite::cel::Reads;
use crate::suite::error::Problem;
use crate::suite::file::StepSpec;
use crate::suite::rules;
use crate::suite::template::Template;
use std::collections::BTreeSet;

/// The fields of results that list what Proofmark itself looked for. An empty one is a real
/// observation, so a check of it may hold.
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
            let matcher = self.expect(expect)?;
            let mut fields = Vec::new();
            for (key, inner) in matcher.fields() {
                if let Some(shape) = self.result.as_ref().filter(|shape| !shape.has(key)) {
                    let problem = format!("the result of `{}` has no `{key}`", action.name);
                    let mut problem = inner.span.problem(problem).suggest(key, shape.names());
                    let body = ["data", "json"]
                        .into_iter()
                        .find(|body| action.fields.contains(body));
                    if let (Some(help), Some(body)) = (&mut problem.help, body) {
                        *help += &format!(" (the reply's own keys are under `{body}`)");
                    }
                    return Err(problem);
                }
                fields.push(key.to_owned());
            }
            // Reading a field to compare another with it is no check of that field.
            self.checked = fields.into_iter().collect();
            own.push(Check::Expect(matcher));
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
            own.push(Check::Assert(
                self.refusing_empty(condition, &may_be_empty),
                span,
            ));
        }
        if let Some(snapshot) = &spec.snapshot {
            own.push(Check::Snapshot(self.snapshot(&snapshot.0, action)?.into()));
        }
        let defaults = (action.defaults.iter()).filter(|default| {
            self.plan.rules.has(default.rule) && !self.checked.contains(default.field)
        });
        Ok(defaults.map(Check::Default).chain(own).collect())
    }

    /// Makes a check fail where it would hold only because a list or a text from a result is empty.
    pub(super) fn refusing_empty(
        &self,
        check: Template,
        may_be_empty: &BTreeSet<Vec<String>>,
    ) -> Template {
        if !self.plan.rules.has(rules::SAW_NOTHING) {
            return check;
        }
        check.refusing_empty(&|path| match path {
            _ if may_be_empty.contains(path) => true,
            [root, way @ .., field] => {
                ["result", "steps", "args", "item"].contains(&root.as_str())
                    && FINDINGS.contains(&field.as_str())
                    && !way.iter().any(|key| holds_foreign_keys(key))
            }
            _ => false,
        })
    }
}

/// Whether the keys below this one come from the subject or the suite, and not from Proofmark.
fn holds_foreign_keys(key: &str) -> bool {
    PARSED_FIELDS.contains(&key) || key == "value"
}

/// Whether an expression reads nothing but [`FINDINGS`].
fn are_findings(reads: &Reads) -> bool {
    matches!(reads, Reads::Keys(keys) if keys.iter().all(|(key, below)| {
        FINDINGS.contains(&key.as_str()) || !holds_foreign_keys(key) && are_findings(below)
    }))
}
