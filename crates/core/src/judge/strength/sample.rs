//! Keeps the work in proportion where one step reads the results of very many.
//!
//! Each mutant of each of those would have that step read them all again. So of the mutants that
//! make one change at one path, only some are tried, and the others fare as those did.

use super::mutants::Mutation;
use std::collections::HashMap;

/// A step that reads no more results than this is given every mutant.
pub(super) const FEW: usize = 64;
/// How many of a kind are tried if they all fare alike, and if they do not.
const IF_ALIKE: usize = 32;
const IF_MIXED: usize = 256;
/// Of all kinds, for one step. Past that, a new kind counts as unnoticed.
const MOST: usize = 8192;

/// A path in a result, and what was done there.
pub(super) type Change<'a> = (&'a str, Mutation);

/// What one step has made of the mutants that it was given.
#[derive(Default)]
pub(super) struct Sample<'a> {
    kinds: HashMap<Change<'a>, Outcomes>,
    tried: usize,
}

#[derive(Default)]
struct Outcomes {
    tried: usize,
    caught: usize,
    /// How many were not tried.
    inferred: usize,
}

impl<'a> Sample<'a> {
    /// Whether the next mutant of this kind counts as caught. None if it is to be tried.
    pub fn infer(&mut self, change: Change<'a>) -> Option<bool> {
        let Outcomes {
            tried,
            caught,
            inferred,
        } = self.kinds.entry(change).or_default();
        let enough = if [0, *tried].contains(caught) {
            IF_ALIKE
        } else {
            IF_MIXED
        };
        if *tried < enough {
            return (self.tried >= MOST).then_some(false);
        }
        // The same share as of those that were tried, rounded down.
        let share = |count: usize| count * *caught / *tried;
        *inferred += 1;
        Some(share(*inferred) > share(*inferred - 1))
    }

    pub fn note(&mut self, change: Change<'a>, is_caught: bool) {
        let outcomes = self.kinds.entry(change).or_default();
        outcomes.tried += 1;
        outcomes.caught += usize::from(is_caught);
        self.tried += 1;
    }
}

/// An order of steps in which the first few lie evenly among the rest, and keep to no period.
pub(super) fn scattered(step: usize) -> u32 {
    const GOLDEN: u32 = 0x9e37_79b9;
    (step as u32).wrapping_mul(GOLDEN)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of `count` mutants were tried, and how many count as caught.
    fn measure(count: usize, is_caught: impl Fn(usize) -> bool) -> (usize, usize) {
        let (mut sample, change) = (Sample::default(), ("data.a", Mutation::Altered));
        let mut steps = Vec::from_iter(0..count);
        steps.sort_by_key(|step| scattered(*step));
        let counts = |step: &usize| {
            sample.infer(change).unwrap_or_else(|| {
                sample.note(change, is_caught(*step));
                is_caught(*step)
            })
        };
        let caught = steps.into_iter().filter(counts).count();
        (sample.tried, caught)
    }

    #[test]
    fn the_trials_do_not_grow_with_the_steps_and_the_share_stays_near_the_truth() {
        for count in [1000, 100_000] {
            assert_eq!(measure(count, |_| true), (IF_ALIKE, count));
            assert_eq!(measure(count, |_| false), (IF_ALIKE, 0));
            for period in 2..8 {
                let near = count / period - count / 20..count / period + count / 20;
                let (tried, caught) = measure(count, |step| step % period == 0);
                assert!(
                    tried == IF_MIXED && near.contains(&caught),
                    "{count} {period} {caught}"
                );
                let (tried, caught) = measure(count, |step| step < count / period);
                assert!(
                    tried == IF_MIXED && near.contains(&caught),
                    "{count} {period} {caught}"
                );
            }
        }
    }
}
