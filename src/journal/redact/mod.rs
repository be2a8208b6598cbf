//! Replaces secrets, in every spelling that programs give them, with stable placeholders.

mod encoded;
mod escapes;
mod found;
mod parts;
mod plain;

use encoded::{Encoding, Stretches};
use found::Found;
use plain::Trie;
use regex::Regex;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::{LazyLock, OnceLock};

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
    /// What stands in for each secret, by its number.
    replacements: Vec<String>,
    known: HashSet<String>,
    exact: Trie,
    wrapped: Trie,
    encoded: [Stretches; 2],
    learned: usize,
    login_states: Vec<String>,
}

impl Default for Redactor {
    fn default() -> Self {
        Self {
            replacements: Vec::new(),
            known: HashSet::new(),
            exact: Trie::new(false),
            wrapped: Trie::new(true),
            encoded: [Encoding::Base64, Encoding::Hex].map(Stretches::new),
            learned: 0,
            login_states: Vec::new(),
        }
    }
}

impl Redactor {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    fn number(&mut self, replacement: String) -> u32 {
        self.replacements.push(replacement);
        self.replacements.len() as u32 - 1
    }

    pub fn add(&mut self, name: &str, secret: &str) {
        if secret.len() < MIN_SECRET || self.known.contains(secret) {
            return;
        }
        let number = self.number(placeholder(name));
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
        if solid >= MIN_WRAPPED {
            self.wrapped.add(text, number);
        }
        // That search would leave the blanks at its ends.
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

    fn search(&self, bytes: &[u8]) -> Found {
        let mut found = Found {
            spans: Vec::new(),
            open_from: bytes.len(),
        };
        self.exact.search(bytes, &mut found);
        self.wrapped.search(bytes, &mut found);
        self.encoded
            .iter()
            .for_each(|stretches| stretches.search(bytes, &mut found));
        found.merge();
        found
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
            if secret.contains(MARK) || self.known.contains(secret) || self.known.contains(whole) {
                continue;
            }
            self.learned += 1;
            let name = format!("CREDENTIAL_{}", self.learned);
            // A plain word, such as the password `postgres`, is hidden only where it is a credential.
            if secret.len() < 16
                && (secret.len() < 6 || secret.bytes().all(|byte| byte.is_ascii_alphabetic()))
            {
                let (before, after) = whole.rsplit_once(secret).unwrap_or_default();
                let number = self.number(format!("{before}{}{after}", placeholder(&name)));
                self.known.insert(whole.to_owned());
                self.exact.add(whole, number);
            } else {
                self.add(&name, secret);
                self.add(
                    &name,
                    &percent_encoding::percent_decode_str(secret).decode_utf8_lossy(),
                );
            }
        }
    }

    /// Treats what a login has brought, such as an `access_token`, as a secret from now on.
    pub fn learn_secret(&mut self, kind: &str, secret: &str) {
        if secret.len() >= MIN_SECRET && !secret.contains(MARK) && !self.known.contains(secret) {
            self.learned += 1;
            self.add(&format!("{}_{}", kind.to_uppercase(), self.learned), secret);
        }
    }

    /// A login with this `state` has begun, whose code may come in the reply to any step.
    pub fn await_code(&mut self, state: &str) {
        self.login_states.push(state.to_owned());
    }

    /// Learns the code of each login that `value` speaks of.
    pub fn learn_codes(&mut self, value: &Value) {
        static CODE: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(?:[?&#;]|u0026)code=([^&#\s"'<>\\]+)"#).ok());
        match value {
            _ if self.login_states.is_empty() => {}
            Value::String(text) if self.login_states.iter().any(|state| text.contains(state)) => {
                for found in CODE.iter().flat_map(|code| code.captures_iter(text)) {
                    let code = percent_encoding::percent_decode_str(&found[1]).decode_utf8_lossy();
                    self.learn_secret("code", &code);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_codes(item)),
            Value::Object(map) => map.values().for_each(|item| self.learn_codes(item)),
            _ => {}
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
            Value::String(secret) if key == "clientSecret" && !secret.contains("${{") => {
                self.learn_secret("client_secret", secret);
            }
            Value::String(text) => self.learn(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_under(key, item)),
            Value::Object(map) => map
                .iter()
                .for_each(|(key, item)| self.learn_under(key, item)),
            _ => {}
        }
    }

    pub fn finds(&self, bytes: &[u8]) -> bool {
        !self.search(bytes).spans.is_empty()
    }

    /// [`Self::finds`] for a file, which is not held in memory.
    pub fn finds_in(&self, mut input: impl Read) -> io::Result<bool> {
        let mut pending = Vec::new();
        loop {
            let read = input
                .by_ref()
                .take(MAX_PENDING as u64)
                .read_to_end(&mut pending)?;
            let found = self.search(&pending);
            if read == 0 || !found.spans.is_empty() {
                return Ok(!found.spans.is_empty());
            }
            pending.drain(..found.open_from);
        }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let found = self.search(bytes);
        if found.spans.is_empty() {
            return Cow::Borrowed(bytes);
        }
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
        let found = self.search(pending);
        let is_cut = |span: &&found::Span| (span.start..span.end).contains(&found.open_from);
        let settled = match found.spans.iter().find(is_cut) {
            Some(span) if span.end - span.start > MAX_PENDING => span.end,
            Some(span) => span.start,
            None => found.open_from,
        };
        self.replace(&pending[..settled], &found, clean);
        pending.drain(..settled);
    }

    /// `bytes` may be only the start of what was searched.
    fn replace(&self, bytes: &[u8], found: &Found, clean: &mut Vec<u8>) {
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
        if let Cow::Owned(short) = super::shorten(text) {
            *text = short;
        }
    }
}
