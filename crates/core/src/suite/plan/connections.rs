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
use crate::suite::yaml::{Node, Numbers};
use serde_json::Value;
use std::time::Duration;

/// A service that is ready may still be about to listen on a second socket.
const PATIENCE: Duration = Duration::from_secs(10);

impl Planner<'_> {
    pub(super) fn declare_connections(&mut self) -> Result<(), Problem> {
        for pair in self.suite.root.pairs_of("connections") {
            if self.applies(&pair.value)? {
                let is_spelled_out = pair.value.text().is_empty();
                if let Some(cause) =
                    misfit(|key| pair.value.get(key).is_some()).filter(|_| is_spelled_out)
                {
                    return Err(pair.span.problem(cause));
                }
                self.connections.insert(pair.key.clone(), &pair.value);
            }
        }
        Ok(())
    }

    /// At the end of `setup`, so that no message of the first scenario is missed.
    pub(super) fn open_connections(&mut self, flow: &mut Vec<Flow>) -> Result<(), Problem> {
        for pair in self.suite.root.pairs_of("connections") {
            if !self.connections.contains_key(&pair.key) {
                continue;
            }
            let service: Option<String> = self.typed(pair.value.get("service"))?;
            let is_for_later = service.is_some_and(|name| {
                self.services.contains_key(&name) && !self.walk.started.contains_key(&name)
            });
            if !is_for_later && !self.is_manual(&pair.value)? {
                self.need_connection(&pair.key, pair.span, flow)?;
            }
        }
        Ok(())
    }

    pub(super) fn is_manual(&mut self, node: &Node) -> Result<bool, Problem> {
        Ok(self
            .typed::<Option<String>>(node.get("start"))?
            .is_some_and(|mode| mode == "manual"))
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
        if let Some(node) = self.connections.get(name).copied()
            && self.is_manual(node)?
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
        step.repeat = Repeat::Until(PATIENCE);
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
        let known = self.connections.keys().map(String::as_str);
        let unknown = || {
            span.problem(format!("there is no connection `{name}`"))
                .suggest(name, known)
        };
        let node = *self.connections.get(name).ok_or_else(unknown)?;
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
