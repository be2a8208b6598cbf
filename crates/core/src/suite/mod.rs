//! Suite files: reading them, validating them and planning their lanes. Nothing here starts anything.

pub mod actions;
pub mod appending;
pub mod built_in;
pub mod cel;
pub mod clients;
mod editing;
pub mod error;
mod extends;
mod graph;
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
pub mod user_files;
pub mod values;
pub mod version;
pub mod writing;
pub mod yaml;

pub use error::{Error, Place, Span};

use error::Problem;
use rules::Rulebook;
use serde_json::{Map, Value};
use source::{Files, Origin, Sources};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use yaml::{Node, Numbers};

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub sources: Sources,
    root: Node,
    groups: BTreeMap<String, Node>,
    models: BTreeMap<String, yaml::Pair>,
    data: BTreeMap<String, Arc<Value>>,
    /// Each YAML file's path and text, by [`Span::file`].
    texts: Vec<(String, String)>,
    /// The main file's folder as the user named it, for messages.
    shown: String,
    /// Those of the edition that it is read under.
    rules: Rulebook,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
struct Unreadable {
    path: String,
    cause: std::io::Error,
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

    fn load(sources: Sources, shown: &str, rules: Rulebook) -> Result<Self, Error> {
        let main = &*sources.main.clone();
        let mut suite = Self {
            name: String::new(),
            sources,
            root: Node {
                kind: yaml::Kind::Map(Vec::new()),
                span: Span::default(),
            },
            groups: BTreeMap::new(),
            models: BTreeMap::new(),
            data: BTreeMap::new(),
            texts: Vec::new(),
            shown: shown.to_owned(),
            rules,
        };
        let text = suite.text(main).map_err(|cause| Error::new(cause, None))?;
        let root = suite
            .parse(main, text)
            .and_then(|node| match node.get("extends") {
                Some(_) => suite.extend(node),
                None => suite.read(main, node, schema::suite()),
            });
        suite.root = root.map_err(|problem| suite.locate(problem))?;
        let stem = main.rsplit_once('.').map_or(main, |(stem, _)| stem);
        suite.name = suite.root.get("name").map_or(stem, Node::text).to_owned();
        Ok(suite)
    }

    fn text(&mut self, path: &str) -> Result<String, Unreadable> {
        let decode = |bytes| user_files::decode_lines(bytes).map_err(std::io::Error::other);
        let text = self.sources.add(path).and_then(decode);
        text.map_err(|cause| Unreadable {
            path: self.show(path),
            cause,
        })
    }

    fn show(&self, path: &str) -> String {
        Path::new(&self.shown)
            .join(path)
            .to_string_lossy()
            .replace('\\', "/")
    }

    fn parse(&mut self, path: &str, text: String) -> Result<Node, Problem> {
        let node = yaml::parse(self.texts.len() as u32, &text);
        self.texts.push((path.to_owned(), text));
        node
    }

    /// Takes in one suite or library file, and reads all that it refers to.
    fn read(&mut self, path: &str, mut node: Node, schema: &Value) -> Result<Node, Problem> {
        shape::check(&mut node, schema)?;
        let resolve = |named: &Node| match named.text() {
            text if text.starts_with(['/', '\\']) || text.contains([':', '{']) => Err(named
                .span
                .problem("this must be a plain path, relative to this file")),
            text => Ok(source::join(source::folder_of(path), text)),
        };
        for named in node.items_of("include") {
            let included = resolve(named)?;
            if self.texts.iter().all(|(path, _)| *path != included) {
                let text = self
                    .text(&included)
                    .map_err(|cause| named.span.problem(cause))?;
                let library = self.parse(&included, text)?;
                self.read(&included, library, schema::library())?;
            }
        }
        for pair in node.pairs_of("data") {
            let file = resolve(&pair.value)?;
            let text = self
                .text(&file)
                .map_err(|cause| pair.value.span.problem(cause))?;
            let numbers = if file.to_lowercase().ends_with(".json") {
                Numbers::Json.under(self.rules)
            } else {
                Numbers::Spelled
            };
            let value = Arc::new(self.parse(&file, text)?.value(numbers));
            if self.data.insert(pair.key.clone(), value).is_some() {
                return Err(pair
                    .span
                    .problem(format!("the data `{}` is defined twice", pair.key)));
            }
        }
        for named in node.items_of("files") {
            let files = self.sources.origin.list(&resolve(named)?);
            let added = files.and_then(|files| {
                files
                    .iter()
                    .try_for_each(|file| self.sources.add(file).map(drop))
            });
            added.map_err(|error| {
                named
                    .span
                    .problem(format!("cannot read {}: {error}", named.text()))
            })?;
        }
        self.read_snapshots(&node)?;
        for pair in node.pairs_of("groups") {
            if self
                .groups
                .insert(pair.key.clone(), pair.value.clone())
                .is_some()
            {
                return Err(pair
                    .span
                    .problem(format!("the group `{}` is defined twice", pair.key)));
            }
        }
        for pair in node.pairs_of("models") {
            if self.models.insert(pair.key.clone(), pair.clone()).is_some() {
                return Err(pair
                    .span
                    .problem(format!("the model `{}` is defined twice", pair.key)));
            }
        }
        Ok(node)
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
            place: Some(Box::new(self.place(problem.span))),
            message: problem.message,
            help: problem.help,
        }
    }

    pub fn description(&self) -> &str {
        self.root.get("description").map_or("", Node::text).trim()
    }

    /// The names of the environment variables that it declares as secrets.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.root
            .items_of("secrets")
            .iter()
            .map(|name| name.text().trim_end_matches('?'))
    }

    /// A secret that is declared as `NAME?` is empty when it is not set.
    pub fn is_optional_secret(&self, name: &str) -> bool {
        self.root
            .items_of("secrets")
            .iter()
            .any(|declared| declared.text().strip_suffix('?') == Some(name))
    }

    /// The text of each of its YAML and JSON files.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|(_, text)| text.as_str())
    }

    /// The vars' defaults.
    pub fn vars(&self) -> Map<String, Value> {
        self.root
            .pairs_of("vars")
            .iter()
            .map(|pair| (pair.key.clone(), pair.value.value(Numbers::Spelled)))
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
