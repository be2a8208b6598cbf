//! Turns a text of a client's config file, or of the command line, into one of a suite.

use crate::cli::server::variables::{Setting, Variable, Variables, is_ordinary};
use crate::journal::redact::places::{self, Author, Credential};
use crate::journal::redact::{MARK, looks, names};
use regex::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

/// `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${input:name}` or `{env:NAME}`.
static REFERENCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let default = r"(?::-(?<default>(?:[^{}]|\{[^{}]*\})*))?";
    Regex::new(&format!(
        r"(?:\$\{{(?:env:|input:)?|\{{env:)(?<name>[\w.-]+|/){default}\}}"
    ))
    .ok()
});

#[derive(Debug, thiserror::Error)]
#[error("{reference} has no value; set {variable}")]
pub struct Unset {
    reference: String,
    variable: String,
}

/// Where a text stands.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// A word of the command, after this one.
    Argument(&'a str),
    /// A word of the command that gives a well-known tool this password.
    Password(&'a str),
    Url,
    Variable(&'a str),
    Header(&'a str),
}

impl Place<'_> {
    /// Writing one is worse than asking for a variable too many, so a value's look counts too.
    fn credentials(self, text: &str) -> Vec<Credential> {
        let by_look = |name: &str, value: &str| match names::words_backwards(name).next() {
            Some(last) if last.eq_ignore_ascii_case("id") => places::in_text(value, Author::User),
            _ => places::in_variable(name, value),
        };
        match self {
            Self::Variable(name) | Self::Header(name) => by_look(name, text),
            Self::Password(value) => places::in_value("password", &value.into(), Author::User),
            Self::Url => by_look("URL_KEY", text),
            Self::Argument(before) => {
                let option = places::option(before).unwrap_or_default();
                let found = places::in_value(option, &text.into(), Author::User);
                let pair = text.split_once('=').filter(|(name, value)| {
                    !name.contains(['/', ' ']) && !value.is_empty() && *value != "="
                });
                let (name, value) = pair.unwrap_or((option, text));
                // As in `server@VERSION` and `image@sha256:DIGEST`.
                let is_name = value.contains(['@', '#']) || Path::new(value).exists();
                match found.is_empty() && value.len() >= 16 && !is_name {
                    true => by_look(name, value),
                    false => found,
                }
            }
        }
    }
}

pub struct Reader<'a> {
    pub variables: Variables,
    pub cwd: &'a Path,
    /// The suite lies in that folder.
    pub is_beside: bool,
    /// The server's own variables. A launcher fills them into its arguments.
    pub own: Vec<(String, Setting)>,
}

/// The name of the variable for a reference, as expressions can read it.
fn variable_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match plain.starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("_{plain}"),
        false if plain == name => plain,
        false => plain.to_uppercase(),
    }
}

impl Reader<'_> {
    /// A text in which nothing is a reference.
    pub fn literal(&mut self, place: Place<'_>, text: &str) -> Setting {
        let found = place.credentials(text);
        let has_lane_values = self.variables.plain(text).written != text;
        match place {
            // Whole, so that the user's own variable of that name serves.
            Place::Variable(name) if !found.is_empty() && !has_lane_values => {
                self.variables.withheld(name, text)
            }
            _ => self.variables.without(text, &found),
        }
    }

    pub fn configured(&mut self, place: Place<'_>, text: &str) -> Result<Setting, Unset> {
        let text = &braced(place, text);
        let references = Vec::from_iter(REFERENCE.iter().flat_map(|it| it.captures_iter(text)));
        let Some(pattern) = REFERENCE.as_ref().filter(|_| !references.is_empty()) else {
            return Ok(self.literal(place, text));
        };
        let found = place.credentials(&pattern.replace_all(text, MARK));
        let defaults = place.credentials(&pattern.replace_all(text, "$default"));
        let (mut setting, mut used) = (Setting::default(), 0);
        for reference in references {
            let whole = reference.get_match();
            setting.push(&self.variables.without(&text[used..whole.start()], &found));
            setting.push(&self.reference(place, &reference, &defaults)?);
            used = whole.end();
        }
        setting.push(&self.variables.without(&text[used..], &found));
        Ok(setting)
    }

    fn reference(
        &mut self,
        place: Place<'_>,
        reference: &Captures<'_>,
        credentials: &[Credential],
    ) -> Result<Setting, Unset> {
        let folder = self.cwd.to_string_lossy();
        let name = match &reference["name"] {
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => {
                let mut setting = self.variables.plain(&folder);
                if self.is_beside {
                    "${{ suite.dir }}".clone_into(&mut setting.written);
                }
                return Ok(setting);
            }
            "workspaceFolderBasename" => {
                let name = self.cwd.file_name().unwrap_or_default();
                return Ok(self.variables.plain(&name.to_string_lossy()));
            }
            "pathSeparator" | "/" => {
                return Ok(self.variables.plain(std::path::MAIN_SEPARATOR_STR));
            }
            "userHome" if cfg!(windows) => "USERPROFILE".to_owned(),
            "userHome" => "HOME".to_owned(),
            name => variable_name(name),
        };
        if let Some((_, own)) = self.own.iter().find(|(own, _)| *own == name) {
            return Ok(own.clone());
        }
        let set = std::env::var(&name).ok();
        let default = reference.name("default").map(|default| default.as_str());
        let is_credential = |default: &str| {
            credentials.iter().any(|it| default.contains(&it.value))
                || !places::in_variable(&name, default).is_empty()
        };
        let (value, default) = match (set, default) {
            (None, None) => {
                return Err(Unset {
                    reference: reference[0].to_owned(),
                    variable: name,
                });
            }
            // A default that refers to another variable cannot be written as it is, either.
            (None, Some(default)) if default.contains("${") => {
                return self.configured(place, default);
            }
            (None, Some(default)) if is_credential(default) => {
                return Ok(self.variables.withheld(&name, default));
            }
            (set, default) => (
                set.unwrap_or_default(),
                default.filter(|it| !it.contains("${") && !is_credential(it)),
            ),
        };
        let variable = Variable {
            is_secret: !is_ordinary(&name, &value),
            is_optional: default.is_some(),
            was_spelled: false,
            value: value.clone(),
        };
        let read = self.variables.refer(&name, variable);
        Ok(match default {
            None => Setting {
                written: format!("${{{{ {read} }}}}"),
                today: value,
            },
            Some(default) => Setting {
                written: format!("${{{{ {read} != '' ? {read} : {} }}}}", quoted(default)),
                today: if value.is_empty() {
                    default.to_owned()
                } else {
                    value
                },
            },
        })
    }
}

/// In CEL.
fn quoted(text: &str) -> String {
    match text.contains(|c: char| c == '\'' || c == '\\' || c.is_control()) {
        true => serde_json::Value::from(text).to_string(),
        false => format!("'{text}'"),
    }
}

/// Some clients take a bare `$NAME` too. In an argument that is left to the shell which gets it.
fn braced(place: Place<'_>, text: &str) -> String {
    let (start, last) = text.split_at(text.rfind(' ').map_or(0, |at| at + 1));
    let name = last.strip_prefix('$').filter(|name| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && names::shouted(name) == *name
            && !looks::is_random(name)
    });
    match (place, name) {
        (Place::Variable(_) | Place::Header(_), Some(name)) => format!("{start}${{{name}}}"),
        _ => text.to_owned(),
    }
}
