//! Resolves what a step refers to: a service, a connection, a recorder's actor, an earlier step.

use super::planner::{Planner, unknown_yet};
use super::step::Step;
use super::whole::Flow;
use crate::suite::actions::service::Start;
use crate::suite::actions::{ConnectionUse, ServiceUse};
use crate::suite::error::Problem;
use crate::suite::{Span, rules};
use serde_json::Value;

/// The name under a key of the request, if it has that key.
fn name_in(step: &Step, key: &str, span: Span) -> Result<Option<String>, Problem> {
    let name = |_| {
        step.request
            .known_text(key)
            .ok_or_else(|| unknown_yet(span))
    };
    step.request.field(key).map(name).transpose()
}

/// The same, or the request itself if that is only a name.
fn target(step: &Step, key: &str, span: Span) -> Result<Option<String>, Problem> {
    let bare = step.request.literal().and_then(Value::as_str);
    Ok(bare.map(str::to_owned).or(name_in(step, key, span)?))
}

impl Planner<'_> {
    /// `span` is that of the request.
    pub(super) fn link(
        &mut self,
        step: &mut Step,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        let links = &step.action.about().links;
        if links.spelled_out && step.request.known().is_none() {
            return Err(unknown_yet(span));
        }
        if let Some(how) = links.service {
            self.link_service(step, how, span, flow)?;
        }
        if let Some(how) = links.connection {
            self.link_connection(step, how, span, flow)?;
        }
        if links.recorder {
            self.link_recorder(step, span)?;
        }
        if let Some(key) = links.earlier {
            let id = name_in(step, key, span)?;
            step.earlier = id.map(|id| self.step(&id, span)).transpose()?;
        }
        if links.service == Some(ServiceUse::AwaitsExit) {
            self.expect_exit(step, span)?;
        } else if let Some(since) = step
            .earlier
            .as_ref()
            .filter(|_| links.service.is_some() || links.connection.is_some())
        {
            // An empty group has no step, and then the wait itself is the next to begin.
            match self.plan.steps.get_mut(since.first) {
                Some(first) => first.is_marked = true,
                None => step.is_marked = true,
            }
        }
        (links.known.iter()).try_for_each(|key| name_in(step, key, span).map(drop))
    }

    fn link_service(
        &mut self,
        step: &mut Step,
        how: ServiceUse,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        match (how, target(step, "service", span)?) {
            (ServiceUse::Starts, Some(name)) => {
                let mut start = self.start(&name, span)?;
                Start::plan_additions(&mut start.request, &step.request)
                    .map_err(|cause| span.problem(cause))?;
                *step = Step {
                    span: step.span,
                    ..start
                };
            }
            (ServiceUse::Starts, None) => return Err(unknown_yet(span)),
            (_, Some(name)) => {
                if step.request.known_text("if_running").as_deref() != Some("true") {
                    self.need_service(&name, span, flow)?;
                    self.walk.relied_on.extend(self.walk.restarted.get(&name));
                } else if !self.is_left_to_a_step(&name)? {
                    self.need_service(&name, span, flow)?;
                }
                let start = self.walk.started.get(&name).copied();
                let is_beside = |start: &usize| self.plan.steps[*start].is_beside(&step.branches);
                if self.plan.rules.has(rules::SHARED_START) {
                    step.shared_start = start.filter(is_beside);
                }
                if how == ServiceUse::WritesLines {
                    self.walk.sent_to.insert(name);
                }
            }
            (_, None) => {}
        }
        Ok(())
    }

    fn is_left_to_a_step(&mut self, service: &str) -> Result<bool, Problem> {
        let service = self.services.get(service).copied();
        service.map_or(Ok(false), |service| self.is_manual(&service.keys))
    }

    /// A service may exit before its `wait` begins, so the exit is expected from an earlier step on.
    fn expect_exit(&mut self, wait: &mut Step, span: Span) -> Result<(), Problem> {
        let service = target(wait, "service", span)?.ok_or_else(|| unknown_yet(span))?;
        let since = wait.earlier.as_ref().map_or(0, |since| since.first);
        let start = self.walk.restarted.get(&service).copied().unwrap_or(0);
        // A `wait` that is left out must excuse no exit.
        let after_when = wait.condition.map_or(0, |condition| condition + 1);
        let from = since.max(start).max(self.walk.phase_start).max(after_when);
        self.plan
            .steps
            .get_mut(from)
            .unwrap_or(wait)
            .expects_exit
            .push(service);
        Ok(())
    }

    fn link_connection(
        &mut self,
        step: &mut Step,
        how: ConnectionUse,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        let ConnectionUse::Needs(key) = how else {
            let name = target(step, "", span)?.ok_or_else(|| unknown_yet(span))?;
            *step = Step {
                span: step.span,
                ..self.connect(&name, span, flow)?
            };
            return Ok(());
        };
        if let Some(name) = target(step, key, span)? {
            self.need_connection(&name, span, flow)?;
            let opening = self.walk.connected.get(&name).copied();
            self.walk.relied_on.extend(opening);
            step.shared_start =
                opening.filter(|opening| self.plan.steps[*opening].is_beside(&step.branches));
        }
        Ok(())
    }

    fn link_recorder(&self, step: &Step, span: Span) -> Result<(), Problem> {
        let Some(name) = name_in(step, "recorder", span)? else {
            return Ok(());
        };
        let recorders = &self.plan.recorders;
        let unknown = || {
            span.problem(format!("there is no recorder `{name}`"))
                .suggest(&name, recorders.keys().map(String::as_str))
        };
        let actors = &recorders.get(&name).ok_or_else(unknown)?.actors;
        match name_in(step, "actor", span)? {
            Some(actor) if !actors.contains(&actor) => Err(span
                .problem(format!("the recorder `{name}` has no actor `{actor}`"))
                .suggest(&actor, actors.iter().map(String::as_str))),
            _ => Ok(()),
        }
    }
}
