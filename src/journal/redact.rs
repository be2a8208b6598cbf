//! Replaces secrets, in every spelling that programs give them, with stable placeholders.

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::Regex;
use serde_json::Value;
use std::borrow::Cow;
use std::sync::OnceLock;

/// Every placeholder starts with this. It is plain in YAML, JSON, URLs and file names.
pub const MARK: &str = "__REDACTED_";

/// A shorter secret would match ordinary text all over the output.
pub const MIN_SECRET: usize = 4;

/// A shorter piece of base64 would match by chance.
const MIN_BASE64: usize = 6;

pub fn placeholder(name: &str) -> String {
    format!("{MARK}{name}__")
}

#[derive(Debug, Clone, Default)]
pub struct Redactor {
    /// Each spelling, and the placeholder for it.
    spellings: Vec<(String, String)>,
    searcher: Option<AhoCorasick>,
    learned: usize,
}

impl Redactor {
    pub fn is_empty(&self) -> bool {
        self.searcher.is_none()
    }

    pub fn add(&mut self, name: &str, secret: &str) {
        self.extend(spellings(secret), &placeholder(name));
    }

    fn extend(&mut self, spellings: Vec<String>, replacement: &str) {
        for spelling in spellings {
            if spelling.len() >= MIN_SECRET && !self.knows(&spelling) {
                self.spellings.push((spelling, replacement.to_owned()));
            }
        }
        if !self.spellings.is_empty() {
            self.searcher = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(self.spellings.iter().map(|(spelling, _)| spelling))
                .ok();
        }
    }

    fn knows(&self, text: &str) -> bool {
        self.spellings.iter().any(|(known, _)| known == text)
    }

    pub fn may_hold_credential(text: &str) -> bool {
        text.contains("earer ") || text.contains("://") && text.contains('@')
    }

    /// How many credentials it has learned.
    pub fn learned(&self) -> usize {
        self.learned
    }

    /// Treats the bearer tokens and URL passwords in `text` as secrets from now on.
    pub fn learn(&mut self, text: &str) {
        if !Self::may_hold_credential(text) {
            return;
        }
        static CREDENTIAL: OnceLock<Option<Regex>> = OnceLock::new();
        let pattern = concat!(
            r#"(?:^|[=:,] ?["']?)[Bb](?<bearer>earer (?<token>[A-Za-z0-9._~+/-]+=*))(?:["'\r\n,}\]]| [}\]#]|$)"#,
            r#"|://[^/ \n:@"']*(?<login>:(?<password>[^/ \n@"'{}]+)@)"#,
        );
        let Some(credential) = CREDENTIAL.get_or_init(|| Regex::new(pattern).ok()) else {
            return;
        };
        for found in credential.captures_iter(text) {
            let parts =
                |whole, secret| Some((found.name(whole)?.as_str(), found.name(secret)?.as_str()));
            let Some((whole, secret)) = parts("bearer", "token").or(parts("login", "password"))
            else {
                continue;
            };
            if secret.contains(MARK) || self.knows(secret) || self.knows(whole) {
                continue;
            }
            self.learned += 1;
            let name = format!("CREDENTIAL_{}", self.learned);
            // A plain word, such as the password `postgres`, is hidden only where it is a credential.
            if secret.len() < 16
                && (secret.len() < 6 || secret.bytes().all(|byte| byte.is_ascii_alphabetic()))
            {
                let (before, after) = whole.rsplit_once(secret).unwrap_or_default();
                self.extend(
                    vec![whole.to_owned()],
                    &format!("{before}{}{after}", placeholder(&name)),
                );
            } else {
                self.add(&name, secret);
                self.add(
                    &name,
                    &percent_encoding::percent_decode_str(secret).decode_utf8_lossy(),
                );
            }
        }
    }

    /// [`Self::learn`] for every string in `value`.
    pub fn learn_value(&mut self, value: &Value) {
        self.learn_under("", value);
    }

    /// The same for a value that stands under `key`; under `bearer` it is a bare token.
    pub fn learn_under(&mut self, key: &str, value: &Value) {
        match value {
            Value::String(token) if key == "bearer" => self.learn(&format!("Bearer {token}")),
            Value::String(text) => self.learn(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_under(key, item)),
            Value::Object(map) => map
                .iter()
                .for_each(|(key, item)| self.learn_under(key, item)),
            _ => {}
        }
    }

