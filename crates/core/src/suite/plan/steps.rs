//! Flattens steps, groups, `each` and `parallel` into the plan's numbered steps.

use super::planner::{Planner, unknown_yet};
use super::step::{Branch, Named};
use super::whole::Flow;
use crate::journal::json::stringify;
use crate::suite::actions::Action;
use crate::suite::error::Problem;
use crate::suite::template::Template;
use crate::suite::yaml::{Node, Numbers, Pair};
use crate::suite::{Span, rules};
use serde_json::Value;
use std::collections::HashMap;

const MAX_STEPS: usize = 200_000;
const CONTAINERS: [&str; 3] = ["use", "parallel", "steps"];
const CHECK_KEYS: [&str; 10] = [
    "expect", "assert", "until", "holds", "timeout", "claim", "proves", "identity", "hint",
    "snapshot",
];

impl Planner<'_> {
    pub(super) fn steps(&mut self, nodes: &[Node], flow: &mut Vec<Flow>) -> Result<(), Problem> {
        nodes.iter().try_for_each(|node| self.named(node, flow))
    }

    /// The items of a node's `each`. They may hold run-time values, but their number may not.
    pub(super) fn each(&mut self, node: &Node) -> Result<Option<Vec<Template>>, Problem> {
        let Some(each) = node.get("each") else {
            return Ok(None);
        };
        let list = self.template(each, Numbers::Spelled)?;
        let list = match self.plan.rules.has(rules::KNOWN_FIELDS) {
            true => list.resolved(),
            false => &list,
        };
        let items = match list {
            Template::List(items) => items.to_vec(),
            other => match other.literal().ok_or_else(|| unknown_yet(each.span))? {
                Value::Array(items) => (items.iter())
                    .map(|item| Template::Literal(item.clone().into(), other.provenance()))
                    .collect(),
                value => {
                    return Err(each
                        .span
                        .problem(format!("`each` needs a list, but is {value}")));
                }
            },
        };
        if items.is_empty() && has_checks(node) {
            self.plan.dropped_checks.push(each.span);
        }
        Ok(Some(items))
    }

    fn named(&mut self, node: &Node, flow: &mut Vec<Flow>) -> Result<(), Problem> {
        let first = self.plan.steps.len();
        let result = match self.each(node)? {
            None => self.one(node, flow)?,
            Some(items) => {
                let outer = self.item.take();
                let mut results = Vec::new();
                for item in items {
                    self.item = Some(item);
                    self.ids.push(HashMap::new());
                    results.extend(self.one(node, flow)?);
                    self.ids.pop();
                }
                self.item = outer;
                Some(Template::List(results.into()))
            }
        };
        match (node.get("id"), result) {
            (Some(id), Some(result)) => self.define(id.text(), Named { first, result }, id.span),
            _ => Ok(()),
        }
    }

    fn define(&mut self, id: &str, named: Named, span: Span) -> Result<(), Problem> {
        match self
            .ids
            .last_mut()
            .and_then(|ids| ids.insert(id.to_owned(), named))
        {
            Some(_) => Err(span.problem(format!("an earlier step here already has the id `{id}`"))),
            None => Ok(()),
        }
    }

    /// Plans one step for the current `item`, and gives what its id would stand for.
    fn one(&mut self, node: &Node, flow: &mut Vec<Flow>) -> Result<Option<Template>, Problem> {
        self.walk.visited += 1;
        if self.walk.visited > MAX_STEPS {
            return Err(node
                .span
                .problem(format!("the lane has more than {MAX_STEPS} steps")));
        }
        let mut doings = node
            .pairs()
            .iter()
            .filter(|pair| action_of(pair).is_some() || CONTAINERS.contains(&pair.key.as_str()));
        let Some(doing) = doings.next() else {
            let names: Vec<_> = Action::writable()
                .map(Action::name)
                .chain(CONTAINERS)
                .collect();
            return Err(node
                .span
                .problem("this step has no action")
                .help(format!("add one of: {}", names.join(", "))));
        };
        if let Some(second) = doings.next() {
            let problem = second
                .span
                .problem(format!("this step already has the action `{}`", doing.key));
            return Err(problem.help("start another step with `- `"));
        }
        let is_misplaced = |pair: &&Pair| match pair.key.as_str() {
            "with" => doing.key != "use",
            key => CHECK_KEYS.contains(&key) && action_of(doing).is_none(),
        };
        if let Some(pair) = node.pairs().iter().find(is_misplaced) {
            return Err(pair.span.problem(format!(
                "`{}` has no meaning on a `{}` step",
                pair.key, doing.key
            )));
        }
        if !self.applies(node)? {
            return Ok(None);
        }
        let ids = match (action_of(doing), doing.key.as_str()) {
            (Some(action), _) => {
                let index = self.action(node, doing, action, flow)?;
                return Ok(Some(Template::Step(
                    index,
                    self.plan.steps[index].provenance(),
                )));
            }
            (None, "use") => {
                return self
                    .group(node, &doing.value, flow)
                    .map(|ids| Some(results(&ids)));
            }
            (None, "parallel") => self.parallel(doing.value.items(), flow)?,
            (None, _) => self.scoped(|planner| planner.steps(doing.value.items(), flow))?,
        };
        let result = results(&ids);
        ids.into_iter()
            .try_for_each(|(id, named)| self.define(&id, named, node.span))?;
        Ok(Some(result))
    }

    /// Plans something with ids of its own, and gives those.
    pub(super) fn scoped(
        &mut self,
        plan: impl FnOnce(&mut Self) -> Result<(), Problem>,
    ) -> Result<HashMap<String, Named>, Problem> {
        self.ids.push(HashMap::new());
        plan(self)?;
        Ok(self.ids.pop().unwrap_or_default())
    }

    /// A branch sees no id of its siblings, so no verdict depends on which is faster.
    fn parallel(
        &mut self,
        nodes: &[Node],
        flow: &mut Vec<Flow>,
    ) -> Result<HashMap<String, Named>, Problem> {
        let before = self.walk.last.clone();
        let parallel = self.walk.parallels;
        self.walk.parallels += 1;
        let (mut branches, mut lasts, mut ids) = (Vec::new(), Vec::new(), HashMap::new());
        let mut has_empty_branch = false;
        for node in nodes {
            let first = self.plan.steps.len();
            let outer = self.item.clone();
            let each = self.each(node)?;
            let is_repeated = each.is_some();
            let mut results = Vec::new();
            for item in each.map_or(vec![outer.clone()], |items| {
                items.into_iter().map(Some).collect()
            }) {
                (self.item, self.walk.last) = (item, before.clone());
                let (mut branch, number) = (Vec::new(), branches.len());
                self.walk.branches.push(Branch { parallel, number });
                let inner = self.scoped(|planner| {
                    planner
                        .one(node, &mut branch)
                        .map(|result| results.extend(result))
                })?;
                self.walk.branches.pop();
                for (id, named) in inner.into_iter().filter(|_| !is_repeated) {
                    if ids.insert(id.clone(), named).is_some() {
                        return Err(node
                            .span
                            .problem(format!("two branches have the id `{id}`")));
                    }
                }
                // A branch with no step ends where it began.
                match branch.is_empty() {
                    true => has_empty_branch = true,
                    false => lasts.extend_from_slice(&self.walk.last),
                }
                branches.push(branch);
            }
            self.item = outer;
            let result = if is_repeated {
                Some(Template::List(results.into()))
            } else {
                results.pop()
            };
            if let Some((id, result)) = node.get("id").zip(result)
                && ids
                    .insert(id.text().to_owned(), Named { first, result })
                    .is_some()
            {
                return Err(id
                    .span
                    .problem(format!("two branches have the id `{}`", id.text())));
            }
        }
        if has_empty_branch || lasts.is_empty() {
            lasts.extend_from_slice(&before);
        }
        self.walk.last = lasts.into();
        flow.push(Flow::Parallel(branches));
        Ok(ids)
    }

    fn group(
        &mut self,
        node: &Node,
        named: &Node,
        flow: &mut Vec<Flow>,
    ) -> Result<HashMap<String, Named>, Problem> {
        let name = stringify(&self.constant(named)?).into_owned();
        let groups = &self.suite.groups;
        let unknown = || {
            named
                .span
                .problem(format!("there is no group `{name}`"))
                .suggest(&name, groups.keys().map(String::as_str))
        };
        let group = groups.get(&name).ok_or_else(unknown)?;
        if self.walk.groups.iter().any(|(open, _)| *open == name) || self.walk.groups.len() >= 32 {
            return Err(named.span.problem(format!(
                "the group `{name}` uses itself, or groups nest more than 32 deep"
            )));
        }
        let declared = group.pairs_of("args");
        let mut args = Vec::new();
        for pair in node.pairs_of("with") {
            if !declared.is_empty() && declared.iter().all(|known| known.key != pair.key) {
                let problem = pair
                    .span
                    .problem(format!("the group `{name}` has no argument `{}`", pair.key));
                return Err(
                    problem.suggest(&pair.key, declared.iter().map(|known| known.key.as_str()))
                );
            }
            args.push((
                pair.key.clone(),
                self.template(&pair.value, Numbers::Spelled)?,
            ));
        }
        let outer = self.args.replace(args);
        for pair in declared.iter().filter(|pair| {
            node.pairs_of("with")
                .iter()
                .all(|given| given.key != pair.key)
        }) {
            if pair.value.is_null() {
                return Err(named.span.problem(format!(
                    "the group `{name}` needs `with: {{ {}: ... }}`",
                    pair.key
                )));
            }
            let default = self.template(&pair.value, Numbers::Spelled)?;
            self.args
                .get_or_insert_default()
                .push((pair.key.clone(), default));
        }
        self.walk.groups.push((name, node.span));
        let ids =
            self.scoped(|planner| planner.steps(group.get("steps").unwrap_or(group).items(), flow));
        self.walk.groups.pop();
        self.args = outer;
        ids
    }
}

/// Whether a step that is not being planned would check anything. A group is taken to.
fn has_checks(node: &Node) -> bool {
    node.pairs().iter().any(|pair| match pair.key.as_str() {
        "expect" | "assert" | "snapshot" | "proves" | "use" => true,
        "steps" | "parallel" => pair.value.items().iter().any(has_checks),
        _ => action_of(pair).is_some_and(|action| !action.about().defaults.is_empty()),
    })
}

fn action_of(pair: &Pair) -> Option<Action> {
    Action::writable().find(|action| action.name() == pair.key)
}

fn results(ids: &HashMap<String, Named>) -> Template {
    let mut ids: Vec<_> = ids.iter().collect();
    ids.sort_by_key(|(id, named)| (named.first, *id));
    Template::Map(
        ids.into_iter()
            .map(|(id, named)| (id.clone(), named.result.clone()))
            .collect(),
    )
}
