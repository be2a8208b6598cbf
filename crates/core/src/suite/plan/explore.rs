//! Finds every state that a model can reach, and every transition between them.

use super::planner::Planner;
use crate::journal::json::stringify;
use crate::suite::error::Problem;
use crate::suite::model::{Model, Transition};
use crate::suite::yaml::{Node, Pair};
use serde_json::{Map, Value};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

const MAX_TRANSITIONS: usize = 10_000;
/// Moves that were tried in some state, whether or not their `if` held.
const MAX_TRIES: usize = 100_000;
const MAX_STATE_BYTES: usize = 4 << 10;

fn is_plain(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn label(name: &str, item: Option<&Value>, place: usize, taken: &mut HashSet<String>) -> String {
    let parts: Vec<&Value> = match item {
        None => Vec::new(),
        Some(Value::Array(items)) => items.iter().collect(),
        Some(Value::Object(map)) => map.values().collect(),
        Some(scalar) => vec![scalar],
    };
    let words = Vec::from_iter(
        [name.into()]
            .into_iter()
            .chain(parts.into_iter().map(stringify)),
    );
    match words.iter().all(|word| is_plain(word)) && taken.insert(words.join(":")) {
        true => words.join(":"),
        false => format!("{name}#{}", place + 1),
    }
}

impl Planner<'_> {
    /// The suite's own models, so that a flaw shows even in one that this lane does not use.
    pub(super) fn check_models(&mut self) -> Result<(), Problem> {
        if self.inputs.witness.is_none() {
            for model in self.suite.root.pairs_of("models") {
                self.explore(model)?;
            }
        }
        Ok(())
    }

    pub(super) fn explore(&mut self, spec: &Pair) -> Result<Arc<Model>, Problem> {
        if let Some(known) = self.models.get(&spec.key) {
            return Ok(known.clone());
        }
        let outer = self.item.take();
        let model = Arc::new(self.search(spec)?);
        (self.item, self.state) = (outer, None);
        self.models.insert(spec.key.clone(), model.clone());
        Ok(model)
    }

    fn search(&mut self, spec: &Pair) -> Result<Model, Problem> {
        let too_large = |what: String| {
            let problem = spec
                .span
                .problem(format!("the model `{}` is too large: {what}", spec.key));
            problem.help("bound its numbers and lists with an `if` on the moves, or split it")
        };
        let mut first: Value = self
            .typed::<Map<String, Value>>(spec.value.get("state"))?
            .into();
        first.sort_all_objects();
        let mut numbers = HashMap::from([(first.to_string(), 0)]);
        let mut model = Model {
            states: vec![first],
            ..Model::default()
        };
        let (moves, mut tries) = (spec.value.pairs_of("moves"), 0);
        for number in 0.. {
            let Some(state) = model.states.get(number).cloned() else {
                break;
            };
            self.state = Some(state.clone().into());
            let (mut targets, mut labels) = (Vec::new(), HashSet::new());
            for (
                place,
                Pair {
                    key, value: node, ..
                },
            ) in moves.iter().enumerate()
            {
                for (nth, item) in self.items_of_move(node)?.into_iter().enumerate() {
                    tries += 1;
                    if tries > MAX_TRIES || model.transitions.len() > MAX_TRANSITIONS {
                        let states = model.states.len();
                        return Err(too_large(format!(
                            "after {states} states it is past {MAX_TRANSITIONS} transitions, or {MAX_TRIES} moves to try"
                        )));
                    }
                    self.item = item.clone().map(Into::into);
                    if !self.applies(node)? {
                        continue;
                    }
                    let next = self.next_state(node, &state)?;
                    let text = next.to_string();
                    if text.len() > MAX_STATE_BYTES {
                        return Err(too_large(format!(
                            "`{key}` makes a state of over {MAX_STATE_BYTES} bytes"
                        )));
                    }
                    targets.push(*numbers.entry(text).or_insert_with(|| {
                        model.states.push(next);
                        model.states.len() - 1
                    }));
                    let label = label(key, item.as_ref(), nth, &mut labels);
                    model.transitions.push(Transition { place, item, label });
                }
            }
            model.graph.add_state(targets);
        }
        self.refuse_dead_moves(spec, &model)?;
        Ok(model)
    }

    fn items_of_move(&mut self, node: &Node) -> Result<Vec<Option<Value>>, Problem> {
        self.item = None;
        match node.get("each") {
            None => Ok(vec![None]),
            each => Ok(self
                .typed::<Vec<Value>>(each)?
                .into_iter()
                .map(Some)
                .collect()),
        }
    }

    fn next_state(&mut self, node: &Node, state: &Value) -> Result<Value, Problem> {
        let mut next = state.clone();
        for (key, value) in self.typed::<Map<String, Value>>(node.get("next"))? {
            let unknown = || {
                let known = state
                    .as_object()
                    .into_iter()
                    .flat_map(Map::keys)
                    .map(String::as_str);
                node.get("next")
                    .unwrap_or(node)
                    .span
                    .problem(format!("the state has no `{key}`"))
                    .suggest(&key, known)
            };
            *next.get_mut(&key).ok_or_else(unknown)? = value;
        }
        next.sort_all_objects();
        Ok(next)
    }

    fn refuse_dead_moves(&mut self, spec: &Pair, model: &Model) -> Result<(), Problem> {
        let taken: HashSet<usize> = model
            .transitions
            .iter()
            .map(|transition| transition.place)
            .collect();
        for (
            place,
            Pair {
                key,
                value: node,
                span,
            },
        ) in spec.value.pairs_of("moves").iter().enumerate()
        {
            if !is_plain(key) {
                return Err(
                    span.problem("a move needs a name of letters, digits, `-`, `_` and `.`")
                );
            }
            if !taken.contains(&place) && !self.is_for_other_lanes(node) {
                let problem = span.problem(format!("the move `{key}` can never be taken"));
                return Err(problem.help(format!(
                    "its `if` is false, or its `each` empty, in all {} states",
                    model.states.len()
                )));
            }
        }
        match taken.is_empty() {
            true => Err(spec
                .span
                .problem(format!("the model `{}` has no move", spec.key))),
            false => Ok(()),
        }
    }

    /// As with `if: vars.deep`, which leaves a move out on purpose.
    fn is_for_other_lanes(&mut self, node: &Node) -> bool {
        let Some(Ok(crate::suite::template::Template::Expression(condition))) =
            node.get("if").map(|condition| self.condition(condition))
        else {
            return false;
        };
        let roots = || condition.variables.iter().map(|(root, _)| root.as_str());
        roots().next().is_some()
            && roots().all(|root| ["vars", "matrix", "data", "os"].contains(&root))
    }
}
