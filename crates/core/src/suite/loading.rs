//! Reads a suite's main file, and all the files that it refers to.

use super::error::Problem;
use super::file::SuiteFile;
use super::rules::Rulebook;
use super::source::{self, Sources};
use super::typed::{FromNode, Keyed};
use super::yaml::{self, Node, Numbers};
use super::{Error, Span, Suite, schema, shape, user_files};
use serde_json::Value;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
pub(super) struct Unreadable {
    path: String,
    cause: std::io::Error,
}

impl Suite {
    pub(super) fn load(sources: Sources, shown: &str, rules: Rulebook) -> Result<Self, Error> {
        let main = &*sources.main.clone();
        let mut suite = Self {
            name: String::new(),
            sources,
            file: SuiteFile::default(),
            extension: None,
            groups: BTreeMap::new(),
            models: BTreeMap::new(),
            asked: None,
            data: BTreeMap::new(),
            texts: Vec::new(),
            with_steps: Vec::new(),
            shown: shown.to_owned(),
            rules,
        };
        let text = suite.text(main).map_err(|cause| Error::new(cause, None))?;
        let read = suite
            .typed(main, text, &schema::SUITE)
            .and_then(|mut file| match file.extends.take() {
                Some(base) => suite.extend(&base, file),
                None => suite.take_in(main, &mut file).map(|()| suite.file = file),
            });
        read.map_err(|problem| suite.locate(problem))?;
        let stem = main.rsplit_once('.').map_or(main, |(stem, _)| stem);
        suite.name = suite.file.name.as_deref().unwrap_or(stem).to_owned();
        Ok(suite)
    }

    pub(super) fn text(&mut self, path: &str) -> Result<String, Unreadable> {
        let decode = |bytes| user_files::decode_lines(bytes).map_err(std::io::Error::other);
        let text = self.sources.add(path).and_then(decode);
        text.map_err(|cause| Unreadable {
            path: self.show(path),
            cause,
        })
    }

    fn parse(&mut self, path: &str, text: String) -> Result<Node, Problem> {
        let node = yaml::parse(self.texts.len() as u32, &text);
        self.texts.push((path.to_owned(), text));
        node
    }

    pub(super) fn typed(
        &mut self,
        path: &str,
        text: String,
        schema: &Value,
    ) -> Result<SuiteFile, Problem> {
        let mut node = self.parse(path, text)?;
        shape::check(&mut node, schema)?;
        self.with_steps.push(node.span.file);
        let has = |key| node.pairs().iter().any(|pair| pair.key == key);
        match self.with_steps.len() > 1 || has("scenarios") || has("extends") {
            true => Ok(SuiteFile::from_node(node)),
            false => Err(node.span.problem("the key `scenarios` is missing")),
        }
    }

    /// Reads the files that a suite or a library refers to, and takes its groups and models.
    pub(super) fn take_in(&mut self, path: &str, file: &mut SuiteFile) -> Result<(), Problem> {
        let resolve = |named: &Node| match named.text() {
            text if text.starts_with(['/', '\\']) || text.contains([':', '{']) => Err(named
                .span
                .problem("this must be a plain path, relative to this file")),
            text => Ok(source::join(source::folder_of(path), text)),
        };
        for named in &file.include {
            let included = resolve(named)?;
            if self.texts.iter().all(|(path, _)| *path != included) {
                let text = self
                    .text(&included)
                    .map_err(|cause| named.span.problem(cause))?;
                let mut library = self.typed(&included, text, &schema::LIBRARY)?;
                self.take_in(&included, &mut library)?;
            }
        }
        for Keyed { name, span, value } in file.data.iter() {
            let path = resolve(value)?;
            let text = self
                .text(&path)
                .map_err(|cause| value.span.problem(cause))?;
            let numbers = match path.to_lowercase().ends_with(".json") {
                true => Numbers::Json.under(self.rules),
                false => Numbers::Spelled,
            };
            let value = Arc::new(self.parse(&path, text)?.value(numbers));
            once(self.data.insert(name.clone(), value), "data", name, *span)?;
        }
        for named in &file.files {
            let found = self.sources.origin.list(&resolve(named)?);
            let added = found.and_then(|all| {
                all.iter()
                    .try_for_each(|one| self.sources.add(one).map(drop))
            });
            added.map_err(|error| {
                named
                    .span
                    .problem(format!("cannot read {}: {error}", named.text()))
            })?;
        }
        self.read_snapshots(file)?;
        for Keyed { name, span, value } in take(&mut file.groups.0) {
            let key = (self.layer(span), name.clone());
            once(self.groups.insert(key, value.0), "group", &name, span)?;
        }
        for model in take(&mut file.models.0) {
            let (name, span) = (model.name.clone(), model.span);
            once(
                self.models.insert(name.clone(), model),
                "model",
                &name,
                span,
            )?;
        }
        Ok(())
    }
}

pub(super) fn once<T>(
    earlier: Option<T>,
    what: &str,
    name: &str,
    span: Span,
) -> Result<(), Problem> {
    earlier.map_or(Ok(()), |_| {
        Err(span.problem(format!("the {what} `{name}` is defined twice")))
    })
}
