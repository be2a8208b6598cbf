//! The format of a client file, and the command, environment and files that one describes.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::template::{self, TemplateError, Values};

/// How to run one agent client without an account, against the gateway and one MCP server.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClientFile {
    /// The client's name for people.
    pub title: String,
    /// The executable: a name on `PATH`, or a path.
    pub program: String,
    /// The command that installs it, shown where it is missing.
    pub install: Option<String>,
    /// The arguments that make it print its version.
    #[serde(default = "version_flag")]
    pub version: Vec<String>,
    /// The arguments of every run.
    #[serde(default)]
    pub args: Vec<String>,
    /// The arguments that carry the prompt. They come last.
    #[serde(default)]
    pub prompt: Vec<String>,
    /// Environment variables.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Files to write, by their path within the private home. A `.json` or `.toml` file is given as
    /// a mapping; any other as text, which is written as it stands.
    #[serde(default)]
    pub files: BTreeMap<String, Value>,
    /// Whether the client puts the server's name before each tool's. If so, only such tools are
    /// called, never one of the client's own that has the same name.
    #[serde(default = "yes")]
    pub prefixes_tools: bool,
    /// What to add for a stdio server.
    pub stdio: Option<Overlay>,
    /// What to add for a Streamable HTTP server.
    pub http: Option<Overlay>,
    /// What to add to switch the configured server off, for `integration: off`.
    pub disabled: Option<Overlay>,
}

/// Settings added to the common ones. Arguments are appended and mappings merged at every depth.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Overlay {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, Value>,
}

fn version_flag() -> Vec<String> {
    vec!["--version".into()]
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Http,
}

/// A client file with every placeholder filled.
#[derive(Debug)]
pub struct Launch {
    pub argv: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Each file's text, by its path within the home.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("the client file has no `{0}` section")]
    NoSection(&'static str),
    #[error("{place}: {source}")]
    Template {
        place: String,
        source: TemplateError,
    },
    #[error("files: `{path}`: {problem}")]
    File { path: String, problem: BadContents },
}

impl ClientFile {
    pub fn launch(
        &self,
        transport: Transport,
        off: bool,
        values: &Values,
    ) -> Result<Launch, FileError> {
        let mut sections = vec![match transport {
            Transport::Stdio => (&self.stdio, "stdio"),
            Transport::Http => (&self.http, "http"),
        }];
        if off {
            sections.push((&self.disabled, "disabled"));
        }
        let (mut args, mut env, mut files) =
            (self.args.clone(), self.env.clone(), self.files.clone());
        for (overlay, name) in sections {
            let overlay = overlay.clone().ok_or(FileError::NoSection(name))?;
            args.extend(overlay.args);
            env.extend(overlay.env);
            for (path, content) in overlay.files {
                merge(files.entry(path).or_default(), content);
            }
        }
        args.extend(self.prompt.iter().cloned());

        let at = |place: String| move |source| FileError::Template { place, source };
        let mut argv = vec![self.program.clone()];
        argv.extend(template::words(&args, values).map_err(at("args".into()))?);
        for (name, value) in &mut env {
            *value = template::text(value, values).map_err(at(format!("env: {name}")))?;
        }
        let mut texts = BTreeMap::new();
        for (path, content) in files {
            let content = match content {
                Value::String(_) => content,
                _ => {
                    template::document(&content, values).map_err(at(format!("files: `{path}`")))?
                }
            };
            match render(&path, &content) {
                Ok(text) => texts.insert(path, text),
                Err(problem) => return Err(FileError::File { path, problem }),
            };
        }
        Ok(Launch {
            argv,
            env,
            files: texts,
        })
    }
}

fn merge(base: &mut Value, added: Value) {
    match (base, added) {
        (Value::Object(base), Value::Object(added)) => {
            for (key, value) in added {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, added) => *base = added,
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadContents {
    #[error("the path must be relative and stay inside the client's home")]
    Outside,
    #[error("give the file's contents as a mapping")]
    NotAMapping,
    #[error("only a .json or .toml file can be a mapping; give this one as text")]
    NotText,
    #[error(transparent)]
    NoTomlValue(#[from] serde_json::Error),
    #[error(transparent)]
    Toml(#[from] toml::ser::Error),
}

fn render(path: &str, content: &Value) -> Result<String, BadContents> {
    let path = Path::new(path);
    if path.as_os_str().is_empty() || !path.components().all(|c| matches!(c, Component::Normal(_)))
    {
        return Err(BadContents::Outside);
    }
    match (path.extension().and_then(|e| e.to_str()), content) {
        (Some("json"), Value::Object(_)) => Ok(format!("{content:#}\n")),
        // A JSON number keeps its digits in a form that only serde_json can write.
        (Some("toml"), Value::Object(_)) => {
            Ok(toml::to_string(&toml::Table::deserialize(content)?)?)
        }
        (Some("json" | "toml"), _) => Err(BadContents::NotAMapping),
        (_, Value::String(text)) => Ok(text.clone()),
        _ => Err(BadContents::NotText),
    }
}
