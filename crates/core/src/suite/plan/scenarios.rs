//! Plans scenarios and teardowns as phases, and the witnesses that name them.

use super::planner::Planner;
use super::whole::{Basis, Flow, Phase, Role, Witness};
use crate::journal::Level;
use crate::journal::json::stringify;
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::error::Problem;
use crate::suite::yaml::{Node, Numbers};
use std::collections::HashSet;

pub(super) const SETUP: &str = "setup";

impl Planner<'_> {
    /// Gives the names that are taken.
    pub(super) fn scenarios(&mut self, root: &Node) -> Result<HashSet<String>, Problem> {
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
        Ok(names)
    }

    /// Each entry is a phase of its own, so that it runs whatever became of the others.
    pub(super) fn teardown(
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

    pub(super) fn phase(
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
        let only_warns =
            matches!(role, Role::Teardown(Some(scenario)) if self.plan.phases[scenario].only_warns);
        self.plan.phases.push(Phase {
            only_warns,
            basis: Basis::default(),
            name,
            span,
            role,
            is_waived,
            needs,
            has_condition: false,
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
        if self
            .inputs
            .witness
            .is_some_and(|witness| !witness.runs(&name))
        {
            return Ok(());
        }
        self.phase(name.clone(), Role::Scenario, named.span, |planner, flow| {
            if let Some(when) = node.get("when") {
                planner.condition_step(when, node.get("untried"), flow)?;
            }
            planner.steps(node.items_of("steps"), flow)?;
            planner.tour_or_walk(&name, node, flow)
        })?;
        let basis = Basis {
            level: self.typed(node.get("level"))?,
            spec: self.typed(node.get("spec"))?,
            fix: self.typed(node.get("fix"))?,
        };
        let phase = &mut self.plan.phases[index];
        phase.has_condition = node.get("when").is_some();
        phase.only_warns = basis.level.is_some_and(|level| level != Level::Must)
            && !self.plan.fatal.contains(&name);
        phase.basis = basis;
        self.teardown(node, &after, Some(index))
    }

    fn condition_step(
        &mut self,
        when: &Node,
        untried: Option<&Node>,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        let condition = self.condition(when)?;
        let mut step = self.blank(Action::Value, condition, when.span);
        step.label = format!("when {}", when.text().trim());
        let untried = untried.map(|text| self.template(text, crate::suite::yaml::Numbers::Spelled));
        step.hint = untried.transpose()?;
        self.push(step, flow);
        Ok(())
    }

    pub(super) fn witnesses(
        &mut self,
        root: &Node,
        scenarios: &HashSet<String>,
    ) -> Result<(), Problem> {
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
            let after: Option<Vec<String>> = self.typed(node.get("after"))?;
            if let Some(name) = after
                .iter()
                .flatten()
                .find(|name| !scenarios.contains(*name))
            {
                let problem = node
                    .get("after")
                    .unwrap_or(node)
                    .span
                    .problem(format!("there is no scenario `{name}`"));
                return Err(problem.suggest(name, scenarios.iter().map(String::as_str)));
            }
            if (self.plan.scenarios()).any(|phase| phase.name == fails && phase.only_warns) {
                let problem = format!("`{fails}` only warns, so it can catch no witness");
                return Err(node.span.problem(problem).help("name it in `fatal`"));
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
                after,
            });
        }
        Ok(())
    }
}