    pub fn finds(&self, bytes: &[u8]) -> bool {
        self.searcher
            .as_ref()
            .is_some_and(|searcher| searcher.is_match(bytes))
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.finds(bytes) {
            return Cow::Borrowed(bytes);
        }
        let mut clean = Vec::with_capacity(bytes.len());
        self.replace(bytes, bytes.len(), &mut clean);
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
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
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
        map.values_mut().for_each(|item| self.value(item));
    }

    /// Moves `pending`, redacted, to `clean`, but for a tail that may be the start of a secret.
    pub fn stream(&self, pending: &mut Vec<u8>, clean: &mut Vec<u8>) {
        let longest = self
            .spellings
            .iter()
            .map(|(s, _)| s.len())
            .max()
            .unwrap_or(0);
        let is_open = |&start: &usize| {
            let tail = &pending[start..];
            let mut spellings = self.spellings.iter().map(|(s, _)| s.as_bytes());
            spellings.any(|s| s.len() > tail.len() && s.starts_with(tail))
        };
        let mut starts = pending.len().saturating_sub(longest)..pending.len();
        let settled = starts.find(is_open).unwrap_or(pending.len());
        let used = self.replace(pending, settled, clean);
        pending.drain(..used);
    }

    /// Copies `bytes` up to `limit`, or to the end of a secret that spans it; returns how far.
    fn replace(&self, bytes: &[u8], limit: usize, clean: &mut Vec<u8>) -> usize {
        let mut used = 0;
        let matches = self
            .searcher
            .iter()
            .flat_map(|searcher| searcher.find_iter(bytes));
        for found in matches.take_while(|found| found.start() < limit) {
            clean.extend_from_slice(&bytes[used..found.start()]);
            clean.extend_from_slice(self.spellings[found.pattern().as_usize()].1.as_bytes());
            used = found.end();
        }
        let end = limit.max(used);
        clean.extend_from_slice(&bytes[used..end]);
        end
    }
}

/// The secret as it is, JSON-escaped (also twice), percent-encoded and in base64.
fn spellings(secret: &str) -> Vec<String> {
    let mut all = vec![secret.to_owned(), secret.trim().to_owned()];
    let json = json_escaped(secret);
    let dialects: [fn(char) -> bool; 3] = [
        |c| !c.is_ascii(),
        |c| "<>&".contains(c),
        |c| !c.is_ascii() || "<>&'+=".contains(c),
    ];
    let mut escaped = vec![json.replace('/', "\\/"), json.clone()];
    for (escapes, upper) in dialects.into_iter().flat_map(|d| [(d, false), (d, true)]) {
        escaped.push(unicode_escaped(&json, escapes, upper));
    }
    all.extend(escaped.iter().map(|once| json_escaped(once)));
    all.extend(escaped);
    for kept in [
        "",
        "-._~",
        "-._*",
        "-._~/",
        "-._~!*'()",
        "-._~!*'();/?:@&=+$,#",
    ] {
        for upper in [true, false] {
            let encoded = percent_encoded(secret, kept, upper);
            all.extend([encoded.replace("%20", "+"), encoded]);
        }
    }
    all.extend(base64_cores(secret.as_bytes()));
    all
}

fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn unicode_escaped(text: &str, escapes: fn(char) -> bool, upper: bool) -> String {
    let unit = |unit: &mut u16| match upper {
        true => format!("\\u{unit:04X}"),
        false => format!("\\u{unit:04x}"),
    };
    let spell = |c: char| match escapes(c) {
        true => c.encode_utf16(&mut [0; 2]).iter_mut().map(unit).collect(),
        false => c.to_string(),
    };
    text.chars().map(spell).collect()
}

fn percent_encoded(text: &str, kept: &str, upper: bool) -> String {
    let spell = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) => {
            char::from(byte).to_string()
        }
        _ if upper => format!("%{byte:02X}"),
        _ => format!("%{byte:02x}"),
    };
    text.bytes().map(spell).collect()
}

/// For each of base64's three alignments, the characters that depend on the secret alone.
fn base64_cores(secret: &[u8]) -> Vec<String> {
    let mut cores = Vec::new();
    for engine in [&STANDARD_NO_PAD, &URL_SAFE_NO_PAD] {
        for shift in 0..3_usize {
            let encoded = engine.encode([&vec![0; shift], secret].concat());
            let core = (shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6;
            cores.extend(
                encoded
                    .get(core)
                    .filter(|c| c.len() >= MIN_BASE64)
                    .map(str::to_owned),
            );
        }
    }
    cores
}
