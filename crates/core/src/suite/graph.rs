//! A model's states and transitions, and routes through them.
//!
//! `audit` works out a stored lane's route again, so **what these functions give may never change**.

use sha2::{Digest, Sha256};
use std::collections::VecDeque;
use std::ops::Range;

/// States are numbered as a breadth-first search from the first, 0, finds them.
#[derive(Debug, Default)]
pub struct Graph {
    /// For each state, its part of `transitions`.
    leaving: Vec<Range<usize>>,
    /// Where each begins and ends.
    transitions: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leg {
    Transition(usize),
    /// Back to the first state, by the model's `reset`.
    Reset,
}

/// A state from which the route cannot go on.
#[derive(Debug, PartialEq, Eq)]
pub struct Stuck(pub usize);

impl Graph {
    /// Adds the next state, with the state that each of its transitions leads to.
    pub fn add_state(&mut self, targets: impl IntoIterator<Item = usize>) {
        let (state, first) = (self.leaving.len(), self.transitions.len());
        self.transitions
            .extend(targets.into_iter().map(|to| (state, to)));
        self.leaving.push(first..self.transitions.len());
    }

    pub fn ends(&self, transition: usize) -> (usize, usize) {
        self.transitions[transition]
    }

    pub fn leaving(&self, state: usize) -> Range<usize> {
        self.leaving[state].clone()
    }

    /// The shortest route from `start` that ends with a transition which is wanted.
    pub fn nearest(&self, start: usize, is_wanted: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let mut reached_by = std::collections::HashMap::from([(start, None)]);
        let mut queue = VecDeque::from([start]);
        while let Some(state) = queue.pop_front() {
            // One that stays here comes first, since it would otherwise cost a way back.
            let wanted = self
                .leaving(state)
                .filter(|&transition| is_wanted(transition));
            if let Some(last) = wanted.min_by_key(|&transition| self.ends(transition).1 != state) {
                let before = |&transition: &usize| reached_by[&self.ends(transition).0];
                let mut route = Vec::from_iter(std::iter::successors(Some(last), before));
                route.reverse();
                return Some(route);
            }
            for transition in self.leaving(state) {
                reached_by
                    .entry(self.ends(transition).1)
                    .or_insert_with(|| {
                        queue.push_back(self.ends(transition).1);
                        Some(transition)
                    });
            }
        }
        None
    }

    /// For each state, whether `goal` can be reached from it.
    fn leads_to(&self, goal: usize, sources: &[Vec<usize>]) -> Vec<bool> {
        let (mut found, mut pending) = (vec![false; self.leaving.len()], vec![goal]);
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut found[state], true) {
                pending.extend(&sources[state]);
            }
        }
        found
    }

    /// Takes every transition: always the nearest that is left, but one with no way back only last.
    pub fn tour(&self, can_reset: bool) -> Result<Vec<Leg>, Stuck> {
        let mut sources = vec![Vec::new(); self.leaving.len()];
        self.transitions
            .iter()
            .for_each(|&(from, to)| sources[to].push(from));
        let (mut is_taken, mut left) =
            (vec![false; self.transitions.len()], self.transitions.len());
        let (mut legs, mut here, mut has_way_back) = (Vec::new(), 0, self.leads_to(0, &sources));
        while left > 0 {
            let safe = self.nearest(here, |next| {
                !is_taken[next] && has_way_back[self.ends(next).1]
            });
            let mut is_elsewhere = safe.is_none();
            match safe.or_else(|| self.nearest(here, |next| !is_taken[next])) {
                Some(route) => {
                    for transition in route {
                        left -= usize::from(!std::mem::replace(&mut is_taken[transition], true));
                        legs.push(Leg::Transition(transition));
                        here = self.ends(transition).1;
                    }
                }
                None if can_reset && here != 0 => {
                    legs.push(Leg::Reset);
                    (here, is_elsewhere) = (0, true);
                }
                None => return Err(Stuck(here)),
            }
            if is_elsewhere {
                has_way_back = self.leads_to(here, &sources);
            }
        }
        Ok(legs)
    }

    /// Each move is picked by the first 8 bytes of the SHA-256 of `SEED:NUMBER`, counted from 0.
    pub fn walk(&self, seed: &str, moves: usize, can_reset: bool) -> Result<Vec<Leg>, Stuck> {
        let (mut legs, mut here) = (Vec::new(), 0);
        for number in 0..moves {
            if self.leaving(here).is_empty() && can_reset {
                legs.push(Leg::Reset);
                here = 0;
            }
            let digest = Sha256::digest(format!("{seed}:{number}"));
            let random = digest
                .iter()
                .take(8)
                .fold(0, |sum: u64, &byte| sum << 8 | u64::from(byte));
            let choices = self.leaving(here);
            let choice = random
                .checked_rem(choices.len() as u64)
                .ok_or(Stuck(here))?;
            let transition = choices.start + choice as usize;
            legs.push(Leg::Transition(transition));
            here = self.ends(transition).1;
        }
        Ok(legs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn graph(states: &[Vec<usize>]) -> Graph {
        let mut graph = Graph::default();
        states
            .iter()
            .for_each(|targets| graph.add_state(targets.iter().copied()));
        graph
    }

    /// The transitions of a route, which must be one that can be gone.
    fn follow(graph: &Graph, legs: &[Leg]) -> Vec<usize> {
        let (mut here, mut taken) = (0, Vec::new());
        for leg in legs {
            let Leg::Transition(transition) = *leg else {
                here = 0;
                continue;
            };
            assert_eq!(graph.ends(transition).0, here);
            here = graph.ends(transition).1;
            taken.push(transition);
        }
        taken
    }

    #[test]
    fn routes_are_the_same_in_every_release() {
        let graph = graph(&[vec![1, 0, 2], vec![0, 2], vec![2, 1]]);
        assert_eq!(
            follow(&graph, &graph.tour(false).unwrap()),
            [1, 0, 3, 2, 5, 6, 4]
        );
        assert_eq!(
            follow(&graph, &graph.walk("7", 8, false).unwrap()),
            [2, 6, 3, 0, 4, 6, 3, 2]
        );
    }

    #[test]
    fn a_move_with_no_way_back_comes_last_and_two_need_a_reset() {
        let one = graph(&[vec![1, 2], vec![], vec![0]]);
        assert_eq!(follow(&one, &one.tour(false).unwrap()), [1, 2, 0]);
        let two = graph(&[vec![1, 2], vec![], vec![]]);
        assert_eq!(two.tour(false), Err(Stuck(1)));
        assert_eq!(two.tour(true).unwrap().len(), 3);
        assert!(two.walk("", 2, false).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_tour_takes_every_transition(more in prop::collection::vec(prop::collection::vec(0..99_usize, 0..5), 1..12), is_ring: bool) {
            let count = more.len();
            // Each state leads to the next, so all can be reached.
            let targets = |(state, more): (usize, &Vec<usize>)| {
                let next = (is_ring || state + 1 < count).then_some(state + 1);
                more.iter().copied().chain(next).map(|to| to % count).collect()
            };
            let graph = graph(&Vec::from_iter(more.iter().enumerate().map(targets)));
            let mut taken = follow(&graph, &graph.tour(!is_ring).unwrap());
            taken.sort_unstable();
            taken.dedup();
            prop_assert_eq!(taken.len(), graph.transitions.len());
            if !graph.transitions.is_empty() {
                prop_assert_eq!(follow(&graph, &graph.walk("a", 20, true).unwrap()).len(), 20);
            }
        }
    }
}
