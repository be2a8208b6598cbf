//! Expands a scenario's `tour` or `walk` into ordinary steps.

use super::planner::Planner;
use super::whole::Flow;
use crate::evidence::Covered;
use crate::suite::Span;
use crate::suite::error::Problem;
use crate::suite::file::{ModelSpec, ScenarioSpec};
use crate::suite::graph::{Leg, Stuck};
use crate::suite::model::{Model, Turn};
use serde_json::json;
use std::collections::HashSet;
use std::sync::Arc;

const MAX_MOVES: usize = 100_000;

/// The moves that `--route` names.
fn follow(model: &Model, route: &str, span: Span) -> Result<Vec<Leg>, Problem> {
    let mut here = 0;
    let take = |label: &str| {
        let label_of = |transition: usize| model.transitions[transition].label.as_str();
        let choices = || model.graph.leaving(here);
        let transition = choices()
            .find(|&transition| label_of(transition) == label)
            .ok_or_else(|| {
                let problem = span.problem(format!(
                    "--route: there is no move `{label}` in the state {}",
                    model.states[here]
                ));
                problem.suggest(label, choices().map(label_of))
            })?;
        here = model.graph.ends(transition).1;
        Ok(Leg::Transition(transition))
    };
    route.split(',').map(str::trim).map(take).collect()
}

impl Planner<'_> {
    pub(super) fn tour_or_walk(
        &mut self,
        scenario: &str,
        own: &ScenarioSpec,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        let (named, walk) = match (&own.tour, &own.walk) {
            (None, None) => return Ok(()),
            (Some(_), Some(walk)) => {
                return Err(walk
                    .span
                    .problem("a scenario takes `tour` or `walk`, not both"));
            }
            (Some(tour), None) => (tour, None),
            (None, Some(walk)) => (&walk.model, Some(walk)),
        };
        let (name, specs) = (self.known(named)?, &self.suite.models);
        let unknown = || {
            named
                .span
                .problem(format!("there is no model `{name}`"))
                .suggest(&name, specs.keys().map(String::as_str))
        };
        let spec = specs.get(&name).ok_or_else(unknown)?;
        let (model, can_reset) = (self.model(spec)?, spec.value.reset.is_some());
        let stuck = |Stuck(state)| {
            let problem = named.span.problem(format!(
                "the model `{name}` cannot go on from the state {}",
                model.states[state]
            ));
            problem.help("add a move that leads back, or `reset` steps that bring the subject to the first state")
        };
        let route = self
            .inputs
            .options
            .route
            .as_ref()
            .filter(|route| route.scenario == scenario);
        let mut seed = None;
        let legs = match (route, walk) {
            (Some(route), _) => follow(&model, &route.moves, named.span)?,
            (None, None) => model.graph.tour(can_reset).map_err(stuck)?,
            (None, Some(walk)) => {
                let moves = self.known(&walk.moves)?;
                if !(1..=MAX_MOVES).contains(&moves) {
                    return Err(walk
                        .span
                        .problem(format!("a walk has from 1 to {MAX_MOVES} moves")));
                }
                let given = self
                    .optional(&walk.seed)?
                    .map_or("1".to_owned(), |seed| seed.0);
                model
                    .graph
                    .walk(seed.insert(given), moves, can_reset)
                    .map_err(stuck)?
            }
        };
        let outer = self.item.take();
        let taken = self.take(&spec.value, &model, &legs, flow)?;
        (self.item, self.state, self.current_move, self.walk.turn) = (outer, None, None, None);
        self.plan.covered.push(Covered {
            scenario: scenario.to_owned(),
            model: name,
            states: model.states.len(),
            transitions: model.transitions.len(),
            taken: HashSet::<&usize>::from_iter(&taken).len(),
            moves: taken.len(),
            seed,
        });
        Ok(())
    }

    /// Plans each leg, with `always` before the first and after each. Gives the transitions.
    fn take(
        &mut self,
        spec: &ModelSpec,
        model: &Arc<Model>,
        legs: &[Leg],
        flow: &mut Vec<Flow>,
    ) -> Result<Vec<usize>, Problem> {
        let mut taken = Vec::new();
        for leg in [None].into_iter().chain(legs.iter().map(Some)) {
            let (name, steps, (from, to)) = match leg {
                Some(&Leg::Transition(transition)) => {
                    taken.push(transition);
                    let own = &model.transitions[transition];
                    let pair = &spec.moves[own.place];
                    self.item = own.item.clone().map(Into::into);
                    self.walk.turn = Some(Arc::new(Turn {
                        model: model.clone(),
                        transition,
                        number: taken.len(),
                    }));
                    (
                        pair.name.as_str(),
                        &pair.value.steps[..],
                        model.graph.ends(transition),
                    )
                }
                Some(Leg::Reset) => ("reset", spec.reset.as_deref().unwrap_or_default(), (0, 0)),
                None => ("", &[][..], (0, 0)),
            };
            let (from, to) = (&model.states[from], &model.states[to]);
            self.current_move =
                Some(json!({ "name": name, "number": taken.len(), "from": from, "to": to }).into());
            self.scoped(|planner| {
                planner.state = Some(from.clone().into());
                planner.steps(steps, flow)?;
                (planner.state, planner.item) = (Some(to.clone().into()), None);
                planner
                    .scoped(|planner| planner.steps(&spec.always, flow))
                    .map(drop)
            })?;
            self.walk.turn = None;
        }
        Ok(taken)
    }
}
