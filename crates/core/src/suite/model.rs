//! A model with all the states that it can reach, and what a plan remembers of it.

use super::graph::Graph;
use serde_json::Value;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Model {
    pub graph: Graph,
    /// By their numbers in the graph, as are the transitions.
    pub states: Vec<Value>,
    pub transitions: Vec<Transition>,
}

/// One move in one state.
#[derive(Debug)]
pub struct Transition {
    /// The move's place among the model's `moves`.
    pub place: usize,
    pub item: Option<Value>,
    /// As a route names it: `pause`, `start:alice`, or `save#2` for an item that is no plain word.
    pub label: String,
}

/// The move that a step belongs to.
#[derive(Debug)]
pub struct Turn {
    pub model: Arc<Model>,
    pub transition: usize,
    /// Counted from 1.
    pub number: usize,
}

impl Turn {
    /// The shortest route that ends with this transition, as `--route` takes it.
    pub fn route(&self) -> String {
        let route = self
            .model
            .graph
            .nearest(0, |transition| transition == self.transition);
        let labels = route
            .into_iter()
            .flatten()
            .map(|transition| &*self.model.transitions[transition].label);
        labels.collect::<Vec<_>>().join(",")
    }
}

impl std::fmt::Display for Turn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (from, to) = self.model.graph.ends(self.transition);
        writeln!(f, "state:    {}", self.model.states[from])?;
        writeln!(
            f,
            "move:     {}, number {}",
            self.model.transitions[self.transition].label, self.number
        )?;
        writeln!(f, "leads to: {}", self.model.states[to])?;
        write!(f, "shortest: {}", self.route())
    }
}
