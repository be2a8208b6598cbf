//! The environment variables that a suite which we write refers to. It gets no value of theirs, and
//! no credential that the user spelled out: each of those becomes a variable too.

use crate::journal::redact::places::{self, Author, Credential};
use crate::journal::redact::{MIN_SECRET, looks, names};
use crate::report::text;
use std::collections::BTreeMap;

/// A text for a suite.
#[derive(Debug, Clone, Default)]
pub struct Setting {
    /// With expressions, and not yet quoted for YAML.
    pub written: String,
    /// With the variables' values of today. `{work}` and its like are still in it.
    pub today: String,
}

impl Setting {
    pub fn push(&mut self, more: &Self) {
        self.written += &more.written;
        self.today += &more.today;
    }
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub value: String,
    /// The suite declares it, so that it is hidden wherever it turns up.
    pub is_secret: bool,
    pub is_optional: bool,
    /// The value did not come from the environment, so the user has yet to put it there.
    pub was_spelled: bool,
}

pub struct Variables {
    pub all: BTreeMap<String, Variable>,
    /// Whether the suite is a new one, whose `secrets` we write.
    declares: bool,
    /// Writes a text that has no credential in it.
    plain: fn(&str) -> String,
}

/// Whether output is likely to have this text for other reasons, so that to hide it everywhere
/// would spoil a run: a word, a number, a path, a local address.
pub fn is_ordinary(name: &str, value: &str) -> bool {
    let cwd = std::env::current_dir().unwrap_or_default();
    let is_common = looks::is_path(value)
        || value.len() < 22 && !value.contains(|c: char| c.is_alphabetic())
        || value.contains("localhost")
        || value.contains("127.0.0.1")
        || cwd.to_string_lossy().contains(value);
    value.trim().len() < MIN_SECRET
        || !looks::is_distinct(value)
        || is_common && places::in_variable(name, value).is_empty()
}

impl Variables {
    pub fn new(declares: bool, plain: fn(&str) -> String) -> Self {
        Self {
            all: BTreeMap::new(),
            declares,
            plain,
        }
    }

    pub fn plain(&self, text: &str) -> Setting {
        Setting {
            written: (self.plain)(text),
            today: text.to_owned(),
        }
    }

    /// Gives the expression that reads it.
    pub fn refer(&mut self, wanted: &str, variable: Variable) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let is_free = |name: &String| {
            let known = self.all.get(name).map(|known| known.value.clone());
            // The user's own variable of that name is for something else.
            let own = std::env::var(name).ok().filter(|_| variable.was_spelled);
            known.or(own).is_none_or(|value| value == variable.value)
        };
        let name = [wanted.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(is_free);
        let name = name.unwrap_or_default();
        let known = self.all.entry(name.clone()).or_insert(variable.clone());
        known.is_optional &= variable.is_optional;
        known.is_secret = (known.is_secret || variable.is_secret) && self.declares;
        match known.is_secret {
            true => format!("secrets.{name}"),
            false => format!("env.{name}"),
        }
    }

    /// A value that must not be written, as a variable of this name.
    pub fn withheld(&mut self, name: &str, value: &str) -> Setting {
        let variable = Variable {
            value: value.to_owned(),
            is_secret: looks::is_distinct(value),
            is_optional: false,
            was_spelled: true,
        };
        let read = self.refer(&names::shouted(name), variable);
        Setting {
            written: format!("${{{{ {read} }}}}"),
            today: value.to_owned(),
        }
    }

    /// The text, with a variable for each of these credentials.
    pub fn without(&mut self, text: &str, found: &[Credential]) -> Setting {
        let mut places = Vec::new();
        for credential in found {
            let (label, value) = (&credential.label, &credential.value);
            let all = text.match_indices(value).map(|(at, _)| (at, credential));
            if looks::is_distinct(value) {
                places.extend(all);
            } else {
                // In `postgres://postgres:postgres@`, only the last is the password.
                let from = text.find(label).map_or(0, |at| at + label.len());
                let from = if text == value { 0 } else { from };
                places.extend(all.filter(|(at, _)| *at >= from).take(1));
            }
        }
        places.sort_by_key(|(at, found)| (*at, std::cmp::Reverse(found.value.len())));
        let (mut setting, mut used) = (Setting::default(), 0);
        for (at, Credential { name, value, .. }) in places {
            if at >= used {
                setting.push(&self.plain(&text[used..at]));
                setting.push(&self.withheld(name, value));
                used = at + value.len();
            }
        }
        setting.push(&self.plain(&text[used..]));
        setting
    }

    /// A text that stands under this key or option.
    pub fn under(&mut self, label: &str, text: &str) -> Setting {
        self.without(text, &places::in_value(label, &text.into(), Author::User))
    }

    pub fn say_which_to_set(&self) {
        for (name, _) in self.all.iter().filter(|(_, it)| it.was_spelled) {
            text::err(&format!(
                "note: the value of {name} is not in the suite; set that variable before a run"
            ));
        }
    }
}
