//! The server that `init` looks at: from its options, or from a client's list of servers.

use super::Args;
use super::references::{Place, Reader, Unset};
use crate::cli::Error;
use crate::cli::server::text_of;
use crate::cli::server::variables::{Setting, Variable, Variables, is_ordinary};
use crate::journal::json::stringify;
use crate::journal::redact::{MIN_SECRET, env_files, places};
use crate::suite::writing::{inert, with_server_values};
use serde::Deserialize;
use serde_json::Value;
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

#[derive(Default)]
pub struct Described {
    pub command: Vec<Setting>,
    pub url: Option<Setting>,
    pub env: Vec<(String, Setting)>,
    pub headers: Vec<(String, Setting)>,
    pub bearer: Option<Setting>,
}

#[derive(Deserialize)]
struct File {
    #[serde(default, rename = "mcpServers")]
    #[serde(alias = "servers", alias = "mcp_servers")]
    servers: BTreeMap<String, ListedServer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedServer {
    command: Option<String>,
    args: Vec<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    env: BTreeMap<String, Value>,
    #[serde(rename = "envFile")]
    env_file: Option<String>,
    #[serde(alias = "http_headers")]
    headers: BTreeMap<String, Value>,
    /// These three are Codex's, and name variables.
    env_vars: Vec<String>,
    env_http_headers: BTreeMap<String, String>,
    bearer_token_env_var: Option<String>,
}

impl Described {
    /// With the variables that it refers to. `is_beside` says that the suite will lie in `cwd`.
    pub fn of(args: &Args, cwd: &Path, is_beside: bool) -> Result<(Self, Variables), Error> {
        let mut reader = Reader {
            variables: Variables::new(true, |text| with_server_values(&inert(text))),
            cwd,
            is_beside,
            own: Vec::new(),
        };
        let mut server = match (&args.url, args.command.is_empty()) {
            (None, true) => Self::listed(args, &mut reader)?,
            (url, _) => Self {
                command: (with_places(&args.command))
                    .map(|(place, word)| reader.literal(place, word))
                    .collect(),
                url: url.as_ref().map(|url| reader.literal(Place::Url, url)),
                ..Self::default()
            },
        };
        let misplaced = match (&server.url, server.command.is_empty()) {
            (None, _) if args.bearer.is_some() || args.oauth => {
                Some("--bearer and --oauth need --url")
            }
            (_, true) if !args.env.is_empty() => Some("--env needs a command"),
            _ => None,
        };
        if let Some(problem) = misplaced {
            return Err(Error::Usage(problem.to_owned()));
        }
        for entry in &args.env {
            let (name, value) = match entry.split_once('=') {
                Some((name, value)) => (name, reader.literal(Place::Variable(name), value)),
                None => (&**entry, secret(entry, &mut reader.variables)?),
            };
            server.env.retain(|(known, _)| known != name);
            server.env.push((name.to_owned(), value));
        }
        if let Some(name) = &args.bearer {
            server.bearer = Some(secret(name, &mut reader.variables)?);
        }
        Ok((server, reader.variables))
    }

    /// Whether it is told of a place below the lane's own folder.
    pub fn is_given_work(&self) -> bool {
        let mut all = self.command.iter().chain(self.env.iter().map(|(_, it)| it));
        all.any(|setting| setting.written.contains("${{ work }}"))
    }

