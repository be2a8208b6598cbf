//! Plans the steps that open a suite's connections.

use super::planner::Planner;
use super::step::{Check, Repeat, Step};
use super::whole::Flow;
use crate::journal::json::read;
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::actions::connection::{ConnectionSpec, misfit};
use crate::suite::error::Problem;
use crate::suite::template::Template;
use crate::suite::typed::Keyed;
use crate::suite::yaml::Numbers;
use serde_json::Value;
use std::time::Duration;

/// A service that is ready may still be about to listen on a second socket.
const FIRST_CONNECT: Duration = Duration::from_secs(10);

impl Planner<'_> {
    pub(super) fn declare_connections(&mut self) -> Result<(), Problem> {
        for Keyed { name, span, value } in self.suite.file.connections.iter() {
            if self.applies(&value.keys.r#if)? {
                let is_spelled_out = value.whole.text().is_empty();
                if let Some(cause) =
                    misfit(|key| value.whole.get(key).is_some()).filter(|_| is_spelled_out)
                {
                    return Err(span.problem(cause));
                }
                self.connections.insert(name, value);
            }
        }
        Ok(())
    }

    /// At the end of `setup`, so that no message of the first scenario is missed.
    pub(super) fn open_connections(&mut self, flow: &mut Vec<Flow>) -> Result<(), Problem> {
        for Keyed { name, span, value } in self.suite.file.connections.iter() {
            if !self.connections.contains_key(&**name) {
                continue;
            }
            let is_for_later = self.optional(&value.keys.service)?.is_some_and(|service| {
                self.services.contains_key(&*service) && !self.walk.started.contains_key(&service)
            });
            if !is_for_later && !self.is_manual(&value.keys)? {
                self.need_connection(name, *span, flow)?;
            }
        }
        Ok(())
    }

    pub(super) fn need_connection(
        &mut self,
        name: &str,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        if self.walk.connected.contains_key(name) {
            return Ok(());
        }
        if let Some(declared) = self.connections.get(name).copied()
            && self.is_manual(&declared.keys)?
        {
            let problem = span.problem(format!("the connection `{name}` has not been opened"));
            return Err(problem.help(format!("add the step `connect: {name}`")));
        }
        let mut step = self.connect(name, span, flow)?;
        step.checks = Action::Connect
            .about()
            .defaults
            .iter()
            .map(Check::Default)
            .collect();
        step.repeat = Repeat::Until(FIRST_CONNECT);
        self.push(step, flow);
        Ok(())
    }

    /// The step that opens a connection. It must be the next one to be pushed.
    pub(super) fn connect(
        &mut self,
        name: &str,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<Step, Problem> {
        let known = self.connections.keys().copied();
        let unknown = || {
            span.problem(format!("there is no connection `{name}`"))
                .suggest(name, known)
        };
        let node = &self
            .connections
            .get(name)
            .copied()
            .ok_or_else(unknown)?
            .whole;
        let spec = self.template(node, Numbers::Json)?;
        spec.literal()
            .map(read::<ConnectionSpec>)
            .transpose()
            .map_err(|cause| node.span.problem(cause))?;
        if let Some(service) = spec.known_text("service") {
            self.need_service(&service, node.span, flow)?;
            self.walk.sent_to.insert(service);
        }
        self.walk
            .connected
            .insert(name.to_owned(), self.plan.steps.len());
        let request = Template::Map(vec![
            ("name".to_owned(), Value::from(name).into()),
            ("spec".to_owned(), spec),
        ]);
        Ok(self.blank(Action::Connect, request, node.span))
    }
}
