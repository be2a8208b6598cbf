//! Plans a suite's top-level keys.

use super::planner::Planner;
use super::reads;
use super::scenarios::SETUP;
use super::whole::{Flow, Inputs, Plan, Requirement, Role};
use crate::journal::json::{read, stringify};
use crate::suite::actions::wire::RecorderSpec;
use crate::suite::actions::{Action, Definition, with_action};
use crate::suite::error::Problem;
use crate::suite::probe::Probe;
use crate::suite::version::Range;
use crate::suite::yaml::{Node, Numbers};
use crate::suite::{Error, Span, Suite};

impl Suite {
    pub fn plan(&self, inputs: Inputs<'_>) -> Result<Plan, Error> {
        let mut planner = Planner::new(self, inputs).map_err(|problem| self.locate(problem))?;
        match (planner.fill(), planner.plan.lack()) {
            (Ok(()), _) => Ok(planner.plan),
            // Vars that `needs` refuses are the likely cause.
            (Err(problem), Some(lack)) if problem.help.is_none() => {
                Err(self.locate(problem.help(format!("the suite {lack}"))))
            }
            (Err(problem), _) => Err(self.locate(problem)),
        }
    }
}

impl Planner<'_> {
    fn fill(&mut self) -> Result<(), Problem> {
        let root = &self.suite.root;
        self.plan.independent = self.typed(root.get("independent"))?;
        self.plan.varies = self.typed(root.get("varies"))?;
        self.needs(root)?;
        self.requirements(root)?;
        self.paths_and_caches(root)?;
        self.waivers(root)?;
        self.services(root)?;
        self.declare_connections()?;
        self.check_models()?;
        self.phase(
            SETUP.to_owned(),
            Role::Frame,
            Span::default(),
            |planner, flow| {
                planner.steps(root.items_of("setup"), flow)?;
                planner.subject(flow)?;
                for pair in root.pairs_of("services") {
                    if !planner.is_manual(&pair.value)? && planner.services.contains_key(&pair.key)
                    {
                        planner.need_service(&pair.key, pair.span, flow)?;
                    }
                }
                planner.open_connections(flow)
            },
        )?;
        let names = self.scenarios(root)?;
        self.phase(
            "closing".to_owned(),
            Role::Frame,
            Span::default(),
            Self::subject,
        )?;
        self.teardown(root, "teardown", None)?;
        self.check_waivers(root)?;
        self.pipe_inputs();
        for step in &self.plan.steps {
            if let Some(reason) =
                with_action!(step.action, A => A::unavailable(&step.request, self.inputs.os))
            {
                let help = format!("leave it out there, with `if: os != '{}'`", self.inputs.os);
                return Err(step.request_span.problem(reason).help(help));
            }
        }
        reads::mark(&mut self.plan.steps, &self.plan.phases);
        reads::mark_readers(&mut self.plan.steps);
        self.witnesses(root, &names)
    }

    fn needs(&mut self, root: &Node) -> Result<(), Problem> {
        for need in root.items_of("needs") {
            if !self.is_true(need, "assert")? {
                let hint = self.typed(need.get("hint"))?;
                self.plan.unmet.push(hint);
            }
        }
        Ok(())
    }

    fn paths_and_caches(&mut self, root: &Node) -> Result<(), Problem> {
        self.plan.paths = self.typed(root.get("paths"))?;
        self.plan.caches = self.typed(root.get("caches"))?;
        let is_plain = |name: &String| {
            !name.is_empty()
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        match self.plan.caches.iter().find(|name| !is_plain(name)) {
            Some(name) => Err((root.get("caches").unwrap_or(root).span).problem(format!(
                "the cache `{name}` needs a name of letters, digits, - and _"
            ))),
            None => Ok(()),
        }
    }

    fn subject(&mut self, flow: &mut Vec<Flow>) -> Result<(), Problem> {
        if let Some(node) = self.suite.root.get("subject") {
            let request = self.template(node, Numbers::Json)?;
            self.push(self.blank(Action::Subject, request, node.span), flow);
        }
        Ok(())
    }

    fn requirements(&mut self, root: &Node) -> Result<(), Problem> {
        let optional: bool = self.typed(root.get("optional"))?;
        for pair in root.pairs_of("requires") {
            let node = &pair.value;
            if !self.applies(node)? {
                continue;
            }
            let is_full = matches!(node.kind, crate::suite::yaml::Kind::Map(_));
            let range = match if is_full {
                node.get("version")
            } else {
                Some(node)
            } {
                Some(version) => {
                    let text = if version.text().contains("${{") {
                        self.constant(version)?
                    } else {
                        version.text().into()
                    };
                    Some(
                        Range::parse(&stringify(&text))
                            .map_err(|cause| version.span.problem(cause))?,
                    )
                }
                None => None,
            };
            let probe = Probe {
                command: self.typed(node.get("command"))?,
                args: self.typed(node.get("args"))?,
                hint: self.typed(node.get("hint"))?,
            };
            let optional = self
                .typed::<Option<bool>>(node.get("optional"))?
                .unwrap_or(optional);
            let requirement = Requirement {
                name: pair.key.clone(),
                range,
                probe,
                optional,
            };
            if requirement.is_only_looked_for() && requirement.range.is_some() {
                return Err(node.span.problem(
                    "with `args: []` no version is read, so `version` cannot be checked",
                ));
            }
            self.plan.requires.push(requirement);
        }
        Ok(())
    }

    fn services(&mut self, root: &Node) -> Result<(), Problem> {
        for pair in self.suite.root.pairs_of("services") {
            if !self.applies(&pair.value)? {
                continue;
            }
            let has = |key| pair.value.get(key).is_some();
            if !has("command")
                && !has("url")
                && !pair
                    .value
                    .get("mcp")
                    .is_some_and(|mcp| mcp.get("url").is_some() || !mcp.text().is_empty())
                && pair.value.text().is_empty()
            {
                return Err(pair.span.problem(format!(
                    "the service `{}` needs a `command` or a URL",
                    pair.key
                )));
            }
            self.services.insert(pair.key.clone(), &pair.value);
        }
        for pair in root.pairs_of("recorders") {
            let spec: RecorderSpec =
                read(&self.constant(&pair.value)?).map_err(|cause| pair.span.problem(cause))?;
            if root
                .pairs_of("services")
                .iter()
                .all(|service| service.key != spec.service)
            {
                let problem = pair
                    .span
                    .problem(format!("there is no service `{}`", spec.service));
                return Err(
                    problem.suggest(&spec.service, self.services.keys().map(String::as_str))
                );
            }
            if self.services.contains_key(&spec.service) {
                self.plan.recorders.insert(pair.key.clone(), spec);
            }
        }
        Ok(())
    }
}
