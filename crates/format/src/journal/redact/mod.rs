//! Replaces secrets, in every spelling that programs give them, with stable placeholders.

mod encoded;
pub mod env_files;
mod escapes;
mod found;
mod learning;
pub mod looks;
pub mod names;
mod parts;
pub mod places;
mod plain;
#[cfg(test)]
mod tests;
mod words;

pub use learning::masked;

use encoded::{Encoding, Stretches};
use found::FoundSecrets;
use plain::{Gaps, Trie};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use words::LabelledWords;

/// Every placeholder starts with this. It is plain in YAML, JSON, URLs and file names.
pub const MARK: &str = "__REDACTED_";

/// A shorter secret would match ordinary text all over the output.
pub const MIN_SECRET: usize = 4;

/// A shorter piece of base64 would match by chance.
const MIN_BASE64: usize = 6;

/// A shorter secret is not looked for across blanks: `48 21` is not the PIN 4821.
const MIN_WRAPPED: usize = 12;

/// A stream holds back no more than this, even if all of it is one long secret.
const MAX_PENDING: usize = 1 << 20;

pub fn placeholder(name: &str) -> String {
    format!("{MARK}{name}__")
}

#[derive(Debug, Clone)]
pub struct Redactor {
    /// Each secret's placeholder, by the secret's number.
    replacements: Vec<String>,
    known: HashSet<String>,
    exact: Trie,
    wrapped: Trie,
    encoded: [Stretches; 2],
    words: LabelledWords,
    /// The length of the shortest spelling of any secret. Most keys and numbers are shorter, and need
    /// no search.
    shortest: usize,
    /// How many placeholders have each name.
    names: HashMap<String, usize>,
    /// The secrets that may be ordinary text too, so that finding one proves no leak.
    guesses: HashSet<u32>,
    login_states: Vec<String>,
}

impl Default for Redactor {
    fn default() -> Self {
        Self {
            replacements: Vec::new(),
            known: HashSet::new(),
            exact: Trie::new(Gaps::None),
            wrapped: Trie::new(Gaps::Blanks),
            encoded: [Encoding::Base64, Encoding::Hex].map(Stretches::new),
            words: LabelledWords::default(),
            shortest: encoded::SHORTEST,
            names: HashMap::new(),
            guesses: HashSet::new(),
            login_states: Vec::new(),
        }
    }
}

impl Redactor {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// How many secrets it knows.
    pub fn len(&self) -> usize {
        self.replacements.len()
    }

    /// Two secrets never share a placeholder, or an audit would take them to be equal.
    fn number(&mut self, name: &str) -> u32 {
        let count = self.names.entry(name.to_owned()).or_default();
        *count += 1;
        self.replacements.push(match *count {
            1 => placeholder(name),
            count => placeholder(&format!("{name}_no{count}")),
        });
        self.replacements.len() as u32 - 1
    }

    pub fn add(&mut self, name: &str, secret: &str) {
        if secret.len() < MIN_SECRET || self.known.contains(secret) {
            return;
        }
        let number = self.number(name);
        self.add_as(secret, number);
    }

    fn add_as(&mut self, secret: &str, number: u32) {
        self.encoded
            .iter_mut()
            .for_each(|stretches| stretches.add(secret, number));
        for text in [secret.to_owned(), secret.trim().to_owned()]
            .into_iter()
            .chain(parts::of(secret))
        {
            if text.len() >= MIN_SECRET && !self.known.contains(&text) {
                self.add_text(&text, number);
                self.known.insert(text);
            }
        }
    }

    fn add_text(&mut self, text: &str, number: u32) {
        let solid = text
            .bytes()
            .filter(|byte| !byte.is_ascii_whitespace())
            .count();
        self.shortest = self.shortest.min(solid);
        if solid >= MIN_WRAPPED {
            self.wrapped.add(text, number);
        }
        // The search across blanks would not cover the blanks at a secret's ends.
        if solid < MIN_WRAPPED || text != text.trim() {
            self.exact.add(text, number);
        }
        if text.len() < encoded::SHORTEST {
            let base64 = Encoding::Base64
                .spellings(text.as_bytes())
                .into_iter()
                .filter(|core| core.len() >= MIN_BASE64);
            let base64 = base64.flat_map(|core| [core.replace('+', "-").replace('/', "_"), core]);
            for spelling in base64.chain([hex::encode(text), hex::encode_upper(text)]) {
                self.exact.add(&spelling, number);
            }
        }
    }

    fn search(&self, bytes: &[u8]) -> FoundSecrets {
        let mut found = self.search_distinct(bytes);
        self.words.search(bytes, &mut found);
        found.merge();
        found
    }

    fn search_distinct(&self, bytes: &[u8]) -> FoundSecrets {
        let mut found = FoundSecrets {
            spans: Vec::new(),
            open_from: bytes.len(),
        };
        self.exact.search(bytes, &mut found);
        self.wrapped.search(bytes, &mut found);
        self.encoded
            .iter()
            .for_each(|stretches| stretches.search(bytes, &mut found));
        found
    }

    /// Finds the secrets in a complete text, as opposed to a stream.
    fn search_whole(&self, bytes: &[u8]) -> Option<FoundSecrets> {
        let may_hold_one = bytes.len() >= self.shortest || !self.words.is_empty();
        let found = may_hold_one.then(|| self.search(bytes));
        found.filter(|found| !found.spans.is_empty())
    }

