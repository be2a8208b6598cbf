//! Plans one step that has an action: its request, timing, checks, claim and identity.

use super::planner::{Planner, ResultShape};
use super::step::{Check, Claim, Fields, Repeat, Step};
use super::whole::Flow;
use crate::journal::json::stringify;
use crate::suite::Span;
use crate::suite::actions::{Action, Definition, with_action};
use crate::suite::error::Problem;
use crate::suite::file::{ActionSpec, StepSpec};
use crate::suite::template::Template;
use crate::suite::typed::OrShort;
use crate::suite::yaml::Numbers;

impl Planner<'_> {
    /// Gives the step's result.
    pub(super) fn action(
        &mut self,
        spec: &StepSpec,
        own: &ActionSpec,
        flow: &mut Vec<Flow>,
    ) -> Result<Template, Problem> {
        let (action, span) = (own.action, own.request.span);
        let mut request = self.template(&own.request, Numbers::Json)?;
        // A `value` that is checked is one half of that check.
        if action == Action::Value && (spec.expect.is_some() || !spec.assert.0.is_empty()) {
            request = self.refusing_empty(request, &Default::default());
        }
        if let Some(value) = request.literal() {
            with_action!(action, A => A::check(value)).map_err(|cause| span.problem(cause))?;
        }
        let mut step = self.blank(action, request, own.span);
        self.link(&mut step, span, flow)?;
        (step.request_span, step.node_span) = (span, spec.span);
        step.id = spec.id.as_ref().map(|id| id.text().to_owned());
        if let Some(name) = &spec.name {
            let known = self.template(name, Numbers::Spelled)?.known();
            step.label = known.map_or(name.text().to_owned(), |name| stringify(&name).into_owned());
        }
        self.timing(spec, &mut step)?;
        for name in &spec.proves.0 {
            let text = self.text(name)?;
            step.proves
                .push(*self.walk.claims.get(&text).ok_or_else(|| {
                    let problem = name
                        .span
                        .problem(format!("no earlier step claims `{text}`"));
                    problem.suggest(&text, self.walk.claims.keys().map(String::as_str))
                })?);
        }
        own.empty_check.clone().map_or(Ok(()), Err)?;
        step.has_defaults = self.optional(&spec.check)? != Some(false);
        let provenance = step.provenance();
        self.result = Some(ResultShape {
            fields: action.about().fields,
            more: with_action!(action, A => A::more_fields(&step.request)),
            provenance,
        });
        self.about_the_result(spec, &mut step)?;
        self.result = None;
        Ok(Template::Step(self.push(step, flow), provenance))
    }

    fn timing(&mut self, spec: &StepSpec, step: &mut Step) -> Result<(), Problem> {
        step.timeout = (self.optional(&spec.timeout)?).map_or(step.timeout, |limit| limit.0);
        step.repeat = match (self.optional(&spec.until)?, self.optional(&spec.holds)?) {
            (Some(_), Some(_)) => {
                let problem = spec
                    .span
                    .problem("a step takes `until` or `holds`, not both");
                return Err(problem.help("write two steps"));
            }
            (Some(limit), None) => Repeat::Until(limit.0),
            (None, Some(window)) => Repeat::Holds(window.0),
            (None, None) => Repeat::Once,
        };
        Ok(())
    }

    /// The keys in which `result` can be read.
    fn about_the_result(&mut self, spec: &StepSpec, step: &mut Step) -> Result<(), Problem> {
        step.checks = self.checks(spec, step.action.about(), &step.request)?;
        step.checks
            .retain(|check| step.has_defaults || !matches!(check, Check::Default(_)));
        for field in &self.checked {
            step.checked.add(step.action, Some(field));
        }
        for key in spec.identity.iter() {
            let value = match key.value.text().contains("${{") {
                true => self.template(&key.value, Numbers::Json)?,
                false => self.condition(&key.value)?,
            };
            step.identity.push((key.name.clone(), value));
        }
        if let Some(OrShort(claim)) = &spec.claim {
            let name = self.text(&claim.name)?;
            self.walk.claims.insert(name.clone(), self.plan.steps.len());
            let when = claim.when.as_ref().map(|when| self.condition(when));
            step.claim = Some(Claim {
                name,
                when: when.transpose()?,
            });
        }
        let hint = spec
            .hint
            .as_ref()
            .map(|hint| self.template(hint, Numbers::Spelled));
        step.hint = hint.transpose()?;
        Ok(())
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
            condition: self.walk.condition,
            governs: None,
            request,
            has_defaults: true,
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
