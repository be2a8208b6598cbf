//! Finds credentials that nobody declared, by where they stand in a value or a text.

mod addresses;
mod extent;
mod joints;
mod prose;
mod records;
mod tools;

use super::names::{self, Hint, hint};
use super::{MIN_SECRET, looks};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    /// Names its placeholder, or the variable that is to hold it.
    pub name: String,
    /// The text that comes just before the value.
    pub label: String,
    pub value: String,
}

/// Who wrote the text that is searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// A name such as `token` is enough to mark its value as a credential.
    User,
    /// Output is full of `token: comma` and `key=3`, so the value must also look like a credential.
    Subject,
}

/// Example values under these keys describe a server and are compared with baselines, so they stay
/// readable.
const DESCRIPTIONS: [&str; 4] = ["tools", "prompts", "baseline", "cases"];

/// Cookie attributes and parameters of an authorization scheme, which are never secret.
const NO_CREDENTIALS: &str = "path domain expires uri realm algorithm signedheaders headers \
                              error scope username oauth_signature_method";

pub fn in_text(text: &str, author: Author) -> Vec<Credential> {
    CredentialSearch::run(author, |search| search.text(text))
}

/// `label` is the key or the option that the value stands under, if any.
pub fn in_value(label: &str, value: &Value, author: Author) -> Vec<Credential> {
    CredentialSearch::run(author, |search| search.value(label, value))
}

pub fn in_map(map: &Map<String, Value>, author: Author) -> Vec<Credential> {
    CredentialSearch::run(author, |search| search.map(map))
}

/// Keys are usually kept in variables and headers, so here a random-looking value is enough.
pub fn in_variable(name: &str, value: &str) -> Vec<Credential> {
    CredentialSearch::run(Author::User, |search| {
        search.string(name, value);
        let last = names::words_backwards(name).next().unwrap_or_default();
        if names::is_among(last, "sha commit version revision rev digest hash checksum") {
            return;
        }
        if let Some((_, address)) = value.split_once("://") {
            // A webhook's URL has its key in the path.
            let parts = address.split(['/', '?', '&', '=']).skip(1);
            for part in parts.filter(|part| part.len() >= 16 && looks::is_random(part)) {
                search.take(name, name, part);
            }
        } else if search.found.is_empty()
            && !looks::is_path(value)
            && looks_the_part(hint(name), value)
        {
            search.take(name, name, value);
        }
    })
}

fn looks_the_part(hint: Option<Hint>, value: &str) -> bool {
    let is_solid = !value.contains(char::is_whitespace);
    match hint {
        Some(Hint::Token) => value.len() >= MIN_SECRET,
        Some(Hint::Maybe) if looks::is_unlike_words(value) => is_solid,
        _ => is_solid && (looks::is_random(value) || looks::is_like_a_password(value)),
    }
}

/// The name of the value under `key`. Some formats list variables as `{name, value}`.
pub fn label<'a>(map: &'a Map<String, Value>, key: &'a str) -> &'a str {
    if !records::is_value_key(key) {
        return key;
    }
    let names = map.iter().filter(|(key, _)| records::is_name_key(key));
    let mut names = names.filter_map(|(_, name)| name.as_str());
    names.find(|name| hint(name).is_some()).unwrap_or(key)
}

/// Which words of a command are passwords only because of the tool that gets them.
pub fn passwords_of_tools<'a>(words: &[&'a str]) -> Vec<(usize, &'a str)> {
    let found = tools::in_command(words).into_iter();
    found.map(|found| (found.word, found.value)).collect()
}

/// The word, if it is an option whose value can be the next word.
pub fn option(word: &str) -> Option<&str> {
    (word.starts_with('-') && !word.contains(['=', ' '])).then_some(word)
}

/// Whether a text that contains this one could have a credential in it.
pub fn may_introduce_one(text: &str) -> bool {
    text.contains(':') && text.contains('@')
        || (text.split(|c| !extent::is_in_name(c))).any(|word| hint(word).is_some())
}

struct CredentialSearch {
    author: Author,
    found: Vec<Credential>,
}

impl CredentialSearch {
    fn run(author: Author, search: impl FnOnce(&mut Self)) -> Vec<Credential> {
        let found = Vec::new();
        let mut this = Self { author, found };
        search(&mut this);
        this.found
    }

    fn take(&mut self, name: &str, label: &str, value: &str) {
        if !looks::is_stand_in(value) {
            self.found.push(Credential {
                name: names::shouted(name),
                label: label.to_owned(),
                value: value.to_owned(),
            });
        }
    }

    fn value(&mut self, label: &str, value: &Value) {
        match value {
            Value::String(text) => self.string(label, text),
            Value::Number(number) if hint(label) == Some(Hint::Password) => {
                self.string(label, &number.to_string());
            }
            Value::Array(items) => {
                let is_header = matches!(hint(label), Some(Hint::Cookies | Hint::Authorization));
                let words = Vec::from_iter(items.iter().map(|it| it.as_str().unwrap_or_default()));
                self.arguments(&words);
                for (at, word) in words.iter().enumerate() {
                    // The values of a header, or its name and value in a row.
                    let names = [label, at.checked_sub(1).map_or("", |at| words[at])];
                    for name in names.into_iter().filter(|name| !name.contains(' ')) {
                        (hint(name).into_iter()).for_each(|hint| self.beside(name, hint, word));
                    }
                }
                let mut before = None;
                for item in items {
                    let own = item.as_str().and_then(option);
                    let label = before
                        .filter(|_| own.is_none())
                        .or(is_header.then_some(label));
                    self.value(label.unwrap_or_default(), item);
                    before = own;
                }
            }
            Value::Object(map) => {
                if let Some(Value::String(text)) =
                    map.get("value").filter(|_| hint(label).is_some())
                {
                    self.string(label, text);
                }
                self.map(map);
            }
            _ => {}
        }
    }