    pub fn finds(&self, bytes: &[u8]) -> bool {
        self.search_whole(bytes).is_some()
    }

    /// Whether a stream contains a secret. Values that may be ordinary text do not count.
    pub fn finds_in(&self, mut input: impl Read) -> io::Result<bool> {
        let mut pending = Vec::new();
        loop {
            let read = input
                .by_ref()
                .take(MAX_PENDING as u64)
                .read_to_end(&mut pending)?;
            let found = self.search_distinct(&pending);
            let leaks = (found.spans.iter()).any(|span| !self.guesses.contains(&span.secret));
            if read == 0 || leaks {
                return Ok(leaks);
            }
            pending.drain(..found.open_from);
        }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(found) = self.search_whole(bytes) else {
            return Cow::Borrowed(bytes);
        };
        let mut clean = Vec::with_capacity(bytes.len());
        self.replace(bytes, &found, &mut clean);
        Cow::Owned(clean)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(clean) => Cow::Owned(String::from_utf8_lossy(&clean).into_owned()),
        }
    }

    /// Redacts keys, strings and numbers in place.
    pub fn value(&self, value: &mut Value) {
        if self.is_empty() {
            return;
        }
        match value {
            Value::String(text) => self.string(text),
            Value::Number(number) => {
                if let Cow::Owned(clean) = self.text(&number.to_string()) {
                    *value = Value::String(clean);
                }
            }
            Value::Array(items) => {
                if !self.words.is_empty() {
                    let words = Vec::from_iter(items.iter().map(|it| it.as_str().unwrap_or("")));
                    let passwords = places::passwords_of_tools(&words).into_iter();
                    for at in Vec::from_iter(passwords.map(|(at, _)| at)) {
                        self.word(&mut items[at]);
                    }
                }
                for at in 1..items.len() {
                    if let [Value::String(before), item] = &mut items[at - 1..=at] {
                        self.word_under(places::option(before).unwrap_or_default(), item);
                    }
                }
                items.iter_mut().for_each(|item| self.value(item));
            }
            Value::Object(map) => self.map(map),
            _ => {}
        }
    }

    /// As [`Self::value`], for strings alone: the keys and numbers are our own.
    pub fn values(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.values(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.values(item)),
            _ => {}
        }
    }

    /// Hides a whole value if it is a known credential that is also an everyday word.
    pub fn word(&self, value: &mut Value) {
        if (value.is_string() || value.is_number())
            && let Some(number) = self.words.number(&super::json::stringify(value))
        {
            *value = self.replacements[number as usize].clone().into();
        }
    }

    fn word_under(&self, name: &str, value: &mut Value) {
        if !self.words.is_empty() && names::hint(name).is_some_and(|it| it != names::Hint::Maybe) {
            self.word(value);
        }
    }

    /// Whether two redacted values differ only in where everyday words are hidden.
    pub fn differ_only_in_words(&self, one: &Value, other: &Value) -> bool {
        let spelled = |value: &Value| {
            self.words
                .all()
                .fold(value.to_string(), |text, (word, number)| {
                    text.replace(&self.replacements[number as usize], word)
                })
        };
        spelled(one) == spelled(other)
    }

    pub fn string(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.text(text) {
            *text = clean;
        }
    }

    pub fn map(&self, map: &mut serde_json::Map<String, Value>) {
        if map.keys().any(|key| self.finds(key.as_bytes())) {
            let entries = std::mem::take(map).into_iter();
            *map = entries
                .map(|(key, item)| (self.text(&key).into_owned(), item))
                .collect();
        }
        if !self.words.is_empty() {
            let labels = Vec::from_iter(map.keys().map(|key| places::label(map, key).to_owned()));
            for (label, item) in labels.iter().zip(map.values_mut()) {
                self.word_under(label, item);
            }
        }
        map.values_mut().for_each(|item| self.value(item));
    }

    /// Moves `pending`, redacted, to `clean`, but for a tail that may be the start of a secret.
    pub fn stream(&self, pending: &mut Vec<u8>, clean: &mut Vec<u8>) {
        let found = self.search(pending);
        let is_cut = |span: &&found::SecretSpan| (span.start..span.end).contains(&found.open_from);
        let settled = match found.spans.iter().find(is_cut) {
            Some(span) if span.end - span.start > MAX_PENDING => span.end,
            Some(span) => span.start,
            None => found.open_from,
        };
        self.replace(&pending[..settled], &found, clean);
        pending.drain(..settled);
    }

    /// `bytes` may be only the start of what was searched.
    fn replace(&self, bytes: &[u8], found: &FoundSecrets, clean: &mut Vec<u8>) {
        let mut used = 0;
        for span in found
            .spans
            .iter()
            .take_while(|span| span.end <= bytes.len())
        {
            clean.extend_from_slice(&bytes[used..span.start]);
            clean.extend_from_slice(self.replacements[span.secret as usize].as_bytes());
            used = span.end;
        }
        clean.extend_from_slice(&bytes[used..]);
    }

    /// Redacts a message and only then shortens it, so that no half of a secret is left. This is
    /// the one place where what a driver says is cut.
    pub fn message(&self, text: &mut String) {
        self.string(text);
        if let Cow::Owned(clean) = masked(text) {
            *text = clean;
        }
        if let Cow::Owned(short) = super::shorten(text) {
            *text = short;
        }
    }
}
