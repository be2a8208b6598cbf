//! Credentials that are everyday words, such as the password `postgres`. Each is hidden only
//! after its label, whatever quotes and signs a format puts between the two.

use super::found::{FoundSecrets, SecretSpan};
use super::plain::{Gaps, Trie};
use std::collections::HashMap;

#[derive(Debug, Clone)]
pub struct LabelledWords {
    numbers: HashMap<String, u32>,
    by_number: HashMap<u32, String>,
    labelled: Trie,
}

impl Default for LabelledWords {
    fn default() -> Self {
        Self {
            numbers: HashMap::new(),
            by_number: HashMap::new(),
            labelled: Trie::new(Gaps::Signs),
        }
    }
}

impl LabelledWords {
    pub fn number(&self, word: &str) -> Option<u32> {
        self.numbers.get(word).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, u32)> {
        self.numbers.iter().map(|(word, number)| (&**word, *number))
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    pub fn add(&mut self, label: &str, word: &str, number: u32) {
        self.numbers.insert(word.to_owned(), number);
        self.by_number.insert(number, word.to_owned());
        self.labelled.add(&format!("{label} {word}"), number);
    }

    /// Runs after the other searches, since a stream must not be cut between a word and its label.
    pub fn search(&self, bytes: &[u8], found: &mut FoundSecrets) {
        let mut labelled = FoundSecrets {
            spans: Vec::new(),
            open_from: found.open_from,
        };
        self.labelled.search(bytes, &mut labelled);
        found.open_from = labelled.open_from;
        for span in labelled.spans.into_iter().rev() {
            if (span.start..=span.end).contains(&found.open_from) {
                found.open_from = span.start;
            }
            let word = self.by_number[&span.secret].as_bytes();
            let Some(label) = bytes[span.start..span.end].strip_suffix(word) else {
                // A colour code is inside the word.
                found
                    .spans
                    .extend(Some(span).filter(|_| bytes[span.start..span.end].contains(&0x1b)));
                continue;
            };
            let goes_on = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
            // As in `-pWORD`.
            let is_option = label.len() == 1 && bytes[..span.start].ends_with(b"-");
            let is_apart = is_option || label.contains(&0x1b) || !label.last().is_some_and(goes_on);
            if is_apart && !bytes.get(span.end).is_some_and(goes_on) {
                let start = span.start + label.len();
                found.spans.push(SecretSpan { start, ..span });
            }
        }
    }
}
