//! Plans a suite's top-level keys.

use super::planner::Planner;
use super::reads;
use super::whole::{Flow, Inputs, Phase, Plan, Requirement, Role, Witness};
use crate::journal::json::{read, stringify};
use crate::suite::actions::wire::RecorderSpec;
use crate::suite::actions::{Action, Definition, with_action};
use crate::suite::error::Problem;
use crate::suite::probe::Probe;
use crate::suite::version::Range;
use crate::suite::yaml::{Node, Numbers};
use crate::suite::{Error, Span, Suite};
use std::collections::HashSet;

pub const SETUP: &str = "setup";

impl Suite {
    pub fn plan(&self, inputs: Inputs<'_>) -> Result<Plan, Error> {
        Planner::new(self, inputs)
            .and_then(Planner::finish)
            .map_err(|problem| self.locate(problem))
    }
}

impl Planner<'_> {
    fn finish(mut self) -> Result<Plan, Problem> {
        let root = &self.suite.root;
        self.plan.independent = self.typed(root.get("independent"))?;
        self.needs(root)?;
        self.requirements(root)?;
        self.paths_and_caches(root)?;
        self.waivers(root)?;
        self.services(root)?;
        self.declare_connections()?;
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
        let mut names = HashSet::from([SETUP.to_owned()]);
        for node in root.items_of("scenarios") {
            let items = self
                .each(node)?
                .map_or(vec![None], |items| items.into_iter().map(Some).collect());
            if items.is_empty() {
                return Err(node
                    .span
                    .problem("`each` is empty, so this scenario would check nothing"));
            }
            for item in items {
                self.item = item;
                self.scenario(node, &mut names)?;
            }
            self.item = None;
        }
        if self.plan.scenarios().next().is_none() {
            return Err(root
                .get("scenarios")
                .unwrap_or(root)
                .span
                .problem("there is no scenario, so nothing would be checked"));
        }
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
        reads::mark(&mut self.plan.steps);
        reads::mark_readers(&mut self.plan.steps);
        self.witnesses(root, &names)?;
        Ok(self.plan)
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

    /// Each entry is a phase of its own, so that it runs whatever became of the others.
    fn teardown(
        &mut self,
        node: &Node,
        name: &str,
        scenario: Option<usize>,
    ) -> Result<(), Problem> {
        node.items_of("teardown").iter().try_for_each(|entry| {
            self.phase(
                name.to_owned(),
                Role::Teardown(scenario),
                entry.span,
                |planner, flow| planner.steps(std::slice::from_ref(entry), flow),
            )
        })
    }

    fn phase(
        &mut self,
        name: String,
        role: Role,
        span: Span,
        fill: impl FnOnce(&mut Self, &mut Vec<Flow>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let (first, mut flow) = (self.plan.steps.len(), Vec::new());
        self.walk.last = Default::default();
        self.walk.phase_start = first;
        // A later scenario may use an id again; from then on it means the later step.
        let ids = self.scoped(|planner| fill(planner, &mut flow))?;
        if let Some(visible) = self.ids.last_mut() {
            visible.extend(ids);
        }
        let mut needs = std::mem::take(&mut self.walk.relied_on);
        for step in &self.plan.steps[first..] {
            step.each_needed(&mut |index| needs.extend((index < first).then_some(index)));
        }
        // A witness's own scenario runs as far as it can, since it may fail before it needs a step.
        let is_sabotaged = self
            .inputs
            .witness
            .is_some_and(|witness| witness.fails == name);
        needs.retain(|&index| index < first && !is_sabotaged);
        let is_waived = match role {
            Role::Scenario => self.waives_scenario(&name),
            Role::Teardown(Some(scenario)) => self.plan.phases[scenario].is_waived,
            Role::Teardown(None) | Role::Frame => false,
        };
        self.plan.phases.push(Phase {
            name,
            span,
            role,
            is_waived,
            needs,
            flow,
            steps: first..self.plan.steps.len(),
        });
        Ok(())
    }

    fn scenario(&mut self, node: &Node, names: &mut HashSet<String>) -> Result<(), Problem> {
        if !self.applies(node)? {
            return Ok(());
        }
        let named = node.get("name").unwrap_or(node);
        let name = stringify(&self.constant(named)?).into_owned();
        if name.is_empty() || !names.insert(name.clone()) {
            return Err(named
                .span
                .problem(format!("the name `{name}` is empty or taken"))
                .help("each scenario needs its own, and `setup` is reserved"));
        }
        let (index, after) = (self.plan.phases.len(), format!("teardown of {name}"));
        self.phase(name, Role::Scenario, named.span, |planner, flow| {
            planner.steps(node.items_of("steps"), flow)
        })?;
        self.teardown(node, &after, Some(index))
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

    fn witnesses(&mut self, root: &Node, scenarios: &HashSet<String>) -> Result<(), Problem> {
        let mut names = HashSet::new();
        for node in root.items_of("witnesses") {
            if !self.applies(node)? {
                continue;
            }
            let (name, fails): (String, String) = (
                self.typed(node.get("name"))?,
                self.typed(node.get("fails"))?,
            );
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
            if name.is_empty()
                || name.len() > 100
                || !name.chars().all(is_plain)
                || !names.insert(name.to_lowercase())
            {
                return Err(node
                    .span
                    .problem("a witness needs a name of its own, of letters, digits, - and _")
                    .help("it names a folder"));
            }
            if !scenarios.contains(&fails) {
                let problem = node
                    .get("fails")
                    .unwrap_or(node)
                    .span
                    .problem(format!("there is no scenario `{fails}`"));
                return Err(problem.suggest(&fails, scenarios.iter().map(String::as_str)));
            }
            // A scenario that fails anyway shows nothing by failing.
            if self.waives_scenario(&fails) {
                continue;
            }
            let pairs = node.pairs_of("set");
            if let Some(pair) = pairs
                .iter()
                .find(|pair| !self.inputs.vars.contains_key(&pair.key))
            {
                let problem = pair.span.problem(format!("there is no var `{}`", pair.key));
                return Err(problem.suggest(&pair.key, self.inputs.vars.keys().map(String::as_str)));
            }
            if pairs.is_empty() {
                return Err(node.span.problem("a witness must `set` at least one var"));
            }
            let set = pairs
                .iter()
                .map(|pair| (pair.key.clone(), pair.value.value(Numbers::Spelled)))
                .collect();
            let (because, by_crash) = (
                self.typed(node.get("because"))?,
                node.get("by").is_some_and(|by| by.text() == "crash"),
            );
            self.plan.witnesses.push(Witness {
                name,
                set,
                fails,
                because,
                by_crash,
            });
        }
        Ok(())
    }
}
