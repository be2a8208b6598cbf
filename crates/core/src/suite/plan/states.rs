//! Finds every state that a model can reach, and every transition between them.

use super::planner::Planner;
use crate::journal::json::stringify;
use crate::suite::error::Problem;
use crate::suite::file::{ModelSpec, MoveSpec};
use crate::suite::model::{Model, Transition};
use crate::suite::template::Template;
use crate::suite::typed::Keyed;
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
            for model in self
                .suite
                .models
                .values()
                .filter(|model| model.span.file == 0)
            {
                self.model(model)?;
            }
        }
        Ok(())
    }

    pub(super) fn model(&mut self, spec: &Keyed<ModelSpec>) -> Result<Arc<Model>, Problem> {
        if let Some(known) = self.models.get(&spec.name) {
            return Ok(known.clone());
        }
        let outer = self.item.take();
        let model = Arc::new(self.search(spec)?);
        (self.item, self.state) = (outer, None);
        self.models.insert(spec.name.clone(), model.clone());
        Ok(model)
    }

    fn search(&mut self, spec: &Keyed<ModelSpec>) -> Result<Model, Problem> {
        let too_large = |what: String| {
            let problem = spec
                .span
                .problem(format!("the model `{}` is too large: {what}", spec.name));
            problem.help("bound its numbers and lists with an `if` on the moves, or split it")
        };
        let mut first: Value = self.known(&spec.value.state)?.into();
        first.sort_all_objects();
        let mut numbers = HashMap::from([(first.to_string(), 0)]);
        let mut model = Model {
            states: vec![first],
            ..Model::default()
        };
        let (moves, mut tries) = (&spec.value.moves, 0);
        for number in 0.. {
            let Some(state) = model.states.get(number).cloned() else {
                break;
            };
            self.state = Some(state.clone().into());
            let (mut targets, mut labels) = (Vec::new(), HashSet::new());
            for (
                place,
                Keyed {
                    name: key,
                    value: node,
                    ..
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
                    if !self.applies(&node.r#if)? {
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

    fn items_of_move(&mut self, node: &MoveSpec) -> Result<Vec<Option<Value>>, Problem> {
        self.item = None;
        match &node.each {
            None => Ok(vec![None]),
            Some(each) => Ok(self.known(each)?.into_iter().map(Some).collect()),
        }
    }

    fn next_state(&mut self, node: &MoveSpec, state: &Value) -> Result<Value, Problem> {
        let mut next = state.clone();
        for (key, value) in self.or_default(&node.next)? {
            let unknown = || {
                let known = state
                    .as_object()
                    .into_iter()
                    .flat_map(Map::keys)
                    .map(String::as_str);
                node.next
                    .as_ref()
                    .map_or(node.span, |next| next.span)
                    .problem(format!("the state has no `{key}`"))
                    .suggest(&key, known)
            };
            *next.get_mut(&key).ok_or_else(unknown)? = value;
        }
        next.sort_all_objects();
        Ok(next)
    }

    fn refuse_dead_moves(&mut self, spec: &Keyed<ModelSpec>, model: &Model) -> Result<(), Problem> {
        let taken: HashSet<usize> = model
            .transitions
            .iter()
            .map(|transition| transition.place)
            .collect();
        for (
            place,
            Keyed {
                name: key,
                value: node,
                span,
            },
        ) in spec.value.moves.iter().enumerate()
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
                .problem(format!("the model `{}` has no move", spec.name))),
            false => Ok(()),
        }
    }

    /// As with `if: vars.deep`, which leaves a move out on purpose.
    fn is_for_other_lanes(&mut self, node: &MoveSpec) -> bool {
        let Some(Ok(Template::Expression(condition))) = node
            .r#if
            .as_ref()
            .map(|condition| self.condition(condition))
        else {
            return false;
        };
        let roots = || condition.variables.iter().map(|(root, _)| root.as_str());
        roots().next().is_some() && roots().all(|root| !["state", "item"].contains(&root))
    }
}
