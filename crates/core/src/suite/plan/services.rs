//! Plans the steps that start a suite's services.

use super::planner::Planner;
use super::step::Step;
use super::whole::Flow;
use crate::journal::json::read;
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::actions::mcp::Options;
use crate::suite::actions::service::ServiceSpec;
use crate::suite::error::Problem;
use crate::suite::extends::Layer;
use crate::suite::file::Startup;
use crate::suite::template::Template;
use crate::suite::typed::Keyed;
use crate::suite::yaml::Numbers;
use serde_json::Value;

impl<'a> Planner<'a> {
    pub(super) fn declare_services(&mut self) -> Result<(), Problem> {
        let file = &self.suite.file;
        for Keyed { name, span, value } in file.services.iter() {
            if !self.applies(&value.keys.r#if)? {
                continue;
            }
            let whole = &value.whole;
            let has_endpoint = (whole.get("mcp"))
                .is_some_and(|mcp| mcp.get("url").is_some() || !mcp.text().is_empty());
            if whole.get("command").or(whole.get("url")).is_none()
                && !has_endpoint
                && whole.text().is_empty()
            {
                return Err(
                    span.problem(format!("the service `{name}` needs a `command` or a URL"))
                );
            }
            self.services.insert(name, value);
        }
        for Keyed { name, span, value } in file.recorders.iter() {
            let spec = self.known(value)?;
            if file.services.find(&spec.service).is_none() {
                let problem = span.problem(format!("there is no service `{}`", spec.service));
                return Err(problem.suggest(&spec.service, self.services.keys().copied()));
            }
            if self.services.contains_key(&*spec.service) {
                self.plan.recorders.insert(name.clone(), spec);
            }
        }
        Ok(())
    }

    pub(super) fn is_manual(&mut self, keys: &Startup) -> Result<bool, Problem> {
        Ok(self
            .optional(&keys.start)?
            .is_some_and(|mode| mode == "manual"))
    }

    /// Those that start by themselves, in the suite's order.
    pub(super) fn automatic_services(
        &mut self,
        layer: Layer,
    ) -> Result<Vec<(&'a str, Span)>, Problem> {
        let mut found = Vec::new();
        for Keyed { name, span, value } in self.suite.file.services.iter() {
            if self.suite.layer(*span) == layer
                && self.services.contains_key(&**name)
                && !self.is_manual(&value.keys)?
            {
                found.push((&**name, *span));
            }
        }
        Ok(found)
    }

    pub(super) fn start_services(
        &mut self,
        layer: Layer,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        let services = self.automatic_services(layer)?;
        (services.into_iter()).try_for_each(|(name, span)| self.need_service(name, span, flow))
    }

    /// A step of `setup` that names a service starts it there; the others start after `setup`.
    pub(super) fn need_service(
        &mut self,
        name: &str,
        span: Span,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        if self.walk.started.contains_key(name) {
            return Ok(());
        }
        let mut start = self.start(name, span)?;
        let mode = (start.request.field("spec")).and_then(|spec| spec.known_text("start"));
        if mode.is_some_and(|mode| mode == "manual") {
            let problem = span.problem(format!("the service `{name}` has not been started"));
            return Err(problem.help(format!("add the step `start: {name}`")));
        }
        // The scenarios need it too, so no `when` leaves it out.
        start.condition = None;
        self.push(start, flow);
        Ok(())
    }

    /// The step that starts a service. It must be the next one to be pushed.
    pub(super) fn start(&mut self, name: &str, span: Span) -> Result<Step, Problem> {
        let service = *self.services.get(name).ok_or_else(|| {
            let problem = span.problem(format!("there is no service `{name}`"));
            problem.suggest(name, self.services.keys().copied())
        })?;
        let (index, whole) = (self.plan.steps.len(), &service.whole);
        self.walk.started.entry(name.to_owned()).or_insert(index);
        self.walk.restarted.insert(name.to_owned(), index);
        let spec = self.template(whole, Numbers::Json)?;
        let parsed = spec.literal().map(read::<ServiceSpec>);
        parsed
            .transpose()
            .map_err(|cause| whole.span.problem(cause))?;
        let mcp = spec.field("mcp").and_then(|mcp| mcp.literal().cloned());
        if let Some(mcp) = mcp.filter(|mcp| !mcp.is_null()) {
            let span = whole.get("mcp").unwrap_or(whole).span;
            let options: Options = read(&mcp).map_err(|cause| span.problem(cause))?;
            options
                .problem()
                .map_or(Ok(()), |cause| Err(span.problem(cause)))?;
        }
        let request = Template::Map(vec![
            ("service".to_owned(), Value::from(name).into()),
            ("spec".to_owned(), spec),
        ]);
        let mut step = self.blank(Action::Start, request, whole.span);
        step.timeout =
            (self.optional(&service.keys.timeout)?).map_or(step.timeout, |limit| limit.0);
        Ok(step)
    }

    /// Tells each start whether its service needs a pipe for its input, now that all steps are known.
    pub(super) fn pipe_inputs(&mut self) {
        for step in (self.plan.steps.iter_mut()).filter(|step| step.action == Action::Start) {
            let name = step.request.known_text("service");
            let stdin = name.is_some_and(|name| self.walk.sent_to.contains(&name));
            if let Template::Map(pairs) = &mut step.request {
                pairs.push(("stdin".to_owned(), Value::from(stdin).into()));
            }
        }
    }
}
