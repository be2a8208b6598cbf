//! A repeated attempt stores how its reply differs from the one before. The reader puts it together
//! again, so the judge sees every reply whole.

use super::limits::MAX_LINE;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// A shorter stretch is not worth pointing at.
const BLOCK: usize = 32;
/// How many earlier replies are held, and how many bytes of them.
const BASES: (usize, usize) = (1024, 64 << 20);

/// Part of a reply's JSON text. If `{"a":"xy"}` came before, `[[0, 8], "z", [8, 2]]` is `{"a":"xyz"}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// The start and the length, in bytes, of a stretch of the earlier reply.
    Same(usize, usize),
    New(String),
}

fn common_start(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(1024).zip(b.chunks_exact(1024));
    let whole = 1024 * blocks.take_while(|(a, b)| a == b).count();
    whole
        + a[whole..]
            .iter()
            .zip(&b[whole..])
            .take_while(|(a, b)| a == b)
            .count()
}

pub fn between(old: &str, new: &str) -> Vec<Piece> {
    // Most replies are the same or have grown, and then the index is never made.
    let mut index: Option<FxHashMap<&[u8], usize>> = None;
    let (mut pieces, mut copied_to, mut at, mut next) = (Vec::new(), 0, 0, 0);
    while let Some(block) = new.as_bytes().get(at..at + BLOCK) {
        let from = if !new.is_char_boundary(at) {
            None
        } else if old.as_bytes()[next..].starts_with(block) {
            Some(next)
        } else {
            let blocks = || old.as_bytes().chunks_exact(BLOCK).enumerate().rev();
            let index = index.get_or_insert_with(|| {
                blocks()
                    .map(|(number, block)| (block, number * BLOCK))
                    .collect()
            });
            index.get(block).copied()
        };
        let Some(from) = from else {
            at += 1;
            continue;
        };
        let end = new
            .floor_char_boundary(at + common_start(&old.as_bytes()[from..], &new.as_bytes()[at..]));
        pieces.extend((copied_to < at).then(|| Piece::New(new[copied_to..at].to_owned())));
        pieces.push(Piece::Same(from, end - at));
        (next, copied_to, at) = (from + end - at, end, end);
    }
    pieces.extend((copied_to < new.len()).then(|| Piece::New(new[copied_to..].to_owned())));
    pieces
}

/// None if the pieces do not fit `old`, or make more than a line may hold.
pub fn apply(old: &str, pieces: &[Piece]) -> Option<String> {
    let mut new = String::new();
    for piece in pieces {
        let text = match piece {
            Piece::Same(from, length) => old.get(*from..from.checked_add(*length)?)?,
            Piece::New(text) => text,
        };
        if (new.len() + text.len()) as u64 > MAX_LINE {
            return None;
        }
        new.push_str(text);
    }
    Some(new)
}

/// The latest reply of each step that repeats, the oldest first. The writer and the reader forget
/// alike, so [`BASES`] is part of the stored format: it may grow, but never shrink.
#[derive(Default)]
pub struct Bases(VecDeque<Base>);

struct Base {
    step: usize,
    size: usize,
    text: Option<String>,
}

impl Bases {
    pub fn get(&self, step: usize) -> Option<&str> {
        self.0
            .iter()
            .rev()
            .find(|base| base.step == step)?
            .text
            .as_deref()
    }

    pub fn keep(&mut self, step: usize, text: String) {
        self.0.retain(|base| base.step != step);
        self.0.push_back(Base {
            step,
            size: text.len(),
            text: Some(text),
        });
        let mut size: usize = self.0.iter().map(|base| base.size).sum();
        while self.0.len() > BASES.0 || self.0.len() > 1 && size > BASES.1 {
            size -= self.0.pop_front().map_or(0, |base| base.size);
        }
    }

    /// Frees the reply of a step that has ended. It still counts, as it does for a reader.
    pub fn release(&mut self, step: usize) {
        self.0
            .iter_mut()
            .filter(|base| base.step == step)
            .for_each(|base| base.text = None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_edit_is_restored_and_costs_about_its_own_size(
            parts in prop::collection::vec("[aé工🔥èb]{0,300}", 1..8),
            edits in prop::collection::vec((0..8_usize, "[aé工🔥]{0,9}"), 0..10),
        ) {
            let old = parts.concat();
            let new: String = edits.iter().map(|(part, added)| parts[part % parts.len()].clone() + added).collect();
            let pieces = between(&old, &new);
            prop_assert_eq!(apply(&old, &pieces), Some(new));
            let stored: usize = pieces.iter().map(|piece| match piece {
                Piece::New(text) => text.len(),
                Piece::Same(..) => 0,
            }).sum();
            // A block that starts inside a character is of no use, so several may be passed over.
            prop_assert!(stored <= edits.len() * 12 * BLOCK, "{stored}");
        }
    }

    #[test]
    fn pieces_that_do_not_fit_are_refused() {
        for (from, length) in [(0, 4), (1, 1), (usize::MAX, 2)] {
            assert_eq!(apply("éa", &[Piece::Same(from, length)]), None);
        }
    }
}