    fn map(&mut self, map: &Map<String, Value>) {
        for (key, item) in map {
            let is_description = self.author == Author::Subject && DESCRIPTIONS.contains(&&**key);
            // The keys of `waive` name scenarios, such as `wrong-token`.
            if !is_description && key != "waive" {
                self.value(label(map, key), item);
            }
        }
    }

    fn string(&mut self, label: &str, text: &str) {
        if let Some(hint) = hint(label) {
            self.enclosed(label, hint, text.trim(), self.author);
        }
        self.text(text);
    }

    /// A value in quotes or tags. An unmistakable name is then enough to mark it as a credential.
    fn enclosed(&mut self, name: &str, hint: Hint, value: &str, author: Author) {
        let has_scheme = (value.split_once(' ')).is_some_and(|it| extent::is_known_scheme(it.0));
        match names::is_unmistakable(name) && !has_scheme && !looks::is_message(value) {
            true => self.named(name, Hint::Password, value, Author::User),
            false => self.named(name, hint, value, author),
        }
    }

    /// A value that merely follows the name. It could as well be the next name in a list.
    fn beside(&mut self, name: &str, hint: Hint, value: &str) {
        let fits = match hint {
            Hint::Password | Hint::Token => looks::is_unlike_a_name(value),
            Hint::Authorization => extent::is_known_scheme(extent::first_name(value).0),
            Hint::Cookies => looks::is_unlike_words(value),
            Hint::Maybe | Hint::Login => false,
        };
        if fits {
            self.named(name, hint, value, Author::Subject);
        }
    }

    fn named(&mut self, name: &str, hint: Hint, value: &str, author: Author) {
        let is_solid = !value.contains(char::is_whitespace);
        let fits = match (hint, author) {
            (Hint::Authorization, _) => return self.authorization(name, value, author),
            (Hint::Cookies, _) => return self.pairs(value, &[';', ',']),
            (Hint::Login, _) => return self.login(value),
            // A URL is searched separately for the credentials in it.
            _ if value.len() < MIN_SECRET || looks::is_path(value) || value.contains("://") => {
                false
            }
            (Hint::Maybe, Author::User) if name.ends_with("auth") && value.contains(':') => {
                return self.login(value);
            }
            // As an option or a variable, `key` seldom means the key of a map.
            (Hint::Maybe, Author::User)
                if name.starts_with('-') || names::shouted(name) == name =>
            {
                is_solid && looks::is_unlike_words(value)
            }
            (Hint::Maybe, Author::User) => is_solid && looks::is_random(value),
            (Hint::Maybe, Author::Subject) => false,
            (Hint::Password, Author::User) => true,
            (Hint::Token, Author::User) if is_solid => true,
            (Hint::Token, _) if !is_solid => {
                return self.authorization(name, value, Author::Subject);
            }
            _ => is_solid && looks::is_unlike_words(value),
        };
        if fits {
            self.take(name, name, value);
        }
    }

    fn authorization(&mut self, name: &str, value: &str, author: Author) {
        let (scheme, rest) = match value.split_once(char::is_whitespace) {
            Some((scheme, rest)) if extent::is_scheme(scheme) => (scheme, rest.trim_start()),
            _ => (name, value),
        };
        if extent::has_parameters(rest) {
            return self.pairs(rest, &[',']);
        }
        let is_certain = author == Author::User
            || hint(name) == Some(Hint::Authorization)
                && names::is_among(scheme, "bearer basic token");
        let is_solid = !rest.contains(char::is_whitespace);
        if is_certain && !rest.is_empty() && !extent::is_known_scheme(rest) && is_solid
            || (is_solid || author == Author::User) && looks::is_unlike_words(rest)
        {
            self.take(name, scheme, rest);
            let decoded = STANDARD.decode(rest).ok();
            if let Some(Ok(login)) = decoded.map(String::from_utf8) {
                self.login(&login);
            }
        }
    }

    /// Cookies, or the parameters of a scheme. Many are settings, such as `theme=dark`.
    fn pairs(&mut self, list: &str, between: &[char]) {
        for (name, value) in list.split(between).filter_map(|pair| pair.split_once('=')) {
            let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\\']));
            let lower = name.to_ascii_lowercase();
            let is_named = hint(name).is_some() || lower.contains("sess") || lower.ends_with("sid");
            let is_setting = names::is_among(name, NO_CREDENTIALS);
            let is_long = value.len() >= 16 && !value.contains(['/', ' ']);
            let fits = is_named || is_long || looks::is_unlike_words(value);
            if !is_setting && value.len() >= MIN_SECRET && fits {
                self.take(name, name, value);
            }
        }
    }

    /// `1000:1000` and `node:node` are a container's user and group.
    fn login(&mut self, login: &str) {
        let Some((user, password)) = login.split_once(':') else {
            return;
        };
        if looks::is_random(user) {
            self.take("token", "", user);
        }
        let is_address = password.starts_with(['/', '\\']) || password.parse::<u32>().is_ok();
        if password.len() >= MIN_SECRET && password != user && !is_address {
            self.take("password", user, password);
        }
    }
}
