//! The server that `init` looks at: from its options, or from a client's list of servers.

use super::Args;
use crate::cli::Error;
use crate::cli::server::text_of;
use regex::Regex;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Where Claude Code, VS Code, Cursor and Claude Desktop list their servers.
const FILES: [&str; 5] = [
    ".mcp.json",
    ".vscode/mcp.json",
    "mcp.json",
    ".cursor/mcp.json",
    "claude_desktop_config.json",
];
/// In the name of a variable or a header whose value must not be written into a suite.
const SECRET_WORDS: [&str; 7] = [
    "KEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "CREDENTIAL",
    "AUTH",
];

/// The value of a variable or a header.
pub enum Setting {
    Plain(String),
    /// It comes from this environment variable, after a prefix such as `Bearer `. A config file may
    /// have given the value, which then serves for `init`'s own look.
    Secret {
        name: String,
        prefix: String,
        given: Option<String>,
    },
}

impl Setting {
    fn secret(name: &str) -> Self {
        Self::Secret {
            name: name.to_owned(),
            prefix: String::new(),
            given: None,
        }
    }
}

#[derive(Default)]
pub struct Described {
    pub command: Vec<String>,
    pub url: Option<String>,
    pub env: Vec<(String, Setting)>,
    pub headers: Vec<(String, Setting)>,
    pub bearer: Option<Setting>,
}

#[derive(Deserialize)]
struct File {
    #[serde(default, rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, ListedServer>,
}

#[derive(Deserialize)]
struct ListedServer {
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(alias = "serverUrl")]
    url: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, serde_json::Value>,
    #[serde(default)]
    headers: BTreeMap<String, serde_json::Value>,
}

impl Described {
    pub fn of(args: &Args, cwd: &Path) -> Result<Self, Error> {
        let mut server = match (&args.url, args.command.is_empty()) {
            (None, true) => Self::listed(args, cwd)?,
            (url, _) => Self {
                command: args.command.clone(),
                url: url.clone(),
                ..Self::default()
            },
        };
        for entry in &args.env {
            let (name, value) = entry.split_once('=').map_or_else(
                || (&**entry, Setting::secret(entry)),
                |(name, value)| (name, Setting::Plain(value.to_owned())),
            );
            server.env.retain(|(known, _)| known != name);
            server.env.push((name.to_owned(), value));
        }
        server.bearer = args.bearer.as_deref().map(Setting::secret);
        Ok(server)
    }

    /// The variables that must be set when the suite runs, and whether the config file had the value.
    pub fn secrets(&self) -> BTreeMap<&str, bool> {
        let all = self
            .env
            .iter()
            .chain(&self.headers)
            .map(|(_, value)| value)
            .chain(&self.bearer);
        let secrets = all.filter_map(|value| match value {
            Setting::Secret { name, given, .. } => Some((&**name, given.is_some())),
            Setting::Plain(_) => None,
        });
        secrets.collect()
    }