    fn listed(args: &Args, reader: &mut Reader<'_>) -> Result<Self, Error> {
        let usual = || FILES.iter().map(PathBuf::from).find(|file| file.is_file());
        let file = args.from.clone().or_else(usual).ok_or_else(|| {
            Error::Usage(format!(
                "give the server's command after `--`, its --url, or --from a client's config file; \
                 there is no {} here. For a build, give --build",
                FILES.join(", ")
            ))
        })?;
        let bad = |cause: String| Error::Usage(format!("{}: {cause}", file.display()));
        let text = text_of(&file)?;
        let parsed = match file.extension().is_some_and(|ending| ending == "toml") {
            // Its whole error quotes a line of the file.
            true => toml::from_str(&text).map_err(|cause| cause.message().to_owned()),
            false => jsonc_parser::parse_to_serde_value::<File>(&text, &Default::default())
                .map_err(|cause| cause.to_string()),
        };
        let mut servers = parsed.map_err(bad)?.servers;
        let names = Vec::from_iter(servers.keys().cloned());
        let name = args
            .server
            .as_ref()
            .or(names.first().filter(|_| names.len() == 1));
        let mut entry =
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
        let unset = |cause: Unset| bad(cause.to_string());
        // `--env` replaces these, so they need no value.
        let replaced = Vec::from_iter(args.env.iter().filter_map(|it| it.split('=').next()));
        entry.env.retain(|name, _| !replaced.contains(&&**name));
        let mut env = Vec::new();
        if let Some(path) = &entry.env_file {
            let path = reader
                .configured(Place::Argument(""), path)
                .map_err(unset)?;
            for (name, value) in env_files::variables(&text_of(path.today.as_ref())?) {
                if !entry.env.contains_key(&name) && !replaced.contains(&&*name) {
                    let setting = match is_ordinary(&name, &value) {
                        true => reader.literal(Place::Variable(&name), &value),
                        false => reader.variables.withheld(&name, &value),
                    };
                    env.retain(|(known, _)| *known != name);
                    env.push((name, setting));
                }
            }
        }
        entry.read(env, reader).map_err(unset)
    }
}

impl ListedServer {
    fn read(
        mut self,
        mut env: Vec<(String, Setting)>,
        reader: &mut Reader<'_>,
    ) -> Result<Described, Unset> {
        for name in self.env_vars {
            let reference = format!("${{{name}:-}}");
            self.env.entry(name).or_insert(reference.into());
        }
        for (header, name) in self.env_http_headers {
            self.headers.insert(header, format!("${{{name}}}").into());
        }
        let mut headers = Vec::new();
        for (name, value) in self.headers {
            let setting = reader.configured(Place::Header(&name), &stringify(&value))?;
            headers.push((name, setting));
        }
        for (name, value) in self.env {
            let setting = reader.configured(Place::Variable(&name), &stringify(&value))?;
            env.push((name, setting));
        }
        let url = self.url.map(|url| reader.configured(Place::Url, &url));
        let bearer = self
            .bearer_token_env_var
            .map(|name| reader.configured(Place::Header("Authorization"), &format!("${{{name}}}")));
        reader.own = env;
        let words = Vec::from_iter(self.command.into_iter().chain(self.args));
        let command = with_places(&words).map(|(place, word)| reader.configured(place, word));
        Ok(Described {
            command: command.collect::<Result<_, _>>()?,
            url: url.transpose()?,
            env: std::mem::take(&mut reader.own),
            headers,
            bearer: bearer.transpose()?,
        })
    }
}

fn with_places(words: &[String]) -> impl Iterator<Item = (Place<'_>, &str)> {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let passwords = places::passwords_of_tools(&Vec::from_iter(words.iter().map(String::as_str)));
    (before.zip(words).enumerate()).map(move |(at, (before, word))| {
        match passwords.iter().find(|(own, _)| *own == at) {
            Some((_, password)) => (Place::Password(password), word.as_str()),
            None => (Place::Argument(before), word.as_str()),
        }
    })
}

/// A variable that the user has named as a secret.
fn secret(name: &str, variables: &mut Variables) -> Result<Setting, Error> {
    let is_name = !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let value = std::env::var(name).unwrap_or_default();
    let is_value = value.is_empty() && crate::journal::redact::looks::is_random(name);
    if !is_name || name.is_empty() || is_value {
        return Err(Error::Usage(
            "--env and --bearer take a variable's name, not its value".to_owned(),
        ));
    }
    if value.trim().len() < MIN_SECRET {
        return Err(Error::Usage(format!(
            "the variable {name} is not set, or is under {MIN_SECRET} characters and so cannot be redacted"
        )));
    }
    let variable = Variable {
        value: value.clone(),
        is_secret: true,
        is_optional: false,
        was_spelled: false,
    };
    Ok(Setting {
        written: format!("${{{{ {} }}}}", variables.refer(name, variable)),
        today: value,
    })
}
