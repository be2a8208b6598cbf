//! Finds secrets as they are written, whichever of their characters are escaped and however.
//!
//! The secrets are in a trie, so adding one does not rebuild the rest. A lane can learn thousands.

use super::escapes::{DEEPEST, EscapedText, Meaning, may_open_an_escape};
use super::found::{FoundSecrets, SecretSpan, WIDEST_GAP};
use rustc_hash::{FxHashMap, FxHashSet};

/// What may lie between two characters of a secret, beside terminal codes.
#[derive(Debug, Clone, Copy)]
pub enum Gaps {
    None,
    /// White space, as in a long line that was wrapped.
    Blanks,
    /// White space, and the punctuation that formats put between a name and its value.
    Signs,
}

impl Gaps {
    fn has(self, byte: u8) -> bool {
        match self {
            Self::None => false,
            Self::Blanks => byte.is_ascii_whitespace(),
            Self::Signs => byte.is_ascii_whitespace() || b"\"'=:,-".contains(&byte),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Trie {
    gaps: Gaps,
    edges: FxHashMap<(u32, u8), u32>,
    /// For each node, the secret that ends there. The first is the root.
    ends: Vec<Option<u32>>,
    /// The bytes at which a secret can start.
    starts: [bool; 256],
}

/// One way to read the text so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Candidate {
    node: u32,
    at: usize,
    /// How many blanks and codes it has just passed over.
    gap: usize,
}

impl Trie {
    pub fn new(gaps: Gaps) -> Self {
        let starts = std::array::from_fn(|byte| may_open_an_escape(byte as u8));
        Self {
            gaps,
            edges: FxHashMap::default(),
            ends: vec![None],
            starts,
        }
    }

    pub fn add(&mut self, text: &str, secret: u32) {
        let mut node = 0;
        for byte in text.bytes().filter(|byte| !self.gaps.has(*byte)) {
            self.starts[usize::from(byte)] |= node == 0;
            node = *self.edges.entry((node, byte)).or_insert_with(|| {
                self.ends.push(None);
                self.ends.len() as u32 - 1
            });
        }
        self.ends[node as usize].get_or_insert(secret);
    }

    pub fn search(&self, bytes: &[u8], found: &mut FoundSecrets) {
        if self.edges.is_empty() {
            return;
        }
        let (text, mut walks, mut tried) =
            (EscapedText::new(bytes), Vec::new(), FxHashSet::default());
        for (start, &byte) in bytes.iter().enumerate() {
            if !self.starts[usize::from(byte)] {
                continue;
            }
            let mut longest: Option<SecretSpan> = None;
            walks.push(Candidate {
                node: 0,
                at: start,
                gap: 0,
            });
            tried.clear();
            while let Some(walk) = walks.pop() {
                if let Some(secret) = self.ends[walk.node as usize]
                    && walk.gap == 0
                    && longest.is_none_or(|span| span.end < walk.at)
                {
                    longest = Some(SecretSpan {
                        start,
                        end: walk.at,
                        secret,
                    });
                }
                // An escape or a `+` can be read in several ways, which may then meet again.
                let here = bytes.get(walk.at);
                let is_escape = here.is_some_and(|&byte| may_open_an_escape(byte));
                if (is_escape || here == Some(&b'+')) && !tried.insert(walk) {
                    continue;
                }
                let mut last = None;
                for depth in 0..=if is_escape { DEEPEST } else { 0 } {
                    let reading = text.read(walk.at, depth);
                    if let Some((meaning, next)) = reading.filter(|_| reading != last) {
                        self.step(walk, meaning, next, &mut walks);
                        if walk.node != 0
                            && walk.gap < WIDEST_GAP
                            && let Some(at) = text.past_terminal_code(meaning, next, depth)
                        {
                            let gap = walk.gap + 1;
                            walks.push(Candidate { at, gap, ..walk });
                        }
                    }
                    last = reading;
                }
            }
            longest.into_iter().for_each(|span| found.add(span));
            if text.ran_out.take() {
                found.open_from = found.open_from.min(start);
            }
        }
    }

    fn step(&self, from: Candidate, meaning: Meaning, at: usize, walks: &mut Vec<Candidate>) {
        let follow = |bytes: &[u8]| {
            let node = (bytes.iter()).try_fold(from.node, |node, &byte| {
                self.edges.get(&(node, byte)).copied()
            });
            node.map(|node| Candidate { node, at, gap: 0 })
        };
        walks.extend(follow(meaning.bytes(&mut [0; 4])));
        // Form encoding writes a space as `+`.
        let byte = meaning.ascii().unwrap_or_default();
        let blank = if byte == b'+' { b' ' } else { byte };
        if self.gaps.has(blank) && from.node != 0 && from.gap < WIDEST_GAP {
            let gap = from.gap + 1;
            walks.push(Candidate { at, gap, ..from });
        } else if byte == b'+' {
            walks.extend(follow(b" "));
        }
    }
}