    fn listed(args: &Args, cwd: &Path) -> Result<Self, Error> {
        let usual = || FILES.iter().map(PathBuf::from).find(|file| file.is_file());
        let file = args.from.clone().or_else(usual).ok_or_else(|| {
            Error::Usage(format!(
                "give the server's command after `--`, its --url, or --from a client's config file; \
                 there is no {} here. For a build, give --build",
                FILES.join(", ")
            ))
        })?;
        let bad = |cause: String| Error::Usage(format!("{}: {cause}", file.display()));
        let parsed =
            jsonc_parser::parse_to_serde_value::<File>(&text_of(&file)?, &Default::default());
        let mut servers = parsed.map_err(|cause| bad(cause.to_string()))?.servers;
        let names = Vec::from_iter(servers.keys().cloned());
        let name = args
            .server
            .as_ref()
            .or(names.first().filter(|_| names.len() == 1));
        let entry =
            name.and_then(|name| servers.remove(name))
                .ok_or_else(|| match names.is_empty() {
                    true => bad("it lists no server under `mcpServers` or `servers`".to_owned()),
                    false => bad(format!("pick one with --server: {}", names.join(", "))),
                })?;
        if entry.command.is_none() && entry.url.is_none() {
            return Err(bad(
                "its server has neither a `command` nor a `url`".to_owned()
            ));
        }
        let unfilled = |cause: Unfilled| bad(cause.to_string());
        let fill = |text: &String| filled(text, cwd).map_err(unfilled);
        let settings = |all: BTreeMap<String, serde_json::Value>| {
            let each = all.into_iter().map(|(name, value)| {
                let setting = setting(&name, &crate::journal::json::stringify(&value), cwd);
                Ok((name, setting.map_err(unfilled)?))
            });
            each.collect::<Result<Vec<_>, Error>>()
        };
        Ok(Self {
            command: entry
                .command
                .iter()
                .chain(&entry.args)
                .map(fill)
                .collect::<Result<_, _>>()?,
            url: entry.url.as_ref().map(fill).transpose()?,
            env: settings(entry.env)?,
            headers: settings(entry.headers)?,
            bearer: None,
        })
    }
}

/// Why a reference cannot be replaced by its value.
#[derive(Debug, thiserror::Error)]
enum Unfilled {
    #[error("{0} would put a secret into the suite; pass it in `env`")]
    Secret(String),
    #[error("{0} has no value; set {1}")]
    Unset(String, String),
}

/// `${NAME}`, `${NAME:-default}`, `${env:NAME}` or `${input:name}`.
fn reference() -> Option<Regex> {
    Regex::new(r"\$\{(?:env:|input:)?(?<name>[\w.-]+)(?::-(?<default>[^}]*))?\}").ok()
}

fn variable(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if plain == name {
        plain
    } else {
        plain.to_uppercase()
    }
}

fn is_secret(name: &str) -> bool {
    SECRET_WORDS
        .iter()
        .any(|word| name.to_uppercase().contains(word))
}

fn setting(name: &str, text: &str, cwd: &Path) -> Result<Setting, Unfilled> {
    let prefix = ["Bearer ", "Basic "]
        .into_iter()
        .find(|prefix| text.starts_with(prefix))
        .unwrap_or_default();
    let rest = &text[prefix.len()..];
    let whole = reference()
        .and_then(|pattern| pattern.captures(rest))
        .filter(|found| found[0] == *rest);
    let referred = whole.filter(|found| {
        is_secret(name) || is_secret(&found["name"]) || rest.starts_with("${input:")
    });
    let (own, given) = match referred {
        Some(found) => (variable(&found["name"]), None),
        None if is_secret(name)
            && rest.len() >= crate::journal::redact::MIN_SECRET
            && rest != "true"
            && rest != "false" =>
        {
            (variable(name), Some(filled(rest, cwd)?))
        }
        None => return filled(text, cwd).map(Setting::Plain),
    };
    Ok(Setting::Secret {
        name: own,
        prefix: prefix.to_owned(),
        given,
    })
}

/// With the values of today, which the suite then spells out.
fn filled(text: &str, cwd: &Path) -> Result<String, Unfilled> {
    let (mut new, mut used) = (String::new(), 0);
    let pattern = reference();
    for found in pattern
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text))
    {
        let (whole, name) = (found.get_match(), &found["name"]);
        let value = match name {
            "workspaceFolder" | "CLAUDE_PROJECT_DIR" => Some(cwd.display().to_string()),
            "userHome" => std::env::home_dir().map(|home| home.display().to_string()),
            _ if is_secret(name) => {
                return Err(Unfilled::Secret(whole.as_str().to_owned()));
            }
            _ => std::env::var(variable(name))
                .ok()
                .or(found.name("default").map(|text| text.as_str().to_owned())),
        };
        let value =
            value.ok_or_else(|| Unfilled::Unset(whole.as_str().to_owned(), variable(name)))?;
        new.extend([&text[used..whole.start()], &value]);
        used = whole.end();
    }
    Ok(new + &text[used..])
}
