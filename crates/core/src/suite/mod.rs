//! Suite files: reading them, validating them and planning their lanes. Nothing here starts anything.

pub mod actions;
pub mod appending;
pub mod built_in;
pub mod cel;
pub mod clients;
mod editing;
pub mod error;
mod extends;
pub mod file;
mod graph;
mod loading;
pub mod model;
pub mod plan;
pub mod probe;
pub mod real_paths;
pub mod rules;
pub mod schema;
pub mod shape;
mod snapshots;
pub mod source;
mod spelled;
pub mod template;
pub mod typed;
pub mod user_files;
pub mod values;
pub mod version;
pub mod writing;
pub mod yaml;

pub use error::{Error, Place, Span};

use error::Problem;
use extends::Layer;
use file::{Group, ModelSpec, SuiteFile};
use rules::Rulebook;
use serde_json::{Map, Value};
use source::{Files, Origin, Sources};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use typed::Keyed;
use yaml::Numbers;

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub sources: Sources,
    /// The main file, or the built-in suite that it extends.
    file: SuiteFile,
    /// What a file with `extends` has beside that.
    extension: Option<extends::Extension>,
    /// The groups and models of all its files.
    groups: BTreeMap<(Layer, String), Group>,
    models: BTreeMap<String, Keyed<ModelSpec>>,
    /// The step that a command has added to a scenario, and which no file has.
    pub asked: Option<(String, Value)>,
    data: BTreeMap<String, Arc<Value>>,
    /// Each YAML file's path and text, by [`Span::file`].
    texts: Vec<(String, String)>,
    /// Which of those are suites or libraries, and not data.
    with_steps: Vec<u32>,
    /// The main file's folder as the user named it, for messages.
    shown: String,
    /// Those of the edition that it is read under.
    rules: Rulebook,
}

impl Suite {
    /// Opens a path or, if there is no such file, the built-in suite of that name.
    pub fn open(name: &str) -> Result<Self, Error> {
        let path = Path::new(name);
        let built_in = source::built_in_names();
        if !path.is_file() && built_in.iter().any(|known| known == name) {
            let copy = path.join("suites").join(format!("{name}.yaml"));
            if copy.is_file() {
                let help = format!("name the copy as {}, or move its folder", copy.display());
                let message = format!("`{name}` is both a built-in suite and a copy of it here");
                return Err(Error::new(message, Some(help)));
            }
            return Self::built_in(name);
        }
        let path = if path.is_dir() {
            path.join("proofmark.yaml")
        } else {
            path.to_owned()
        };
        let absolute = if cfg!(windows) {
            std::path::absolute(&path)
        } else {
            path.canonicalize()
        };
        let parts = absolute
            .as_deref()
            .ok()
            .filter(|path| path.exists())
            .and_then(|path| path.parent().zip(path.file_name()));
        let Some((dir, main)) = parts else {
            let help = error::suggestion(name, built_in.iter().map(String::as_str));
            return Err(Error::new(
                format!(
                    "`{}` is neither a file nor a built-in suite",
                    path.display()
                ),
                help,
            ));
        };
        let shown = path.parent().unwrap_or(&path).to_string_lossy();
        Self::load(
            Sources::new(Origin::Disk(dir.to_owned()), &main.to_string_lossy()),
            &shown,
            Rulebook::TODAY,
        )
    }

    pub fn built_in(name: &str) -> Result<Self, Error> {
        Self::load(
            Sources::new(Origin::built_in(), &format!("{name}.yaml")),
            "suites",
            Rulebook::TODAY,
        )
    }

    /// Opens a stored copy, such as a lane's `suite/` folder. It reads nothing else.
    pub fn from_tree(files: Files, main: &str, rules: Rulebook) -> Result<Self, Error> {
        let dir = source::folder_of(main);
        Self::load(
            Sources::new(
                Origin::Memory(files, dir.to_owned()),
                main.rsplit('/').next().unwrap_or(main),
            ),
            dir,
            rules,
        )
    }

    fn show(&self, path: &str) -> String {
        let path = Path::new(&self.shown).join(path);
        path.to_string_lossy().replace('\\', "/")
    }

    pub fn place(&self, span: Span) -> Place {
        let (path, text) = self
            .texts
            .get(span.file as usize)
            .map_or(("", ""), |(path, text)| (path, text));
        span.place(&self.show(path), text)
    }

    pub fn locate(&self, problem: Problem) -> Error {
        Error {
            // A step that a command adds is in no file.
            place: (problem.span.line > 0).then(|| Box::new(self.place(problem.span))),
            message: problem.message,
            help: problem.help,
        }
    }

    pub fn description(&self) -> &str {
        self.file.description.as_deref().unwrap_or_default().trim()
    }

    /// The names of the environment variables that it declares as secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.file
            .secrets
            .iter()
            .flatten()
            .map(|name| name.trim_end_matches('?'))
    }

    /// A secret that is declared as `NAME?` is empty when it is not set.
    pub fn is_optional_secret(&self, name: &str) -> bool {
        self.file
            .secrets
            .iter()
            .flatten()
            .any(|declared| declared.strip_suffix('?') == Some(name))
    }

    /// The text of each of its YAML and JSON files.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|(_, text)| text.as_str())
    }

    /// The vars' defaults.
    pub fn vars(&self) -> Map<String, Value> {
        self.file
            .vars
            .iter()
            .map(|var| (var.name.clone(), var.value.value(Numbers::Spelled)))
            .collect()
    }
}

/// Reads the text of `--set KEY=TEXT` as the same type as the var's default.
pub fn read_var(key: &str, text: &str, default: &Value) -> Result<Value, Error> {
    let value = match default {
        Value::String(_) => return Ok(text.into()),
        Value::Array(_) if !text.trim_start().starts_with('[') => shell_words::split(text)
            .map(Value::from)
            .map_err(|error| Error::new(format!("--set {key}: {error}"), None))?,
        Value::Array(_) | Value::Object(_) => yaml::to_value(&format!("--set {key}"), text)?,
        _ => yaml::typed(text, Numbers::Spelled),
    };
    let wanted = match default {
        Value::Bool(_) if !value.is_boolean() => "true or false",
        Value::Object(_) if !value.is_object() => "a map such as {a: 1}",
        _ => return Ok(value),
    };
    Err(Error::new(
        format!("--set {key}: expected {wanted}, found `{text}`"),
        None,
    ))
}
