//! How a redactor comes to know the secrets that nobody declared.

use super::places::{self, Author, Credential};
use super::{MARK, MIN_SECRET, Redactor, looks};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use std::borrow::Cow;
use std::sync::LazyLock;

/// Hides the credentials that the text itself identifies. For code that has no lane's redactor.
pub fn masked(text: &str) -> Cow<'_, str> {
    let found = places::in_text(text, Author::Subject);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut redactor = Redactor::default();
    redactor.learn_all(&found);
    redactor.text(text)
}

impl Redactor {
    /// Treats the credentials in a text of the user's as secrets from now on.
    pub fn learn(&mut self, text: &str) {
        self.learn_all(&places::in_text(text, Author::User));
    }

    pub fn learn_all<'a>(&mut self, found: impl IntoIterator<Item = &'a Credential>) {
        for credential in found {
            match looks::is_distinct(&credential.value) {
                true => self.learn_everywhere(credential),
                false => self.learn_in_place(credential),
            }
        }
    }

    /// Also hides all that `other` hides wherever it stands.
    pub fn absorb(&mut self, other: &Self) {
        let mut secrets = Vec::from_iter(&other.known);
        secrets.sort();
        secrets
            .into_iter()
            .for_each(|secret| self.add("SECRET", secret));
    }

    /// Hides a value from a `.env` file. It may be ordinary text too, so finding it proves no leak.
    pub fn guess(&mut self, credential: &Credential) {
        let before = self.len() as u32;
        self.learn_all([credential]);
        self.guesses.extend(before..self.len() as u32);
    }

    /// Whether this text is already hidden completely, wherever it occurs.
    pub fn knows(&self, secret: &str) -> bool {
        let is_covered = || {
            let mut found = self.search_distinct(secret.as_bytes());
            found.merge();
            matches!(found.spans[..], [span] if span.end - span.start == secret.len())
        };
        self.known.contains(secret) || is_covered()
    }

    fn learn_everywhere(&mut self, Credential { name, value, .. }: &Credential) {
        if self.knows(value) {
            return;
        }
        let number = self.number(name);
        self.add_as(value, number);
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        if decoded != **value && looks::is_distinct(&decoded) {
            self.add_as(&decoded, number);
        }
    }

    /// Hides the value only where it follows its label.
    pub fn learn_in_place(&mut self, Credential { name, label, value }: &Credential) {
        if !label.is_empty() && !self.known.contains(value) {
            let number = self.words.number(value);
            let number = number.unwrap_or_else(|| self.number(name));
            self.words.add(label, value, number);
        }
    }

    /// Treats what a login has brought, such as an `access_token`, as a secret from now on.
    pub fn learn_secret(&mut self, kind: &str, secret: &str) {
        if secret.len() >= MIN_SECRET && !secret.contains(MARK) {
            self.add(&kind.to_uppercase(), secret);
        }
    }

    /// A login with this `state` has begun, whose code may come in the reply to any step.
    pub fn await_code(&mut self, state: &str) {
        self.login_states.push(state.to_owned());
    }

    /// Learns the authorization code of each awaited login that `value` mentions.
    pub fn learn_codes(&mut self, value: &Value) {
        static CODE: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(?:[?&#;]|u0026)code=([^&#\s"'<>\\]+)"#).ok());
        match value {
            _ if self.login_states.is_empty() => {}
            Value::String(text) if self.login_states.iter().any(|state| text.contains(state)) => {
                for found in CODE.iter().flat_map(|code| code.captures_iter(text)) {
                    let code = percent_decode_str(&found[1]).decode_utf8_lossy();
                    self.learn_secret("code", &code);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_codes(item)),
            Value::Object(map) => map.values().for_each(|item| self.learn_codes(item)),
            _ => {}
        }
    }
}
