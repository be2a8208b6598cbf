//! Plans one step that has an action: its request, timing, checks, claim and identity.

use super::planner::{Planner, ResultShape};
use super::step::{Claim, Fields, Repeat, Step};
use super::whole::Flow;
use crate::journal::json::stringify;
use crate::suite::Span;
use crate::suite::actions::{Action, Definition, with_action};
use crate::suite::error::Problem;
use crate::suite::template::Template;
use crate::suite::values::Period;
use crate::suite::yaml::{Node, Numbers, Pair};
use std::time::Duration;

impl Planner<'_> {
    pub(super) fn action(
        &mut self,
        node: &Node,
        doing: &Pair,
        action: Action,
        flow: &mut Vec<Flow>,
    ) -> Result<usize, Problem> {
        let span = doing.value.span;
        let mut request = self.template(&doing.value, Numbers::Json)?;
        // A `value` that is checked is one half of that check.
        if action == Action::Value && node.get("expect").or(node.get("assert")).is_some() {
            request = self.wary(request, &Default::default());
        }
        if let Some(value) = request.literal() {
            with_action!(action, A => A::check(value)).map_err(|cause| span.problem(cause))?;
        }
        let mut step = self.blank(action, request, doing.span);
        self.link(&mut step, span, flow)?;
        (step.request_span, step.node_span) = (span, node.span);
        step.id = node.get("id").map(|id| id.text().to_owned());
        if let Some(name) = node.get("name") {
            let known = self.template(name, Numbers::Spelled)?.known();
            step.label = known.map_or(name.text().to_owned(), |name| stringify(&name).into_owned());
        }
        step.timeout = self.period(node.get("timeout"))?.unwrap_or(step.timeout);
        step.repeat = match (
            self.period(node.get("until"))?,
            self.period(node.get("holds"))?,
        ) {
            (Some(_), Some(_)) => {
                return Err(node
                    .span
                    .problem("a step takes `until` or `holds`, not both")
                    .help("write two steps"));
            }
            (Some(limit), None) => Repeat::Until(limit),
            (None, Some(window)) => Repeat::Holds(window),
            (None, None) => Repeat::Once,
        };
        for name in node.items_of("proves") {
            let text = stringify(&self.constant(name)?).into_owned();
            let claims = &self.walk.claims;
            let unknown = || {
                name.span
                    .problem(format!("no earlier step claims `{text}`"))
                    .suggest(&text, claims.keys().map(String::as_str))
            };
            step.proves.push(*claims.get(&text).ok_or_else(unknown)?);
        }

        self.result = Some(ResultShape {
            fields: action.about().fields,
            more: with_action!(action, A => A::more_fields(&step.request)),
            provenance: step.provenance(),
        });
        step.checks = self.checks(node, action.about(), &step.request)?;
        for field in &self.checked {
            step.checked.add(action, Some(field));
        }
        for pair in node.pairs_of("identity") {
            let value = match pair.value.text().contains("${{") {
                true => self.template(&pair.value, Numbers::Json)?,
                false => self.condition(&pair.value)?,
            };
            step.identity.push((pair.key.clone(), value));
        }
        if let Some(claim) = node.get("claim") {
            let name = stringify(&self.constant(claim.get("name").unwrap_or(claim))?).into_owned();
            self.walk.claims.insert(name.clone(), self.plan.steps.len());
            step.claim = Some(Claim {
                name,
                when: claim
                    .get("when")
                    .map(|when| self.condition(when))
                    .transpose()?,
            });
        }
        let hint = node
            .get("hint")
            .map(|hint| self.template(hint, Numbers::Spelled));
        step.hint = hint.transpose()?;
        self.result = None;
        Ok(self.push(step, flow))
    }

    pub(super) fn period(&mut self, node: Option<&Node>) -> Result<Option<Duration>, Problem> {
        Ok(self.typed::<Option<Period>>(node)?.map(|period| period.0))
    }

    pub(super) fn blank(&self, action: Action, request: Template, span: Span) -> Step {
        Step {
            index: 0,
            action,
            id: None,
            label: label(action, &request),
            span,
            request_span: span,
            node_span: span,
            via: self.walk.groups.first().map(|(_, span)| *span),
            turn: self.walk.turn.clone(),
            phase: self.plan.phases.len(),
            after: Default::default(),
            shared_start: None,
            branches: self.walk.branches.clone(),
            request,
            checks: Vec::new(),
            hint: None,
            repeat: Repeat::Once,
            timeout: action.about().timeout,
            claim: None,
            proves: Vec::new(),
            identity: Vec::new(),
            earlier: None,
            checked: Fields::default(),
            read: Fields::default(),
            last_reader: None,
            is_marked: false,
            expects_exit: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, mut step: Step, flow: &mut Vec<Flow>) -> usize {
        let index = self.plan.steps.len();
        step.index = index;
        step.after = std::mem::replace(&mut self.walk.last, [index].into());
        self.plan.steps.push(step);
        flow.push(Flow::Step(index));
        index
    }
}

fn label(action: Action, request: &Template) -> String {
    let word = |template: Template| match template {
        Template::List(items) => items.first()?.literal()?.as_str().map(str::to_owned),
        other => other
            .literal()
            .and_then(|value| value.get(0).unwrap_or(value).as_str())
            .map(str::to_owned),
    };
    let keys = [
        "tool", "method", "name", "command", "actor", "service", "url", "path",
    ];
    // Labels are stored, so those of `copy` stay without their `from`.
    let connection = action
        .about()
        .links
        .connection
        .map_or(&[][..], |_| &["from", "to"]);
    let target = keys
        .into_iter()
        .chain(connection.iter().copied())
        .find_map(|key| word(request.field(key)?).filter(|word| !word.is_empty()))
        .or_else(|| word(request.clone()));
    target.map_or(action.name().to_owned(), |target| {
        format!("{} {}", action.name(), target.lines().next().unwrap_or(""))
    })
}
